//! The options that every wait has.

use crate::kernel::{Error, fail};

/// What may end a wait without success: for a call that has these options but is not itself a [`Request`](super::Request).
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub(super) timeout: f64,
    pub(super) deadline: f64,
    /// See [`Request::interruptible`](super::Request::interruptible).
    pub interruptible: bool,
}

impl Limits {
    /// No timeout, no deadline and no interrupt.
    pub const NONE: Self = Self { timeout: f64::INFINITY, deadline: f64::INFINITY, interruptible: false };

    /// See [`Request::timeout`](super::Request::timeout).
    #[inline(always)]
    #[track_caller]
    pub fn set_timeout(&mut self, delay: f64) {
        if delay < 0.0 || delay.is_nan() {
            fail(Error::invalid("a timeout", "zero or more", delay));
        }
        self.timeout = delay;
    }

    /// See [`Request::deadline`](super::Request::deadline).
    #[inline(always)]
    #[track_caller]
    pub fn set_deadline(&mut self, time: f64) {
        if time.is_nan() {
            fail(Error::invalid("a deadline", "a number", time));
        }
        self.deadline = time;
    }

    /// When a wait that begins at `now` gives up.
    #[inline(always)]
    pub(super) fn end(self, now: f64) -> f64 {
        if self.timeout < f64::INFINITY && now + self.timeout < self.deadline {
            now + self.timeout
        } else {
            self.deadline
        }
    }
}

//! The wait record: what a process waits for, and how that ended.

#![allow(unsafe_code)]

use std::cell::Cell;

use crate::kernel::table::Pinned;

/// A queue that a wait stands in. The object is pinned until the wait is closed.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct QueueRegistration {
    pub(super) object: Pinned,
    pub ticket: u32,
    pub branch: u32,
}

impl Default for QueueRegistration {
    fn default() -> Self {
        // SAFETY: a wait record reads only as many registrations as it has counted, and it starts with none.
        Self { object: unsafe { Pinned::dangling() }, ticket: 0, branch: 0 }
    }
}

impl QueueRegistration {
    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.object.slot()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum WaitOutcome {
    /// An object granted the winning branch.
    Granted,
    /// The winning branch came by an alarm or an activation.
    Woken,
    TimedOut,
    Interrupted,
    #[default]
    Removed,
}

pub(super) const NO_BRANCH: u32 = u32::MAX;

/// What a process waits for, beyond a plain hold. It is part of the process's fiber.
#[derive(Default)]
pub(in crate::kernel) struct WaitRecord {
    pub since: Cell<f64>,
    /// When the wait times out; infinite for never.
    pub deadline: Cell<f64>,
    /// When `alarm_branch` wins by the passing of time; infinite for never.
    pub alarm: Cell<f64>,
    pub(super) alarm_branch: Cell<u32>,
    /// The branch that an activation wins, or `NO_BRANCH`.
    pub(super) activation_branch: Cell<u32>,
    /// Any further places are among the record's extra parts.
    pub(super) first_registration: Cell<QueueRegistration>,
    pub(super) registration_count: Cell<u32>,
    pub(super) interruptible: Cell<bool>,
    pub(super) uncancellable: Cell<bool>,
    /// Another wait of the same call follows this one, and hears of an interrupt that comes in between.
    pub(super) precedes_work: Cell<bool>,
    pub(super) outcome: Cell<WaitOutcome>,
    pub(super) winner: Cell<u32>,
    pub(super) receipt: Cell<u64>,
}

impl WaitRecord {
    pub fn is_uncancellable(&self) -> bool {
        self.uncancellable.get()
    }

    /// Whether this is a hold or a passivation that has neither been interrupted nor timed out.
    pub fn is_asleep(&self) -> bool {
        self.registration_count.get() == 0
            && !matches!(self.outcome.get(), WaitOutcome::Interrupted | WaitOutcome::TimedOut)
    }

    pub fn times_out_first(&self) -> bool {
        self.deadline.get() < self.alarm.get()
    }

    /// Whether only a grant can end this wait.
    pub(super) fn is_unconditional(&self) -> bool {
        self.deadline.get().min(self.alarm.get()) == f64::INFINITY
            && self.activation_branch.get() == NO_BRANCH
    }
}

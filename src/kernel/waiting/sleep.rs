//! The general forms of `hold` and `passivate`.

use super::{Enlist, Grant, Request};
use crate::kernel::{Error, Process, fail, non_negative, or_fail};

/// The general form of [`hold`](Process::hold). If it is missed, it tells the time that was left.
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let sleeper = sim.spawn("sleeper", |p| {
///     let missed = delay(8.0).interruptible().wait(p).unwrap_err();
///     assert_eq!(missed.remaining, Some(5.0));
/// });
/// sim.run_until(3.0)?;
/// sim.interrupt(sleeper, "alarm")?;
/// sim.run()?;
/// # Ok::<(), jsim::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn delay(duration: f64) -> Delay {
    Delay { duration: or_fail(non_negative("a delay", duration)), end: None, begun: false }
}

/// The general form of [`hold_until`](Process::hold_until).
pub fn delay_until(time: f64) -> Delay {
    Delay { duration: 0.0, end: Some(time), begun: false }
}

/// A request to let time pass: see [`delay`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Delay {
    duration: f64,
    /// Fixed when the wait begins, so that a wait which goes on keeps its end.
    end: Option<f64>,
    begun: bool,
}

impl Request for Delay {
    type Output = ();
    type Rest = ();

    #[inline]
    fn attempt(&mut self, _: &Process) -> Option<()> {
        None
    }

    #[inline]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let Some(end) = self.end.or(wait.world().time_after(self.duration)) else {
            fail(Error::bad_delay(self.duration))
        };
        // A wait that goes on after a cancellation may find that its end has passed.
        wait.alarm(if self.begun { end.max(wait.world().now()) } else { end });
        (self.end, self.begun) = (Some(end), true);
    }

    #[inline]
    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

/// The general form of [`passivate`](Process::passivate).
pub fn activation() -> Activation {
    Activation(())
}

/// A request to be activated: see [`activation`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Activation(());

impl Request for Activation {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, _: &Process) -> Option<()> {
        None
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        wait.activation();
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

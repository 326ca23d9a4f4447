//! A process's view of the world.

mod body;

use std::{marker::PhantomData, ops::Deref, panic::Location, ptr::NonNull};

use super::{
    Error, ProcessId, ProcessState, Result, World,
    fiber::{Pause, Resume, Switch},
    running::end_from_within,
    table::RecordRef,
};
pub(super) use body::Cloned;

/// Invariant: a context is a local of the frame that calls its process's body. The world outlives every frame
/// that can still run, and the yielder is that of the coroutine which owns the frame.
struct Context {
    world: NonNull<World>,
    record: RecordRef,
    yielder: NonNull<Switch>,
}

/// The [`World`] as seen from inside a process, with the calls that block.
///
/// Blocking takes `&mut Process`, so any function that takes one can block, at any depth. It
/// also means that these do not compile: blocking from outside a process,
///
/// ```compile_fail,E0599
/// jsim::Simulation::new(1).hold(1.0);
/// ```
///
/// blocking while model state is borrowed,
///
/// ```compile_fail,E0500
/// let sim = jsim::Simulation::new(1);
/// let stock = sim.shared("stock", 0);
/// sim.spawn("clerk", move |p| stock.with(p, |_| p.hold(1.0)));
/// ```
///
/// swapping one process for another,
///
/// ```compile_fail,E0277
/// fn swap(a: &mut jsim::Process, b: &mut jsim::Process) {
///     std::mem::swap(a, b);
/// }
/// ```
///
/// lending a process to another,
///
/// ```compile_fail,E0521
/// fn lend(p: &mut jsim::Process, world: &jsim::World) {
///     world.spawn("thief", move |_| p.hold(1.0));
/// }
/// ```
///
/// and taking it to another thread.
///
/// ```compile_fail,E0277
/// fn escape(p: &mut jsim::Process) {
///     std::thread::scope(|scope| drop(scope.spawn(|| p.hold(1.0))));
/// }
/// ```
#[repr(C)]
pub struct Process {
    context: Context,
    unsized_tail: [PhantomData<()>],
}

impl Deref for Process {
    type Target = World;

    #[inline(always)]
    #[allow(unsafe_code)]
    fn deref(&self) -> &World {
        // SAFETY: the invariant of `Context`; a world is only ever shared.
        unsafe { self.context.world.as_ref() }
    }
}

impl Process {
    #[inline(always)]
    pub(super) fn record(&self) -> RecordRef {
        self.context.record
    }

    #[inline(always)]
    pub(super) fn record_ref(&self) -> &RecordRef {
        &self.context.record
    }

    /// Switches to the step loop. This is the one place where a process is suspended.
    #[inline(always)]
    #[track_caller]
    #[allow(unsafe_code)]
    pub(super) fn suspend(&mut self) {
        let record = self.record();
        record.line.set(Location::caller());
        record.stack_mark.set(super::memory::stack_mark());
        // SAFETY: the invariant of `Context`. Holding the `Process` mutably shows that its own
        // coroutine is the one running: it cannot be stored, or lent to another process.
        let yielder = unsafe { self.context.yielder.as_ref() };
        match yielder.suspend(Pause::Blocked) {
            Resume::Run(world) => self.context.world = world,
            Resume::Unwind => end_from_within(yielder),
        }
    }

    /// This process's handle.
    #[inline(always)]
    pub fn id(&self) -> ProcessId {
        self.id_of(self.record())
    }

    /// Lets `delay` pass. With a delay of 0, all that is due now runs first.
    ///
    /// The general form is [`delay`](super::delay).
    ///
    /// # Panics
    /// If the delay is negative or not finite.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "timeout")]
    pub fn hold(&mut self, delay: f64) {
        if !self.begin_hold(self.record(), self.now() + delay, delay) {
            self.suspend();
        }
    }

    /// As [`hold`](Self::hold), but a bad delay is returned as an error and nothing happens.
    #[track_caller]
    pub fn try_hold(&mut self, delay: f64) -> Result<()> {
        if self.time_after(delay).is_none() {
            return Err(Error::bad_delay(delay));
        }
        self.hold(delay);
        Ok(())
    }

    /// Holds until the clock is exactly `time`.
    ///
    /// # Panics
    /// If the time is in the past or not finite.
    #[inline(always)]
    #[track_caller]
    pub fn hold_until(&mut self, time: f64) {
        let time = super::or_fail(self.future_time(time));
        if !self.begin_hold(self.record(), time, 0.0) {
            self.suspend();
        }
    }

    /// Lets all that is due now run first: the same as `hold(0.0)`.
    #[inline]
    #[track_caller]
    pub fn reactivate(&mut self) {
        self.hold(0.0);
    }

    /// Suspends this process until it is [activated](World::activate).
    ///
    /// The general form is [`activation`](super::activation).
    #[inline(always)]
    #[track_caller]
    pub fn passivate(&mut self) {
        self.record().state.set(ProcessState::Passive);
        self.suspend();
    }

    /// Ends a process: see [`World::kill`]. If it is this one, the call does not return.
    #[track_caller]
    pub fn kill(&mut self, process: ProcessId) -> Result<()> {
        World::kill(self, process)?;
        if process == self.id() && !self.is_unwinding() {
            self.suspend();
        }
        Ok(())
    }
}

//! The general form of every blocking call.

#![allow(unsafe_code)]

use std::mem::DropGuard;

use super::{Enlist, Limits, Map, Missed, Or, Reason, WaitResult, Waited, state::WaitOutcome};
use crate::kernel::{Cause, Error, Process, World, fail};

/// Something that a process can wait for: the general form of a blocking call.
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let desk = sim.resource("desk", 0);
/// sim.spawn("caller", move |p| match desk.request().priority(2).timeout(5.0).wait(p) {
///     Ok(_) => desk.release(p),
///     Err(missed) => assert_eq!((missed.reason, missed.waited), (Reason::TimedOut, 5.0)),
/// });
/// sim.run()?;
/// # Ok::<(), jsim::Error>(())
/// ```
///
/// To write one for a [`Primitive`](super::Primitive) of your own, implement the first four methods.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a process can wait for",
    label = "expected the general form of a blocking call",
    note = "pass `resource.request()`, `store.take()`, `signal.firing()` or `delay(d)`, not the object or the plain call",
    note = "put `timeout` and `interruptible` after `or` and `any_of`, not inside them; a `job` cannot be combined"
)]
#[must_use = "a request does nothing until `wait` is called"]
pub trait Request: Sized {
    /// What the process gets.
    type Output;
    /// What it gets back if it misses: the item that it could not put, or else `()`.
    type Rest;

    /// Takes what is asked for, if it can be had now without overtaking anyone.
    /// This is also the non-blocking form of the call.
    #[track_caller]
    fn attempt(&mut self, p: &Process) -> Option<Self::Output>;

    /// Stands in the queue, after an attempt has failed.
    #[track_caller]
    fn enlist(&mut self, wait: &mut Enlist<'_>);

    /// Picks up what was granted, when the process runs again. With `None` the wait goes on.
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<Self::Output>;

    /// Gives up the request, after a miss.
    fn into_rest(self) -> Self::Rest;

    /// Picks up what [`enlist`](Self::enlist) left with the object, when this request has not won.
    #[allow(unused_variables)]
    fn retract(&mut self, p: &Process) {}

    /// Gives up after `delay`. An infinite one means never.
    #[inline(always)]
    #[track_caller]
    fn timeout(self, delay: f64) -> Wait<Self> {
        Wait::new(self).timeout(delay)
    }

    /// Gives up when the clock is `time`, or at this instant if that has passed.
    #[inline(always)]
    #[track_caller]
    fn deadline(self, time: f64) -> Wait<Self> {
        Wait::new(self).deadline(time)
    }

    /// Lets [`World::interrupt`](crate::World::interrupt) end the wait.
    #[inline(always)]
    fn interruptible(self) -> Wait<Self> {
        Wait::new(self).interruptible()
    }

    /// Waits for this or `other`, and takes exactly one: this, if both can be had at once.
    ///
    /// The loser is dropped. To keep the item of a put that may lose, pass it as `&mut offer`.
    fn or<R: Request>(self, other: R) -> Or<Self, R> {
        Or::new(self, other)
    }

    /// Converts what the process gets.
    fn map<T, F: FnMut(Self::Output) -> T>(self, convert: F) -> Map<Self, F> {
        Map::new(self, convert)
    }

    /// Blocks until the request is met or missed.
    #[inline(always)]
    #[track_caller]
    fn wait(self, p: &mut Process) -> WaitResult<Self::Output, Self::Rest> {
        Wait::new(self).wait(p)
    }
}

impl<R: Request> Request for &mut R {
    type Output = R::Output;
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<R::Output> {
        R::attempt(self, p)
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        R::enlist(self, wait);
    }

    fn collect(&mut self, p: &Process, grant: Grant) -> Option<R::Output> {
        R::collect(self, p, grant)
    }

    fn into_rest(self) {}

    fn retract(&mut self, p: &Process) {
        R::retract(self, p);
    }
}

/// The winner of a wait, as its [`Request`] hears of it.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    /// Which of the branches that this request opened has won, from 0.
    pub branch: u32,
    /// What the object passed to [`World::grant`](crate::World::grant); `None` after an alarm or an activation.
    pub receipt: Option<u64>,
}

/// A [`Request`] with a timeout or a deadline, or one that can be interrupted.
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Wait<R> {
    pub(crate) request: R,
    pub(crate) limits: Limits,
}

impl<R: Request> Wait<R> {
    #[inline(always)]
    pub(crate) fn new(request: R) -> Self {
        Self { request, limits: Limits::NONE }
    }

    /// A wait for `request` within `limits`.
    #[inline(always)]
    pub fn with_limits(request: R, limits: Limits) -> Self {
        Self { request, limits }
    }

    /// Changes the request and keeps the limits, so that a request's own options can follow a timeout.
    #[inline(always)]
    pub fn map_request(self, change: impl FnOnce(R) -> R) -> Self {
        Self { request: change(self.request), ..self }
    }

    /// See [`Request::timeout`].
    #[inline(always)]
    #[track_caller]
    pub fn timeout(mut self, delay: f64) -> Self {
        self.limits.set_timeout(delay);
        self
    }

    /// See [`Request::deadline`].
    #[inline(always)]
    #[track_caller]
    pub fn deadline(mut self, time: f64) -> Self {
        self.limits.set_deadline(time);
        self
    }

    /// See [`Request::interruptible`].
    #[inline(always)]
    pub fn interruptible(mut self) -> Self {
        self.limits.interruptible = true;
        self
    }

    /// Blocks until the request is met or missed.
    #[inline(always)]
    #[track_caller]
    pub fn wait(mut self, p: &mut Process) -> WaitResult<R::Output, R::Rest> {
        let begun = self.try_or_enlist(p, p.now());
        // SAFETY: the wait has just begun.
        unsafe { self.go_on(p, begun) }
    }

    #[inline(always)]
    #[track_caller]
    fn try_or_enlist(&mut self, p: &Process, since: f64) -> Begun<R::Output> {
        match self.request.attempt(p) {
            Some(value) => Begun::Met(value),
            None => Begun::waiting_if(self.enlist(p, since)),
        }
    }

    /// Apart from the model's code, which is compiled poorly once it grows large.
    #[inline(never)]
    #[track_caller]
    fn enlist(&mut self, p: &Process, since: f64) -> bool {
        p.begin_wait(&mut self.request, since, self.limits)
    }

    /// Blocks in the wait that has begun, if need be, until the request is met or missed.
    ///
    /// # Safety
    /// `begun` must be what this process has just got from beginning a wait for this request.
    #[inline(always)]
    #[track_caller]
    unsafe fn go_on(
        mut self,
        p: &mut Process,
        mut begun: Begun<R::Output>,
    ) -> WaitResult<R::Output, R::Rest> {
        let mut waited = 0.0;
        let (reason, remaining) = loop {
            match begun {
                Begun::Met(value) => return Ok(Waited { value, waited }),
                Begun::Waiting => p.suspend(),
                Begun::Balked => break (Reason::Balked, None),
            }
            let since = p.record().wait_record().since.get();
            waited = p.now() - since;
            // SAFETY: the process has returned from the wait that it began.
            let grant = match unsafe { p.conclude_wait() } {
                Ok(grant) => grant,
                Err(miss) => break miss,
            };
            if let Some(value) = self.request.collect(p, grant) {
                return Ok(Waited { value, waited });
            }
            begun = self.try_or_enlist(p, since);
        };
        self.request.retract(p);
        Err(Missed { reason, waited, remaining, item: self.request.into_rest() })
    }
}

/// How far a request has come without blocking.
enum Begun<T> {
    Met(T),
    Waiting,
    Balked,
}

impl<T> Begun<T> {
    #[inline(always)]
    fn waiting_if(waits: bool) -> Self {
        if waits { Self::Waiting } else { Self::Balked }
    }
}

impl Process {
    /// Begins a wait for `request`. If every branch balks, there is none and this says so.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    fn begin_wait(&self, request: &mut impl Request, since: f64, limits: Limits) -> bool {
        let (world, record): (&World, _) = (self, self.record());
        let mut parts = self.open_wait(since, limits);
        let undo_on_panic = DropGuard::new((), move |()| world.abandon_wait(record));
        request.enlist(&mut parts);
        DropGuard::dismiss(undo_on_panic);
        let waits = parts.close();
        if waits {
            world.arm(record);
        }
        waits
    }

    /// Closes the wait that this process has just returned from. A miss comes with the time that was left.
    ///
    /// # Safety
    /// Once for each wait that has begun.
    #[inline(always)]
    pub(super) unsafe fn conclude_wait(&self) -> Result<Grant, (Reason, Option<f64>)> {
        let record = self.record();
        let wait = record.wait_record();
        // SAFETY: the caller's promise.
        unsafe { self.close_wait(record) };
        let receipt = match wait.outcome.get() {
            WaitOutcome::Granted => Some(wait.receipt.get()),
            WaitOutcome::Woken => None,
            outcome => return Err(self.explain_miss(outcome, wait.alarm.get())),
        };
        Ok(Grant { branch: wait.winner.get(), receipt })
    }

    /// The cause of an interrupt that came between the grant of a wait that [precedes work](Enlist::precede_work)
    /// and now.
    #[inline]
    pub fn take_interrupt(&self) -> Option<Cause> {
        self.record().if_extra(|extra| extra.cause.take())
    }

    #[inline(never)]
    fn explain_miss(&self, outcome: WaitOutcome, alarm: f64) -> (Reason, Option<f64>) {
        let cause = self.take_interrupt();
        let reason = match (outcome, cause) {
            (WaitOutcome::Interrupted, Some(cause)) => Reason::Interrupted(cause),
            (WaitOutcome::TimedOut, _) => Reason::TimedOut,
            _ => Reason::Removed,
        };
        (reason, (alarm < f64::INFINITY).then(|| (alarm - self.now()).max(0.0)))
    }

    /// The plain form of a blocking call, for a request without options: see [`expect_met`]. `attempt` and
    /// `enlist` act on one copy of `request`, and `collect` on another.
    ///
    /// The part that cannot block is compiled once for each type `R`, apart from the model's code. So a request type
    /// whose options are constants gives the fastest call.
    #[inline(always)]
    #[track_caller]
    pub fn wait_for<R: Request + Copy>(
        &mut self,
        request: R,
        call: &'static str,
        general: &'static str,
    ) -> R::Output {
        let begun = self.begin_unlimited(request);
        // SAFETY: the wait has just begun, for a copy of this request.
        expect_met(unsafe { Wait::new(request).go_on(self, begun) }, call, general)
    }

    #[inline]
    #[track_caller]
    fn begin_unlimited<R: Request>(&self, mut request: R) -> Begun<R::Output> {
        match request.attempt(self) {
            Some(value) => Begun::Met(value),
            None => Begun::waiting_if(self.begin_wait(&mut request, self.now(), Limits::NONE)),
        }
    }

    /// The plain form of a blocking call.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_plainly<R: Request>(
        &mut self,
        request: R,
        call: &'static str,
        general: &'static str,
    ) -> R::Output {
        expect_met(request.wait(self), call, general)
    }
}

/// The value that the plain form `call` returns. A miss fails the process, and names the `general` form.
#[inline(always)]
#[track_caller]
pub fn expect_met<T, Rest>(result: WaitResult<T, Rest>, call: &'static str, general: &'static str) -> T {
    match result {
        Ok(waited) => waited.value,
        Err(missed) => fail(Error::PlainCallMissed { call, general, reason: missed.reason }),
    }
}

/// Lets a request's own options also come after a timeout.
macro_rules! forward_options {
    ($request:ident $(<$item:ident>)? { $($option:ident($($argument:ident: $type:ty)?);)+ }) => {
        impl $(<$item: 'static>)? $crate::Wait<$request $(<$item>)?> {
            $(
                #[doc = concat!("See [`", stringify!($request), "::", stringify!($option), "`].")]
                #[track_caller]
                pub fn $option(self, $($argument: $type)?) -> Self {
                    Self { request: self.request.$option($($argument)?), ..self }
                }
            )+
        }
    };
}

pub(crate) use forward_options;

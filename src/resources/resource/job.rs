//! The general form of `serve`: a wait for the first start, and then a wait for the end.

use super::{
    claim::{Claim, SingleUnit},
    object::ResourceObject,
    services::{ServiceOutcome, Stage},
    ticket::Ticket,
};
use crate::{
    kernel::{
        Key, Leave, Limits, Missed, Process, Reason, Wait, WaitResult, Waited, World, expect_met,
        non_negative, or_fail, with_borrow_mut,
    },
    random::Stream,
};

/// The duration of a job: an `f64`, a [`Stream`], or a closure `|world: &World| -> f64`.
/// It is asked for once, when the job first starts.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a duration of work",
    label = "expected an `f64`, a `Stream<f64>` or a closure `|world: &World| -> f64`",
    note = "a distribution needs a stream: `let service = sim.stream(\"service\", Exponential::mean(2.0));`",
    note = "write a whole number as a float, such as `5.0`"
)]
pub trait Work {
    /// The duration.
    #[track_caller]
    fn duration(self, world: &World) -> f64;
}

impl Work for f64 {
    #[inline(always)]
    fn duration(self, _: &World) -> f64 {
        self
    }
}

impl Work for Stream<f64> {
    #[inline(always)]
    fn duration(self, world: &World) -> f64 {
        self.sample(world)
    }
}

impl<F: FnOnce(&World) -> f64> Work for F {
    #[inline(always)]
    fn duration(self, world: &World) -> f64 {
        self(world)
    }
}

/// Work that was done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Served {
    /// The number of the server that finished it.
    pub server: usize,
    /// Its duration, without any time that it spent evicted or did again.
    pub work: f64,
    /// How often it was evicted.
    pub evictions: u32,
    /// The total time between its evictions and its resumptions. The time waited does not include it.
    pub preempted: f64,
}

/// Work for a [`Resource`](crate::Resource), with options: the general form of [`serve`](crate::Resource::serve).
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let lathe = Resource::builder("lathe", 1).evict_by_priority(Eviction::Resume).build(&sim);
/// sim.spawn("routine", move |p| {
///     lathe.serve(p, 10.0);
///     assert_eq!(p.now(), 13.0);
/// });
/// sim.spawn_task("rush", move |p| {
///     p.hold(4.0);
///     lathe.job(3.0).priority(1).wait(p)?;
///     Ok(())
/// });
/// sim.run()?;
/// # Ok::<(), jsim::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a job does nothing until `wait` is called"]
pub struct Job<W> {
    claim: Claim,
    limits: Limits,
    work: W,
}

impl<W: Work> Job<W> {
    #[inline(always)]
    pub(super) fn new(mut claim: Claim, work: W) -> Self {
        claim.is_service = true;
        Self { claim, limits: Limits::NONE, work }
    }

    /// See [`Claim::units`].
    #[track_caller]
    pub fn units(self, units: usize) -> Self {
        Self { claim: self.claim.units(units), ..self }
    }

    /// See [`Claim::priority`].
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { claim: self.claim.priority(priority), ..self }
    }

    /// Gives up unless the work has started after `delay`.
    #[track_caller]
    pub fn timeout(mut self, delay: f64) -> Self {
        self.limits.set_timeout(delay);
        self
    }

    /// Gives up unless the work has started by `time`.
    #[track_caller]
    pub fn deadline(mut self, time: f64) -> Self {
        self.limits.set_deadline(time);
        self
    }

    /// Lets an interrupt end the job, before its start or after. It then tells the work that was left.
    pub fn interruptible(mut self) -> Self {
        self.limits.interruptible = true;
        self
    }

    /// Blocks until the work is done. As in [`serve`](crate::Resource::serve), a miss fails the process.
    #[inline(always)]
    #[track_caller]
    pub fn serve(self, p: &mut Process) {
        served(self.wait(p));
    }

    /// Blocks until the work is done or missed. The time waited is that before the first start.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self, p: &mut Process) -> WaitResult<Served> {
        let start = Wait::with_limits(self.claim, self.limits).wait(p)?;
        self.work_from(start, p)
    }

    #[inline(always)]
    #[track_caller]
    fn work_from(self, start: Waited<usize>, p: &mut Process) -> WaitResult<Served> {
        let (resource, Waited { value: number, waited }) = (self.claim.resource, start);
        let work = or_fail(non_negative("the duration of a job", self.work.duration(p)));
        let (number, interruptible) = (number as u32, self.limits.interruptible);
        let miss = if interruptible && let Some(cause) = p.take_interrupt() {
            abort_service(p, resource, number, work);
            Some(Reason::Interrupted(cause))
        } else if let Some(end) = set_work(p, resource, number, work) {
            p.perform_work(resource, Ticket::Service(number).into(), end, interruptible).err()
        } else {
            None
        };
        let object = p.object(resource);
        let ServiceOutcome {
            stage,
            server,
            remaining,
            preemption_count: evictions,
            preempted_time: preempted,
        } = with_borrow_mut(
            &object.pool,
            #[inline(always)]
            |pool| pool.services_mut().remove(number),
        );
        p.disown(resource);
        if let Stage::Running(_) = stage {
            object.release(p, server);
        }
        if miss.is_none() && stage != Stage::GivenUp {
            return Ok(Waited {
                value: Served { server: server as usize, work, evictions, preempted },
                waited,
            });
        }
        Err(Missed { reason: miss.unwrap_or(Reason::Evicted), waited, remaining: Some(remaining), item: () })
    }
}

#[inline(always)]
#[track_caller]
fn served<T>(result: WaitResult<T>) -> T {
    expect_met(result, "serve", "job(work).wait(p)")
}

/// The same as [`Job::serve`] with no options.
#[inline(always)]
#[track_caller]
pub(super) fn serve_plainly(resource: Key<ResourceObject>, p: &mut Process, work: impl Work) {
    let value = p.wait_for(SingleUnit::<true>(resource), "serve", "job(work).wait(p)");
    served(Job::new(Claim::new(resource), work).work_from(Waited { value, waited: 0.0 }, p));
}

#[cold]
fn abort_service(world: &World, resource: Key<ResourceObject>, index: u32, work: f64) {
    let resource = world.object(resource);
    let mut pool = resource.pool.borrow_mut();
    pool.end_service(world, index, Leave::Interrupted);
    pool.services_mut().set_remaining(index, work);
    drop(pool);
    resource.settle(world);
}

/// Returns the end of the work as it stands, or `None` if it was given up before its process ran.
#[inline(always)]
#[track_caller]
fn set_work(world: &World, resource: Key<ResourceObject>, index: u32, work: f64) -> Option<f64> {
    world.object(resource).pool.borrow_mut().services_mut().set_work(world, index, work)
}

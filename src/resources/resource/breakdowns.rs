//! Failures and repairs of a resource.

use rand_distr::Distribution;

use super::{handle::Resource, outages::ALL_UNITS, policy::Eviction, ticket::Ticket};
use crate::{
    kernel::{
        BlockedOn, Enlist, Error, Grant, Handle, Name, Process, ProcessId, Request, World, fail,
        non_negative, or_fail,
    },
    random::Stream,
};

const UPTIME_FAMILY: u64 = 4;
const REPAIR_FAMILY: u64 = 5;

type Repair = Box<dyn FnMut(&mut Process)>;
/// Makes something that draws, given the name for its stream.
type Prepare<T> = Box<dyn FnOnce(&World, Name) -> T>;

/// How a [`Resource`] fails and is repaired: see [`Resource::add_breakdowns`].
///
/// A failed unit does no work. If its holder cannot be evicted, as after `acquire` or in `with`, the
/// repair starts when the unit is released.
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let press = sim.resource("press", 1);
/// press.add_breakdowns(&sim, Breakdowns::after_busy_time(Constant::new(4.0)).repair(Constant::new(1.0)));
/// sim.spawn("order", move |p| press.serve(p, 10.0));
/// sim.run()?;
/// assert_eq!(sim.now(), 12.0);
/// # Ok::<(), jsim::Error>(())
/// ```
#[must_use = "nothing breaks until `Resource::add_breakdowns` is called"]
pub struct Breakdowns {
    uptime: Prepare<Stream>,
    busy_time: bool,
    repair: Option<Prepare<Repair>>,
    units: usize,
    policy: Option<Eviction>,
}

impl Breakdowns {
    /// Fails when this much time has passed since the last repair.
    pub fn after(uptime: impl Distribution<f64> + 'static) -> Self {
        let uptime = Box::new(|world: &World, name| world.stream_in_family(UPTIME_FAMILY, name, uptime));
        Self { uptime, busy_time: false, repair: None, units: ALL_UNITS, policy: Some(Eviction::Resume) }
    }

    /// Fails when the resource has been in use, by any unit, for this long since the last repair.
    /// The failure hits busy units first.
    pub fn after_busy_time(uptime: impl Distribution<f64> + 'static) -> Self {
        Self { busy_time: true, ..Self::after(uptime) }
    }

    /// Each repair takes this long.
    pub fn repair(self, duration: impl Distribution<f64> + 'static) -> Self {
        let prepare = |world: &World, name| {
            let duration = world.stream_in_family(REPAIR_FAMILY, name, duration);
            Box::new(move |p: &mut Process| p.hold(duration.sample(p))) as Repair
        };
        Self { repair: Some(Box::new(prepare)), ..self }
    }

    /// Each repair is done when `repair` returns. It can block, to wait for a crew or a spare part.
    pub fn repair_with(self, repair: impl FnMut(&mut Process) + 'static) -> Self {
        Self { repair: Some(Box::new(|_, _| Box::new(repair))), ..self }
    }

    /// Takes down only this many units, instead of all. A failure by [`after`](Self::after) takes idle ones first.
    ///
    /// # Panics
    /// If `units` is 0.
    #[track_caller]
    pub fn units(self, units: usize) -> Self {
        if units == 0 {
            fail(Error::invalid("the number of units that fail", "at least 1", 0.0));
        }
        Self { units, ..self }
    }

    /// Sets what becomes of the work that a failure stops. By default it resumes.
    pub fn eviction(self, policy: Eviction) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Lets work in progress finish. The repair starts when the failed units have been released.
    pub fn let_work_finish(self) -> Self {
        Self { policy: None, ..self }
    }
}

impl Resource {
    /// Starts a background process that breaks the resource down and repairs it, again and again.
    /// Kill that process to end the breakdowns.
    ///
    /// # Panics
    /// If no repair was given.
    #[track_caller]
    pub fn add_breakdowns(self, world: &World, breakdowns: Breakdowns) -> ProcessId {
        let Breakdowns { uptime, busy_time, repair, units, policy } = breakdowns;
        let Some(repair) = repair else { fail(Error::misuse("breakdowns need `repair` or `repair_with`")) };
        world.object(self.get_key()).pool.borrow_mut().units_mut().enable_outage_statistics(world);
        let name = world.object_name(self);
        let (uptime, mut repair) = (uptime(world, name.clone()), repair(world, name.clone()));
        let exists = move |world: &World| world.primitive(self.id()).is_some();
        world.spawn_background(format!("{name} breakdowns"), move |p| {
            while exists(p) {
                let time = or_fail(non_negative("a time to failure", uptime.sample(p)));
                if !busy_time {
                    p.hold(time);
                } else if (BusyTime { resource: self, time }).wait(p).is_err() {
                    return;
                }
                if !exists(p) {
                    return;
                }
                let outage = p.object(self.get_key()).pool.borrow_mut().fail_units(
                    p,
                    p.id(),
                    units,
                    busy_time,
                    policy,
                );
                p.own(p.id(), self, Ticket::Outage(outage).into());
                p.settle(p.object(self.get_key()));
                if (OutageStart { resource: self, outage }).wait(p).is_err() {
                    return;
                }
                repair(p);
                if exists(p) {
                    self.end_outage(p, outage);
                }
            }
        })
    }

    fn end_outage(self, p: &Process, outage: u32) {
        // A repair may have kept units of this same resource.
        let own = u32::from(Ticket::Outage(outage));
        let kept: Vec<_> =
            std::iter::from_fn(|| p.disown(self)).take_while(|&ticket| ticket != own).collect();
        kept.into_iter().rev().for_each(|ticket| p.own(p.id(), self, ticket));
        let resource = p.object(self.get_key());
        resource.pool.borrow_mut().units_mut().remove_outage(p, outage);
        p.settle(resource);
    }
}

/// The wait for the release of the units that a failure takes.
struct OutageStart {
    resource: Resource,
    outage: u32,
}

impl Request for OutageStart {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<()> {
        (p.object(self.resource.get_key()).pool.borrow().units().outages().count_missing_units(self.outage)
            == 0)
            .then_some(())
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        wait.join(self.resource.get_key(), BlockedOn::Other, |resource, waiter| {
            resource.pool.borrow_mut().units_mut().set_outage_waiter(self.outage, Some(waiter));
            Some(Ticket::Outage(self.outage).into())
        });
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

/// The wait for a resource to have been busy for a time.
struct BusyTime {
    resource: Resource,
    time: f64,
}

impl Request for BusyTime {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, _: &Process) -> Option<()> {
        None
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.resource.get_key(), BlockedOn::Other, |resource, waiter| {
            let timer = resource.pool.borrow_mut().units_mut().add_busy_timer(world, waiter, self.time);
            Some(Ticket::Timer(timer).into())
        });
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

//! The public handle of a resource, and its calls.

use super::{
    claim::{Claim, SingleUnit},
    job::{self, Job, Work},
    object::ResourceObject,
    pool::WaitStage,
    queue::{Purpose, QueueEntry},
    roster::{Roster, RosterCursor},
};
use crate::{
    kernel::{
        Error, Handle, Holder, Key, Primitive, Process, ProcessId, Request, Result, World, fail, handle,
    },
    stats::{Summary, TimeSummary},
    sync::check_priority,
};

handle! {
    /// A number of interchangeable units, such as tellers, beds or berths, with a queue.
    ///
    /// Units belong to the process that acquired them, and go back when it ends. The queue is served
    /// by priority and then by arrival, and its head blocks those behind it. Waits, queue length and
    /// utilisation are measured with no code from you. For other rules, see [`Resource::builder`].
    #[doc(alias = "PriorityResource", alias = "PreemptiveResource")]
    Resource => ResourceObject
}

/// A process in the queue of a [`Resource`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Queued {
    /// Who waits.
    pub process: ProcessId,
    /// For how many units.
    pub units: usize,
    /// With what priority.
    pub priority: f64,
    /// Since when.
    pub since: f64,
    /// Whether its work had started and was evicted.
    pub evicted: bool,
}

impl Resource {
    /// A capacity at which nobody ever waits, for a resource that only counts occupancy.
    pub const UNLIMITED: usize = usize::MAX;

    pub(super) fn from_key(key: Key<ResourceObject>) -> Self {
        Self { key }
    }

    pub(super) fn get_key(self) -> Key<ResourceObject> {
        self.key
    }

    /// Takes one unit, and first waits for it. Gives the number of the server: the lowest, from 0,
    /// that no other holder has.
    #[inline(always)]
    #[track_caller]
    pub fn acquire(self, p: &mut Process) -> usize {
        p.wait_for(SingleUnit::<false>(self.key), "acquire", "request().wait(p)")
    }

    /// Takes one unit if that needs no wait.
    #[track_caller]
    pub fn try_acquire(self, p: &Process) -> Option<usize> {
        self.request().attempt(p)
    }

    /// The general form of [`acquire`](Self::acquire).
    #[inline(always)]
    pub fn request(self) -> Claim {
        Claim::new(self.key)
    }

    /// Gives back the units of this process's latest acquisition.
    ///
    /// # Panics
    /// If the process holds none.
    #[inline(always)]
    #[track_caller]
    pub fn release(self, p: &Process) {
        let resource = p.object(self.key);
        let Some(server) = p.disown(self) else { self.fail_to_release(p, 1) };
        resource.release(p, server);
    }

    /// Gives back `units` of what this process holds, starting with its latest acquisition.
    ///
    /// # Panics
    /// If the process holds fewer. Nothing is released then.
    #[track_caller]
    pub fn release_units(self, p: &Process, mut units: usize) {
        let (resource, mut servers) = (p.object(self.key), Vec::new());
        let held = |server: &u32| resource.pool.borrow().units().count_on_server(*server);
        let mut found = 0;
        while let Some(server) = (found < units).then(|| p.disown(self)).flatten() {
            found += held(&server);
            servers.push(server);
        }
        let enough = found >= units;
        let asked = units;
        servers.retain(|server| {
            let (had, given) = (held(server), held(server).min(units) * usize::from(enough));
            units -= given;
            resource.pool.borrow_mut().units_mut().release_part(p, *server, given);
            given < had
        });
        servers.into_iter().rev().for_each(|server| p.own(p.id(), self, server));
        if !enough {
            self.fail_to_release(p, asked);
        }
        p.settle(resource);
    }

    #[cold]
    #[track_caller]
    fn fail_to_release(self, world: &World, units: usize) -> ! {
        let name = world.object_name(self.id());
        fail(Error::misuse(format!(
            "it releases {} of resource \"{name}\" that it does not hold",
            crate::Want::Units(units)
        )))
    }

    /// Holds one unit while `work` runs.
    #[inline(always)]
    #[track_caller]
    pub fn with<R>(self, p: &mut Process, work: impl FnOnce(&mut Process) -> R) -> R {
        self.acquire(p);
        let result = work(p);
        self.release(p);
        result
    }

    /// Acquires one unit, works for a duration and releases it, as one call. Only such work can be
    /// [evicted](crate::Eviction). The duration is a number, or a stream that is drawn from when the work starts.
    #[inline(always)]
    #[track_caller]
    pub fn serve(self, p: &mut Process, work: impl Work) {
        job::serve_plainly(self.key, p, work);
    }

    /// The general form of [`serve`](Self::serve).
    #[inline(always)]
    pub fn job<W: Work>(self, work: W) -> Job<W> {
        Job::new(self.request(), work)
    }

    /// How many units there are, broken down or not.
    #[track_caller]
    pub fn capacity(self, world: &World) -> usize {
        world.object(self.key).pool.borrow().units().get_capacity()
    }

    /// Changes the capacity, down to 0. Work in progress finishes, unless the resource
    /// [evicts it](crate::ResourceBuilder::evict_on_capacity_fall). A roster overrides it at its next change.
    #[track_caller]
    pub fn set_capacity(self, world: &World, capacity: usize) {
        let resource = world.object(self.key);
        resource.pool.borrow_mut().set_capacity(world, capacity);
        world.settle(resource);
    }

    /// Lets the capacity follow `roster`, in place of any earlier one. Its times are the
    /// simulation's; until the first of them the capacity stays as it is.
    #[track_caller]
    pub fn follow(self, world: &World, roster: Roster) {
        let resource = world.object(self.key);
        resource.pool.borrow_mut().replace_roster(RosterCursor::new(roster, world.now()));
        world.schedule_change(self, resource.apply_change(world));
        world.settle(resource);
    }

    /// How many units are held.
    #[track_caller]
    #[doc(alias = "count")]
    pub fn busy(self, world: &World) -> usize {
        world.object(self.key).pool.borrow().units().count_busy()
    }

    /// How many units are neither held nor broken down.
    #[track_caller]
    pub fn free(self, world: &World) -> usize {
        world.object(self.key).pool.borrow().units().count_free()
    }

    /// Who holds units, by server number.
    #[track_caller]
    pub fn holders(self, world: &World) -> Vec<Holder> {
        world.object(self.key).holders().into_iter().filter(|holder| holder.server.is_some()).collect()
    }

    /// How many processes wait.
    #[track_caller]
    pub fn queue_len(self, world: &World) -> usize {
        world.object(self.key).pool.borrow().queue().len()
    }

    /// Who waits, in the order of service.
    #[track_caller]
    pub fn queue(self, world: &World) -> Vec<Queued> {
        let describe = |entry: QueueEntry| Queued {
            process: entry.process,
            units: entry.units,
            priority: entry.rank.get_priority(),
            since: entry.since,
            evicted: matches!(entry.purpose, Purpose::Resume(_)),
        };
        world.object(self.key).pool.borrow().queue().iter().map(describe).collect()
    }

    /// Changes the priority of a process that waits here. Among equals it keeps its time of arrival.
    ///
    /// # Errors
    /// If it is not in the queue.
    #[track_caller]
    pub fn set_priority(self, world: &World, process: ProcessId, priority: impl Into<f64>) -> Result<()> {
        let (resource, priority) = (world.object(self.key), check_priority(priority));
        let ticket = self.find_queue_ticket(world, process)?;
        resource.pool.borrow_mut().set_priority(ticket, priority);
        world.settle(resource);
        Ok(())
    }

    /// Takes a process out of the queue. Its wait ends with [`Reason::Removed`](crate::Reason::Removed).
    ///
    /// # Errors
    /// If it is not in the queue.
    #[track_caller]
    pub fn remove_waiter(self, world: &World, process: ProcessId) -> Result<()> {
        self.find_queue_ticket(world, process)?;
        world.remove_waiter(process, self)
    }

    #[track_caller]
    fn find_queue_ticket(self, world: &World, process: ProcessId) -> Result<u32> {
        let ticket = world.ticket_of(process, self)?;
        match world.object(self.key).pool.borrow().get_wait_stage(ticket) {
            WaitStage::Queued(ticket) => Ok(ticket),
            _ => {
                let (state, line) = (world.state(process), std::panic::Location::caller());
                Err(Error::WrongState { call: "find, in this queue,", process, state, line })
            }
        }
    }

    /// The waits of those who were served.
    #[track_caller]
    pub fn waits(self, world: &World) -> Summary {
        world.object(self.key).pool.borrow().queue().summarize_waits()
    }

    /// The length of the queue over time.
    #[track_caller]
    pub fn queue_lengths(self, world: &World) -> TimeSummary {
        world.object(self.key).pool.borrow().queue().summarize_lengths(world)
    }

    /// Busy time over capacity time. Work above the capacity is left out, and reported as overtime.
    #[track_caller]
    pub fn utilisation(self, world: &World) -> Option<f64> {
        world.object(self.key).pool.borrow().units().usage().compute_utilisation(world)
    }
}

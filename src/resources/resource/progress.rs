//! Decides whether the passing of time will serve a queued request: through holders that release,
//! repairs that end and rosters that change.
//!
//! A process *proceeds* if it is scheduled, is in service, or waits for something that processes
//! that proceed will supply. This is the least fixed point, so a cycle of waits does not proceed.

use std::collections::BTreeMap;

use super::{
    lookahead::Feasibility,
    pool::{Pool, WaitStage},
    pool_table::PoolTable,
};
use crate::kernel::{ObjectId, ProcessId, ProcessState, Want};

/// How the analysis decides what it cannot prove.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Assumption {
    /// A wait with a timeout ends, any holder of another kind of object may free it, and rosters
    /// that do not meet within the look-ahead meet later.
    Optimistic,
    /// None of these.
    Pessimistic,
}

pub(super) struct Progress<'w> {
    pools: PoolTable<'w>,
    assumption: Assumption,
    /// The blocked processes that were reached, and whether each has been shown to proceed.
    proceeds: BTreeMap<ProcessId, bool>,
    /// Whether `proceeds` has changed since the last pass over it.
    is_dirty: bool,
}

impl<'w> Progress<'w> {
    pub fn new(pools: PoolTable<'w>, assumption: Assumption) -> Self {
        Self { pools, assumption, proceeds: BTreeMap::new(), is_dirty: false }
    }

    /// Whether a foreground process in the queue of `pool` will be served.
    pub fn will_serve_foreground(&mut self, pool: &Pool) -> bool {
        let world = self.pools.world;
        for entry in pool.queue().iter() {
            if !self.will_be_served(pool, entry.ticket) {
                if self.is_blocking(pool, entry.ticket) {
                    break;
                }
            } else if !world.is_background(entry.process) {
                return true;
            }
        }
        false
    }

    /// Whether the request with `ticket` in the queue of `pool` will be served.
    pub fn will_be_served(&mut self, pool: &Pool, ticket: u32) -> bool {
        while !self.check_request(pool, ticket) {
            if !std::mem::take(&mut self.is_dirty) {
                return false;
            }
            let undecided = self.proceeds.iter().filter(|&(_, proceeds)| !proceeds);
            for process in Vec::from_iter(undecided.map(|(&process, _)| process)) {
                if self.check_wait(process) {
                    self.proceeds.insert(process, true);
                    self.is_dirty = true;
                }
            }
        }
        true
    }

    /// Whether `process` is known to proceed. If not, the next pass examines its wait.
    fn is_proceeding(&mut self, process: ProcessId) -> bool {
        match self.pools.world.state(process) {
            ProcessState::Scheduled | ProcessState::Active | ProcessState::Terminated => true,
            _ => *self.proceeds.entry(process).or_insert_with(|| {
                self.is_dirty = true;
                false
            }),
        }
    }

    fn will_time_out(&self, process: ProcessId) -> bool {
        self.assumption == Assumption::Optimistic && self.pools.world.has_expiry(process)
    }

    /// Whether the request with `ticket` blocks those behind it until it is served.
    fn is_blocking(&self, pool: &Pool, ticket: u32) -> bool {
        pool.queue().is_blocking(ticket) && !self.will_time_out(pool.queue().get(ticket).process)
    }

    fn check_wait(&mut self, process: ProcessId) -> bool {
        self.will_time_out(process)
            || self.pools.world.list_registrations(process).into_iter().any(|registration| {
                let Some(pool) = self.pools.find(registration.object) else {
                    return self.check_other_object(registration.object, registration.ticket);
                };
                let pool = pool.borrow();
                match pool.get_wait_stage(registration.ticket) {
                    WaitStage::InService => true,
                    WaitStage::Queued(ticket) => self.check_request(&pool, ticket),
                    WaitStage::BeforeOutage(index) => {
                        pool.units().can_start_outage(index, |holder| self.is_proceeding(holder))
                    }
                    WaitStage::BeforeFailure => false,
                }
            })
    }

    fn check_other_object(&mut self, id: ObjectId, ticket: u32) -> bool {
        let Some(object) = self.pools.world.primitive(id) else { return false };
        let holders = || object.holders().into_iter().map(|holder| holder.process);
        match object.want(ticket) {
            Want::End(_) => holders().all(|holder| self.is_proceeding(holder)),
            _ => {
                self.assumption == Assumption::Optimistic
                    && holders().any(|holder| self.is_proceeding(holder))
            }
        }
    }

    fn check_request(&mut self, pool: &Pool, ticket: u32) -> bool {
        let Some(claim) = pool.queue().get(ticket).joint_claim else {
            return self.find_required_capacity(pool, ticket).is_some();
        };
        let demands = claim.parts.iter().map(|part| {
            let pool = self.pools.get(part.resource).borrow();
            Some(pool.make_demand(self.find_required_capacity(&pool, part.index.get())?))
        });
        let Some(demands) = demands.collect() else { return false };
        match claim.lookahead.find_next_feasible_time(demands, self.pools.world.now()) {
            Feasibility::At(_) => true,
            Feasibility::UnknownAfter(_) => self.assumption == Assumption::Optimistic,
            Feasibility::Never => false,
        }
    }

    /// The capacity at which the request with `ticket` fits beside the units that are never returned.
    /// `None` if `pool` never has that, for this request or for one that blocks it.
    fn find_required_capacity(&mut self, pool: &Pool, ticket: u32) -> Option<usize> {
        let (queue, max_capacity) = (pool.queue(), pool.get_max_capacity());
        let entry = queue.get(ticket);
        let lost_units = pool.units().count_held_by(|holder| !self.is_proceeding(holder));
        let available_units = max_capacity.saturating_sub(lost_units);
        let is_blocked = || {
            let mut blocking = queue.iter_blocking_before(entry.rank);
            blocking.any(|other| other.units > available_units && self.is_blocking(pool, other.ticket))
        };
        (entry.units <= available_units && !is_blocked()).then(|| entry.units + lost_units)
    }
}

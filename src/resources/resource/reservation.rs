//! The units that waiting joint claims reserve against requests of a lower priority.
//!
//! A claim reserves its units only while time alone will serve it, and never against a process that
//! it waits for, directly or through others. So a reservation closes no cycle of waits.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use super::{
    policy::Order,
    pool::{Pool, WaitStage},
    pool_table::PoolTable,
    progress::{Assumption, Progress},
    queue::{JointRequest, QueueEntry},
};
use crate::{
    collections::Rank,
    kernel::{ProcessId, Want},
};

/// A view of the reservations, valid while no resource or process changes.
pub(super) struct Reservations<'w> {
    pools: PoolTable<'w>,
    progress: Progress<'w>,
    /// The processes that each claim waits for, or `None` if it reserves nothing.
    awaited_processes: BTreeMap<*const JointRequest, Option<BTreeSet<ProcessId>>>,
    was_consulted: bool,
}

impl<'w> Reservations<'w> {
    pub fn new(pools: PoolTable<'w>) -> Self {
        let progress = Progress::new(pools, Assumption::Pessimistic);
        Self { pools, progress, awaited_processes: BTreeMap::new(), was_consulted: false }
    }

    /// Whether an answer since the last call depended on the state of processes. That can change
    /// in any step, without a call on a resource.
    pub fn take_was_consulted(&mut self) -> bool {
        std::mem::take(&mut self.was_consulted)
    }

    /// How many free units of `pool` a request of `process` at `rank` must leave to joint claims.
    /// `None` if it is not its turn: a request ahead blocks it, or the reservations are not yet filled.
    pub fn count_reserved_units(&mut self, pool: &Pool, process: ProcessId, rank: Rank) -> Option<usize> {
        if pool.queue().get_order() == Order::FirstFit {
            return Some(0);
        }
        let (mut reserved_units, mut exempting_claims) = (0usize, Vec::new());
        for entry in pool.queue().iter_before(rank) {
            if entry.joint_claim.is_none() {
                // The process that a claim waits for passes those whom only that claim holds back.
                let is_held_back = exempting_claims.iter().any(|claim: &QueueEntry| {
                    claim.rank.get_priority() > entry.rank.get_priority()
                        && self.holds_back(pool, claim, entry.process)
                });
                if !is_held_back || !pool.can_fit(entry.units, entry.rank.get_priority()) {
                    return None;
                }
            } else if entry.rank.get_priority() > rank.get_priority() {
                match self.holds_back(pool, &entry, process) {
                    true => reserved_units = reserved_units.saturating_add(entry.units),
                    false => exempting_claims.push(entry),
                }
                if reserved_units > pool.units().count_free() {
                    return None;
                }
            }
        }
        Some(reserved_units)
    }

    /// Whether the joint claim that `entry` is a part of reserves its units against `process`.
    fn holds_back(&mut self, pool: &Pool, entry: &QueueEntry, process: ProcessId) -> bool {
        let Some(claim) = entry.joint_claim else { return false };
        self.was_consulted = true;
        let awaited = self.awaited_processes.entry(Rc::as_ptr(claim)).or_insert_with(|| {
            let is_reserving = self.progress.will_be_served(pool, entry.ticket);
            is_reserving.then(|| collect_awaited_processes(self.pools, entry.process))
        });
        awaited.as_ref().is_some_and(|awaited| !awaited.contains(&process))
    }
}

/// `root`, and the transitive closure of the processes that it waits for at resources and in joins.
fn collect_awaited_processes(pools: PoolTable<'_>, root: ProcessId) -> BTreeSet<ProcessId> {
    let (mut awaited, mut stack) = (BTreeSet::new(), vec![root]);
    while let Some(process) = stack.pop() {
        if !awaited.insert(process) {
            continue;
        }
        for registration in pools.world.list_registrations(process) {
            if let Some(pool) = pools.find(registration.object) {
                push_blocking_processes(&pool.borrow(), registration.ticket, &mut stack);
            } else if let Some(object) = pools.world.primitive(registration.object)
                && let Want::End(_) = object.want(registration.ticket)
            {
                stack.extend(object.holders().iter().map(|holder| holder.process));
            }
        }
    }
    awaited
}

/// Appends the processes that the wait with `ticket` at `pool` directly waits for.
fn push_blocking_processes(pool: &Pool, ticket: u32, processes: &mut Vec<ProcessId>) {
    match pool.get_wait_stage(ticket) {
        WaitStage::Queued(ticket) => {
            let (queue, entry) = (pool.queue(), pool.queue().get(ticket));
            let is_reserving =
                |other: &QueueEntry| other.joint_claim.is_some() && queue.get_order() != Order::FirstFit;
            let more_urgent =
                queue.iter().take_while(|other| other.rank.get_priority() > entry.rank.get_priority());
            let claims = more_urgent.filter(is_reserving);
            let units = claims.clone().map(|claim| claim.units).fold(entry.units, usize::saturating_add);
            if units <= pool.units().count_free() && queue.iter_blocking_before(entry.rank).next().is_none() {
                return;
            }
            processes.extend(claims.map(|claim| claim.process));
        }
        WaitStage::BeforeOutage(_) => {}
        WaitStage::InService | WaitStage::BeforeFailure => return,
    }
    processes.extend(pool.units().iter_holders().map(|holder| holder.process));
}

//! Serving requests where joint claims are involved, which spans several resources.

use std::cell::RefCell;

use super::{pool::Pool, pool_table::PoolTable, queue::JointRequest, reservation::Reservations};
use crate::{
    collections::Rank,
    kernel::{ProcessId, Waiter},
};

/// Serves every request that can be served in the queue of `pool`, which holds a joint claim.
#[inline(never)]
pub(super) fn serve_queue(pools: PoolTable<'_>, pool: &RefCell<Pool>) {
    let world = pools.world;
    let mut reservations = Reservations::new(pools);
    let mut next = pool.borrow().queue().first();
    while let Some(ticket) = next.filter(|_| pool.borrow().may_serve()) {
        match try_start(pools, &mut reservations, pool, ticket) {
            Attempt::Started(grant) => {
                grant.into_iter().for_each(|(waiter, receipt)| world.grant(waiter, receipt));
                reservations = Reservations::new(pools);
                next = pool.borrow().queue().first();
            }
            Attempt::Skipped => next = pool.borrow().queue().next(ticket),
            Attempt::Blocked => break,
        }
    }
}

enum Attempt {
    /// With the waiter to grant and its receipt, unless it is work that resumes.
    Started(Option<(Waiter, u64)>),
    Skipped,
    /// No request behind this one can start either.
    Blocked,
}

fn try_start(
    pools: PoolTable<'_>,
    reservations: &mut Reservations,
    pool: &RefCell<Pool>,
    ticket: u32,
) -> Attempt {
    let state = pool.borrow();
    let entry = state.queue().get(ticket);
    if let Some(claim) = entry.joint_claim {
        let requests = claim.parts.iter().map(|part| {
            let pool = pools.get(part.resource);
            let (state, ticket) = (pool.borrow(), part.index.get());
            (pool, state.queue().get_request(ticket).units, state.queue().get_rank(ticket))
        });
        if !can_start_jointly(pools, reservations, entry.process, requests) {
            return Attempt::Skipped;
        }
        let claim = claim.clone();
        drop(state);
        return Attempt::Started(start_jointly(pools, &claim).map(|waiter| (waiter, 0)));
    }
    let (process, units, rank) = (entry.process, entry.units, entry.rank);
    if !state.can_fit(units, rank.get_priority()) {
        return if state.queue().is_blocking(ticket) { Attempt::Blocked } else { Attempt::Skipped };
    }
    drop(state);
    if !make_room(pools, reservations, pool, process, units, rank) {
        return Attempt::Skipped;
    }
    Attempt::Started(pool.borrow_mut().start_queued(pools.world, ticket))
}

/// Whether it is the turn of a request of `process` at `rank`, and its `units` are free beside those
/// that are reserved. This preempts for it, if that is allowed and enough.
pub(super) fn make_room(
    pools: PoolTable<'_>,
    reservations: &mut Reservations,
    pool: &RefCell<Pool>,
    process: ProcessId,
    units: usize,
    rank: Rank,
) -> bool {
    let reserved_units = reservations.count_reserved_units(&pool.borrow(), process, rank);
    if reservations.take_was_consulted() {
        pools.world.look_after_step(pool.borrow().units().id());
    }
    reserved_units.is_some_and(|reserved_units| {
        pool.borrow_mut().make_room(pools.world, units.saturating_add(reserved_units), rank.get_priority())
    })
}

/// Whether `process` can take all `requests` now: each is a pool, a unit count and a rank.
pub(super) fn can_start_jointly<'w>(
    pools: PoolTable<'w>,
    reservations: &mut Reservations,
    process: ProcessId,
    requests: impl Iterator<Item = (&'w RefCell<Pool>, usize, Rank)> + Clone,
) -> bool {
    let fits = |pool: &Pool, units| units <= pool.units().count_free();
    // The free units are tested on all parts first, since that is O(1) and the look at the queues is not.
    if !requests.clone().all(|(pool, units, _)| fits(&pool.borrow(), units)) {
        return false;
    }
    let can_start = requests.clone().all(|(pool, units, rank)| {
        let pool = pool.borrow();
        let reserved_units = reservations.count_reserved_units(&pool, process, rank);
        reserved_units.is_some_and(|reserved_units| fits(&pool, units.saturating_add(reserved_units)))
    });
    if reservations.take_was_consulted() {
        requests.for_each(|(pool, ..)| pools.world.look_after_step(pool.borrow().units().id()));
    }
    can_start
}

/// Serves all parts of a waiting joint claim, and returns its waiter.
fn start_jointly(pools: PoolTable<'_>, claim: &JointRequest) -> Option<Waiter> {
    claim.parts.iter().fold(None, |_, part| {
        let mut pool = pools.get(part.resource).borrow_mut();
        pool.queue_mut().detach_joint_claim(part.index.get());
        let (waiter, server) = pool.start_queued(pools.world, part.index.get())?;
        part.index.set(server as u32);
        Some(waiter)
    })
}

//! A claim on several resources at once.

use std::{cell::Cell, rc::Rc};

use super::{
    claim::Claim,
    dispatch,
    lookahead::Lookahead,
    object::{ResourceObject, get_pool_table},
    queue::{JointPart, JointRequest},
    reservation::Reservations,
};
use crate::kernel::{BlockedOn, Enlist, Error, Grant, Handle, Process, Request, World, fail};

/// A request for units of several resources at once: see [`claim_all`].
#[must_use = "a request does nothing until `wait` is called"]
pub struct JointClaim {
    claims: Vec<Claim>,
    /// The entry in the queues, once it has had to wait.
    request: Option<Rc<JointRequest>>,
}

/// Claims several resources at once: all, or none until all can be had. The process gets its
/// server numbers, and releases each resource as usual.
///
/// While it waits, the claim holds nothing, but it reserves its units against requests of a lower
/// priority, except those of a process that it is itself waiting for. Requests of its own priority
/// pass it, so give it a higher one where they could keep its resources from being free together.
/// It never evicts. A release takes time in proportion to the joint claims that it passes over.
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let (theatre, nurses) = (sim.resource("theatre", 1), sim.resource("nurses", 3));
/// sim.spawn_task("operation", move |p| {
///     claim_all([theatre.request(), nurses.request().units(2)]).wait(p)?;
///     p.hold(90.0);
///     theatre.release(p);
///     nurses.release(p);
///     Ok(())
/// });
/// sim.run()?;
/// # Ok::<(), jsim::Error>(())
/// ```
///
/// # Panics
/// If a resource comes twice; ask for several units instead.
#[track_caller]
pub fn claim_all(claims: impl IntoIterator<Item = Claim>) -> JointClaim {
    let claims = Vec::from_iter(claims);
    let is_repeated = |(index, claim): (usize, &Claim)| {
        claims[..index].iter().any(|other| other.resource == claim.resource)
    };
    if claims.iter().enumerate().any(is_repeated) {
        fail(Error::misuse("a joint claim names a resource twice; ask for several units instead"));
    }
    JointClaim { claims, request: None }
}

impl Request for JointClaim {
    type Output = Vec<usize>;
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<Vec<usize>> {
        let (world, pools): (&World, _) = (p, get_pool_table(p));
        let requests = self.claims.iter().map(|claim| {
            let pool = &world.object(claim.resource).pool;
            (pool, claim.units, pool.borrow().queue().get_arrival_rank(claim.priority))
        });
        if !dispatch::can_start_jointly(pools, &mut Reservations::new(pools), p.id(), requests) {
            return None;
        }
        let start = |claim: &Claim| {
            world.object(claim.resource).start_immediately(p, claim.units, claim.priority, false)
        };
        Some(self.claims.iter().map(start).collect())
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        let is_full = |claim: &&Claim| world.object(claim.resource).pool.borrow().queue().is_full();
        // If one queue is full, the claim balks at that one and joins no other.
        let claims = self.claims.iter().find(is_full).map_or(&self.claims[..], std::slice::from_ref);
        let to_part = |claim: &Claim| JointPart { resource: claim.resource.id(), index: Cell::new(0) };
        let parts = claims.iter().map(to_part).collect();
        let request = &*self.request.insert(Rc::new(JointRequest { parts, lookahead: Lookahead::default() }));
        for (index, (claim, part)) in claims.iter().zip(&request.parts).enumerate() {
            let enqueue = |resource: &ResourceObject, waiter| {
                let mut pool = resource.pool.borrow_mut();
                let ticket =
                    pool.queue_mut().enqueue_joint(world, waiter, claim.priority, claim.units, request);
                ticket.inspect(|&ticket| part.index.set(ticket))
            };
            if index == 0 {
                wait.join(claim.resource, BlockedOn::Resource, enqueue);
            } else {
                wait.join_too(claim.resource, BlockedOn::Resource, enqueue);
            }
        }
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<Vec<usize>> {
        Some(self.request.take()?.parts.iter().map(|part| part.index.get() as usize).collect())
    }

    fn into_rest(self) {}
}

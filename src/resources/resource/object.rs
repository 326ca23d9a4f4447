//! A resource as the kernel sees it: serving its queue, and what it tells about itself.

use std::{any::Any, cell::RefCell};

use super::{
    dispatch,
    pool::{Pool, WaitStage},
    pool_table::PoolTable,
    progress::{Assumption, Progress},
    reservation::Reservations,
    ticket::Ticket,
};
use crate::kernel::{
    Figures, Holder, Leave, Metadata, ObjectId, Primitive, Process, ProcessId, Role, StatisticsContext,
    Waiter, Want, World, with_borrow_mut, with_context,
};

pub(super) fn get_pool_table(world: &World) -> PoolTable<'_> {
    fn find_pool(world: &World, id: ObjectId) -> Option<&RefCell<Pool>> {
        let object: &dyn Any = world.primitive(id)?;
        Some(&object.downcast_ref::<ResourceObject>()?.pool)
    }
    PoolTable { world, find_pool }
}

pub(super) struct ResourceObject {
    pub pool: RefCell<Pool>,
}

impl ResourceObject {
    /// Starts a request whose `units` are free and that nobody precedes. Returns its receipt.
    #[inline(always)]
    pub fn start_immediately(&self, p: &Process, units: usize, priority: f64, is_service: bool) -> usize {
        let world: &World = p;
        with_borrow_mut(
            &self.pool,
            #[inline(always)]
            |pool| {
                let ticket = with_context!(world => {
                    let ticket = pool.start_immediately(world, p.id(), units, priority, is_service);
                    p.take_ownership(pool.units().id(), ticket.into());
                    ticket
                });
                ticket.get_index() as usize
            },
        )
    }

    /// Starts a new request if it is its turn, and its units are free or can be preempted.
    #[inline(never)]
    pub fn try_admit(&self, p: &Process, units: usize, priority: f64, is_service: bool) -> Option<usize> {
        let (mut pool, world): (_, &World) = (self.pool.borrow_mut(), p);
        let (rank, may_preempt) = (pool.queue().get_arrival_rank(priority), pool.preempts_by_priority());
        let is_admitted = if pool.queue().has_joint_claims() {
            let pools = get_pool_table(world);
            drop(pool);
            dispatch::make_room(pools, &mut Reservations::new(pools), &self.pool, p.id(), units, rank)
        } else {
            let is_admitted = !pool.queue().is_blocked(rank) && pool.make_room(world, units, priority);
            drop(pool);
            is_admitted
        };
        let receipt = is_admitted.then(|| self.start_immediately(p, units, priority, is_service))?;
        if may_preempt {
            self.settle(world);
        }
        Some(receipt)
    }

    #[inline]
    pub fn release(&self, world: &World, server: u32) {
        with_context!(world => self.release_in(world, server));
    }

    #[inline(always)]
    fn release_in(&self, world: impl StatisticsContext, server: u32) {
        let (id, next_holder, has_waiters) = with_borrow_mut(
            &self.pool,
            #[inline(always)]
            |pool| {
                let next_holder = pool.hand_over(world, server);
                if next_holder.is_none() {
                    pool.units_mut().release(world, server, true);
                }
                (pool.units().id(), next_holder, !pool.queue().is_empty())
            },
        );
        if let Some((waiter, ticket)) = next_holder {
            world.grant_ownership(waiter, id, ticket.into(), ticket.get_index().into());
        } else if has_waiters {
            self.settle(&world);
        }
    }

    #[inline(never)]
    pub fn settle(&self, world: &World) {
        world.settle(self);
    }

    #[inline(never)]
    fn serve_queue(&self, world: &World) {
        if self.pool.borrow().queue().has_joint_claims() {
            return dispatch::serve_queue(get_pool_table(world), &self.pool);
        }
        while let Some((waiter, receipt)) = self.serve_next(world) {
            world.grant(waiter, receipt);
        }
    }

    #[inline(always)]
    fn serve_next(&self, world: &World) -> Option<(Waiter, u64)> {
        self.pool.borrow_mut().serve_next(world)
    }
}

impl Primitive for ResourceObject {
    fn kind(&self) -> &'static str {
        "resource"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Server).with_service_events()
    }

    #[inline(always)]
    fn look(&self, world: &World) {
        if self.pool.borrow().may_serve() {
            self.serve_queue(world);
        }
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        let pool = &mut *self.pool.borrow_mut();
        match ticket.into() {
            Ticket::Plain(ticket) => pool.queue_mut().withdraw(world, ticket, why),
            Ticket::Service(service) => pool.end_service(world, service, why),
            Ticket::Timer(index) => pool.units_mut().remove_busy_timer(index),
            Ticket::Outage(index) => pool.units_mut().set_outage_waiter(index, None),
        }
    }

    fn owner_ended(&self, world: &World, _: ProcessId, ticket: u32) {
        let pool = &mut *self.pool.borrow_mut();
        match ticket.into() {
            Ticket::Plain(server) => pool.units_mut().release(world, server, !world.is_ending_abnormally()),
            Ticket::Service(service) => {
                pool.end_service(world, service, Leave::Killed);
                pool.services_mut().remove(service);
            }
            Ticket::Outage(index) | Ticket::Timer(index) => pool.units_mut().remove_outage(world, index),
        }
    }

    fn apply_change(&self, world: &World) -> Option<f64> {
        self.pool.borrow_mut().advance_roster(world)
    }

    fn waiters(&self) -> Vec<Waiter> {
        let pool = self.pool.borrow();
        pool.queue().iter().map(|entry| entry.waiter).chain(pool.units().outages().iter_waiters()).collect()
    }

    fn want(&self, ticket: u32) -> Want {
        let pool = self.pool.borrow();
        match pool.get_wait_stage(ticket) {
            WaitStage::Queued(ticket) => Want::Units(pool.queue().get_request(ticket).units),
            WaitStage::InService => Want::Completion,
            WaitStage::BeforeFailure => Want::Other("the next failure".into()),
            WaitStage::BeforeOutage(_) => Want::Other("the release of the failed units".into()),
        }
    }

    fn holders(&self) -> Vec<Holder> {
        let pool = self.pool.borrow();
        let limit_to_capacity = |holder: Holder| match holder.server {
            Some(_) => holder,
            None => Holder { units: holder.units.min(pool.units().get_capacity()), ..holder },
        };
        pool.units().iter_holders().map(limit_to_capacity).collect()
    }

    fn stuck(&self, world: &World, is_stuck: &dyn Fn(ProcessId) -> bool) -> Vec<Waiter> {
        let pool = self.pool.borrow();
        let lost_units = pool.units().count_held_by(is_stuck);
        if lost_units == 0 {
            return Vec::new();
        }
        let max_capacity = pool.get_max_capacity();
        let mut is_blocked = false;
        let requests = pool.queue().iter().filter(|entry| {
            // A request above the capacity waits for that to grow, not for a holder.
            let is_starved =
                max_capacity.saturating_sub(lost_units) < entry.units && entry.units <= max_capacity;
            let is_request_stuck = is_starved || is_blocked;
            is_blocked |= is_starved
                && pool.queue().is_blocking(entry.ticket)
                && (world.has_no_way_out(entry.waiter) || is_stuck(entry.process));
            is_request_stuck
        });
        let repairers = pool.units().outages().iter_start_waiters();
        let repairers =
            repairers.filter(|&(index, _)| !pool.units().can_start_outage(index, |holder| !is_stuck(holder)));
        requests.map(|entry| entry.waiter).chain(repairers.map(|(_, waiter)| waiter)).collect()
    }

    fn awaits_background(&self, world: &World) -> bool {
        Progress::new(get_pool_table(world), Assumption::Optimistic)
            .will_serve_foreground(&self.pool.borrow())
    }

    fn in_use(&self) -> Option<&'static str> {
        self.pool.borrow().is_in_use().then_some("it is held")
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        let pool = self.pool.borrow();
        let capacity = pool.units().get_capacity();
        let bounds = [("capacity", capacity), ("broken down", capacity - pool.units().count_working())];
        let bounds = bounds.into_iter().filter(|_| capacity != usize::MAX);
        [("queue", pool.queue().len()), ("busy", pool.units().count_busy())]
            .into_iter()
            .chain(bounds)
            .map(|(name, count)| (name, count as f64))
            .collect()
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        self.pool.borrow().report(world, figures);
    }

    fn restart_statistics(&self, world: &World) {
        self.pool.borrow_mut().restart_statistics(world);
    }
}

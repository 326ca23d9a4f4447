//! The operations that span a resource's units, queue and services: starting, preempting and ending work.

use super::{
    lookahead::Demand,
    policy::{Eviction, Order, PreemptionPolicies},
    queue::{Purpose, UnitQueue, UnitRequest},
    roster::RosterCursor,
    servers::Holding,
    services::{Services, Stage},
    ticket::Ticket,
    units::Units,
};
use crate::{
    kernel::{
        DueCursor, Figure, Figures, Happening, Leave, ProcessId, StatisticsContext, Waiter, World,
        with_context,
    },
    stats::Summary,
};

/// What a wait at a resource is for at present.
pub(super) enum WaitStage {
    /// With this ticket in the queue.
    Queued(u32),
    InService,
    /// The busy time until a failure.
    BeforeFailure,
    /// The release of the units of the pending outage with this index.
    BeforeOutage(u32),
}

pub(super) struct Pool {
    units: Units,
    queue: UnitQueue,
    services: Services,
    policies: PreemptionPolicies,
    roster: Option<RosterCursor>,
    /// Counts the calls that set the capacity or the roster.
    schedule_version: u64,
    due_cursor: DueCursor,
    preemption_count: u64,
    /// The finished waits for resumption.
    preempted_times: Summary,
}

/// Access to the parts. Each keeps its own invariants, and the operations below keep those between them.
impl Pool {
    pub fn new(units: Units, queue: UnitQueue, policies: PreemptionPolicies) -> Self {
        Self {
            units,
            queue,
            services: Services::default(),
            policies,
            roster: None,
            schedule_version: 0,
            due_cursor: DueCursor::default(),
            preemption_count: 0,
            preempted_times: Summary::new(),
        }
    }

    #[inline(always)]
    pub fn units(&self) -> &Units {
        &self.units
    }

    #[inline(always)]
    pub fn units_mut(&mut self) -> &mut Units {
        &mut self.units
    }

    #[inline(always)]
    pub fn queue(&self) -> &UnitQueue {
        &self.queue
    }

    #[inline(always)]
    pub fn queue_mut(&mut self) -> &mut UnitQueue {
        &mut self.queue
    }

    #[inline(always)]
    pub fn services_mut(&mut self) -> &mut Services {
        &mut self.services
    }

    #[inline(always)]
    pub fn preempts_by_priority(&self) -> bool {
        self.policies.by_priority.is_some()
    }

    /// Whether anyone waits, and there is anything that they could get.
    #[inline(always)]
    pub fn may_serve(&self) -> bool {
        (self.units.count_free() > 0 || self.preempts_by_priority()) && !self.queue.is_empty()
    }

    pub fn is_in_use(&self) -> bool {
        self.units.count_busy() > 0 || !self.services.is_empty()
    }

    pub fn get_wait_stage(&self, ticket: u32) -> WaitStage {
        match ticket.into() {
            Ticket::Plain(ticket) => WaitStage::Queued(ticket),
            Ticket::Service(index) => match self.services.get_stage(index) {
                Stage::Preempted(ticket) => WaitStage::Queued(ticket),
                _ => WaitStage::InService,
            },
            Ticket::Timer(_) => WaitStage::BeforeFailure,
            Ticket::Outage(index) => WaitStage::BeforeOutage(index),
        }
    }
}

/// Starting and ending work.
impl Pool {
    /// Starts an acquisition or, if `is_service`, a service. Returns what the process must own.
    #[inline(always)]
    fn start(
        &mut self,
        world: impl StatisticsContext,
        holding: Holding,
        priority: f64,
        is_service: bool,
    ) -> Ticket {
        let server = self.units.allocate_server(world, holding);
        self.make_ticket(server, priority, is_service)
    }

    #[inline(always)]
    fn make_ticket(&mut self, server: u32, priority: f64, is_service: bool) -> Ticket {
        if is_service { Ticket::Service(self.services.add(server, priority)) } else { Ticket::Plain(server) }
    }

    /// Starts a new request of `process`, whose `units` are free. Returns what the process must own.
    #[inline(always)]
    pub fn start_immediately(
        &mut self,
        world: impl StatisticsContext,
        process: ProcessId,
        units: usize,
        priority: f64,
        is_service: bool,
    ) -> Ticket {
        self.queue.record_immediate_start(world);
        self.start(world, Holding { process, units, since: world.now() }, priority, is_service)
    }

    /// Starts the queued request with `ticket`, whose units are free. Unless it is work that resumes,
    /// returns its waiter and its receipt: the server number or the index of the service. A part of a
    /// joint claim must have been [detached](UnitQueue::detach_joint_claim).
    #[inline(always)]
    pub fn start_queued(&mut self, world: &World, ticket: u32) -> Option<(Waiter, u64)> {
        let UnitRequest { units, purpose } = self.queue.get_request(ticket);
        let priority = self.queue.get_priority(ticket);
        let (waiter, since) = self.queue.dequeue(world, ticket);
        let holding = Holding { process: waiter.process(), units, since };
        if let Purpose::Resume(index) = purpose {
            self.resume_service(world, index, waiter, holding);
            return None;
        }
        let owned = self.start(world, holding, priority, purpose == Purpose::Serve);
        world.own(holding.process, self.units.id(), owned.into());
        Some((waiter, owned.get_index().into()))
    }

    /// Serves a queue without joint claims, until a waiter is to be granted its receipt.
    #[inline(always)]
    pub fn serve_next(&mut self, world: &World) -> Option<(Waiter, u64)> {
        let mut next = self.queue.first();
        while let Some(ticket) = next.filter(|_| self.may_serve()) {
            if !self.make_room(world, self.queue.get_request(ticket).units, self.queue.get_priority(ticket)) {
                next = self.queue.next(ticket).filter(|_| self.queue.get_order() == Order::FirstFit);
            } else if let Some(grant) = self.start_queued(world, ticket) {
                return Some(grant);
            } else {
                next = self.queue.first();
            }
        }
        None
    }

    /// The usual release from a full resource: the head of the queue requests just these units and
    /// would get this same server. It takes them over, and nothing else changes.
    #[inline(always)]
    pub fn hand_over(&mut self, world: impl StatisticsContext, server: u32) -> Option<(Waiter, Ticket)> {
        let head = self
            .queue
            .first()
            .filter(|_| world.is_fast() && self.units.is_exactly_full() && !self.preempts_by_priority())?;
        let (units, is_service) = match self.queue.get_request(head) {
            UnitRequest { units, purpose: Purpose::Acquire } => (units, false),
            UnitRequest { units, purpose: Purpose::Serve } => (units, true),
            _ => return None,
        };
        if !self.units.can_transfer(server, units) {
            return None;
        }
        let priority = self.queue.get_priority(head);
        let (waiter, since) = self.queue.dequeue(world, head);
        self.units.transfer(world, server, Holding { process: waiter.process(), units, since });
        Some((waiter, self.make_ticket(server, priority, is_service)))
    }

    /// Ends a service at whatever stage, and frees its units or its entry in the queue.
    pub fn end_service(&mut self, world: &World, index: u32, why: Leave) {
        match self.services.end(world, index) {
            Stage::Running(_) => {
                let server = self.services.get_server(index);
                with_context!(world => self.units.release(world, server, why == Leave::Alarm));
            }
            Stage::Preempted(ticket) => {
                let entry = self.queue.get(ticket);
                self.record_preempted_time(world, index, entry.process, world.now() - entry.since);
                self.queue.withdraw(world, ticket, why);
            }
            Stage::Ended | Stage::GivenUp => {}
        }
    }

    pub fn set_priority(&mut self, ticket: u32, priority: f64) {
        self.queue.set_priority(ticket, priority);
        if let Purpose::Resume(index) = self.queue.get_request(ticket).purpose {
            self.services.set_priority(index, priority);
        }
    }
}

/// Preemption.
impl Pool {
    /// Whether [`make_room`](Self::make_room) would succeed.
    pub fn can_fit(&self, units: usize, priority: f64) -> bool {
        let fits_after_preemption = || {
            let servers = self.services.iter_servers_below(priority);
            let victim_units: usize = servers.filter_map(|server| self.units.count_preemptible(server)).sum();
            units <= self.units.count_working().saturating_sub(self.units.count_busy() - victim_units)
        };
        units <= self.units.count_free() || (self.preempts_by_priority() && fits_after_preemption())
    }

    /// Whether `units` are free, after preempting work below `priority` if that is allowed and enough.
    #[inline(always)]
    pub fn make_room(&mut self, world: &World, units: usize, priority: f64) -> bool {
        units <= self.units.count_free()
            || self
                .policies
                .by_priority
                .is_some_and(|policy| self.preempt_for(world, units, priority, policy))
    }

    #[inline(never)]
    fn preempt_for(&mut self, world: &World, units: usize, priority: f64, policy: Eviction) -> bool {
        let mut has_completed_work = false;
        while let Some(allowed_units) = self.units.count_working().checked_sub(units) {
            let excess_units = self.units.count_busy().saturating_sub(allowed_units);
            let count_units = |server| self.units.count_preemptible(server);
            if self.services.select_victims(excess_units, Some(priority), count_units) < excess_units {
                break;
            }
            if !self.complete_due_services(world) {
                self.preempt_victims(world, policy);
                return true;
            }
            has_completed_work = true;
        }
        if has_completed_work {
            // Outages have taken some of the released units, and the queue may have a use for the rest.
            world.look_after_step(self.units.id());
        }
        false
    }

    /// Preempts work until `count_excess` gives 0 units, or no work is left to preempt.
    fn preempt_excess(&mut self, world: &World, policy: Eviction, count_excess: impl Fn(&Units) -> usize) {
        if count_excess(&self.units) > 0 {
            self.complete_due_services(world);
        }
        while let excess_units @ 1.. = count_excess(&self.units)
            && self
                .services
                .select_victims(excess_units, None, |server| Some(self.units.count_on_server(server)))
                > 0
        {
            self.preempt_victims(world, policy);
        }
    }

    /// Ends the services whose work ends at this instant, so that no other is preempted for their
    /// units. Returns whether there were any.
    #[inline]
    fn complete_due_services(&mut self, world: &World) -> bool {
        let busy_units = self.units.count_busy();
        for ticket in world.list_due_tickets(self.units.id(), &mut self.due_cursor) {
            if let Ticket::Service(index) = ticket.into() {
                self.end_service(world, index, Leave::Alarm);
            }
        }
        self.units.count_busy() < busy_units
    }

    fn preempt_victims(&mut self, world: &World, policy: Eviction) {
        for position in 0.. {
            let Some(index) = self.services.get_victim(position) else { break };
            let server = self.services.get_server(index);
            let Holding { process, units, since } = self.units.deallocate_server(world, server);
            self.preemption_count += u64::from(world.counts_for(|| Some(process), since));
            world.note(
                self.units.id(),
                || Some(process),
                || Happening::Evicted { server: server as usize, units },
            );
            let (waiter, request) =
                (Waiter::sole(process), UnitRequest { units, purpose: Purpose::Resume(index) });
            self.services.preempt(world, index, (waiter, since), policy, |priority, first_start| {
                self.queue.enqueue_preempted(world, waiter, priority, first_start, request)
            });
        }
    }

    /// `holding` has the time of the preemption as its `since`.
    fn resume_service(&mut self, world: &World, index: u32, waiter: Waiter, holding: Holding) {
        let (preempted_time, since) = (world.now() - holding.since, self.services.get_request_time(index));
        self.record_preempted_time(world, index, holding.process, preempted_time);
        let server = self.units.allocate_server(world, Holding { since, ..holding });
        self.services.resume(world, index, waiter, server, preempted_time);
    }

    #[inline]
    fn record_preempted_time(&mut self, world: &World, index: u32, process: ProcessId, duration: f64) {
        if world.counts_for(|| Some(process), self.services.get_request_time(index)) {
            self.preempted_times.record(duration);
        }
    }
}

/// Changes of capacity, and failures.
impl Pool {
    /// The largest capacity that the resource has or is scheduled to have.
    pub fn get_max_capacity(&self) -> usize {
        self.units.get_capacity().max(self.roster.as_ref().map_or(0, RosterCursor::get_max_capacity))
    }

    pub fn make_demand(&self, required_capacity: usize) -> Demand {
        let (capacity, roster) = (self.units.get_capacity(), self.roster.clone());
        Demand { required_capacity, capacity, roster, schedule_version: self.schedule_version }
    }

    pub fn replace_roster(&mut self, roster: RosterCursor) {
        self.schedule_version += 1;
        self.roster = Some(roster);
    }

    /// Applies the roster's changes that are due, and returns the time of the next.
    pub fn advance_roster(&mut self, world: &World) -> Option<f64> {
        if let Some(capacity) = self.roster.as_mut()?.advance_to(world.now()) {
            self.apply_capacity(world, capacity);
        }
        self.roster.as_ref()?.get_next_time()
    }

    pub fn set_capacity(&mut self, world: &World, capacity: usize) {
        self.schedule_version += 1;
        self.apply_capacity(world, capacity);
    }

    fn apply_capacity(&mut self, world: &World, capacity: usize) {
        let policy = self.policies.on_capacity_fall.filter(|_| capacity < self.units.get_capacity());
        self.units.set_capacity(world, capacity);
        if let Some(policy) = policy {
            self.preempt_excess(world, policy, |units| {
                units.count_busy().saturating_sub(units.count_working())
            });
        }
        world.note(self.units.id(), || None, || Happening::Changed);
    }

    /// As [`Units::add_outage`], and preempts the work on the failed units if there is a `policy`.
    pub fn fail_units(
        &mut self,
        world: &World,
        repairer: ProcessId,
        units: usize,
        hits_busy_units: bool,
        policy: Option<Eviction>,
    ) -> u32 {
        let index = self.units.add_outage(world, repairer, units, hits_busy_units);
        if let Some(policy) = policy {
            self.preempt_excess(world, policy, |units| units.outages().count_missing_units(index));
        }
        self.units.requeue_outage(index);
        world.note(self.units.id(), || None, || Happening::Changed);
        index
    }
}

/// Statistics.
impl Pool {
    pub fn report(&self, world: &World, figures: &mut Figures) {
        let (usage, outages) = (self.units.usage(), self.units.outages());
        self.queue.report(world, figures, usage.is_limited());
        usage.report(world, figures);
        let mut ages = Summary::new();
        let preempted = self.queue.iter().filter(|entry| matches!(entry.purpose, Purpose::Resume(_)));
        preempted.for_each(|entry| ages.record(world.now() - entry.since));
        figures.add("in_progress", Figure::Count(self.units.count_holdings() as u64));
        figures.add("evictions", Figure::Count(self.preemption_count));
        figures.add("awaiting_resumption", Figure::Count(ages.count()));
        if self.preempts_by_priority() || self.policies.on_capacity_fall.is_some() || outages.is_enabled() {
            figures.add("preempted", Figure::Tally(self.preempted_times.clone()));
            figures.add("preempted.unfinished", Figure::Tally(ages));
        }
        outages.report(world, figures);
    }

    pub fn restart_statistics(&mut self, world: &World) {
        (self.preemption_count, self.preempted_times) = (0, Summary::new());
        self.units.restart_statistics(world);
        self.queue.restart_statistics(world);
    }
}

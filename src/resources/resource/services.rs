//! The calls of `serve` that have started: their remaining work, and the order in which they are preempted.

use slab::Slab;

use super::policy::Eviction;
use crate::{
    collections::{PriorityList, Rank},
    kernel::{Waiter, World, or_fail, out_of_line},
};

/// Up to this many services are searched at each preemption, which spares each start the upkeep of a list.
const MAX_UNLISTED_SERVICES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// With this ticket in the victim list, if it is listed.
    Running(Option<u32>),
    /// With this ticket in the queue.
    Preempted(u32),
    Ended,
    GivenUp,
}

/// One call of `serve`, from its first start until its process has read the outcome.
struct Service {
    priority: f64,
    stage: Stage,
    /// The duration, once the process has run to draw it and waits for the end.
    work: Option<f64>,
    /// The work that was left at the last start or stop.
    remaining: f64,
    /// When it ends, while it is running.
    end: f64,
    /// The sequence numbers of its first and its latest start.
    first_start: i64,
    last_start: i64,
    server: u32,
    /// When its units were first requested; kept here only while it is preempted.
    request_time: f64,
    preemption_count: u32,
    /// The total of its finished waits for resumption.
    preempted_time: f64,
}

/// What a process reads when its service is over.
pub(super) struct ServiceOutcome {
    /// If this is `Running`, the server has yet to be released.
    pub stage: Stage,
    pub server: u32,
    pub remaining: f64,
    pub preemption_count: u32,
    pub preempted_time: f64,
}

#[derive(Default)]
pub(super) struct Services {
    services: Slab<Service>,
    /// Running services, the least urgent first and among those the latest started.
    victim_list: PriorityList<u32>,
    /// Whether each service joins the victim list as it starts.
    lists_at_start: bool,
    start_count: i64,
    /// The result of the last [`select_victims`](Self::select_victims), with the units of each.
    selection: Vec<(u32, usize)>,
}

impl Services {
    pub fn is_empty(&self) -> bool {
        self.services.is_empty()
    }

    pub fn get_stage(&self, index: u32) -> Stage {
        self.services[index as usize].stage
    }

    pub fn get_server(&self, index: u32) -> u32 {
        self.services[index as usize].server
    }

    pub fn get_request_time(&self, index: u32) -> f64 {
        self.services[index as usize].request_time
    }

    pub fn set_priority(&mut self, index: u32, priority: f64) {
        self.services[index as usize].priority = priority;
    }

    pub fn set_remaining(&mut self, index: u32, work: f64) {
        self.services[index as usize].remaining = work;
    }

    /// Starts a service on `server`, and returns its index.
    #[inline(always)]
    pub fn add(&mut self, server: u32, priority: f64) -> u32 {
        self.start_count += 1;
        let index = self.services.insert(Service {
            priority,
            stage: Stage::Running(None),
            work: None,
            remaining: 0.0,
            end: f64::INFINITY,
            first_start: self.start_count,
            last_start: self.start_count,
            server,
            request_time: 0.0,
            preemption_count: 0,
            preempted_time: 0.0,
        }) as u32;
        self.list_started(index);
        index
    }

    /// Sets the duration that the process has drawn. Returns the end as it stands, which is infinite
    /// while the work is preempted, or `None` if it was given up between its grant and its process's run.
    #[inline(always)]
    #[track_caller]
    pub fn set_work(&mut self, world: &World, index: u32, work: f64) -> Option<f64> {
        let service = &mut self.services[index as usize];
        (service.work, service.remaining) = (Some(work), work);
        if let Stage::Running(_) = service.stage {
            service.end = or_fail(world.find_end_time(work));
        }
        (service.stage != Stage::GivenUp).then_some(service.end)
    }

    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> ServiceOutcome {
        let Service { stage, server, remaining, preemption_count, preempted_time, .. } =
            self.services.remove(index as usize);
        self.unlist(stage);
        ServiceOutcome { stage, server, remaining, preemption_count, preempted_time }
    }

    /// Ends a service unless it is over already, and returns the stage that it was in.
    #[inline]
    pub fn end(&mut self, world: &World, index: u32) -> Stage {
        let service = &mut self.services[index as usize];
        let stage = service.stage;
        if stage != Stage::GivenUp {
            service.stop_work(world);
            service.stage = Stage::Ended;
        }
        self.unlist(stage);
        stage
    }

    /// Stops a running service whose process waits as `waiter`. Unless `policy` gives it up, `enqueue`
    /// gets its priority and the sequence number of its first start, and returns its ticket in the queue.
    #[inline]
    pub fn preempt(
        &mut self,
        world: &World,
        index: u32,
        (waiter, request_time): (Waiter, f64),
        policy: Eviction,
        enqueue: impl FnOnce(f64, i64) -> u32,
    ) {
        self.unlist(self.get_stage(index));
        let service = &mut self.services[index as usize];
        service.stop_work(world);
        (service.preemption_count, service.request_time) = (service.preemption_count + 1, request_time);
        if let Some(work) = service.work {
            world.set_alarm(waiter, None);
            match policy {
                Eviction::Resume => {}
                Eviction::Restart => service.remaining = work,
                // This wait is in no other queue, so the grant cannot call back.
                Eviction::GiveUp => world.grant(waiter, 0),
            }
        }
        service.stage = match policy {
            Eviction::GiveUp => Stage::GivenUp,
            _ => Stage::Preempted(enqueue(service.priority, service.first_start)),
        };
    }

    /// Continues a service on `server`, after it has been preempted for `preempted_time`.
    #[inline]
    pub fn resume(&mut self, world: &World, index: u32, waiter: Waiter, server: u32, preempted_time: f64) {
        self.start_count += 1;
        let service = &mut self.services[index as usize];
        (service.stage, service.server, service.last_start) =
            (Stage::Running(None), server, self.start_count);
        service.preempted_time += preempted_time;
        if service.work.is_some() {
            service.end = world.now() + service.remaining;
            world.set_alarm(waiter, Some(service.end));
        }
        self.list_started(index);
    }

    /// The servers of the running services with a priority below `priority`, in no order.
    pub fn iter_servers_below(&self, priority: f64) -> impl Iterator<Item = u32> {
        let services = self.services.iter().map(|(_, service)| service);
        let running = services.filter(|service| matches!(service.stage, Stage::Running(_)));
        running.filter(move |service| service.priority < priority).map(|service| service.server)
    }

    /// Selects running services that together hold `units`, or all if they hold fewer, and returns
    /// their units. None of them can be left out, and the more urgent are left out first.
    ///
    /// Only priorities below `priority_limit` are selected, if there is one. `count_units` gives the
    /// units of a server, or `None` to exclude it.
    #[inline]
    pub fn select_victims(
        &mut self,
        units: usize,
        priority_limit: Option<f64>,
        count_units: impl Fn(u32) -> Option<usize>,
    ) -> usize {
        self.list_all_running();
        self.selection.clear();
        let (mut selected_units, mut next) = (0, self.victim_list.first());
        while let Some(ticket) = next.filter(|_| selected_units < units) {
            let index = self.victim_list[ticket];
            let service = &self.services[index as usize];
            if priority_limit.is_some_and(|limit| service.priority >= limit) {
                break;
            }
            if let Some(own_units) = count_units(service.server) {
                selected_units += own_units;
                self.selection.push((index, own_units));
            }
            next = self.victim_list.next(ticket);
        }
        if selected_units > units {
            self.spare_surplus(selected_units - units) + units
        } else {
            selected_units
        }
    }

    /// Deselects services that hold at most `surplus_units` together, and returns the surplus that is left.
    fn spare_surplus(&mut self, mut surplus_units: usize) -> usize {
        self.selection.reverse();
        self.selection.retain(|&(_, units)| {
            surplus_units.checked_sub(units).map(|rest| surplus_units = rest).is_none()
        });
        self.selection.reverse();
        surplus_units
    }

    /// The selected service at `position`, from the least urgent.
    #[inline]
    pub fn get_victim(&self, position: usize) -> Option<u32> {
        self.selection.get(position).map(|&(index, _)| index)
    }

    #[inline(always)]
    fn list_started(&mut self, index: u32) {
        if self.lists_at_start {
            out_of_line(move || self.services[index as usize].list(index, &mut self.victim_list));
        }
    }

    /// Brings the victim list up to date. A large resource keeps it so from then on.
    #[inline]
    fn list_all_running(&mut self) {
        if !self.lists_at_start {
            let unlisted =
                self.services.iter_mut().filter(|(_, service)| service.stage == Stage::Running(None));
            unlisted.for_each(|(index, service)| service.list(index as u32, &mut self.victim_list));
            self.lists_at_start = self.services.capacity() > MAX_UNLISTED_SERVICES;
        }
    }

    #[inline(always)]
    fn unlist(&mut self, stage: Stage) {
        if let Stage::Running(Some(ticket)) = stage {
            out_of_line(move || self.victim_list.remove(ticket));
        }
    }
}

impl Service {
    fn list(&mut self, index: u32, victim_list: &mut PriorityList<u32>) {
        self.stage =
            Stage::Running(Some(victim_list.insert(Rank::new(-self.priority, -self.last_start), index)));
    }

    /// A service that is not running has an infinite `end`, and so keeps its remaining work.
    #[inline]
    fn stop_work(&mut self, world: &World) {
        if self.work.is_some() {
            self.remaining = (self.end - world.now()).clamp(0.0, self.remaining);
        }
        self.end = f64::INFINITY;
    }
}

//! The units of a resource: how many there are, who holds them and how many are down.

use super::{
    outages::Outages,
    servers::{Holding, Servers},
    statistics::Usage,
};
use crate::{
    kernel::{Happening, Holder, ObjectId, ProcessId, StatisticsContext, Waiter, World},
    measure::Detail,
};

pub(super) struct Units {
    /// The resource, for events.
    id: ObjectId,
    busy: usize,
    /// The capacity, less the units that are down.
    working: usize,
    capacity: usize,
    /// Whether a change of `busy` concerns overtime or a breakdown.
    needs_slow_path: bool,
    servers: Servers,
    outages: Outages,
    usage: Usage,
}

impl Units {
    pub fn new(world: &World, id: ObjectId, capacity: usize, busy_detail: Detail) -> Self {
        Self {
            id,
            busy: 0,
            working: capacity,
            capacity,
            needs_slow_path: false,
            servers: Servers::default(),
            outages: Outages::default(),
            usage: Usage::new(world, capacity, busy_detail),
        }
    }

    #[inline(always)]
    pub fn id(&self) -> ObjectId {
        self.id
    }

    pub fn outages(&self) -> &Outages {
        &self.outages
    }

    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    pub fn get_capacity(&self) -> usize {
        self.capacity
    }

    #[inline(always)]
    pub fn count_busy(&self) -> usize {
        self.busy
    }

    #[inline(always)]
    pub fn count_working(&self) -> usize {
        self.working
    }

    #[inline(always)]
    pub fn count_free(&self) -> usize {
        self.working.saturating_sub(self.busy)
    }

    #[inline(always)]
    pub fn count_on_server(&self, server: u32) -> usize {
        self.servers[server].units
    }

    /// The units of `server`, unless a failure is waiting for them.
    #[inline]
    pub fn count_preemptible(&self, server: u32) -> Option<usize> {
        (!self.outages.awaits_server(server)).then(|| self.count_on_server(server))
    }

    /// The holders by server number, and then the repairers, who hold the units that are down.
    pub fn iter_holders(&self) -> impl Iterator<Item = Holder> {
        let to_holder = |(server, holding): (usize, &Holding)| Holder {
            process: holding.process,
            units: holding.units,
            server: Some(server),
        };
        self.servers.iter().map(to_holder).chain(self.outages.iter_holders())
    }

    pub fn count_held_by(&self, mut is_counted: impl FnMut(ProcessId) -> bool) -> usize {
        let holders = self.iter_holders().filter(|holder| is_counted(holder.process));
        holders.map(|holder| holder.units).fold(0, usize::saturating_add)
    }

    /// Whether the outage `index` starts once the holders that `will_release` accepts have released.
    pub fn can_start_outage(&self, index: u32, will_release: impl FnMut(ProcessId) -> bool) -> bool {
        self.outages.can_start(index, &self.servers, will_release)
    }

    /// Gives units to a process, and returns its server number.
    #[inline(always)]
    pub fn allocate_server(&mut self, world: impl StatisticsContext, holding: Holding) -> u32 {
        let server = self.servers.take(holding);
        self.busy += holding.units;
        self.usage.set_busy(world, self.busy);
        if self.needs_slow_path {
            std::hint::cold_path();
            self.update_derived_state(&world);
        }
        let acquired = || Happening::Acquired { server: server as usize, units: holding.units };
        world.note(self.id, || Some(holding.process), acquired);
        server
    }

    /// Takes all units from `server`, without recording a release.
    #[inline(always)]
    pub fn deallocate_server(&mut self, world: impl StatisticsContext, server: u32) -> Holding {
        let holding = self.servers.vacate(server);
        self.subtract_busy(world, server, holding.units);
        holding
    }

    #[inline(always)]
    pub fn release(&mut self, world: impl StatisticsContext, server: u32, is_complete: bool) {
        let Holding { process, units, since } = self.deallocate_server(world, server);
        self.usage.record_release(world, process, since, is_complete);
        world.note(self.id, || Some(process), || Happening::Released { server: server as usize, units });
    }

    pub fn release_part(&mut self, world: &World, server: u32, units: usize) {
        if units == self.count_on_server(server) {
            self.release(world, server, true);
        } else if units > 0 {
            self.servers[server].units -= units;
            self.subtract_busy(world, server, units);
            let process = self.servers[server].process;
            world.note(self.id, || Some(process), || Happening::Released { server: server as usize, units });
        }
    }

    /// Whether all units that work are busy, and no more.
    #[inline(always)]
    pub fn is_exactly_full(&self) -> bool {
        self.busy == self.working
    }

    /// Whether releasing `server` and allocating `units` would change nothing but its holder.
    #[inline(always)]
    pub fn can_transfer(&self, server: u32, units: usize) -> bool {
        // A release stops and restarts a busy-time timer, which moves its entry among ties.
        !self.needs_slow_path && units == self.count_on_server(server) && self.servers.all_taken_below(server)
    }

    /// Completes the use of `server` and gives it to `holding`, in a plain scene.
    #[inline(always)]
    pub fn transfer(&mut self, world: impl StatisticsContext, server: u32, holding: Holding) {
        let previous = std::mem::replace(&mut self.servers[server], holding);
        self.usage.record_release(world, previous.process, previous.since, true);
        // As a release does, so that the sums are rounded alike.
        self.usage.set_busy(world, self.busy);
    }

    #[inline(always)]
    fn subtract_busy(&mut self, world: impl StatisticsContext, server: u32, units: usize) {
        self.busy -= units;
        self.usage.set_busy(world, self.busy);
        if self.needs_slow_path {
            std::hint::cold_path();
            self.pass_to_outages(&world, server, units);
        }
    }

    #[inline(never)]
    fn pass_to_outages(&mut self, world: &World, server: u32, units: usize) {
        self.outages.take_released_units(world, server, units, self.count_on_server(server) == 0);
        self.update_derived_state(world);
    }

    #[inline(never)]
    fn update_derived_state(&mut self, world: &World) {
        self.usage.set_overtime(world, self.busy.saturating_sub(self.capacity));
        self.outages.update_timers(world, self.busy > 0);
        self.working = self.capacity.saturating_sub(self.outages.count_down_units());
        self.needs_slow_path = self.busy > self.capacity || self.outages.tracks_busy_units();
    }

    pub fn set_capacity(&mut self, world: &World, capacity: usize) {
        self.capacity = capacity;
        self.usage.set_capacity(world, capacity);
        self.update_derived_state(world);
    }

    pub fn enable_outage_statistics(&mut self, world: &World) {
        self.outages.enable_statistics(world);
    }

    /// Fails `units`: idle ones first, or busy ones if `hits_busy_units`. Returns the outage's index.
    pub fn add_outage(
        &mut self,
        world: &World,
        repairer: ProcessId,
        units: usize,
        hits_busy_units: bool,
    ) -> u32 {
        let idle_units = if hits_busy_units { 0 } else { self.count_free() };
        let held_units = units.saturating_sub(idle_units).min(self.busy);
        let index = self.outages.add(world, repairer, units, held_units, &self.servers);
        self.update_derived_state(world);
        index
    }

    pub fn requeue_outage(&mut self, index: u32) {
        self.outages.requeue(index);
    }

    pub fn set_outage_waiter(&mut self, index: u32, waiter: Option<Waiter>) {
        self.outages.set_waiter(index, waiter);
    }

    pub fn remove_outage(&mut self, world: &World, index: u32) {
        self.outages.remove(world, index);
        self.update_derived_state(world);
        world.note(self.id, || None, || Happening::Changed);
    }

    /// Lets `waiter` win once the resource has been busy for `busy_time`. Returns the timer's index.
    pub fn add_busy_timer(&mut self, world: &World, waiter: Waiter, busy_time: f64) -> u32 {
        let index = self.outages.add_timer(waiter, busy_time);
        self.update_derived_state(world);
        index
    }

    pub fn remove_busy_timer(&mut self, index: u32) {
        self.outages.remove_timer(index);
    }

    pub fn count_holdings(&self) -> usize {
        self.servers.iter().count()
    }

    pub fn restart_statistics(&mut self, world: &World) {
        self.usage.restart(world, self.capacity);
        self.outages.restart_statistics(world);
    }
}

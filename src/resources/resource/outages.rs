//! The failures of a resource: the units that are down, and the busy time until the next failure.

use std::collections::BTreeSet;

use slab::Slab;

use super::servers::Servers;
use crate::{
    kernel::{Figure, Figures, Holder, ProcessId, Waiter, World},
    measure::{Detail, Gauge},
    stats::Summary,
};

/// The unit count of a failure of the whole resource.
pub(super) const ALL_UNITS: usize = usize::MAX;

/// One failure, until its repair ends. It is *pending* while some of its units are still held.
struct Outage {
    repairer: ProcessId,
    units: usize,
    /// How many of `units` have yet to be released; 0 unless it is pending.
    missing_units: usize,
    /// The servers that have been held since the failure, whose releases supply the missing units.
    awaited_servers: BTreeSet<u32>,
    /// When it stopped being pending.
    start_time: Option<f64>,
    /// The repairer, while it waits for the start.
    waiter: Option<Waiter>,
}

/// Busy time that runs down to a failure.
struct BusyTimer {
    waiter: Waiter,
    remaining: f64,
    /// When it expires, while the resource is busy.
    end: Option<f64>,
}

#[derive(Default)]
pub(super) struct Outages {
    current: Slab<Outage>,
    /// The pending outages, in the order in which they get released units.
    pending: Vec<u32>,
    timers: Slab<BusyTimer>,
    statistics: Option<Box<Downtime>>,
}

struct Downtime {
    /// 1 while any outage has started.
    down: Gauge,
    failures: u64,
    durations: Summary,
}

impl Outages {
    pub fn enable_statistics(&mut self, world: &World) {
        self.statistics.get_or_insert_with(|| {
            Box::new(Downtime {
                down: Gauge::new(world, 0.0, Detail::new()),
                failures: 0,
                durations: Summary::new(),
            })
        });
    }

    pub fn is_enabled(&self) -> bool {
        self.statistics.is_some()
    }

    /// Whether each change in the number of busy units must be reported here.
    pub fn tracks_busy_units(&self) -> bool {
        !self.timers.is_empty() || !self.pending.is_empty()
    }

    pub fn count_down_units(&self) -> usize {
        self.iter_holders().map(|holder| holder.units).fold(0, usize::saturating_add)
    }

    /// Each repairer, with the units that its failure has taken so far.
    pub fn iter_holders(&self) -> impl Iterator<Item = Holder> {
        self.current.iter().map(|(_, outage)| Holder {
            process: outage.repairer,
            units: outage.units - outage.missing_units,
            server: None,
        })
    }

    /// Begins a failure of `units`, of which `held_units` are in `servers`. It gets released units
    /// before other pending failures, until [`requeue`](Self::requeue) is called.
    pub fn add(
        &mut self,
        world: &World,
        repairer: ProcessId,
        units: usize,
        held_units: usize,
        servers: &Servers,
    ) -> u32 {
        let held_servers = servers.iter().take_while(|_| held_units > 0).map(|(server, _)| server as u32);
        let index = self.current.insert(Outage {
            repairer,
            units,
            missing_units: held_units,
            awaited_servers: held_servers.collect(),
            start_time: None,
            waiter: None,
        }) as u32;
        if let Some(statistics) = &mut self.statistics {
            statistics.failures += u64::from(world.counts(world.now()));
        }
        self.pending.insert(0, index);
        self.start_ready_outages(world);
        index
    }

    /// Moves the outage that was just added behind the older ones, if it is still pending.
    pub fn requeue(&mut self, index: u32) {
        if self.pending.first() == Some(&index) {
            self.pending.rotate_left(1);
        }
    }

    pub fn count_missing_units(&self, index: u32) -> usize {
        self.current[index as usize].missing_units
    }

    /// Whether a pending outage waits for the release of `server`.
    #[inline]
    pub fn awaits_server(&self, server: u32) -> bool {
        self.pending.iter().any(|&index| self.current[index as usize].awaited_servers.contains(&server))
    }

    /// Whether the outage `index` starts once the servers that `is_released` accepts are released.
    pub fn can_start(
        &self,
        index: u32,
        servers: &Servers,
        mut is_released: impl FnMut(ProcessId) -> bool,
    ) -> bool {
        let outage = &self.current[index as usize];
        let holdings = outage.awaited_servers.iter().map(|&server| servers[server]);
        let (mut released_units, mut are_all_released) = (0, true);
        for holding in holdings {
            match is_released(holding.process) {
                true => released_units += holding.units,
                false => are_all_released = false,
            }
        }
        are_all_released || released_units >= outage.missing_units
    }

    /// Gives `units` that `server` has released to the outages that wait for them.
    pub fn take_released_units(&mut self, world: &World, server: u32, units: usize, is_vacated: bool) {
        let mut unclaimed_units = units;
        for &index in &self.pending {
            let outage = &mut self.current[index as usize];
            if !outage.awaited_servers.contains(&server) {
                continue;
            }
            // A failure of the whole resource overlaps the others, so it takes nothing from them.
            if outage.units == ALL_UNITS {
                outage.missing_units -= units.min(outage.missing_units);
            } else {
                let taken_units = unclaimed_units.min(outage.missing_units);
                outage.missing_units -= taken_units;
                unclaimed_units -= taken_units;
            }
            if is_vacated {
                outage.awaited_servers.remove(&server);
            }
        }
        self.start_ready_outages(world);
    }

    fn start_ready_outages(&mut self, world: &World) {
        let pending_count = self.pending.len();
        self.pending.retain(|&index| {
            let outage = &mut self.current[index as usize];
            if outage.missing_units > 0 && !outage.awaited_servers.is_empty() {
                return true;
            }
            outage.awaited_servers.clear();
            (outage.missing_units, outage.start_time) = (0, Some(world.now()));
            // This wait is in no other queue, so the grant cannot call back.
            outage.waiter.take().into_iter().for_each(|waiter| world.grant(waiter, 0));
            false
        });
        if self.pending.len() < pending_count {
            self.update_down_gauge(world);
        }
    }

    fn update_down_gauge(&mut self, world: &World) {
        if let Some(statistics) = &mut self.statistics {
            statistics.down.set(world, f64::from(self.current.len() > self.pending.len()));
        }
    }

    pub fn remove(&mut self, world: &World, index: u32) {
        let Outage { start_time, .. } = self.current.remove(index as usize);
        self.pending.retain(|&other| other != index);
        self.update_down_gauge(world);
        if let (Some(statistics), Some(start_time)) = (&mut self.statistics, start_time)
            && world.counts_for(|| None, start_time)
        {
            statistics.durations.record(world.now() - start_time);
        }
    }

    /// Sets or clears the wait that is granted when the outage `index` starts.
    pub fn set_waiter(&mut self, index: u32, waiter: Option<Waiter>) {
        self.current[index as usize].waiter = waiter;
    }

    /// The repairers that wait for their outages to start, with the indices of those.
    pub fn iter_start_waiters(&self) -> impl Iterator<Item = (u32, Waiter)> {
        self.pending.iter().filter_map(|&index| Some((index, self.current[index as usize].waiter?)))
    }

    pub fn iter_waiters(&self) -> impl Iterator<Item = Waiter> {
        let timer_waiters = self.timers.iter().map(|(_, timer)| timer.waiter);
        timer_waiters.chain(self.iter_start_waiters().map(|(_, waiter)| waiter))
    }

    pub fn add_timer(&mut self, waiter: Waiter, busy_time: f64) -> u32 {
        self.timers.insert(BusyTimer { waiter, remaining: busy_time, end: None }) as u32
    }

    pub fn remove_timer(&mut self, index: u32) {
        self.timers.remove(index as usize);
    }

    /// Starts or stops the busy-time timers.
    pub fn update_timers(&mut self, world: &World, is_busy: bool) {
        for (_, timer) in self.timers.iter_mut().filter(|(_, timer)| timer.end.is_some() != is_busy) {
            match timer.end.take() {
                Some(end) => timer.remaining = (end - world.now()).max(0.0),
                None => timer.end = Some(world.now() + timer.remaining),
            }
            world.set_alarm(timer.waiter, timer.end);
        }
    }

    pub fn report(&self, world: &World, figures: &mut Figures) {
        let Some(statistics) = &self.statistics else { return };
        let down = statistics.down.integrate(world).summary;
        figures.headline("availability", Figure::Value(down.mean().map(|share| 1.0 - share)));
        figures.add("down_time", Figure::Value(Some(down.integral())));
        figures.add("failures", Figure::Count(statistics.failures));
        figures.add("outage", Figure::Tally(statistics.durations.clone()));
    }

    pub fn restart_statistics(&mut self, world: &World) {
        if let Some(statistics) = &mut self.statistics {
            statistics.down.restart(world);
            (statistics.failures, statistics.durations) = (0, Summary::new());
        }
    }
}

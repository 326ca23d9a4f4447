//! What a resource measures about its units.

use crate::{
    kernel::{Figure, Figures, ProcessId, SimulationState, StatisticsContext, World},
    measure::{CountGauge, Detail, Integrals, compute_ratio},
};

pub(super) struct Usage {
    busy: CountGauge,
    release_count: u64,
    /// The uses that were completed inside the window, less `release_count`. In a plain scene a
    /// completion adds to both, and so costs nothing here.
    completion_offset: i64,
    /// Units held above the capacity.
    overtime: CountGauge,
    /// 0 while it is unlimited.
    capacity: CountGauge,
    was_unlimited: bool,
}

impl Usage {
    pub fn new(world: &World, capacity: usize, busy_detail: Detail) -> Self {
        let mut usage = Self {
            busy: CountGauge::new(world, busy_detail),
            release_count: 0,
            completion_offset: 0,
            overtime: CountGauge::new(world, Detail::new()),
            capacity: CountGauge::new(world, Detail::new()),
            was_unlimited: false,
        };
        usage.set_capacity(world, capacity);
        usage
    }

    /// Whether the capacity has been limited throughout the window.
    pub fn is_limited(&self) -> bool {
        !self.was_unlimited
    }

    #[inline(always)]
    pub fn set_busy(&mut self, world: impl StatisticsContext, units: usize) {
        self.busy.set(world, units);
    }

    pub fn set_overtime(&mut self, world: &World, units: usize) {
        self.overtime.set(world, units);
    }

    pub fn set_capacity(&mut self, world: &World, capacity: usize) {
        self.was_unlimited |= capacity == usize::MAX;
        self.capacity.set(world, if capacity == usize::MAX { 0 } else { capacity });
    }

    /// Records the end of a use that `process` requested at `since`.
    #[inline(always)]
    pub fn record_release(
        &mut self,
        world: impl StatisticsContext,
        process: ProcessId,
        since: f64,
        is_complete: bool,
    ) {
        let is_counted = world.counts_for(|| Some(process), since);
        let is_in_window = world.is_fast()
            || (world.window().contains(world.now())
                && world.simulation_state() != SimulationState::Terminated);
        self.release_count += u64::from(is_counted);
        self.completion_offset += i64::from(is_complete && is_in_window) - i64::from(is_counted);
    }

    fn integrate(&self, world: &World) -> [Integrals; 3] {
        [&self.busy, &self.overtime, &self.capacity].map(|gauge| gauge.integrate(world))
    }

    pub fn compute_utilisation(&self, world: &World) -> Option<f64> {
        compute_utilisation(&self.integrate(world)).filter(|_| self.is_limited())
    }

    pub fn report(&self, world: &World, figures: &mut Figures) {
        let integrals = self.integrate(world);
        let utilisation = compute_utilisation(&integrals);
        let [busy, overtime, capacity] = integrals;
        if self.is_limited() {
            figures.headline("utilisation", Figure::Value(utilisation));
            figures.add("capacity", Figure::Value(capacity.summary.mean()));
            figures.add("overtime", Figure::Value(Some(overtime.summary.integral())));
        }
        let completion_count = self.release_count.saturating_add_signed(self.completion_offset);
        let throughput = compute_ratio(completion_count as f64, busy.summary.duration());
        busy.report(figures, "busy".into(), !self.is_limited());
        figures.add("released", Figure::Count(self.release_count));
        figures.add("throughput", Figure::Value(throughput));
    }

    pub fn restart(&mut self, world: &World, capacity: usize) {
        for gauge in [&mut self.busy, &mut self.overtime, &mut self.capacity] {
            gauge.restart(world);
        }
        (self.release_count, self.completion_offset, self.was_unlimited) = (0, 0, capacity == usize::MAX);
    }
}

fn compute_utilisation(integrals: &[Integrals; 3]) -> Option<f64> {
    let [busy, overtime, capacity] = integrals.each_ref().map(|integrals| integrals.summary.integral());
    compute_ratio(busy - overtime, capacity).map(|share| share.clamp(0.0, 1.0))
}

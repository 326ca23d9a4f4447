//! What a store measures of its items.

use crate::{
    kernel::{Figure, Figures, StatisticsContext, World},
    measure::{CountGauge, Detail, ItemStatistics, Observations, compute_ratio},
    stats::Summary,
};

/// The capacity of a store without a bound.
pub(super) const UNBOUNDED: usize = usize::MAX;

pub(super) struct Statistics {
    pub items: ItemStatistics<Observations>,
    /// The items taken inside the window, minus the stays recorded. These differ in a window by arrival.
    throughput_correction: i64,
    /// The bound over time; 0 while there is none.
    capacity: CountGauge,
    /// The items above the bound, after it has fallen.
    excess: CountGauge,
    /// The integral of the level over the past periods without a bound.
    unbounded_integral: f64,
    /// While there is no bound: the integral of the level when that began.
    unbounded_from: Option<f64>,
}

impl Statistics {
    pub fn new(world: &World, level_detail: Detail, stay_detail: Detail, capacity: usize) -> Self {
        let mut statistics = Self {
            items: ItemStatistics::new(world, level_detail, Observations::new(stay_detail)),
            throughput_correction: 0,
            capacity: CountGauge::new(world, Detail::new()),
            excess: CountGauge::new(world, Detail::new()),
            unbounded_integral: 0.0,
            unbounded_from: (capacity == UNBOUNDED).then_some(0.0),
        };
        if capacity != UNBOUNDED {
            statistics.capacity.set(world, capacity);
        }
        statistics
    }

    pub fn set_capacity(&mut self, world: &World, capacity: usize) {
        self.capacity.set(world, if capacity == UNBOUNDED { 0 } else { capacity });
        if self.unbounded_from.is_some() != (capacity == UNBOUNDED) {
            let integral = self.items.level.integrate(world).summary.integral();
            match self.unbounded_from.take() {
                Some(start) => self.unbounded_integral += integral - start,
                None => self.unbounded_from = Some(integral),
            }
        }
    }

    pub fn set_excess(&mut self, world: &World, item_count: usize) {
        self.excess.set(world, item_count);
    }

    /// Records that the running process takes the item with `sequence_number`, which was put at `since`.
    #[inline(always)]
    pub fn record_take(&mut self, world: impl StatisticsContext, sequence_number: i64, since: f64) {
        let is_counted = self.items.record_stay(world, sequence_number as u64, since);
        if !world.is_fast() && world.tracks_arrivals() {
            self.throughput_correction +=
                i64::from(world.counts_for(|| None, world.now())) - i64::from(is_counted);
        }
    }

    /// `ages` are those of the stored items.
    pub fn report(&self, world: &World, figures: &mut Figures, ages: Summary) {
        let levels = self.items.level.integrate(world);
        let (duration, integral) = (levels.summary.duration(), levels.summary.integral());
        levels.report(figures, "level".into(), true);
        let (stays, _) = self.items.stays.report(figures, "stay".into(), true);
        figures.add("unfinished", Figure::Tally(ages));
        let taken_count = stays.count() as i64 + self.throughput_correction;
        figures.add("throughput", Figure::Value(compute_ratio(taken_count as f64, duration)));
        if self.unbounded_from.is_none() {
            let [capacity, excess] =
                [&self.capacity, &self.excess].map(|gauge| gauge.integrate(world).summary.integral());
            let utilisation = compute_ratio(integral - self.unbounded_integral - excess, capacity);
            figures.add("capacity", Figure::Value(compute_ratio(capacity, duration)));
            // Only rounding can take it outside.
            figures.add("utilisation", Figure::Value(utilisation.map(|value| value.clamp(0.0, 1.0))));
        }
    }

    pub fn restart(&mut self, world: &World) {
        self.items.restart(world);
        self.capacity.restart(world);
        self.excess.restart(world);
        (self.throughput_correction, self.unbounded_integral) = (0, 0.0);
        self.unbounded_from = self.unbounded_from.and(Some(0.0));
    }
}

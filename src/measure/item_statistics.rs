//! The statistics of the items in a queue or a store: their number, stays and ages.

use super::{CountGauge, Detail, Observations};
use crate::{
    kernel::{ItemArrivals, StatisticsContext, World},
    stats::Summary,
};

/// Collects stay times.
pub(crate) trait Accumulator {
    fn record_value(&mut self, value: f64);

    fn clear(&mut self);
}

impl Accumulator for Summary {
    #[inline(always)]
    fn record_value(&mut self, value: f64) {
        self.record(value);
    }

    fn clear(&mut self) {
        *self = Self::new();
    }
}

impl Accumulator for Observations {
    #[inline(always)]
    fn record_value(&mut self, value: f64) {
        self.record(value);
    }

    fn clear(&mut self) {
        *self = self.blank();
    }
}

pub(crate) struct ItemStatistics<A> {
    pub level: CountGauge,
    pub stays: A,
    pub arrivals: ItemArrivals,
}

impl<A: Accumulator> ItemStatistics<A> {
    pub fn new(world: &World, level_detail: Detail, stays: A) -> Self {
        Self { level: CountGauge::new(world, level_detail), stays, arrivals: ItemArrivals::new(world) }
    }

    /// Records that the running process takes the item with `sequence_number`, which was put at `since`.
    /// Returns whether the window counts that stay.
    #[inline(always)]
    pub fn record_stay(&mut self, world: impl StatisticsContext, sequence_number: u64, since: f64) -> bool {
        let is_counted = world.is_fast() || self.arrivals.track_take(&world, sequence_number, since);
        if is_counted {
            self.stays.record_value(world.now() - since);
        }
        is_counted
    }

    pub fn restart(&mut self, world: &World) {
        self.level.restart(world);
        self.stays.clear();
    }
}

/// Summarises the time that has passed since each of `entry_times`.
pub(crate) fn summarize_ages(world: &World, entry_times: impl Iterator<Item = f64>) -> Summary {
    entry_times.map(|since| world.now() - since).collect()
}

//! Values that are integrated over the part of time that lies in the window.

use super::{Detail, compute_ratio, nested};
use crate::{
    kernel::{Figure, Figures, Name, StatisticsContext, World},
    stats::{Histogram, TimeQuantiles, TimeSummary},
};

#[derive(Clone, Debug)]
struct Detailed {
    detail: Detail,
    histogram: Option<Histogram>,
    quantiles: Option<TimeQuantiles>,
    time_within: f64,
}

/// The time-weighted statistics of a [`Gauge`] or a [`CountGauge`].
#[derive(Clone, Debug)]
pub struct Integrals {
    /// The mean, variance, extremes and integral.
    pub summary: TimeSummary,
    detailed: Option<Box<Detailed>>,
}

impl Integrals {
    fn new(detail: Detail) -> Self {
        let detailed = (!detail.is_empty()).then(|| {
            let (histogram, quantiles) =
                (detail.histogram.clone(), detail.quantiles.then(TimeQuantiles::new));
            Box::new(Detailed { detail, histogram, quantiles, time_within: 0.0 })
        });
        Self { summary: TimeSummary::new(), detailed }
    }

    fn clear(&mut self) {
        *self = Self::new(self.detailed.take().map(|detailed| detailed.detail).unwrap_or_default());
    }

    #[inline(always)]
    fn record(&mut self, value: f64, duration: f64) {
        self.summary.record(value, duration);
        if let Some(detailed) = &mut self.detailed {
            detailed.record(value, duration);
        }
    }

    pub(super) fn quantile(&self, probability: f64) -> Option<Option<f64>> {
        Some(self.detailed.as_ref()?.quantiles.as_ref()?.quantile(probability))
    }

    /// Adds the summary, and any [`Detail`], to `figures` under `name`. `is_headline` puts the summary in
    /// short tables of results.
    pub fn report(self, figures: &mut Figures, name: Name, is_headline: bool) {
        let duration = self.summary.duration();
        figures.push(name.clone(), Figure::Level(self.summary), is_headline);
        let Some(detailed) = self.detailed else { return };
        if let Some(histogram) = detailed.histogram {
            figures.add(name.clone(), Figure::Histogram(histogram));
        }
        if let Some(quantiles) = detailed.quantiles {
            figures.add(name.clone(), Figure::TimeQuantiles(quantiles));
        }
        if detailed.detail.threshold.is_some() {
            figures.add(
                nested(&name, "share_within"),
                Figure::Value(compute_ratio(detailed.time_within, duration)),
            );
        }
    }
}

impl Detailed {
    #[inline(never)]
    fn record(&mut self, value: f64, duration: f64) {
        self.histogram.iter_mut().for_each(|histogram| histogram.record_weighted(value, duration));
        self.quantiles.iter_mut().for_each(|quantiles| quantiles.record(value, duration));
        if self.detail.threshold.is_some_and(|threshold| value <= threshold) {
            self.time_within += duration;
        }
    }
}

/// A piecewise constant value, integrated over the part of time that lies in the [window](crate::Window).
#[derive(Clone, Debug)]
pub struct Gauge {
    value: f64,
    /// The measured clock when `value` was set.
    since: f64,
    past: Integrals,
}

impl Gauge {
    /// Creates a gauge that has `value` from now on.
    pub fn new(world: &World, value: f64, detail: Detail) -> Self {
        Self { value, since: world.measured_clock(), past: Integrals::new(detail) }
    }

    /// Returns the current value.
    #[inline(always)]
    pub fn get_value(&self) -> f64 {
        self.value
    }

    /// Sets the value from now on.
    #[inline(always)]
    pub fn set(&mut self, world: &World, value: f64) {
        let clock = world.measured_clock();
        self.past.record(self.value, clock - self.since);
        (self.value, self.since) = (value, clock);
    }

    /// Discards the statistics and keeps the current value.
    pub fn restart(&mut self, world: &World) {
        self.since = world.measured_clock();
        self.past.clear();
    }

    /// Returns the statistics up to the current time.
    pub fn integrate(&self, world: &World) -> Integrals {
        let mut integrals = self.past.clone();
        integrals.record(self.value, world.measured_clock() - self.since);
        integrals
    }
}

/// A [`Gauge`] for a count that changes often, such as a queue length. An update only adds to the time
/// spent at the previous count.
#[derive(Clone, Debug)]
pub struct CountGauge {
    count: usize,
    since: f64,
    time_at: Vec<f64>,
    /// For counts beyond the table.
    beyond: Integrals,
}

impl CountGauge {
    const LARGEST_TABLE: usize = 512;

    /// Creates a gauge whose count is 0.
    pub fn new(world: &World, detail: Detail) -> Self {
        Self { count: 0, since: world.measured_clock(), time_at: Vec::new(), beyond: Integrals::new(detail) }
    }

    /// Sets the count from now on.
    #[inline(always)]
    pub fn set(&mut self, world: impl StatisticsContext, count: usize) {
        let clock = world.measured_clock();
        let (old, duration) = (self.count, clock - self.since);
        (self.count, self.since) = (count, clock);
        match self.time_at.get_mut(old) {
            Some(time) => *time += duration,
            None => self.record_beyond_table(old, duration),
        }
    }

    #[cold]
    #[inline(never)]
    fn record_beyond_table(&mut self, count: usize, duration: f64) {
        if count < Self::LARGEST_TABLE {
            self.time_at.resize((count + 1).next_power_of_two().max(16), 0.0);
            self.time_at[count] = duration;
        } else {
            self.beyond.record(count as f64, duration);
        }
    }

    /// Discards the statistics and keeps the current value.
    pub fn restart(&mut self, world: &World) {
        self.since = world.measured_clock();
        self.time_at.clear();
        self.beyond.clear();
    }

    /// Returns the statistics up to the current time.
    pub fn integrate(&self, world: &World) -> Integrals {
        let mut integrals = self.beyond.clone();
        let spans = self
            .time_at
            .iter()
            .copied()
            .enumerate()
            .chain([(self.count, world.measured_clock() - self.since)]);
        spans.filter(|&(_, time)| time > 0.0).for_each(|(count, time)| integrals.record(count as f64, time));
        integrals
    }
}

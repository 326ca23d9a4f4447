//! Observations, with whatever detail was asked for.

use super::{compute_ratio, nested};
use crate::{
    kernel::{Error, Figure, Figures, Name, fail},
    stats::{Histogram, Quantiles, Summary},
};

const BATCH: usize = 128;

/// What to keep of a statistic beyond its count, mean, spread and extremes. Memory stays constant.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Detail {
    pub(super) histogram: Option<Histogram>,
    pub(super) quantiles: bool,
    pub(super) threshold: Option<f64>,
}

impl Detail {
    /// No detail yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps a histogram of `bins` equal bins from `low` to `high`.
    #[track_caller]
    pub fn histogram(self, low: f64, high: f64, bins: usize) -> Self {
        Self { histogram: Some(Histogram::new(low, high, bins)), ..self }
    }

    /// Keeps quantiles, to within 1%.
    pub fn quantiles(self) -> Self {
        Self { quantiles: true, ..self }
    }

    /// Counts what is at or below `threshold`, such as the calls answered within 20 seconds.
    #[track_caller]
    pub fn within(self, threshold: f64) -> Self {
        if threshold.is_nan() {
            fail(Error::invalid("a threshold", "a number", threshold));
        }
        Self { threshold: Some(threshold), ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.histogram.is_none() && !self.quantiles && self.threshold.is_none()
    }
}

#[derive(Clone, Debug)]
struct Detailed {
    asked: Detail,
    histogram: Option<Histogram>,
    quantiles: Option<Quantiles>,
    within: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Observations {
    summary: Summary,
    /// Zeros are so common among waits that they are only counted.
    zeros: u64,
    /// The latest observations, which are folded in a batch at a time.
    pending: Vec<f64>,
    detailed: Option<Box<Detailed>>,
}

impl Observations {
    pub fn new(asked: Detail) -> Self {
        let detailed = (!asked.is_empty()).then(|| {
            let (histogram, quantiles) = (asked.histogram.clone(), asked.quantiles.then(Quantiles::new));
            Box::new(Detailed { asked, histogram, quantiles, within: 0 })
        });
        Self { detailed, ..Self::default() }
    }

    pub fn has_detail(&self, detail: &Detail) -> bool {
        self.detailed.as_ref().map_or(detail.is_empty(), |detailed| detailed.asked == *detail)
    }

    /// An empty one with the same detail.
    pub fn blank(&self) -> Self {
        self.detailed.as_ref().map_or_else(Self::default, |detailed| Self::new(detailed.asked.clone()))
    }

    #[inline(always)]
    pub fn record(&mut self, value: f64) {
        if self.pending.len() == self.pending.capacity() {
            return self.make_room_for(value);
        }
        self.pending.push(value);
    }

    #[cold]
    #[inline(never)]
    fn make_room_for(&mut self, value: f64) {
        if self.pending.len() < BATCH {
            self.pending.reserve_exact(if self.pending.is_empty() { 4 } else { BATCH - self.pending.len() });
        } else {
            self.fold();
        }
        self.pending.push(value);
    }

    fn fold(&mut self) {
        self.summary.record_all(&self.pending);
        if let Some(detailed) = &mut self.detailed {
            self.pending.iter().for_each(|&value| detailed.record(value));
        }
        self.pending.clear();
    }

    #[inline(always)]
    pub fn record_zero(&mut self) {
        self.zeros += 1;
    }

    /// Reading folds into a copy, so that it cannot change the rounding of later results.
    pub fn summary(&self) -> Summary {
        let mut summary = self.summary.clone();
        summary.record_all(&self.pending);
        if self.zeros > 0 {
            summary.merge(&Summary::repeated(0.0, self.zeros));
        }
        summary
    }

    fn detail(&self) -> Option<Box<Detailed>> {
        let mut detailed = self.detailed.clone()?;
        self.pending.iter().for_each(|&value| detailed.record(value));
        detailed.record_zeros(self.zeros);
        Some(detailed)
    }

    pub fn quantile(&self, probability: f64) -> Option<Option<f64>> {
        Some(self.detail()?.quantiles?.quantile(probability))
    }

    pub fn threshold(&self) -> Option<f64> {
        self.detailed.as_ref()?.asked.threshold
    }

    /// Returns the summary, and how many observations were at or below the threshold if there is one.
    pub fn report(&self, figures: &mut Figures, name: Name, headline: bool) -> (Summary, Option<u64>) {
        let summary = self.summary();
        figures.push(name.clone(), Figure::Tally(summary.clone()), headline);
        let Some(detailed) = self.detail() else { return (summary, None) };
        if let Some(histogram) = detailed.histogram {
            figures.add(name.clone(), Figure::Histogram(histogram));
        }
        if let Some(quantiles) = detailed.quantiles {
            figures.add(name.clone(), Figure::Quantiles(quantiles));
        }
        let within = self.threshold().map(|_| detailed.within);
        if let Some(within) = within {
            let share = compute_ratio(within as f64, summary.count() as f64);
            figures.add(nested(&name, "within"), Figure::Count(within));
            figures.add(nested(&name, "share_within"), Figure::Value(share));
        }
        (summary, within)
    }
}

impl Detailed {
    fn record_zeros(&mut self, count: u64) {
        self.histogram.iter_mut().for_each(|histogram| histogram.record_weighted(0.0, count as f64));
        self.quantiles.iter_mut().for_each(|quantiles| quantiles.record_repeated(0.0, count));
        self.within += count * u64::from(self.asked.threshold.is_some_and(|threshold| threshold >= 0.0));
    }

    #[inline(never)]
    fn record(&mut self, value: f64) {
        self.histogram.iter_mut().for_each(|histogram| histogram.record(value));
        self.quantiles.iter_mut().for_each(|quantiles| quantiles.record(value));
        self.within += u64::from(self.asked.threshold.is_some_and(|threshold| value <= threshold));
    }
}

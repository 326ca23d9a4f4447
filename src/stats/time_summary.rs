//! Mean, spread and extremes of a level over time.

use super::checks::{check_value, check_weight};
use super::moments::{Extremes, LONGEST_BLOCK, Moments, Sums};

/// The time-weighted mean, spread and extremes of a level, such as a queue's length.
///
/// Every figure is `None` until some time has been recorded.
///
/// ```
/// let mut length = jsim::stats::TimeSummary::new();
/// length.record(0.0, 3.0);
/// length.record(9.0, 0.0); // held for no time, so it does not count
/// length.record(2.0, 1.0);
/// assert_eq!((length.mean(), length.max()), (Some(0.5), Some(2.0)));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct TimeSummary {
    duration: f64,
    /// The total duration at which the current block is full.
    block_end: f64,
    /// The stretches that are not yet in `settled`, about its centre.
    block: Sums,
    extremes: Extremes,
    settled: Moments,
}

impl TimeSummary {
    /// A summary of no time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stretch of time during which the level was `value`. A stretch of no duration changes nothing.
    ///
    /// # Panics
    /// If `duration` is negative, or either number is NaN or beyond [`MAX_MAGNITUDE`](super::MAX_MAGNITUDE).
    #[inline]
    #[track_caller]
    pub fn record(&mut self, value: f64, duration: f64) {
        check_value(value);
        let total = self.duration + duration;
        if duration >= 0.0 && total <= self.block_end {
            self.duration = total;
            self.block.add(value, duration, self.settled.centre);
        } else {
            self.settle_with(value, duration);
        }
        // Zero durations come unpredictably, so they are masked out instead of branched around.
        let mask = f64::from_bits(u64::from(duration <= 0.0).wrapping_neg() & f64::INFINITY.to_bits());
        self.extremes.widen(value + mask, value - mask);
    }

    /// Adds all the time recorded in `other`.
    pub fn merge(&mut self, other: &Self) {
        self.extremes.merge(&other.extremes);
        self.settle(other.moments());
    }

    /// The total time recorded.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The area under the level.
    pub fn integral(&self) -> f64 {
        self.moments().sums.values
    }

    /// The integral divided by the duration.
    pub fn mean(&self) -> Option<f64> {
        self.extremes.confine(self.integral() / self.duration())
    }

    /// The time average of the squared deviation from the mean.
    pub fn variance(&self) -> Option<f64> {
        (self.duration() > 0.0).then(|| self.moments().spread() / self.duration())
    }

    /// The square root of the [variance](Self::variance).
    pub fn std_dev(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// The lowest level that was held for some time.
    pub fn min(&self) -> Option<f64> {
        self.extremes.min()
    }

    /// The highest level that was held for some time.
    pub fn max(&self) -> Option<f64> {
        self.extremes.max()
    }

    fn moments(&self) -> Moments {
        Moments { weight: self.duration, ..self.settled.plus(0.0, self.block) }
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn settle_with(&mut self, value: f64, duration: f64) {
        check_weight("duration", duration);
        self.settle(Moments::single(value, duration));
        // Taking this stretch as typical bounds the block's length without counting in `record`.
        self.block_end += self.duration.min(duration * LONGEST_BLOCK as f64);
    }

    /// Closes the current block and adds `moments`.
    fn settle(&mut self, moments: Moments) {
        self.settled = self.moments().merged(moments);
        self.duration = self.settled.weight;
        self.block = Sums::default();
        self.block_end = self.duration;
    }
}

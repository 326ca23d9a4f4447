//! Periodic samples, pooled over replications.

use super::{MergeError, Summary};

/// Samples taken at `start`, `start + period`, and so on, with one [`Summary`] for each of these ticks.
///
/// Merging the series of several replications gives the average course of a run, which shows how long the
/// warm-up lasts.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Series {
    start: f64,
    period: f64,
    ticks: Vec<Summary>,
}

impl Series {
    /// The largest number of ticks, which take about 100 bytes each.
    pub const MAX_TICKS: usize = 10_000_000;

    /// A series without samples.
    ///
    /// # Panics
    /// Unless both numbers are finite and `period` is positive.
    #[track_caller]
    pub fn new(start: f64, period: f64) -> Self {
        assert!(start.is_finite(), "Series: start must be finite, not {start:?}");
        assert!(
            period.is_finite() && period > 0.0,
            "Series: period must be finite and positive, not {period:?}"
        );
        Self { start, period, ticks: Vec::new() }
    }

    /// Adds a sample taken at the [time](Self::time) of `tick`.
    ///
    /// # Panics
    /// If `tick` is not below [`MAX_TICKS`](Self::MAX_TICKS), or `value` is NaN or beyond
    /// [`MAX_MAGNITUDE`](super::MAX_MAGNITUDE).
    #[track_caller]
    pub fn record(&mut self, tick: usize, value: f64) {
        let most = Self::MAX_TICKS;
        assert!(tick < most, "Series: tick {tick} is past the limit of {most} samples; use a longer period");
        self.grow_to(tick + 1);
        self.ticks[tick].record(value);
    }

    /// Adds the samples of `other`, tick by tick. The two may differ in length.
    ///
    /// # Errors
    /// If the start or the period differs. Nothing is changed then.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        let (ours, theirs) = ((self.start, self.period), (other.start, other.period));
        if ours != theirs {
            return Err(MergeError::DifferentTicks { ours, theirs });
        }
        self.grow_to(other.ticks.len());
        for (tick, more) in self.ticks.iter_mut().zip(&other.ticks) {
            tick.merge(more);
        }
        Ok(())
    }

    /// The time of tick 0.
    pub fn start(&self) -> f64 {
        self.start
    }

    /// The time between ticks.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The time of a tick.
    pub fn time(&self, tick: usize) -> f64 {
        self.start + tick as f64 * self.period
    }

    /// The samples at each tick, up to the last that has any.
    pub fn ticks(&self) -> &[Summary] {
        &self.ticks
    }

    /// The mean at each tick; `None` where there is no sample.
    pub fn means(&self) -> Vec<Option<f64>> {
        self.ticks.iter().map(Summary::mean).collect()
    }

    /// Welch's moving average of the [means](Self::means), over `window` ticks on either side.
    ///
    /// Near the start the window shrinks to stay symmetric. The last `window` ticks have no full window and
    /// are left off. Ticks without a sample are skipped.
    #[doc(alias = "welch")]
    pub fn moving_average(&self, window: usize) -> Vec<Option<f64>> {
        let means = self.means();
        let origin = means.iter().find_map(|&mean| mean).unwrap_or(0.0);
        // The count and total before each tick, so that the cost does not grow with the window.
        let mut before = vec![(0.0, 0.0)];
        for (tick, mean) in means.iter().enumerate() {
            let (count, total) = before[tick];
            before.push(mean.map_or((count, total), |mean| (count + 1.0, total + (mean - origin))));
        }
        (0..means.len().saturating_sub(window))
            .map(|tick| {
                let reach = window.min(tick);
                let (from, to) = (before[tick - reach], before[tick + reach + 1]);
                (to.0 > from.0).then(|| origin + (to.1 - from.1) / (to.0 - from.0))
            })
            .collect()
    }

    /// Checks a deserialised value.
    #[cfg(feature = "experiment")]
    pub(crate) fn validate(&self) -> Result<(), super::InvalidData> {
        if self.period <= 0.0 {
            return Err(super::InvalidData::Range);
        }
        let is_valid = |tick: &Summary| {
            tick.count() <= super::checks::MAX_COUNT
                && tick.mean().is_none_or(|mean| mean.abs() <= super::MAX_MAGNITUDE)
        };
        self.ticks.iter().all(is_valid).then_some(()).ok_or(super::InvalidData::Buckets)
    }

    fn grow_to(&mut self, ticks: usize) {
        self.ticks.resize_with(ticks.max(self.ticks.len()), Summary::new);
    }
}

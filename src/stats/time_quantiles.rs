//! Quantiles of a level over time.

use super::checks::{check_probability, check_value, check_weight};
use super::moments::Extremes;

/// The bits of a float's fraction that a bucket keeps.
const KEPT_BITS: u32 = 6;

/// Time-weighted quantiles of a level, in bounded memory.
///
/// Whole numbers up to [`EXACT_UP_TO`](Self::EXACT_UP_TO), such as queue lengths, are kept exactly. Other
/// values share 64 buckets for each power of two.
///
/// ```
/// let mut length = jsim::stats::TimeQuantiles::new();
/// length.record(0.0, 8.0);
/// length.record(3.0, 1.5);
/// length.record(7.0, 0.5);
/// assert_eq!(length.quantile(0.9), Some(3.0));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct TimeQuantiles {
    /// Rounded values in rising order, each with its time. A DDSketch takes only whole-number weights.
    buckets: Vec<(f64, f64)>,
    extremes: Extremes,
    /// Whether any value differed from its bucket. Stored data that does not say counts as rounded.
    #[cfg_attr(feature = "experiment", serde(default = "assume_rounded"))]
    rounded: bool,
}

#[cfg(feature = "experiment")]
fn assume_rounded() -> bool {
    true
}

impl TimeQuantiles {
    /// The bound on a quantile's error, as a fraction of its value. The minimum and maximum are exact.
    pub const RELATIVE_ERROR: f64 = 1.0 / (2 << KEPT_BITS) as f64;

    /// Whole numbers of at most this magnitude are not rounded.
    pub const EXACT_UP_TO: f64 = 4096.0;

    /// Quantiles of no time.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a stretch of time during which the level was `value`. A stretch of no duration changes nothing.
    ///
    /// # Panics
    /// If `duration` is negative, or either number is NaN or beyond [`MAX_MAGNITUDE`](super::MAX_MAGNITUDE).
    #[track_caller]
    pub fn record(&mut self, value: f64, duration: f64) {
        check_value(value);
        check_weight("duration", duration);
        if duration > 0.0 {
            self.extremes.widen(value, value);
            let bucket = bucket_of(value);
            self.rounded |= bucket != value;
            self.add(bucket, duration);
        }
    }

    /// Adds all the time recorded in `other`.
    pub fn merge(&mut self, other: &Self) {
        self.extremes.merge(&other.extremes);
        self.rounded |= other.rounded;
        for &(bucket, duration) in &other.buckets {
            self.add(bucket, duration);
        }
    }

    /// The total time recorded.
    pub fn duration(&self) -> f64 {
        self.buckets.iter().fold(0.0, |total, (_, duration)| total + duration)
    }

    /// The lowest value that the level was at or below for a share `p` of the time, or `None` if no time
    /// was recorded.
    ///
    /// # Panics
    /// Unless `p` is from 0 to 1.
    #[track_caller]
    pub fn quantile(&self, p: f64) -> Option<f64> {
        check_probability(p);
        if p == 0.0 {
            return self.extremes.min();
        }
        if p == 1.0 {
            return self.extremes.max();
        }
        let total = self.duration();
        let mut elapsed = 0.0;
        let &(value, _) = self.buckets.iter().find(|(_, duration)| {
            elapsed += duration;
            elapsed / total >= p
        })?;
        self.extremes.confine(value)
    }

    /// Each value held, rounded to its bucket and in rising order, with its share of the time.
    pub fn shares(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let total = self.duration();
        self.buckets.iter().map(move |&(value, duration)| (value, duration / total))
    }

    fn add(&mut self, bucket: f64, duration: f64) {
        let index = self.buckets.partition_point(|&(value, _)| value < bucket);
        match self.buckets.get_mut(index) {
            Some((value, time)) if *value == bucket => *time += duration,
            _ => self.buckets.insert(index, (bucket, duration)),
        }
    }
}

#[cfg(feature = "experiment")]
impl TimeQuantiles {
    /// The value and time of each bucket, in ascending order.
    pub(crate) fn buckets(&self) -> &[(f64, f64)] {
        &self.buckets
    }

    /// [`RELATIVE_ERROR`](Self::RELATIVE_ERROR), or 0 if no value was rounded.
    pub(crate) fn relative_error(&self) -> f64 {
        if self.rounded { Self::RELATIVE_ERROR } else { 0.0 }
    }

    /// Checks a deserialised value.
    pub(crate) fn validate(&self) -> Result<(), super::InvalidData> {
        let limit = 2.0 * super::MAX_MAGNITUDE;
        let in_range = |extreme: Option<f64>| extreme.map_or(self.buckets.is_empty(), |it| it.abs() <= limit);
        if !(in_range(self.extremes.min()) && in_range(self.extremes.max())) {
            return Err(super::InvalidData::Range);
        }
        let is_valid = self.buckets.is_sorted_by(|a, b| a.0 < b.0)
            && self.buckets.is_empty() == self.extremes.min().is_none()
            && self.buckets.iter().all(|&(value, time)| value.abs() <= limit && time > 0.0 && time <= limit);
        is_valid.then_some(()).ok_or(super::InvalidData::Buckets)
    }
}

fn bucket_of(value: f64) -> f64 {
    if value.abs() <= TimeQuantiles::EXACT_UP_TO && f64::from(value as i32) == value {
        return value;
    }
    let step = 1 << (f64::MANTISSA_DIGITS - 1 - KEPT_BITS);
    f64::from_bits((value.to_bits() + step / 2) & !(step - 1))
}

//! Mean, spread and extremes of observations.

use super::checks::check_value;
use super::moments::{Extremes, LONGEST_BLOCK, Moments, Sums};

/// The count, mean, spread and extremes of a set of observations, in constant memory.
///
/// It stays accurate when the values are large and their spread is small.
///
/// ```
/// let mut waits = jsim::stats::Summary::new();
/// assert_eq!(waits.mean(), None);
/// waits.extend([1.0, 2.0, 6.0]);
/// assert_eq!((waits.mean(), waits.variance()), (Some(3.0), Some(7.0)));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
#[doc(alias = "Tally")]
pub struct Summary {
    count: u64,
    /// The count at which the current block is full.
    block_end: u64,
    /// The observations that are not yet in `settled`, about its centre.
    block: Sums,
    extremes: Extremes,
    settled: Moments,
}

impl Summary {
    /// A summary of no observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// The summary of `count` observations that are all `value`.
    #[track_caller]
    pub fn repeated(value: f64, count: u64) -> Self {
        check_value(value);
        let mut summary = Self::new();
        if count > 0 {
            summary.extremes.widen(value, value);
            summary.settle(count, Moments::single(value, count as f64));
        }
        summary
    }

    /// Adds an observation.
    ///
    /// # Panics
    /// If `x` is NaN or beyond [`MAX_MAGNITUDE`](super::MAX_MAGNITUDE).
    #[inline]
    #[track_caller]
    pub fn record(&mut self, x: f64) {
        check_value(x);
        self.extremes.widen(x, x);
        if self.count < self.block_end {
            self.count += 1;
            self.block.add(x, 1.0, self.settled.centre);
        } else {
            self.settle_with(x);
        }
    }

    /// Records a batch, in less time than recording each.
    #[track_caller]
    pub fn record_all(&mut self, values: &[f64]) {
        if let Some((moments, extremes)) = Moments::of(values) {
            self.extremes.merge(&extremes);
            self.settle(values.len() as u64, moments);
        }
    }

    /// Adds all the observations of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.extremes.merge(&other.extremes);
        self.settle(other.count, other.moments());
    }

    /// The number of observations.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The total of the observations.
    pub fn sum(&self) -> f64 {
        self.moments().sums.values
    }

    /// The arithmetic mean, or `None` without observations.
    pub fn mean(&self) -> Option<f64> {
        self.extremes.confine(self.sum() / self.count as f64)
    }

    /// The sample variance (divided by n − 1), or `None` with fewer than two observations.
    pub fn variance(&self) -> Option<f64> {
        (self.count > 1).then(|| self.moments().spread() / (self.count - 1) as f64)
    }

    /// The square root of the [variance](Self::variance).
    pub fn std_dev(&self) -> Option<f64> {
        self.variance().map(f64::sqrt)
    }

    /// The standard error of the mean, if the observations are independent.
    pub fn std_error(&self) -> Option<f64> {
        self.variance().map(|variance| (variance / self.count as f64).sqrt())
    }

    /// The smallest observation.
    pub fn min(&self) -> Option<f64> {
        self.extremes.min()
    }

    /// The largest observation.
    pub fn max(&self) -> Option<f64> {
        self.extremes.max()
    }

    fn moments(&self) -> Moments {
        self.settled.plus(self.count as f64 - self.settled.weight, self.block)
    }

    #[cold]
    #[inline(never)]
    fn settle_with(&mut self, x: f64) {
        self.settle(1, Moments::single(x, 1.0));
    }

    /// Closes the current block, adds `count` further observations, and opens the next block.
    fn settle(&mut self, count: u64, moments: Moments) {
        self.settled = self.moments().merged(moments);
        self.count += count;
        self.block = Sums::default();
        self.block_end = self.count + self.count.min(LONGEST_BLOCK);
    }
}

impl Extend<f64> for Summary {
    #[track_caller]
    fn extend<I: IntoIterator<Item = f64>>(&mut self, values: I) {
        for x in values {
            self.record(x);
        }
    }
}

impl FromIterator<f64> for Summary {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut summary = Self::new();
        summary.extend(values);
        summary
    }
}

impl<'a> FromIterator<&'a f64> for Summary {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = &'a f64>>(values: I) -> Self {
        Self::from_iter(values.into_iter().copied())
    }
}

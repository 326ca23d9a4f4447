//! Weights in bins of equal width.

use super::MergeError;
use super::checks::{MAX_MAGNITUDE, check_value, check_weight};

/// Counts or weights in equal bins from `low` up to but not including `high`, and on either side of them.
///
/// ```
/// let mut waits = jsim::stats::Histogram::new(0.0, 10.0, 2);
/// for wait in [0.0, 5.0, 7.5, 10.0] {
///     waits.record(wait);
/// }
/// assert_eq!(waits.weights(), [1.0, 2.0]);
/// assert_eq!(waits.overflow(), 1.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Histogram {
    low: f64,
    high: f64,
    weights: Vec<f64>,
    underflow: f64,
    overflow: f64,
}

/// One bin of a [`Histogram`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Bin {
    /// The lower edge, which belongs to the bin.
    pub low: f64,
    /// The upper edge, which does not.
    pub high: f64,
    /// The number of observations in the bin, or their total weight.
    pub weight: f64,
}

impl Histogram {
    /// The largest number of bins.
    pub const MAX_BINS: usize = 1_000_000;

    /// An empty histogram.
    ///
    /// # Panics
    /// Unless `low < high`, both are finite, and `bins` is from 1 to [`MAX_BINS`](Self::MAX_BINS).
    #[track_caller]
    pub fn new(low: f64, high: f64, bins: usize) -> Self {
        assert!(
            is_valid_range(low, high),
            "Histogram: low must be below high and both within ±{MAX_MAGNITUDE:e}, not {low:?} and {high:?}"
        );
        let most = Self::MAX_BINS;
        assert!((1..=most).contains(&bins), "Histogram: bins must be from 1 to {most}, not {bins}");
        Self { low, high, weights: vec![0.0; bins], underflow: 0.0, overflow: 0.0 }
    }

    /// Counts one observation.
    ///
    /// # Panics
    /// If `x` is NaN or beyond [`MAX_MAGNITUDE`].
    #[track_caller]
    pub fn record(&mut self, x: f64) {
        self.record_weighted(x, 1.0);
    }

    /// Adds `weight`, such as the time for which a level was `x`, to the bin of `x`.
    ///
    /// # Panics
    /// If `weight` is negative, or either number is NaN or beyond [`MAX_MAGNITUDE`].
    #[track_caller]
    pub fn record_weighted(&mut self, x: f64, weight: f64) {
        check_value(x);
        check_weight("weight", weight);
        if x < self.low {
            self.underflow += weight;
        } else if x >= self.high {
            self.overflow += weight;
        } else {
            let bin = self.bin_of(x);
            self.weights[bin] += weight;
        }
    }

    /// Adds the weights of `other`.
    ///
    /// # Errors
    /// If the bins differ. Nothing is changed then.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        let [ours, theirs] = [&*self, other].map(|h| (h.low, h.high, h.weights.len()));
        if ours != theirs {
            return Err(MergeError::DifferentBins { ours, theirs });
        }
        for (weight, more) in self.weights.iter_mut().zip(&other.weights) {
            *weight += more;
        }
        self.underflow += other.underflow;
        self.overflow += other.overflow;
        Ok(())
    }

    /// The bins with their edges, from low to high.
    pub fn bins(&self) -> impl ExactSizeIterator<Item = Bin> {
        let bin = |(i, &weight)| Bin { low: self.edge(i), high: self.edge(i + 1), weight };
        self.weights.iter().enumerate().map(bin)
    }

    /// The weight in each bin, from low to high.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The lower edge of the first bin.
    pub fn low(&self) -> f64 {
        self.low
    }

    /// The upper edge of the last bin.
    pub fn high(&self) -> f64 {
        self.high
    }

    /// The weight below [`low`](Self::low).
    pub fn underflow(&self) -> f64 {
        self.underflow
    }

    /// The weight at or above [`high`](Self::high).
    pub fn overflow(&self) -> f64 {
        self.overflow
    }

    /// All the weight recorded, inside the bins and out.
    pub fn total(&self) -> f64 {
        self.underflow + self.weights.iter().sum::<f64>() + self.overflow
    }

    /// Checks a deserialised value.
    #[cfg(feature = "experiment")]
    pub(crate) fn validate(&self) -> Result<(), super::InvalidData> {
        if !is_valid_range(self.low, self.high) {
            return Err(super::InvalidData::Range);
        }
        let mut weights = self.weights.iter().chain([&self.underflow, &self.overflow]);
        let is_valid =
            (1..=Self::MAX_BINS).contains(&self.weights.len()) && weights.all(|&weight| weight >= 0.0);
        is_valid.then_some(()).ok_or(super::InvalidData::Buckets)
    }

    fn edge(&self, index: usize) -> f64 {
        let bins = self.weights.len();
        match index {
            0 => self.low,
            _ if index == bins => self.high,
            _ => (self.low * (bins - index) as f64 + self.high * index as f64) / bins as f64,
        }
    }

    fn bin_of(&self, x: f64) -> usize {
        let bins = self.weights.len();
        let guess = (((x - self.low) / (self.high - self.low) * bins as f64) as usize).min(bins - 1);
        // Rounding can put a value that lies on an edge one bin off.
        if x < self.edge(guess) { guess - 1 } else { guess + usize::from(x >= self.edge(guess + 1)) }
    }
}

fn is_valid_range(low: f64, high: f64) -> bool {
    -MAX_MAGNITUDE <= low && low < high && high <= MAX_MAGNITUDE
}

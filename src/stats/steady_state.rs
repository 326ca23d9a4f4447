//! Estimates from one long run of correlated observations.

use super::checks::check_confidence;
use super::{Interval, Summary};

/// The result of [`batch_means`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct BatchMeans {
    /// The interval for the mean, treating the batch means as independent.
    pub interval: Interval,
    /// The mean of each batch.
    pub means: Vec<f64>,
    /// The number of observations in each batch.
    pub batch_size: usize,
    /// The number of observations left over at the end.
    pub unused: usize,
    /// The correlation of neighbouring batch means, or `None` if they do not vary. If it is well above 0,
    /// the batches are too short and the interval too narrow.
    pub lag1_autocorrelation: Option<f64>,
}

/// Cuts a run into `batches` equal parts and estimates the mean from theirs. Slice off the warm-up first.
///
/// It is `None` with fewer than two batches, or fewer values than batches.
///
/// # Panics
/// If a value is not finite, or `confidence` is not strictly between 0 and 1.
#[track_caller]
pub fn batch_means(values: &[f64], batches: usize, confidence: f64) -> Option<BatchMeans> {
    check_confidence(confidence);
    let batch_size = values.len().checked_div(batches).filter(|&size| size > 0)?;
    let (used, unused) = values.split_at(batch_size * batches);
    let means = means_of_batches(used, batch_size);
    let summary = Summary::from_iter(&means);
    let interval = summary.interval(confidence)?;
    let products: f64 = means.windows(2).map(|z| (z[0] - interval.mean) * (z[1] - interval.mean)).sum();
    let lag1_autocorrelation =
        squared_deviations(&summary).filter(|&sum| sum > 0.0).map(|sum| products / sum);
    Some(BatchMeans { interval, means, batch_size, unused: unused.len(), lag1_autocorrelation })
}

/// The warm-up that [`mser5`] suggests.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Truncation {
    /// The number of observations to drop from the start, a multiple of 5.
    pub discard: usize,
    /// The mean of the batches that remain.
    pub mean: f64,
    /// The best cut was the last one tried, half way through: the run has not settled, so make it longer.
    pub run_too_short: bool,
    /// The MSER statistic after dropping 0, 1, 2, ... batches.
    pub statistics: Vec<f64>,
}

/// Suggests a warm-up by the MSER-5 rule, or gives `None` with fewer than ten values.
///
/// It averages the values in batches of five, and finds the earliest cut in the first half that minimises
/// the standard error of the rest.
///
/// # Panics
/// If a value is not finite.
#[track_caller]
pub fn mser5(values: &[f64]) -> Option<Truncation> {
    const BATCH_SIZE: usize = 5;
    let means = means_of_batches(values, BATCH_SIZE);
    if means.len() < 2 {
        return None;
    }
    let last_cut = means.len() / 2;
    let mut rest = Summary::from_iter(&means[last_cut + 1..]);
    let mut statistics = vec![0.0; last_cut + 1];
    for cut in (0..=last_cut).rev() {
        rest.record(means[cut]);
        statistics[cut] = squared_deviations(&rest).unwrap_or(0.0) / (rest.count() as f64).powi(2);
    }
    let best = (0..=last_cut).min_by(|&a, &b| statistics[a].total_cmp(&statistics[b]))?;
    let mean = Summary::from_iter(&means[best..]).mean()?;
    Some(Truncation { discard: best * BATCH_SIZE, mean, run_too_short: best == last_cut, statistics })
}

#[track_caller]
fn means_of_batches(values: &[f64], size: usize) -> Vec<f64> {
    let mut means = Vec::new();
    for batch in values.chunks_exact(size) {
        means.extend(Summary::from_iter(batch).mean());
    }
    means
}

fn squared_deviations(summary: &Summary) -> Option<f64> {
    Some(summary.variance()? * (summary.count() - 1) as f64)
}

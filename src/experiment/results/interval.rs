//! Confidence intervals for simulation output, which is often skewed or dominated by rare events.

use std::fmt;

use super::rows::is_close;
use crate::stats::{Summary, t_critical};

/// The fewest values that must deviate from a majority value for the normal approximation to hold.
pub(super) const MIN_EVENTS: usize = 10;

/// Why an estimate from several replications has no interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoInterval {
    /// Every replication gave the same value. The measure is a constant, or depends on an event that
    /// never occurred.
    NoVariation,
    /// Too few replications saw the event that the measure depends on, or the tail beyond a quantile.
    TooFewEvents,
}

impl fmt::Display for NoInterval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NoVariation => "no variation",
            Self::TooFewEvents => "too few events",
        })
    }
}

/// The value that more than half of `values` have, if there is one, and how many deviate from it
/// (Boyer-Moore majority vote).
pub(super) fn find_majority(values: &[f64]) -> Option<(f64, usize)> {
    let (candidate, _) = values.iter().fold((0.0, 0_usize), |(candidate, lead), &value| match lead {
        0 => (value, 1),
        _ if is_close(candidate, value) => (candidate, lead + 1),
        _ => (candidate, lead - 1),
    });
    let event_count = values.iter().filter(|&&value| !is_close(candidate, value)).count();
    (2 * event_count < values.len()).then_some((candidate, event_count))
}

/// Refuses values whose sample variance says too little about the true one.
pub(super) fn check_variation(values: &[f64]) -> Result<(), NoInterval> {
    match find_majority(values) {
        Some((_, 0)) => Err(NoInterval::NoVariation),
        Some((_, ..MIN_EVENTS)) => Err(NoInterval::TooFewEvents),
        _ => Ok(()),
    }
}

/// The sampling distribution of the mean of independent values.
pub(super) struct MeanDistribution {
    pub(super) summary: Summary,
    /// The magnitude of the skewness that the lower and the upper limit allow for.
    skewness: [f64; 2],
    degrees_of_freedom: u64,
}

impl MeanDistribution {
    /// Allows for the sample's skewness, and for the skewness that a sample of this size can miss.
    /// `informative_count` is the number of `values` that carry observations.
    pub(super) fn new(values: &[f64], informative_count: usize) -> Self {
        let mut distribution = Self::from_sample_skewness(values, informative_count);
        let is_positive = distribution.summary.mean().is_some_and(|mean| mean > 0.0);
        distribution.skewness[usize::from(is_positive)] +=
            estimate_unobserved_skewness(values, &distribution.summary).unwrap_or(0.0);
        distribution
    }

    /// Allows for the sample's skewness only.
    pub(super) fn from_sample_skewness(values: &[f64], informative_count: usize) -> Self {
        let summary = Summary::from_iter(values);
        let sample = compute_skewness(values, &summary);
        // Shrinks a skewness that is within its own sampling error, so that symmetric data
        // keep nearly the Student-t interval.
        let shrunk = sample * sample * sample / (sample * sample + 3.0 / values.len().max(1) as f64);
        Self {
            summary,
            skewness: [-shrunk, shrunk].map(|skewness| skewness.max(0.0)),
            degrees_of_freedom: informative_count.saturating_sub(1) as u64,
        }
    }

    /// The distances from the mean to the lower and the upper confidence limit. Each is Student's plus
    /// the first Cornish-Fisher term for the skewness towards its side.
    pub(super) fn compute_margins(&self, confidence: f64) -> Option<[f64; 2]> {
        let (t, std_error) = (t_critical(confidence, self.degrees_of_freedom)?, self.summary.std_error()?);
        let coefficient = (2.0 * t * t + 1.0) / (6.0 * (self.summary.count() as f64).sqrt());
        Some(self.skewness.map(|skewness| (t + coefficient * skewness) * std_error))
    }

    /// The larger of the two [margins](Self::compute_margins).
    pub(super) fn compute_half_width(&self, confidence: f64) -> Option<f64> {
        self.compute_margins(confidence).map(|[lower, upper]| lower.max(upper))
    }
}

/// The adjusted Fisher-Pearson skewness of `values`, or 0 where it is undefined.
fn compute_skewness(values: &[f64], summary: &Summary) -> f64 {
    let n = values.len() as f64;
    match summary.mean().zip(summary.std_dev()) {
        Some((mean, std_dev)) if n > 2.0 && std_dev > 0.0 => {
            let cubes: f64 = values.iter().map(|value| (value - mean) / std_dev).map(|z| z * z * z).sum();
            cubes * n / ((n - 1.0) * (n - 2.0))
        }
        _ => 0.0,
    }
}

/// The skewness away from 0 that `values` may lack because none of them fell in the long tail.
///
/// Such a sample underestimates the mean, the variance and the skewness together. For values of one sign, a
/// large coefficient of variation still indicates the tail. The constants are empirical, and
/// `tests/coverage.rs` measures the result. `None` if there are fewer than 2 values, or all are 0.
fn estimate_unobserved_skewness(values: &[f64], summary: &Summary) -> Option<f64> {
    /// The sample size at which a sample without skewness gets at most the exponential distribution's, 2.
    const REFERENCE_COUNT: f64 = 10.0;
    /// Below this sample size, Student's quantile grows enough without a larger weight.
    const MIN_COUNT: f64 = 5.0;
    /// The coefficient of variation up to which nothing is added.
    const MIN_VARIATION: f64 = 0.25;
    /// The coefficient of variation from which the full amount is added.
    const FULL_VARIATION: f64 = 0.4;

    let (mean, std_dev, n) = (summary.mean()?, summary.std_dev()?, values.len() as f64);
    let mean_magnitude = values.iter().map(|value| value.abs()).sum::<f64>() / n;
    if mean_magnitude == 0.0 {
        return None;
    }
    let variation = std_dev / mean_magnitude;
    let fraction = ((variation - MIN_VARIATION) / (FULL_VARIATION - MIN_VARIATION)).clamp(0.0, 1.0);
    // 1 for values of one sign, and near 0 for values on both sides of 0.
    let sign_agreement = (mean / mean_magnitude).powi(2);
    let outward_skewness = (compute_skewness(values, summary) * mean.signum()).max(0.0);
    let weight = (REFERENCE_COUNT / n.max(MIN_COUNT)).sqrt();
    Some(fraction * sign_agreement * weight * (2.0 * weight + outward_skewness))
}

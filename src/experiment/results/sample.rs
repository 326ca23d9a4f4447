//! A measure in one scenario, reduced to a ratio of totals. Every estimator starts from this form.

use super::estimator::Estimator;
use super::interval::{MeanDistribution, NoInterval};
use super::rows::MAX_MEASURE;
use super::store::Results;
use crate::stats::linearize_ratio;

/// What one independent unit adds to the numerator and the denominator. A plain mean has denominator 1.
pub(super) type Fraction = (f64, f64);

/// The contribution of a unit without observations.
pub(super) const EMPTY: Fraction = (0.0, 0.0);

/// The data behind the estimate of one measure in one scenario.
pub(super) struct Sample {
    pub(super) estimator: Estimator,
    /// By replication: its own value. The outer `None` is a failed run.
    pub(super) values: Vec<Option<Option<f64>>>,
    /// By replication, or by section for a quantile. `None` is a unit that is left out.
    pub(super) fractions: Vec<Option<Fraction>>,
    pub(super) transform: Transform,
    pub(super) no_steady_state: bool,
}

/// How the measure follows from the ratio of the totals.
#[derive(Clone, Copy)]
pub(super) enum Transform {
    Identity,
    /// The ratio is a variance.
    SquareRoot,
    /// The ratio is the tail probability at the quantile.
    Quantile(QuantileFit),
}

/// A pooled quantile and its uncertainty.
#[derive(Clone, Copy)]
pub(super) struct QuantileFit {
    pub(super) value: f64,
    /// Includes the error of the sketch.
    pub(super) half_width: Result<f64, NoInterval>,
    /// The change of the quantile per unit of tail probability.
    pub(super) slope: f64,
    /// The error that `slope` does not describe: the sketch's, or half a step of discrete values.
    pub(super) resolution: f64,
    /// The widening of an interval that rests on few tail events. `half_width` includes it.
    pub(super) scale_factor: f64,
}

impl Sample {
    /// The sample of a measure that `results` does not have.
    pub(super) fn new_undefined(results: &Results, scenario: usize) -> Self {
        Self {
            estimator: Estimator::MeanOfReplications,
            values: results.rows(scenario).map(|row| row.map(|_| None)).collect(),
            fractions: Vec::new(),
            transform: Transform::Identity,
            no_steady_state: results.has_growing_queue(scenario),
        }
    }

    /// The fractions of the units that have observations.
    pub(super) fn list_observed(&self) -> Vec<Fraction> {
        self.fractions.iter().flatten().copied().filter(|&fraction| fraction != EMPTY).collect()
    }

    /// The factor on a half-width that involves this sample.
    pub(super) fn compute_scale_factor(&self, confidence: f64) -> f64 {
        match self.transform {
            Transform::Identity => 1.0,
            Transform::SquareRoot => self.compute_variance_ratio(confidence),
            Transform::Quantile(fit) => fit.scale_factor,
        }
    }

    /// The square of the standard deviation's upper limit over its estimate, by the delta method from the
    /// variance's interval. A sample that underestimates a variance underestimates its error too.
    fn compute_variance_ratio(&self, confidence: f64) -> f64 {
        let Some((variance, values)) = linearize_bounded(&self.list_observed()) else { return 1.0 };
        match MeanDistribution::new(&values, values.len()).compute_half_width(confidence) {
            Some(half_width) if variance > 0.0 => (1.0 + 0.5 * half_width / variance).powi(2),
            _ => 1.0,
        }
    }

    /// Values whose mean is the estimate from `fractions`, and whose variance is that of the estimate by
    /// the delta method. Empty if the estimate is undefined.
    pub(super) fn linearize(&self, fractions: &[Fraction]) -> Vec<f64> {
        let Some((ratio, mut values)) = linearize_bounded(fractions) else { return Vec::new() };
        let (estimate, slope) = match self.transform {
            Transform::Identity => return values,
            Transform::SquareRoot if ratio > 0.0 => (ratio.sqrt(), 0.5 / ratio.sqrt()),
            Transform::SquareRoot => (0.0, 0.0),
            Transform::Quantile(fit) => (fit.value, fit.slope),
        };
        values.iter_mut().for_each(|value| *value = estimate + slope * (*value - ratio));
        if values.iter().all(|&value| is_bounded(value)) { values } else { Vec::new() }
    }
}

fn is_bounded(value: f64) -> bool {
    value.abs() <= MAX_MEASURE
}

/// [`linearize_ratio`], or `None` where a number is too large to summarise.
pub(super) fn linearize_bounded(fractions: &[Fraction]) -> Option<(f64, Vec<f64>)> {
    if !fractions.iter().all(|&(numerator, denominator)| is_bounded(numerator) && is_bounded(denominator)) {
        return None;
    }
    linearize_ratio(fractions).filter(|(_, values)| values.iter().all(|&value| is_bounded(value)))
}

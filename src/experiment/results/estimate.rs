//! Estimates and paired differences, with their intervals.

use std::fmt;

use super::estimator::Estimator;
use super::interval::{MeanDistribution, NoInterval, check_variation, find_majority};
use super::rows::subtract;
use super::sample::{EMPTY, Fraction, Sample, Transform};
use crate::stats::{Interval, format_number};

/// The estimate of a measure from all replications, with its interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The replications in which the measure has observations. The others are left out.
    pub count: u64,
    /// The point estimate, or `None` if it is undefined.
    pub mean: Option<f64>,
    /// The standard deviation of one replication's contribution: the standard error times √`count`.
    /// `None` if `count` is below 2.
    pub std_dev: Option<f64>,
    /// The confidence interval. It is `None` if `count` is below 2, or for the reason in `no_interval`.
    pub interval: Option<Interval>,
    /// Why the replications support no interval.
    pub no_interval: Option<NoInterval>,
    /// How the replications were combined.
    pub estimator: Estimator,
    /// Whether a [queue keeps growing](crate::experiment::Results::growing_queues) in the scenario, so that the
    /// estimate holds for this run length only.
    pub no_steady_state: bool,
}

/// A scenario minus the base, paired by replication.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Difference {
    /// The difference of the estimates. A mean of replications uses those in which both are defined. Its
    /// interval has the study's confidence level, and does not allow for other comparisons.
    pub estimate: Estimate,
    /// Whether the difference is significant once all the comparisons in the table are allowed for (Bonferroni).
    pub differs: bool,
    /// The number of replications in which the two differ by more than rounding.
    pub changed: u64,
}

impl Estimate {
    pub(super) fn new(sample: &Sample, confidence: f64) -> Self {
        let fractions = sample.list_observed();
        let values = sample.linearize(&fractions);
        let distribution = MeanDistribution::new(&values, values.len());
        let half_width = distribution.compute_half_width(confidence);
        let Transform::Quantile(fit) = sample.transform else {
            // A denominator of 0 gives an infinite ratio, which counts as an event.
            let ratios: Vec<_> =
                fractions.iter().map(|(numerator, denominator)| numerator / denominator).collect();
            let factor = sample.compute_scale_factor(confidence);
            let half_width = half_width.map(|width| check_variation(&ratios).map(|()| factor * width));
            return Self::assemble(sample, &distribution, values.len(), half_width, confidence);
        };
        let count = sample.values.iter().flatten().flatten().count();
        Self::assemble(sample, &distribution, count, half_width.map(|_| fit.half_width), confidence)
            .with_mean(fit.value)
    }

    fn assemble(
        sample: &Sample,
        distribution: &MeanDistribution,
        count: usize,
        half_width: Option<Result<f64, NoInterval>>,
        confidence: f64,
    ) -> Self {
        let (summary, count) = (&distribution.summary, count as u64);
        let interval = summary.mean().zip(half_width.and_then(Result::ok));
        Self {
            count,
            mean: summary.mean(),
            std_dev: summary
                .std_dev()
                .map(|std_dev| std_dev * (count as f64 / summary.count() as f64).sqrt()),
            interval: interval.map(|(mean, half_width)| Interval { mean, half_width, confidence, count }),
            no_interval: half_width.and_then(Result::err),
            estimator: sample.estimator,
            no_steady_state: sample.no_steady_state,
        }
    }

    /// Replaces the mean of the linearised values, which equals `mean` only up to rounding.
    fn with_mean(self, mean: f64) -> Self {
        Self {
            mean: Some(mean),
            interval: self.interval.map(|interval| Interval { mean, ..interval }),
            ..self
        }
    }
}

impl Difference {
    /// `other` minus `base`, as one of `comparison_count` comparisons.
    pub(super) fn new(base: &Sample, other: &Sample, confidence: f64, comparison_count: usize) -> Self {
        let (gaps, changed) = compare_values(base, other);
        let pairs = base.fractions.iter().zip(&other.fractions).filter_map(|(base, other)| base.zip(*other));
        let (base_fractions, other_fractions): (Vec<_>, Vec<_>) =
            pairs.filter(|&pair| pair != (EMPTY, EMPTY)).unzip();
        let values = other.linearize(&other_fractions).into_iter().zip(base.linearize(&base_fractions));
        let values: Vec<_> = values.map(|(other, base)| subtract(other, base)).collect();
        let count_observed = |fractions: &[Fraction]| fractions.iter().filter(|&&it| it != EMPTY).count();
        let observed_count = count_observed(&base_fractions).min(count_observed(&other_fractions));
        let distribution = MeanDistribution::new(&values, observed_count);

        let (count, resolution, exact_mean) = match (base.transform, other.transform) {
            (Transform::Quantile(base), Transform::Quantile(other)) => {
                let resolution = match (base.half_width, other.half_width) {
                    (Err(NoInterval::TooFewEvents), _) | (_, Err(NoInterval::TooFewEvents)) => {
                        Err(NoInterval::TooFewEvents)
                    }
                    (Err(reason), Err(_)) => Err(reason),
                    _ if changed == 0 && base.value == other.value => Err(NoInterval::NoVariation),
                    _ => Ok(base.resolution + other.resolution),
                };
                (gaps.len(), resolution, Some(subtract(other.value, base.value)))
            }
            // Equal gaps can still give a varying difference, if the weights differ.
            _ => match check_variation(&gaps) {
                Err(NoInterval::NoVariation) => (values.len(), check_variation(&values).map(|()| 0.0), None),
                variation => (values.len(), variation.map(|()| 0.0), None),
            },
        };
        let half_width = distribution.compute_half_width(confidence);
        let factor = base.compute_scale_factor(confidence).max(other.compute_scale_factor(confidence));
        let half_width = half_width.map(|width| resolution.map(|resolution| factor * width + resolution));
        let mut estimate = Estimate::assemble(other, &distribution, count, half_width, confidence);
        estimate.no_steady_state |= base.no_steady_state;
        let estimate = exact_mean.map_or(estimate, |mean| estimate.with_mean(mean));

        let risk = ((1.0 - confidence) / comparison_count.max(1) as f64).max(f64::EPSILON);
        let excludes_zero = estimate.mean.zip(distribution.compute_margins(1.0 - risk)).is_some_and(
            |(mean, [lower, upper])| {
                mean.abs() > resolution.unwrap_or(0.0) + factor * if mean > 0.0 { lower } else { upper }
            },
        );
        let differs = excludes_zero
            && match (estimate.interval, estimate.no_interval) {
                (Some(interval), _) => !interval.contains(0.0),
                (None, Some(NoInterval::TooFewEvents)) if exact_mean.is_some() => false,
                (None, _) => passes_sign_test(&gaps, risk),
            };
        Self { estimate, differs, changed }
    }
}

/// The differences of the replications' own values where both are defined, and the number of
/// replications in which the value, or whether it is defined, changed.
fn compare_values(base: &Sample, other: &Sample) -> (Vec<f64>, u64) {
    let (mut gaps, mut changed) = (Vec::new(), 0);
    for (base, other) in base.values.iter().zip(&other.values).filter_map(|(base, other)| base.zip(*other)) {
        let gap = other.zip(base).map(|(other, base)| subtract(other, base));
        changed += u64::from(gap.map_or(base.is_some() != other.is_some(), |gap| gap != 0.0));
        gaps.extend(gap);
    }
    (gaps, changed)
}

/// Where most `gaps` are 0, the t test does not hold. The few others must then all have one sign, and
/// be too many for that to be chance.
fn passes_sign_test(gaps: &[f64], risk: f64) -> bool {
    let Some((0.0, event_count)) = find_majority(gaps) else { return true };
    let positive_count = gaps.iter().filter(|&&gap| gap > 0.0).count();
    [0, event_count].contains(&positive_count) && 2.0 * 0.5_f64.powi(event_count as i32) <= risk
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = match (self.interval, self.no_interval) {
            (Some(interval), _) => interval.to_string(),
            (None, Some(reason)) => format!("{} ({reason}, n = {})", format_number(self.mean), self.count),
            (None, None) => format!("{} (n = {})", format_number(self.mean), self.count),
        };
        if self.no_steady_state {
            text.extend([", ", super::growth::NO_STEADY_STATE]);
        }
        f.pad(&text)
    }
}

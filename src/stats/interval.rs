//! Student-t confidence intervals from independent observations.

use std::fmt;

use distrs::StudentsT;

use super::Summary;
use super::checks::check_confidence;
use crate::format::format_estimate;

/// A confidence interval, `mean ± half_width`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval {
    /// The estimate at the centre.
    pub mean: f64,
    /// The distance from the centre to either end.
    pub half_width: f64,
    /// The share of such intervals that cover the true value, such as 0.95.
    pub confidence: f64,
    /// The number of independent observations behind it.
    pub count: u64,
}

impl Summary {
    /// The Student-t interval for the mean, or `None` with fewer than two observations.
    ///
    /// The observations must be independent, as the means of replications are. Successive waits in one run
    /// are not, and give an interval that is far too narrow: see [`batch_means`](super::batch_means).
    ///
    /// # Panics
    /// Unless `confidence` is strictly between 0 and 1.
    #[track_caller]
    pub fn interval(&self, confidence: f64) -> Option<Interval> {
        check_confidence(confidence);
        Interval::student(self.mean()?, self.std_error()?, self.count(), confidence)
    }
}

impl Interval {
    pub(super) fn student(mean: f64, std_error: f64, count: u64, confidence: f64) -> Option<Self> {
        let half_width = t_critical(confidence, count.checked_sub(1)?)? * std_error;
        (mean.is_finite() && half_width.is_finite()).then_some(Self { mean, half_width, confidence, count })
    }

    /// The lower end.
    pub fn low(&self) -> f64 {
        self.mean - self.half_width
    }

    /// The upper end.
    pub fn high(&self) -> f64 {
        self.mean + self.half_width
    }

    /// Whether `value` lies in the interval, ends included.
    pub fn contains(&self, value: f64) -> bool {
        (self.low()..=self.high()).contains(&value)
    }

    /// The half-width as a fraction of the mean's magnitude, or `None` if the mean is 0.
    pub fn relative_half_width(&self) -> Option<f64> {
        (self.mean != 0.0).then(|| self.half_width / self.mean.abs())
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = (self.confidence * 1e8).round() / 1e6;
        f.pad(&format!("{} ({percent}%, n = {})", format_estimate(self.mean, self.half_width), self.count))
    }
}

/// The two-sided critical value of Student's t, or `None` with no degrees of freedom.
///
/// # Panics
/// Unless `confidence` is strictly between 0 and 1.
#[track_caller]
pub fn t_critical(confidence: f64, degrees_of_freedom: u64) -> Option<f64> {
    check_confidence(confidence);
    (degrees_of_freedom > 0).then(|| StudentsT::ppf(0.5 + confidence / 2.0, degrees_of_freedom as f64))
}

/// The result of [`paired_difference`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct PairedDifference {
    /// The interval for the mean difference.
    pub interval: Interval,
    /// The mean difference over its standard error, or `None` if the differences do not vary.
    pub t_statistic: Option<f64>,
    /// The two-sided p value for a mean difference of 0, or `None` if the differences do not vary.
    pub p_value: Option<f64>,
}

/// Estimates the mean of `other[i] - base[i]`, or gives `None` with fewer than two pairs.
///
/// The two values of a pair may be correlated, as they are under common random numbers.
///
/// # Panics
/// If the slices differ in length, a value is not finite, or `confidence` is not strictly between 0 and 1.
#[track_caller]
pub fn paired_difference(base: &[f64], other: &[f64], confidence: f64) -> Option<PairedDifference> {
    let differences = Summary::from_iter(pairs(base, other).map(|(base, other)| other - base));
    let interval = differences.interval(confidence)?;
    let t_statistic = Some(interval.mean / differences.std_error()?).filter(|t| t.is_finite());
    let p_value = t_statistic.map(|t| 2.0 * StudentsT::cdf(-t.abs(), (interval.count - 1) as f64));
    Some(PairedDifference { interval, t_statistic, p_value })
}

/// Estimates the total of `numerators` over the total of `denominators`, with an interval by the delta method.
///
/// Each pair is one replication, such as its calls lost and its calls offered. Unlike the mean of each
/// replication's own ratio, this weighs every call alike. It is `None` with fewer than two pairs, or if the
/// denominators total 0.
///
/// # Panics
/// If the slices differ in length, a value is not finite, or `confidence` is not strictly between 0 and 1.
#[track_caller]
pub fn ratio_of_totals(numerators: &[f64], denominators: &[f64], confidence: f64) -> Option<Interval> {
    check_confidence(confidence);
    let (ratio, values) = linearize_ratio(&pairs(numerators, denominators).collect::<Vec<_>>())?;
    Interval::student(ratio, Summary::from_iter(&values).std_error()?, values.len() as u64, confidence)
}

/// The ratio of the totals of (numerator, denominator) pairs, and one value for each pair. The mean of
/// those values is the ratio, and by the delta method its variance is that of the ratio. `None` if the
/// denominators total 0.
#[track_caller]
pub(crate) fn linearize_ratio(fractions: &[(f64, f64)]) -> Option<(f64, Vec<f64>)> {
    let (mut numerators, mut denominators) = (Summary::new(), Summary::new());
    for &(numerator, denominator) in fractions {
        numerators.record(numerator);
        denominators.record(denominator);
    }
    let scale = denominators.mean()?;
    let ratio = Some(numerators.mean()? / scale).filter(|ratio| ratio.is_finite())?;
    // In this form a plain mean, whose denominators are all 1, keeps its values to the bit.
    let linearize =
        |&(numerator, denominator): &(f64, f64)| (numerator - ratio * (denominator - scale)) / scale;
    Some((ratio, fractions.iter().map(linearize).collect()))
}

#[track_caller]
fn pairs(a: &[f64], b: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    assert!(a.len() == b.len(), "cannot pair {} values with {}", a.len(), b.len());
    a.iter().copied().zip(b.iter().copied())
}

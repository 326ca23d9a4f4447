//! The interval of a pooled quantile, by Woodruff's method.
//!
//! The share of the observations beyond the quantile is a ratio of totals over independent sections.
//! Its confidence limits are mapped through the pooled quantile function.

use super::interval::{MeanDistribution, NoInterval, check_variation};
use super::pooled::Pooled;
use super::sample::{EMPTY, Fraction, QuantileFit, linearize_bounded};
use crate::stats::Quantiles;

/// The `probability`-quantile of `pool`, and the tail fraction of each of the `sections` that it was
/// merged from. `None` if `pool` is empty.
pub(super) fn fit_quantile(
    pool: &Pooled,
    sections: &[Option<Pooled>],
    probability: f64,
    confidence: f64,
) -> Option<(QuantileFit, Vec<Fraction>)> {
    let (value, buckets) = (read_quantile(pool, probability)?, list_buckets(pool));
    let total: f64 = buckets.iter().map(|bucket| bucket.1).sum();
    let find_bucket = |probability: f64| {
        let mut cumulative = 0.0;
        let reaches = |bucket: &(f64, f64)| {
            cumulative += bucket.1;
            cumulative / total >= probability
        };
        buckets.iter().position(reaches).unwrap_or(buckets.len() - 1)
    };
    let (min, max) = (read_quantile(pool, 0.0)?, read_quantile(pool, 1.0)?);
    let read_bucket = |index: usize| buckets[index].0.clamp(min, max);
    let relative_error = match pool {
        _ if min == max => 0.0,
        Pooled::TimeQuantiles(sketch) => sketch.relative_error(),
        _ => Quantiles::RELATIVE_ERROR,
    };

    // With and without the quantile's own bucket. The two differ much only for discrete values.
    let index = find_bucket(probability);
    let sections: Vec<_> =
        sections.iter().map(|it| it.as_ref().map(list_buckets).unwrap_or_default()).collect();
    let inclusive = Tail::new(&sections, |bucket| bucket >= buckets[index].0, confidence)?;
    let exclusive = Tail::new(&sections, |bucket| bucket > buckets[index].0, confidence)?;
    let (lower, upper) = (probability - inclusive.half_width, probability + exclusive.half_width);
    let (low_index, high_index) = (find_bucket(lower), find_bucket(upper));
    let (low, high) = (read_bucket(low_index), read_bucket(high_index));

    let share_error = (inclusive.half_width / probability).max(exclusive.half_width / (1.0 - probability));
    let scale_factor = compute_selection_factor(share_error, inclusive.observed_count);
    let half_width = if buckets.len() == 1 && min == max {
        Err(NoInterval::NoVariation)
    } else if lower <= 0.0 || upper >= 1.0 || inclusive.share <= inclusive.half_width || inclusive.is_rare {
        Err(NoInterval::TooFewEvents)
    } else {
        let compute_margin =
            |distance: f64, limit: f64| scale_factor * distance + relative_error * limit.abs();
        Ok(compute_margin(value - low, low).max(compute_margin(high - value, high)))
    };
    let tail = if exclusive.half_width > 0.0 { exclusive } else { inclusive };
    let spread = (read_bucket(index) - low).max(high - read_bucket(index));
    let slope = if tail.half_width > 0.0 { spread / tail.half_width } else { 0.0 };
    let neighbours = [index.saturating_sub(1).max(low_index), (index + 1).min(high_index)];
    let step = neighbours.map(|other| (read_bucket(other) - read_bucket(index)).abs());
    let resolution = (relative_error * value.abs()).max(step[0].max(step[1]) / 2.0);
    Some((QuantileFit { value, half_width, slope, resolution, scale_factor }, tail.fractions))
}

/// The factor on the half-width of a quantile whose tail share has the relative half-width `share_error`.
///
/// An interval is withheld once `share_error` reaches 1. Where most studies reach it, the others are those
/// that missed the large clusters of extreme values, so they underestimate both the quantile and its error.
/// A stricter limit would select them more strongly; this widens the intervals near the limit instead. The
/// weight is empirical, and `tests/coverage.rs` measures the result.
fn compute_selection_factor(share_error: f64, section_count: usize) -> f64 {
    const WEIGHT: f64 = 120.0;
    let error = share_error.min(1.0);
    1.0 + WEIGHT / section_count as f64 * error * error * error
}

/// The share of the weight that lies beyond a threshold.
struct Tail {
    /// By section.
    fractions: Vec<Fraction>,
    /// The number of sections that have observations.
    observed_count: usize,
    share: f64,
    half_width: f64,
    /// Whether too few sections reach the threshold.
    is_rare: bool,
}

impl Tail {
    fn new(sections: &[Vec<(f64, f64)>], is_beyond: impl Fn(f64) -> bool, confidence: f64) -> Option<Self> {
        let add = |(beyond, total): Fraction, &(value, weight): &(f64, f64)| {
            (if is_beyond(value) { beyond + weight } else { beyond }, total + weight)
        };
        let fractions: Vec<_> = sections.iter().map(|buckets| buckets.iter().fold(EMPTY, add)).collect();
        let observed: Vec<_> = fractions.iter().copied().filter(|&fraction| fraction != EMPTY).collect();
        let (share, values) = linearize_bounded(&observed)?;
        let half_width =
            MeanDistribution::from_sample_skewness(&values, values.len()).compute_half_width(confidence);
        let shares: Vec<_> = observed.iter().map(|(beyond, total)| beyond / total).collect();
        let is_rare = check_variation(&shares) == Err(NoInterval::TooFewEvents);
        Some(Self {
            fractions,
            observed_count: observed.len(),
            share,
            half_width: half_width.unwrap_or(f64::INFINITY),
            is_rare,
        })
    }
}

fn read_quantile(sketch: &Pooled, probability: f64) -> Option<f64> {
    match sketch {
        Pooled::Quantiles(sketch) => sketch.quantile(probability),
        Pooled::TimeQuantiles(sketch) => sketch.quantile(probability),
        Pooled::Histogram(_) | Pooled::Series(_) => None,
    }
}

/// The value and weight of each occupied bucket, in ascending order.
fn list_buckets(sketch: &Pooled) -> Vec<(f64, f64)> {
    match sketch {
        Pooled::Quantiles(sketch) => sketch.list_buckets(),
        Pooled::TimeQuantiles(sketch) => sketch.buckets().to_vec(),
        Pooled::Histogram(_) | Pooled::Series(_) => Vec::new(),
    }
}

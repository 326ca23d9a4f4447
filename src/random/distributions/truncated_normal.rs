//! The normal distribution within bounds, by rejection (C. P. Robert's proposals).

use rand::{Rng, RngExt};
use rand_distr::Distribution;

use super::parameters::Parameters;
use super::standard::{sample_exponential, sample_normal};

/// A normal distribution restricted to a range, as if values outside it were drawn again.
///
/// `mean` and `std_dev` are those of the normal before it is cut. A draw takes few tries on average wherever
/// the range lies, even far out in a tail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TruncatedNormal {
    min: f64,
    max: f64,
    /// The likeliest value: the mean, or the bound nearest to it.
    peak: f64,
    /// The standard deviation, negated if the range lies below the mean.
    step: f64,
    proposal: Proposal,
}

/// What to draw from before rejecting. Distances are in steps from the peak.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Proposal {
    /// For a wide range around the mean.
    Normal,
    /// For a range over which the density changes little. The mean is `gap` before the peak.
    Uniform { from: f64, width: f64, gap: f64 },
    /// For a tail.
    Exponential { scale: f64, width: f64 },
}

impl TruncatedNormal {
    /// Restricted to `min..=max`, where `min` may be −∞ and `max` may be ∞.
    ///
    /// Panics if `mean` or `std_dev` is not finite, `std_dev` is negative, `min > max`, or `std_dev` is 0 and
    /// the mean is outside the range.
    #[track_caller]
    pub fn new(mean: f64, std_dev: f64, min: f64, max: f64) -> Self {
        let check = Parameters("TruncatedNormal");
        check.finite("mean", mean);
        check.not_negative("std_dev", std_dev);
        check.require(min < f64::INFINITY, "min", min, "finite or -inf");
        check.require(max > f64::NEG_INFINITY, "max", max, "finite or inf");
        check.ordered(min, max);
        let peak = mean.clamp(min, max);
        if std_dev == 0.0 {
            let rule = format_args!("from min ({min:?}) to max ({max:?}) when std_dev is 0");
            check.require(peak == mean, "mean", mean, rule);
            return Self { min, max, peak, step: 0.0, proposal: Proposal::Normal };
        }
        let gap = check.finite("the distance to the range in std_devs", (peak - mean).abs() / std_dev);
        let width = (max - min) / std_dev;
        let proposal = if gap == 0.0 && width < std::f64::consts::TAU.sqrt() {
            Proposal::Uniform { from: (min - peak) / std_dev, width, gap }
        } else if gap == 0.0 {
            Proposal::Normal
        } else if width * (gap + width / 2.0) < 1.0 {
            Proposal::Uniform { from: 0.0, width, gap }
        } else {
            Proposal::Exponential { scale: 1.0 / (gap / 2.0 + libm::hypot(gap / 2.0, 1.0)), width }
        };
        Self { min, max, peak, step: if peak < mean { -std_dev } else { std_dev }, proposal }
    }

    /// Restricted to `min` and above. Panics as [`new`](Self::new) does.
    #[track_caller]
    pub fn at_least(mean: f64, std_dev: f64, min: f64) -> Self {
        Self::new(mean, std_dev, min, f64::INFINITY)
    }

    /// Restricted to `max` and below. Panics as [`new`](Self::new) does.
    #[track_caller]
    pub fn at_most(mean: f64, std_dev: f64, max: f64) -> Self {
        Self::new(mean, std_dev, f64::NEG_INFINITY, max)
    }
}

impl Distribution<f64> for TruncatedNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        // True with probability exp(-cost).
        let survives = |rng: &mut R, cost: f64| sample_exponential(rng) >= cost;
        loop {
            let (z, accepted) = match self.proposal {
                Proposal::Normal => {
                    let z = sample_normal(rng);
                    (z, (self.min..=self.max).contains(&(self.peak + self.step * z)))
                }
                Proposal::Uniform { from, width, gap } => {
                    let z = from + width * rng.random::<f64>();
                    (z, survives(rng, z * (gap + z / 2.0)))
                }
                Proposal::Exponential { scale, width } => {
                    let z = scale * sample_exponential(rng);
                    (z, z <= width && survives(rng, (z - scale).powi(2) / 2.0))
                }
            };
            if accepted {
                return (self.peak + self.step * z).clamp(self.min, self.max);
            }
        }
    }
}

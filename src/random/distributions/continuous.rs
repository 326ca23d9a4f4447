//! Continuous distributions with no upper bound.

use rand::Rng;
use rand_distr::Distribution;

use super::parameters::Parameters;
use super::standard::{StandardGamma, compute_power, sample_exponential, sample_normal};

/// The time between events that come at random at a steady rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exponential {
    mean: f64,
}

impl Exponential {
    /// With the given mean; 0 gives the constant 0. Panics if it is negative or not finite.
    #[inline]
    #[track_caller]
    pub fn mean(mean: f64) -> Self {
        Self { mean: Parameters("Exponential").not_negative("mean", mean) }
    }

    /// With `rate` events per unit of time. Panics unless it is finite and positive.
    #[inline]
    #[track_caller]
    pub fn rate(rate: f64) -> Self {
        Self::mean(1.0 / Parameters("Exponential").positive("rate", rate))
    }
}

impl Distribution<f64> for Exponential {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        sample_exponential(rng) * self.mean
    }
}

/// The bell curve. It can be negative, so for a duration use [`TruncatedNormal`](super::TruncatedNormal).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal {
    mean: f64,
    std_dev: f64,
}

impl Normal {
    /// From the mean and standard deviation. Panics if either is not finite or `std_dev` is negative.
    #[track_caller]
    pub fn new(mean: f64, std_dev: f64) -> Self {
        let check = Parameters("Normal");
        Self { mean: check.finite("mean", mean), std_dev: check.not_negative("std_dev", std_dev) }
    }
}

impl Distribution<f64> for Normal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.mean + self.std_dev * sample_normal(rng)
    }
}

/// A positive quantity with a long right tail, whose logarithm is normal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LogNormal {
    median: f64,
    sigma: f64,
}

impl LogNormal {
    /// From the mean and standard deviation of the values themselves, not of their logarithms.
    ///
    /// Panics if either is negative or not finite, or if the mean is 0 and `std_dev` is not.
    #[track_caller]
    pub fn mean_std_dev(mean: f64, std_dev: f64) -> Self {
        let relative_variance = Parameters("LogNormal").relative_variance(mean, std_dev);
        Self { median: mean / (1.0 + relative_variance).sqrt(), sigma: libm::log1p(relative_variance).sqrt() }
    }

    /// From the mean and standard deviation of the logarithm.
    ///
    /// Panics if `sigma` is negative, or if it, `mu` or `exp(mu)` is not finite.
    #[track_caller]
    pub fn mu_sigma(mu: f64, sigma: f64) -> Self {
        let check = Parameters("LogNormal");
        let median = check.finite("exp(mu)", libm::exp(check.finite("mu", mu)));
        Self { median, sigma: check.not_negative("sigma", sigma) }
    }
}

impl Distribution<f64> for LogNormal {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.median * libm::exp(self.sigma * sample_normal(rng))
    }
}

/// A positive quantity of any variability: shape 1 is exponential, and larger shapes vary less.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamma {
    scale: f64,
    /// The distribution at scale 1, or `None` for the constant 1.
    unit: Option<StandardGamma>,
}

impl Gamma {
    /// From the mean and standard deviation.
    ///
    /// Panics if either is negative or not finite, or if the mean is 0 and `std_dev` is not.
    #[track_caller]
    pub fn mean_std_dev(mean: f64, std_dev: f64) -> Self {
        let shape = 1.0 / Parameters("Gamma").relative_variance(mean, std_dev);
        if shape.is_finite() { Self::shape_mean(shape, mean) } else { Self { scale: mean, unit: None } }
    }

    /// From the shape and the mean. Panics unless both are finite, `shape > 0` and `mean >= 0`.
    #[track_caller]
    pub fn shape_mean(shape: f64, mean: f64) -> Self {
        let check = Parameters("Gamma");
        Self::shape_scale(shape, check.not_negative("mean", mean) / check.positive("shape", shape))
    }

    /// With mean `shape * scale`. Panics unless both are finite, `shape > 0` and `scale >= 0`.
    #[track_caller]
    pub fn shape_scale(shape: f64, scale: f64) -> Self {
        let check = Parameters("Gamma");
        let unit = StandardGamma::new(check.positive("shape", shape));
        Self { scale: check.not_negative("scale", scale), unit: Some(unit) }
    }
}

impl Distribution<f64> for Gamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.scale * self.unit.as_ref().map_or(1.0, |unit| unit.sample(rng))
    }
}

/// The total of several exponential phases of equal mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Erlang(Gamma);

impl Erlang {
    /// With `mean` as the mean of the total, not of one phase.
    ///
    /// Panics if there are no phases, or the mean is negative or not finite.
    #[track_caller]
    pub fn new(phases: u32, mean: f64) -> Self {
        let check = Parameters("Erlang");
        let shape = check.require(phases > 0, "phases", phases.into(), "at least 1");
        Self(Gamma::shape_mean(shape, check.not_negative("mean", mean)))
    }
}

impl Distribution<f64> for Erlang {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.0.sample(rng)
    }
}

/// A time to failure: the risk falls with age for a shape below 1, and rises for one above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weibull {
    inverse_shape: f64,
    scale: f64,
}

impl Weibull {
    /// From the shape and the scale. Panics unless both are finite, `shape > 0` and `scale >= 0`.
    #[track_caller]
    pub fn shape_scale(shape: f64, scale: f64) -> Self {
        let check = Parameters("Weibull");
        Self {
            inverse_shape: 1.0 / check.positive("shape", shape),
            scale: check.not_negative("scale", scale),
        }
    }
}

impl Distribution<f64> for Weibull {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.scale * compute_power(sample_exponential(rng), self.inverse_shape)
    }
}

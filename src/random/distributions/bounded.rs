//! Continuous distributions between a minimum and a maximum.

use rand::{Rng, RngExt};
use rand_distr::Distribution;

use super::parameters::Parameters;
use super::standard::StandardBeta;

/// Any value between two bounds, all equally likely.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniform {
    min: f64,
    width: f64,
}

impl Uniform {
    /// Uniform from `min` to `max`. Panics unless both are finite and `min <= max`.
    #[track_caller]
    pub fn new(min: f64, max: f64) -> Self {
        Self { min, width: Parameters("Uniform").range(min, max) }
    }
}

impl Distribution<f64> for Uniform {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.min + self.width * rng.random::<f64>()
    }
}

/// A three-point estimate with straight sides. Its mean is (min + mode + max) / 3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangular(rand_distr::Triangular<f64>);

impl Triangular {
    /// From the least, likeliest and greatest value. Panics unless they are finite and in that order.
    #[track_caller]
    pub fn new(min: f64, mode: f64, max: f64) -> Self {
        let check = Parameters("Triangular");
        check.range_with_mode(min, mode, max);
        Self(check.built(rand_distr::Triangular::new(min, max, mode)))
    }
}

impl Distribution<f64> for Triangular {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.0.sample(rng)
    }
}

/// A smooth three-point estimate (beta-PERT). Its mean is (min + 4 mode + max) / 6.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pert {
    min: f64,
    width: f64,
    unit: StandardBeta,
}

impl Pert {
    /// From the least, likeliest and greatest value. Panics unless they are finite and in that order.
    #[track_caller]
    pub fn new(min: f64, mode: f64, max: f64) -> Self {
        let check = Parameters("Pert");
        let width = check.range_with_mode(min, mode, max);
        let unit_mode = if width > 0.0 { (mode - min) / width } else { 0.5 };
        Self { min, width, unit: StandardBeta::new(1.0 + 4.0 * unit_mode, 1.0 + 4.0 * (1.0 - unit_mode)) }
    }
}

impl Distribution<f64> for Pert {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        self.min + self.width * self.unit.sample(rng)
    }
}

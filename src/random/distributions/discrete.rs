//! Counts, chances and choices.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};
use rand_distr::Distribution;

use super::parameters::Parameters;

/// Always the same number, for where a distribution is expected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constant(f64);

impl Constant {
    /// The given value. Panics unless it is finite.
    #[track_caller]
    pub fn new(value: f64) -> Self {
        Self(Parameters("Constant").finite("value", value))
    }
}

impl Distribution<f64> for Constant {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, _: &mut R) -> f64 {
        self.0
    }
}

/// The number of events in a period when they come at random.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Poisson(Option<rand_distr::Poisson<f64>>);

impl Poisson {
    /// With the given mean; 0 gives the constant 0. Panics unless it is from 0 to 10¹⁵.
    #[track_caller]
    pub fn mean(mean: f64) -> Self {
        let check = Parameters("Poisson");
        // Counts are drawn as floats, which skip whole numbers not far above this.
        check.require((0.0..=1e15).contains(&mean), "mean", mean, "from 0 to 1e15");
        Self(if mean > 0.0 { Some(check.built(rand_distr::Poisson::new(mean))) } else { None })
    }
}

impl Distribution<u64> for Poisson {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> u64 {
        self.0.as_ref().map_or(0, |poisson| poisson.sample(rng) as u64)
    }
}

/// Whether something happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernoulli(f64);

impl Bernoulli {
    /// True with the given probability: never at 0, always at 1. Panics outside that range.
    #[inline]
    #[track_caller]
    pub fn new(probability: f64) -> Self {
        let valid = (0.0..=1.0).contains(&probability);
        Self(Parameters("Bernoulli").require(valid, "probability", probability, "from 0 to 1"))
    }
}

impl Distribution<bool> for Bernoulli {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> bool {
        // One draw even at probability 1, so that later draws stay in step across scenarios.
        rng.random::<f64>() < self.0
    }
}

/// One of several values, each with a chance in proportion to its weight.
///
/// ```
/// let triage = jsim::random::Choice::new([("minor", 88.0), ("trauma", 12.0)]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Choice<T> {
    values: Vec<T>,
    index: WeightedIndex<f64>,
}

impl<T> Choice<T> {
    /// From (value, weight) pairs. The weights need not sum to 1, and a value of weight 0 is never chosen.
    ///
    /// Panics if a weight is negative or not finite, or if none is positive.
    #[track_caller]
    pub fn new(options: impl IntoIterator<Item = (T, f64)>) -> Self {
        let check = Parameters("Choice");
        let (values, weights): (Vec<T>, Vec<f64>) = options.into_iter().unzip();
        check.not_empty("options", &values);
        for &weight in &weights {
            check.not_negative("each weight", weight);
        }
        check.positive("the total weight", weights.iter().sum());
        Self { values, index: check.built(WeightedIndex::new(weights)) }
    }

    /// Among equally likely values. Panics if there are none.
    #[track_caller]
    pub fn uniform(values: impl IntoIterator<Item = T>) -> Self {
        Self::new(values.into_iter().map(|value| (value, 1.0)))
    }
}

impl<T: Clone> Distribution<T> for Choice<T> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> T {
        self.values[self.index.sample(rng)].clone()
    }
}

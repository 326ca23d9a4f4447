//! Sampling from measured data.

use std::borrow::Borrow;
use std::sync::Arc;

use rand::{Rng, RngExt};
use rand_distr::Distribution;

use super::parameters::Parameters;

/// The distribution of a set of measurements. Clones share the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Empirical {
    sorted: Arc<[f64]>,
    interpolates: bool,
}

impl Empirical {
    /// Gives one of the measurements, each equally likely. Panics if there are none or one is not finite.
    #[track_caller]
    pub fn resample(data: impl IntoIterator<Item = impl Borrow<f64>>) -> Self {
        let check = Parameters("Empirical");
        let mut sorted = Vec::new();
        for value in data {
            sorted.push(check.finite("each value", *value.borrow()));
        }
        check.not_empty("data", &sorted);
        sorted.sort_unstable_by(f64::total_cmp);
        check.range(sorted[0], sorted[sorted.len() - 1]);
        Self { sorted: sorted.into(), interpolates: false }
    }

    /// Gives values between the measurements too, with the mean and the range of the data.
    ///
    /// Of `n` measurements, each gap between neighbours has probability `1 / n`, and the least and the
    /// greatest have `1 / 2n` each. Panics if there are no measurements or one is not finite.
    #[track_caller]
    pub fn interpolate(data: impl IntoIterator<Item = impl Borrow<f64>>) -> Self {
        Self { interpolates: true, ..Self::resample(data) }
    }
}

impl Distribution<f64> for Empirical {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let position = rng.random::<f64>() * self.sorted.len() as f64;
        if !self.interpolates {
            return self.sorted[position as usize];
        }
        // Each measurement lies at the middle of its share of the probability (Hazen's plotting positions).
        let position = (position - 0.5).max(0.0);
        let index = position as usize;
        let lower = self.sorted[index];
        self.sorted.get(index + 1).map_or(lower, |upper| lower + (upper - lower) * (position - index as f64))
    }
}

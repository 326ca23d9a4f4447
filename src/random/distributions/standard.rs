//! Standard variates whose bits do not depend on the CPU.
//!
//! The system's `ln`, `exp` and `pow` round differently with and without FMA instructions. `rand_distr` calls
//! them in the tails of its ziggurats, and everywhere once any crate enables `num-traits/std`. Here each
//! function that contributes bits to a value comes from `libm`.

use std::f64::consts::LN_2;

use rand::distr::{Open01, StandardUniform};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1, StandardNormal};

use super::replay::{RecordingRng, ReplayRng};

/// Where the tails of the 256-layer ziggurats of Marsaglia and Tsang (2000) begin.
const EXPONENTIAL_TAIL_START: f64 = 7.697_117_470_131_05;
const NORMAL_TAIL_START: f64 = 3.654_152_885_361_009;

/// Samples the exponential distribution with mean 1.
#[inline(always)]
pub(super) fn sample_exponential<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    let mut recorder = RecordingRng::new(rng);
    let value: f64 = Exp1.sample(&mut recorder);
    if recorder.word_count > 1 && value > EXPONENTIAL_TAIL_START {
        return EXPONENTIAL_TAIL_START - compute_uniform_log(recorder.words[1], StandardUniform);
    }
    value
}

/// Samples the normal distribution with mean 0 and variance 1.
#[inline(always)]
pub(super) fn sample_normal<R: Rng + ?Sized>(rng: &mut R) -> f64 {
    // 99% of draws take one word. Recording would keep their generator out of registers.
    let word = rng.next_u64();
    let mut trial = ReplayRng::from_word(word);
    let value = StandardNormal.sample(&mut trial);
    if trial.rng.is_used { resample_normal(word, rng) } else { value }
}

#[cold]
#[inline(never)]
fn resample_normal<R: Rng + ?Sized>(first_word: u64, rng: &mut R) -> f64 {
    let mut recorder = RecordingRng::new(ReplayRng { first_word: Some(first_word), rng });
    let value: f64 = StandardNormal.sample(&mut recorder);
    if value.abs() > NORMAL_TAIL_START {
        // The last word only decided acceptance; the one before it gave the value.
        let excess = -compute_uniform_log(recorder.words[0], Open01) / NORMAL_TAIL_START;
        return (NORMAL_TAIL_START + excess).copysign(value);
    }
    value
}

/// Computes `base` to the power of `exponent`, for `base >= 0` and `exponent > 0`, in less work than
/// `libm::pow`. The relative error is about `ln(result)` ulps.
#[inline]
pub(super) fn compute_power(base: f64, exponent: f64) -> f64 {
    libm::exp(libm::log(base) * exponent)
}

/// Computes the logarithm of the variate that `uniform` makes of `word`.
#[cold]
#[inline(never)]
fn compute_uniform_log(word: u64, uniform: impl Distribution<f64>) -> f64 {
    libm::log(uniform.sample(&mut ReplayRng::from_word(word)))
}

/// The gamma distribution with scale 1, by the rejection method of Marsaglia and Tsang (2000).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StandardGamma {
    shape: f64,
    /// The constants `d` and `c` of the method; for a shape below 1, those of `shape + 1`.
    offset: f64,
    slope: f64,
}

impl StandardGamma {
    /// `shape` must be finite and positive.
    pub fn new(shape: f64) -> Self {
        let offset = if shape < 1.0 { shape + 1.0 } else { shape } - 1.0 / 3.0;
        Self { shape, offset, slope: 1.0 / (9.0 * offset).sqrt() }
    }
}

impl Distribution<f64> for StandardGamma {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        if self.shape == 1.0 {
            return sample_exponential(rng);
        }
        let factor = if self.shape < 1.0 { compute_power(rng.sample(Open01), 1.0 / self.shape) } else { 1.0 };
        loop {
            let normal = sample_normal(rng);
            let root = 1.0 + self.slope * normal;
            if root > 0.0 {
                let (square, cube) = (normal * normal, root * root * root);
                let uniform: f64 = rng.sample(Open01);
                let log_bound = || square / 2.0 + self.offset * (1.0 - cube + libm::log(cube));
                if uniform < 1.0 - 0.0331 * square * square || libm::log(uniform) < log_bound() {
                    return cube * factor * self.offset;
                }
            }
        }
    }
}

/// The beta distribution, by rejection from a log-logistic proposal for the odds (Cheng, 1978).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StandardBeta {
    /// The shape parameters, exchanged if `is_mirrored`.
    shapes: (f64, f64),
    is_mirrored: bool,
    proposal_scale: f64,
}

impl StandardBeta {
    /// Both shapes must be finite and at least 1.
    pub fn new(alpha: f64, beta: f64) -> Self {
        let sum = alpha + beta;
        let (proposal_scale, is_mirrored) = if alpha.min(beta) > 1.0 {
            (((sum - 2.0) / (2.0 * alpha * beta - sum)).sqrt(), alpha >= beta)
        } else {
            (1.0, alpha < beta)
        };
        Self { shapes: if is_mirrored { (beta, alpha) } else { (alpha, beta) }, is_mirrored, proposal_scale }
    }
}

impl Distribution<f64> for StandardBeta {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        const ONE_PLUS_LN_5: f64 = 2.609_437_912_434_100_5;
        let (first, second) = self.shapes;
        let sum = first + second;
        loop {
            let uniform: f64 = rng.sample(Open01);
            let threshold = uniform * uniform * rng.sample::<f64, _>(Open01);
            let logit = libm::log(uniform / (1.0 - uniform));
            let weight = first * libm::exp(self.proposal_scale * logit);
            let linear_term = (first * self.proposal_scale + 1.0) * logit - 2.0 * LN_2;
            // The squeeze replaces both logarithms of the exact test by their tangents.
            if linear_term + first - weight + ONE_PLUS_LN_5 >= 5.0 * threshold
                || linear_term + sum * libm::log(sum / (second + weight)) >= libm::log(threshold)
            {
                return if self.is_mirrored { second } else { weight } / (second + weight);
            }
        }
    }
}

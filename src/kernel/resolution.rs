//! Detects that the clock has become too coarse for the model's delays.
//!
//! A delay of less than about 1,000 units in the last place of the clock takes a slow path, which samples its
//! rounding error. Whole-number times have none, and a rare tiny delay is negligible beside the time that passes.

use std::cell::Cell;

use super::{Error, World};

/// A delay is short if it is less than this fraction of the clock.
const SHORT_DELAY_RATIO: f64 = 1024.0 * f64::EPSILON;
const SAMPLE_SIZE: u32 = 64;
/// The largest rounding error, relative both to the sampled delays and to the time that they span.
const MAX_RELATIVE_ERROR: f64 = 1e-3;

#[derive(Clone, Copy, Default)]
struct Sample {
    count: u32,
    start: f64,
    delay_sum: f64,
    min_delay: f64,
    error_sum: f64,
    /// The time and the causal depth of the latest delay. Delays that share both are sampled once.
    latest: (f64, u32),
}

#[derive(Default)]
pub(super) struct RoundingErrors(Cell<Sample>);

impl World {
    /// Whether `time` is so far after the current time that its rounding error is negligible.
    #[inline(always)]
    pub(crate) fn is_well_ahead(&self, time: f64) -> bool {
        time > self.now() * (1.0 + SHORT_DELAY_RATIO)
    }

    /// Fails the run if short delays, of which this one ends at `time`, are rounded too much.
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub(crate) fn sample_rounding_error(&self, time: f64, delay: f64) {
        let (now, mut sample) = (self.now(), self.rounding_errors.0.get());
        let position = (now, self.depth.get());
        if delay <= 0.0 || delay.is_nan() || sample.latest == position {
            return;
        }
        if sample.count == 0 {
            (sample.start, sample.min_delay) = (now, delay);
        }
        sample.count += 1;
        sample.delay_sum += delay;
        sample.min_delay = sample.min_delay.min(delay);
        sample.error_sum += (time - now - delay).abs();
        sample.latest = position;
        let is_complete = sample.count == SAMPLE_SIZE;
        self.rounding_errors.0.set(if is_complete { Sample::default() } else { sample });
        if is_complete && sample.error_sum > MAX_RELATIVE_ERROR * sample.delay_sum.max(now - sample.start) {
            let delay = sample.min_delay;
            self.raise(Error::ClockResolution { time: now, resolution: now.next_up() - now, delay });
        }
    }
}

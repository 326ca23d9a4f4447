//! Quantiles of observations: exact from a slice, or approximate in bounded memory.

use std::fmt;

use sketches_ddsketch::{Config, DDSketch};

use super::checks::{MAX_MAGNITUDE, check_probability, check_value};
#[cfg(feature = "experiment")]
use super::{InvalidData, sketch_layout::SketchLayout};

/// The exact `p`-quantile of `values`, or `None` if there are none.
///
/// It interpolates between neighbouring values as R and NumPy do by default (type 7).
///
/// ```
/// assert_eq!(jsim::stats::quantile(&[4.0, 1.0, 2.0, 3.0], 0.5), Some(2.5));
/// ```
///
/// # Panics
/// Unless `p` is from 0 to 1, or if a value is NaN or beyond [`MAX_MAGNITUDE`].
#[track_caller]
pub fn quantile(values: &[f64], p: f64) -> Option<f64> {
    for &value in values {
        check_value(value);
    }
    let mut values = values.to_vec();
    between_ranks(values.len(), p, |rank| Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1))
}

/// The type 7 quantile of `count` values, given the value at each rank from 0.
#[track_caller]
fn between_ranks(count: usize, p: f64, mut at_rank: impl FnMut(usize) -> Option<f64>) -> Option<f64> {
    check_probability(p);
    let position = count.checked_sub(1)? as f64 * p;
    let (below, above) = (at_rank(position as usize)?, at_rank(position.ceil() as usize)?);
    Some(below + (above - below) * position.fract())
}

/// Approximate quantiles of any number of observations, in bounded memory (a DDSketch).
///
/// The answer does not depend on the order of recording or merging.
///
/// ```
/// let mut waits = jsim::stats::Quantiles::new();
/// (0..=1000).for_each(|wait| waits.record(f64::from(wait)));
/// assert!((waits.quantile(0.9).unwrap() - 900.0).abs() <= 9.0);
/// ```
#[derive(Clone, Default)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub struct Quantiles {
    /// `None` while empty: an empty sketch holds infinities, which JSON cannot. The box keeps every
    /// figure of a report small.
    sketch: Option<Box<DDSketch>>,
}

impl Quantiles {
    /// The bound on a quantile's error, as a fraction of the observations that it lies between.
    /// Zero, the minimum and the maximum are exact.
    pub const RELATIVE_ERROR: f64 = 0.01;

    /// Quantiles of no observations.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an observation.
    ///
    /// # Panics
    /// If `x` is NaN or beyond [`MAX_MAGNITUDE`].
    #[track_caller]
    pub fn record(&mut self, x: f64) {
        self.record_repeated(x, 1);
    }

    /// Adds `count` observations that are all `x`.
    #[track_caller]
    pub fn record_repeated(&mut self, x: f64, count: u64) {
        check_value(x);
        if count > 0 {
            self.sketch.get_or_insert_with(empty_sketch).add_with_count(x, count);
        }
    }

    /// Adds all the observations of `other`.
    pub fn merge(&mut self, other: &Self) {
        if let Some(theirs) = &other.sketch {
            self.sketch
                .get_or_insert_with(empty_sketch)
                .merge(theirs)
                .expect("all sketches are set up alike");
        }
    }

    /// The number of observations.
    pub fn count(&self) -> u64 {
        self.sketch.as_ref().map_or(0, |sketch| sketch.count() as u64)
    }

    /// The exact [`quantile`] to within [`RELATIVE_ERROR`](Self::RELATIVE_ERROR), or `None` without
    /// observations.
    ///
    /// # Panics
    /// Unless `p` is from 0 to 1.
    #[track_caller]
    pub fn quantile(&self, p: f64) -> Option<f64> {
        let count = self.count() as usize;
        between_ranks(count, p, |rank| {
            let sketch = self.sketch.as_ref()?;
            // The sketch rounds down to a rank, so aim half a rank above it.
            let aim = if rank == 0 { 0.0 } else { ((rank as f64 + 0.5) / (count - 1) as f64).min(1.0) };
            Some(sketch.quantile(aim).ok()??.clamp(sketch.min()?, sketch.max()?))
        })
    }
}

#[cfg(feature = "experiment")]
impl Quantiles {
    /// The representative value and count of each occupied bucket, in ascending order.
    pub(crate) fn list_buckets(&self) -> Vec<(f64, f64)> {
        let layout = self.sketch.as_deref().and_then(|sketch| SketchLayout::read(sketch).ok());
        layout.map(|layout| layout.list_buckets()).unwrap_or_default()
    }

    /// Checks a deserialised value.
    pub(crate) fn validate(&self) -> Result<(), InvalidData> {
        self.sketch.as_deref().map_or(Ok(()), |sketch| SketchLayout::read(sketch)?.validate(create_config()))
    }
}

fn empty_sketch() -> Box<DDSketch> {
    Box::new(DDSketch::new(create_config()))
}

fn create_config() -> Config {
    // Buckets are allocated as needed. This many span every magnitude, so none is ever collapsed.
    const MAX_BUCKETS: u32 = 1 << 15;
    // A little tighter than stated, to leave room for rounding.
    let error = 0.99 * Quantiles::RELATIVE_ERROR;
    Config::new(error, MAX_BUCKETS, 1.0 / MAX_MAGNITUDE)
}

impl fmt::Debug for Quantiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Quantiles")
            .field("count", &self.count())
            .field("quartiles", &[0.0, 0.25, 0.5, 0.75, 1.0].map(|p| self.quantile(p)))
            .finish()
    }
}

//! The arithmetic behind both kinds of summary.

use super::checks::{MAX_MAGNITUDE, check_value};

/// Folds into independent sets of accumulators, which the compiler may keep in vector registers.
#[inline(always)]
fn fold_in_lanes<const N: usize>(
    values: &[f64],
    start: [f64; N],
    step: impl Fn([f64; N], f64) -> [f64; N],
) -> [[f64; 4]; N] {
    let mut lanes = start.map(|start| [start; 4]);
    let add = |lanes: &mut [[f64; 4]; N], lane: usize, value| {
        let next = step(lanes.map(|accumulator| accumulator[lane]), value);
        lanes.iter_mut().zip(next).for_each(|(accumulator, next)| accumulator[lane] = next);
    };
    let (groups, rest) = values.as_chunks::<4>();
    groups.iter().for_each(|group| (0..4).for_each(|lane| add(&mut lanes, lane, group[lane])));
    // Opaque, or what is done with the lanes afterwards would decide how they are paired.
    std::hint::black_box(&mut lanes);
    rest.iter().for_each(|&value| add(&mut lanes, 0, value));
    lanes
}

/// Summing in blocks keeps rounding error small over billions of observations.
pub(super) const LONGEST_BLOCK: u64 = 1024;

/// Weighted sums of deviations from a centre.
///
/// Adding to them needs no division. Little is lost to cancellation as long as the weight added since the
/// centre was last the mean does not exceed the weight there was then; owners recentre to keep it so.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moments {
    pub weight: f64,
    pub centre: f64,
    pub sums: Sums,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Sums {
    /// Kept apart from the deviations so that totals of whole numbers are exact.
    pub values: f64,
    deviations: f64,
    squares: f64,
}

impl Sums {
    #[inline]
    pub fn add(&mut self, value: f64, weight: f64, centre: f64) {
        let deviation = value - centre;
        let weighted = deviation * weight;
        self.values += value * weight;
        self.deviations += weighted;
        self.squares += weighted * deviation;
    }
}

impl Moments {
    pub fn single(value: f64, weight: f64) -> Self {
        Self { weight, centre: value, sums: Sums { values: value * weight, ..Sums::default() } }
    }

    /// The moments and extremes of unweighted values, in two passes that vectorise.
    #[track_caller]
    pub fn of(values: &[f64]) -> Option<(Self, Extremes)> {
        let weight = values.len() as f64;
        let [sums, lows, highs] =
            fold_in_lanes(values, [0.0, f64::MAX, f64::MIN], |[sum, low, high], value| {
                [sum + value, if low < value { low } else { value }, if high > value { high } else { value }]
            });
        let (total, mut extremes) = (sums.iter().sum::<f64>(), Extremes::default());
        lows.into_iter().zip(highs).for_each(|(low, high)| extremes.widen(low, high));
        if total.is_nan() || extremes.min.min(extremes.minus_max) < -MAX_MAGNITUDE {
            values.iter().for_each(|&value| check_value(value));
        }
        let centre = extremes.confine(total / weight)?;
        let [deviations, squares] = fold_in_lanes(values, [0.0; 2], |[deviations, squares], value| {
            [deviations + (value - centre), squares + (value - centre) * (value - centre)]
        })
        .map(|lanes| lanes.iter().sum());
        Some((Self { weight, centre, sums: Sums { values: total, deviations, squares } }, extremes))
    }

    /// Adds sums that were taken about the same centre.
    pub fn plus(mut self, weight: f64, sums: Sums) -> Self {
        self.weight += weight;
        self.sums.values += sums.values;
        self.sums.deviations += sums.deviations;
        self.sums.squares += sums.squares;
        self
    }

    /// Both together, centred on their joint mean.
    pub fn merged(self, other: Self) -> Self {
        let (heavy, light) = if self.weight >= other.weight { (self, other) } else { (other, self) };
        if heavy.weight == 0.0 {
            return heavy;
        }
        let deviations = heavy.sums.deviations + light.about(heavy.centre).sums.deviations;
        let centre = heavy.centre + deviations / (heavy.weight + light.weight);
        heavy.about(centre).plus(light.weight, light.about(centre).sums)
    }

    /// The sum of weighted squared deviations from the mean. The weight must be positive.
    pub fn spread(&self) -> f64 {
        let Sums { deviations, squares, .. } = self.sums;
        (squares - deviations * (deviations / self.weight)).max(0.0)
    }

    fn about(mut self, centre: f64) -> Self {
        let step = centre - self.centre;
        let deviations = self.sums.deviations - step * self.weight;
        self.sums.squares -= step * (self.sums.deviations + deviations);
        self.sums.deviations = deviations;
        self.centre = centre;
        self
    }
}

/// The least and greatest value seen. Empty while `min > max`, with finite bounds so that JSON can hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "experiment", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Extremes {
    min: f64,
    /// Negated so that one vector instruction updates both.
    minus_max: f64,
}

impl Default for Extremes {
    fn default() -> Self {
        Self { min: f64::MAX, minus_max: f64::MAX }
    }
}

impl Extremes {
    /// Plain selects compile to one instruction each; `f64::min` also has to handle NaN.
    #[inline]
    pub fn widen(&mut self, low: f64, high: f64) {
        self.min = if self.min < low { self.min } else { low };
        self.minus_max = if self.minus_max < -high { self.minus_max } else { -high };
    }

    pub fn merge(&mut self, other: &Self) {
        self.widen(other.min, -other.minus_max);
    }

    pub fn min(&self) -> Option<f64> {
        (self.min <= -self.minus_max).then_some(self.min)
    }

    pub fn max(&self) -> Option<f64> {
        (self.min <= -self.minus_max).then_some(-self.minus_max)
    }

    /// Keeps rounding from taking an estimate outside the data, which makes it exact for constant data.
    pub fn confine(&self, estimate: f64) -> Option<f64> {
        Some(estimate.clamp(self.min()?, -self.minus_max))
    }
}

//! The private fields of a DDSketch, read through its serde form: its API exposes no buckets.

use serde::Deserialize;
use sketches_ddsketch::{Config, DDSketch};

use super::checks::{InvalidData, MAX_COUNT, MAX_MAGNITUDE};

#[derive(Deserialize)]
pub(super) struct SketchLayout {
    config: Config,
    store: Store,
    negative_store: Store,
    min: f64,
    max: f64,
    zero_count: u64,
}

/// The counts of one sign. `bins[i]` belongs to the key `offset + i`.
#[derive(Deserialize)]
struct Store {
    bins: Vec<u64>,
    count: u64,
    min_key: i32,
    max_key: i32,
    offset: i32,
    bin_limit: usize,
    is_collapsed: bool,
}

impl SketchLayout {
    /// Fails if an extreme is not finite, which JSON cannot represent.
    pub(super) fn read(sketch: &DDSketch) -> Result<Self, InvalidData> {
        serde_json::to_value(sketch).and_then(serde_json::from_value).map_err(|_| InvalidData::Range)
    }

    /// The representative value and count of each occupied bucket, in ascending order.
    pub(super) fn list_buckets(&self) -> Vec<(f64, f64)> {
        let bucket = |sign: f64| move |(key, count)| (sign * self.config.value(key as i32), count as f64);
        let zero = (self.zero_count > 0).then_some((0.0, self.zero_count as f64));
        let negative = self.negative_store.iter_occupied().rev().map(bucket(-1.0));
        negative.chain(zero).chain(self.store.iter_occupied().map(bucket(1.0))).collect()
    }

    /// Checks the invariants that merging and reading a sketch rely on.
    pub(super) fn validate(&self, expected: Config) -> Result<(), InvalidData> {
        if self.config != expected {
            return Err(InvalidData::SketchSettings);
        }
        if !(-MAX_MAGNITUDE <= self.min && self.min <= self.max && self.max <= MAX_MAGNITUDE) {
            return Err(InvalidData::Range);
        }
        let stores = [&self.store, &self.negative_store];
        let is_valid = self.zero_count <= MAX_COUNT && stores.iter().all(|store| store.is_valid(expected));
        is_valid.then_some(()).ok_or(InvalidData::Buckets)
    }
}

impl Store {
    fn iter_occupied(&self) -> impl DoubleEndedIterator<Item = (i64, u64)> {
        let bins = self.bins.iter().enumerate().filter(|(_, count)| **count > 0);
        bins.map(|(index, &count)| (i64::from(self.offset) + index as i64, count))
    }

    fn is_valid(&self, config: Config) -> bool {
        if self.is_collapsed || self.bin_limit != config.max_num_bins as usize || self.count > MAX_COUNT {
            return false;
        }
        if self.bins.is_empty() {
            return (self.count, self.min_key, self.max_key) == (0, i32::MAX, i32::MIN);
        }
        let total = self.bins.iter().fold(0_u64, |total, &count| total.saturating_add(count));
        let keys = self.iter_occupied().map(|(key, _)| key);
        let key_range = keys.fold((i64::MAX, i64::MIN), |(low, high), key| (low.min(key), high.max(key)));
        total == self.count
            && self.bins.len() <= self.bin_limit
            && key_range == (self.min_key.into(), self.max_key.into())
            && config.key(config.min_possible()) <= self.min_key
            && self.max_key <= config.key(MAX_MAGNITUDE)
    }
}

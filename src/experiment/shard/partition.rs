//! The division of a study's jobs into shards.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::experiment::Error;
use crate::experiment::design::validation::check_range;

/// One of so many equal shares of a study's runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    /// The most shards that a study can have.
    pub const MAX_COUNT: u32 = 1_000_000;

    /// Shard `index`, counted from 0, of `count`.
    pub fn new(index: u32, count: u32) -> Result<Self, Error> {
        check_range("the number of shards", count.into(), 1, Self::MAX_COUNT.into())?;
        check_range("shards count from 0, so the index", index.into(), 0, u64::from(count) - 1)?;
        Ok(Self { index, count })
    }

    /// Which share this is, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many shares there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// This shard's contiguous range of `total` jobs.
    pub(super) fn jobs(self, total: u64) -> Range<u64> {
        let boundary = |index: u32| (u128::from(total) * u128::from(index) / u128::from(self.count)) as u64;
        boundary(self.index)..boundary(self.index + 1)
    }

    pub(super) fn file_name(self) -> String {
        format!("shard-{:0width$}-of-{}.jsonl", self.index, self.count, width = self.count.to_string().len())
    }

    /// Only the exact name counts, so a copy such as `shard-1-of-4 (1).jsonl` is never merged as well.
    pub(super) fn from_file_name(name: &str) -> Option<Self> {
        let (index, count) = name.strip_prefix("shard-")?.strip_suffix(".jsonl")?.split_once("-of-")?;
        Self::new(index.parse().ok()?, count.parse().ok()?).ok().filter(|shard| shard.file_name() == name)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

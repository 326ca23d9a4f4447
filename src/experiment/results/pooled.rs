//! The statistics that are pooled over replications instead of being averaged.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Figure;
use crate::stats::{Histogram, InvalidData, MergeError, Quantiles, Series, TimeQuantiles};

/// Replication `r` is also merged into section `r % MAX_SECTIONS` of each quantile sketch. The sections
/// are the independent units behind a quantile's interval, and their number bounds the memory.
pub(crate) const MAX_SECTIONS: usize = 40;

/// A histogram, quantiles or a series, over all replications of a scenario.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooled {
    /// Observations, or time, by bin.
    Histogram(Histogram),
    /// The quantiles of observations.
    Quantiles(Quantiles),
    /// The quantiles of a value over time.
    TimeQuantiles(TimeQuantiles),
    /// Periodic samples, with one summary over the replications at each tick.
    Series(Series),
}

impl Pooled {
    pub(crate) fn of(figure: &Figure) -> Option<Self> {
        match figure {
            Figure::Histogram(it) => Some(Self::Histogram(it.clone())),
            Figure::Quantiles(it) => Some(Self::Quantiles(it.clone())),
            Figure::TimeQuantiles(it) => Some(Self::TimeQuantiles(it.clone())),
            Figure::Series(it) => Some(Self::Series(it.clone())),
            _ => None,
        }
    }

    /// Checks a deserialised value, so that merging and reading it cannot panic.
    pub(crate) fn validate(&self) -> Result<(), InvalidData> {
        match self {
            Self::Histogram(it) => it.validate(),
            Self::Quantiles(it) => it.validate(),
            Self::TimeQuantiles(it) => it.validate(),
            Self::Series(it) => it.validate(),
        }
    }

    fn is_sketch(&self) -> bool {
        matches!(self, Self::Quantiles(_) | Self::TimeQuantiles(_))
    }

    fn kind(&self) -> u8 {
        match self {
            Self::Histogram(_) => 0,
            Self::Quantiles(_) => 1,
            Self::TimeQuantiles(_) => 2,
            Self::Series(_) => 3,
        }
    }

    fn merge(&mut self, more: &Self) -> Result<(), MergeError> {
        match (self, more) {
            (Self::Histogram(pooled), Self::Histogram(more)) => pooled.merge(more)?,
            (Self::Quantiles(pooled), Self::Quantiles(more)) => pooled.merge(more),
            (Self::TimeQuantiles(pooled), Self::TimeQuantiles(more)) => pooled.merge(more),
            (Self::Series(pooled), Self::Series(more)) => pooled.merge(more)?,
            _ => unreachable!("each kind has its own pool"),
        }
        Ok(())
    }
}

/// The pools of one scenario, by name and kind: a tally's histogram and its quantiles share a name.
#[derive(Debug, Default)]
pub(crate) struct Pools(BTreeMap<(String, u8), Pool>);

#[derive(Debug, Default)]
struct Pool {
    total: Option<Pooled>,
    /// Why the replications cannot be merged. It replaces the whole pool.
    error: Option<MergeError>,
    /// Empty unless this is a quantile sketch.
    sections: Vec<Option<Pooled>>,
}

fn merge_into(target: &mut Option<Pooled>, more: &Pooled) -> Result<(), MergeError> {
    match target {
        Some(pooled) => pooled.merge(more)?,
        None => *target = Some(more.clone()),
    }
    Ok(())
}

impl Pools {
    /// Adds the distribution of the study's `run_index`-th replication.
    pub(crate) fn add(&mut self, name: String, more: &Pooled, run_index: usize) {
        let pool = self.0.entry((name, more.kind())).or_default();
        let mut merged = merge_into(&mut pool.total, more);
        if more.is_sketch() {
            let section = run_index % MAX_SECTIONS;
            pool.sections.resize(pool.sections.len().max(section + 1), None);
            merged = merged.and(merge_into(&mut pool.sections[section], more));
        }
        pool.error = pool.error.take().or(merged.err());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, Result<&Pooled, &MergeError>)> {
        self.0.iter().filter_map(|((name, _), pool)| {
            Some((name.as_str(), pool.error.as_ref().map_or(Ok(pool.total.as_ref()?), Err)))
        })
    }

    /// The pooled quantile sketch called `name`, and its sections.
    pub(crate) fn find_sketches(&self, name: &str) -> Option<(&Pooled, &[Option<Pooled>])> {
        let mut pools = self.0.range((name.to_owned(), 0)..=(name.to_owned(), u8::MAX));
        pools.find_map(|(_, pool)| {
            Some((pool.total.as_ref().filter(|it| it.is_sketch())?, &pool.sections[..]))
        })
    }
}

//! The settings that decide which replications run.

use super::precision::{MIN_REPLICATIONS, Target};
use crate::experiment::design::validation::{MAX_REPLICATIONS, check_range};
use crate::experiment::{Error, Precision};

const DEFAULT_MAX_COUNT: u64 = 10_000;

/// Which replications run.
#[derive(Clone, Debug)]
pub(super) enum ReplicationCount {
    Fixed(u64),
    Only(u64),
    Precise { targets: Vec<Target>, cap: u64 },
}

/// The settings as the builder collects them.
pub(crate) struct ReplicationSettings {
    pub(crate) count: u64,
    pub(crate) only: Option<u64>,
    pub(crate) max_count: u64,
    targets: Vec<Target>,
}

impl Default for ReplicationSettings {
    fn default() -> Self {
        Self { count: MIN_REPLICATIONS, only: None, max_count: DEFAULT_MAX_COUNT, targets: Vec::new() }
    }
}

impl ReplicationSettings {
    pub(crate) fn has_targets(&self) -> bool {
        !self.targets.is_empty()
    }

    pub(crate) fn clear_targets(&mut self) {
        self.targets.clear();
    }

    pub(crate) fn set_target(&mut self, pattern: String, precision: Precision) {
        let measure = Some(pattern);
        self.targets.retain(|target| target.measure != measure);
        self.targets.push(Target { measure, precision });
    }

    pub(crate) fn set_all_targets(&mut self, precision: Precision) {
        if self.targets.is_empty() {
            self.targets.push(Target { measure: None, precision });
        }
        self.targets.iter_mut().for_each(|target| target.precision = precision);
    }

    pub(super) fn resolve(self) -> Result<ReplicationCount, Error> {
        if let Some(number) = self.only {
            check_range("a replication's number", number, 0, MAX_REPLICATIONS - 1)?;
            return Ok(ReplicationCount::Only(number));
        }
        if !self.has_targets() {
            check_range("the number of replications", self.count, 1, MAX_REPLICATIONS)?;
            return Ok(ReplicationCount::Fixed(self.count));
        }
        check_range("the cap on replications", self.max_count, MIN_REPLICATIONS, MAX_REPLICATIONS)?;
        self.targets.iter().try_for_each(|target| target.precision.check())?;
        Ok(ReplicationCount::Precise { targets: self.targets, cap: self.max_count })
    }
}

//! Runs a study with and without shuffled ties.

use super::monitor::Monitor;
use super::replication_count::ReplicationCount;
use super::study::Study;
use crate::experiment::{Error, OrderCheck, Stop};

impl Study {
    /// Runs the study twice with the same random numbers, the second time with simultaneous events in a
    /// shuffled order, and compares every measure in every replication.
    pub fn check_order(&self, monitor: &dyn Monitor) -> Result<OrderCheck, Error> {
        let run = |shuffle_ties: bool, replication_count: ReplicationCount| {
            let mut study = self.clone();
            std::sync::Arc::make_mut(&mut study.runner).design.shuffle_ties = shuffle_ties;
            study.replication_count = replication_count;
            Some(study.run(monitor)?)
                .filter(|results| *results.stop() != Stop::Interrupted)
                .ok_or(Error::Interrupted)
        };
        let plain = run(false, self.replication_count.clone())?;
        let replication_count = match self.replication_count {
            ReplicationCount::Precise { .. } => ReplicationCount::Fixed(plain.replications().end),
            _ => self.replication_count.clone(),
        };
        Ok(OrderCheck::new(plain, run(true, replication_count)?))
    }
}

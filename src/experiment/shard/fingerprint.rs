//! Fingerprints of replication 0, which reveal that a model's external inputs changed between shards.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use crate::experiment::results::rows::Outcome;
use crate::experiment::run::scheduler::Ended;
use crate::experiment::{Error, Monitor, Results, Study};

/// The checksum of replication 0, by the index of its scenario.
pub(super) type Fingerprints = BTreeMap<u64, u32>;

/// Runs replication 0 of `scenarios`, which must ascend. If those are all of the study's, this also
/// checks the names of the measures to show.
pub(super) fn compute_fingerprints(
    study: &Study,
    scenarios: &[u64],
    monitor: &dyn Monitor,
) -> Result<Fingerprints, Error> {
    let (mut checksums, mut results) = (Vec::new(), Results::new(study.design().clone(), 0));
    for range in scenarios.chunk_by(|a, b| a + 1 == *b) {
        let ended = study.run_jobs(range[0]..range[0] + range.len() as u64, monitor, |outcome| {
            checksums.push(compute_checksum(&outcome));
            if results.push(outcome) {
                study.check_names(&results)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if ended == Ended::Interrupted {
            return Err(Error::Interrupted);
        }
    }
    Ok(scenarios.iter().copied().zip(checksums).collect())
}

fn compute_checksum(outcome: &Outcome) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    if let Ok(measured) = outcome {
        for (column, value) in measured.columns.list().iter().zip(&measured.values) {
            checksum.update(column.name.as_bytes());
            // The sign and payload of a NaN depend on the CPU.
            checksum.update(&if value.is_nan() { u64::MAX } else { value.to_bits() }.to_le_bytes());
        }
    }
    checksum.finalize()
}

/// The first scenario that both have, with different fingerprints.
pub(super) fn find_mismatch(ours: &Fingerprints, theirs: &Fingerprints) -> Option<u64> {
    let differs =
        |(scenario, ours): &(&u64, &u32)| theirs.get(scenario).is_some_and(|theirs| theirs != *ours);
    ours.iter().find(differs).map(|(&scenario, _)| scenario)
}

//! Refuses a misspelt measure as soon as the names of the model's measures are known.

use super::replication_count::ReplicationCount;
use super::study::Study;
use crate::experiment::results::store::Measure;
use crate::experiment::{Error, Results};

impl Study {
    /// Checks the patterns of `show` and `precision`. Returns `false` if it is too early to tell,
    /// because some scenario has no successful run yet.
    pub(crate) fn check_names(&self, results: &Results) -> Result<bool, Error> {
        let targets = match &self.replication_count {
            // The command that reruns a failure selects one scenario, which may lack a measure.
            ReplicationCount::Only(_) => return Ok(true),
            ReplicationCount::Fixed(_) => &[][..],
            ReplicationCount::Precise { targets, .. } => targets,
        };
        if results.has_scenario_without_success() {
            return Ok(false);
        }
        self.design().show.iter().try_for_each(|pattern| results.check_pattern(pattern))?;
        for pattern in targets.iter().filter_map(|target| target.measure.as_ref()) {
            results.check_pattern(pattern)?;
            for measure in results.matching(pattern).into_iter().flatten() {
                if let Measure::Ratio(index) = measure {
                    let ratio = &self.design().ratios[index];
                    results.check_pattern(&ratio.numerator).and(results.check_pattern(&ratio.denominator))?;
                }
            }
        }
        Ok(true)
    }
}

//! The replications of one parameter set.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::runner::Runner;
use crate::experiment::{Difference, Error, Estimate, Failure, Results, Stop};

/// The replications that an [`Evaluator`](crate::experiment::Evaluator) has run with one parameter set.
pub struct Evaluation<P> {
    pub(super) parameters: P,
    /// It and `results` have a single scenario.
    pub(super) runner: Arc<Runner>,
    pub(super) results: Results,
}

impl<P> Evaluation<P> {
    /// The parameters that were evaluated.
    pub fn parameters(&self) -> &P {
        &self.parameters
    }

    /// The parameters that differ from the evaluator's [base](crate::experiment::Evaluator::base_parameters), such as
    /// `service=1.5, tellers=3`, or `base` if none does. Failures give it as their scenario.
    pub fn name(&self) -> &str {
        &self.results.design().scenarios[0].name
    }

    /// The numbers of the replications that have run, failed ones included.
    pub fn replications(&self) -> Range<u64> {
        self.results.replications()
    }

    /// The value of `measure` in each replication; `None` where it is undefined or the replication failed.
    ///
    /// # Errors
    /// If no successful replication has such a measure.
    pub fn values(&self, measure: &str) -> Result<Vec<Option<f64>>, Error> {
        self.results.values(self.name(), measure)
    }

    /// The estimate of `measure`, by the same estimator as in a study.
    ///
    /// # Errors
    /// As [`values`](Self::values).
    pub fn estimate(&self, measure: &str) -> Result<Estimate, Error> {
        self.results.estimate(self.name(), measure)
    }

    /// `measure` here minus `measure` in `base`, paired by replication. It counts as a single comparison, so
    /// [`differs`](Difference::differs) has no Bonferroni correction.
    ///
    /// # Errors
    /// As [`values`](Self::values), and if the two have different [`replications`](Self::replications).
    pub fn difference_from(&self, base: &Self, measure: &str) -> Result<Difference, Error> {
        if self.replications() != base.replications() {
            return Err(Error::Setting(format!(
                "cannot pair replications {:?} of `{}` with replications {:?} of `{}`",
                self.replications(),
                self.name(),
                base.replications(),
                base.name()
            )));
        }
        self.results.compare_first_scenarios(&base.results, measure)
    }

    /// The replications that failed. They are in no estimate.
    pub fn failures(&self) -> &[Failure] {
        self.results.failures()
    }

    /// Whether an interruption left out replications that the latest call asked for.
    pub fn is_interrupted(&self) -> bool {
        *self.results.stop() == Stop::Interrupted
    }

    /// The same replications as a study with one scenario: its table, distributions and growing queues.
    pub fn results(&self) -> &Results {
        &self.results
    }
}

impl<P> fmt::Debug for Evaluation<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation")
            .field("name", &self.name())
            .field("replications", &self.replications())
            .finish_non_exhaustive()
    }
}

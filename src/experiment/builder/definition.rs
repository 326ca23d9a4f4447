//! The builder's state, its defaults and its descriptions.

use std::fmt;

use crate::Simulation;
use crate::experiment::parameters::{Parameters, Sweep};
use crate::experiment::run::model::ModelFunctions;
use crate::experiment::run::replication_count::ReplicationSettings;
use crate::experiment::{Design, Error, RunPlan};

/// A model, its scenarios and how to run them.
///
/// Unless told otherwise it runs 20 replications with seed 1 on all cores, each until nothing is left to
/// do, and gives 95% intervals. A mistake in any setting is reported by [`run`](Self::run), before
/// anything runs. See the [module](crate::experiment) for an example.
#[must_use = "an experiment does nothing until `run` or `main` is called"]
pub struct Experiment<P> {
    pub(super) functions: ModelFunctions<P>,
    pub(crate) parameters: P,
    /// The named parameter sets; the base is not among them while `implicit_base` holds.
    pub(super) named: Vec<(String, P)>,
    pub(super) implicit_base: bool,
    pub(super) sweeps: Vec<Sweep>,
    pub(super) selected: Vec<String>,
    pub(super) compare_with: Option<String>,
    /// All but the scenarios and the base, which come from the fields above.
    pub(crate) design: Design,
    pub(crate) replications: ReplicationSettings,
    pub(super) threads: Option<usize>,
    pub(crate) about: String,
    /// Pairs of a parameter's name and its description.
    pub(crate) descriptions: Vec<(String, String)>,
    /// The first error in a setting. It is returned when the experiment is run.
    pub(super) error: Option<Error>,
}

impl<P: Parameters> Experiment<P> {
    /// An experiment with one scenario, `base`, that has these parameters.
    ///
    /// `model` builds the model and does not run it. It is called once for each replication of each
    /// scenario, on any thread.
    pub fn new(
        model: impl Fn(&mut Simulation, &P) -> crate::Result<()> + Send + Sync + 'static,
        parameters: P,
    ) -> Self {
        Self {
            functions: ModelFunctions { build: Box::new(model), measures: Vec::new() },
            parameters,
            named: Vec::new(),
            implicit_base: true,
            sweeps: Vec::new(),
            selected: Vec::new(),
            compare_with: None,
            design: Design {
                seed: 1,
                plan: RunPlan::default(),
                independent: false,
                shuffle_ties: false,
                scenarios: Vec::new(),
                base: 0,
                confidence: 0.95,
                ratios: Vec::new(),
                show: Vec::new(),
            },
            replications: ReplicationSettings::default(),
            threads: None,
            about: String::new(),
            descriptions: Vec::new(),
            error: None,
        }
    }

    /// Says what the model is, for help texts and reports.
    pub fn about(mut self, text: impl Into<String>) -> Self {
        self.about = text.into();
        self
    }

    /// Says what a parameter means, for help texts.
    pub fn describe(mut self, parameter: &str, text: impl Into<String>) -> Self {
        match self.create_scope().and_then(|scope| scope.resolve_name(parameter)) {
            Ok(path) => self.descriptions.push((path.to_name(), text.into())),
            Err(error) => self.error = self.error.or(Some(error)),
        }
        self
    }
}

impl<P> fmt::Debug for Experiment<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Experiment").field("design", &self.design).finish_non_exhaustive()
    }
}

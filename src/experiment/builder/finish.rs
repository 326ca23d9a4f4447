//! Turns the builder into a study or an evaluator.

use std::sync::Arc;

use super::definition::Experiment;
use crate::experiment::design::scenarios::{Point, Selection};
use crate::experiment::design::validation::check_unique;
use crate::experiment::parameters::{Parameters, list_parameters};
use crate::experiment::{Error, Evaluator, Results, Scenario, Study};

impl<P: Parameters> Experiment<P> {
    /// Runs the experiment.
    ///
    /// A replication that fails does not make this an error: check [`Results::is_complete`].
    pub fn run(self) -> Result<Results, Error> {
        self.study()?.run(&())
    }

    /// Checks the settings and lays out the scenarios, without running anything.
    pub fn study(mut self) -> Result<Study, Error> {
        let selection = self.check_and_select()?;
        self.design.base = selection.get_base_index();
        let (functions, mut models) = (Arc::new(self.functions), Vec::new());
        for Point { name, parameters, .. } in selection.points {
            self.design.scenarios.push(Scenario { name, parameters: list_parameters(&parameters)? });
            models.push(functions.bind(parameters));
        }
        Study::new(self.design, models, self.replications, self.threads, self.about)
    }

    /// Checks the settings and starts the worker threads of an [`Evaluator`], which runs the model with any
    /// parameters. It keeps the seed, run plan, measures, confidence level and thread count. Each of its calls
    /// names the replications, so the settings for their number do not apply.
    ///
    /// # Errors
    /// If a setting is invalid, or the experiment is [`independent`](Self::independent).
    #[doc(alias = "evaluate")]
    pub fn evaluator(mut self) -> Result<Evaluator<P>, Error> {
        let selection = self.check_and_select()?;
        let base = selection.points.get(selection.get_base_index());
        let parameters = base.map_or(self.parameters, |point| point.parameters.clone());
        Evaluator::new(self.functions, parameters, self.design, self.threads)
    }

    fn check_and_select(&mut self) -> Result<Selection<P>, Error> {
        self.error.take().map_or(Ok(()), Err)?;
        let own = self.functions.measures.iter().map(|(name, _)| name.as_str());
        check_unique("measure", own.chain(self.design.ratios.iter().map(|ratio| ratio.name.as_str())))?;
        self.select_scenarios()
    }
}

//! The defaults of an experiment, for `--help` and for checks of the options.

use crate::experiment::parameters::list_parameters;
use crate::experiment::{Design, Error, Experiment, Parameter, Parameters};

pub(super) struct Outline<'a> {
    pub(super) about: &'a str,
    /// The base scenario's parameters, each with its description.
    pub(super) parameters: Vec<(Parameter, &'a str)>,
    pub(super) scenarios: Vec<String>,
    /// The indices of the scenarios that [`Experiment::compare_with`] matches.
    pub(super) base_candidates: Vec<usize>,
    pub(super) design: &'a Design,
    /// `None` where a precision decides.
    pub(super) replications: Option<u64>,
    pub(super) max_replications: u64,
}

impl<'a> Outline<'a> {
    pub(super) fn new<P: Parameters>(experiment: &'a Experiment<P>) -> Result<Self, Error> {
        let (selection, replications) = (experiment.select_scenarios()?, &experiment.replications);
        let base = selection.points.get(selection.get_base_index());
        let parameters = list_parameters(base.map_or(&experiment.parameters, |point| &point.parameters))?;
        let add_description = |parameter: Parameter| {
            let entry = experiment.descriptions.iter().find(|(name, _)| *name == parameter.name);
            (parameter, entry.map_or("", |(_, text)| text.as_str()))
        };
        Ok(Self {
            about: &experiment.about,
            parameters: parameters.into_iter().map(add_description).collect(),
            scenarios: selection.points.into_iter().map(|point| point.name).collect(),
            base_candidates: selection.base_candidates,
            design: &experiment.design,
            replications: (!replications.has_targets()).then_some(replications.count),
            max_replications: replications.max_count,
        })
    }
}

//! The description of a study: everything about it but the model.

use serde::{Deserialize, Serialize};

use super::validation::{check_confidence, check_unique};
use crate::experiment::Error;

/// What a study runs and how its results are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Design {
    /// The seed of the whole study.
    pub seed: u64,
    /// How each replication is run.
    pub plan: RunPlan,
    /// Whether each scenario draws its own random numbers instead of common ones.
    pub independent: bool,
    /// Whether simultaneous events run in a shuffled order.
    pub shuffle_ties: bool,
    /// The scenarios, never none.
    pub scenarios: Vec<Scenario>,
    /// The index of the scenario that the others are compared with.
    pub base: usize,
    /// The confidence level of the intervals, such as 0.95.
    pub confidence: f64,
    /// The measures that are ratios of totals.
    pub ratios: Vec<Ratio>,
    /// Patterns for the measures in the table; none means the headline figures.
    pub show: Vec<String>,
}

/// When a replication measures and when it ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunPlan {
    /// The time at which measuring begins.
    pub warm_up: f64,
    /// How long measuring lasts. With `None` the model runs until nothing is left to do.
    pub length: Option<f64>,
    /// Whether the sources stop at the end, and the run goes on until everyone has left.
    pub drain: bool,
}

/// One set of parameter values, with a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scenario {
    /// The name, unique in its study.
    pub name: String,
    /// Every parameter, in alphabetical order.
    pub parameters: Vec<Parameter>,
}

/// A parameter and its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Parameter {
    /// The field's name; `outer.inner` in a nested struct.
    pub name: String,
    /// The value as text, with numbers written exactly.
    pub value: String,
}

/// A measure that is one total over all replications divided by another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ratio {
    /// The name of the ratio.
    pub name: String,
    /// The measure that is summed above the line.
    pub numerator: String,
    /// The measure that is summed below it.
    pub denominator: String,
}

impl RunPlan {
    /// The time at which measuring ends, if there is one.
    pub fn end(&self) -> Option<f64> {
        self.length.map(|length| self.warm_up + length)
    }
}

impl Scenario {
    /// The value of a parameter, as text.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters
            .iter()
            .find(|parameter| parameter.name == name)
            .map(|parameter| parameter.value.as_str())
    }
}

impl Design {
    /// The index of the scenario with this name.
    pub fn scenario(&self, name: &str) -> Result<usize, Error> {
        let names = || self.scenarios.iter().map(|scenario| scenario.name.as_str());
        names().position(|known| known == name).ok_or_else(|| Error::unknown("scenario", name, names()))
    }

    /// The parameters whose value is not the same in all scenarios.
    pub fn varied(&self) -> Vec<&str> {
        let first = &self.scenarios[0];
        let mut varied = std::collections::BTreeSet::new();
        for other in self.scenarios.iter().filter(|other| other.parameters != first.parameters) {
            let names =
                first.parameters.iter().chain(&other.parameters).map(|parameter| parameter.name.as_str());
            varied.extend(names.filter(|name| first.parameter(name) != other.parameter(name)));
        }
        varied.into_iter().collect()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let RunPlan { warm_up, length, .. } = self.plan;
        let refuse = |message: String| Err(Error::Setting(message));
        if !(warm_up >= 0.0 && warm_up.is_finite()) {
            return refuse(format!("the warm-up must be a finite time from 0 up, not {warm_up}"));
        }
        if let Some(length) =
            length.filter(|length| !(warm_up + length > warm_up && (warm_up + length).is_finite()))
        {
            return refuse(format!("the length must be a finite time above 0, not {length}"));
        }
        check_confidence(self.confidence)?;
        if self.base >= self.scenarios.len() {
            return refuse("the study has no base scenario".to_owned());
        }
        check_unique("scenario", self.scenarios.iter().map(|scenario| scenario.name.as_str()))
    }
}

//! The builder's scenarios and sweeps.

use serde::Serialize;

use super::definition::Experiment;
use crate::experiment::Error;
use crate::experiment::design::scenarios::{BASE, Selection, select_points};
use crate::experiment::parameters::{Parameters, Scope, Sweep, syntax};

impl<P: Parameters> Experiment<P> {
    /// Adds a scenario: the parameters given to [`new`](Self::new), after `change`.
    pub fn scenario(mut self, name: impl Into<String>, change: impl FnOnce(&mut P)) -> Self {
        let mut parameters = self.parameters.clone();
        change(&mut parameters);
        self.named.push((name.into(), parameters));
        self
    }

    /// Adds scenarios as values, in place of `base`. The others are compared with the first.
    pub fn scenarios<S: Into<String>>(mut self, scenarios: impl IntoIterator<Item = (S, P)>) -> Self {
        self.implicit_base = false;
        self.named.extend(scenarios.into_iter().map(|(name, parameters)| (name.into(), parameters)));
        self
    }

    /// Runs every scenario with each of these values of a parameter. Several sweeps make a grid.
    ///
    /// The scenarios get names such as `tellers=2, service=1.5`. A single value overrides the parameter
    /// and changes no name. A later sweep replaces earlier ones of the same parameter or of its fields.
    #[doc(alias = "grid")]
    pub fn sweep<V: Serialize>(self, parameter: &str, values: impl IntoIterator<Item = V>) -> Self {
        let sweep = self.create_scope().and_then(|scope| scope.convert_values(parameter, values));
        self.with_sweep(sweep)
    }

    /// As [`sweep`](Self::sweep), with the values as a person types them: `"2, 3"`, `"1e3"`, `"5%"`, `"lifo"`.
    pub fn set(self, parameter: &str, values: &str) -> Self {
        // The space keeps the end of the name from being an operator.
        let sweep =
            self.create_scope().and_then(|scope| scope.parse_assignment(&format!("{parameter} "), values));
        self.with_sweep(sweep)
    }

    /// Applies an assignment in text form: `"tellers=2,3"`, `"tellers+=1"`, `"service*=0.9,1,1.1"`.
    ///
    /// `+=`, `-=`, `*=` and `/=` start from each scenario's own value, after the sweeps that were added before.
    #[doc(alias("increment", "scale"))]
    pub fn assign(self, assignment: &str) -> Self {
        let sweep = syntax::split_pair(assignment, &['='])
            .ok_or_else(|| {
                Error::Setting(format!("expected NAME=VALUES or NAME+=VALUES, got `{assignment}`"))
            })
            .and_then(|(target, values)| self.create_scope()?.parse_assignment(target, values));
        self.with_sweep(sweep)
    }

    pub(crate) fn with_sweep(mut self, sweep: Result<Sweep, Error>) -> Self {
        match sweep {
            Ok(sweep) => {
                self.sweeps.retain(|earlier| !sweep.overrides(earlier));
                self.sweeps.push(sweep);
            }
            Err(error) => self.error = self.error.or(Some(error)),
        }
        self
    }

    pub(crate) fn create_scope(&self) -> Result<Scope, Error> {
        Scope::new([&self.parameters].into_iter().chain(self.named.iter().map(|(_, parameters)| parameters)))
    }

    /// Runs only this scenario, and those named by further calls.
    pub fn only_scenario(mut self, name: impl Into<String>) -> Self {
        self.selected.push(name.into());
        self
    }

    /// Compares the other scenarios with this one instead of the first.
    pub fn compare_with(mut self, scenario: impl Into<String>) -> Self {
        self.compare_with = Some(scenario.into());
        self
    }

    pub(crate) fn select_scenarios(&self) -> Result<Selection<P>, Error> {
        let base = self.implicit_base.then(|| (BASE.to_owned(), self.parameters.clone()));
        let named: Vec<_> = base.into_iter().chain(self.named.iter().cloned()).collect();
        select_points(&named, &self.sweeps, &self.selected, self.compare_with.as_deref())
    }
}

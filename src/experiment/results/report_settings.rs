//! Changes the settings that affect only how finished results are reported.

use super::store::Results;
use crate::experiment::Error;
use crate::experiment::design::scenarios::normalize_name;
use crate::experiment::design::validation::check_confidence;

impl Results {
    /// Chooses the measures in the table, as [`Experiment::show`](crate::experiment::Experiment::show) does before a run.
    ///
    /// # Errors
    /// If a pattern matches no measure, although every scenario has a successful replication.
    pub fn set_shown<S: Into<String>>(&mut self, patterns: impl IntoIterator<Item = S>) -> Result<(), Error> {
        let patterns: Vec<String> = patterns.into_iter().map(Into::into).collect();
        if !self.has_scenario_without_success() {
            patterns.iter().try_for_each(|pattern| self.check_pattern(pattern))?;
        }
        self.design.show = patterns;
        Ok(())
    }

    /// Sets the confidence level of all intervals.
    ///
    /// # Errors
    /// Unless `level` is at least 0.5 and below 1.
    pub fn set_confidence(&mut self, level: f64) -> Result<(), Error> {
        check_confidence(level)?;
        self.design.confidence = level;
        Ok(())
    }

    /// Compares the other scenarios with `scenario`. Case and spaces matter only if they tell two names apart.
    ///
    /// # Errors
    /// If there is no such scenario.
    pub fn set_base(&mut self, scenario: &str) -> Result<(), Error> {
        self.design.base = self.design.scenario(scenario).or_else(|unknown| {
            let scenarios = self.design.scenarios.iter().enumerate();
            let mut matches =
                scenarios.filter(|(_, it)| normalize_name(&it.name) == normalize_name(scenario));
            match (matches.next(), matches.next()) {
                (Some((index, _)), None) => Ok(index),
                _ => Err(unknown),
            }
        })?;
        Ok(())
    }
}

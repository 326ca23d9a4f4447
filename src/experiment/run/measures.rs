//! One finished replication, as the user's own measures see it.

use std::cell::OnceCell;
use std::ops::Index;

use super::layout::Layout;
use crate::Report;
use crate::experiment::results::rows::MAX_MEASURE;
use crate::experiment::{Error, RunPlan};

/// The measures of one finished replication, from which [`Experiment::measure`](crate::experiment::Experiment::measure)
/// computes a further one.
///
/// `measures["tellers.wait.mean"]` is the value, or NaN where it is undefined, so that arithmetic on it
/// is undefined too. A name that does not exist fails the replication.
///
/// These are the values of one replication, and a computed measure is estimated by the mean of its
/// replications. To weigh every observation alike, use [`Experiment::ratio`](crate::experiment::Experiment::ratio).
#[derive(Debug)]
pub struct Measures<'a> {
    report: &'a Report,
    plan: RunPlan,
    layout: &'a Layout,
    /// For the first columns: those of the report, and the user's own so far.
    values: Vec<f64>,
    misspelt: OnceCell<String>,
}

impl<'a> Measures<'a> {
    pub(crate) fn new(report: &'a Report, plan: RunPlan, layout: &'a Layout) -> Self {
        Self { report, plan, layout, values: layout.values(report), misspelt: OnceCell::new() }
    }

    /// The value of a measure, or `None` if it is undefined or this replication never made it.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.find(name).copied().filter(|value| !value.is_nan())
    }

    /// The sum of the measures whose names fit `pattern`, such as `machine *.outage.count`.
    ///
    /// `*` stands for any text and `?` for one character, within one object name, label, figure or
    /// statistic. So `doctor *.wait.count` includes `doctor A. Patel`, and leaves out the counts by label,
    /// which would count each wait again. The sum is NaN if one of the measures is undefined. A pattern
    /// that fits no name fails the replication.
    pub fn sum(&self, pattern: &str) -> f64 {
        self.sum_and_count(pattern).0
    }

    /// The plain mean of the measures whose names fit `pattern`, such as `machine *.availability`. The
    /// rules are those of [`sum`](Self::sum).
    pub fn mean(&self, pattern: &str) -> f64 {
        let (sum, count) = self.sum_and_count(pattern);
        sum / count
    }

    fn sum_and_count(&self, pattern: &str) -> (f64, f64) {
        let columns = self.layout.matching(pattern, self.report);
        let fitting = columns.iter().filter_map(|&at| self.values.get(at));
        let total = fitting.map(|&value| (value, 1.0)).reduce(|a, b| (a.0 + b.0, a.1 + b.1));
        total.unwrap_or_else(|| (*self.missing(pattern), 0.0))
    }

    /// The replication's whole report.
    pub fn report(&self) -> &'a Report {
        self.report
    }

    /// The warm-up and length of the run.
    pub fn plan(&self) -> RunPlan {
        self.plan
    }

    fn find(&self, name: &str) -> Option<&f64> {
        self.values.get(self.layout.columns.find(name)?)
    }

    fn named(&self) -> impl Iterator<Item = (&str, f64)> {
        self.layout
            .columns
            .list()
            .iter()
            .zip(&self.values)
            .map(|(column, &value)| (column.name.as_str(), value))
    }

    /// Notes a name that will fail the replication, and gives what stands in for its value until then.
    fn missing(&self, name: &str) -> &'static f64 {
        self.misspelt.get_or_init(|| name.to_owned());
        &f64::NAN
    }

    pub(crate) fn add(&mut self, name: &str, value: Option<f64>) -> Result<(), String> {
        if let Some(misspelt) = self.misspelt.get() {
            let unknown = Error::unknown("measure", misspelt, self.named().map(|(name, _)| name));
            return Err(format!(
                "in `{name}`: {unknown} (use `get` for one that only some replications have)"
            ));
        }
        self.values.push(value.unwrap_or(f64::NAN));
        Ok(())
    }

    /// The values, unless one of them would spoil an average.
    pub(crate) fn finish(self) -> Result<Vec<f64>, String> {
        // The first test has no early exit, so it vectorises.
        if self.values.iter().fold(false, |any, value| any | (value.abs() > MAX_MEASURE))
            && let Some((name, value)) = self.named().find(|(_, value)| value.abs() > MAX_MEASURE)
        {
            return Err(format!("the measure `{name}` is {value:e}, which cannot be averaged"));
        }
        Ok(self.values)
    }
}

impl Index<&str> for Measures<'_> {
    type Output = f64;

    fn index(&self, name: &str) -> &f64 {
        self.find(name).unwrap_or_else(|| self.missing(name))
    }
}

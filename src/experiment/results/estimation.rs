//! Values, estimates and differences of a measure.

use super::estimate::{Difference, Estimate};
use super::sample::Fraction;
use super::store::{Measure, Results};
use crate::experiment::Error;

impl Results {
    /// The estimate of a measure in a scenario, with its interval. It is the mean of the
    /// [`values`](Self::values) only where its [`estimator`](Estimate::estimator) says so.
    pub fn estimate(&self, scenario: &str, measure: &str) -> Result<Estimate, Error> {
        Ok(self.estimate_of(self.design.scenario(scenario)?, self.find(measure)?))
    }

    /// A measure in a scenario minus the same in the base.
    pub fn difference(&self, scenario: &str, measure: &str) -> Result<Difference, Error> {
        self.difference_from(&self.design.scenarios[self.design.base].name, scenario, measure)
    }

    /// A measure in `scenario` minus the same in `base`, which can be any scenario.
    pub fn difference_from(&self, base: &str, scenario: &str, measure: &str) -> Result<Difference, Error> {
        let (base, scenario, measure) =
            (self.design.scenario(base)?, self.design.scenario(scenario)?, self.find(measure)?);
        let table = self.in_table();
        let unlisted = base != self.design.base || !table.contains(&measure);
        let comparisons = table.len() * (self.design.scenarios.len() - 1) + usize::from(unlisted);
        let [base, other] = [base, scenario].map(|scenario| self.collect_sample(scenario, measure));
        Ok(Difference::new(&base, &other, self.design.confidence, comparisons))
    }

    /// A measure in the first scenario of these results minus the same in the first scenario of `base`.
    pub(crate) fn compare_first_scenarios(&self, base: &Self, measure: &str) -> Result<Difference, Error> {
        let base = base.collect_sample(0, base.find(measure)?);
        Ok(Difference::new(&base, &self.collect_sample(0, self.find(measure)?), self.design.confidence, 1))
    }

    /// How many comparisons the table makes: its measures times the scenarios other than the base.
    pub fn comparisons(&self) -> usize {
        self.in_table().len() * (self.design.scenarios.len() - 1)
    }

    /// The value of a measure in each replication of a scenario; `None` where it is undefined or the
    /// replication failed. For a ratio of totals, each replication's own ratio.
    pub fn values(&self, scenario: &str, measure: &str) -> Result<Vec<Option<f64>>, Error> {
        Ok(self.values_of(self.design.scenario(scenario)?, self.find(measure)?).collect())
    }

    pub(crate) fn values_of(&self, scenario: usize, measure: Measure) -> impl Iterator<Item = Option<f64>> {
        let fractions = self.fractions(scenario, measure);
        fractions.map(|fraction| {
            fraction.map(|(numerator, denominator)| numerator / denominator).filter(|x| x.is_finite())
        })
    }

    /// A measure in each replication of a scenario. The denominator is 1 unless it is a user's ratio.
    pub(crate) fn fractions(
        &self,
        scenario: usize,
        measure: Measure,
    ) -> impl Iterator<Item = Option<Fraction>> {
        let (numerator, denominator) = match measure {
            Measure::Column(index) => (Some(index), None),
            Measure::Ratio(index) => {
                let ratio = &self.design.ratios[index];
                (self.columns.find(&ratio.numerator), Some(self.columns.find(&ratio.denominator)))
            }
        };
        self.rows(scenario).map(move |row| {
            let read = |column: Option<usize>| self.columns.read(row?, column?);
            Some((read(numerator)?, denominator.map_or(Some(1.0), read)?))
        })
    }

    pub(crate) fn estimate_of(&self, scenario: usize, measure: Measure) -> Estimate {
        Estimate::new(&self.collect_sample(scenario, measure), self.design.confidence)
    }
}

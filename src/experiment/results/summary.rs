//! The table of estimates that the text, the summary CSV and the HTML page all render.

use super::estimate::{Difference, Estimate};
use super::store::{Measure, Results};

/// One measure in every scenario.
pub(crate) struct MeasureSummary {
    pub(crate) measure: Measure,
    /// By scenario.
    pub(crate) rows: Vec<SummaryRow>,
}

pub(crate) struct SummaryRow {
    pub(crate) estimate: Estimate,
    /// From the base; `None` in the base itself.
    pub(crate) change: Option<Difference>,
}

impl Results {
    /// The estimates and changes of the measures that are [shown](Self::shown).
    pub(crate) fn summarize(&self) -> Vec<MeasureSummary> {
        let (design, comparison_count) = (self.design(), self.comparisons());
        let summarize_measure = |measure| {
            let base = self.collect_sample(design.base, measure);
            let summarize_scenario = |scenario| {
                let other = (scenario != design.base).then(|| self.collect_sample(scenario, measure));
                SummaryRow {
                    estimate: Estimate::new(other.as_ref().unwrap_or(&base), design.confidence),
                    change: other
                        .map(|other| Difference::new(&base, &other, design.confidence, comparison_count)),
                }
            };
            let rows = (0..design.scenarios.len()).map(summarize_scenario).collect();
            MeasureSummary { measure, rows }
        };
        self.in_table().into_iter().map(summarize_measure).collect()
    }
}

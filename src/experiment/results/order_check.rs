//! The check for measures that depend on the order of simultaneous events.

use std::fmt;

use super::cells::format_difference_cells;
use super::estimate::Difference;
use super::sample::Sample;
use super::store::{Failure, Results};
use crate::format::{Grid, format_count, format_list, format_percent};

/// What changed when simultaneous events ran in a shuffled order. `Display` gives a table.
#[derive(Debug)]
pub struct OrderCheck {
    plain: Results,
    shuffled: Results,
    effects: Vec<OrderEffect>,
}

/// A measure that depends on the order of simultaneous events.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OrderEffect {
    /// The name of the scenario.
    pub scenario: String,
    /// The name of the measure.
    pub measure: String,
    /// Shuffled minus plain. Where it `differs`, the order shifts the measure's mean, and not only its value
    /// in single replications.
    pub difference: Difference,
}

fn find_effects(plain: &Results, shuffled: &Results) -> Vec<OrderEffect> {
    let mut names = plain.measures();
    names.extend(shuffled.measures());
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(*name));

    let design = plain.design();
    let comparisons = names.len() * design.scenarios.len();
    let mut effects = Vec::new();
    for (index, scenario) in design.scenarios.iter().enumerate() {
        for &name in &names {
            let [plain, shuffled] = [plain, shuffled].map(|results| match results.find(name) {
                Ok(measure) => results.collect_sample(index, measure),
                Err(_) => Sample::new_undefined(results, index),
            });
            let difference = Difference::new(&plain, &shuffled, design.confidence, comparisons);
            if difference.changed > 0 {
                effects.push(OrderEffect {
                    scenario: scenario.name.clone(),
                    measure: name.to_owned(),
                    difference,
                });
            }
        }
    }
    effects
}

impl OrderCheck {
    pub(crate) fn new(plain: Results, shuffled: Results) -> Self {
        Self { effects: find_effects(&plain, &shuffled), plain, shuffled }
    }

    /// The measures that changed in at least one replication.
    pub fn effects(&self) -> &[OrderEffect] {
        &self.effects
    }

    /// The results in the usual order.
    pub fn plain(&self) -> &Results {
        &self.plain
    }

    /// The results in the shuffled order. A replication may fail here that did not fail in the usual order.
    pub fn shuffled(&self) -> &Results {
        &self.shuffled
    }
}

impl fmt::Display for OrderCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let complete = self.plain.is_complete() && self.shuffled.is_complete();
        writeln!(f, "{}{}\n", self.plain.format_alerts(complete), self.plain.title())?;
        if self.effects.is_empty() {
            let measures = format_count(self.plain.measures().len(), "measure");
            writeln!(f, "Shuffling the order of simultaneous events changed none of {measures}.")?;
        } else {
            let level = format!("± {}", format_percent(self.plain.design().confidence));
            let mut grid = Grid::new("l  l  r  r l  l");
            grid.add_row(
                ["measure", "scenario", "replications changed", "change", &level, ""].map(str::to_owned),
            );
            for OrderEffect { scenario, measure, difference } in &self.effects {
                let names = [measure.clone(), scenario.clone(), difference.changed.to_string()];
                grid.add_row(names.into_iter().chain(format_difference_cells(difference)));
            }
            writeln!(f, "These measures depend on the order of simultaneous events:\n\n{grid}")?;
            writeln!(
                f,
                "\"differs\" marks a shift of the mean; the other changes may be no more than noise."
            )?;
        }
        let failures: [(&str, &[Failure]); 2] =
            [("usual", self.plain.failures()), ("shuffled", self.shuffled.failures())];
        for (order, failures) in failures.into_iter().filter(|(_, failures)| !failures.is_empty()) {
            let heading = format!("\n{} failed in the {order} order.", format_count(failures.len(), "run"));
            writeln!(f, "{}", format_list(heading, failures))?;
        }
        Ok(())
    }
}

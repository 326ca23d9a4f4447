//! Results as text.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::cells::{format_difference_cells, format_estimate_cells};
use super::growth::NO_STEADY_STATE;
use super::store::Results;
use super::summary::MeasureSummary;
use crate::experiment::design::scenarios::BASE;
use crate::experiment::{Design, Parameter};
use crate::format::{Grid, escape_control_characters, format_percent, truncate_value};

const LINE_WIDTH: usize = 100;

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}{}", self.format_alerts(self.is_complete()), self.title())?;
        let summary = self.summarize();
        if let Some(method) = self.describe_estimators() {
            writeln!(f, "{method}")?;
        }
        write_parameters(f, self.design())?;
        if !summary.is_empty() {
            write!(f, "\n{}", self.build_grid(&summary))?;
        }
        let notes = self.list_notes(&summary);
        if !notes.is_empty() {
            writeln!(f)?;
        }
        notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

impl Results {
    fn build_grid(&self, summary: &[MeasureSummary]) -> Grid {
        let design = self.design();
        let has_comparisons = design.scenarios.len() > 1;
        let is_single_replication = self.replications().end - self.replications().start == 1;
        let level = if is_single_replication {
            String::new()
        } else {
            format!("± {}", format_percent(design.confidence))
        };
        let mut grid = Grid::new("l  l  r l  r  r l  l  l");
        if has_comparisons {
            grid.add_row(
                ["measure", "scenario", "mean", &level, "n", "change", &level, "", ""].map(str::to_owned),
            );
        } else {
            grid.add_row(["measure", "", "mean", &level, "n", "", "", "", ""].map(str::to_owned));
        }
        for MeasureSummary { measure, rows } in summary {
            let name = self.name(*measure);
            for (index, (scenario, row)) in design.scenarios.iter().zip(rows).enumerate() {
                let labels =
                    [if index == 0 { name } else { "" }, if has_comparisons { &scenario.name } else { "" }];
                let cells = labels.map(str::to_owned).into_iter().chain(format_estimate_cells(&row.estimate));
                grid.add_row(
                    cells
                        .chain([row.estimate.count.to_string()])
                        .chain(row.change.as_ref().map(format_difference_cells).unwrap_or_default())
                        .chain([if row.estimate.no_steady_state { NO_STEADY_STATE } else { "" }.to_owned()]),
                );
            }
        }
        grid
    }
}

/// Writes the parameters that all scenarios share, and those that a scenario's name does not tell.
fn write_parameters(f: &mut fmt::Formatter<'_>, design: &Design) -> fmt::Result {
    let varied = design.varied();
    let assignment =
        |parameter: &Parameter| format!("{}={}", parameter.name, truncate_value(&parameter.value));
    let is_varied = |parameter: &&Parameter| varied.contains(&parameter.name.as_str());
    let shared = design.scenarios[0].parameters.iter().filter(|parameter| !is_varied(parameter));
    let heading = match &design.scenarios[..] {
        [only] if only.name != BASE => &only.name,
        _ => "Parameters",
    };
    write_wrapped(f, heading, shared.map(assignment))?;
    for scenario in &design.scenarios {
        let own: Vec<String> = scenario.parameters.iter().filter(is_varied).map(assignment).collect();
        if !own.iter().all(|assignment| scenario.name.contains(assignment)) {
            write_wrapped(f, &format!("  {}", scenario.name), own.into_iter())?;
        }
    }
    Ok(())
}

fn write_wrapped(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    items: impl Iterator<Item = String>,
) -> fmt::Result {
    let mut items = items.peekable();
    if items.peek().is_none() {
        return Ok(());
    }
    let mut line = format!("{}:", escape_control_characters(heading));
    while let Some(item) = items.next() {
        if line.width() + item.width() + 2 > LINE_WIDTH {
            writeln!(f, "{line}")?;
            line = "   ".to_owned();
        }
        write!(
            line,
            " {}{}",
            escape_control_characters(&item),
            if items.peek().is_some() { "," } else { "" }
        )?;
    }
    writeln!(f, "{line}")
}

//! `--help`, with the model's own parameters, scenarios and defaults.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::error::Error;
use super::flags::Flags;
use super::outline::Outline;
use crate::experiment::{Experiment, Parameters};
use crate::format::{Grid, format_percent, truncate_value};

const LISTED_SCENARIOS: usize = 30;

pub(super) fn command<P: Parameters>(experiment: &Experiment<P>) -> Result<Command, Error> {
    let outline = Outline::new(experiment)?;
    let design = outline.design;
    let defaults = [
        ("replications", outline.replications.map_or("by precision".to_owned(), |count| count.to_string())),
        ("max_replications", outline.max_replications.to_string()),
        ("seed", design.seed.to_string()),
        ("warm_up", design.plan.warm_up.to_string()),
        (
            "length",
            design.plan.length.map_or("until nothing is left to do".to_owned(), |length| length.to_string()),
        ),
        ("confidence", format_percent(design.confidence)),
    ];
    let command = Flags::command().mut_args(|argument| {
        let Some((_, default)) = defaults.iter().find(|(id, _)| argument.get_id() == id) else {
            return argument;
        };
        let help = format!("{} [default: {default}]", argument.get_help().cloned().unwrap_or_default());
        argument.help(help)
    });
    let about = if outline.about.is_empty() { "A simulation study." } else { outline.about };
    Ok(command.about(about.to_owned()).long_about(None).after_help(model_section(&outline)))
}

fn model_section(outline: &Outline<'_>) -> String {
    let mut text = String::new();
    if !outline.parameters.is_empty() {
        let mut grid = Grid::new("  l  l  l");
        for (parameter, meaning) in &outline.parameters {
            grid.add_row([parameter.name.clone(), truncate_value(&parameter.value), (*meaning).to_owned()]);
        }
        let _ = writeln!(text, "Parameters, for --set:\n{grid}");
    }
    text += "Scenarios:";
    for name in outline.scenarios.iter().take(LISTED_SCENARIOS) {
        text.extend(["\n  ", name]);
    }
    if outline.scenarios.len() > LISTED_SCENARIOS {
        let _ = write!(text, "\n  and {} more", outline.scenarios.len() - LISTED_SCENARIOS);
    }
    text
}

//! Times each primitive, and the calendar under awkward loads, at two sizes.
//!
//! `cargo bench --bench wide` prints the whole table; `-- WORD` keeps the rows whose name has that word.
//! All models use the public API with default settings. The baseline is a hold of exponential length
//! among as many processes as the case's size, timed in the same run.

mod calendar;
mod coordination;
mod processes;
mod resources;
mod rig;
#[cfg(feature = "view")]
mod watched;

use std::{collections::BTreeMap, process::ExitCode};

use rig::{Case, Timed};

const GROUPS: &[&[Case]] = &[
    coordination::CASES,
    resources::CASES,
    calendar::CASES,
    #[cfg(feature = "view")]
    watched::CASES,
    processes::CASES,
];

/// The cost of the baseline at each size that has been asked for.
#[derive(Default)]
struct Baselines(BTreeMap<usize, f64>);

impl Baselines {
    fn at(&mut self, size: usize) -> Timed {
        if let Some(&known) = self.0.get(&size) {
            return Ok(known);
        }
        let cost = calendar::exponential(size)?;
        self.0.insert(size, cost);
        Ok(cost)
    }
}

fn main() -> jsim::Result<ExitCode> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let all = || GROUPS.iter().copied().flatten();
    if let Some(unknown) = words.iter().find(|word| !all().any(|case| case.name.contains(*word))) {
        let names: Vec<_> = all().map(|case| case.name).collect();
        eprintln!("no case has \"{unknown}\" in its name; there are\n  {}", names.join("\n  "));
        return Ok(ExitCode::FAILURE);
    }

    println!("Processor time in ns per operation. Baseline: an exponential hold among n processes.\n");
    println!("| Case | One operation | n | At n | Baseline | Ratio | At 10 n | Baseline | Ratio |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    let mut baselines = Baselines::default();
    for case in all().filter(|case| words.is_empty() || words.iter().any(|word| case.name.contains(word))) {
        let mut row = format!("| {} | {} | {} |", case.name, case.operation, case.size);
        for size in [case.size, 10 * case.size] {
            let (baseline, cost) = (baselines.at(size)?, (case.time)(size)?);
            row += &format!(" {cost:.0} | {baseline:.0} | {:.1} |", cost / baseline);
        }
        println!("{row}");
    }
    Ok(ExitCode::SUCCESS)
}

//! Runs jsim and every engine in turn, each as a process of its own, and prints the comparison.

mod build;
mod measure;
mod table;

use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::engines::Engine;
use crate::workload::Workload;
use measure::{Cost, measure};

#[derive(Args)]
pub struct Options {
    /// The workloads to time [default: all]
    workloads: Vec<Workload>,
    /// How many runs to take the best of
    #[arg(long, default_value = "3")]
    runs: NonZeroU32,
    /// Also time jsim built with cargo's stock release settings
    #[arg(long)]
    no_lto: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Jsim,
    JsimNoLto,
    Other(Engine),
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jsim => f.write_str("jsim"),
            Self::JsimNoLto => f.write_str("jsim, no LTO"),
            Self::Other(engine) => engine.fmt(f),
        }
    }
}

/// One workload's best cost for each contender that has a model of it.
struct Row {
    workload: Workload,
    costs: Vec<(Contender, Cost)>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut programs = vec![(Contender::Jsim, build::with_lto()?)];
    if options.no_lto {
        programs.push((Contender::JsimNoLto, build::without_lto()?));
    }
    let this_program = std::env::current_exe()?;
    let engines = Engine::value_variants().iter();
    programs.extend(engines.map(|&engine| (Contender::Other(engine), this_program.clone())));

    let workloads =
        if options.workloads.is_empty() { Workload::value_variants() } else { &options.workloads };
    let rows = workloads.iter().map(|&workload| race(workload, &programs, options.runs));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let contenders: Vec<_> = programs.iter().map(|&(contender, _)| contender).collect();
    print!("{}", table::render(&rows, &contenders, options.runs));
    Ok(())
}

/// The contenders take turns, so that a slow spell of the machine falls on all of them.
fn race(workload: Workload, programs: &[(Contender, PathBuf)], runs: NonZeroU32) -> Result<Row> {
    let mut costs: Vec<(Contender, Cost)> = Vec::new();
    for round in 1..=runs.get() {
        for &(contender, ref program) in programs {
            let mut command = Command::new(program);
            command.arg("run");
            if let Contender::Other(engine) = contender {
                if engine.model(workload).is_none() {
                    continue;
                }
                command.arg(engine.to_string());
            }
            command.arg(workload.to_string());
            let cost =
                measure(command, workload).with_context(|| format!("{contender} failed {workload}"))?;
            eprintln!("{workload} {round}/{runs}: {contender} {:.3} s", cost.cpu_seconds);
            match costs.iter_mut().find(|(other, _)| *other == contender) {
                Some((_, best)) => *best = best.merge(cost),
                None => costs.push((contender, cost)),
            }
        }
    }
    Ok(Row { workload, costs })
}

//! Times jsim beside other simulation libraries on the same workloads.

mod compare;
mod engines;
mod workload;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};

use engines::Engine;
use workload::Workload;

#[derive(Parser)]
#[command(about, args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(subcommand)]
    single: Option<Single>,
    #[command(flatten)]
    comparison: compare::Options,
}

#[derive(Subcommand)]
enum Single {
    /// Runs one workload once, without jsim, and prints NAME COUNT VALUE
    Run { engine: Engine, workload: Workload },
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let Some(Single::Run { engine, workload }) = arguments.single else {
        return compare::run(&arguments.comparison);
    };
    let model = engine.model(workload).with_context(|| format!("{engine} has no model of {workload}"))?;
    let outcome = model();
    println!("{workload} {} {}", outcome.count, outcome.value);
    Ok(())
}

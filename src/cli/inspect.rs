//! Stepping through one replication in the inspector, before the study runs.

use std::path::Path;

use clap::Args;

use super::arguments::Arguments;
use super::error::Error;
use super::values;
use crate::Simulation;
use crate::experiment::Study;
use crate::view::Inspector;

#[derive(Debug, Args)]
#[command(next_help_heading = "Inspector")]
pub(super) struct InspectFlags {
    /// Step through the first replication of the first scenario in a browser; the study runs on Quit
    #[arg(long, conflicts_with_all = ["shard", "slurm", "merge"])]
    inspect: bool,

    /// The port of 127.0.0.1 for --inspect [default: a free one]
    #[arg(long, value_name = "N", requires = "inspect", value_parser = values::count::<u16>)]
    port: Option<u16>,
}

impl InspectFlags {
    /// Blocks until the page quits, if it was asked for.
    pub(super) fn run(&self, study: &Study, arguments: &Arguments) -> Result<(), Error> {
        if !self.inspect {
            return Ok(());
        }
        let design = study.design();
        let program = Path::new(&arguments.program).file_stem().unwrap_or_default().to_string_lossy();
        let title = match &design.scenarios[..] {
            [first, _, ..] => format!("{program}: {}", first.name),
            _ => program.into_owned(),
        };
        let opened = Inspector::open(self.port.unwrap_or(0));
        let mut inspector = opened.map_err(|cause| Error::Inspector(cause.into()))?.title(title);
        if let Some(end) = design.plan.end().filter(|_| !design.plan.drain) {
            inspector = inspector.end(end);
        }
        let mut build = |prepare: &mut dyn FnMut(&mut Simulation)| {
            study.simulation_with(0, study.replications().start, |sim| {
                prepare(sim);
                // The page shows the messages, and standard output is for results.
                sim.set_output(|_, _| {});
            })
        };
        // The study runs this replication too, and reports its failure.
        inspector.inspect_built(&mut build).map(drop).map_err(Error::Inspector)
    }
}

//! The command line that a model gets from [`Experiment::main`].

mod arguments;
mod conflicts;
mod error;
mod flags;
mod help;
mod inspect;
mod outline;
mod output;
mod run;
mod sbatch_options;
mod settings;
mod shards;
mod slurm;
mod stdio;
mod terminal;
mod traces;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::FromArgMatches;

use self::arguments::{Arguments, list_given_options};
use self::error::{Error, Exit};
use self::flags::{Flags, StudyFlags};
use self::output::OutputFlags;
use crate::experiment::{Experiment, Parameters};

impl<P: Parameters> Experiment<P> {
    /// Gives the model a command line, runs what it asks and prints the results. Return the value from `main`.
    ///
    /// The experiment's settings are the defaults; `--help` lists the options and the model's parameters.
    /// The exit code is 1 if a replication failed, 2 for a wrong command, and 130 after Ctrl-C.
    #[must_use = "return this from `main`, or a failed study ends with exit code 0"]
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os())
    }

    /// As [`main`](Self::main), with these arguments. The first is the program's name.
    #[must_use = "return this from `main`, or a failed study ends with exit code 0"]
    pub fn main_with(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let exit = dispatch(self, arguments.into_iter().map(Into::into).collect());
        ExitCode::from(exit.unwrap_or_else(|error| error.report()) as u8)
    }
}

fn dispatch<P: Parameters>(experiment: Experiment<P>, words: Vec<OsString>) -> Result<Exit, Error> {
    let matches = conflicts::parse_arguments(help::command(&experiment)?, &words)?;
    let flags = Flags::from_arg_matches(&matches)?;
    let (study_options, file_options) =
        (list_given_options::<StudyFlags>(&matches), list_given_options::<OutputFlags>(&matches));
    let arguments = Arguments::new(words.first(), &experiment.about, study_options, file_options);
    flags.output.check()?;
    if let Some(folder) = &flags.cluster.merge {
        return shards::merge(experiment, folder, &flags, arguments);
    }

    let mut experiment = settings::apply_flags(&flags.study, experiment)?;
    if let Some(threads) = flags.threads {
        experiment = experiment.threads(threads);
    }
    let study = experiment.study()?;
    let (command, has_scenarios) = (arguments.clone(), study.design().scenarios.len() > 1);
    let study = study.with_rerun_advice(move |scenario, replication| {
        format!("Run it alone with:\n  {}", command.rerun(scenario, replication, has_scenarios))
    });
    if !flags.study.set.is_empty() && flags.study.only_replication.is_none() {
        run::try_building(&study, &flags.study.set)?;
    }
    flags.inspect.run(&study, &arguments)?;
    match (&flags.cluster.out, flags.cluster.shard, flags.cluster.slurm) {
        (Some(folder), Some(share), _) => shards::run(&study, folder, share, &flags, &arguments),
        (Some(folder), _, Some(array)) => slurm::submit(&study, folder, array, &flags, &arguments),
        _ if flags.check_order => run::check_order(&study, &arguments),
        _ => run::run(&study, &flags, &arguments),
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/experiments.md")]
#[doc = include_str!("../../docs/clusters.md")]
struct Manual;

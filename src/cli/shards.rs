//! `--shard` and `--merge`.

use std::path::Path;

use clap::{Args, Command, FromArgMatches};

use super::arguments::Arguments;
use super::error::{Error, Exit};
use super::flags::{Flags, StudyFlags};
use super::settings;
use super::stdio::print_diagnostic;
use super::terminal::Terminal;
use super::values::Share;
use crate::experiment::shard::format::THIS_RUN;
use crate::experiment::{self, Experiment, Parameters, ShardFault, ShardFolder, ShardWriter, Study};

pub(super) fn run(
    study: &Study,
    folder: &Path,
    share: Share,
    flags: &Flags,
    arguments: &Arguments,
) -> Result<Exit, Error> {
    match share {
        Share::One(shard) => {
            if flags.output.any() {
                return Err(Error::Usage(
                    "one shard has no results to write; give the files to --merge".to_owned(),
                ));
            }
            let written = writer(study, folder, shard.count(), arguments)?
                .run(shard.index(), &Terminal::new(false)?)?;
            let path = written.path.display();
            print_diagnostic(if written.skipped {
                format!("{path} is there already")
            } else {
                format!("wrote {path}")
            });
            if written.failed == 0 {
                return Ok(Exit::Success);
            }
            print_diagnostic(format_args!(
                "error: {} of its runs failed; --merge says why, and how to run them alone",
                written.failed
            ));
            Ok(Exit::Failure)
        }
        Share::All { count } => {
            let writer = writer(study, folder, count, arguments)?;
            let (missing, terminal) = (writer.missing()?, Terminal::new(false)?);
            print_diagnostic(format_args!("running {} of {count} shards", missing.len()));
            for index in missing {
                terminal.restart(format!("shard {index}/{count} "));
                writer.run(index, &terminal)?;
            }
            drop(terminal);
            Ok(flags.output.report(&ShardFolder::open(folder)?.merge(study)?, arguments))
        }
    }
}

pub(super) fn writer<'a>(
    study: &'a Study,
    folder: &Path,
    count: u32,
    arguments: &Arguments,
) -> Result<ShardWriter<'a>, Error> {
    if study.has_precision() {
        return Err(Error::Usage(
            "shards need a fixed number of replications: give --replications and no --precision".to_owned(),
        ));
    }
    match ShardWriter::new(study, folder, count) {
        Ok(writer) => Ok(writer.with_arguments(arguments.study.clone())),
        Err(cause @ experiment::Error::Shard { .. }) => Err(Error::Advised {
            cause,
            advice: "A folder holds one study: give --out another one.".to_owned(),
        }),
        Err(other) => Err(other.into()),
    }
}

/// Merges with the options that the shards were run with. One that is given again must agree with them.
pub(super) fn merge<P: Parameters>(
    experiment: Experiment<P>,
    folder: &Path,
    flags: &Flags,
    arguments: Arguments,
) -> Result<Exit, Error> {
    let is_other_build = flags.cluster.other_build;
    if is_other_build {
        settings::check_report_options(&arguments.study)?;
    }
    let shards = ShardFolder::open(folder)?;
    let arguments = arguments.completed_by(shards.arguments());
    let merged = match is_other_build {
        true => shards.merge_as_stored(),
        false => {
            shards.merge(&settings::apply_flags(&parse_study_flags(&arguments.study)?, experiment)?.study()?)
        }
    };
    let mut results = merged.map_err(|cause| match &cause {
        experiment::Error::Shard { fault: ShardFault::Build(reference), .. } if reference == THIS_RUN => {
            Error::Advised {
                cause,
                advice: "To see the results of that build, add --other-build.".to_owned(),
            }
        }
        _ => cause.into(),
    })?;
    if is_other_build {
        settings::apply_report_flags(&flags.study, &mut results)?;
    }
    Ok(flags.output.report(&results, &arguments))
}

fn parse_study_flags(options: &[String]) -> Result<StudyFlags, Error> {
    let command = StudyFlags::augment_args(Command::new("stored options").no_binary_name(true));
    Ok(StudyFlags::from_arg_matches(&command.try_get_matches_from(options)?)?)
}

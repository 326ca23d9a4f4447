//! Reporting results: the table, the files, and how to rerun what failed.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::Arguments;
use super::error::{Error, Exit};
use super::stdio::{is_stdout, print_diagnostic};
use super::terminal::print;
use super::traces::TraceFlags;
use crate::experiment::{Results, Stop};
use crate::format::AtomicFile;
use crate::format::MAX_LISTED_ITEMS;

/// The options that name a file of results. A dependent Slurm job is given them.
#[derive(Debug, Args)]
#[command(next_help_heading = "Files (- is standard output)")]
pub(super) struct OutputFlags {
    /// Write every value as CSV: scenario, replication, measure, value
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    /// Write the same records as a JSON array
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Write the table as CSV: means, intervals and changes
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,

    /// Write a self-contained page with intervals, histograms and warm-up plots
    #[arg(long, value_name = "FILE")]
    pub(super) html: Option<PathBuf>,

    #[command(flatten)]
    pub(super) traces: TraceFlags,
}

type Format = fn(&Results, &str, &mut dyn Write) -> io::Result<()>;

impl OutputFlags {
    fn files(&self) -> impl Iterator<Item = (&Path, Format)> {
        let formats: [(_, Format); 4] = [
            (&self.csv, |results, _, out| results.write_csv(out)),
            (&self.json, |results, _, out| results.write_json(out)),
            (&self.summary, |results, _, out| results.write_summary(out)),
            (&self.html, |results, title, out| results.write_html(title, out)),
        ];
        formats.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().map(|(path, _)| path).chain(self.traces.files())
    }

    pub(super) fn any(&self) -> bool {
        self.files().next().is_some()
    }

    /// Finds out now, and not after the run, that a file cannot be written.
    pub(super) fn check(&self) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for path in self.paths() {
            let target = if is_stdout(path) { path.to_owned() } else { AtomicFile::probe(path)? };
            if !seen.insert(target) {
                return Err(Error::Usage(format!("two results would be written to {}", path.display())));
            }
        }
        Ok(())
    }

    /// Writes the files and prints the table. One that fails does not cost the others.
    pub(super) fn report(&self, results: &Results, arguments: &Arguments) -> Exit {
        let mut troubles = Vec::new();
        if !results.replications().is_empty() {
            troubles.extend(self.files().map(|(path, format)| match is_stdout(path) {
                true => print(|out| format(results, &arguments.title, out)),
                false => Ok(AtomicFile::write(path, |out| format(results, &arguments.title, out))?),
            }));
        }
        if self.paths().any(is_stdout) {
            print_diagnostic(results);
        } else {
            troubles.push(print(|out| write!(out, "{results}")));
        }
        advise_reruns(results, arguments);
        let troubles =
            troubles.into_iter().filter_map(Result::err).inspect(|error| _ = error.report()).count();
        match results.stop() {
            Stop::Interrupted => Exit::Interrupted,
            _ if troubles > 0 || !results.is_complete() => Exit::Failure,
            _ => Exit::Success,
        }
    }
}

/// This goes to standard error because it names the program, which the table must not depend on.
pub(super) fn advise_reruns(results: &Results, arguments: &Arguments) {
    for failure in results.failures().iter().take(MAX_LISTED_ITEMS) {
        let command =
            arguments.rerun(&failure.scenario, &failure.replication, results.design().scenarios.len() > 1);
        print_diagnostic(format_args!(
            "error: replication {} of `{}` failed. Run it alone with:\n  {command}",
            failure.replication, failure.scenario
        ));
    }
}

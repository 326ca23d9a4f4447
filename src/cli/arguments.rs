//! The options that shaped a study, in a form that can be stored and given to another process.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};

/// The program as it was called, and some of its options as `--name` or `--name=value`.
#[derive(Clone, Debug)]
pub(super) struct Arguments {
    pub(super) program: String,
    /// What the model is or, failing that, the program's name.
    pub(super) title: String,
    /// The options that shape the study.
    pub(super) study: Vec<String>,
    /// The options that name files of results.
    pub(super) files: Vec<String>,
}

impl Arguments {
    pub(super) fn new(
        program: Option<&OsString>,
        about: &str,
        study: Vec<String>,
        files: Vec<String>,
    ) -> Self {
        let program = program.map_or_else(String::new, |program| program.to_string_lossy().into_owned());
        let name = Path::new(&program).file_stem().unwrap_or_default().to_string_lossy();
        let title = if about.is_empty() { &name } else { about }.to_owned();
        Self { program, title, study, files }
    }

    /// Adds those of the `stored` options that were not given anew.
    pub(super) fn completed_by(mut self, stored: &[String]) -> Self {
        let is_new =
            |word: &&String| self.study.iter().all(|given| get_option_name(given) != get_option_name(word));
        let added: Vec<String> = stored.iter().filter(is_new).cloned().collect();
        self.study.extend(added);
        self
    }

    /// The shell command that runs one replication alone.
    pub(super) fn rerun(&self, scenario: &str, replication: &dyn Display, only_scenario: bool) -> String {
        const REPLACED: [&str; 6] = [
            "--scenario",
            "--compare-with",
            "--replications",
            "--precision",
            "--max-replications",
            "--only-replication",
        ];
        let mut words = vec![self.program.clone()];
        let kept = self.study.iter().filter(|word| {
            !REPLACED.contains(&get_option_name(word))
                || (!only_scenario && get_option_name(word) == "--scenario")
        });
        for word in kept {
            // Two words need fewer quotes than one, but a value must not look like an option.
            match word.split_once('=').filter(|(_, value)| !value.starts_with('-')) {
                Some((option, value)) => words.extend([option.to_owned(), value.to_owned()]),
                None => words.push(word.clone()),
            }
        }
        if only_scenario {
            words.extend(["--scenario".to_owned(), scenario.to_owned()]);
        }
        format!("{} --only-replication {replication}", quoted(&words))
    }
}

/// The options of `A` that were on the command line.
pub(super) fn list_given_options<A: Args>(matches: &ArgMatches) -> Vec<String> {
    let mut words = Vec::new();
    for argument in A::augment_args(Command::new("")).get_arguments() {
        let (id, Some(long)) = (argument.get_id().as_str(), argument.get_long()) else { continue };
        if matches.value_source(id) == Some(ValueSource::CommandLine) {
            let takes_value = argument.get_action().takes_values();
            words.extend(matches.get_raw(id).into_iter().flatten().map(|value| match takes_value {
                true => format!("--{long}={}", value.to_string_lossy()),
                false => format!("--{long}"),
            }));
        }
    }
    words
}

pub(super) fn get_option_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(option, _)| option)
}

/// Words as a POSIX shell must be given them.
pub(super) fn quoted(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).expect("only NUL can be refused")
}

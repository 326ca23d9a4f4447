//! Refuses options that contradict each other or would have no effect.

use std::ffi::OsString;

use clap::{ArgAction, ArgMatches, Command};

use super::error::Error;
use super::flags::StudyFlags;
use super::outline::Outline;
use crate::experiment::parameters::{Scope, Sweep};

fn reject<T>(message: impl Into<String>) -> Result<T, Error> {
    Err(Error::Usage(message.into()))
}

/// Parses the command line. An option that takes one value may be repeated only with the same value.
pub(super) fn parse_arguments(command: Command, words: &[OsString]) -> Result<ArgMatches, Error> {
    let matches = command.clone().try_get_matches_from(words)?;
    // The parser keeps the last occurrence; this copy keeps them all.
    let mut single_options = Vec::new();
    let command = command.mut_args(|option| {
        if !matches!(option.get_action(), ArgAction::Set) {
            return option;
        }
        single_options.push((option.get_id().clone(), option.get_long().unwrap_or_default().to_owned()));
        option.action(ArgAction::Append)
    });
    let occurrences = command.try_get_matches_from(words)?;
    for (id, name) in single_options {
        let mut values = occurrences.get_raw(id.as_str()).into_iter().flatten();
        if let Some(first) = values.next()
            && let Some(other) = values.find(|&value| value != first)
        {
            return reject(format!(
                "--{name} is given twice, as {} and as {}; it takes one value",
                first.display(),
                other.display()
            ));
        }
    }
    Ok(matches)
}

/// Parses the assignments of `--set`, none of which may undo an earlier one.
pub(super) fn parse_sweeps(assignments: &[(String, String)], scope: &Scope) -> Result<Vec<Sweep>, Error> {
    let mut parsed: Vec<(Sweep, &str, &str)> = Vec::new();
    for (target, values) in assignments {
        let sweep = scope.parse_assignment(target, values)?;
        let (name, operator) = (&sweep.name, sweep.get_operator());
        for (earlier, earlier_target, earlier_values) in &parsed {
            let is_same_operation = earlier.path == sweep.path && earlier.get_operator() == operator;
            if is_same_operation && (operator.is_some() || earlier_values != values) {
                let cure = match earlier_values == values {
                    true => "combine them into one".to_owned(),
                    false => format!("to run both, write --set {target}={earlier_values},{values}"),
                };
                return reject(format!(
                    "`{name}` is set twice, by {earlier_target}={earlier_values} and by {target}={values}; {cure}"
                ));
            }
            if !is_same_operation && sweep.overrides(earlier) {
                return reject(format!(
                    "--set {target}={values} would undo the earlier --set {earlier_target}={earlier_values}; give it first"
                ));
            }
        }
        parsed.push((sweep, target, values));
    }
    Ok(parsed.into_iter().map(|(sweep, ..)| sweep).collect())
}

/// Checks that one option decides which replications run.
pub(super) fn check_replication_options(flags: &StudyFlags) -> Result<(), Error> {
    if flags.replications.is_some() && !flags.precision.is_empty() {
        return reject(
            "--replications and --precision both decide how many replications run; \
             to limit --precision, use --max-replications",
        );
    }
    let count_options = [
        ("--replications", flags.replications.is_some()),
        ("--precision", !flags.precision.is_empty()),
        ("--max-replications", flags.max_replications.is_some()),
    ];
    if flags.only_replication.is_some()
        && let Some((option, _)) = count_options.into_iter().find(|&(_, is_given)| is_given)
    {
        return reject(format!(
            "--only-replication runs a single replication, so {option} has no effect; remove one"
        ));
    }
    for (index, (measure, precision)) in flags.precision.iter().enumerate() {
        if flags.precision[..index]
            .iter()
            .any(|(other, other_precision)| other == measure && other_precision != precision)
        {
            let subject =
                measure.as_ref().map_or("without a measure".to_owned(), |name| format!("for `{name}`"));
            return reject(format!("--precision is given twice {subject}, with different widths"));
        }
    }
    Ok(())
}

/// Checks the options against the experiment that they were applied to.
pub(super) fn check_effects(flags: &StudyFlags, outline: &Outline<'_>) -> Result<(), Error> {
    if flags.max_replications.is_some() && outline.replications.is_some() {
        return reject("--max-replications limits --precision; for a fixed number, use --replications");
    }
    // After a warm-up it still makes statistics count by arrival.
    if flags.drain && outline.design.plan.length.is_none() && outline.design.plan.warm_up == 0.0 {
        return reject(
            "--drain stops the sources at the end of the run length, but there is none; give --length",
        );
    }
    match (&flags.compare_with, &outline.base_candidates[..]) {
        (Some(name), []) => reject(format!(
            "--compare-with `{name}` is not among the scenarios that run; add it with --scenario"
        )),
        (Some(name), &[first, second, ..]) => reject(format!(
            "--compare-with `{name}` matches several scenarios, such as `{}` and `{}`; name one",
            outline.scenarios[first], outline.scenarios[second]
        )),
        _ => Ok(()),
    }
}

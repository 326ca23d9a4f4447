//! The values of options, as people type them.

use std::num::NonZero;
use std::str::FromStr;

use crate::experiment::parameters::number::{NumberError, parse_float, parse_integer};
use crate::experiment::parameters::syntax;
use crate::experiment::{Precision, Shard};

/// Gives the cause of `error`, or the option's `usage` if the text is no number at all.
fn describe_error(error: NumberError, usage: &str) -> String {
    if error == NumberError::Syntax { usage.to_owned() } else { error.to_string() }
}

/// Reads an unsigned integer. `4/2` is refused, since it looks like a shard.
pub(super) fn count<T: FromStr>(text: &str) -> Result<T, NumberError> {
    if text.contains('/') { Err(NumberError::NotInteger) } else { parse_integer(text) }
}

/// Reads a number that is no percentage.
pub(super) fn parse_duration(text: &str, usage: &str) -> Result<f64, String> {
    let time = if text.contains('%') { Err(NumberError::Syntax) } else { parse_float(text) };
    time.map_err(|error| describe_error(error, usage))
}

pub(super) fn time(text: &str) -> Result<f64, String> {
    parse_duration(text, "expected a number in the model's unit of time, such as 480, 7.5 or 1e6")
}

/// Reads `95%`, `95` or `0.95`.
pub(super) fn confidence(text: &str) -> Result<f64, String> {
    const USAGE: &str = "expected a level from 50% up to but not including 100%, such as 99%";
    let level = parse_float(text)
        .and_then(|level| if level < 1.0 { Ok(level) } else { parse_float(&format!("{text}%")) });
    let level = level.map_err(|error| describe_error(error, USAGE))?;
    if (0.5..1.0).contains(&level) { Ok(level) } else { Err(USAGE.to_owned()) }
}

/// Splits `NAME=VALUES` or `NAME+=VALUES` at the `=`.
pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (target, values) = syntax::split_pair(text, &['='])
        .ok_or("write NAME=VALUE, NAME=V1,V2 for a sweep, or NAME+=VALUE for a change")?;
    Ok((target.trim_start().to_owned(), values.trim().to_owned()))
}

/// Reads a comma-separated list of patterns, in which `all` is `*`.
pub(super) fn parse_patterns(text: &str) -> Result<Vec<String>, String> {
    let patterns = syntax::split_list(text).unwrap_or_else(|_| vec![text]);
    if patterns.is_empty() {
        return Err("expected the name of a measure, a pattern with *, or \"all\"".to_owned());
    }
    Ok(patterns.into_iter().map(|pattern| if pattern == "all" { "*" } else { pattern }.to_owned()).collect())
}

/// Reads `MEASURE=5%`, `MEASURE=0.5` or `5%`.
pub(super) fn precision(text: &str) -> Result<(Option<String>, Precision), String> {
    let (measure, width) = match text.rsplit_once('=') {
        Some((measure, width)) => (Some(measure.trim().to_owned()), width),
        None => (None, text),
    };
    let width = width.trim().trim_start_matches('±').trim_start_matches("+-").trim_start_matches("+/-");
    let number = parse_float(width).map_err(|error| {
        describe_error(error, "write 5%, MEASURE=5%, or MEASURE=0.5 in the measure's own unit")
    })?;
    match (width.ends_with('%'), &measure) {
        (true, _) => Ok((measure, Precision::Relative(number))),
        (false, Some(_)) => Ok((measure, Precision::Absolute(number))),
        (false, None) => Err(format!(
            "that could be relative or absolute: write a percentage such as 5%, or MEASURE={width} in that measure's own unit"
        )),
    }
}

/// Which shards this process runs.
#[derive(Clone, Copy, Debug)]
pub(super) enum Share {
    One(Shard),
    All { count: u32 },
}

/// Reads `I/N` or `all/N`.
pub(super) fn share(text: &str) -> Result<Share, String> {
    let (index, of) = text.split_once('/').ok_or("write I/N with I from 0, such as 0/4, or all/N")?;
    let shard_count = count(of).map_err(|error| format!("for N, {error}"))?;
    let shard = |index| Shard::new(index, shard_count).map_err(|refusal| refusal.to_string());
    if index.trim().eq_ignore_ascii_case("all") {
        return Ok(Share::All { count: shard(0)?.count() });
    }
    shard(count(index).map_err(|error| format!("for I, {error}"))?).map(Share::One)
}

/// The size of a Slurm job array, and how many of its tasks may run at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct JobArray {
    pub(super) shard_count: u32,
    pub(super) throttle: Option<NonZero<u32>>,
}

/// Reads `N`, or `N%LIMIT` as in the `--array` of sbatch.
pub(super) fn parse_job_array(text: &str) -> Result<JobArray, String> {
    let (shard_count, throttle) =
        text.split_once('%').map_or((text, None), |(size, limit)| (size, Some(limit)));
    let throttle = throttle.map(|limit| {
        let limit = count(limit).map_err(|error| format!("for the limit after %, {error}"))?;
        NonZero::new(limit).ok_or_else(|| "the limit after % must be at least 1".to_owned())
    });
    Ok(JobArray {
        shard_count: count(shard_count).map_err(|error| error.to_string())?,
        throttle: throttle.transpose()?,
    })
}

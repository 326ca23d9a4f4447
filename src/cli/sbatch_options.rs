//! The options after `--`, on their way to sbatch. It takes abbreviations (`--qui`) and grouped flags (`-HQ`).

use std::ffi::OsString;

use super::error::Error;

/// The short options of sbatch that take no value, so that another can follow in the same word.
const SHORT_FLAGS: [char; 6] = ['H', 'O', 'Q', 's', 'v', 'W'];

/// Refuses the options that `--slurm` sets itself, and removes `--quiet`. That one suppresses the job's id, which
/// only this program reads.
pub(super) fn filter_options(options: &[OsString]) -> Result<Vec<OsString>, Error> {
    options.iter().filter_map(|option| filter_option(option).transpose()).collect()
}

fn filter_option(option: &OsString) -> Result<Option<OsString>, Error> {
    let text = option.to_str().unwrap_or_default();
    let reject = |cause: &str| Err(Error::Usage(format!("{text} cannot be passed to sbatch: {cause}")));
    let (is_array, is_reserved, filtered) = if let Some(long) = text.strip_prefix("--") {
        let name = long.split('=').next().unwrap_or_default();
        // No other option begins with the same two letters, but for those that extend `wait`.
        let abbreviates = |full_name: &str| name.len() >= 2 && full_name.starts_with(name);
        (
            abbreviates("array"),
            abbreviates("wait") || abbreviates("wrap"),
            (!abbreviates("quiet")).then(|| option.clone()),
        )
    } else if let Some(short) = text.strip_prefix('-') {
        let rest = short.trim_start_matches(SHORT_FLAGS);
        let flags = short[..short.len() - rest.len()].replace('Q', "");
        let filtered = format!("-{flags}{rest}");
        (
            rest.starts_with('a'),
            flags.contains('W'),
            (filtered != "-" || short.is_empty()).then(|| filtered.into()),
        )
    } else {
        (false, false, Some(option.clone()))
    };
    if is_array {
        return reject(
            "--slurm sets the array; to run at most 10 of 100 tasks at a time, write --slurm 100%10",
        );
    }
    if is_reserved { reject("--slurm sets that itself") } else { Ok(filtered) }
}

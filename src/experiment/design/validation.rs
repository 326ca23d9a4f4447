//! Checks of single settings.

use crate::experiment::Error;

/// The maximum number of replications of a scenario.
pub(crate) const MAX_REPLICATIONS: u64 = 1_000_000_000;

pub(crate) fn check_range(setting: &str, value: u64, min: u64, max: u64) -> Result<(), Error> {
    if (min..=max).contains(&value) {
        return Ok(());
    }
    Err(Error::Setting(format!("{setting} must be from {min} to {max}, not {value}")))
}

pub(crate) fn check_confidence(level: f64) -> Result<(), Error> {
    if (0.5..1.0).contains(&level) {
        return Ok(());
    }
    Err(Error::Setting(format!("the confidence level must be at least 0.5 and below 1, not {level}")))
}

/// Refuses a name that occurs twice.
pub(crate) fn check_unique<'a>(
    kind: &'static str,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), Error> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::Duplicate { kind, name: name.to_owned() }),
        None => Ok(()),
    }
}

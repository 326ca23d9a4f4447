//! Applies the study options to an experiment, or to the results of another build.

use super::arguments::get_option_name;
use super::conflicts;
use super::error::Error;
use super::flags::StudyFlags;
use super::outline::Outline;
use crate::experiment::{Experiment, Parameters, Results};

/// The study options that change no replication.
const REPORT_OPTIONS: [&str; 3] = ["--show", "--confidence", "--compare-with"];

pub(super) fn apply_flags<P: Parameters>(
    flags: &StudyFlags,
    experiment: Experiment<P>,
) -> Result<Experiment<P>, Error> {
    fn apply_each<E, T>(experiment: E, values: impl IntoIterator<Item = T>, set: impl FnMut(E, T) -> E) -> E {
        values.into_iter().fold(experiment, set)
    }
    conflicts::check_replication_options(flags)?;
    let sweeps = conflicts::parse_sweeps(&flags.set, &experiment.create_scope()?)?;
    let mut it = apply_each(experiment, sweeps, |it, sweep| it.with_sweep(Ok(sweep)));
    it = apply_each(it, &flags.scenario, Experiment::only_scenario);
    it = apply_each(it, &flags.compare_with, Experiment::compare_with);
    it = apply_each(it, flags.replications, Experiment::replications);
    it = apply_each(it, flags.max_replications, Experiment::max_replications);
    it = apply_each(it, flags.only_replication, Experiment::only_replication);
    it = apply_each(it, flags.seed, Experiment::seed);
    it = apply_each(it, flags.warm_up, Experiment::warm_up);
    it = apply_each(it, flags.length, Experiment::length);
    it = apply_each(it, flags.confidence, Experiment::confidence);
    it = apply_each(it, flags.drain.then_some(()), |it, ()| it.drain());
    it = apply_each(it, flags.independent.then_some(()), |it, ()| it.independent());
    it = apply_each(it, flags.shuffle_ties.then_some(()), |it, ()| it.shuffle_ties());

    if flags.precision.iter().all(|(measure, _)| measure.is_some()) && !flags.precision.is_empty() {
        it = it.without_precision();
    }
    let (named, overall): (Vec<_>, Vec<_>) =
        flags.precision.iter().partition(|(measure, _)| measure.is_some());
    it = apply_each(it, overall.into_iter().chain(named), |it, (measure, precision)| match measure {
        Some(measure) => it.precision(measure, *precision),
        None => it.overall_precision(*precision),
    });

    if !flags.show.is_empty() {
        it = it.show(flags.show.concat());
    }
    conflicts::check_effects(flags, &Outline::new(&it)?)?;
    Ok(it)
}

/// Refuses any of the study `options` that [`apply_report_flags`] would ignore.
pub(super) fn check_report_options(options: &[String]) -> Result<(), Error> {
    match options.iter().map(|option| get_option_name(option)).find(|name| !REPORT_OPTIONS.contains(name)) {
        Some(name) => Err(Error::Usage(format!(
            "{name} cannot be used with --other-build, which takes the study from the shards; only {} apply",
            REPORT_OPTIONS.join(", ")
        ))),
        None => Ok(()),
    }
}

pub(super) fn apply_report_flags(flags: &StudyFlags, results: &mut Results) -> Result<(), Error> {
    if !flags.show.is_empty() {
        results.set_shown(flags.show.concat())?;
    }
    if let Some(level) = flags.confidence {
        results.set_confidence(level)?;
    }
    if let Some(scenario) = &flags.compare_with {
        results.set_base(scenario)?;
    }
    Ok(())
}

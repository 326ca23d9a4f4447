//! The heading and the remarks that accompany the estimates in every view.

use std::collections::HashMap;

use super::growth::NO_STEADY_STATE;
use super::interval::NoInterval;
use super::store::{Results, Stop};
use super::summary::MeasureSummary;
use crate::format::{
    MAX_LISTED_ITEMS, escape_control_characters, format_count, format_list, format_number, format_percent,
};
use crate::stats::Summary;

impl Results {
    /// One line on what was run, such as `20 replications, seed 1, length 500`.
    pub fn title(&self) -> String {
        let (design, replications) = (self.design(), self.replications());
        let mut title = match replications.end - replications.start {
            1 => format!("Replication {}", replications.start),
            count => format!("{count} replications"),
        };
        let parts = [
            Some(format!("seed {}", design.seed)),
            (design.plan.warm_up > 0.0).then(|| format!("warm-up {}", design.plan.warm_up)),
            design.plan.length.map(|length| format!("length {length}")),
            design.plan.drain.then(|| "drained and counted by arrival".to_owned()),
            self.describe_stops(),
            design.independent.then(|| "independent random numbers".to_owned()),
            design.shuffle_ties.then(|| "ties shuffled".to_owned()),
        ];
        parts.into_iter().flatten().for_each(|part| title.extend([", ", &part]));
        title
    }

    fn describe_stops(&self) -> Option<String> {
        let times: Summary = self.stop_times.iter().flatten().map(|&(_, time)| time).collect();
        let [first, last] = [times.min()?, times.max()?].map(format_number);
        let when = if first == last { format!("time {first}") } else { format!("times {first} to {last}") };
        let runs = format_count(self.count_replications() * self.design().scenarios.len(), "run");
        Some(format!("stopped early by the model at {when} in {} of {runs}", times.count()))
    }

    fn count_replications(&self) -> usize {
        (self.replications().end - self.replications().start) as usize
    }

    /// What precedes the title if the estimates cannot be taken at face value.
    pub(crate) fn format_alerts(&self, is_complete: bool) -> String {
        let incomplete = (!is_complete).then_some("incomplete");
        let growing = (!self.growing_queues().is_empty()).then_some(NO_STEADY_STATE);
        incomplete.into_iter().chain(growing).map(|alert| format!("{}: ", alert.to_uppercase())).collect()
    }

    /// How the replications are combined, if there are several.
    pub(crate) fn describe_estimators(&self) -> Option<&'static str> {
        (self.count_replications() > 1).then_some(if self.design().plan.warm_up > 0.0 {
            "The model's means and shares are ratios of totals over all replications."
        } else {
            "The model's means and shares are means of replications."
        })
    }

    /// How scenarios are compared, if they are.
    pub(crate) fn describe_comparisons(&self) -> Option<String> {
        let design = self.design();
        (self.comparisons() > 0 && self.count_replications() > 1).then(|| {
            format!(
                "Changes are from `{}`, paired by replication.\n\"differs\" holds at {} allowing for {} (Bonferroni).",
                escape_control_characters(&design.scenarios[design.base].name),
                format_percent(design.confidence),
                format_count(self.comparisons(), "comparison"),
            )
        })
    }

    /// What a reader of the figures must know, one remark each: how scenarios were compared, missing
    /// intervals, growing queues, a cap that was hit, an interruption, and failures.
    pub fn notes(&self) -> Vec<String> {
        self.list_notes(&self.summarize())
    }

    pub(crate) fn list_notes(&self, summary: &[MeasureSummary]) -> Vec<String> {
        self.describe_comparisons().into_iter().chain(self.list_warnings(summary)).collect()
    }

    /// The [notes](Self::notes) other than that on comparisons.
    pub(crate) fn list_warnings(&self, summary: &[MeasureSummary]) -> Vec<String> {
        let (design, count) = (self.design(), self.count_replications());
        let mut notes = explain_missing_intervals(summary);
        let mut first_with = HashMap::new();
        let twins = design.scenarios.iter().filter_map(|scenario| {
            let first = *first_with.entry(&scenario.parameters).or_insert(&scenario.name);
            (*first != scenario.name)
                .then(|| format!("`{}` has the same parameters as `{first}`.", scenario.name))
        });
        notes.extend(twins.take(MAX_LISTED_ITEMS));
        if !self.columns.list().is_empty() {
            let unshown = design.show.iter().filter_map(|pattern| self.matching(pattern).err());
            notes.extend(unshown.map(|unknown| format!("Not shown: {unknown}")));
            notes.extend(self.all().filter_map(|measure| {
                Some(format!("`{}` is undefined: {}", self.name(measure), self.check_ratio(measure).err()?))
            }));
        }
        for (scenario, pools) in design.scenarios.iter().zip(&self.pools) {
            notes.extend(pools.iter().filter_map(|(name, pool)| {
                Some(format!("`{name}` in `{}` is not pooled: {}.", scenario.name, pool.err()?))
            }));
        }
        let stop_times = self.stop_times.iter().flatten();
        let unmeasured_count = stop_times.filter(|&&(_, time)| time < design.plan.warm_up).count();
        if unmeasured_count > 0 {
            let runs = format_count(unmeasured_count, "run");
            notes.push(format!("{runs} stopped before the end of the warm-up, and measured nothing."));
        }
        let growing_queues = self.growing_queues();
        if !growing_queues.is_empty() {
            let heading = format!(
                "There is {NO_STEADY_STATE}: the system is overloaded, or the warm-up is far too short.\n\
                 The marked figures depend on the run length."
            );
            notes.push(format_list(heading, &growing_queues));
        }
        match self.stop() {
            Stop::Finished => {}
            Stop::Precise => notes.push(format!("The precision was reached after {count} replications.")),
            Stop::Capped(shortfalls) => {
                notes.push(format_list(
                    format!("The precision was NOT reached: the cap of {count} replications was hit."),
                    shortfalls,
                ));
            }
            Stop::NoSteadyState => {
                notes.push(format!("The precision was NOT reached where there is {NO_STEADY_STATE}."));
            }
            Stop::Hopeless => {
                notes.push("The precision was NOT reached: a scenario fails in every replication.".to_owned())
            }
            Stop::Interrupted if count == 0 && design.plan.length.is_none() => notes.push(
                "Interrupted before any replication had ended. A model that never runs dry needs a length."
                    .to_owned(),
            ),
            Stop::Interrupted => notes
                .push("Interrupted: these are the replications that had finished without a gap.".to_owned()),
        }
        if !self.failures().is_empty() {
            let (failed, runs) = (self.failures().len(), count * design.scenarios.len());
            let heading = format!(
                "{failed} of {runs} runs failed. The figures leave them out, and may be biased for it."
            );
            notes.push(format_list(heading, self.failures()));
        }
        notes
            .iter()
            .map(|note| note.lines().map(escape_control_characters).collect::<Vec<_>>().join("\n"))
            .collect()
    }
}

fn explain_missing_intervals(summary: &[MeasureSummary]) -> Vec<String> {
    let rows = || summary.iter().flat_map(|measure| &measure.rows);
    let changes = || rows().filter_map(|row| row.change).filter(|change| change.changed > 0);
    let estimates = || rows().map(|row| row.estimate).chain(changes().map(|change| change.estimate));
    let explanations = [
        (NoInterval::NoVariation, "the value is a constant, or depends on an event that never occurred"),
        (NoInterval::TooFewEvents, "an interval needs more or longer replications"),
    ];
    let occurs = |reason: NoInterval| estimates().any(|estimate| estimate.no_interval == Some(reason));
    let explanations = explanations.into_iter().filter(|&(reason, _)| occurs(reason));
    explanations.map(|(reason, explanation)| format!("({reason}): {explanation}.")).collect()
}

//! The statistics of the waits at one queue, by outcome and by label.

use std::collections::BTreeMap;

use super::{Detail, Observations, compute_ratio, nested};
use crate::{
    kernel::{Figure, Figures, Leave, ProcessId, StatisticsContext, World},
    stats::Summary,
};

#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    ServedAtOnce,
    Served,
    Balked,
    Left(Leave),
}

/// The ways to leave a queue unserved, as reports name them.
const MISSES: [&str; 5] = ["timed_out", "interrupted", "removed", "killed", "served_elsewhere"];

#[derive(Default)]
struct Waits {
    served: Observations,
    served_late: u64,
    balked: u64,
    missed: Option<Box<[Summary; MISSES.len()]>>,
    /// Of the balked and the missed.
    unserved_within: u64,
}

pub(crate) struct WaitStatistics {
    all: Waits,
    by_label: BTreeMap<String, Waits>,
}

impl WaitStatistics {
    pub fn new(detail: Detail) -> Self {
        Self {
            all: Waits { served: Observations::new(detail), ..Waits::default() },
            by_label: BTreeMap::new(),
        }
    }

    pub fn restart(&mut self) {
        self.by_label.values_mut().chain([&mut self.all]).for_each(|waits| *waits = waits.blank());
    }

    /// Records a wait that began at `since` and ends now.
    #[inline(always)]
    pub fn record(
        &mut self,
        world: impl StatisticsContext,
        process: impl Fn() -> Option<ProcessId>,
        since: f64,
        outcome: Outcome,
    ) {
        if world.counts_for(&process, since) {
            self.all.record(world.now() - since, outcome);
            if world.has_labels() {
                self.record_by_label(&world, process(), world.now() - since, outcome);
            }
        }
    }

    #[inline(never)]
    fn record_by_label(&mut self, world: &World, process: Option<ProcessId>, waited: f64, outcome: Outcome) {
        let Some(label) = process.and_then(|process| world.label(process)) else { return };
        match self.by_label.get_mut(&*label) {
            Some(waits) => waits.record(waited, outcome),
            None => {
                self.by_label.entry(label.to_string()).or_insert(self.all.blank()).record(waited, outcome)
            }
        }
    }

    pub fn served(&self) -> Summary {
        self.all.served.summary()
    }

    /// `unfinished` gives each wait that is still going on: its process, and since when.
    pub fn report(
        &self,
        world: &World,
        figures: &mut Figures,
        group: &str,
        headline: bool,
        unfinished: impl Iterator<Item = (ProcessId, f64)>,
    ) {
        let mut ages = Summary::new();
        let mut ages_by_label: BTreeMap<_, _> =
            self.by_label.keys().map(|label| (label.clone(), Summary::new())).collect();
        let by_arrival = world.window().counts_by_arrival();
        let counts = |&(process, since): &_| !by_arrival || world.counts_for(|| Some(process), since);
        for (process, since) in unfinished.filter(counts) {
            ages.record(world.now() - since);
            if let Some(label) = world.label(process) {
                ages_by_label.entry(label.to_string()).or_default().record(world.now() - since);
            }
        }
        self.all.report(figures, group, headline, ages);
        for (label, ages) in ages_by_label {
            let group = if group.is_empty() { format!("[{label}]") } else { format!("{group}.[{label}]") };
            self.by_label.get(&label).unwrap_or(&self.all.blank()).report(figures, &group, headline, ages);
        }
    }
}

impl Waits {
    fn blank(&self) -> Self {
        Self { served: self.served.blank(), ..Self::default() }
    }

    #[inline(always)]
    fn record(&mut self, waited: f64, outcome: Outcome) {
        match outcome {
            Outcome::ServedAtOnce => self.served.record_zero(),
            Outcome::Served => {
                self.served.record(waited);
                self.served_late += u64::from(waited > 0.0);
            }
            Outcome::Balked => self.record_unserved(waited, None),
            Outcome::Left(why) => self.record_unserved(waited, Some(why)),
        }
    }

    #[inline(never)]
    fn record_unserved(&mut self, waited: f64, why: Option<Leave>) {
        self.unserved_within +=
            u64::from(self.served.threshold().is_some_and(|threshold| waited <= threshold));
        let miss = match why {
            None => return self.balked += 1,
            Some(Leave::TimedOut) => 0,
            Some(Leave::Interrupted) => 1,
            Some(Leave::Removed) => 2,
            Some(Leave::Killed) => 3,
            Some(Leave::Elsewhere | Leave::Alarm) => 4,
        };
        self.missed.get_or_insert_default()[miss].record(waited);
    }

    fn report(&self, figures: &mut Figures, group: &str, headline: bool, unfinished: Summary) {
        let name = |inner| nested(group, inner);
        let (mut all, served_within) = self.served.report(figures, name("wait"), headline);
        figures.add(name("unfinished"), Figure::Tally(unfinished));

        let on_time = all.count() - self.served_late;
        all.merge(&Summary::repeated(0.0, self.balked));
        figures.add(name("balked"), Figure::Count(self.balked));
        for (index, miss) in MISSES.into_iter().enumerate() {
            let waits = self.missed.as_ref().map(|missed| missed[index].clone()).unwrap_or_default();
            if waits.count() > 0 {
                all.merge(&waits);
            }
            figures.add(name(miss), Figure::Tally(waits));
        }

        let requests = all.count();
        let mut count_and_share = |count_name, share_name, count: u64| {
            figures.add(name(count_name), Figure::Count(count));
            figures.add(name(share_name), Figure::Value(compute_ratio(count as f64, requests as f64)));
        };
        count_and_share("delayed", "share_delayed", requests - on_time);
        if let Some(served_within) = served_within {
            count_and_share("served_within", "share_served_within", served_within);
            count_and_share("ended_within", "share_ended_within", served_within + self.unserved_within);
        }
        figures.add(name("any_wait"), Figure::Tally(all));
    }
}

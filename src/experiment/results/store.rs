//! What a study found.

use std::fmt;
use std::ops::Range;

use super::growth::{GrowingQueue, QueueHistory};
use super::pooled::{Pooled, Pools};
use super::rows::{ColumnMapping, Columns, Outcome, Row};
use crate::experiment::{Design, Error, Shortfall};

/// The results of a study: one row of numbers for each replication of each scenario, and the pooled
/// distributions. `Display` gives the table.
#[derive(Debug)]
pub struct Results {
    pub(super) design: Design,
    first: u64,
    pub(crate) columns: Columns,
    /// By replication and then by scenario; `None` where the replication failed.
    rows: Vec<Option<StoredRun>>,
    /// The rows, end to end. Allocated singly, each would pin a freed block of a worker's heap.
    numbers: Vec<f64>,
    /// The outcomes of a replication that some scenario has yet to finish.
    pending: Vec<Outcome>,
    /// By scenario.
    mappings: Vec<ColumnMapping>,
    /// By scenario.
    pub(crate) pools: Vec<Pools>,
    /// By scenario.
    pub(crate) queue_histories: Vec<QueueHistory>,
    /// By scenario: the replications that the model stopped early, with the time of each stop.
    pub(crate) stop_times: Vec<Vec<(u64, f64)>>,
    failures: Vec<Failure>,
    pub(crate) stop: Stop,
    /// The measures of which a precision was asked. The table always has them.
    pub(crate) targeted: Vec<Measure>,
}

#[derive(Debug)]
struct StoredRun {
    /// Its row in `Results::numbers`.
    range: Range<usize>,
    duration: f64,
}

/// One successful replication of one scenario.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) row: &'a Row,
    /// The length of time that it measured.
    pub(crate) duration: f64,
}

/// Why a study ran no further.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stop {
    /// It ran the replications that were asked for.
    Finished,
    /// It reached the precision that was asked for.
    Precise,
    /// It hit the cap on replications first. These are the measures that fall short.
    Capped(Vec<Shortfall>),
    /// It gave up on the precision, because every replication of a scenario failed.
    Hopeless,
    /// It gave up on the precision in the scenarios with a [growing queue](Results::growing_queues), and
    /// reached it in any others.
    NoSteadyState,
    /// It was interrupted.
    Interrupted,
}

/// A replication that panicked, returned an error, deadlocked, or drained with processes still queued.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The name of the scenario.
    pub scenario: String,
    /// The number of the replication, for [`only_replication`](crate::experiment::Experiment::only_replication).
    pub replication: u64,
    /// What went wrong.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "replication {} of scenario `{}` failed: {}", self.replication, self.scenario, self.message)
    }
}

/// A measure, by its index among the columns or the ratios.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Column(usize),
    Ratio(usize),
}

impl Results {
    pub(crate) fn new(design: Design, first: u64) -> Self {
        Self {
            mappings: design.scenarios.iter().map(|_| ColumnMapping::default()).collect(),
            pools: design.scenarios.iter().map(|_| Pools::default()).collect(),
            queue_histories: design.scenarios.iter().map(|_| QueueHistory::default()).collect(),
            stop_times: vec![Vec::new(); design.scenarios.len()],
            design,
            first,
            columns: Columns::default(),
            rows: Vec::new(),
            numbers: Vec::new(),
            pending: Vec::new(),
            failures: Vec::new(),
            stop: Stop::Finished,
            targeted: Vec::new(),
        }
    }

    fn load_run(&self, stored: &Option<StoredRun>) -> Option<Run<'_>> {
        stored.as_ref().map(|run| Run { row: &self.numbers[run.range.clone()], duration: run.duration })
    }

    /// Takes the outcome of the next job. Says whether that completed a replication, which only then counts.
    pub(crate) fn push(&mut self, outcome: Outcome) -> bool {
        self.pending.push(outcome);
        if self.pending.len() < self.design.scenarios.len() {
            return false;
        }
        let replication = self.replications().end;
        for (index, outcome) in self.pending.drain(..).enumerate() {
            match outcome {
                Ok(measured) => {
                    let start = self.numbers.len();
                    self.columns.pack(&measured, &mut self.mappings[index], &mut self.numbers);
                    self.rows.push(Some(StoredRun {
                        range: start..self.numbers.len(),
                        duration: measured.duration,
                    }));
                    for (name, more) in measured.distributions {
                        self.pools[index].add(name, &more, (replication - self.first) as usize);
                    }
                    self.stop_times[index].extend(measured.stop_time.map(|time| (replication, time)));
                    if let Some(samples) = measured.queues {
                        self.queue_histories[index].add(samples);
                    }
                }
                Err(message) => {
                    self.rows.push(None);
                    let scenario = self.design.scenarios[index].name.clone();
                    self.failures.push(Failure { scenario, replication, message });
                }
            }
        }
        true
    }

    pub(crate) fn interrupt(&mut self) {
        self.pending.clear();
        self.stop = Stop::Interrupted;
    }

    /// The seed, the run plan and the scenarios.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The numbers of the replications that ran, the same for every scenario. Failed ones are among them.
    pub fn replications(&self) -> Range<u64> {
        self.first..self.first + (self.rows.len() / self.design.scenarios.len()) as u64
    }

    /// Why the study ran no further.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// The replications that failed. They are in no estimate, which may be biased for it.
    pub fn failures(&self) -> &[Failure] {
        &self.failures
    }

    /// Whether no replication failed and the study was not interrupted.
    pub fn is_complete(&self) -> bool {
        self.failures.is_empty() && self.stop != Stop::Interrupted
    }

    /// The replications of a scenario that the model [stopped](crate::World::stop) before the end of the
    /// run plan, each with the time of the stop. Their statistics end there.
    pub fn stop_times(&self, scenario: &str) -> Result<&[(u64, f64)], Error> {
        Ok(&self.stop_times[self.design.scenario(scenario)?])
    }

    pub(crate) fn has_scenario_without_success(&self) -> bool {
        (0..self.design.scenarios.len()).any(|scenario| self.rows(scenario).all(|row| row.is_none()))
    }

    /// The histograms, quantiles and series of a scenario, each pooled over the replications, in the order
    /// of their names. A histogram and quantiles can share a name.
    pub fn distributions(&self, scenario: &str) -> Result<Vec<(&str, &Pooled)>, Error> {
        Ok(self.distributions_of(self.design.scenario(scenario)?).collect())
    }

    pub(crate) fn distributions_of(&self, scenario: usize) -> impl Iterator<Item = (&str, &Pooled)> {
        self.pools[scenario].iter().filter_map(|(name, pool)| Some((name, pool.ok()?)))
    }

    /// A scenario's row in each replication.
    pub(crate) fn rows(&self, scenario: usize) -> impl Iterator<Item = Option<&Row>> {
        self.runs(scenario).map(|run| Some(run?.row))
    }

    /// A scenario's run in each replication; `None` where it failed.
    pub(crate) fn runs(&self, scenario: usize) -> impl Iterator<Item = Option<Run<'_>>> {
        self.rows
            .chunks(self.design.scenarios.len())
            .map(move |replication| self.load_run(&replication[scenario]))
    }

    /// The queues that keep growing after the warm-up. Their scenarios have no steady state, or have not
    /// come near it. Only a study with a warm-up and a length is tested.
    pub fn growing_queues(&self) -> Vec<&GrowingQueue> {
        (0..self.design().scenarios.len()).flat_map(|scenario| self.growing_queues_of(scenario)).collect()
    }

    pub(crate) fn has_growing_queue(&self, scenario: usize) -> bool {
        !self.growing_queues_of(scenario).is_empty()
    }

    fn growing_queues_of(&self, scenario: usize) -> &[GrowingQueue] {
        let (design, history) = (self.design(), &self.queue_histories[scenario]);
        history.get_growing(design.plan, &design.scenarios[scenario].name)
    }
}

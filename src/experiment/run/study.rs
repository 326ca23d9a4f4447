//! A checked experiment, ready to run.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::model::Model;
use super::monitor::Monitor;
use super::precision::StoppingRule;
use super::replication::Messages;
use super::replication_count::{ReplicationCount, ReplicationSettings};
use super::runner::{Job, Runner};
use super::scheduler::Ended;
use super::worker_pool::WorkerPool;
use crate::Simulation;
use crate::experiment::results::rows::Outcome;
use crate::experiment::{Design, Error, Failure, Results};

/// An [`Experiment`](crate::experiment::Experiment) whose settings are checked and whose scenarios are laid out.
///
/// Use it to follow or stop a run, to step through one replication, or to work in shards. Clones share
/// the model and the worker threads, which live until the last clone is dropped.
#[derive(Clone)]
pub struct Study {
    pub(super) runner: Arc<Runner>,
    pub(super) replication_count: ReplicationCount,
    pub(super) pool: WorkerPool,
    about: String,
}

impl Study {
    pub(crate) fn new(
        design: Design,
        models: Vec<Box<dyn Model>>,
        replications: ReplicationSettings,
        thread_count: Option<usize>,
        about: String,
    ) -> Result<Self, Error> {
        design.check()?;
        let pool = WorkerPool::new(thread_count)?;
        // One thread keeps the printed messages of a single replication in order.
        let pool = if replications.only.is_some() { WorkerPool::new(Some(1))? } else { pool };
        let advise_rerun = Arc::new(|scenario: &str, replication: &dyn fmt::Display| {
            format!("Run it alone with `.only_scenario({scenario:?}).only_replication({replication})`.")
        });
        let runner = Arc::new(Runner::new(design, models, advise_rerun));
        Ok(Self { runner, replication_count: replications.resolve()?, pool, about })
    }

    /// The seed, the run plan and the scenarios.
    pub fn design(&self) -> &Design {
        &self.runner.design
    }

    /// What the model is, if it [says](crate::experiment::Experiment::about).
    pub fn about(&self) -> &str {
        &self.about
    }

    /// The numbers of the replications to run; with a precision, up to the cap.
    pub fn replications(&self) -> Range<u64> {
        match self.replication_count {
            ReplicationCount::Fixed(count) | ReplicationCount::Precise { cap: count, .. } => 0..count,
            ReplicationCount::Only(number) => number..number + 1,
        }
    }

    /// Whether a precision decides how many replications run.
    pub fn has_precision(&self) -> bool {
        matches!(self.replication_count, ReplicationCount::Precise { .. })
    }

    /// Builds one replication of the scenario with this index, at time 0 and set up for the design's
    /// [`plan`](Design::plan). [`RunPlan::run`](crate::experiment::RunPlan::run) then gives the history that it has
    /// in the study, also after any number of steps.
    ///
    /// # Panics
    /// If there is no such scenario, or the model panics.
    pub fn simulation(&self, scenario: usize, replication: u64) -> crate::Result<Simulation> {
        self.simulation_with(scenario, replication, |_| {})
    }

    /// As [`simulation`](Self::simulation), calling `prepare` before the model is built: to attach an
    /// observer, say.
    pub fn simulation_with(
        &self,
        scenario: usize,
        replication: u64,
        prepare: impl FnOnce(&mut Simulation),
    ) -> crate::Result<Simulation> {
        self.runner.get_replication(scenario, replication).build(prepare)
    }

    /// Builds replication 0 of the scenario with this index without running it, to find out whether the model
    /// accepts its parameters. A panic of the model is returned as a failure.
    pub fn try_build(&self, scenario: usize) -> Result<(), Failure> {
        self.runner.get_replication(scenario, 0).try_build().map_err(|message| Failure {
            scenario: self.design().scenarios[scenario].name.clone(),
            replication: 0,
            message,
        })
    }

    /// `None` with a precision, or for a single replication.
    pub(crate) fn get_fixed_replication_count(&self) -> Option<u64> {
        if let ReplicationCount::Fixed(count) = self.replication_count { Some(count) } else { None }
    }

    /// Runs the study. Pass `&()` for no monitor.
    pub fn run(&self, monitor: &dyn Monitor) -> Result<Results, Error> {
        let replications = self.replications();
        let mut results = Results::new(self.design().clone(), replications.start);
        let mut stopping_rule = match &self.replication_count {
            ReplicationCount::Precise { targets, cap } => Some(StoppingRule::new(targets, *cap)),
            _ => None,
        };
        let scenarios = self.design().scenarios.len() as u64;
        let mut names_are_checked = false;
        let ended = self.run_jobs(
            replications.start * scenarios..replications.end * scenarios,
            monitor,
            |outcome| {
                if !results.push(outcome) {
                    return Ok(ControlFlow::Continue(()));
                }
                // While a scenario keeps failing, the check is repeated ever less often.
                if !names_are_checked && results.replications().end.is_power_of_two() {
                    names_are_checked = self.check_names(&results)?;
                }
                let stop = stopping_rule.as_mut().map_or(Ok(None), |rule| rule.check(&mut results))?;
                Ok(stop.map_or(ControlFlow::Continue(()), |stop| {
                    results.stop = stop;
                    ControlFlow::Break(())
                }))
            },
        )?;
        if ended == Ended::Interrupted {
            results.interrupt();
        }
        Ok(results)
    }

    /// Runs jobs and hands their outcomes over in order. Job `r * scenarios + s` is replication `r` of
    /// scenario `s`.
    pub(crate) fn run_jobs(
        &self,
        jobs: Range<u64>,
        monitor: &dyn Monitor,
        consume: impl FnMut(Outcome) -> Result<ControlFlow<()>, Error>,
    ) -> Result<Ended, Error> {
        let messages = if matches!(self.replication_count, ReplicationCount::Only(_)) {
            Messages::Printed
        } else {
            Messages::Dropped
        };
        let (job_count, scenario_count) = (jobs.end - jobs.start, self.design().scenarios.len() as u64);
        let jobs = jobs.map(|job| Job {
            runner: self.runner.clone(),
            scenario: (job % scenario_count) as usize,
            replication: job / scenario_count,
        });
        super::runner::run_jobs(&self.pool, jobs, job_count, messages, monitor, consume)
    }

    /// Replaces the advice on how to run one replication alone, which an abort or a
    /// [`SlowReplication`](crate::experiment::SlowReplication) gives. `advise` gets the scenario's name and the replication's number.
    #[must_use]
    pub fn with_rerun_advice(
        mut self,
        advise: impl Fn(&str, &dyn fmt::Display) -> String + Send + Sync + 'static,
    ) -> Self {
        Arc::make_mut(&mut self.runner).set_rerun_advice(Arc::new(advise));
        self
    }
}

impl fmt::Debug for Study {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Study")
            .field("design", self.design())
            .field("replication_count", &self.replication_count)
            .finish_non_exhaustive()
    }
}

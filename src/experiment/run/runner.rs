//! Runs replications of a design's scenarios. Studies, shards and evaluations all go through [`run_jobs`].

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::layout::LatestLayout;
use super::model::Model;
use super::monitor::{Monitor, SlowReplication};
use super::replication::{Messages, Replication};
use super::scheduler::{Ended, run_in_order};
use super::watchdog::{JobStates, Watchdog};
use super::worker_pool::WorkerPool;
use crate::experiment::results::rows::Outcome;
use crate::experiment::{Design, Error};

/// Formats the advice on how to run one replication alone, from the scenario's name and the replication's number.
pub(super) type AdviseRerun = Arc<dyn Fn(&str, &dyn fmt::Display) -> String + Send + Sync>;

/// A design, with a model for each of its scenarios.
#[derive(Clone)]
pub(super) struct Runner {
    pub(super) design: Design,
    /// By scenario.
    models: Arc<[(Box<dyn Model>, LatestLayout)]>,
    advise_rerun: AdviseRerun,
    /// By scenario.
    abort_contexts: Vec<OnceLock<Arc<str>>>,
}

/// One replication of one scenario.
pub(super) struct Job {
    pub(super) runner: Arc<Runner>,
    pub(super) scenario: usize,
    pub(super) replication: u64,
}

impl Runner {
    pub(super) fn new(design: Design, models: Vec<Box<dyn Model>>, advise_rerun: AdviseRerun) -> Self {
        let abort_contexts = vec![OnceLock::new(); models.len()];
        let models = models.into_iter().map(|model| (model, LatestLayout::default())).collect();
        Self { design, models, advise_rerun, abort_contexts }
    }

    pub(super) fn set_rerun_advice(&mut self, advise_rerun: AdviseRerun) {
        self.advise_rerun = advise_rerun;
        self.abort_contexts.fill(OnceLock::new());
    }

    pub(super) fn get_replication(&self, scenario: usize, number: u64) -> Replication<'_> {
        let (model, layout) = &self.models[scenario];
        Replication { design: &self.design, model: &**model, layout, scenario, number }
    }

    fn get_abort_context(&self, scenario: usize) -> Arc<str> {
        let format = || {
            let name = &self.design.scenarios[scenario].name;
            format!("The scenario is `{name}`. {}", (self.advise_rerun)(name, &"{replication}")).into()
        };
        self.abort_contexts[scenario].get_or_init(format).clone()
    }
}

impl Job {
    fn describe(&self) -> SlowReplication {
        let Runner { design, advise_rerun, .. } = &*self.runner;
        let scenario = design.scenarios[self.scenario].name.clone();
        SlowReplication {
            rerun_advice: advise_rerun(&scenario, &self.replication),
            scenario,
            replication: self.replication,
            elapsed: Duration::ZERO,
            time: None,
            process_count: None,
            window_end: design.plan.end(),
        }
    }
}

/// Runs the `job_count` jobs on `pool`, and passes their outcomes to `consume` in order.
pub(super) fn run_jobs(
    pool: &WorkerPool,
    jobs: impl Iterator<Item = Job> + Clone,
    job_count: u64,
    messages: Messages,
    monitor: &dyn Monitor,
    consume: impl FnMut(Outcome) -> Result<ControlFlow<()>, Error>,
) -> Result<Ended, Error> {
    let states = Arc::new(JobStates::default());
    let work = {
        let states = states.clone();
        move |index, Job { runner, scenario, replication }| {
            let (replication, context) =
                (runner.get_replication(scenario, replication), runner.get_abort_context(scenario));
            states.track(index, |publish| replication.run(messages, context, publish))
        }
    };
    // This takes linear time, but is called only after seconds without progress.
    let describe = |index: u64| Some(jobs.clone().nth(index as usize)?.describe());
    run_in_order(pool, jobs.clone(), job_count, &Watchdog::new(monitor, &states, &describe), work, consume)
}

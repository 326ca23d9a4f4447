//! Runs replications for parameter sets that the caller chooses as it goes.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::evaluation::Evaluation;
use super::model::ModelFunctions;
use super::monitor::Monitor;
use super::replication::Messages;
use super::runner::{Job, Runner, run_jobs};
use super::worker_pool::WorkerPool;
use crate::experiment::design::scenarios::BASE;
use crate::experiment::design::validation::{MAX_REPLICATIONS, check_range};
use crate::experiment::parameters::{Parameters, list_parameters};
use crate::experiment::{Design, Error, Results, Scenario, Stop};

/// Runs an experiment's model with any parameters, on worker threads that live as long as it does.
///
/// Replication `r` has the same random numbers with all parameters, and gives the values that it gives in a
/// study, on any number of threads. Make one with [`Experiment::evaluator`](crate::experiment::Experiment::evaluator).
pub struct Evaluator<P> {
    functions: Arc<ModelFunctions<P>>,
    base_parameters: P,
    /// Its single scenario has `base_parameters`.
    design: Design,
    pool: WorkerPool,
}

impl<P: Parameters> Evaluator<P> {
    /// The scenarios of `design` are replaced by the base.
    pub(crate) fn new(
        functions: ModelFunctions<P>,
        base_parameters: P,
        design: Design,
        thread_count: Option<usize>,
    ) -> Result<Self, Error> {
        if design.independent {
            return Err(Error::Setting(
                "an evaluator uses common random numbers, but the experiment is `independent`; for independent \
                 runs, evaluate disjoint ranges of replications"
                    .to_owned(),
            ));
        }
        let base = Scenario { name: BASE.to_owned(), parameters: list_parameters(&base_parameters)? };
        let design = Design { scenarios: vec![base], base: 0, ..design };
        design.check()?;
        let pool = WorkerPool::new(thread_count)?;
        // All threads start now, so that a larger call need not replace those of a smaller one.
        pool.start_workers(u64::MAX)?;
        Ok(Self { functions: Arc::new(functions), base_parameters, design, pool })
    }

    /// The parameters of the experiment's base scenario.
    pub fn base_parameters(&self) -> &P {
        &self.base_parameters
    }

    /// Runs the replications with these numbers. One that fails is among the
    /// [`failures`](Evaluation::failures), and is no error.
    ///
    /// # Errors
    /// If `replications` is reversed or ends above 10⁹, or `parameters` cannot be serialised.
    pub fn evaluate(&self, parameters: &P, replications: Range<u64>) -> Result<Evaluation<P>, Error> {
        Ok(self.evaluate_all([parameters], replications, &())?.remove(0))
    }

    /// As [`evaluate`](Self::evaluate), for several parameter sets that share the threads. The evaluations are in
    /// the order of `parameter_sets`.
    ///
    /// If `monitor` interrupts, each keeps the replications that had finished without a gap. Pass `&()` for
    /// no monitor.
    pub fn evaluate_all<'a>(
        &self,
        parameter_sets: impl IntoIterator<Item = &'a P>,
        replications: Range<u64>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Evaluation<P>>, Error> {
        check_range("the start of `replications`", replications.start, 0, replications.end)?;
        let evaluations = parameter_sets
            .into_iter()
            .map(|parameters| self.create_evaluation(parameters, replications.start));
        let mut evaluations = evaluations.collect::<Result<Vec<_>, _>>()?;
        self.extend(&mut evaluations, replications.end, monitor)?;
        Ok(evaluations)
    }

    /// Adds to each evaluation the replications from its own end up to `end`, exclusive. The result is that of
    /// a single call for the whole range. An evaluation that already reaches `end` gets none.
    ///
    /// # Errors
    /// If `end` is above 10⁹.
    pub fn extend<'a>(
        &self,
        evaluations: impl IntoIterator<Item = &'a mut Evaluation<P>>,
        end: u64,
        monitor: &dyn Monitor,
    ) -> Result<(), Error> {
        check_range("the end of the replications", end, 0, MAX_REPLICATIONS)?;
        let mut evaluations: Vec<_> = evaluations.into_iter().collect();
        let runners: Vec<_> = evaluations.iter().map(|evaluation| evaluation.runner.clone()).collect();
        let starts: Vec<_> =
            evaluations.iter().map(|evaluation| evaluation.replications().end.min(end)).collect();
        let job_count = starts.iter().map(|start| end - start).sum();
        // Ordered by replication first, so that an interruption leaves the evaluations equally far.
        let mut order = (starts.iter().copied().min().unwrap_or(end)..end).flat_map(|replication| {
            let due = starts.iter().enumerate().filter(move |&(_, &start)| start <= replication);
            due.map(move |(index, _)| (index, replication))
        });
        let jobs = order.clone().map(|(index, replication)| Job {
            runner: runners[index].clone(),
            scenario: 0,
            replication,
        });
        run_jobs(&self.pool, jobs, job_count, Messages::Dropped, monitor, |outcome| {
            let (index, _) = order.next().expect("each job has one outcome");
            evaluations[index].results.push(outcome);
            Ok(ControlFlow::Continue(()))
        })?;
        for Evaluation { results, .. } in evaluations {
            results.stop = if results.replications().end < end { Stop::Interrupted } else { Stop::Finished };
        }
        Ok(())
    }

    fn create_evaluation(&self, parameters: &P, first_replication: u64) -> Result<Evaluation<P>, Error> {
        let (values, base) = (list_parameters(parameters)?, &self.design.scenarios[0]);
        let changed = values.iter().filter(|parameter| !base.parameters.contains(parameter));
        let labels: Vec<_> =
            changed.map(|parameter| format!("{}={}", parameter.name, parameter.value)).collect();
        let name = if labels.is_empty() { base.name.clone() } else { labels.join(", ") };
        let design = Design { scenarios: vec![Scenario { name, parameters: values }], ..self.design.clone() };
        let advise_rerun = Arc::new(|_: &str, replication: &dyn fmt::Display| {
            format!("Run it alone with these parameters and `.only_replication({replication})`.")
        });
        Ok(Evaluation {
            parameters: parameters.clone(),
            results: Results::new(design.clone(), first_replication),
            runner: Arc::new(Runner::new(
                design,
                vec![self.functions.bind(parameters.clone())],
                advise_rerun,
            )),
        })
    }
}

impl<P> fmt::Debug for Evaluator<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluator").field("design", &self.design).finish_non_exhaustive()
    }
}

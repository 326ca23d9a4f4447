//! The builder's run plan, replications, random numbers and threads.

use super::definition::Experiment;
use crate::experiment::Precision;
use crate::experiment::parameters::Parameters;

impl<P: Parameters> Experiment<P> {
    /// Measures nothing before this time. The model's means and shares are then ratios of totals, and its
    /// queues are tested for growth.
    pub fn warm_up(mut self, time: f64) -> Self {
        self.design.plan.warm_up = time;
        self
    }

    /// Measures for this long after the warm-up, and then stops.
    #[doc(alias("run_length", "duration", "until"))]
    pub fn length(mut self, length: f64) -> Self {
        self.design.plan.length = Some(length);
        self
    }

    /// At the end of the [`length`](Self::length), stops the sources and runs on until everyone has left.
    ///
    /// Tallies then count by arrival, so that everyone who came in time is followed to the end. A
    /// replication that leaves a process queued on a resource fails.
    pub fn drain(mut self) -> Self {
        self.design.plan.drain = true;
        self
    }

    /// Runs this many replications of each scenario, whatever [`precision`](Self::precision) was asked before.
    pub fn replications(mut self, count: u64) -> Self {
        self.replications.count = count;
        self.without_precision()
    }

    /// Runs as many replications as it takes, and at least 20, until this measure is this precise in
    /// every scenario. Call it once for each measure, or give a pattern as in [`show`](Self::show).
    pub fn precision(mut self, measure: impl Into<String>, precision: Precision) -> Self {
        self.replications.set_target(measure.into(), precision);
        self
    }

    /// Asks this precision of the measures that already have one, or else of all that the table shows.
    pub fn overall_precision(mut self, precision: Precision) -> Self {
        self.replications.set_all_targets(precision);
        self
    }

    /// Removes every precision target, so that a fixed number of replications runs.
    pub fn without_precision(mut self) -> Self {
        self.replications.clear_targets();
        self
    }

    /// Gives up on a [`precision`](Self::precision) after this many replications instead of 10,000.
    pub fn max_replications(mut self, count: u64) -> Self {
        self.replications.max_count = count;
        self
    }

    /// Runs only the replication with this number, counted from 0, exactly as it runs among the others.
    /// The model's messages, which are otherwise dropped, are printed.
    pub fn only_replication(mut self, number: u64) -> Self {
        self.replications.only = Some(number);
        self
    }

    /// Sets the seed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.design.seed = seed;
        self
    }

    /// Gives each scenario its own random numbers instead of common ones.
    pub fn independent(mut self) -> Self {
        self.design.independent = true;
        self
    }

    /// Runs simultaneous events in a shuffled order, another one in each replication.
    pub fn shuffle_ties(mut self) -> Self {
        self.design.shuffle_ties = true;
        self
    }

    /// Sets the confidence level of all intervals, such as 0.99.
    pub fn confidence(mut self, level: f64) -> Self {
        self.design.confidence = level;
        self
    }

    /// Sets the number of threads, which never changes a result. The default is the number of CPUs that
    /// Slurm gave this task, or else that the process may use.
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }
}

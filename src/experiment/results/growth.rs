//! The test for queues that keep growing after the warm-up.
//!
//! An overloaded queue grows in proportion to the time t, and one at a load of exactly 1 as √t. A stable
//! queue that is still filling grows more slowly than that, and then not at all.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use crate::experiment::RunPlan;
use crate::stats::{Summary, format_number};

/// How every output marks a scenario with a growing queue.
pub(crate) const NO_STEADY_STATE: &str = "no steady state";

/// Over the whole window, a queue must grow significantly faster than t to this power.
const WINDOW_EXPONENT: f64 = 0.35;
/// The two-sided risk of that test, which is divided among the queues of a scenario.
const WINDOW_RISK: f64 = 0.002;
/// Late in the window, its mean must still grow faster than t to this power.
const LATE_EXPONENT: f64 = 0.4;
/// It must do so significantly for this lower power, at the two-sided risk below.
const LATE_TEST_EXPONENT: f64 = 0.25;
const LATE_RISK: f64 = 0.05;
/// With fewer runs a t test has no power, so steady growth in every run is accepted instead.
const MIN_RUNS_FOR_T_TEST: usize = 5;
/// How much a queue must then have grown in each run.
const MIN_GROWTH_PER_RUN: f64 = 50.0;

pub(crate) const SAMPLE_COUNT: usize = 5;

/// The length of one queue at each of the [sample times](compute_sample_times).
pub(crate) type Lengths = [f64; SAMPLE_COUNT];

/// The queues of one replication that were not empty in every sample, by name.
pub(crate) type QueueSamples = BTreeMap<String, Lengths>;

/// Just after time 0, the start of the window, its middle, its last quarter, and its end. `phase`, from
/// 0 to 1, shifts the two inner times, so that a periodic model is not always seen at one phase.
pub(crate) fn compute_sample_times(plan: RunPlan, phase: f64) -> Option<[f64; SAMPLE_COUNT]> {
    let length = plan.length.filter(|_| plan.warm_up > 0.0)?;
    let [start, middle, late, end] =
        [0.0, 0.3 + phase / 4.0, 0.75 + phase / 4.0, 1.0].map(|share| plan.warm_up + share * length);
    Some([plan.warm_up / 1024.0, start, middle, late, end])
}

/// A queue that keeps growing after the warm-up, so that its scenario has no steady state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrowingQueue {
    /// The name of the scenario.
    pub scenario: String,
    /// The object and what grows in it, such as `tellers.queue` or `orders.level`.
    pub queue: String,
    /// Its mean length at the end of the warm-up.
    pub start_length: f64,
    /// Its mean length at the end of the window.
    pub end_length: f64,
}

impl fmt::Display for GrowingQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = [self.start_length, self.end_length].map(format_number);
        write!(f, "`{}` in `{}` grows from {start} to {end} while it is measured", self.queue, self.scenario)
    }
}

/// The queue samples of one scenario.
#[derive(Debug, Default)]
pub(crate) struct QueueHistory {
    run_count: usize,
    /// Omits the runs in which a queue was always empty.
    lengths: BTreeMap<String, Vec<Lengths>>,
    /// The result of the test on the runs so far.
    growing: OnceLock<Vec<GrowingQueue>>,
}

impl QueueHistory {
    pub(crate) fn add(&mut self, samples: QueueSamples) {
        self.run_count += 1;
        samples.into_iter().for_each(|(name, lengths)| self.lengths.entry(name).or_default().push(lengths));
        self.growing.take();
    }

    /// The result of the test, which is cached until the next [`add`](Self::add).
    pub(super) fn get_growing(&self, plan: RunPlan, scenario: &str) -> &[GrowingQueue] {
        self.growing.get_or_init(|| self.find_growing(plan, scenario))
    }

    fn find_growing(&self, plan: RunPlan, scenario: &str) -> Vec<GrowingQueue> {
        let Some(times) = compute_sample_times(plan, 0.5) else { return Vec::new() };
        let risk = WINDOW_RISK / self.lengths.len() as f64;
        let test = |(queue, runs): (&String, &Vec<Lengths>)| {
            let mut runs = runs.clone();
            runs.resize(self.run_count, [0.0; SAMPLE_COUNT]);
            let [_, start_length, .., end_length] = average_lengths(&runs);
            is_growing(&runs, times, risk).then(|| GrowingQueue {
                scenario: scenario.to_owned(),
                queue: queue.clone(),
                start_length,
                end_length,
            })
        };
        self.lengths.iter().filter_map(test).collect()
    }
}

fn average_lengths(runs: &[Lengths]) -> Lengths {
    std::array::from_fn(|index| runs.iter().map(|run| run[index]).sum::<f64>() / runs.len() as f64)
}

fn is_growing(runs: &[Lengths], times: [f64; SAMPLE_COUNT], risk: f64) -> bool {
    let [(start, end), (middle, late)] = [(1, 4), (2, 3)];
    let means = average_lengths(runs);
    // The growth of a power law that starts from the initial content.
    let compute_threshold = |from: usize, to: usize, exponent: f64| {
        (means[from] - means[0]).max(0.0) * ((times[to] / times[from]).powf(exponent) - 1.0)
    };
    let exceeds = |from: usize, to: usize, threshold: f64, risk: f64| {
        let growth: Summary = runs.iter().map(|run| run[to] - run[from]).collect();
        growth.interval(1.0 - risk).is_some_and(|interval| interval.low() > threshold)
    };
    let window_threshold = compute_threshold(start, end, WINDOW_EXPONENT);
    let grows_steadily = |run: &Lengths| {
        run[start] < run[middle]
            && run[middle] < run[late].min(run[end])
            && run[end] - run[start] > window_threshold.max(MIN_GROWTH_PER_RUN)
    };
    let is_significant = exceeds(start, end, window_threshold, risk)
        && exceeds(middle, late, compute_threshold(middle, late, LATE_TEST_EXPONENT), LATE_RISK)
        || runs.len() < MIN_RUNS_FOR_T_TEST && runs.iter().all(grows_steadily);
    is_significant && means[late] - means[middle] > compute_threshold(middle, late, LATE_EXPONENT)
}

//! Reports a replication that may never end, while it runs.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::monitor::{Monitor, SlowReplication};
use crate::Simulation;

/// The wall time after which a replication is first reported. Each further report comes after twice as long.
const FIRST_REPORT_DELAY: Duration = Duration::from_secs(3);
/// The same at an interruption.
const INTERRUPT_REPORT_DELAY: Duration = Duration::from_millis(500);
/// A replication must also have taken this many times as long as any before it.
const SLOWDOWN_FACTOR: u32 = 4;
/// One with a length is not reported if, between two checks, it covers this fraction of the time that remains.
const MIN_PROGRESS: f64 = 1e-3;

/// The latest simulated time and process count of each job that has run for many steps.
#[derive(Default)]
pub(crate) struct JobStates(Mutex<FxHashMap<u64, (f64, u64)>>);

impl JobStates {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<u64, (f64, u64)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work`, which gets a function that publishes the state of `job`.
    pub fn track<T>(&self, job: u64, work: impl FnOnce(&mut dyn FnMut(&Simulation)) -> T) -> T {
        let mut is_published = false;
        let result = work(&mut |sim| {
            is_published = true;
            self.lock().insert(job, (sim.now(), sim.process_count()));
        });
        if is_published {
            self.lock().remove(&job);
        }
        result
    }
}

/// Wraps a monitor, and times the wait for the oldest unfinished job.
pub(crate) struct Watchdog<'a> {
    monitor: &'a dyn Monitor,
    states: &'a JobStates,
    /// Names the scenario and replication of the job with this index.
    describe: &'a dyn Fn(u64) -> Option<SlowReplication>,
    wait: Cell<Wait>,
    longest_wait: Cell<Duration>,
}

#[derive(Clone, Copy)]
struct Wait {
    job: u64,
    since: Instant,
    /// The elapsed time and the job's simulated time at the last check.
    last_check: (Duration, f64),
    is_reported: bool,
}

impl Wait {
    fn start(job: u64) -> Self {
        Self { job, since: Instant::now(), last_check: (Duration::ZERO, 0.0), is_reported: false }
    }
}

impl<'a> Watchdog<'a> {
    pub fn new(
        monitor: &'a dyn Monitor,
        states: &'a JobStates,
        describe: &'a dyn Fn(u64) -> Option<SlowReplication>,
    ) -> Self {
        Self { monitor, states, describe, wait: Wait::start(0).into(), longest_wait: Cell::default() }
    }

    fn check(&self, is_interrupted: bool) {
        let mut wait = self.wait.get();
        let (elapsed, (last_elapsed, last_time)) = (wait.since.elapsed(), wait.last_check);
        let delay =
            if is_interrupted { INTERRUPT_REPORT_DELAY } else { FIRST_REPORT_DELAY.max(2 * last_elapsed) };
        if elapsed < delay.max(SLOWDOWN_FACTOR * self.longest_wait.get())
            || is_interrupted && wait.is_reported
        {
            return;
        }
        // Taking the state out shows, at the next check, whether the job has published a new one.
        let state = self.states.lock().remove(&wait.job);
        let Some(run) = (self.describe)(wait.job) else { return };
        let run = SlowReplication { elapsed, time: state.unzip().0, process_count: state.unzip().1, ..run };
        let time = state.map_or(last_time, |(time, _)| time);
        let is_on_course = run
            .window_end
            .is_some_and(|end| state.is_some() && time - last_time > MIN_PROGRESS * (end - time));
        wait.last_check = (elapsed, time);
        wait.is_reported |= !is_on_course || is_interrupted;
        self.wait.set(wait);
        if !is_on_course {
            self.monitor.report_slow_replication(&run);
        }
    }
}

impl Monitor for Watchdog<'_> {
    fn progress(&self, done: u64, total: u64) {
        let previous = self.wait.replace(Wait::start(done));
        self.longest_wait.update(|longest| longest.max(self.wait.get().since - previous.since));
        self.monitor.progress(done, total);
    }

    fn interrupted(&self) -> bool {
        let is_interrupted = self.monitor.interrupted();
        self.check(is_interrupted);
        is_interrupted
    }
}

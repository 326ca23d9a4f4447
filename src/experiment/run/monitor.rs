//! Progress reports and interruption of a running study.

use std::fmt;
use std::io::Write;
use std::time::Duration;

/// Follows a running study, and can stop it. `()` only prints a [`SlowReplication`].
pub trait Monitor {
    /// `done` runs have finished, of at most `total`. A run is one replication of one scenario.
    fn progress(&self, done: u64, total: u64) {
        let _ = (done, total);
    }

    /// Whether to stop now. The study then returns at once with what has finished; runs that are
    /// under way end in the background and are discarded.
    fn interrupted(&self) -> bool {
        false
    }

    /// A replication has run for some seconds and may never end. By default this prints it to standard error.
    fn report_slow_replication(&self, run: &SlowReplication) {
        // With standard error closed there is nobody to tell.
        let _ = writeln!(std::io::stderr(), "warning: {run}");
    }
}

impl Monitor for () {}

/// A replication that has run for unusually long. It displays as a message with the remedy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlowReplication {
    /// The name of the scenario.
    pub scenario: String,
    /// The number of the replication.
    pub replication: u64,
    /// For how long the study has waited for it.
    pub elapsed: Duration,
    /// Its latest simulated time, or `None` if it has stopped taking steps.
    pub time: Option<f64>,
    /// Its live processes at that time.
    pub process_count: Option<u64>,
    /// The end of its window, if it has a length.
    pub window_end: Option<f64>,
    /// How to run it alone.
    pub rerun_advice: String,
}

impl SlowReplication {
    /// The message. `length_advice` says how to set a run length, for a study that has none.
    pub(crate) fn format_message(&self, length_advice: &str) -> String {
        let Self { scenario, replication, elapsed, rerun_advice, .. } = self;
        let diagnosis = match (self.time.zip(self.process_count), self.window_end) {
            (None, _) => "takes few or no steps: does the model loop without blocking?".to_owned(),
            (Some((time, count)), Some(end)) => {
                format!("is at time {time:.1} of {end}, with {count} live processes.")
            }
            (Some((time, count)), None) => format!(
                "is at time {time:.1}, with {count} live processes. The study has no length, so it ends only \
                 when nothing is left to do: {length_advice}."
            ),
        };
        format!(
            "replication {replication} of `{scenario}` has run for {elapsed:.0?} and {diagnosis} {rerun_advice}"
        )
    }
}

impl fmt::Display for SlowReplication {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_message("call `length`"))
    }
}

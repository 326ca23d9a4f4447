//! The workloads: their sizes, their right answers and jsim's target on each.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::engines::Engine;

pub const QUEUE_RATE: f64 = 0.9;
pub const QUEUE_SERVED: u64 = 10_000_000;
pub const SERVERS: usize = 8;
pub const CUSTOMER_RATE: f64 = 7.2;
pub const RENEGING_RATE: f64 = 9.6;
pub const CUSTOMERS: u64 = 5_000_000;
pub const HOLDS: u64 = 10_000_000;
pub const SHORT_RUNS: u64 = 5_000;
pub const SHORT_RUN_END: f64 = 100.0;
pub const ACTION_CHAINS: u64 = 1_000;
pub const ACTIONS: u64 = 10_000_000;

#[derive(Clone, Copy, ValueEnum)]
pub enum Workload {
    Queue,
    Customers,
    Reneging,
    #[value(name = "hold-100")]
    Hold100,
    #[value(name = "hold-10k")]
    Hold10k,
    #[value(name = "hold-1m")]
    Hold1m,
    ShortRuns,
    Actions,
}

/// What a run reports to show that it did the work.
pub struct Outcome {
    pub count: u64,
    pub value: f64,
}

/// How many times as fast jsim has to be.
pub struct Target {
    pub ratio: f64,
    /// The engine that the ratio is over, if not the faster peer.
    pub over: Option<Engine>,
}

impl Workload {
    pub fn target(self) -> Target {
        let (ratio, over) = match self {
            Self::Queue => (2.1, None),
            Self::Customers | Self::Hold10k | Self::Hold1m => (2.0, None),
            Self::Reneging => (3.0, Some(Engine::SimuDes)),
            Self::Hold100 => (2.6, None),
            Self::ShortRuns => (1.5, None),
            Self::Actions => (1.5, Some(Engine::BoxedClosures)),
        };
        Target { ratio, over }
    }

    /// The count, the value and its tolerance, which is about five standard errors.
    fn expected(self) -> (u64, f64, f64) {
        match self {
            // M/M/1: 1 / (1 - 0.9).
            Self::Queue => (QUEUE_SERVED, 10.0, 0.3),
            // Erlang C.
            Self::Customers => (CUSTOMERS, 0.877, 0.053),
            // Patience and service have one rate, so the number present is Poisson: E[(N - 8)+] / 9.6.
            Self::Reneging => (CUSTOMERS, 0.2246, 0.0025),
            Self::Hold100 | Self::Hold10k | Self::Hold1m => (HOLDS, 1.0, 0.0016),
            // No closed form: this is a mean over many simulated runs.
            Self::ShortRuns => (SHORT_RUNS, 0.71, 0.04),
            Self::Actions => (ACTIONS, 1.0, 0.0016),
        }
    }

    /// Checks the last line of a run's output, `NAME COUNT VALUE`.
    pub fn check(self, output: &str) -> Result<()> {
        let line = output.trim_end().lines().last().unwrap_or_default();
        let [name, count, value] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("the last line is {line:?}, not NAME COUNT VALUE");
        };
        let count: u64 = count.parse().with_context(|| format!("the count is {count:?}"))?;
        let value: f64 = value.parse().with_context(|| format!("the value is {value:?}"))?;
        let (right_count, right_value, tolerance) = self.expected();
        ensure!(name == self.to_string(), "the name is {name}, not {self}");
        ensure!(count == right_count, "the count is {count}, not {right_count}");
        ensure!(
            (value - right_value).abs() <= tolerance,
            "the value is {value}, not within {tolerance} of {right_value}"
        );
        Ok(())
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

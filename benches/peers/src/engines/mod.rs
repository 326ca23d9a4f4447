//! The workloads, written once for each engine that jsim is timed against.

mod bare;
mod calendar;
mod closures;
mod line;
mod odem;
mod simu_des;
mod trial;

use std::fmt;

use clap::ValueEnum;

use crate::workload::{CUSTOMERS, Outcome, SHORT_RUN_END, SHORT_RUNS, Workload};
use trial::Trial;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Engine {
    OdemRs,
    SimuDes,
    BareLoop,
    BoxedClosures,
}

impl Engine {
    /// Whether this is a simulation library rather than a purpose-built loop.
    pub fn is_peer(self) -> bool {
        matches!(self, Self::OdemRs | Self::SimuDes)
    }

    /// This engine's version of the workload, if it has one.
    pub fn model(self, workload: Workload) -> Option<fn() -> Outcome> {
        match self {
            Self::OdemRs => model::<odem::Odem>(workload),
            Self::SimuDes => model::<simu_des::SimuDes>(workload),
            Self::BareLoop => model::<bare::BareLoop>(workload),
            Self::BoxedClosures => matches!(workload, Workload::Actions).then_some(closures::actions),
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The models behind every workload but `actions`. Each returns what it observed.
trait Models {
    /// Observes each time in the system.
    fn queue() -> Outcome;
    /// Observes each wait. It stops at `end`, or else when all the arrivals have been served.
    fn customers(trial: Trial, arrivals: u64, end: Option<f64>) -> Trial;
    /// Observes 1 for each customer who gives up and 0 for each who is served.
    fn reneging() -> Outcome;
    /// Observes each hold, as the clock measures it.
    fn hold(processes: u64) -> Outcome;
}

fn model<M: Models>(workload: Workload) -> Option<fn() -> Outcome> {
    Some(match workload {
        Workload::Queue => M::queue,
        Workload::Customers => || M::customers(Trial::new(), CUSTOMERS, None).outcome(),
        Workload::Reneging => M::reneging,
        Workload::Hold100 => || M::hold(100),
        Workload::Hold10k => || M::hold(10_000),
        Workload::Hold1m => || M::hold(1_000_000),
        Workload::ShortRuns => short_runs::<M>,
        Workload::Actions => return None,
    })
}

fn short_runs<M: Models>() -> Outcome {
    let (mut trial, mut count) = (Trial::new(), 0);
    while count < SHORT_RUNS {
        trial = M::customers(trial, u64::MAX, Some(SHORT_RUN_END));
        count += 1;
    }
    Outcome { count, ..trial.outcome() }
}

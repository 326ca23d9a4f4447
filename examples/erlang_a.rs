//! The Erlang-A call centre (M/M/n+M): callers hang up when their patience runs out.
//!
//! The first case is that of Mandelbaum and Zeltyn, *The Palm/Erlang-A Queue, with Applications to
//! Call Centers*. Time is in minutes. Every call that arrives in time is followed to its outcome.
//!
//! ```sh
//! cargo run --release --example erlang_a -- --replications 200
//! ```

use std::process::ExitCode;

use jsim::{experiment::Measures, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Centre {
    agents: usize,
    calls_per_minute: f64,
    service: f64,
    patience: f64,
}

fn model(sim: &mut Simulation, centre: &Centre) -> jsim::Result<()> {
    let agents =
        Resource::builder("agents", centre.agents).wait_detail(Detail::new().within(10.0 / 60.0)).build(sim);
    let service = sim.stream("service", Exponential::mean(centre.service));
    let patience = sim.stream("patience", Exponential::mean(centre.patience));

    Source::gaps("call", Exponential::rate(centre.calls_per_minute)).start(sim, move |p| {
        // The resource counts those who hang up.
        let _ = agents.job(service).timeout(patience.sample(p)).wait(p);
    });
    Ok(())
}

/// Divides a total by the expected number of calls, which unlike the actual number brings no bias.
fn per_call(total: &'static str, unit: f64) -> impl Fn(&Measures, &Centre) -> Option<f64> {
    move |run, centre| Some(unit * run[total] / (centre.calls_per_minute * run.plan().length?))
}

pub(crate) fn experiment() -> Experiment<Centre> {
    let centre = Centre { agents: 50, calls_per_minute: 48.0, service: 1.0, patience: 2.0 };
    Experiment::new(model, centre.clone())
        .about("A call centre whose callers hang up (M/M/n+M). Times are in minutes.")
        .describe("service", "The mean length of a call")
        .describe("patience", "The mean time until a waiting caller hangs up")
        .scenarios([
            ("50 agents", centre.clone()),
            ("45 agents", Centre { agents: 45, ..centre }),
            ("10 agents", Centre { agents: 10, calls_per_minute: 5.0, service: 2.0, ..centre }),
        ])
        .warm_up(30.0)
        .length(600.0)
        .drain()
        .measure("delayed", per_call("agents.delayed", 1.0))
        .measure("abandoned", per_call("agents.timed_out.count", 1.0))
        .measure("wait_seconds", per_call("agents.any_wait.sum", 60.0))
        .measure("answered_in_10_s", per_call("agents.served_within", 1.0))
        .show([
            "delayed",
            "abandoned",
            "wait_seconds",
            "answered_in_10_s",
            "agents.queue.mean",
            "agents.utilisation",
        ])
}

fn main() -> ExitCode {
    experiment().main()
}

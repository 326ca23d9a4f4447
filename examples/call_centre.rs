//! A day in a call centre with a roster, busy and quiet days, and callers who balk or hang up.
//!
//! The model and its inputs are those of the tutorial of L'Ecuyer's SSJ library. Time is in seconds.
//! After closing, the last hour's agents stay until everyone has gone.
//!
//! ```sh
//! cargo run --release --example call_centre -- --replications 10000
//! ```

use std::process::ExitCode;

use jsim::prelude::*;
use serde::{Deserialize, Serialize};

const HOUR: f64 = 3600.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Centre {
    agents: [usize; 13],
    calls: [f64; 13],
    service: f64,
    patience: f64,
    balking: f64,
}

fn model(sim: &mut Simulation, centre: &Centre) -> jsim::Result<()> {
    let agents = Resource::builder("agents", 0)
        .roster(Roster::periods(HOUR, centre.agents))
        .wait_detail(Detail::new().within(20.0))
        .build(sim);
    let service = sim.stream("service", Exponential::mean(centre.service));
    let patience = sim.stream("patience", Exponential::mean(centre.patience));
    let balks = sim.stream("balks", Bernoulli::new(centre.balking));

    let rates = RateTable::periods(HOUR, centre.calls).scaled(1.0 / HOUR);
    Source::poisson("call", rates).factor(Gamma::shape_mean(400.0, 1.0)).start(sim, move |p| {
        let patience = if balks.sample(p) { 0.0 } else { patience.sample(p) };
        // The resource counts those who are lost.
        let _ = agents.job(service).timeout(patience).wait(p);
    });
    Ok(())
}

impl Centre {
    fn expected_calls(&self) -> f64 {
        self.calls.iter().sum()
    }
}

pub(crate) fn experiment() -> Experiment<Centre> {
    let centre = Centre {
        agents: [4, 6, 8, 8, 8, 7, 8, 8, 6, 6, 4, 4, 4],
        calls: [100, 150, 150, 180, 200, 150, 150, 150, 120, 100, 80, 70, 60].map(f64::from),
        service: 100.0,
        patience: 1000.0,
        balking: 0.1,
    };
    Experiment::new(model, centre)
        .about("A day in a call centre with a roster. Times are in seconds.")
        .describe("agents", "The agents in each hour")
        .describe("calls", "The calls in each hour of an average day")
        .describe("balking", "The chance that a caller who finds no free agent leaves at once")
        .length(13.0 * HOUR)
        .drain()
        .measure("wait", |day, centre| day["agents.any_wait.sum"] / centre.expected_calls())
        .measure("under_20_s", |day, centre| day["agents.ended_within"] / centre.expected_calls())
        .measure("lost", |day, centre| day["agents.timed_out.count"] / centre.expected_calls())
        .show(["call.arrivals", "wait", "under_20_s", "lost", "agents.utilisation"])
}

fn main() -> ExitCode {
    experiment().main()
}

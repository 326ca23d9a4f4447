//! Machines that break down, and one repairer who drops a side job to mend them.
//!
//! The model is the machine shop of the SimPy 4.1.2 examples. Time is in minutes. A part and a
//! side job that were interrupted both go on with the work that was left.
//!
//! ```sh
//! cargo run --release --example machine_shop -- --set repairers=1,2
//! ```

use std::process::ExitCode;

use jsim::prelude::*;
use serde::{Deserialize, Serialize};

const DAY: f64 = 1440.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Shop {
    machines: u32,
    repairers: usize,
    time_to_failure: f64,
    repair_time: f64,
    side_job_time: f64,
}

fn model(sim: &mut Simulation, shop: &Shop) -> jsim::Result<()> {
    let Shop { repair_time, side_job_time, .. } = *shop;
    let repairer =
        Resource::builder("repairer", shop.repairers).evict_by_priority(Eviction::Resume).build(sim);
    let (parts, side_jobs) = (sim.counter("parts"), sim.counter("side_jobs"));

    for number in 0..shop.machines {
        let machine = sim.resource(format!("machine {number}"), 1);
        let breakdowns = Breakdowns::after(Exponential::mean(shop.time_to_failure)).repair_with(move |p| {
            repairer.job(repair_time).priority(1).wait(p).expect("nothing ends a repair early");
        });
        machine.add_breakdowns(sim, breakdowns);

        let work = sim.stream("work on a part", TruncatedNormal::at_least(10.0, 2.0, 0.0));
        sim.spawn("production", move |p| {
            loop {
                machine.serve(p, work);
                parts.increment(p);
            }
        });
    }

    sim.spawn("side jobs", move |p| {
        loop {
            repairer.serve(p, side_job_time);
            side_jobs.increment(p);
        }
    });
    Ok(())
}

pub(crate) fn experiment() -> Experiment<Shop> {
    let shop =
        Shop { machines: 10, repairers: 1, time_to_failure: 300.0, repair_time: 30.0, side_job_time: 30.0 };
    Experiment::new(model, shop)
        .about("Machines that break down, and a repairer with side jobs. Times are in minutes.")
        .warm_up(DAY)
        .length(28.0 * DAY)
        .measure("parts_per_machine", |run, shop| run["parts"] / f64::from(shop.machines))
        .measure("availability", |run, _| run.mean("machine *.availability"))
        .measure("repairs", |run, _| run.sum("machine *.outage.count"))
        .measure("total_minutes_down", |run, _| run.sum("machine *.outage.sum"))
        .ratio("minutes_down", "total_minutes_down", "repairs")
        .show(["parts_per_machine", "availability", "repairs", "minutes_down", "side_jobs"])
}

fn main() -> ExitCode {
    experiment().main()
}

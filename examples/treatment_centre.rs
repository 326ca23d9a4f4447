//! An urgent-care treatment centre over one day: where would one more server help most?
//!
//! The model and its inputs are those of Monks and Harper's `treat-sim` 3.0.0, after an example by
//! Nelson (2013). Time is in minutes from 06:00, and the day stops dead at 01:00.
//!
//! ```sh
//! cargo run --release --example treatment_centre -- --replications 2000
//! ```

use std::process::ExitCode;

use jsim::prelude::*;
use serde::{Deserialize, Serialize};

/// The arrivals in each hour, summed over 30 days.
const ARRIVALS: [u32; 18] =
    [71, 84, 265, 313, 444, 788, 942, 542, 494, 361, 348, 866, 541, 345, 159, 122, 66, 63];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Arrivals {
    /// Each gap is drawn at the rate in force when it begins, which lags the profile.
    Published,
    /// A true non-homogeneous Poisson process.
    Poisson,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Centre {
    triage: usize,
    registration: usize,
    examination: usize,
    minor_cubicles: usize,
    stabilisation: usize,
    trauma_cubicles: usize,
    trauma_share: f64,
    arrivals: Arrivals,
}

fn model(sim: &mut Simulation, centre: &Centre) -> jsim::Result<()> {
    let triage = sim.resource("triage", centre.triage);
    let registration = sim.resource("registration", centre.registration);
    let examination = sim.resource("examination", centre.examination);
    let minor_cubicle = sim.resource("minor_cubicle", centre.minor_cubicles);
    let stabilisation = sim.resource("stabilisation", centre.stabilisation);
    let trauma_cubicle = sim.resource("trauma_cubicle", centre.trauma_cubicles);
    let (minor_stay, trauma_stay) = (sim.tally("minor_stay"), sim.tally("trauma_stay"));

    let is_trauma = sim.stream("is trauma", Bernoulli::new(centre.trauma_share));
    let needs_treatment = sim.stream("needs treatment", Bernoulli::new(0.6));
    let triage_time = sim.stream("triage time", Exponential::mean(3.0));
    let registration_time = sim.stream("registration time", LogNormal::mean_std_dev(5.0, 2_f64.sqrt()));
    let examination_time = sim.stream("examination time", Normal::new(16.0, 3_f64.sqrt()));
    let minor_time = sim.stream("minor treatment time", LogNormal::mean_std_dev(13.3, 2_f64.sqrt()));
    let stabilisation_time = sim.stream("stabilisation time", Exponential::mean(90.0));
    let trauma_time = sim.stream("trauma treatment time", LogNormal::mean_std_dev(30.0, 2.0));

    let rates = RateTable::periods(60.0, ARRIVALS.map(f64::from)).scaled(1.0 / (30.0 * 60.0)).repeating();
    let patients = match centre.arrivals {
        Arrivals::Poisson => Source::poisson("patient", rates),
        Arrivals::Published => {
            let gap = sim.stream("gap", Exponential::mean(1.0));
            Source::gaps_from("patient", move |world| gap.sample(world) / rates.rate_at(world.now()))
        }
    };

    patients.start(sim, move |p| {
        let arrived = p.now();
        triage.serve(p, triage_time);
        if is_trauma.sample(p) {
            stabilisation.serve(p, stabilisation_time);
            trauma_cubicle.serve(p, trauma_time);
            trauma_stay.record_since(p, arrived);
        } else {
            registration.serve(p, registration_time);
            examination.serve(p, examination_time.sample(p).max(0.5));
            if needs_treatment.sample(p) {
                minor_cubicle.serve(p, minor_time);
            }
            minor_stay.record_since(p, arrived);
        }
    });
    Ok(())
}

pub(crate) fn experiment() -> Experiment<Centre> {
    let base = Centre {
        triage: 1,
        registration: 1,
        examination: 3,
        minor_cubicles: 1,
        stabilisation: 2,
        trauma_cubicles: 1,
        trauma_share: 0.12,
        arrivals: Arrivals::Published,
    };
    Experiment::new(model, base)
        .about("An urgent-care treatment centre over one day. Times are in minutes.")
        .describe("arrivals", "`published`, or `poisson` for a true non-homogeneous Poisson process")
        .scenario("triage+1", |centre| centre.triage += 1)
        .scenario("exam+1", |centre| centre.examination += 1)
        .scenario("treat+1", |centre| centre.minor_cubicles += 1)
        .scenario("triage+exam", |centre| {
            centre.triage += 1;
            centre.examination += 1;
        })
        .length(1140.0)
        .measure("departures", |day, _| day["minor_stay.count"] + day["trauma_stay.count"])
        .show(["*.wait.mean", "*_stay.mean", "departures"])
}

fn main() -> ExitCode {
    experiment().main()
}

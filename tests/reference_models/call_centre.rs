//! The targets are the published results of the SSJ tutorial, over 10,000 days.

#[allow(dead_code)]
#[path = "../../examples/call_centre.rs"]
mod example;

use jsim::prelude::*;

use crate::{Check, run};

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn the_day_agrees_with_the_published_results() {
    Check::all(&run(example::experiment(), 10_000), |check| {
        check.mean("base", "call.arrivals", (1660.0, 3.8));
        check.mean("base", "wait", (4.713, 0.12));
        check.mean("base", "under_20_s", (0.925, 0.0028));
        check.mean("base", "lost", (0.020, 0.00088));
    });
}

#[test]
fn a_rise_in_the_roster_answers_at_once_and_a_fall_cuts_nobody_off() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let agents = Resource::builder("agents", 1).roster(Roster::new([(5.0, 3), (12.0, 1)])).build(&sim);
    let starts = sim.shared("starts", Vec::new());
    for _ in 0..6 {
        sim.spawn("call", move |p| {
            let waited = agents.job(10.0).wait(p).unwrap().waited;
            assert_eq!(p.now(), waited + 10.0);
            starts.with(p, |starts| starts.push(waited));
        });
    }
    sim.run()?;
    assert_eq!(starts.get(&sim), [0.0, 5.0, 5.0, 10.0, 20.0, 30.0]);
    Ok(())
}

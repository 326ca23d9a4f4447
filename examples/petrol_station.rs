//! A petrol station with two pumps and one tank. When the tank runs low, the manager orders a
//! tanker, which takes two hours to come and fills it. A car that finds too little waits at its pump.
//!
//! Times are in minutes and amounts in litres.

use jsim::prelude::*;

const TANK: f64 = 5_000.0;
const REORDER_LEVEL: f64 = 1_200.0;
const LITRES_PER_MINUTE: f64 = 10.0;
const TANKER_TRIP: f64 = 120.0;
const DAY: f64 = 24.0 * 60.0;

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let pumps = sim.resource("pumps", 2);
    let tank = sim.container("tank", TANK, TANK);
    let running_low = sim.signal("running low");
    let demand = sim.stream("demand", Uniform::new(20.0, 60.0));

    Source::gaps("car", Exponential::mean(4.0)).start(&sim, move |p| {
        let litres = demand.sample(p);
        pumps.acquire(p);
        tank.get(p, litres);
        if tank.level(p) < REORDER_LEVEL {
            running_low.fire(p, ());
        }
        p.hold(litres / LITRES_PER_MINUTE);
        pumps.release(p);
    });

    sim.spawn("tanker", move |p| {
        loop {
            running_low.wait(p);
            p.hold(TANKER_TRIP);
            let litres = tank.put_up_to(p, TANK);
            p.message(format!("minute {:>4.0}: the tanker delivers {litres:.0} litres", p.now()));
        }
    });

    sim.run_until(2.0 * DAY)?;
    let report = sim.report();
    println!("\n{report}");

    let (delivered, sold) = (report.value("tank.added"), report.value("tank.taken"));
    let balance = delivered.zip(sold).map(|(delivered, sold)| TANK + delivered - sold);
    assert!(balance.is_some_and(|balance| (balance - tank.level(&sim)).abs() < 1e-6), "no petrol is lost");
    Ok(())
}

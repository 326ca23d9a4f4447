//! The models that the tests inspect.

use jsim::prelude::*;

/// Runs for ever, with random times, timeouts and a store.
pub fn bank(sim: &mut Simulation) -> jsim::Result<()> {
    let (tellers, slips) = (sim.resource("tellers", 2), sim.store("slips"));
    let service = sim.stream("service", Exponential::mean(1.8));
    Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| {
        if tellers.request().timeout(4.0).wait(p).is_ok() {
            p.hold(service.sample(p));
            tellers.release(p);
            slips.put(p, ());
        }
    });
    sim.spawn("clerk", move |p| {
        loop {
            slips.get(p);
            p.hold(0.5);
        }
    });
    Ok(())
}

/// Guests 0 to 3 come at times 0 to 3, and each has the one desk for 10. All is over at 40.
pub fn hotel(sim: &mut Simulation) -> jsim::Result<()> {
    let desk = sim.resource("desk", 1);
    sim.add_field("free desks", move |world| desk.free(world));
    sim.add_field_to(desk, "floor", |_| "ground");
    for number in 0..4 {
        sim.spawn("guest", move |p| {
            p.set_field("room", 0);
            p.set_field("room", 100 + number);
            p.hold(f64::from(number));
            desk.acquire(p);
            p.hold(10.0);
            desk.release(p);
        });
    }
    Ok(())
}

pub fn built(model: impl FnOnce(&mut Simulation) -> jsim::Result<()>) -> Simulation {
    let mut sim = Simulation::new(7);
    model(&mut sim).unwrap();
    sim
}

/// Everything that a run measured, to the bit.
pub fn outcome(sim: &Simulation) -> (u64, u64, Vec<(String, Option<u64>)>) {
    let report = sim.report();
    let measures = report.measures().map(|measure| (measure.to_string(), measure.value.map(f64::to_bits)));
    (sim.steps(), sim.now().to_bits(), measures.collect())
}

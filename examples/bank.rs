//! A bank with two tellers: customers arrive, queue, are served and leave.

use jsim::prelude::*;

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(42);
    let tellers = sim.resource("tellers", 2);
    let gap = sim.stream("arrivals", Exponential::mean(1.0));
    let service = sim.stream("service", Exponential::mean(1.6));

    sim.spawn("door", move |p| {
        loop {
            p.hold(gap.sample(p));
            p.spawn("customer", move |p| {
                tellers.acquire(p);
                p.hold(service.sample(p));
                tellers.release(p);
            });
        }
    });

    sim.run_until(100_000.0)?;
    println!("{}", sim.report());
    Ok(())
}

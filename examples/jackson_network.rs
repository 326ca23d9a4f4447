//! An open queueing network, beside Jackson's theorem.
//!
//! Jobs come to a processor. After each burst there, a job needs the disk (50%), needs the network
//! (25%) or is done (25%). From the disk or the network it goes back to the processor.

use jsim::prelude::*;

const ARRIVAL_RATE: f64 = 1.0;
const TO_DISK: f64 = 0.5;
const TO_NETWORK: f64 = 0.25;
const DONE: f64 = 1.0 - TO_DISK - TO_NETWORK;

#[derive(Clone, Copy)]
struct Station {
    name: &'static str,
    server: Resource,
    service: Stream,
    mean_service: f64,
}

impl Station {
    fn new(world: &World, name: &'static str, mean_service: f64) -> Self {
        let service = world.stream(name, Exponential::mean(mean_service));
        Self { name, server: world.resource(name, 1), service, mean_service }
    }

    fn visit(self, p: &mut Process) {
        self.server.serve(p, self.service);
    }
}

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let processor = Station::new(&sim, "processor", 0.125);
    let disk = Station::new(&sim, "disk", 0.2);
    let network = Station::new(&sim, "network", 0.3);
    let route =
        sim.stream("route", Choice::new([(Some(disk), TO_DISK), (Some(network), TO_NETWORK), (None, DONE)]));
    let response = sim.tally("response");

    Source::gaps("job", Exponential::rate(ARRIVAL_RATE)).start(&sim, move |p| {
        let arrived = p.now();
        processor.visit(p);
        while let Some(device) = route.sample(p) {
            device.visit(p);
            processor.visit(p);
        }
        response.record_since(p, arrived);
    });
    sim.run_until(30_000.0)?;

    // Each station behaves as an M/M/1 queue at the rate that the traffic equations give.
    let bursts = ARRIVAL_RATE / DONE;
    let mut jobs_inside = 0.0;
    println!("{:<22} {:>9} {:>9}", "", "simulated", "Jackson");
    for (station, rate) in [(processor, bursts), (disk, bursts * TO_DISK), (network, bursts * TO_NETWORK)] {
        let Station { name, server, mean_service, .. } = station;
        let load = rate * mean_service;
        compare(&format!("{name} utilisation"), server.utilisation(&sim), load, 0.04);
        compare(&format!("{name} wait"), server.waits(&sim).mean(), load * mean_service / (1.0 - load), 0.12);
        jobs_inside += load / (1.0 - load);
    }
    compare("response time", response.mean(&sim), jobs_inside / ARRIVAL_RATE, 0.07);
    Ok(())
}

/// The tolerance is relative. Waits vary more from run to run than utilisations do.
fn compare(name: &str, simulated: Option<f64>, theory: f64, tolerance: f64) {
    let simulated = simulated.expect("jobs were served");
    println!("{name:<22} {simulated:>9.3} {theory:>9.3}");
    assert!((simulated / theory - 1.0).abs() < tolerance);
}

//! The models, written as a user would write them.

use jsim::{Result, prelude::*, stats::Summary};

const SEED: u64 = 1;

fn outcome(summary: &Summary) -> (u64, f64) {
    (summary.count(), summary.mean().unwrap_or(f64::NAN))
}

/// A generator passes arrival times through a FIFO to one server. The value is the mean time in the system.
pub fn queue() -> Result<(u64, f64)> {
    const SERVED: u64 = 10_000_000;
    let mut sim = Simulation::new(SEED);
    let line = sim.store("line");
    let gap = sim.stream("arrivals", Exponential::rate(0.9));
    let service = sim.stream("service", Exponential::mean(1.0));
    let in_system = sim.tally("time in system");
    sim.spawn("generator", move |p| {
        for _ in 0..SERVED {
            p.hold(gap.sample(p));
            line.put(p, p.now());
        }
    });
    sim.spawn("server", move |p| {
        loop {
            let arrived = line.get(p);
            p.hold(service.sample(p));
            in_system.record_since(p, arrived);
        }
    });
    sim.run()?;
    Ok(outcome(&in_system.summary(&sim)))
}

/// One process per customer, at a resource of 8.
fn open_bank(sim: &Simulation, customers: u64) -> Resource {
    let servers = sim.resource("servers", 8);
    let gap = sim.stream("arrivals", Exponential::rate(7.2));
    let service = sim.stream("service", Exponential::mean(1.0));
    sim.spawn("door", move |p| {
        for _ in 0..customers {
            p.hold(gap.sample(p));
            p.spawn("customer", move |p| {
                servers.acquire(p);
                p.hold(service.sample(p));
                servers.release(p);
            });
        }
    });
    servers
}

/// The value is the mean wait.
pub fn customers() -> Result<(u64, f64)> {
    let mut sim = Simulation::new(SEED);
    let servers = open_bank(&sim, 5_000_000);
    sim.run()?;
    Ok(outcome(&servers.waits(&sim)))
}

/// The bank, stopped at time 100 and dropped, many times. The value is the mean wait.
pub fn short_runs() -> Result<(u64, f64)> {
    const RUNS: u64 = 5_000;
    let mut waits = Summary::new();
    for replication in 0..RUNS {
        let mut sim = Simulation::replication(SEED, replication);
        let servers = open_bank(&sim, u64::MAX);
        sim.run_until(100.0)?;
        waits.merge(&servers.waits(&sim));
    }
    Ok((RUNS, outcome(&waits).1))
}

/// An overloaded bank whose customers run out of patience. The value is the share who gave up.
pub fn reneging() -> Result<(u64, f64)> {
    let mut sim = Simulation::new(SEED);
    let servers = sim.resource("servers", 8);
    let gap = sim.stream("arrivals", Exponential::rate(9.6));
    let service = sim.stream("service", Exponential::mean(1.0));
    let patience = sim.stream("patience", Exponential::mean(1.0));
    sim.spawn("door", move |p| {
        for _ in 0..5_000_000 {
            p.hold(gap.sample(p));
            p.spawn("customer", move |p| {
                if servers.request().timeout(patience.sample(p)).wait(p).is_ok() {
                    p.hold(service.sample(p));
                    servers.release(p);
                }
            });
        }
    });
    sim.run()?;
    let report = sim.report();
    let [arrived, gave_up] = ["servers.any_wait.count", "servers.timed_out.count"]
        .map(|name| report.value(name).unwrap_or(f64::NAN));
    Ok((arrived as u64, gave_up / arrived))
}

/// Processes that do nothing but hold. The value is the mean hold.
pub fn hold(processes: u64) -> Result<(u64, f64)> {
    let each = 10_000_000 / processes;
    let mut sim = Simulation::new(SEED);
    let duration = sim.stream("holds", Exponential::mean(1.0));
    let lives = sim.tally("lives");
    for _ in 0..processes {
        sim.spawn("holder", move |p| {
            for _ in 0..each {
                p.hold(duration.sample(p));
            }
            lives.record(p, p.now());
        });
    }
    sim.run()?;
    let holds = sim.steps() - processes;
    Ok((holds, lives.summary(&sim).sum() / holds as f64))
}

/// Closures that each reschedule themselves. The value is the mean delay.
pub fn actions() -> Result<(u64, f64)> {
    const CLOSURES: u64 = 1_000;
    fn reschedule(world: &World, gap: Stream, lives: Tally, left: u64) {
        if left == 0 {
            return lives.record(world, world.now());
        }
        world.schedule_in(gap.sample(world), move |world| reschedule(world, gap, lives, left - 1));
    }
    let mut sim = Simulation::new(SEED);
    let gap = sim.stream("delays", Exponential::mean(1.0));
    let lives = sim.tally("lives");
    (0..CLOSURES).for_each(|_| reschedule(&sim, gap, lives, 10_000_000 / CLOSURES));
    sim.run()?;
    Ok((sim.steps(), lives.summary(&sim).sum() / sim.steps() as f64))
}

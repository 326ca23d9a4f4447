//! An M/M/1 queue written as in J-Sim: a queue of transactions, a server that passivates when it
//! is empty, and a generator that activates the server. `bank` shows the shorter way, with a resource.

use jsim::prelude::*;

const ARRIVAL_RATE: f64 = 0.5;
const SERVICE_RATE: f64 = 1.0;

struct Transaction {
    created: f64,
}

struct Arrivals {
    gap: Stream,
    queue: Queue<Transaction>,
    server: ProcessId,
}

impl Life for Arrivals {
    fn life(&mut self, p: &mut Process) -> jsim::Result<()> {
        loop {
            p.hold(self.gap.sample(p));
            self.queue.push_back(p, Transaction { created: p.now() });
            if p.is_idle(self.server) {
                p.activate_now(self.server)?;
            }
        }
    }
}

struct Server {
    service: Stream,
    queue: Queue<Transaction>,
    response: Tally,
}

impl Life for Server {
    fn life(&mut self, p: &mut Process) -> jsim::Result<()> {
        loop {
            while let Some(transaction) = self.queue.pop_front(p) {
                p.hold(self.service.sample(p));
                self.response.record_since(p, transaction.created);
            }
            p.passivate();
        }
    }
}

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let queue = sim.queue("queue");
    let response = sim.tally("response");
    let gap = sim.stream("arrivals", Exponential::rate(ARRIVAL_RATE));
    let service = sim.stream("service", Exponential::rate(SERVICE_RATE));

    let server = sim.create_life("server", Server { service, queue, response });
    sim.spawn_life("generator", Arrivals { gap, queue, server });
    sim.run_until(400_000.0)?;

    let load = ARRIVAL_RATE / SERVICE_RATE;
    let slack = SERVICE_RATE - ARRIVAL_RATE;
    println!("{:<22} {:>9} {:>9}", "", "simulated", "theory");
    for (name, simulated, theory) in [
        ("queue length, Lw", queue.mean_length(&sim), load * load / (1.0 - load)),
        ("time in the queue, Tw", queue.mean_stay(&sim), load / slack),
        ("response time, Tq", response.mean(&sim), 1.0 / slack),
    ] {
        let simulated = simulated.expect("transactions were served");
        println!("{name:<22} {simulated:>9.3} {theory:>9.3}");
        // About four standard errors, for a run of this length.
        assert!((simulated / theory - 1.0).abs() < 0.05);
    }
    Ok(())
}

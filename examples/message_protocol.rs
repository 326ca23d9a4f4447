//! The alternating-bit protocol over a line that loses one message in five.
//!
//! The sender repeats a frame until it is acknowledged. The receiver acknowledges every frame,
//! and tells a new one from a repeat by its bit.

use jsim::prelude::*;

const FRAMES: u32 = 10_000;
const LOSS: f64 = 0.2;
const LATENCY: f64 = 1.0;
const TIMEOUT: f64 = 3.0;

struct Frame {
    bit: bool,
    data: u32,
}

struct Acknowledgement {
    bit: bool,
}

#[derive(Clone, Copy)]
struct Line {
    lost: Stream<bool>,
}

impl Line {
    fn transmit<T: 'static>(self, world: &World, to: ProcessId, message: T) {
        if !self.lost.sample(world) {
            world.schedule_in(LATENCY, move |world| world.send(to, message));
        }
    }
}

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let line = Line { lost: sim.stream("losses", Bernoulli::new(LOSS)) };
    let transmissions = sim.counter("transmissions");
    let repeats = sim.counter("repeats");
    let delivered = sim.shared("delivered", Vec::new());

    let receiver = sim.declare("receiver");
    let sender = sim.spawn("sender", move |p| {
        for data in 0..FRAMES {
            let bit = data % 2 == 1;
            loop {
                line.transmit(p, receiver, Frame { bit, data });
                transmissions.increment(p);
                let answer = p.next_message::<Acknowledgement>().timeout(TIMEOUT).wait(p);
                if answer.is_ok_and(|answer| answer.value.payload.bit == bit) {
                    break;
                }
            }
        }
    });
    sim.define(receiver, move |p| {
        let mut expected = false;
        loop {
            let Frame { bit, data } = p.receive();
            if bit == expected {
                delivered.with(p, |delivered| delivered.push(data));
                expected = !expected;
            } else {
                repeats.increment(p);
            }
            line.transmit(p, sender, Acknowledgement { bit });
        }
    });
    sim.activate_now(receiver)?;
    sim.run()?;

    assert!(delivered.get(&sim).into_iter().eq(0..FRAMES));
    println!("{FRAMES} frames were delivered, each once and in order");

    // An attempt succeeds if both the frame and its acknowledgement get through.
    let attempts = 1.0 / (1.0 - LOSS).powi(2);
    println!("{:<14} {:>9} {:>9}", "per frame", "simulated", "theory");
    for (name, total, theory, standard_error) in [
        ("transmissions", transmissions.total(&sim), attempts, 0.0094),
        ("repeats seen", repeats.total(&sim), attempts * (1.0 - LOSS) - 1.0, 0.0056),
        ("time", sim.now(), 2.0 * LATENCY + (attempts - 1.0) * TIMEOUT, 0.028),
    ] {
        let simulated = total / f64::from(FRAMES);
        println!("{name:<14} {simulated:>9.3} {theory:>9.3}");
        assert!((simulated - theory).abs() < 4.0 * standard_error);
    }
    Ok(())
}

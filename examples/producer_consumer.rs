//! A fast producer and a slow consumer share a buffer of two places, guarded by semaphores.
//! `blocking_line` shows the shorter way, with a store.

use jsim::prelude::*;

const PLACES: u64 = 2;
const ITEMS: u32 = 6;
const TIME_TO_PRODUCE: f64 = 1.0;
const TIME_TO_CONSUME: f64 = 3.0;

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let buffer = sim.queue("buffer");
    let empty = sim.semaphore("empty places", PLACES);
    let full = sim.semaphore("full places", 0);

    sim.spawn("producer", move |p| {
        for item in 1..=ITEMS {
            p.hold(TIME_TO_PRODUCE);
            empty.wait(p);
            buffer.push_back(p, item);
            p.message(format!("{:>2}  item {item} goes in; the buffer holds {}", p.now(), buffer.len(p)));
            full.signal(p);
        }
    });

    sim.spawn("consumer", move |p| {
        loop {
            full.wait(p);
            let item = buffer.pop_front(p).expect("a full place holds an item");
            p.message(format!("{:>2}  item {item} comes out", p.now()));
            empty.signal(p);
            p.hold(TIME_TO_CONSUME);
        }
    });

    sim.run()?;
    println!("{:>2}  all is consumed", sim.now());
    // From the first item on, the consumer is never idle.
    assert_eq!(sim.now(), TIME_TO_PRODUCE + f64::from(ITEMS) * TIME_TO_CONSUME);
    Ok(())
}

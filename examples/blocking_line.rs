//! Two machines in a line, with a buffer between them. The lathe always has raw parts, but stands
//! blocked while the buffer is full; the grinder starves while it is empty. What does a larger buffer buy?

use jsim::prelude::*;

const HOURS: f64 = 40_000.0;

struct Outcome {
    parts_per_hour: f64,
    blocked: f64,
    starved: f64,
}

fn line(places: usize) -> jsim::Result<Outcome> {
    let mut sim = Simulation::new(1);
    let buffer = Store::builder("buffer").capacity(places).build(&sim);
    let turning = sim.stream("turning", Exponential::mean(1.0));
    let grinding = sim.stream("grinding", Exponential::mean(1.0));
    let finished = sim.counter("finished");

    sim.spawn("lathe", move |p| {
        for part in 0..u64::MAX {
            p.hold(turning.sample(p));
            buffer.put(p, part);
        }
    });
    sim.spawn("grinder", move |p| {
        loop {
            buffer.get(p);
            p.hold(grinding.sample(p));
            finished.increment(p);
        }
    });
    sim.run_until(HOURS)?;

    // With one machine on each side, a mean queue length is the share of time that it waits.
    let report = sim.report();
    let share = |queue| report.value(queue).expect("time has passed");
    Ok(Outcome {
        parts_per_hour: finished.total(&sim) / HOURS,
        blocked: share("buffer.put.queue.mean"),
        starved: share("buffer.get.queue.mean"),
    })
}

fn main() -> jsim::Result<()> {
    println!("places  parts/hour  theory  lathe blocked  grinder starved");
    for places in [0, 1, 2, 5, 10] {
        let Outcome { parts_per_hour, blocked, starved } = line(places)?;
        // The number of parts past the lathe is equally likely to be any of 0 to places + 2.
        let idle = 1.0 / (places + 3) as f64;
        let theory = 1.0 - idle;
        println!("{places:>6}  {parts_per_hour:>10.3}  {theory:>6.3}  {blocked:>13.3}  {starved:>15.3}");
        for error in [parts_per_hour - theory, blocked - idle, starved - idle] {
            assert!(error.abs() < 0.02);
        }
    }
    Ok(())
}

//! Five philosophers share five forks. If each takes the left fork and then the right, they
//! deadlock sooner or later, and the run says why. If each claims both at once, they never do.

use jsim::{Error, prelude::*};

const NAMES: [&str; 5] = ["Aristotle", "Confucius", "Descartes", "Hypatia", "Kant"];
const EVENING: f64 = 1_000.0;

type TakeForks = fn(&mut Process, Resource, Resource) -> jsim::Result<()>;

fn one_after_the_other(p: &mut Process, left: Resource, right: Resource) -> jsim::Result<()> {
    left.acquire(p);
    p.hold(1.0);
    right.acquire(p);
    Ok(())
}

fn both_at_once(p: &mut Process, left: Resource, right: Resource) -> jsim::Result<()> {
    claim_all([left.request(), right.request()]).wait(p)?;
    Ok(())
}

/// Gives the number of meals.
fn dinner(take_forks: TakeForks) -> jsim::Result<f64> {
    let mut sim = Simulation::new(1);
    let forks: Vec<_> = (0..NAMES.len()).map(|seat| sim.resource(format!("fork {seat}"), 1)).collect();
    let thinking = sim.stream("thinking", Exponential::mean(1.0));
    let eating = sim.stream("eating", Exponential::mean(2.0));
    let meals = sim.counter("meals");

    for (seat, name) in NAMES.into_iter().enumerate() {
        let (left, right) = (forks[seat], forks[(seat + 1) % forks.len()]);
        sim.spawn_task(name, move |p| {
            while p.now() < EVENING {
                p.hold(thinking.sample(p));
                take_forks(p, left, right)?;
                p.hold(eating.sample(p));
                left.release(p);
                right.release(p);
                meals.increment(p);
            }
            Ok(())
        });
    }
    sim.run()?;
    Ok(meals.total(&sim))
}

fn main() -> jsim::Result<()> {
    let Err(Error::Deadlock(deadlock)) = dinner(one_after_the_other) else { panic!("they should deadlock") };
    println!("One fork after the other: {deadlock}");
    assert_eq!(deadlock.cycle.len(), NAMES.len());

    println!("\nBoth forks at once: {} meals, and no deadlock", dinner(both_at_once)?);
    Ok(())
}

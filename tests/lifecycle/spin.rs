//! A model that cannot leave an instant is stopped. One that is merely busy there is not.

use jsim::{Error, Spin, prelude::*};

use crate::support::assert_says;

#[track_caller]
fn spin_of(result: jsim::Result<Halt>) -> Spin {
    match result {
        Err(Error::Spin(spin)) => *spin,
        other => panic!("expected a spin, got {other:?}"),
    }
}

fn limited_to(depth: u64) -> Simulation {
    let mut sim = Simulation::new(1);
    sim.set_spin_limit(depth);
    sim
}

#[test]
fn the_default_limit_is_a_million() {
    let mut sim = Simulation::new(1);
    sim.spawn("poller", |p| {
        p.hold(3.0);
        loop {
            p.hold(0.0);
        }
    });
    let spin = spin_of(sim.run_until(10.0));
    assert_eq!((spin.time, spin.limit), (3.0, 1_000_000));
    assert_says(&spin, "process poller #0; if that is intended, raise Simulation::set_spin_limit");
}

#[test]
fn those_who_wake_each_other_are_named_and_nobody_else() {
    let mut sim = limited_to(100);
    let gates = [sim.semaphore("a", 1), sim.semaphore("b", 0)];
    sim.spawn("bystander", |p| p.hold(5.0));
    for (name, [own, other]) in [("ping", gates), ("pong", [gates[1], gates[0]])] {
        sim.spawn(name, move |p| {
            loop {
                own.wait(p);
                other.signal(p);
            }
        });
    }
    let mut culprits = spin_of(sim.run()).culprits;
    culprits.sort();
    assert_eq!(culprits, ["process ping #1", "process pong #2"]);
}

#[test]
fn endless_spawns_actions_timeouts_and_lost_delays_are_all_stopped() {
    fn breed(world: &World) {
        world.spawn("breeder", |p| breed(p));
    }
    fn echo(world: &World) {
        world.schedule_in(0.0, echo);
    }
    fn poll(world: &World) {
        let gate = world.semaphore("gate", 0);
        world.spawn("poller", move |p| while gate.permit().timeout(0.0).wait(p).is_err() {});
    }
    fn creep(world: &World) {
        world.spawn("creeper", |p| {
            loop {
                p.hold(1e-20);
            }
        });
    }
    let models: [(fn(&World), _); 3] =
        [(breed, "breeder"), (echo, "the action scheduled at tests"), (poll, "poller")];
    for (model, culprit) in models {
        let mut sim = limited_to(100);
        sim.run_until(1.0).unwrap();
        model(&sim);
        assert_says(spin_of(sim.run()), culprit);
    }
    let mut sim = limited_to(100);
    sim.run_until(1.0).unwrap();
    creep(&sim);
    let message = sim.run().unwrap_err().to_string();
    assert!(
        message.contains("creeper") && message.contains("too coarse for delays as short as 1.000e-20"),
        "{message}"
    );
}

#[test]
fn the_limit_is_exact_and_can_be_raised_to_go_on() {
    let mut sim = limited_to(50);
    let links = sim.shared("links", 0);
    sim.spawn("counter", move |p| {
        p.hold(1.0);
        for link in 1..=80 {
            p.reactivate();
            links.set(p, link);
        }
    });
    for _ in 0..2 {
        spin_of(sim.run());
        assert_eq!(links.get(&sim), 50);
    }
    sim.set_spin_limit(80);
    assert_eq!((sim.run().unwrap(), links.get(&sim)), (Halt::Exhausted, 80));
}

#[test]
fn single_steps_and_shuffled_ties_meet_the_limit_too() {
    for shuffle in [false, true] {
        let mut sim = limited_to(20);
        if shuffle {
            sim.shuffle_ties(1);
        }
        let poller = sim.spawn("poller", |p| {
            loop {
                p.reactivate();
            }
        });
        assert!(matches!((0..100).try_for_each(|_| sim.step().map(drop)), Err(Error::Spin(_))));
        sim.kill(poller).unwrap();
        assert_eq!(sim.run().unwrap(), Halt::Exhausted);
    }
}

#[test]
fn many_entries_at_one_instant_are_no_spin() {
    let mut sim = limited_to(5);
    let (bell, woken) = (sim.signal("bell"), sim.counter("woken"));
    for _ in 0..1000 {
        sim.spawn("pupil", move |p| {
            p.hold(1.0);
            let () = bell.wait(p);
            woken.increment(p);
        });
    }
    sim.schedule_at(2.0, move |world| _ = bell.fire(world, ()));
    sim.run().unwrap();
    assert_eq!(woken.total(&sim), 1000.0);
}

#[test]
fn the_depth_starts_afresh_at_each_instant() {
    let mut sim = limited_to(5);
    sim.spawn("worker", |p| {
        for _ in 0..100 {
            p.hold(1.0);
            (0..5).for_each(|_| p.reactivate());
        }
    });
    assert_eq!((sim.run().unwrap(), sim.now()), (Halt::Exhausted, 100.0));
}

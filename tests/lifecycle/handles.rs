//! Handles of another simulation, of removed objects and of ended processes touch nothing.

use jsim::{Error, Handle, prelude::*};

use crate::support::*;

/// Makes the same object in two simulations, so that the slots agree, and uses the wrong handle.
#[track_caller]
fn assert_foreign<H: 'static>(make: impl Fn(&World) -> H, misuse: impl FnOnce(&mut Process, H) + 'static) {
    let (other, mut sim) = (Simulation::new(1), Simulation::new(1));
    let foreign = make(&other);
    drop(other);
    make(&sim);
    sim.spawn("confused", move |p| misuse(p, foreign));
    let failure = failure(sim.run());
    assert!(matches!(failure.error, Error::ForeignHandle(_)), "{failure}");
    assert_points_at(&failure.line, "|p, ");
    assert_usable(&mut sim);
}

#[test]
fn every_kind_of_object_refuses_another_simulation() {
    assert_foreign(|w| w.resource("x", 1), |p, x| _ = x.acquire(p));
    assert_foreign(|w| w.resource("x", 1), |p, x| x.serve(p, 1.0));
    assert_foreign(|w| w.resource("x", 1), |p, x| x.release(p));
    assert_foreign(|w| w.store::<u8>("x"), |p, x| x.put(p, 1));
    assert_foreign(|w| w.store::<u8>("x"), |p, x| _ = x.get(p));
    assert_foreign(|w| w.container("x", 2.0, 1.0), |p, x| x.get(p, 1.0));
    assert_foreign(|w| w.semaphore("x", 1), |p, x| x.wait(p));
    assert_foreign(|w| w.mailbox::<u8>("x"), |p, x| x.send(p, 1));
    assert_foreign(|w| w.mailbox::<u8>("x"), |p, x| _ = x.receive(p));
    assert_foreign(|w| w.signal::<()>("x"), |p, x| x.wait(p));
    assert_foreign(|w| w.queue::<u8>("x"), |p, x| _ = x.push_back(p, 1));
    assert_foreign(|w| w.shared("x", 0), |p, x| x.set(p, 1));
    assert_foreign(|w| w.stream("x", Exponential::mean(1.0)), |p, x| _ = x.sample(p));
    assert_foreign(|w| w.tally("x"), |p, x| x.record(p, 1.0));
    assert_foreign(|w| w.level("x", 0.0), |p, x| x.set(p, 1.0));
    assert_foreign(|w| w.counter("x"), |p, x| x.increment(p));
}

#[test]
fn a_process_of_another_simulation_cannot_be_asked_about() {
    let idle = |world: &World| world.create("idle", |_| ());
    assert_foreign(idle, |p, x| _ = p.state(x));
    assert_foreign(idle, |p, x| p.send(x, 1));
    assert_foreign(idle, |p, x| p.join(x));
}

#[test]
fn calls_that_can_be_refused_return_the_refusal() {
    let sims = [Simulation::new(1), Simulation::new(1)];
    let [(process, action, desk), own] = sims
        .each_ref()
        .map(|sim| (sim.spawn("x", |_| ()), sim.schedule_at(1.0, |_| ()), sim.resource("x", 1)));
    let sim = &sims[1];
    let refusals = [
        sim.activate_now(process),
        sim.cancel(process),
        sim.interrupt(process, ()),
        sim.kill(process),
        sim.add_wake_up(process, 1.0),
        action.cancel(sim),
        action.move_to(sim, 2.0),
        sim.remove(desk),
    ];
    for refusal in refusals {
        assert!(matches!(refusal, Err(Error::ForeignHandle(_))), "{refusal:?}");
    }
    assert_eq!((sim.state(own.0), own.1.due(sim), own.2.free(sim)), (ProcessState::Scheduled, Some(1.0), 1));
}

#[test]
fn a_removed_objects_handle_never_reaches_the_next_in_its_slot() {
    let mut sim = Simulation::new(1);
    let old = sim.shared("old", String::from("text"));
    sim.remove(old).unwrap();
    sim.run_until(1.0).unwrap();
    let new = sim.shared("new", 7_u8);
    sim.spawn("late", move |p| old.with(p, String::clear));
    assert!(matches!(failure(sim.run()).error, Error::Removed(_)));
    assert!(matches!(sim.remove(old), Err(Error::Removed(_))));
    assert!(sim.primitive(old.id()).is_none());
    assert_eq!(new.get(&sim), 7);
}

#[test]
fn an_ended_process_or_action_is_never_taken_for_the_next_in_its_record() {
    let mut sim = Simulation::new(1);
    let (process, action) = (sim.spawn("old", |_| ()), sim.schedule_at(0.0, |_| ()));
    sim.run_until(1.0).unwrap();
    let heirs = [(); 2].map(|()| sim.spawn("new", |_| ()));
    assert_eq!(sim.state(process), ProcessState::Terminated);
    assert!(sim.kill(process).is_err() && sim.cancel(process).is_err() && action.cancel(&sim).is_err());
    assert_eq!(heirs.map(|heir| sim.state(heir)), [ProcessState::Scheduled; 2]);
}

//! The two things that a destructor cannot do while its stack unwinds: block, and panic.

use std::mem::DropGuard;

use jsim::prelude::*;

use super::isolate;
use crate::support::*;

const MUST_NOT_BLOCK: [&str; 3] =
    ["process tidy #0 blocked at tests", "(time 1)", "a destructor must not block"];

/// A simulation at time 1, with a passive process that has `destructor` on its stack.
fn with_destructor(destructor: fn(&mut Process)) -> (Simulation, ProcessId) {
    let mut sim = Simulation::new(1);
    let tidy = sim.spawn("tidy", move |p| passivate_then(p, destructor));
    sim.run_until(1.0).unwrap();
    (sim, tidy)
}

#[test]
fn a_destructor_holds_during_shutdown() {
    isolate(|| drop(with_destructor(|p| p.hold(1.0)))).assert_aborted(&MUST_NOT_BLOCK);
}

#[test]
fn a_destructor_queues_when_its_process_is_killed() {
    let program = || {
        let (mut sim, tidy) = with_destructor(|p| _ = p.resource("desk", 0).acquire(p));
        sim.kill(tidy).unwrap();
        sim.run().unwrap();
    };
    isolate(program).assert_aborted(&MUST_NOT_BLOCK);
}

#[test]
fn a_destructor_holds_while_its_process_panics() {
    let program = || {
        let mut sim = Simulation::new(1);
        sim.spawn("tidy", |p| {
            let mut p = DropGuard::new(p, |p| p.hold(1.0));
            p.hold(1.0);
            panic!("first trouble");
        });
        let _ = sim.run();
    };
    let ended = isolate(program);
    ended.assert_aborted(&MUST_NOT_BLOCK);
    ended.assert_aborted(&["first trouble"]);
}

#[test]
fn a_destructor_holds_while_a_panic_drops_the_simulation() {
    let program = || {
        let _sim = with_destructor(|p| p.hold(1.0));
        panic!("outer panic");
    };
    isolate(program).assert_aborted(&MUST_NOT_BLOCK);
}

#[test]
fn a_destructor_panics_during_shutdown() {
    isolate(|| drop(with_destructor(|_| panic!("second trouble")))).assert_aborted(&[
        "aborts.rs",
        "second trouble",
        "panic in a destructor",
    ]);
}

#[test]
fn a_destructor_makes_a_mistake_during_shutdown() {
    isolate(|| drop(with_destructor(|p| _ = p.schedule_in(-1.0, |_| ()))))
        .assert_aborted(&["aborts.rs", "a delay must be finite and not negative, but is -1"]);
}

#[test]
fn a_failure_that_no_call_returned_is_printed_when_the_simulation_is_dropped() {
    let ended = isolate(|| {
        let bomb = on_drop(|| panic!("late trouble"));
        Simulation::new(1).create("idle", move |_| drop(bomb));
    });
    ended.assert_finished();
    assert_says(ended.stderr, "jsim: process idle #0 failed at time 0");
}

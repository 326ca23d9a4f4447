//! A failure ends one process, and the run call says which, when, with what seed and where.

use std::panic::{AssertUnwindSafe, panic_any};

use jsim::{Error, Failure, prelude::*};

use crate::support::*;

/// Lets `mistake` happen at time 2.5 in a process that holds a unit for which another waits.
fn failure_of(mistake: impl FnOnce(&mut Process) -> jsim::Result<()> + 'static) -> Failure {
    let mut sim = Simulation::replication(77, 3);
    let (desk, log) = (sim.resource("desk", 1), Log::default());
    let (local, heir_log) = (log.on_drop("destructor"), log.clone());
    let culprit = sim.spawn_task("clerk", move |p| {
        let _local = local;
        desk.acquire(p);
        p.hold(2.5);
        mistake(p)
    });
    sim.spawn("heir", move |p| {
        desk.acquire(p);
        heir_log.add(format!("served at {}", p.now()));
    });

    let failure = failure(sim.run());
    assert_eq!(failure.process.as_ref().map(|process| process.id), Some(culprit.id()));
    assert_says(&failure, "process clerk #0 failed at time 2.5 (seed 77, replication 3), at tests");
    assert_eq!(sim.state(culprit.id()), ProcessState::Terminated);
    assert_usable(&mut sim);
    assert_eq!(log.entries(), ["destructor", "served at 2.5"]);
    failure
}

#[test]
fn a_panic_is_reported_at_its_own_line() {
    let failure = failure_of(|p| panic!("out of ink at {}", p.now()));
    assert_says(&failure, "panicked: out of ink at 2.5");
    assert_points_at(&failure.line, "out of ink");
}

#[test]
fn a_mistake_is_reported_at_the_call() {
    let failure = failure_of(|p| {
        p.hold(-1.0);
        Ok(())
    });
    assert!(matches!(failure.error, Error::InvalidParameter { value: -1.0, .. }));
    assert_points_at(&failure.line, "p.hold(-1.0)");
}

#[test]
fn a_release_of_what_is_not_held_is_reported_at_the_call() {
    let failure = failure_of(|p| {
        p.resource("stamp", 1).release(p);
        Ok(())
    });
    assert_says(&failure.error, "stamp");
    assert_points_at(&failure.line, "release(p)");
}

#[test]
fn a_returned_error_is_reported_where_it_was_made() {
    let failure = failure_of(|_| Err(Error::model("no forms left")));
    assert_says(&failure, "no forms left");
    assert_points_at(&failure.line, "Error::model");
}

#[test]
fn a_refusal_passed_on_is_reported_at_the_refused_call() {
    let failure = failure_of(|p| p.activate_now(p.id()));
    assert_says(&failure, "cannot activate process #0: it is active");
    assert_points_at(&failure.line, "activate_now");
}

#[test]
fn a_payload_that_panics_when_dropped_is_survived() {
    struct Spiteful;
    impl Drop for Spiteful {
        fn drop(&mut self) {
            // A payload without size, so that nothing is left allocated.
            std::panic::resume_unwind(Box::new(()));
        }
    }
    let failure = failure_of(|_| panic_any(Spiteful));
    assert_says(&failure, "a payload that is not text");
    assert_points_at(&failure.line, "panic_any");
}

#[test]
fn a_panic_in_an_action_is_reported_too() {
    let mut sim = Simulation::new(5);
    sim.schedule_at(4.0, |_| panic!("cracked bell"));
    let failure = failure(sim.run());
    assert_eq!((&failure.process, failure.time, failure.seed), (&None, 4.0, 5));
    assert_points_at(&failure.line, "cracked bell");
    assert_usable(&mut sim);
}

#[test]
fn each_run_call_returns_the_next_failure() {
    let mut sim = Simulation::new(1);
    let culprits = ["a", "b", "c"].map(|name| sim.spawn(name, |p| p.hold(f64::NAN)));
    for culprit in culprits {
        assert_eq!(failure(sim.run()).process.unwrap().id, culprit);
    }
    assert_eq!(sim.run().unwrap(), Halt::Exhausted);
}

#[test]
fn a_process_without_a_body_fails_when_it_is_due() {
    let mut sim = Simulation::new(1);
    let ghost = sim.declare("ghost");
    sim.activate_now(ghost).unwrap();
    let failure = failure(sim.run());
    assert_says(&failure, "declared but never defined");
    assert_points_at(&failure.line, "sim.declare");
    assert_eq!(sim.process_count(), 0);
}

#[test]
fn a_running_process_cannot_be_given_a_second_body() {
    let failure = failure_of(|p| {
        p.define(p.id(), |_| ());
        Ok(())
    });
    assert_says(&failure, "has a body already");
}

#[test]
fn a_mistake_outside_a_run_panics_with_its_message() {
    let mut sim = Simulation::new(1);
    assert_panics("a delay must be finite", AssertUnwindSafe(|| sim.schedule_in(-1.0, |_| ())));
    assert_usable(&mut sim);
}

#[test]
fn a_panic_that_the_process_catches_is_no_failure() {
    let mut sim = Simulation::new(1);
    sim.spawn("stoic", |p| {
        for _ in 0..3 {
            let attempt = AssertUnwindSafe(|| {
                p.hold(1.0);
                panic!("caught");
            });
            assert_panics("caught", attempt);
        }
    });
    assert_eq!((sim.run().unwrap(), sim.now()), (Halt::Exhausted, 3.0));
}

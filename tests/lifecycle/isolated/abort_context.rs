//! Every abort during a run call names the seed and the replication, and appends the abort context.

use std::{hint::black_box, process};

use jsim::prelude::*;

use super::{Ended, isolate, stacks::dive};
use crate::support::*;

const LOCATION: &str = "at time 2 (seed 7, replication 31)\nscenario 4: model --replay 31 # 31\n";
const UNWIND_HINT: [&str; 2] = ["stack of process worker #0 (last at tests", "`extern \"C-unwind\"`"];

fn create_simulation() -> Simulation {
    let mut sim = Simulation::replication(7, 31);
    sim.set_abort_context("scenario 4: model --replay {replication} # {replication}");
    sim
}

/// Runs `body` in a process at time 2, and shuts the simulation down, in a child process.
fn run_worker(body: fn(&mut Process)) -> Ended {
    isolate(|| {
        let mut sim = create_simulation();
        sim.spawn("worker", move |p| {
            p.hold(2.0);
            body(p);
        });
        sim.run().unwrap();
    })
}

#[test]
fn process_stack_overflow() {
    let ended = run_worker(|_| _ = dive(300));
    ended.assert_aborted(&["process worker #0 overflowed its stack", LOCATION]);
    assert_eq!(ended.stderr.matches(LOCATION).count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn thread_stack_overflow_in_an_action() {
    let ended = isolate(|| {
        let mut sim = create_simulation();
        sim.schedule_at(2.0, |_| _ = dive(usize::MAX));
        sim.run().unwrap();
    });
    ended.assert_aborted(&["an action or a callback overflowed the thread's stack", LOCATION]);
}

#[test]
fn overflow_in_a_nested_simulation_names_both_simulations() {
    let run_nested = |_: &mut Process| {
        let mut inner = Simulation::replication(8, 5);
        inner.spawn("inner", |_| _ = dive(300));
        inner.run().unwrap();
    };
    run_worker(run_nested).assert_aborted(&[
        "in process inner #0 at time 0 (seed 8, replication 5)\njsim: aborting in process worker #0",
        LOCATION,
    ]);
}

#[test]
fn blocking_destructor() {
    run_worker(|p| passivate_then(p, |p| p.hold(1.0))).assert_aborted(&["must not block", LOCATION]);
}

#[test]
fn panicking_destructor() {
    run_worker(|p| passivate_then(p, |_| panic!("in a destructor")))
        .assert_aborted(&["a destructor must not panic", LOCATION]);
}

#[test]
fn allocation_failure() {
    let ended = run_worker(|_| drop(black_box(Vec::<u8>::with_capacity(1 << 60))));
    ended.assert_aborted(&["memory allocation", "aborting in process worker #0", LOCATION]);
    assert!(!ended.stderr.contains("C-unwind"));
}

#[test]
fn shutdown_of_a_process_blocked_in_an_extern_c_callback() {
    extern "C" fn block(p: &mut &mut Process) {
        p.passivate();
    }
    let ended = run_worker(|mut p| block(&mut p));
    ended.assert_aborted(&UNWIND_HINT);
    ended.assert_aborted(&[LOCATION]);
}

#[test]
fn a_c_unwind_callback_can_block() {
    extern "C-unwind" fn block(p: &mut &mut Process) {
        passivate_then(p, |_| eprintln!("the destructor ran"));
    }
    let ended = run_worker(|mut p| block(&mut p));
    ended.assert_finished();
    assert_says(ended.stderr, "the destructor ran");
}

#[test]
fn a_long_context_is_not_truncated() {
    let context = "0123456789é".repeat(500);
    let program = || {
        let mut sim = Simulation::new(1);
        sim.set_abort_context(context.as_str());
        sim.spawn("worker", |_| _ = dive(300));
        sim.run().unwrap();
    };
    isolate(program).assert_aborted(&[&context]);
}

#[test]
fn an_abort_outside_a_run_call_is_not_attributed() {
    let ended = isolate(|| {
        let mut sim = create_simulation();
        sim.run_until(2.0).unwrap();
        process::abort();
    });
    ended.assert_aborted(&[]);
    assert_eq!(ended.stderr, "");
}

#[test]
fn sigabrt_from_another_program_still_terminates() {
    let ended = run_worker(|_| {
        process::Command::new("sh").args(["-c", "kill -ABRT $PPID"]).status().unwrap();
        std::thread::sleep(std::time::Duration::from_secs(60));
    });
    ended.assert_aborted(&[]);
    assert_eq!(ended.stderr, "");
}

//! `process::exit` runs the destructors of thread-locals, even of one whose simulation is running.

use std::{cell::RefCell, hint::black_box, process};

use jsim::{Event, prelude::*};

use super::{Ended, isolate};
use crate::support::*;

const EXIT_CODE: i32 = 42;
const UNWOUND: &str = "a suspended process was unwound";

/// A simulation, and what the destructor of its thread-local does with it before dropping it.
struct Owner(Box<Simulation>, fn(&mut Simulation));

impl Drop for Owner {
    fn drop(&mut self) {
        eprintln!("the owner is dropped");
        self.1(&mut self.0);
    }
}

thread_local!(static OWNER: RefCell<Option<Owner>> = const { RefCell::new(None) });

fn exit_program() {
    process::exit(EXIT_CODE);
}

/// Stores a simulation with a suspended process in `OWNER`, and runs `program` on it there.
fn run_in_thread_local(at_exit: fn(&mut Simulation), program: impl FnOnce(&mut Simulation)) {
    let mut sim = Simulation::new(1);
    sim.set_abort_context("the abort context");
    sim.create("unstarted", |_| ());
    sim.spawn("bystander", |p| passivate_then(p, |_| eprintln!("{UNWOUND}")));
    sim.run_until(1.0).unwrap();
    OWNER.set(Some(Owner(Box::new(sim), at_exit)));
    OWNER.with_borrow_mut(|owner| program(&mut owner.as_mut().unwrap().0));
}

fn exit_from_process(sim: &mut Simulation) {
    sim.spawn("quitter", |p| {
        p.hold(1.0);
        exit_program();
    });
    sim.run().unwrap();
}

#[track_caller]
fn assert_clean_exit(ended: &Ended) {
    assert_eq!(ended.status.code(), Some(EXIT_CODE), "{}", ended.status);
    assert_says(&ended.stderr, "the owner is dropped");
    for unexpected in [UNWOUND, "panicked", "jsim:"] {
        assert!(!ended.stderr.contains(unexpected), "stderr contains {unexpected:?}");
    }
}

#[track_caller]
fn assert_exits(program: fn(&mut Simulation)) {
    assert_clean_exit(&isolate(|| run_in_thread_local(|_| (), program)));
}

#[test]
fn from_a_process() {
    assert_exits(exit_from_process);
}

#[test]
fn from_an_action() {
    assert_exits(|sim| {
        sim.schedule_in(1.0, |_| exit_program());
        sim.run().unwrap();
    });
}

#[test]
fn from_an_observer() {
    assert_exits(|sim| {
        sim.observe(|_: &World, _: &Event| exit_program());
        sim.spawn("observed", |p| p.hold(1.0));
        sim.run().unwrap();
    });
}

/// Kills a process whose destructor exits. It is unwound before all others.
fn kill_quitter(sim: &mut Simulation) {
    let quitter = sim.spawn("quitter", |p| passivate_then(p, |_| exit_program()));
    sim.run_until(2.0).unwrap();
    sim.kill(quitter).unwrap();
}

#[test]
fn from_a_destructor_of_a_killed_process() {
    assert_exits(|sim| {
        kill_quitter(sim);
        sim.run().unwrap();
    });
}

#[test]
fn from_a_destructor_during_shutdown() {
    assert_exits(|sim| {
        kill_quitter(sim);
        sim.shutdown().unwrap();
    });
}

#[test]
fn from_a_simulation_nested_in_the_stored_one() {
    assert_exits(|sim| {
        sim.spawn("outer", |_| exit_from_process(&mut Simulation::new(2)));
        sim.run().unwrap();
    });
}

#[test]
fn from_a_stored_simulation_nested_in_another() {
    assert_clean_exit(&isolate(|| {
        let mut outer = Simulation::new(2);
        outer.spawn("outer", |_| run_in_thread_local(|_| (), exit_from_process));
        outer.run().unwrap();
    }));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
fn an_idle_stored_simulation_is_not_unwound_on_the_stack_of_another_one() {
    assert_exits(|_| exit_from_process(&mut Simulation::new(2)));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
fn an_idle_stored_simulation_is_not_unwound_on_the_stack_of_the_thread() {
    assert_exits(|_| exit_program());
}

#[test]
fn a_run_call_from_the_destructor_is_refused() {
    let run_again = |sim: &mut Simulation| {
        let results =
            [sim.step().map(drop), sim.run().map(drop), sim.run_until(9.0).map(drop), sim.shutdown()];
        for result in results {
            assert_says(result.unwrap_err(), "the program is exiting from one of its run calls");
        }
        assert_eq!((sim.now(), sim.process_count()), (2.0, 3));
    };
    assert_clean_exit(&isolate(|| run_in_thread_local(run_again, exit_from_process)));
}

thread_local!(static DESTROYED_LAST: RefCell<Option<Bomb>> = const { RefCell::new(None) });

#[test]
fn the_running_stack_outlives_the_pool() {
    let use_stacks = || {
        let local = black_box([7_u8; 4096]);
        let mut sim = Simulation::new(3);
        for _ in 0..200 {
            sim.spawn("writer", |p| {
                black_box(&mut [u8::MAX; 16 << 10]);
                p.hold(1.0);
            });
        }
        sim.run().unwrap();
        drop(sim);
        assert_eq!(black_box(local), [7; 4096]);
        eprintln!("the stack is intact");
    };
    let ended = isolate(|| {
        DESTROYED_LAST.set(Some(on_drop(use_stacks)));
        // This fills the pool with the neighbours of the stack that exits.
        assert_usable(&mut Simulation::new(2));
        run_in_thread_local(|_| (), exit_from_process);
    });
    assert_clean_exit(&ended);
    assert_says(ended.stderr, "the stack is intact");
}

#[test]
fn an_abort_after_the_simulation_is_dropped_still_names_it() {
    let ended = isolate(|| {
        DESTROYED_LAST.set(Some(on_drop(|| process::abort())));
        run_in_thread_local(|_| (), exit_from_process);
    });
    ended.assert_aborted(&["in process quitter #2 at time 2 (seed 1, replication 0)\nthe abort context\n"]);
}

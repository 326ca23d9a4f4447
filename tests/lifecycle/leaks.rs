//! Programs whose stacks can never be unwound, and so must stay allocated and untouched.

use std::{
    hint::black_box,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::mpsc::{self, Receiver, Sender},
    thread,
};

use jsim::{Error, prelude::*};

use crate::support::*;

fn refuse_to_end(p: &mut Process) -> ! {
    loop {
        let _ = catch_unwind(AssertUnwindSafe(|| p.hold(1.0)));
    }
}

/// Lends a local to a thread, which tells its sum when asked, and never gets it back.
fn lend_stack(p: &mut Process, (asked, answer): (Receiver<()>, Sender<u64>)) {
    let local = black_box([7_u64; 512]);
    thread::scope(|scope| {
        let local = &local;
        scope.spawn(move || asked.recv().map(|()| answer.send(black_box(local).iter().sum())));
        refuse_to_end(p)
    })
}

/// Writes over the top of every stack that is free to be used.
fn scribble(sim: &mut Simulation) {
    for _ in 0..200 {
        sim.spawn("scribbler", |p| {
            black_box(&mut [u8::MAX; 16 << 10]);
            p.hold(1.0);
        });
    }
    assert_usable(sim);
}

#[test]
fn catch_unwind_in_a_loop_is_given_up_and_its_units_go_back() {
    let mut sim = Simulation::new(1);
    let desk = sim.resource("desk", 1);
    let immortal = sim.spawn("immortal", move |p| {
        desk.acquire(p);
        refuse_to_end(p);
    });
    sim.run_until(2.5).unwrap();
    sim.kill(immortal).unwrap();
    let failure = failure(sim.run());
    assert!(matches!(failure.error, Error::WillNotEnd));
    assert_says(&failure, "process immortal #0 failed at time 2.5");
    assert_points_at(&failure.line, "catch_unwind");
    assert_eq!((desk.free(&sim), sim.process_count(), sim.calendar_len()), (1, 0, 0));
    assert_usable(&mut sim);
}

#[test]
fn catch_unwind_in_a_loop_does_not_hold_up_the_shutdown() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    sim.spawn("immortal", |p| refuse_to_end(p));
    sim.spawn("hoarder", |p| {
        let mut payloads = Vec::new();
        loop {
            payloads.push(catch_unwind(AssertUnwindSafe(|| p.passivate())));
        }
    });
    log.spawn_sleeper(&sim, "mortal");
    sim.run_until(2.5).unwrap();
    assert!(matches!(failure(sim.shutdown()).error, Error::WillNotEnd));
    assert_eq!((log.entries(), sim.process_count()), (vec!["mortal".into()], 0));
}

/// Lets `leave` dispose of a simulation with a lent stack, on a thread that then ends.
fn assert_stack_survives(leave: fn(Simulation, ProcessId)) {
    let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
    let owner = thread::spawn(move || {
        let mut sim = Simulation::new(1);
        let lender = sim.spawn("lender", |p| lend_stack(p, (asked, answer)));
        sim.run_until(0.5).unwrap();
        leave(sim, lender);
        scribble(&mut Simulation::new(2));
    });
    owner.join().unwrap();
    ask.send(()).unwrap();
    assert_eq!(answered.recv(), Ok(7 * 512));
}

#[test]
fn a_stack_that_was_not_unwound_is_never_reused_or_unmapped() {
    assert_stack_survives(|mut sim, lender| {
        sim.kill(lender).unwrap();
        assert!(matches!(failure(sim.run()).error, Error::WillNotEnd));
        scribble(&mut sim);
    });
}

#[test]
fn the_stacks_of_a_forgotten_simulation_outlive_its_thread() {
    assert_stack_survives(|sim, _| std::mem::forget(sim));
}

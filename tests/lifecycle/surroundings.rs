//! Simulations in odd places: nested, moved, and during a panic.

use std::{panic::AssertUnwindSafe, thread};

use jsim::prelude::*;

use crate::support::*;

/// Runs simulations `depth` deep, cut into pieces by the holds of the process around each, and
/// counts the holds of the innermost.
fn nest(p: &mut Process, depth: u32) -> u64 {
    let mut inner = Simulation::new(depth.into());
    inner.set_stack_size((128 << 10) * (depth as usize + 1));
    let count = inner.shared("count", 0);
    for _ in 0..2 {
        inner.spawn("inner", move |p| {
            let holds = if depth == 0 { 1 } else { nest(p, depth - 1) };
            p.hold(1.0);
            count.with(p, |count| *count += holds);
        });
    }
    while inner.step().unwrap() {
        p.hold(1.0);
    }
    count.get(&inner)
}

#[test]
fn simulations_nest_and_are_suspended_with_their_process() {
    let mut sim = Simulation::new(1);
    let tasks = [0, 1, 2].map(|depth| sim.spawn_task("outer", move |p| Ok(nest(p, depth))));
    sim.run().unwrap();
    assert_eq!(tasks.map(|task| task.take_result()), [Some(2), Some(4), Some(8)]);
}

#[test]
fn a_failure_goes_to_the_innermost_run_call() {
    let mut sim = Simulation::new(1);
    sim.spawn("outer", |p| {
        let mut inner = Simulation::new(2);
        inner.spawn("inner", |_| panic!("within"));
        let failure = failure(inner.run());
        assert_says(&failure, "process inner #0 failed at time 0 (seed 2");
        assert_points_at(&failure.line, "within");
        p.hold(1.0);
        panic!("without");
    });
    let failure = failure(sim.run());
    assert_says(&failure, "process outer #0 failed at time 1 (seed 1");
    assert_points_at(&failure.line, "without");
}

#[test]
fn a_killed_process_shuts_down_the_simulation_on_its_stack() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let own = log.clone();
    let outer = sim.spawn("outer", move |p| {
        let _local = own.on_drop("outer");
        let mut inner = Simulation::new(2);
        own.spawn_sleeper(&inner, "inner");
        inner.run_until(1.0).unwrap();
        p.passivate();
    });
    sim.run_until(1.0).unwrap();
    sim.kill(outer).unwrap();
    assert_usable(&mut sim);
    assert_eq!(log.entries(), ["inner", "outer"]);
}

#[test]
fn a_simulation_may_move_between_the_stacks_of_processes() {
    let mut sim = Simulation::new(1);
    let relay = sim.store::<Simulation>("relay");
    let mut baton = Simulation::new(2);
    let ticks = baton.shared("ticks", 0);
    baton.spawn("clock", move |p| {
        for tick in 1..i32::MAX {
            ticks.set(p, tick);
            p.hold(1.0);
        }
    });
    baton.step().unwrap();
    assert!(relay.try_put(&sim, baton).is_ok());
    for _ in 0..5 {
        sim.spawn("runner", move |p| {
            let mut baton = relay.get(p);
            p.hold(1.0);
            baton.step().unwrap();
            relay.put(p, baton);
        });
    }
    sim.run().unwrap();
    assert_eq!(ticks.get(&relay.try_get(&sim).unwrap()), 6);
}

#[test]
fn a_running_process_is_not_moved_when_the_tables_grow() {
    let mut sim = Simulation::new(1);
    let state = sim.shared("state", 0);
    sim.spawn("breeder", move |p| {
        state.with(p, |count| {
            for _ in 0..5000 {
                p.create("child", |_| ());
                p.shared("filler", 0);
                *count += 1;
            }
        });
        p.reactivate();
        state.with(p, |count| *count += 1);
    });
    sim.run().unwrap();
    assert_eq!((state.get(&sim), sim.process_count()), (5001, 5000));
}

#[test]
fn a_simulation_is_shut_down_by_a_panic_around_it() {
    let log = Log::default();
    let program = || {
        let mut sim = Simulation::new(1);
        log.spawn_sleeper(&sim, "first");
        log.spawn_sleeper(&sim, "second");
        sim.run_until(1.0).unwrap();
        panic!("outer panic");
    };
    assert_panics("outer panic", AssertUnwindSafe(program));
    assert_eq!(log.entries(), ["first", "second"]);
}

#[test]
fn a_simulation_runs_kills_and_fails_during_a_panic_around_it() {
    let log = Log::default();
    let own = log.clone();
    let simulate = on_drop(move || {
        let mut sim = Simulation::new(1);
        let victim = own.spawn_sleeper(&sim, "victim");
        sim.spawn("killer", move |p| {
            p.hold(1.0);
            p.kill(victim).unwrap();
            p.hold(1.0);
            p.hold(-1.0);
        });
        let failure = failure(sim.run());
        assert_usable(&mut sim);
        own.add(format!("{} at {}", failure.process.unwrap(), failure.time));
    });
    let program = || {
        let _simulate = simulate;
        panic!("outer panic");
    };
    assert_panics("outer panic", AssertUnwindSafe(program));
    assert_eq!(log.entries(), ["victim", "killer #1 at 2"]);
}

#[test]
fn threads_build_run_and_drop_their_own_simulations() {
    let replicate = || {
        let mut sim = Simulation::new(9);
        let (gap, total) = (sim.stream("gap", Exponential::mean(1.0)), sim.tally("total"));
        for _ in 0..20 {
            sim.spawn("walker", move |p| {
                loop {
                    p.hold(gap.sample(p));
                    total.record(p, p.now());
                }
            });
        }
        sim.run_until(20.0).unwrap();
        total.mean(&sim).unwrap()
    };
    let workers = [(); 4].map(|()| thread::spawn(replicate));
    assert_eq!(workers.map(|worker| worker.join().unwrap()), [replicate(); 4]);
}

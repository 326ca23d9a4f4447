//! What destructors may do while their process is killed or its simulation shuts down.

use std::{
    hint::black_box,
    mem::DropGuard,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use jsim::{SimulationState, prelude::*};

use crate::support::*;

#[test]
fn dropping_a_simulation_runs_every_destructor_once() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let [unstarted, action, item, state] = ["unstarted", "action", "item", "state"].map(|n| log.on_drop(n));
    log.spawn_sleeper(&sim, "first");
    sim.create("idle", move |_| drop(unstarted));
    log.spawn_sleeper(&sim, "third");
    sim.schedule_at(9.0, move |_| drop(action));
    assert!(sim.store("shelf").try_put(&sim, item).is_ok());
    sim.shared("state", state);
    sim.run_until(1.0).unwrap();
    assert!(log.entries().is_empty());
    drop(sim);
    assert_eq!(log.entries(), ["first", "unstarted", "third", "action", "item", "state"]);
}

#[test]
fn shutdown_unwinds_every_frame_and_can_be_repeated() {
    fn descend(p: &mut Process, log: &Log, names: &[&'static str]) {
        let Some((name, deeper)) = names.split_first() else { return p.hold(5.0) };
        let _local = log.on_drop(name);
        descend(p, log, deeper);
        log.add("returned");
    }
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let own = log.clone();
    sim.spawn("diver", move |p| descend(p, &own, &["outer", "middle", "inner"]));
    sim.run_until(1.0).unwrap();
    sim.shutdown().unwrap();
    sim.shutdown().unwrap();
    assert_eq!((sim.simulation_state(), sim.process_count()), (SimulationState::Terminated, 0));
    assert_eq!((sim.run().unwrap(), sim.now()), (Halt::Exhausted, 1.0));
    drop(sim);
    assert_eq!(log.entries(), ["inner", "middle", "outer"]);
}

/// The kernel remembers which chains of calls have nothing to drop. These differ in one link only.
#[test]
fn a_destructor_runs_wherever_it_lies_among_calls_that_have_none() {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    const LINKS: [fn(&mut Process, &[usize]); 3] = [plain, dropping, catching];

    #[inline(never)]
    fn follow(p: &mut Process, chain: &[usize]) {
        match chain.split_first() {
            Some((&link, rest)) => black_box(LINKS)[link](p, rest),
            None => p.passivate(),
        }
        black_box(());
    }
    fn plain(p: &mut Process, chain: &[usize]) {
        follow(p, chain);
        black_box(());
    }
    fn dropping(p: &mut Process, chain: &[usize]) {
        let _local = DropGuard::new((), |()| _ = COUNT.fetch_add(1, Relaxed));
        follow(p, chain);
    }
    fn catching(p: &mut Process, chain: &[usize]) {
        let payload = catch_unwind(AssertUnwindSafe(|| follow(p, chain))).unwrap_err();
        COUNT.fetch_add(1, Relaxed);
        std::panic::resume_unwind(payload);
    }

    let mut sim = Simulation::new(1);
    // Twice over, with more chains than are remembered.
    for number in (0..3_usize.pow(6)).flat_map(|number| [0, number, number]).cycle().take(6 * 3_usize.pow(6))
    {
        let chain: [usize; 6] = std::array::from_fn(|place| number / 3_usize.pow(place as u32) % 3);
        let victim = sim.spawn("victim", move |p| follow(p, &chain));
        sim.run_until(sim.now() + 1.0).unwrap();
        sim.kill(victim).unwrap();
        sim.run_until(sim.now() + 1.0).unwrap();
        assert_eq!(COUNT.swap(0, Relaxed), chain.iter().filter(|&&link| link != 0).count(), "{chain:?}");
        assert_eq!(sim.process_count(), 0);
    }
}

#[test]
fn what_a_destructor_starts_during_shutdown_is_dropped_without_running() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let own = log.clone();
    sim.spawn("parent", move |p| {
        passivate_then(p, |p| {
            let (child, action, ran) = (own.on_drop("child"), own.on_drop("action"), own.clone());
            p.spawn("child", move |_| {
                ran.add("ran");
                drop(child);
            });
            p.schedule_in(0.0, move |_| {
                own.add("ran");
                drop(action);
            });
        });
    });
    sim.run_until(1.0).unwrap();
    sim.shutdown().unwrap();
    assert_eq!(log.entries(), ["child", "action"]);
    assert_eq!(sim.process_count(), 0);
}

#[test]
fn a_destructor_may_spawn_when_it_is_killed_after_the_last_run() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let child = log.on_drop("child");
    let parent = sim.spawn("parent", |p| passivate_then(p, |p| _ = p.spawn("child", |_| drop(child))));
    sim.run().unwrap();
    sim.kill(parent).unwrap();
    assert_eq!(sim.run().unwrap(), Halt::Exhausted);
    drop(sim);
    assert_eq!(log.entries(), ["child"]);
}

#[test]
fn a_destructor_may_kill_anyone_during_shutdown() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let gone = log.spawn_sleeper(&sim, "gone");
    let killer = sim.declare("killer");
    log.spawn_sleeper(&sim, "bystander");
    let (victim, own) = (log.spawn_sleeper(&sim, "victim"), log.clone());
    sim.define(killer, move |p| {
        passivate_then(p, |p| own.add(format!("{:?}", [gone, killer, victim].map(|id| p.kill(id).is_ok()))));
    });
    sim.activate_now(killer).unwrap();
    sim.run_until(1.0).unwrap();
    sim.shutdown().unwrap();
    assert_eq!(log.entries(), ["gone", "[false, false, true]", "victim", "bystander"]);
}

#[test]
fn shutdown_wakes_nobody_and_measures_nothing() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (desk, gate, shelf) = (sim.resource("desk", 1), sim.semaphore("gate", 0), sim.store("shelf"));
    let (bell, flag, tally) = (sim.signal("bell"), sim.shared("flag", false), sim.tally("tally"));
    let item = log.on_drop("item");
    let holder = sim.spawn("holder", move |p| {
        desk.acquire(p);
        passivate_then(p, |p| {
            desk.release(p);
            gate.signal(p);
            shelf.put(p, item);
            bell.fire(p, ());
            flag.set(p, true);
            tally.record(p, 1.0);
        });
    });
    type Wait = Box<dyn FnOnce(&mut Process)>;
    let waits: [Wait; 6] = [
        Box::new(move |p| _ = desk.acquire(p)),
        Box::new(move |p| gate.wait(p)),
        Box::new(move |p| drop(shelf.get(p))),
        Box::new(move |p| bell.wait(p)),
        Box::new(move |p| flag.wait_until(p, |&set| set)),
        Box::new(move |p| p.join(holder)),
    ];
    for wait in waits {
        let log = log.clone();
        sim.spawn("waiter", move |p| {
            wait(p);
            log.add("woken");
        });
    }
    sim.run_until(1.0).unwrap();
    sim.shutdown().unwrap();
    assert_eq!((desk.waits(&sim).count(), tally.summary(&sim).count()), (1, 0));
    drop(sim);
    assert_eq!(log.entries(), ["item"]);
}

#[test]
fn a_closure_that_panics_when_dropped_does_not_stop_the_shutdown() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (first, second) = (on_drop(|| panic!("process bomb")), on_drop(|| panic!("action bomb")));
    sim.create("idle", move |_| drop(first));
    sim.schedule_at(9.0, move |_| drop(second));
    log.spawn_sleeper(&sim, "sleeper");
    sim.run_until(1.0).unwrap();
    assert_says(failure(sim.shutdown()), "process idle #0 failed");
    assert_eq!((log.entries(), sim.calendar_len()), (vec!["sleeper".into()], 0));
}

#[test]
fn a_removed_object_that_panics_when_dropped_is_reported() {
    let mut sim = Simulation::new(1);
    sim.remove(sim.shared("state", on_drop(|| panic!("object bomb")))).unwrap();
    assert_points_at(&failure(sim.run()).line, "object bomb");
    assert_usable(&mut sim);
}

#[test]
fn a_killed_process_is_unwound_after_the_killer_and_before_the_next_entry() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let victim = log.spawn_sleeper(&sim, "victim");
    let (killer_log, next_log) = (log.clone(), log.clone());
    sim.spawn("killer", move |p| {
        p.kill(victim).unwrap();
        killer_log.add(format!("victim is {}", p.state(victim)));
    });
    sim.spawn("next", move |_| next_log.add("next"));
    sim.run().unwrap();
    assert_eq!(log.entries(), ["victim is terminated", "victim", "next"]);
}

#[test]
fn a_process_that_kills_itself_ends_at_the_call_or_at_its_next_wait() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (direct, indirect) = (log.clone(), log.clone());
    sim.spawn("direct", move |p| {
        let _local = direct.on_drop("direct");
        p.kill(p.id()).unwrap();
        direct.add("survived");
    });
    sim.spawn("indirect", move |p| {
        let _local = indirect.on_drop("indirect");
        World::kill(p, p.id()).unwrap();
        indirect.add("still running");
        p.hold(1.0);
        indirect.add("survived");
    });
    sim.run().unwrap();
    assert_eq!(log.entries(), ["direct", "still running", "indirect"]);
    assert_eq!(sim.now(), 0.0);
}

#[test]
fn a_long_chain_of_destructors_that_kill_needs_no_deep_stack() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let last = log.spawn_sleeper(&sim, "last");
    let link = |next, _| sim.spawn("link", move |p| passivate_then(p, |p| p.kill(next).unwrap()));
    let first = (0..2000).fold(last, link);
    sim.run_until(1.0).unwrap();
    sim.kill(first).unwrap();
    sim.run_until(2.0).unwrap();
    assert_eq!((log.entries(), sim.process_count()), (vec!["last".into()], 0));
}

#[test]
fn a_destructor_may_block_when_its_process_is_not_unwinding() {
    let mut sim = Simulation::new(1);
    sim.spawn("tidy", |p| DropGuard::new(p, |p| p.hold(2.0)).hold(1.0));
    sim.run().unwrap();
    assert_eq!(sim.now(), 3.0);
}

#[test]
fn a_process_that_catches_its_end_a_few_times_still_ends() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (desk, local) = (sim.resource("desk", 0), log.on_drop("local"));
    let stubborn = sim.spawn("stubborn", move |p| {
        let _local = local;
        assert!(catch_unwind(AssertUnwindSafe(|| p.hold(5.0))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| desk.acquire(p))).is_err());
        assert!(catch_unwind(AssertUnwindSafe(|| desk.request().timeout(1.0).wait(p))).is_err());
        p.passivate();
    });
    sim.run_until(1.0).unwrap();
    sim.kill(stubborn).unwrap();
    sim.run().unwrap();
    assert_eq!((log.entries(), desk.queue_len(&sim), sim.now()), (vec!["local".into()], 0, 1.0));
}

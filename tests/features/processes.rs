//! Making, naming, killing and joining processes.

use std::collections::HashSet;

use jsim::{Error, Result, prelude::*};

use crate::script::{Log, at, failure_of, simulation};

struct Ticker(Log, u32);

impl Life for Ticker {
    fn life(&mut self, p: &mut Process) -> Result<()> {
        for _ in 0..self.1 {
            p.try_hold(1.0)?;
            self.0.note(p, p.name(p.id()).unwrap());
        }
        Ok(())
    }
}

#[test]
fn a_struct_can_be_spawned_created_or_defined() -> Result<()> {
    let (mut sim, log) = simulation();
    sim.spawn_life("spawned", Ticker(log, 2));
    sim.create_life("never activated", Ticker(log, 1));
    sim.activate(sim.create_life("created", Ticker(log, 1)), 5.0)?;
    let declared = sim.declare("declared");
    sim.define_life(declared, Ticker(log, 1));
    sim.activate(declared, 7.0)?;
    sim.run()?;
    log.assert(&sim, &[(1.0, "spawned"), (2.0, "spawned"), (6.0, "created"), (8.0, "declared")]);
    assert_eq!(sim.process_count(), 1);
    Ok(())
}

#[test]
fn two_processes_can_hold_each_others_handles() -> Result<()> {
    let (mut sim, log) = simulation();
    let [ping, pong] = ["ping", "pong"].map(|name| sim.declare(name));
    for (own, other) in [(ping, pong), (pong, ping)] {
        sim.define(own, move |p| {
            loop {
                log.note(p, p.name(own).unwrap());
                p.activate(other, p.now() + 1.0).unwrap();
                p.passivate();
            }
        });
    }
    sim.activate_now(ping)?;
    sim.run_until(3.0)?;
    log.assert(&sim, &[(0.0, "ping"), (1.0, "pong"), (2.0, "ping")]);
    Ok(())
}

#[test]
fn a_process_needs_exactly_one_body() {
    let twice = failure_of(|p| p.define(p.create("whole", |_| {}), |_| {}));
    assert!(twice.to_string().contains("has a body already"), "{twice}");
    let never = failure_of(|p| p.activate_now(p.declare("hollow")).unwrap());
    assert!(
        never.to_string().contains("hollow #1") && never.to_string().contains("never defined"),
        "{never}"
    );
}

#[test]
fn a_spawner_keeps_running() -> Result<()> {
    let (mut sim, log) = simulation();
    at(&sim, 1.0, move |p| {
        p.spawn("child", move |p| log.note(p, "child"));
        log.note(p, "parent");
    });
    sim.run()?;
    log.assert(&sim, &[(1.0, "parent"), (1.0, "child")]);
    Ok(())
}

#[test]
fn handles_order_by_number_and_outlive_their_process() -> Result<()> {
    let mut sim = Simulation::new(1);
    let mut handles = Vec::new();
    for time in [1.0, 2.0, 3.0] {
        handles.push(sim.spawn("brief", |_| {}));
        sim.run_until(time)?;
    }
    assert!(handles.is_sorted() && HashSet::<_>::from_iter(handles.clone()).len() == 3);
    assert_eq!((handles[2].number(), handles[2].to_string()), (2, "#2".into()));
    assert!(handles.iter().all(|&handle| sim.state(handle) == ProcessState::Terminated));
    assert_ne!(handles[0], Simulation::new(1).spawn("brief", |_| {}));
    Ok(())
}

#[test]
fn handles_of_another_simulation_are_refused() {
    let other = Simulation::new(1);
    let (process, desk) = (other.create("foreign", |_| {}), other.resource("desk", 1));
    let failure = failure_of(move |p| {
        assert!(matches!(p.activate_now(process), Err(Error::ForeignHandle(_))));
        p.resource("desk", 1);
        desk.acquire(p);
    });
    assert!(matches!(failure.error, Error::ForeignHandle(_)), "{failure}");
}

#[test]
fn a_killed_process_drops_its_locals_and_then_gives_back_its_units() -> Result<()> {
    for suicide in [false, true] {
        let (mut sim, log) = simulation();
        let desk = sim.resource("desk", 1);
        let local = std::rc::Rc::new(());
        let witness = std::rc::Rc::downgrade(&local);
        let victim = at(&sim, 0.0, move |p| {
            let _local = local;
            desk.acquire(p);
            p.hold(3.0);
            p.kill(p.id()).unwrap();
            log.note(p, "survived");
        });
        at(&sim, 1.0, move |p| {
            desk.acquire(p);
            log.note(p, format!("{} alive", witness.strong_count()));
        });
        if !suicide {
            at(&sim, 2.0, move |p| p.kill(victim).unwrap());
        }
        sim.run()?;
        log.assert(&sim, &[(if suicide { 3.0 } else { 2.0 }, "0 alive")]);
    }
    Ok(())
}

fn worker(world: &World, duration: f64) -> Task<f64> {
    world.spawn_task("worker", move |p| {
        p.hold(duration);
        Ok(duration * 10.0)
    })
}

#[test]
fn joining_gives_the_result_before_or_after_the_end() -> Result<()> {
    let mut sim = Simulation::new(1);
    let boss = sim.spawn_task("boss", |p| {
        let (slow, quick) = (worker(p, 5.0), worker(p, 1.0));
        assert!(slow.result().timeout(2.0).wait(p).is_err());
        Ok([slow.join(p)?, p.now(), quick.join(p)?, p.now()])
    });
    assert_eq!(boss.take_result(), None);
    sim.run()?;
    assert_eq!(boss.take_result(), Some([50.0, 5.0, 10.0, 5.0]));
    Ok(())
}

#[test]
fn a_killed_task_has_no_result() -> Result<()> {
    let (mut sim, log) = simulation();
    let task = worker(&sim, 5.0);
    let id = task.id();
    at(&sim, 0.0, move |p| {
        assert!(matches!(task.join(p), Err(Error::NoResult(..))));
        log.note(p, "told");
    });
    at(&sim, 2.0, move |p| p.kill(id).unwrap());
    sim.run()?;
    log.assert(&sim, &[(2.0, "told")]);
    Ok(())
}

#[test]
fn a_process_can_wait_for_any_or_all_of_several() -> Result<()> {
    let (mut sim, log) = simulation();
    let workers = [3.0, 1.0, 7.0].map(|duration| worker(&sim, duration).id());
    at(&sim, 0.0, move |p| {
        assert_eq!(p.join_any(workers), workers[1]);
        log.note(p, "any");
        // The timeout covers the whole wait, not each of its parts.
        let missed = all_ended(workers).timeout(4.5).wait(p).unwrap_err();
        log.note(p, missed.waited);
        p.join_all(workers);
        p.join_all([]);
        log.note(p, "all");
    });
    sim.run()?;
    log.assert(&sim, &[(1.0, "any"), (5.5, "4.5"), (7.0, "all")]);
    Ok(())
}

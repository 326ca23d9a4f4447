//! Interrupts and eviction.

use jsim::{Error, Result, prelude::*};

use crate::script::{assert_figures, at, in_order, simulation};

fn preemptive(world: &World, capacity: usize) -> Resource {
    Resource::builder("machine", capacity).evict_by_priority(Eviction::Resume).build(world)
}

fn evicted(world: &World, resource: Resource) -> Vec<ProcessId> {
    resource.queue(world).iter().filter(|queued| queued.evicted).map(|queued| queued.process).collect()
}

#[test]
fn case_11_an_interrupt_and_an_eviction_at_once_leave_no_wake_up() -> Result<()> {
    for policy in [Eviction::Resume, Eviction::Restart, Eviction::GiveUp] {
        for evicted_first in [false, true] {
            let (mut sim, log) = simulation();
            let machine = Resource::builder("machine", 1).evict_by_priority(policy).build(&sim);
            let victim = at(&sim, 0.0, move |p| {
                let missed = machine.job(6.0).interruptible().wait(p).unwrap_err();
                log.note(p, format!("{}, {:?} left", missed.reason, missed.remaining));
                p.hold(20.0);
                log.note(p, "wakes");
            });
            // Giving up has ended the wait already, so there is nothing left to interrupt.
            let given_up = evicted_first && policy == Eviction::GiveUp;
            in_order(
                evicted_first,
                || _ = at(&sim, 1.0, move |p| assert_eq!(p.interrupt(victim, "call").is_err(), given_up)),
                || _ = log.job(&sim, "urgent", 1.0, machine.job(2.0).priority(1)),
            );
            let mut clock = 0.0;
            while sim.step()? {
                assert!(sim.now() >= clock);
                clock = sim.now();
            }
            let outcome = match policy {
                _ if given_up => "was evicted and given up, Some(5.0) left",
                Eviction::Restart if evicted_first => "was interrupted by \"call\", Some(6.0) left",
                _ => "was interrupted by \"call\", Some(5.0) left",
            };
            log.assert(&sim, &[(1.0, outcome), (3.0, "urgent"), (21.0, "wakes")]);
            assert_eq!((machine.busy(&sim), machine.queue_len(&sim)), (0, 0));
        }
    }
    Ok(())
}

#[test]
fn case_12_the_second_interrupt_at_one_instant_is_refused() -> Result<()> {
    for [first, second] in [["a", "b"], ["b", "a"]] {
        let (mut sim, log) = simulation();
        let sleeper = at(&sim, 0.0, move |p| {
            while let Err(missed) = delay(10.0).interruptible().wait(p) {
                let Reason::Interrupted(cause) = missed.reason else { panic!("{missed:?}") };
                log.note(p, cause.get::<&str>().unwrap());
            }
            log.note(p, "slept");
        });
        at(&sim, 1.0, move |p| p.interrupt(sleeper, first).unwrap());
        at(&sim, 1.0, move |p| {
            assert!(matches!(p.interrupt(sleeper, second), Err(Error::WrongState { .. })))
        });
        sim.run()?;
        log.assert(&sim, &[(1.0, first), (11.0, "slept")]);
    }
    Ok(())
}

#[test]
fn case_13_an_ended_process_cannot_be_interrupted_through_its_reused_slot() -> Result<()> {
    let (mut sim, log) = simulation();
    let ended = sim.spawn("ended", |_| {});
    sim.run_until(1.0)?;
    let is_refused = |world: &World| {
        matches!(world.interrupt(ended, ()), Err(Error::WrongState { state: ProcessState::Terminated, .. }))
    };
    assert!(is_refused(&sim));
    sim.spawn("successor", move |p| {
        delay(5.0).interruptible().wait(p).unwrap();
        log.note(p, "undisturbed");
    });
    sim.run_until(2.0)?;
    assert!(is_refused(&sim));
    sim.run()?;
    log.assert(&sim, &[(6.0, "undisturbed")]);
    Ok(())
}

#[test]
fn case_15_no_more_is_evicted_than_is_needed() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = preemptive(&sim, 6);
    let low = [(); 4].map(|()| log.job(&sim, "low", 0.0, machine.job(10.0)));
    log.job(&sim, "urgent", 1.0, machine.job(2.0).units(5).priority(1));
    sim.run_until(2.0)?;
    assert_eq!(evicted(&sim, machine), low[1..]);
    sim.run()?;
    log.assert(&sim, &[(3.0, "urgent"), (10.0, "low"), (12.0, "low"), (12.0, "low"), (12.0, "low")]);
    assert_figures(&sim, &[("machine.evictions", 3.0)]);
    Ok(())
}

#[test]
fn case_15_nothing_is_evicted_if_that_would_not_be_enough() -> Result<()> {
    // Either the request is above the capacity, or two units are out of its reach.
    for (units, out_of_reach) in [(7, false), (5, true)] {
        let (mut sim, log) = simulation();
        let machine = preemptive(&sim, 6);
        for _ in 0..4 {
            log.job(&sim, "low", 0.0, machine.job(10.0));
        }
        if out_of_reach {
            log.job(&sim, "top", 0.0, machine.job(20.0).units(2).priority(9));
        }
        log.job(&sim, "urgent", 1.0, machine.job(2.0).units(units).priority(1));
        sim.run_until(15.0)?;
        log.assert(&sim, &[(10.0, "low"); 4]);
        assert_figures(&sim, &[("machine.evictions", 0.0), ("machine.unfinished.count", 1.0)]);
    }
    Ok(())
}

#[test]
fn case_16_equal_priority_never_evicts() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = preemptive(&sim, 1);
    log.job(&sim, "first", 0.0, machine.job(5.0).priority(3));
    log.job(&sim, "second", 1.0, machine.job(1.0).priority(3));
    sim.run()?;
    log.assert(&sim, &[(5.0, "first"), (6.0, "second")]);
    Ok(())
}

#[test]
fn case_16_the_victim_is_the_least_urgent_and_then_the_latest_started() -> Result<()> {
    // Each job's start and priority, and the order in which they are evicted.
    for (jobs, victims) in [
        ([(0.0, 1), (1.0, 1), (2.0, 2)], [1, 0, 2]),
        ([(0.0, 2), (2.0, 1), (1.0, 1)], [1, 2, 0]),
        ([(0.0, 1), (0.0, 1), (0.0, 1)], [2, 1, 0]),
    ] {
        let (mut sim, log) = simulation();
        let machine = preemptive(&sim, 3);
        let jobs =
            jobs.map(|(start, priority)| log.job(&sim, "job", start, machine.job(50.0).priority(priority)));
        for (round, victim) in victims.into_iter().enumerate() {
            let time = 5.0 + round as f64;
            log.job(&sim, "urgent", time, machine.job(50.0).priority(9));
            sim.run_through(time)?;
            let evicted = evicted(&sim, machine);
            assert!(evicted.len() == round + 1 && evicted.contains(&jobs[victim]), "{evicted:?}");
        }
    }
    Ok(())
}

#[test]
fn case_17_an_evicted_job_is_let_into_a_full_queue() -> Result<()> {
    for limit in [0, 1] {
        let (mut sim, log) = simulation();
        let machine = Resource::builder("machine", 1)
            .evict_by_priority(Eviction::Resume)
            .queue_limit(limit)
            .build(&sim);
        log.job(&sim, "evicted", 0.0, machine.job(5.0));
        log.job(&sim, "other", 1.0, machine.job(1.0));
        log.job(&sim, "urgent", 2.0, machine.job(1.0).priority(1));
        sim.run()?;
        if limit == 0 {
            log.assert(
                &sim,
                &[(1.0, "other found the queue full, None left"), (3.0, "urgent"), (6.0, "evicted")],
            );
        } else {
            log.assert(&sim, &[(3.0, "urgent"), (6.0, "evicted"), (7.0, "other")]);
        }
    }
    Ok(())
}

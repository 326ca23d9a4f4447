//! Work in `serve` that loses its units: to a priority, a breakdown or the end of a shift.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, simulation};

fn every(uptime: f64, repair: f64) -> Breakdowns {
    Breakdowns::after(Constant::new(uptime)).repair(Constant::new(repair))
}

fn every_busy(uptime: f64, repair: f64) -> Breakdowns {
    Breakdowns::after_busy_time(Constant::new(uptime)).repair(Constant::new(repair))
}

/// Without an observer, a release hands its units straight to the next in line.
#[test]
fn an_observer_changes_no_bit_of_a_busy_resource() -> Result<()> {
    let run = |seed: u64, serves: bool, breaks_down: bool, observed: bool| {
        let mut sim = Simulation::new(seed);
        let desk = sim.resource("desk", 3);
        let work = sim.stream("work", Exponential::mean(1.0));
        let arrivals = sim.stream("arrivals", Exponential::mean(2.0));
        if breaks_down {
            desk.add_breakdowns(&sim, every_busy(5.0, 1.0));
        }
        if observed {
            sim.observe(|_: &World, _: &jsim::Event| {});
        }
        for _ in 0..30 {
            let arrival = arrivals.sample(&sim);
            sim.spawn("job", move |p| {
                p.hold(arrival);
                if serves { desk.serve(p, work) } else { desk.with(p, |p| p.hold(work.sample(p))) }
            });
        }
        sim.run()?;
        Ok::<_, jsim::Error>(
            sim.report()
                .measures()
                .map(|measure| (measure.parts.join("."), measure.value.map(f64::to_bits)))
                .collect::<Vec<_>>(),
        )
    };
    for (serves, breaks_down) in [(false, false), (false, true), (true, false), (true, true)] {
        for seed in 0..100 {
            assert_eq!(run(seed, serves, breaks_down, false)?, run(seed, serves, breaks_down, true)?);
        }
    }
    Ok(())
}

#[test]
fn a_release_puts_a_failure_by_busy_time_behind_what_was_scheduled_before() -> Result<()> {
    let mut sim = Simulation::new(1);
    let press = sim.resource("press", 1);
    press.add_breakdowns(&sim, every_busy(5.0, 1.0));
    (0..3).for_each(|_| _ = sim.spawn("job", move |p| press.serve(p, 2.0)));
    sim.spawn("look", move |p| {
        p.hold(1.0);
        p.hold(4.0);
        assert_eq!(press.busy(p), 1);
    });
    sim.run().map(drop)
}

#[test]
fn every_policy_works_with_every_cause() -> Result<()> {
    // Each takes the machine away from 6 to 9.
    let causes: [fn(&World, Eviction) -> Resource; 3] = [
        |world, policy| {
            let machine = Resource::builder("machine", 1).evict_by_priority(policy).build(world);
            at(world, 6.0, move |p| drop(machine.job(3.0).priority(1).wait(p)));
            machine
        },
        |world, policy| {
            let machine = world.resource("machine", 1);
            machine.add_breakdowns(world, every(6.0, 3.0).eviction(policy));
            machine
        },
        |world, policy| {
            let roster = Roster::new([(6.0, 0), (9.0, 1)]);
            Resource::builder("machine", 1).evict_on_capacity_fall(policy).roster(roster).build(world)
        },
    ];
    for cause in causes {
        for (policy, expected) in [
            (Eviction::Resume, [(10.0, "job"), (11.0, "queued")]),
            (Eviction::Restart, [(13.0, "job"), (14.0, "queued")]),
            (Eviction::GiveUp, [(6.0, "job was evicted and given up, Some(1.0) left"), (10.0, "queued")]),
        ] {
            let (mut sim, log) = simulation();
            let machine = cause(&sim, policy);
            log.job(&sim, "job", 3.0, machine.job(4.0));
            log.job(&sim, "queued", 4.0, machine.job(1.0));
            sim.run()?;
            log.assert(&sim, &expected);
            assert_figures(&sim, &[("machine.evictions", 1.0), ("machine.in_progress", 0.0)]);
        }
    }
    Ok(())
}

#[test]
fn an_evicted_job_records_one_wait_and_its_timeout_is_over() -> Result<()> {
    let mut sim = Simulation::new(1);
    let machine = sim.resource("machine", 1);
    machine.add_breakdowns(&sim, every(2.0, 10.0));
    at(&sim, 0.0, move |p| machine.serve(p, 1.0));
    let job = sim.spawn_task("job", move |p| Ok(machine.job(4.0).timeout(3.0).wait(p)?));
    sim.run()?;
    let done = job.take_result().unwrap();
    assert_eq!((sim.now(), done.waited, done.value.work, done.value.evictions), (25.0, 1.0, 4.0, 2));
    assert_figures(
        &sim,
        &[("machine.wait.count", 2.0), ("machine.wait.sum", 1.0), ("machine.released", 2.0)],
    );
    Ok(())
}

#[test]
fn the_duration_is_drawn_once_when_service_starts() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = Resource::builder("machine", 0)
        .evict_on_capacity_fall(Eviction::Restart)
        .roster(Roster::periods(2.0, [0, 1, 0, 1]))
        .build(&sim);
    let work = move |world: &World| {
        log.note(world, "drawn");
        world.now() + 1.0
    };
    at(&sim, 0.0, move |p| drop(machine.job(work).timeout(1.0).wait(p)));
    at(&sim, 0.0, move |p| machine.serve(p, work));
    sim.run()?;
    log.assert(&sim, &[(2.0, "drawn")]);
    assert_eq!(sim.now(), 9.0);
    Ok(())
}

#[test]
fn only_serve_is_evicted_and_only_where_that_is_declared() -> Result<()> {
    for declared in [false, true] {
        let (mut sim, log) = simulation();
        let builder = Resource::builder("machine", 1);
        let machine =
            if declared { builder.evict_by_priority(Eviction::GiveUp) } else { builder }.build(&sim);
        at(
            &sim,
            0.0,
            move |p| if declared { machine.with(p, |p| p.hold(5.0)) } else { machine.serve(p, 5.0) },
        );
        log.user(&sim, "urgent", 1.0, machine.request().priority(9), 1.0);
        sim.run()?;
        log.assert(&sim, &[(5.0, "urgent")]);
    }
    Ok(())
}

#[test]
fn a_waiter_that_is_promoted_evicts() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = Resource::builder("machine", 1).evict_by_priority(Eviction::Resume).build(&sim);
    log.job(&sim, "routine", 0.0, machine.job(5.0));
    let promoted = log.job(&sim, "promoted", 1.0, machine.job(1.0));
    at(&sim, 2.0, move |p| machine.set_priority(p, promoted, 1).unwrap());
    sim.run()?;
    log.assert(&sim, &[(3.0, "promoted"), (6.0, "routine")]);
    Ok(())
}

#[test]
fn work_can_be_evicted_between_its_grant_and_its_run() -> Result<()> {
    for (policy, expected) in [
        (Eviction::Resume, [(3.0, "urgent"), (8.0, "routine")]),
        (Eviction::GiveUp, [(1.0, "routine was evicted and given up, Some(5.0) left"), (3.0, "urgent")]),
    ] {
        let (mut sim, log) = simulation();
        let machine = Resource::builder("machine", 0).evict_by_priority(policy).build(&sim);
        log.job(&sim, "routine", 0.0, machine.job(5.0));
        at(&sim, 1.0, move |p| machine.set_capacity(p, 1));
        log.job(&sim, "urgent", 1.0, machine.job(2.0).priority(1));
        sim.run()?;
        log.assert(&sim, &expected);
    }
    Ok(())
}

#[test]
fn work_that_ends_with_its_shift_is_not_evicted() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = Resource::builder("machine", 1)
        .evict_on_capacity_fall(Eviction::GiveUp)
        .roster(Roster::new([(4.0, 0)]))
        .build(&sim);
    log.job(&sim, "done", 0.0, machine.job(4.0));
    sim.run()?;
    log.assert(&sim, &[(4.0, "done")]);
    Ok(())
}

#[test]
fn failures_come_by_calendar_time_or_by_busy_time() -> Result<()> {
    let by_busy_time = every_busy(5.0, 1.0);
    for (breakdowns, end, failures) in [(every(5.0, 1.0), 23.0, 4.0), (by_busy_time, 24.0, 1.0)] {
        let (mut sim, log) = simulation();
        let machine = sim.resource("machine", 1);
        machine.add_breakdowns(&sim, breakdowns);
        log.job(&sim, "first", 0.0, machine.job(3.0));
        log.job(&sim, "second", 20.0, machine.job(3.0));
        sim.run_until(25.0)?;
        log.assert(&sim, &[(3.0, "first"), (end, "second")]);
        assert_figures(
            &sim,
            &[
                ("machine.failures", failures),
                ("machine.down_time", failures),
                ("machine.availability", 1.0 - failures / 25.0),
            ],
        );
    }
    Ok(())
}

#[test]
fn a_breakdown_can_take_some_units_or_let_work_finish() -> Result<()> {
    for (breakdowns, expected) in [
        (every(4.0, 3.0).units(1), [(5.0, "a"), (6.0, "b"), (7.0, "c")]),
        (every(4.0, 3.0).let_work_finish(), [(5.0, "a"), (5.0, "b"), (9.0, "c")]),
    ] {
        let (mut sim, log) = simulation();
        let machines = sim.resource("machines", 2);
        machines.add_breakdowns(&sim, breakdowns);
        for (name, work) in [("a", 5.0), ("b", 5.0), ("c", 1.0)] {
            log.job(&sim, name, 0.0, machines.job(work));
        }
        sim.run()?;
        log.assert(&sim, &expected);
    }
    Ok(())
}

#[test]
fn a_run_goes_on_while_repairs_queue_for_one_crew() -> Result<()> {
    let (mut sim, log) = simulation();
    let crew = sim.resource("crew", 1);
    let machines = [(); 3].map(|()| sim.resource("machine", 1));
    for machine in machines {
        machine.add_breakdowns(
            &sim,
            Breakdowns::after(Constant::new(4.0)).repair_with(move |p| crew.serve(p, 2.0)),
        );
    }
    log.job(&sim, "done", 0.0, machines[2].job(5.0));
    sim.run()?;
    log.assert(&sim, &[(11.0, "done")]);
    Ok(())
}

#[test]
fn a_run_goes_on_while_a_repair_waits_for_the_crews_shift() -> Result<()> {
    let (mut sim, log) = simulation();
    let crew = Resource::builder("crew", 0)
        .roster(Roster::new([(8.0, 1), (16.0, 0)]).repeating_every(24.0))
        .build(&sim);
    let machine = sim.resource("machine", 1);
    machine
        .add_breakdowns(&sim, Breakdowns::after(Constant::new(4.0)).repair_with(move |p| crew.serve(p, 2.0)));
    log.job(&sim, "done", 0.0, machine.job(5.0));
    sim.run()?;
    log.assert(&sim, &[(11.0, "done")]);
    Ok(())
}

#[test]
fn killing_the_breakdowns_brings_the_resource_back() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = sim.resource("machine", 1);
    let breakdowns = machine.add_breakdowns(&sim, every(1.0, 100.0));
    log.job(&sim, "done", 0.0, machine.job(5.0));
    at(&sim, 3.0, move |p| p.kill(breakdowns).unwrap());
    sim.run()?;
    log.assert(&sim, &[(7.0, "done")]);
    Ok(())
}

#[test]
fn an_interrupt_reaches_a_job_between_its_grant_and_its_run() -> Result<()> {
    let mut sim = Simulation::new(1);
    let machine = sim.resource("machine", 0);
    let job = sim.spawn_task("job", move |p| Ok(machine.job(5.0).interruptible().wait(p)));
    sim.run_until(2.0)?;
    machine.set_capacity(&sim, 1);
    sim.interrupt(job.id(), "recall")?;
    assert!(sim.interrupt(job.id(), "again").is_err());
    sim.run()?;
    let missed = job.take_result().unwrap().unwrap_err();
    assert!(matches!(missed.reason, Reason::Interrupted(cause) if cause.get() == Some(&"recall")));
    assert_eq!((missed.waited, missed.remaining, sim.now(), machine.busy(&sim)), (2.0, Some(5.0), 2.0, 0));
    Ok(())
}

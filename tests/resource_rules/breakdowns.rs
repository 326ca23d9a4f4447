//! A failed unit does no work.

use jsim::{Error, Result, prelude::*};

use crate::script::{assert_figures, at, failure_of, simulation};

fn fail_after(uptime: f64, repair: f64) -> Breakdowns {
    Breakdowns::after(Constant::new(uptime)).repair(Constant::new(repair))
}

fn fail_after_busy_time(uptime: f64, repair: f64) -> Breakdowns {
    Breakdowns::after_busy_time(Constant::new(uptime)).repair(Constant::new(repair))
}

#[test]
fn a_busy_time_failure_hits_a_busy_unit_and_any_other_an_idle_one() -> Result<()> {
    for (breakdowns, expected) in [
        (fail_after_busy_time(4.0, 2.0), (4.0, "job was evicted and given up, Some(5.0) left")),
        (fail_after(4.0, 2.0), (9.0, "job")),
    ] {
        let (mut sim, log) = simulation();
        let machines = sim.resource("machines", 3);
        machines.add_breakdowns(&sim, breakdowns.units(1).eviction(Eviction::GiveUp));
        log.job(&sim, "job", 0.0, machines.job(9.0));
        sim.run()?;
        log.assert(&sim, &[expected]);
    }
    Ok(())
}

#[test]
fn the_repair_starts_when_an_acquired_unit_is_released() -> Result<()> {
    let (mut sim, log) = simulation();
    let machine = sim.resource("machine", 1);
    machine.add_breakdowns(&sim, fail_after(4.0, 3.0));
    log.user(&sim, "first", 0.0, machine.request(), 6.0);
    log.user(&sim, "second", 1.0, machine.request(), 1.0);
    sim.run()?;
    log.assert(&sim, &[(0.0, "first"), (9.0, "second")]);
    assert_figures(
        &sim,
        &[("machine.utilisation", 0.7), ("machine.availability", 0.7), ("machine.outage.mean", 3.0)],
    );
    Ok(())
}

#[test]
fn a_saturated_machine_works_exactly_while_it_is_available() -> Result<()> {
    let mut sim = Simulation::new(3);
    let machine = sim.resource("machine", 1);
    machine.add_breakdowns(&sim, Breakdowns::after(Exponential::mean(8.0)).repair(Exponential::mean(2.0)));
    let wear = Breakdowns::after_busy_time(Exponential::mean(9.0)).repair(Exponential::mean(1.0));
    machine.add_breakdowns(&sim, wear.units(1));
    let work = sim.stream("work", Exponential::mean(5.0));
    sim.spawn("worker", move |p| {
        loop {
            machine.with(p, |p| p.hold(work.sample(p)));
        }
    });
    sim.run_until(2_000.0)?;
    let availability = sim.report().value("machine.availability").unwrap();
    assert!(availability < 0.9, "{availability}");
    assert_figures(&sim, &[("machine.utilisation", availability)]);
    Ok(())
}

#[test]
fn the_other_units_work_on_while_a_failure_waits_for_its_holder() -> Result<()> {
    let (mut sim, log) = simulation();
    let machines = sim.resource("machines", 2);
    machines.add_breakdowns(&sim, fail_after_busy_time(4.0, 3.0).units(1));
    log.user(&sim, "holder", 0.0, machines.request(), 10.0);
    log.user(&sim, "healthy unit", 5.0, machines.request(), 1.0);
    log.user(&sim, "both", 7.0, machines.request().units(2), 1.0);
    sim.run()?;
    log.assert(&sim, &[(0.0, "holder"), (5.0, "healthy unit"), (13.0, "both")]);
    Ok(())
}

#[test]
fn two_failures_of_one_unit_each_wait_for_two_releases() -> Result<()> {
    let (mut sim, log) = simulation();
    let machines = sim.resource("machines", 2);
    for uptime in [20.0, 21.0] {
        let repair = move |p: &mut Process| {
            log.note(p, format!("repair after {uptime}"));
            p.hold(100.0);
        };
        machines.add_breakdowns(&sim, Breakdowns::after(Constant::new(uptime)).units(1).repair_with(repair));
    }
    for work in [25.0, 28.0] {
        at(&sim, 0.0, move |p| machines.with(p, |p| p.hold(work)));
    }
    sim.run_until(50.0)?;
    log.assert(&sim, &[(25.0, "repair after 20"), (28.0, "repair after 21")]);
    Ok(())
}

#[test]
fn a_failure_of_one_unit_evicts_one_job_even_during_overtime() -> Result<()> {
    let mut sim = Simulation::new(1);
    let machines = Resource::builder("machines", 3).roster(Roster::new([(1.0, 1)])).build(&sim);
    machines.add_breakdowns(&sim, fail_after(2.0, 5.0).units(1));
    (0..3).for_each(|_| _ = sim.spawn("job", move |p| machines.serve(p, 4.0)));
    sim.run_until(3.0)?;
    assert_figures(&sim, &[("machines.evictions", 1.0), ("machines.in_progress", 2.0)]);
    Ok(())
}

#[test]
fn a_holder_that_waits_for_the_repair_that_waits_for_it_is_a_deadlock() {
    let mut sim = Simulation::new(1);
    let machines = sim.resource("machines", 2);
    machines.add_breakdowns(&sim, fail_after(1.0, 1.0));
    sim.spawn("holder", move |p| {
        machines.acquire(p);
        p.hold(2.0);
        machines.acquire(p);
    });
    let Err(Error::Deadlock(deadlock)) = sim.run() else { panic!("expected a deadlock") };
    assert_eq!(deadlock.stuck.len(), 2);
}

#[test]
fn a_failure_of_no_units_is_refused() {
    let failure = failure_of(|_| drop(fail_after(1.0, 1.0).units(0)));
    assert!(failure.to_string().contains("units that fail must be at least 1"), "{failure}");
}

//! No job is preempted needlessly, and the time spent preempted is measured.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, simulation};

#[test]
fn a_small_job_is_spared_if_a_large_one_must_go_anyway() -> Result<()> {
    // Each takes two of the five units from 2 to 12.
    let causes: [fn(&World) -> Resource; 3] = [
        |world| {
            let roster = Roster::new([(2.0, 3), (12.0, 5)]);
            Resource::builder("crew", 5).evict_on_capacity_fall(Eviction::Resume).roster(roster).build(world)
        },
        |world| {
            let crew = Resource::builder("crew", 5).evict_by_priority(Eviction::Resume).build(world);
            at(world, 2.0, move |p| crew.job(10.0).units(2).priority(1).serve(p));
            crew
        },
        |world| {
            let crew = world.resource("crew", 5);
            let failures = Breakdowns::after(Constant::new(2.0)).repair(Constant::new(10.0)).units(2);
            let repairer = crew.add_breakdowns(world, failures);
            at(world, 13.0, move |p| p.kill(repairer).unwrap());
            crew
        },
    ];
    for cause in causes {
        let (mut sim, log) = simulation();
        let crew = cause(&sim);
        log.job(&sim, "large", 0.0, crew.job(6.0).units(4));
        log.job(&sim, "small", 1.0, crew.job(6.0));
        sim.run()?;
        log.assert(&sim, &[(7.0, "small"), (16.0, "large")]);
        assert_figures(&sim, &[("crew.evictions", 1.0), ("crew.preempted.sum", 10.0)]);
    }
    Ok(())
}

#[test]
fn an_urgent_job_takes_the_unit_of_work_that_ends_as_it_arrives() -> Result<()> {
    let (mut sim, log) = simulation();
    let desks = Resource::builder("desks", 2).evict_by_priority(Eviction::Restart).build(&sim);
    log.job(&sim, "urgent", 4.0, desks.job(1.0).priority(1));
    log.job(&sim, "ends", 0.0, desks.job(4.0).priority(2));
    log.job(&sim, "continues", 1.0, desks.job(6.0));
    sim.run()?;
    log.assert(&sim, &[(4.0, "ends"), (5.0, "urgent"), (7.0, "continues")]);
    Ok(())
}

#[test]
fn the_time_spent_preempted_is_in_the_report_and_in_served() -> Result<()> {
    let mut sim = Simulation::new(1);
    let lathe = Resource::builder("lathe", 1).evict_by_priority(Eviction::Resume).build(&sim);
    let job = sim.spawn_task("routine", move |p| Ok(lathe.job(20.0).wait(p)?));
    at(&sim, 1.0, move |p| lathe.job(200.0).priority(1).serve(p));
    at(&sim, 210.0, move |p| lathe.job(4.0).priority(1).serve(p));
    sim.run_until(51.0)?;
    assert_figures(&sim, &[("lathe.preempted.count", 0.0), ("lathe.preempted.unfinished.mean", 50.0)]);
    sim.run()?;
    let served = job.take_result().unwrap();
    assert_eq!((sim.now(), served.waited, served.value.preempted), (224.0, 0.0, 204.0));
    assert_figures(&sim, &[("lathe.preempted.count", 2.0), ("lathe.preempted.max", 200.0)]);
    assert!(sim.report().to_string().contains("mean 102"), "{}", sim.report());
    Ok(())
}

//! Statistics cover exactly the time that has passed.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, simulation};

#[test]
fn case_26_a_level_is_integrated_up_to_now_and_from_the_warm_up() -> Result<()> {
    for (warm_up, mean) in [(0.0, 0.8), (5.0, 1.0)] {
        for set_in_advance in [false, true] {
            let mut sim = Simulation::new(1);
            let level = sim.level("level", 0.0);
            at(&sim, 2.0, move |p| level.set(p, 1.0));
            if set_in_advance {
                sim.set_window(Window::after(warm_up))?;
            } else {
                sim.run_until(warm_up)?;
                sim.reset_statistics();
            }
            sim.run_until(10.0)?;
            assert_figures(&sim, &[("level.mean", mean)]);
        }
    }
    Ok(())
}

#[test]
fn case_27_reporting_changes_nothing_and_counts_only_the_past() -> Result<()> {
    let (mut sim, log) = simulation();
    let desks = sim.resource("desks", 2);
    log.job(&sim, "short", 0.0, desks.job(3.0));
    log.job(&sim, "long", 0.0, desks.job(30.0));
    sim.run_until(10.0)?;
    let first = sim.report().to_string();
    for _ in 0..2 {
        assert_figures(
            &sim,
            &[("desks.released", 1.0), ("desks.in_progress", 1.0), ("desks.utilisation", 0.65)],
        );
    }
    assert_eq!(sim.report().to_string(), first);
    Ok(())
}

#[test]
fn case_28_redundant_updates_change_neither_mean_nor_variance() -> Result<()> {
    let redundant = [(0.5, 0.0), (2.0, 9.0), (2.0, 4.0), (2.0, 4.0), (2.25, 4.0), (3.5, 4.0)];
    for updates in [&[(2.0, 4.0)][..], &redundant] {
        let mut sim = Simulation::new(1);
        let level = sim.level("level", 0.0);
        for &(time, value) in updates {
            at(&sim, time, move |p| level.set(p, value));
        }
        sim.run_until(4.0)?;
        assert_figures(&sim, &[("level.mean", 2.0), ("level.std_dev", 2.0)]);
    }
    Ok(())
}

#[test]
fn case_29_utilisation_is_busy_time_over_capacity_time() -> Result<()> {
    for (work, overtime) in [(10.0, 0.0), (13.0, 3.0)] {
        let (mut sim, log) = simulation();
        let desks = Resource::builder("desks", 2).roster(Roster::periods(10.0, [2, 0])).build(&sim);
        log.job(&sim, "done", 0.0, desks.job(work));
        sim.run_until(20.0)?;
        log.assert(&sim, &[(work, "done")]);
        assert_figures(&sim, &[("desks.utilisation", 0.5), ("desks.overtime", overtime)]);
    }
    Ok(())
}

//! Throughput is the work that is completed inside the window, over its length.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, simulation};

#[test]
fn throughput_is_the_same_in_every_window_mode() -> Result<()> {
    for window in [Window::new(10.0, 30.0), Window::new(10.0, 30.0).by_arrival()] {
        let mut sim = Simulation::new(1);
        let desk = sim.resource("desk", 1);
        Source::gaps("customer", Constant::new(1.0)).until(30.0).start(&sim, move |p| desk.serve(p, 2.0));
        sim.set_window(window)?;
        sim.run()?;
        assert_figures(&sim, &[("desk.throughput", 0.5)]);
    }
    Ok(())
}

#[test]
fn work_that_is_cut_short_is_no_completion() -> Result<()> {
    let (mut sim, log) = simulation();
    let desks = Resource::builder("desks", 6).evict_on_capacity_fall(Eviction::GiveUp).build(&sim);
    log.job(&sim, "completes", 0.0, desks.job(3.0));
    log.user(&sim, "ends without a release", 0.0, desks.request(), 3.0);
    let killed = [log.job(&sim, "", 0.0, desks.job(9.0)), log.user(&sim, "", 0.0, desks.request(), 9.0)];
    let interrupted = log.job(&sim, "", 0.0, desks.job(9.0).interruptible());
    log.job(&sim, "given up", 0.5, desks.job(9.0));
    at(&sim, 1.0, move |p| {
        desks.set_capacity(p, 5);
        p.interrupt(interrupted, ()).unwrap();
        killed.into_iter().for_each(|process| p.kill(process).unwrap());
        desks.with(p, |p| p.hold(-1.0));
    });
    assert!(sim.run().is_err());
    sim.run_until(10.0)?;
    assert_figures(&sim, &[("desks.throughput", 0.2), ("desks.released", 6.0)]);
    Ok(())
}

//! The statistics that come with no code, and the window that all of them obey.

use allocation_counter::measure;
use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, simulation};

#[test]
fn waits_are_split_by_outcome_and_by_label() -> Result<()> {
    let mut sim = Simulation::new(1);
    let desk = Resource::builder("desk", 1).wait_detail(Detail::new().within(3.0)).build(&sim);
    // They wait 0, 3, 6, 2 (in vain) and 3 so far.
    for (label, time, patience) in [
        ("gold", 0.0, 99.0),
        ("gold", 1.0, 99.0),
        ("plain", 2.0, 99.0),
        ("plain", 3.0, 2.0),
        ("new", 7.0, 99.0),
    ] {
        at(&sim, time, move |p| {
            p.set_label(label);
            let _outcome = desk.job(4.0).timeout(patience).wait(p);
        });
    }
    sim.run_until(10.0)?;
    assert_figures(
        &sim,
        &[
            ("desk.wait.mean", 3.0),
            ("desk.timed_out.mean", 2.0),
            ("desk.any_wait.mean", 2.75),
            ("desk.unfinished.mean", 3.0),
            ("desk.share_delayed", 0.75),
            ("desk.wait.share_within", 2.0 / 3.0),
            ("desk.share_served_within", 0.5),
            ("desk.share_ended_within", 0.75),
            ("desk.queue.mean", 1.4),
            ("desk.throughput", 0.2),
            ("desk.in_progress", 1.0),
            ("desk.utilisation", 1.0),
            ("desk.[gold].wait.mean", 1.5),
            ("desk.[gold].share_delayed", 0.5),
            ("desk.[gold].share_served_within", 1.0),
            ("desk.[plain].wait.mean", 6.0),
            ("desk.[plain].timed_out.count", 1.0),
            ("desk.[new].unfinished.count", 1.0),
        ],
    );
    assert_eq!(sim.report().value("desk.[new].wait.mean"), None);
    Ok(())
}

#[test]
fn no_observation_reads_undefined() {
    let sim = Simulation::new(1);
    sim.resource("desk", 1);
    sim.tally("stay");
    let report = sim.report();
    for name in ["desk.wait.mean", "desk.utilisation", "desk.queue.mean", "desk.share_delayed", "stay.mean"] {
        assert_eq!(report.value(name), None, "{name}");
    }
    let text = report.to_string();
    assert!(text.contains("mean undefined") && text.contains("unfinished"), "{text}");
}

/// Guests come at 2, 4, 6 and 8, and start at 2, 7, 12 and 17.
fn slow_desk() -> Simulation {
    let sim = Simulation::new(1);
    let (desk, stay) = (sim.resource("desk", 1), sim.tally("stay"));
    Source::gaps("guest", Constant::new(2.0)).limit(4).start(&sim, move |p| {
        let arrival = p.now();
        desk.serve(p, 5.0);
        stay.record(p, p.now() - arrival);
    });
    sim
}

#[test]
fn a_window_counts_by_completion_and_a_wait_across_its_start_keeps_its_length() -> Result<()> {
    let mut sim = slow_desk();
    sim.set_window(Window::new(5.0, 12.0))?;
    sim.run()?;
    assert_figures(
        &sim,
        &[
            ("desk.wait.count", 1.0),
            ("desk.wait.mean", 3.0),
            ("stay.count", 1.0),
            ("stay.mean", 5.0),
            ("guest.arrivals", 2.0),
            ("desk.queue.mean", 12.0 / 7.0),
            ("desk.utilisation", 1.0),
        ],
    );
    assert!(sim.report().to_string().contains("[5, 12), counting by completion"));
    Ok(())
}

#[test]
fn a_run_that_drains_counts_by_arrival() -> Result<()> {
    let mut sim = slow_desk();
    sim.set_window(Window::new(4.0, 8.0).by_arrival())?;
    sim.run()?;
    assert_figures(
        &sim,
        &[("desk.wait.count", 2.0), ("desk.wait.mean", 4.5), ("stay.mean", 9.5), ("desk.queue.mean", 1.25)],
    );
    assert!(sim.report().to_string().contains("counting by arrival"));
    Ok(())
}

#[test]
fn one_call_restarts_every_statistic_and_keeps_the_state() -> Result<()> {
    let (mut sim, log) = simulation();
    let (desk, store, tank) = (sim.resource("desk", 1), sim.store("store"), sim.container("tank", 9.0, 0.0));
    let (queue, counter) = (sim.queue("queue"), sim.counter("counter"));
    log.job(&sim, "done", 3.0, desk.job(10.0));
    at(&sim, 3.0, move |p| {
        store.put(p, ());
        tank.put(p, 4.0);
        queue.push_back(p, ());
        counter.increment(p);
    });
    sim.run_until(5.0)?;
    assert!(sim.set_window(Window::after(4.0)).is_err(), "that time has passed");
    sim.set_window(Window::after(5.0))?;
    sim.run_until(10.0)?;
    assert_figures(
        &sim,
        &[
            ("desk.utilisation", 1.0),
            ("desk.wait.count", 0.0),
            ("store.level.mean", 1.0),
            ("store.put.wait.count", 0.0),
            ("tank.level.mean", 4.0),
            ("tank.added", 0.0),
            ("queue.length.mean", 1.0),
            ("counter", 0.0),
        ],
    );
    sim.run()?;
    log.assert(&sim, &[(13.0, "done")]);
    Ok(())
}

#[test]
fn statistics_take_constant_memory() -> Result<()> {
    let mut sim = Simulation::new(1);
    let detail = Detail::new().within(1.0).histogram(0.0, 5.0, 10).quantiles();
    let desk = Resource::builder("desk", 1).wait_detail(detail.clone()).build(&sim);
    let (stay, service) = (sim.tally_with("stay", detail), sim.stream("service", Uniform::new(0.5, 1.5)));
    Source::gaps("guest", Uniform::new(0.5, 1.5)).start(&sim, move |p| {
        p.set_label("guest");
        if let Ok(done) = desk.job(service).timeout(2.0).wait(p) {
            stay.record(p, done.waited + done.value.work);
        }
    });
    sim.run_until(5_000.0)?;
    let heap = measure(|| _ = sim.run_until(55_000.0).unwrap());
    assert!(heap.bytes_current < 25_000, "50,000 more guests: {heap:?}");
    Ok(())
}

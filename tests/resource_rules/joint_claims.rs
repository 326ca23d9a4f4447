//! A joint claim reserves its units against lower priorities, and keeps a run going until it is served.

use jsim::{Result, prelude::*};

use crate::script::{Log, at, simulation};

/// Claims one unit of each of `resources` at `time` with priority 100, and notes the start.
fn claim_urgently(world: &World, log: Log, time: f64, resources: [Resource; 2]) {
    at(world, time, move |p| {
        claim_all(resources.map(|resource| resource.request().priority(100))).wait(p).unwrap();
        log.note(p, "claim");
    });
}

fn make_resources(world: &World) -> [Resource; 3] {
    ["a", "b", "c"].map(|name| world.resource(name, 1))
}

#[test]
fn an_urgent_claim_waits_only_for_the_work_in_progress() -> Result<()> {
    let (mut sim, log) = simulation();
    let [a, b, _] = make_resources(&sim);
    for (resource, time) in [(a, 0.0), (b, 0.5)] {
        (0..48).for_each(|_| _ = at(&sim, time, move |p| resource.serve(p, 10.0)));
    }
    claim_urgently(&sim, log, 1.0, [a, b]);
    sim.run()?;
    log.assert(&sim, &[(10.5, "claim")]);
    Ok(())
}

#[test]
fn a_claim_reserves_only_the_units_that_it_needs() -> Result<()> {
    let (mut sim, log) = simulation();
    let (theatre, nurses) = (sim.resource("theatre", 1), sim.resource("nurses", 2));
    at(&sim, 0.0, move |p| theatre.serve(p, 10.0));
    claim_urgently(&sim, log, 1.0, [theatre, nurses]);
    log.user(&sim, "spare unit", 2.0, nurses.request(), 20.0);
    log.user(&sim, "held back", 3.0, nurses.request(), 20.0);
    sim.run()?;
    log.assert(&sim, &[(2.0, "spare unit"), (10.0, "claim"), (10.0, "held back")]);
    Ok(())
}

/// In each model the holder of `b` releases it only after one unit of work at `a`, requested at time 3.
#[test]
fn a_process_that_the_claim_waits_for_passes_those_that_it_holds_back() -> Result<()> {
    let models: [fn(&World, [Resource; 3]); 4] = [
        |world, [a, b, _]| {
            at(world, 0.0, move |p| {
                b.acquire(p);
                p.hold(3.0);
                a.serve(p, 1.0);
            });
        },
        |world, [a, b, c]| {
            at(world, 0.0, move |p| {
                c.acquire(p);
                p.hold(3.0);
                a.serve(p, 1.0);
            });
            at(world, 0.0, move |p| b.with(p, |p| c.serve(p, 0.0)));
        },
        |world, [a, b, _]| {
            let child = at(world, 3.0, move |p| a.serve(p, 1.0));
            at(world, 0.0, move |p| b.with(p, |p| p.join(child)));
        },
        |world, [a, b, _]| {
            let repair = move |p: &mut Process| {
                p.hold(2.5);
                a.serve(p, 1.0);
            };
            b.add_breakdowns(world, Breakdowns::after(Constant::new(0.5)).repair_with(repair));
        },
    ];
    for model in models {
        let (mut sim, log) = simulation();
        let resources @ [a, b, _] = make_resources(&sim);
        model(&sim, resources);
        claim_urgently(&sim, log, 1.0, [a, b]);
        log.user(&sim, "held back", 2.0, a.request(), 50.0);
        sim.run_until(20.0)?;
        log.assert(&sim, &[(4.0, "claim"), (4.0, "held back")]);
    }
    Ok(())
}

#[test]
fn a_reservation_ends_when_the_holder_blocks_on_a_store() -> Result<()> {
    let (mut sim, log) = simulation();
    let ([a, b, _], parts) = (make_resources(&sim), sim.store("parts"));
    at(&sim, 0.0, move |p| {
        b.acquire(p);
        p.hold(5.0);
        parts.get(p)
    });
    claim_urgently(&sim, log, 1.0, [a, b]);
    at(&sim, 2.0, move |p| {
        a.serve(p, 1.0);
        parts.put(p, ());
    });
    Source::gaps("unrelated", Constant::new(0.7)).start(&sim, |_| {});
    sim.run_until(20.0)?;
    log.assert(&sim, &[(6.0, "claim")]);
    Ok(())
}

#[test]
fn a_claim_reserves_for_a_coming_shift_but_not_if_it_can_never_be_served() -> Result<()> {
    let cases: [(_, &[_]); 2] = [(1, &[(8.0, "claim"), (8.0, "routine")]), (0, &[(2.0, "routine")])];
    for (later_capacity, expected) in cases {
        let (mut sim, log) = simulation();
        let theatre = sim.resource("theatre", 1);
        let surgeon =
            Resource::builder("surgeon", 0).roster(Roster::new([(8.0, later_capacity)])).build(&sim);
        claim_urgently(&sim, log, 1.0, [theatre, surgeon]);
        log.user(&sim, "routine", 2.0, theatre.request(), 10.0);
        sim.run()?;
        log.assert(&sim, expected);
    }
    Ok(())
}

/// One unit from `start` until one later, in each `cycle`.
fn make_shift(world: &World, start: f64, cycle: f64) -> Resource {
    let roster = Roster::new([(start, 1), (start + 1.0, 0)]).repeating_every(cycle);
    Resource::builder("shift", 0).roster(roster).build(world)
}

/// The second cycle's shift gains `drift` a day on the first, which begins 21.5 after it.
#[test]
fn a_run_waits_for_shifts_that_meet_after_thousands_of_cycles() -> Result<()> {
    // The second meeting lies beyond one look-ahead.
    for (drift, day) in [(0.01, 2_051.0), (1.0 / 1024.0, 20_993.0)] {
        let (mut sim, log) = simulation();
        let shifts = [make_shift(&sim, 22.0, 24.0), make_shift(&sim, 0.5 - drift / 2.0, 24.0 + drift)];
        claim_urgently(&sim, log, 0.0, shifts);
        sim.run()?;
        log.assert(&sim, &[(24.0 * day + 22.0, "claim")]);
    }
    Ok(())
}

#[test]
fn a_run_waits_out_any_number_of_repairs_that_waste_a_shift() -> Result<()> {
    let (mut sim, log) = simulation();
    let (shift, machine) = (make_shift(&sim, 2.00390625, 4.0), sim.resource("machine", 1));
    // It is up in [0, 1), [4.0078125, 5.0078125) and so on, which reaches a shift in cycle 129.
    machine.add_breakdowns(&sim, Breakdowns::after(Constant::new(1.0)).repair(Constant::new(3.0078125)));
    claim_urgently(&sim, log, 0.0, [shift, machine]);
    sim.run()?;
    log.assert(&sim, &[(4.0 * 129.0 + 2.00390625, "claim")]);
    Ok(())
}

#[test]
fn a_run_says_that_it_gave_up_if_repairs_waste_every_shift() {
    let (mut sim, log) = simulation();
    let (shift, machine) = (make_shift(&sim, 2.0, 4.0), sim.resource("machine", 1));
    machine.add_breakdowns(&sim, Breakdowns::after(Constant::new(1.0)).repair(Constant::new(3.0)));
    claim_urgently(&sim, log, 0.0, [shift, machine]);
    sim.set_background_step_limit(1_000);
    let message = sim.run().unwrap_err().to_string();
    assert!(message.contains("gave up at time 1000 after 1000 background steps"), "{message}");
    assert!(
        message.contains("1 unit at resource \"shift\", and 1 unit at resource \"machine\""),
        "{message}"
    );
}

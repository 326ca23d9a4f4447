//! Requests for several units, and capacity that changes.

use jsim::{Result, Want, prelude::*};

use crate::script::{at, in_order, simulation};

#[test]
fn case_18_the_head_blocks_a_smaller_request_and_one_release_serves_both() -> Result<()> {
    let (mut sim, log) = simulation();
    let berths = sim.resource("berths", 4);
    log.user(&sim, "holder", 0.0, berths.request().units(3), 5.0);
    log.user(&sim, "large", 1.0, berths.request().units(3), 1.0);
    log.user(&sim, "small", 2.0, berths.request(), 1.0);
    sim.run()?;
    log.assert(&sim, &[(0.0, "holder"), (5.0, "large"), (5.0, "small")]);
    Ok(())
}

#[test]
fn case_19_after_a_fall_in_capacity_nothing_starts_until_there_is_room() -> Result<()> {
    for (capacity, start) in [(1, 6.0), (0, 9.0)] {
        let (mut sim, log) = simulation();
        let desks = sim.resource("desks", 3);
        for end in [4.0, 5.0, 6.0] {
            log.job(&sim, "done", 0.0, desks.job(end));
        }
        log.user(&sim, "starts", 1.0, desks.request(), 1.0);
        at(&sim, 2.0, move |p| desks.set_capacity(p, capacity));
        at(&sim, 9.0, move |p| desks.set_capacity(p, 1));
        sim.run()?;
        log.assert(&sim, &[(4.0, "done"), (5.0, "done"), (6.0, "done"), (start, "starts")]);
    }
    Ok(())
}

#[test]
fn case_20_units_come_back_when_their_holder_ends() -> Result<()> {
    for (change_at, change_first) in [(3.0, false), (2.0, false), (2.0, true)] {
        let (mut sim, log) = simulation();
        let desks = sim.resource("desks", 2);
        let change = move |p: &mut Process| {
            p.hold(change_at);
            desks.set_capacity(p, 1);
        };
        in_order(
            change_first,
            || _ = log.user(&sim, "forgetful", 0.0, desks.request(), 2.0),
            || _ = sim.spawn("change", change),
        );
        log.user(&sim, "next", 4.0, desks.request(), 1.0);
        sim.run_through(2.0)?;
        assert_eq!(desks.busy(&sim), 0);
        sim.run()?;
        log.assert(&sim, &[(0.0, "forgetful"), (4.0, "next")]);
        assert_eq!(desks.free(&sim), 1);
    }
    Ok(())
}

#[test]
fn case_21_a_request_above_the_capacity_waits_and_is_listed() -> Result<()> {
    let (mut sim, log) = simulation();
    let cranes = sim.resource("cranes", 2);
    let ship = log.user(&sim, "ship", 1.0, cranes.request().units(3), 1.0);
    sim.run_until(5.0)?;
    let [waiting] = &sim.waiting()[..] else { panic!("one process waits") };
    assert_eq!((waiting.process.id, waiting.since), (ship, 1.0));
    assert_eq!((&*waiting.wants[0].object.name, &waiting.wants[0].want), ("cranes", &Want::Units(3)));
    cranes.set_capacity(&sim, 3);
    sim.run()?;
    log.assert(&sim, &[(5.0, "ship")]);
    Ok(())
}

#[test]
fn case_22_a_joint_claim_holds_nothing_until_it_takes_all() -> Result<()> {
    for swapped in [false, true] {
        let (mut sim, log) = simulation();
        let (a, b) = (sim.resource("a", 1), sim.resource("b", 1));
        at(&sim, 0.0, move |p| b.serve(p, 5.0));
        at(&sim, 1.0, move |p| {
            claim_all(if swapped { [b, a] } else { [a, b] }.map(Resource::request)).wait(p).unwrap();
            log.note(p, format!("holds {} and {}", a.busy(p), b.busy(p)));
        });
        log.user(&sim, "passer-by", 3.0, a.request(), 1.0);
        sim.run_until(2.0)?;
        assert_eq!(a.busy(&sim), 0);
        sim.run()?;
        log.assert(&sim, &[(3.0, "passer-by"), (5.0, "holds 1 and 1")]);
    }
    Ok(())
}

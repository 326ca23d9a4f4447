//! The queue of a resource, its units and its capacity.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, failure_of, simulation};

#[test]
fn the_queue_is_served_by_priority_and_then_in_its_order() -> Result<()> {
    for (order, expected) in [(Order::Fifo, ["b", "d", "a", "c"]), (Order::Lifo, ["d", "b", "c", "a"])] {
        let (mut sim, log) = simulation();
        let desk = Resource::builder("desk", 1).order(order).build(&sim);
        at(&sim, 0.0, move |p| desk.serve(p, 5.0));
        for (name, time, priority) in [("a", 1.0, -1.5), ("b", 2.0, 2.0), ("c", 3.0, -1.5), ("d", 4.0, 2.0)] {
            log.user(&sim, name, time, desk.request().priority(priority), 1.0);
        }
        sim.run()?;
        log.assert(&sim, &Vec::from_iter([5.0, 6.0, 7.0, 8.0].into_iter().zip(expected)));
    }
    Ok(())
}

#[test]
fn first_fit_lets_small_requests_pass_a_large_one() -> Result<()> {
    let (mut sim, log) = simulation();
    let quay = Resource::builder("quay", 4).order(Order::FirstFit).build(&sim);
    log.user(&sim, "holder", 0.0, quay.request().units(3), 5.0);
    log.user(&sim, "large", 1.0, quay.request().units(3), 1.0);
    log.user(&sim, "on arrival", 2.0, quay.request(), 1.0);
    log.user(&sim, "from the queue", 2.5, quay.request(), 1.0);
    sim.run()?;
    log.assert(&sim, &[(0.0, "holder"), (2.0, "on arrival"), (3.0, "from the queue"), (5.0, "large")]);
    Ok(())
}

#[test]
fn an_unlimited_resource_counts_occupancy() -> Result<()> {
    let (mut sim, log) = simulation();
    let ward = sim.resource("ward", Resource::UNLIMITED);
    for _ in 0..100 {
        log.job(&sim, "done", 0.0, ward.job(1.0).units(3));
    }
    sim.run_until(2.0)?;
    assert_figures(&sim, &[("ward.busy.mean", 150.0), ("ward.busy.max", 300.0), ("ward.wait.max", 0.0)]);
    assert_eq!(ward.utilisation(&sim), None);
    Ok(())
}

#[test]
fn a_full_queue_balks() -> Result<()> {
    let (mut sim, log) = simulation();
    let desk = Resource::builder("desk", 1).queue_limit(1).build(&sim);
    for (name, time) in [("a", 0.0), ("b", 1.0), ("c", 2.0), ("d", 4.0)] {
        log.user(&sim, name, time, desk.request(), 3.0);
    }
    sim.run()?;
    log.assert(&sim, &[(0.0, "a"), (2.0, "c found the queue full"), (3.0, "b"), (6.0, "d")]);
    assert_figures(&sim, &[("desk.balked", 1.0), ("desk.queue.max", 1.0)]);
    Ok(())
}

#[test]
fn each_holder_gets_the_lowest_free_server() -> Result<()> {
    let (mut sim, log) = simulation();
    let gates = sim.resource("gates", 3);
    for (time, duration) in [(0.0, 9.0), (0.0, 2.0), (0.0, 1.0), (3.0, 1.0), (3.0, 5.0), (3.5, 1.0)] {
        at(&sim, time, move |p| {
            let gate = gates.acquire(p);
            log.note(p, gate);
            p.hold(duration);
            gates.release(p);
        });
    }
    sim.run()?;
    log.assert(&sim, &[(0.0, "0"), (0.0, "1"), (0.0, "2"), (3.0, "1"), (3.0, "2"), (4.0, "1")]);
    Ok(())
}

#[test]
fn units_can_go_back_in_parts_but_only_from_their_holder() {
    let failure = failure_of(|p| {
        let crew = p.resource("crew", 5);
        crew.request().units(3).wait(p).unwrap();
        crew.acquire(p);
        crew.release_units(p, 2);
        assert_eq!(crew.busy(p), 2);
        p.spawn("stranger", move |p| crew.release(p));
        p.passivate();
    });
    let text = failure.to_string();
    assert!(text.contains("stranger") && text.contains("\"crew\" that it does not hold"), "{text}");
}

#[test]
fn waiters_can_be_inspected_promoted_and_removed() -> Result<()> {
    let (mut sim, log) = simulation();
    let desks = sim.resource("desks", 1);
    let [large, b, c] = [("large", 1.0, 2), ("b", 2.0, 1), ("c", 3.0, 1)]
        .map(|(name, time, units)| log.user(&sim, name, time, desks.request().units(units), 1.0));
    sim.run_until(4.0)?;
    let queue =
        Vec::from_iter(desks.queue(&sim).iter().map(|queued| (queued.process, queued.units, queued.since)));
    assert_eq!(queue, [(large, 2, 1.0), (b, 1, 2.0), (c, 1, 3.0)]);
    desks.set_priority(&sim, c, 1)?;
    sim.run_until(6.0)?;
    desks.remove_waiter(&sim, large)?;
    sim.run()?;
    log.assert(&sim, &[(4.0, "c"), (6.0, "large was removed from its queue"), (6.0, "b")]);
    Ok(())
}

#[test]
fn a_unit_passes_on_if_its_waiter_is_killed_before_running() -> Result<()> {
    let (mut sim, log) = simulation();
    let (desk, pen) = (sim.resource("desk", 0), sim.resource("pen", 1));
    let doomed = [
        log.user(&sim, "doomed", 0.0, desk.request(), 1.0),
        log.job(&sim, "doomed", 0.0, desk.job(1.0)),
        at(&sim, 0.0, move |p| drop(claim_all([desk.request(), pen.request()]).wait(p))),
    ];
    log.user(&sim, "next", 0.0, desk.request().units(3), 1.0);
    sim.run_until(1.0)?;
    desk.set_capacity(&sim, 3);
    assert_eq!(desk.busy(&sim), 3);
    doomed.into_iter().try_for_each(|process| sim.kill(process))?;
    sim.run()?;
    log.assert(&sim, &[(1.0, "next")]);
    assert_eq!((desk.busy(&sim), pen.busy(&sim)), (0, 0));
    Ok(())
}

#[test]
fn joint_claims_in_opposite_orders_do_not_block_each_other() -> Result<()> {
    let (mut sim, log) = simulation();
    let (a, b) = (sim.resource("a", 1), sim.resource("b", 2));
    at(&sim, 0.0, move |p| a.serve(p, 2.0));
    at(&sim, 0.0, move |p| b.serve(p, 3.0));
    let claims = [
        ("x", [a.request().priority(1), b.request().units(2)]),
        ("y", [b.request().units(2).priority(1), a.request()]),
    ];
    for (name, claims) in claims {
        at(&sim, 1.0, move |p| {
            claim_all(claims).wait(p).unwrap();
            log.note(p, name);
            p.hold(1.0);
        });
    }
    sim.run()?;
    log.assert(&sim, &[(3.0, "y"), (4.0, "x")]);
    Ok(())
}

#[test]
fn a_joint_claim_neither_overtakes_nor_joins_a_full_queue() -> Result<()> {
    let (mut sim, log) = simulation();
    let (a, b) = (sim.resource("a", 1), Resource::builder("b", 1).queue_limit(2).build(&sim));
    at(&sim, 0.0, move |p| drop(b.request().units(2).timeout(4.0).wait(p)));
    for time in [1.0, 2.0] {
        at(&sim, time, move |p| {
            let outcome = claim_all([a.request(), b.request()]).wait(p);
            log.note(p, outcome.map_or_else(|missed| missed.reason.to_string(), |_| "has both".into()));
        });
    }
    sim.run()?;
    log.assert(&sim, &[(2.0, "found the queue full"), (4.0, "has both")]);
    assert_eq!(a.queue_len(&sim), 0);
    Ok(())
}

#[test]
fn capacity_follows_a_one_off_or_a_repeating_roster() -> Result<()> {
    let roster = || Roster::new([(2.0, 3), (4.0, 0)]);
    let mut sim = Simulation::new(1);
    let once = Resource::builder("once", 1).roster(roster()).build(&sim);
    let daily = Resource::builder("daily", 1).roster(roster().repeating_every(10.0)).build(&sim);
    for (time, capacities) in [(1.0, [1, 1]), (2.0, [3, 3]), (4.0, [0, 0]), (11.0, [0, 0]), (1_003.0, [0, 3])]
    {
        sim.run_through(time)?;
        assert_eq!([once, daily].map(|resource| resource.capacity(&sim)), capacities, "at {time}");
    }
    once.follow(&sim, roster().repeating_every(10.0));
    assert_eq!(once.capacity(&sim), 3);
    assert_eq!((sim.run()?, sim.now()), (Halt::Exhausted, 1_003.0));
    Ok(())
}

#[test]
fn a_run_waits_for_the_next_shift_but_not_for_one_that_cannot_help() -> Result<()> {
    let (mut sim, log) = simulation();
    let desk =
        Resource::builder("desk", 0).roster(Roster::periods(5.0, [1, 0]).repeating_every(10.0)).build(&sim);
    log.job(&sim, "finishes in overtime", 4.0, desk.job(3.0));
    log.job(&sim, "next day", 6.0, desk.job(1.0));
    log.job(&sim, "never", 8.0, desk.job(1.0).units(2));
    sim.run()?;
    log.assert(&sim, &[(7.0, "finishes in overtime"), (11.0, "next day")]);
    assert_eq!(sim.now(), 11.0);
    Ok(())
}

/// Every second waiter leaves, from the middle outwards, in each of the ways there are.
fn withdraw_from_the_middle_of(waiters: usize) -> Result<()> {
    let mut sim = Simulation::new(1);
    let desk = sim.resource("desk", 0);
    let served = sim.shared("served", Vec::new());
    let wait = move |p: &mut Process| {
        if desk.request().interruptible().wait(p).is_ok() {
            served.with(p, |served| served.push(p.id()));
        }
    };
    let processes: Vec<_> = (0..waiters).map(|_| sim.spawn("waiter", wait)).collect();
    sim.run_until(1.0)?;
    let mut leavers: Vec<_> = (1..waiters).step_by(2).collect();
    leavers.sort_by_key(|index| index.abs_diff(waiters / 2));
    for index in leavers {
        let process = processes[index];
        desk.set_priority(&sim, process, index as f64)?;
        match index % 3 {
            0 => sim.interrupt(process, ())?,
            1 => desk.remove_waiter(&sim, process)?,
            _ => sim.kill(process)?,
        }
    }
    desk.set_capacity(&sim, 1);
    sim.run()?;
    assert!(served.get(&sim).into_iter().eq(processes.into_iter().step_by(2)));
    Ok(())
}

#[test]
fn waiters_withdraw_from_the_middle_of_a_long_queue() -> Result<()> {
    withdraw_from_the_middle_of(20_000)
}

#[test]
#[ignore = "needs several GB of memory, and Linux 6.13 or later"]
fn waiters_withdraw_from_the_middle_of_a_queue_of_a_million() -> Result<()> {
    withdraw_from_the_middle_of(1_000_000)
}

//! A wait has exactly one winner, and what is granted is neither lost nor doubled.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, in_order, simulation};

#[test]
fn case_01_a_get_that_timed_out_takes_no_later_item() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = sim.store("store");
    at(&sim, 0.0, move |p| {
        let missed = store.take().timeout(3.0).wait(p).unwrap_err();
        log.note(p, missed.reason);
    });
    at(&sim, 7.0, move |p| store.put(p, "item"));
    at(&sim, 8.0, move |p| {
        let item = store.get(p);
        log.note(p, item);
    });
    sim.run()?;
    log.assert(&sim, &[(3.0, "timed out"), (8.0, "item")]);
    assert!(store.is_empty(&sim));
    Ok(())
}

#[test]
fn case_02_a_put_that_ties_with_a_deadline_is_delivered_or_stored() -> Result<()> {
    for put_first in [false, true] {
        let (mut sim, log) = simulation();
        let store = sim.store("store");
        let getter = move |p: &mut Process| {
            let outcome = store.take().deadline(5.0).wait(p);
            log.note(p, outcome.map_or("missed", |got| got.value));
        };
        let putter = move |p: &mut Process| {
            p.hold(5.0);
            store.put(p, "item");
        };
        in_order(put_first, || _ = sim.spawn("getter", getter), || _ = sim.spawn("putter", putter));
        sim.run()?;
        let (heard, stored) = if put_first { ("item", vec![]) } else { ("missed", vec!["item"]) };
        log.assert(&sim, &[(5.0, heard)]);
        assert_eq!(store.to_vec(&sim), stored);
    }
    Ok(())
}

#[test]
fn case_02_waiting_on_either_of_two_stores_takes_one_item() -> Result<()> {
    for (stocked_at, swapped) in [(0.0, false), (0.0, true), (5.0, false), (5.0, true)] {
        let (mut sim, log) = simulation();
        let (a, b) = (sim.store("a"), sim.store("b"));
        at(&sim, stocked_at, move |p| {
            in_order(swapped, || a.try_put(p, 1).unwrap(), || b.try_put(p, 2).unwrap())
        });
        at(&sim, 1.0, move |p| {
            let got = a.take().or(b.take()).wait(p).unwrap().value;
            log.note(p, format!("{got:?}"));
        });
        sim.run()?;
        let b_wins = swapped && stocked_at > 1.0;
        log.assert(&sim, &[(stocked_at.max(1.0), if b_wins { "Second(2)" } else { "First(1)" })]);
        assert_eq!((a.len(&sim), b.len(&sim)), if b_wins { (1, 0) } else { (0, 1) });
    }
    Ok(())
}

#[test]
fn case_03_a_release_that_ties_with_a_deadline_leaves_no_stale_wake_up() -> Result<()> {
    for deadline_first in [false, true] {
        let (mut sim, log) = simulation();
        let desk = sim.resource("desk", 1);
        at(&sim, 0.0, move |p| {
            desk.acquire(p);
            p.hold(if deadline_first { 3.0 } else { 0.0 });
            p.hold_until(4.0);
            desk.release(p);
        });
        at(&sim, 1.0, move |p| {
            let served = desk.request().deadline(4.0).wait(p).is_ok();
            log.note(p, if served { "W has it" } else { "W timed out" });
            p.hold(6.0);
            log.note(p, "W wakes");
        });
        log.user(&sim, "V has it", 2.0, desk.request(), 1.0);
        sim.run()?;
        if deadline_first {
            log.assert(&sim, &[(4.0, "W timed out"), (4.0, "V has it"), (10.0, "W wakes")]);
        } else {
            log.assert(&sim, &[(4.0, "W has it"), (10.0, "W wakes"), (10.0, "V has it")]);
        }
    }
    Ok(())
}

#[test]
fn case_04_a_join_that_timed_out_does_not_wake_later() -> Result<()> {
    let (mut sim, log) = simulation();
    let slow = at(&sim, 0.0, |p| p.hold(9.0));
    at(&sim, 0.0, move |p| {
        let missed = slow.ended().timeout(2.0).wait(p).unwrap_err();
        log.note(p, missed.reason);
        p.hold(20.0);
        log.note(p, "wakes");
    });
    sim.run()?;
    log.assert(&sim, &[(2.0, "timed out"), (22.0, "wakes")]);
    Ok(())
}

#[test]
fn case_05_nobody_overtakes_between_a_grant_and_its_run() -> Result<()> {
    for c_asks_first in [false, true] {
        let (mut sim, log) = simulation();
        let desk = sim.resource("desk", 1);
        let a = move |p: &mut Process| desk.with(p, |p| p.hold(3.0));
        let c = move |p: &mut Process| {
            p.hold(3.0);
            assert_eq!(desk.try_acquire(p), None);
            desk.acquire(p);
            log.note(p, "C");
        };
        in_order(c_asks_first, || _ = sim.spawn("A", a), || _ = sim.spawn("C", c));
        let b = log.user(&sim, "B", 1.0, desk.request(), 2.0);
        sim.run_through(3.0)?;
        assert_eq!(desk.holders(&sim).iter().map(|holder| holder.process).collect::<Vec<_>>(), [b]);
        sim.run()?;
        log.assert(&sim, &[(3.0, "B"), (5.0, "C")]);
    }
    Ok(())
}

#[test]
fn case_06_a_waiter_that_is_interrupted_or_killed_leaves_the_queue() -> Result<()> {
    for killed in [false, true] {
        let (mut sim, log) = simulation();
        let desk = sim.resource("desk", 1);
        log.user(&sim, "A", 0.0, desk.request(), 5.0);
        let b = at(&sim, 0.0, move |p| {
            assert!(desk.request().interruptible().wait(p).is_err());
            p.hold(100.0);
        });
        log.user(&sim, "C", 0.0, desk.request(), 1.0);
        at(&sim, 1.0, move |p| if killed { p.kill(b) } else { p.interrupt(b, ()) }.unwrap());
        sim.run()?;
        log.assert(&sim, &[(0.0, "A"), (5.0, "C")]);
        assert_eq!((desk.busy(&sim), desk.queue_len(&sim)), (0, 0));
    }
    Ok(())
}

#[test]
fn case_07_a_head_that_gives_up_unblocks_those_behind_it() -> Result<()> {
    let (mut sim, log) = simulation();
    let tank = sim.container("tank", 100.0, 5.0);
    at(&sim, 0.0, move |p| assert!(tank.take(10.0).timeout(2.0).wait(p).is_err()));
    at(&sim, 1.0, move |p| {
        tank.get(p, 1.0);
        log.note(p, "Y");
    });
    sim.run()?;
    log.assert(&sim, &[(2.0, "Y")]);
    assert_eq!(tank.level(&sim), 4.0);
    Ok(())
}

#[test]
fn case_08_asking_again_after_a_timeout_makes_one_entry() -> Result<()> {
    let (mut sim, log) = simulation();
    let desk = sim.resource("desk", 1);
    at(&sim, 0.0, move |p| desk.serve(p, 8.0));
    at(&sim, 0.0, move |p| {
        assert_eq!(desk.request().timeout(3.0).wait(p).unwrap_err().waited, 3.0);
        desk.with(p, |p| {
            log.note(p, "starts");
            p.hold(2.0);
        });
        log.note(p, "ends");
    });
    sim.run()?;
    log.assert(&sim, &[(8.0, "starts"), (10.0, "ends")]);
    assert_figures(&sim, &[("desk.queue.max", 1.0), ("desk.queue.mean", 0.8), ("desk.timed_out.count", 1.0)]);
    Ok(())
}

use jsim::{Error, Result, prelude::*};

use crate::{Log, with_log};

/// Holds for `first`, and then passivates again and again. It notes each return.
fn sleeper(world: &World, log: Log, first: f64) -> ProcessId {
    world.spawn("sleeper", move |p| {
        p.hold(first);
        log.note(p, "hold");
        loop {
            p.passivate();
            log.note(p, "passivate");
        }
    })
}

#[test]
fn activate_refuses_a_scheduled_process() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sleeper(&sim, log, 10.0);
    sim.run_until(1.0)?;
    assert!(matches!(sim.activate(process, 4.0), Err(Error::WrongState { .. })));
    sim.run()?;
    assert_eq!(log.text(&sim), "hold@10");
    Ok(())
}

#[test]
fn a_wake_up_cuts_a_hold_short_and_the_entry_of_the_hold_stays() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sleeper(&sim, log, 10.0);
    sim.add_wake_up(process, 4.0)?;
    sim.add_wake_up(process, 12.0)?;
    sim.run_until(1.0)?;
    assert_eq!(sim.schedule_time(process), Some(4.0));
    sim.run_until(5.0)?;
    assert_eq!((sim.state(process), sim.schedule_time(process)), (ProcessState::Scheduled, Some(10.0)));
    sim.run()?;
    assert_eq!(log.text(&sim), "hold@4 passivate@10 passivate@12");
    Ok(())
}

#[test]
fn the_entry_that_stayed_cuts_the_next_hold_short() -> Result<()> {
    let (mut sim, log) = with_log();
    sim.spawn("self", move |p| {
        p.add_wake_up(p.id(), 4.0).unwrap();
        for _ in 0..3 {
            p.hold(10.0);
            log.note(p, "woke");
        }
    });
    sim.run()?;
    assert_eq!(log.text(&sim), "woke@4 woke@10 woke@14");
    Ok(())
}

#[test]
fn wake_ups_at_one_instant_each_count_and_keep_their_order() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sleeper(&sim, log, 3.0);
    sim.add_wake_up(process, 3.0)?;
    sim.schedule_at(3.0, log.noting("action"));
    sim.add_wake_up(process, 3.0)?;
    sim.run()?;
    assert_eq!(log.text(&sim), "hold@3 action@3 passivate@3 passivate@3");
    Ok(())
}

#[test]
fn a_wake_up_starts_a_new_process() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sim.create("new", move |p| log.note(p, "started"));
    sim.add_wake_up(process, 2.0)?;
    sim.run()?;
    assert_eq!(log.text(&sim), "started@2");
    Ok(())
}

#[test]
fn cancel_removes_all_entries() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sleeper(&sim, log, 10.0);
    for time in [4.0, 6.0, 12.0] {
        sim.add_wake_up(process, time)?;
    }
    sim.run_until(5.0)?;
    sim.cancel(process)?;
    assert_eq!((sim.state(process), sim.schedule_time(process)), (ProcessState::Passive, None));
    sim.activate(process, 7.0)?;
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), sim.now()), ("hold@4 passivate@7", 7.0));
    Ok(())
}

#[test]
fn a_wake_up_that_finds_its_process_ended_wakes_nobody() -> Result<()> {
    let (mut sim, log) = with_log();
    let brief = sim.spawn("brief", |p| p.hold(1.0));
    sim.add_wake_up(brief, 5.0)?;
    sim.run_until(2.0)?;
    assert!(matches!(sim.add_wake_up(brief, 6.0), Err(Error::WrongState { .. })));
    sleeper(&sim, log, 10.0);
    sim.run()?;
    assert_eq!(log.text(&sim), "hold@12");
    Ok(())
}

#[test]
fn a_wake_up_never_breaks_a_blocked_wait() -> Result<()> {
    let (mut sim, log) = with_log();
    let (desk, gate) = (sim.resource("desk", 0), sim.semaphore("gate", 0));
    let process = sim.spawn("waiter", move |p| {
        let missed = gate.permit().timeout(4.0).wait(p).unwrap_err();
        log.note(p, format!("{:?}", missed.reason));
        desk.serve(p, 4.0);
        log.note(p, "served");
        p.hold(10.0);
        log.note(p, "hold");
    });
    sim.schedule_at(8.0, move |world| desk.set_capacity(world, 1));
    for time in [2.0, 6.0, 10.0, 14.0] {
        sim.add_wake_up(process, time)?;
    }
    sim.run()?;
    assert_eq!(log.text(&sim), "TimedOut@4 served@12 hold@14");
    Ok(())
}

#[test]
fn a_wake_up_in_the_past_is_refused() -> Result<()> {
    let (mut sim, log) = with_log();
    let process = sleeper(&sim, log, 10.0);
    sim.run_until(5.0)?;
    assert!(matches!(sim.add_wake_up(process, 4.0), Err(Error::InvalidParameter { .. })));
    assert_eq!(sim.schedule_time(process), Some(10.0));
    Ok(())
}

use std::{panic::AssertUnwindSafe, rc::Rc};

use jsim::{Error, Result, prelude::*};

use crate::{failure, panics::assert_panics, with_log};

#[test]
fn actions_and_processes_run_by_time_and_then_by_insertion() -> Result<()> {
    let (mut sim, log) = with_log();
    sim.schedule_at(2.0, log.noting("first"));
    let process = sim.create("process", move |p| log.note(p, "process"));
    sim.activate(process, 2.0)?;
    sim.schedule_in(2.0, log.noting("last"));
    sim.schedule_at(1.0, move |world| {
        world.schedule_in(1.0, log.noting("further"));
        world.schedule_in(0.0, log.noting("at once"));
        log.note(world, "early");
    });
    sim.run()?;
    assert_eq!(log.text(&sim), "early@1 at once@1 first@2 process@2 last@2 further@2");
    Ok(())
}

#[test]
fn an_action_does_all_that_does_not_block_and_is_no_process() -> Result<()> {
    let (mut sim, log) = with_log();
    let desk = sim.resource("desk", 0);
    let sleeper = sim.spawn("sleeper", move |p| {
        p.passivate();
        log.note(p, "activated");
        desk.acquire(p);
        log.note(p, "served");
    });
    sim.schedule_at(1.0, move |world| {
        assert_eq!((world.current_process(), world.process_count()), (None, 1));
        world.activate_now(sleeper).unwrap();
        world.spawn("child", move |p| log.note(p, "spawned"));
    });
    sim.schedule_at(2.0, move |world| desk.set_capacity(world, 1));
    sim.run()?;
    assert_eq!(log.text(&sim), "activated@1 spawned@1 served@2");
    Ok(())
}

#[test]
fn an_action_cancelled_at_its_own_instant_never_runs() -> Result<()> {
    for canceller_first in [true, false] {
        let (mut sim, log) = with_log();
        let e2 = sim.schedule_at(6.0, log.noting("E2"));
        sim.schedule_at(6.0, move |world| log.note(world, format!("E1:{}", e2.cancel(world).is_ok())));
        if canceller_first {
            e2.move_to(&sim, 6.0)?;
        }
        sim.run()?;
        assert_eq!(log.text(&sim), if canceller_first { "E1:true@6" } else { "E2@6 E1:false@6" });
        assert!(matches!(e2.cancel(&sim), Err(Error::ActionGone(_))));
    }
    Ok(())
}

#[test]
fn cancelling_drops_the_closure_and_leaves_the_clock_alone() -> Result<()> {
    let (mut sim, log) = with_log();
    let witness = Rc::new(());
    let held = witness.clone();
    let action = sim.schedule_at(9.0, move |_| drop(held));
    action.cancel(&sim)?;
    assert_eq!((Rc::strong_count(&witness), action.due(&sim)), (1, None));

    sim.schedule_at(1.0, log.noting("heir of the slot"));
    assert!(action.cancel(&sim).is_err() && action.move_to(&sim, 5.0).is_err());
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), sim.now()), ("heir of the slot@1", 1.0));
    Ok(())
}

#[test]
fn an_action_moves_either_way_but_not_into_the_past() -> Result<()> {
    let (mut sim, log) = with_log();
    let (later, earlier) =
        (sim.schedule_at(3.0, log.noting("later")), sim.schedule_at(9.0, log.noting("earlier")));
    sim.schedule_at(5.0, log.noting("fixed"));
    sim.run_until(2.0)?;
    assert!(later.move_to(&sim, 1.0).is_err());
    assert_eq!(later.due(&sim), Some(3.0));
    later.move_to(&sim, 5.0)?;
    earlier.move_to(&sim, 4.0)?;
    sim.run()?;
    assert_eq!((log.text(&sim).as_str(), sim.now()), ("earlier@4 fixed@5 later@5", 5.0));
    Ok(())
}

#[test]
fn periodic_ticks_are_computed_and_end_by_cancelling() -> Result<()> {
    let mut sim = Simulation::new(1);
    let (times, own) = (sim.shared("times", Vec::new()), sim.shared("own", None::<Action>));
    let ticker = sim.schedule_every(0.0, 0.1, move |world| {
        times.with(world, |times| times.push(world.now()));
        if times.read(world, Vec::len) == 1000 {
            own.get(world).unwrap().cancel(world).unwrap();
        }
    });
    own.set(&sim, Some(ticker));
    sim.run()?;
    assert_eq!(times.get(&sim), (0..1000).map(|tick| f64::from(tick) * 0.1).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_moved_periodic_action_counts_from_its_new_time() -> Result<()> {
    let (mut sim, log) = with_log();
    let ticker = sim.schedule_every(1.0, 2.0, log.noting("tick")).in_background(&sim);
    sim.schedule_at(2.0, move |world| ticker.move_to(world, 4.0).unwrap());
    sim.schedule_at(7.0, log.noting("end"));
    sim.run()?;
    assert_eq!(log.text(&sim), "tick@1 tick@4 tick@6 end@7");
    Ok(())
}

#[test]
fn bad_times_are_refused() -> Result<()> {
    let mut sim = Simulation::new(1);
    sim.run_until(5.0)?;
    for time in [4.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(sim.try_schedule_at(time, |_| ()), Err(Error::InvalidParameter { .. })));
        assert_panics("not in the past", AssertUnwindSafe(|| sim.schedule_at(time, |_| ())));
        assert_panics("a delay", AssertUnwindSafe(|| sim.schedule_in(time - 5.0, |_| ())));
    }
    assert_panics("a period", AssertUnwindSafe(|| sim.schedule_every(5.0, 0.0, |_| ())));
    assert!(!sim.step()?);
    Ok(())
}

#[test]
fn a_handle_of_another_simulation_touches_nothing() {
    let (one, other) = (Simulation::new(1), Simulation::new(1));
    let (foreign, own) = (one.schedule_at(1.0, |_| ()), other.schedule_at(1.0, |_| ()));
    assert!(matches!(foreign.cancel(&other), Err(Error::ForeignHandle(_))));
    assert_eq!(own.due(&other), Some(1.0));
}

#[test]
fn a_panic_is_reported_and_the_run_goes_on() -> Result<()> {
    let (mut sim, log) = with_log();
    sim.schedule_at(3.0, |_| panic!("broken"));
    let line = line!() - 1;
    sim.schedule_at(3.0, log.noting("next"));
    let failure = failure(sim.run());
    assert!(matches!(&failure.error, Error::Panic(text) if text == "broken"));
    assert_eq!((failure.time, failure.seed), (3.0, 1));
    assert!(failure.line.contains(&format!("actions.rs:{line}:")), "{}", failure.line);
    sim.run()?;
    assert_eq!(log.text(&sim), "next@3");
    Ok(())
}

#[test]
fn a_repeating_action_that_never_lets_time_pass_is_a_spin() {
    let mut sim = jsim::Simulation::new(1);
    sim.set_spin_limit(1_000);
    sim.schedule_repeating(1.0, |_| Some(1.0));
    assert!(matches!(sim.run_until(2.0), Err(jsim::Error::Spin(spin)) if spin.time == 1.0));
}

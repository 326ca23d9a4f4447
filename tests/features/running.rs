//! The calls that run, stop and shut down a simulation, its output and its failures.

use std::{cell::RefCell, rc::Rc};

use jsim::{Channel, Error, Result, SimulationState, prelude::*};

use crate::script::{at, simulation};

/// Whole numbers make many ties.
fn whole_times() -> Choice<f64> {
    Choice::uniform([0.0, 1.0, 2.0, 5.0])
}

fn ticking() -> Simulation {
    let sim = Simulation::new(1);
    sim.spawn("clock", |p| (0..10).for_each(|_| p.hold(1.0)));
    sim
}

#[test]
fn running_through_the_largest_time_does_not_terminate_the_simulation() -> Result<()> {
    let mut sim = ticking();
    assert_eq!(sim.run_through(f64::MAX)?, Halt::Reached);
    assert_eq!((sim.simulation_state(), sim.now()), (SimulationState::InProgress, f64::MAX));
    Ok(())
}

#[test]
fn shutdown_unwinds_processes_that_block_on_a_stack_of_their_own() -> Result<()> {
    let (mut sim, shared) = (Simulation::new(1), Rc::new(()));
    for _ in 0..200 {
        let shared = shared.clone();
        sim.spawn("diver", move |p| {
            stacker::grow(1 << 16, || {
                let _local = shared.clone();
                p.passivate();
            });
        });
    }
    sim.run_until(1.0)?;
    assert_eq!(Rc::strong_count(&shared), 401);
    sim.shutdown()?;
    assert_eq!(Rc::strong_count(&shared), 1);
    Ok(())
}

#[test]
fn only_an_empty_calendar_terminates_the_simulation() -> Result<()> {
    let mut sim = ticking();
    assert_eq!(sim.simulation_state(), SimulationState::NotStarted);
    assert_eq!(sim.run_until(50.0)?, Halt::Reached);
    assert_eq!((sim.simulation_state(), sim.now()), (SimulationState::InProgress, 50.0));
    let idle = sim.create("idle", |_| {});
    assert!(!sim.step()?);
    assert_eq!((sim.simulation_state(), sim.now()), (SimulationState::Terminated, 50.0));
    assert!(matches!(sim.activate_now(idle), Err(Error::Terminated)));
    assert_eq!(sim.run()?, Halt::Exhausted);
    Ok(())
}

#[test]
fn run_calls_stop_where_they_are_told() -> Result<()> {
    let mut sim = ticking();
    sim.run_steps(3)?;
    assert_eq!((sim.now(), sim.steps()), (2.0, 3));
    sim.run_until(5.0)?;
    assert_eq!((sim.now(), sim.steps()), (5.0, 5));
    sim.run_through(5.0)?;
    assert_eq!((sim.now(), sim.steps()), (5.0, 6));
    assert!(matches!(sim.run_until(4.0), Err(Error::InvalidParameter { .. })));
    assert!(matches!(sim.run_until(f64::NAN), Err(Error::InvalidParameter { .. })));
    Ok(())
}

#[test]
fn running_through_a_time_includes_what_is_caused_at_it() -> Result<()> {
    let (mut sim, log) = simulation();
    at(&sim, 2.0, move |p| {
        p.reactivate();
        p.spawn("child", move |p| log.note(p, "child"));
        p.hold(1e-9);
        log.note(p, "too late");
    });
    sim.run_through(2.0)?;
    log.assert(&sim, &[(2.0, "child")]);
    Ok(())
}

#[test]
fn a_model_can_stop_the_run_and_be_continued() -> Result<()> {
    let (mut sim, log) = simulation();
    at(&sim, 3.0, move |p| {
        p.stop();
        log.note(p, "finishes its step");
        p.hold(1.0);
        log.note(p, "goes on");
    });
    assert_eq!((sim.run_until(10.0)?, sim.now()), (Halt::Stopped, 3.0));
    log.assert(&sim, &[(3.0, "finishes its step")]);
    assert_eq!(sim.run()?, Halt::Exhausted);
    log.assert(&sim, &[(3.0, "finishes its step"), (4.0, "goes on")]);
    Ok(())
}

#[test]
fn cutting_a_run_changes_nothing() -> Result<()> {
    let report_after = |cut: fn(&mut Simulation) -> Result<Halt>| {
        let mut sim = Simulation::new(1);
        let desk = sim.resource("desk", 1);
        let service = sim.stream("service", whole_times());
        desk.add_breakdowns(&sim, Breakdowns::after(Constant::new(7.0)).repair(Constant::new(1.0)));
        Source::gaps("guest", whole_times())
            .start(&sim, move |p| drop(desk.job(service).timeout(3.0).wait(p)));
        while sim.now() < 400.0 {
            cut(&mut sim)?;
            sim.report();
        }
        sim.run_until(500.0)?;
        Result::<_>::Ok((sim.steps(), format!("{:?}", sim.report().measures().collect::<Vec<_>>())))
    };
    let whole = report_after(|sim| sim.run_until(500.0))?;
    assert_eq!(report_after(|sim| sim.run_steps(1))?, whole);
    assert_eq!(report_after(|sim| sim.run_until(sim.now() + 1.0))?, whole);
    assert_eq!(report_after(|sim| sim.run_through(sim.now() + 2.5))?, whole);
    Ok(())
}

#[test]
fn background_processes_do_not_keep_a_run_going() -> Result<()> {
    let mut sim = ticking();
    sim.spawn_background("weather", |p| {
        loop {
            p.hold(0.75);
        }
    });
    assert_eq!((sim.run()?, sim.now()), (Halt::Exhausted, 10.0));
    Ok(())
}

#[test]
fn shutdown_ends_every_process_and_wakes_nobody() -> Result<()> {
    let (mut sim, log) = simulation();
    let desk = sim.resource("desk", 1);
    let processes = [("holder", 0.0), ("waiter", 0.0), ("late", 9.0)]
        .map(|(name, time)| log.user(&sim, name, time, desk.request(), 5.0));
    sim.run_until(1.0)?;
    sim.shutdown()?;
    assert_eq!(processes.map(|process| sim.state(process)), [ProcessState::Terminated; 3]);
    assert_eq!((sim.simulation_state(), sim.step()?), (SimulationState::Terminated, false));
    log.assert(&sim, &[(0.0, "holder")]);
    assert_eq!(desk.waits(&sim).count(), 1);
    Ok(())
}

#[test]
fn output_goes_to_the_sink() -> Result<()> {
    let mut sim = Simulation::new(1);
    let written = Rc::new(RefCell::new(Vec::new()));
    let sink = written.clone();
    sim.set_output(move |channel, text| sink.borrow_mut().push((channel, text.to_owned())));
    sim.message_no_newline("a");
    sim.spawn("speaker", |p| {
        p.message(1.5);
        p.error("oh");
    });
    sim.run()?;
    let expected = [(Channel::Message, "a"), (Channel::Message, "1.5\n"), (Channel::Error, "oh\n")];
    assert_eq!(*written.borrow(), expected.map(|(channel, text)| (channel, text.to_owned())));
    Ok(())
}

#[test]
fn a_failure_names_its_place_and_the_run_can_go_on() -> Result<()> {
    let bodies: [fn(&mut Process) -> Result<()>; 3] = [
        |_| panic!("jammed"),
        |_| Err(Error::model("jammed")),
        |p| jsim::fail(Error::model(format!("jammed at {}", p.now()))),
    ];
    for body in bodies {
        let mut sim = Simulation::new(77);
        let desk = sim.resource("desk", 1);
        sim.spawn_task("clerk", move |p| {
            desk.acquire(p);
            p.hold(2.5);
            body(p)
        });
        sim.spawn("next", move |p| desk.serve(p, 1.0));
        let text = sim.run().unwrap_err().to_string();
        for part in ["clerk #0", "time 2.5", "seed 77", file!(), "jammed"] {
            assert!(text.contains(part), "{text:?} lacks {part:?}");
        }
        sim.run()?;
        assert_eq!(sim.now(), 3.5);
    }
    Ok(())
}

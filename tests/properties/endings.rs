//! When `run` ends, and when it reports a deadlock, against what happens if the run goes on.

use jsim::{Error, prelude::*};
use proptest::prelude::*;

use crate::{
    history::same,
    model::{driver::Run, number, whole},
    program::{
        Program, Start, Want,
        generate::{Family::*, any_program, programs},
    },
    runner::check,
};

/// Far more than any program needs. Work that restarts after each breakdown never ends.
const MOST_STEPS: u64 = 1_000;

/// Without calls from outside, and with no background work but rosters and breakdowns.
fn left_alone(mut program: Program) -> Program {
    program.outside.clear();
    program
        .scripts
        .iter_mut()
        .filter(|script| script.start == Start::Background)
        .for_each(|script| script.start = Start::Now);
    program
}

/// Runs at most `stride` steps a call, until nothing is left. Says whether it got there.
fn run_out(run: &mut Run, stride: u64) -> bool {
    while run.sim.steps() < MOST_STEPS {
        let (before, count) = (run.sim.steps(), stride.min(MOST_STEPS - run.sim.steps()));
        match run.sim.run_steps(count) {
            Ok(Halt::Exhausted) => return true,
            // A deadlock is reported in place of a stop too, so only a second idle call tells.
            Err(Error::Deadlock(_)) if run.sim.steps() == before => {
                let again = run.sim.run_steps(count);
                if !run.note(again) && run.sim.steps() == before {
                    return true;
                }
            }
            result => drop(run.note(result)),
        }
    }
    run.flush();
    false
}

#[test]
fn a_run_ends_at_the_same_step_however_it_is_cut() {
    check((any_program(), 1..4u64, prop::option::of(any::<u64>())), |(program, stride, shuffle)| {
        let [mut whole, mut cut] = [(); 2].map(|()| Run::new(&program, shuffle));
        prop_assert_eq!(run_out(&mut cut, stride), run_out(&mut whole, u64::MAX));
        cut.history().must_equal(&whole.history())
    });
}

#[test]
fn a_run_ends_only_when_no_process_would_ever_go_on() {
    let programs = programs(&[
        &[Resources, Outages],
        &[Services, Outages],
        &[Resources, JointClaims, Outages],
        &[Resources, Services, Outages, Scheduling, Joins],
    ]);
    check(programs.prop_map(left_alone), |program| {
        let mut run = Run::new(&program, None);
        if !run_out(&mut run, u64::MAX) {
            return Ok(());
        }
        let longer = Run::new(&Program { horizon: whole(run.sim.now()) + 200, ..program }, None).cut(&[]);
        same("event", &run.history().events, &longer.events)
    });
}

#[test]
fn nobody_in_a_reported_deadlock_ever_goes_on() {
    let programs = programs(&[
        &[Resources],
        &[Resources, Joins],
        &[Resources, JointClaims, Services, Outages],
        &[Resources, Services, Outages, Scheduling, Joins, Stores],
    ]);
    check(programs.prop_map(left_alone), |program| {
        let mut stuck = Vec::new();
        let history = Run::new(&program, None).stepped(|run, view| {
            let reported = run.sim.deadlock().into_iter().flat_map(|deadlock| deadlock.stuck);
            stuck.extend(reported.map(|process| (number(process), view.step)));
        });
        for (process, step) in stuck {
            let later =
                history.events.iter().find(|event| event.process == Some(process) && event.step > step);
            prop_assert!(later.is_none(), "{later:?}, though it was stuck at step {step}");
        }
        Ok(())
    });
}

#[test]
fn processes_that_wait_only_for_each_other_are_reported() {
    check(
        programs(&[&[Resources], &[Resources, Joins], &[Resources, JointClaims, Joins]]).prop_map(left_alone),
        |program| {
            let mut run = Run::new(&program, None);
            prop_assert!(run_out(&mut run, u64::MAX));
            let fits = |want: &Want| {
                want.claims()
                    .iter()
                    .all(|claim| claim.units <= program.setup.resources[claim.resource].capacity)
            };
            let ledger = run.model.ledger.borrow();
            let left = run.sim.processes();
            if left.iter().all(|&process| ledger.waits[&number(process)].wants.iter().all(fits)) {
                let is_deadlocked = run.sim.simulation_state() != jsim::SimulationState::Terminated;
                prop_assert_eq!(is_deadlocked, !left.is_empty(), "{:?}", run.sim.waiting());
            }
            Ok(())
        },
    );
}

/// Two holders keep the third process out for more than a cycle, and end between shifts.
#[test]
fn a_run_waits_for_the_shift_after_a_release() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let desk =
        Resource::builder("desk", 0).roster(Roster::periods(1.0, [2, 0, 0]).repeating_every(3.0)).build(&sim);
    let [.., last] = [10.5, 10.5, 1.0].map(|work| sim.spawn("customer", move |p| desk.serve(p, work)));
    sim.run()?;
    assert_eq!((sim.state(last), sim.now()), (ProcessState::Terminated, 13.0));
    Ok(())
}

/// When a joint claim of `parts`, made at time 0, is met; and when the run ends.
fn joint_start_and_end(mut sim: Simulation, parts: [Resource; 2]) -> jsim::Result<(Option<f64>, f64)> {
    let operation = sim.spawn_task("operation", move |p| {
        claim_all(parts.map(Resource::request)).wait(p)?;
        Ok(p.now())
    });
    sim.run()?;
    Ok((operation.take_result(), sim.now()))
}

/// A resource of one unit that is there from `from` until one later, in each `cycle`.
fn on_shift(sim: &Simulation, from: f64, cycle: f64) -> Resource {
    let roster = Roster::new([(from, 1), (from + 1.0, 0)]).repeating_every(cycle);
    Resource::builder("shift", 0).roster(roster).build(sim)
}

#[test]
fn a_joint_claim_waits_for_the_shift_after_its_other_part_comes_free() -> jsim::Result<()> {
    let held = |sim: &Simulation| {
        let theatre = sim.resource("theatre", 1);
        sim.spawn("earlier", move |p| theatre.serve(p, 20.0));
        theatre
    };
    let opens =
        |sim: &Simulation| Resource::builder("theatre", 0).roster(Roster::new([(20.0, 1)])).build(sim);
    let repaired = |sim: &Simulation| {
        let theatre = sim.resource("theatre", 1);
        theatre.add_breakdowns(sim, Breakdowns::after(Constant::new(1.5)).repair(Constant::new(19.5)));
        theatre
    };
    for theatre in [held, opens, repaired] as [fn(&Simulation) -> Resource; _] {
        let sim = Simulation::new(1);
        let parts = [on_shift(&sim, 2.0, 4.0), theatre(&sim)];
        assert_eq!(joint_start_and_end(sim, parts)?, (Some(22.0), 22.0));
    }
    Ok(())
}

#[test]
fn a_joint_claim_waits_for_shifts_that_seldom_meet() -> jsim::Result<()> {
    let sim = Simulation::new(1);
    let parts = [on_shift(&sim, 0.0, 10.0), on_shift(&sim, 4.5, 14.0)];
    assert_eq!(joint_start_and_end(sim, parts)?, (Some(60.5), 60.5));
    Ok(())
}

#[test]
fn a_run_ends_though_a_joint_claim_is_never_met() -> jsim::Result<()> {
    let sim = Simulation::new(1);
    let parts = [on_shift(&sim, 0.0, 4.0), on_shift(&sim, 2.0, 8.0)];
    let (start, end) = joint_start_and_end(sim, parts)?;
    assert!(start.is_none() && end <= 16.0, "{start:?} {end}");

    // The shifts touch, but each time the one has ended when the other begins.
    let sim = Simulation::new(1);
    let closes = Roster::new([(0.5, 1), (2.0, 0)]).repeating_every(4.0);
    let opens = Roster::new([(1.0, 0), (2.0, 1), (3.0, 0)]).repeating_every(4.0);
    let parts = [closes, opens].map(|roster| Resource::builder("shift", 0).roster(roster).build(&sim));
    assert_eq!(joint_start_and_end(sim, parts)?.0, None);
    Ok(())
}

//! Small scripted models, and a log of what happened in them.

use jsim::prelude::*;

/// What happened, and when.
#[derive(Clone, Copy)]
pub struct Log(Shared<Vec<(f64, String)>>);

/// An empty simulation and its log.
pub fn simulation() -> (Simulation, Log) {
    let sim = Simulation::new(1);
    let log = Log(sim.shared("log", Vec::new()));
    (sim, log)
}

impl Log {
    pub fn note(self, world: &World, what: impl ToString) {
        self.0.with(world, |entries| entries.push((world.now(), what.to_string())));
    }

    #[track_caller]
    pub fn assert(self, world: &World, expected: &[(f64, &str)]) {
        let entries = self.0.get(world);
        assert_eq!(entries.iter().map(|(time, what)| (*time, &**what)).collect::<Vec<_>>(), expected);
    }

    /// A process that acquires `claim` at `time`, notes its name, and ends after `duration`.
    pub fn user(
        self,
        world: &World,
        name: &'static str,
        time: f64,
        claim: jsim::Claim,
        duration: f64,
    ) -> ProcessId {
        at(world, time, move |p| match claim.wait(p) {
            Ok(_) => {
                self.note(p, name);
                p.hold(duration);
            }
            Err(missed) => self.note(p, format!("{name} {}", missed.reason)),
        })
    }

    /// A process that hands in `job` at `time`, and notes its name when that is done.
    pub fn job(self, world: &World, name: &'static str, time: f64, job: jsim::Job<f64>) -> ProcessId {
        at(world, time, move |p| match job.wait(p) {
            Ok(_) => self.note(p, name),
            Err(missed) => self.note(p, format!("{name} {}, {:?} left", missed.reason, missed.remaining)),
        })
    }
}

/// A process that starts at `time`.
pub fn at(world: &World, time: f64, body: impl FnOnce(&mut Process) + 'static) -> ProcessId {
    let process = world.create("script", body);
    world.activate(process, time).unwrap();
    process
}

/// Calls `first` and then `second`, or the other way round.
pub fn in_order(swapped: bool, first: impl FnOnce(), second: impl FnOnce()) {
    if swapped {
        second();
        first();
    } else {
        first();
        second();
    }
}

/// How the one process of a simulation fails.
#[track_caller]
pub fn failure_of(body: impl FnOnce(&mut Process) + 'static) -> jsim::Failure {
    let mut sim = Simulation::new(1);
    sim.spawn("culprit", body);
    match sim.run() {
        Err(jsim::Error::Failed(failure)) => *failure,
        other => panic!("expected a failure, but got {other:?}"),
    }
}

#[track_caller]
pub fn assert_figures(world: &World, expected: &[(&str, f64)]) {
    let report = world.report();
    for &(name, expected) in expected {
        let value = report.value(name);
        assert!(
            value.is_some_and(|value| (value - expected).abs() < 1e-12),
            "{name} is {value:?}, not {expected}"
        );
    }
}

//! Actions, processing modules and over-scheduling.

mod actions;
mod allocation;
mod modules;
mod over_scheduling;
#[path = "../support/panics.rs"]
mod panics;

use jsim::{Error, Failure, prelude::*};

/// Records what happened when, as `what@time`.
#[derive(Clone, Copy)]
struct Log(Shared<Vec<String>>);

impl Log {
    fn new(world: &World) -> Self {
        Self(world.shared("log", Vec::new()))
    }

    fn note(self, world: &World, what: impl std::fmt::Display) {
        self.0.with(world, |log| log.push(format!("{what}@{}", world.now())));
    }

    fn noting(self, what: &'static str) -> impl Fn(&World) + Copy {
        move |world| self.note(world, what)
    }

    fn text(self, world: &World) -> String {
        self.0.read(world, |log| log.join(" "))
    }
}

#[track_caller]
fn failure<T: std::fmt::Debug>(result: jsim::Result<T>) -> Failure {
    match result {
        Err(Error::Failed(failure)) => *failure,
        other => panic!("expected a failure, got {other:?}"),
    }
}

fn with_log() -> (Simulation, Log) {
    let sim = Simulation::new(1);
    let log = Log::new(&sim);
    (sim, log)
}

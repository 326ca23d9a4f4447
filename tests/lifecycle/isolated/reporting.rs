//! A logger, a panic payload or an error that panics while a failure is reported.

use std::{fmt, panic::panic_any};

use jsim::{Error, prelude::*};

use super::{isolate, isolate_after};
use crate::support::*;

/// A logger that calls its function with each message.
struct Logger(fn(String));

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0(record.args().to_string());
    }

    fn flush(&self) {}
}

/// Its destructor panics with another one.
struct RecursivePayload;

impl Drop for RecursivePayload {
    fn drop(&mut self) {
        panic_any(Self);
    }
}

#[derive(Debug)]
struct PanickingError;

impl fmt::Display for PanickingError {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("in Display")
    }
}

impl Drop for PanickingError {
    fn drop(&mut self) {
        panic!("in the error's destructor");
    }
}

impl std::error::Error for PanickingError {}

#[track_caller]
fn run_with_logger(logger: &'static Logger, program: fn(Simulation)) -> String {
    let ended = isolate_after("export RUST_BACKTRACE=0", || {
        log::set_logger(logger).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        program(Simulation::new(1));
    });
    ended.assert_finished();
    ended.stderr
}

/// Fails in each way, twice so that the fibers are reused, and checks that no failure is lost.
fn report_each_kind_of_failure(mut sim: Simulation) {
    for _ in 0..2 {
        sim.spawn("panicker", |_| panic!("original panic"));
        let owned = String::from("owner's panic");
        sim.spawn("owner", move |_| panic!("{owned}"));
        sim.spawn("mistaken", |p| p.hold(-1.0));
        sim.spawn_task("returner", |_| Err::<(), _>(Error::model("returned error")));
        sim.spawn("thrower", |_| panic_any(RecursivePayload));
        sim.schedule_in(0.0, |_| panic!("action's panic"));
        for (message, code) in [
            ("original panic", "panicker"),
            ("owner's panic", "{owned}"),
            ("but is -1", "mistaken"),
            ("returned error", "returner"),
            ("not text", "thrower"),
            ("action's panic", "schedule_in"),
        ] {
            let failure = failure(sim.run());
            assert_says(&failure, message);
            assert_points_at(&failure.line, code);
        }
    }
    assert_usable(&mut sim);
    assert_eq!(sim.run().unwrap(), Halt::Exhausted);
    assert_eq!(sim.simulation_state(), jsim::SimulationState::Terminated);
}

#[test]
fn a_panicking_logger_loses_no_failure() {
    let stderr = run_with_logger(&Logger(|_| panic!("in the logger")), report_each_kind_of_failure);
    assert_says(stderr, "in the logger");
}

#[test]
fn the_payload_of_the_loggers_panic_may_panic_too() {
    run_with_logger(&Logger(|_| panic_any(RecursivePayload)), report_each_kind_of_failure);
}

#[test]
fn a_panicking_display_loses_no_failure() {
    let stderr = run_with_logger(&Logger(drop), |mut sim| {
        sim.spawn_task("returner", |_| Err::<(), _>(Error::model(PanickingError)));
        sim.spawn("failer", |_| jsim::fail(Error::model(PanickingError)));
        for _ in 0..2 {
            let failure = std::mem::ManuallyDrop::new(failure(sim.run()));
            assert!(matches!(&failure.error, Error::Model(error, _) if error.is::<PanickingError>()));
        }
        assert_usable(&mut sim);
    });
    assert_says(stderr, "in Display");
}

#[test]
fn dropping_a_simulation_does_not_panic_for_its_unreturned_errors() {
    let stderr = run_with_logger(&Logger(drop), |sim| {
        (0..3).for_each(|_| sim.raise(Error::model(PanickingError)));
    });
    assert_eq!(stderr.matches("in the error's destructor").count(), 3);
}

#[test]
fn a_suppressed_panic_does_not_supply_the_line_of_a_later_failure() {
    let program = || {
        let mut sim = Simulation::new(1);
        sim.spawn("thrower", |_| panic_any(RecursivePayload));
        sim.spawn("resumer", |_| std::panic::resume_unwind(Box::new("no hook")));
        assert_points_at(&failure(sim.run()).line, "thrower");
        assert_points_at(&failure(sim.run()).line, "resumer");
    };
    isolate(program).assert_finished();
}

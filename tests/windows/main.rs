//! What counts in a window, and the runs that an experiment refuses.
#![cfg(feature = "experiment")]

mod circular_waits;
mod counting;
mod refusals;
mod styles;

use jsim::experiment::{Experiment, Results};
use jsim::{Report, Simulation};

type Model = fn(&mut Simulation);

/// An experiment of one replication.
fn create_experiment(model: impl Fn(&mut Simulation) + Send + Sync + 'static) -> Experiment<NoParameters> {
    let build = move |sim: &mut Simulation, _: &NoParameters| {
        model(sim);
        Ok(())
    };
    Experiment::new(build, NoParameters {}).replications(1)
}

#[derive(Clone, PartialEq, serde::Serialize, serde::Deserialize)]
struct NoParameters {}

#[track_caller]
fn run_complete(experiment: Experiment<NoParameters>) -> Results {
    let results = experiment.run().unwrap();
    assert_eq!(results.failures(), []);
    results
}

#[track_caller]
fn get_value(results: &Results, measure: &str) -> f64 {
    results.values("base", measure).unwrap()[0].unwrap()
}

#[track_caller]
fn assert_refused(experiment: Experiment<NoParameters>, expected_parts: &[&str]) {
    let results = experiment.run().unwrap();
    let message = &results.failures().first().expect("the replication should fail").message;
    for part in expected_parts {
        assert!(message.contains(part), "expected {part:?} in: {message}");
    }
}

#[track_caller]
fn assert_close(report: &Report, measure: &str, expected: f64) {
    let actual = report.value(measure).unwrap();
    assert!(
        (actual - expected).abs() <= 1e-12 * expected.abs(),
        "{measure} is {actual}, expected {expected}"
    );
}

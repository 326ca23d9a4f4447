//! `Evaluator`: replications for parameters that the caller chooses.

mod study;

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use jsim::experiment::{Evaluation, Monitor};
use jsim::prelude::*;
use study::model::{Shop, shop};

fn create_shop(tellers: u32) -> Shop {
    Shop { tellers, ..Shop::default() }
}

/// The table and every value, in full precision.
fn export(evaluation: &Evaluation<Shop>) -> String {
    let mut csv = Vec::new();
    evaluation.results().write_csv(&mut csv).unwrap();
    evaluation.results().write_summary(&mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

/// Interrupts when its function returns true.
struct Interrupter<F>(F);

impl<F: Fn() -> bool> Monitor for Interrupter<F> {
    fn interrupted(&self) -> bool {
        self.0()
    }
}

#[test]
fn values_and_estimates_are_those_of_a_study_on_any_thread_count() {
    let create_experiment = || shop().seed(9).shuffle_ties().confidence(0.9);
    let expected = create_experiment().replications(12).run().unwrap();
    for thread_count in [1, 3] {
        let evaluator = create_experiment().threads(thread_count).evaluator().unwrap();
        let evaluations = evaluator.evaluate_all(&[2, 3].map(create_shop), 0..12, &()).unwrap();
        for (evaluation, scenario) in evaluations.iter().zip(["base", "one more"]) {
            for measure in ["cost", "mean stay", "stay.p95", "tellers.utilisation"] {
                assert_eq!(evaluation.values(measure).unwrap(), expected.values(scenario, measure).unwrap());
                assert_eq!(
                    evaluation.estimate(measure).unwrap(),
                    expected.estimate(scenario, measure).unwrap()
                );
            }
        }
        let difference = evaluations[1].difference_from(&evaluations[0], "cost").unwrap();
        assert_eq!(difference.estimate, expected.difference("one more", "cost").unwrap().estimate);
        assert_eq!([evaluations[0].name(), evaluations[1].name()], ["base", "tellers=3"]);
    }
}

#[test]
fn a_later_range_has_the_values_of_those_replication_numbers() {
    let expected = shop().replications(9).run().unwrap().values("base", "cost").unwrap();
    let evaluation = shop().evaluator().unwrap().evaluate(&Shop::default(), 5..9).unwrap();
    assert_eq!(evaluation.replications(), 5..9);
    assert_eq!(evaluation.values("cost").unwrap(), expected[5..]);
}

#[test]
fn extending_runs_only_the_missing_replications_and_equals_one_call() {
    struct ProgressRecorder(Cell<(u64, u64)>);
    impl Monitor for ProgressRecorder {
        fn progress(&self, done: u64, total: u64) {
            self.0.set((done, total));
        }
    }
    let evaluator = shop().threads(2).evaluator().unwrap();
    let mut evaluations = [(2, 3..3), (3, 3..8), (4, 0..12)]
        .map(|(tellers, replications)| evaluator.evaluate(&create_shop(tellers), replications).unwrap());
    let recorder = ProgressRecorder(Cell::default());
    evaluator.extend(&mut evaluations, 10, &recorder).unwrap();
    assert_eq!(recorder.0.get(), (9, 9));
    for (evaluation, replications) in evaluations.iter().zip([3..10, 3..10, 0..12]) {
        assert!(!evaluation.is_interrupted());
        assert_eq!(
            export(evaluation),
            export(&evaluator.evaluate(evaluation.parameters(), replications).unwrap())
        );
    }
}

#[test]
fn failures_are_reported_with_their_parameters() {
    let parameter_sets = [
        Shop { panics_in: Some(2), ..Shop::default() },
        Shop { service: -1.0, ..Shop::default() },
        create_shop(3),
    ];
    let evaluations = shop().evaluator().unwrap().evaluate_all(&parameter_sets, 1..4, &()).unwrap();
    let [failure] = evaluations[0].failures() else { panic!("{:?}", evaluations[0].failures()) };
    assert_eq!((failure.scenario.as_str(), failure.replication), ("panics_in=2", 2));
    assert!(failure.message.contains("the roof fell in"), "{failure}");
    let is_defined: Vec<_> = evaluations[0].values("cost").unwrap().iter().map(Option::is_some).collect();
    assert_eq!(is_defined, [true, false, true]);
    assert_eq!(evaluations[1].failures().len(), 3);
    assert!(evaluations[2].results().is_complete());
}

#[test]
fn parameter_sets_share_threads_that_live_across_calls() {
    let (thread_ids, barrier) = (Arc::new(Mutex::new(HashSet::new())), Barrier::new(2));
    let recorded_ids = thread_ids.clone();
    let model = move |_: &mut Simulation, &is_paired: &bool| {
        recorded_ids.lock().unwrap().insert(thread::current().id());
        if is_paired {
            barrier.wait();
        }
        Ok(())
    };
    let evaluator = Experiment::new(model, false).threads(2).evaluator().unwrap();
    for replication in 0..5 {
        evaluator.evaluate(&false, replication..replication + 1).unwrap();
        evaluator.evaluate_all(&[true, true], replication..replication + 1, &()).unwrap();
    }
    assert_eq!(thread_ids.lock().unwrap().len(), 2);
}

#[test]
fn an_interrupted_evaluation_resumes_while_its_only_worker_is_still_blocked() {
    let (is_blocked, barrier) = (Arc::new(AtomicBool::new(false)), Arc::new(Barrier::new(2)));
    let (model_is_blocked, model_barrier) = (is_blocked.clone(), barrier.clone());
    let model = move |sim: &mut Simulation, _: &()| {
        let replication = sim.replication_number();
        if replication == 3 && !model_is_blocked.swap(true, Ordering::SeqCst) {
            model_barrier.wait();
        }
        let number = sim.tally("number");
        sim.spawn("recorder", move |p| number.record(p, replication as f64));
        Ok(())
    };
    let evaluator = Experiment::new(model, ()).threads(1).evaluator().unwrap();
    let interrupter = Interrupter(|| is_blocked.load(Ordering::SeqCst));
    let mut evaluations = evaluator.evaluate_all([&()], 0..6, &interrupter).unwrap();
    assert!(evaluations[0].is_interrupted() && evaluations[0].replications().end <= 3);

    evaluator.extend(&mut evaluations, 6, &()).unwrap();
    barrier.wait();
    assert!(!evaluations[0].is_interrupted());
    assert_eq!(evaluations[0].values("number.mean").unwrap(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(Some));
}

#[test]
fn base_parameters_are_those_of_the_base_scenario() {
    let evaluator = shop().set("service", "1.25").compare_with("one more").evaluator().unwrap();
    assert_eq!(*evaluator.base_parameters(), Shop { service: 1.25, ..create_shop(3) });
}

#[test]
fn invalid_arguments_are_errors_that_name_the_cause() {
    let (evaluator, parameters) = (shop().evaluator().unwrap(), Shop::default());
    let [first, second] = [0..2, 2..4].map(|range| evaluator.evaluate(&parameters, range).unwrap());
    let reversed = std::ops::Range { start: 5, end: 2 };
    for (error, expected) in [
        (evaluator.evaluate(&parameters, reversed).unwrap_err(), "from 0 to 2, not 5"),
        (evaluator.evaluate(&parameters, 0..u64::MAX).unwrap_err(), "from 0 to 1000000000"),
        (first.difference_from(&second, "cost").unwrap_err(), "0..2 of `base` with replications 2..4"),
        (first.estimate("cots").unwrap_err(), "did you mean `cost`"),
        (shop().independent().evaluator().unwrap_err(), "common random numbers"),
        (shop().length(-1.0).evaluator().unwrap_err(), "length"),
        (shop().threads(0).evaluator().unwrap_err(), "number of threads"),
    ] {
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert!(evaluator.evaluate_all([], 0..1_000_000_000, &()).unwrap().is_empty());
}

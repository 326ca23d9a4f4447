//! The exact values come from the birth-death equations.

#[allow(dead_code)]
#[path = "../../examples/erlang_a.rs"]
mod example;

use jsim::experiment::Results;

use crate::{Check, run};

const CASES: [&str; 3] = ["50 agents", "45 agents", "10 agents"];

/// A measure, with its value and tolerance in each case.
const EXACT: [(&str, [(f64, f64); 3]); 6] = [
    ("delayed", [(0.467774, 0.0096), (0.786867, 0.0072), (0.54207, 0.012)]),
    ("abandoned", [(0.0309122, 0.0011), (0.0836025, 0.0020), (0.12511, 0.0040)]),
    ("wait_seconds", [(3.70947, 0.14), (10.0323, 0.24), (15.0132, 0.53)]),
    ("answered_in_10_s", [(0.832576, 0.0060), (0.517519, 0.0094), (0.556863, 0.0092)]),
    ("agents.queue.mean", [(2.96758, 0.11), (8.02584, 0.19), (1.2511, 0.044)]),
    ("agents.utilisation", [(0.930324, 0.0016), (0.977491, 0.00087), (0.87489, 0.0038)]),
];

fn assert_drained(results: &Results, case: &str) {
    let values = |measure| results.values(case, measure).unwrap().into_iter().map(Option::unwrap);
    let ended = values("agents.wait.count").zip(values("agents.timed_out.count"));
    assert!(values("call.arrivals").eq(ended.map(|(answered, abandoned)| answered + abandoned)), "{case}");
    assert!(values("agents.in_progress").all(|held| held == 0.0), "{case}");
    assert!(values("agents.unfinished.count").all(|queued| queued == 0.0), "{case}");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn all_cases_agree_with_the_exact_values_and_drain() {
    let results = run(example::experiment(), 200);
    CASES.into_iter().for_each(|case| assert_drained(&results, case));
    Check::all(&results, |check| {
        for (measure, targets) in EXACT {
            CASES.into_iter().zip(targets).for_each(|(case, target)| check.mean(case, measure, target));
        }
    });
}

#[test]
fn a_short_overloaded_run_drains() {
    assert_drained(&run(example::experiment().length(10.0).only_scenario("45 agents"), 3), "45 agents");
}

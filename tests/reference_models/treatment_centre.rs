//! The targets are the means of an independent SimPy 4.1.2 implementation.

#[allow(dead_code)]
#[path = "../../examples/treatment_centre.rs"]
mod example;

use crate::{Check, run};

const STAGES: [&str; 6] =
    ["triage", "registration", "examination", "minor_cubicle", "stabilisation", "trauma_cubicle"];

/// A value and its tolerance.
type Target = (f64, f64);

/// A measure, with its target under the published arrivals and under Poisson arrivals.
const BASE: [(&str, Target, Target); 16] = [
    ("patient.arrivals", (226.29, 2.0), (229.06, 1.9)),
    ("departures", (163.54, 1.1), (166.00, 1.1)),
    ("triage.wait.mean", (29.86, 2.2), (30.19, 2.3)),
    ("registration.wait.mean", (103.0, 3.1), (103.2, 3.1)),
    ("examination.wait.mean", (25.26, 1.1), (25.30, 1.1)),
    ("minor_cubicle.wait.mean", (133.5, 3.3), (134.6, 3.3)),
    ("stabilisation.wait.mean", (153.1, 9.6), (154.8, 9.6)),
    ("trauma_cubicle.wait.mean", (17.48, 1.7), (17.60, 1.7)),
    ("minor_stay.mean", (227.1, 3.1), (227.4, 3.0)),
    ("trauma_stay.mean", (291.4, 9.4), (293.2, 9.4)),
    ("triage.utilisation", (0.5940, 0.0072), (0.6015, 0.0071)),
    ("registration.utilisation", (0.8373, 0.0047), (0.8484, 0.0044)),
    ("examination.utilisation", (0.8453, 0.0034), (0.8572, 0.0030)),
    ("minor_cubicle.utilisation", (0.8635, 0.0041), (0.8770, 0.0035)),
    ("stabilisation.utilisation", (0.7721, 0.012), (0.7828, 0.012)),
    ("trauma_cubicle.utilisation", (0.4897, 0.013), (0.4969, 0.013)),
];

/// Each wait that a scenario can affect, with the targets for it and for its change from the base.
const CHANGES: [(&str, &str, Target, Target); 15] = [
    ("triage+1", "triage", (1.354, 0.20), (-30.9, 3.8)),
    ("triage+1", "registration", (132.3, 6.4), (27.6, 4.0)),
    ("triage+1", "examination", (25.43, 1.9), (0.87, 0.48)),
    ("triage+1", "minor_cubicle", (136.7, 5.6), (2.10, 0.81)),
    ("triage+1", "stabilisation", (169.1, 18.0), (19.9, 4.1)),
    ("triage+1", "trauma_cubicle", (16.9, 2.7), (0.54, 0.76)),
    ("exam+1", "examination", (0.1399, 0.016), (-24.42, 1.9)),
    ("exam+1", "minor_cubicle", (149.4, 5.6), (14.76, 1.4)),
    ("treat+1", "minor_cubicle", (2.191, 0.20), (-132.4, 5.6)),
    ("triage+exam", "triage", (1.354, 0.20), (-30.9, 3.8)),
    ("triage+exam", "registration", (132.3, 6.4), (27.6, 4.0)),
    ("triage+exam", "examination", (0.1433, 0.016), (-24.42, 1.9)),
    ("triage+exam", "minor_cubicle", (152.1, 5.6), (17.51, 1.7)),
    ("triage+exam", "stabilisation", (169.1, 18.0), (19.9, 4.1)),
    ("triage+exam", "trauma_cubicle", (16.9, 2.7), (0.54, 0.76)),
];

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn the_base_and_the_scenarios_agree_with_simpy() {
    Check::all(&run(example::experiment(), 2000), |check| {
        for (measure, target, _) in BASE {
            check.mean("base", measure, target);
        }
        for (scenario, stage, wait, change) in CHANGES {
            check.mean(scenario, &format!("{stage}.wait.mean"), wait);
            check.change(scenario, &format!("{stage}.wait.mean"), change);
        }
    });
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn poisson_arrivals_agree_with_simpy_and_their_exact_number() {
    let results = run(example::experiment().set("arrivals", "poisson").only_scenario("base"), 2000);
    Check::all(&results, |check| {
        for (measure, _, target) in BASE {
            check.mean("base", measure, target);
        }
        // The variance of a Poisson count is its mean.
        check.mean("base", "patient.arrivals", (229.5, 4.0 * (229.5_f64 / 2000.0).sqrt()));
    });
}

#[test]
fn waits_that_a_server_cannot_affect_are_the_same_in_every_replication() {
    let results = run(example::experiment(), if cfg!(debug_assertions) { 5 } else { 2000 });
    for scenario in ["triage+1", "exam+1", "treat+1", "triage+exam"] {
        for stage in STAGES {
            let waits = |scenario| results.values(scenario, &format!("{stage}.wait.mean")).unwrap();
            let affected = CHANGES.iter().any(|change| (change.0, change.1) == (scenario, stage));
            assert_eq!(waits(scenario) != waits("base"), affected, "{scenario}: {stage}");
        }
    }
}

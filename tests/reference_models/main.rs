//! Holds the five reference models in `examples` to exact, published and independently simulated
//! figures. A tolerance is four standard errors, so a correct model misses one about once in 15,000 seeds.
//!
//! The long tests run only in a release build: `cargo test --release --test reference_models`.
//! The seed is 1, or `JSIM_SEED`. With `-- --nocapture`, every figure is printed.

mod call_centre;
mod erlang_a;
mod inventory;
mod machine_shop;
mod treatment_centre;

use jsim::experiment::{Estimate, Experiment, Parameters, Results};

fn run<P: Parameters>(experiment: Experiment<P>, replications: u64) -> Results {
    let seed = std::env::var("JSIM_SEED")
        .map_or(1, |seed| seed.trim().parse().expect("JSIM_SEED is a whole number"));
    let results = experiment.seed(seed).replications(replications).run().unwrap();
    assert!(results.is_complete(), "{results}");
    results
}

/// Compares figures with their targets, and fails at the end with all that were off.
struct Check<'a> {
    results: &'a Results,
    misses: Vec<String>,
}

impl Check<'_> {
    fn all(results: &Results, checks: impl FnOnce(&mut Check)) {
        let mut check = Check { results, misses: Vec::new() };
        checks(&mut check);
        assert!(check.misses.is_empty(), "outside the tolerance:\n{}", check.misses.join("\n"));
    }

    fn mean(&mut self, scenario: &str, measure: &str, target: (f64, f64)) {
        let estimate = self.results.estimate(scenario, measure).unwrap();
        self.compare(format!("{scenario}: {measure}"), estimate, target);
    }

    /// Checks the paired difference from the base.
    fn change(&mut self, scenario: &str, measure: &str, target: (f64, f64)) {
        let estimate = self.results.difference(scenario, measure).unwrap().estimate;
        self.compare(format!("{scenario}: change of {measure}"), estimate, target);
    }

    fn compare(&mut self, name: String, estimate: Estimate, (target, tolerance): (f64, f64)) {
        let mean = estimate.mean.unwrap_or(f64::NAN);
        let line = format!("{name} is {mean:.5}, against {target} ± {tolerance}");
        println!("{line}");
        if !(target - tolerance..=target + tolerance).contains(&mean) {
            self.misses.push(line);
        }
    }
}

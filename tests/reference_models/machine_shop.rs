//! The exact values are those of the finite-source M/D/1 queue.

#[allow(dead_code)]
#[path = "../../examples/machine_shop.rs"]
mod example;

use crate::{Check, run};

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn the_shop_agrees_with_the_exact_values() {
    Check::all(&run(example::experiment(), 1000), |check| {
        check.mean("base", "parts_per_machine", (3310.29, 5.6));
        check.mean("base", "availability", (0.821003, 0.0014));
        check.mean("base", "repairs", (1103.43, 2.9));
        check.mean("base", "minutes_down", (65.4066, 0.37));
        check.mean("base", "side_jobs", (240.572, 2.9));
    });
}

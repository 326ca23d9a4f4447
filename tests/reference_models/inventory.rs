//! The exact costs come from the Markov chain of the stock at successive reviews, and the replayed
//! ones from an independent SimPy 4.1.2 implementation.

#[allow(dead_code)]
#[path = "../../examples/inventory.rs"]
mod example;

use std::sync::{Arc, Mutex};

use jsim::{
    World,
    rand::{TryRng, distr::StandardUniform, rand_core::utils},
    rand_distr::Distribution,
};

use crate::{Check, run};

const PARTS: [&str; 3] = ["cost.ordering", "cost.holding", "cost.shortage"];

/// A policy, its total cost with a tolerance, and the parts of that.
const EXACT: [(&str, (f64, f64), [f64; 3]); 9] = [
    ("20-40", (125.125, 0.54), [97.6848, 9.1233, 18.3167]),
    ("20-60", (118.944, 0.47), [88.5059, 17.5274, 12.9105]),
    ("20-80", (121.346, 0.42), [84.9145, 26.8845, 9.5472]),
    ("20-100", (126.937, 0.38), [82.9526, 36.4886, 7.4953]),
    ("40-60", (125.769, 0.34), [98.3597, 25.5342, 1.8755]),
    ("40-80", (125.467, 0.31), [89.1116, 34.9876, 1.3677]),
    ("40-100", (131.545, 0.29), [85.4918, 45.0234, 1.0297]),
    ("60-80", (143.913, 0.32), [98.9239, 44.9141, 0.0749]),
    ("60-100", (144.195, 0.28), [89.6503, 54.4904, 0.0540]),
];

const REPLAYED: [(&str, f64, [f64; 3]); 9] = [
    ("20-40", 126.6078, [99.2583, 9.2471, 18.1024]),
    ("20-60", 122.7422, [90.5167, 17.3933, 14.8323]),
    ("20-80", 123.8637, [87.3583, 26.2445, 10.2609]),
    ("20-100", 125.3202, [81.3667, 36.0037, 7.9498]),
    ("40-60", 126.3703, [98.4250, 25.9922, 1.9532]),
    ("40-80", 125.4603, [88.4000, 35.9159, 1.1443]),
    ("40-100", 132.3411, [84.6250, 46.4205, 1.2957]),
    ("60-80", 150.0246, [105.6917, 44.0204, 0.3126]),
    ("60-100", 143.1989, [89.0500, 53.9087, 0.2402]),
];

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release")]
fn costs_and_their_comparison_agree_with_the_exact_values() {
    let results = run(example::experiment(example::random_inputs), 1000);
    Check::all(&results, |check| {
        for (policy, total, parts) in EXACT {
            check.mean(policy, "cost.total", total);
            PARTS.into_iter().zip(parts).for_each(|(part, exact)| check.mean(policy, part, (exact, 0.4)));
        }
        check.change("20-80", "cost.total", (2.4024, 0.23));
    });

    let extra_cost = |policy| results.difference_from("20-60", policy, "cost.total").unwrap().estimate;
    for (policy, ..) in EXACT {
        assert!(policy == "20-60" || extra_cost(policy).mean.unwrap() > 0.0, "{policy} is cheaper");
    }
    let spread = extra_cost("20-80").std_dev.unwrap();
    assert!(spread < 2.5, "the paired difference has a standard deviation of {spread}");
}

/// Law and Kelton's generator. Its clones share one state, which outlives a simulation.
#[derive(Clone)]
struct Lehmer(Arc<Mutex<u64>>);

impl TryRng for Lehmer {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        let mut state = self.0.lock().unwrap();
        *state = 630_360_016 * *state % 2_147_483_647;
        Ok(*state as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

fn replayed_inputs(world: &World, generator: &Lehmer) -> example::Inputs {
    let stream = |name: &'static str, from_uniform: fn(f64) -> f64| {
        let values = StandardUniform.map(move |z: u32| from_uniform(f64::from(z >> 7 | 1) / 16_777_216.0));
        world.stream_with(name, generator.clone(), values)
    };
    example::Inputs {
        gap: stream("gap", |u| -0.1 * u.ln()),
        size: stream("size", |u| 1.0 + [0.167, 0.5, 0.833].partition_point(|&below| below <= u) as f64),
        lead_time: stream("lead time", |u| 0.5 + 0.5 * u),
    }
}

#[test]
fn the_books_generator_replays_every_policy() {
    let generator = Lehmer(Arc::new(Mutex::new(1_973_272_912)));
    for (policy, total, parts) in REPLAYED {
        let generator = generator.clone();
        let experiment = example::experiment(move |world| replayed_inputs(world, &generator));
        Check::all(&run(experiment.only_scenario(policy), 1), |check| {
            check.mean(policy, "cost.total", (total, 0.001));
            PARTS.into_iter().zip(parts).for_each(|(part, cost)| check.mean(policy, part, (cost, 0.001)));
        });
    }
}

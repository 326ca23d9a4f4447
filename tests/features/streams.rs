//! A stream depends on the seed, the replication, its name and its namesakes, and on nothing else.

use std::collections::HashSet;

use jsim::{
    prelude::*,
    rand::{Rng, RngExt, SeedableRng},
    rand_distr::{Binomial, Distribution, StandardUniform},
};
use rand_xoshiro::SplitMix64;

fn draws(world: &World, name: &'static str) -> Vec<u64> {
    let stream = world.stream(name, StandardUniform);
    (0..1_000).map(|_| stream.sample(world)).collect()
}

#[test]
fn other_streams_and_objects_do_not_disturb_a_stream() {
    let (plain, crowded) = (Simulation::new(5), Simulation::new(5));
    draws(&crowded, "other");
    crowded.resource("service", 1);
    Source::gaps("service", Exponential::mean(1.0)).start(&crowded, |_| {});
    for _namesake in 0..2 {
        assert_eq!(draws(&plain, "service"), draws(&crowded, "service"));
        draws(&crowded, "other");
    }
}

#[test]
fn no_two_streams_repeat_each_other() {
    let mut seen = HashSet::new();
    for (seed, replication) in [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (u64::MAX, u64::MAX)] {
        let sim = Simulation::replication(seed, replication);
        for name in ["", "a", "a", "a", "a1", "a#2", "b", "ab", "ba", "a\0"] {
            assert!(
                draws(&sim, name).into_iter().all(|draw| seen.insert(draw)),
                "{seed} {replication} {name:?}"
            );
        }
    }
}

#[test]
fn streams_with_similar_names_are_uncorrelated() {
    const DRAWS: u32 = 40_000;
    let sim = Simulation::new(1);
    let [a, others @ ..] = ["s1", "s1", "s2"].map(|name| sim.stream(name, Normal::new(0.0, 1.0)));
    let mut products = [0.0; 2];
    for _ in 0..DRAWS {
        let x = a.sample(&sim);
        products.iter_mut().zip(others).for_each(|(sum, other)| *sum += x * other.sample(&sim));
    }
    assert!(products.iter().all(|sum| sum.abs() < 4.0 * f64::from(DRAWS).sqrt()), "{products:?}");
}

#[test]
fn any_distribution_plugs_in() {
    struct Die;
    impl Distribution<u8> for Die {
        fn sample<R: Rng + ?Sized>(&self, generator: &mut R) -> u8 {
            generator.random_range(1..=6)
        }
    }
    let sim = Simulation::new(1);
    let (die, heads) = (sim.stream("die", Die), sim.stream("heads", Binomial::new(2, 0.5).unwrap()));
    assert_eq!((0..500).map(|_| die.sample(&sim)).collect::<HashSet<_>>(), (1..=6).collect());
    assert_eq!((0..500).map(|_| heads.sample(&sim)).collect::<HashSet<_>>(), (0..=2).collect());
}

#[test]
fn a_generator_of_the_models_own_decides_alone() {
    let sim = Simulation::new(1);
    let stream: Stream<u64> = sim.stream_with("stream", SplitMix64::seed_from_u64(9), StandardUniform);
    let generator = sim.generator_with("generator", SplitMix64::seed_from_u64(9));
    for expected in SplitMix64::seed_from_u64(9).random_iter::<u64>().take(100) {
        assert_eq!((stream.sample(&sim), generator.draw(&sim, StandardUniform)), (expected, expected));
    }
}

#[test]
fn the_distribution_can_be_given_at_each_draw() {
    let (fixed, varying) = (Simulation::new(1), Simulation::new(1));
    let (stream, generator) = (fixed.stream("x", Exponential::mean(1.0)), varying.generator("x"));
    for mean in [1.0, 2.0, 0.5, 8.0].repeat(30) {
        assert_eq!(generator.draw(&varying, Exponential::mean(mean)), mean * stream.sample(&fixed));
    }
}

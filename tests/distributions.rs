//! Distributions and rate tables against theory.

#[path = "support/panics.rs"]
mod panics;

use std::f64::consts::PI;

use jsim::random::*;
use jsim::stats::Summary;
use panics::assert_panics;
use rand::SeedableRng;
use rand_distr::Distribution;
use rand_xoshiro::Xoshiro256PlusPlus;

const DRAWS: usize = 100_000;
const INF: f64 = f64::INFINITY;

fn draws<T>(distribution: impl Distribution<T>) -> impl Iterator<Item = T> {
    distribution.sample_iter(Xoshiro256PlusPlus::seed_from_u64(1)).take(DRAWS)
}

/// Allows four standard errors on the mean and on the variance, and gives the summary.
#[track_caller]
fn check_moments(values: impl Iterator<Item = f64>, mean: f64, variance: f64) -> Summary {
    let values: Vec<f64> = values.collect();
    let summary: Summary = values.iter().collect();
    let squares: Summary = values.iter().map(|x| (x - mean).powi(2)).collect();
    for (sample, expected) in [(&summary, mean), (&squares, variance)] {
        let (actual, error) = (sample.mean().unwrap(), sample.std_error().unwrap());
        assert!((actual - expected).abs() <= 4.0 * error, "{actual} ± {error} is not {expected}");
    }
    summary
}

#[track_caller]
fn check_range(summary: Summary, min: f64, max: f64) {
    assert!(min <= summary.min().unwrap() && summary.max().unwrap() <= max, "{summary:?}");
}

#[track_caller]
fn check_constant<T: PartialEq>(distribution: impl Distribution<T>, value: T) {
    assert!(draws(distribution).take(2000).all(|x| x == value));
}

#[test]
fn unbounded_distributions_have_their_moments() {
    check_moments(draws(Exponential::mean(2.5)), 2.5, 6.25);
    check_moments(draws(Exponential::rate(4.0)), 0.25, 0.0625);
    check_moments(draws(Normal::new(-3.0, 2.0)), -3.0, 4.0);
    check_moments(draws(LogNormal::mean_std_dev(5.0, 3.0)), 5.0, 9.0);
    check_moments(draws(LogNormal::mu_sigma(1.0, 0.5)), 1.125f64.exp(), 0.25f64.exp_m1() * 2.25f64.exp());
    check_moments(draws(Gamma::mean_std_dev(2.0, 3.0)), 2.0, 9.0);
    check_moments(draws(Gamma::shape_scale(2.5, 3.0)), 7.5, 22.5);
    check_moments(draws(Gamma::shape_mean(4.0, 6.0)), 6.0, 9.0);
    check_moments(draws(Erlang::new(3, 6.0)), 6.0, 12.0);
    check_moments(draws(Weibull::shape_scale(2.0, 3.0)), 1.5 * PI.sqrt(), 9.0 * (1.0 - PI / 4.0));
}

#[test]
fn bounded_distributions_have_their_moments_and_range() {
    check_range(check_moments(draws(Uniform::new(-1.0, 5.0)), 2.0, 3.0), -1.0, 5.0);
    check_range(check_moments(draws(Triangular::new(1.0, 2.0, 6.0)), 3.0, 21.0 / 18.0), 1.0, 6.0);
    check_range(check_moments(draws(Triangular::new(0.0, 0.0, 3.0)), 1.0, 0.5), 0.0, 3.0);
    check_range(check_moments(draws(Pert::new(1.0, 2.0, 9.0)), 3.0, 12.0 / 7.0), 1.0, 9.0);
    check_range(check_moments(draws(Pert::new(0.0, 6.0, 6.0)), 5.0, 5.0 / 7.0), 0.0, 6.0);
    check_range(check_moments(draws(Empirical::resample([6.0, 1.0, 2.0])), 3.0, 14.0 / 3.0), 1.0, 6.0);
    check_range(
        check_moments(draws(Empirical::interpolate([6.0, 0.0, 2.0])), 8.0 / 3.0, 46.0 / 9.0),
        0.0,
        6.0,
    );
    assert!(draws(Empirical::resample([6.0, 1.0])).all(|x| x == 1.0 || x == 6.0));
}

#[test]
fn truncated_normals_are_right_in_the_middle_and_in_far_tails() {
    // The bounds, mean and variance of a truncated standard normal, from SciPy 1.17.1.
    for (low, high, mean, variance) in [
        (-1.0, 2.0, 0.229637179, 0.519762539),
        (0.0, INF, 0.797884561, 0.363380228),
        (-2.0, INF, 0.055247863, 0.886451948),
        (-0.1, 0.2, 0.049626125, 0.007477440),
        (0.5, 0.9, 0.690728338, 0.013211041),
        (3.0, 3.1, 3.047463109, 0.000829197),
        (3.0, 5.0, 3.282694380, 0.069797566),
        (8.0, INF, 8.121368112, 0.014324883),
        (40.0, INF, 40.024968847, 0.000622668),
    ] {
        for (low, high, mean) in [(low, high, mean), (-high, -low, -mean)] {
            let (min, max) = (10.0 + 2.0 * low, 10.0 + 2.0 * high);
            let values = draws(TruncatedNormal::new(10.0, 2.0, min, max));
            check_range(check_moments(values, 10.0 + 2.0 * mean, 4.0 * variance), min, max);
        }
    }
    // This far out, the excess over the bound is exponential.
    check_moments(draws(TruncatedNormal::at_least(-1e9, 1.0, 0.0)), 1e-9, 1e-18);
    check_moments(draws(TruncatedNormal::at_most(1e9, 1.0, 0.0)), -1e-9, 1e-18);
}

#[test]
fn discrete_distributions_have_their_moments() {
    for mean in [0.2, 7.0, 30.0, 1e6] {
        check_moments(draws(Poisson::mean(mean)).map(|count| count as f64), mean, mean);
    }
    check_moments(draws(Bernoulli::new(0.12)).map(f64::from), 0.12, 0.12 * 0.88);
    check_moments(draws(Choice::new([(0.0, 1.0), (1.0, 2.0), (4.0, 1.0)])), 1.5, 2.25);
    check_moments(draws(Choice::uniform([1.0, 2.0, 6.0])), 3.0, 14.0 / 3.0);
}

/// Gives the same bits for ever, to reach the very ends of a distribution.
struct Stuck(u64);

impl rand::TryRng for Stuck {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        Ok(self.0 as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        Ok(self.0)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        bytes.fill(self.0 as u8);
        Ok(())
    }
}

#[test]
fn the_most_extreme_draws_stay_in_range() {
    let just_under_one = Choice::new((0..12).map(|i| (i, if i == 0 || i == 11 { 0.0 } else { 0.1 })));
    for (bits, choice, measurement) in [(0, 1, 1.0), (u64::MAX, 10, 3.0)] {
        let rng = &mut Stuck(bits);
        assert!(Bernoulli::new(1.0).sample(rng) && !Bernoulli::new(0.0).sample(rng));
        assert_eq!(just_under_one.sample(rng), choice);
        assert_eq!(Empirical::resample([1.0, 2.0, 3.0]).sample(rng), measurement);
        assert!((1.0..=4.0).contains(&Empirical::interpolate([1.0, 2.0, 3.0, 4.0]).sample(rng)));
        assert!((0.1..=0.3).contains(&Uniform::new(0.1, 0.3).sample(rng)));
    }
}

#[test]
fn interpolation_keeps_the_mean_of_skewed_data() {
    // The second moment is (1/2 + 1 + 1 + (1 + 100 + 100²)/3 + 100²/2) / 4.
    check_moments(draws(Empirical::interpolate([1.0, 1.0, 1.0, 100.0])), 25.75, 2092.375 - 25.75 * 25.75);
}

#[test]
fn draws_match_rand_distr_up_to_rounding() {
    #[track_caller]
    fn compare(actual: impl Distribution<f64>, expected: impl Distribution<f64>) {
        for (actual, expected) in draws(actual).zip(draws(expected)) {
            assert!((actual - expected).abs() <= 1e-13 * expected.abs(), "{actual} is not {expected}");
        }
    }
    compare(Exponential::mean(1.0), rand_distr::Exp1);
    compare(Normal::new(0.0, 1.0), rand_distr::StandardNormal);
    for shape in [0.1, 0.5, 1.0, 1.5, 20.0] {
        compare(Gamma::shape_scale(shape, 1.0), rand_distr::Gamma::new(shape, 1.0).unwrap());
    }
    for mode in [0.0, 0.1, 0.5, 0.8, 1.0] {
        compare(Pert::new(0.0, mode, 1.0), rand_distr::Pert::new(0.0, 1.0).with_mode(mode).unwrap());
    }
}

/// Forces a ziggurat into its tail: the first word selects the base layer and its far end.
struct TailRng<'a> {
    is_first_word: bool,
    rng: &'a mut Xoshiro256PlusPlus,
}

impl rand::TryRng for TailRng<'_> {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        self.rng.try_next_u32()
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        if std::mem::take(&mut self.is_first_word) { Ok(!0xff) } else { self.rng.try_next_u64() }
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        self.rng.try_fill_bytes(bytes)
    }
}

fn hash_draws(values: impl Iterator<Item = f64>) -> u64 {
    values.fold(0, |hash: u64, value| (hash.rotate_left(5) ^ value.to_bits()).wrapping_mul(0x100_0000_01b3))
}

fn hash_tail_draws(distribution: impl Distribution<f64>) -> u64 {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let values = (0..10 * DRAWS).map(|_| distribution.sample(&mut TailRng { is_first_word: true, rng }));
    hash_draws(values.inspect(|&value| assert!(value > 3.6, "{value} is not in the tail")))
}

/// `proptest` enables `num-traits/std` in this program, as a dependency of a model can.
#[test]
fn draws_have_the_same_bits_without_fma_instructions() {
    const CHILD_VARIABLE: &str = "JSIM_TEST_PRINT_HASHES";
    let hashes = [
        ("exponential tail", hash_tail_draws(Exponential::mean(1.0))),
        ("normal tail", hash_tail_draws(Normal::new(0.0, 1.0))),
        ("small gamma", hash_draws(draws(Gamma::shape_scale(0.5, 1.0)))),
        ("erlang", hash_draws(draws(Erlang::new(3, 1.0)))),
        ("pert", hash_draws(draws(Pert::new(1.0, 2.0, 9.0)))),
        ("one-sided pert", hash_draws(draws(Pert::new(1.0, 1.0, 9.0)))),
        ("log-normal", hash_draws(draws(LogNormal::mean_std_dev(5.0, 3.0)))),
        ("weibull", hash_draws(draws(Weibull::shape_scale(1.7, 3.0)))),
        ("truncated normal", hash_draws(draws(TruncatedNormal::at_least(0.0, 1.0, 2.0)))),
        ("poisson", hash_draws(draws(Poisson::mean(30.0)).map(|count| count as f64))),
    ];
    let lines = hashes.map(|(name, hash)| format!("{name}: {hash:016x}"));
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        return println!("{}", lines.join("\n"));
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "draws_have_the_same_bits_without_fma_instructions", "--nocapture"])
        .envs([(CHILD_VARIABLE, "1"), ("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4")])
        .output()
        .unwrap();
    let output = String::from_utf8(child.stdout).unwrap();
    let differing: Vec<_> = lines.iter().filter(|line| !output.contains(*line)).collect();
    assert!(differing.is_empty(), "{differing:?} are not in:\n{output}");
}

#[test]
fn degenerate_parameters_give_the_constant() {
    check_constant(Constant::new(0.1), 0.1);
    check_constant(Exponential::mean(0.0), 0.0);
    check_constant(Uniform::new(0.1, 0.1), 0.1);
    check_constant(Triangular::new(0.1, 0.1, 0.1), 0.1);
    check_constant(Pert::new(0.1, 0.1, 0.1), 0.1);
    check_constant(Normal::new(0.1, 0.0), 0.1);
    check_constant(TruncatedNormal::at_least(0.1, 0.0, 0.0), 0.1);
    check_constant(TruncatedNormal::new(5.0, 1.0, 0.1, 0.1), 0.1);
    check_constant(LogNormal::mean_std_dev(0.1, 0.0), 0.1);
    check_constant(Gamma::mean_std_dev(0.1, 0.0), 0.1);
    check_constant(Gamma::mean_std_dev(0.0, 0.0), 0.0);
    check_constant(Poisson::mean(0.0), 0);
    check_constant(Empirical::interpolate([0.1]), 0.1);
}

#[test]
fn a_bad_parameter_is_named_with_its_value() {
    assert_panics("Exponential: mean must be finite and not negative, not -1.0", || Exponential::mean(-1.0));
    assert_panics("Exponential: rate must be finite and positive, not 0.0", || Exponential::rate(0.0));
    assert_panics("Uniform: max must be at least min (2.0), not 1.0", || Uniform::new(2.0, 1.0));
    assert_panics("Triangular: mode must be from min (1.0) to max (2.0)", || Triangular::new(1.0, 3.0, 2.0));
    assert_panics("Pert: max must be finite, not inf", || Pert::new(1.0, 3.0, INF));
    assert_panics("Normal: mean must be finite, not NaN", || Normal::new(f64::NAN, 1.0));
    assert_panics("TruncatedNormal: min", || TruncatedNormal::at_least(0.0, 1.0, f64::NAN));
    assert_panics("when std_dev is 0", || TruncatedNormal::at_least(0.0, 0.0, 1.0));
    assert_panics("LogNormal: mean must be finite and positive", || LogNormal::mean_std_dev(0.0, 1.0));
    assert_panics("Gamma: std_dev", || Gamma::mean_std_dev(1.0, -1.0));
    assert_panics("Erlang: phases", || Erlang::new(0, 1.0));
    assert_panics("Weibull: shape", || Weibull::shape_scale(0.0, 1.0));
    assert_panics("Poisson: mean", || Poisson::mean(-1.0));
    assert_panics("Bernoulli: probability must be from 0 to 1, not 12.0", || Bernoulli::new(12.0));
    assert_panics("Choice: each weight", || Choice::new([(1, 2.0), (2, -1.0)]));
    assert_panics("Choice: the total weight", || Choice::new([(1, 0.0)]));
    assert_panics("Empirical: data must not be empty", || Empirical::resample([0.0; 0]));
    assert_panics("Constant: value", || Constant::new(f64::NAN));
    assert_panics("RateTable: each rate", || RateTable::periods(1.0, [-1.0]));
    assert_panics("RateTable: each start must be after", || RateTable::rows([(1.0, 1.0), (1.0, 2.0)]));
    assert_panics("RateTable: cycle", || RateTable::periods(1.0, [1.0, 2.0]).repeating_every(1.5));
    assert_panics("repeating_every", || RateTable::rows([(0.0, 1.0)]).repeating());
}

#[test]
fn a_rate_table_skips_closed_periods_and_ends() {
    let table = RateTable::periods(10.0, [0.0, 2.0, 0.0, 0.5]);
    assert_eq!([-1.0, 0.0, 10.0, 39.0, 40.0].map(|t| table.rate_at(t)), [0.0, 0.0, 2.0, 0.5, 0.0]);
    assert_eq!((table.expected_between(15.0, 32.0), table.cumulative(INF)), (11.0, 25.0));
    assert_eq!([1.0, 20.0, 21.0, 25.0].map(|n| table.time_of(n)), [10.5, 20.0, 32.0, 40.0].map(Some));
    assert_eq!(table.time_of(25.1), None);
    assert_eq!(table.scaled(2.0).time_of(42.0), Some(32.0));
    assert_eq!(table.repeating().scaled(0.0).time_of(1.0), None);

    let open_ended = RateTable::rows([(5.0, 1.0), (7.0, 4.0)]);
    assert_eq!((open_ended.rate_at(4.0), open_ended.time_of(402.0)), (0.0, Some(107.0)));
    assert_eq!(open_ended.repeating_every(8.0).time_of(7.0), Some(14.0));
}

#[test]
fn a_repeating_table_does_not_drift() {
    let day = RateTable::periods(4.0, [1.0, 2.0]).repeating_every(24.0);
    assert_eq!(day.time_of(12e9), Some(24e9 - 16.0));
    assert_eq!(day.time_of(12e9 + 5.0), Some(24e9 + 4.5));
    assert_eq!((day.cumulative(24e9 + 4.5), day.rate_at(24e9 + 4.5)), (12e9 + 5.0, 2.0));

    let awkward = RateTable::periods(0.1, [0.7, 0.0, 1.3]).repeating_every(0.3);
    for arrivals in draws(Uniform::new(0.0, 1e7)).take(5000) {
        let time = awkward.time_of(arrivals).unwrap();
        assert!((awkward.cumulative(time) - arrivals).abs() <= 1e-15 * arrivals);
    }
}

#[test]
fn inversion_gives_poisson_counts_in_each_period() {
    let rates = [1.5, 0.0, 0.25];
    let table = RateTable::periods(2.0, rates).repeating();
    let (mut total, mut counts) = (0.0, vec![0.0; 60_000]);
    for gap in draws(Exponential::mean(1.0)) {
        total += gap;
        if let Some(count) = counts.get_mut((table.time_of(total).unwrap() / 2.0) as usize) {
            *count += 1.0;
        }
    }
    for (period, rate) in rates.into_iter().enumerate() {
        check_moments(counts[period..].iter().step_by(3).copied(), 2.0 * rate, 2.0 * rate);
    }
}

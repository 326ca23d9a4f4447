//! Coverage of intervals over repeated studies, against queueing theory.
//!
//! The ignored tests give the figures in `docs/experiments.md`:
//! `cargo test --release --test coverage -- --ignored --nocapture`. `JSIM_STUDIES` sets their number of
//! studies, 2,000 by default.
#![cfg(feature = "experiment")]

use jsim::experiment::{Estimate, Results, Stop};
use jsim::prelude::*;
use jsim::stats::{Interval, Summary};

/// The least share of the 95% intervals that must cover the true value. Withheld intervals do not count.
const MIN_COVERAGE: f64 = 0.925;

/// The ignored tests start here. No constant of the estimators was chosen on these seeds.
const FIRST_VALIDATION_SEED: u64 = 2_000_001;

/// One queue with Poisson arrivals at rate 1 and exponential service. The parameter is the load.
fn create_queue(servers: usize, load: f64, queue_limit: Option<usize>) -> Experiment<f64> {
    let model = move |sim: &mut Simulation, load: &f64| {
        let detail = || Detail::new().quantiles();
        let mut builder = Resource::builder("desk", servers).wait_detail(detail()).queue_detail(detail());
        if let Some(limit) = queue_limit {
            builder = builder.queue_limit(limit);
        }
        let desk = builder.build(sim);
        let service = sim.stream("service", Exponential::mean(load * servers as f64));
        Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| _ = desk.job(service).wait(p));
        Ok(())
    };
    Experiment::new(model, load).warm_up(200.0).length(1000.0).threads(1)
}

/// The steady-state value of a measure of the M/M/1 queue with arrival rate 1.
fn compute_exact_value(measure: &str, load: f64) -> f64 {
    // P(wait > t) = load × exp(−decay × t), and P(queue > k) = load^(k + 2).
    let decay = 1.0 / load - 1.0;
    match measure {
        "desk.wait.mean" | "desk.queue.mean" => load / decay,
        "desk.wait.std_dev" => (load * (2.0 - load)).sqrt() / decay,
        "desk.wait.p50" => (load / 0.5).ln() / decay,
        "desk.wait.p90" => (load / 0.1).ln() / decay,
        "desk.wait.p99" => (load / 0.01).ln() / decay,
        "desk.queue.p90" => (0.1_f64.log(load) - 2.0).ceil(),
        "desk.share_delayed" | "desk.utilisation" => load,
        _ => panic!("no formula for {measure}"),
    }
}

const MEASURES: [&str; 9] = [
    "desk.wait.mean",
    "desk.queue.mean",
    "desk.share_delayed",
    "desk.utilisation",
    "desk.wait.std_dev",
    "desk.wait.p50",
    "desk.wait.p90",
    "desk.wait.p99",
    "desk.queue.p90",
];

/// Counts the intervals of one quantity over many studies.
#[derive(Default)]
struct Coverage {
    study_count: u64,
    interval_count: u64,
    miss_count: u64,
}

impl Coverage {
    fn record(&mut self, estimate: Estimate, exact: f64) {
        self.study_count += 1;
        self.interval_count += u64::from(estimate.interval.is_some());
        self.miss_count += u64::from(estimate.interval.is_some_and(|interval| !interval.contains(exact)));
    }

    /// Prints the counts, and returns whether the misses are few enough.
    fn report(&self, name: &str) -> bool {
        let Self { study_count, interval_count, miss_count } = self;
        let coverage = 1.0 - *miss_count as f64 / (*interval_count).max(1) as f64;
        println!(
            "{name}: {miss_count} of {interval_count} intervals miss in {study_count} studies: {coverage:.4}"
        );
        coverage >= MIN_COVERAGE
    }
}

fn run_studies(count: u64, create: impl Fn() -> Experiment<f64>) -> impl Iterator<Item = Results> {
    (1..=count).map(move |seed| create().seed(seed).run().unwrap())
}

fn run_validation_studies(count: u64, create: impl Fn() -> Experiment<f64>) -> impl Iterator<Item = Results> {
    (0..count).map(move |index| create().seed(FIRST_VALIDATION_SEED + index).run().unwrap())
}

fn read_study_count() -> u64 {
    std::env::var("JSIM_STUDIES").map_or(2000, |count| count.parse().expect("JSIM_STUDIES is an integer"))
}

/// Checks `measures` at load 0.8 and, if the studies have the scenario `light`, their change at load 0.7.
#[must_use]
fn check_queue_coverage(name: &str, measures: &[&str], studies: impl Iterator<Item = Results>) -> bool {
    let mut coverages: Vec<[Coverage; 2]> = measures.iter().map(|_| Default::default()).collect();
    for results in studies {
        for (measure, [estimates, changes]) in measures.iter().zip(&mut coverages) {
            let exact = compute_exact_value(measure, 0.8);
            estimates.record(results.estimate("base", measure).unwrap(), exact);
            if let Ok(change) = results.difference("light", measure) {
                changes.record(change.estimate, compute_exact_value(measure, 0.7) - exact);
            }
        }
    }
    let mut passed = true;
    for (measure, [estimates, changes]) in measures.iter().zip(&coverages) {
        passed &= estimates.report(&format!("{name}, {measure}"));
        passed &= changes.study_count == 0 || changes.report(&format!("{name}, change of {measure}"));
    }
    passed
}

fn add_light_load(experiment: Experiment<f64>) -> Experiment<f64> {
    experiment.scenario("light", |load| *load = 0.7)
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_default_study() {
    let studies = run_validation_studies(read_study_count(), || add_light_load(create_queue(1, 0.8, None)));
    assert!(check_queue_coverage("n = 20, length 1000", &MEASURES, studies));
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_small_studies() {
    let mut passed = true;
    // The last three measures are upper quantiles, which five short replications do not support: their few
    // intervals are a limit that `docs/experiments.md` states.
    for (replications, length, measures) in
        [(20, 100.0, &MEASURES[..]), (5, 100.0, &MEASURES[..6]), (5, 1000.0, &MEASURES[..])]
    {
        let create = || add_light_load(create_queue(1, 0.8, None)).length(length).replications(replications);
        let studies = run_validation_studies(2 * read_study_count(), create);
        passed &= check_queue_coverage(&format!("n = {replications}, length {length}"), measures, studies);
    }
    assert!(passed, "a coverage is below {MIN_COVERAGE}");
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_large_study_has_a_narrow_quantile_interval() {
    let results = create_queue(1, 0.8, None).replications(1000).run().unwrap();
    let interval = results.estimate("base", "desk.wait.p99").unwrap().interval.unwrap();
    println!("n = 1000, length 1000, desk.wait.p99: {interval}");
    assert!(interval.contains(compute_exact_value("desk.wait.p99", 0.8)));
    assert!(interval.relative_half_width().unwrap() < 0.1);
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_many_short_replications() {
    let create = || add_light_load(create_queue(1, 0.8, None)).length(100.0).drain().replications(300);
    let studies = run_validation_studies(read_study_count() / 4, create);
    assert!(check_queue_coverage("n = 300, length 100, drained", &MEASURES, studies));
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_sequential_stopping() {
    for (measure, share, length, divisor) in [
        ("desk.wait.mean", 0.1, 1000.0, 1),
        ("desk.wait.mean", 0.05, 100.0, 8),
        ("desk.wait.p99", 0.15, 1000.0, 4),
    ] {
        let create = || {
            let experiment = create_queue(1, 0.8, None).length(length).drain();
            experiment.precision(measure, Precision::Relative(share))
        };
        let studies = run_validation_studies(read_study_count() / divisor, create);
        let studies = studies.inspect(|results| assert_eq!(results.stop(), &Stop::Precise));
        assert!(check_queue_coverage(&format!("precision {share}, length {length}"), &[measure], studies));
    }
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_rare_balking() {
    for limit in [30, 20, 15] {
        // The blocking probability of M/M/1/K, where K counts the customer in service.
        let exact = 0.2 * 0.8_f64.powi(limit + 1) / (1.0 - 0.8_f64.powi(limit + 2));
        let create =
            || create_queue(1, 0.8, Some(limit as usize)).ratio("lost", "desk.balked", "customer.arrivals");
        let mut coverage = Coverage::default();
        for results in run_validation_studies(read_study_count() / 2, create) {
            coverage.record(results.estimate("base", "lost").unwrap(), exact);
        }
        assert!(coverage.report(&format!("queue limit {limit}")));
    }
}

fn count_alarms(studies: impl Iterator<Item = Results>) -> u64 {
    studies.filter(|results| !results.growing_queues().is_empty()).count() as u64
}

#[test]
#[ignore = "takes minutes, and needs --release"]
fn long_growth_alarms() {
    let study_count = read_study_count() / 10;
    let mut passed = true;
    for (load, warm_up, length, replications) in [
        (0.9, 1000.0, 10_000.0, 20),
        (0.9, 100.0, 1000.0, 20),
        (0.9, 100.0, 1000.0, 1),
        (0.9, 50.0, 200.0, 256),
        (0.9, 200.0, 100.0, 256),
        (1.05, 1000.0, 10_000.0, 20),
        (1.2, 100.0, 1000.0, 20),
        (1.2, 1000.0, 10_000.0, 1),
    ] {
        let create =
            || create_queue(2, load, None).warm_up(warm_up).length(length).replications(replications);
        let alarm_count = count_alarms(run_validation_studies(study_count, create));
        println!(
            "load {load}, warm-up {warm_up}, length {length}, n = {replications}: {alarm_count} of {study_count}"
        );
        let error_count = if load < 1.0 { alarm_count } else { study_count - alarm_count };
        passed &= 100 * error_count <= study_count;
    }
    assert!(passed, "more than 1% of the studies of one case were judged wrongly");
}

/// An experiment in which each replication calls `draw` once, after the warm-up, to fill the tally `x`.
/// `draw` gets a source of Exp(1) numbers and the parameter.
fn create_sampling(draw: fn(&mut dyn FnMut() -> f64, f64) -> Vec<f64>) -> Experiment<f64> {
    let model = move |sim: &mut Simulation, &parameter: &f64| {
        let (tally, stream) = (sim.tally("x"), sim.stream("draws", Exponential::mean(1.0)));
        draw(&mut || stream.sample(sim), parameter).into_iter().for_each(|value| tally.record(sim, value));
        Ok(())
    };
    Experiment::new(model, 1.0).threads(1)
}

/// A Student-t interval covers this mean in 92% of studies.
#[test]
fn skewed_values_are_covered_at_a_fixed_count_and_under_sequential_stopping() {
    for precision in [None, Some(Precision::Relative(0.35))] {
        let create = || {
            let experiment = create_sampling(|next, _| vec![next()]);
            precision.into_iter().fold(experiment, |it, precision| it.precision("x.mean", precision))
        };
        let mut coverage = Coverage::default();
        run_studies(2000, create).for_each(|it| coverage.record(it.estimate("base", "x.mean").unwrap(), 1.0));
        assert!(coverage.report(&format!("{precision:?}")) && coverage.interval_count == 2000);
    }
}

/// A Student-t interval covers this mean in 88% of studies.
#[test]
fn five_skewed_values_of_either_sign_are_covered() {
    for sign in [1.0, -1.0] {
        let create =
            || create_sampling(|next, sign| vec![sign * next()]).scenarios([("base", sign)]).replications(5);
        let mut coverage = Coverage::default();
        run_studies(1000, create)
            .for_each(|it| coverage.record(it.estimate("base", "x.mean").unwrap(), sign));
        assert!(coverage.report(&format!("sign {sign}")) && coverage.interval_count == 1000);
    }
}

#[test]
fn symmetric_values_keep_nearly_the_student_interval() {
    for offset in [0.0, 10.0] {
        let draw: fn(&mut dyn FnMut() -> f64, f64) -> Vec<f64> =
            |next, offset| (0..4).map(|_| offset + next() - next()).collect();
        let mut ratios = Summary::new();
        for results in run_studies(200, || create_sampling(draw).scenarios([("base", offset)])) {
            let values: Summary = results.values("base", "x.mean").unwrap().into_iter().flatten().collect();
            let interval = results.estimate("base", "x.mean").unwrap().interval.unwrap();
            ratios.record(interval.half_width / values.interval(0.95).unwrap().half_width);
        }
        assert!((1.0..1.2).contains(&ratios.mean().unwrap()), "offset {offset}: {:?}", ratios.mean());
    }
}

/// Most of these studies have too few tail events, and the others tend to underestimate the quantile.
#[test]
fn quantile_intervals_cover_where_most_are_withheld() {
    let create = || create_queue(1, 0.8, None).warm_up(100.0).length(150.0).replications(10);
    let mut coverage = Coverage::default();
    for results in run_studies(500, create) {
        let estimate = results.estimate("base", "desk.wait.p90").unwrap();
        coverage.record(estimate, compute_exact_value("desk.wait.p90", 0.8));
    }
    assert!(coverage.report("desk.wait.p90") && (25..250).contains(&coverage.interval_count));
}

#[test]
fn rare_events_and_their_differences_get_no_interval_or_one_that_covers() {
    // An event of probability `parameter` has a size of mean 1.
    let draw: fn(&mut dyn FnMut() -> f64, f64) -> Vec<f64> =
        |next, probability| vec![f64::from(next() > -probability.ln()) * next()];
    for probability in [0.05, 0.3, 0.7] {
        let create = || create_sampling(draw).scenarios([("base", probability), ("half", probability / 2.0)]);
        let [mut estimates, mut changes] = [Coverage::default(), Coverage::default()];
        for results in run_studies(300, create) {
            estimates.record(results.estimate("base", "x.mean").unwrap(), probability);
            changes.record(results.difference("half", "x.mean").unwrap().estimate, -probability / 2.0);
        }
        assert!(estimates.report("estimate") && changes.report("change"), "probability {probability}");
        assert!(probability < 0.5 || estimates.interval_count > 270);
    }
}

/// Means of per-replication figures are far off here: 8.8 for the 99th percentile of 17.5.
#[test]
fn short_replications_agree_with_queueing_theory() {
    let experiment = add_light_load(create_queue(1, 0.8, None)).length(100.0).drain().replications(1000);
    let results = experiment.threads(2).run().unwrap();
    // Of 18 intervals at 95%, one misses in most studies. Twice the half-width is four standard errors.
    let is_near = |interval: Interval, exact: f64| (interval.mean - exact).abs() <= 2.0 * interval.half_width;
    for measure in MEASURES {
        let exact = compute_exact_value(measure, 0.8);
        let interval = results.estimate("base", measure).unwrap().interval.unwrap();
        assert!(is_near(interval, exact) && interval.half_width < 0.3 * exact, "{measure}: {interval}");
        let change = results.difference("light", measure).unwrap().estimate.interval.unwrap();
        assert!(is_near(change, compute_exact_value(measure, 0.7) - exact), "{measure}: {change}");
    }
}

#[test]
fn overload_is_detected_and_a_high_load_is_not() {
    let create = |load| move || create_queue(2, load, None).warm_up(50.0).length(500.0);
    assert_eq!([run_studies(20, create(0.9)), run_studies(5, create(1.2))].map(count_alarms), [0, 5]);
}

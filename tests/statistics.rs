//! Statistics against reference values from NumPy and SciPy, and on hard or degenerate data.

#[path = "support/panics.rs"]
mod panics;

use jsim::stats::*;
use panics::assert_panics;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value;

const EXACT: f64 = 1e-12;
/// The accuracy asked of Student's t.
const STUDENT: f64 = 1e-5;

fn reference(section: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("data/statistics.json")).unwrap()[section].take()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().filter(|items| !items.is_empty()).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(number).collect()
}

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

#[track_caller]
fn close(actual: impl Into<Option<f64>>, expected: f64, tolerance: f64) {
    let actual = actual.into().unwrap();
    let scale = if expected == 0.0 { 1.0 } else { expected.abs() };
    assert!(
        (actual - expected).abs() <= tolerance * scale,
        "{actual} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
fn all_close(actual: &[f64], expected: &Value) {
    assert_eq!(actual.len(), list(expected).len());
    for (&actual, expected) in actual.iter().zip(numbers(expected)) {
        close(actual, expected, EXACT);
    }
}

fn check_intervals(interval: impl Fn(f64) -> Interval, expected: &Value, tolerance: f64) {
    for (confidence, key) in [(0.95, "half_width_95"), (0.99, "half_width_99")] {
        let interval = interval(confidence);
        assert_eq!(interval.count, expected["n"]);
        close(interval.mean, number(&expected["mean"]), EXACT);
        close(interval.half_width, number(&expected[key]), tolerance);
    }
}

#[test]
fn t_values_hold_from_one_to_ten_million_degrees_of_freedom() {
    for case in list(&reference("student_t")["cases"]) {
        let df = case["df"].as_u64().unwrap();
        close(t_critical(0.95, df), number(&case["critical_95"]), STUDENT);
        close(t_critical(0.99, df), number(&case["critical_99"]), STUDENT);
    }
    // From SciPy 1.17.1.
    for (df, values) in [
        (1, [3.077683537, 12.70620474, 63.65674116, 6366.197671]),
        (3, [1.637744354, 3.182446305, 5.840909310, 28.00013001]),
        (4, [1.533206274, 2.776445105, 4.604094871, 15.54410058]),
        (5, [1.475884049, 2.570581836, 4.032142984, 11.17771007]),
        (7, [1.414923928, 2.364624252, 3.499483297, 7.884584262]),
        (19, [1.327728209, 2.093024054, 2.860934606, 4.897461589]),
        (200, [1.285798794, 1.971896224, 2.600634436, 3.970496852]),
        (100_000, [1.281560031, 1.959987708, 2.575878470, 3.890748845]),
        (10_000_000, [1.281551650, 1.959964222, 2.575829795, 3.890593456]),
    ] {
        for (confidence, value) in [0.8, 0.95, 0.99, 0.9999].into_iter().zip(values) {
            close(t_critical(confidence, df), value, STUDENT);
        }
    }
    assert_eq!(t_critical(0.95, 0), None);
}

#[test]
fn summaries_match_the_reference_whole_and_merged() {
    for case in list(&reference("samples")["cases"]) {
        let (data, expected) = (numbers(&case["data"]), &case["expected"]);
        let spread = number(&case["spread_rel_tol"]);
        let cut = data.len().min(337);
        let mut merged = Summary::new();
        for part in [&data[..1], &[], &data[1..cut], &data[cut..]] {
            merged.merge(&part.iter().collect());
        }
        for summary in [data.iter().collect(), merged] {
            close(summary.variance(), number(&expected["variance"]), spread);
            close(summary.std_dev(), number(&expected["std_dev"]), spread);
            close(summary.std_error(), number(&expected["std_error"]), spread);
            assert_eq!((summary.min(), summary.max()), (expected["min"].as_f64(), expected["max"].as_f64()));
            check_intervals(|level| summary.interval(level).unwrap(), expected, spread.max(STUDENT));
        }
    }
}

#[test]
fn quantiles_match_the_reference() {
    let samples = reference("samples");
    for case in list(&samples["cases"]) {
        let data = numbers(&case["data"]);
        let mut sketch = Quantiles::new();
        data.iter().for_each(|&x| sketch.record(x));
        let expected = numbers(&case["expected"]["quantiles"]);
        for (p, expected) in numbers(&samples["quantile_probabilities"]).into_iter().zip(expected) {
            close(quantile(&data, p), expected, EXACT);
            // Between values of opposite sign the bound is on the values, not on what lies between them.
            let mut sorted = data.clone();
            sorted.sort_by(f64::total_cmp);
            let position = (data.len() - 1) as f64 * p;
            let [below, above] = [position.floor(), position.ceil()].map(|rank| sorted[rank as usize].abs());
            let bound = Quantiles::RELATIVE_ERROR * (below + (above - below) * position.fract());
            assert!((sketch.quantile(p).unwrap() - expected).abs() <= bound, "{} at {p}", case["name"]);
        }
    }
}

#[test]
fn sketches_keep_their_error_across_signs_magnitudes_and_merges() {
    let mut rng = rng();
    let mut data: Vec<f64> =
        (0..4001).map(|i| f64::from(i % 3 - 1) * 10f64.powf(rng.random_range(-90.0..90.0))).collect();
    let (mut sketch, mut timed) = (Quantiles::new(), TimeQuantiles::new());
    for part in data.chunks(700) {
        let (mut more, mut more_timed) = (Quantiles::new(), TimeQuantiles::new());
        for &x in part {
            more.record(x);
            more_timed.record(x, 0.25);
        }
        sketch.merge(&more);
        timed.merge(&more_timed);
    }
    data.sort_by(f64::total_cmp);
    for rank in (0..=4000).step_by(125) {
        let p = rank as f64 / 4000.0;
        close(sketch.quantile(p), data[rank], Quantiles::RELATIVE_ERROR);
        close(timed.quantile(p), data[rank], TimeQuantiles::RELATIVE_ERROR);
    }
    assert_eq!(sketch.quantile(0.5), Some(0.0));
}

#[test]
fn time_quantiles_are_exact_for_queue_lengths_and_bounded_otherwise() {
    let (mut lengths, mut levels, mut rng) = (TimeQuantiles::new(), TimeQuantiles::new(), rng());
    (1..=4096).for_each(|length| lengths.record(f64::from(length), 1.0));
    for length in 1..=4096 {
        assert_eq!(lengths.quantile(f64::from(length) / 4096.0), Some(f64::from(length)));
    }
    (0..100_000).for_each(|_| levels.record(rng.random_range(1.0..1024.0), 1.0));
    assert!(levels.shares().len() <= 10 * 64 + 1);
}

#[test]
fn one_observation_or_none_leaves_figures_undefined() {
    for case in list(&reference("degenerate")["cases"]) {
        let (data, expected) = (numbers(&case["data"]), &case["expected"]);
        let summary: Summary = data.iter().collect();
        let mut sketch = Quantiles::new();
        data.iter().for_each(|&x| sketch.record(x));
        assert_eq!(summary.count(), expected["n"]);
        assert_eq!([summary.mean(), summary.min(), summary.max()], [expected["mean"].as_f64(); 3]);
        assert_eq!((summary.variance(), summary.interval(0.95)), (None, None));
        assert_eq!([quantile(&data, 0.5), sketch.quantile(0.5)], [expected["median"].as_f64(); 2]);
        assert_eq!(paired_difference(&data, &data, 0.95), None);
        assert_eq!(ratio_of_totals(&data, &data, 0.95), None);
        assert_eq!(
            (batch_means(&data, 2, 0.95), batch_means(&data, 0, 0.95), mser5(&data)),
            (None, None, None)
        );
    }
    let (mut level, mut timed) = (TimeSummary::new(), TimeQuantiles::new());
    level.record(5.0, 0.0);
    timed.record(5.0, 0.0);
    assert_eq!([level.mean(), level.variance(), level.min(), level.max()], [None; 4]);
    assert_eq!([0.0, 0.5, 1.0].map(|p| timed.quantile(p)), [None; 3]);
}

#[test]
fn constant_data_has_exactly_no_variance() {
    let mut summary: Summary = std::iter::repeat_n(0.1, 5000).collect();
    let (mut level, mut rng) = (TimeSummary::new(), rng());
    for _ in 0..5000 {
        level.record(1e6, 0.0);
        level.record(0.1, rng.random());
    }
    summary.merge(&summary.clone());
    level.merge(&level.clone());
    assert_eq!((summary.mean(), summary.variance()), (Some(0.1), Some(0.0)));
    assert_eq!((level.mean(), level.variance(), level.max()), (Some(0.1), Some(0.0), Some(0.1)));
}

#[test]
fn an_outlier_first_does_not_spoil_a_small_spread() {
    let (offset, n) = (1e9, 1_000_000.0);
    let values = (0..1_000_000).map(|i| offset + f64::from(i % 2 * 2 - 1));
    let summary: Summary = [0.0].into_iter().chain(values.clone()).collect();
    assert_eq!(summary.sum(), n * offset);
    close(summary.variance(), 1.0 + offset * offset / (n + 1.0), EXACT);

    let mut level = TimeSummary::new();
    level.record(0.0, 1e-12);
    values.for_each(|value| level.record(value, 1.0));
    close(level.variance(), 1.0 + 1e-12 * offset * offset / n, EXACT);
}

#[test]
#[ignore = "a billion observations: run with --release"]
fn a_billion_observations_stay_accurate() {
    let summary: Summary = (0..1_000_000_000).map(|i| [0.1, 0.7][i % 2]).collect();
    close(summary.mean(), 0.4, 1e-10);
    close(summary.variance(), 0.09 * 1e9 / (1e9 - 1.0), 1e-10);
}

#[test]
fn levels_match_the_reference_whole_and_merged() {
    for case in list(&reference("time_weighted")["cases"]) {
        let (from, to, expected) = (number(&case["reset_at"]), number(&case["end_at"]), &case["expected"]);
        let mut changes: Vec<_> = list(&case["changes"]).iter().map(numbers).collect();
        changes.push(vec![to]);
        let (mut whole, mut merged, mut timed) =
            (TimeSummary::new(), TimeSummary::new(), TimeQuantiles::new());
        for pair in changes.windows(2) {
            let (value, duration) = (pair[0][1], pair[1][0].max(from) - pair[0][0].max(from));
            let mut part = TimeSummary::new();
            part.record(value, duration);
            merged.merge(&part);
            whole.record(value, duration);
            timed.record(value, duration);
        }
        let extremes = (expected["min_held"].as_f64(), expected["max_held"].as_f64());
        for level in [whole, merged] {
            close(level.duration(), number(&expected["duration"]), EXACT);
            close(level.integral(), number(&expected["integral"]), EXACT);
            close(level.mean(), number(&expected["mean"]), EXACT);
            close(level.variance(), number(&expected["variance"]), number(&case["spread_rel_tol"]));
            assert_eq!((level.min(), level.max()), extremes);
        }
        assert_eq!((timed.quantile(0.0), timed.quantile(1.0)), extremes);
        if number(&expected["max_held"]) <= TimeQuantiles::EXACT_UP_TO {
            assert_eq!(timed.shares().len(), list(&expected["time_share"]).len());
            for ((value, share), expected) in timed.shares().zip(list(&expected["time_share"])) {
                all_close(&[value, share], expected);
            }
        }
    }
}

#[test]
fn paired_differences_match_the_reference() {
    let case = reference("paired_difference");
    let (a, b, expected) = (numbers(&case["a"]), numbers(&case["b"]), &case["expected"]);
    check_intervals(|level| paired_difference(&a, &b, level).unwrap().interval, expected, STUDENT);
    let difference = paired_difference(&a, &b, 0.95).unwrap();
    close(difference.t_statistic, number(&expected["t_statistic"]), EXACT);
    close(difference.p_value, number(&expected["p_two_sided"]), 1e-9);
    let same = paired_difference(&a, &a, 0.95).unwrap();
    assert_eq!((same.interval.half_width, same.t_statistic, same.p_value), (0.0, None, None));
}

#[test]
fn a_ratio_of_totals_has_the_delta_method_interval() {
    // The residuals are -1, 1 and 0, so the standard error is 1 / (20 √3).
    let ratio = ratio_of_totals(&[1.0, 5.0, 6.0], &[10.0, 20.0, 30.0], 0.95).unwrap();
    close(ratio.mean, 0.2, EXACT);
    close(ratio.half_width, 4.302652729749462 / (20.0 * 3f64.sqrt()), STUDENT);
    assert_eq!(ratio_of_totals(&[1.0, 2.0], &[0.0, 0.0], 0.95), None);
}

#[test]
fn mser5_matches_the_reference() {
    for case in list(&reference("mser5")["cases"]) {
        let (cut, expected) = (mser5(&numbers(&case["data"])).unwrap(), &case["expected"]);
        assert_eq!(cut.discard, expected["truncate_observations"]);
        assert_eq!(cut.run_too_short, expected["at_search_limit"]);
        close(cut.mean, number(&expected["truncated_mean"]), EXACT);
        all_close(&cut.statistics, &expected["statistic_by_d"]);
    }
}

#[test]
fn batch_means_match_the_reference() {
    let section = reference("batch_means");
    let data = numbers(&section["data"]);
    for case in list(&section["cases"]) {
        let (rest, expected) = (&data[number(&case["discard_first"]) as usize..], &case["expected"]);
        let at = |level| batch_means(rest, number(&case["batches"]) as usize, level).unwrap();
        check_intervals(|level| at(level).interval, expected, STUDENT);
        let batches = at(0.95);
        assert_eq!(batches.batch_size, expected["batch_size"]);
        assert_eq!(batches.unused, expected["unused_tail"]);
        all_close(&batches.means, &expected["batch_means"]);
        close(batches.lag1_autocorrelation, number(&expected["lag1_autocorrelation"]), EXACT);
    }
}

#[test]
fn a_value_on_an_edge_falls_in_the_bin_above() {
    let mut histogram = Histogram::new(0.0, 1.0, 100);
    for edge in (0..=100).map(|i| f64::from(i) / 100.0) {
        histogram.record(edge);
        histogram.record_weighted(edge.next_down(), 0.5);
    }
    histogram.merge(&histogram.clone()).unwrap();
    assert_eq!(histogram.weights(), [3.0; 100]);
    assert_eq!((histogram.underflow(), histogram.overflow(), histogram.total()), (1.0, 2.0, 303.0));
    assert_eq!(histogram.bins().nth(29), Some(Bin { low: 0.29, high: 0.3, weight: 3.0 }));
    assert!(matches!(histogram.merge(&Histogram::new(0.0, 2.0, 100)), Err(MergeError::DifferentBins { .. })));
}

#[test]
fn series_pool_replications_and_smooth() {
    let (mut series, mut other) = (Series::new(10.0, 5.0), Series::new(10.0, 5.0));
    [(0, 0.0), (1, 2.0)].into_iter().for_each(|(tick, value)| series.record(tick, value));
    [(0, 2.0), (2, 6.0), (4, 8.0)].into_iter().for_each(|(tick, value)| other.record(tick, value));
    series.merge(&other).unwrap();
    assert_eq!(series.time(4), 30.0);
    assert_eq!(series.means(), [Some(1.0), Some(2.0), Some(6.0), None, Some(8.0)]);
    assert_eq!(series.moving_average(0), series.means());
    assert_eq!(series.moving_average(1), [1.0, 3.0, 4.0, 7.0].map(Some));
    assert_eq!(series.moving_average(9), []);
    assert!(matches!(series.merge(&Series::new(10.0, 1.0)), Err(MergeError::DifferentTicks { .. })));
}

#[cfg(feature = "experiment")]
#[test]
fn json_keeps_every_bit_even_when_empty() {
    type All = (Summary, TimeSummary, Histogram, TimeQuantiles, Series, Quantiles);
    let (histogram, series) = (Histogram::new(0.0, 1.0, 7), Series::new(0.1, 0.3));
    let mut all: All =
        (Summary::new(), TimeSummary::new(), histogram, TimeQuantiles::new(), series, Quantiles::new());
    let mut rng = rng();
    for step in 0..100 {
        let text = serde_json::to_string(&all).unwrap();
        let copy: All = serde_json::from_str(&text).unwrap();
        assert_eq!(serde_json::to_string(&copy).unwrap(), text);
        assert_eq!(format!("{copy:?}"), format!("{all:?}"));
        let (x, duration) = (rng.random_range(-1.0..2.0), rng.random());
        all.0.record(x);
        all.1.record(x, duration);
        all.2.record_weighted(x, duration);
        all.3.record(x, duration);
        all.4.record(step % 4 * 2, x);
        all.5.record(x);
    }
}

#[test]
fn numbers_read_well() {
    for (value, text) in [
        (-0.0, "0"),
        (1.5, "1.500"),
        (-0.012_345_6, "-0.01235"),
        (9.9996, "10.00"),
        (9.9994, "9.999"),
        (1234.56, "1235"),
        (1.234_56e-7, "1.235e-7"),
        (2e15, "2.000e15"),
        (f64::INFINITY, "inf"),
        (f64::NAN, "undefined"),
    ] {
        assert_eq!(format_number(value), text);
    }
    let narrow = Interval { mean: 1000.0123, half_width: 0.0042, confidence: 0.999, count: 20 };
    assert_eq!(narrow.to_string(), "1000.0123 ± 0.0042 (99.9%, n = 20)");
}

#[test]
fn mistakes_name_their_cause() {
    assert_panics("cannot record NaN", || Summary::new().record(f64::NAN));
    assert_panics("cannot record inf", || Quantiles::new().record(f64::INFINITY));
    for duration in [-1.0, f64::NAN, f64::INFINITY] {
        assert_panics(&format!("duration of {duration:?}"), || {
            let mut level = TimeSummary::new();
            level.record(1.0, 10.0);
            level.record(1.0, duration);
        });
    }
    assert_panics("such as 0.95, not 95", || Summary::new().interval(95.0));
    assert_panics("such as 0.9, not 90", || Quantiles::new().quantile(90.0));
    assert_panics("cannot pair 1 values with 2", || paired_difference(&[1.0], &[1.0, 2.0], 0.95));
    assert_panics("low must be below high", || Histogram::new(1.0, 1.0, 5));
    assert_panics("bins must be from 1", || Histogram::new(0.0, 1.0, 0));
    assert_panics("longer period", || Series::new(0.0, 1.0).record(usize::MAX, 0.0));
}

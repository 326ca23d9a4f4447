//! Experiments through the library: estimates, comparisons, precision and failures.

mod study;

use jsim::experiment::{Error, Estimate, Pooled, Results, ShardFolder, ShardWriter, Stop};
use jsim::prelude::*;
use jsim::stats::{Interval, paired_difference, ratio_of_totals, t_critical};
use serde::{Deserialize, Serialize};
use study::model::{Shop, shop};

/// An experiment whose measure `x.mean` is a function of the replication's number and the parameter.
fn numbers(x: impl Fn(u64, f64) -> Option<f64> + Send + Sync + 'static) -> Experiment<f64> {
    let model = move |sim: &mut Simulation, parameter: &f64| {
        let tally = sim.tally("x");
        x(sim.replication_number(), *parameter).into_iter().for_each(|x| tally.record(sim, x));
        Ok(())
    };
    Experiment::new(model, 0.0).show(["x.mean"])
}

/// Scattered over [-1, 1].
fn noise(replication: u64) -> f64 {
    (replication as f64 * 2.4).sin()
}

fn defined(results: &Results, scenario: &str, measure: &str) -> Vec<f64> {
    results.values(scenario, measure).unwrap().into_iter().flatten().collect()
}

fn csv(results: &Results) -> String {
    let mut bytes = Vec::new();
    results.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_close(a: f64, b: f64) {
    assert!((a - b).abs() <= 1e-9 * b.abs(), "{a} is not {b}");
}

/// `estimate` has the centre and the standard error of `student`, and is no narrower.
#[track_caller]
fn assert_extends_student(estimate: Estimate, student: Interval) {
    let std_error = estimate.std_dev.unwrap() / (estimate.count as f64).sqrt();
    assert_close(estimate.mean.unwrap(), student.mean);
    assert_close(t_critical(0.95, estimate.count - 1).unwrap() * std_error, student.half_width);
    assert!(estimate.interval.unwrap().half_width >= student.half_width);
}

#[test]
fn replication_37_is_the_same_alone_on_any_threads_and_in_any_shard() {
    let waits = |results: Results| defined(&results, "base", "tellers.wait.mean");
    let alone = waits(shop().only_replication(37).run().unwrap());
    let [one, eight] = [1, 8].map(|threads| shop().replications(40).threads(threads).run().unwrap());
    assert_eq!(csv(&one), csv(&eight));
    let together = waits(one);
    assert_eq!(alone, [together[37]]);
    assert_ne!(together[37], together[38]);

    let study = shop().replications(40).study().unwrap();
    for count in [3, 7] {
        let folder = tempfile::tempdir().unwrap();
        let writer = ShardWriter::new(&study, &folder, count).unwrap();
        (0..count).for_each(|index| _ = writer.run(index, &()).unwrap());
        assert_eq!(waits(ShardFolder::open(&folder).unwrap().merge(&study).unwrap()), together);
    }
}

#[test]
fn a_panic_in_replication_2_of_4_leaves_the_others_unchanged() {
    let sound = shop().replications(4).run().unwrap();
    let results = shop().sweep("panics_in", [2]).replications(4).run().unwrap();
    let mut expected = sound.values("base", "cost").unwrap();
    expected[2] = None;
    assert_eq!(results.values("base", "cost").unwrap(), expected);
    assert_eq!(results.estimate("base", "cost").unwrap().count, 3);
    assert!(sound.is_complete() && !results.is_complete());

    let failure = &results.failures()[0];
    assert_eq!((failure.scenario.as_str(), failure.replication), ("base", 2));
    assert!(failure.message.contains("the roof fell in"), "{failure}");
    assert!(results.to_string().starts_with("INCOMPLETE"));
    assert_eq!(&shop().sweep("panics_in", [2]).only_replication(2).run().unwrap().failures()[0], failure);
}

#[test]
fn a_fault_in_a_measure_fails_the_replication() {
    let failure = |experiment: Experiment<f64>| experiment.run().unwrap().failures()[0].message.clone();
    let one = || numbers(|_, _| Some(1.0)).replications(1);
    assert!(failure(one().measure("y", |m, _| m["x.maen"])).contains("did you mean `x.mean`"));
    assert!(failure(one().measure("y", |m, _| m["x.mean"] / 0.0)).contains("`y` is inf"));
    assert!(failure(one().measure("y", |_, _| -> f64 { panic!("no price list") })).contains("no price list"));
    assert!(failure(one().measure("x.mean", |_, _| 2.0)).contains("two measures called `x.mean`"));
}

#[test]
fn undefined_values_are_left_out_and_counted() {
    let results = numbers(|r, _| (r % 2 == 1).then_some(r as f64))
        .measure("double", |m, _| 2.0 * m["x.mean"])
        .measure("first", |m, _| m.get("double").filter(|&double| double == 2.0))
        .measure("never", |m, _| m.get("no such thing"))
        .show(["double", "first", "never"])
        .replications(6)
        .run()
        .unwrap();
    let seen = |measure| {
        let estimate = results.estimate("base", measure).unwrap();
        (estimate.count, estimate.mean, estimate.interval.is_some())
    };
    assert_eq!(
        ["double", "first", "never"].map(seen),
        [(3, Some(6.0), true), (1, Some(2.0), false), (0, None, false)]
    );
    assert!(results.is_complete() && results.to_string().contains("undefined"));
    assert!(csv(&results).contains("base,0,double,\n"));
}

#[test]
fn differences_are_paired_by_replication() {
    let results = shop().warm_up(0.0).run().unwrap();
    let [base, other] = ["base", "one more"].map(|scenario| defined(&results, scenario, "tellers.wait.mean"));
    let expected = paired_difference(&base, &other, 0.95).unwrap().interval;
    let difference = results.difference("one more", "tellers.wait.mean").unwrap().estimate;
    assert_extends_student(difference, expected);

    let gaps = numbers(|r, shift| (r != shift as u64).then_some((r * r) as f64 + shift))
        .sweep("value", [1, 3])
        .run()
        .unwrap();
    let difference = gaps.difference("value=3", "x.mean").unwrap().estimate;
    assert_eq!((difference.count, difference.mean, difference.std_dev), (18, Some(2.0), Some(0.0)));
}

#[test]
fn differs_allows_for_the_number_of_comparisons() {
    // The differences are 0.55 ± 1, so t = 2.40 on 19 degrees of freedom: p is 0.027.
    let experiment =
        || numbers(|r, on| Some(on * if r % 2 == 0 { 1.55 } else { -0.45 })).scenario("on", |on| *on = 1.0);
    let differs = |experiment: Experiment<f64>| {
        let results = experiment.run().unwrap();
        let difference = results.difference("on", "x.mean").unwrap();
        assert!(!difference.estimate.interval.unwrap().contains(0.0));
        (results.comparisons(), difference.differs)
    };
    assert_eq!(differs(experiment()), (1, true));
    assert_eq!(differs(experiment().scenario("twice", |on| *on = 2.0)), (2, false));
    assert_eq!(differs(experiment().measure("y", |_, _| 1.0).show(["x.mean", "y"])), (2, false));
}

#[test]
fn rounding_is_no_difference() {
    let results = numbers(|_, a| Some(0.3 + a - a)).scenario("same", |a| *a = 10.0).run().unwrap();
    assert_ne!(defined(&results, "base", "x.mean"), defined(&results, "same", "x.mean"));
    assert!(!results.difference("same", "x.mean").unwrap().differs);
}

#[test]
fn a_ratio_is_of_totals() {
    let results = shop().ratio("misspelt", "stay.sun", "stay.count").run().unwrap();
    let ratio = |scenario| {
        let [above, below] = ["stay.sum", "stay.count"].map(|measure| defined(&results, scenario, measure));
        ratio_of_totals(&above, &below, 0.95).unwrap()
    };
    assert_extends_student(results.estimate("base", "mean stay").unwrap(), ratio("base"));
    assert_extends_student(results.estimate("base", "stay.mean").unwrap(), ratio("base"));
    let change = results.difference("one more", "mean stay").unwrap().estimate.mean.unwrap();
    assert_close(change, ratio("one more").mean - ratio("base").mean);
    assert!(results.to_string().contains("`misspelt` is undefined: there is no measure `stay.sun`"));
}

#[test]
fn precision_stops_at_the_first_count_that_is_enough_for_all_scenarios() {
    let x = |r: u64, scale: f64| 10.0 + scale * noise(r);
    let enough = |scale, width: fn(f64) -> f64| {
        let precise = |&count: &u64| {
            let results = numbers(move |r, _| Some(x(r, scale))).replications(count).run().unwrap();
            let interval = results.estimate("base", "x.mean").unwrap().interval.unwrap();
            interval.half_width <= width(interval.mean)
        };
        (20..).find(precise).unwrap()
    };
    for (precision, expected) in [
        (Precision::Absolute(0.45), enough(3.0, |_| 0.45)),
        (Precision::Relative(0.05), enough(3.0, |mean| 0.05 * mean)),
        (Precision::Relative(0.9), 20),
    ] {
        for threads in [1, 8] {
            let experiment = numbers(move |r, scale| Some(x(r, scale))).sweep("value", [1, 3, 2]);
            let results = experiment.precision("x.mean", precision).threads(threads).run().unwrap();
            assert_eq!((results.replications(), results.stop()), (0..expected, &Stop::Precise));
        }
    }
}

#[test]
fn precision_works_on_a_ratio() {
    let width = |experiment: Experiment<Shop>| {
        let results = experiment.only_scenario("base").run().unwrap();
        let interval = results.estimate("base", "mean stay").unwrap().interval.unwrap();
        (results.replications().end, interval.relative_half_width().unwrap())
    };
    let (count, reached) = width(shop().precision("mean stay", Precision::Relative(0.12)));
    assert!(count > 20 && reached <= 0.12, "{reached} after {count}");
    assert!(width(shop().replications(count - 1)).1 > 0.12);
}

#[test]
fn what_has_not_varied_or_is_seldom_seen_is_never_precise() {
    let reason = |x: fn(u64, f64) -> Option<f64>| {
        let results =
            numbers(x).precision("x.mean", Precision::Absolute(9.0)).max_replications(50).run().unwrap();
        assert_eq!(results.replications(), 0..50);
        let Stop::Capped(shortfalls) = results.stop() else { panic!("{results}") };
        shortfalls[0].reason.clone()
    };
    assert_eq!(reason(|_, _| Some(0.0)), "has not varied");
    assert_eq!(reason(|r, _| Some(0.1 + r as f64 - r as f64)), "has not varied");
    assert_eq!(reason(|r, _| (r < 3).then_some(r as f64)), "is defined in only 3 replications");

    assert_eq!(reason(|r, _| Some(f64::from(r == 30))), "has too few events");

    let late = numbers(|r, _| Some(f64::from(r >= 30))).precision("x.mean", Precision::Absolute(9.0));
    assert_eq!(late.run().unwrap().replications(), 0..40);
}

#[test]
fn precision_gives_up_on_a_scenario_that_always_fails() {
    let experiment = numbers(|_, _| None).measure("y", |m, _| m["typo"]);
    let results = experiment.precision("y", Precision::Relative(0.1)).run().unwrap();
    assert_eq!((results.stop(), results.failures().len()), (&Stop::Hopeless, 20));
}

#[test]
fn scenarios_come_from_values_and_grids() {
    let names = |experiment: Experiment<Shop>| {
        experiment.study().unwrap().design().scenarios.iter().map(|it| it.name.clone()).collect::<Vec<_>>()
    };
    let plain = || Experiment::new(study::model::build, Shop::default());
    assert_eq!(
        names(plain().sweep("tellers", 1..=2).sweep("open", [true, false]))[1],
        "tellers=1, open=false"
    );
    assert_eq!(names(plain().sweep("tellers", 1..=2).set("Tellers", "5")), ["base"]);
    let sizes =
        [("small", 1), ("large", 9)].map(|(name, tellers)| (name, Shop { tellers, ..Shop::default() }));
    assert_eq!(names(plain().scenarios(sizes)), ["small", "large"]);

    assert!(matches!(plain().scenario("base", |_| {}).study(), Err(Error::Duplicate { .. })));
    assert!(matches!(plain().sweep("tellers", [0.5]).study(), Err(Error::Value { .. })));
    assert!(matches!(plain().sweep("tellers", 0..0).study(), Err(Error::Setting(_))));
    assert!(matches!(
        plain().sweep("tellers", 0..1000).sweep("limit", 0..1000).study(),
        Err(Error::Setting(_))
    ));
    assert!(matches!(plain().describe("telers", "").study(), Err(Error::Unknown { .. })));
}

#[test]
fn setting_one_parameter_never_resets_another() {
    #[derive(Clone, PartialEq, Serialize, Deserialize)]
    struct Skipping {
        seen: u32,
        #[serde(skip)]
        hidden: u32,
    }
    let experiment = Experiment::new(|_, _| Ok(()), Skipping { seen: 1, hidden: 2 });
    assert!(matches!(experiment.set("seen", "3").study(), Err(Error::Parameters(_))));
}

#[test]
fn names_stay_text_in_csv_and_in_the_table() {
    let experiment =
        numbers(|_, _| Some(-1.0)).scenario("+1 nurse", |_| {}).measure("=SUM(A1)\n\x1b", |_, _| 1.0);
    let results = experiment.show(["*"]).replications(1).run().unwrap();
    assert!(csv(&results).contains("'+1 nurse,0,\"'=SUM(A1)\n\x1b\",1.0\n"));
    assert!(csv(&results).contains("base,0,x.mean,-1.0\n"));
    assert!(results.to_string().contains("=SUM(A1)\\n\\u{1b}"));
}

/// One desk, with a guest every 2 from time 2 who needs it for 3.
fn desk(sim: &mut Simulation, capacity: &usize) -> jsim::Result<()> {
    let desk = sim.resource("desk", *capacity);
    Source::gaps("guest", Constant::new(2.0)).start(sim, move |p| desk.serve(p, 3.0));
    Ok(())
}

fn mean(results: &Results, measure: &str) -> Option<f64> {
    results.estimate("base", measure).unwrap().mean
}

#[test]
fn a_run_stops_dead_or_drains() {
    // Guests come at 2, 4, 6, 8 and 10, and start at 2, 5, 8, 11 and 14.
    let experiment = || Experiment::new(desk, 1).warm_up(4.5).length(6.0).replications(1);
    let figures = |results: Results| {
        ["desk.wait.count", "desk.wait.mean", "desk.utilisation"].map(|name| mean(&results, name).unwrap())
    };
    assert_eq!(figures(experiment().run().unwrap()), [2.0, 1.5, 1.0]);
    assert_eq!(figures(experiment().drain().run().unwrap()), [3.0, 3.0, 1.0]);
}

#[test]
fn unfinished_waits_stand_beside_the_mean_wait() {
    let experiment = || Experiment::new(desk, 1).length(10.5).replications(1);
    let results = experiment().run().unwrap();
    assert_eq!(results.shown()[..3], ["desk.wait.mean", "desk.unfinished.count", "desk.unfinished.mean"]);
    assert_eq!(mean(&results, "desk.unfinished.count"), Some(2.0));
    assert!(!experiment().drain().run().unwrap().shown().contains(&"desk.unfinished.count"));

    let chosen = experiment().show(["*.wait.mean", "desk.unfinished.count"]).run().unwrap();
    assert_eq!(chosen.shown(), ["desk.wait.mean", "desk.unfinished.count", "desk.unfinished.mean"]);
}

#[test]
fn own_measures_add_up_like_measures() {
    let model = |sim: &mut Simulation, _: &f64| {
        for (name, value) in [("bin 1", 1.0), ("bin 2", 2.0), ("bin 1.5", 9.0), ("lid", 100.0)] {
            sim.tally(name).record(sim, value);
        }
        sim.tally("empty bin");
        Ok(())
    };
    let run = |compute: fn(&jsim::experiment::Measures) -> f64| {
        Experiment::new(model, 0.0).measure("y", move |m, _| compute(m)).replications(1).run()
    };
    assert_eq!(mean(&run(|m| m.sum("bin *.mean")).unwrap(), "y"), Some(12.0));
    assert_eq!(mean(&run(|m| m.mean("bin *.mean")).unwrap(), "y"), Some(4.0));
    assert_eq!(mean(&run(|m| m.mean("bin ?.mean")).unwrap(), "y"), Some(1.5));
    assert_eq!(mean(&run(|m| m.sum("*bin*.mean")).unwrap(), "y"), None);
    let failure = match run(|m| m.sum("bun *.mean")) {
        Ok(results) => results.failures()[0].to_string(),
        Err(error) => error.to_string(),
    };
    assert!(failure.contains("`bun *.mean`"), "{failure}");
}

#[test]
fn replications_with_as_many_measures_but_other_names_are_kept_apart() {
    let model = |sim: &mut Simulation, _: &f64| {
        let number = sim.replication_number();
        sim.tally(if number.is_multiple_of(2) { "even" } else { "odd" }).record(sim, number as f64);
        Ok(())
    };
    let experiment = Experiment::new(model, 0.0).measure("y", |m, _| m.get("odd.mean"));
    let results = experiment.replications(4).threads(1).run().unwrap();
    assert_eq!(results.values("base", "even.mean").unwrap(), [Some(0.0), None, Some(2.0), None]);
    assert_eq!(results.values("base", "y").unwrap(), [None, Some(1.0), None, Some(3.0)]);
}

#[test]
fn a_drained_run_that_leaves_a_queue_fails() {
    let closed = || Experiment::new(desk, 0).length(5.0).replications(1);
    assert!(closed().run().unwrap().is_complete());
    let results = closed().drain().run().unwrap();
    let message = &results.failures()[0].message;
    assert!(message.contains("2 waits") && message.contains("\"desk\""), "{message}");
}

#[test]
fn a_deadlock_or_a_returned_error_fails_the_replication() {
    let model = |sim: &mut Simulation, _: &()| {
        let (fork, knife) = (sim.resource("fork", 1), sim.resource("knife", 1));
        let second = match sim.replication_number() {
            1 => [knife, fork],
            2 => return Err(jsim::Error::model("no table")),
            _ => [fork, knife],
        };
        for order in [[fork, knife], second] {
            sim.spawn("diner", move |p| {
                for tool in order {
                    tool.acquire(p);
                    p.hold(1.0);
                }
            });
        }
        Ok(())
    };
    let results = Experiment::new(model, ()).length(10.0).replications(4).run().unwrap();
    let [deadlock, error] = results.failures() else { panic!("{results}") };
    assert!(deadlock.replication == 1 && deadlock.message.to_lowercase().contains("deadlock"), "{deadlock}");
    assert!(
        error.replication == 2
            && error.message.contains("experiment.rs")
            && error.message.contains("no table"),
        "{error}"
    );
}

#[test]
fn a_total_that_a_replication_never_made_is_zero() {
    let model = |sim: &mut Simulation, _: &()| {
        if sim.replication_number() == 2 {
            sim.tally("repair").record(sim, 8.0);
            sim.counter("alarms").increment(sim);
        }
        Ok(())
    };
    let results = Experiment::new(model, ()).replications(4).run().unwrap();
    let means =
        ["repair.mean", "repair.count", "repair.sum", "alarms"].map(|name| mean(&results, name).unwrap());
    assert_eq!(means, [8.0, 0.25, 2.0, 0.25]);
}

#[test]
fn random_numbers_are_common_unless_asked_otherwise() {
    let arrivals = |experiment: Experiment<Shop>, scenario| {
        defined(&experiment.run().unwrap(), scenario, "customer.arrivals")
    };
    assert_eq!(arrivals(shop(), "base"), arrivals(shop(), "one more"));
    assert_ne!(arrivals(shop(), "base"), arrivals(shop().seed(2), "base"));
    let own = arrivals(shop().independent(), "one more");
    assert_ne!(own, arrivals(shop().independent(), "base"));
    assert_eq!(own, arrivals(shop().independent().only_scenario("one more"), "one more"));
}

#[test]
fn distributions_are_pooled() {
    let results = shop().run().unwrap();
    let stays: f64 = defined(&results, "base", "stay.count").iter().sum();
    let pools = results.distributions("base").unwrap();
    let [
        ("queue", Pooled::Series(series)),
        ("stay", Pooled::Histogram(histogram)),
        ("stay", Pooled::Quantiles(quantiles)),
        _,
    ] = pools[..]
    else {
        panic!("{pools:?}")
    };
    assert_eq!((histogram.total(), quantiles.count() as f64, series.ticks()[1].count()), (stays, stays, 20));

    let shifting = |sim: &mut Simulation, _: &()| {
        sim.tally_with("x", Detail::new().histogram(0.0, 1.0, 1 + sim.replication_number() as usize));
        Ok(())
    };
    let results = Experiment::new(shifting, ()).run().unwrap();
    assert!(
        results.distributions("base").unwrap().is_empty()
            && results.to_string().contains("`x` in `base` is not pooled")
    );
}

#[test]
fn a_replication_can_be_stepped_by_hand() {
    let study = shop().drain().study().unwrap();
    let mut sim = study.simulation_with(1, 3, |sim| sim.set_output(|_, _| {})).unwrap();
    sim.run_steps(30).unwrap();
    study.design().plan.run(&mut sim).unwrap();
    assert_eq!(
        sim.report().value("stay.mean"),
        study.run(&()).unwrap().values("one more", "stay.mean").unwrap()[3]
    );
}

#[test]
fn the_order_check_finds_what_depends_on_ties() {
    let model = |sim: &mut Simulation, gap: &f64| {
        let desk = sim.resource("desk", 1);
        for (start, work) in [(1.0, 1.0), (1.0 + gap, 9.0)] {
            sim.spawn("job", move |p| {
                p.hold(start);
                desk.serve(p, work);
            });
        }
        Ok(())
    };
    let study = Experiment::new(model, 0.0)
        .scenario("apart", |gap| *gap = 0.5)
        .length(20.0)
        .replications(100)
        .study()
        .unwrap();
    let check = study.check_order(&()).unwrap();
    let effect = |measure: &str| check.effects().iter().find(|effect| effect.measure == measure);
    let wait = effect("desk.wait.mean").unwrap().difference;
    assert!(wait.differs && (25..75).contains(&wait.changed), "{check}");
    assert!(
        effect("desk.utilisation").is_none()
            && check.effects().iter().all(|effect| effect.scenario == "base"),
        "{check}"
    );
}

/// 1.5 points either way is three standard deviations of the share among 2,000 trials.
#[test]
fn intervals_cover_a_known_mean_95_times_in_100() {
    let model = |sim: &mut Simulation, _: &()| {
        let (draws, tally) = (sim.stream("draws", Uniform::new(1.0, 5.0)), sim.tally("x"));
        // Observations within a run are correlated, so an interval from them would be too narrow.
        let shared = draws.sample(sim);
        (0..3).for_each(|_| tally.record(sim, shared + draws.sample(sim)));
        Ok(())
    };
    let covers = |&seed: &u64| {
        let results = Experiment::new(model, ()).seed(seed).replications(10).threads(1).run().unwrap();
        results.estimate("base", "x.mean").unwrap().interval.unwrap().contains(6.0)
    };
    let covered = (1..=2000).filter(covers).count();
    assert!((1870..=1930).contains(&covered), "{covered} of 2000");
}

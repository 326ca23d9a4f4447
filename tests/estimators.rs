//! Which estimator each measure gets, growing queues, early stops, and the checks of measure names.
#![cfg(feature = "experiment")]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jsim::experiment::{Error, Estimator, NoInterval, Parameters, Results, ShardFolder, ShardWriter, Stop};
use jsim::prelude::*;
use jsim::stats::{Summary, quantile};

fn estimate_mean(results: &Results, measure: &str) -> f64 {
    results.estimate("base", measure).unwrap().mean.unwrap()
}

fn sum_values(results: &Results, measure: &str) -> f64 {
    results.values("base", measure).unwrap().into_iter().flatten().sum()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-9 * expected.abs(), "{actual} is not {expected}");
}

/// The text table, the summary CSV, the CSV, the JSON, and the HTML page if it is compiled in.
fn render_outputs(results: &Results) -> Vec<String> {
    let mut files = [Vec::new(), Vec::new(), Vec::new(), Vec::new()];
    results.write_summary(&mut files[0]).unwrap();
    results.write_csv(&mut files[1]).unwrap();
    results.write_json(&mut files[2]).unwrap();
    #[cfg(feature = "view")]
    results.write_html("study", &mut files[3]).unwrap();
    let files =
        files.into_iter().filter(|file| !file.is_empty()).map(|file| String::from_utf8(file).unwrap());
    [results.to_string()].into_iter().chain(files).collect()
}

/// Runs `experiment` whole and in three shards, and checks that both give the same outputs.
fn run_whole_and_sharded<P: Parameters>(experiment: Experiment<P>) -> Results {
    let (study, directory) = (experiment.study().unwrap(), tempfile::tempdir().unwrap());
    let writer = ShardWriter::new(&study, &directory, 3).unwrap();
    (0..3).for_each(|index| _ = writer.run(index, &()).unwrap());
    let merged = ShardFolder::open(&directory).unwrap().merge_as_stored().unwrap();
    assert_eq!(render_outputs(&merged), render_outputs(&study.run(&()).unwrap()));
    merged
}

/// Replication `r` observes `shift + r`, `shift + r + 1`, ... , `shift + 2r − 1`.
fn list_observations(replication: u64, shift: f64) -> impl Iterator<Item = f64> {
    (replication..2 * replication).map(move |value| shift + value as f64)
}

fn create_ramp() -> Experiment<f64> {
    let model = |sim: &mut Simulation, &shift: &f64| {
        let tally = sim.tally_with("x", Detail::new().quantiles().within(50.0));
        sim.spawn("observer", move |p| {
            p.hold(2.0);
            list_observations(p.replication_number(), shift).for_each(|value| tally.record(p, value));
        });
        Ok(())
    };
    Experiment::new(model, 0.0).length(5.0).replications(100).measure("own", |m, _| m["x.mean"])
}

#[test]
fn a_warm_up_weighs_observations_and_no_warm_up_weighs_replications() {
    let all: Vec<f64> = (0..100).flat_map(|replication| list_observations(replication, 0.0)).collect();
    let [terminating, steady] = [0.0, 1.0].map(|warm_up| create_ramp().warm_up(warm_up).run().unwrap());
    let mean_of_means = sum_values(&steady, "x.mean") / 99.0;
    assert_close(estimate_mean(&terminating, "x.mean"), mean_of_means);
    assert_close(estimate_mean(&steady, "own"), mean_of_means);
    assert_close(estimate_mean(&steady, "x.mean"), Summary::from_iter(&all).mean().unwrap());
    let within_count = all.iter().filter(|&&value| value <= 50.0).count();
    assert_close(estimate_mean(&steady, "x.share_within"), within_count as f64 / all.len() as f64);
    assert_eq!(render_outputs(&terminating)[2], render_outputs(&steady)[2]);
    assert!(terminating.to_string().contains("are means of replications"));
    assert!(steady.to_string().contains("are ratios of totals"));

    for results in [terminating, steady] {
        assert_close(estimate_mean(&results, "x.std_dev"), Summary::from_iter(&all).std_dev().unwrap());
        let (estimate, exact) = (results.estimate("base", "x.p90").unwrap(), quantile(&all, 0.9).unwrap());
        assert_eq!((estimate.estimator, estimate.count), (Estimator::Pooled, 99));
        assert!((estimate.mean.unwrap() - exact).abs() <= 0.01 * exact, "{estimate}");
    }
}

#[test]
fn shares_and_quantiles_by_label_use_all_observations() {
    let model = |sim: &mut Simulation, _: &()| {
        let desk = Resource::builder("desk", 1).wait_detail(Detail::new().within(2.0).quantiles()).build(sim);
        let service = sim.stream("service", Exponential::mean(0.8));
        Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| {
            p.set_label("v1.0");
            _ = desk.job(service).timeout(4.0).wait(p);
        });
        Ok(())
    };
    let results =
        run_whole_and_sharded(Experiment::new(model, ()).warm_up(10.0).length(20.0).replications(50));
    for group in ["desk", "desk.[v1.0]"] {
        let sum = |figure| sum_values(&results, &format!("{group}.{figure}"));
        for count in ["delayed", "served_within", "ended_within"] {
            let share = estimate_mean(&results, &format!("{group}.share_{count}"));
            assert_close(share, sum(count) / sum("any_wait.count"));
        }
        let mean = estimate_mean(&results, &format!("{group}.timed_out.mean"));
        assert_close(mean, 4.0);
    }
    let [all, labelled] =
        ["desk.wait.p90", "desk.[v1.0].wait.p90"].map(|name| results.estimate("base", name).unwrap());
    assert_eq!((all, labelled.estimator), (labelled, Estimator::Pooled));
}

#[test]
fn a_quantile_is_the_same_in_every_output_and_allows_for_the_sketch() {
    let experiment = create_ramp().scenarios([("base", 1000.0), ("shifted", 1200.0)]).show(["x.p50"]);
    let results = run_whole_and_sharded(experiment);
    let interval = results.estimate("base", "x.p50").unwrap().interval.unwrap();
    assert!(interval.half_width >= 0.01 * interval.low());
    let outputs = render_outputs(&results);
    let cell = jsim::stats::format_estimate(interval.mean, interval.half_width);
    assert!(outputs[0].contains(&cell), "{}", outputs[0]);
    assert!(outputs[1].contains(&format!("{},{},{}", interval.mean, interval.low(), interval.high())));
    let median_cell = format!(">{}<", jsim::stats::format_number(interval.mean));
    assert!(outputs.get(4).is_none_or(|html| html.matches(&median_cell).count() >= 3));

    let change = results.difference("shifted", "x.p50").unwrap();
    assert!(change.differs && change.estimate.interval.unwrap().contains(200.0), "{change:?}");
}

#[test]
fn precision_applies_to_a_quantile_down_to_the_error_of_the_sketch() {
    let model = |sim: &mut Simulation, _: &()| {
        let (tally, draws) =
            (sim.tally_with("x", Detail::new().quantiles()), sim.stream("x", Exponential::mean(1.0)));
        (0..10).for_each(|_| tally.record(sim, draws.sample(sim)));
        Ok(())
    };
    let run = |share| Experiment::new(model, ()).precision("x.p90", Precision::Relative(share)).run();
    let results = run(0.08).unwrap();
    let interval = results.estimate("base", "x.p90").unwrap().interval.unwrap();
    assert!(results.stop() == &Stop::Precise && interval.count > 40, "{results}");
    assert!(interval.relative_half_width().unwrap() <= 0.08 && interval.contains(10_f64.ln()), "{interval}");
    assert!(matches!(run(0.01), Err(Error::Setting(message)) if message.contains("sketch")));
}

#[test]
fn constants_and_rare_events_have_no_interval() {
    let model = |sim: &mut Simulation, &capacity: &usize| {
        sim.resource("desk", capacity);
        sim.counter("never");
        sim.counter("rare").add(sim, f64::from(sim.replication_number() < capacity as u64));
        Ok(())
    };
    let experiment = Experiment::new(model, 2).scenario("more", |capacity| *capacity = 8).length(1.0);
    let results = experiment.show(["desk.capacity", "never", "rare"]).run().unwrap();
    for (measure, mean, reason, differs) in [
        ("desk.capacity", 2.0, NoInterval::NoVariation, true),
        ("never", 0.0, NoInterval::NoVariation, false),
        ("rare", 0.1, NoInterval::TooFewEvents, false),
    ] {
        let (estimate, change) =
            (results.estimate("base", measure).unwrap(), results.difference("more", measure).unwrap());
        assert_eq!(
            (estimate.mean, estimate.interval, estimate.no_interval),
            (Some(mean), None, Some(reason))
        );
        assert_eq!(
            (change.estimate.interval, change.estimate.no_interval, change.differs),
            (None, Some(reason), differs)
        );
    }
    let outputs = render_outputs(&results);
    assert!(!outputs[0].contains("± 0") && outputs[0].contains("2 (no variation)"), "{results}");
    assert!(outputs[1].contains("too few events"));
}

/// Arrivals at rate 1 for one server, built from the primitive that `kind` names.
fn build_queue(sim: &mut Simulation, (kind, load): &(String, f64)) -> jsim::Result<()> {
    let service = sim.stream("service", Exponential::mean(*load));
    let source = Source::gaps("arrival", Exponential::mean(1.0));
    let spawn_worker = |take: Box<dyn Fn(&mut Process)>| {
        sim.spawn_background("worker", move |p| {
            loop {
                take(p);
                p.hold(service.sample(p));
            }
        });
    };
    match kind.as_str() {
        "resource" => {
            let desk = sim.resource("line", 1);
            source.start(sim, move |p| desk.serve(p, service));
        }
        "store" | "bounded store" => {
            let builder = Store::builder("line");
            let store = if kind == "store" { builder } else { builder.capacity(2) }.build(sim);
            spawn_worker(Box::new(move |p| store.get(p)));
            source.start(sim, move |p| store.put(p, ()));
        }
        "container" => {
            let tank = sim.container("line", f64::INFINITY, 0.0);
            spawn_worker(Box::new(move |p| tank.get(p, 0.25)));
            source.start(sim, move |p| tank.put(p, 0.25));
        }
        "mailbox" => {
            let mailbox = sim.mailbox("line");
            spawn_worker(Box::new(move |p| mailbox.receive(p)));
            source.start(sim, move |p| mailbox.send(p, ()));
        }
        "queue" => {
            let queue = sim.queue("line");
            spawn_worker(Box::new(move |p| _ = queue.pop_front(p)));
            source.start(sim, move |p| _ = queue.push_back(p, ()));
        }
        "semaphore" => {
            let semaphore = sim.semaphore("line", 1);
            source.start(sim, move |p| {
                semaphore.wait(p);
                p.hold(service.sample(p));
                semaphore.signal(p);
            });
        }
        _ => unreachable!(),
    }
    Ok(())
}

fn create_queue(kind: &str, load: f64) -> Experiment<(String, f64)> {
    Experiment::new(build_queue, (kind.to_owned(), load)).warm_up(40.0).length(300.0)
}

fn list_growing(results: &Results) -> Vec<&str> {
    results.growing_queues().into_iter().map(|growing| growing.queue.as_str()).collect()
}

#[test]
fn every_kind_of_queue_is_tested_for_growth() {
    for (kind, queue) in [
        ("resource", "line.queue"),
        ("store", "line.level"),
        ("bounded store", "line.blocked puts"),
        ("container", "line.level"),
        ("mailbox", "line.level"),
        ("queue", "line.queue"),
        ("semaphore", "line.queue"),
    ] {
        assert_eq!(list_growing(&create_queue(kind, 1.5).run().unwrap()), [queue], "{kind}");
        assert_eq!(list_growing(&create_queue(kind, 0.8).run().unwrap()), [""; 0], "{kind}");
    }
    assert_eq!(list_growing(&create_queue("resource", 2.0).replications(1).run().unwrap()), ["line.queue"]);
}

#[test]
fn a_primitive_without_a_status_is_tested_for_growth() {
    struct ClosedGate(jsim::WaitLine<()>);
    impl jsim::Primitive for ClosedGate {
        fn kind(&self) -> &'static str {
            "gate"
        }

        fn report(&self, world: &World, figures: &mut jsim::Figures) {
            self.0.report(world, figures, "");
            // One wait begins in each unit of time, and none ends.
            let ages = (0..world.now() as u32).map(f64::from).collect();
            figures.add("entry.unfinished", jsim::Figure::Tally(ages));
        }
    }
    let model = |sim: &mut Simulation, _: &()| {
        sim.add("gate", |_| ClosedGate(jsim::WaitLine::new(sim)));
        Ok(())
    };
    let results = Experiment::new(model, ()).warm_up(10.0).length(100.0).run().unwrap();
    assert_eq!(list_growing(&results), ["gate.queue"]);
}

#[test]
fn no_steady_state_is_in_every_output_and_no_precision_is_claimed() {
    for experiment in [create_queue("resource", 1.5), create_queue("resource", 1.5).drain()] {
        let results = run_whole_and_sharded(experiment);
        assert!(render_outputs(&results).iter().all(|output| output.contains("no steady state")));
        assert!(results.to_string().starts_with("NO STEADY STATE: 20 replications"));
    }
    let experiment = create_queue("resource", 1.5).scenario("stable", |(_, load)| *load = 0.5);
    let results = experiment.precision("line.wait.mean", Precision::Relative(0.08)).run().unwrap();
    let [base, stable] = ["base", "stable"].map(|name| results.estimate(name, "line.wait.mean").unwrap());
    assert_eq!(
        (results.stop(), base.no_steady_state, stable.no_steady_state),
        (&Stop::NoSteadyState, true, false)
    );
    assert!(stable.interval.unwrap().relative_half_width().unwrap() <= 0.08);
    assert!(!results.to_string().contains("was reached"), "{results}");
    assert!(create_queue("resource", 1.5).warm_up(0.0).run().unwrap().growing_queues().is_empty());
}

#[test]
fn growth_that_the_first_check_misses_ends_a_precision_after_twice_the_replications() {
    let model = |sim: &mut Simulation, _: &()| {
        let (desk, work) = (sim.resource("desk", 1), if sim.replication_number() < 15 { 0.5 } else { 2.0 });
        Source::gaps("arrival", Constant::new(1.0)).start(sim, move |p| desk.serve(p, work));
        Ok(())
    };
    let create = || Experiment::new(model, ()).warm_up(5.0).length(50.0);
    let is_growing = |&count: &u64| !create().replications(count).run().unwrap().growing_queues().is_empty();
    let alarm_count = (20..50).find(is_growing).unwrap();
    assert!(alarm_count > 20);
    for (cap, expected_count) in [(1000, 2 * alarm_count), (alarm_count + 1, alarm_count + 1)] {
        let experiment =
            create().precision("desk.wait.mean", Precision::Relative(0.01)).max_replications(cap);
        let results = experiment.run().unwrap();
        assert_eq!((results.stop(), results.replications().end), (&Stop::NoSteadyState, expected_count));
    }
}

#[test]
fn a_periodic_backlog_and_collected_output_are_not_growing_queues() {
    let model = |sim: &mut Simulation, _: &()| {
        // Closed for the first 22 hours of each day, then fast enough to clear the backlog.
        let roster = Roster::new([(0.0, 0), (22.0, 100)]).repeating_every(24.0);
        let (desk, output) = (Resource::builder("desk", 0).roster(roster).build(sim), sim.store("output"));
        Source::gaps("order", Exponential::mean(1.0)).start(sim, move |p| {
            desk.serve(p, 0.1);
            output.put(p, ());
        });
        Ok(())
    };
    for length in [24.0, 240.0, 260.0] {
        let results = Experiment::new(model, ()).warm_up(24.0).length(length).replications(50).run().unwrap();
        assert_eq!(list_growing(&results), [""; 0], "length {length}");
    }
}

#[test]
fn sampling_does_not_fail_on_a_deadlock_that_the_model_breaks() {
    let model = |sim: &mut Simulation, &kill_time: &f64| {
        let (fork, knife) = (sim.resource("fork", 1), sim.resource("knife", 1));
        let [victim, _] = [[fork, knife], [knife, fork]].map(|tools| {
            sim.spawn("diner", move |p| {
                for tool in tools {
                    tool.acquire(p);
                    p.hold(1.0);
                }
            })
        });
        sim.spawn("watchdog", move |p| {
            p.hold(kill_time);
            p.kill(victim).unwrap();
        });
        Ok(())
    };
    let run = |kill_time| {
        Experiment::new(model, kill_time).warm_up(5.0).length(20.0).replications(1).run().unwrap()
    };
    assert!(run(20.0).is_complete() && !run(30.0).is_complete());
}

#[test]
fn an_early_stop_is_in_every_output_and_weighs_levels_by_time() {
    let model = |sim: &mut Simulation, _: &()| {
        let number = sim.replication_number() as f64;
        sim.level("level", number);
        sim.spawn("closer", move |p| {
            p.hold(22.5 + 50.0 * number);
            p.stop();
        });
        Ok(())
    };
    let results =
        run_whole_and_sharded(Experiment::new(model, ()).warm_up(10.0).length(100.0).replications(3));
    assert_eq!(results.stop_times("base").unwrap(), [(0, 22.5), (1, 72.5)]);
    assert!(results.title().ends_with("stopped early by the model at times 22.50 to 72.50 in 2 of 3 runs"));
    assert!(render_outputs(&results).iter().all(|output| output.contains("22.5") && output.contains("72.5")));
    assert_close(estimate_mean(&results, "level.mean"), (62.5 + 2.0 * 100.0) / (12.5 + 62.5 + 100.0));
}

#[test]
fn a_wildcard_spans_dots_within_an_object_name_or_a_label_only() {
    let model = |sim: &mut Simulation, _: &()| {
        for (name, label, work) in [("doctor Chen", "new", 1.0), ("doctor A. Patel", "no. 2", 9.0)] {
            let doctor = sim.resource(name, 1);
            sim.spawn("patient", move |p| {
                p.set_label(label);
                doctor.serve(p, work);
            });
        }
        Ok(())
    };
    let results = Experiment::new(model, ())
        .measure("utilisation", |m, _| m.mean("doctor *.utilisation"))
        .measure("waits", |m, _| m.sum("doctor *.wait.count"))
        .measure("labelled waits", |m, _| m.sum("doctor *.[*].wait.count"))
        .measure("dotted", |m, _| m.sum("doctor A. *.utilisation"))
        .length(10.0)
        .replications(1)
        .run()
        .unwrap();
    let values =
        ["utilisation", "waits", "labelled waits", "dotted"].map(|name| estimate_mean(&results, name));
    assert_eq!(values, [0.5, 2.0, 2.0, 0.9]);
}

#[test]
fn a_misspelt_measure_is_refused_after_the_first_replication() {
    /// Records how many runs the study had consumed.
    struct Progress(AtomicU64);
    impl jsim::experiment::Monitor for Progress {
        fn progress(&self, done: u64, _: u64) {
            self.0.store(done, Ordering::Relaxed);
        }
    }
    let precision = Precision::Relative(0.1);
    for experiment in [
        create_ramp().show(["x.max", "x.maen"]),
        create_ramp().show(["x.[label].maen"]),
        create_ramp().precision("x.maen", precision),
        create_ramp().ratio("ratio", "x.maen", "x.count").precision("ratio", precision),
    ] {
        let progress = Progress(AtomicU64::new(0));
        let error = experiment.study().unwrap().run(&progress).unwrap_err();
        assert!(error.to_string().contains("did you mean `x.mean`"), "{error}");
        assert_eq!(progress.0.into_inner(), 1);
    }
    let (study, directory) = (create_ramp().show(["x.maen"]).study().unwrap(), tempfile::tempdir().unwrap());
    assert!(matches!(
        ShardWriter::new(&study, &directory, 2).unwrap().run(1, &()),
        Err(Error::Unknown { .. })
    ));
    // A label may first occur in a later replication.
    assert!(create_ramp().show(["x.[label].mean"]).run().is_ok());
}

#[test]
fn shards_from_changed_inputs_are_refused() {
    let input = Arc::new(AtomicU64::new(1));
    let model = {
        let input = input.clone();
        // Only the last scenario reads the input.
        move |sim: &mut Simulation, &factor: &u64| {
            sim.counter("x").add(sim, (factor * input.load(Ordering::Relaxed)) as f64);
            Ok(())
        }
    };
    let study =
        Experiment::new(model, 0).scenario("reader", |factor| *factor = 1).replications(2).study().unwrap();
    let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let write = |directory, index| ShardWriter::new(&study, directory, 4).unwrap().run(index, &());
    let assert_refused = |error: Error| {
        assert!(error.to_string().contains("other results for replication 0 of `reader`"), "{error}");
    };
    write(&first, 1).unwrap();
    input.store(2, Ordering::Relaxed);
    assert_refused(write(&first, 3).unwrap_err());
    assert_refused(write(&first, 1).unwrap_err());
    assert_refused(ShardWriter::new(&study, &first, 4).unwrap().missing().unwrap_err());

    let paths = [0, 2, 3].map(|index| write(&second, index).unwrap().path);
    paths
        .iter()
        .for_each(|path| _ = std::fs::copy(path, first.path().join(path.file_name().unwrap())).unwrap());
    assert_refused(ShardFolder::open(&first).unwrap().merge(&study).unwrap_err());
    assert_refused(ShardFolder::open(&first).unwrap().merge_as_stored().unwrap_err());
}

//! Runs that would never end, or whose figures would not mean what the study says.

use jsim::prelude::*;

use crate::{Model, assert_close, assert_refused, create_experiment, get_value, run_complete};

#[test]
fn an_endless_spawn_loop_fails_a_drain_by_name() {
    for service_time in [1.6, 4.0] {
        let model = move |sim: &mut Simulation| {
            let tellers = sim.resource("tellers", 2);
            sim.spawn("door", move |p| {
                loop {
                    p.hold(1.0);
                    p.spawn("customer", move |p| tellers.serve(p, service_time));
                }
            });
        };
        assert_refused(
            create_experiment(model).length(100.0).drain(),
            &["does not end", "door #0", "refusals.rs"],
        );
    }
}

#[test]
fn an_endless_action_fails_a_drain_by_its_line() {
    let model = |sim: &mut Simulation| _ = sim.schedule_repeating(0.0, |world| Some(world.now() + 1.0));
    assert_refused(
        create_experiment(model).length(100.0).drain(),
        &["the action scheduled at", "refusals.rs"],
    );
}

#[test]
fn a_source_with_gaps_of_0_fails_by_name_unless_it_has_a_limit() {
    let model =
        |sim: &mut Simulation| _ = Source::gaps("flood", Constant::new(0.0)).start(sim, |p| p.hold(1.0));
    assert_refused(create_experiment(model).length(100.0), &["source \"flood\"", "`limit`"]);
    let model = |sim: &mut Simulation| _ = Source::gaps_from("flood", |_| 0.0).start(sim, |_| {});
    assert_refused(create_experiment(model).length(100.0), &["source \"flood\"", "`limit`"]);
    let model =
        |sim: &mut Simulation| _ = Source::gaps("crowd", Constant::new(0.0)).limit(20_000).start(sim, |_| {});
    assert_eq!(get_value(&run_complete(create_experiment(model)), "crowd.arrivals"), 20_000.0);
}

#[test]
fn a_study_that_outlasts_a_rate_table_is_refused_unless_the_source_ends() {
    const WEEK: f64 = 168.0 * 60.0;
    let create = |repeats: bool, until: f64| {
        create_experiment(move |sim| {
            let table = RateTable::periods(60.0, [0.01; 168]);
            Source::poisson("patient", if repeats { table.repeating() } else { table })
                .until(until)
                .start(sim, |_| {});
        })
    };
    let expected = ["source \"patient\"", "ends at time 10080", ".repeating()", ".until(10080.0)"];
    assert_refused(create(false, f64::INFINITY).length(8.0 * WEEK), &expected);
    assert_refused(create(false, 8.0 * WEEK), &expected);
    assert_refused(create(false, f64::INFINITY).warm_up(WEEK).length(WEEK), &expected);

    let count_arrivals = |experiment| get_value(&run_complete(experiment), "patient.arrivals");
    let first_week = count_arrivals(create(false, f64::INFINITY));
    assert_eq!(count_arrivals(create(false, WEEK).length(8.0 * WEEK)), first_week);
    assert_eq!(count_arrivals(create(false, f64::INFINITY).length(2.0 * WEEK)), first_week);
    assert!(count_arrivals(create(true, f64::INFINITY).length(8.0 * WEEK)) > 6.0 * first_week);
}

#[test]
fn a_model_that_contradicts_the_plans_window_is_refused() {
    let models: [(Model, &str); 4] = [
        (|sim| sim.set_window(Window::new(50.0, 80.0)).unwrap(), "to [50, 80) with"),
        (|sim| sim.set_window(Window::new(10.0, 110.0)).unwrap(), "to [10, 110) with"),
        (|sim| _ = sim.schedule_at(30.0, World::reset_statistics), "to [30, 110) by arrival with"),
        (|sim| sim.stop_sources_at(200.0), "`stop_sources_at(200)`"),
    ];
    for (model, expected) in models {
        assert_refused(create_experiment(model).warm_up(10.0).length(100.0).drain(), &[expected]);
    }
    run_complete(
        create_experiment(|sim| sim.set_window(Window::new(10.0, 110.0)).unwrap())
            .warm_up(10.0)
            .length(100.0),
    );
}

fn run_from(start: f64, model: impl FnOnce(&Simulation)) -> jsim::Result<jsim::Report> {
    let mut sim = Simulation::new(1);
    sim.run_until(start)?;
    sim.reset_statistics();
    model(&sim);
    sim.run_until(start + 1000.0)?;
    Ok(sim.report())
}

#[test]
fn a_clock_that_is_too_coarse_for_the_delays_is_an_error() {
    let models: [fn(&Simulation); 6] = [
        |sim| _ = Source::gaps("job", Exponential::mean(0.01)).start(sim, |_| {}),
        |sim| _ = Source::gaps("job", Constant::new(0.01)).start(sim, |_| {}),
        |sim| _ = sim.spawn("clock", |p| (0..1000).for_each(|_| p.hold(0.3))),
        |sim| _ = sim.spawn("clock", |p| (0..1000).for_each(|_| _ = jsim::delay(0.3).wait(p))),
        |sim| {
            let machine = sim.resource("machine", 1);
            sim.spawn("job", move |p| (0..1000).for_each(|_| machine.serve(p, 0.3)));
        },
        |sim| {
            fn tick(world: &World) {
                world.schedule_in(0.3, tick);
            }
            tick(sim);
        },
    ];
    for (index, model) in models.into_iter().enumerate() {
        let message = run_from(1e15, model).err().unwrap_or_else(|| panic!("model {index} ran")).to_string();
        assert!(message.contains("steps of 1.25e-1, which is too coarse"), "model {index}: {message}");
        run_from(1e6, model).unwrap();
    }
}

#[test]
fn exact_or_negligible_delays_are_accepted_on_a_coarse_clock() {
    let report = run_from(1e15, |sim| {
        let machine = sim.resource("machine", 1);
        Source::gaps("job", Constant::new(4.0))
            .first_at_start()
            .start(sim, move |p| machine.with(p, |p| p.hold(3.0)));
    });
    assert_close(&report.unwrap(), "machine.utilisation", 0.75);

    // Many processes break a tie with a delay that the clock cannot show.
    let report = run_from(1e9, |sim| {
        let rounds = sim.counter("rounds");
        for _ in 0..100 {
            sim.spawn("clerk", move |p| {
                loop {
                    p.hold(1e-9);
                    rounds.increment(p);
                    p.hold(5.0);
                }
            });
        }
    });
    assert_close(&report.unwrap(), "rounds", 20_000.0);
}

#[test]
fn an_endless_model_without_a_length_is_reported_while_it_runs() {
    use std::sync::OnceLock;

    static REPORT: OnceLock<jsim::experiment::SlowReplication> = OnceLock::new();
    struct Recorder;
    impl jsim::experiment::Monitor for Recorder {
        fn report_slow_replication(&self, run: &jsim::experiment::SlowReplication) {
            REPORT.get_or_init(|| run.clone());
        }
    }
    let model = |sim: &mut Simulation| {
        sim.spawn("clock", |p| {
            while REPORT.get().is_none() {
                p.hold(1.0);
            }
        });
    };
    create_experiment(model).study().unwrap().run(&Recorder).unwrap();
    let run = REPORT.get().unwrap();
    assert!(run.time > Some(1000.0) && run.process_count == Some(1), "{run:?}");
    let message = run.to_string();
    assert!(
        message.contains("1 live processes")
            && message.contains("call `length`")
            && message.contains("only_replication(0)")
    );
}

#[test]
fn an_action_that_records_during_a_drain_is_refused_unless_it_is_in_the_background() {
    let model = |sim: &mut Simulation| {
        let delivered = sim.counter("delivered");
        Source::gaps("parcel", Constant::new(1.0))
            .start(sim, move |p| _ = p.schedule_in(5.0, move |world| delivered.increment(world)));
    };
    assert_refused(create_experiment(model).length(10.0).drain(), &["\"delivered\"", "by an action"]);

    let model = |sim: &mut Simulation| {
        let ticks = sim.counter("ticks");
        sim.schedule_every(0.0, 1.0, move |world| ticks.increment(world)).in_background(sim);
        Source::gaps("parcel", Constant::new(1.0)).start(sim, |p| p.hold(5.0));
    };
    assert_eq!(get_value(&run_complete(create_experiment(model).length(10.0).drain()), "ticks"), 10.0);
}

#[test]
fn a_worker_that_is_fed_through_a_container_is_refused_under_drain() {
    let model = |sim: &mut Simulation| {
        let (backlog, done) = (sim.container("backlog", f64::INFINITY, 0.0), sim.counter("done"));
        Source::gaps("order", Constant::new(1.0)).start(sim, move |p| backlog.put(p, 1.0));
        sim.spawn("worker", move |p| {
            loop {
                backlog.get(p, 1.0);
                p.hold(2.0);
                done.increment(p);
            }
        });
    };
    assert_refused(create_experiment(model).length(100.0).drain(), &["process worker", "set_arrival_time"]);
}

#[test]
fn a_limit_that_is_never_reached_does_not_excuse_a_spent_rate_table() {
    let create = |limit| {
        create_experiment(move |sim| {
            _ = Source::poisson("patient", RateTable::periods(10.0, [1.0; 5])).limit(limit).start(sim, |_| {})
        })
        .length(500.0)
    };
    assert_refused(create(1_000_000), &["source \"patient\""]);
    assert_eq!(get_value(&run_complete(create(20)), "patient.arrivals"), 20.0);
}

#[test]
fn a_long_drain_by_a_worker_that_makes_progress_completes() {
    let model = |sim: &mut Simulation| {
        let (orders, done) = (sim.store("orders"), sim.counter("done"));
        Source::gaps("order", Constant::new(1.0)).start(sim, move |p| orders.put(p, ()));
        sim.spawn("worker", move |p| {
            loop {
                orders.get(p);
                (0..20_000).for_each(|_| p.hold(1.0));
                done.increment(p);
            }
        });
    };
    assert_eq!(get_value(&run_complete(create_experiment(model).length(100.0).drain()), "done"), 99.0);
}

//! Particular cases of counting, each with its exact result.

use jsim::prelude::*;

use crate::{assert_close, assert_refused, create_experiment, get_value, run_complete};

#[track_caller]
fn count_drained(model: crate::Model, warm_up: f64, length: f64, measure: &str) -> f64 {
    get_value(&run_complete(create_experiment(model).warm_up(warm_up).length(length).drain()), measure)
}

/// Trips of 10 until time 1,100.
fn drive(p: &mut Process, trips: Counter, sets_arrival_time: bool) {
    while p.now() < 1100.0 {
        if sets_arrival_time {
            p.set_arrival_time(p.now());
        }
        p.hold(10.0);
        trips.increment(p);
    }
}

fn create_fleet(gap: f64, sets_arrival_time: bool) -> jsim::experiment::Experiment<crate::NoParameters> {
    create_experiment(move |sim| {
        let trips = sim.counter("trips");
        Source::gaps("truck", Constant::new(gap))
            .limit(5)
            .start(sim, move |p| drive(p, trips, sets_arrival_time));
    })
    .warm_up(100.0)
    .length(1000.0)
}

#[test]
fn a_cycling_fleet_from_a_source_is_refused_under_drain() {
    // With the larger gaps, some of the trucks arrive inside the window.
    for gap in [1.0, 30.0, 90.0] {
        assert_refused(create_fleet(gap, false).drain(), &["source \"truck\"", "set_arrival_time"]);
    }
    assert_eq!(get_value(&run_complete(create_fleet(1.0, false)), "trips"), 500.0);
    assert_eq!(get_value(&run_complete(create_fleet(1.0, true).drain()), "trips"), 500.0);
}

#[test]
fn a_fleet_from_time_0_counts_by_the_time_of_each_trip() {
    let model = |sim: &mut Simulation| {
        let trips = sim.counter("trips");
        sim.spawn("depot", move |p| {
            (0..5).for_each(|_| _ = p.spawn("truck", move |p| drive(p, trips, false)))
        });
    };
    assert_eq!(
        get_value(&run_complete(create_experiment(model).warm_up(100.0).length(1000.0).drain()), "trips"),
        500.0
    );
}

#[test]
fn a_spawn_loop_that_starts_late_gives_each_customer_its_own_arrival() {
    let model = |sim: &mut Simulation| {
        let served = sim.counter("served");
        sim.schedule_at(5.0, move |world| {
            world.spawn("door", move |p| {
                for _ in 0..200 {
                    p.hold(1.0);
                    p.spawn("customer", move |p| served.increment(p));
                }
            });
        });
    };
    assert_eq!(count_drained(model, 50.0, 100.0, "served"), 100.0);
    assert_eq!(count_drained(model, 0.0, 100.0, "served"), 94.0);
}

#[test]
fn stays_that_outlast_the_window_are_not_taken_for_cycles() {
    let model = |sim: &mut Simulation| {
        let bed_days = sim.counter("bed days");
        Source::gaps("patient", Constant::new(1.0)).start(sim, move |p| {
            for _ in 0..30 {
                p.hold(1.0);
                bed_days.increment(p);
            }
        });
    };
    let results = run_complete(create_experiment(model).warm_up(50.0).length(7.0).drain());
    assert_eq!(get_value(&results, "bed days"), 210.0);
}

#[test]
fn jobs_that_exist_from_time_0_are_followed_to_their_end() {
    let model = |sim: &mut Simulation| {
        let (machine, done) = (sim.resource("machine", 1), sim.counter("done"));
        for _ in 0..20 {
            sim.spawn("job", move |p| {
                machine.serve(p, 1.0);
                done.increment(p);
            });
        }
    };
    assert_eq!(get_value(&run_complete(create_experiment(model).length(5.0).drain()), "done"), 20.0);
}

#[test]
fn a_drain_waits_for_the_background_process_that_arrivals_depend_on() {
    let model = |sim: &mut Simulation| {
        let bus = sim.signal::<()>("bus");
        sim.spawn_background("driver", move |p| {
            loop {
                p.hold(30.0);
                bus.fire(p, ());
            }
        });
        Source::gaps("passenger", Constant::new(7.0)).start(sim, move |p| bus.wait(p));
    };
    let results = run_complete(create_experiment(model).length(50.0).drain());
    assert_eq!(get_value(&results, "bus.wait.count"), 7.0);
    assert_eq!(get_value(&results, "bus.wait.max"), 25.0);
}

#[test]
fn a_closed_loop_of_pallets_counts_by_time() {
    let model = |sim: &mut Simulation| {
        let (empty, loaded) = (Store::builder("empty").items([(); 3]).build(sim), sim.store("loaded"));
        let moves = sim.counter("moves");
        for (input, output) in [(empty, loaded), (loaded, empty)] {
            sim.spawn_background("station", move |p| {
                loop {
                    input.get(p);
                    p.hold(1.0);
                    moves.increment(p);
                    output.put(p, ());
                }
            });
        }
    };
    assert_eq!(
        get_value(&run_complete(create_experiment(model).warm_up(10.0).length(100.0).drain()), "moves"),
        200.0
    );
}

#[test]
fn a_tally_or_counter_made_during_a_run_is_the_one_of_its_name() {
    let mut sim = Simulation::new(1);
    let first = sim.counter("visits");
    assert_ne!(sim.counter("visits"), first);
    Source::gaps("customer", Constant::new(1.0)).limit(4).start(&sim, |p| {
        p.tally_with("stay", Detail::new().within(2.0)).record(p, p.now());
        p.counter("visits").increment(p);
        p.schedule_in(1.0, |world| world.tally("stay").record(world, 0.0));
    });
    sim.run().unwrap();
    let report = sim.report();
    assert_close(&report, "visits", 4.0);
    assert_close(&report, "stay.sum", 10.0);
    assert_close(&report, "stay.share_within", 0.75);
    assert!(report.measure("stay#2.count").is_none());
}

#[test]
fn a_removed_tally_is_made_anew() {
    let mut sim = Simulation::new(1);
    sim.spawn("clerk", |p| {
        let old = p.tally("stay");
        old.record(p, 1.0);
        p.remove(old).unwrap();
        (0..2).for_each(|_| p.tally("stay").record(p, 5.0));
    });
    sim.run().unwrap();
    assert_close(&sim.report(), "stay.sum", 10.0);
}

#[test]
fn an_ambiguous_statistic_made_during_a_run_is_refused() {
    type Body = fn(&mut Process);
    let bodies: [(Body, &str); 2] = [
        (
            |p| _ = p.tally_with("stay", Detail::new().within(p.now())),
            "the tally \"stay\" exists with another `Detail`",
        ),
        (|p| _ = p.level("stock", 0.0), "a level \"stock\" exists"),
    ];
    for (body, expected) in bodies {
        let model = move |sim: &mut Simulation| {
            _ = Source::gaps("customer", Constant::new(1.0)).limit(2).start(sim, body)
        };
        assert_refused(create_experiment(model), &[expected]);
    }
}

#[test]
fn store_utilisation_leaves_out_items_above_the_capacity() {
    let mut sim = Simulation::new(1);
    let shelf = Store::builder("shelf").capacity(4).items(0..4).build(&sim);
    sim.run_until(10.0).unwrap();
    shelf.set_capacity(&sim, 2);
    sim.run_until(20.0).unwrap();
    assert_close(&sim.report(), "shelf.utilisation", 1.0);
    for time in [30.0, 40.0, 50.0, 60.0] {
        shelf.try_get(&sim).unwrap();
        sim.run_until(time).unwrap();
    }
    assert_close(&sim.report(), "shelf.utilisation", (40.0 + 20.0 + 20.0 + 20.0 + 10.0) / 140.0);
}

#[test]
fn store_utilisation_leaves_out_the_time_without_a_bound() {
    let mut sim = Simulation::new(1);
    let shelf = Store::builder("shelf").items(0..3).build(&sim);
    sim.run_until(100.0).unwrap();
    shelf.set_capacity(&sim, 4);
    sim.run_until(110.0).unwrap();
    assert_close(&sim.report(), "shelf.utilisation", 0.75);
}

#[test]
fn a_card_that_returns_to_the_order_desk_does_not_age_the_next_order() {
    let model = |sim: &mut Simulation| {
        let (cards, orders) = (Store::builder("cards").items([(); 3]).build(sim), sim.store("orders"));
        let done = sim.counter("done");
        sim.spawn("desk", move |p| {
            for _ in 0..100 {
                p.hold(2.0);
                cards.get(p);
                orders.put(p, ());
            }
        });
        for _ in 0..3 {
            sim.spawn_background("worker", move |p| {
                loop {
                    orders.get(p);
                    p.hold(5.0);
                    done.increment(p);
                    cards.put(p, ());
                }
            });
        }
    };
    assert_eq!(
        get_value(&run_complete(create_experiment(model).warm_up(21.0).length(100.0).drain()), "done"),
        50.0
    );
}

#[test]
fn a_background_worker_that_makes_progress_is_not_given_up() {
    let model = |sim: &mut Simulation| {
        sim.set_background_step_limit(20);
        let (orders, done) = (sim.store("orders"), sim.counter("done"));
        Source::gaps("order", Constant::new(1.0)).start(sim, move |p| orders.put(p, ()));
        sim.spawn_background("worker", move |p| {
            loop {
                orders.get(p);
                p.hold(100.0);
                done.increment(p);
            }
        });
    };
    assert_eq!(get_value(&run_complete(create_experiment(model).length(100.0).drain()), "done"), 99.0);
}

#[test]
fn parts_from_a_source_do_not_replace_the_arrival_of_an_order() {
    let model = |sim: &mut Simulation| {
        let (orders, parts, done) = (sim.store("orders"), sim.store("parts"), sim.counter("done"));
        Source::gaps("order", Constant::new(1.0)).start(sim, move |p| orders.put(p, ()));
        Source::gaps("delivery", Constant::new(70.0))
            .first_at_start()
            .start(sim, move |p| (0..100).for_each(|_| parts.put(p, ())));
        sim.spawn("worker", move |p| {
            loop {
                orders.get(p);
                parts.get(p);
                p.hold(0.5);
                done.increment(p);
            }
        });
    };
    assert_eq!(count_drained(model, 100.0, 100.0, "done"), 100.0);
}

#[test]
fn a_job_that_holds_until_its_appointment_arrives_with_its_first_wait() {
    let model = |sim: &mut Simulation| {
        let (desk, done) = (sim.resource("desk", 1), sim.counter("done"));
        for appointment in 0..300 {
            sim.spawn("patient", move |p| {
                p.hold(f64::from(appointment));
                desk.serve(p, 1.5);
                done.increment(p);
            });
        }
    };
    for (warm_up, measure) in [(0.0, "done"), (100.0, "done"), (100.0, "desk.wait.count")] {
        assert_eq!(count_drained(model, warm_up, 100.0, measure), 100.0);
    }
}

#[test]
fn deliveries_that_a_background_process_spawns_do_not_prolong_the_drain() {
    let model = |sim: &mut Simulation| {
        let delivered = sim.counter("delivered");
        sim.spawn_background("review", move |p| {
            loop {
                p.hold(10.0);
                p.spawn("delivery", move |p| {
                    p.hold(15.0);
                    delivered.increment(p);
                });
            }
        });
    };
    assert_eq!(count_drained(model, 0.0, 100.0, "delivered"), 9.0);
}

#[test]
fn a_backlog_or_a_quiet_spell_is_not_taken_for_cycling() {
    let morning_rush = |sim: &mut Simulation| {
        let desk = sim.resource("desk", 1);
        Source::gaps("customer", Constant::new(1.0)).limit(100).start(sim, move |p| desk.serve(p, 3.0));
    };
    assert_eq!(count_drained(morning_rush, 50.0, 100.0, "desk.wait.count"), 51.0);

    let rare_arrivals = |sim: &mut Simulation| {
        let days = sim.counter("days");
        sim.spawn("door", move |p| {
            for gap in [90.0, 30.0, 400.0] {
                p.hold(gap);
                p.spawn("patient", move |p| {
                    for _ in 0..200 {
                        p.hold(1.0);
                        days.increment(p);
                    }
                });
            }
        });
    };
    assert_eq!(count_drained(rare_arrivals, 100.0, 200.0, "days"), 200.0);
}

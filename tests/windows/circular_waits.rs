//! Deadlocks through objects that have no owner, and ordinary ends that resemble them.

use jsim::prelude::*;

use crate::{Model, assert_refused, create_experiment, get_value, run_complete};

/// Assembly matches parts by id, and one line swaps the ids 50 and 60.
fn build_assembly(sim: &mut Simulation) -> Store<u32> {
    let [bodies, doors] = ["bodies", "doors"].map(|name| Store::builder(name).capacity(1).build(sim));
    for (store, swaps) in [(bodies, false), (doors, true)] {
        sim.spawn("line", move |p| {
            for id in 0..1000_u32 {
                p.hold(1.0);
                store.put(p, if swaps && [50, 60].contains(&id) { 110 - id } else { id });
            }
        });
    }
    let parts = sim.counter("parts");
    sim.spawn("assembly", move |p| {
        loop {
            let id = bodies.get(p);
            doors.get_where(p, move |&door| door == id);
            parts.increment(p);
        }
    });
    doors
}

/// Two processes take two things in opposite orders.
fn spawn_opposite_orders<T: Copy + 'static>(
    sim: &Simulation,
    pair: [T; 2],
    take: fn(T, &mut Process),
    give: fn(T, &mut Process),
) {
    for (name, [first, second]) in [("left", pair), ("right", [pair[1], pair[0]])] {
        sim.spawn(name, move |p| {
            take(first, p);
            p.hold(1.0);
            take(second, p);
            [first, second].into_iter().for_each(|thing| give(thing, p));
        });
    }
}

#[test]
fn circular_waits_fail_the_replication_and_are_named() {
    let models: [(Model, &[&str]); 8] = [
        (
            |sim| {
                let pools = ["power", "steam"].map(|name| sim.container(name, 1.0, 1.0));
                spawn_opposite_orders(sim, pools, |pool, p| pool.get(p, 1.0), |pool, p| pool.put(p, 1.0));
            },
            &["container \"power\"", "container \"steam\""],
        ),
        (
            |sim| _ = build_assembly(sim),
            &["assembly #2", "passes its filter at store \"doors\"", "room for an item"],
        ),
        (
            |sim| {
                spawn_opposite_orders(
                    sim,
                    ["a", "b"].map(|name| sim.semaphore(name, 1)),
                    Semaphore::wait,
                    |lock, p| lock.signal(p),
                )
            },
            &["left #0", "right #1", "semaphore \"a\"", "semaphore \"b\""],
        ),
        (
            |sim| {
                let pools = ["cranes", "slings"].map(|name| Store::builder(name).items([()]).build(sim));
                spawn_opposite_orders(sim, pools, Store::get, |pool, p| pool.put(p, ()));
            },
            &["store \"cranes\"", "store \"slings\""],
        ),
        (
            |sim| {
                let (robot, buffer) =
                    (sim.resource("robot", 1), Store::builder("buffer").capacity(1).build(sim));
                sim.spawn("loader", move |p| {
                    (0..100).for_each(|part| {
                        robot.with(p, |p| {
                            p.hold(1.0);
                            buffer.put(p, part);
                        })
                    })
                });
                sim.spawn("unloader", move |p| {
                    loop {
                        buffer.get(p);
                        p.hold(3.0);
                        robot.serve(p, 1.0);
                    }
                });
            },
            &["loader #0", "store \"buffer\"", "resource \"robot\""],
        ),
        (
            |sim| {
                let [frames, wheels] =
                    ["frames", "wheels"].map(|name| Store::builder(name).capacity(1).build(sim));
                sim.spawn("supplier", move |p| {
                    for store in [frames, wheels, frames, frames, frames, wheels] {
                        p.hold(1.0);
                        store.put(p, ());
                    }
                });
                sim.spawn("fitter", move |p| {
                    loop {
                        frames.get(p);
                        wheels.get(p);
                    }
                });
            },
            &["supplier #0", "fitter #1"],
        ),
        (
            |sim| {
                let tank = sim.container("tank", 10.0, 5.0);
                sim.spawn("filler", move |p| tank.put(p, 7.0));
                sim.spawn("mixer", move |p| tank.get(p, 8.0));
            },
            &["room for 7", "an amount of 8"],
        ),
        (
            |sim| {
                let pong = sim.declare("pong");
                let ping = sim.spawn("ping", move |p| p.send_blocking(pong, ()));
                sim.define(pong, move |p| p.send_blocking(ping, ()));
                sim.activate_now(pong).unwrap();
            },
            &["ping #1", "pong #0"],
        ),
    ];
    for (model, expected) in models {
        let with_other_activity = move |sim: &mut Simulation| {
            model(sim);
            Source::gaps("visitor", Constant::new(1.0)).start(sim, |p| p.hold(2.5));
        };
        let experiments = [
            create_experiment(model),
            create_experiment(model).length(2000.0),
            create_experiment(with_other_activity).length(2000.0),
            create_experiment(with_other_activity).length(2000.0).drain(),
        ];
        experiments
            .into_iter()
            .for_each(|experiment| assert_refused(experiment, &[&["deadlock"], expected].concat()));
    }
}

#[test]
fn a_circular_wait_that_a_newcomer_breaks_is_no_deadlock() {
    let model = |sim: &mut Simulation| {
        let doors = build_assembly(sim);
        sim.schedule_at(120.0, move |world| _ = doors.try_get(world));
    };
    assert_eq!(get_value(&run_complete(create_experiment(model).length(100.0)), "parts"), 50.0);
}

#[test]
fn idle_workers_and_a_full_shelf_are_an_ordinary_end() {
    let model = |sim: &mut Simulation| {
        let [work, rework] = ["work", "rework"].map(|name| sim.store::<u32>(name));
        let shelf = Store::builder("shelf").capacity(2).build(sim);
        let (filled, free) = (sim.semaphore("filled", 0), sim.semaphore("free", 2));
        let done = sim.counter("done");
        sim.spawn("supplier", move |p| {
            loop {
                p.hold(0.5);
                shelf.put(p, ());
            }
        });
        sim.spawn("producer", move |p| {
            loop {
                free.wait(p);
                filled.signal(p);
            }
        });
        for (input, output) in [(work, rework), (rework, work)] {
            sim.spawn("station", move |p| {
                loop {
                    let passes = input.get(p);
                    shelf.get(p);
                    filled.wait(p);
                    p.hold(1.0);
                    free.signal(p);
                    if passes > 0 { output.put(p, passes - 1) } else { done.increment(p) }
                }
            });
        }
        Source::gaps("order", Constant::new(10.0)).limit(5).start(sim, move |p| work.put(p, 3));
    };
    for experiment in [
        create_experiment(model),
        create_experiment(model).length(100.0),
        create_experiment(model).length(100.0).drain(),
    ] {
        assert_eq!(get_value(&run_complete(experiment), "done"), 5.0);
    }
}

#[test]
fn an_arrival_that_a_semaphore_never_admits_fails_a_drain() {
    let model = |sim: &mut Simulation| {
        let yard = sim.semaphore("yard", 3);
        Source::gaps("container", Constant::new(1.0)).start(sim, move |p| yard.wait(p));
    };
    assert_refused(create_experiment(model).length(10.0).drain(), &["6 waits for a semaphore left over"]);
}

//! Stores of typed items.

use jsim::{Result, prelude::*};

use crate::script::{Log, assert_figures, at, simulation};

fn getter(world: &World, log: Log, time: f64, take: jsim::Take<u32>) -> ProcessId {
    at(world, time, move |p| {
        let item = take.wait(p).unwrap().value;
        log.note(p, format!("got {item}"));
    })
}

fn putter(world: &World, log: Log, store: Store<u32>, items: std::ops::Range<u32>) {
    at(world, 0.0, move |p| {
        for item in items {
            store.put(p, item);
            log.note(p, format!("put {item}"));
        }
    });
}

#[test]
fn a_bounded_store_blocks_puts_and_counts_them_apart() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = Store::builder("store").capacity(1).build(&sim);
    putter(&sim, log, store, 1..3);
    for time in [4.0, 5.0, 6.0] {
        getter(&sim, log, time, store.take());
    }
    sim.run_until(10.0)?;
    log.assert(&sim, &[(0.0, "put 1"), (4.0, "got 1"), (4.0, "put 2"), (5.0, "got 2")]);
    assert_figures(
        &sim,
        &[
            ("store.put.delayed", 1.0),
            ("store.put.wait.mean", 2.0),
            ("store.get.delayed", 0.0),
            ("store.get.unfinished.max", 4.0),
            ("store.level.mean", 0.5),
            ("store.utilisation", 0.5),
            ("store.stay.mean", 2.5),
            ("store.throughput", 0.2),
        ],
    );
    Ok(())
}

#[test]
fn with_capacity_zero_each_put_meets_its_get() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = Store::builder("store").capacity(0).build(&sim);
    assert_eq!(store.try_put(&sim, 9), Err(9));
    putter(&sim, log, store, 1..2);
    getter(&sim, log, 1.0, store.take());
    getter(&sim, log, 2.0, store.take());
    at(&sim, 3.0, move |p| store.try_put(p, 2).unwrap());
    sim.run()?;
    log.assert(&sim, &[(1.0, "got 1"), (1.0, "put 1"), (3.0, "got 2")]);
    assert_figures(&sim, &[("store.level.max", 0.0)]);
    Ok(())
}

#[test]
fn items_come_out_by_priority_and_then_in_order() -> Result<()> {
    let mut sim = Simulation::new(1);
    let store =
        Store::builder("store").priority_by(|item: &u32| item / 10).items([11, 25, 12, 21]).build(&sim);
    sim.spawn("putter", move |p| drop(store.offer(3).priority(1.5).wait(p)));
    sim.run()?;
    assert_eq!(store.to_vec(&sim), [25, 21, 3, 11, 12]);
    assert_eq!(store.try_get_where(&sim, |&item| item < 20 && item > 5), Some(11));
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| store.try_get(&sim))), [25, 21, 3, 12]);
    Ok(())
}

#[test]
fn getters_are_served_by_priority_and_a_filter_blocks_nobody() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = sim.store("store");
    let getters = [store.take().filter(|&item| item > 5).priority(2), store.take(), store.take().priority(1)]
        .map(|take| getter(&sim, log, 0.0, take));
    sim.run_until(1.0)?;
    for (item, served) in [(1, 2), (2, 1), (9, 0)] {
        store.try_put(&sim, item).unwrap();
        assert_eq!(sim.state(getters[served]), ProcessState::Scheduled);
    }
    sim.run()?;
    log.assert(&sim, &[(1.0, "got 1"), (1.0, "got 2"), (1.0, "got 9")]);
    Ok(())
}

#[test]
fn a_missed_put_gives_its_item_back_and_more_room_lets_putters_in() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = Store::builder("store").capacity(0).build(&sim);
    at(&sim, 0.0, move |p| assert_eq!(store.offer(7).timeout(1.0).wait(p).unwrap_err().item, 7));
    putter(&sim, log, store, 1..4);
    at(&sim, 2.0, move |p| store.set_capacity(p, 2));
    sim.run()?;
    assert_eq!((store.to_vec(&sim), store.putters(&sim)), (vec![1, 2], 1));
    assert_figures(&sim, &[("store.put.timed_out.count", 1.0)]);
    Ok(())
}

#[test]
fn an_item_returns_even_to_a_full_store_if_its_getter_is_killed_before_running() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = Store::builder("store").capacity(1).build(&sim);
    let doomed = getter(&sim, log, 0.0, store.take());
    at(&sim, 1.0, move |p| {
        store.put(p, 1);
        store.put(p, 2);
        p.kill(doomed).unwrap();
    });
    sim.run()?;
    log.assert(&sim, &[]);
    assert_eq!(store.to_vec(&sim), [1, 2]);
    Ok(())
}

#[test]
fn a_put_is_final_once_it_is_granted() -> Result<()> {
    let mut sim = Simulation::new(1);
    let store = Store::builder("store").capacity(0).build(&sim);
    let putters = [1, 2].map(|item| sim.spawn("putter", move |p| store.put(p, item)));
    sim.run_until(1.0)?;
    store.set_capacity(&sim, 1);
    putters.into_iter().try_for_each(|putter| sim.kill(putter))?;
    sim.run()?;
    assert_eq!((store.to_vec(&sim), store.putters(&sim)), (vec![1], 0));
    Ok(())
}

//! Sources of arrivals, and the sub-streams that give common random numbers.

use std::{
    cell::Cell,
    collections::{BTreeMap, HashSet},
    rc::Rc,
};

use jsim::{Result, prelude::*, random::SourceBuilder, stats::Summary};

fn arrivals_in(mut sim: Simulation, source: SourceBuilder) -> Vec<f64> {
    let times = sim.shared("times", Vec::new());
    let source = source.start(&sim, move |p| {
        times.with(p, |times| {
            assert_eq!((p.ordinal(), p.arrival_time()), (Some(times.len() as u64), Some(p.now())));
            times.push(p.now());
        });
    });
    sim.run().unwrap();
    assert_eq!(source.spawned(&sim), times.read(&sim, Vec::len) as u64);
    times.get(&sim)
}

fn arrivals(source: SourceBuilder) -> Vec<f64> {
    arrivals_in(Simulation::new(1), source)
}

#[track_caller]
fn assert_poisson(count: usize, mean: f64) {
    assert!((count as f64 - mean).abs() <= 4.0 * mean.sqrt(), "{count} arrivals, where {mean} are expected");
}

#[test]
fn arrivals_come_between_the_start_and_the_end() {
    let every_two = || Source::gaps("guest", Constant::new(2.0));
    assert_eq!(arrivals(every_two().from(3.0).until(9.0)), [5.0, 7.0]);
    assert_eq!(arrivals(every_two().from(3.0).first_at_start().limit(3)), [3.0, 5.0, 7.0]);
    assert_eq!(arrivals(every_two().factor(Constant::new(4.0)).until(2.0)), [0.5, 1.0, 1.5]);
    assert_eq!(arrivals(every_two().factor(Constant::new(0.0))), [0.0; 0]);
    assert_eq!(arrivals(every_two().limit(0)), [0.0; 0]);
    assert_eq!(arrivals(Source::gaps_from("guest", |world| world.now() + 1.0).limit(3)), [1.0, 3.0, 7.0]);
}

#[test]
fn sources_can_be_stopped_so_that_a_run_drains() -> Result<()> {
    let mut sim = Simulation::new(1);
    let [a, b] = ["a", "b"].map(|name| Source::gaps(name, Constant::new(1.0)).start(&sim, |p| p.hold(10.0)));
    sim.stop_sources_at(6.0);
    sim.run_through(2.0)?;
    a.stop(&sim);
    sim.run()?;
    assert_eq!((a.spawned(&sim), b.spawned(&sim), sim.now()), (2, 5, 15.0));
    Ok(())
}

#[test]
fn poisson_arrivals_follow_the_table_through_zero_rates() {
    let rates = [0.0, 300.0, 0.0, 0.0, 20.0, 0.0];
    for cycles in [1, 4] {
        let table = RateTable::periods(10.0, rates);
        let times = match cycles {
            1 => arrivals(Source::poisson("call", table)),
            _ => arrivals(Source::poisson("call", table.repeating()).until(240.0)),
        };
        let mut counts = vec![0; cycles * rates.len()];
        times.iter().for_each(|time| counts[(time / 10.0) as usize] += 1);
        counts.iter().zip(rates.iter().cycle()).for_each(|(&count, rate)| assert_poisson(count, rate * 10.0));
    }
    assert_eq!(arrivals(Source::poisson("call", RateTable::periods(1.0, [0.0]).repeating())), [0.0; 0]);
}

#[test]
fn a_slow_period_does_not_swallow_the_rush_after_it() {
    // A gap that is drawn at the slow rate would jump over the whole rush.
    let times = arrivals(Source::poisson("call", RateTable::periods(1.0, [1e-6, 1_000.0])));
    assert_poisson(times.len(), 1_000.0);
}

#[test]
fn a_poisson_source_that_starts_late_reads_the_table_by_the_clock() {
    let table = RateTable::periods(10.0, [1_000.0, 100.0]).repeating();
    let times = arrivals(Source::poisson("call", table).from(35.0).until(40.0));
    assert!(times.iter().all(|time| (35.0..40.0).contains(time)));
    assert_poisson(times.len(), 500.0);
}

#[test]
fn the_factor_is_drawn_once_per_replication() {
    let days = |factor: fn(SourceBuilder) -> SourceBuilder| -> Summary {
        let source = || factor(Source::poisson("call", RateTable::periods(1.0, [10.0, 0.0, 10.0])));
        (0..1_000).map(|day| arrivals_in(Simulation::replication(1, day), source()).len() as f64).collect()
    };
    // A gamma factor of variance 1/4 adds 20² / 4 to the Poisson variance of 20.
    let (plain, mixed) = (days(|source| source), days(|source| source.factor(Gamma::shape_mean(4.0, 1.0))));
    for (counts, variance) in [(plain, 20.0), (mixed, 120.0)] {
        assert!((counts.mean().unwrap() - 20.0).abs() < 4.0 * f64::sqrt(variance / 1_000.0), "{counts:?}");
        assert!((counts.variance().unwrap() / variance - 1.0).abs() < 0.25, "{counts:?}");
    }
}

/// For each customer: its arrival, its draws from a stream before and after service, and one from a generator.
fn customers(replication: u64, shape: f64, with_inspector: bool) -> BTreeMap<u64, [f64; 4]> {
    let mut sim = Simulation::replication(1, replication);
    let desks = sim.resource("desks", 3);
    let service = sim.stream("service", Gamma::shape_mean(shape, 2.5));
    let (spend, mood) = (sim.stream("spend", Uniform::new(0.0, 1.0)), sim.generator("mood"));
    let seen = sim.shared("seen", BTreeMap::new());
    if with_inspector {
        Source::gaps("courier", Exponential::mean(9.0))
            .until(200.0)
            .start(&sim, move |p| desks.serve(p, spend));
        sim.spawn("inspector", move |p| (0..50).for_each(|_| desks.serve(p, spend)));
    }
    Source::gaps("customer", Exponential::mean(1.0)).limit(200).start(&sim, move |p| {
        let (arrival, before) = (p.now(), spend.sample(p));
        // A gamma uses a varying count of random numbers, which must not shift any later draw.
        mood.draw(p, Gamma::shape_mean(shape, 1.0));
        desks.serve(p, service);
        let draws = [arrival, before, spend.sample(p), mood.draw(p, Uniform::new(0.0, 1.0))];
        seen.with(p, |seen| seen.insert(p.ordinal().unwrap(), draws));
    });
    sim.run().unwrap();
    seen.get(&sim)
}

#[test]
fn customer_k_draws_the_same_numbers_in_every_scenario() {
    let base = customers(0, 4.0, false);
    assert_eq!(base.len(), 200);
    for (shape, with_inspector) in [(0.3, false), (4.0, true), (0.3, true)] {
        assert!(customers(0, shape, with_inspector) == base, "shape {shape}, inspector {with_inspector}");
    }
}

#[test]
fn sub_streams_differ_between_customers_draws_and_replications() {
    let all = (0..3).flat_map(|replication| customers(replication, 4.0, false).into_values().flatten());
    assert_eq!(all.map(f64::to_bits).collect::<HashSet<_>>().len(), 3 * 200 * 4);
}

#[test]
fn the_children_of_a_customer_draw_the_same_numbers_in_every_scenario() -> Result<()> {
    let draws = |extra_child: bool| -> Result<Vec<(u64, usize, f64)>> {
        let mut sim = Simulation::new(1);
        let (work, seen) = (sim.stream("work", Exponential::mean(1.0)), sim.shared("seen", Vec::new()));
        Source::gaps("order", Constant::new(1.0)).limit(5).start(&sim, move |p| {
            if extra_child {
                p.spawn("check", move |p| _ = work.sample(p));
            }
            for part in 0..2 {
                p.spawn("part", move |p| {
                    seen.with(p, |seen| seen.push((p.ordinal().unwrap(), part, work.sample(p))))
                });
            }
        });
        sim.run()?;
        Ok(seen.get(&sim))
    };
    let base = draws(false)?;
    assert_eq!(base, draws(true)?);
    let distinct: std::collections::BTreeSet<_> = base.iter().map(|draw| draw.2.to_bits()).collect();
    assert_eq!(distinct.len(), 10);
    Ok(())
}

#[test]
fn every_arrival_runs_a_clone_of_its_own() -> Result<()> {
    struct Numbered(u32, Rc<Cell<u32>>);
    impl Clone for Numbered {
        fn clone(&self) -> Self {
            self.1.update(|made| made + 1);
            Self(self.1.get(), self.1.clone())
        }
    }
    let mut sim = Simulation::new(1);
    let copy = Numbered(0, Rc::default());
    Source::gaps("visitor", Constant::new(1.0)).limit(3).start(&sim, move |p| {
        let copy = copy;
        assert_eq!(f64::from(copy.0), p.now());
    });
    sim.run()?;
    assert_eq!(sim.now(), 3.0);
    Ok(())
}

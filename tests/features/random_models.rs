//! Random mixtures of every operation on shared objects, which must conserve units and items.

use jsim::{
    Error, Result,
    prelude::*,
    rand::{RngExt, SeedableRng, seq::IndexedRandom},
};
use rand_xoshiro::Xoshiro256PlusPlus as Dice;

const POLICIES: [Eviction; 3] = [Eviction::Resume, Eviction::Restart, Eviction::GiveUp];

#[derive(Clone, Copy)]
struct Model {
    resources: [Resource; 2],
    store: Store<u64>,
    tank: Container,
    /// Items that were taken and not thrown away, by number.
    taken: Shared<Vec<u64>>,
    /// Items that are known to have gone in.
    put: Shared<Vec<u64>>,
}

/// Small whole numbers make many ties.
fn time(dice: &mut Dice) -> f64 {
    dice.random_range(0..4).into()
}

impl Model {
    fn new(world: &World, dice: &mut Dice) -> Self {
        let resources = ["a", "b"].map(|name| {
            let mut policy = || *POLICIES.choose(dice).unwrap();
            let breakdowns =
                Breakdowns::after_busy_time(Constant::new(5.0)).repair(Constant::new(1.0)).eviction(policy());
            let resource = Resource::builder(name, 2)
                .evict_by_priority(policy())
                .evict_on_capacity_fall(policy())
                .order(*[Order::Fifo, Order::Lifo, Order::FirstFit].choose(dice).unwrap())
                .queue_limit(dice.random_range(0..8))
                .build(world);
            resource.add_breakdowns(world, breakdowns.units(dice.random_range(1..3)));
            resource
        });
        Self {
            resources,
            store: Store::builder("store").capacity(dice.random_range(0..3)).build(world),
            tank: world.container("tank", 4.0, 2.0),
            taken: world.shared("taken", Vec::new()),
            put: world.shared("put", Vec::new()),
        }
    }

    fn act(self, p: &mut Process, dice: &mut Dice) {
        let Self { resources: [a, b], store, tank, .. } = self;
        let resource = *self.resources.choose(dice).unwrap();
        let (units, priority, limit) = (dice.random_range(1..3), dice.random_range(0..3), time(dice));
        let claim = resource.request().units(units).priority(priority);
        let other = *p.processes().choose(dice).unwrap();
        match dice.random_range(0..16) {
            0..3 => {
                let (work, start) = (time(dice), p.now());
                if let Ok(done) =
                    resource.job(work).units(units).priority(priority).timeout(limit).interruptible().wait(p)
                {
                    let extra = p.now() - start - done.waited - work;
                    assert!(
                        done.waited <= limit && (extra == 0.0 || extra > 0.0 && done.value.evictions > 0)
                    );
                }
            }
            3 => {
                if claim_all([a.request(), b.request().units(units)])
                    .timeout(limit)
                    .interruptible()
                    .wait(p)
                    .is_ok()
                {
                    p.hold(time(dice));
                    a.release(p);
                    b.release(p);
                }
            }
            4..7 => match claim
                .or(store.take().filter(|item| item % 3 > 0))
                .timeout(limit)
                .interruptible()
                .wait(p)
                .map(|got| got.value)
            {
                Ok(Either::First(_)) => {
                    p.hold(time(dice));
                    resource.release(p);
                }
                Ok(Either::Second(item)) => self.taken.with(p, |taken| taken.push(item)),
                Err(missed) => assert!(missed.waited <= limit),
            },
            7..9 => {
                let item = dice.random();
                if store.offer(item).priority(priority).timeout(limit).interruptible().wait(p).is_ok() {
                    self.put.with(p, |put| put.push(item));
                }
            }
            9 => {
                if let Ok(Either::First(item)) =
                    store.take().or(tank.take(time(dice))).timeout(limit).wait(p).map(|got| got.value)
                {
                    self.taken.with(p, |taken| taken.push(item));
                }
            }
            10 => drop(tank.offer(time(dice)).or(other.ended()).timeout(limit).wait(p)),
            11 => resource.set_capacity(p, dice.random_range(0..4)),
            12 => drop(p.interrupt(other, ())),
            13 => drop(resource.set_priority(p, other, priority)),
            14 => drop(resource.remove_waiter(p, other)),
            _ => drop(p.kill(other)),
        }
    }

    fn check(self, world: &World) {
        for resource in self.resources {
            assert_eq!(
                resource.holders(world).iter().map(|holder| holder.units).sum::<usize>(),
                resource.busy(world)
            );
        }
        assert!(
            self.store.is_empty(world)
                || self.store.putters(world) == 0
                || Some(self.store.len(world)) >= self.store.capacity(world)
        );
        assert!(self.tank.level(world) >= 0.0);
    }
}

fn run(seed: u64) -> Result<()> {
    let mut sim = Simulation::new(seed);
    let mut dice = Dice::seed_from_u64(seed);
    let model = Model::new(&sim, &mut dice);
    for _ in 0..20 {
        let mut own = Dice::from_rng(&mut dice);
        let actor = sim.create("actor", move |p| (0..10).for_each(|_| model.act(p, &mut own)));
        sim.activate(actor, 3.0 * time(&mut dice))?;
    }
    while sim.now() < 1_000.0 {
        sim.run_steps_until(1, 1_000.0)?;
        model.check(&sim);
    }

    // Only evicted work that has no capacity to return to can be left.
    model.resources.into_iter().for_each(|resource| resource.set_capacity(&sim, 100));
    sim.run()?;
    assert_eq!(sim.waiting().len(), 0);
    assert!(model.resources.iter().all(|resource| resource.busy(&sim) + resource.queue_len(&sim) == 0));

    let mut out = [model.taken.get(&sim), model.store.to_vec(&sim)].concat();
    out.sort_unstable();
    assert!(out.windows(2).all(|pair| pair[0] != pair[1]), "an item was doubled");
    assert!(model.put.get(&sim).iter().all(|item| out.contains(item)), "an item was lost");
    assert_eq!(sim.report().value("store.put.wait.count"), Some(out.len() as f64));
    Ok(())
}

#[test]
fn units_and_items_are_conserved() {
    for seed in 0..300 {
        run(seed).unwrap_or_else(|error: Error| panic!("{error}"));
    }
}

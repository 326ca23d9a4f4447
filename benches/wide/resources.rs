//! Resources, stores and containers, with long queues.

use jsim::prelude::*;

use crate::rig::{Case, Rig, Timed};

pub const CASES: &[Case] = &[
    Case::new("resource", "acquire, hold, release", acquire),
    Case::new("resource: priorities", "acquire, hold, release", priorities),
    Case::new("resource: serve", "serve", serve),
    Case::new("resource: eviction", "serve; every other one evicts", eviction),
    Case::new("store: n getters", "hold, put, get", store_getters),
    Case::new("store: n items", "hold, put, get", store_items),
    Case::new("store: n items by priority", "hold, put, get", store_by_priority),
    Case::new("container", "hold, put, get", container),
    Case::new("first of several", "hold, put, get from one of two stores", first_of_several),
];

/// `n` processes that share `n / 10` servers, each using one for a unit of time on average.
fn crowded(n: usize, visit: impl Fn(&mut Process, Resource, Stream) + Copy + 'static) -> Timed {
    let mut rig = Rig::new(n);
    let (time, servers) = (rig.time, rig.sim.resource("servers", n / 10));
    rig.workers(n, move |p| visit(p, servers, time));
    rig.steady((n / 10) as f64)
}

fn acquire(n: usize) -> Timed {
    crowded(n, |p, servers, time| {
        servers.acquire(p);
        p.hold(time.sample(p));
        servers.release(p);
    })
}

/// Earliest due date first, so that all priorities differ and nobody starves.
fn priorities(n: usize) -> Timed {
    crowded(n, |p, servers, time| {
        let due = p.now() + 10.0 * time.sample(p);
        servers.request().priority(-due).wait(p).unwrap();
        p.hold(time.sample(p));
        servers.release(p);
    })
}

fn serve(n: usize) -> Timed {
    crowded(n, |p, servers, time| servers.serve(p, time))
}

/// Routine work fills all servers, and urgent work takes half of them on average.
fn eviction(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let time = rig.time;
    let servers = Resource::builder("servers", n / 10).evict_by_priority(Eviction::Resume).build(&rig.sim);
    rig.workers(n - n / 10, move |p| servers.serve(p, time));
    rig.workers(n / 10, move |p| {
        p.hold(time.sample(p));
        assert_eq!(servers.job(time).priority(1).wait(p).unwrap().waited, 0.0);
    });
    rig.steady((n / 10) as f64)
}

fn store_getters(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let store = rig.sim.store::<f64>("store");
    rig.workers(n, move |p| assert_eq!(store.get(p), p.now()));
    rig.feeder(move |p| store.put(p, p.now()));
    rig.steady(1.0)
}

/// One process that puts due dates into a store of `n` of them, and takes as many out.
fn stocked(n: usize, store: jsim::StoreBuilder<f64>) -> Timed {
    let mut rig = Rig::new(n);
    let (time, store) = (rig.time, store.items(vec![0.0; n]).build(&rig.sim));
    rig.workers(1, move |p| {
        p.hold(time.sample(p));
        store.put(p, p.now() + n as f64 * time.sample(p));
        store.get(p);
    });
    let cost = rig.steady(1.0);
    assert_eq!(store.len(&rig.sim), n);
    cost
}

fn store_items(n: usize) -> Timed {
    stocked(n, Store::builder("store"))
}

fn store_by_priority(n: usize) -> Timed {
    stocked(n, Store::builder("store").priority_by(|due: &f64| -due))
}

fn container(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let tank = rig.sim.container("tank", 100.0, 1.0);
    rig.workers(n, move |p| tank.get(p, 2.5));
    rig.feeder(move |p| tank.put(p, 2.5));
    rig.steady(1.0)
}

fn first_of_several(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let stores = [0, 1].map(|_| rig.sim.store::<usize>("store"));
    rig.workers(n, move |p| {
        let got = stores[0].take().or(stores[1].take()).wait(p).unwrap().value;
        assert!(matches!(got, Either::First(0) | Either::Second(1)));
    });
    for (number, store) in stores.into_iter().enumerate() {
        rig.feeder(move |p| store.put(p, number));
    }
    rig.steady(2.0)
}

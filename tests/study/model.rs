//! A small shop, with a parameter of every type. Only some of them matter to the model.

use jsim::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shop {
    pub tellers: u32,
    pub service: f64,
    pub patience: f64,
    pub limit: Option<u32>,
    pub label: String,
    pub open: bool,
    pub order: Order,
    pub rates: Vec<f64>,
    pub costs: Costs,
    /// The replication that panics.
    pub panics_in: Option<u64>,
    /// The replication that never ends or, with the label "overflow", overflows its stack.
    pub hangs_in: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Costs {
    pub wage: f64,
    pub per_minute: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Fifo,
    ShortestFirst,
    Batches(u32),
    Random { bias: f64 },
}

impl Default for Shop {
    fn default() -> Self {
        Self {
            tellers: 2,
            service: 1.5,
            patience: f64::INFINITY,
            limit: None,
            label: "corner".to_owned(),
            open: true,
            order: Order::Fifo,
            rates: vec![1.0, 2.0],
            costs: Costs { wage: 10.0, per_minute: 0.1 },
            panics_in: None,
            hangs_in: None,
        }
    }
}

/// An experiment on the shop, with a second scenario, a measure of its own and a ratio.
pub fn shop() -> Experiment<Shop> {
    Experiment::new(build, Shop::default())
        .about("A shop with one queue.")
        .describe("tellers", "people behind the counter")
        .scenario("one more", |shop| shop.tellers += 1)
        .warm_up(5.0)
        .length(50.0)
        .measure("cost", |m, shop| shop.costs.wage * f64::from(shop.tellers) + m["tellers.wait.mean"])
        .ratio("mean stay", "stay.sum", "stay.count")
}

pub fn build(sim: &mut Simulation, shop: &Shop) -> jsim::Result<()> {
    let tellers = Resource::builder("tellers", shop.tellers as usize)
        .queue_detail(Detail::new().quantiles())
        .build(sim);
    let stay = sim.tally_with("stay", Detail::new().histogram(0.0, 12.0, 4).quantiles());
    let service = sim.stream("service", Exponential::mean(shop.service));
    sim.sample_every("queue", 20.0, move |world| tellers.queue_len(world) as f64);
    Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| {
        let arrived = p.now();
        // So rare that the replications do not all have the same measures.
        if service.sample(p) > 7.0 {
            p.set_label("rare");
        }
        tellers.serve(p, service);
        stay.record_since(p, arrived);
    });
    let (panics_in, hangs_in, overflows) = (shop.panics_in, shop.hangs_in, shop.label == "overflow");
    sim.spawn("fate", move |p| {
        let replication = Some(p.replication_number());
        p.message("the shop opens");
        assert!(replication != panics_in, "the roof fell in");
        if replication == hangs_in && overflows {
            recurse(u64::MAX);
        } else if replication == hangs_in {
            hang();
        }
    });
    Ok(())
}

fn recurse(depth: u64) -> u64 {
    if depth == 0 { 0 } else { std::hint::black_box(recurse(depth - 1)) }
}

fn hang() -> ! {
    eprintln!("hanging");
    loop {
        std::thread::park();
    }
}

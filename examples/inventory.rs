//! A single product under an (s, S) policy: which reorder point and target cost least?
//!
//! This is the inventory example of Law and Kelton's *Simulation Modeling and Analysis*. Time is in
//! months. Every policy meets the same demands and lead times, so their differences are sharp.
//!
//! ```sh
//! cargo run --release --example inventory -- --replications 1000
//! ```

use std::process::ExitCode;

use jsim::prelude::*;
use serde::{Deserialize, Serialize};

const POLICIES: [(u32, u32); 9] =
    [(20, 40), (20, 60), (20, 80), (20, 100), (40, 60), (40, 80), (40, 100), (60, 80), (60, 100)];

const FIRST_STOCK: f64 = 60.0;
const COST_PER_ORDER: f64 = 32.0;
const COST_PER_ITEM: f64 = 3.0;
/// Per item and month.
const HOLDING_COST: f64 = 1.0;
const SHORTAGE_COST: f64 = 5.0;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Policy {
    reorder_below: u32,
    order_up_to: u32,
}

/// All that is random, so that the model can also run on the book's own generator.
pub(crate) struct Inputs {
    pub(crate) gap: Stream,
    pub(crate) size: Stream,
    pub(crate) lead_time: Stream,
}

pub(crate) fn random_inputs(world: &World) -> Inputs {
    Inputs {
        gap: world.stream("gap", Exponential::mean(0.1)),
        size: world.stream("size", Choice::new([(1.0, 0.167), (2.0, 0.333), (3.0, 0.333), (4.0, 0.167)])),
        lead_time: world.stream("lead time", Uniform::new(0.5, 1.0)),
    }
}

#[derive(Clone, Copy)]
struct Stock {
    on_shelf: Level,
    owed: Level,
}

impl Stock {
    fn net(self, world: &World) -> f64 {
        self.on_shelf.get(world) - self.owed.get(world)
    }

    fn add(self, world: &World, items: f64) {
        let net = self.net(world) + items;
        self.on_shelf.set(world, net.max(0.0));
        self.owed.set(world, (-net).max(0.0));
    }
}

fn model(sim: &Simulation, policy: &Policy, Inputs { gap, size, lead_time }: Inputs) -> jsim::Result<()> {
    if policy.order_up_to < policy.reorder_below {
        return Err(jsim::Error::model("order_up_to must be at least reorder_below"));
    }
    let (reorder_below, order_up_to) = (f64::from(policy.reorder_below), f64::from(policy.order_up_to));
    let stock = Stock { on_shelf: sim.level("on_shelf", FIRST_STOCK), owed: sim.level("owed", 0.0) };
    let spent = sim.counter("spent");

    sim.spawn("demand", move |p| {
        loop {
            p.hold(gap.sample(p));
            stock.add(p, -size.sample(p));
        }
    });

    // Each review has a sub-stream of its own, so its lead time is the same under every policy.
    Source::gaps("review", Constant::new(1.0)).first_at_start().start(sim, move |p| {
        if stock.net(p) < reorder_below {
            let items = order_up_to - stock.net(p);
            spent.add(p, COST_PER_ORDER + COST_PER_ITEM * items);
            p.hold(lead_time.sample(p));
            stock.add(p, items);
        }
    });
    Ok(())
}

pub(crate) fn experiment(inputs: impl Fn(&World) -> Inputs + Send + Sync + 'static) -> Experiment<Policy> {
    let policies = POLICIES.map(|(reorder_below, order_up_to)| {
        (format!("{reorder_below}-{order_up_to}"), Policy { reorder_below, order_up_to })
    });
    Experiment::new(move |sim, policy| model(sim, policy, inputs(sim)), policies[0].1.clone())
        .about("A single product under an (s, S) policy. Costs are per month.")
        .describe("reorder_below", "s: a review orders when the net stock is below this")
        .describe("order_up_to", "S: the net stock that an order restores")
        .scenarios(policies)
        .compare_with("20-60")
        .length(120.0)
        .measure("cost.ordering", |run, _| Some(run["spent"] / run.plan().length?))
        .measure("cost.holding", |run, _| HOLDING_COST * run["on_shelf.mean"])
        .measure("cost.shortage", |run, _| SHORTAGE_COST * run["owed.mean"])
        .measure("cost.total", |run, _| run["cost.ordering"] + run["cost.holding"] + run["cost.shortage"])
        .show(["cost"])
}

fn main() -> ExitCode {
    experiment(random_inputs).main()
}

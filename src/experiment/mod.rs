//! Replications, scenarios, comparisons and shards.
//!
//! An [`Experiment`] is a model function, its parameters and a few settings. Its [`run`](Experiment::run)
//! gives [`Results`], and its [`evaluator`](Experiment::evaluator) runs parameters that are chosen on the fly.
//!
//! ```
//! use jsim::prelude::*;
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Clone, PartialEq, Serialize, Deserialize)]
//! struct Bank {
//!     tellers: usize,
//! }
//!
//! fn bank(sim: &mut Simulation, bank: &Bank) -> jsim::Result<()> {
//!     let tellers = sim.resource("tellers", bank.tellers);
//!     Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| tellers.serve(p, 1.6));
//!     Ok(())
//! }
//!
//! let results = Experiment::new(bank, Bank { tellers: 2 })
//!     .scenario("three tellers", |bank| bank.tellers = 3)
//!     .warm_up(50.0)
//!     .length(500.0)
//!     .run()?;
//! println!("{results}");
//! assert!(results.difference("three tellers", "tellers.wait.mean")?.differs);
//! # Ok::<(), jsim::experiment::Error>(())
//! ```

mod builder;
pub(crate) mod design;
mod error;
pub(crate) mod parameters;
pub(crate) mod results;
mod run;
pub(crate) mod shard;

pub use builder::Experiment;
pub use design::description::{Design, Parameter, Ratio, RunPlan, Scenario};
pub use error::{Error, ShardFault};
pub use parameters::Parameters;
pub use results::estimate::{Difference, Estimate};
pub use results::estimator::Estimator;
pub use results::growth::GrowingQueue;
pub use results::interval::NoInterval;
pub use results::order_check::{OrderCheck, OrderEffect};
pub use results::pooled::Pooled;
pub use results::shortfall::{Precision, Shortfall};
pub use results::store::{Failure, Results, Stop};
pub use run::evaluation::Evaluation;
pub use run::evaluator::Evaluator;
pub use run::measures::Measures;
pub use run::monitor::{Monitor, SlowReplication};
pub use run::study::Study;
pub use shard::{Shard, ShardFolder, ShardWriter, Written};

#[cfg(doctest)]
#[doc = include_str!("../../docs/evaluate.md")]
struct Manual;

//! Resources: units that processes hold, with a queue.
//!
//! The files form layers, and each imports only from earlier ones:
//!
//! 1. State: `units` (with `servers`, `outages` and `statistics`), `queue`, `services` and `roster`.
//! 2. `pool`, whose operations keep those consistent.
//! 3. Rules that span resources: `progress`, `reservation` and `dispatch`.
//! 4. The kernel's view: `object`.
//! 5. The public API: `claim`, `joint_claim`, `job`, `handle`, `builder` and `breakdowns`.
//!
//! They use only the crate's public interface, which the test `extension` checks.

mod breakdowns;
mod builder;
mod claim;
mod dispatch;
mod handle;
mod job;
mod joint_claim;
mod lookahead;
mod object;
mod outages;
mod policy;
mod pool;
mod pool_table;
mod progress;
mod queue;
mod reservation;
mod roster;
mod servers;
mod services;
mod statistics;
mod ticket;
mod units;

pub use breakdowns::Breakdowns;
pub use builder::ResourceBuilder;
pub use claim::Claim;
pub use handle::{Queued, Resource};
pub use job::{Job, Served, Work};
pub use joint_claim::{JointClaim, claim_all};
pub use policy::{Eviction, Order};
pub use roster::Roster;

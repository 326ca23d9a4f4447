//! The rules of `docs/resources.md`, on small models whose results can be worked out on paper.

mod breakdowns;
mod joint_claims;
mod preemption;
mod rosters;
#[allow(dead_code)]
#[path = "../support/script.rs"]
mod script;
mod throughput;

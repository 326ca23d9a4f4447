//! Runs one simulation according to a [`RunPlan`](crate::experiment::RunPlan).

mod checks;
mod chunks;
mod drain;
mod phases;

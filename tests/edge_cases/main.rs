//! Cases that other simulators got wrong. Where things tie, both orders of insertion are tested.

mod capacity;
mod close_times;
mod interrupts;
mod memory;
#[path = "../support/script.rs"]
mod script;
mod state_table;
mod statistics;
mod time;
mod waiting;

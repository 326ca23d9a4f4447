//! Each feature of the kernel and its primitives, used through the public API.

mod containers;
mod crowded_boxes;
mod deadlocks;
mod eviction;
mod measuring;
mod messages;
mod processes;
mod queues;
mod random_models;
mod removal;
mod resources;
mod running;
#[path = "../support/script.rs"]
mod script;
mod signals;
mod sources;
mod stores;
mod streams;
mod transfers;
mod waits;

//! Stores of typed items.

mod buffer;
mod builder;
mod get;
mod handle;
mod items;
mod object;
mod put;
mod requests;
mod state;
mod statistics;
mod suppliers;

pub use builder::StoreBuilder;
pub use handle::Store;
pub use requests::{Offer, Take};

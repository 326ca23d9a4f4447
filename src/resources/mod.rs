//! What processes compete for: servers, items and amounts.

mod buffer_queues;
mod container;
mod resource;
mod shorthands;
mod store;

pub use container::{Container, ContainerBuilder, Transfer};
pub use resource::{
    Breakdowns, Claim, Eviction, Job, JointClaim, Order, Queued, Resource, ResourceBuilder, Roster, Served,
    Work, claim_all,
};
pub use store::{Offer, Store, StoreBuilder, Take};

#[cfg(doctest)]
#[doc = include_str!("../../docs/resources.md")]
struct ResourcesManual;

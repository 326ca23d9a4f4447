//! Processing modules: typed events that pass through an ordered list of modules.
//!
//! A [`Context`] is the state that the modules share, and names the types of a model. Each
//! [`Module`] sees it through a [`Scope`]. A [`Pipeline`] is the `Copy` handle to the whole.
//! Its events are [actions](crate::World::schedule_at), so they share the calendar with processes.
//!
//! ```
//! use jsim::{events::*, prelude::*};
//!
//! struct Door {
//!     guests: u32,
//! }
//!
//! impl Context for Door {
//!     type Event = u32;
//!     type Options = u32;
//!     type Reason = &'static str;
//!     type Time = u64;
//! }
//!
//! let mut sim = Simulation::new(1);
//! let door = Pipeline::builder("door", Door { guests: 0 }, 10)
//!     .module_fn(|cx, party| {
//!         if cx.context.guests + *party > *cx.options {
//!             cx.block("full");
//!         }
//!         Ok(())
//!     })
//!     .module_fn(|cx, party| {
//!         if cx.blocked().is_none() {
//!             cx.context.guests += *party;
//!         }
//!         Ok(())
//!     })
//!     .start(&sim)?;
//! door.enqueue(&sim, 5, 8);
//! door.advance_to(&mut sim, 6)?;
//! assert_eq!(door.dispatch(&sim, 3)?, Outcome::Blocked(3, "full"));
//! door.stop(&mut sim)?;
//! # Ok::<(), jsim::Error>(())
//! ```

mod builder;
mod clock;
mod context;
mod object;
mod outcome;
mod periodic;
mod pipeline;
mod scope;
mod types;

pub use builder::PipelineBuilder;
pub use clock::Clock;
pub use context::Context;
pub use outcome::Outcome;
pub use pipeline::Advance;
pub use types::{Module, Pipeline, Scope};

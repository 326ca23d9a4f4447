//! Discrete-event simulation in plain blocking code, in the line of Simula and J-Sim.
//!
//! ```
//! use jsim::prelude::*;
//!
//! fn main() -> jsim::Result<()> {
//!     let mut sim = Simulation::new(42);
//!     let tellers = sim.resource("tellers", 2);
//!     let gap = sim.stream("arrivals", Exponential::mean(1.0));
//!     let service = sim.stream("service", Exponential::mean(1.6));
//!
//!     sim.spawn("door", move |p| loop {
//!         p.hold(gap.sample(p));
//!         p.spawn("customer", move |p| {
//!             tellers.acquire(p);
//!             p.hold(service.sample(p));
//!             tellers.release(p);
//!         });
//!     });
//!
//!     sim.run_until(100_000.0)?;
//!     println!("{}", sim.report());
//!     Ok(())
//! }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Run a model | [`Simulation`] |
//! | Make, activate, interrupt or kill processes; schedule actions; make objects | [`World`] |
//! | Let time pass | [`Process`] |
//! | Add a timeout to any wait, or wait for one of several things | [`Request`] |
//! | Model servers, buffers and tanks | [`Resource`], [`Store`], [`Container`] |
//! | Coordinate processes | [`Queue`], [`Semaphore`], [`Mailbox`], [`Signal`], [`Shared`], [`Task`] |
//! | Draw inputs | [`random`], [`Source`] |
//! | Measure | [`Tally`], [`Level`], [`Counter`], [`Window`], [`Report`], [`stats`] |
//! | Replicate a model and compare scenarios | `experiment::Experiment` |
//! | Trace, pace or inspect a run | `view` |
//! | Write a primitive of your own | [`Primitive`], [`extension`] |

#[cfg(feature = "cli")]
mod cli;
mod collections;
pub mod events;
#[cfg(feature = "experiment")]
pub mod experiment;
pub mod extension;
mod format;
mod kernel;
mod measure;
pub mod prelude;
pub mod random;
mod report;
mod resources;
mod source;
pub mod stats;
mod sync;
#[cfg(feature = "view")]
mod trace;
#[cfg(feature = "view")]
pub mod view;

pub use kernel::{
    Action, Activation, AnyOf, BlockedOn, CalendarEntry, Cause, Channel, Deadlock, Delay, Either, Enlist,
    EntryKind, Error, Event, Failure, Figure, Figures, Grant, Halt, Handle, Happening, Holder, Key, Leave,
    Life, Map, Metadata, Missed, Name, NamedProcess, ObjectId, ObjectInfo, Observer, ObserverId, Or, Payload,
    Primitive, Process, ProcessId, ProcessInfo, ProcessState, Reading, Reason, Request, Result, Role,
    Simulation, SimulationState, SourceLine, Spin, Suppliers, Visibility, Wait, WaitResult, Waited, Waiter,
    Waiting, Want, Wanted, Window, World, activation, any_of, delay, delay_until, fail,
};
pub use measure::{Counter, Detail, Level, Sampler, Tally};
pub use random::{Generator, Stream};
pub use report::{Measure, Report, Section};
pub use resources::{
    Breakdowns, Claim, Container, ContainerBuilder, Eviction, Job, JointClaim, Offer, Order, Queued,
    Resource, ResourceBuilder, Roster, Served, Store, StoreBuilder, Take, Transfer, Work, claim_all,
};
pub use source::Source;
pub use sync::{
    Condition, Ended, Firing, Link, Mailbox, Message, Permit, Post, Queue, Receive, Semaphore, Shared,
    Signal, Task, TaskResult, WaitLine, all_ended,
};
pub use {rand, rand_distr};

#[cfg(doctest)]
#[doc = include_str!("../docs/events.md")]
mod events_page {}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[cfg(feature = "cli")]
    #[doc = include_str!("../docs/tutorial.md")]
    mod tutorial {}
    #[doc = include_str!("../docs/rules.md")]
    mod rules {}
    #[doc = include_str!("../docs/primitives.md")]
    mod primitives {}
    #[doc = include_str!("../docs/statistics.md")]
    mod statistics {}
    #[cfg(feature = "view")]
    #[doc = include_str!("../docs/traces.md")]
    mod traces {}
    #[cfg(feature = "view")]
    #[doc = include_str!("../docs/inspector.md")]
    mod inspector {}
    #[doc = include_str!("../docs/from-jsim.md")]
    mod from_jsim {}
    #[doc = include_str!("../docs/from-simpy.md")]
    mod from_simpy {}
}

//! Waiting: the one wait record, and the two traits that every primitive is built on.

mod circular;
mod combinators;
mod combine;
mod deadlock;
mod decision;
mod enlist;
mod limits;
mod outcome;
mod primitive;
mod query;
mod reason;
mod request;
mod sleep;
mod state;
mod waiter;
mod want;
mod work;

pub(crate) use circular::RecentProcesses;
pub use combinators::{Map, Or};
pub use combine::{AnyOf, Either, any_of};
pub use enlist::Enlist;
pub use limits::Limits;
pub use outcome::{Missed, WaitResult, Waited};
pub use primitive::Primitive;
pub use query::{DueCursor, Registration};
pub use reason::Reason;
pub(crate) use request::forward_options;
pub use request::{Grant, Request, Wait, expect_met};
pub use sleep::{Activation, Delay, activation, delay, delay_until};
pub(super) use state::{QueueRegistration, WaitRecord};
pub use waiter::{Holder, Leave, Waiter};
pub use want::{Suppliers, Want};

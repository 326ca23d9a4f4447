//! What a blocking call returns.

use std::panic::Location;

use super::Reason;
use crate::kernel::Error;

/// How a wait ended.
pub type WaitResult<T, Rest = ()> = Result<Waited<T>, Missed<Rest>>;

/// A wait that got what it asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waited<T> {
    /// What it got.
    pub value: T,
    /// How long it waited.
    pub waited: f64,
}

/// A wait that ended without what it asked for. With `?` it becomes an [`Error`].
#[derive(Clone, Debug, PartialEq)]
pub struct Missed<Rest = ()> {
    /// Why.
    pub reason: Reason,
    /// How long it waited.
    pub waited: f64,
    /// What was left of a hold, or of work that had started.
    pub remaining: Option<f64>,
    /// The item or message that was not delivered.
    pub item: Rest,
}

impl<Rest> From<Missed<Rest>> for Error {
    #[track_caller]
    fn from(missed: Missed<Rest>) -> Self {
        Self::Missed(missed.reason, Location::caller())
    }
}

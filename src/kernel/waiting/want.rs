//! The description of a wait, for reports of who waits for what.

use std::{
    fmt,
    mem::{Discriminant, discriminant},
};

use crate::kernel::ProcessId;

/// What a waiter asks for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Want {
    /// Units of a resource or a semaphore.
    Units(usize),
    /// The end of work that is under way.
    Completion,
    /// An item.
    Item {
        /// Whether only some items will do.
        filtered: bool,
    },
    /// Room for an item.
    Room,
    /// An amount from a container.
    Amount(f64),
    /// Room for an amount.
    RoomFor(f64),
    /// A message.
    Message {
        /// The receiver's sender filter.
        from: Option<ProcessId>,
    },
    /// Someone to take its message.
    Delivery {
        /// The addressee.
        to: Option<ProcessId>,
    },
    /// The end of a process.
    End(ProcessId),
    /// Anything else, in words.
    Other(String),
}

impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Units(1) => write!(f, "1 unit"),
            Self::Units(units) => write!(f, "{units} units"),
            Self::Completion => write!(f, "the end of its work"),
            Self::Item { filtered: false } => write!(f, "an item"),
            Self::Item { filtered: true } => write!(f, "an item that passes its filter"),
            Self::Room => write!(f, "room for an item"),
            Self::Amount(amount) => write!(f, "an amount of {amount}"),
            Self::RoomFor(amount) => write!(f, "room for {amount}"),
            Self::Message { from: None } => write!(f, "a message"),
            Self::Message { from: Some(sender) } => write!(f, "a message from process {sender}"),
            Self::Delivery { to: None } => write!(f, "a receiver"),
            Self::Delivery { to: Some(addressee) } => write!(f, "process {addressee} to receive"),
            Self::End(process) => write!(f, "the end of process {process}"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// Wants of one class at one object have the same suppliers.
pub(super) type WantClass = (Discriminant<Want>, bool, Option<ProcessId>);

impl Want {
    pub(super) fn get_class(&self) -> WantClass {
        let peer = match *self {
            Self::Message { from: peer } | Self::Delivery { to: peer } => peer,
            _ => None,
        };
        (discriminant(self), *self == Self::Item { filtered: true }, peer)
    }
}

/// The processes on which a wait depends: see [`Primitive::find_suppliers`](super::Primitive::find_suppliers).
#[derive(Clone, Debug, Default)]
pub struct Suppliers {
    /// The processes that, judging by the run so far, could end the wait.
    pub processes: Vec<ProcessId>,
    /// Whether the wait obstructs work, as a put into a full buffer does. An idle worker's does not.
    pub is_obstruction: bool,
}

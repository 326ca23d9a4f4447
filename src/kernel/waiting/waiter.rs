//! How an object refers to the processes that wait for it or hold it.

use crate::kernel::ProcessId;

/// One process's entry in one queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiter {
    pub(super) number: u64,
    pub(super) simulation: u64,
    pub(super) slot: u32,
    /// Which of the things that the process waits for this is.
    pub(super) branch: u32,
}

impl Waiter {
    /// The waiter that `process` is in a wait for one thing only, such as timed work.
    #[inline]
    pub fn sole(process: ProcessId) -> Self {
        Self { number: process.number, simulation: process.simulation, slot: process.slot, branch: 0 }
    }

    /// The process that waits.
    #[inline(always)]
    pub fn process(self) -> ProcessId {
        ProcessId { number: self.number, simulation: self.simulation, slot: self.slot }
    }
}

/// Why a waiter leaves a queue unserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    /// Its timeout or deadline came.
    TimedOut,
    /// It was interrupted.
    Interrupted,
    /// It was removed from the queue, or the object was removed.
    Removed,
    /// Its process was killed.
    Killed,
    /// It waited for the first of several things, and got another.
    Elsewhere,
    /// The [alarm](crate::World::set_alarm) that this object set has come.
    Alarm,
}

/// A process that holds something of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holder {
    /// The process.
    pub process: ProcessId,
    /// How many units it holds.
    pub units: usize,
    /// The number of its server, where servers are numbered.
    pub server: Option<usize>,
}

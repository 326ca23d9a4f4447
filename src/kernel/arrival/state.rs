//! What is known of the arrival of each process and item.

use crate::kernel::{ObjectId, ProcessId, SourceLine};

/// Identifies the arrivals from one source, or from one line of the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GroupId(pub(super) u32);

impl GroupId {
    /// For an arrival time that the model has set, which is not checked.
    pub const NONE: Self = Self(u32::MAX);
}

impl Default for GroupId {
    fn default() -> Self {
        Self::NONE
    }
}

/// When a unit of work entered the model.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub time: f64,
    pub group: GroupId,
    pub origin: Origin,
}

/// What created a unit of work, in ascending order of the evidence that it is demand and not supply.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Origin {
    BackgroundProducer,
    Producer,
    ArrivingProcess,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Role {
    /// A resident with no work item. What it puts into a buffer arrives at that moment.
    #[default]
    Idle,
    /// A resident that works on an item.
    Serving(Assignment),
    Arrived(Arrival),
}

#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub item: Item,
    /// `None` after `Process::set_arrival_time`.
    pub buffer: Option<BufferId>,
    pub taken_at: f64,
}

/// The state of a process that is not from a source.
#[derive(Default)]
pub(super) struct ProcessEntry {
    /// Detects that the slot has been reused.
    pub owner: Option<ProcessId>,
    pub role: Role,
    /// The buffers from which it has lately taken items, each with whether one of them became its work.
    pub inputs: Vec<(BufferId, bool)>,
    /// The groups of the arrivals that it has created by putting items.
    pub created_groups: Vec<GroupId>,
    /// The tallies and counters to which it has recorded without an arrival time.
    pub statistics: Vec<ObjectId>,
    /// When its first measured wait began.
    pub first_wait_start: Option<f64>,
    /// The lines at which it has spawned, each with the first time.
    pub spawn_lines: Vec<(SourceLine, f64)>,
    /// An arriving process has woken it without passing an item.
    pub is_signalled: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct BufferId(pub u64);

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub arrival: Arrival,
    /// It was put by a resident that was working on another item.
    pub is_forwarded: bool,
}

impl Item {
    /// Whether a worker that holds `current` and takes this from another buffer now works on this. Tools,
    /// cards and supplies rank below the order that they are taken for, or are older than it.
    pub fn supersedes(self, current: Self) -> bool {
        let rank = |item: Self| (item.arrival.origin, !item.is_forwarded);
        (rank(self), self.arrival.time) > (rank(current), current.arrival.time)
    }
}

impl ProcessEntry {
    /// Keeps the latest inputs, so that a worker that uses one buffer per customer does not grow.
    pub fn add_input(&mut self, buffer: BufferId, is_work: bool) {
        const MAX_INPUTS: usize = 64;
        match self.inputs.iter_mut().find(|(input, _)| *input == buffer) {
            Some((_, has_given_work)) => *has_given_work |= is_work,
            None => {
                self.inputs.truncate(MAX_INPUTS - 1);
                self.inputs.insert(0, (buffer, is_work));
            }
        }
    }
}

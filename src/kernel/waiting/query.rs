//! Read-only queries on pending waits, for objects that reason about other objects' queues.

use crate::kernel::{ObjectId, ProcessId, World, table::Phase};

/// One queue that a pending wait is registered in.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Registration {
    /// The object whose queue it is.
    pub object: ObjectId,
    /// The ticket by which that object knows the wait.
    pub ticket: u32,
}

/// How far [`World::list_due_tickets`] has read the entries of an instant.
#[derive(Debug, Default)]
pub struct DueCursor {
    time: f64,
    last_stamp: u64,
}

impl World {
    /// The queues that `process` waits in; empty if it is in no pending wait.
    pub fn list_registrations(&self, process: ProcessId) -> Vec<Registration> {
        let registrations = self.pending(process).into_iter().flat_map(|record| record.registrations());
        registrations
            .filter_map(|registration| {
                Some(Registration {
                    object: self.info_in(registration.slot())?.id,
                    ticket: registration.ticket,
                })
            })
            .collect()
    }

    /// Whether a timeout or an alarm will end the pending wait of `process`.
    pub fn has_expiry(&self, process: ProcessId) -> bool {
        self.pending(process).is_some_and(|record| record.stamp.get() != 0)
    }

    /// The tickets of the waits whose first queue is at `object` and whose entry is due at this
    /// instant. `cursor` skips the entries that earlier calls have read.
    pub fn list_due_tickets(&self, object: ObjectId, cursor: &mut DueCursor) -> Vec<u32> {
        let after_stamp = if cursor.time == self.now() { cursor.last_stamp } else { 0 };
        *cursor = DueCursor { time: self.now(), last_stamp: self.last_stamp.get() };
        let entries = self.calendar.list_present_after(after_stamp).into_iter();
        let waits = entries.filter(|entry| entry.is_own() && entry.record.phase.get() == Phase::Pending);
        let first_registrations = waits.filter_map(|entry| entry.record.registrations().next());
        first_registrations
            .filter(|registration| registration.slot() == object.slot)
            .map(|registration| registration.ticket)
            .collect()
    }
}

//! What a process owns, which goes back to its objects when it ends.

use std::num::NonZeroU64;

use super::{
    Handle, ObjectId, Process, ProcessId, World,
    table::{Owned, Phase, RecordRef},
};

impl World {
    /// Notes that `process` owns something of `object`. If it still does when it has ended, the
    /// object's [`owner_ended`](super::Primitive::owner_ended) is called with `ticket`.
    #[inline(always)]
    #[track_caller]
    pub fn own(&self, process: ProcessId, object: impl Handle, ticket: u32) {
        let object = object.id();
        if let Some(record) = self.record_of(process) {
            record.own(object, ticket);
            if self.observed.get() {
                self.log_ownership(record, object.slot, ticket, true);
            }
            if record.phase.get() == Phase::Pending {
                self.add_deadlock_candidate(record);
            }
        }
    }

    /// Gives back all that an ended process owns or has attached, the latest first.
    #[inline]
    pub(super) fn release_owned(&self, record: RecordRef) {
        let owner = self.id_of(record);
        let pop_attached = || self.pop_attachment(record).map(|id| (owned(id, 0), false));
        while let Some((Owned { serial, slot, ticket }, is_owned)) =
            pop_owned(record).zip(Some(true)).or_else(pop_attached)
        {
            if let Some(primitive) = self.primitive_in(slot, serial).filter(|_| !self.closing.get()) {
                if is_owned && self.observed.get() {
                    self.log_ownership(record, slot, ticket, false);
                }
                self.contain(Some(record), || {
                    primitive.owner_ended(self, owner, ticket);
                    self.settle(primitive);
                });
            }
        }
    }
}

impl RecordRef {
    #[inline(always)]
    pub(super) fn own(self, object: ObjectId, ticket: u32) {
        if self.owned.get().is_some() {
            std::hint::cold_path();
            self.with_extra(|extra| extra.owned.extend(self.owned.get()));
        }
        self.owned.set(Some(owned(object, ticket)));
    }
}

impl Process {
    /// As [`World::own`], for this process.
    #[inline(always)]
    pub fn take_ownership(&self, object: impl Handle, ticket: u32) {
        self.record().own(object.id(), ticket);
        if self.observed.get() {
            self.log_ownership(self.record(), object.id().slot, ticket, true);
        }
    }

    /// Gives up the latest thing of `object` that this process [owns](World::own), and returns its ticket.
    #[inline(always)]
    pub fn disown(&self, object: impl Handle) -> Option<u32> {
        let (record, serial) = (self.record(), object.id().serial);
        let ticket = match record.owned.get() {
            Some(Owned { serial: latest, ticket, .. }) if latest == serial && !record.has_extra.get() => {
                record.owned.set(None);
                Some(ticket)
            }
            _ => disown_among_several(record, serial),
        }?;
        if self.observed.get() {
            self.log_ownership(record, object.id().slot, ticket, false);
        }
        Some(ticket)
    }
}

#[cold]
#[inline(never)]
fn disown_among_several(record: RecordRef, serial: NonZeroU64) -> Option<u32> {
    let own = if record.owned.get()?.serial == serial {
        pop_owned(record)
    } else {
        record.if_extra(|extra| {
            Some(extra.owned.remove(extra.owned.iter().rposition(|own| own.serial == serial)?))
        })
    };
    own.map(|own| own.ticket)
}

#[inline(always)]
fn owned(id: ObjectId, ticket: u32) -> Owned {
    Owned { serial: id.serial, slot: id.slot, ticket }
}

#[inline(always)]
fn pop_owned(record: RecordRef) -> Option<Owned> {
    record.owned.replace(record.if_extra(|extra| extra.owned.pop()))
}

//! The objects that are kept with a process, and hear of its end.

use std::any::TypeId;

use super::{ObjectId, RecordRef};
use crate::kernel::{ProcessId, World};

/// The first objects that one process has attached, by tag; any others are among its record's extra parts. These
/// lie in a table of their own, by the slot of the record, so that reaching them does not wait for the record.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(in crate::kernel) struct Attachments([Option<(TypeId, ObjectId)>; 2]);

impl World {
    /// Keeps one object of each `Tag` with a live process, in place of any earlier one. When the process has
    /// ended, the object's [`owner_ended`](crate::Primitive::owner_ended) is called with ticket 0.
    #[inline]
    #[track_caller]
    pub fn attach<Tag: 'static>(&self, process: ProcessId, object: ObjectId) {
        let Some(record) = self.record_of(process) else { return };
        let (slot, tag) = (record.slot as usize, TypeId::of::<Tag>());
        let is_stored = self.attachments.with(|table| {
            if table.len() <= slot {
                table.resize(slot + 1, Attachments::default());
            }
            let entry = table[slot].0.iter_mut().find(|entry| entry.is_none_or(|own| own.0 == tag));
            entry.map(|entry| *entry = Some((tag, object))).is_some()
        });
        if !is_stored {
            record.with_extra(|extra| {
                extra.attachments.retain(|own| own.0 != tag);
                extra.attachments.push((tag, object));
            });
        }
        record.has_extra.set(true);
        self.add_deadlock_candidate(record);
    }

    /// The object that is [attached](Self::attach) to a live process under `Tag`.
    #[inline(always)]
    #[track_caller]
    pub fn attached<Tag: 'static>(&self, process: ProcessId) -> Option<ObjectId> {
        let record = self.record_of(process)?;
        let select = |&(tag, object): &(TypeId, ObjectId)| (tag == TypeId::of::<Tag>()).then_some(object);
        self.attachments.with(|table| {
            let Attachments(first) = table.get(process.slot as usize)?;
            let find_among_others =
                || first[1].and_then(|_| record.if_extra(|extra| extra.attachments.iter().find_map(select)));
            first.iter().flatten().find_map(select).or_else(find_among_others)
        })
    }

    pub(in crate::kernel) fn has_attachment(&self, record: RecordRef) -> bool {
        self.attachments.with(|table| table.get(record.slot as usize).is_some_and(|all| all.0[0].is_some()))
    }

    /// Takes out the latest attachment.
    #[inline]
    pub(in crate::kernel) fn pop_attachment(&self, record: RecordRef) -> Option<ObjectId> {
        let pop = |Attachments(first): &mut Attachments| {
            let other = first[1].and_then(|_| record.if_extra(|extra| extra.attachments.pop()));
            other.or_else(|| first.iter_mut().rev().find_map(Option::take))
        };
        Some(self.attachments.with(|table| pop(table.get_mut(record.slot as usize)?))?.1)
    }
}

//! The record of a process or an action, and the pool that records are recycled through.

#![allow(unsafe_code)]

use std::{
    cell::{Cell, OnceCell},
    collections::BTreeMap,
    ops::Deref,
    panic::Location,
    ptr::NonNull,
};

use super::InlineClosure;
use crate::kernel::{
    Cause, Name, ProcessState, SourceLine,
    cell::CheckedCell,
    fiber::FiberRef,
    memory::{prefer_huge_pages, prefetch},
    waiting::{QueueRegistration, WaitRecord},
};

/// What the step loop does when the record's entry falls due.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernel) enum Dispatch {
    Resume,
    Start,
    /// End the pending wait, by its alarm or its deadline, then resume.
    Expire,
    Action,
}

/// How far a process is through a wait that uses its wait record.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernel) enum Phase {
    /// In no such wait. A plain `hold` or `passivate` needs no wait record.
    Outside,
    Enlisting,
    Pending,
    /// The wait has its winner, but the process has not run yet.
    Decided,
}

/// Something that goes back to its object when the process ends.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Owned {
    pub serial: std::num::NonZeroU64,
    pub slot: u32,
    pub ticket: u32,
}

/// The parts of a process that most do without. It is recycled with the record.
#[derive(Default)]
pub(in crate::kernel) struct Extra {
    /// What is owned besides `Record::owned`, oldest first.
    pub owned: Vec<Owned>,
    /// The queues that a wait stands in besides its first.
    pub registrations: Vec<QueueRegistration>,
    /// What is attached besides the first few objects.
    pub attachments: Vec<(std::any::TypeId, super::ObjectId)>,
    /// The times of extra wake-ups, by stamp.
    pub wakes: BTreeMap<u64, f64>,
    pub label: Option<Name>,
    pub cause: Option<Cause>,
}

/// The fields that every step reads come first.
#[repr(C, align(64))]
pub(in crate::kernel) struct Record {
    /// The stamp of the record's calendar entry, or 0.
    pub stamp: Cell<u64>,
    /// When a scheduled record is due. For a new process, the step in which it was made.
    pub due: Cell<f64>,
    /// The fiber of a process that has started.
    pub fiber: Cell<Option<FiberRef>>,
    /// Where the process was made or last suspended, or where the action was scheduled.
    pub line: Cell<SourceLine>,
    pub state: Cell<ProcessState>,
    pub dispatch: Cell<Dispatch>,
    pub background: Cell<bool>,
    pub phase: Cell<Phase>,
    /// Killed, or a cancelled action, but not cleared away yet.
    pub kill_pending: Cell<bool>,
    /// `extra` has been used, or an object attached, since the record was handed out.
    pub has_extra: Cell<bool>,
    /// Set anew for each process, once its world has entities.
    pub is_entity: Cell<bool>,
    /// Listed among the processes that a search for deadlocks starts from.
    pub is_deadlock_candidate: Cell<bool>,
    pub repeats: Cell<bool>,
    /// The low bits of the stack pointer at the last suspension: where to prefetch.
    pub stack_mark: Cell<u16>,
    pub slot: u32,
    /// The number of the process or action; `FREE` when there is neither.
    pub number: Cell<u64>,
    pub closure: InlineClosure,
    name: Cell<Option<Name>>,
    /// What the process came to own last.
    pub owned: Cell<Option<Owned>>,
    extra: OnceCell<Box<CheckedCell<Extra>>>,
}

#[cfg(all(not(debug_assertions), target_pointer_width = "64"))]
const _: () = assert!(size_of::<Record>() == 192);

impl Record {
    pub const FREE: u64 = u64::MAX;

    fn new(slot: u32) -> Self {
        Self {
            stamp: Cell::new(0),
            due: Cell::new(0.0),
            fiber: Cell::new(None),
            line: Cell::new(Location::caller()),
            state: Cell::new(ProcessState::Terminated),
            dispatch: Cell::new(Dispatch::Start),
            background: Cell::new(false),
            phase: Cell::new(Phase::Outside),
            kill_pending: Cell::new(false),
            has_extra: Cell::new(false),
            is_entity: Cell::new(false),
            is_deadlock_candidate: Cell::new(false),
            repeats: Cell::new(false),
            stack_mark: Cell::new(0),
            slot,
            number: Cell::new(Self::FREE),
            closure: InlineClosure::new(),
            name: Cell::new(None),
            owned: Cell::new(None),
            extra: OnceCell::new(),
        }
    }

    #[inline(always)]
    pub fn name(&self) -> Name {
        let name = self.name.take();
        let copy = name.clone();
        // The cell is empty, so there is nothing to drop.
        std::mem::forget(self.name.replace(name));
        copy.unwrap_or_else(|| "action".into())
    }

    #[inline(always)]
    pub fn set_name(&self, new: Option<Name>) {
        self.name.set(new);
    }

    pub fn is_process(&self) -> bool {
        self.number.get() != Self::FREE && self.dispatch.get() != Dispatch::Action
    }

    /// Works on the extra parts, making them if need be.
    #[inline]
    pub fn with_extra<R>(&self, work: impl FnOnce(&mut Extra) -> R) -> R {
        self.has_extra.set(true);
        self.extra.get_or_init(Box::default).with(work)
    }

    /// Works on the extra parts if there are any.
    #[inline]
    pub fn if_extra<R>(&self, work: impl FnOnce(&mut Extra) -> Option<R>) -> Option<R> {
        if !self.has_extra.get() {
            return None;
        }
        std::hint::cold_path();
        self.extra.get()?.with(work)
    }

    #[inline]
    pub fn has_extra_wake(&self, stamp: u64) -> bool {
        self.if_extra(|extra| extra.wakes.get(&stamp).copied()).is_some()
    }

    /// The record of the wait that the process is in, or was last in.
    /// The program aborts if it has not started: a panic would add a landing pad to every blocking call.
    #[inline(always)]
    pub fn wait_record(&self) -> &WaitRecord {
        let Some(fiber) = self.fiber.get() else { std::process::abort() };
        // SAFETY: a wait record consists of cells, at a fixed offset above a stack. A world keeps every stack
        // that it has used mapped until it is dropped, and only ever writes another wait record there.
        unsafe { &*std::ptr::from_ref(&fiber.wait) }
    }

    /// Asks the processor for the memory that running this record will touch.
    #[inline(always)]
    pub fn prefetch(&self) {
        let Some(top) = self.fiber.get().map(FiberRef::address) else {
            return prefetch(std::ptr::from_ref(self).cast::<u8>().wrapping_add(64));
        };
        let frame = top.wrapping_sub((top.addr() as u16).wrapping_sub(self.stack_mark.get()).into());
        [top, top.wrapping_add(64), top.wrapping_sub(1)].into_iter().for_each(prefetch);
        [-24, 40, 104, 168].into_iter().for_each(|offset| prefetch(frame.wrapping_offset(offset)));
    }
}

/// A pointer to a record.
///
/// Invariant: it never leaves the kernel and is kept only by its own world and that world's
/// processes. Records neither move nor are freed until the world is dropped.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::kernel) struct RecordRef(NonNull<Record>);

impl RecordRef {
    /// Asks the processor for the record, without reading it.
    #[inline(always)]
    pub fn prefetch_itself(self) {
        [0, 128].into_iter().for_each(|offset| prefetch(self.0.as_ptr().cast::<u8>().wrapping_add(offset)));
    }

    /// Fills calendar storage that is not in use.
    ///
    /// # Safety
    /// The result must never be dereferenced.
    pub const unsafe fn dangling() -> Self {
        Self(NonNull::dangling())
    }
}

impl Deref for RecordRef {
    type Target = Record;

    #[inline(always)]
    fn deref(&self) -> &Record {
        // SAFETY: the invariant above; records are only ever shared.
        unsafe { self.0.as_ref() }
    }
}

#[derive(Default)]
pub(in crate::kernel) struct Records {
    /// Each is filled up to its capacity and never grows, so its records do not move.
    chunks: Vec<Vec<Record>>,
    by_slot: Vec<RecordRef>,
    free: Vec<RecordRef>,
}

impl Records {
    #[inline(always)]
    pub fn get(&self, slot: u32) -> Option<RecordRef> {
        self.by_slot.get(slot as usize).copied()
    }

    #[inline(always)]
    pub fn take(&mut self) -> RecordRef {
        loop {
            match self.free.pop() {
                Some(record) => return record,
                None => self.grow(),
            }
        }
    }

    #[inline(always)]
    pub fn give_back(&mut self, record: RecordRef) {
        record.number.set(Record::FREE);
        self.free.push(record);
    }

    #[cold]
    fn grow(&mut self) {
        let first = u32::try_from(self.by_slot.len()).expect("fewer than 2^32 live processes");
        if self.chunks.last().is_none_or(|chunk| chunk.len() == chunk.capacity()) {
            let mut chunk = Vec::with_capacity(self.by_slot.len().max(32));
            prefer_huge_pages(chunk.spare_capacity_mut());
            self.chunks.push(chunk);
        }
        let Some(chunk) = self.chunks.last_mut() else { return };
        for slot in (first..).take((chunk.capacity() - chunk.len()).min(32)) {
            chunk.push(Record::new(slot));
            let record = chunk.as_mut_ptr().wrapping_add(chunk.len() - 1);
            self.by_slot.extend(NonNull::new(record).map(RecordRef));
        }
        self.free.extend(self.by_slot[first as usize..].iter().rev());
    }
}

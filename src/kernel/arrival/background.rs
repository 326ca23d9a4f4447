//! Keeps a draining run going while background processes have counted work to finish.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use super::state::{Arrival, Origin, Role};
use crate::kernel::{
    BlockedOn, Error, Primitive, ProcessId, ProcessState, Role as ObjectRole, World, table::RecordRef,
};

/// How many background entries may pass in which no waiting item or process is served.
const MAX_IDLE_ENTRIES: u32 = 10_000;

#[derive(Default)]
pub(super) struct BackgroundWork {
    pub has_processes: Cell<bool>,
    pub has_buffers: Cell<bool>,
    /// Set by [`World::finish_background_work`].
    is_requested: Cell<bool>,
    /// The background processes that may be working for an arrival.
    workers: RefCell<BTreeSet<ProcessId>>,
    /// The items that must be finished, in buffers from which a background process takes.
    pending_item_count: Cell<i64>,
    /// The pending items and the first waiting arrival at the last check, and how often they were the same.
    last_backlog: Cell<(i64, Option<ProcessId>)>,
    idle_entry_count: Cell<u32>,
}

/// The hidden object through which the step loop asks.
#[derive(Default)]
struct BackgroundMonitor;

impl World {
    /// Makes `run` wait for background workers also where the window counts by completion.
    #[cfg(feature = "experiment")]
    pub(crate) fn finish_background_work(&self) {
        self.arrivals.background.is_requested.set(true);
    }

    pub(in crate::kernel) fn review_background_tracking(&self) {
        let work = &self.arrivals.background;
        if work.has_processes.get()
            && (self.tracks_arrivals() || work.is_requested.get() && work.has_buffers.get())
        {
            self.start_tracking_arrivals();
            self.singleton::<BackgroundMonitor>();
        }
    }

    /// Whether the run must not end before this work is done. A background producer never stops, so its
    /// items are finished only up to the end of a window.
    fn must_finish(&self, arrival: Arrival) -> bool {
        let end = self.window().to();
        arrival.time < end && (end.is_finite() || arrival.origin != Origin::BackgroundProducer)
    }

    pub(super) fn add_pending_items(&self, arrival: Arrival, count: i64) {
        if self.must_finish(arrival) {
            self.record_background_progress();
            self.arrivals.background.pending_item_count.update(|pending| pending + count);
        }
    }

    pub(super) fn watch_background_process(&self, record: RecordRef) {
        if record.background.get() {
            self.arrivals.background.workers.borrow_mut().insert(self.id_of(record));
        }
    }

    fn is_working(&self, worker: ProcessId) -> bool {
        let Some(record) = self.record_of(worker) else { return false };
        let (state, awaited) = (self.state_of(record), self.get_awaited_role(record));
        let is_busy = matches!(state, ProcessState::Scheduled | ProcessState::Blocked(BlockedOn::Service));
        match self.with_entry(record, |entry| (entry.role, entry.is_signalled)) {
            (Role::Serving(assignment), _) => {
                let is_held_up =
                    matches!(awaited, Some(ObjectRole::Server | ObjectRole::Station | ObjectRole::Buffer));
                (is_busy || is_held_up) && self.must_finish(assignment.item.arrival)
            }
            // It goes on to the observation at which it is refused, so that its work is not cut off unseen.
            (Role::Idle, true) => is_busy && self.window().to().is_finite() && self.count_idle_entry(),
            _ => false,
        }
    }

    /// The role of the first object that the process of `record` waits for.
    fn get_awaited_role(&self, record: RecordRef) -> Option<ObjectRole> {
        Some(self.get_metadata_in(record.registrations().next()?.slot())?.role)
    }

    /// Whether `record` arrived before the window's end, and waits for something other than a server.
    /// A server asks for the background entries that it needs by itself.
    fn is_waiting_arrival(&self, record: RecordRef) -> bool {
        let is_waiting = match self.state_of(record) {
            ProcessState::Blocked(_) => self.get_awaited_role(record) != Some(ObjectRole::Server),
            state => state == ProcessState::Passive && record.fiber.get().is_some(),
        };
        is_waiting
            && !record.background.get()
            && self.get_arrival(record).is_some_and(|arrival| self.must_finish(arrival))
    }

    fn find_waiting_arrival(&self) -> Option<ProcessId> {
        let previous =
            self.arrivals.background.last_backlog.get().1.and_then(|process| self.record_of(process));
        let mut records = previous.into_iter().chain(self.all_records().filter(|record| record.is_process()));
        records.find(|&record| self.is_waiting_arrival(record)).map(|record| self.id_of(record))
    }

    /// Counts one background entry without progress, and says whether it is within the limit.
    fn count_idle_entry(&self) -> bool {
        let count = &self.arrivals.background.idle_entry_count;
        count.replace(count.get().saturating_add(1)) < MAX_IDLE_ENTRIES
    }
}

impl Primitive for BackgroundMonitor {
    fn kind(&self) -> &'static str {
        ""
    }

    fn awaits_background(&self, world: &World) -> bool {
        let work = &world.arrivals.background;
        let mut workers = work.workers.borrow_mut();
        while workers.first().is_some_and(|&worker| world.is_gone(worker)) {
            workers.pop_first();
        }
        if workers.iter().any(|&worker| world.is_working(worker)) {
            return true;
        }
        // Time after a finite window changes no level, so waiting in vain does no harm there.
        let is_bounded = world.window().to().is_finite();
        let backlog =
            (work.pending_item_count.get(), is_bounded.then(|| world.find_waiting_arrival()).flatten());
        if work.last_backlog.replace(backlog) != backlog {
            work.idle_entry_count.set(0);
        }
        if backlog.0 <= 0 && backlog.1.is_none() {
            return false;
        }
        let goes_on = world.count_idle_entry();
        if !goes_on && !is_bounded {
            world.raise(Error::misuse(format!(
                "{} items wait for a background process, which took none in {MAX_IDLE_ENTRIES} background events; \
                 give the run a length",
                backlog.0
            )));
        }
        goes_on
    }
}

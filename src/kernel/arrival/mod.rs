//! The arrival time of each process, which decides what counts in a [window](super::Window::by_arrival).
//!
//! | Process | Arrival time |
//! |---|---|
//! | From a source, or spawned after time 0 | When it was spawned |
//! | Spawned by a process that has an arrival time | That process's |
//! | Any other, called a *resident* | That of the item it is working on, if any |

mod background;
mod groups;
mod items;
mod state;

use std::cell::{Cell, RefCell};

use background::BackgroundWork;
use groups::Groups;
pub(crate) use items::ItemArrivals;
pub(crate) use state::GroupId;
use state::{Arrival, Assignment, Item, Origin, ProcessEntry, Role};

use super::{Error, ObjectId, Process, ProcessId, SourceLine, World, fail, mode::ModeCell, table::RecordRef};

/// A resident that records to more statistics than this is no single job.
const MAX_JOB_STATISTICS: usize = 256;

#[derive(Default)]
pub(super) struct Arrivals {
    /// Whether processes and items are being given arrival times. It excludes the fast context.
    pub is_tracking: ModeCell<bool>,
    /// Whether all that keeps the run going after the window should be work that arrived before its end.
    is_draining: Cell<bool>,
    /// By the slot of the process's record.
    processes: RefCell<Vec<ProcessEntry>>,
    groups: RefCell<Groups>,
    background: BackgroundWork,
    buffer_count: Cell<u64>,
    /// How many items that arrived before the window's end have been taken for the first time.
    started_item_count: Cell<u64>,
}

impl World {
    #[inline(always)]
    pub(crate) fn tracks_arrivals(&self) -> bool {
        self.arrivals.is_tracking.get()
    }

    pub(super) fn start_tracking_arrivals(&self) {
        self.set_mode(&self.arrivals.is_tracking, true);
        self.has_entities.set(true);
    }

    #[cfg(feature = "experiment")]
    pub(crate) fn start_draining(&self) {
        self.arrivals.is_draining.set(true);
    }

    /// It rises while workers make progress on a backlog, and is bounded once the window has ended.
    #[cfg(feature = "experiment")]
    pub(crate) fn get_started_item_count(&self) -> u64 {
        self.arrivals.started_item_count.get()
    }

    fn with_entry<R>(&self, record: RecordRef, work: impl FnOnce(&mut ProcessEntry) -> R) -> R {
        let (entries, slot) = (&mut *self.arrivals.processes.borrow_mut(), record.slot as usize);
        if slot >= entries.len() {
            entries.resize_with(slot + 1, ProcessEntry::default);
        }
        let (entry, owner) = (&mut entries[slot], Some(self.id_of(record)));
        if entry.owner != owner {
            *entry = ProcessEntry { owner, ..ProcessEntry::default() };
        }
        work(entry)
    }

    #[inline]
    fn get_role(&self, record: RecordRef) -> Role {
        match self.get_entity_arrival(record) {
            Some((time, group)) => Role::Arrived(Arrival { time, group, origin: Origin::ArrivingProcess }),
            None => self.with_entry(record, |entry| entry.role),
        }
    }

    #[inline]
    fn get_arrival(&self, record: RecordRef) -> Option<Arrival> {
        match self.get_role(record) {
            Role::Arrived(arrival) => Some(arrival),
            Role::Serving(assignment) => Some(assignment.item.arrival),
            Role::Idle => None,
        }
    }

    /// Gives a new process that is not from a source its arrival time, unless it is a resident.
    pub(super) fn assign_arrival(&self, child: RecordRef) {
        let parent = self.current.get();
        let inherited = parent
            .filter(|&parent| !self.is_generating(parent, child.line.get()))
            .and_then(|parent| self.get_arrival(parent));
        let arrival = inherited.or_else(|| {
            (self.now() > 0.0).then(|| self.create_arrival(child.line.get(), Origin::ArrivingProcess))
        });
        // What the background starts after the window would otherwise keep the drain going for ever.
        let is_late = arrival.is_some_and(|arrival| arrival.time >= self.window().to());
        if is_late && self.arrivals.is_draining.get() && self.is_background_step() {
            child.background.set(true);
        }
        if let Some(arrival) = arrival {
            self.with_entry(child, |entry| entry.role = Role::Arrived(arrival));
        }
    }

    /// Whether `parent` is a spawn loop that was itself spawned: it has spawned at this `line` at an earlier time.
    fn is_generating(&self, parent: RecordRef, line: SourceLine) -> bool {
        self.with_entry(parent, |entry| {
            let first_time = entry.spawn_lines.iter().find(|spawn| spawn.0 == line).map(|spawn| spawn.1);
            entry.spawn_lines.extend(first_time.is_none().then_some((line, self.now())));
            matches!(entry.role, Role::Arrived(_)) && first_time.is_some_and(|time| time < self.now())
        })
    }

    /// Makes a new background process a resident, unless it descends from a source's process.
    pub(super) fn register_background_process(&self, record: RecordRef) {
        if self.tracks_arrivals() {
            self.with_entry(record, |entry| entry.role = Role::Idle);
        }
        self.arrivals.background.has_processes.set(true);
        self.review_background_tracking();
    }

    /// The usual case of counting by arrival: `process` is from a source, and arrived inside the window.
    #[inline(always)]
    pub(super) fn is_counted_entity(&self, process: Option<RecordRef>) -> bool {
        process
            .and_then(|record| self.get_entity_arrival(record))
            .is_some_and(|(time, _)| self.window().contains(time))
    }

    /// Whether something that `process` began at `since` counts in a window by arrival.
    #[inline(never)]
    pub(super) fn counts_by_arrival(&self, process: Option<RecordRef>, since: f64) -> bool {
        match process.and_then(|record| self.get_arrival(record)) {
            Some(arrival) => self.counts_arrival(arrival, process),
            None => {
                process.into_iter().for_each(|record| {
                    self.with_entry(record, |entry| _ = entry.first_wait_start.get_or_insert(since))
                });
                self.window().contains(since)
            }
        }
    }

    #[inline]
    fn counts_arrival(&self, arrival: Arrival, process: Option<RecordRef>) -> bool {
        let window = self.window();
        if arrival.time < window.from() && window.contains(self.now()) {
            self.record_exclusion(arrival, process);
        }
        window.contains(arrival.time)
    }

    /// Whether an observation for the tally or counter `statistic` counts in a window by arrival.
    /// `start` is the argument of `record_since`.
    #[inline(never)]
    #[track_caller]
    pub(super) fn counts_observation_by_arrival(&self, statistic: ObjectId, start: Option<f64>) -> bool {
        let (window, process) = (self.window(), self.current.get());
        match (process.map(|record| self.get_role(record)), start) {
            (Some(Role::Arrived(arrival)), _) => self.counts_arrival(arrival, process),
            (Some(Role::Serving(Assignment { item, .. })), _) => {
                let time = start.map_or(item.arrival.time, |start| start.min(item.arrival.time));
                self.counts_arrival(Arrival { time, ..item.arrival }, process)
            }
            (_, Some(start)) => window.contains(start),
            (_, None) => self.counts_without_arrival(statistic),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn counts_without_arrival(&self, statistic: ObjectId) -> bool {
        let (window, is_late) = (self.window(), self.now() >= self.window().to());
        let Some(record) = self.current.get() else {
            if is_late && self.arrivals.is_draining.get() && self.is_running() && !self.is_background_step() {
                fail(Error::misuse(format!(
                    "\"{}\" is recorded after the window's end ({}) by an action, which has no arrival time to \
                     decide whether it counts; use `record_since` or a process, or put the action in the background",
                    self.object_name(statistic),
                    window.to()
                )));
            }
            return window.contains(self.now());
        };
        let (job_start, is_signalled) = self.with_entry(record, |entry| {
            let is_first =
                !entry.statistics.contains(&statistic) && entry.statistics.len() < MAX_JOB_STATISTICS;
            entry.statistics.extend(is_first.then_some(statistic));
            (entry.first_wait_start.filter(|_| is_first && entry.inputs.is_empty()), entry.is_signalled)
        });
        if is_late && is_signalled {
            fail(Error::misuse(format!(
                "\"{}\" is recorded after the window's end ({}) by a process that serves arrivals but takes no \
                 item from a store, queue or mailbox, so the arrival time that decides whether it counts is \
                 unknown; call `set_arrival_time` when the process starts each piece of work",
                self.object_name(statistic),
                window.to()
            )));
        }
        // A job that exists from time 0 arrives with its first wait. A process that repeats an observation is cycling.
        window.contains(job_start.filter(|_| !record.background.get()).unwrap_or(self.now()))
    }

    /// Notes that the running process wakes `process` by other means than an item.
    #[inline(always)]
    pub(crate) fn track_signal(&self, process: ProcessId) {
        if self.tracks_arrivals() {
            super::out_of_line(move || {
                let is_from_arrival = self.current.get().and_then(|waker| self.get_arrival(waker)).is_some();
                if let Some(record) = self.record_of(process).filter(|_| is_from_arrival) {
                    self.with_entry(record, |entry| entry.is_signalled = true);
                    self.watch_background_process(record);
                }
            });
        }
    }
}

impl Process {
    /// Makes all that this process does from now on count, in a window [by arrival](super::Window::by_arrival),
    /// as part of work that arrived at `time`.
    ///
    /// Call it at the start of each trip of a process that cycles, or when a worker takes work from a
    /// collection of your own. Items of stores, queues and mailboxes carry their arrival time themselves, so a worker
    /// keeps this one only until it takes or waits for the next item. In any other window it changes no statistic.
    ///
    /// # Panics
    /// If `time` is negative or in the future.
    #[track_caller]
    pub fn set_arrival_time(&self, time: f64) {
        if !(0.0..=self.now()).contains(&time) {
            fail(Error::invalid("an arrival time", "from 0 to the current time", time));
        }
        let record = self.record();
        if self.set_entity_arrival(record, time) || !self.tracks_arrivals() {
            return;
        }
        let origin = if record.background.get() { Origin::BackgroundProducer } else { Origin::Producer };
        let arrival = Arrival { time, group: GroupId::NONE, origin };
        self.with_entry(record, |entry| {
            entry.role = match entry.role {
                Role::Arrived(own) => Role::Arrived(Arrival { origin: own.origin, ..arrival }),
                _ => {
                    let item = Item { arrival, is_forwarded: false };
                    Role::Serving(Assignment { item, buffer: None, taken_at: self.now() })
                }
            };
        });
        self.watch_background_process(record);
    }
}

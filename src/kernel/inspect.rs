//! Looking inside a world: its processes, its calendar, and who waits for what.

use std::{collections::BTreeMap, sync::Arc};

use super::{
    Name, NamedProcess, ObjectInfo, ProcessId, ProcessState, SourceLine, Waiting, Wanted, World,
    table::{Dispatch, Phase, RecordRef},
};

/// A live process, in detail.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProcessInfo {
    /// Its handle and name.
    pub process: NamedProcess,
    /// What it is doing.
    pub state: ProcessState,
    /// When it will run, if it is scheduled.
    pub schedule_time: Option<f64>,
    /// Where it is suspended or, before it has run, where it was made.
    pub line: SourceLine,
    /// Its label.
    pub label: Option<Name>,
    /// Whether it is a background process.
    pub background: bool,
    /// The objects of which it owns something.
    pub holds: Vec<ObjectInfo>,
    /// What it waits for, if it stands in a queue.
    pub waiting: Option<Waiting>,
}

/// An entry of the calendar.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CalendarEntry {
    /// When it is due.
    pub time: f64,
    /// What sort of entry it is.
    pub kind: EntryKind,
    /// Its process, unless it is an action.
    pub process: Option<NamedProcess>,
    /// Where the process is suspended, or where the action was scheduled.
    pub line: SourceLine,
    /// Whether it is a background entry.
    pub background: bool,
}

/// The sorts of [`CalendarEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// A process runs for the first time.
    Start,
    /// A process goes on.
    Resume,
    /// A wait times out.
    Timeout,
    /// An extra wake-up.
    WakeUp,
    /// An action runs.
    Action,
}

impl World {
    fn live_processes(&self) -> Vec<RecordRef> {
        let mut records: Vec<_> =
            self.all_records().filter(|record| record.is_process() && !record.kill_pending.get()).collect();
        records.sort_by_cached_key(|record| record.number.get());
        records
    }

    /// Every live process, by number.
    pub fn processes(&self) -> Vec<ProcessId> {
        self.live_processes().into_iter().map(|record| self.id_of(record)).collect()
    }

    /// The details of a process, unless it has ended.
    #[track_caller]
    pub fn process_info(&self, process: ProcessId) -> Option<ProcessInfo> {
        self.process_infos(&[process]).pop()
    }

    /// The details of those of `processes` that have not ended. Each object's holders are listed once.
    #[track_caller]
    pub fn process_infos(&self, processes: &[ProcessId]) -> Vec<ProcessInfo> {
        let records = processes.iter().filter_map(|&process| self.record_of(process));
        let records: Vec<_> = records.filter(|record| !record.kill_pending.get()).collect();
        let mut waits = self.describe_waits(records.iter().copied()).into_iter().peekable();
        let describe = |record: RecordRef| {
            let process = self.id_of(record);
            let owned = record.if_extra(|extra| Some(extra.owned.clone())).unwrap_or_default();
            let holds = owned.into_iter().chain(record.owned.get());
            ProcessInfo {
                process: self.named(record),
                state: self.state_of(record),
                schedule_time: self.schedule_time(process),
                line: record.line.get(),
                label: self.label(process),
                background: record.background.get(),
                holds: holds
                    .filter_map(|own| self.info_in(own.slot).filter(|info| info.id.serial == own.serial))
                    .collect(),
                waiting: waits.next_if(|waiting| waiting.process.id == process),
            }
        };
        records.into_iter().map(describe).collect()
    }

    /// Who waits for what, since when, and who holds it. Background processes are left out.
    pub fn waiting(&self) -> Vec<Waiting> {
        self.describe_waits(self.live_processes().into_iter().filter(|record| !record.background.get()))
    }

    pub(super) fn describe_waits(&self, records: impl IntoIterator<Item = RecordRef>) -> Vec<Waiting> {
        let mut holders_at = BTreeMap::<u32, Arc<[NamedProcess]>>::new();
        let queued = |record: &RecordRef| {
            record.phase.get() == Phase::Pending && record.registrations().next().is_some()
        };
        let describe = |record: RecordRef| {
            let wants = record.registrations().filter_map(|registration| {
                let object = self.pinned(registration.slot());
                let holders = holders_at.entry(registration.slot()).or_insert_with(|| {
                    let records =
                        object.holders().into_iter().filter_map(|holder| self.record_of(holder.process));
                    records.map(|record| self.named(record)).collect()
                });
                let (holders, want) = (holders.clone(), object.want(registration.ticket));
                Some(Wanted {
                    object: self.info_in(registration.slot())?,
                    want,
                    holders,
                    branch: registration.branch,
                })
            });
            let wait = record.wait_record();
            Waiting {
                process: self.named(record),
                state: record.state.get(),
                since: wait.since.get(),
                deadline: Some(wait.deadline.get()).filter(|time| time.is_finite()),
                line: record.line.get(),
                wants: wants.collect(),
            }
        };
        records.into_iter().filter(queued).map(describe).collect()
    }

    /// How many entries the calendar holds, timeouts included.
    pub fn calendar_len(&self) -> usize {
        self.calendar.len() - self.stale_entries.get()
    }

    /// The first `count` entries of the calendar, in order.
    pub fn calendar(&self, count: usize) -> Vec<CalendarEntry> {
        let entries = self.calendar.first(count, self.now().to_bits());
        let describe = |entry: super::calendar::Entry| {
            let record = entry.record;
            let kind = match record.dispatch.get() {
                _ if !entry.is_own() => EntryKind::WakeUp,
                Dispatch::Start => EntryKind::Start,
                Dispatch::Action => EntryKind::Action,
                Dispatch::Expire if record.wait_record().times_out_first() => EntryKind::Timeout,
                Dispatch::Resume | Dispatch::Expire => EntryKind::Resume,
            };
            CalendarEntry {
                time: f64::from_bits(entry.key),
                kind,
                process: record.is_process().then(|| self.named(record)),
                line: record.line.get(),
                background: record.background.get() && kind != EntryKind::WakeUp,
            }
        };
        entries.into_iter().map(describe).collect()
    }
}

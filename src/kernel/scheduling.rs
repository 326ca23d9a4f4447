//! Putting processes in the calendar and taking them out.

use std::{hint::cold_path, panic::Location};

use super::{
    Error, Name, NamedProcess, ProcessId, ProcessState, Result, SimulationState, World,
    calendar::Entry,
    fail,
    table::{Dispatch, Phase, RecordRef},
};

/// Stale entries are purged once there are this many and they outnumber the live ones.
const PURGE_FROM: usize = 16;

impl Error {
    #[cold]
    #[track_caller]
    pub(super) fn bad_delay(delay: f64) -> Self {
        Self::invalid("a delay", "finite and not negative", delay)
    }
}

impl World {
    #[inline(always)]
    #[track_caller]
    pub(super) fn time_after(&self, delay: f64) -> Option<f64> {
        let time = self.now() + delay;
        if self.is_well_ahead(time) {
            return (time < f64::INFINITY).then_some(time);
        }
        cold_path();
        self.sample_rounding_error(time, delay);
        (delay >= 0.0 && time < f64::INFINITY).then_some(time)
    }

    /// The time at which `duration` from now ends. Unlike a plain sum, it notices a clock that is too coarse.
    ///
    /// # Errors
    /// If `duration` is negative or not finite.
    #[inline(always)]
    #[track_caller]
    pub fn find_end_time(&self, duration: f64) -> Result<f64> {
        match self.time_after(duration) {
            Some(time) => Ok(time),
            None => Err(Error::bad_delay(duration)),
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn future_time(&self, time: f64) -> Result<f64> {
        // Adding zero turns -0.0, whose bits would sort last, into 0.0.
        if (self.now()..f64::INFINITY).contains(&time) {
            Ok(time + 0.0)
        } else {
            Err(Error::invalid("a time", "finite and not in the past", time))
        }
    }

    /// Schedules the running process for `time`. If nothing else comes before that, it takes its
    /// next step at once, without a switch, and this says so.
    #[inline(always)]
    #[track_caller]
    pub(super) fn begin_hold(&self, record: RecordRef, time: f64, delay: f64) -> bool {
        if self.is_well_ahead(time) {
            let key = time.to_bits();
            let behind = self.calendar.would_be_behind(key);
            if !behind && self.skip_to(time) {
                return true;
            }
            let stamp = self.next_stamp();
            if !self.try_push_near(Entry { key, stamp, record }, behind) {
                cold_path();
                self.hold_far(record, time, delay);
            }
            record.due.set(time);
            record.state.set(ProcessState::Scheduled);
            self.adopt(record, stamp);
        } else {
            self.hold_briefly(record, time, delay);
        }
        false
    }

    #[inline(never)]
    #[track_caller]
    fn hold_far(&self, record: RecordRef, time: f64, delay: f64) {
        if time == f64::INFINITY {
            fail(Error::bad_delay(delay));
        }
        self.push_far(record, time.to_bits());
    }

    /// Takes the running process's next step at a later `time`, if nothing else comes before that.
    #[inline(always)]
    pub(super) fn skip_to(&self, time: f64) -> bool {
        let key = time.to_bits();
        let is_next = self.calendar.would_be_first(key) && self.steps.get() < self.pause_at.get();
        if is_next {
            self.now.set(time);
            self.depth.set(0);
            self.steps.set(self.steps.get() + 1);
        }
        is_next
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn hold_briefly(&self, record: RecordRef, time: f64, delay: f64) {
        if self.time_after(delay).is_none() || time == f64::INFINITY {
            fail(Error::bad_delay(delay));
        }
        record.due.set(time);
        record.state.set(ProcessState::Scheduled);
        self.enter(record, time);
    }

    #[inline(always)]
    fn next_stamp(&self) -> u64 {
        self.last_stamp.set(self.last_stamp.get() + 1);
        self.last_stamp.get()
    }

    #[inline(always)]
    fn try_push_near(&self, entry: Entry, behind: bool) -> bool {
        self.calendar.try_push_near(entry, behind)
    }

    /// The entry gets the last stamp.
    #[inline(never)]
    fn push_far(&self, record: RecordRef, key: u64) {
        let (stamp, now) = (self.last_stamp.get(), self.now().to_bits());
        self.calendar.push_far(Entry { key, stamp, record }, now);
    }

    #[inline(always)]
    fn push_later(&self, record: RecordRef, key: u64) -> u64 {
        let stamp = self.next_stamp();
        if !self.try_push_near(Entry { key, stamp, record }, false) {
            cold_path();
            self.push_far(record, key);
        }
        stamp
    }

    #[inline(always)]
    fn push_present(&self, record: RecordRef) -> u64 {
        let stamp = self.next_stamp();
        self.calendar.push_present(Entry { key: u64::from(self.depth.get()) + 1, stamp, record });
        stamp
    }

    #[inline(always)]
    fn push_entry(&self, record: RecordRef, time: f64) -> u64 {
        if time > self.now() { self.push_later(record, time.to_bits()) } else { self.push_present(record) }
    }

    /// Makes the entry with this stamp the record's own.
    #[inline(always)]
    fn adopt(&self, record: RecordRef, stamp: u64) {
        debug_assert!(record.stamp.get() == 0);
        record.stamp.set(stamp);
        if record.background.get() {
            self.mark_background_entry(record);
        }
    }

    #[inline(always)]
    fn mark_background_entry(&self, record: RecordRef) {
        cold_path();
        record.stamp.update(|stamp| stamp | Entry::BACKGROUND);
        self.background_entries.set(self.background_entries.get() + 1);
    }

    /// Gives a record that has no entry its entry.
    #[inline(always)]
    pub(super) fn enter(&self, record: RecordRef, time: f64) {
        debug_assert!(time >= self.now());
        self.adopt(record, self.push_entry(record, time));
    }

    /// Schedules a process for this instant. The caller tells any observer.
    #[inline(always)]
    pub(super) fn schedule_now(&self, record: RecordRef) {
        record.due.set(self.now());
        record.state.set(ProcessState::Scheduled);
        self.adopt(record, self.push_present(record));
    }

    #[inline(always)]
    pub(super) fn schedule_process(&self, record: RecordRef, time: f64) {
        record.due.set(time);
        self.enter(record, time);
        self.note_state(record, ProcessState::Scheduled);
    }

    /// Cancels the record's entry, if it has one.
    #[inline(always)]
    pub(super) fn withdraw_entry(&self, record: RecordRef) {
        if record.stamp.get() != 0 {
            cold_path();
            self.release_entry(record);
            self.add_stale(1);
        }
    }

    /// Parts a record from its entry, and gives the entry's stamp.
    #[inline(always)]
    pub(super) fn release_entry(&self, record: RecordRef) -> u64 {
        if record.background.get() {
            self.background_entries.set(self.background_entries.get() - 1);
        }
        record.stamp.replace(0) & !Entry::BACKGROUND
    }

    #[inline]
    fn add_stale(&self, count: usize) {
        self.stale_entries.set(self.stale_entries.get() + count);
        if self.stale_entries.get() >= PURGE_FROM && self.stale_entries.get() * 2 > self.calendar.len() {
            self.calendar.purge();
            self.stale_entries.set(0);
        }
    }

    pub(super) fn withdraw_extra_wakes(&self, record: RecordRef) {
        if let Some(wakes) =
            record.if_extra(|extra| (!extra.wakes.is_empty()).then(|| std::mem::take(&mut extra.wakes)))
        {
            self.add_stale(wakes.len());
        }
    }

    pub(super) fn set_background(&self, record: RecordRef) {
        if !record.background.replace(true) && record.stamp.get() != 0 {
            self.mark_background_entry(record);
        }
        self.request_attention();
    }

    #[inline(always)]
    pub(super) fn id_of(&self, record: RecordRef) -> ProcessId {
        ProcessId { number: record.number.get(), simulation: self.id, slot: record.slot }
    }

    pub(super) fn named(&self, record: RecordRef) -> NamedProcess {
        NamedProcess { id: self.id_of(record), name: record.name() }
    }

    /// The record of a process that has not been cleared away.
    #[inline(always)]
    #[track_caller]
    pub(super) fn record_of(&self, process: ProcessId) -> Option<RecordRef> {
        if process.simulation != self.id {
            fail(Error::ForeignHandle("process"));
        }
        self.records.get(process.slot).filter(|record| record.number.get() == process.number)
    }

    /// The record of a process that `allows` the call, or the refusal.
    #[inline(always)]
    #[track_caller]
    pub(super) fn record_for(
        &self,
        call: &'static str,
        process: ProcessId,
        allows: impl FnOnce(RecordRef) -> bool,
    ) -> Result<RecordRef> {
        if process.simulation != self.id {
            return Err(Error::ForeignHandle("process"));
        }
        match self.record_of(process) {
            Some(record) if !record.kill_pending.get() && allows(record) => Ok(record),
            _ => {
                Err(Error::WrongState { call, process, state: self.state(process), line: Location::caller() })
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_not_terminated(&self) -> Result<()> {
        if self.state.get() == SimulationState::Terminated { Err(Error::Terminated) } else { Ok(()) }
    }

    /// The process that is running, if any.
    #[inline(always)]
    #[doc(alias = "active_process", alias = "getRunningProcess")]
    pub fn current_process(&self) -> Option<ProcessId> {
        self.current.get().map(|record| self.id_of(record))
    }

    /// The name of a process, until it has ended.
    #[track_caller]
    #[doc(alias = "getProcessName")]
    pub fn name(&self, process: ProcessId) -> Option<Name> {
        self.record_of(process).map(|record| record.name())
    }

    /// What a process is doing.
    #[inline]
    #[track_caller]
    #[doc(alias = "getProcessState")]
    pub fn state(&self, process: ProcessId) -> ProcessState {
        self.record_of(process).map_or(ProcessState::Terminated, |record| self.state_of(record))
    }

    #[inline]
    pub(super) fn state_of(&self, record: RecordRef) -> ProcessState {
        use ProcessState::{New, Passive, Scheduled, Terminated};
        match record.state.get() {
            _ if record.kill_pending.get() => Terminated,
            New | Passive if record.if_extra(|extra| extra.wakes.keys().next().copied()).is_some() => {
                Scheduled
            }
            New if record.due.get() != self.steps() as f64 || self.check_not_terminated().is_err() => Passive,
            state => state,
        }
    }

    /// Whether a process is new or passive, and so can be activated.
    #[inline]
    #[track_caller]
    pub fn is_idle(&self, process: ProcessId) -> bool {
        matches!(self.state(process), ProcessState::New | ProcessState::Passive)
    }

    /// When a scheduled process will run. A pending timeout does not show here.
    #[track_caller]
    #[doc(alias = "getScheduleTime")]
    pub fn schedule_time(&self, process: ProcessId) -> Option<f64> {
        let record =
            self.record_of(process).filter(|&record| self.state_of(record) == ProcessState::Scheduled)?;
        let own = (record.state.get() == ProcessState::Scheduled).then(|| record.due.get());
        own.into_iter()
            .chain(record.if_extra(|extra| extra.wakes.values().copied().reduce(f64::min)))
            .reduce(f64::min)
    }

    /// Schedules an idle process to run at `time`, behind what is due then already.
    ///
    /// # Errors
    /// If the process is not idle, the time is in the past or the simulation has terminated.
    #[inline]
    #[track_caller]
    pub fn activate(&self, process: ProcessId, time: f64) -> Result<()> {
        let is_idle = |record| matches!(self.state_of(record), ProcessState::New | ProcessState::Passive);
        let record = self.record_for("activate", process, is_idle)?;
        let time = self.future_time(time)?;
        self.check_not_terminated()?;
        self.track_signal(process);
        if record.phase.get() == Phase::Pending {
            self.decide_by_activation(record);
        }
        self.schedule_process(record, time);
        Ok(())
    }

    /// Schedules an idle process to run at this instant. The caller keeps running.
    ///
    /// # Errors
    /// As for [`activate`](Self::activate).
    #[inline]
    #[track_caller]
    pub fn activate_now(&self, process: ProcessId) -> Result<()> {
        self.activate(process, self.now())
    }

    /// Takes all entries of a scheduled process out of the calendar, and makes it passive. If it
    /// is activated later, it returns from its `hold` then.
    ///
    /// # Errors
    /// If the process is not scheduled, or is in `serve`.
    #[track_caller]
    pub fn cancel(&self, process: ProcessId) -> Result<()> {
        let record =
            self.record_for("cancel", process, |record| self.state_of(record) == ProcessState::Scheduled)?;
        if record.phase.get() != Phase::Outside && record.wait_record().is_uncancellable() {
            let state = ProcessState::Blocked(super::BlockedOn::Service);
            return Err(Error::WrongState { call: "cancel", process, state, line: Location::caller() });
        }
        self.withdraw_extra_wakes(record);
        if record.phase.get() == Phase::Pending {
            self.suspend_alarm(record);
        } else {
            self.withdraw_entry(record);
        }
        self.note_state(record, ProcessState::Passive);
        Ok(())
    }

    /// Adds an extra wake-up at `time` for any live process (over-scheduling).
    ///
    /// When it falls due, the process returns from its `hold` or `passivate`. The entry of a hold
    /// that is cut short stays in the calendar, as another extra wake-up. One that finds its
    /// process blocked or ended is skipped. A passive process with one counts as scheduled.
    ///
    /// # Errors
    /// If the process has ended, the time is in the past or the simulation has terminated.
    #[track_caller]
    #[doc(alias = "over-scheduling")]
    pub fn add_wake_up(&self, process: ProcessId, time: f64) -> Result<()> {
        let record = self.record_for("add a wake-up to", process, |_| true)?;
        let time = self.future_time(time)?;
        self.check_not_terminated()?;
        let stamp = self.push_entry(record, time);
        record.with_extra(|extra| extra.wakes.insert(stamp, time));
        Ok(())
    }

    /// Whether an extra wake-up that is due now makes its process run. If so, prepares that.
    pub(super) fn accept_extra_wake(&self, record: RecordRef) -> bool {
        if record.phase.get() != Phase::Outside && !record.wait_record().is_asleep() {
            return false;
        }
        if record.state.get() == ProcessState::Scheduled {
            if record.dispatch.get() == Dispatch::Expire && record.wait_record().times_out_first() {
                self.withdraw_entry(record);
                self.enter(record, record.due.get());
            }
            let stamp = self.release_entry(record);
            record.with_extra(|extra| extra.wakes.insert(stamp, record.due.get()));
        }
        if record.phase.get() == Phase::Pending {
            self.decide_by_activation(record);
        }
        !record.kill_pending.get()
    }
}

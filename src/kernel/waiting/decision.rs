//! The ways in which a wait gets its one winner.

#![allow(unsafe_code)]

use std::{any::Any, fmt::Debug, hint::cold_path};

use super::{
    Leave, Primitive, QueueRegistration, WaitRecord, Waiter,
    state::{NO_BRANCH, WaitOutcome},
};
use crate::kernel::{
    Cause, Error, Handle, Happening, ObjectId, ProcessId, ProcessState, Result, World, fail, or_fail,
    table::{Dispatch, Phase, Pinned, RecordRef},
};

impl RecordRef {
    /// The queues that the process's wait stands in.
    #[inline(always)]
    pub(in crate::kernel) fn registrations(self) -> impl Iterator<Item = QueueRegistration> {
        let count =
            if self.phase.get() == Phase::Outside { 0 } else { self.wait_record().registration_count.get() };
        (0..count as usize).map(move |index| match index {
            0 => self.wait_record().first_registration.get(),
            _ => self.with_extra(|extra| extra.registrations[index - 1]),
        })
    }
}

impl World {
    /// Lets `object` serve its waiters, and then every other object that this affects.
    #[inline(always)]
    pub fn settle(&self, object: &(impl Primitive + ?Sized)) {
        if !self.closing.get() {
            object.look(self);
            self.work_off();
        }
    }

    #[inline(always)]
    pub(crate) fn work_off(&self) {
        if !self.worklist.is_empty() {
            cold_path();
            self.look_again();
        }
    }

    #[inline(never)]
    fn look_again(&self) {
        while let Some(object) = self.worklist.pop_front() {
            if !self.closing.get() {
                self.contain(None, || self.pinned(object.slot()).look(self));
            }
            // SAFETY: `mark_changed` pinned it for the entry that has just been popped.
            unsafe { self.unpin(object) };
        }
    }

    #[inline]
    fn mark_changed(&self, object: Pinned) {
        object.pin();
        self.worklist.push_back(object);
    }

    /// Fetches ahead the stack of the waiter who is served next, and the record of the one after.
    #[inline]
    pub(crate) fn prefetch_waiters(&self, next: Waiter, after: Waiter) {
        let [next, after] = [next, after].map(|waiter| self.records.get(waiter.slot));
        next.iter().for_each(|record| record.prefetch());
        after.iter().for_each(|record| record.prefetch_itself());
    }

    /// The record of a waiter whose wait has no winner yet.
    #[inline(always)]
    #[track_caller]
    pub(super) fn pending(&self, process: ProcessId) -> Option<RecordRef> {
        self.record_of(process).filter(|record| record.phase.get() == Phase::Pending)
    }

    /// Ends a wait in favour of `waiter`, whom the calling object has taken out of its queue. The
    /// process leaves all its other queues, and is scheduled for this instant. Its request gets
    /// `receipt` to collect with.
    ///
    /// Call it from [`Primitive::look`], or call [`settle`](Self::settle) after it.
    #[inline(always)]
    #[track_caller]
    pub fn grant(&self, waiter: Waiter, receipt: u64) {
        match self.pending(waiter.process()).filter(|_| !self.closing.get()) {
            Some(record) => self.grant_to(record, waiter.branch, receipt, self.observed.get()),
            None => self.grant_to_nobody(waiter),
        }
    }

    /// [`own`](Self::own), [`grant`](Self::grant) and what remains of [`settle`](Self::settle) in one, where no
    /// observer is attached and shutdown has not begun.
    #[inline(always)]
    #[track_caller]
    pub(in crate::kernel) fn grant_ownership_unobserved(
        &self,
        waiter: Waiter,
        object: ObjectId,
        ticket: u32,
        receipt: u64,
    ) {
        let Some(record) = self.pending(waiter.process()) else { return self.grant_to_nobody(waiter) };
        record.own(object, ticket);
        self.grant_to(record, waiter.branch, receipt, false);
        self.work_off();
    }

    #[inline(always)]
    fn grant_to(&self, record: RecordRef, branch: u32, receipt: u64, observed: bool) {
        let wait = record.wait_record();
        wait.receipt.set(receipt);
        self.set_outcome(record, wait, WaitOutcome::Granted, branch);
        if wait.registration_count.get() > 1 || observed {
            cold_path();
            self.leave_queues(record, Leave::Elsewhere);
        }
        self.schedule_now(record);
        if observed {
            self.log_state(record);
        }
    }

    #[cold]
    #[track_caller]
    fn grant_to_nobody(&self, waiter: Waiter) {
        if !self.closing.get() {
            fail(Error::misuse(format!(
                "process {} was granted something that it does not wait for",
                waiter.process()
            )));
        }
    }

    #[inline(always)]
    fn set_outcome(&self, record: RecordRef, wait: &WaitRecord, outcome: WaitOutcome, winner: u32) {
        wait.outcome.set(outcome);
        wait.winner.set(winner);
        record.phase.set(Phase::Decided);
        record.dispatch.set(Dispatch::Resume);
        self.withdraw_entry(record);
    }

    /// Takes a decided wait out of the queues that it still stands in. Until it is scheduled, the
    /// process counts as active, so that the objects called meanwhile cannot activate or detach it.
    #[inline(never)]
    pub(super) fn leave_queues(&self, record: RecordRef, why: Leave) {
        let wait = record.wait_record();
        record.state.set(ProcessState::Active);
        for QueueRegistration { object, ticket, branch } in record.registrations() {
            let slot = object.slot();
            let what = match (wait.outcome.get(), wait.winner.get() == branch) {
                (WaitOutcome::Granted, true) => Happening::Granted,
                (WaitOutcome::Woken, true) => Happening::Left(Leave::Alarm),
                _ => Happening::Left(why),
            };
            if let Happening::Left(why) = what {
                self.contain(Some(record), || self.pinned(slot).withdraw(self, ticket, why));
            }
            if wait.registration_count.get() > 1 || !matches!(what, Happening::Granted) {
                self.mark_changed(object);
            }
            // The object tells of the end of work itself.
            if self.observed.get() && what != Happening::Left(Leave::Alarm) {
                self.log_event(Some(record), Some(slot), what);
            }
        }
    }

    /// Ends a pending wait by anything but a grant. The caller schedules or runs the process.
    fn decide(&self, record: RecordRef, outcome: WaitOutcome, winner: u32, why: Leave) {
        self.set_outcome(record, record.wait_record(), outcome, winner);
        self.leave_queues(record, why);
    }

    fn wake(&self, record: RecordRef, outcome: WaitOutcome, why: Leave) {
        self.decide(record, outcome, NO_BRANCH, why);
        self.schedule_process(record, self.now());
    }

    /// The entry of a pending wait has come due.
    #[inline(never)]
    pub(in crate::kernel) fn expire(&self, record: RecordRef) {
        let wait = record.wait_record();
        let (outcome, winner, why) = match wait.times_out_first() {
            true => (WaitOutcome::TimedOut, NO_BRANCH, Leave::TimedOut),
            false => (WaitOutcome::Woken, wait.alarm_branch.get(), Leave::Elsewhere),
        };
        if wait.registration_count.get() == 1 && !self.observed.get() {
            // With one queue there is no order among objects to keep, so it needs no worklist.
            let QueueRegistration { object, ticket, branch } = wait.first_registration.get();
            let object = self.pinned(object.slot());
            self.set_outcome(record, wait, outcome, winner);
            record.state.set(ProcessState::Active);
            self.contain(Some(record), || {
                object.withdraw(self, ticket, if branch == winner { Leave::Alarm } else { why });
                object.look(self);
            });
        } else {
            self.decide(record, outcome, winner, why);
        }
        self.work_off();
    }

    pub(in crate::kernel) fn decide_by_activation(&self, record: RecordRef) {
        let wait = record.wait_record();
        let winner = Some(wait.activation_branch.get()).filter(|&branch| branch != NO_BRANCH);
        self.decide(record, WaitOutcome::Woken, winner.unwrap_or(wait.alarm_branch.get()), Leave::Elsewhere);
        self.work_off();
    }

    /// Turns a cancelled hold into a passivation. Its timeout still stands.
    pub(in crate::kernel) fn suspend_alarm(&self, record: RecordRef) {
        let wait = record.wait_record();
        if wait.alarm.replace(f64::INFINITY) < f64::INFINITY {
            if wait.activation_branch.get() == NO_BRANCH {
                wait.activation_branch.set(wait.alarm_branch.get());
            }
            self.withdraw_entry(record);
            self.arm(record);
        }
    }

    /// Gives a pending wait its one calendar entry, if time can end it.
    #[inline(always)]
    pub(super) fn arm(&self, record: RecordRef) {
        let wait = record.wait_record();
        let time = if wait.times_out_first() { wait.deadline.get() } else { wait.alarm.get() };
        if time < f64::INFINITY {
            self.enter_expiry(record, time);
        }
    }

    #[inline(never)]
    fn enter_expiry(&self, record: RecordRef, time: f64) {
        record.dispatch.set(Dispatch::Expire);
        self.enter(record, time);
    }

    /// Lets `waiter` win by itself at `time`, or no longer if that is `None`: for work that ends
    /// unless it is held up. The object then hears [`Leave::Alarm`]. A wait has one alarm.
    #[track_caller]
    pub fn set_alarm(&self, waiter: Waiter, time: Option<f64>) {
        let time = time.map_or(f64::INFINITY, |time| or_fail(self.future_time(time)));
        let waits = |record: &RecordRef| match record.phase.get() {
            Phase::Enlisting => true,
            // A plain delay is in no object's queue.
            Phase::Pending => record.wait_record().registration_count.get() > 0,
            Phase::Outside | Phase::Decided => false,
        };
        let Some(record) = self.record_of(waiter.process()).filter(waits) else { return };
        record.wait_record().alarm.set(time);
        record.wait_record().alarm_branch.set(waiter.branch);
        if record.phase.get() == Phase::Pending {
            self.withdraw_entry(record);
            self.arm(record);
        }
    }

    /// Ends the [interruptible](super::Request::interruptible) wait of a process, which gets `cause`.
    ///
    /// # Errors
    /// If the process is in no such wait. Nothing changes then, and nothing is kept for later.
    #[track_caller]
    pub fn interrupt(&self, process: ProcessId, cause: impl Any + Debug + Send + Sync) -> Result<()> {
        let open = |record: RecordRef| {
            let waits = match record.phase.get() {
                Phase::Pending => true,
                Phase::Decided => {
                    record.wait_record().precedes_work.get()
                        && record.wait_record().outcome.get() == WaitOutcome::Granted
                }
                Phase::Outside | Phase::Enlisting => false,
            };
            waits && record.wait_record().interruptible.get()
        };
        let record = match self.record_for("interrupt", process, open) {
            Err(Error::WrongState { process, state, line, .. }) if state != ProcessState::Terminated => {
                return Err(Error::WrongState {
                    call: "interrupt, outside an interruptible wait,",
                    process,
                    state,
                    line,
                });
            }
            record => record?,
        };
        self.check_not_terminated()?;
        let cause = Cause::new(cause, self.current_process());
        let _unread = record.with_extra(|extra| extra.cause.replace(cause));
        record.wait_record().interruptible.set(false);
        if record.phase.get() == Phase::Pending {
            self.wake(record, WaitOutcome::Interrupted, Leave::Interrupted);
            self.work_off();
        }
        Ok(())
    }

    /// The ticket with which `process` stands in a queue of `object`.
    ///
    /// # Errors
    /// If it does not wait there.
    #[track_caller]
    pub fn ticket_of(&self, process: ProcessId, object: impl Handle) -> Result<u32> {
        let id = object.id();
        let here =
            |record: RecordRef| record.registrations().find(|registration| registration.slot() == id.slot);
        match self.pending(process).and_then(here).filter(|_| self.primitive(id).is_some()) {
            Some(registration) => Ok(registration.ticket),
            None => {
                let (state, line) = (self.state(process), std::panic::Location::caller());
                Err(Error::WrongState { call: "find, in this queue,", process, state, line })
            }
        }
    }

    /// Ends the wait of a process at `object`, with [`Reason::Removed`](super::Reason::Removed).
    ///
    /// # Errors
    /// If it does not wait there.
    #[track_caller]
    pub fn remove_waiter(&self, process: ProcessId, object: impl Handle) -> Result<()> {
        self.ticket_of(process, object)?;
        self.turn_away([process]);
        Ok(())
    }

    pub(in crate::kernel) fn turn_all_away(&self, object: &dyn Primitive) {
        self.turn_away(object.waiters().into_iter().map(Waiter::process));
    }

    fn turn_away(&self, processes: impl IntoIterator<Item = ProcessId>) {
        for record in processes.into_iter().filter_map(|process| self.pending(process)) {
            if !self.closing.get() {
                self.wake(record, WaitOutcome::Removed, Leave::Removed);
            }
        }
        self.work_off();
    }

    /// Undoes the wait of a process that will never return from it.
    pub(in crate::kernel) fn abandon_wait(&self, record: RecordRef) {
        let wait = record.wait_record();
        // At shutdown the queues stay as they are, for a last report.
        if !self.closing.get() {
            if record.phase.get() != Phase::Decided {
                self.decide(record, WaitOutcome::Removed, NO_BRANCH, Leave::Killed);
            } else if wait.outcome.get() == WaitOutcome::Granted
                && let Some(registration) =
                    record.registrations().find(|registration| registration.branch == wait.winner.get())
            {
                wait.outcome.set(WaitOutcome::Removed);
                self.contain(Some(record), || {
                    self.pinned(registration.slot()).give_back(self, wait.receipt.get())
                });
                self.mark_changed(registration.object);
            }
        }
        if record.phase.get() != Phase::Outside {
            // SAFETY: just checked.
            unsafe { self.close_wait(record) };
        }
        self.work_off();
    }

    /// Releases the objects of a wait.
    ///
    /// # Safety
    /// The process must be in a wait, that is, in any phase but `Outside`.
    #[inline(always)]
    pub(super) unsafe fn close_wait(&self, record: RecordRef) {
        let wait = record.wait_record();
        // SAFETY: the wait pinned each object once, and leaves its phase below.
        unsafe {
            if wait.registration_count.get() == 1 {
                self.unpin(wait.first_registration.get().object);
            } else {
                cold_path();
                self.unpin_queues(record);
            }
        }
        record.phase.set(Phase::Outside);
    }

    /// # Safety
    /// Once for each wait, as it is closed.
    #[inline(never)]
    unsafe fn unpin_queues(&self, record: RecordRef) {
        // SAFETY: the caller's promise.
        record.registrations().for_each(|registration| unsafe { self.unpin(registration.object) });
        if record.wait_record().registration_count.get() > 1 {
            record.with_extra(|extra| extra.registrations.clear());
        }
    }

    /// Whether nothing but a grant from its own queue can end the wait of `waiter`.
    pub fn has_no_way_out(&self, waiter: Waiter) -> bool {
        self.pending(waiter.process()).is_some_and(|record| {
            record.wait_record().is_unconditional()
                && record.registrations().all(|registration| registration.branch == waiter.branch)
        })
    }
}

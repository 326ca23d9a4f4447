//! Timed work: a wait at an object that ends by itself, unless the object moves or stops it.

#![allow(unsafe_code)]

use std::mem::DropGuard;

use super::{Limits, Primitive, QueueRegistration, Reason, Waiter};
use crate::kernel::{
    BlockedOn, Error, Key, Process, ProcessId, ProcessState, World, fail, or_fail, out_of_line, table::Phase,
};

impl Process {
    /// Blocks in work at `object`, which knows it by `ticket`, until the time `end`. An infinite `end` is work that
    /// has not been given one yet.
    ///
    /// The object can move the end with [`World::set_alarm`] for [`Waiter::sole`], which is how it preempts and
    /// resumes, or end the work with a grant. If the work ends at `end` as planned, the object may not be told,
    /// so the caller must release what it holds. Otherwise the object gets [`withdraw`](Primitive::withdraw).
    ///
    /// # Errors
    /// If the work was interrupted or removed.
    ///
    /// # Panics
    /// If `end` is in the past.
    #[inline(always)]
    #[track_caller]
    pub fn perform_work<T: Primitive>(
        &mut self,
        object: Key<T>,
        ticket: u32,
        end: f64,
        interruptible: bool,
    ) -> Result<(), Reason> {
        if !self.begin_work(object, ticket, end, interruptible) {
            return Ok(());
        }
        self.suspend();
        // SAFETY: `begin_work` opened a wait, which only this process closes unless it is unwound.
        unsafe {
            if self.record().phase.get() == Phase::Pending {
                self.close_wait(self.record());
                return Ok(());
            }
            out_of_line(|| self.conclude_wait().map(drop).map_err(|(reason, _)| reason))
        }
    }

    /// Says whether the process must suspend.
    #[inline]
    #[track_caller]
    fn begin_work<T: Primitive>(&self, object: Key<T>, ticket: u32, end: f64, interruptible: bool) -> bool {
        if end > self.now() {
            if self.skip_to(end) {
                return false;
            }
        } else if end != self.now() {
            fail(Error::invalid("the end of work", "now or later", end));
        }
        let (_, object) = self.object_to_pin(object);
        let mut parts = self.open_wait(self.now(), Limits { interruptible, ..Limits::NONE });
        parts.wait.uncancellable.set(true);
        parts.register(QueueRegistration { object, ticket, branch: 0 }, BlockedOn::Service);
        parts.wait.alarm.set(end);
        parts.wait.alarm_branch.set(0);
        parts.close();
        if end < f64::INFINITY {
            self.enter(self.record(), end);
        }
        true
    }
}

impl World {
    /// Turns the wait of `waiter`, whom the calling object has taken out of its queue, into work until `end`. The
    /// process then resumes once, at the end, and not also at the start.
    ///
    /// Its timeout no longer applies. The object knows the work by `ticket`, and gets
    /// [`withdraw`](Primitive::withdraw) when it ends, with [`Leave::Alarm`](super::Leave::Alarm) if it is complete.
    /// The request then collects a grant without a receipt.
    ///
    /// # Panics
    /// Unless `waiter` waits in one queue and for nothing else, or if `end` is in the past or not finite.
    #[track_caller]
    pub fn start_work(&self, waiter: Waiter, ticket: u32, end: f64) {
        let end = or_fail(self.future_time(end));
        let is_sole = |record: &crate::kernel::table::RecordRef| {
            let wait = record.wait_record();
            wait.registration_count.get() == 1
                && wait.alarm.get() == f64::INFINITY
                && record.state.get() != ProcessState::Passive
        };
        let Some(record) = self.pending(waiter.process()).filter(is_sole) else {
            fail(Error::misuse(format!(
                "work cannot start for process {}: it must wait in exactly one queue",
                waiter.process()
            )));
        };
        let wait = record.wait_record();
        wait.first_registration.update(|registration| QueueRegistration { ticket, ..registration });
        wait.deadline.set(f64::INFINITY);
        wait.uncancellable.set(true);
        self.note_state(record, ProcessState::Blocked(BlockedOn::Service));
        self.set_alarm(waiter, Some(end));
    }

    /// Calls `work`, which draws from the part of each stream that belongs to `process`. This is
    /// for an object that draws the duration of work as it [starts](Self::start_work) it.
    #[track_caller]
    pub fn on_behalf_of<R>(&self, process: ProcessId, work: impl FnOnce(&Self) -> R) -> R {
        let previous = self.draw_owner.replace(self.record_of(process));
        let _restore = DropGuard::new(previous, |record| self.draw_owner.set(record));
        work(self)
    }
}

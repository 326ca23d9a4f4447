//! Killing a process, and clearing away one that has ended.

use super::{
    Happening, ProcessId, ProcessState, Result, World,
    table::{Phase, RecordRef},
};

impl World {
    /// Ends a process. It leaves its queues and the calendar at once. Before the next step its
    /// stack is unwound, so that its destructors run, and then what it holds goes back.
    ///
    /// A process that kills itself through [`Process::kill`](super::Process::kill) ends there; through a `&World`, which
    /// cannot block, it ends at its next blocking call.
    ///
    /// # Errors
    /// If the process has ended already.
    #[track_caller]
    pub fn kill(&self, process: ProcessId) -> Result<()> {
        let record = self.record_for("kill", process, |_| true)?;
        if self.observed.get() {
            self.log_event(Some(record), None, Happening::Killed);
        }
        record.kill_pending.set(true);
        self.kill_pending.with(|kill_pending| kill_pending.push_back(record));
        self.request_attention();
        if record.state.get() != ProcessState::Active {
            self.detach(record);
        }
        Ok(())
    }

    /// Takes a suspended process out of the calendar and out of its wait.
    pub(super) fn detach(&self, record: RecordRef) {
        self.withdraw_entry(record);
        self.withdraw_extra_wakes(record);
        if record.phase.get() != Phase::Outside {
            self.abandon_wait(record);
        }
    }

    /// Clears away a process whose body is gone.
    #[inline(always)]
    pub(super) fn finish<const WATCHED: bool>(&self, record: RecordRef) {
        if record.owned.get().is_some()
            | record.has_extra.get()
            | record.kill_pending.get()
            | record.background.get()
        {
            std::hint::cold_path();
            self.reset_record(record);
        }
        record.state.set(ProcessState::Terminated);
        if WATCHED && self.observed.get() {
            self.log_state(record);
        }
        self.processes_ended.set(self.processes_ended.get() + 1);
        self.records.give_back(record);
    }

    /// Gives back what an ended process still owns, and resets what most processes never set.
    #[inline(never)]
    fn reset_record(&self, record: RecordRef) {
        if record.kill_pending.replace(true) {
            self.kill_pending.with(|kill_pending| {
                kill_pending.iter().position(|&own| own == record).map(|index| kill_pending.remove(index))
            });
        }
        self.withdraw_extra_wakes(record);
        self.release_owned(record);
        let cause = record.if_extra(|extra| {
            extra.label = None;
            extra.cause.take()
        });
        self.contain(Some(record), || drop(cause));
        for flag in [&record.has_extra, &record.kill_pending, &record.background] {
            flag.set(false);
        }
    }
}

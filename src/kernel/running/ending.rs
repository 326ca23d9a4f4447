//! Ending processes from outside: unwinding the killed, and shutdown.

#![allow(unsafe_code)]

use std::ops::Range;

use super::{
    scope::{ENDINGS_DROPPED, Ending, suppress_panic, with_running_world},
    thread_exit::{detect_thread_exit, is_exit_detected},
};
use crate::kernel::{
    Error, SimulationState, World, fail,
    fiber::{Pause, Resume, Switch},
    table::{Dispatch, Record, RecordRef},
};

/// How often a process may catch its unwinding and block again before its stack is abandoned.
const UNWIND_ATTEMPTS: usize = 16;

/// A stack reaches at least its size, less this, below its fiber.
const STACK_SLACK: usize = 4096;

/// Ends the running process, which was resumed to be unwound.
#[inline(always)]
pub(in crate::kernel) fn end_from_within(yielder: &Switch) -> ! {
    leave_if_bare(yielder);
    // From the blocking call's own frame, since the unwinder takes long over each one.
    std::panic::resume_unwind(Box::new(Ending))
}

/// This must be able to panic: only then does the call of it have the landing pad that a panic would take.
#[cold]
#[inline(never)]
fn leave_if_bare(yielder: &Switch) {
    let here = 0_u8;
    let bottom = (&raw const here).expose_provenance();
    let is_bare = |world: &World| {
        let Some(range) = world.get_body_stack_range() else { return false };
        // SAFETY: the range ends in the frame that runs the body. The model may have switched to a stack
        // of its own since, but then `bottom` is not in this range.
        range.contains(&bottom) && unsafe { super::landing_pads::can_skip_unwind(bottom, range.end) }
    };
    // A program that was linked to abort has no landing pads at all, so one unwinding must have worked.
    // The first process is looked up all the same, so that the next run allocates nothing for its calls.
    if with_running_world(is_bare) == Some(true) && ENDINGS_DROPPED.get() > 0 {
        yielder.suspend(Pause::Bare);
        unreachable!("a bare fiber is not resumed");
    }
}

impl World {
    /// The part of the running process's stack below the frame that calls its body.
    #[inline]
    pub(super) fn get_body_stack_range(&self) -> Option<Range<usize>> {
        let fiber = self.current.get()?.fiber.get()?;
        Some(fiber.address().addr() - self.stack_size.get() + STACK_SLACK..fiber.body_frame.get())
    }

    /// Unwinds every killed process. Only the step loop and shutdown call this.
    pub(super) fn end_killed_processes(&self) {
        // Each stays listed until it is finished.
        while let Some(record) = self.kill_pending.with(|kill_pending| kill_pending.front().copied()) {
            self.detach(record);
            if record.fiber.get().is_some() {
                self.unwind(record);
            } else {
                self.contain(Some(record), || record.closure.discard());
                self.finish::<true>(record);
            }
        }
    }

    fn unwind(&self, record: RecordRef) {
        if cfg!(panic = "unwind") && !(is_exit_detected() && self.control.shutting_down.get()) {
            for _ in 0..UNWIND_ATTEMPTS {
                let dropped = ENDINGS_DROPPED.get();
                // SAFETY: the record has a fiber, and no process runs between steps.
                if unsafe { self.resume::<true>(record, Resume::Unwind) } {
                    return;
                }
                // During an outer panic, a destructor that blocks cannot be told from a process
                // that keeps the payload. The next attempt aborts the first and ends the second.
                if self.control.outer_panic.get() && ENDINGS_DROPPED.get() == dropped {
                    suppress_panic(|| eprintln!("{}", self.blocked_while_unwinding(record)));
                }
                self.detach(record);
            }
            self.report_failure(Some(record), Error::WillNotEnd, None);
        }
        // The stack stays allocated for ever.
        record.fiber.set(None);
        self.finish::<true>(record);
    }

    pub(super) fn blocked_while_unwinding(&self, record: RecordRef) -> String {
        let mut message = format!(
            "jsim: process {} blocked at {} while its stack was being unwound (time {}); a destructor must not block",
            self.named(record),
            record.line.get(),
            self.now(),
        );
        // On Unix the handler of `SIGABRT` writes the location.
        if cfg!(not(unix)) {
            message.push('\n');
            super::abort::write_abort_location(&mut message);
        }
        message
    }

    #[cold]
    #[track_caller]
    pub(in crate::kernel) fn refuse_unless_shutting_down(&self) {
        if !self.control.shutting_down.get() && !self.is_unwinding() {
            fail(Error::Terminated);
        }
    }

    /// Ends every process in the order of their numbers, then drops every action.
    pub(super) fn shut_down(&self) {
        self.deliver_events();
        self.state.set(SimulationState::Terminated);
        self.set_mode(&self.closing, true);
        self.set_mode(&self.observed, false);
        self.control.shutting_down.set(true);
        self.request_attention();
        if self.process_count() > 0 && detect_thread_exit() {
            suppress_panic(|| {
                log::warn!(
                    "a simulation is shut down while its thread exits, so no suspended process runs its \
                     destructors; call Simulation::shutdown earlier"
                );
            });
        }
        self.end_killed_processes();
        // Destructors may make more.
        loop {
            let mut live: Vec<_> = self.all_records().map(|record| (record.number.get(), record)).collect();
            if live.is_empty() {
                break;
            }
            live.sort_unstable_by_key(|&(number, _)| number);
            for (index, &(number, record)) in live.iter().enumerate() {
                live.get(index + 2).into_iter().for_each(|(_, later)| later.prefetch());
                if record.number.get() != number {
                    continue;
                }
                if record.dispatch.get() == Dispatch::Action {
                    self.contain(Some(record), || self.discard_action(record));
                } else {
                    record.kill_pending.set(true);
                    self.kill_pending.with(|kill_pending| kill_pending.push_back(record));
                }
                self.end_killed_processes();
            }
        }
        self.control.shutting_down.set(false);
    }

    /// The records of all processes and actions.
    pub(in crate::kernel) fn all_records(&self) -> impl Iterator<Item = RecordRef> {
        let records = (0..).map_while(|slot| self.records.get(slot));
        records.filter(|record| record.number.get() != Record::FREE)
    }
}

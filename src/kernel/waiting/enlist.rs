//! Beginning a wait: standing in queues, and setting what else may end it.

use super::{
    Limits, Primitive, QueueRegistration, WaitRecord, Waiter,
    state::{NO_BRANCH, WaitOutcome},
};
use crate::kernel::{
    BlockedOn, Happening, Key, Process, ProcessState, World, or_fail,
    table::{Phase, RecordRef},
};

/// A wait that is being put together: see [`Request::enlist`](super::Request::enlist).
///
/// Each call of [`join`](Self::join), [`alarm`](Self::alarm) or [`activation`](Self::activation)
/// opens a branch, and exactly one branch wins.
pub struct Enlist<'a> {
    world: &'a World,
    record: RecordRef,
    pub(super) wait: &'a WaitRecord,
    branches: u32,
    /// The kind of the first queue that it stands in.
    blocked_on: Option<BlockedOn>,
    by_activation: bool,
}

impl<'a> Enlist<'a> {
    /// The world of the process that waits.
    #[inline(always)]
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// How many branches have been opened.
    #[inline(always)]
    pub fn branches(&self) -> u32 {
        self.branches
    }

    /// Stands in a queue of `object`. `queue_up` puts the waiter there and returns a ticket by
    /// which the object will know it, or returns `None` to balk.
    #[inline(always)]
    #[track_caller]
    pub fn join<T: Primitive>(
        &mut self,
        object: Key<T>,
        kind: BlockedOn,
        queue_up: impl FnOnce(&T, Waiter) -> Option<u32>,
    ) {
        self.branches += 1;
        self.join_too(object, kind, queue_up);
    }

    /// As [`join`](Self::join), but within the last branch: for a claim on several objects at
    /// once. The object that grants it takes the waiter out of all these queues.
    #[inline(always)]
    #[track_caller]
    pub fn join_too<T: Primitive>(
        &mut self,
        object: Key<T>,
        kind: BlockedOn,
        queue_up: impl FnOnce(&T, Waiter) -> Option<u32>,
    ) {
        let (world, record, branch) = (self.world, self.record, self.branches.saturating_sub(1));
        let waiter = Waiter { number: record.number.get(), simulation: world.id, slot: record.slot, branch };
        let (primitive, pinned) = world.object_to_pin(object);
        let ticket = queue_up(primitive, waiter);
        let Some(ticket) = ticket else {
            std::hint::cold_path();
            return world.note(object, || Some(waiter.process()), || Happening::Balked);
        };
        world.note(object, || Some(waiter.process()), || Happening::Queued);
        self.register(QueueRegistration { object: pinned, ticket, branch }, kind);
    }

    #[inline(always)]
    pub(super) fn register(&mut self, registration: QueueRegistration, kind: BlockedOn) {
        let (wait, record) = (self.wait, self.record);
        registration.object.pin();
        if self.blocked_on.is_none() {
            wait.registration_count.set(1);
            wait.first_registration.set(registration);
            self.blocked_on = Some(kind);
        } else {
            std::hint::cold_path();
            wait.registration_count.update(|registrations| registrations + 1);
            // This also lists the process as a deadlock candidate: it may be a head that blocks a queue for ever.
            record.with_extra(|extra| extra.registrations.push(registration));
        }
    }

    /// Opens a branch that wins when the clock reaches `time`.
    #[inline]
    #[track_caller]
    pub fn alarm(&mut self, time: f64) {
        let (time, wait) = (or_fail(self.world.future_time(time)), self.wait);
        if time < wait.alarm.get() {
            wait.alarm.set(time);
            wait.alarm_branch.set(self.branches);
        }
        self.branches += 1;
    }

    /// Opens a branch that wins when the process is activated.
    #[inline]
    pub fn activation(&mut self) {
        self.wait.activation_branch.set(self.branches);
        self.by_activation = true;
        self.branches += 1;
    }

    /// Marks this as the wait for the start of [timed work](Process::perform_work). Once it is granted, `cancel`
    /// refuses the process, and an interrupt is kept for [`Process::take_interrupt`].
    #[inline(always)]
    pub fn precede_work(&mut self) {
        self.wait.uncancellable.set(true);
        self.wait.precedes_work.set(true);
    }
}

impl Process {
    #[inline(always)]
    pub(super) fn open_wait(&self, since: f64, limits: Limits) -> Enlist<'_> {
        let (world, record): (&World, _) = (self, self.record_ref());
        record.phase.set(Phase::Enlisting);
        let (wait, deadline) = (record.wait_record(), limits.end(since));
        wait.since.set(since);
        // A deadline may have passed before the wait, or while it was cancelled.
        wait.deadline.set(if deadline < world.now() { world.now() } else { deadline + 0.0 });
        wait.alarm.set(f64::INFINITY);
        wait.activation_branch.set(NO_BRANCH);
        wait.registration_count.set(0);
        wait.interruptible.set(limits.interruptible);
        wait.uncancellable.set(false);
        wait.precedes_work.set(false);
        wait.outcome.set(WaitOutcome::Removed);
        Enlist { world, record: *record, wait, branches: 0, blocked_on: None, by_activation: false }
    }
}

impl Enlist<'_> {
    /// Makes the wait pending, with no calendar entry yet, unless it has no branch that could win.
    #[inline(always)]
    pub(super) fn close(self) -> bool {
        let Self { world, record, wait, .. } = self;
        let state = match self.blocked_on {
            _ if self.by_activation => ProcessState::Passive,
            Some(kind) => ProcessState::Blocked(kind),
            None if wait.alarm.get() < f64::INFINITY => {
                record.due.set(wait.alarm.get());
                ProcessState::Scheduled
            }
            None => {
                record.phase.set(Phase::Outside);
                return false;
            }
        };
        record.phase.set(Phase::Pending);
        record.state.set(state);
        if record.owned.get().is_some() | record.has_extra.get() {
            world.add_deadlock_candidate(record);
        }
        true
    }
}

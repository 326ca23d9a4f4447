//! The rule that ends a run without a time limit: once only background entries are left, it goes on
//! while some object [awaits](crate::Primitive::awaits_background) them.

use std::cell::Cell;

use crate::kernel::{Error, World, calendar::Entry};

const DEFAULT_STEP_LIMIT: u64 = 1_000_000;

/// Counts the consecutive steps that ran although only background entries were left.
pub(super) struct BackgroundSteps {
    /// The stamp of the entry that was last found to be awaited.
    awaited_stamp: Cell<u64>,
    /// The world's step count before the first of these steps, and before the last.
    first_step: Cell<u64>,
    last_step: Cell<Option<u64>>,
    limit: Cell<u64>,
    /// The number of the latest step that ran a background entry.
    pub latest_step: Cell<u64>,
}

impl Default for BackgroundSteps {
    fn default() -> Self {
        Self {
            awaited_stamp: Cell::new(0),
            first_step: Cell::new(0),
            last_step: Cell::new(None),
            limit: Cell::new(DEFAULT_STEP_LIMIT),
            latest_step: Cell::new(0),
        }
    }
}

impl World {
    /// Sets how many background steps in a row [`run`](crate::Simulation::run) takes for a process that
    /// waits for a shift or a repair, before it gives up with an error: 1,000,000 by default.
    pub fn set_background_step_limit(&self, step_count: u64) {
        self.control.background.limit.set(step_count);
    }

    pub(in crate::kernel) fn is_background_step(&self) -> bool {
        self.control.background.latest_step.get() == self.steps()
    }

    /// Notes that a background step has served somebody, so that the count towards the limit starts again.
    pub(in crate::kernel) fn record_background_progress(&self) {
        self.control.background.last_step.set(None);
    }

    /// Whether only background entries are left, and nobody has been found to await the popped `entry`.
    pub(super) fn needs_background_check(&self, entry: Entry) -> bool {
        // The popped entry is counted among the background entries but is not in the calendar.
        self.calendar_len() + 1 == self.background_entries.get()
            && self.control.background.awaited_stamp.get() != entry.stamp
    }

    /// Asks the objects whether the run must go on with `entry`. Beyond the step limit it must too,
    /// but a failure is queued first.
    pub(super) fn is_background_awaited(&self, entry: Entry) -> bool {
        let mut awaiting_slot = None;
        let mut is_awaited = true;
        self.contain(None, || {
            let awaiting = self.primitives().find(|(_, primitive)| primitive.awaits_background(self));
            awaiting_slot = awaiting.map(|(slot, _)| slot);
            is_awaited = awaiting_slot.is_some();
        });
        if is_awaited {
            self.control.background.awaited_stamp.set(entry.stamp);
        }
        if let Some(slot) = awaiting_slot {
            self.count_background_step(slot);
        }
        is_awaited
    }

    fn count_background_step(&self, awaiting_slot: u32) {
        let (background, step) = (&self.control.background, self.steps());
        if background.last_step.replace(Some(step)).is_none_or(|last_step| step > last_step + 1) {
            background.first_step.set(step);
        }
        let step_count = step - background.first_step.get();
        if step_count >= background.limit.get() {
            background.first_step.set(step);
            self.failures.borrow_mut().push_back(self.describe_endless_wait(awaiting_slot, step_count));
            self.request_attention();
        }
    }

    fn describe_endless_wait(&self, slot: u32, step_count: u64) -> Error {
        let wait =
            self.waiting().into_iter().find(|wait| wait.wants.iter().any(|want| want.object.id.slot == slot));
        Error::BackgroundLimit { time: self.now(), step_count, wait: wait.map(Box::new) }
    }
}

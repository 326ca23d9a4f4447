//! Calendar entries that run a closure in place of a process.

use std::{mem::DropGuard, panic::Location};

use super::{
    Error, Happening, Result, World, or_fail,
    table::{Dispatch, RecordRef},
};

/// Actions are numbered from here, so that none is ever taken for a process.
const FIRST_NUMBER: u64 = 1 << 63;

/// A handle to a scheduled closure: see [`World::schedule_at`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    number: u64,
    simulation: u64,
    slot: u32,
}

impl World {
    /// Runs `action` when the clock is `time`, behind what is due then already.
    ///
    /// An action has no stack of its own and cannot block, but can do all else. A closure of up
    /// to 80 bytes is stored without allocating.
    ///
    /// ```
    /// let mut sim = jsim::Simulation::new(1);
    /// let bell = sim.schedule_at(5.0, |world| world.message("ring"));
    /// bell.move_to(&sim, 7.0)?;
    /// sim.run()?;
    /// assert_eq!(sim.now(), 7.0);
    /// # Ok::<(), jsim::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the time is in the past or not finite, or the simulation has terminated.
    #[inline]
    #[track_caller]
    #[doc(alias = "enqueueCall")]
    pub fn schedule_at(&self, time: f64, action: impl FnOnce(&World) + 'static) -> Action {
        self.add_action(or_fail(self.future_time(time)), false, |_| action)
    }

    /// As [`schedule_at`](Self::schedule_at), but the refusal is returned as an error.
    #[track_caller]
    pub fn try_schedule_at(&self, time: f64, action: impl FnOnce(&World) + 'static) -> Result<Action> {
        let time = self.future_time(time)?;
        self.check_not_terminated()?;
        Ok(self.add_action(time, false, |_| action))
    }

    /// Runs `action` after `delay`: see [`schedule_at`](Self::schedule_at).
    ///
    /// # Panics
    /// If the delay is negative or not finite, or the simulation has terminated.
    #[inline]
    #[track_caller]
    pub fn schedule_in(&self, delay: f64, action: impl FnOnce(&World) + 'static) -> Action {
        let Some(time) = self.time_after(delay) else { super::fail(Error::bad_delay(delay)) };
        self.add_action(time, false, |_| action)
    }

    /// Runs `action` at `first`, and then at each time that it returns, until it returns `None`
    /// or is cancelled. The handle stays the same throughout.
    ///
    /// # Panics
    /// As for [`schedule_at`](Self::schedule_at).
    #[track_caller]
    pub fn schedule_repeating(
        &self,
        first: f64,
        action: impl FnMut(&World) -> Option<f64> + 'static,
    ) -> Action {
        fn repeat<F: FnMut(&World) -> Option<f64> + 'static>(
            record: RecordRef,
            mut action: F,
        ) -> impl FnOnce(&World) + 'static {
            move |world| {
                if let Some(next) = action(world).filter(|_| !record.kill_pending.get()) {
                    match world.future_time(next) {
                        Ok(time) => {
                            record.closure.set_action(repeat(record, action));
                            world.enter_action(record, time);
                        }
                        Err(error) => world.report_failure(Some(record), error, None),
                    }
                }
            }
        }
        // Boxed here, or a large closure would be boxed anew for each repetition.
        self.add_action(or_fail(self.future_time(first)), true, |record| repeat(record, Box::new(action)))
    }

    #[inline(always)]
    #[track_caller]
    fn add_action<F: FnOnce(&World) + 'static>(
        &self,
        time: f64,
        repeats: bool,
        body: impl FnOnce(RecordRef) -> F,
    ) -> Action {
        let record = self.new_record(Dispatch::Action);
        let number = FIRST_NUMBER + self.actions_made.replace(self.actions_made.get() + 1);
        record.number.set(number);
        record.repeats.set(repeats);
        record.closure.set_action(body(record));
        self.enter_action(record, time);
        Action { number, simulation: self.id, slot: record.slot }
    }

    #[inline(always)]
    fn enter_action(&self, record: RecordRef, time: f64) {
        record.due.set(time);
        self.enter(record, time);
    }

    #[inline(always)]
    pub(super) fn run_action<const WATCHED: bool>(&self, record: RecordRef) {
        if WATCHED && self.observed.get() {
            self.log_event(None, None, Happening::Action { line: record.line.get() });
        }
        self.contain(Some(record), || record.closure.call(self));
        if record.stamp.get() == 0 {
            self.free_action(record);
        }
    }

    #[inline(always)]
    fn free_action(&self, record: RecordRef) {
        record.kill_pending.set(false);
        record.background.set(false);
        self.records.give_back(record);
    }

    /// Drops an action that is not running.
    pub(super) fn discard_action(&self, record: RecordRef) {
        self.withdraw_entry(record);
        record.kill_pending.set(true);
        let _free = DropGuard::new((), |()| self.free_action(record));
        record.closure.discard();
    }
}

impl Action {
    /// The record of an action that is scheduled or, if it repeats, running.
    #[track_caller]
    pub(super) fn record(self, world: &World) -> Result<RecordRef> {
        if self.simulation != world.id {
            return Err(Error::ForeignHandle("action"));
        }
        let record = world.records.get(self.slot);
        let current =
            record.filter(|record| record.number.get() == self.number && !record.kill_pending.get());
        current
            .filter(|record| record.stamp.get() != 0 || record.repeats.get())
            .ok_or(Error::ActionGone(Location::caller()))
    }

    /// When the action will run, unless it has run, is running or was cancelled.
    ///
    /// # Panics
    /// If it belongs to another simulation.
    #[track_caller]
    pub fn due(self, world: &World) -> Option<f64> {
        match self.record(world) {
            Ok(record) => (record.stamp.get() != 0).then(|| record.due.get()),
            Err(Error::ActionGone(_)) => None,
            Err(error) => super::fail(error),
        }
    }

    /// Drops the action. A repeating action can also cancel itself.
    ///
    /// # Errors
    /// If it has already run or been cancelled.
    #[track_caller]
    pub fn cancel(self, world: &World) -> Result<()> {
        let record = self.record(world)?;
        if record.stamp.get() == 0 {
            record.kill_pending.set(true);
        } else {
            world.discard_action(record);
        }
        Ok(())
    }

    /// Moves the action to `time`, behind what is due then already.
    ///
    /// # Errors
    /// If it is running, has run or was cancelled, or the time is in the past.
    #[track_caller]
    pub fn move_to(self, world: &World, time: f64) -> Result<()> {
        let record = self.record(world)?;
        if record.stamp.get() == 0 {
            return Err(Error::misuse("an action cannot be moved while it runs"));
        }
        let time = world.future_time(time)?;
        world.withdraw_entry(record);
        world.enter_action(record, time);
        Ok(())
    }

    /// Makes this a background action, which never keeps [`run`](super::Simulation::run) going.
    ///
    /// # Panics
    /// If it has already run or been cancelled.
    #[track_caller]
    pub fn in_background(self, world: &World) -> Self {
        world.set_background(or_fail(self.record(world)));
        self
    }
}

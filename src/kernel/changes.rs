//! Scheduled changes of objects, such as those of a capacity, which precede all else at their instant.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    panic::Location,
};

use rustc_hash::FxHashMap;

use super::{Action, Handle, ObjectId, SourceLine, World, or_fail};

#[derive(Default)]
pub(super) struct ScheduledChanges {
    /// By the bits of the time and then in order of creation, with the line that scheduled the first change.
    due: RefCell<BTreeMap<(u64, ObjectId), SourceLine>>,
    /// The key of each object in `due`.
    times: RefCell<FxHashMap<ObjectId, u64>>,
    /// The one calendar entry, for the earliest of them.
    action: Cell<Option<Action>>,
}

impl World {
    /// Lets `object` [apply a change](super::Primitive::apply_change) at `time`, or no longer if that is `None`.
    /// An object has one such time, which this replaces.
    ///
    /// The changes of an instant come before all its other entries, also when ties are shuffled, and all are
    /// applied before any object serves its queue. They are in the background.
    ///
    /// # Panics
    /// If `time` is in the past or not finite.
    #[track_caller]
    pub fn schedule_change(&self, object: impl Handle, time: Option<f64>) {
        self.set_change_time(object.id(), time, Location::caller());
        self.reschedule_changes();
    }

    #[track_caller]
    fn set_change_time(&self, object: ObjectId, time: Option<f64>, line: SourceLine) {
        let key = time.map(|time| or_fail(self.future_time(time)).to_bits());
        let (mut due, mut times) =
            (self.scheduled_changes.due.borrow_mut(), self.scheduled_changes.times.borrow_mut());
        if let Some(previous_key) = times.remove(&object) {
            due.remove(&(previous_key, object));
        }
        if let Some(key) = key {
            times.insert(object, key);
            due.insert((key, object), line);
        }
    }

    /// Puts the calendar entry at the earliest change.
    #[track_caller]
    fn reschedule_changes(&self) {
        let changes = &self.scheduled_changes;
        let next = changes.due.borrow().first_key_value().map(|(key, &line)| (f64::from_bits(key.0), line));
        if changes.action.get().and_then(|action| action.due(self)) == next.map(|(time, _)| time) {
            return;
        }
        // An action that is running or has run cannot be cancelled, and need not be.
        let _ = changes.action.take().map(|action| action.cancel(self));
        let Some((time, line)) = next else { return };
        let action = self.schedule_at(time, Self::apply_due_changes);
        let record = or_fail(action.record(self));
        record.line.set(line);
        self.calendar.set_leading(time.to_bits(), record.stamp.get(), self.now().to_bits());
        self.set_background(record);
        changes.action.set(Some(action));
    }

    fn apply_due_changes(&self) {
        let is_due = |(key, _): &(&(u64, ObjectId), _)| key.0 <= self.now().to_bits();
        let due: Vec<_> = self
            .scheduled_changes
            .due
            .borrow()
            .iter()
            .take_while(is_due)
            .map(|(key, &line)| (key.1, line))
            .collect();
        for &(id, line) in &due {
            self.set_change_time(id, None, line);
            // One object's failure must not cost the others their changes.
            self.contain(None, || {
                self.set_change_time(
                    id,
                    self.primitive(id).and_then(|object| object.apply_change(self)),
                    line,
                )
            });
        }
        self.reschedule_changes();
        due.iter().filter_map(|&(id, _)| self.primitive(id)).for_each(|object| self.settle(object));
    }
}

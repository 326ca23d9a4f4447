//! Capacity that follows a schedule.

use std::rc::Rc;

use crate::kernel::{Error, fail, non_negative, or_fail};

/// A schedule of capacities for a [`Resource`](crate::Resource), one-off or repeating. After the last change of a
/// one-off roster, its capacity stays.
///
/// The changes of all rosters that are due at an instant take effect together, before all else at
/// that instant. An entry that repeats the capacity before it is no change, and is ignored.
///
/// ```
/// use jsim::prelude::*;
///
/// let mut sim = Simulation::new(1);
/// let shifts = Roster::new([(6.0, 4), (14.0, 3), (22.0, 1)]).repeating_every(24.0);
/// let nurses = Resource::builder("nurses", 1).roster(shifts).build(&sim);
/// sim.run_until(31.0)?;
/// assert_eq!(nurses.capacity(&sim), 4);
/// # Ok::<(), jsim::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "capacity schedule", alias = "shift")]
pub struct Roster {
    /// No two neighbours have the same capacity.
    changes: Rc<[Change]>,
    /// The last time that was given, even if it changes nothing.
    last_time: f64,
    cycle: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Change {
    time: f64,
    capacity: usize,
    /// The maximum of this capacity and those after it in the list.
    max_capacity: usize,
}

impl Roster {
    /// Takes each capacity from its time on.
    ///
    /// # Panics
    /// If there is none, or the times are negative or do not rise.
    #[track_caller]
    pub fn new(changes: impl IntoIterator<Item = (f64, usize)>) -> Self {
        let to_change = |(time, capacity)| Change { time, capacity, max_capacity: capacity };
        let mut changes: Vec<_> = changes.into_iter().map(to_change).collect();
        if changes.is_empty() {
            fail(Error::misuse("a roster needs at least one capacity"));
        }
        let mut previous = f64::NEG_INFINITY;
        for &Change { time, .. } in &changes {
            if or_fail(non_negative("a time in a roster", time)) <= previous {
                fail(Error::invalid("a time in a roster", "later than the one before", time));
            }
            previous = time;
        }
        changes.dedup_by_key(|change| change.capacity);
        for index in (1..changes.len()).rev() {
            changes[index - 1].max_capacity = changes[index - 1].capacity.max(changes[index].max_capacity);
        }
        Self { changes: changes.into(), last_time: previous, cycle: None }
    }

    /// Takes each capacity for one `period`, from time 0.
    #[track_caller]
    pub fn periods(period: f64, capacities: impl IntoIterator<Item = usize>) -> Self {
        Self::new(
            capacities.into_iter().enumerate().map(|(index, capacity)| (index as f64 * period, capacity)),
        )
    }

    /// Starts again every `cycle`.
    ///
    /// # Panics
    /// Unless all changes lie within the cycle.
    #[track_caller]
    pub fn repeating_every(self, cycle: f64) -> Self {
        if !cycle.is_finite() || self.last_time >= cycle {
            fail(Error::invalid("the cycle of a roster", "finite and longer than its last time", cycle));
        }
        Self { cycle: Some(cycle), ..self }
    }
}

/// A position in a roster: the change that comes next.
#[derive(Clone)]
pub(super) struct RosterCursor {
    changes: Rc<[Change]>,
    /// `None` if no change repeats.
    cycle: Option<f64>,
    cycle_index: u64,
    change_index: usize,
}

impl RosterCursor {
    /// A cursor from which [`advance_to`](Self::advance_to) reaches `now` within two cycles.
    pub fn new(roster: Roster, now: f64) -> Self {
        let cycle = roster.cycle.filter(|_| roster.changes.len() > 1);
        let cycle_index = cycle.map_or(0, |cycle| (now / cycle) as u64).saturating_sub(1);
        Self { changes: roster.changes, cycle, cycle_index, change_index: 0 }
    }

    pub fn get_cycle(&self) -> Option<f64> {
        self.cycle
    }

    /// The time of the next change. It is computed from the indices, so no rounding error accumulates.
    pub fn get_next_time(&self) -> Option<f64> {
        let cycle_start = self.cycle_index as f64 * self.cycle.unwrap_or(0.0);
        Some(cycle_start + self.changes.get(self.change_index)?.time)
    }

    /// The largest capacity that a coming change sets, or 0.
    pub fn get_max_capacity(&self) -> usize {
        let index = if self.cycle.is_some() { 0 } else { self.change_index };
        self.changes.get(index).map_or(0, |change| change.max_capacity)
    }

    /// Moves past the changes that are due by `time`, and returns the capacity of the last, if any.
    pub fn advance_to(&mut self, time: f64) -> Option<usize> {
        let mut capacity = None;
        while self.get_next_time().is_some_and(|next_time| next_time <= time) {
            capacity = Some(self.changes[self.change_index].capacity);
            self.change_index += 1;
            if self.change_index == self.changes.len() && self.cycle.is_some() {
                self.cycle_index += 1;
                self.change_index = usize::from(capacity == Some(self.changes[0].capacity));
            }
        }
        capacity
    }
}

//! All sources of a simulation, and the time at which they stop.

use std::cell::{Cell, RefCell};

use super::object::SourceObject;
use crate::kernel::{Error, Handle, Key, Name, Primitive, World, fail};

/// All sources of a world, and when they stop.
#[derive(Default)]
pub(super) struct SourceRegistry {
    pub all: RefCell<Vec<Key<SourceObject>>>,
    pub end: Cell<Option<f64>>,
    pub table_ends: RefCell<Vec<TableEnd>>,
}

/// A source without a `limit` whose arrivals stop where its rate table does.
#[cfg_attr(not(feature = "experiment"), expect(dead_code))]
pub(super) struct TableEnd {
    pub name: Name,
    pub time: f64,
    pub start: f64,
    pub until: f64,
}

impl World {
    /// Lets no [`Source`](crate::Source) spawn at or after `time`, so that a run can drain.
    ///
    /// # Panics
    /// If the time is not a number.
    #[track_caller]
    pub fn stop_sources_at(&self, time: f64) {
        if time.is_nan() {
            fail(Error::invalid("the time to stop sources at", "a number", time));
        }
        let sources = self.object(self.singleton::<SourceRegistry>());
        sources.end.set(Some(time));
        for key in sources.all.borrow().clone().into_iter().filter(|key| self.primitive(key.id()).is_some()) {
            if self
                .object(key)
                .action
                .get()
                .and_then(|action| action.due(self))
                .is_some_and(|due| due >= time)
            {
                let _ = self.object(key).action.take().map(|action| action.cancel(self));
            }
        }
    }

    /// The time given to [`stop_sources_at`](Self::stop_sources_at).
    #[cfg(feature = "experiment")]
    pub(crate) fn get_sources_end(&self) -> Option<f64> {
        self.object(self.singleton::<SourceRegistry>()).end.get()
    }

    /// Refuses a source whose rate table ends long before the window does, since `repeating` was probably meant.
    #[cfg(feature = "experiment")]
    pub(crate) fn check_rate_tables(&self) -> Result<(), String> {
        let window = self.window();
        for TableEnd { name, time, start, until } in
            &*self.object(self.singleton::<SourceRegistry>()).table_ends.borrow()
        {
            let end = until.min(window.to());
            if end > *time && (end.is_finite() && end > 2.0 * time || start.max(window.from()) >= *time) {
                return Err(format!(
                    "the rate table of source \"{name}\" ends at time {time}, but arrivals are measured from {} to \
                     {end}; add `.repeating()` to the table, or `.until({time:?})` to the source if arrivals end there",
                    start.max(window.from())
                ));
            }
        }
        Ok(())
    }
}

impl Primitive for SourceRegistry {
    fn kind(&self) -> &'static str {
        ""
    }
}

//! The counters and the pending arrival of a source.

use std::cell::Cell;

use crate::kernel::{Action, Error, Figure, Figures, GroupId, Metadata, Primitive, Role, World, fail};

#[derive(Default)]
pub(super) struct SourceObject {
    pub action: Cell<Option<Action>>,
    pub spawned: Cell<u64>,
    pub counted: Cell<u64>,
    pub group: GroupId,
    /// The latest instant with several arrivals, and how many followed its first.
    pub simultaneous_arrivals: Cell<(f64, u32)>,
}

impl SourceObject {
    #[cold]
    pub fn count_simultaneous_arrival(&self, world: &World, name: &str, max_count: u32) {
        let (time, count) = self.simultaneous_arrivals.get();
        let count = if time == world.now() { count + 1 } else { 1 };
        self.simultaneous_arrivals.set((world.now(), count));
        if count >= max_count {
            fail(Error::misuse(format!(
                "source \"{name}\" has had {max_count} arrivals at this instant, so its gaps are 0; use a \
                 positive gap, or give the number of arrivals with `limit`"
            )));
        }
    }
}

impl Primitive for SourceObject {
    fn kind(&self) -> &'static str {
        "source"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Source)
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("spawned", self.spawned.get() as f64)]
    }

    fn report(&self, _: &World, figures: &mut Figures) {
        figures.headline("arrivals", Figure::Count(self.counted.get()));
    }

    fn restart_statistics(&self, _: &World) {
        self.counted.set(0);
    }
}

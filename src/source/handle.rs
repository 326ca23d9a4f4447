//! The public handle of a source.

use super::object::SourceObject;
use crate::kernel::{Key, World, handle};

handle! {
    /// Spawns a process per arrival, and counts them.
    ///
    /// Each such process draws from [sub-streams](crate::Stream) of its own, which gives common
    /// random numbers across scenarios.
    ///
    /// ```
    /// use jsim::prelude::*;
    ///
    /// let mut sim = Simulation::new(1);
    /// let desk = sim.resource("desk", 1);
    /// let service = sim.stream("service", Exponential::mean(2.0));
    /// let guests = Source::gaps("guest", Constant::new(3.0)).until(30.0).start(&sim, move |p| desk.serve(p, service));
    /// sim.run()?;
    /// assert_eq!(guests.spawned(&sim), 9);
    /// # Ok::<(), jsim::Error>(())
    /// ```
    Source => SourceObject
}

impl Source {
    pub(super) fn from_key(key: Key<SourceObject>) -> Self {
        Self { key }
    }

    /// How many processes it has spawned, inside the window or not.
    #[track_caller]
    pub fn spawned(self, world: &World) -> u64 {
        world.object(self.key).spawned.get()
    }

    /// Ends its arrivals.
    #[track_caller]
    pub fn stop(self, world: &World) {
        // One that has run out has nothing left to cancel.
        let source = world.object(self.key);
        let _ = source.action.take().map(|action| action.cancel(world));
        world.close_source_group(source.group, world.now(), false);
    }
}

//! Actions that recur at a fixed period.

use crate::kernel::{Action, Error, World, fail};

impl World {
    /// Runs `action` at `first`, `first + period`, and so on until it is cancelled. Tick k is
    /// computed from k, so no rounding builds up. If the action is [moved](Action::move_to), the
    /// later ticks count from its new time.
    ///
    /// It keeps [`run`](crate::Simulation::run) going unless it is put [in the background](Action::in_background).
    ///
    /// # Panics
    /// If `first` is in the past, or `period` is not positive and finite.
    #[track_caller]
    pub fn schedule_every(
        &self,
        first: f64,
        period: f64,
        mut action: impl FnMut(&World) + 'static,
    ) -> Action {
        if !(period > 0.0 && period.is_finite()) {
            fail(Error::invalid("a period", "positive and finite", period));
        }
        let (mut origin, mut tick) = (first, 0.0);
        self.schedule_repeating(first, move |world| {
            if world.now() != origin + tick * period {
                (origin, tick) = (world.now(), 0.0);
            }
            action(world);
            tick += 1.0;
            Some(origin + tick * period)
        })
    }
}

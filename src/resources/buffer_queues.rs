//! The two queues of a store or a container.

use crate::{
    kernel::{Figures, Waiter, World},
    measure::Detail,
    sync::WaitLine,
};

/// Blocked gets, which each request a `G`, and blocked puts, which each offer a `P`.
pub(super) struct BufferQueues<G, P> {
    pub getters: WaitLine<G>,
    pub putters: WaitLine<P>,
}

impl<G, P> BufferQueues<G, P> {
    pub fn new(world: &World, wait_detail: &Detail) -> Self {
        Self {
            getters: WaitLine::with_detail(world, wait_detail.clone(), Detail::new()),
            putters: WaitLine::with_detail(world, wait_detail.clone(), Detail::new()),
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.getters.len() | self.putters.len() == 0
    }

    pub fn list_waiters(&self) -> Vec<Waiter> {
        self.getters.waiters().chain(self.putters.waiters()).collect()
    }

    /// Returns the status of a buffer that holds `level`. `capacity` is `None` if it is unbounded.
    pub fn get_status(&self, level: f64, capacity: Option<f64>) -> Vec<(&'static str, f64)> {
        let values = [
            ("level", level),
            ("queue", self.getters.len() as f64),
            ("blocked puts", self.putters.len() as f64),
        ];
        values.into_iter().chain(capacity.map(|capacity| ("capacity", capacity))).collect()
    }

    /// The waits of puts are headline figures only if the buffer `is_bounded`.
    pub fn report(&self, world: &World, figures: &mut Figures, is_bounded: bool) {
        self.getters.report(world, figures, "get");
        self.putters.report_with_headline(world, figures, "put", is_bounded);
    }

    pub fn restart_statistics(&mut self, world: &World) {
        self.getters.restart_statistics(world);
        self.putters.restart_statistics(world);
    }
}

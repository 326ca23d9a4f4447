//! The public handle of a container.

use super::{object::ContainerObject, request::Direction, transfer::Transfer};
use crate::{
    kernel::{Key, Process, World, handle},
    stats::TimeSummary,
};

handle! {
    /// A tank of something continuous. Getters wait for enough, and putters for room.
    ///
    /// Amounts that differ only by rounding count as equal: ten puts of 0.1 serve a get of 1, and
    /// the level is never negative.
    ///
    /// ```
    /// use jsim::prelude::*;
    ///
    /// let mut sim = Simulation::new(1);
    /// let tank = sim.container("tank", 200.0, 50.0);
    /// sim.spawn("car", move |p| tank.get(p, 60.0));
    /// sim.spawn("tanker", move |p| assert_eq!(tank.put_up_to(p, 1000.0), 150.0));
    /// sim.run()?;
    /// assert_eq!(tank.level(&sim), 140.0);
    /// # Ok::<(), jsim::Error>(())
    /// ```
    Container => ContainerObject
}

impl Container {
    pub(super) fn from_key(key: Key<ContainerObject>) -> Self {
        Self { key }
    }

    /// Takes `amount` out, and first waits until it is there.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, p: &mut Process, amount: f64) {
        p.wait_plainly(self.take(amount), "get", "take(amount).wait(p)");
    }

    /// Takes out as much of `amount` as there is, once there is any, and says how much.
    #[inline(always)]
    #[track_caller]
    pub fn get_up_to(self, p: &mut Process, amount: f64) -> f64 {
        p.wait_plainly(self.take(amount).partial(), "get_up_to", "take(amount).partial().wait(p)")
    }

    /// Puts `amount` in, and first waits for room.
    #[inline(always)]
    #[track_caller]
    pub fn put(self, p: &mut Process, amount: f64) {
        p.wait_plainly(self.offer(amount), "put", "offer(amount).wait(p)");
    }

    /// Puts in as much of `amount` as fits, once there is any room, and says how much.
    #[inline(always)]
    #[track_caller]
    pub fn put_up_to(self, p: &mut Process, amount: f64) -> f64 {
        p.wait_plainly(self.offer(amount).partial(), "put_up_to", "offer(amount).partial().wait(p)")
    }

    /// Takes `amount` out if that needs no wait, and says whether it did.
    #[inline]
    #[track_caller]
    pub fn try_get(self, world: &World, amount: f64) -> bool {
        self.take(amount).try_now(world).is_some()
    }

    /// Puts `amount` in if that needs no wait, and says whether it did.
    #[inline]
    #[track_caller]
    pub fn try_put(self, world: &World, amount: f64) -> bool {
        self.offer(amount).try_now(world).is_some()
    }

    /// The general form of [`get`](Self::get).
    #[inline]
    #[track_caller]
    pub fn take(self, amount: f64) -> Transfer {
        Transfer::new(self.key, Direction::Get, amount)
    }

    /// The general form of [`put`](Self::put).
    #[inline]
    #[track_caller]
    pub fn offer(self, amount: f64) -> Transfer {
        Transfer::new(self.key, Direction::Put, amount)
    }

    /// How much it holds.
    #[inline]
    #[track_caller]
    pub fn level(self, world: &World) -> f64 {
        world.object(self.key).state.borrow().level.gauge.get_value()
    }

    /// How much it can hold.
    #[track_caller]
    pub fn capacity(self, world: &World) -> f64 {
        world.object(self.key).state.borrow().level.capacity
    }

    /// The level over time.
    #[track_caller]
    pub fn levels(self, world: &World) -> TimeSummary {
        world.object(self.key).state.borrow().level.gauge.integrate(world).summary
    }
}

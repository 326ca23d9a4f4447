//! The general form of a container's get and put.

use super::{
    object::ContainerObject,
    request::{AmountRequest, Direction},
};
use crate::{
    kernel::{BlockedOn, Enlist, Grant, Key, Payload, Process, Request, World, non_negative, or_fail},
    sync::{Side, check_priority},
};

/// A request to move an amount into or out of a [`Container`](crate::Container). The process is_get the amount moved.
#[derive(Clone, Copy, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Transfer {
    key: Key<ContainerObject>,
    request: AmountRequest,
    priority: f64,
}

impl Transfer {
    #[inline]
    #[track_caller]
    pub(super) fn new(key: Key<ContainerObject>, direction: Direction, amount: f64) -> Self {
        let amount = or_fail(non_negative("`amount`", amount));
        Self { key, request: AmountRequest { direction, amount, is_partial: false }, priority: 0.0 }
    }

    /// Settles for less: as much as can be moved, once that is more than nothing.
    pub fn partial(self) -> Self {
        Self { request: AmountRequest { is_partial: true, ..self.request }, ..self }
    }

    /// Sets the priority in the queue. Larger is more urgent; the default is 0.
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { priority: check_priority(priority), ..self }
    }

    /// Moves the amount if that needs no wait. Unlike [`attempt`](Request::attempt), an action can call it.
    #[track_caller]
    #[doc(alias = "try_transfer")]
    pub fn try_now(self, world: &World) -> Option<f64> {
        let (container, direction) = (world.object(self.key), self.request.direction);
        let mut state = container.state.borrow_mut();
        if !state.get_queue(direction).would_lead(self.priority) {
            return None;
        }
        let amount = state.level.compute_grantable(self.request)?;
        state.transfer(world, direction, amount);
        state.get_queue_mut(direction).served_at_once(world);
        let has_waiters = !state.queues.is_empty();
        if has_waiters || state.is_pool {
            state.users[direction as usize].add(world.current_process());
        }
        drop(state);
        world.note_transfer(
            self.key,
            || world.current_process(),
            || (direction.get_event_kind(), Payload::Amount(amount)),
        );
        if has_waiters {
            world.settle(container)
        } else {
            world.work_off()
        }
        Some(amount)
    }
}

crate::kernel::forward_options!(Transfer { partial(); priority(priority: impl Into<f64>); });

impl Request for Transfer {
    type Output = f64;
    type Rest = ();

    #[inline]
    fn attempt(&mut self, p: &Process) -> Option<f64> {
        self.try_now(p)
    }

    #[inline]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let (world, direction) = (wait.world(), self.request.direction);
        let is_get = direction == Direction::Get;
        wait.join(self.key, if is_get { BlockedOn::Get } else { BlockedOn::Put }, |container, waiter| {
            let state = &mut *container.state.borrow_mut();
            state.users[direction as usize].add(Some(waiter.process()));
            let ticket = state.get_queue_mut(direction).join(world, waiter, self.priority, self.request);
            Some(if is_get { Side::Get(ticket) } else { Side::Put(ticket) }.encode())
        });
    }

    #[inline]
    fn collect(&mut self, _: &Process, grant: Grant) -> Option<f64> {
        Some(f64::from_bits(grant.receipt?).abs())
    }

    fn into_rest(self) {}
}

//! The general form of a semaphore's wait.

use super::object::SemaphoreObject;
use crate::{
    kernel::{BlockedOn, Enlist, Grant, Key, Process, Request},
    sync::check_priority,
};

/// A request for one unit of a [`Semaphore`](crate::Semaphore).
#[derive(Clone, Copy, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Permit {
    key: Key<SemaphoreObject>,
    priority: f64,
}

impl Permit {
    #[inline]
    pub(super) fn new(key: Key<SemaphoreObject>) -> Self {
        Self { key, priority: 0.0 }
    }

    /// Sets the priority in the queue. Larger is more urgent; the default is 0.
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { priority: check_priority(priority), ..self }
    }
}

crate::kernel::forward_options!(Permit { priority(priority: impl Into<f64>); });

impl Request for Permit {
    type Output = ();
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<()> {
        SemaphoreObject::try_acquire(p, self.key).then_some(())
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.key, BlockedOn::Semaphore, |semaphore, waiter| {
            Some(semaphore.line.borrow_mut().join(world, waiter, self.priority, ()))
        });
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, _: Grant) -> Option<()> {
        p.awaited(self.key).usage.borrow_mut().record_permit(Some(p.id()));
        Some(())
    }

    fn into_rest(self) {}
}

//! The general form of `acquire`.

use super::{
    object::ResourceObject,
    queue::{Purpose, UnitRequest},
};
use crate::{
    kernel::{BlockedOn, Enlist, Error, Grant, Key, Process, Request, fail, with_borrow_mut},
    sync::check_priority,
};

/// A request for units of a [`Resource`](crate::Resource). The process gets the number of its server.
#[derive(Clone, Copy, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Claim {
    pub(super) resource: Key<ResourceObject>,
    pub(super) units: usize,
    pub(super) priority: f64,
    /// It starts a service, whose index the process gets instead.
    pub(super) is_service: bool,
}

impl Claim {
    #[inline(always)]
    pub(super) fn new(resource: Key<ResourceObject>) -> Self {
        Self { resource, units: 1, priority: 0.0, is_service: false }
    }

    /// Asks for `units` at once. A request above the capacity waits, since that can grow.
    ///
    /// # Panics
    /// If `units` is 0.
    #[inline]
    #[track_caller]
    pub fn units(self, units: usize) -> Self {
        if units == 0 {
            fail(Error::invalid("a number of units", "at least 1", 0.0));
        }
        Self { units, ..self }
    }

    /// Sets the priority. Larger is more urgent; the default is 0.
    #[inline]
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { priority: check_priority(priority), ..self }
    }
}

impl Request for Claim {
    type Output = usize;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<usize> {
        let resource = p.object(self.resource);
        let pool = resource.pool.borrow();
        let (fits, evicts, alone) =
            (self.units <= pool.units().count_free(), pool.preempts_by_priority(), pool.queue().is_empty());
        drop(pool);
        if !fits && !evicts {
            None
        } else if fits && alone {
            Some(resource.start_immediately(p, self.units, self.priority, self.is_service))
        } else {
            resource.try_admit(p, self.units, self.priority, self.is_service)
        }
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let (world, Self { resource, units, priority, is_service }) = (wait.world(), *self);
        if is_service {
            wait.precede_work();
        }
        let request =
            UnitRequest { units, purpose: if is_service { Purpose::Serve } else { Purpose::Acquire } };
        wait.join(
            resource,
            BlockedOn::Resource,
            #[inline(always)]
            |resource, waiter| {
                with_borrow_mut(
                    &resource.pool,
                    #[inline(always)]
                    |pool| pool.queue_mut().enqueue(world, waiter, priority, request),
                )
            },
        );
    }

    #[inline(always)]
    fn collect(&mut self, _: &Process, grant: Grant) -> Option<usize> {
        Some(grant.receipt.unwrap_or_default() as usize)
    }

    fn into_rest(self) {}
}

/// A [`Claim`] without options. They are constants of its type, so that its plain call is compiled for them.
#[derive(Clone, Copy)]
pub(super) struct SingleUnit<const IS_SERVICE: bool>(pub Key<ResourceObject>);

impl<const IS_SERVICE: bool> SingleUnit<IS_SERVICE> {
    #[inline(always)]
    fn into_claim(self) -> Claim {
        Claim { is_service: IS_SERVICE, ..Claim::new(self.0) }
    }
}

impl<const IS_SERVICE: bool> Request for SingleUnit<IS_SERVICE> {
    type Output = usize;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<usize> {
        self.into_claim().attempt(p)
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        self.into_claim().enlist(wait);
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<usize> {
        self.into_claim().collect(p, grant)
    }

    fn into_rest(self) {}
}

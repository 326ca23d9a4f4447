//! Specialises statistics updates when no observer, label or window check applies.

use std::ops::Deref;

use super::{Handle, Happening, Payload, ProcessId, Waiter, World};

mod private {
    pub trait Sealed {}
    impl Sealed for &super::World {}
    impl Sealed for super::FastContext<'_> {}
}

/// A `&World` or a [`FastContext`].
///
/// A hot operation that is generic over this is compiled a second time for the fast context, in which one check
/// stands for those on the window, labels and observers. [`with_context!`](crate::extension::with_context) selects it.
pub trait StatisticsContext: Copy + Deref<Target = World> + private::Sealed {
    /// Whether this is a [`FastContext`].
    const IS_FAST: bool;

    /// As [`World::now`].
    #[inline(always)]
    fn now(self) -> f64 {
        World::now(&self)
    }

    /// As [`World::measured_clock`].
    #[inline(always)]
    fn measured_clock(self) -> f64 {
        if Self::IS_FAST { self.now() } else { World::measured_clock(&self) }
    }

    /// As [`World::counts_for`].
    #[inline(always)]
    fn counts_for(self, process: impl FnOnce() -> Option<ProcessId>, since: f64) -> bool {
        Self::IS_FAST || World::counts_for(&self, process, since)
    }

    /// Whether any process may have a label.
    #[inline(always)]
    fn has_labels(self) -> bool {
        !Self::IS_FAST && self.labelled.get()
    }

    /// Whether this is a [`FastContext`].
    #[inline(always)]
    fn is_fast(self) -> bool {
        Self::IS_FAST
    }

    /// Calls [`World::own`] and [`World::grant`] for `waiter`, and lets the objects that this affects look at
    /// their queues. The calling object does not look again.
    #[inline(always)]
    #[track_caller]
    fn grant_ownership(self, waiter: Waiter, object: impl Handle, ticket: u32, receipt: u64) {
        // `Handle::id` may be user code, which must not run between the kernel's check of `waiter` and the grant.
        let object = object.id();
        if Self::IS_FAST {
            return self.grant_ownership_unobserved(waiter, object, ticket, receipt);
        }
        self.own(waiter.process(), object, ticket);
        self.grant(waiter, receipt);
        self.work_off();
    }

    /// As [`World::note`].
    #[inline(always)]
    fn note(
        self,
        object: impl Handle,
        process: impl FnOnce() -> Option<ProcessId>,
        what: impl FnOnce() -> Happening,
    ) {
        if !Self::IS_FAST {
            World::note(&self, object, process, what);
        }
    }

    /// As [`World::note_transfer`].
    #[inline(always)]
    fn note_transfer(
        self,
        object: impl Handle,
        process: impl FnOnce() -> Option<ProcessId>,
        what: impl FnOnce() -> (Happening, Payload),
    ) {
        if !Self::IS_FAST {
            World::note_transfer(&self, object, process, what);
        }
    }
}

impl StatisticsContext for &World {
    const IS_FAST: bool = false;
}

/// The world at an instant inside the window, counting by completion, with no label and no observer.
#[derive(Clone, Copy)]
pub struct FastContext<'a> {
    world: &'a World,
    now: f64,
}

impl Deref for FastContext<'_> {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        self.world
    }
}

impl StatisticsContext for FastContext<'_> {
    const IS_FAST: bool = true;

    #[inline(always)]
    fn now(self) -> f64 {
        self.now
    }
}

impl World {
    /// The fast context, if it is known to apply at this instant.
    #[inline(always)]
    pub fn get_fast_context(&self) -> Option<FastContext<'_>> {
        let now = self.now();
        (now < self.fast_until.get()).then_some(FastContext { world: self, now })
    }
}

/// Evaluates `world => expression` with `world` rebound to a [`FastContext`] if one applies, and else out of line.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_context {
    ($world:ident => $work:expr) => {
        match $world.get_fast_context() {
            Some($world) => $work,
            None => $crate::extension::out_of_line(move || $work),
        }
    };
}

#[doc(inline)]
pub use __with_context as with_context;

/// Calls `work` in a cold function of its own, which keeps a rare path out of a hot one.
#[cold]
#[inline(never)]
pub fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

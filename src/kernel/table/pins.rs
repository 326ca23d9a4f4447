//! The reference count that keeps a removed object until no wait refers to it.

#![allow(unsafe_code)]

use std::{cell::Cell, ptr::NonNull};

pub(super) struct Pins {
    /// One for each wait that stands in the object's queues or has yet to collect from it, and one
    /// until the object is removed.
    pub count: Cell<usize>,
    pub slot: u32,
}

/// Points to the pins of an object. Invariant: it is used only while the object is kept, which one
/// of those pins ensures, or else a borrow of the world.
#[derive(Clone, Copy)]
pub(in crate::kernel) struct Pinned(NonNull<Pins>);

impl Pinned {
    #[inline(always)]
    pub(super) fn new(pins: &Pins) -> Self {
        Self(pins.into())
    }

    /// Fills storage that is not in use.
    ///
    /// # Safety
    /// No method may be called on the result.
    pub const unsafe fn dangling() -> Self {
        Self(NonNull::dangling())
    }

    #[inline(always)]
    pub(super) fn pins(&self) -> &Pins {
        // SAFETY: the invariant above.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn slot(self) -> u32 {
        self.pins().slot
    }

    #[inline(always)]
    pub fn pin(self) {
        self.pins().count.update(|count| count + 1);
    }
}

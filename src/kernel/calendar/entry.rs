//! One entry of the calendar.

#![allow(unsafe_code)]

use crate::kernel::table::RecordRef;

/// The key of infinity, which is above that of every entry.
pub(super) const NEVER: u64 = f64::INFINITY.to_bits();

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Entry {
    /// The bits of the time, which order as positive floats do. In the present instant, whose time
    /// is known, it is the depth of zero-delay causation that the entry has.
    pub key: u64,
    /// Unique and rising; the entry counts only while its record still knows this stamp.
    pub stamp: u64,
    pub record: RecordRef,
}

impl Entry {
    /// Fills storage that is not in use.
    ///
    /// # Safety
    /// The entry must be overwritten before it leaves the calendar or its record is read.
    pub(super) const unsafe fn unused() -> Self {
        // SAFETY: the caller's promise.
        Self { key: NEVER, stamp: 0, record: unsafe { RecordRef::dangling() } }
    }

    /// Set in a background record's copy of its stamp, so that one comparison finds all that is unusual.
    pub const BACKGROUND: u64 = 1 << 63;

    /// Whether this is its record's own entry, and neither stale nor an extra wake-up.
    #[inline]
    pub fn is_own(&self) -> bool {
        self.record.stamp.get() & !Self::BACKGROUND == self.stamp
    }

    #[inline]
    pub(super) fn order(&self) -> u128 {
        u128::from(self.key) << 64 | u128::from(self.stamp)
    }

    pub fn is_live(&self) -> bool {
        self.is_own() || self.record.has_extra_wake(self.stamp)
    }
}

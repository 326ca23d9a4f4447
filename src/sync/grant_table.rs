//! The values that have been granted to waiters who have not run yet.

use slotmap::{DefaultKey, Key, KeyData, SlotMap};

/// The receipt of a grant that carries no value.
///
/// The upper half of a table's receipt is a slotmap version, which is odd. So no table returns a receipt
/// below 2^32, and those are free for sentinels.
pub(crate) const EMPTY_RECEIPT: u64 = 0;
/// The receipt of a value that its object stores outside the table.
pub(crate) const INLINE_RECEIPT: u64 = 1;

/// Maps receipts to granted values, and detects a stale receipt.
pub(crate) struct GrantTable<T>(SlotMap<DefaultKey, T>);

impl<T> Default for GrantTable<T> {
    fn default() -> Self {
        Self(SlotMap::new())
    }
}

impl<T> GrantTable<T> {
    /// Stores `value` and returns its receipt.
    #[inline(always)]
    pub fn insert(&mut self, value: T) -> u64 {
        self.0.insert(value).data().as_ffi()
    }

    /// Removes the value of `receipt`, which must come from [`insert`](Self::insert) and be used once.
    #[inline(always)]
    pub fn remove(&mut self, receipt: u64) -> T {
        self.0.remove(KeyData::from_ffi(receipt).into()).expect("the receipt of an uncollected grant")
    }
}

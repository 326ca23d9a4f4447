//! An item that a blocked process offers. The object may take it; until then it is the process's,
//! which gets it back after a timeout and drops it when it is killed.

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use crate::kernel::{Error, fail};

/// The object's reference to the item of a blocked process.
pub(crate) struct PendingItem<T>(Rc<RefCell<Option<T>>>);

impl<T> PendingItem<T> {
    pub fn inspect<R>(&self, read: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.borrow().as_ref().map(read)
    }
}

/// Recycles the cells of pending items, so that a blocked put allocates nothing.
pub(crate) struct PendingItemPool<T>(VecDeque<Rc<RefCell<Option<T>>>>);

impl<T> Default for PendingItemPool<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> PendingItemPool<T> {
    const MAX_LEN: usize = 64;

    /// Takes the item, and recycles its cell.
    pub fn take(&mut self, pending_item: PendingItem<T>) -> Option<T> {
        let item = pending_item.0.take();
        self.close(pending_item);
        item
    }

    /// Recycles the cell, and leaves its item with the process.
    pub fn close(&mut self, pending_item: PendingItem<T>) {
        if self.0.len() < Self::MAX_LEN {
            self.0.push_back(pending_item.0);
        }
    }
}

/// An item that a process offers, and owns until an object takes it.
pub(crate) struct Offered<T> {
    item: Option<T>,
    shared: Option<SharedItem<T>>,
}

struct SharedItem<T>(Rc<RefCell<Option<T>>>);

impl<T> Drop for SharedItem<T> {
    fn drop(&mut self) {
        drop(self.0.take());
    }
}

impl<T> Offered<T> {
    #[inline(always)]
    pub fn new(item: T) -> Self {
        Self { item: Some(item), shared: None }
    }

    /// Passes the item to `deliver`, and keeps it if that returns it.
    #[inline(always)]
    #[track_caller]
    pub fn try_deliver(&mut self, deliver: impl FnOnce(T) -> Result<(), T>) -> Option<()> {
        self.item = deliver(self.take()).err();
        self.item.is_none().then_some(())
    }

    #[inline(always)]
    #[track_caller]
    pub fn take(&mut self) -> T {
        match self.item.take() {
            Some(item) => item,
            None => fail(Error::misuse("this item has been delivered already")),
        }
    }

    pub fn share(&mut self, pending_pool: &mut PendingItemPool<T>) -> PendingItem<T> {
        let cell = pending_pool.0.pop_front().filter(|cell| Rc::strong_count(cell) == 1).unwrap_or_default();
        cell.replace(self.item.take());
        self.shared = Some(SharedItem(cell.clone()));
        PendingItem(cell)
    }

    /// Takes the item back, if it is still there.
    pub fn reclaim(&mut self) {
        if let Some(shared) = self.shared.take() {
            self.item = shared.0.take();
        }
    }

    pub fn into_item(self) -> Option<T> {
        self.item
    }
}

//! The items and queues of a store, with the cached condition for a put's fast path.

use std::ops::{Deref, DerefMut};

use super::items::{Items, Stored};
use crate::{
    kernel::{StatisticsContext, Waiter, World},
    measure::Detail,
    resources::buffer_queues::BufferQueues,
    sync::{PendingItem, Predicate},
};

pub(super) struct Contents<T> {
    pub items: Items<T>,
    pub capacity: usize,
    /// Each getter has its filter, and each putter its item and that item's priority.
    pub queues: BufferQueues<Option<Predicate<T>>, (f64, PendingItem<T>)>,
}

/// Dereferences to the [`Contents`]. A mutable dereference disables the fast path, so no caller can leave
/// it enabled by mistake. The methods here are the changes that cannot invalidate it.
pub(super) struct Buffer<T> {
    contents: Contents<T>,
    /// Either 0, or the capacity while no process waits and no item has a priority.
    fast_put_limit: usize,
}

impl<T> Deref for Buffer<T> {
    type Target = Contents<T>;

    #[inline(always)]
    fn deref(&self) -> &Contents<T> {
        &self.contents
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Contents<T> {
        self.fast_put_limit = 0;
        &mut self.contents
    }
}

impl<T> Buffer<T> {
    pub fn new(world: &World, capacity: usize, wait_detail: &Detail) -> Self {
        let queues = BufferQueues::new(world, wait_detail);
        Self { contents: Contents { items: Items::default(), capacity, queues }, fast_put_limit: 0 }
    }

    /// Enables the fast path if the contents allow it.
    #[inline(always)]
    pub fn enable_fast_put(&mut self) {
        self.fast_put_limit = if self.queues.is_empty() && self.items.is_fifo() { self.capacity } else { 0 };
    }

    /// Whether an item without a priority only needs [`push_fifo`](Self::push_fifo).
    #[inline(always)]
    pub fn allows_fast_put(&self) -> bool {
        self.items.fifo_len() < self.fast_put_limit
    }

    /// Appends `stored`, and returns the new number of items.
    #[inline(always)]
    pub fn push_fifo(&mut self, stored: Stored<T>) -> usize {
        debug_assert!(self.queues.is_empty() && self.items.len() < self.capacity);
        self.contents.items.push_fifo(stored)
    }

    #[inline(always)]
    pub fn pop_fifo(&mut self) -> Option<Stored<T>> {
        self.contents.items.pop_fifo()
    }

    #[inline(always)]
    pub fn pop_first(&mut self) -> Option<Stored<T>> {
        self.contents.items.pop_first()
    }

    pub fn take_first(&mut self, filter: &dyn Fn(&T) -> bool) -> Option<Stored<T>> {
        self.contents.items.take_first(filter)
    }

    #[inline(always)]
    pub fn dequeue_getter(&mut self, world: impl StatisticsContext, ticket: u32) -> Waiter {
        self.contents.queues.getters.dequeue(world, ticket).0
    }

    #[inline(always)]
    pub fn record_immediate_get(&mut self, world: impl StatisticsContext) {
        self.contents.queues.getters.record_immediate_service(world);
    }

    #[inline(always)]
    pub fn record_immediate_put(&mut self, world: impl StatisticsContext) {
        self.contents.queues.putters.record_immediate_service(world);
    }
}

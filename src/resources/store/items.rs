//! The items of a store, in the order in which they come out.

use std::collections::BTreeMap;

use crate::{collections::Rank, kernel::Ring};

pub(super) struct Stored<T> {
    pub item: T,
    pub since: f64,
    pub order: i64,
}

/// A ring buffer until the first item with a priority comes, and a tree from then on.
pub(super) struct Items<T> {
    fifo: Ring<Stored<T>>,
    ranked: BTreeMap<Rank, Stored<T>>,
}

impl<T> Default for Items<T> {
    fn default() -> Self {
        Self { fifo: Ring::default(), ranked: BTreeMap::new() }
    }
}

impl<T> Items<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.fifo.len() + self.ranked.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Stored<T>> {
        self.fifo.iter().chain(self.ranked.values())
    }

    /// Adds an item that is newer than all others.
    #[inline(always)]
    pub fn push(&mut self, priority: f64, stored: Stored<T>) {
        if priority == 0.0 && self.ranked.is_empty() {
            self.fifo.push_back(stored);
        } else {
            self.insert(priority, stored);
        }
    }

    /// Adds an item of any age.
    #[inline(never)]
    pub fn insert(&mut self, priority: f64, stored: Stored<T>) {
        if priority == 0.0 && self.ranked.is_empty() {
            let older = self.fifo.iter().take_while(|older| older.order < stored.order).count();
            return self.fifo.insert(older, stored);
        }
        self.ranked.extend(self.fifo.drain().map(|stored| (Rank::new(0.0, stored.order), stored)));
        self.ranked.insert(Rank::new(priority, stored.order), stored);
    }

    /// Whether no item has a priority.
    #[inline(always)]
    pub fn is_fifo(&self) -> bool {
        self.ranked.is_empty()
    }

    /// How many items there are, if none has a priority; or else 0.
    #[inline(always)]
    pub fn fifo_len(&self) -> usize {
        self.fifo.len()
    }

    /// Adds the newest item while none has a priority, and gives the new number of items.
    #[inline(always)]
    pub fn push_fifo(&mut self, stored: Stored<T>) -> usize {
        debug_assert!(self.is_fifo());
        let len = self.fifo.len();
        self.fifo.push_back(stored);
        len + 1
    }

    #[inline(always)]
    pub fn pop_first(&mut self) -> Option<Stored<T>> {
        self.pop_fifo().or_else(|| Some(self.ranked.pop_first()?.1))
    }

    #[inline(always)]
    pub fn pop_fifo(&mut self) -> Option<Stored<T>> {
        self.fifo.pop_front()
    }

    pub fn take_first(&mut self, filter: &dyn Fn(&T) -> bool) -> Option<Stored<T>> {
        let found = self.fifo.iter().position(|stored| filter(&stored.item));
        if let Some(index) = found {
            return self.fifo.remove(index);
        }
        let rank = *self.ranked.iter().find(|(_, stored)| filter(&stored.item))?.0;
        self.ranked.remove(&rank)
    }
}

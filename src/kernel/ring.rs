//! A FIFO that does less per operation than `VecDeque`, for the hottest paths.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;

/// Invariant: just the slots of the positions from `head` up to `tail` hold values.
pub(crate) struct Ring<T> {
    /// Its length is a power of two, or 0.
    slots: Vec<MaybeUninit<T>>,
    /// How many values have ever gone out, and in.
    head: usize,
    tail: usize,
}

impl<T> Default for Ring<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), head: 0, tail: 0 }
    }
}

impl<T> Ring<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.tail.wrapping_sub(self.head)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline(always)]
    fn slot(&mut self, position: usize) -> &mut MaybeUninit<T> {
        let mask = self.slots.len().wrapping_sub(1);
        debug_assert!(!self.slots.is_empty());
        // SAFETY: every caller has made room or has seen a value, so there are slots, and their
        // number is a power of two.
        unsafe { self.slots.get_unchecked_mut(position & mask) }
    }

    #[inline(always)]
    pub fn push_back(&mut self, value: T) {
        if self.len() == self.slots.len() {
            self.grow();
        }
        let position = self.tail;
        self.slot(position).write(value);
        self.tail = position.wrapping_add(1);
    }

    #[inline(always)]
    pub fn pop_front(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let position = self.head;
        self.head = position.wrapping_add(1);
        // SAFETY: the invariant; the position no longer counts as holding a value.
        Some(unsafe { self.slot(position).assume_init_read() })
    }

    fn swap(&mut self, first: usize, second: usize) {
        let [first, second] =
            [first, second].map(|index| self.head.wrapping_add(index) & (self.slots.len() - 1));
        self.slots.swap(first, second);
    }

    /// Inserts before the value at `index`, in O(`index`).
    pub fn insert(&mut self, index: usize, value: T) {
        assert!(index <= self.len());
        if self.len() == self.slots.len() {
            self.grow();
        }
        self.head = self.head.wrapping_sub(1);
        self.slot(self.head).write(value);
        (0..index).for_each(|index| self.swap(index, index + 1));
    }

    /// Removes the value at `index`, in O(`index`).
    pub fn remove(&mut self, index: usize) -> Option<T> {
        self.get(index)?;
        (0..index).rev().for_each(|index| self.swap(index, index + 1));
        self.pop_front()
    }

    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        for _ in 0..self.len() {
            self.pop_front().filter(&keep).into_iter().for_each(|value| self.push_back(value));
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        let slot = || &self.slots[self.head.wrapping_add(index) & (self.slots.len() - 1)];
        // SAFETY: the invariant.
        (index < self.len()).then(|| unsafe { slot().assume_init_ref() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..).map_while(|index| self.get(index))
    }

    pub fn drain(&mut self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.pop_front())
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        let len = self.slots.len();
        self.slots.rotate_left(self.head & len.saturating_sub(1));
        (self.head, self.tail) = (0, len);
        self.slots.resize_with((2 * len).max(8), MaybeUninit::uninit);
    }
}

impl<T> Drop for Ring<T> {
    fn drop(&mut self) {
        // A `Vec` goes on dropping after a destructor has panicked.
        if std::mem::needs_drop::<T>() {
            drop(self.drain().collect::<Vec<_>>());
        }
    }
}

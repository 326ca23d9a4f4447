//! The waiters on one piece of shared state. Each change tests them all, so they lie side by side.

use slab::Slab;

use super::{EMPTY_RECEIPT, GrantTable, PREFETCH_THRESHOLD, Predicate};
use crate::kernel::{Panicked, Waiter, World};

/// Where the tests go on when all have been made.
const DONE: usize = usize::MAX;

pub(super) struct Conditions<T> {
    /// In order of arrival, each with its ticket. Whoever leaves, leaves a gap.
    queue: Vec<Option<(Predicate<T>, u32)>>,
    /// By ticket, each with its place in the queue.
    waiters: Slab<(Waiter, usize)>,
    /// The place of the next to be tested.
    untested: usize,
    /// A waiter whose predicate did not panic gets `EMPTY_RECEIPT`.
    panics: GrantTable<Panicked>,
}

impl<T> Default for Conditions<T> {
    fn default() -> Self {
        Self { queue: Vec::new(), waiters: Slab::new(), untested: DONE, panics: GrantTable::default() }
    }
}

impl<T> Conditions<T> {
    pub fn len(&self) -> usize {
        self.waiters.len()
    }

    pub fn waiters(&self) -> impl Iterator<Item = Waiter> {
        self.queue.iter().flatten().map(|&(_, ticket)| self.waiters[ticket as usize].0)
    }

    /// Adds a waiter, and gives its ticket.
    #[inline]
    pub fn add(&mut self, waiter: Waiter, predicate: Predicate<T>) -> u32 {
        if self.queue.len() > 2 * self.len() {
            self.close_gaps();
        }
        let ticket = self.waiters.insert((waiter, self.queue.len())) as u32;
        self.queue.push(Some((predicate, ticket)));
        ticket
    }

    #[inline]
    pub fn remove(&mut self, ticket: u32) -> Waiter {
        let (waiter, place) = self.waiters.remove(ticket as usize);
        self.queue[place] = None;
        waiter
    }

    #[inline(never)]
    fn close_gaps(&mut self) {
        self.queue.retain(Option::is_some);
        for (place, &(_, ticket)) in self.queue.iter().flatten().enumerate() {
            self.waiters[ticket as usize].1 = place;
        }
    }

    #[inline]
    pub fn test_all_again(&mut self) {
        if self.queue.len() > self.len() + self.len() / 8 + 2 {
            self.close_gaps();
        }
        self.untested = 0;
    }

    /// Takes out the next waiter whose predicate holds or panics, and gives it with its receipt.
    pub fn next_met(&mut self, world: &World, value: &T) -> Option<(Waiter, u64)> {
        let mut untested = self.queue.get(std::mem::replace(&mut self.untested, DONE)..)?.iter();
        let (ticket, receipt) =
            untested.by_ref().flatten().find_map(|(predicate, ticket)| match predicate.test(value) {
                Ok(holds) => holds.then_some((*ticket, EMPTY_RECEIPT)),
                Err(panicked) => Some((*ticket, self.panics.insert(panicked))),
            })?;
        self.untested = self.queue.len() - untested.len();
        if self.len() >= PREFETCH_THRESHOLD
            && let [_, _, Some((_, near)), _, _, Some((_, far)), ..] = untested.as_slice()
        {
            world.prefetch_waiters(self.waiters[*near as usize].0, self.waiters[*far as usize].0);
        }
        Some((self.remove(ticket), receipt))
    }

    #[inline]
    pub fn take_panic(&mut self, receipt: u64) -> Option<Panicked> {
        (receipt != EMPTY_RECEIPT).then(|| self.panics.remove(receipt))
    }
}

//! The calendar of the purpose-built loops: a `BinaryHeap`, first in, first out at equal times.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

pub struct Calendar<E> {
    heap: BinaryHeap<Entry<E>>,
    now: f64,
    scheduled: u64,
}

impl<E> Calendar<E> {
    pub fn new() -> Self {
        Self { heap: BinaryHeap::new(), now: 0.0, scheduled: 0 }
    }

    pub fn now(&self) -> f64 {
        self.now
    }

    /// How many events have been scheduled so far.
    pub fn scheduled(&self) -> u64 {
        self.scheduled
    }

    pub fn after(&mut self, delay: f64, event: E) {
        self.heap.push(Entry { key: ((self.now + delay).to_bits(), self.scheduled), event });
        self.scheduled += 1;
    }

    pub fn advance(&mut self) -> Option<E> {
        let Entry { key: (time, _), event } = self.heap.pop()?;
        self.now = f64::from_bits(time);
        Some(event)
    }
}

struct Entry<E> {
    /// Time and sequence number. Non-negative times order as their bits do.
    key: (u64, u64),
    event: E,
}

impl<E> Ord for Entry<E> {
    fn cmp(&self, other: &Self) -> Ordering {
        // One wide comparison has no branch; reversed, because the heap yields its greatest entry.
        let wide = |(time, sequence): (u64, u64)| u128::from(time) << 64 | u128::from(sequence);
        wide(other.key).cmp(&wide(self.key))
    }
}

impl<E> PartialOrd for Entry<E> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Entry<E> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<E> Eq for Entry<E> {}

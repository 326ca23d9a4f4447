//! The calendar: what is due when, in (time, insertion) order.
//!
//! Three tiers, nearest first: a FIFO for the present instant, a few dozen slots, and a radix heap of
//! buckets. A cancelled entry stays where it is, known by its stale stamp, until it surfaces or is purged.

mod entry;
mod near;
mod radix_heap;

use std::collections::BTreeMap;

use super::{Ring, mix, table::RecordRef};
pub(super) use entry::Entry;
use entry::NEVER;
use near::Near;
use radix_heap::RadixHeap;

const LOOK_AHEAD: usize = 4;
/// The tier that an entry came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Due {
    Now,
    Later,
}

#[derive(Default)]
pub(super) struct Calendar {
    /// Every entry whose time is the clock's.
    present: Ring<Entry>,
    near: Near,
    /// Small models never put anything here.
    radix_heap: RadixHeap,
    /// Entries of the present instant that await their turn while ties are shuffled.
    shuffled: BTreeMap<u64, Entry>,
    /// Where entries are put in order on their way out of `near`.
    leaving: Vec<Entry>,
    /// The key and stamp of the one entry that precedes all others of its instant. No stamp is 0.
    leading_key: u64,
    leading_stamp: u64,
}

impl Calendar {
    /// The number of entries, stale ones included.
    #[inline]
    pub fn len(&self) -> usize {
        self.present.len() + self.near.len() + self.radix_heap.len() + self.shuffled.len()
    }

    /// The first key that the present run call must not reach.
    #[inline(always)]
    pub fn limit(&self) -> u64 {
        self.near.limit()
    }

    pub fn set_limit(&mut self, key: u64) {
        self.near.set_limit(key);
    }

    /// Whether something with this key would clearly come before every entry, and before the limit.
    #[inline(always)]
    pub fn would_be_first(&self, key: u64) -> bool {
        self.present.is_empty() && self.near.is_before_first(key)
    }

    /// Whether this instant has no more entries, and something with this key would clearly not be next.
    #[inline(always)]
    pub fn would_be_behind(&self, key: u64) -> bool {
        self.present.is_empty() && self.near.is_behind_first(key)
    }

    #[inline(always)]
    pub fn push_present(&mut self, entry: Entry) {
        self.present.push_back(entry);
    }

    /// Adds an entry for a later time, if it is one of the nearest. An infinite time is not.
    /// It may be called `behind` only if it [would be](Self::would_be_behind).
    #[inline(always)]
    pub fn try_push_near(&mut self, entry: Entry, behind: bool) -> bool {
        if behind { self.near.try_insert::<true>(entry) } else { self.near.try_insert::<false>(entry) }
    }

    /// Adds an entry that [`try_push_near`](Self::try_push_near) did not take.
    #[inline(always)]
    pub fn push_far(&mut self, Entry { key, stamp, record }: Entry, now: u64) {
        if key < self.near.boundary() {
            return self.spill(key, stamp, record, now);
        }
        self.radix_heap.push(Entry { key, stamp, record });
    }

    /// Empties the full middle tier into the radix heap, and adds the entry that did not fit.
    #[cold]
    #[inline(never)]
    fn spill(&mut self, key: u64, stamp: u64, record: RecordRef, now: u64) {
        self.near.extract(|_| true, &mut self.leaving);
        let boundary = self.leaving[0].key.min(key);
        self.radix_heap.take_back(self.leaving.drain(..), now);
        self.near.set_boundary(boundary);
        self.radix_heap.push(Entry { key, stamp, record });
    }

    #[inline(always)]
    pub fn pop_present(&mut self) -> Option<Entry> {
        if self.present.is_empty() {
            return None;
        }
        if self.present.len() > 2 * LOOK_AHEAD {
            self.prefetch_present();
        }
        self.present.pop_front()
    }

    /// In a crowded instant, fetches the stack of a coming entry, and the record of a later one.
    #[cold]
    #[inline(never)]
    fn prefetch_present(&self) {
        self.present.get(LOOK_AHEAD).into_iter().for_each(|entry| entry.record.prefetch());
        self.present.get(2 * LOOK_AHEAD).into_iter().for_each(|entry| entry.record.prefetch_itself());
    }

    /// Removes the first entry after the present instant, in the usual case: it is at hand, has no
    /// tie, and its key is well below the limit.
    #[inline(always)]
    pub fn try_pop_later(&mut self) -> Option<Entry> {
        self.near.try_pop()
    }

    /// Brings the first later entries to hand, and says whether that was needed.
    #[inline(never)]
    pub fn refill(&mut self, limit: u64) -> bool {
        let is_needed = self.near.is_empty() && self.near.boundary() < limit.min(NEVER);
        if is_needed {
            self.radix_heap.refill(&mut self.near, limit);
        }
        is_needed
    }

    /// Removes the first entry that is at hand, if it is before the limit.
    pub fn pop_later(&mut self) -> Option<Entry> {
        self.near.pop()
    }

    /// Undoes the last pop.
    pub fn put_back(&mut self, entry: Entry, due: Due) {
        match due {
            Due::Now => self.present.insert(0, entry),
            Due::Later => self.near.insert::<false>(entry),
        }
    }

    /// Makes the entries with this key the present instant. None may be earlier.
    pub fn arrive(&mut self, key: u64) {
        loop {
            self.near.extract(|entry| entry.key == key, &mut self.leaving);
            self.leaving.drain(..).for_each(|entry| self.present.push_back(Entry { key: 0, ..entry }));
            if !self.refill(key + 1) {
                break;
            }
        }
        if key == self.leading_key {
            self.promote_leading();
        }
    }

    /// Makes the entry with `key` and `stamp` precede all others of its instant.
    pub fn set_leading(&mut self, key: u64, stamp: u64, now: u64) {
        (self.leading_key, self.leading_stamp) = (key, stamp);
        if key == now {
            self.promote_leading();
        }
    }

    #[cold]
    fn promote_leading(&mut self) {
        let index = self.present.iter().position(|entry| entry.stamp == self.leading_stamp);
        if let Some(entry) = index.and_then(|index| self.present.remove(index)) {
            self.present.insert(0, entry);
        }
    }

    /// The entries of the present instant with a stamp above `stamp`, stale ones included, in no order.
    pub fn list_present_after(&self, stamp: u64) -> Vec<Entry> {
        // Stamps rise along the FIFO, except for the leading entry at its front.
        let latest_first = (0..self.present.len()).rev().filter_map(|index| self.present.get(index));
        let is_later = move |entry: &&Entry| entry.stamp > stamp;
        latest_first.take_while(is_later).chain(self.shuffled.values().filter(is_later)).copied().collect()
    }

    /// Leaves one entry of the present instant to be popped, chosen by `seed` unless the leading one is due.
    pub fn shuffle(&mut self, seed: u64) {
        if self.present.get(0).is_some_and(|entry| entry.stamp == self.leading_stamp) {
            return;
        }
        self.shuffled.extend(self.present.drain().map(|entry| (mix(seed ^ mix(entry.stamp)), entry)));
        if let Some((_, entry)) = self.shuffled.pop_first() {
            self.present.push_back(entry);
        }
    }

    /// Drops all stale entries.
    #[cold]
    pub fn purge(&mut self) {
        self.present.retain(Entry::is_live);
        self.near.extract(|entry| !entry.is_live(), &mut self.leaving);
        self.leaving.clear();
        self.shuffled.retain(|_, entry| entry.is_live());
        self.radix_heap.retain(Entry::is_live);
        if self.radix_heap.len() == 0 {
            self.near.set_boundary(NEVER);
        }
    }

    /// The first `count` live entries in order, each with its time as its key.
    pub fn first(&self, count: usize, now: u64) -> Vec<Entry> {
        let present =
            self.present.iter().chain(self.shuffled.values()).map(|&entry| Entry { key: now, ..entry });
        let mut near: Vec<_> = self.near.iter().collect();
        near.sort_unstable_by_key(Entry::order);
        let nearest = present.chain(near);
        let mut entries: Vec<_> = nearest.filter(Entry::is_live).take(count).collect();
        self.radix_heap.list(&mut entries, count);
        entries
    }
}

//! The calendar's middle tier: the earliest later entries, in no order.
//!
//! Keeping them sorted would cost a mispredicted branch for each. Instead the first is found as the
//! minimum of their *marks*, which takes a few vector instructions. A mark is a key with the number
//! of its slot in the lowest bits. Keys that their marks cannot tell apart are compared in full.

#![allow(unsafe_code)]

use std::hint::{cold_path, select_unpredictable};

use super::entry::{Entry, NEVER};
use crate::kernel::table::RecordRef;

const SLOTS: usize = u64::BITS as usize;
/// The bits of a mark that hold the slot.
const SLOT: u64 = SLOTS as u64 - 1;
/// This slot has no entry. Its mark is the boundary or the limit, whichever comes first.
const HORIZON: usize = 0;
/// The most entries that it holds.
pub(super) const CAPACITY: usize = SLOTS - 1;

#[repr(C, align(64))]
pub(super) struct Near {
    /// `NEVER` for a free slot.
    marks: [u64; SLOTS],
    /// The least mark.
    first: u64,
    /// One bit for each slot that is in use. The lowest free slot is used first.
    used: u64,
    /// No key in the radix heap is below it, no key here is above it, and only keys below it are inserted.
    boundary: u64,
    /// The first key that the present run call must not reach.
    limit: u64,
    keys: [u64; SLOTS],
    stamps: [u64; SLOTS],
    records: [RecordRef; SLOTS],
}

impl Default for Near {
    fn default() -> Self {
        // SAFETY: only the slots in the mask of those in use are read, and it starts empty.
        let Entry { key, stamp, record } = unsafe { Entry::unused() };
        Self {
            marks: [NEVER; _],
            first: NEVER,
            used: 1 << HORIZON,
            boundary: NEVER,
            limit: NEVER,
            keys: [key; _],
            stamps: [stamp; _],
            records: [record; _],
        }
    }
}

/// Keeps `best` against a NaN.
#[inline(always)]
fn greater(other: f64, best: f64) -> f64 {
    select_unpredictable(other > best, other, best)
}

impl Near {
    #[inline]
    pub fn len(&self) -> usize {
        self.used.count_ones() as usize - 1
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.used == 1 << HORIZON
    }

    #[inline(always)]
    pub fn boundary(&self) -> u64 {
        self.boundary
    }

    #[inline(always)]
    pub fn limit(&self) -> u64 {
        self.limit
    }

    pub fn set_boundary(&mut self, key: u64) {
        self.boundary = key;
        self.marks[HORIZON] = key.min(self.limit) & !SLOT;
        self.find_first();
    }

    pub fn set_limit(&mut self, key: u64) {
        if std::mem::replace(&mut self.limit, key) != key {
            self.set_boundary(self.boundary);
        }
    }

    /// Whether `key` is clearly below every key here, the boundary and the limit.
    #[inline(always)]
    pub fn is_before_first(&self, key: u64) -> bool {
        key | SLOT < self.first
    }

    /// Whether `key` is clearly above a key here, the boundary or the limit.
    #[inline(always)]
    pub fn is_behind_first(&self, key: u64) -> bool {
        key > self.first | SLOT
    }

    fn find_first(&mut self) {
        self.first = self.least_from(0);
    }

    /// The least mark from `low` on. None may be below `low - 1`.
    ///
    /// Every processor has a vector maximum for floats, which order as their bits do. So each mark is
    /// mirrored, `low` to infinity and the one below it to a NaN, which never wins.
    #[inline(always)]
    fn least_from(&self, low: u64) -> u64 {
        let mirror = |bits: u64| (NEVER + low).wrapping_sub(bits);
        let scan = |best: [f64; 4], slots: &[u64]| {
            slots.as_chunks::<4>().0.iter().fold(best, |best, marks| {
                std::array::from_fn(|lane| greater(f64::from_bits(mirror(marks[lane])), best[lane]))
            })
        };
        // It looks only as far as slots are in use, in steps so large that the branches are predictable.
        let mut best = scan([-1.0; 4], &self.marks[..12]);
        if self.used >> 12 != 0 {
            best = scan(best, &self.marks[12..32]);
            if self.used >> 32 != 0 {
                best = scan(best, &self.marks[32..]);
            }
        }
        let [a, b, c, d] = best;
        mirror(greater(greater(a, c), greater(b, d)).to_bits())
    }

    /// Inserts an entry, if it belongs here and there is room. If it is known to lie
    /// [behind the first](Self::is_behind_first), the next pop need not wait for its key.
    #[inline(always)]
    pub fn try_insert<const BEHIND: bool>(&mut self, entry: Entry) -> bool {
        let fits = entry.key < self.boundary && self.used != u64::MAX;
        if fits {
            self.insert::<BEHIND>(entry);
        }
        fits
    }

    /// There must be room.
    #[inline(always)]
    pub fn insert<const BEHIND: bool>(&mut self, entry: Entry) {
        let carried = self.used + 1;
        self.used |= carried;
        let mark = self.put(carried.trailing_zeros() as usize % SLOTS, entry);
        if !BEHIND {
            self.first = self.first.min(mark);
        }
    }

    #[inline(always)]
    fn put(&mut self, slot: usize, Entry { key, stamp, record }: Entry) -> u64 {
        let mark = key & !SLOT | slot as u64;
        self.marks[slot] = mark;
        (self.keys[slot], self.stamps[slot], self.records[slot]) = (key, stamp, record);
        mark
    }

    #[inline(always)]
    fn get(&self, slot: usize) -> Entry {
        Entry { key: self.keys[slot], stamp: self.stamps[slot], record: self.records[slot] }
    }

    #[inline(always)]
    fn free(&mut self, slot: usize) -> Entry {
        self.marks[slot] = NEVER;
        self.used ^= 1 << slot;
        self.get(slot)
    }

    /// Removes the first entry, if it is clearly before all others and before the limit.
    #[inline(always)]
    pub fn try_pop(&mut self) -> Option<Entry> {
        let (mark, slot) = (self.first, (self.first & SLOT) as usize);
        if slot == HORIZON {
            return None;
        }
        // Before the slot is freed, since vector loads would have to wait for that store.
        let second = if self.used < 0b1000 {
            // Only slots 1 and 2 are in use.
            self.marks[HORIZON].min(self.marks[slot ^ 0b11])
        } else {
            self.least_from(mark + 1)
        };
        if second ^ mark <= SLOT {
            cold_path();
            return None;
        }
        self.first = second;
        Some(self.free(slot))
    }

    fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let mut used = self.used ^ 1 << HORIZON;
        std::iter::from_fn(move || {
            let slot = (used != 0).then(|| used.trailing_zeros() as usize)?;
            used &= used - 1;
            Some(slot)
        })
    }

    /// Removes the first entry, if it is before the limit.
    pub fn pop(&mut self) -> Option<Entry> {
        let slot = self.slots().min_by_key(|&slot| self.get(slot).order())?;
        let entry = (self.keys[slot] < self.limit).then(|| self.free(slot))?;
        self.find_first();
        Some(entry)
    }

    /// Moves the entries that are `chosen` to `taken`, and puts that in order.
    pub fn extract(&mut self, chosen: impl Fn(&Entry) -> bool, taken: &mut Vec<Entry>) {
        for slot in self.slots() {
            if chosen(&self.get(slot)) {
                taken.push(self.free(slot));
            }
        }
        taken.sort_unstable_by_key(Entry::order);
        self.find_first();
    }

    /// Sets entry number `index` of a refill, which [`end_refill`](Self::end_refill) completes.
    #[inline(always)]
    pub fn refill(&mut self, index: usize, entry: Entry) {
        self.put((index + 1) % SLOTS, entry);
    }

    #[inline(always)]
    pub fn end_refill(&mut self, count: usize, boundary: u64) {
        assert!(self.is_empty() && count <= CAPACITY);
        self.used = u64::MAX >> (CAPACITY - count);
        self.set_boundary(boundary);
    }

    /// The entries, in no order.
    pub fn iter(&self) -> impl Iterator<Item = Entry> {
        self.slots().map(|slot| self.get(slot))
    }
}

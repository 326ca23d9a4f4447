//! The calendar's far tier: a radix heap on the bits of the time.
//!
//! An entry lies in the bucket named by the highest digit in which its key differs from the cursor.
//! The first bucket is either small enough for the middle tier or is dealt out to lower levels. So bucket widths
//! fit any spread of times with nothing to tune, and an entry moves at most once per level.

#![allow(unsafe_code)]

use super::{
    entry::{Entry, NEVER},
    near::{self, Near},
};
use crate::kernel::{memory::prefetch, table::RecordRef};

const DIGIT_BITS: u32 = 5;
const DIGITS: usize = 1 << DIGIT_BITS;
const LEVELS: usize = 16;
/// Entries per chunk of storage.
const CHUNK: usize = 16;
const LARGEST_REFILL: usize = near::CAPACITY / CHUNK * CHUNK;
/// With fewer entries than this, their processes are likely to be in the cache already.
const PREFETCH_FROM: usize = 400;

/// A list of chunks, in insertion order. Once it has been used, its tail always has room.
#[derive(Clone, Copy)]
struct Bucket {
    earliest: u64,
    len: usize,
    head: u32,
    tail: u32,
}

impl Bucket {
    #[inline(always)]
    fn append(&mut self, tail: &mut Chunk, entry: Entry) {
        tail.entries[self.len % CHUNK] = entry;
        self.len += 1;
        self.earliest = self.earliest.min(entry.key);
    }
}

const EMPTY: Bucket = Bucket { earliest: u64::MAX, len: 0, head: NO_CHUNK, tail: NO_CHUNK };

pub(super) struct RadixHeap {
    /// At most the earliest key. Bucket numbers are relative to it.
    cursor: u64,
    len: usize,
    /// One bit per level, and one per bucket, that is not empty.
    levels: u16,
    occupied: [u32; LEVELS],
    /// Made on first use.
    buckets: Vec<Bucket>,
    chunks: Vec<Chunk>,
    /// The first of a list of unused chunks.
    free_chunk: u32,
}

const NO_CHUNK: u32 = u32::MAX;

struct Chunk {
    next: u32,
    entries: [Entry; CHUNK],
}

impl Default for RadixHeap {
    fn default() -> Self {
        let (buckets, chunks) = Default::default();
        Self { cursor: 0, len: 0, levels: 0, occupied: [0; LEVELS], buckets, chunks, free_chunk: NO_CHUNK }
    }
}

impl RadixHeap {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Adds an entry whose key is at least the boundary.
    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.len += 1;
        self.place(entry);
    }

    #[inline(always)]
    fn place(&mut self, entry: Entry) {
        let level = ((entry.key ^ self.cursor) | 1).ilog2() / DIGIT_BITS;
        let digit = (entry.key >> (level * DIGIT_BITS)) as usize % DIGITS;
        self.levels |= 1 << level;
        self.occupied[level as usize] |= 1 << digit;
        let index = level as usize * DIGITS + digit;
        if let Some(bucket) = self.buckets.get_mut(index)
            && bucket.len % CHUNK < CHUNK - 1
            && let Some(tail) = self.chunks.get_mut(bucket.tail as usize)
        {
            bucket.append(tail, entry);
        } else {
            self.place_with_new_chunk(index, entry.key, entry.stamp, entry.record);
        }
    }

    /// For the first entry that a bucket ever gets, and for one that fills its tail.
    #[cold]
    #[inline(never)]
    fn place_with_new_chunk(&mut self, index: usize, key: u64, stamp: u64, record: RecordRef) {
        self.buckets.resize(u64::BITS.div_ceil(DIGIT_BITS) as usize * DIGITS, EMPTY);
        if self.free_chunk == NO_CHUNK {
            self.free_chunk = self.chunks.len() as u32;
            // SAFETY: a bucket reads only as many entries as its length says it has written.
            self.chunks.push(Chunk { next: NO_CHUNK, entries: [unsafe { Entry::unused() }; CHUNK] });
        }
        let (bucket, fresh) = (&mut self.buckets[index], self.free_chunk);
        self.free_chunk = self.chunks[fresh as usize].next;
        if bucket.tail == NO_CHUNK {
            (bucket.head, bucket.tail) = (fresh, fresh);
        }
        let tail = &mut self.chunks[bucket.tail as usize];
        bucket.append(tail, Entry { key, stamp, record });
        (tail.next, bucket.tail) = (fresh, fresh);
    }

    /// Takes over the entries of the middle tier, which come before all that are here.
    pub fn take_back(&mut self, entries: impl Iterator<Item = Entry>, now: u64) {
        let mut later = Vec::new();
        // Looking ahead past stale or background entries can leave the cursor ahead of the clock.
        if self.cursor > now {
            while let Some(index) = self.first_bucket() {
                self.drain(index, usize::MAX, |_, entry| later.push(entry));
            }
            self.cursor = now;
        }
        entries.for_each(|entry| self.push(entry));
        later.into_iter().for_each(|entry| self.place(entry));
    }

    /// Moves the earliest entries into the empty middle tier, unless none is below `limit`.
    #[inline(always)]
    pub fn refill(&mut self, near: &mut Near, limit: u64) {
        // A large batch is fetched from memory at once, but each of its entries takes longer to find.
        let enough = (self.len / 256).clamp(CHUNK / 2, 2 * CHUNK);
        let (mut count, mut boundary) = (0, NEVER);
        while let Some(index) = self.first_bucket() {
            let Bucket { earliest, len, .. } = self.buckets[index];
            if earliest >= limit || (count > 0 && count + len > enough) {
                boundary = earliest;
                break;
            }
            if count == 0 {
                self.cursor = earliest;
            }
            // The lowest level has one key per bucket. So many ties come a part at a time.
            if len <= LARGEST_REFILL || index < DIGITS {
                self.drain(index, LARGEST_REFILL, |_, entry| {
                    near.refill(count, entry);
                    count += 1;
                });
            } else {
                self.drain(index, usize::MAX, Self::place);
            }
        }
        self.len -= count;
        near.end_refill(count, boundary);
        if self.len >= PREFETCH_FROM {
            near.iter().for_each(|entry| entry.record.prefetch());
        }
    }

    #[inline(always)]
    fn first_bucket(&self) -> Option<usize> {
        let level = self.levels.trailing_zeros() as usize;
        Some(level * DIGITS + self.occupied.get(level)?.trailing_zeros() as usize)
    }

    fn occupied_buckets(&self) -> impl Iterator<Item = usize> + use<> {
        self.occupied.into_iter().enumerate().flat_map(|(level, mut digits)| {
            std::iter::from_fn(move || {
                let digit = (digits != 0).then(|| digits.trailing_zeros() as usize)?;
                digits &= digits - 1;
                Some(level * DIGITS + digit)
            })
        })
    }

    /// Hands the first entries of a bucket to `each`, in insertion order: all, or at `most` that
    /// many, which must be whole chunks. `each` may place them in any other bucket.
    #[inline(always)]
    fn drain(&mut self, index: usize, most: usize, mut each: impl FnMut(&mut Self, Entry)) {
        let Bucket { len, mut head, .. } = self.buckets[index];
        let mut left = len.min(most);
        loop {
            let next = self.chunks[head as usize].next;
            if left > CHUNK {
                let ahead = self.chunks.as_ptr().wrapping_add(next as usize).cast::<u8>();
                (0..size_of::<Chunk>()).step_by(64).for_each(|offset| prefetch(ahead.wrapping_add(offset)));
            }
            for offset in 0..left.min(CHUNK) {
                let entry = self.chunks[head as usize].entries[offset];
                each(self, entry);
            }
            if left < CHUNK {
                break;
            }
            self.chunks[head as usize].next = self.free_chunk;
            (self.free_chunk, head, left) = (head, next, left - CHUNK);
        }
        let bucket = &mut self.buckets[index];
        (bucket.head, bucket.len) = (head, len.saturating_sub(most));
        if len <= most {
            let level = index / DIGITS % LEVELS;
            bucket.earliest = u64::MAX;
            self.occupied[level] &= !(1 << (index % DIGITS));
            self.levels &= !(u16::from(self.occupied[level] == 0) << level);
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Entry) -> bool) {
        let mut kept = Vec::new();
        for index in self.occupied_buckets() {
            kept.clear();
            self.len -= self.buckets[index].len;
            self.drain(index, usize::MAX, |_, entry| kept.extend(Some(entry).filter(&keep)));
            kept.iter().for_each(|&entry| self.push(entry));
        }
    }

    /// Appends live entries in order, until `entries` has `count`.
    pub fn list(&self, entries: &mut Vec<Entry>, count: usize) {
        for index in self.occupied_buckets() {
            let start = entries.len();
            if start >= count {
                break;
            }
            let Bucket { len, head, .. } = self.buckets[index];
            let chunks =
                std::iter::successors(Some(head), |&chunk| Some(self.chunks.get(chunk as usize)?.next));
            entries.extend(
                chunks.flat_map(|chunk| self.chunks[chunk as usize].entries).take(len).filter(Entry::is_live),
            );
            entries[start..].sort_by_key(|entry| entry.key);
        }
        entries.truncate(count);
    }
}

//! A list kept in order of rank: O(1) for plain arrivals, O(log n) with priorities.

use std::collections::BTreeMap;

use super::list::List;

/// An index is built when a search has to pass this many members.
pub(crate) const MAX_LINEAR_SEARCH: usize = 24;
/// It is dropped again when only this many are left.
pub(crate) const MIN_INDEXED_LEN: usize = 4;

/// A sort key: descending by priority, and then ascending by order. The smallest rank is served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Falls as the priority rises.
    class: i64,
    order: i64,
}

/// Turns the bits of a float into an integer that sorts as the float does, and back.
#[inline(always)]
fn sortable(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Rank {
    const LAST: Self = Self { class: i64::MAX, order: i64::MAX };

    /// Creates a rank. `priority` must not be NaN; `order` breaks ties.
    #[inline(always)]
    pub fn new(priority: f64, order: i64) -> Self {
        Self { class: !sortable((priority + 0.0).to_bits() as i64), order }
    }

    /// Returns the priority.
    #[inline(always)]
    pub fn get_priority(self) -> f64 {
        f64::from_bits(sortable(!self.class) as u64)
    }
}

/// A list sorted by [`Rank`]. Appending takes O(1), and any other change at most amortised O(log n).
///
/// A *ticket* identifies an entry until it is removed, and may then be reused. Index the list with it for
/// the `T`. Passing the ticket of a removed entry is a logic error, which may panic.
pub struct PriorityList<T> {
    list: List<(Rank, T)>,
    /// No member ranks behind this. While there is an index, no arrival does either.
    max_rank: Rank,
    /// Empty unless the line is long and arrivals come out of order.
    index: BTreeMap<Rank, u32>,
}

impl<T> Default for PriorityList<T> {
    fn default() -> Self {
        Self { list: List::default(), max_rank: Rank::new(0.0, i64::MIN), index: BTreeMap::new() }
    }
}

impl<T> PriorityList<T> {
    /// Returns the number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there is no entry.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the ticket of the entry with the smallest rank.
    #[inline(always)]
    pub fn first(&self) -> Option<u32> {
        self.list.first()
    }

    /// Returns the ticket of the entry after `ticket`.
    #[inline(always)]
    pub fn next(&self, ticket: u32) -> Option<u32> {
        self.list.next(ticket)
    }

    /// Returns the rank of the entry with `ticket`.
    #[inline(always)]
    pub fn get_rank(&self, ticket: u32) -> Rank {
        self.list[ticket].0
    }

    /// Iterates over the tickets and values in order of rank.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.list.iter().map(|(ticket, (_, value))| (ticket, value))
    }

    /// Inserts `value` at `rank`, which no other entry may have, and returns its ticket.
    #[inline(always)]
    pub fn insert(&mut self, rank: Rank, value: T) -> u32 {
        let ticket = self.list.push_back((rank, value));
        // A plain arrival has the class of the one before, and a later order.
        if rank.class == self.max_rank.class && rank.order > self.max_rank.order {
            self.max_rank.order = rank.order;
        } else {
            self.move_to_rank(ticket);
        }
        ticket
    }

    /// Moves a member who is not in the index to where its rank belongs.
    #[cold]
    #[inline(never)]
    fn move_to_rank(&mut self, ticket: u32) {
        let rank = self.get_rank(ticket);
        self.list.unlink(ticket);
        let previous =
            self.list.last().filter(|&last| self.get_rank(last) < rank).or_else(|| self.last_before(rank));
        self.list.link_after(previous, ticket);
        self.max_rank = self.list.last().map_or(rank, |last| self.get_rank(last));
        if !self.index.is_empty() {
            self.index.insert(rank, ticket);
            self.max_rank = Rank::LAST;
        }
    }

    fn last_before(&mut self, rank: Rank) -> Option<u32> {
        if rank < self.get_rank(self.first()?) {
            return None;
        }
        if self.index.is_empty() {
            let backwards = std::iter::successors(self.list.last(), |&ticket| self.list.previous(ticket));
            if let Some(ticket) =
                backwards.take(MAX_LINEAR_SEARCH).find(|&ticket| self.get_rank(ticket) < rank)
            {
                return Some(ticket);
            }
            self.index = self.list.iter().map(|(ticket, (rank, _))| (*rank, ticket)).collect();
        }
        self.index.range(..rank).next_back().map(|(_, &ticket)| ticket)
    }

    /// Removes the entry with `ticket` and returns its value.
    #[inline(always)]
    pub fn remove(&mut self, ticket: u32) -> T {
        if !self.index.is_empty() {
            std::hint::cold_path();
            self.remove_from_index(self.get_rank(ticket));
        }
        self.list.remove(ticket).1
    }

    #[inline(never)]
    fn remove_from_index(&mut self, rank: Rank) {
        if self.len() <= MIN_INDEXED_LEN {
            self.index.clear();
        }
        self.index.remove(&rank);
    }

    /// Moves the entry with `ticket` to `priority`, which must not be NaN. It keeps its ticket and its order.
    pub fn set_priority(&mut self, ticket: u32, priority: f64) {
        let rank = Rank::new(priority, self.get_rank(ticket).order);
        let old = std::mem::replace(&mut self.list[ticket].0, rank);
        self.remove_from_index(old);
        self.move_to_rank(ticket);
    }
}

impl<T> std::ops::Index<u32> for PriorityList<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, ticket: u32) -> &T {
        &self.list[ticket].1
    }
}

impl<T> std::ops::IndexMut<u32> for PriorityList<T> {
    #[inline(always)]
    fn index_mut(&mut self, ticket: u32) -> &mut T {
        &mut self.list[ticket].1
    }
}

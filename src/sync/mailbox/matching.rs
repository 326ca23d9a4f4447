//! Finding the earliest message for a receiver, or the earliest receiver for a message.

use super::{
    index::Index,
    match_key::{MatchKey, Member},
};
use crate::collections::priority_list::{MAX_LINEAR_SEARCH, MIN_INDEXED_LEN, PriorityList, Rank};

/// Sentinel ticket for the inline entry.
const INLINE_TICKET: u32 = u32::MAX >> 1;

/// One side of a box. Most never have two members at once, and those need no memory but this.
pub(super) struct Members<M> {
    inline: Option<M>,
    queue: Option<Box<IndexedQueue<M>>>,
    len: usize,
}

struct IndexedQueue<M> {
    line: PriorityList<M>,
    /// One for each shape of search that has had to walk far.
    indexes: Vec<Index>,
}

impl<M: Member> Members<M> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { inline: None, queue: None, len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// All members with their tickets: in order, but for any that was put back.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &M)> {
        let queue = self.queue.iter().flat_map(|queue| queue.line.iter());
        self.inline.iter().map(|member| (INLINE_TICKET, member)).chain(queue)
    }

    /// The first two entries other than the inline one.
    #[inline]
    pub fn peek_queued_pair(&self) -> Option<[&M; 2]> {
        let line = &self.queue.as_ref()?.line;
        let first = line.first()?;
        Some([&line[first], &line[line.next(first)?]])
    }

    /// The ticket of the earliest member that matches.
    #[inline(always)]
    pub fn find(&mut self, query: MatchKey) -> Option<u32> {
        let inline = self.inline.as_ref().filter(|member| member.get_match_key().matches(query));
        if self.len > usize::from(self.inline.is_some())
            && let Some(queue) = &mut self.queue
            && let Some(ticket) = queue.find(query)
            && inline.is_none_or(|inline| queue.line[ticket].order() < inline.order())
        {
            return Some(ticket);
        }
        inline.map(|_| INLINE_TICKET)
    }

    /// Adds a member, and gives its ticket.
    #[inline(always)]
    pub fn insert(&mut self, member: M) -> u32 {
        self.len += 1;
        if self.len == 1 {
            self.inline = Some(member);
            return INLINE_TICKET;
        }
        let empty = || Box::new(IndexedQueue { line: PriorityList::default(), indexes: Vec::new() });
        self.queue.get_or_insert_with(empty).insert(member)
    }

    #[inline(always)]
    pub fn remove(&mut self, ticket: u32) -> M {
        self.len -= 1;
        match &mut self.queue {
            Some(queue) if ticket != INLINE_TICKET => queue.remove(ticket),
            _ => self.inline.take().expect("the ticket of a member"),
        }
    }
}

impl<M> std::ops::Index<u32> for Members<M> {
    type Output = M;

    fn index(&self, ticket: u32) -> &M {
        match &self.queue {
            Some(queue) if ticket != INLINE_TICKET => &queue.line[ticket],
            _ => self.inline.as_ref().expect("the ticket of a member"),
        }
    }
}

impl<M: Member> IndexedQueue<M> {
    #[inline(always)]
    fn find(&mut self, query: MatchKey) -> Option<u32> {
        let first = self.line.first()?;
        if self.line[first].get_match_key().matches(query) { Some(first) } else { self.search(query) }
    }

    #[inline(never)]
    fn search(&mut self, query: MatchKey) -> Option<u32> {
        let Self { line, indexes } = self;
        let index = match indexes.iter().find(|index| index.serves(query)) {
            Some(index) => index,
            None => {
                let found = line
                    .iter()
                    .take(MAX_LINEAR_SEARCH)
                    .find(|(_, member)| member.get_match_key().matches(query));
                if found.is_some() || line.len() <= MAX_LINEAR_SEARCH {
                    return found.map(|(ticket, _)| ticket);
                }
                indexes.push_mut(Index::new(line, query))
            }
        };
        index.candidates(query).min_by_key(|&ticket| line[ticket].order())
    }

    #[inline(always)]
    fn insert(&mut self, member: M) -> u32 {
        let ticket = self.line.insert(Rank::new(0.0, member.order()), member);
        if !self.indexes.is_empty() {
            self.add_to_indexes(ticket);
        }
        ticket
    }

    /// An index that has no place for the member is built anew when it is next needed.
    #[inline(never)]
    fn add_to_indexes(&mut self, ticket: u32) {
        self.indexes.retain_mut(|index| index.add(&self.line, ticket));
    }

    #[inline(always)]
    fn remove(&mut self, ticket: u32) -> M {
        if !self.indexes.is_empty() {
            self.remove_from_indexes(ticket);
        }
        self.line.remove(ticket)
    }

    #[inline(never)]
    fn remove_from_indexes(&mut self, ticket: u32) {
        if self.line.len() <= MIN_INDEXED_LEN {
            self.indexes.clear();
        }
        self.indexes.iter_mut().for_each(|index| index.remove(ticket, self.line[ticket].get_match_key()));
    }
}

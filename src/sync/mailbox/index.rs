//! Finding the earliest match in a long line in O(1).

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::match_key::{MatchKey, Member};
use crate::collections::PriorityList;

/// The members of a line, grouped for the searches that name the same processes as one another.
///
/// Those of a group agree on these processes, and form a ring in the order of the line.
pub(super) struct Index {
    /// The [shape](MatchKey::shape) of the searches that it serves.
    shape: usize,
    /// The earliest member of each group.
    heads: FxHashMap<MatchKey, u32>,
    /// By ticket.
    rings: Vec<Neighbours>,
    /// How many groups there are of each shape. Most searches need to ask for one shape only.
    groups: [u32; 4],
}

#[derive(Clone, Copy, Default)]
struct Neighbours {
    previous: u32,
    next: u32,
}

impl Index {
    pub fn new<M: Member>(line: &PriorityList<M>, query: MatchKey) -> Self {
        let mut index =
            Self { shape: query.shape(), heads: FxHashMap::default(), rings: Vec::new(), groups: [0; 4] };
        for (ticket, member) in line.iter() {
            index.append(ticket, member.get_match_key());
        }
        index
    }

    #[inline]
    pub fn serves(&self, query: MatchKey) -> bool {
        self.shape == query.shape()
    }

    /// The earliest member of each group that matches.
    #[inline]
    pub fn candidates(&self, query: MatchKey) -> impl Iterator<Item = u32> {
        let shapes = (0..4).filter(|&shape| self.groups[shape] > 0);
        shapes.filter_map(move |shape| self.heads.get(&query.within(shape)).copied())
    }

    /// Adds a new member of the line, unless it belongs in the middle of its group.
    #[inline]
    pub fn add<M: Member>(&mut self, line: &PriorityList<M>, ticket: u32) -> bool {
        let member = &line[ticket];
        let head = self.append(ticket, member.get_match_key());
        if member.order() < line[*head].order() {
            *head = ticket;
            return true;
        }
        line[self.rings[ticket as usize].previous].order() <= member.order()
    }

    /// Puts a member last in its group, and gives the group's head.
    #[inline]
    fn append(&mut self, ticket: u32, match_key: MatchKey) -> &mut u32 {
        if self.rings.len() <= ticket as usize {
            self.rings.resize(ticket as usize + 1, Neighbours::default());
        }
        let group = match_key.within(self.shape);
        let head = self.heads.entry(group).or_insert_with(|| {
            self.groups[group.shape()] += 1;
            ticket
        });
        let previous = std::mem::replace(&mut self.rings[*head as usize].previous, ticket);
        let previous = if *head == ticket { ticket } else { previous };
        self.rings[ticket as usize] = Neighbours { previous, next: *head };
        self.rings[previous as usize].next = ticket;
        head
    }

    #[inline]
    pub fn remove(&mut self, ticket: u32, match_key: MatchKey) {
        let (group, Neighbours { previous, next }) =
            (match_key.within(self.shape), self.rings[ticket as usize]);
        self.rings[previous as usize].next = next;
        self.rings[next as usize].previous = previous;
        match self.heads.entry(group) {
            Entry::Occupied(head) if next == ticket => {
                head.remove();
                self.groups[group.shape()] -= 1;
            }
            Entry::Occupied(mut head) if *head.get() == ticket => *head.get_mut() = next,
            _ => {}
        }
    }
}

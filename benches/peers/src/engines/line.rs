//! The least that serves as a resource, for engines that have none with several servers.

use std::collections::VecDeque;

use crate::workload::SERVERS;

/// The servers and the first-come, first-served line in front of them.
pub struct Line<T> {
    free: usize,
    /// A waiter who has given up leaves a `None` behind.
    waiters: VecDeque<Option<T>>,
    front_ticket: usize,
}

impl<T> Line<T> {
    pub fn new() -> Self {
        Self { free: SERVERS, waiters: VecDeque::new(), front_ticket: 0 }
    }

    /// Takes a server if one is free.
    pub fn try_acquire(&mut self) -> bool {
        let any_free = self.free > 0;
        self.free -= usize::from(any_free);
        any_free
    }

    /// Joins the line and returns a ticket.
    pub fn join(&mut self, waiter: T) -> usize {
        self.waiters.push_back(Some(waiter));
        self.front_ticket + self.waiters.len() - 1
    }

    /// Leaves the line, unless the ticket has been given a server already.
    pub fn give_up(&mut self, ticket: usize) -> Option<T> {
        self.waiters[ticket.checked_sub(self.front_ticket)?].take()
    }

    /// Hands a server to the first waiter, or frees it.
    pub fn release(&mut self) -> Option<T> {
        while let Some(waiter) = self.waiters.pop_front() {
            self.front_ticket += 1;
            if waiter.is_some() {
                return waiter;
            }
        }
        self.free += 1;
        None
    }
}

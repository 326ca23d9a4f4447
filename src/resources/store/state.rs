//! The mutable state of a store, and how it matches items with getters.
//!
//! Invariant: no waiting getter accepts any stored item. So a new item is tested against the getters,
//! a new getter against the items, and no pair twice.

use super::{buffer::Buffer, items::Stored, statistics::Statistics};
use crate::{
    kernel::{Panicked, ProcessId, RecentProcesses, StatisticsContext, Waiter, World},
    measure::Detail,
    sync::{GrantTable, PendingItemPool, Predicate, WaitLine},
};

/// An item and its priority.
type Ranked<T> = (f64, Stored<T>);

pub(super) struct State<T> {
    pub buffer: Buffer<T>,
    /// A take needs [`State::record_take_slow`] if it leaves fewer items than this.
    slow_take_limit: usize,
    pub statistics: Statistics,
    /// The sequence number of the latest item.
    pub arrivals: i64,
    /// What getters have been granted but have not collected.
    pub granted: GrantTable<Result<Ranked<T>, Panicked>>,
    /// Items whose getters were killed first.
    pub returned: Vec<Ranked<T>>,
    pub pending_pool: PendingItemPool<T>,
    /// For finding circular waits: who has lately waited here, let a waiter go on or taken the last item.
    pub consumers: RecentProcesses,
    pub producers: RecentProcesses,
    /// Whether it was filled before the run, as a pool of tools or cards is.
    pub has_initial_items: bool,
}

/// The result of testing an item against the getters.
pub(super) enum Match {
    Getter(u32),
    /// This getter's filter panicked. It is woken to fail, and the item is tested again.
    FilterPanicked(Waiter, u64),
    None,
}

impl<T> State<T> {
    pub fn new(world: &World, capacity: usize, wait_detail: Detail, level_detail: Detail) -> Self {
        Self {
            buffer: Buffer::new(world, capacity, &wait_detail),
            slow_take_limit: 0,
            statistics: Statistics::new(world, level_detail, wait_detail, capacity),
            arrivals: 0,
            granted: GrantTable::default(),
            returned: Vec::new(),
            pending_pool: PendingItemPool::default(),
            consumers: RecentProcesses::default(),
            producers: RecentProcesses::default(),
            has_initial_items: false,
        }
    }

    #[inline(always)]
    pub fn register_item(
        &mut self,
        world: impl StatisticsContext,
        item: T,
        putter: Option<Waiter>,
    ) -> Stored<T> {
        self.arrivals += 1;
        if !world.is_fast() {
            let producer = || putter.map(Waiter::process).or_else(|| world.current_process());
            self.statistics.items.arrivals.track_put(&world, self.arrivals as u64, producer);
        }
        Stored { item, since: world.now(), order: self.arrivals }
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.buffer.items.len() < self.buffer.capacity
    }

    #[inline(always)]
    pub fn insert_item(
        &mut self,
        world: impl StatisticsContext,
        priority: f64,
        item: T,
        putter: Option<Waiter>,
    ) {
        if world.steps() == 0 {
            (self.has_initial_items, self.slow_take_limit) = (true, self.slow_take_limit.max(1));
        }
        let (stored, len) = (self.register_item(world, item, putter), self.buffer.items.len());
        self.buffer.items.push(priority, stored);
        self.statistics.items.level.set(world, len + 1);
    }

    #[inline(always)]
    pub fn record_stay(&mut self, world: impl StatisticsContext, stored: Stored<T>) -> T {
        self.statistics.record_take(world, stored.order, stored.since);
        stored.item
    }

    /// Records that a take has left `len` items.
    #[inline(always)]
    pub fn record_level_after_take(&mut self, world: impl StatisticsContext, len: usize) {
        self.statistics.items.level.set(world, len);
        if len < self.slow_take_limit {
            self.record_take_slow(&world, len);
        }
    }

    #[cold]
    #[inline(never)]
    fn record_take_slow(&mut self, world: &World, len: usize) {
        if self.slow_take_limit == usize::MAX {
            self.update_excess(world);
        }
        if len == 0 && self.has_initial_items {
            self.consumers.add(world.current_process());
        }
    }

    /// Measures the items above the capacity. While there are any, every take comes here.
    #[cold]
    #[inline(never)]
    pub fn update_excess(&mut self, world: &World) {
        let excess = self.buffer.items.len().saturating_sub(self.buffer.capacity);
        self.statistics.set_excess(world, excess);
        self.slow_take_limit = if excess > 0 { usize::MAX } else { usize::from(self.has_initial_items) };
    }

    /// The first getter, if it takes any item and no putter waits.
    #[inline(always)]
    pub fn find_unfiltered_consumer(&self) -> Option<u32> {
        self.buffer.queues.getters.first().filter(|&first| {
            self.buffer.queues.getters[first].is_none() && self.buffer.queues.putters.is_empty()
        })
    }

    pub fn set_capacity(&mut self, world: &World, capacity: usize) {
        self.buffer.capacity = capacity;
        self.statistics.set_capacity(world, capacity);
        self.update_excess(world);
    }

    #[inline(always)]
    pub fn grant_item(
        &mut self,
        world: impl StatisticsContext,
        getter: u32,
        item: Ranked<T>,
    ) -> (Waiter, u64) {
        let receipt = self.granted.insert(Ok(item));
        (self.buffer.dequeue_getter(world, getter), receipt)
    }

    /// Takes the item of the first putter, who is then to be granted.
    pub fn accept_first_put(&mut self, world: &World, ticket: u32) -> (Waiter, f64, Option<T>) {
        let (putter, (priority, pending_item)) = self.buffer.queues.putters.serve(world, ticket);
        (putter, priority, self.pending_pool.take(pending_item))
    }
}

/// The first getter who accepts `item`. A process that waits both ways cannot serve itself.
#[inline]
pub(super) fn find_getter<T>(
    world: &World,
    getters: &mut WaitLine<Option<Predicate<T>>>,
    granted: &mut GrantTable<Result<Ranked<T>, Panicked>>,
    item: &T,
    putter: Option<ProcessId>,
) -> Match {
    let mut next = getters.first();
    while let Some(ticket) = next {
        if Some(getters.waiter(ticket).process()) != putter {
            match getters[ticket].as_ref().map_or(Ok(true), |filter| filter.test(item)) {
                Ok(true) => return Match::Getter(ticket),
                Ok(false) => {}
                Err(panicked) => {
                    return Match::FilterPanicked(
                        getters.serve(world, ticket).0,
                        granted.insert(Err(panicked)),
                    );
                }
            }
        }
        next = getters.next(ticket);
    }
    Match::None
}

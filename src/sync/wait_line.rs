//! A queue of waiters that keeps its own statistics.

use crate::{
    collections::{PriorityList, Rank},
    kernel::{Error, Figures, Leave, StatisticsContext, Waiter, World, fail},
    measure::{Detail, Outcome, QueueStatistics},
    stats::{Summary, TimeSummary},
};

/// From this queue length on, the first waiters have probably been evicted from the CPU cache.
pub(super) const PREFETCH_THRESHOLD: usize = 128;
const NO_TICKET: u32 = u32::MAX;

/// One waiter in a [`WaitLine`].
#[derive(Clone, Copy, Debug)]
pub struct WaitEntry<T> {
    /// The waiting process.
    pub waiter: Waiter,
    /// The time at which the wait began.
    pub since: f64,
    /// Whether the statistics record this wait. Preempted work clears it, since its first wait was recorded.
    pub is_counted: bool,
    /// What the waiter requests.
    pub request: T,
}

/// The queue of a [`Primitive`](crate::Primitive): waiters by priority and then by arrival, each
/// with a `T` that says what it asks for. It keeps the same statistics as the built-in objects,
/// and no operation takes more than O(log n).
///
/// A *ticket* names a waiter for as long as it stands in the line. Index the line with it for the `T`.
#[doc(alias = "WaitQueue")]
pub struct WaitLine<T> {
    line: PriorityList<WaitEntry<T>>,
    arrivals: i64,
    /// Where a scan goes on, or `NO_TICKET`.
    cursor: u32,
    statistics: QueueStatistics,
}

impl<T> WaitLine<T> {
    /// An empty line.
    pub fn new(world: &World) -> Self {
        Self::with_detail(world, Detail::new(), Detail::new())
    }

    /// An empty line that keeps more detail of its waits and of its length.
    pub fn with_detail(world: &World, waits: Detail, length: Detail) -> Self {
        let statistics = QueueStatistics::new(world, waits, length);
        Self { line: PriorityList::default(), arrivals: 0, cursor: NO_TICKET, statistics }
    }

    /// How many wait.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.line.len()
    }

    /// Whether nobody waits.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The ticket of the head.
    #[inline(always)]
    pub fn first(&self) -> Option<u32> {
        self.line.first()
    }

    /// The ticket of the waiter behind this one.
    #[inline(always)]
    pub fn next(&self, ticket: u32) -> Option<u32> {
        self.line.next(ticket)
    }

    /// The waiter with this ticket.
    #[inline(always)]
    pub fn waiter(&self, ticket: u32) -> Waiter {
        self.line[ticket].waiter
    }

    /// All waiters, in order.
    pub fn waiters(&self) -> impl Iterator<Item = Waiter> {
        self.line.iter().map(|(_, entry)| entry.waiter)
    }

    /// Whether a newcomer with this priority would stand at the head.
    #[inline(always)]
    pub fn would_lead(&self, priority: f64) -> bool {
        self.first().is_none_or(|head| priority > self.get_rank(head).get_priority())
    }

    /// Adds a waiter behind all of its priority and above, and gives its ticket.
    #[inline(always)]
    pub fn join(&mut self, world: &World, waiter: Waiter, priority: f64, request: T) -> u32 {
        let rank = Rank::new(priority, self.allocate_sequence_number());
        self.insert(world, rank, WaitEntry { waiter, since: world.now(), is_counted: true, request })
    }

    /// Returns the entry with `ticket`.
    #[inline(always)]
    pub fn get_entry(&self, ticket: u32) -> &WaitEntry<T> {
        &self.line[ticket]
    }

    /// Returns the rank of the entry with `ticket`.
    #[inline(always)]
    pub fn get_rank(&self, ticket: u32) -> Rank {
        self.line.get_rank(ticket)
    }

    /// Moves the entry with `ticket` to `priority`, which must not be NaN. It keeps its ticket and its
    /// order of arrival.
    pub fn set_priority(&mut self, ticket: u32, priority: f64) {
        self.line.set_priority(ticket, priority);
    }

    /// Returns the next number of the sequence 1, 2, 3, ..., by which [`join`](Self::join) orders arrivals.
    #[inline(always)]
    pub fn allocate_sequence_number(&mut self) -> i64 {
        self.arrivals += 1;
        self.arrivals
    }

    /// As [`join`](Self::join), at a `rank` that no other entry has: for a queue discipline such as LIFO.
    #[inline(always)]
    pub fn insert(&mut self, world: impl StatisticsContext, rank: Rank, entry: WaitEntry<T>) -> u32 {
        let ticket = self.line.insert(rank, entry);
        self.statistics.set_length(world, self.len());
        ticket
    }

    /// Takes out a waiter who is being served. Pass it on to [`World::grant`].
    #[inline(always)]
    pub fn serve(&mut self, world: &World, ticket: u32) -> (Waiter, T) {
        self.remove_entry(world, ticket, Outcome::Served)
    }

    /// Takes out a waiter who goes unserved: for [`Primitive::withdraw`](crate::Primitive::withdraw).
    #[inline]
    #[doc(alias = "withdraw")]
    pub fn leave(&mut self, world: &World, ticket: u32, why: Leave) -> T {
        self.remove_entry(world, ticket, Outcome::Left(why)).1
    }

    /// As [`serve`](Self::serve), for the head if there is one.
    #[inline(always)]
    pub(crate) fn serve_first(&mut self, world: &World) -> Option<(Waiter, T)> {
        Some(self.serve(world, self.first()?))
    }

    /// As [`serve`](Self::serve), in any [`StatisticsContext`].
    #[inline(always)]
    pub fn dequeue(&mut self, world: impl StatisticsContext, ticket: u32) -> (Waiter, T) {
        self.remove_entry(world, ticket, Outcome::Served)
    }

    #[inline(always)]
    fn remove_entry(&mut self, world: impl StatisticsContext, ticket: u32, outcome: Outcome) -> (Waiter, T) {
        if self.cursor == ticket {
            std::hint::cold_path();
            self.cursor = self.next(ticket).unwrap_or(NO_TICKET);
        }
        // The waiter is read last, so that it need not be kept across the calls that are rarely made.
        let WaitEntry { waiter, since, is_counted, .. } = &self.line[ticket];
        if *is_counted {
            self.statistics.record_wait(world, waiter, *since, outcome);
        }
        self.statistics.set_length(world, self.len() - 1);
        if self.len() > PREFETCH_THRESHOLD {
            self.prefetch_behind(&world, ticket);
        }
        let WaitEntry { waiter, request, .. } = self.line.remove(ticket);
        (waiter, request)
    }

    #[cold]
    #[inline(never)]
    fn prefetch_behind(&self, world: &World, ticket: u32) {
        if let Some((next, after)) = self.next(ticket).and_then(|next| Some((next, self.next(next)?)))
            && self.first() == Some(ticket)
        {
            world.prefetch_waiters(self.waiter(next), self.waiter(after));
        }
    }

    /// Records that the running process was served without waiting.
    #[inline(always)]
    pub fn served_at_once(&mut self, world: &World) {
        self.record_immediate_service(world);
    }

    /// As [`served_at_once`](Self::served_at_once), in any [`StatisticsContext`].
    #[inline(always)]
    pub fn record_immediate_service(&mut self, world: impl StatisticsContext) {
        self.statistics.record_immediate(world, Outcome::ServedAtOnce);
    }

    /// Records that the running process was not let into the line.
    pub fn balked(&mut self, world: &World) {
        self.statistics.record_immediate(world, Outcome::Balked);
    }

    /// Starts a scan at the head. Unlike a ticket, a scan stays valid while waiters leave.
    #[inline(always)]
    #[doc(alias = "reset_cursor")]
    pub fn start_scan(&mut self) {
        self.cursor = self.first().unwrap_or(NO_TICKET);
    }

    /// The next ticket of the scan.
    #[inline(always)]
    pub fn scan(&mut self) -> Option<u32> {
        let ticket = Some(self.cursor).filter(|&ticket| ticket != NO_TICKET)?;
        self.cursor = self.next(ticket).unwrap_or(NO_TICKET);
        Some(ticket)
    }

    /// The waits of those who were served.
    pub fn waits(&self) -> Summary {
        self.statistics.summarize_waits()
    }

    /// The length over time.
    pub fn lengths(&self, world: &World) -> TimeSummary {
        self.statistics.summarize_lengths(world)
    }

    /// Adds the statistics to a report, under `group` unless that is empty.
    pub fn report(&self, world: &World, figures: &mut Figures, group: &str) {
        self.report_with_headline(world, figures, group, true);
    }

    /// As [`report`](Self::report). Unless `is_headline`, short tables of results omit the statistics.
    pub fn report_with_headline(&self, world: &World, figures: &mut Figures, group: &str, is_headline: bool) {
        let counted = self.line.iter().filter(|(_, entry)| entry.is_counted);
        let unfinished = counted.map(|(_, entry)| (entry.waiter.process(), entry.since));
        self.statistics.report(world, figures, group, is_headline, unfinished);
    }

    /// Drops the statistics: for [`Primitive::restart_statistics`](crate::Primitive::restart_statistics).
    pub fn restart_statistics(&mut self, world: &World) {
        self.statistics.restart(world);
    }
}

impl<T> std::ops::Index<u32> for WaitLine<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, ticket: u32) -> &T {
        &self.line[ticket].request
    }
}

impl<T> std::ops::IndexMut<u32> for WaitLine<T> {
    #[inline(always)]
    fn index_mut(&mut self, ticket: u32) -> &mut T {
        &mut self.line[ticket].request
    }
}

/// Converts a priority that a model passed.
///
/// # Panics
/// If `priority` is NaN.
#[inline(always)]
#[track_caller]
pub fn check_priority(priority: impl Into<f64>) -> f64 {
    let priority = priority.into();
    if priority.is_nan() {
        fail(Error::invalid("a priority", "a number", priority));
    }
    priority
}

/// Implements the queue methods of `Primitive` for an object whose only queue is the `RefCell<WaitLine<_>>`
/// in `$field`, and that no process holds.
macro_rules! forward_to_wait_line {
    ($field:ident, is_headline: $is_headline:literal) => {
        fn never_deadlocks(&self) -> bool {
            true
        }

        fn withdraw(&self, world: &$crate::kernel::World, ticket: u32, why: $crate::kernel::Leave) {
            self.$field.borrow_mut().leave(world, ticket, why);
        }

        fn waiters(&self) -> Vec<$crate::kernel::Waiter> {
            self.$field.borrow().waiters().collect()
        }

        fn report(&self, world: &$crate::kernel::World, figures: &mut $crate::kernel::Figures) {
            self.$field.borrow().report_with_headline(world, figures, "", $is_headline);
        }

        fn restart_statistics(&self, world: &$crate::kernel::World) {
            self.$field.borrow_mut().restart_statistics(world);
        }
    };
}

pub(super) use forward_to_wait_line;

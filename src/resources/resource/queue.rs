//! The queue of a resource: its requests in order of service, joint claims among them.

use std::{cell::Cell, rc::Rc};

use slotmap::{DefaultKey, SlotMap};

use super::{lookahead::Lookahead, policy::Order};
use crate::{
    collections::Rank,
    kernel::{Figures, Leave, ObjectId, ProcessId, StatisticsContext, Waiter, World},
    measure::Detail,
    stats::{Summary, TimeSummary},
    sync::{WaitEntry, WaitLine},
};

/// What starts when a request is served.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Acquire,
    Serve,
    /// Preempted work, by the index of its service.
    Resume(u32),
    /// A part of a joint claim, by its key among the queue's joint claims.
    Joint(DefaultKey),
}

#[derive(Clone, Copy)]
pub(super) struct UnitRequest {
    pub units: usize,
    pub purpose: Purpose,
}

/// A waiting joint claim, shared by the queues of its resources.
pub(super) struct JointRequest {
    pub parts: Vec<JointPart>,
    pub lookahead: Lookahead,
}

pub(super) struct JointPart {
    pub resource: ObjectId,
    /// Its ticket in that resource's queue and, once granted, its server.
    pub index: Cell<u32>,
}

/// A view of one queued request.
#[derive(Clone, Copy)]
pub(super) struct QueueEntry<'q> {
    pub ticket: u32,
    pub waiter: Waiter,
    pub process: ProcessId,
    pub units: usize,
    pub rank: Rank,
    pub since: f64,
    pub purpose: Purpose,
    pub joint_claim: Option<&'q Rc<JointRequest>>,
}

pub(super) struct UnitQueue {
    line: WaitLine<UnitRequest>,
    joint_claims: SlotMap<DefaultKey, Rc<JointRequest>>,
    order: Order,
    limit: usize,
}

impl UnitQueue {
    pub fn new(
        world: &World,
        order: Order,
        limit: usize,
        wait_detail: Detail,
        length_detail: Detail,
    ) -> Self {
        let line = WaitLine::with_detail(world, wait_detail, length_detail);
        Self { line, joint_claims: SlotMap::new(), order, limit }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.line.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.line.is_empty()
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len() >= self.limit
    }

    #[inline(always)]
    pub fn has_joint_claims(&self) -> bool {
        !self.joint_claims.is_empty()
    }

    #[inline(always)]
    pub fn get_order(&self) -> Order {
        self.order
    }

    #[inline(always)]
    pub fn first(&self) -> Option<u32> {
        self.line.first()
    }

    #[inline(always)]
    pub fn next(&self, ticket: u32) -> Option<u32> {
        self.line.next(ticket)
    }

    #[inline(always)]
    pub fn get_request(&self, ticket: u32) -> UnitRequest {
        self.line[ticket]
    }

    #[inline(always)]
    pub fn get_rank(&self, ticket: u32) -> Rank {
        self.line.get_rank(ticket)
    }

    #[inline(always)]
    pub fn get_priority(&self, ticket: u32) -> f64 {
        self.get_rank(ticket).get_priority()
    }

    #[inline]
    pub fn get(&self, ticket: u32) -> QueueEntry<'_> {
        let WaitEntry { waiter, since, request: UnitRequest { units, purpose }, .. } =
            *self.line.get_entry(ticket);
        let joint_claim = match purpose {
            Purpose::Joint(key) => Some(&self.joint_claims[key]),
            _ => None,
        };
        let (process, rank) = (waiter.process(), self.line.get_rank(ticket));
        QueueEntry { ticket, waiter, process, units, rank, since, purpose, joint_claim }
    }

    pub fn iter(&self) -> impl Iterator<Item = QueueEntry<'_>> + Clone {
        std::iter::successors(self.first(), |&ticket| self.next(ticket)).map(|ticket| self.get(ticket))
    }

    pub fn iter_before(&self, rank: Rank) -> impl Iterator<Item = QueueEntry<'_>> {
        self.iter().take_while(move |entry| entry.rank < rank)
    }

    /// Whether the request with `ticket` blocks all that are behind it.
    pub fn is_blocking(&self, ticket: u32) -> bool {
        self.order != Order::FirstFit && !matches!(self.line[ticket].purpose, Purpose::Joint(_))
    }

    /// Whether a request at `rank` is blocked, in a queue without joint claims.
    #[inline(always)]
    pub fn is_blocked(&self, rank: Rank) -> bool {
        self.order != Order::FirstFit && self.first().is_some_and(|head| self.line.get_rank(head) < rank)
    }

    /// The requests that block one at `rank`.
    pub fn iter_blocking_before(&self, rank: Rank) -> impl Iterator<Item = QueueEntry<'_>> {
        let may_block = self.order != Order::FirstFit && self.len() > self.joint_claims.len();
        self.iter_before(rank).take_while(move |_| may_block).filter(|entry| entry.joint_claim.is_none())
    }

    /// The rank that a new request with `priority` would get.
    #[inline(always)]
    pub fn get_arrival_rank(&self, priority: f64) -> Rank {
        Rank::new(priority, if self.order == Order::Lifo { i64::MIN / 2 } else { i64::MAX })
    }

    /// Adds a new request and returns its ticket, or records a balk if the queue is full.
    #[inline(always)]
    pub fn enqueue(
        &mut self,
        world: impl StatisticsContext,
        waiter: Waiter,
        priority: f64,
        request: UnitRequest,
    ) -> Option<u32> {
        if self.is_full() {
            std::hint::cold_path();
            self.line.balked(&world);
            return None;
        }
        let order = self.line.allocate_sequence_number();
        let rank = Rank::new(priority, if self.order == Order::Lifo { -order } else { order });
        Some(self.line.insert(
            world,
            rank,
            WaitEntry { waiter, since: world.now(), is_counted: true, request },
        ))
    }

    /// As [`enqueue`](Self::enqueue), for a part of `claim`.
    pub fn enqueue_joint(
        &mut self,
        world: &World,
        waiter: Waiter,
        priority: f64,
        units: usize,
        claim: &Rc<JointRequest>,
    ) -> Option<u32> {
        let key = self.joint_claims.insert(claim.clone());
        let ticket =
            self.enqueue(world, waiter, priority, UnitRequest { units, purpose: Purpose::Joint(key) });
        if ticket.is_none() {
            self.joint_claims.remove(key);
        }
        ticket
    }

    /// Adds preempted work, whatever the limit. It ranks before every arrival of its `priority`, and
    /// among its like by `first_start`. Its wait is not recorded again.
    pub fn enqueue_preempted(
        &mut self,
        world: &World,
        waiter: Waiter,
        priority: f64,
        first_start: i64,
        request: UnitRequest,
    ) -> u32 {
        let entry = WaitEntry { waiter, since: world.now(), is_counted: false, request };
        self.line.insert(world, Rank::new(priority, i64::MIN + first_start), entry)
    }

    /// Removes a request that is being served, and returns its waiter and the start of its wait.
    /// For a part of a joint claim, [`detach_joint_claim`](Self::detach_joint_claim) comes first.
    #[inline(always)]
    pub fn dequeue(&mut self, world: impl StatisticsContext, ticket: u32) -> (Waiter, f64) {
        let since = self.line.get_entry(ticket).since;
        (self.line.dequeue(world, ticket).0, since)
    }

    /// Removes a request that goes unserved.
    #[inline]
    pub fn withdraw(&mut self, world: &World, ticket: u32, why: Leave) {
        self.detach_joint_claim(ticket);
        self.line.leave(world, ticket, why);
    }

    /// Drops the joint claim of a request that is about to be removed, if it has one.
    #[inline]
    pub fn detach_joint_claim(&mut self, ticket: u32) {
        if let Purpose::Joint(key) = self.line[ticket].purpose {
            self.joint_claims.remove(key);
        }
    }

    pub fn set_priority(&mut self, ticket: u32, priority: f64) {
        self.line.set_priority(ticket, priority);
    }

    /// Records a request of the running process that was served without a wait.
    #[inline(always)]
    pub fn record_immediate_start(&mut self, world: impl StatisticsContext) {
        self.line.record_immediate_service(world);
    }

    pub fn summarize_waits(&self) -> Summary {
        self.line.waits()
    }

    pub fn summarize_lengths(&self, world: &World) -> TimeSummary {
        self.line.lengths(world)
    }

    pub fn report(&self, world: &World, figures: &mut Figures, is_headline: bool) {
        self.line.report_with_headline(world, figures, "", is_headline);
    }

    pub fn restart_statistics(&mut self, world: &World) {
        self.line.restart_statistics(world);
    }
}

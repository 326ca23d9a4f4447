//! The state of a container, and how it serves its waiters.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

use super::{
    level::CompensatedLevel,
    request::{AmountRequest, Direction},
};
use crate::{
    kernel::{
        Figure, Figures, Key, Leave, Metadata, Payload, Primitive, RecentProcesses, Role, Suppliers, Waiter,
        Want, World,
    },
    measure::{Detail, compute_ratio},
    resources::buffer_queues::BufferQueues,
    sync::{Side, WaitLine},
};

pub(super) struct ContainerObject {
    key: Key<Self>,
    pub state: RefCell<State>,
}

pub(super) struct State {
    pub level: CompensatedLevel,
    pub queues: BufferQueues<AmountRequest, AmountRequest>,
    /// The amounts moved inside the window, by direction.
    moved: [f64; 2],
    /// The processes that recently waited or unblocked a waiter, by direction.
    pub users: [RecentProcesses; 2],
    /// Whether it starts full, and so may be a pool whose amounts are held and returned.
    pub is_pool: bool,
}

impl State {
    #[inline(always)]
    pub fn get_queue(&self, direction: Direction) -> &WaitLine<AmountRequest> {
        if direction == Direction::Get { &self.queues.getters } else { &self.queues.putters }
    }

    #[inline(always)]
    pub fn get_queue_mut(&mut self, direction: Direction) -> &mut WaitLine<AmountRequest> {
        if direction == Direction::Get { &mut self.queues.getters } else { &mut self.queues.putters }
    }

    #[inline(always)]
    fn find_grantable_head(&self, direction: Direction) -> Option<(u32, Direction, f64)> {
        let line = self.get_queue(direction);
        let head = line.first()?;
        Some((head, direction, self.level.compute_grantable(AmountRequest { direction, ..line[head] })?))
    }

    #[inline]
    pub fn transfer(&mut self, world: &World, direction: Direction, amount: f64) {
        self.level.add(world, if direction == Direction::Get { -amount } else { amount });
        if world.counts_for(|| None, world.now()) {
            self.moved[direction as usize] += amount;
        }
    }
}

fn decode_ticket(ticket: u32) -> (Direction, u32) {
    match Side::decode(ticket) {
        Side::Get(ticket) => (Direction::Get, ticket),
        Side::Put(ticket) => (Direction::Put, ticket),
    }
}

impl ContainerObject {
    pub fn new(world: &World, key: Key<Self>, level: CompensatedLevel, wait_detail: &Detail) -> Self {
        let queues = BufferQueues::new(world, wait_detail);
        let is_pool = level.capacity > 0.0 && level.gauge.get_value() == level.capacity;
        Self {
            key,
            state: State { is_pool, level, queues, moved: [0.0; 2], users: Default::default() }.into(),
        }
    }

    /// The receipt is the amount, which is negative for a put.
    fn serve_next(&self, world: &World) -> Option<(Waiter, u64)> {
        let state = &mut *self.state.borrow_mut();
        let (ticket, direction, amount) = state
            .find_grantable_head(Direction::Get)
            .or_else(|| state.find_grantable_head(Direction::Put))?;
        let (waiter, _) = state.get_queue_mut(direction).serve(world, ticket);
        state.transfer(world, direction, amount);
        // An amount is no item: a worker that is fed through a container has no arrival time.
        if direction == Direction::Get && !state.is_pool {
            world.track_signal(waiter.process());
        }
        world.note_transfer(
            self.key,
            || Some(waiter.process()),
            || (direction.get_event_kind(), Payload::Amount(amount)),
        );
        Some((waiter, if direction == Direction::Get { amount } else { -amount }.to_bits()))
    }
}

impl Primitive for ContainerObject {
    fn kind(&self) -> &'static str {
        "container"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Buffer)
    }

    fn never_deadlocks(&self) -> bool {
        true
    }

    fn look(&self, world: &World) {
        while let Some((waiter, receipt)) = self.serve_next(world) {
            world.grant(waiter, receipt);
        }
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        let (direction, ticket) = decode_ticket(ticket);
        self.state.borrow_mut().get_queue_mut(direction).leave(world, ticket, why);
    }

    fn give_back(&self, world: &World, receipt: u64) {
        let amount = f64::from_bits(receipt);
        if amount > 0.0 {
            self.state.borrow_mut().transfer(world, Direction::Get, -amount);
        }
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.state.borrow().queues.list_waiters()
    }

    fn want(&self, ticket: u32) -> Want {
        let (direction, ticket) = decode_ticket(ticket);
        let amount = self.state.borrow().get_queue(direction)[ticket].amount;
        if direction == Direction::Get { Want::Amount(amount) } else { Want::RoomFor(amount) }
    }

    fn find_suppliers(&self, _: &World, want: &Want) -> Option<Suppliers> {
        let (state, is_put) = (self.state.borrow(), matches!(want, Want::RoomFor(_)));
        let other_side = if is_put { Direction::Get } else { Direction::Put };
        let waiting = state.get_queue(other_side).waiters().map(Waiter::process);
        let mut processes: Vec<_> = waiting.chain(state.users[other_side as usize].iter()).collect();
        if !is_put && state.is_pool {
            // Whoever has taken from a pool, and does not wait at it, may hold part of it.
            let getters: FxHashSet<_> = state.queues.getters.waiters().map(Waiter::process).collect();
            processes.extend(state.users[Direction::Get as usize].iter());
            processes.retain(|process| !getters.contains(process));
        }
        Some(Suppliers { processes, is_obstruction: is_put || state.is_pool })
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        let State { level, queues, .. } = &*self.state.borrow();
        queues.get_status(level.gauge.get_value(), level.capacity.is_finite().then_some(level.capacity))
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        let state = self.state.borrow();
        let (levels, [taken, added]) = (state.level.gauge.integrate(world).summary, state.moved);
        state.level.gauge.integrate(world).report(figures, "level".into(), true);
        figures.add("taken", Figure::Value(Some(taken)));
        figures.add("added", Figure::Value(Some(added)));
        figures.add("throughput", Figure::Value(compute_ratio(taken, levels.duration())));
        if state.level.capacity.is_finite() {
            figures.add(
                "utilisation",
                Figure::Value(levels.mean().and_then(|mean| compute_ratio(mean, state.level.capacity))),
            );
        }
        state.queues.report(world, figures, state.level.capacity.is_finite());
    }

    fn restart_statistics(&self, world: &World) {
        let state = &mut *self.state.borrow_mut();
        state.level.gauge.restart(world);
        state.moved = [0.0; 2];
        state.queues.restart_statistics(world);
    }
}

//! A store as the kernel sees it: serving waiters, and ending their waits.

use std::{cell::RefCell, mem::DropGuard};

use super::{
    state::{Match, State, find_getter},
    statistics::UNBOUNDED,
    suppliers::find_suppliers,
};
use crate::{
    kernel::{
        Figures, Happening, Key, Leave, Metadata, Payload, Primitive, Role, Suppliers, Waiter, Want, World,
    },
    measure::summarize_ages,
    resources::buffer_queues::BufferQueues,
    sync::{EMPTY_RECEIPT, Side, check_priority},
};

pub(super) type PriorityOf<T> = Box<dyn Fn(&T) -> f64>;

pub(super) struct StoreObject<T> {
    pub key: Key<Self>,
    pub priority_of: Option<PriorityOf<T>>,
    pub state: RefCell<State<T>>,
    deferred: RefCell<Vec<DeferredCall>>,
}

/// A wait that was ended from inside a filter or an inspection, while the state was borrowed.
enum DeferredCall {
    Withdraw(u32, Leave),
    GiveBack(u64),
}

impl<T: 'static> StoreObject<T> {
    pub fn new(
        world: &World,
        key: Key<Self>,
        state: State<T>,
        priority_of: Option<PriorityOf<T>>,
        items: Vec<T>,
    ) -> Self {
        let store = Self { key, priority_of, state: state.into(), deferred: RefCell::default() };
        for item in items {
            let priority = store.compute_priority(&item, None);
            store.state.borrow_mut().insert_item(world, priority, item, None);
        }
        store
    }

    #[inline(always)]
    #[track_caller]
    pub fn compute_priority(&self, item: &T, given: Option<f64>) -> f64 {
        match (given, &self.priority_of) {
            (None, Some(priority_of)) => check_priority(priority_of(item)),
            _ => given.unwrap_or(0.0),
        }
    }

    /// Runs `work`, which passes items to the model, and then runs the calls that were deferred meanwhile.
    pub fn with_callback<R>(&self, world: &World, work: impl FnOnce() -> R) -> R {
        let _guard = DropGuard::new((), |()| {
            if !self.deferred.borrow().is_empty() {
                world.settle(self);
            }
        });
        work()
    }

    #[cold]
    fn run_deferred_calls(&self, world: &World) {
        for deferred in self.deferred.take() {
            match deferred {
                DeferredCall::Withdraw(ticket, why) => self.withdraw(world, ticket, why),
                DeferredCall::GiveBack(receipt) => self.give_back(world, receipt),
            }
        }
    }

    #[cold]
    #[inline(never)]
    pub fn admit_putters(&self, world: &World) {
        world.settle(self);
    }

    /// Delivers or stores one returned or offered item, and returns the waiters to grant.
    fn advance(&self, world: &World) -> Option<[Option<(Waiter, u64)>; 2]> {
        let state = &mut *self.state.try_borrow_mut().ok()?;
        if let Some((priority, stored)) = state.returned.pop() {
            return Some(
                match find_getter(
                    world,
                    &mut state.buffer.queues.getters,
                    &mut state.granted,
                    &stored.item,
                    None,
                ) {
                    Match::Getter(getter) => {
                        [Some(state.grant_item(world, getter, (priority, stored))), None]
                    }
                    Match::FilterPanicked(getter, receipt) => {
                        state.returned.push((priority, stored));
                        [Some((getter, receipt)), None]
                    }
                    Match::None => {
                        state.buffer.items.insert(priority, stored);
                        state.statistics.items.level.set(world, state.buffer.items.len());
                        state.update_excess(world);
                        [None, None]
                    }
                },
            );
        }
        let ticket = state.buffer.queues.putters.first()?;
        let putter = Some(state.buffer.queues.putters.waiter(ticket).process());
        let BufferQueues { getters, putters } = &mut state.buffer.queues;
        let found = putters[ticket]
            .1
            .inspect(|item| find_getter(world, getters, &mut state.granted, item, putter))?;
        let getter = match found {
            Match::FilterPanicked(getter, receipt) => return Some([Some((getter, receipt)), None]),
            Match::Getter(getter) => Some(getter),
            Match::None if state.has_room() => None,
            Match::None => return None,
        };
        let (putter, priority, item) = state.accept_first_put(world, ticket);
        let got = match getter {
            Some(getter) => {
                let stored = state.register_item(world, item?, Some(putter));
                Some(state.grant_item(world, getter, (priority, stored)))
            }
            None => {
                state.insert_item(world, priority, item?, Some(putter));
                None
            }
        };
        world.note_transfer(
            self.key,
            || Some(putter.process()),
            || (Happening::Put, Payload::Item(state.arrivals as u64)),
        );
        Some([Some((putter, EMPTY_RECEIPT)), got])
    }
}

impl<T: 'static> Primitive for StoreObject<T> {
    fn kind(&self) -> &'static str {
        "store"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Buffer)
    }

    fn never_deadlocks(&self) -> bool {
        true
    }

    fn look(&self, world: &World) {
        if !self.deferred.borrow().is_empty() {
            self.run_deferred_calls(world);
        }
        while let Some(grants) = self.advance(world) {
            grants.into_iter().flatten().for_each(|(waiter, receipt)| world.grant(waiter, receipt));
        }
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        let Ok(mut state) = self.state.try_borrow_mut() else {
            return self.deferred.borrow_mut().push(DeferredCall::Withdraw(ticket, why));
        };
        let state = &mut *state;
        match Side::decode(ticket) {
            Side::Get(ticket) => drop(state.buffer.queues.getters.leave(world, ticket, why)),
            Side::Put(ticket) => {
                state.pending_pool.close(state.buffer.queues.putters.leave(world, ticket, why).1)
            }
        }
    }

    fn give_back(&self, _: &World, receipt: u64) {
        let Ok(mut state) = self.state.try_borrow_mut() else {
            return self.deferred.borrow_mut().push(DeferredCall::GiveBack(receipt));
        };
        let state = &mut *state;
        if receipt != EMPTY_RECEIPT {
            state.returned.extend(state.granted.remove(receipt).ok());
        }
    }

    fn waiters(&self) -> Vec<Waiter> {
        let state = self.state.borrow();
        state.buffer.queues.list_waiters()
    }

    fn want(&self, ticket: u32) -> Want {
        match Side::decode(ticket) {
            Side::Get(ticket) => {
                Want::Item { filtered: self.state.borrow().buffer.queues.getters[ticket].is_some() }
            }
            Side::Put(_) => Want::Room,
        }
    }

    fn find_suppliers(&self, _: &World, want: &Want) -> Option<Suppliers> {
        Some(find_suppliers(&self.state.borrow(), want))
    }

    fn in_use(&self) -> Option<&'static str> {
        self.state.try_borrow_mut().is_err().then_some("it is being inspected")
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        let buffer = &self.state.borrow().buffer;
        let capacity = (buffer.capacity != UNBOUNDED).then_some(buffer.capacity as f64);
        buffer.queues.get_status(buffer.items.len() as f64, capacity)
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        let state = self.state.borrow();
        let ages = summarize_ages(world, state.buffer.items.iter().map(|stored| stored.since));
        state.statistics.report(world, figures, ages);
        state.buffer.queues.report(world, figures, state.buffer.capacity != UNBOUNDED);
    }

    fn restart_statistics(&self, world: &World) {
        let state = &mut *self.state.borrow_mut();
        state.statistics.restart(world);
        state.buffer.queues.restart_statistics(world);
    }
}

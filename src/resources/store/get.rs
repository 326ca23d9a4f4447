//! Taking an item from a store: the fast path, filters and blocking.

use std::hint::cold_path;

use super::{buffer::Buffer, items::Stored, object::StoreObject, state::State, statistics::UNBOUNDED};
use crate::{
    kernel::{Happening, Payload, StatisticsContext, Waiter, World, with_borrow_mut, with_context},
    sync::{EMPTY_RECEIPT, Predicate, Side},
};

impl<T: 'static> StoreObject<T> {
    /// Takes the first item, if no put is blocked, no item has a priority and the fast context applies.
    #[inline(always)]
    pub fn get_fast(&self, world: &World) -> Option<T> {
        with_borrow_mut(
            &self.state,
            #[inline(always)]
            |state| {
                let Some(world) = world.get_fast_context().filter(|_| state.buffer.queues.putters.is_empty())
                else {
                    cold_path();
                    return None;
                };
                let stored = state.buffer.pop_fifo()?;
                state.record_level_after_take(world, state.buffer.items.fifo_len());
                Some(self.record_get(world, state, stored))
            },
        )
    }

    #[inline]
    pub fn get(&self, world: &World) -> Option<T> {
        let mut state = self.state.borrow_mut();
        let is_empty = state.buffer.items.len() + state.buffer.queues.putters.len() == 0;
        if is_empty {
            state.statistics.items.arrivals.track_miss(world, false);
        }
        drop(state);
        if is_empty { None } else { self.get_first(world) }
    }

    #[inline(always)]
    pub fn try_get(&self, world: &World) -> Option<T> {
        self.get_fast(world).or_else(|| self.get(world))
    }

    #[inline(never)]
    fn get_first(&self, world: &World) -> Option<T> {
        with_context!(world => self.take(world, Buffer::pop_first, &|_| true))
    }

    pub fn get_where(&self, world: &World, filter: &dyn Fn(&T) -> bool) -> Option<T> {
        self.with_callback(world, || self.take(world, |buffer| buffer.take_first(filter), filter))
    }

    #[inline(always)]
    fn take(
        &self,
        world: impl StatisticsContext,
        choose: impl FnOnce(&mut Buffer<T>) -> Option<Stored<T>>,
        filter: &dyn Fn(&T) -> bool,
    ) -> Option<T> {
        let mut state = self.state.borrow_mut();
        let has_putters = !state.buffer.queues.putters.is_empty();
        if has_putters {
            state.consumers.add(world.current_process());
        }
        let Some(stored) = choose(&mut state.buffer) else {
            cold_path();
            state.statistics.items.arrivals.track_miss(&world, false);
            drop(state);
            return if has_putters { self.take_from_putter(&world, filter) } else { None };
        };
        let len = state.buffer.items.len();
        state.record_level_after_take(world, len);
        let item = self.record_get(world, &mut state, stored);
        drop(state);
        if has_putters {
            self.admit_putters(&world);
        }
        Some(item)
    }

    #[inline(always)]
    fn record_get(&self, world: impl StatisticsContext, state: &mut State<T>, stored: Stored<T>) -> T {
        state.buffer.record_immediate_get(world);
        world.note_transfer(
            self.key,
            || world.current_process(),
            || (Happening::Got, Payload::Item(stored.order as u64)),
        );
        state.record_stay(world, stored)
    }

    /// Takes straight from the first putter, for whom there is no room.
    #[inline(never)]
    fn take_from_putter(&self, world: &World, filter: &dyn Fn(&T) -> bool) -> Option<T> {
        let mut state = self.state.borrow_mut();
        let ticket = state
            .buffer
            .queues
            .putters
            .first()
            .filter(|&ticket| state.buffer.queues.putters[ticket].1.inspect(filter) == Some(true))?;
        let (putter, _, item) = state.accept_first_put(world, ticket);
        let stored = state.register_item(world, item?, Some(putter));
        world.note_transfer(
            self.key,
            || Some(putter.process()),
            || (Happening::Put, Payload::Item(state.arrivals as u64)),
        );
        let item = self.record_get(world, &mut state, stored);
        drop(state);
        world.grant(putter, EMPTY_RECEIPT);
        world.settle(self);
        Some(item)
    }

    #[inline(always)]
    pub fn enlist_getter(
        &self,
        world: &World,
        waiter: Waiter,
        priority: f64,
        filter: Option<Predicate<T>>,
    ) -> u32 {
        with_borrow_mut(
            &self.state,
            #[inline(always)]
            |state| {
                state.statistics.items.arrivals.track_miss(world, true);
                if state.buffer.capacity != UNBOUNDED {
                    state.consumers.add(Some(waiter.process()));
                }
                Side::Get(state.buffer.queues.getters.join(world, waiter, priority, filter)).encode()
            },
        )
    }

    #[inline]
    pub fn collect(&self, world: &World, receipt: u64) -> T {
        let mut state = self.state.borrow_mut();
        match state.granted.remove(receipt) {
            Ok((_, stored)) => {
                world.note_transfer(
                    self.key,
                    || world.current_process(),
                    || (Happening::Got, Payload::Item(stored.order as u64)),
                );
                state.record_stay(world, stored)
            }
            Err(panicked) => panicked.resume(),
        }
    }
}

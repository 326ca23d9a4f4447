//! Putting an item into a store: the fast path, direct hand-over and blocking.

use std::hint::cold_path;

use super::{
    object::StoreObject,
    state::{Match, State, find_getter},
};
use crate::{
    kernel::{Happening, Payload, StatisticsContext, Waiter, World, with_borrow_mut},
    sync::{Offered, Side},
};

impl<T: 'static> StoreObject<T> {
    #[inline(always)]
    #[track_caller]
    pub fn put(&self, world: &World, item: T, priority: Option<f64>) -> Result<(), T> {
        // Borrowed here, so that a put inside a filter is reported at the model's line.
        let rejected = with_borrow_mut(
            &self.state,
            #[inline(always)]
            |state| {
                let fits = priority.is_none() && state.buffer.allows_fast_put();
                let Some(world) = world.get_fast_context().filter(|_| fits) else { return Some(item) };
                let stored = state.register_item(world, item, None);
                let len = state.buffer.push_fifo(stored);
                state.statistics.items.level.set(world, len);
                self.record_put(world, state);
                None
            },
        );
        let Some(item) = rejected else { return Ok(()) };
        cold_path();
        self.put_slow(world, item, priority)
    }

    #[inline(never)]
    #[track_caller]
    fn put_slow(&self, world: &World, item: T, priority: Option<f64>) -> Result<(), T> {
        let priority = self.compute_priority(&item, priority);
        let getter = with_borrow_mut(&self.state, |state| state.find_unfiltered_consumer());
        match (getter, world.get_fast_context()) {
            (Some(getter), Some(world)) => {
                let (getter, receipt) = with_borrow_mut(&self.state, |state| {
                    let granted = self.put_to_getter(world, state, getter, item, priority);
                    self.update_fast_path(state);
                    granted
                });
                world.grant(getter, receipt);
                world.work_off();
                Ok(())
            }
            _ => self.put_among_waiters(world, item, priority),
        }
    }

    #[inline(always)]
    fn put_to_getter(
        &self,
        world: impl StatisticsContext,
        state: &mut State<T>,
        getter: u32,
        item: T,
        priority: f64,
    ) -> (Waiter, u64) {
        let stored = state.register_item(world, item, None);
        state.producers.add(world.current_process());
        let granted = state.grant_item(world, getter, (priority, stored));
        self.record_put(world, state);
        granted
    }

    /// A store that computes priorities has no fast path for puts.
    #[inline(always)]
    fn update_fast_path(&self, state: &mut State<T>) {
        if self.priority_of.is_none() {
            state.buffer.enable_fast_put();
        }
    }

    #[inline(always)]
    fn record_put(&self, world: impl StatisticsContext, state: &mut State<T>) {
        state.buffer.record_immediate_put(world);
        world.note_transfer(
            self.key,
            || world.current_process(),
            || (Happening::Put, Payload::Item(state.arrivals as u64)),
        );
    }

    #[inline(never)]
    fn put_among_waiters(&self, world: &World, item: T, priority: f64) -> Result<(), T> {
        let mut guard = self.state.borrow_mut();
        let (result, getter) = loop {
            let state = &mut *guard;
            if !state.buffer.queues.putters.would_lead(priority) {
                break (Err(item), None);
            }
            match find_getter(world, &mut state.buffer.queues.getters, &mut state.granted, &item, None) {
                Match::Getter(getter) => {
                    break (Ok(()), Some(self.put_to_getter(world, state, getter, item, priority)));
                }
                Match::FilterPanicked(getter, receipt) => {
                    drop(guard);
                    world.grant(getter, receipt);
                    guard = self.state.borrow_mut();
                }
                Match::None if state.has_room() => {
                    state.insert_item(world, priority, item, None);
                    self.record_put(world, state);
                    break (Ok(()), None);
                }
                Match::None => break (Err(item), None),
            }
        };
        let has_putters = !guard.buffer.queues.putters.is_empty();
        self.update_fast_path(&mut guard);
        drop(guard);
        if let Some((getter, receipt)) = getter {
            world.grant(getter, receipt);
        }
        if has_putters {
            self.admit_putters(world)
        } else {
            world.work_off()
        }
        result
    }

    pub fn enlist_putter(
        &self,
        world: &World,
        waiter: Waiter,
        priority: Option<f64>,
        item: &mut Offered<T>,
    ) -> u32 {
        let state = &mut *self.state.borrow_mut();

        state.producers.add(Some(waiter.process()));
        let pending_item = item.share(&mut state.pending_pool);
        let item_priority =
            pending_item.inspect(|item| self.compute_priority(item, priority)).unwrap_or_default();
        Side::Put(state.buffer.queues.putters.join(
            world,
            waiter,
            item_priority,
            (item_priority, pending_item),
        ))
        .encode()
    }
}

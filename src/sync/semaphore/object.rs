//! The counter and the queue of a semaphore.

use std::cell::{Cell, RefCell};

use super::usage::Usage;
use crate::{
    kernel::{Happening, Key, Metadata, Primitive, Role, Suppliers, Want, World},
    sync::{EMPTY_RECEIPT, WaitLine, wait_line::forward_to_wait_line},
};

pub(super) struct SemaphoreObject {
    pub counter: Cell<u64>,
    pub line: RefCell<WaitLine<()>>,
    pub usage: RefCell<Usage>,
}

impl SemaphoreObject {
    pub fn new(world: &World, counter: u64) -> Self {
        Self { counter: counter.into(), line: WaitLine::new(world).into(), usage: Usage::new(counter).into() }
    }

    /// Decrements the counter of the semaphore `key` if it is positive, and returns whether it was.
    #[inline]
    #[track_caller]
    pub fn try_acquire(world: &World, key: Key<Self>) -> bool {
        let semaphore = world.object(key);
        let Some(rest) = semaphore.counter.get().checked_sub(1) else { return false };
        semaphore.counter.set(rest);
        semaphore.usage.borrow_mut().record_permit(world.current_process());
        semaphore.line.borrow_mut().served_at_once(world);
        world.note(key, || world.current_process(), || Happening::Got);
        true
    }
}

impl Primitive for SemaphoreObject {
    fn kind(&self) -> &'static str {
        "semaphore"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Lock)
    }

    forward_to_wait_line!(line, is_headline: true);

    #[inline]
    fn look(&self, world: &World) {
        while self.counter.get() > 0 {
            let Some((waiter, ())) = self.line.borrow_mut().serve_first(world) else { return };
            self.counter.set(self.counter.get() - 1);
            if matches!(*self.usage.borrow(), Usage::Events { .. }) {
                world.track_signal(waiter.process());
            }
            world.grant(waiter, EMPTY_RECEIPT);
        }
    }

    #[inline]
    fn give_back(&self, _: &World, _: u64) {
        self.counter.set(self.counter.get().saturating_add(1));
    }

    fn want(&self, _: u32) -> Want {
        Want::Units(1)
    }

    fn find_suppliers(&self, _: &World, _: &Want) -> Option<Suppliers> {
        Some(self.usage.borrow().find_suppliers(self.line.borrow().waiters()))
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("queue", self.line.borrow().len() as f64), ("counter", self.counter.get() as f64)]
    }
}

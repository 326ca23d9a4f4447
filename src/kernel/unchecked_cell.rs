//! The kernel's hottest state, which is borrowed without a run-time flag in release builds.
//!
//! Safe code gets only the forwarded methods below. Each takes and returns plain data, so it can neither
//! switch stacks, call or drop the model's code, nor reach its cell again.

#![allow(unsafe_code)]

use std::collections::VecDeque;

use super::{
    calendar::{Calendar, Due, Entry},
    entity::{Entity, EntityArrival, EntityStates},
    fiber::{FiberRef, Fibers, Kind},
    table::{Pinned, RecordRef, Records},
};

/// Debug builds, and so the tests, check each borrow.
#[derive(Default)]
pub(super) struct UncheckedCell<T> {
    #[cfg(debug_assertions)]
    value: std::cell::RefCell<T>,
    #[cfg(not(debug_assertions))]
    value: std::cell::UnsafeCell<T>,
}

impl<T> UncheckedCell<T> {
    /// # Safety
    /// `work` must not switch stacks, call or drop the model's code, or use this cell.
    #[inline(always)]
    pub unsafe fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        #[cfg(debug_assertions)]
        return work(&mut self.value.borrow_mut());
        #[cfg(not(debug_assertions))]
        // SAFETY: the cell is not `Sync`, and by the caller's promise this is the only reference.
        work(unsafe { &mut *self.value.get() })
    }
}

macro_rules! forward {
    ($state:ty { $(fn $method:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)+ }) => {
        impl UncheckedCell<$state> {
            $(
                #[inline(always)]
                pub fn $method(&self, $($argument: $type),*) $(-> $result)? {
                    // SAFETY: the method gets no closure and no world, and its state holds none of the model's values.
                    unsafe { self.with(#[inline(always)] |state| state.$method($($argument),*)) }
                }
            )+
        }
    };
}

forward!(Calendar {
    fn len() -> usize;
    fn limit() -> u64;
    fn set_limit(key: u64);
    fn would_be_first(key: u64) -> bool;
    fn would_be_behind(key: u64) -> bool;
    fn push_present(entry: Entry);
    fn try_push_near(entry: Entry, behind: bool) -> bool;
    fn push_far(entry: Entry, now: u64);
    fn pop_present() -> Option<Entry>;
    fn try_pop_later() -> Option<Entry>;
    fn pop_later() -> Option<Entry>;
    fn refill(limit: u64) -> bool;
    fn put_back(entry: Entry, due: Due);
    fn arrive(key: u64);
    fn set_leading(key: u64, stamp: u64, now: u64);
    fn list_present_after(stamp: u64) -> Vec<Entry>;
    fn shuffle(seed: u64);
    fn purge();
    fn first(count: usize, now: u64) -> Vec<Entry>;
});

forward!(Records {
    fn get(slot: u32) -> Option<RecordRef>;
    fn take() -> RecordRef;
    fn give_back(record: RecordRef);
});

forward!(Fibers {
    fn take_idle(kind: Kind) -> Option<FiberRef>;
    fn set_stack_size(byte_count: usize) -> bool;
});

forward!(VecDeque<Pinned> {
    fn is_empty() -> bool;
    fn push_back(object: Pinned);
    fn pop_front() -> Option<Pinned>;
});

forward!(EntityStates {
    fn start(slot: u32, entity: Entity, arrival: EntityArrival);
    fn get_entity(slot: u32) -> Entity;
    fn get_arrival(slot: u32) -> EntityArrival;
    fn set_arrival(slot: u32, arrival: EntityArrival);
    fn count_draw(slot: u32, stream: u64) -> (Entity, u64);
    fn count_child(slot: u32, name_hash: u64) -> u64;
});

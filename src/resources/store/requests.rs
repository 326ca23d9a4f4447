//! The general forms of a store's put and get.

use super::object::StoreObject;
use crate::{
    kernel::{BlockedOn, Enlist, Grant, Key, Process, Request},
    sync::{Offered, Predicate, check_priority},
};

/// A request to put an item in a [`Store`](crate::Store). A miss gives the item back.
#[must_use = "a request does nothing until `wait` is called"]
pub struct Offer<T> {
    key: Key<StoreObject<T>>,
    item: Offered<T>,
    priority: Option<f64>,
}

impl<T: 'static> Offer<T> {
    #[inline]
    pub(super) fn new(key: Key<StoreObject<T>>, item: T) -> Self {
        Self { key, item: Offered::new(item), priority: None }
    }

    /// Sets the item's priority, in the store and while it waits for room. Larger comes first; the default is 0.
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { priority: Some(check_priority(priority)), ..self }
    }

    /// The item, unless it has been put: for an offer that was waited on as `&mut offer`.
    pub fn into_item(self) -> Option<T> {
        self.item.into_item()
    }
}

crate::kernel::forward_options!(Offer<T> { priority(priority: impl Into<f64>); });

impl<T: 'static> Request for Offer<T> {
    type Output = ();
    type Rest = T;

    fn attempt(&mut self, p: &Process) -> Option<()> {
        let store = p.object(self.key);
        self.item.try_deliver(|item| store.put(p, item, self.priority))
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.key, BlockedOn::Put, |store, waiter| {
            Some(store.enlist_putter(world, waiter, self.priority, &mut self.item))
        });
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        self.item.reclaim();
        Some(())
    }

    fn into_rest(mut self) -> T {
        self.item.take()
    }

    fn retract(&mut self, _: &Process) {
        self.item.reclaim();
    }
}

/// A request for an item of a [`Store`](crate::Store).
#[must_use = "a request does nothing until `wait` is called"]
pub struct Take<T> {
    key: Key<StoreObject<T>>,
    filter: Option<Predicate<T>>,
    priority: f64,
}

impl<T: 'static> Take<T> {
    #[inline]
    pub(super) fn new(key: Key<StoreObject<T>>) -> Self {
        Self { key, filter: None, priority: 0.0 }
    }

    /// Takes only an item that passes `filter`. It is asked once about each item, so its answer
    /// must depend on the item alone.
    pub fn filter(self, filter: impl Fn(&T) -> bool + 'static) -> Self {
        Self { filter: Some(Predicate::new(filter)), ..self }
    }

    /// Sets the priority among the getters. Larger is more urgent; the default is 0.
    #[track_caller]
    pub fn priority(self, priority: impl Into<f64>) -> Self {
        Self { priority: check_priority(priority), ..self }
    }
}

crate::kernel::forward_options!(Take<T> { filter(filter: impl Fn(&T) -> bool + 'static); priority(priority: impl Into<f64>); });

impl<T: 'static> Request for Take<T> {
    type Output = T;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<T> {
        match &self.filter {
            None => p.object(self.key).try_get(p),
            Some(filter) => p.object(self.key).get_where(p, &|item| filter.holds(item)),
        }
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        enlist_getter(self.key, wait, self.priority, self.filter.clone());
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<T> {
        TakeFirst(self.key).collect(p, grant)
    }

    fn into_rest(self) {}
}

/// A [`Take`] with no options. It owns nothing, so it gives a stack nothing to unwind.
pub(super) struct TakeFirst<T>(pub Key<StoreObject<T>>);

impl<T> Clone for TakeFirst<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TakeFirst<T> {}

impl<T: 'static> Request for TakeFirst<T> {
    type Output = T;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<T> {
        p.object(self.0).get(p)
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        enlist_getter(self.0, wait, 0.0, None);
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<T> {
        Some(p.awaited(self.0).collect(p, grant.receipt.unwrap_or_default()))
    }

    fn into_rest(self) {}
}

#[inline(always)]
#[track_caller]
fn enlist_getter<T: 'static>(
    key: Key<StoreObject<T>>,
    wait: &mut Enlist<'_>,
    priority: f64,
    filter: Option<Predicate<T>>,
) {
    let world = wait.world();
    wait.join(
        key,
        BlockedOn::Get,
        #[inline(always)]
        |store, waiter| Some(store.enlist_getter(world, waiter, priority, filter)),
    );
}

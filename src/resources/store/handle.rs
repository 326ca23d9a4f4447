//! The public handle of a store.

use super::{
    object::StoreObject,
    requests::{Offer, Take, TakeFirst},
    statistics::UNBOUNDED,
};
use crate::{
    kernel::{Key, Process, World, handle},
    stats::{Summary, TimeSummary},
};

handle! {
    /// A buffer of items of type `T`. Getters wait while it is empty, and putters while it is full.
    ///
    /// Items come out by priority and then in the order in which they went in. An item is never
    /// lost or doubled: it is its getter's from the moment of the grant, a put that is missed
    /// gives it back, and it returns to the store if its getter is killed before running.
    ///
    /// ```
    /// use jsim::prelude::*;
    ///
    /// let mut sim = Simulation::new(1);
    /// let shelf = Store::builder("shelf").capacity(2).build(&sim);
    /// sim.spawn("baker", move |p| (1..=5).for_each(|loaf| shelf.put(p, loaf)));
    /// sim.spawn("customer", move |p| {
    ///     assert_eq!(shelf.get(p), 1);
    ///     assert_eq!(shelf.get_where(p, |loaf| loaf % 2 == 1), 3);
    /// });
    /// sim.run()?;
    /// # Ok::<(), jsim::Error>(())
    /// ```
    #[doc(alias = "FilterStore", alias = "PriorityStore")]
    Store<T> => StoreObject<T>
}

impl<T: 'static> Store<T> {
    pub(super) fn from_key(key: Key<StoreObject<T>>) -> Self {
        Self { key }
    }

    /// Puts an item in, and first waits for room.
    #[inline(always)]
    #[track_caller]
    pub fn put(self, p: &mut Process, item: T) {
        if let Err(item) = self.try_put(p, item) {
            p.wait_plainly(self.offer(item), "put", "offer(item).wait(p)");
        }
    }

    /// Puts an item in if that needs no wait.
    ///
    /// # Errors
    /// Otherwise the item comes back.
    #[inline(always)]
    #[track_caller]
    pub fn try_put(self, world: &World, item: T) -> Result<(), T> {
        world.object(self.key).put(world, item, None)
    }

    /// The general form of [`put`](Self::put).
    #[inline]
    #[doc(alias = "put_request")]
    pub fn offer(self, item: T) -> Offer<T> {
        Offer::new(self.key, item)
    }

    /// Takes the first item, and first waits for one.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, p: &mut Process) -> T {
        if let Some(item) = p.object(self.key).get_fast(p) {
            return item;
        }
        p.wait_for(TakeFirst(self.key), "get", "take().wait(p)")
    }

    /// Takes the first item that passes `filter`, and first waits for one. A getter with a filter
    /// blocks nobody behind it.
    #[track_caller]
    pub fn get_where(self, p: &mut Process, filter: impl Fn(&T) -> bool + 'static) -> T {
        match self.try_get_where(p, &filter) {
            Some(item) => item,
            None => p.wait_plainly(self.take().filter(filter), "get_where", "take().filter(..).wait(p)"),
        }
    }

    /// Takes the first item, if there is one.
    #[inline(always)]
    #[track_caller]
    pub fn try_get(self, world: &World) -> Option<T> {
        world.object(self.key).try_get(world)
    }

    /// Takes the first item that passes `filter`, if there is one.
    #[track_caller]
    pub fn try_get_where(self, world: &World, filter: impl Fn(&T) -> bool) -> Option<T> {
        world.object(self.key).get_where(world, &filter)
    }

    /// The general form of [`get`](Self::get).
    #[inline]
    #[doc(alias = "get_request")]
    pub fn take(self) -> Take<T> {
        Take::new(self.key)
    }

    /// Looks at the stored items, in the order in which they would come out.
    #[track_caller]
    pub fn inspect<R>(self, world: &World, look: impl FnOnce(&mut dyn Iterator<Item = &T>) -> R) -> R {
        let store = world.object(self.key);
        store.with_callback(world, || {
            look(&mut store.state.borrow().buffer.items.iter().map(|stored| &stored.item))
        })
    }

    /// Copies of the stored items, in the order in which they would come out.
    #[track_caller]
    pub fn to_vec(self, world: &World) -> Vec<T>
    where
        T: Clone,
    {
        self.inspect(world, |items| items.cloned().collect())
    }

    /// How many items are stored.
    #[inline]
    #[track_caller]
    pub fn len(self, world: &World) -> usize {
        world.object(self.key).state.borrow().buffer.items.len()
    }

    /// Whether no item is stored.
    #[track_caller]
    pub fn is_empty(self, world: &World) -> bool {
        self.len(world) == 0
    }

    /// The bound, if there is one.
    #[track_caller]
    pub fn capacity(self, world: &World) -> Option<usize> {
        Some(world.object(self.key).state.borrow().buffer.capacity).filter(|&capacity| capacity != UNBOUNDED)
    }

    /// Changes the bound. Items above it stay.
    #[track_caller]
    pub fn set_capacity(self, world: &World, capacity: usize) {
        let store = world.object(self.key);
        store.state.borrow_mut().set_capacity(world, capacity);
        world.settle(store);
    }

    /// How many processes wait for an item.
    #[track_caller]
    pub fn getters(self, world: &World) -> usize {
        world.object(self.key).state.borrow().buffer.queues.getters.len()
    }

    /// How many processes wait for room.
    #[track_caller]
    pub fn putters(self, world: &World) -> usize {
        world.object(self.key).state.borrow().buffer.queues.putters.len()
    }

    /// How long the items that came out had stayed.
    #[track_caller]
    pub fn stays(self, world: &World) -> Summary {
        world.object(self.key).state.borrow().statistics.items.stays.summary()
    }

    /// The number of items over time.
    #[track_caller]
    pub fn levels(self, world: &World) -> TimeSummary {
        world.object(self.key).state.borrow().statistics.items.level.integrate(world).summary
    }
}

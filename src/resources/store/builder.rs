//! The options of a store, and their validation.

use super::{
    handle::Store,
    object::{PriorityOf, StoreObject},
    state::State,
    statistics::UNBOUNDED,
};
use crate::{
    kernel::{Error, Name, World, fail},
    measure::Detail,
};

/// The options of a [`Store`].
#[must_use = "there is no store until `build` is called"]
pub struct StoreBuilder<T> {
    name: Name,
    capacity: usize,
    priority_of: Option<PriorityOf<T>>,
    items: Vec<T>,
    wait_detail: Detail,
    level_detail: Detail,
}

impl World {
    /// Makes an empty, unbounded [`Store`]. For options, see [`Store::builder`].
    pub fn store<T: 'static>(&self, name: impl Into<Name>) -> Store<T> {
        Store::builder(name).build(self)
    }
}

impl<T: 'static> Store<T> {
    /// Starts a store with options.
    pub fn builder(name: impl Into<Name>) -> StoreBuilder<T> {
        let (wait_detail, level_detail) = Default::default();
        StoreBuilder {
            name: name.into(),
            capacity: UNBOUNDED,
            priority_of: None,
            items: Vec::new(),
            wait_detail,
            level_detail,
        }
    }
}

impl<T: 'static> StoreBuilder<T> {
    /// Bounds the store. With 0, each put waits for its getter.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Gives each item the priority that `priority` finds for it. The largest comes out first.
    pub fn priority_by<P: Into<f64>>(self, priority: impl Fn(&T) -> P + 'static) -> Self {
        Self { priority_of: Some(Box::new(move |item| priority(item).into())), ..self }
    }

    /// Starts with these items in the store.
    pub fn items(self, items: impl IntoIterator<Item = T>) -> Self {
        Self { items: items.into_iter().collect(), ..self }
    }

    /// Keeps more detail of the waits of getters and putters, and of the stays of items.
    pub fn wait_detail(self, wait_detail: Detail) -> Self {
        Self { wait_detail, ..self }
    }

    /// Keeps more detail of the number of items.
    pub fn level_detail(self, level_detail: Detail) -> Self {
        Self { level_detail, ..self }
    }

    /// Makes the store.
    ///
    /// # Panics
    /// If it is to start with more items than it has room for.
    #[track_caller]
    pub fn build(self, world: &World) -> Store<T> {
        if self.items.len() > self.capacity {
            fail(Error::invalid(
                "the number of initial items",
                "at most the capacity",
                self.items.len() as f64,
            ));
        }
        Store::from_key(world.add(self.name, |key| {
            let state = State::new(world, self.capacity, self.wait_detail, self.level_detail);
            StoreObject::new(world, key, state, self.priority_of, self.items)
        }))
    }
}

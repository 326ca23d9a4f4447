//! Finds a statistic by name, so that one made inside each process is not split among them.

use std::{any::TypeId, cell::RefCell};

use rustc_hash::FxHashMap;

use crate::kernel::{Handle, Key, Name, ObjectId, Primitive, World};

/// The first statistic of each type and name.
#[derive(Default)]
struct NameIndex(RefCell<FxHashMap<(TypeId, Name), ObjectId>>);

impl Primitive for NameIndex {
    fn kind(&self) -> &'static str {
        ""
    }
}

/// During a run call, gives the existing statistic of type `T` called `name`, if there is one. Otherwise it
/// adds one. The flag says whether it is new.
pub(super) fn find_or_add<T: Primitive>(
    world: &World,
    name: Name,
    create: impl FnOnce() -> T,
) -> (Key<T>, bool) {
    let existing = find(world, &name);
    if let Some(key) = existing.filter(|_| world.is_running()) {
        return (key, false);
    }
    (add(world, name, create(), existing.is_none()), true)
}

pub(super) fn find<T: Primitive>(world: &World, name: &Name) -> Option<Key<T>> {
    let index = world.object(world.singleton::<NameIndex>()).0.borrow();
    world.key_of(*index.get(&(TypeId::of::<T>(), name.clone()))?)
}

/// Adds `statistic`, and indexes it if it `is_first` of its name.
pub(super) fn add<T: Primitive>(world: &World, name: Name, statistic: T, is_first: bool) -> Key<T> {
    let key = world.add(name.clone(), |_| statistic);
    if is_first {
        let mut index = world.object(world.singleton::<NameIndex>()).0.borrow_mut();
        // Dropping removed statistics before the table grows bounds it by the live ones.
        if index.len() == index.capacity() {
            index.retain(|_, &mut id| world.primitive(id).is_some());
            let live_count = index.len();
            index.reserve(live_count + 1);
        }
        index.insert((TypeId::of::<T>(), name), key.id());
    }
    key
}

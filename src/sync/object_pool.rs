//! Recycling the unlisted objects that a wait needs for a while, so that it allocates nothing.

use std::cell::RefCell;

use crate::kernel::{Handle, Key, Primitive, World};

/// The part of a recycled object that refers to its pool.
pub(super) struct PooledObject<T> {
    pub key: Key<T>,
    pool: Key<ObjectPool<T>>,
}

struct ObjectPool<T>(RefCell<Vec<Key<T>>>);

impl<T> Default for ObjectPool<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: 'static> Primitive for ObjectPool<T> {
    fn kind(&self) -> &'static str {
        ""
    }
}

impl<T: Primitive> PooledObject<T> {
    /// Returns a released object unchanged, or else creates one.
    #[inline]
    pub fn acquire(world: &World, create: impl FnOnce(Self) -> T) -> Key<T> {
        let pool = world.singleton::<ObjectPool<T>>();
        let used = world.object(pool).0.borrow_mut().pop();
        // An observer sees its id, so the model may have removed it.
        let used = used.filter(|key| world.primitive(key.id()).is_some());
        used.unwrap_or_else(|| world.add("", |key| create(Self { key, pool })))
    }

    #[inline]
    pub fn release(&self, world: &World) {
        world.object(self.pool).0.borrow_mut().push(self.key);
    }
}

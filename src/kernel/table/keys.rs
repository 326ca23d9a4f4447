//! The untyped and typed handles to objects.

#![allow(unsafe_code)]

use std::{
    fmt,
    hash::{Hash, Hasher},
    marker::PhantomData,
    num::NonZeroU64,
};

/// Names an object of any type. Ids order as their objects were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// Given to one object only, in the whole program: matching it proves the simulation, the
    /// object and its type at once, and it cannot wrap as a slot's version would.
    pub(in crate::kernel) serial: NonZeroU64,
    pub(in crate::kernel) slot: u32,
    /// Only to word the error.
    pub(super) simulation: u32,
}

/// A `Copy` handle to an object of type `T`, for [primitives of your own](crate::Primitive).
///
/// It cannot be turned into a key for a related type:
///
/// ```compile_fail,E0308
/// fn widen(key: jsim::Key<for<'a> fn(&'a u8)>) -> jsim::Key<fn(&'static u8)> {
///     key
/// }
/// ```
pub struct Key<T> {
    id: ObjectId,
    /// Invariant in `T`, so that a key cannot be turned into one for a related type.
    marker: PhantomData<fn(T) -> T>,
}

impl<T> Key<T> {
    /// # Safety
    /// `id` must be that of an object of type `T`.
    #[inline(always)]
    pub(super) unsafe fn new(id: ObjectId) -> Self {
        Self { id, marker: PhantomData }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> PartialEq for Key<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Key<T> {}

impl<T> Hash for Key<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.slot.hash(state);
    }
}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.id.slot)
    }
}

/// Any handle to an object: a resource, a store, a tally and so on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a handle to a simulation object",
    note = "pass the handle by value, as `sim.resource(..)` or `sim.store(..)` returned it; a process is ended with `kill`"
)]
pub trait Handle: Copy {
    /// The object's untyped id, as reports and traces give it.
    fn id(&self) -> ObjectId;
}

impl Handle for ObjectId {
    #[inline(always)]
    fn id(&self) -> ObjectId {
        *self
    }
}

impl<T> Handle for Key<T> {
    #[inline(always)]
    fn id(&self) -> ObjectId {
        self.id
    }
}

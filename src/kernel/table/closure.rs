//! What a record runs: a closure, stored in place until it starts.

#![allow(unsafe_code)]

use std::{
    cell::{Cell, UnsafeCell},
    mem::MaybeUninit,
};

use crate::kernel::{
    World,
    fiber::{Coroutine, Kind},
    stack::Stack,
};

pub(in crate::kernel) trait ActionBody: FnOnce(&World) + 'static {}
impl<F: FnOnce(&World) + 'static> ActionBody for F {}

/// Room for five handles. A larger closure is boxed.
type Storage = MaybeUninit<[u64; 10]>;

pub(in crate::kernel) const fn fits<T>() -> bool {
    size_of::<T>() <= size_of::<Storage>() && align_of::<T>() <= align_of::<Storage>()
}

/// Says what the storage holds, by the functions that can be applied to it.
pub(in crate::kernel) enum Content {
    Process { coroutine: fn(&World, Stack) -> Coroutine, discard: unsafe fn(&InlineClosure) },
    Action { call: unsafe fn(&InlineClosure, &World), discard: unsafe fn(&InlineClosure) },
}

/// Invariant: `storage` holds a value of the type that `content` was made for, or nothing if that
/// is `None`. A value is moved out before any of its code runs, so that code may store another.
#[repr(C)]
pub(in crate::kernel) struct InlineClosure {
    content: Cell<Option<&'static Content>>,
    storage: UnsafeCell<Storage>,
}

impl InlineClosure {
    pub fn new() -> Self {
        Self { content: Cell::new(None), storage: UnsafeCell::new(MaybeUninit::uninit()) }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.content.get().is_none()
    }

    /// The kind of fiber that can run the stored body.
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        self.content.get().map_or(0, |content| std::ptr::from_ref(content).addr())
    }

    /// What makes the coroutine for a fiber of that kind, if the body is a process's.
    pub fn coroutine_maker(&self) -> Option<fn(&World, Stack) -> Coroutine> {
        if let Content::Process { coroutine, .. } = self.content.get()? { Some(*coroutine) } else { None }
    }

    /// # Safety
    /// `content` must have been made for `T`.
    #[inline(always)]
    pub unsafe fn put<T>(&self, content: &'static Content, value: T) {
        assert!(fits::<T>());
        debug_assert!(self.is_empty());
        // SAFETY: the value fits, and nothing refers to the storage.
        unsafe { self.storage.get().cast::<T>().write(value) };
        self.content.set(Some(content));
    }

    /// # Safety
    /// The storage must hold a `T`, to which nothing refers.
    #[inline(always)]
    pub unsafe fn take<T>(&self) -> T {
        self.content.set(None);
        // SAFETY: the caller's promise. The storage now counts as empty, so it is read only once.
        unsafe { self.storage.get().cast::<T>().read() }
    }

    /// # Safety
    /// As for [`take`](Self::take).
    pub unsafe fn discard_as<T>(&self) {
        // SAFETY: the caller's promise.
        drop(unsafe { self.take::<T>() });
    }

    /// # Safety
    /// As for [`take`](Self::take).
    unsafe fn call_as<F: ActionBody>(&self, world: &World) {
        // SAFETY: the caller's promise.
        let action = unsafe { self.take::<F>() };
        action(world);
    }

    /// Stores the body of an action in an empty closure.
    #[inline(always)]
    pub fn set_action<F: ActionBody>(&self, body: F) {
        #[inline(always)]
        fn set<F: ActionBody>(closure: &InlineClosure, body: F) {
            let content = const {
                &Content::Action {
                    call: InlineClosure::call_as::<F>,
                    discard: InlineClosure::discard_as::<F>,
                }
            };
            // SAFETY: the content is made for `F`.
            unsafe { closure.put(content, body) }
        }
        if const { fits::<F>() } { set(self, body) } else { set(self, Box::new(body)) }
    }

    /// Runs the stored action.
    #[inline(always)]
    pub fn call(&self, world: &World) {
        if let Some(Content::Action { call, .. }) = self.content.get() {
            // SAFETY: the function was made for the stored type, and nothing refers to a stored closure.
            unsafe { call(self, world) }
        }
    }

    /// Drops the stored closure, if there is one. This runs user code.
    pub fn discard(&self) {
        if let Some(Content::Process { discard, .. } | Content::Action { discard, .. }) = self.content.get() {
            // SAFETY: as in `call`.
            unsafe { discard(self) }
        }
    }
}

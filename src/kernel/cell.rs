//! Interior mutability for kernel state and for objects.

use std::{cell::RefCell, mem::ManuallyDrop};

/// Borrows `state` mutably for `work`, which must call none of the model's code.
///
/// It is faster than `borrow_mut`, whose guard keeps values out of registers because unwinding must drop it.
/// If `work` panics, `state` stays borrowed.
#[inline(always)]
#[track_caller]
pub fn with_borrow_mut<T, R>(state: &RefCell<T>, work: impl FnOnce(&mut T) -> R) -> R {
    let mut guard = ManuallyDrop::new(state.borrow_mut());
    let result = work(&mut guard);
    drop(ManuallyDrop::into_inner(guard));
    result
}

/// Kernel state that is borrowed, with a check, for one closure at a time.
#[derive(Default)]
pub(super) struct CheckedCell<T>(RefCell<T>);

impl<T> CheckedCell<T> {
    #[inline(always)]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        with_borrow_mut(&self.0, work)
    }
}

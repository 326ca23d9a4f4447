//! The settings that decide whether the [fast context](super::FastContext) applies.

use std::cell::Cell;

use super::World;

/// One such setting. It can be changed only by [`World::set_mode`], which forgets that the fast context applied.
#[derive(Default)]
pub(super) struct ModeCell<T>(Cell<T>);

impl<T: Copy> ModeCell<T> {
    #[inline(always)]
    pub fn get(&self) -> T {
        self.0.get()
    }
}

impl World {
    #[inline]
    pub(super) fn set_mode<T>(&self, setting: &ModeCell<T>, value: T) {
        setting.0.set(value);
        self.fast_until.set(0.0);
    }
}

//! Access to the pools of other resources, for the rules that span several.

use std::cell::RefCell;

use super::pool::Pool;
use crate::kernel::{ObjectId, World};

/// Finds the pools of a world's resources, without knowing the object type that holds them.
#[derive(Clone, Copy)]
pub(super) struct PoolTable<'w> {
    pub world: &'w World,
    pub find_pool: fn(&World, ObjectId) -> Option<&RefCell<Pool>>,
}

impl<'w> PoolTable<'w> {
    /// `None` if `id` is no resource.
    pub fn find(self, id: ObjectId) -> Option<&'w RefCell<Pool>> {
        (self.find_pool)(self.world, id)
    }

    pub fn get(self, id: ObjectId) -> &'w RefCell<Pool> {
        self.find(id).expect("removing a resource ends the waits at it")
    }
}

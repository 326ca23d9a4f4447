//! The current values of an object, for counters, charts and the flow picture.

use crate::kernel::{ObjectId, Role, World};

/// The object's own status. For a station that has none, its waiters and held units as `queue` and `busy`.
#[inline]
pub(crate) fn read_status(world: &World, object: ObjectId) -> Vec<(&'static str, f64)> {
    let Some(primitive) = world.primitive(object) else { return Vec::new() };
    let status = primitive.status();
    if !status.is_empty() || !matches!(primitive.metadata().role, Role::Station | Role::Server) {
        return status;
    }
    let held_units = primitive.holders().iter().fold(0.0, |sum, holder| sum + holder.units as f64);
    vec![("queue", primitive.waiters().len() as f64), ("busy", held_units)]
}

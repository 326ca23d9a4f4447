//! Access to a process's own box by a caller that does not know its message type.

use std::{any::TypeId, cell::RefCell};

use crate::kernel::{Metadata, ObjectId, Primitive, ProcessId, Role, Visibility, World};

/// Tags the own box among the attachments of a process.
pub(super) struct OwnBox;

/// Returns the number of messages in an object, or `None` if it is not a box of the function's type.
type CountMessages = fn(&World, ObjectId) -> Option<usize>;

/// One entry for each type of own box that the simulation has created.
#[derive(Default)]
struct BoxTypes(RefCell<Vec<(TypeId, CountMessages)>>);

impl Primitive for BoxTypes {
    fn kind(&self) -> &'static str {
        ""
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Auxiliary).with_visibility(Visibility::Hidden)
    }
}

/// Lets [`count_messages`] read boxes of type `B`.
#[inline]
pub(super) fn register_type<B: 'static>(world: &World, count: CountMessages) {
    let mut types = world.object(world.singleton::<BoxTypes>()).0.borrow_mut();
    if types.iter().all(|&(type_id, _)| type_id != TypeId::of::<B>()) {
        types.push((TypeId::of::<B>(), count));
    }
}

/// Returns the number of messages in the own box of `process`.
pub(super) fn count_messages(world: &World, process: ProcessId) -> usize {
    let Some(id) = world.attached::<OwnBox>(process) else { return 0 };
    let types = world.object(world.singleton::<BoxTypes>()).0.borrow();
    types.iter().find_map(|(_, count)| count(world, id)).unwrap_or(0)
}

//! The tables of a world: records for processes and actions, and the objects that models make.

mod attachments;
mod closure;
mod keys;
mod objects;
mod pins;
mod record;

pub(super) use attachments::Attachments;
pub(super) use closure::{Content, InlineClosure, fits};
pub use keys::{Handle, Key, ObjectId};
pub(super) use objects::{FirstObjects, Objects};
pub(super) use pins::Pinned;
pub(super) use record::{Dispatch, Owned, Phase, Record, RecordRef, Records};

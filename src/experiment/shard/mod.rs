//! A study in shares that run anywhere, in any order, and merge into the results of a single run.

mod fingerprint;
mod folder;
pub(crate) mod format;
mod partition;
pub(crate) mod version;
mod writer;

pub use folder::ShardFolder;
pub use partition::Shard;
pub use writer::{ShardWriter, Written};

//! The version of the shard format.

/// The version that is written. It and all earlier ones are read.
pub(crate) const VERSION: u64 = 2;

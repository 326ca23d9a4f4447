//! What the tests of experiments, the command line and shards share.
#![allow(dead_code, unused_imports, unused_macros, reason = "each test program uses a part")]

pub mod model;
#[cfg(feature = "cli")]
pub mod process;

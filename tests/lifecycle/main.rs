//! Awkward programs. Each must end in a right result or a clear message, and never hang.
//!
//! The modules under `isolated` run each program in a child process, because it may abort or
//! measures the whole process. Those in `leaks` leave memory allocated on purpose.

mod call_chains;
mod callbacks;
mod closures;
mod destructors;
mod failures;
mod handles;
#[cfg(unix)]
mod isolated;
mod leaks;
mod primitives;
mod spin;
mod support;
mod surroundings;
mod thread_locals;

//! Counting semaphores.

mod handle;
mod object;
mod permit;
mod usage;

pub use handle::Semaphore;
pub use permit::Permit;

//! Containers of a continuous amount.

mod builder;
mod handle;
mod level;
mod object;
mod request;
mod transfer;

pub use builder::ContainerBuilder;
pub use handle::Container;
pub use transfer::Transfer;

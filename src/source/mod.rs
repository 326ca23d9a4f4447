//! Sources, which spawn a process per arrival.

mod builder;
mod handle;
mod object;
mod registry;

pub use builder::SourceBuilder;
pub use handle::Source;

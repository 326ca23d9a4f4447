//! Random streams, distributions in a modeller's terms, and sources of arrivals.

mod distributions;
mod generator;
mod one_draw;
mod seed;

mod stream;

pub use distributions::*;
pub use generator::Generator;
pub(crate) use seed::Seed;
pub use stream::Stream;

// Sources are part of this public module, though they are implemented in a later layer.
pub use crate::source::{Source, SourceBuilder};

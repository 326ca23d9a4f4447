//! Statistics that live in a world and obey its window.

mod checks;
mod figures;
mod gauge;
mod item_statistics;
mod level;
mod names;
mod observations;
mod queue_statistics;
mod sampler;
mod tally;
mod waits;

use checks::recordable;
pub use figures::compute_ratio;
pub(crate) use figures::nested;
pub use gauge::{CountGauge, Gauge, Integrals};
pub(crate) use item_statistics::{ItemStatistics, summarize_ages};
pub use level::Level;
pub use observations::Detail;
pub(crate) use observations::Observations;
pub(crate) use queue_statistics::QueueStatistics;
pub use sampler::Sampler;
pub use tally::{Counter, Tally};
pub(crate) use waits::Outcome;

//! One snapshot of a run's statistics, and its text form.

mod measures;
mod names;
mod section;
mod snapshot;
mod text;

pub use measures::Measure;
#[cfg(feature = "view")]
pub(crate) use names::make_unique_name;
pub use section::Section;
pub use snapshot::Report;

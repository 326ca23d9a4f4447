//! Numbers as text, escaping, and atomic files.

#[cfg(feature = "experiment")]
mod atomic_file;
#[cfg(feature = "experiment")]
mod escape;
#[cfg(feature = "experiment")]
mod grid;
mod number;
#[cfg(feature = "experiment")]
mod phrases;

#[cfg(feature = "experiment")]
pub(crate) use self::{
    atomic_file::{AtomicFile, FileError},
    escape::{escape_control_characters, escape_csv_formula},
    grid::Grid,
    number::format_estimate_parts,
    phrases::{MAX_LISTED_ITEMS, format_count, format_list, format_percent, format_ranges, truncate_value},
};
pub use number::{format_estimate, format_number};

//! Accumulators and estimators for simulation output.
//!
//! | To get | From observations | From a level over time |
//! |---|---|---|
//! | Mean, spread and extremes | [`Summary`] | [`TimeSummary`] |
//! | Quantiles in bounded memory | [`Quantiles`] | [`TimeQuantiles`] |
//! | Fixed bins | [`Histogram::record`] | [`Histogram::record_weighted`] |
//! | A curve over replications | | [`Series`] |
//!
//! All of these are plain values that merge. What is undefined, such as the mean of nothing, is `None`.
//! Recording NaN or a value beyond [`MAX_MAGNITUDE`] panics, since one such value would spoil every figure.
//!
//! For independent replications there are [`Summary::interval`], [`paired_difference`] and
//! [`ratio_of_totals`]; for one long run, [`batch_means`] and [`mser5`].
//!
//! ```
//! use jsim::stats::Summary;
//!
//! let waits: Summary = [4.1, 3.7, 4.6, 4.0].into_iter().collect();
//! let interval = waits.interval(0.95).unwrap();
//! assert_eq!(interval.to_string(), "4.100 ± 0.595 (95%, n = 4)");
//! ```

mod checks;
mod histogram;
mod interval;
mod merge_error;
mod moments;
mod quantiles;
mod series;
#[cfg(feature = "experiment")]
mod sketch_layout;
mod steady_state;
mod summary;
mod time_quantiles;
mod time_summary;

#[cfg(feature = "experiment")]
pub(crate) use self::{checks::InvalidData, interval::linearize_ratio};
pub use crate::format::{format_estimate, format_number};
pub use checks::MAX_MAGNITUDE;
pub use histogram::{Bin, Histogram};
pub use interval::{Interval, PairedDifference, paired_difference, ratio_of_totals, t_critical};
pub use merge_error::MergeError;
pub use quantiles::{Quantiles, quantile};
pub use series::Series;
pub use steady_state::{BatchMeans, Truncation, batch_means, mser5};
pub use summary::Summary;
pub use time_quantiles::TimeQuantiles;
pub use time_summary::TimeSummary;

//! Names and ratios of the figures in a report.

use crate::kernel::Name;

/// The name of a figure that belongs to the figure or group `outer`.
#[inline]
pub(crate) fn nested(outer: &str, inner: &'static str) -> Name {
    if outer.is_empty() { inner.into() } else { [outer, ".", inner].concat().into() }
}

/// Returns `numerator / denominator`, or `None` unless `denominator` is positive.
pub fn compute_ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 0.0).then(|| numerator / denominator)
}

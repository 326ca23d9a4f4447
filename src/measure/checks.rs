//! Validation of the values that a model records.

use crate::{
    kernel::{Error, fail},
    stats::MAX_MAGNITUDE,
};

/// Checks a number that a model records.
#[inline(always)]
#[track_caller]
pub(super) fn recordable(what: &'static str, value: f64) -> f64 {
    if value.abs() <= MAX_MAGNITUDE {
        value
    } else {
        fail(Error::invalid(what, "a number within ±1e100", value))
    }
}

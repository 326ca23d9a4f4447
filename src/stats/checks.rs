//! The checks on input that the accumulators share.

/// The largest magnitude of a value, duration or weight that can be recorded. Below it, sums of weighted
/// squares cannot overflow.
pub const MAX_MAGNITUDE: f64 = 1e100;

/// The largest count in a stored accumulator. Tens of thousands of them can be added without overflow.
#[cfg(feature = "experiment")]
pub(super) const MAX_COUNT: u64 = 1 << 48;

/// Why a deserialised accumulator cannot be used.
#[cfg(feature = "experiment")]
#[derive(Debug, thiserror::Error)]
pub(crate) enum InvalidData {
    #[error("has other sketch settings than this version of jsim")]
    SketchSettings,
    #[error("has an invalid range")]
    Range,
    #[error("has inconsistent buckets")]
    Buckets,
}

#[inline]
#[track_caller]
pub(super) fn check_value(value: f64) {
    if value.abs() <= MAX_MAGNITUDE {
        return;
    }
    refuse_value(value)
}

#[cold]
#[inline(never)]
#[track_caller]
fn refuse_value(value: f64) -> ! {
    panic!("cannot record {value:?}: a value must be finite and within ±{MAX_MAGNITUDE:e}")
}

#[track_caller]
pub(super) fn check_weight(name: &str, weight: f64) {
    assert!(
        (0.0..=MAX_MAGNITUDE).contains(&weight),
        "cannot record a {name} of {weight:?}: it must be from 0 to {MAX_MAGNITUDE:e}"
    );
}

#[track_caller]
pub(super) fn check_probability(p: f64) {
    assert!((0.0..=1.0).contains(&p), "a quantile's probability must be from 0 to 1, such as 0.9, not {p:?}");
}

#[track_caller]
pub(super) fn check_confidence(confidence: f64) {
    assert!(
        confidence > 0.0 && confidence < 1.0,
        "a confidence level must be between 0 and 1, such as 0.95, not {confidence:?}"
    );
}

//! Formatting of numbers and estimates for tables.

const SIGNIFICANT_DIGITS: usize = 4;

/// The magnitudes that are written without an exponent.
const FIXED_POINT_RANGE: std::ops::Range<f64> = 1e-4..1e12;

/// Writes a number to four significant digits, and `None` or NaN as `undefined`.
///
/// Integers get no decimals, and digits before the point are never rounded away below 10¹².
///
/// ```
/// use jsim::stats::format_number;
///
/// assert_eq!(format_number(2.0 / 3.0), "0.6667");
/// assert_eq!(format_number(Some(123_456.7)), "123457");
/// assert_eq!(format_number(3.0), "3");
/// assert_eq!(format_number(None), "undefined");
/// ```
pub fn format_number(value: impl Into<Option<f64>>) -> String {
    match value.into().filter(|x| !x.is_nan()) {
        None => "undefined".to_owned(),
        Some(0.0) => "0".to_owned(),
        Some(x) if !FIXED_POINT_RANGE.contains(&x.abs()) => format!("{x:.*e}", SIGNIFICANT_DIGITS - 1),
        Some(x) if x.fract() == 0.0 => x.to_string(),
        Some(x) => format!("{x:.*}", count_decimals(x, SIGNIFICANT_DIGITS)),
    }
}

/// Writes `mean ± half_width`, with enough decimals in both to show two digits of the half-width.
pub fn format_estimate(mean: f64, half_width: f64) -> String {
    format_estimate_parts(mean, half_width).join(" ± ")
}

/// The two numbers of [`format_estimate`].
pub(crate) fn format_estimate_parts(mean: f64, half_width: f64) -> [String; 2] {
    if FIXED_POINT_RANGE.contains(&half_width) && mean.abs() < FIXED_POINT_RANGE.end {
        let decimals =
            count_decimals(mean.abs().max(half_width), SIGNIFICANT_DIGITS).max(count_decimals(half_width, 2));
        [mean, half_width].map(|number| format!("{number:.decimals$}"))
    } else {
        [mean, half_width].map(format_number)
    }
}

/// The decimals that give `x` this many significant digits once it is rounded.
fn count_decimals(x: f64, digits: usize) -> usize {
    let rounds_up_from = 1.0 - 0.5 * 0.1_f64.powi(digits as i32);
    let exponent = (x.abs() / rounds_up_from).log10().floor();
    (digits as f64 - 1.0 - exponent).max(0.0) as usize
}

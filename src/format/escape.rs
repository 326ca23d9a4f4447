//! Escaping of user text for terminals and spreadsheets.

use std::borrow::Cow;

/// Replaces control characters with escape sequences, so that `text` cannot move the cursor or break a line.
#[inline]
pub(crate) fn escape_control_characters(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Prefixes an apostrophe if a spreadsheet would evaluate `text` as a formula. Negative numbers are unchanged.
#[inline]
pub(crate) fn escape_csv_formula(text: &str) -> Cow<'_, str> {
    if text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) {
        return text.into();
    }
    let is_formula =
        text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_negative_number = text.starts_with('-') && text.parse().is_ok_and(f64::is_finite);
    if is_formula && !is_negative_number { format!("'{text}").into() } else { text.into() }
}

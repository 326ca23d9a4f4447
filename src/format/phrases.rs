//! Counts, percentages and lists for messages.

use std::fmt;

/// The number of items after which [`format_list`] truncates.
pub(crate) const MAX_LISTED_ITEMS: usize = 5;
const MAX_VALUE_LENGTH: usize = 40;

/// Truncates `value` to [`MAX_VALUE_LENGTH`] characters and an ellipsis.
pub(crate) fn truncate_value(value: &str) -> String {
    match value.char_indices().nth(MAX_VALUE_LENGTH) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None => value.to_owned(),
    }
}

pub(crate) fn format_list(mut heading: String, items: &[impl fmt::Display]) -> String {
    for item in items.iter().take(MAX_LISTED_ITEMS) {
        heading += &format!("\n  {}", item.to_string().replace('\n', "\n    "));
    }
    if items.len() > MAX_LISTED_ITEMS {
        heading += &format!("\n  and {} more", items.len() - MAX_LISTED_ITEMS);
    }
    heading
}

pub(crate) fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn format_percent(level: f64) -> String {
    format!("{}%", (level * 1e8).round() / 1e6)
}

/// Writes ascending indices as `0-3,7`, which is also Slurm's notation for a job array.
pub(crate) fn format_ranges(indices: &[u32]) -> String {
    let run = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    indices.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(",")
}

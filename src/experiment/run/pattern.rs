//! Wildcard patterns over the segments of a measure's name.

use wildmatch::WildMatch;

/// Splits a measure's object, figure and statistic into the segments that no wildcard crosses. The
/// object's name and a `[label]` are one segment each, whatever dots they contain.
pub(crate) fn split_segments([object, figure, statistic]: [&str; 3]) -> Vec<&str> {
    let (group, label, rest) = match (figure.find('['), figure.rfind(']')) {
        (Some(open), Some(close)) if open < close => {
            (&figure[..open], &figure[open..=close], &figure[close + 1..])
        }
        _ => (figure, "", ""),
    };
    let segments = [object].into_iter().chain(group.split('.')).chain([label]).chain(rest.split('.'));
    segments.chain([statistic]).filter(|segment| !segment.is_empty()).collect()
}

/// Whether `pattern` can be cut at dots into one piece for each of `segments`, which that piece matches.
pub(crate) fn matches_segments(pattern: &str, segments: &[&str]) -> bool {
    match segments {
        [] => false,
        [last] => WildMatch::new(pattern).matches(last),
        [first, rest @ ..] => pattern.match_indices('.').any(|(index, _)| {
            WildMatch::new(&pattern[..index]).matches(first) && matches_segments(&pattern[index + 1..], rest)
        }),
    }
}

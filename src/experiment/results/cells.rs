//! The cells that the text and HTML tables show for an estimate or a difference.

use super::estimate::{Difference, Estimate};
use crate::format::{format_estimate_parts, format_number};

pub(crate) fn format_estimate_cells(estimate: &Estimate) -> [String; 2] {
    let Some(interval) = estimate.interval else {
        let reason = estimate.no_interval.map(|reason| format!("({reason})"));
        return [format_number(estimate.mean), reason.unwrap_or_default()];
    };
    let [mean, half_width] = format_estimate_parts(interval.mean, interval.half_width);
    [mean, format!("± {half_width}")]
}

pub(crate) fn format_difference_cells(difference: &Difference) -> [String; 3] {
    if difference.changed == 0 && difference.estimate.mean == Some(0.0) {
        return ["none".to_owned(), String::new(), String::new()];
    }
    let [mean, width] = format_estimate_cells(&difference.estimate);
    let sign = if difference.estimate.mean > Some(0.0) { "+" } else { "" };
    [format!("{sign}{mean}"), width, if difference.differs { "differs" } else { "" }.to_owned()]
}

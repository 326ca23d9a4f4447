//! The SVG frame of a chart: its grid and axis labels.

use maud::{Html, html};

use super::axis::Axis;

/// Formats a position or length as a percentage of the chart's size.
pub(super) fn format_position(percentage: f64) -> String {
    format!("{percentage:.2}%")
}

/// Renders the labels of a horizontal axis, below the coordinate `y`.
pub(super) fn render_x_labels(axis: Axis, y: &str) -> Html {
    html! {
        @for (x, label) in axis.ticks() {
            text x=(format_position(x)) y=(y) dy="14" { (label) }
        }
    }
}

/// Renders `content` over a grid with labelled axes.
pub(super) fn render_chart(
    height: u32,
    (x_axis, y_axis): (Axis, Axis),
    caption: &str,
    content: Html,
) -> Html {
    html! {
        div.chart {
            svg height=(height) role="img" aria-label=(caption) {
                text.start x="0" y="-9" { (caption) }
                @for (position, label) in y_axis.ticks() {
                    @let y = format_position(100.0 - position);
                    line.grid x2="100%" y1=(y) y2=(y) {}
                    text.end x="-7" y=(y) dy="4" { (label) }
                }
                (render_x_labels(x_axis, "100%"))
                (content)
            }
        }
    }
}

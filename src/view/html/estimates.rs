//! Means, intervals and paired differences.

use maud::{Html, html};

use super::axis::Axis;
use super::chart::{format_position, render_x_labels};
use super::scenarios::{get_color_class, render_legend_key};
use crate::experiment::results::cells::{format_difference_cells, format_estimate_cells};
use crate::experiment::results::growth::NO_STEADY_STATE;
use crate::experiment::results::summary::{MeasureSummary, SummaryRow};
use crate::experiment::{Estimate, Results};
use crate::format::format_percent;

/// The maximum number of replications that are drawn as dots.
const MAX_DOTS: usize = 50;
/// The y coordinates of successive dots, so that equal values do not overlap.
const DOT_JITTER: [u8; 6] = [7, 19, 10, 16, 5, 21];

pub(super) fn render_summary(results: &Results, summary: &[MeasureSummary], comparison_note: &str) -> Html {
    let design = results.design();
    let (level, has_comparisons) = (format_percent(design.confidence), design.scenarios.len() > 1);
    html! {
        h2 { "Results" }
        @if summary.is_empty() {
            p { "The model measured nothing." }
        } @else {
            p {
                "A dot with a bar is an estimate with its " (level) " confidence interval. Faint dots are "
                @if results.replications().nth(MAX_DOTS).is_some() { "the first " (MAX_DOTS) " " }
                "single replications. " (comparison_note)
            }
            div.card {
                table.results.alone[!has_comparisons] {
                    thead { tr {
                        th {} th.number { "mean" } th { "± " (level) } th {}
                        @if has_comparisons { th.number { "change" } th { "± " (level) } th {} th {} }
                    } }
                    @for measure in summary { (render_measure(results, measure)) }
                }
            }
        }
    }
}

/// One measure in every scenario.
fn render_measure(results: &Results, MeasureSummary { measure, rows }: &MeasureSummary) -> Html {
    let list_dots = |scenario| results.values_of(scenario, *measure).take(MAX_DOTS).flatten().collect();
    let dots: Vec<Vec<f64>> = (0..rows.len()).map(list_dots).collect();
    let values = rows.iter().flat_map(|row| list_extent(&row.estimate)).chain(dots.iter().flatten().copied());
    let axis = Axis::over(values, 4).rounded();
    let changes = rows.iter().filter_map(|row| row.change).flat_map(|change| list_extent(&change.estimate));
    let change_axis = Axis::over(changes.chain([0.0]), 4).rounded();
    let (name, has_comparisons) = (results.name(*measure), rows.len() > 1);
    html! {
        tbody {
            @if has_comparisons { tr { th.measure colspan="8" { (name) } } }
            @for (scenario, SummaryRow { estimate, change }) in rows.iter().enumerate() {
                tr class=(get_color_class(scenario)) {
                    @if has_comparisons { th { (render_legend_key(results, scenario)) } } @else { th.measure { (name) } }
                    (render_estimate_cells(results, estimate))
                    (render_plot(axis, estimate, &dots[scenario], false))
                    @if let Some(change) = change {
                        @let [mean, half_width, mark] = format_difference_cells(change);
                        td.number { (mean) }
                        td.spread { (half_width) }
                        (render_plot(change_axis, &change.estimate, &[], true))
                        @if change.differs { td { span.differs { (mark) } } }
                    }
                }
            }
            tr {
                (render_axis_cells(axis, 3))
                @if has_comparisons { (render_axis_cells(change_axis, 2)) }
            }
        }
    }
}

fn render_axis_cells(axis: Axis, skipped_column_count: u32) -> Html {
    html! {
        td colspan=(skipped_column_count) {}
        td.plot { svg height="22" aria-hidden="true" { (render_x_labels(axis, "-2")) } }
    }
}

/// The two cells of an estimate, with its count if some replications are not in it.
fn render_estimate_cells(results: &Results, estimate: &Estimate) -> Html {
    let ([mean, half_width], replications) = (format_estimate_cells(estimate), results.replications());
    let is_partial = (1..replications.end - replications.start).contains(&estimate.count);
    html! {
        td.number { (mean) }
        td.spread {
            (half_width)
            @if is_partial { " (n = " (estimate.count) ")" }
            @if estimate.no_steady_state { " " b { (NO_STEADY_STATE) } }
        }
    }
}

/// The values that an axis must cover to show `estimate`.
fn list_extent(estimate: &Estimate) -> impl Iterator<Item = f64> + use<> {
    estimate.interval.into_iter().flat_map(|interval| [interval.low(), interval.high()]).chain(estimate.mean)
}

fn render_plot(axis: Axis, estimate: &Estimate, dots: &[f64], marks_zero: bool) -> Html {
    let grid_lines = axis.ticks().map(|(x, _)| ("grid", x)).chain(marks_zero.then(|| ("zero", axis.at(0.0))));
    let locate = |value| format_position(axis.at(value));
    html! {
        td.plot {
            svg height="26" aria-hidden="true" {
                @for (class, x) in grid_lines {
                    line class=(class) x1=(format_position(x)) x2=(format_position(x)) y2="100%" {}
                }
                @for (&dot, y) in dots.iter().zip(DOT_JITTER.iter().cycle()) {
                    circle.run cx=(format!("{:.1}%", axis.at(dot))) cy=(y) r="2" {}
                }
                @if let Some(interval) = estimate.interval {
                    line.interval x1=(locate(interval.low())) x2=(locate(interval.high())) y1="13" y2="13" {}
                }
                @if let Some(mean) = estimate.mean { circle.mean cx=(locate(mean)) cy="13" r="4.5" {} }
            }
        }
    }
}

/// Every measure, in a collapsed section.
pub(super) fn render_all_measures(results: &Results) -> Html {
    let scenario_count = results.design().scenarios.len();
    html! {
        details.card {
            summary { "All measures (" (results.all().count()) ")" }
            table.ruled {
                thead { tr {
                    th {}
                    @for scenario in 0..scenario_count { th colspan="2" { (render_legend_key(results, scenario)) } }
                } }
                tbody {
                    @for measure in results.all() {
                        tr {
                            th { (results.name(measure)) }
                            @for scenario in 0..scenario_count {
                                (render_estimate_cells(results, &results.estimate_of(scenario, measure)))
                            }
                        }
                    }
                }
            }
        }
    }
}

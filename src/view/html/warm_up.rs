//! Welch plots, with the warm-up that MSER-5 suggests.

use maud::{Html, html};

use super::axis::Axis;
use super::chart::{format_position, render_chart};
use super::scenarios::{COLOR_COUNT, get_color_class, group_distributions, render_legend_key};
use crate::experiment::{Pooled, Results};
use crate::format::format_count;
use crate::stats::{Series, format_number, mser5};

/// The maximum number of points of a curve that are drawn.
const MAX_POINTS: usize = 500;

/// The moving average spans about one part in so many of a series, on either side.
const WINDOW_PARTS: usize = 50;

struct Curve {
    scenario: usize,
    points: Vec<(f64, f64)>,
    advice: Advice,
    method: String,
}

enum Advice {
    TooFewSamples,
    Unsettled,
    WarmUp(f64),
}

impl Curve {
    fn new(scenario: usize, series: &Series) -> Self {
        let timed = |values: Vec<Option<f64>>| {
            values.into_iter().enumerate().filter_map(|(tick, value)| Some((series.time(tick), value?)))
        };
        let (times, means): (Vec<f64>, Vec<f64>) = timed(series.means()).unzip();
        let advice = match mser5(&means) {
            None => Advice::TooFewSamples,
            Some(cut) if cut.run_too_short => Advice::Unsettled,
            Some(cut) => Advice::WarmUp(times[cut.discard]),
        };
        let window = series.ticks().len() / WINDOW_PARTS;
        let points = timed(series.moving_average(window)).step_by(times.len().div_ceil(MAX_POINTS).max(1));
        let runs = series.ticks().iter().map(|tick| tick.count()).max().unwrap_or(0);
        let method = format!(
            "{}, sampled every {}, smoothed over {}",
            format_count(runs as usize, "replication"),
            format_number(series.period()),
            format_count(2 * window + 1, "sample"),
        );
        Self { scenario, points: points.collect(), advice, method }
    }
}

pub(super) fn render_warm_up(results: &Results) -> Html {
    let groups =
        group_distributions(results, |pool| if let Pooled::Series(it) = pool { Some(it) } else { None });
    html! {
        @if !groups.is_empty() {
            h2 { "Warm-up" }
            p {
                "The average course of a run (Welch's method). If you want the steady state, measuring "
                "should begin where the curves have levelled off. The shaded part is the warm-up that was used, "
                "and a dashed line is the one that the MSER-5 rule suggests."
            }
        }
        @for (name, group) in groups {
            @let curves = Vec::from_iter(group.iter().map(|&(scenario, series)| Curve::new(scenario, series)));
            div.card {
                h3 { (name) }
                @for curves in curves.chunks(COLOR_COUNT) {
                    (render_plot(curves, results.design().plan.warm_up))
                    (render_legend(results, curves))
                }
            }
        }
    }
}

fn render_plot(curves: &[Curve], warm_up: f64) -> Html {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let x_axis = Axis::over(points().map(|point| point.0).chain([0.0]), 10);
    let y_axis = Axis::over(points().map(|point| point.1).chain([0.0]), 4).rounded();
    let format_point = |&(x, y): &(f64, f64)| format!("{:.2},{:.1} ", x_axis.at(x), 100.0 - y_axis.at(y));
    let content = html! {
        rect class="warm-up" width=(format_position(x_axis.at(warm_up))) height="100%" {}
        @for curve in curves {
            @let color = get_color_class(curve.scenario);
            @if let Advice::WarmUp(time) = curve.advice {
                @let x = format_position(x_axis.at(time));
                line class={ "cut " (color) } x1=(x) x2=(x) y2="100%" {}
            }
            svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                polyline class={ "curve " (color) } points=(String::from_iter(curve.points.iter().map(format_point))) {}
            }
        }
    };
    render_chart(170, (x_axis, y_axis), "mean, against simulated time", content)
}

fn render_legend(results: &Results, curves: &[Curve]) -> Html {
    html! {
        table {
            @for curve in curves {
                tr {
                    th { (render_legend_key(results, curve.scenario)) }
                    td {
                        @match curve.advice {
                            Advice::TooFewSamples => { "too few samples to suggest a warm-up" }
                            Advice::Unsettled => {
                                b { "has not settled" } ": the run is too short, or has no steady state"
                            }
                            Advice::WarmUp(time) => {
                                "suggested warm-up " b { (format_number(time)) }
                                @if time > results.design().plan.warm_up { ", more than was used" }
                            }
                        }
                    }
                    td.spread { (curve.method) }
                }
            }
        }
    }
}

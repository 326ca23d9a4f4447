//! Histograms and quantiles, pooled over the replications.

use std::collections::BTreeSet;

use maud::{Html, html};

use super::axis::Axis;
use super::chart::{format_position, render_chart};
use super::scenarios::{get_color_class, group_distributions, render_legend_key};
use crate::experiment::{Pooled, Results};
use crate::stats::{Bin, Histogram, format_number};

/// Beyond this many, neighbouring bins are drawn as one.
const MAX_BARS: usize = 100;

const QUANTILES: [(&str, f64); 7] =
    [("min", 0.0), ("25%", 0.25), ("median", 0.5), ("90%", 0.9), ("95%", 0.95), ("99%", 0.99), ("max", 1.0)];

pub(super) fn render_distributions(results: &Results) -> Html {
    let histograms =
        group_distributions(results, |pool| if let Pooled::Histogram(it) = pool { Some(it) } else { None });
    let quantiles = group_distributions(results, |pool| match pool {
        Pooled::Quantiles(it) => Some(QUANTILES.map(|(_, p)| it.quantile(p))),
        Pooled::TimeQuantiles(it) => Some(QUANTILES.map(|(_, p)| it.quantile(p))),
        _ => None,
    });
    let names: BTreeSet<_> = histograms.keys().chain(quantiles.keys()).collect();
    html! {
        @if !names.is_empty() {
            h2 { "Distributions" }
            p { "All replications together. A level is weighted by time." }
        }
        @for name in names {
            div.card {
                h3 { (name) }
                @if let Some(histograms) = histograms.get(name) { (render_histograms(results, histograms)) }
                @if let Some(rows) = quantiles.get(name) { (render_quantiles(results, rows)) }
            }
        }
    }
}

/// One histogram per scenario, all on the same axes.
fn render_histograms(results: &Results, histograms: &[(usize, &Histogram)]) -> Html {
    let x_axis = Axis::over(histograms.iter().flat_map(|(_, it)| [it.low(), it.high()]), 6);
    let heights = histograms.iter().flat_map(|(_, it)| compute_bars(it)).map(|bar| bar.weight);
    let axes = (x_axis, Axis::over(heights.chain([0.0]), 4).rounded());
    html! {
        div.panels {
            @for &(scenario, histogram) in histograms {
                div class=(get_color_class(scenario)) {
                    (render_legend_key(results, scenario))
                    (render_chart(110, axes, &format_caption(histogram), render_rectangles(histogram, axes)))
                }
            }
        }
    }
}

fn render_rectangles(histogram: &Histogram, (x_axis, y_axis): (Axis, Axis)) -> Html {
    html! {
        @for bar in compute_bars(histogram).into_iter().filter(|bar| bar.weight > 0.0) {
            @let (left, right, height) = (x_axis.at(bar.low), x_axis.at(bar.high), y_axis.at(bar.weight));
            @let [x, y, width, height] = [left, 100.0 - height, 0.9 * (right - left), height].map(format_position);
            @let [low, high, share] = [bar.low, bar.high, bar.weight].map(format_number);
            rect.bar x=(x) y=(y) width=(width) height=(height) { title { (low) " to " (high) ": " (share) "%" } }
        }
    }
}

/// The bins, with their weights in percent of everything recorded.
fn compute_bars(histogram: &Histogram) -> Vec<Bin> {
    let (bins, total): (Vec<Bin>, _) = (histogram.bins().collect(), histogram.total());
    let join = |bins: &[Bin]| Bin {
        low: bins[0].low,
        high: bins[bins.len() - 1].high,
        weight: if total > 0.0 {
            100.0 * bins.iter().map(|bin| bin.weight).sum::<f64>() / total
        } else {
            0.0
        },
    };
    bins.chunks(bins.len().div_ceil(MAX_BARS)).map(join).collect()
}

fn format_caption(histogram: &Histogram) -> String {
    let total = histogram.total();
    let mut caption = if total > 0.0 { "share, %" } else { "nothing was recorded" }.to_owned();
    for (weight, side) in [(histogram.underflow(), "below"), (histogram.overflow(), "above")] {
        if weight > 0.0 {
            caption += &format!("; {}% {side} the range", format_number(100.0 * weight / total));
        }
    }
    caption
}

fn render_quantiles(results: &Results, rows: &[(usize, [Option<f64>; QUANTILES.len()])]) -> Html {
    html! {
        table.ruled {
            thead { tr { th { "quantiles, to within 1%" } @for (name, _) in QUANTILES { th.number { (name) } } } }
            tbody {
                @for &(scenario, values) in rows {
                    tr {
                        th { (render_legend_key(results, scenario)) }
                        @for value in values { td.number { (format_number(value)) } }
                    }
                }
            }
        }
    }
}

//! Colours, legend keys and grouping by scenario.

use std::collections::BTreeMap;

use maud::{Html, html};

use crate::experiment::{Pooled, Results};

/// The number of scenario colours in the style sheet.
pub(super) const COLOR_COUNT: usize = 8;

pub(super) fn get_color_class(scenario: usize) -> String {
    format!("s{}", scenario % COLOR_COUNT)
}

/// A scenario's name, after a swatch of its colour.
pub(super) fn render_legend_key(results: &Results, scenario: usize) -> Html {
    html! { span class={ "key " (get_color_class(scenario)) } { (results.design().scenarios[scenario].name) } }
}

/// The pooled statistics that `select` accepts, by name, each with the scenarios that have it.
pub(super) fn group_distributions<'a, T>(
    results: &'a Results,
    select: impl Fn(&'a Pooled) -> Option<T>,
) -> BTreeMap<&'a str, Vec<(usize, T)>> {
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for scenario in 0..results.design().scenarios.len() {
        for (name, pool) in results.distributions_of(scenario) {
            if let Some(selected) = select(pool) {
                by_name.entry(name).or_default().push((scenario, selected));
            }
        }
    }
    by_name
}

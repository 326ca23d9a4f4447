//! The settings and parameters that reproduce the study.

use maud::{Html, html};

use super::scenarios::render_legend_key;
use crate::experiment::Results;

pub(super) fn render_parameters(results: &Results) -> Html {
    let design = results.design();
    let (varied, base) = (design.varied(), &design.scenarios[design.base]);
    let parameters = design.scenarios[0].parameters.iter();
    let shared: Vec<_> = parameters.filter(|it| varied.binary_search(&it.name.as_str()).is_err()).collect();
    html! {
        h2 { "Parameters" }
        p { (results.title()) "." }
        @if !varied.is_empty() {
            div.card { table.ruled {
                thead { tr { th { "scenario" } @for name in &varied { th { (name) } } } }
                tbody {
                    @for (index, scenario) in design.scenarios.iter().enumerate() {
                        tr {
                            th { (render_legend_key(results, index)) }
                            @for name in &varied {
                                @let value = scenario.parameter(name);
                                td.varied[value != base.parameter(name)] { (value.unwrap_or_default()) }
                            }
                        }
                    }
                }
            } }
        }
        @if !shared.is_empty() {
            div.card { table.ruled {
                thead { tr { th { "in every scenario" } th { "value" } } }
                tbody { @for parameter in shared { tr { th { (parameter.name) } td { (parameter.value) } } } }
            } }
        }
    }
}

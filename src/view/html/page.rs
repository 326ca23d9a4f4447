//! The page's heading, notes and order of sections.

use std::io::{self, Write};

use maud::{DOCTYPE, Html, html};

use super::distributions::render_distributions;
use super::estimates::{render_all_measures, render_summary};
use super::parameters::render_parameters;
use super::warm_up::render_warm_up;
use crate::experiment::Results;

impl Results {
    /// Writes a self-contained HTML page: the scenarios side by side with their intervals and paired
    /// differences, histograms and quantiles, Welch plots, the parameters and the seed.
    pub fn write_html(&self, title: &str, mut out: impl Write) -> io::Result<()> {
        let mut page = render_page(self, title.trim()).into_string();
        page.push('\n');
        out.write_all(page.as_bytes())?;
        out.flush()
    }
}

fn render_page(results: &Results, title: &str) -> Html {
    let (title, about) = title.split_once('\n').unwrap_or((title, ""));
    let (summary, replace_backticks) = (results.summarize(), |note: String| note.replace('`', "\""));
    let warnings = replace_backticks(results.list_warnings(&summary).join("\n"));
    let comparison_note = results.describe_comparisons().map(replace_backticks).unwrap_or_default();
    html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width, initial-scale=1";
            meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
            title { (title) }
            style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            h1 { (title) }
            p { (about) }
            p { (results.format_alerts(results.is_complete())) (results.title()) }
            p { (results.describe_estimators().unwrap_or_default()) }
            @if !warnings.is_empty() {
                p.note {
                    @if !results.is_complete() { b { "These results are incomplete." } "\n" }
                    (warnings)
                }
            }
            (render_summary(results, &summary, &comparison_note))
            (render_distributions(results))
            (render_warm_up(results))
            (render_parameters(results))
            (render_all_measures(results))
            p { "Made with jsim " (env!("CARGO_PKG_VERSION")) "." }
        }
    }
}

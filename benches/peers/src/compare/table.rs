//! The comparison as Markdown.

use std::iter::once;
use std::num::NonZeroU32;

use super::{Contender, Cost, Row};

const MIB: f64 = 1024.0 * 1024.0;

pub fn render(rows: &[Row], contenders: &[Contender], runs: NonZeroU32) -> String {
    let mut columns = contenders.to_vec();
    columns.retain(|&contender| rows.iter().any(|row| row.cost(contender).is_some()));
    let names = || columns.iter().map(Contender::to_string).collect::<Vec<_>>();
    let figures = |row: &Row, show: fn(Cost) -> String| -> Vec<String> {
        columns.iter().map(|&contender| row.cost(contender).map(show).unwrap_or_default()).collect()
    };

    let mut headings = names();
    headings.extend(["Over the faster peer", "Target", "Met"].map(String::from));
    if columns.contains(&Contender::JsimNoLto) {
        headings.push("Time added without LTO".into());
    }
    let time = table(rows, headings, |row| {
        [figures(row, |cost| format!("{:.3}", cost.cpu_seconds)), row.verdict()].concat()
    });
    let memory = table(rows, names(), |row| {
        figures(row, |cost| format!("{:.1}", cost.peak_resident_bytes as f64 / MIB))
    });
    format!("CPU seconds (user + system), best of {runs}:\n\n{time}\nPeak resident MiB:\n\n{memory}")
}

fn table(rows: &[Row], headings: Vec<String>, cells: impl Fn(&Row) -> Vec<String>) -> String {
    let line = |first: &str, rest: Vec<String>| format!("| {first} | {} |\n", rest.join(" | "));
    let rule = line("---", vec!["---:".into(); headings.len()]);
    let body = rows.iter().map(|row| line(&format!("`{}`", row.workload), cells(row)));
    once(line("Workload", headings)).chain(once(rule)).chain(body).collect()
}

impl Row {
    fn cost(&self, contender: Contender) -> Option<Cost> {
        self.costs.iter().find(|(other, _)| *other == contender).map(|&(_, cost)| cost)
    }

    /// How many times as fast jsim is.
    fn speed_over(&self, contender: Contender) -> Option<f64> {
        Some(self.cost(contender)?.cpu_seconds / self.cost(Contender::Jsim)?.cpu_seconds)
    }

    fn speed_over_faster_peer(&self) -> Option<f64> {
        self.costs
            .iter()
            .filter(|(contender, _)| matches!(contender, Contender::Other(engine) if engine.is_peer()))
            .filter_map(|&(peer, _)| self.speed_over(peer))
            .reduce(f64::min)
    }

    /// The cells after the times.
    fn verdict(&self) -> Vec<String> {
        let times = |ratio: Option<f64>| ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default();
        let over_peer = self.speed_over_faster_peer();
        let target = self.workload.target();
        let reached = target.over.map_or(over_peer, |engine| self.speed_over(Contender::Other(engine)));
        let met = if reached.is_some_and(|ratio| ratio >= target.ratio) { "yes" } else { "no" };
        let (goal, met) = match target.over {
            Some(engine) => {
                (format!("{:.1}x over {engine}", target.ratio), format!("{met} ({})", times(reached)))
            }
            None => (format!("{:.1}x", target.ratio), met.into()),
        };
        let without_lto = self.speed_over(Contender::JsimNoLto);
        let added = without_lto.map(|ratio| format!("{:+.0}%", (ratio - 1.0) * 100.0));
        [times(over_peer), goal, met].into_iter().chain(added).collect()
    }
}

//! A report as text.

use std::fmt;

use super::{measures::QUANTILES, section::Section, snapshot::Report};
use crate::{
    kernel::{Figure, Reading},
    stats::{Histogram, format_number},
};

const BAR_WIDTH: f64 = 30.0;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (from, to) = (self.window.from(), self.window.to().min(self.time));
        let counting = if self.window.counts_by_arrival() { "arrival" } else { "completion" };
        write!(f, "time {}, seed {}", self.time, self.seed)?;
        if self.replication > 0 {
            write!(f, ", replication {}", self.replication)?;
        }
        write!(f, "; measured over [{from}, {}), counting by {counting}", to.max(from))?;
        self.sections.iter().try_for_each(|section| write!(f, "\n\n{section}"))
    }
}

/// What never happened is left out, so that the figures that matter stand out. The unfinished
/// waits always stand beside a mean wait.
fn is_worth_showing(section: &Section, index: usize) -> bool {
    let Reading { name, figure, headline } = &section.readings[index];
    let (group, last) =
        name.rsplit_once('.').map_or(("", &**name), |(group, last)| (&name[..=group.len()], last));
    let count_of = |inner: &str| match section.figure(&format!("{group}{inner}")) {
        Some(Figure::Tally(tally)) => tally.count(),
        _ => 0,
    };
    *headline
        || match figure {
            Figure::Tally(_) if last == "unfinished" => {
                section.readings[..index]
                    .iter()
                    .rposition(|reading| matches!(reading.figure, Figure::Tally(_)))
                    .is_some_and(|wait| is_worth_showing(section, wait))
                    || count_of(last) > 0
            }
            Figure::Tally(tally) if last == "any_wait" => tally.count() != count_of("wait"),
            Figure::Tally(tally) if last == "wait" => tally.max() > Some(0.0),
            Figure::Tally(tally) => tally.count() > 0,
            Figure::Count(count) => *count > 0 && last != "delayed",
            Figure::Value(value) => value.is_some_and(|value| value != 0.0),
            Figure::Level(level) => level.max() > Some(0.0),
            _ => true,
        }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.object.kind)?;
        let shown: Vec<_> = (0..self.readings.len())
            .filter(|&index| is_worth_showing(self, index))
            .map(|index| &self.readings[index])
            .collect();
        let width = shown.iter().map(|reading| reading.name.chars().count()).max().unwrap_or(0);
        for Reading { name, figure, .. } in shown {
            write!(f, "\n  {name:width$}{}", if width > 0 { "  " } else { "" })?;
            write_figure(f, figure, if name.ends_with("unfinished") { "age " } else { "" })?;
        }
        Ok(())
    }
}

fn write_figure(f: &mut fmt::Formatter<'_>, figure: &Figure, of: &str) -> fmt::Result {
    let quantiles = |quantile: &dyn Fn(f64) -> Option<f64>| {
        QUANTILES.map(|(name, p)| format!("{name} {}", format_number(quantile(p)))).join(", ")
    };
    match figure {
        Figure::Count(count) => write!(f, "{count}"),
        Figure::Value(value) => f.write_str(&format_number(*value)),
        Figure::Tally(tally) if tally.count() == 0 && !of.is_empty() => f.write_str("count 0"),
        Figure::Tally(tally) => {
            write!(
                f,
                "mean {of}{}, max {of}{}, count {}",
                format_number(tally.mean()),
                format_number(tally.max()),
                tally.count()
            )
        }
        Figure::Level(level) => {
            write!(f, "mean {}, max {}", format_number(level.mean()), format_number(level.max()))
        }
        Figure::Quantiles(sketch) => f.write_str(&quantiles(&|p| sketch.quantile(p))),
        Figure::TimeQuantiles(sketch) => f.write_str(&quantiles(&|p| sketch.quantile(p))),
        Figure::Histogram(histogram) => write_histogram(f, histogram),
        Figure::Series(series) => write!(f, "{} samples, one per {}", series.ticks().len(), series.period()),
    }
}

fn write_histogram(f: &mut fmt::Formatter<'_>, histogram: &Histogram) -> fmt::Result {
    write!(
        f,
        "histogram: {} below, {} above",
        format_number(histogram.underflow()),
        format_number(histogram.overflow())
    )?;
    let tallest = histogram.weights().iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    histogram.bins().try_for_each(|bin| {
        let bar = "#".repeat((bin.weight / tallest * BAR_WIDTH).round() as usize);
        write!(
            f,
            "\n    {:>9} to {:<9} {:>9} {bar}",
            format_number(bin.low),
            format_number(bin.high),
            format_number(bin.weight)
        )
    })
}

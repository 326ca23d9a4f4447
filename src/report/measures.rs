//! A report's figures as a flat list of named numbers.

use std::fmt;

use super::section::Section;
use crate::kernel::{Figure, Reading, Role};

/// The quantiles that become measures.
pub(super) const QUANTILES: [(&str, f64); 4] = [("p50", 0.5), ("p90", 0.9), ("p95", 0.95), ("p99", 0.99)];

/// One number of a [`Report`](super::Report). It displays as its name: `object.figure.statistic`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measure<'a> {
    /// The object, the figure and the statistic. An empty part is left out of the name.
    pub parts: [&'a str; 3],
    /// The number, or `None` if it is undefined.
    pub value: Option<f64>,
    /// Whether it belongs in a short table of results.
    pub headline: bool,
    /// Whether it is a count or a sum, and so is 0 in a run that never made its label or object.
    pub is_total: bool,
}

pub(super) fn join(parts: [&str; 3]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

impl Measure<'_> {
    /// The name and probability of each quantile that becomes a measure.
    #[cfg(feature = "experiment")]
    pub(crate) const QUANTILES: [(&'static str, f64); 4] = QUANTILES;

    /// Whether its name is `name`. This allocates nothing.
    pub fn is_named(&self, name: &str) -> bool {
        let mut parts = self.parts.into_iter().filter(|part| !part.is_empty());
        let rest = name.strip_prefix(parts.next().unwrap_or_default());
        parts.fold(rest, |rest, part| rest?.strip_prefix('.')?.strip_prefix(part)) == Some("")
    }
}

impl fmt::Display for Measure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&join(self.parts))
    }
}

impl Section {
    /// This object's figures as named numbers.
    pub fn measures(&self) -> impl Iterator<Item = Measure<'_>> {
        let mut measures = Vec::with_capacity(4 * self.readings.len());
        self.for_each_measure(|measure| measures.push(measure));
        measures.into_iter()
    }

    /// All but the values follows from the section's name and role, and from each reading's name, kind of
    /// figure and `headline`. Experiments rely on that.
    #[inline(always)]
    pub(crate) fn for_each_measure<'a>(&'a self, mut visit: impl FnMut(Measure<'a>)) {
        for Reading { name, figure, headline } in &self.readings {
            let mut add = |statistic, value, leads: bool, is_total| {
                visit(Measure {
                    parts: [&self.name, name, statistic],
                    value,
                    headline: leads && *headline,
                    is_total,
                });
            };
            match figure {
                Figure::Count(count) => add("", Some(*count as f64), true, true),
                Figure::Value(value) => add("", *value, true, self.role == Role::Counter),
                Figure::Tally(tally) => {
                    add("mean", tally.mean(), true, false);
                    add("count", Some(tally.count() as f64), false, true);
                    add("sum", Some(tally.sum()), false, true);
                    add("max", tally.max(), false, false);
                    if *headline {
                        add("min", tally.min(), false, false);
                        add("std_dev", tally.std_dev(), false, false);
                    }
                }
                Figure::Level(level) => {
                    add("mean", level.mean(), true, false);
                    add("max", level.max(), false, false);
                    add("min", level.min(), false, false);
                    add("std_dev", level.std_dev(), false, false);
                }
                Figure::Quantiles(sketch) => {
                    QUANTILES.into_iter().for_each(|(name, p)| add(name, sketch.quantile(p), false, false))
                }
                Figure::TimeQuantiles(sketch) => {
                    QUANTILES.into_iter().for_each(|(name, p)| add(name, sketch.quantile(p), false, false))
                }
                Figure::Histogram(_) | Figure::Series(_) => {}
            }
        }
    }
}

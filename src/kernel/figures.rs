//! The statistics that an object gives to a report.

use super::Name;
use crate::stats::{Histogram, Quantiles, Series, Summary, TimeQuantiles, TimeSummary};

/// One statistic of an object.
#[derive(Clone, Debug)]
pub enum Figure {
    /// A number of things.
    Count(u64),
    /// A single value, which may be undefined.
    Value(Option<f64>),
    /// Observations.
    Tally(Summary),
    /// A value over time.
    Level(TimeSummary),
    /// Observations, or time, by bin.
    Histogram(Histogram),
    /// The quantiles of observations.
    Quantiles(Quantiles),
    /// The quantiles of a value over time.
    TimeQuantiles(TimeQuantiles),
    /// Periodic samples.
    Series(Series),
}

/// A named [`Figure`].
#[derive(Clone, Debug)]
pub struct Reading {
    /// The name within its object, such as `wait`. It is empty for a tally's or level's own value.
    pub name: Name,
    /// The statistic.
    pub figure: Figure,
    /// Whether it belongs in a short table of results.
    pub headline: bool,
}

/// Collects the statistics of one object.
#[derive(Debug, Default)]
pub struct Figures {
    pub(crate) readings: Vec<Reading>,
}

impl Figures {
    /// Adds a statistic.
    pub fn add(&mut self, name: impl Into<Name>, figure: Figure) {
        self.push(name, figure, false);
    }

    /// Adds a statistic that belongs in a short table of results.
    pub fn headline(&mut self, name: impl Into<Name>, figure: Figure) {
        self.push(name, figure, true);
    }

    #[inline]
    pub(crate) fn push(&mut self, name: impl Into<Name>, figure: Figure, headline: bool) {
        self.readings.push(Reading { name: name.into(), figure, headline });
    }
}

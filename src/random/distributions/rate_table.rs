//! Arrival rates that change in steps over time.

use std::borrow::Borrow;

use super::parameters::Parameters;

const CHECK: Parameters = Parameters("RateTable");

/// A piecewise-constant rate, in arrivals per unit of simulated time, from time 0 on.
///
/// ```
/// use jsim::random::RateTable;
///
/// // Hourly rates on a clock in minutes, with the second hour closed.
/// let rates = RateTable::periods(60.0, [30.0, 0.0, 15.0]).scaled(1.0 / 60.0).repeating();
/// assert_eq!(rates.rate_at(190.0), 0.5);
/// assert_eq!(rates.expected_between(0.0, 360.0), 90.0);
/// assert_eq!(rates.time_of(35.0), Some(140.0));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RateTable {
    /// In order of time, the first at 0. The last lasts to the end of the cycle, or for ever.
    rows: Vec<Row>,
    /// The end of the last period, for a table made of periods.
    end: Option<f64>,
    cycle: Option<Cycle>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Row {
    start: f64,
    rate: f64,
    /// The arrivals expected before `start`.
    before: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Cycle {
    length: f64,
    arrivals: f64,
}

impl Row {
    fn cumulative(&self, time: f64) -> f64 {
        // A zero rate adds nothing even over an infinite time.
        if self.rate > 0.0 { self.before + self.rate * (time - self.start) } else { self.before }
    }
}

impl RateTable {
    /// One rate for each period of length `period`, and no arrivals after the last. An experiment that
    /// goes on for more than twice the table's span is refused, unless the source's `until` says that it ends.
    ///
    /// Panics if there are no rates, a number is negative or not finite, or `period` is 0.
    #[track_caller]
    pub fn periods(period: f64, rates: impl IntoIterator<Item = impl Borrow<f64>>) -> Self {
        CHECK.positive("period", period);
        let mut rows: Vec<_> =
            (0u64..).zip(rates).map(|(i, rate)| (i as f64 * period, *rate.borrow())).collect();
        CHECK.not_empty("rates", &rows);
        let end = rows.len() as f64 * period;
        rows.push((end, 0.0));
        Self { end: Some(end), ..Self::rows(rows) }
    }

    /// From (start, rate) rows. The rate is 0 before the first, and the last rate holds for ever.
    ///
    /// Panics if there are no rows, a number is negative or not finite, or the starts do not rise.
    #[track_caller]
    pub fn rows(rows: impl IntoIterator<Item = impl Borrow<(f64, f64)>>) -> Self {
        let mut table: Vec<Row> = Vec::new();
        for row in rows {
            let &(start, rate) = row.borrow();
            CHECK.not_negative("each start", start);
            CHECK.not_negative("each rate", rate);
            if table.is_empty() && start > 0.0 {
                table.push(Row { start: 0.0, rate: 0.0, before: 0.0 });
            }
            let mut before = 0.0;
            if let Some(last) = table.last() {
                let rule = format_args!("after the one before it ({:?})", last.start);
                CHECK.require(start > last.start, "each start", start, rule);
                before = CHECK.finite("the expected number of arrivals", last.cumulative(start));
            }
            table.push(Row { start, rate, before });
        }
        CHECK.not_empty("rows", &table);
        Self { rows: table, end: None, cycle: None }
    }

    /// Starts again after the last of the [`periods`](Self::periods).
    ///
    /// Panics for a table of [`rows`](Self::rows), which has no end: use [`repeating_every`](Self::repeating_every).
    #[must_use]
    #[track_caller]
    pub fn repeating(self) -> Self {
        let Some(end) = self.end else {
            panic!("RateTable: the last row has no end, so give the cycle's length with `repeating_every`")
        };
        self.repeating_every(end)
    }

    /// Starts again at every multiple of `cycle`. Panics if that would cut off a row or part of a period.
    #[must_use]
    #[track_caller]
    pub fn repeating_every(self, cycle: f64) -> Self {
        CHECK.positive("cycle", cycle);
        let last = self.rows[self.rows.len() - 1].start;
        match self.end {
            // Three periods of 0.1 end just after 0.3.
            Some(end) => {
                let rule = format_args!("at least the length of the periods ({end:?})");
                CHECK.require(cycle >= end * (1.0 - 4.0 * f64::EPSILON), "cycle", cycle, rule)
            }
            None => {
                CHECK.require(cycle > last, "cycle", cycle, format_args!("after the last start ({last:?})"))
            }
        };
        let arrivals = CHECK.finite("the expected number of arrivals", self.row_at(cycle).cumulative(cycle));
        Self { cycle: Some(Cycle { length: cycle, arrivals }), ..self }
    }

    /// The same table with every rate multiplied by `factor`. Panics if it is negative or not finite.
    #[must_use]
    #[track_caller]
    pub fn scaled(&self, factor: f64) -> Self {
        CHECK.not_negative("factor", factor);
        let rows = self.rows.iter().map(|row| (row.start, row.rate * factor));
        let table = Self { end: self.end, ..Self::rows(rows) };
        match self.cycle {
            Some(cycle) => table.repeating_every(cycle.length),
            None => table,
        }
    }

    /// The rate at `time`; where it changes, the new one. Panics unless `time` is finite.
    #[track_caller]
    pub fn rate_at(&self, time: f64) -> f64 {
        if CHECK.finite("time", time) < 0.0 {
            return 0.0;
        }
        self.row_at(self.cycle.map_or(time, |cycle| time % cycle.length)).rate
    }

    /// The arrivals expected from time 0 to `time`, which may be infinite. Panics if it is NaN.
    #[track_caller]
    pub fn cumulative(&self, time: f64) -> f64 {
        let time = CHECK.require(!time.is_nan(), "time", time, "a number").max(0.0);
        match self.cycle {
            None => self.row_at(time).cumulative(time),
            Some(cycle) if cycle.arrivals == 0.0 => 0.0,
            Some(_) if time == f64::INFINITY => time,
            Some(cycle) => {
                let (cycles, within) = divide(time, cycle.length);
                cycles.mul_add(cycle.arrivals, self.row_at(within).cumulative(within))
            }
        }
    }

    /// The arrivals expected between two times. Panics unless `from` is finite and `from <= to`.
    #[track_caller]
    pub fn expected_between(&self, from: f64, to: f64) -> f64 {
        CHECK.finite("from", from);
        CHECK.require(to >= from, "to", to, format_args!("at least from ({from:?})"));
        self.cumulative(to) - self.cumulative(from)
    }

    /// The earliest time at which [`cumulative`](Self::cumulative) reaches `arrivals`, or `None` if it never does.
    ///
    /// Applied to the running total of exponential draws of mean 1, it gives the arrival times of a Poisson
    /// process with these rates. Panics if `arrivals` is negative or not finite.
    #[track_caller]
    pub fn time_of(&self, arrivals: f64) -> Option<f64> {
        if CHECK.not_negative("arrivals", arrivals) == 0.0 {
            return Some(0.0);
        }
        let time = match self.cycle {
            None => self.time_in_first_cycle(arrivals)?,
            Some(cycle) if cycle.arrivals == 0.0 => return None,
            Some(cycle) => {
                let (cycles, rest) = divide(arrivals, cycle.arrivals);
                // A whole number of cycles is reached before any closed period that ends the last of them.
                let (cycles, rest) =
                    if rest == 0.0 { (cycles - 1.0, cycle.arrivals) } else { (cycles, rest) };
                // One rounding, so that a later count never gets an earlier time.
                cycles.mul_add(cycle.length, self.time_in_first_cycle(rest)?.min(cycle.length))
            }
        };
        time.is_finite().then_some(time)
    }

    /// The end of a table of periods that does not repeat.
    pub(crate) fn get_implicit_end(&self) -> Option<f64> {
        self.end.filter(|_| self.cycle.is_none())
    }

    /// `arrivals` must be positive.
    fn time_in_first_cycle(&self, arrivals: f64) -> Option<f64> {
        let next = self.rows.partition_point(|row| row.before < arrivals);
        let row = self.rows[next - 1];
        let end = self.rows.get(next).map_or(f64::INFINITY, |row| row.start);
        (row.rate > 0.0).then(|| (row.start + (arrivals - row.before) / row.rate).min(end))
    }

    /// `time` must not be negative.
    fn row_at(&self, time: f64) -> &Row {
        &self.rows[self.rows.partition_point(|row| row.start <= time) - 1]
    }
}

/// The whole quotient and the exact remainder, so that no error builds up over many cycles.
fn divide(total: f64, each: f64) -> (f64, f64) {
    let rest = total % each;
    (((total - rest) / each).round(), rest)
}

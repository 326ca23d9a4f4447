//! Results as CSV and JSON.

use std::io::{self, Write};

use serde::Serialize;

use super::estimate::Estimate;
use super::growth::NO_STEADY_STATE;
use super::store::Results;
use super::summary::SummaryRow;
use crate::format::escape_csv_formula;
use crate::stats::Summary;

/// The measure that stands in for all others in a replication that failed.
const FAILED: &str = "(failed)";
/// The extra measure of a replication that the model stopped early: the time of the stop.
const STOPPED: &str = "(stopped)";
/// The extra measure of each replication of a scenario with a growing queue.
const GROWING: &str = "(no steady state)";

#[derive(Serialize)]
struct Record<'a> {
    scenario: &'a str,
    replication: u64,
    measure: &'a str,
    value: Option<f64>,
}

impl Results {
    /// Writes one line for each scenario, replication and measure, under the heading
    /// `scenario,replication,measure,value`.
    ///
    /// An undefined value is empty. A failed replication has the single measure `(failed)`, with value 1.
    /// One that the model stopped early also has `(stopped)`, with the time. In a scenario with a
    /// [growing queue](Self::growing_queues), each also has `(no steady state)`, with value 1.
    /// A name that a spreadsheet would take for a formula gets an apostrophe in front.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(["scenario", "replication", "measure", "value"])?;
        for Record { scenario, replication, measure, value } in self.records() {
            csv.serialize((escape_csv_formula(scenario), replication, escape_csv_formula(measure), value))?;
        }
        csv.flush()
    }

    /// Writes the records of [`write_csv`](Self::write_csv) as a JSON array of objects, with `null` for an
    /// undefined value.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        out.write_all(b"[")?;
        for (index, record) in self.records().enumerate() {
            out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
            serde_json::to_writer(&mut out, &record)?;
        }
        out.write_all(b"\n]\n")?;
        out.flush()
    }

    /// Writes the table as CSV, in full precision and with a column for each parameter that varies.
    pub fn write_summary(&self, out: impl Write) -> io::Result<()> {
        let (design, mut csv) = (self.design(), csv::Writer::from_writer(out));
        let varied = design.varied();
        let figures = "measure n mean low high std_dev change change_low change_high differs complete \
                       estimator no_interval change_no_interval warning stopped_runs stop_time_min stop_time_max";
        let parameters = varied.iter().map(|name| format!("parameter.{name}"));
        csv.write_record(
            ["scenario".to_owned()].into_iter().chain(parameters).chain(figures.split(' ').map(Into::into)),
        )?;

        let bounds = |estimate: Estimate| {
            [estimate.mean, estimate.interval.map(|it| it.low()), estimate.interval.map(|it| it.high())]
        };
        let describe_gap = |estimate: Estimate| estimate.no_interval.map(|reason| reason.to_string());
        let summary = self.summarize();
        for (index, scenario) in design.scenarios.iter().enumerate() {
            let values: Vec<_> = varied
                .iter()
                .map(|name| escape_csv_formula(scenario.parameter(name).unwrap_or("")))
                .collect();
            let stop_times: Summary = self.stop_times[index].iter().map(|&(_, time)| time).collect();
            for measure in &summary {
                let SummaryRow { estimate, change } = measure.rows[index];
                csv.serialize((
                    (
                        escape_csv_formula(&scenario.name),
                        &values,
                        escape_csv_formula(self.name(measure.measure)),
                    ),
                    (estimate.count, bounds(estimate), estimate.std_dev),
                    (
                        change.map_or([None; 3], |change| bounds(change.estimate)),
                        change.map(|change| change.differs),
                    ),
                    (self.is_complete(), estimate.estimator.to_string()),
                    (describe_gap(estimate), change.and_then(|change| describe_gap(change.estimate))),
                    estimate.no_steady_state.then_some(NO_STEADY_STATE),
                    (stop_times.count(), stop_times.min(), stop_times.max()),
                ))?;
            }
        }
        csv.flush()
    }

    fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.design().scenarios.iter().enumerate().flat_map(move |(index, scenario)| {
            self.rows(index).zip(self.replications()).flat_map(move |(row, replication)| {
                let record =
                    move |measure, value| Record { scenario: &scenario.name, replication, measure, value };
                let measured = row.into_iter().flat_map(move |row| {
                    let columns = self.columns.list().iter().enumerate();
                    columns.map(move |(at, column)| record(&column.name, self.columns.read(row, at)))
                });
                let stop_times = &self.stop_times[index];
                let stop = stop_times.binary_search_by_key(&replication, |stop| stop.0).ok();
                let remarks = [
                    row.is_none().then_some((FAILED, 1.0)),
                    stop.map(|stop| (STOPPED, stop_times[stop].1)),
                    (row.is_some() && self.has_growing_queue(index)).then_some((GROWING, 1.0)),
                ];
                measured
                    .chain(remarks.into_iter().flatten().map(move |(name, value)| record(name, Some(value))))
            })
        })
    }
}

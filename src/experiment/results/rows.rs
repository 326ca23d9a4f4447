//! What a replication leaves behind, and its packing into one row of numbers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::growth::QueueSamples;
use super::pooled::Pooled;
use crate::stats::MAX_MAGNITUDE;

/// The largest magnitude of a measure, such that the difference of two can still be summarised.
pub(crate) const MAX_MEASURE: f64 = MAX_MAGNITUDE / 10.0;

/// Two values that are closer than this share of their size differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// Whether `a` and `b` differ only by rounding.
pub(crate) fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().min(b.abs())
}

/// `a - b`, or exactly 0 if they differ only by rounding.
pub(crate) fn subtract(a: f64, b: f64) -> f64 {
    if is_close(a, b) { 0.0 } else { a - b }
}

/// Where a measure comes from, which decides whether the table shows it unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Own,
    Headline,
    Detail,
}

/// A measure that has a value in each replication.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// A count or a total is 0, not undefined, in a replication that never made its statistic.
    pub(crate) total: bool,
}

impl Column {
    fn when_absent(&self) -> f64 {
        if self.total { 0.0 } else { f64::NAN }
    }
}

/// What a replication that ran to its end measured. A value is within [`MAX_MEASURE`], or NaN for "undefined".
#[derive(Debug, Default)]
pub(crate) struct Measured {
    pub(crate) columns: Arc<Columns>,
    /// One for each column.
    pub(crate) values: Vec<f64>,
    pub(crate) distributions: Vec<(String, Pooled)>,
    /// The length of the part of the window that the run covered.
    pub(crate) duration: f64,
    /// When the model stopped the run, if the plan has a length and had not ended.
    pub(crate) stop_time: Option<f64>,
    /// `None` if the run was not sampled.
    pub(crate) queues: Option<QueueSamples>,
}

/// The measurements of one replication of one scenario, or why there are none.
pub(crate) type Outcome = Result<Measured, String>;

/// One number for each of the first measures; the replication has none of the others. NaN is "undefined".
pub(crate) type Row = [f64];

/// The measures seen so far, in the order in which they first appeared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    list: Vec<Column>,
    index: FxHashMap<String, usize>,
}

/// Where a replication's measures go in a row.
#[derive(Debug, Default)]
pub(crate) struct ColumnMapping {
    source: Arc<Columns>,
    /// The index in the row of each, unless that is its own index.
    indices: Option<Vec<usize>>,
}

impl Columns {
    pub(crate) fn list(&self) -> &[Column] {
        &self.list
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.index.get(name).copied()
    }

    /// Appends the row of a replication to `rows`, adding the measures that are new. `mapping` is kept from
    /// the last replication of its scenario.
    pub(crate) fn pack(&mut self, measured: &Measured, mapping: &mut ColumnMapping, rows: &mut Vec<f64>) {
        if !Arc::ptr_eq(&mapping.source, &measured.columns) {
            let at: Vec<_> = measured.columns.list.iter().map(|column| self.find_or_add(column)).collect();
            let is_identity = at.iter().copied().eq(0..at.len());
            *mapping =
                ColumnMapping { source: measured.columns.clone(), indices: (!is_identity).then_some(at) };
        }
        let Some(indices) = &mapping.indices else { return rows.extend_from_slice(&measured.values) };
        let start = rows.len();
        rows.extend(self.list.iter().map(Column::when_absent));
        indices.iter().zip(&measured.values).for_each(|(at, &value)| rows[start + at] = value);
    }

    fn find_or_add(&mut self, column: &Column) -> usize {
        self.find(&column.name).unwrap_or_else(|| {
            self.push(column.clone());
            self.list.len() - 1
        })
    }

    pub(crate) fn push(&mut self, column: Column) {
        self.index.insert(column.name.clone(), self.list.len());
        self.list.push(column);
    }

    pub(crate) fn read(&self, row: &Row, column: usize) -> Option<f64> {
        let value = row.get(column).copied().unwrap_or_else(|| self.list[column].when_absent());
        (!value.is_nan()).then_some(value)
    }
}

impl FromIterator<Column> for Columns {
    fn from_iter<I: IntoIterator<Item = Column>>(list: I) -> Self {
        let mut columns = Self::default();
        list.into_iter().for_each(|column| columns.push(column));
        columns
    }
}

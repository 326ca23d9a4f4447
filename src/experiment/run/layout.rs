//! Which measures a replication has. Most have the same ones, so the names are made once and shared.

use std::mem::{Discriminant, discriminant};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::pattern::{matches_segments, split_segments};
use crate::experiment::design::validation::check_unique;
use crate::experiment::results::rows::{Column, Columns, Role};
use crate::experiment::{Error, Ratio};
use crate::{Figure, Name, Reading, Report, Section};

/// Bounds the memory of a model that makes up new patterns as it goes.
const MAX_PATTERNS: usize = 1024;

/// The layout of a scenario's latest replication.
#[derive(Debug, Default)]
pub(crate) struct LatestLayout(Mutex<Option<Arc<Layout>>>);

impl LatestLayout {
    /// The layout of this report, which is a new one only if the latest does not fit.
    pub(crate) fn get_or_create<'a>(
        &self,
        report: &Report,
        list_own_measures: impl FnOnce() -> Vec<&'a str>,
        ratios: &[Ratio],
    ) -> Result<Arc<Layout>, Error> {
        let latest = lock_ignoring_poison(&self.0).clone();
        if let Some(latest) = latest.filter(|latest| latest.fits(report)) {
            return Ok(latest);
        }
        let layout = Arc::new(Layout::new(report, list_own_measures(), ratios)?);
        *lock_ignoring_poison(&self.0) = Some(layout.clone());
        Ok(layout)
    }
}

/// The measures of all reports of one shape, and then the user's own.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) columns: Arc<Columns>,
    shapes: Vec<Shape>,
    /// The columns that fit each pattern so far.
    patterns: Mutex<FxHashMap<String, Arc<[usize]>>>,
}

impl Layout {
    fn new(report: &Report, own_measures: Vec<&str>, ratios: &[Ratio]) -> Result<Self, Error> {
        let reported = report.measures().map(|measure| Column {
            name: measure.to_string(),
            role: if measure.headline { Role::Headline } else { Role::Detail },
            total: measure.is_total,
        });
        let own = |name: &str| Column { name: name.to_owned(), role: Role::Own, total: false };
        let list: Vec<_> = reported.chain(own_measures.into_iter().map(own)).collect();
        let ratios = ratios.iter().map(|ratio| ratio.name.as_str());
        check_unique("measure", list.iter().map(|column| column.name.as_str()).chain(ratios))?;
        Ok(Self {
            columns: Arc::new(Columns::from_iter(list)),
            shapes: report.sections.iter().map(Shape::of).collect(),
            patterns: Mutex::default(),
        })
    }

    fn fits(&self, report: &Report) -> bool {
        self.shapes.len() == report.sections.len()
            && self.shapes.iter().zip(&report.sections).all(|(shape, section)| shape.fits(section))
    }

    /// The values of the first columns, from a report that has this layout.
    pub(crate) fn values(&self, report: &Report) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.columns.list().len());
        for section in &report.sections {
            section.for_each_measure(|measure| values.push(measure.value.unwrap_or(f64::NAN)));
        }
        values
    }

    /// The columns whose names match `pattern`, in order. `report` must have this layout.
    pub(crate) fn matching(&self, pattern: &str, report: &Report) -> Arc<[usize]> {
        let mut patterns = lock_ignoring_poison(&self.patterns);
        if let Some(known) = patterns.get(pattern) {
            return known.clone();
        }
        let reported: Vec<_> = report.measures().map(|measure| measure.parts).collect();
        let own = self.columns.list()[reported.len()..].iter().map(|column| [column.name.as_str(), "", ""]);
        let names = reported.iter().copied().chain(own).enumerate();
        let found: Arc<[usize]> = names
            .filter(|&(_, parts)| matches_segments(pattern, &split_segments(parts)))
            .map(|(index, _)| index)
            .collect();
        if patterns.len() < MAX_PATTERNS {
            patterns.insert(pattern.to_owned(), found.clone());
        }
        found
    }
}

/// What decides the measures of a section.
#[derive(Debug)]
struct Shape {
    name: Name,
    kind: &'static str,
    readings: Vec<(Name, Discriminant<Figure>, bool)>,
}

impl Shape {
    fn of(section: &Section) -> Self {
        let shape = |it: &Reading| (it.name.clone(), discriminant(&it.figure), it.headline);
        let readings = section.readings.iter().map(shape).collect();
        Self { name: section.name.clone(), kind: section.object.kind, readings }
    }

    fn fits(&self, section: &Section) -> bool {
        // Most names are literals, which are at the same address each time.
        let same = |a: &str, b: &str| std::ptr::eq(a, b) || a == b;
        same(&self.name, &section.name)
            && same(self.kind, section.object.kind)
            && self.readings.len() == section.readings.len()
            && self.readings.iter().zip(&section.readings).all(|((name, figure, headline), it)| {
                same(name, &it.name) && *figure == discriminant(&it.figure) && *headline == it.headline
            })
    }
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! The statistics of all objects at one moment.

use std::collections::{HashMap, HashSet};

use super::{
    measures::{self, Measure},
    names::make_unique_name,
    section::Section,
};
use crate::kernel::{Figure, Figures, Handle, Name, ObjectInfo, Reading, Window, World};

/// Enough for a resource without labels.
const USUAL_READINGS: usize = 32;

/// The statistics of every object at one moment. Taking one changes nothing.
///
/// Print it for a table, or read any figure by [name](Self::value).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The simulated time.
    pub time: f64,
    /// The window that the statistics cover, and how they count.
    pub window: Window,
    /// The simulation's seed.
    pub seed: u64,
    /// The simulation's replication number.
    pub replication: u64,
    /// The objects that have statistics, in the order in which they were made.
    pub sections: Vec<Section>,
}

impl World {
    /// The statistics of all objects so far.
    pub fn report(&self) -> Report {
        let objects = self.objects();
        let mut sections = Vec::with_capacity(objects.len());
        let mut figures = Figures { readings: Vec::with_capacity(USUAL_READINGS) };
        sections.extend(objects.into_iter().filter_map(|object| self.section(object, &mut figures)));
        make_names_unique(&mut sections);
        Report {
            time: self.now(),
            window: self.window(),
            seed: self.seed(),
            replication: self.replication_number(),
            sections,
        }
    }

    /// The statistics of one object so far, if it has any.
    pub fn statistics(&self, object: impl Handle) -> Option<Section> {
        self.section(self.object_info(object)?, &mut Figures::default())
    }

    /// `figures` is empty before and after, and only lends its room.
    fn section(&self, object: ObjectInfo, figures: &mut Figures) -> Option<Section> {
        let primitive = self.primitive(object.id)?;
        primitive.report(self, figures);
        let mut readings = Vec::with_capacity(figures.readings.len());
        readings.append(&mut figures.readings);
        (!readings.is_empty()).then(|| Section {
            name: object.name.clone(),
            object,
            role: primitive.metadata().role,
            readings,
        })
    }
}

fn make_names_unique(sections: &mut [Section]) {
    let mut names: Vec<&str> = sections.iter().map(|section| &*section.name).collect();
    names.sort_unstable_by_key(|name| (name.len(), *name));
    if names.windows(2).all(|pair| pair[0] != pair[1]) {
        return;
    }
    let reserved: HashSet<Name> = sections.iter().map(|section| section.name.clone()).collect();
    let mut counts = HashMap::<Name, usize>::new();
    for section in sections {
        let count = counts.entry(section.name.clone()).or_default();
        section.name = make_unique_name(&section.name, count, |name| reserved.contains(name));
    }
}

impl Report {
    /// Every figure as a named number, such as `tellers.wait.mean`.
    pub fn measures(&self) -> impl Iterator<Item = Measure<'_>> {
        self.sections.iter().flat_map(Section::measures)
    }

    /// The value of the measure called `name`, or `None` if it is undefined.
    ///
    /// # Panics
    /// If there is no such measure. The message lists those that are close.
    #[track_caller]
    pub fn value(&self, name: &str) -> Option<f64> {
        match self.measure(name) {
            Some(measure) => measure.value,
            None => {
                let own = |section: &&Section| name.starts_with(&*section.name);
                let mut known: Vec<_> = self
                    .sections
                    .iter()
                    .filter(own)
                    .flat_map(Section::measures)
                    .map(|measure| measure.to_string())
                    .collect();
                if known.is_empty() {
                    known = self.sections.iter().map(|section| format!("{}.*", section.name)).collect();
                }
                crate::fail(crate::Error::misuse(format!(
                    "the report has no measure \"{name}\"; it has {}",
                    known.join(", ")
                )))
            }
        }
    }

    /// The measure called `name`, if there is one.
    pub fn measure(&self, name: &str) -> Option<Measure<'_>> {
        let sections = self.sections.iter().filter(|section| name.starts_with(&*section.name));
        sections.flat_map(Section::measures).find(|measure| measure.is_named(name))
    }

    /// The histograms, quantiles and series that the model asked for, each with its full name.
    pub fn distributions(&self) -> impl Iterator<Item = (String, &Figure)> {
        self.sections.iter().flat_map(|section| {
            let is_distribution = |reading: &&Reading| {
                matches!(
                    reading.figure,
                    Figure::Histogram(_)
                        | Figure::Quantiles(_)
                        | Figure::TimeQuantiles(_)
                        | Figure::Series(_)
                )
            };
            section
                .readings
                .iter()
                .filter(is_distribution)
                .map(|reading| (measures::join([&section.name, &reading.name, ""]), &reading.figure))
        })
    }
}

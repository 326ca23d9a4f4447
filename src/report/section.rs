//! The part of a report that covers one object.

use crate::kernel::{Figure, Name, ObjectInfo, Reading, Role};

/// The statistics of one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Section {
    /// The object.
    pub object: ObjectInfo,
    /// What the object is to the model.
    pub role: Role,
    /// Its name in the report: its own, with `#2`, `#3` and so on if that was taken.
    pub name: Name,
    /// Its statistics.
    pub readings: Vec<Reading>,
}

impl Section {
    /// The figure called `name` within this object, such as `wait`. Where a histogram or quantiles
    /// share that name, it is the summary.
    pub fn figure(&self, name: &str) -> Option<&Figure> {
        self.readings.iter().find(|reading| reading.name == name).map(|reading| &reading.figure)
    }
}

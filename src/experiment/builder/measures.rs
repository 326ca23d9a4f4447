//! The builder's computed measures, ratios and table selection.

use super::definition::Experiment;
use crate::experiment::parameters::Parameters;
use crate::experiment::{Measures, Ratio};

impl<P: Parameters> Experiment<P> {
    /// Adds a measure of your own, computed from each finished replication. `None` or NaN is "undefined".
    ///
    /// It can use the measures that were added before it. It is estimated by the mean of its replications; use
    /// [`ratio`](Self::ratio) to weigh every observation alike.
    pub fn measure<V: Into<Option<f64>>>(
        mut self,
        name: impl Into<String>,
        compute: impl Fn(&Measures<'_>, &P) -> V + Send + Sync + 'static,
    ) -> Self {
        self.functions
            .measures
            .push((name.into(), Box::new(move |measures, parameters| compute(measures, parameters).into())));
        self
    }

    /// Adds the total of one measure over all replications divided by the total of another.
    ///
    /// For calls lost over calls offered this weighs every call alike, which the mean of each
    /// replication's own share does not.
    pub fn ratio(
        mut self,
        name: impl Into<String>,
        numerator: impl Into<String>,
        denominator: impl Into<String>,
    ) -> Self {
        self.design.ratios.push(Ratio {
            name: name.into(),
            numerator: numerator.into(),
            denominator: denominator.into(),
        });
        self
    }

    /// Chooses the measures in the table, instead of your own and the headline figures.
    ///
    /// A pattern is a name, the part of names before a dot (`tellers`), or has wildcards (`*.wait.mean`).
    /// A mean wait brings its `unfinished` rows along, if any wait was still going on at the end.
    /// A pattern that matches nothing in the first replication is an error.
    pub fn show<S: Into<String>>(mut self, patterns: impl IntoIterator<Item = S>) -> Self {
        self.design.show = patterns.into_iter().map(Into::into).collect();
        self
    }
}

//! Finds measures by name or pattern, and selects those of the table.

use std::collections::HashSet;

use wildmatch::WildMatch;

use super::rows::Role;
use super::store::{Measure, Results};
use crate::experiment::Error;

impl Results {
    /// The names of all measures: your own, the ratios, and then the model's statistics.
    pub fn measures(&self) -> Vec<&str> {
        self.all().map(|measure| self.name(measure)).collect()
    }

    /// The names of the measures in the table.
    pub fn shown(&self) -> Vec<&str> {
        self.in_table().into_iter().map(|measure| self.name(measure)).collect()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Measure> {
        let columns = |own: bool| {
            let columns = self.columns.list().iter().enumerate();
            columns
                .filter(move |(_, column)| (column.role == Role::Own) == own)
                .map(|(index, _)| Measure::Column(index))
        };
        columns(true).chain((0..self.design.ratios.len()).map(Measure::Ratio)).chain(columns(false))
    }

    pub(crate) fn name(&self, measure: Measure) -> &str {
        match measure {
            Measure::Column(index) => &self.columns.list()[index].name,
            Measure::Ratio(index) => &self.design.ratios[index].name,
        }
    }

    fn find_exact(&self, name: &str) -> Option<Measure> {
        let ratio = || self.design.ratios.iter().position(|ratio| ratio.name == name).map(Measure::Ratio);
        self.columns.find(name).map(Measure::Column).or_else(ratio)
    }

    pub(crate) fn find(&self, name: &str) -> Result<Measure, Error> {
        self.find_exact(name).ok_or_else(|| Error::unknown("measure", name, self.measures()))
    }

    /// The measures that a pattern stands for, at least one.
    pub(crate) fn matching(&self, pattern: &str) -> Result<Vec<Measure>, Error> {
        if let Some(exact) = self.find_exact(pattern) {
            return Ok(vec![exact]);
        }
        let patterns =
            [pattern.to_owned(), format!("{pattern}.*")].map(|text| WildMatch::new_case_insensitive(&text));
        let matches = |measure: &Measure| patterns.iter().any(|pattern| pattern.matches(self.name(*measure)));
        let found: Vec<_> = self.all().filter(matches).collect();
        if found.is_empty() { Err(Error::unknown("measure", pattern, self.measures())) } else { Ok(found) }
    }

    /// Refuses a ratio of measures that no replication has reported.
    pub(crate) fn check_ratio(&self, measure: Measure) -> Result<(), Error> {
        let Measure::Ratio(index) = measure else { return Ok(()) };
        let ratio = &self.design.ratios[index];
        let known = || self.columns.list().iter().map(|column| column.name.as_str());
        let absent =
            [&ratio.numerator, &ratio.denominator].into_iter().find(|name| self.columns.find(name).is_none());
        absent.map_or(Ok(()), |name| Err(Error::unknown("measure", name, known())))
    }

    /// The measures that were asked for, or else the user's own and the headline figures.
    pub(crate) fn chosen(&self) -> Vec<Measure> {
        let mut measures: Vec<_> =
            self.design.show.iter().flat_map(|pattern| self.matching(pattern)).flatten().collect();
        if measures.is_empty() {
            let detail = |measure: &Measure| matches!(*measure, Measure::Column(index) if self.columns.list()[index].role == Role::Detail);
            measures.extend(self.all().filter(|measure| !detail(measure)));
        }
        measures
    }

    /// The waits that were still going on at the end, if there were any: a mean wait leaves them out.
    fn list_unfinished_measures(&self, measure: Measure) -> Vec<Measure> {
        let Some(object) = self.name(measure).strip_suffix("wait.mean") else { return Vec::new() };
        let find = |statistic| self.columns.find(&format!("{object}unfinished.{statistic}"));
        let (Some(count), Some(age)) = (find("count"), find("mean")) else { return Vec::new() };
        let has_unfinished = (0..self.design.scenarios.len())
            .flat_map(|scenario| self.rows(scenario))
            .flatten()
            .any(|row| self.columns.read(row, count) > Some(0.0));
        if has_unfinished { vec![Measure::Column(count), Measure::Column(age)] } else { Vec::new() }
    }

    pub(crate) fn in_table(&self) -> Vec<Measure> {
        let mut measures = Vec::new();
        for measure in self.chosen().into_iter().chain(self.targeted.iter().copied()) {
            measures.push(measure);
            measures.extend(self.list_unfinished_measures(measure));
        }
        let mut seen = HashSet::new();
        measures.retain(|measure| seen.insert(*measure));
        measures
    }

    /// Refuses a pattern that matches no measure. A label may first occur in a later replication, so only the
    /// rest of its name must exist.
    pub(crate) fn check_pattern(&self, pattern: &str) -> Result<(), Error> {
        let matched = self.matching(pattern).or_else(|unknown| {
            let (object, rest) = pattern.split_once(".[").ok_or(unknown)?;
            self.matching(&format!("{object}{}", rest.rsplit_once(']').map_or("", |(_, figure)| figure)))
        });
        matched.map(drop)
    }
}

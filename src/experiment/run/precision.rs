//! The rule that decides how many replications are enough.

use crate::experiment::results::store::Measure;
use crate::experiment::{Error, Estimate, NoInterval, Precision, Results, Shortfall, Stop};
use crate::stats::{Quantiles, format_number};

/// Fewer values than this can look precise by luck.
pub(super) const MIN_REPLICATIONS: u64 = 20;

/// The estimates are recomputed whenever the replications have grown by one part in this many, so the
/// total cost stays proportional to their number.
const CHECK_FREQUENCY: u64 = 50;

#[derive(Clone, Debug)]
pub(super) struct Target {
    /// A pattern; `None` for all measures in the table.
    pub(super) measure: Option<String>,
    pub(super) precision: Precision,
}

/// Decides on replications 0 to n for a fixed sequence of n, so the result cannot depend on which
/// replication finished first. It uses the same intervals as the table.
pub(super) struct StoppingRule<'a> {
    targets: &'a [Target],
    cap: u64,
    watched: Vec<Watched>,
    next_check: u64,
    /// The index in `watched` of the measure that fell short at the last check. It is tried first.
    last_shortfall: usize,
    /// The replication count since which every check has found a growing queue.
    growth_start_count: Option<u64>,
}

struct Watched {
    scenario: usize,
    measure: Measure,
    precision: Precision,
}

impl<'a> StoppingRule<'a> {
    pub(super) fn new(targets: &'a [Target], cap: u64) -> Self {
        Self {
            targets,
            cap,
            watched: Vec::new(),
            next_check: MIN_REPLICATIONS,
            last_shortfall: 0,
            growth_start_count: None,
        }
    }

    /// Call after each replication. Returns why to stop, if it is time to.
    pub(super) fn check(&mut self, results: &mut Results) -> Result<Option<Stop>, Error> {
        let count = results.replications().end;
        if count < self.next_check {
            return Ok(None);
        }
        self.next_check = (count + (count / CHECK_FREQUENCY).max(1)).min(self.cap);
        if count == MIN_REPLICATIONS {
            if results.has_scenario_without_success() {
                return Ok(Some(Stop::Hopeless));
            }
            self.choose_measures(results)?;
        }
        self.growth_start_count =
            (!results.growing_queues().is_empty()).then(|| self.growth_start_count.unwrap_or(count));
        let find_shortfall = |index: usize| self.watched[index].find_shortfall(results);
        let mut indices = (self.last_shortfall..self.watched.len()).chain(0..self.last_shortfall);
        Ok(match indices.find(|&index| find_shortfall(index).is_some()) {
            None if self.growth_start_count.is_none() => Some(Stop::Precise),
            None => self.is_growth_confirmed(count).then_some(Stop::NoSteadyState),
            Some(_) if count == self.cap => {
                Some(Stop::Capped((0..self.watched.len()).filter_map(find_shortfall).collect()))
            }
            Some(index) => {
                self.last_shortfall = index;
                None
            }
        })
    }

    /// Repeating the growth test at every check multiplies its false alarms, so growth that the first check
    /// did not find must persist until the replications have doubled.
    fn is_growth_confirmed(&self, count: u64) -> bool {
        self.growth_start_count
            .is_some_and(|start| start == MIN_REPLICATIONS || count >= self.cap.min(2 * start))
    }

    /// Resolves the patterns, once labels have had [`MIN_REPLICATIONS`] replications to occur.
    fn choose_measures(&mut self, results: &mut Results) -> Result<(), Error> {
        for &Target { ref measure, precision } in self.targets {
            let measures =
                measure.as_ref().map_or_else(|| Ok(results.chosen()), |pattern| results.matching(pattern))?;
            for &measure in &measures {
                results.check_ratio(measure)?;
                for scenario in 0..results.design().scenarios.len() {
                    let watched = Watched { scenario, measure, precision };
                    watched.check_attainable(results)?;
                    self.watched.push(watched);
                }
            }
            results.targeted.extend(measures);
        }
        if self.watched.is_empty() {
            return Err(Error::Setting(
                "a precision was asked for, but the model has no measures".to_owned(),
            ));
        }
        Ok(())
    }
}

impl Watched {
    fn check_attainable(&self, results: &Results) -> Result<(), Error> {
        match self.precision {
            Precision::Relative(..=Quantiles::RELATIVE_ERROR)
                if results.is_tally_quantile(self.scenario, self.measure) =>
            {
                Err(Error::Setting(format!(
                    "the precision of `{}` must be wider than the quantile sketch's error of {}, not {}",
                    results.name(self.measure),
                    Precision::Relative(Quantiles::RELATIVE_ERROR),
                    self.precision,
                )))
            }
            _ => Ok(()),
        }
    }

    /// `None` if the measure is precise enough, or has no steady-state value to be precise about.
    fn find_shortfall(&self, results: &Results) -> Option<Shortfall> {
        if results.has_growing_queue(self.scenario) {
            return None;
        }
        Some(Shortfall {
            reason: describe_shortfall(&results.estimate_of(self.scenario, self.measure), self.precision)?,
            scenario: results.design().scenarios[self.scenario].name.clone(),
            measure: results.name(self.measure).to_owned(),
            wanted: self.precision,
        })
    }
}

fn describe_shortfall(estimate: &Estimate, precision: Precision) -> Option<String> {
    let interval = match (estimate.interval, estimate.no_interval) {
        _ if estimate.mean.is_none() => return Some("is undefined".to_owned()),
        _ if estimate.count < MIN_REPLICATIONS => {
            return Some(format!("is defined in only {} replications", estimate.count));
        }
        (Some(interval), _) => interval,
        (None, Some(NoInterval::NoVariation)) => return Some("has not varied".to_owned()),
        (None, _) => return Some(format!("has {}", NoInterval::TooFewEvents)),
    };
    match (precision, interval.relative_half_width()) {
        (Precision::Absolute(limit), _) => {
            (interval.half_width > limit).then(|| format!("is at ± {}", format_number(interval.half_width)))
        }
        (Precision::Relative(_), None) => Some("has a mean of 0".to_owned()),
        (Precision::Relative(limit), Some(share)) => {
            (share > limit).then(|| format!("is at ± {}%", format_number(100.0 * share)))
        }
    }
}

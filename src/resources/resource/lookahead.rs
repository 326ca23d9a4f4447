//! The search for the next time at which the rosters of several resources all give enough capacity.

use std::cell::RefCell;

use super::roster::RosterCursor;

/// How many instants with a change one search examines.
const MAX_INSTANTS: usize = 65_536;

/// The capacity that a joint claim requires of one resource.
pub(super) struct Demand {
    pub required_capacity: usize,
    pub capacity: usize,
    pub roster: Option<RosterCursor>,
    /// Changes whenever the capacity or the roster is set by a call, which voids earlier searches.
    pub schedule_version: u64,
}

impl Demand {
    fn is_met(&self) -> bool {
        self.required_capacity <= self.capacity
    }

    fn can_be_met(&self) -> bool {
        self.is_met() || self.roster.iter().any(|roster| self.required_capacity <= roster.get_max_capacity())
    }

    fn get_next_time(&self) -> Option<f64> {
        self.roster.as_ref()?.get_next_time()
    }

    fn get_cycle(&self) -> Option<f64> {
        self.roster.as_ref()?.get_cycle()
    }
}

/// When all demands are next met at once.
#[derive(Clone, Copy)]
pub(super) enum Feasibility {
    At(f64),
    /// The search ended at this time without an answer.
    UnknownAfter(f64),
    Never,
}

/// The results of one joint claim's searches, so that each stretch of its rosters is searched once.
#[derive(Default)]
pub(super) struct Lookahead {
    results: RefCell<Vec<SearchResult>>,
}

struct SearchResult {
    /// The required capacity and the schedule version of each demand.
    inputs: Vec<(usize, u64)>,
    feasibility: Feasibility,
}

impl Lookahead {
    const MAX_RESULTS: usize = 4;

    pub fn find_next_feasible_time(&self, demands: Vec<Demand>, now: f64) -> Feasibility {
        if demands.iter().all(Demand::is_met) {
            return Feasibility::At(now);
        }
        if !demands.iter().all(Demand::can_be_met) {
            return Feasibility::Never;
        }
        let mut results = self.results.borrow_mut();
        results.retain(|result| match result.feasibility {
            Feasibility::At(time) | Feasibility::UnknownAfter(time) => now <= time,
            Feasibility::Never => true,
        });
        let inputs: Vec<_> =
            demands.iter().map(|demand| (demand.required_capacity, demand.schedule_version)).collect();
        if let Some(result) = results.iter().find(|result| result.inputs == inputs) {
            return result.feasibility;
        }
        let feasibility = search_rosters(demands, now);
        results.insert(0, SearchResult { inputs, feasibility });
        results.truncate(Self::MAX_RESULTS);
        feasibility
    }
}

fn search_rosters(mut demands: Vec<Demand>, mut time: f64) -> Feasibility {
    let period = demands.iter().filter_map(Demand::get_cycle).try_fold(0.0, find_common_multiple);
    // The capacities are periodic once every one-off roster has ended and every other has made a change.
    let mut periodic_from = demands.iter().filter_map(Demand::get_next_time).fold(time, f64::max);
    for _ in 0..MAX_INSTANTS {
        let Some(next_time) = demands.iter().filter_map(Demand::get_next_time).reduce(f64::min) else {
            return Feasibility::Never;
        };
        time = next_time;
        for demand in &mut demands {
            let capacity = demand.roster.as_mut().and_then(|roster| roster.advance_to(time));
            demand.capacity = capacity.unwrap_or(demand.capacity);
            if demand.get_cycle().is_none() {
                periodic_from = periodic_from.max(demand.get_next_time().unwrap_or(0.0));
            }
        }
        if demands.iter().all(Demand::is_met) {
            return Feasibility::At(time);
        }
        let has_repeated = period.is_some_and(|period| time > periodic_from + period);
        if has_repeated || !demands.iter().all(Demand::can_be_met) {
            return Feasibility::Never;
        }
    }
    Feasibility::UnknownAfter(time)
}

/// The least multiple of `period` that is also one of `cycle`, up to rounding. A `period` of 0 is none.
fn find_common_multiple(period: f64, cycle: f64) -> Option<f64> {
    let (shorter, longer) = (period.min(cycle), period.max(cycle));
    let is_multiple = |candidate: &f64| {
        let ratio = candidate / shorter;
        shorter == 0.0 || (ratio - ratio.round()).abs() <= 4.0 * f64::EPSILON * ratio
    };
    (1..=MAX_INSTANTS).map(|factor| factor as f64 * longer).find(is_multiple)
}

//! The units that waiting joint claims reserve, recomputed from the whole state at each question.

use std::collections::BTreeSet;

use jsim::{Order, ProcessState};

use super::{
    Machine,
    waits::{Branch, Object, Place},
};
use crate::program::{Priority, Time, Want};

/// Longer than two common periods of any two rosters that programs have.
const LOOKAHEAD: Time = 300;

impl Machine<'_> {
    /// The free units that a request at this rank must leave, or `None` if it is not its turn.
    pub fn count_reserved_units(
        &self,
        resource: usize,
        process: usize,
        priority: Priority,
        order: i64,
    ) -> Option<usize> {
        let ahead = self.list_ahead(resource, priority, order);
        let claims_above =
            |priority| ahead.iter().filter(move |place| place.joint().is_some() && place.priority > priority);
        let can_pass = |other: &Place| {
            self.can_fit(self.get_claim(other))
                && claims_above(other.priority)
                    .any(|claim| self.holds_back(claim, other.process) && !self.holds_back(claim, process))
        };
        let reserving = claims_above(priority).filter(|claim| self.holds_back(claim, process));
        let reserved_units = reserving.map(|claim| self.get_claim(claim).units).sum();
        let is_turn = ahead.iter().filter(|place| place.joint().is_none()).all(can_pass);
        (is_turn && reserved_units <= self.free(resource)).then_some(reserved_units)
    }

    /// The requests that matter to one at this rank: none in a first-fit queue.
    fn list_ahead(&self, resource: usize, priority: Priority, order: i64) -> Vec<Place> {
        let mut line = self.line(Object::Resource(resource));
        let is_first_fit = self.resources[resource].setup.order == Order::FirstFit;
        line.retain(|place| !is_first_fit && (-place.priority, place.order) < (-priority, order));
        line
    }

    fn holds_back(&self, claim: &Place, process: usize) -> bool {
        self.will_be_served(claim, &self.find_proceeding())
            && !self.find_awaited(claim.process).contains(&process)
    }

    /// The processes that time alone moves on.
    fn find_proceeding(&self) -> BTreeSet<usize> {
        let mut proceeding = BTreeSet::new();
        loop {
            let next =
                (0..self.processes.len()).filter(|&process| self.proceeds(process, &proceeding)).collect();
            if next == proceeding {
                return proceeding;
            }
            proceeding = next;
        }
    }

    fn proceeds(&self, process: usize, proceeding: &BTreeSet<usize>) -> bool {
        use ProcessState::{Active, Scheduled, Terminated};
        let is_running = self.in_transition.contains(&process)
            || matches!(self.state(process).0, Scheduled | Active | Terminated);
        let branch_proceeds = |branch: &Branch| match *branch {
            Branch::Work(_) => {
                self.processes[process].job.is_some() && self.list_requests(process).is_empty()
            }
            Branch::Outage(resource) => self.can_start_outage(resource, proceeding),
            Branch::Want(Want::Ended(one), _) => proceeding.contains(&one),
            Branch::Want(Want::BothEnded(one, other), _) => {
                proceeding.contains(&one) && proceeding.contains(&other)
            }
            _ => false,
        };
        is_running
            || self.list_pending_branches(process).iter().any(branch_proceeds)
            || self.list_requests(process).iter().any(|place| self.will_be_served(place, proceeding))
    }

    fn list_pending_branches(&self, process: usize) -> &[Branch] {
        let wait = self.processes[process].wait.as_ref().filter(|wait| wait.verdict.is_none());
        wait.map_or(&[], |wait| &wait.branches)
    }

    /// The entries of a pending wait in the queues of resources.
    fn list_requests(&self, process: usize) -> Vec<Place> {
        let is_pending = !self.list_pending_branches(process).is_empty();
        let is_own = |place: &&Place| place.process == process && matches!(place.object, Object::Resource(_));
        self.places.iter().filter(|_| is_pending).filter(is_own).copied().collect()
    }

    fn will_be_served(&self, request: &Place, proceeding: &BTreeSet<usize>) -> bool {
        let parts =
            self.places.iter().filter(|part| (part.process, part.index) == (request.process, request.index));
        let mut demands = Vec::new();
        for part in parts {
            let claim = self.get_claim(part);
            let holders = self.list_holders(claim.resource).into_iter();
            let lost = holders.filter(|(holder, _)| !proceeding.contains(holder));
            let lost_units = lost.map(|(_, units)| units).fold(0, usize::saturating_add);
            let can_fit = |units: usize| {
                self.list_coming_capacities()
                    .any(|capacities| units.saturating_add(lost_units) <= capacities[claim.resource])
            };
            let mut ahead = self.list_ahead(claim.resource, part.priority, part.order).into_iter();
            if ahead.any(|other| other.joint().is_none() && !can_fit(self.get_claim(&other).units)) {
                return false;
            }
            demands.push((claim.resource, claim.units.saturating_add(lost_units)));
        }
        self.list_coming_capacities()
            .any(|capacities| demands.iter().all(|&(resource, units)| units <= capacities[resource]))
    }

    /// The capacities of both resources now, and at each time to come.
    fn list_coming_capacities(&self) -> impl Iterator<Item = [usize; 2]> {
        let later = (self.now..self.now + LOOKAHEAD)
            .map(|time| self.resources.each_ref().map(|resource| resource.get_capacity_at(time)));
        std::iter::once(self.resources.each_ref().map(|resource| resource.capacity)).chain(later)
    }

    /// `root`, and all that it waits for, directly or through others.
    fn find_awaited(&self, root: usize) -> BTreeSet<usize> {
        let mut awaited = BTreeSet::from([root]);
        loop {
            let blockers = Vec::from_iter(awaited.iter().flat_map(|&process| self.list_blockers(process)));
            if blockers.iter().all(|process| awaited.contains(process)) {
                return awaited;
            }
            awaited.extend(blockers);
        }
    }

    fn list_blockers(&self, process: usize) -> Vec<usize> {
        let holders = |resource| self.list_holders(resource).into_iter().map(|(holder, _)| holder);
        let mut blockers = Vec::new();
        for branch in self.list_pending_branches(process) {
            match *branch {
                Branch::Outage(resource) => blockers.extend(holders(resource)),
                Branch::Want(Want::Ended(one), _) => blockers.push(one),
                Branch::Want(Want::BothEnded(one, other), _) => blockers.extend([one, other]),
                _ => {}
            }
        }
        for request in self.list_requests(process) {
            let claim = self.get_claim(&request);
            let ahead = self.list_ahead(claim.resource, request.priority, request.order);
            let claims =
                || ahead.iter().filter(|other| other.joint().is_some() && other.priority > request.priority);
            let units = claim.units + claims().map(|other| self.get_claim(other).units).sum::<usize>();
            if units > self.free(claim.resource) || ahead.iter().any(|other| other.joint().is_none()) {
                blockers.extend(holders(claim.resource).chain(claims().map(|other| other.process)));
            }
        }
        blockers
    }

    /// Serves those whom a step has freed from a reservation without touching a resource.
    pub fn settle_resources(&mut self) {
        loop {
            let places = self.places.clone();
            (0..2).for_each(|resource| self.settle(Object::Resource(resource)));
            if places == self.places {
                break;
            }
        }
    }
}

//! What changes the working units of a resource: calls, rosters and breakdowns.

use std::collections::BTreeSet;

use super::{
    Break, Entry, Machine, Role,
    objects::Gift,
    resources::{Clock, Holding, Resource},
    waits::{Branch, Object, Place},
};
use crate::{
    history::Value,
    program::{Limits, Time},
};

/// A failure, until its repair ends.
pub struct Outage {
    repairer: usize,
    units: usize,
    /// The units that have yet to be released before the repair starts.
    missing_units: usize,
    /// The servers that have been held since the failure.
    awaited_servers: Vec<usize>,
}

impl Resource {
    fn get_rostered_capacity(&self, time: Time) -> Option<usize> {
        let (period, capacities) = self.setup.roster.as_ref()?;
        Some(capacities[(time / period) as usize % capacities.len()])
    }

    pub fn get_capacity_at(&self, time: Time) -> usize {
        let has_changed = self.next_change.is_some_and(|next_change| next_change <= time);
        self.get_rostered_capacity(time).filter(|_| has_changed).unwrap_or(self.capacity)
    }

    pub fn count_down_units(&self) -> usize {
        self.outage.as_ref().map_or(0, |outage| outage.units - outage.missing_units)
    }

    pub fn count_missing_units(&self) -> usize {
        self.outage.as_ref().map_or(0, |outage| outage.missing_units)
    }

    pub fn is_awaited(&self, server: usize) -> bool {
        self.outage.as_ref().is_some_and(|outage| outage.awaited_servers.contains(&server))
    }
}

impl Machine<'_> {
    /// The processes that hold units or repair them, with their units.
    pub fn list_holders(&self, resource: usize) -> Vec<(usize, usize)> {
        let own = &self.resources[resource];
        let holdings = self.holdings.iter().filter(|held| held.resource == resource);
        let repairer = own.outage.as_ref().map(|outage| (outage.repairer, own.count_down_units()));
        holdings.map(|held| (held.process, held.units)).chain(repairer).collect()
    }

    pub fn set_capacity(&mut self, resource: usize, capacity: usize) {
        self.apply_capacity(resource, capacity);
        self.settle(Object::Resource(resource));
    }

    fn apply_capacity(&mut self, resource: usize, capacity: usize) {
        let own = &mut self.resources[resource];
        let policy = own.setup.on_capacity_fall.filter(|_| capacity < own.capacity);
        own.capacity = capacity;
        if let Some(policy) = policy {
            self.evict_excess(resource, policy, |machine| {
                machine.busy(resource).saturating_sub(machine.working(resource))
            });
        }
    }

    /// Makes all changes that are due, and only then serves the queues. The next step of this kind
    /// precedes all else at its time.
    pub fn follow_rosters(&mut self) {
        let now = self.now;
        let due =
            Vec::from_iter((0..2).filter(|&resource| self.resources[resource].next_change == Some(now)));
        for &resource in &due {
            let own = &mut self.resources[resource];
            let (period, capacities) = own.setup.roster.as_ref().expect("only a roster has changes");
            let (capacity, cycle) = (own.get_capacity_at(now), period * capacities.len() as Time);
            own.next_change =
                (now..now + cycle).find(|&time| own.get_rostered_capacity(time) != Some(capacity));
            self.apply_capacity(resource, capacity);
        }
        if let Some(time) = self.resources.iter().filter_map(|resource| resource.next_change).min() {
            let index = self.calendar.iter().take_while(|&&(due, _)| due < time).count();
            self.calendar.insert(index, (time, Entry::Rosters));
        }
        due.into_iter().for_each(|resource| self.settle(Object::Resource(resource)));
    }

    /// Gives the units that `held` has just released to a failure that waits for them.
    pub fn give_to_outage(&mut self, held: Holding, is_vacated: bool) {
        let own = &mut self.resources[held.resource];
        let Some(outage) = own.outage.as_mut().filter(|outage| outage.awaited_servers.contains(&held.server))
        else {
            return;
        };
        outage.missing_units = outage.missing_units.saturating_sub(held.units);
        outage
            .awaited_servers
            .retain(|&server| outage.missing_units > 0 && !(is_vacated && server == held.server));
        let (process, has_started) = (outage.repairer, outage.missing_units == 0);
        if has_started && self.pending(process).is_some() {
            let (object, branch) = (Object::Resource(held.resource), Branch::Outage(held.resource));
            let place = Place { object, process, index: 0, branch, priority: 0, order: 0, since: self.now };
            self.grant(place, Gift::Plain(Value::Nothing));
        }
    }

    pub fn can_start_outage(&self, resource: usize, proceeding: &BTreeSet<usize>) -> bool {
        let own = &self.resources[resource];
        let is_returned = |held: &&Holding| {
            held.resource == resource && own.is_awaited(held.server) && proceeding.contains(&held.process)
        };
        self.holdings.iter().filter(is_returned).map(|held| held.units).sum::<usize>()
            >= own.count_missing_units()
    }

    /// The life of a breakdown process has three operations, which take turns.
    pub fn break_down_or_repair(&mut self, process: usize, resource: usize) -> Result<(), Break> {
        let failures = self.resources[resource].setup.failures.expect("it was made for these");
        match self.processes[process].next_op % 3 {
            0 if failures.by_busy_time => {
                if self.processes[process].wait.is_none() {
                    let running_since = (self.busy(resource) > 0).then_some(self.now);
                    self.resources[resource].wear =
                        Some((process, Clock { left: failures.uptime, running_since }));
                }
                self.wait_on(process, vec![Branch::Work(resource)], Limits::default())?;
                self.fail_units(process, resource, 0);
            }
            0 => {
                self.hold(process, failures.uptime)?;
                self.fail_units(process, resource, self.free(resource));
            }
            1 => drop(self.wait_on(process, vec![Branch::Outage(resource)], Limits::default())?),
            _ => {
                self.hold(process, failures.repair)?;
                self.end_outage(process);
            }
        }
        Ok(())
    }

    /// A failure takes up to `idle_units` first, and busy ones for the rest.
    fn fail_units(&mut self, repairer: usize, resource: usize, idle_units: usize) {
        let failures = self.resources[resource].setup.failures.expect("it was made for these");
        let missing_units = failures.units.saturating_sub(idle_units).min(self.busy(resource));
        let holdings = self.holdings.iter().filter(|held| held.resource == resource && missing_units > 0);
        let awaited_servers = holdings.map(|held| held.server).collect();
        self.resources[resource].outage =
            Some(Outage { repairer, units: failures.units, missing_units, awaited_servers });
        if let Some(policy) = failures.policy {
            self.evict_excess(resource, policy, |machine| machine.resources[resource].count_missing_units());
        }
        self.settle(Object::Resource(resource));
    }

    pub fn end_outage(&mut self, process: usize) {
        if let Role::Breakdowns(resource) = self.processes[process].role {
            self.resources[resource].outage = None;
            self.settle(Object::Resource(resource));
        }
    }
}

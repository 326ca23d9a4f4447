//! What the library's accessors should show.

use jsim::ProcessState::{self, Active, Blocked, New, Passive, Scheduled, Terminated};

use super::{
    Entry, Machine,
    waits::{Branch, Object},
};
use crate::{
    history::{ResourceView, StoreView, View},
    program::{Time, Want},
};

impl Machine<'_> {
    /// The state and the schedule time.
    pub fn state(&self, number: usize) -> (ProcessState, Option<Time>) {
        let process = &self.processes[number];
        let pending = process.wait.as_ref().filter(|wait| wait.verdict.is_none());
        let waiting = pending.filter(|wait| wait.activation.is_none());
        let hold = waiting.and_then(|wait| wait.alarm).map(|(end, _)| end);
        let due =
            [hold, self.due(Entry::Run(number)), self.due(Entry::WakeUp(number))].into_iter().flatten().min();
        match waiting.and_then(|wait| wait.queued) {
            _ if process.killed || process.ended => (Terminated, None),
            _ if self.current == Some(number) => (Active, None),
            Some(kind) => (Blocked(kind), None),
            None if due.is_some() => (Scheduled, due),
            None if process.is_new && process.made_in_step == self.steps => (New, None),
            None => (Passive, None),
        }
    }

    pub fn view(&self) -> View {
        View {
            time: self.now,
            step: self.steps,
            processes: (0..self.processes.len()).map(|process| self.state(process)).collect(),
            actions: (0..self.actions.len()).map(|action| self.due(Entry::Action(action))).collect(),
            calendar: self.calendar.len(),
            resources: [0, 1].map(|resource| self.view_resource(resource)),
            stores: [0, 1].map(|store| self.view_store(store)),
            tank: self.tank,
            permits: self.permits,
            letters: self.letters_in(None).len(),
        }
    }

    fn view_resource(&self, resource: usize) -> ResourceView {
        let held = self.holdings.iter().filter(|held| held.resource == resource);
        let mut holders: Vec<_> = held.map(|held| (held.server, held.process, held.units)).collect();
        holders.sort_unstable();
        let line = self.line(Object::Resource(resource));
        let queue = line.iter().map(|place| (place.process, place.priority, place.since)).collect();
        ResourceView { free: self.free(resource), holders, queue }
    }

    fn view_store(&self, store: usize) -> StoreView {
        let line = self.line(Object::Store(store));
        let getters =
            line.iter().filter(|place| matches!(place.branch, Branch::Want(Want::Take { .. }, _))).count();
        let items = self.stores[store].items.iter().map(|item| item.number).collect();
        StoreView { items, getters, putters: line.len() - getters }
    }
}

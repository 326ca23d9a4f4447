//! Finds circular waits through stores, containers, semaphores and mailboxes.
//!
//! These have no owners, so who can end a wait is inferred from who has used the object. The wait-for graph
//! has a node for each blocked process and for each thing that is waited for. A cycle is a deadlock if nothing
//! that can still run leads into it, and some process in it withholds what another needs.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Suppliers, want::WantClass};
use crate::kernel::{
    Deadlock, ProcessId, World,
    table::{Phase, RecordRef},
};

/// The latest processes that have used one side of a buffer.
#[derive(Default)]
pub(crate) struct RecentProcesses {
    processes: [Option<ProcessId>; 4],
    latest_index: usize,
    /// One more than the number of the latest process, or 0.
    latest_tag: u64,
}

impl RecentProcesses {
    #[inline(always)]
    pub fn add(&mut self, process: Option<ProcessId>) {
        if let Some(process) = process.filter(|process| process.number + 1 != self.latest_tag) {
            self.push(process);
        }
    }

    #[inline(never)]
    fn push(&mut self, process: ProcessId) {
        self.latest_index = (self.latest_index + 1) % self.processes.len();
        (self.processes[self.latest_index], self.latest_tag) = (Some(process), process.number + 1);
    }

    pub fn iter(&self) -> impl Iterator<Item = ProcessId> {
        self.processes.into_iter().flatten()
    }
}

#[derive(Default)]
struct Node {
    successors: Vec<usize>,
    predecessors: Vec<usize>,
    /// It can make progress, or depends on something that can.
    is_live: bool,
    is_obstruction: bool,
}

/// The first nodes are the blocked processes, in the order of `records`.
struct Graph {
    records: Vec<RecordRef>,
    nodes: Vec<Node>,
}

impl Graph {
    fn add_edge(&mut self, from: usize, to: usize) {
        self.nodes[from].successors.push(to);
        self.nodes[to].predecessors.push(from);
    }

    fn propagate_liveness(&mut self) {
        let mut pending: Vec<_> = (0..self.nodes.len()).filter(|&index| self.nodes[index].is_live).collect();
        while let Some(index) = pending.pop() {
            for predecessor in std::mem::take(&mut self.nodes[index].predecessors) {
                if !std::mem::replace(&mut self.nodes[predecessor].is_live, true) {
                    pending.push(predecessor);
                }
            }
        }
    }

    /// The shortest cycle through `start`, by breadth-first search.
    fn find_cycle(&self, start: usize) -> Option<Vec<usize>> {
        let mut parents = FxHashMap::<usize, usize>::default();
        let mut frontier = std::collections::VecDeque::from([start]);
        while let Some(index) = frontier.pop_front() {
            for &next in &self.nodes[index].successors {
                if next == start {
                    let mut cycle: Vec<_> =
                        std::iter::successors(Some(index), |at| parents.get(at).copied()).collect();
                    cycle.reverse();
                    return Some(cycle);
                }
                if let Entry::Vacant(parent) = parents.entry(next) {
                    parent.insert(index);
                    frontier.push_back(next);
                }
            }
        }
        None
    }
}

impl World {
    /// A circular wait that passes through a store, a container, a semaphore or a blocking send, if there is one.
    ///
    /// Unlike [`deadlock`](Self::deadlock) this is no proof while the calendar has entries, since a process
    /// that has not used those objects yet may break the cycle. Experiments check it by running on.
    pub fn find_suspected_deadlock(&self) -> Option<Deadlock> {
        let is_blocked = |record: &RecordRef| {
            record.phase.get() == Phase::Pending
                && record.wait_record().is_unconditional()
                && record.registrations().next().is_some()
        };
        let waits_without_owner = |record: RecordRef| {
            record.registrations().any(|registration| self.pinned(registration.slot()).never_deadlocks())
        };
        if !self.primitives().any(|(_, object)| object.never_deadlocks())
            || !self.all_records().filter(is_blocked).any(waits_without_owner)
        {
            return None;
        }
        let mut graph = self.build_wait_for_graph(self.all_records().filter(is_blocked).collect());
        graph.propagate_liveness();
        let is_stuck = |index: &usize| !graph.nodes[*index].is_live;
        let mut obstructions =
            (0..graph.nodes.len()).filter(is_stuck).filter(|&index| graph.nodes[index].is_obstruction);
        let cycle = obstructions.find_map(|start| graph.find_cycle(start))?;
        let mut stuck: Vec<_> =
            (0..graph.records.len()).filter(is_stuck).map(|index| self.id_of(graph.records[index])).collect();
        stuck.sort_unstable();
        let cycle =
            self.describe_waits(cycle.into_iter().filter_map(|index| graph.records.get(index).copied()));
        Some(Deadlock { time: self.now(), cycle, stuck })
    }

    fn build_wait_for_graph(&self, mut records: Vec<RecordRef>) -> Graph {
        records.sort_by_key(|record| record.number.get());
        let indices: FxHashMap<_, _> =
            records.iter().zip(0..).map(|(&record, index)| (self.id_of(record), index)).collect();
        let mut graph = Graph { nodes: records.iter().map(|_| Node::default()).collect(), records };
        let mut targets = FxHashMap::<(u32, WantClass), usize>::default();
        for index in 0..graph.records.len() {
            for registration in graph.records[index].registrations() {
                let object = self.pinned(registration.slot());
                let want = object.want(registration.ticket);
                let key = (registration.slot(), want.get_class());
                let target = *targets.entry(key).or_insert_with(|| {
                    let suppliers = object.find_suppliers(self, &want).unwrap_or_else(|| {
                        let can_stick =
                            !object.stuck(self, &|process| indices.contains_key(&process)).is_empty();
                        let holders = if can_stick { object.holders() } else { Vec::new() };
                        Suppliers {
                            processes: holders.iter().map(|holder| holder.process).collect(),
                            is_obstruction: true,
                        }
                    });
                    let target = graph.nodes.len();
                    graph.nodes.push(Node { is_obstruction: suppliers.is_obstruction, ..Node::default() });
                    for supplier in suppliers.processes {
                        match indices.get(&supplier) {
                            Some(&blocked) => graph.add_edge(target, blocked),
                            None => graph.nodes[target].is_live |= !self.is_gone(supplier),
                        }
                    }
                    target
                });
                graph.add_edge(index, target);
            }
        }
        graph
    }
}

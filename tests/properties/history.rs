//! What can be seen of a run, in the same terms for the library and for the reference.

use std::fmt::Debug;

use jsim::ProcessState;
use proptest::{prelude::*, test_runner::TestCaseResult};

use crate::program::{Priority, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub events: Vec<Event>,
    /// The processes, or with `None` the actions, that the run calls reported as failed.
    pub failures: Vec<(Time, Option<usize>)>,
    /// The state after each step, if the run was stepped, and at its end.
    pub views: Vec<View>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub time: Time,
    pub step: u64,
    pub process: Option<usize>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// What a call that does not block gave, or `None` if it was refused.
    Call(Option<Value>),
    Got {
        branch: usize,
        value: Value,
        waited: Time,
    },
    Missed {
        why: Miss,
        waited: Time,
        remaining: Option<Time>,
    },
    /// The destructor on the process's stack ran.
    Unwound,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Nothing,
    Item(u32),
    Number(u32),
    Servers(usize, usize),
    Served { server: usize, evictions: u32, preempted: Time },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    TimedOut,
    InterruptedBy(Option<usize>),
    Balked,
    Removed,
    Evicted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub time: Time,
    pub step: u64,
    /// The state and the schedule time of each.
    pub processes: Vec<(ProcessState, Option<Time>)>,
    pub actions: Vec<Option<Time>>,
    pub calendar: usize,
    pub resources: [ResourceView; 2],
    pub stores: [StoreView; 2],
    pub tank: u32,
    pub permits: u32,
    pub letters: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResourceView {
    pub free: usize,
    /// The server, the process and the units.
    pub holders: Vec<(usize, usize, usize)>,
    /// The process, its priority, and since when it waits.
    pub queue: Vec<(usize, Priority, Time)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoreView {
    pub items: Vec<u32>,
    pub getters: usize,
    pub putters: usize,
}

impl History {
    /// Fails with the first difference.
    pub fn must_equal(&self, expected: &Self) -> TestCaseResult {
        same("event", &self.events, &expected.events)?;
        same("failure", &self.failures, &expected.failures)?;
        same("view", &self.views, &expected.views)
    }
}

pub fn same<T: Debug + PartialEq>(what: &str, found: &[T], expected: &[T]) -> TestCaseResult {
    match (0..found.len().max(expected.len())).find(|&index| found.get(index) != expected.get(index)) {
        None => Ok(()),
        Some(index) => Err(TestCaseError::fail(format!(
            "{what} {index} differs\n   found {:?}\nexpected {:?}",
            found.get(index),
            expected.get(index)
        ))),
    }
}

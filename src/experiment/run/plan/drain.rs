//! Fails a drain that does not end.

use crate::{BlockedOn, EntryKind, Error, ProcessInfo, ProcessState, Simulation};

/// A drain fails after this many steps in which the number of processes has reached no new minimum and no work
/// item was started, plus [`STEP_FACTOR`] for each step before the drain.
const MIN_STEP_LIMIT: u64 = 1_000_000;
const STEP_FACTOR: u64 = 10;
/// It also fails with this many live processes, plus [`PROCESS_FACTOR`] for each that it began with.
const MIN_PROCESS_LIMIT: u64 = 20_000;
const PROCESS_FACTOR: u64 = 10;
const MAX_NAMED_PROCESSES: usize = 3;

pub(super) struct DrainGuard {
    step_limit: u64,
    process_limit: u64,
    min_process_count: u64,
    started_item_count: u64,
    last_progress_step: u64,
}

impl DrainGuard {
    /// `sim` is at the end of its window.
    pub fn new(sim: &Simulation) -> Self {
        Self {
            step_limit: MIN_STEP_LIMIT + STEP_FACTOR * sim.steps(),
            process_limit: MIN_PROCESS_LIMIT + PROCESS_FACTOR * sim.process_count(),
            min_process_count: sim.process_count(),
            started_item_count: sim.get_started_item_count(),
            last_progress_step: sim.steps(),
        }
    }

    pub fn check(&mut self, sim: &Simulation) -> crate::Result<()> {
        let process_count = sim.process_count();
        if process_count < self.min_process_count {
            (self.min_process_count, self.last_progress_step) = (process_count, sim.steps());
        }
        if std::mem::replace(&mut self.started_item_count, sim.get_started_item_count())
            != self.started_item_count
        {
            self.last_progress_step = sim.steps();
        }
        if sim.steps() - self.last_progress_step <= self.step_limit && process_count <= self.process_limit {
            return Ok(());
        }
        Err(Error::MisleadingRun(format!(
            "the drain does not end: the window ended at time {}, and at time {} the run goes on (live processes: \
             {process_count}). The oldest activities: {}. Draining stops only a `Source`: use one for arrivals, and \
             `spawn_background` or `Action::in_background` for whatever else repeats for ever",
            sim.window().to(),
            sim.now(),
            list_oldest_activities(sim)
        )))
    }
}

fn list_oldest_activities(sim: &Simulation) -> String {
    let is_active = |info: &ProcessInfo| {
        !matches!(
            info.state,
            ProcessState::Passive | ProcessState::Blocked(BlockedOn::Get | BlockedOn::Receive)
        )
    };
    let oldest: Vec<_> = sim.processes().into_iter().take(1000).collect();
    let mut processes: Vec<_> = sim.process_infos(&oldest).into_iter().filter(is_active).collect();
    processes.truncate(10 * MAX_NAMED_PROCESSES);
    processes.sort_by_key(|info| info.background);
    let processes =
        processes.iter().take(MAX_NAMED_PROCESSES).map(|info| format!("{} ({})", info.process, info.line));
    let entries = sim.calendar(sim.calendar_len());
    let action = entries.iter().find(|entry| entry.kind == EntryKind::Action && !entry.background);
    let names: Vec<_> =
        processes.chain(action.map(|entry| format!("the action scheduled at {}", entry.line))).collect();
    names.join(", ")
}

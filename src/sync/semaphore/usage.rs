//! Who signals a semaphore, for the search for circular waits.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::kernel::{ProcessId, RecentProcesses, Suppliers, Waiter};

/// How the semaphore has been used, for finding circular waits.
pub(super) enum Usage {
    /// As a lock: only those who hold a permit have signalled.
    Lock { permit_counts: FxHashMap<ProcessId, u64>, has_been_released: bool },
    /// To pass events from one process to another.
    Events { signallers: RecentProcesses },
}

impl Usage {
    pub fn new(counter: u64) -> Self {
        match counter {
            0 => Self::Events { signallers: RecentProcesses::default() },
            _ => Self::Lock { permit_counts: FxHashMap::default(), has_been_released: false },
        }
    }

    #[inline]
    pub fn record_permit(&mut self, process: Option<ProcessId>) {
        if let (Self::Lock { permit_counts, .. }, Some(process)) = (self, process) {
            *permit_counts.entry(process).or_default() += 1;
        }
    }

    #[inline]
    pub fn record_signal(&mut self, process: Option<ProcessId>) {
        match self {
            Self::Events { signallers } => signallers.add(process),
            Self::Lock { permit_counts, has_been_released } => {
                *has_been_released = true;
                match process.and_then(|process| permit_counts.remove_entry(&process)) {
                    Some((_, 1)) => {}
                    Some((process, count)) => _ = permit_counts.insert(process, count - 1),
                    None => {
                        *self = Self::new(0);
                        self.record_signal(process);
                    }
                }
            }
        }
    }

    /// Returns the processes that could signal while `waiters` wait.
    pub fn find_suppliers(&self, waiters: impl Iterator<Item = Waiter>) -> Suppliers {
        match self {
            Usage::Events { signallers } => {
                Suppliers { processes: signallers.iter().collect(), is_obstruction: false }
            }
            Usage::Lock { permit_counts, has_been_released } => {
                // Until one is released, permits may be tokens that are used up.
                let waiting: FxHashSet<_> = waiters.map(Waiter::process).collect();
                let can_release = |holder: &ProcessId| *has_been_released || !waiting.contains(holder);
                let mut processes: Vec<_> = permit_counts.keys().copied().filter(can_release).collect();
                processes.sort_unstable();
                Suppliers { processes, is_obstruction: true }
            }
        }
    }
}

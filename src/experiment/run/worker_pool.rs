//! Worker threads that live across calls, and with them their pools of process stacks.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::experiment::Error;
use crate::experiment::design::validation::check_range;

const MAX_THREADS: u64 = 4096;
/// As much stack as a main thread has, so that a model builds on a worker as it does there.
const WORKER_STACK_SIZE: usize = 8 << 20;

/// A thread pool that starts on first use. Clones share its threads, which exit when the last is dropped.
#[derive(Clone, Debug)]
pub(crate) struct WorkerPool {
    max_thread_count: usize,
    workers: Arc<Mutex<Option<Arc<ThreadPool>>>>,
}

impl WorkerPool {
    /// With `None`, uses the CPUs that are allocated to this process.
    pub(crate) fn new(thread_count: Option<usize>) -> Result<Self, Error> {
        let max_thread_count = thread_count.unwrap_or_else(count_allocated_cpus);
        check_range("the number of threads", max_thread_count as u64, 1, MAX_THREADS)?;
        Ok(Self { max_thread_count, workers: Arc::default() })
    }

    /// Returns enough workers for `job_count` concurrent jobs, up to the maximum. The running ones are
    /// replaced only if they are too few.
    pub(super) fn start_workers(&self, job_count: u64) -> Result<Arc<ThreadPool>, Error> {
        let thread_count = job_count.clamp(1, self.max_thread_count as u64) as usize;
        let mut workers = self.lock();
        if let Some(running) =
            workers.as_ref().filter(|running| running.current_num_threads() >= thread_count)
        {
            return Ok(running.clone());
        }
        let started = ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .stack_size(WORKER_STACK_SIZE)
            .thread_name(|index| format!("replications-{index}"))
            .build()
            .map_err(|cause| Error::Threads(cause.to_string()))?;
        Ok(workers.insert(Arc::new(started)).clone())
    }

    /// Makes the next call start new workers, because these run interrupted jobs that may never end.
    pub(super) fn abandon_workers(&self) {
        *self.lock() = None;
    }

    fn lock(&self) -> MutexGuard<'_, Option<Arc<ThreadPool>>> {
        self.workers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Slurm does not always confine a task to its CPUs, so its variables take precedence.
fn count_allocated_cpus() -> usize {
    ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok()?.parse::<NonZero<usize>>().ok())
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZero::get)
}

//! Runs jobs on a thread pool and hands their results over in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::monitor::Monitor;
use super::worker_pool::WorkerPool;
use crate::experiment::Error;

/// How far the workers may run ahead of the oldest unfinished job. This bounds memory.
const LEAD_PER_THREAD: u64 = 64;
/// How often an idle run looks for results, and asks whether it should stop.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ended {
    /// All jobs ran, or `consume` returned `Break`.
    Normally,
    Interrupted,
}

/// Runs `work` for each of the `total` jobs, and calls `consume` with the results in the order of the jobs.
/// `work` also gets the job's index, and must not panic.
pub(super) fn run_in_order<J: Send + 'static, T: Send + 'static>(
    pool: &WorkerPool,
    mut jobs: impl Iterator<Item = J>,
    total: u64,
    monitor: &dyn Monitor,
    work: impl Fn(u64, J) -> T + Send + Sync + 'static,
    mut consume: impl FnMut(T) -> Result<ControlFlow<()>, Error>,
) -> Result<Ended, Error> {
    let workers = pool.start_workers(total)?;
    let (sender, finished) = mpsc::channel();
    let (is_cancelled, unfinished) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicU64::new(0)));
    let lead = workers.current_num_threads() as u64 * LEAD_PER_THREAD;
    let run = Arc::new({
        let (is_cancelled, unfinished, caller) =
            (is_cancelled.clone(), unfinished.clone(), thread::current());
        move |index, job| {
            if !is_cancelled.load(Ordering::Relaxed) {
                // The receiver is dropped after an interruption.
                let _ = sender.send((index, work(index, job)));
            }
            // To wake the caller costs as much as a short replication, so it waits until work runs low.
            if [1, lead / 2].contains(&unfinished.fetch_sub(1, Ordering::AcqRel)) {
                caller.unpark();
            }
        }
    });
    let mut reorder_buffer = BTreeMap::new();
    let (mut started, mut next) = (0, 0);

    let ended = loop {
        if next == total {
            break Ok(Ended::Normally);
        }
        while started < next + lead
            && let Some(job) = jobs.next()
        {
            let (index, run) = (started, run.clone());
            unfinished.fetch_add(1, Ordering::AcqRel);
            workers.spawn_fifo(move || run(index, job));
            started += 1;
        }
        if let Some(result) = reorder_buffer.remove(&next) {
            next += 1;
            monitor.progress(next, total);
            match consume(result) {
                Ok(ControlFlow::Continue(())) => {}
                Ok(ControlFlow::Break(())) => break Ok(Ended::Normally),
                Err(error) => break Err(error),
            }
        } else if monitor.interrupted() {
            break Ok(Ended::Interrupted);
        } else {
            thread::park_timeout(POLL_INTERVAL);
            reorder_buffer.extend(finished.try_iter());
        }
    };

    is_cancelled.store(true, Ordering::Relaxed);
    drop(run);
    // Wait for the running jobs, unless the caller has interrupted.
    while !monitor.interrupted()
        && !matches!(finished.recv_timeout(POLL_INTERVAL), Err(RecvTimeoutError::Disconnected))
    {}
    if unfinished.load(Ordering::Acquire) > 0 {
        pool.abandon_workers();
    }
    ended
}

//! Joining processes, and their results.

use std::{cell::Cell, panic::Location, rc::Rc};

use super::ending::{all_ended, await_end};
use crate::kernel::{Enlist, Error, Grant, Name, Process, ProcessId, Request, Result, World};

/// A process with a result. The result lives in this handle, and goes with it.
///
/// ```
/// let mut sim = jsim::Simulation::new(1);
/// let test = sim.spawn_task("test", |p| {
///     p.hold(2.0);
///     Ok("negative")
/// });
/// sim.spawn_task("doctor", move |p| {
///     assert_eq!(test.join(p)?, "negative");
///     Ok(())
/// });
/// sim.run()?;
/// # Ok::<(), jsim::Error>(())
/// ```
#[doc(alias = "JoinHandle")]
pub struct Task<R> {
    id: ProcessId,
    result: Rc<Cell<Option<R>>>,
}

impl World {
    /// As [`spawn`](Self::spawn), for a body that returns a result and can use `?`. An error ends
    /// the process, and is returned by the run call.
    #[track_caller]
    pub fn spawn_task<R: 'static>(
        &self,
        name: impl Into<Name>,
        body: impl FnOnce(&mut Process) -> Result<R> + 'static,
    ) -> Task<R> {
        self.make_task(name.into(), body, true)
    }

    /// As [`create`](Self::create), for a body that returns a result.
    #[track_caller]
    pub fn create_task<R: 'static>(
        &self,
        name: impl Into<Name>,
        body: impl FnOnce(&mut Process) -> Result<R> + 'static,
    ) -> Task<R> {
        self.make_task(name.into(), body, false)
    }

    #[track_caller]
    fn make_task<R: 'static>(
        &self,
        name: Name,
        body: impl FnOnce(&mut Process) -> Result<R> + 'static,
        activate: bool,
    ) -> Task<R> {
        let result = Rc::new(Cell::new(None));
        let slot = result.clone();
        let id = self.make_process(name, move |p| body(p).map(|value| slot.set(Some(value))), activate);
        Task { id, result }
    }
}

impl<R> Task<R> {
    /// The handle of the process.
    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Takes the result, if the process has returned it.
    pub fn take_result(&self) -> Option<R> {
        self.result.take()
    }

    /// Waits until the process has ended, and gives its result.
    ///
    /// # Errors
    /// If it was killed or failed.
    #[inline(always)]
    #[track_caller]
    pub fn join(self, p: &mut Process) -> Result<R> {
        p.wait_plainly(self.result(), "join", "result().wait(p)")
    }

    /// The general form of [`join`](Self::join).
    #[track_caller]
    pub fn result(&self) -> TaskResult<'_, R> {
        TaskResult { task: self, line: Location::caller() }
    }
}

impl<R> std::fmt::Debug for Task<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Task({})", self.id)
    }
}

/// A request for the result of a [`Task`].
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct TaskResult<'a, R> {
    task: &'a Task<R>,
    line: &'static Location<'static>,
}

impl<R> Request for TaskResult<'_, R> {
    type Output = Result<R>;
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<Result<R>> {
        p.is_gone(self.task.id)
            .then(|| self.task.take_result().ok_or(Error::NoResult(self.task.id, self.line)))
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        await_end(wait, self.task.id);
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<Result<R>> {
        // The next attempt takes the result, once the process is cleared away.
        None
    }

    fn into_rest(self) {}
}

impl Process {
    /// Waits until `process` has ended, its destructors have run and its units have gone back.
    #[inline(always)]
    #[track_caller]
    pub fn join(&mut self, process: ProcessId) {
        self.wait_plainly(process.ended(), "join", "ended().wait(p)");
    }

    /// Waits until all of `processes` have ended.
    #[track_caller]
    pub fn join_all(&mut self, processes: impl IntoIterator<Item = ProcessId>) {
        self.wait_plainly(all_ended(processes), "join_all", "all_ended(..).wait(p)");
    }

    /// Waits until one of `processes` has ended, and says which. The general form is
    /// [`any_of`](crate::any_of) their [`ended`](ProcessId::ended).
    #[track_caller]
    pub fn join_any(&mut self, processes: impl IntoIterator<Item = ProcessId>) -> ProcessId {
        let ends = processes.into_iter().map(|process| process.ended().map(move |()| process));
        self.wait_plainly(crate::any_of(ends), "join_any", "any_of(..).wait(p)").1
    }
}

//! The owner of a world, and the calls that run it.

#![allow(unsafe_code)]

use std::{ops::Deref, rc::Rc, sync::Arc};

use super::{
    abort::{AbortContext, activate_context},
    scope::with_running_world,
    step_loop::{Goal, Halt},
    suppress_panic,
};
use crate::kernel::{Channel, Error, Result, SimulationState, World, fail, mix, stack};

/// A simulation: a [`World`], to which it dereferences, and the calls that run it.
///
/// Any way of cutting a run into step and run calls gives the same history. Each of them returns
/// an error if a process fails, the model spins, or the call ends in a deadlock; the simulation
/// stays consistent and can be inspected and continued. Dropping it [shuts it down](Self::shutdown).
///
/// Its processes live on this thread, so it cannot be sent to another:
///
/// ```compile_fail,E0277
/// let sim = jsim::Simulation::new(1);
/// std::thread::spawn(move || drop(sim));
/// ```
///
/// Nor can it be run while anything borrows from its world:
///
/// ```compile_fail,E0502
/// let mut sim = jsim::Simulation::new(1);
/// let world: &jsim::World = &sim;
/// sim.run().unwrap();
/// world.now();
/// ```
#[doc(alias = "JSimSimulation")]
pub struct Simulation {
    /// Cloned only to leak it. Unlike a `Box`, it may move while processes point into it.
    world: Rc<World>,
    abort_context: Option<Rc<AbortContext>>,
}

impl Deref for Simulation {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        &self.world
    }
}

impl Simulation {
    /// An empty simulation at time 0, whose random streams derive from `seed`.
    pub fn new(seed: u64) -> Self {
        Self::replication(seed, 0)
    }

    /// As [`new`](Self::new), for one of many independent replications with the same seed.
    pub fn replication(seed: u64, replication: u64) -> Self {
        #[cfg(unix)]
        super::signals::install_handlers();
        Self { world: Rc::new(World::new(seed, replication)), abort_context: None }
    }

    /// Runs the first entry of the calendar, and says whether there was one. If there was none,
    /// the simulation terminates. After a [`stop`](World::stop), one call runs nothing.
    pub fn step(&mut self) -> Result<bool> {
        let before = self.steps();
        let halt = self.advance(Goal { limit: Goal::NO_LIMIT, last_step: before + 1 })?;
        if self.steps() > before {
            return Ok(true);
        }
        self.conclude(halt).map(|_| false)
    }

    /// Runs until nothing is left but background entries, and then terminates the simulation.
    ///
    /// A process that waits for a repair or a change of shift keeps the run going until it is served, or the
    /// run gives up with [`Error::BackgroundLimit`].
    pub fn run(&mut self) -> Result<Halt> {
        self.run_steps(u64::MAX)
    }

    /// Runs at most `count` steps.
    pub fn run_steps(&mut self, count: u64) -> Result<Halt> {
        let halt =
            self.advance(Goal { limit: Goal::NO_LIMIT, last_step: self.steps().saturating_add(count) })?;
        self.conclude(halt)
    }

    /// Runs all that is due before `time`, and leaves the clock at exactly `time`.
    /// This never terminates the simulation.
    #[track_caller]
    #[doc(alias = "advanceTime")]
    pub fn run_until(&mut self, time: f64) -> Result<Halt> {
        self.run_to(time, 0, u64::MAX)
    }

    /// As [`run_until`](Self::run_until), but also runs what is due at `time`.
    #[track_caller]
    pub fn run_through(&mut self, time: f64) -> Result<Halt> {
        self.run_to(time, 1, u64::MAX)
    }

    /// As [`run_until`](Self::run_until), but returns after `count` steps if that comes first.
    /// The clock tells which it was.
    #[track_caller]
    pub fn run_steps_until(&mut self, count: u64, time: f64) -> Result<Halt> {
        self.run_to(time, 0, self.steps().saturating_add(count))
    }

    /// Runs at most `count` steps that are due `before` a time, and leaves no mark of the cut: the clock
    /// stays at the last step, nothing terminates, and a [`stop`](World::stop) stands for the next run call.
    #[cfg(feature = "experiment")]
    pub(crate) fn run_part(&mut self, count: u64, before: Option<f64>) -> Result<Halt> {
        let limit = before.map_or(Goal::NO_LIMIT, f64::to_bits);
        self.advance(Goal { limit, last_step: self.steps().saturating_add(count) })
    }

    /// As [`run_until`](Self::run_until) for a `time` that is not in the past, without the checks that end a
    /// run call: a deadlock at this time may still be resolved.
    #[cfg(feature = "experiment")]
    pub(crate) fn run_to_checkpoint(&mut self, time: f64) -> Result<Halt> {
        let halt = self.run_part(u64::MAX, Some(time))?;
        if halt == Halt::Reached {
            self.arrive(time);
        }
        Ok(halt)
    }

    #[track_caller]
    fn run_to(&mut self, time: f64, beyond: u64, last_step: u64) -> Result<Halt> {
        let time = self.future_time(time)?;
        let halt = self.advance(Goal { limit: time.to_bits() + beyond, last_step })?;
        if halt == Halt::Reached && self.steps() < last_step {
            self.arrive(time);
        }
        self.conclude(halt)
    }

    /// Runs `work` as a run call of this simulation, unless one is in progress.
    #[inline(always)]
    fn enter_run_call<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.abort_context.is_some() || with_running_world(|_| ()).is_some() {
            return self.enter_run_call_slow(work);
        }
        // SAFETY: the thread is running no world.
        unsafe { self.run_scope(work) }
    }

    /// Kept out of line, because [`step`](Self::step) makes a run call for each event.
    #[cold]
    #[inline(never)]
    fn enter_run_call_slow<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.is_running() {
            return Err(create_reentry_error());
        }
        let _context = self.abort_context.as_ref().map(activate_context);
        // SAFETY: the world is not running, as checked above.
        unsafe { self.run_scope(work) }
    }

    #[inline(always)]
    fn advance(&mut self, goal: Goal) -> Result<Halt> {
        let world: &World = self;
        let halt = self.enter_run_call(move || {
            if world.state.get() == SimulationState::Terminated {
                return world.run_slow_path(Goal { last_step: 0, ..goal }).map(|_| Halt::Exhausted);
            }
            world.state.set(SimulationState::InProgress);
            world.run_entries(goal)
        });
        self.request_attention();
        self.depth.set(0);
        halt
    }

    fn conclude(&mut self, halt: Halt) -> Result<Halt> {
        self.control.stop.set(false);
        if self.state.get() != SimulationState::Terminated
            && let Some(deadlock) = self.deadlock()
        {
            return Err(Error::Deadlock(Box::new(deadlock)));
        }
        if self.tracks_arrivals() && (halt == Halt::Exhausted || self.now() >= self.window().to()) {
            self.check_excluded_arrivals()?;
        }
        if halt == Halt::Exhausted {
            suppress_panic(|| log::debug!("terminated at time {} after {} steps", self.now(), self.steps()));
            self.state.set(SimulationState::Terminated);
        }
        Ok(halt)
    }

    /// Terminates the simulation and drops the stacks of its suspended processes, so that each of
    /// their destructors runs once. Nobody is woken and nothing more is measured.
    ///
    /// In the destructor of a thread-local, those stacks are leaked instead and their destructors do
    /// not run, since they may borrow a thread-local that is already destroyed. Shut down a
    /// simulation that is kept in a thread-local before its thread ends.
    ///
    /// # Errors
    /// The first failure that no run call has returned, such as a process that would not end.
    pub fn shutdown(&mut self) -> Result<()> {
        self.enter_run_call(|| {
            self.shut_down();
            Ok(())
        })?;
        let mut failures = self.failures.take();
        let first = failures.pop_front();
        failures.into_iter().for_each(|error| discard_error(error, |_| ()));
        first.map_or(Ok(()), Err)
    }

    /// Sends the text of [`message`](World::message) and [`error`](World::error) to `sink`
    /// instead of the console.
    pub fn set_output(&mut self, sink: impl FnMut(Channel, &str) + 'static) {
        self.sink.set(Some(Box::new(sink)));
    }

    /// Sets the size of each process's stack: 256 KiB by default. Only touched pages cost memory.
    ///
    /// # Panics
    /// If `bytes` is outside 32 KiB to 1 GiB, or a process has run already.
    #[track_caller]
    pub fn set_stack_size(&mut self, bytes: usize) {
        if !stack::SIZES.contains(&bytes) {
            fail(Error::invalid("a stack size in bytes", "from 32 KiB to 1 GiB", bytes as f64));
        }
        if !self.fibers.set_stack_size(bytes) {
            fail(Error::misuse("the stack size must be set before any process runs"));
        }
        self.stack_size.set(bytes);
    }

    /// Sets text that follows the message if the program aborts during a run call or the shutdown
    /// of this simulation. Each `{replication}` in `template` is replaced by the replication number,
    /// so all replications of a scenario can share one template.
    #[doc(hidden)]
    pub fn set_abort_context(&mut self, template: impl Into<Arc<str>>) {
        self.abort_context =
            Some(Rc::new(AbortContext { template: template.into(), replication: self.replication_number() }));
    }

    /// Sets how many events in a row may each cause the next without delay, before the run ends
    /// with [`Error::Spin`]: 1,000,000 by default. Many entries at one instant are no such chain.
    /// A limit of 2^32 or more means none.
    pub fn set_spin_limit(&mut self, depth: u64) {
        self.control.set_spin_limit(depth);
    }

    /// Runs simultaneous events in an order drawn from `seed`, instead of the order in which they
    /// were scheduled. Results that change with it depend on how ties are broken. Roster changes stay first.
    pub fn shuffle_ties(&mut self, seed: u64) {
        self.control.shuffle.set(Some(mix(seed)));
    }
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if self.is_running() {
            // The model has called `process::exit`, and the frames of the run call point into the world.
            std::mem::forget(self.world.clone());
        } else if let Err(error) = self.shutdown() {
            discard_error(error, |error| eprintln!("jsim: {error}"));
        }
    }
}

/// Logs, prints and drops an error that cannot be returned. Each of these can run the model's code.
fn discard_error(error: Error, print_error: fn(&Error)) {
    suppress_panic(|| log::error!("{error}"));
    suppress_panic(|| print_error(&error));
    suppress_panic(|| drop(error));
}

#[cold]
fn create_reentry_error() -> Error {
    Error::misuse(
        "the simulation cannot be run or shut down: the program is exiting from one of its run calls",
    )
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Simulation at time {} with {} processes", self.now(), self.process_count())
    }
}

//! Creating processes.

use std::panic::Location;

use super::{
    Error, Happening, Name, Process, ProcessId, ProcessState, Result, World, fail, or_fail,
    table::{Dispatch, RecordRef},
};

/// A process written as a struct, as in Simula and J-Sim.
///
/// ```
/// use jsim::prelude::*;
///
/// struct Clock {
///     ticks: u32,
/// }
///
/// impl Life for Clock {
///     fn life(&mut self, p: &mut Process) -> jsim::Result<()> {
///         for _ in 0..self.ticks {
///             p.hold(1.0);
///         }
///         Ok(())
///     }
/// }
///
/// let mut sim = Simulation::new(1);
/// sim.spawn_life("clock", Clock { ticks: 3 });
/// sim.run()?;
/// assert_eq!(sim.now(), 3.0);
/// # Ok::<(), jsim::Error>(())
/// ```
pub trait Life: 'static {
    /// The body of the process. An error ends it, and is returned by the run call.
    fn life(&mut self, p: &mut Process) -> Result<()>;
}

#[inline(always)]
fn infallible(
    body: impl FnOnce(&mut Process) + 'static,
) -> impl FnOnce(&mut Process) -> Result<()> + 'static {
    #[inline(always)]
    move |p: &mut Process| {
        body(p);
        Ok(())
    }
}

impl World {
    /// Makes a process and schedules it for this instant. The caller keeps running.
    ///
    /// # Panics
    /// If the simulation has terminated.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "process")]
    pub fn spawn(&self, name: impl Into<Name>, body: impl FnOnce(&mut Process) + 'static) -> ProcessId {
        self.make_process(name.into(), infallible(body), true)
    }

    /// As [`spawn`](Self::spawn), for a struct with a `life` method.
    #[track_caller]
    pub fn spawn_life(&self, name: impl Into<Name>, mut process: impl Life) -> ProcessId {
        self.make_process(name.into(), move |p: &mut Process| process.life(p), true)
    }

    /// As [`spawn`](Self::spawn), for a process that does not keep [`run`](super::Simulation::run) going.
    ///
    /// In a window [by arrival](super::Window::by_arrival), the run still waits for it to finish the items
    /// that arrived before the window's end.
    #[track_caller]
    pub fn spawn_background(
        &self,
        name: impl Into<Name>,
        body: impl FnOnce(&mut Process) + 'static,
    ) -> ProcessId {
        let process = self.spawn(name, body);
        if let Some(record) = self.record_of(process) {
            self.set_background(record);
            self.register_background_process(record);
        }
        process
    }

    /// Makes an idle process, which runs only once it is [activated](Self::activate).
    ///
    /// # Panics
    /// If the simulation has terminated.
    #[track_caller]
    pub fn create(&self, name: impl Into<Name>, body: impl FnOnce(&mut Process) + 'static) -> ProcessId {
        self.make_process(name.into(), infallible(body), false)
    }

    /// As [`create`](Self::create), for a struct with a `life` method.
    #[track_caller]
    pub fn create_life(&self, name: impl Into<Name>, mut process: impl Life) -> ProcessId {
        self.make_process(name.into(), move |p: &mut Process| process.life(p), false)
    }

    /// Makes an idle process whose body is [defined](Self::define) later, so that two processes
    /// can be given each other's handles.
    ///
    /// ```
    /// let mut sim = jsim::Simulation::new(1);
    /// let pong = sim.declare("pong");
    /// let ping = sim.spawn("ping", move |p| {
    ///     p.send(pong, 1);
    ///     assert_eq!(p.receive::<i32>(), 2);
    /// });
    /// sim.define(pong, move |p| {
    ///     let ball: i32 = p.receive();
    ///     p.send(ping, ball + 1);
    /// });
    /// sim.activate_now(pong)?;
    /// sim.run()?;
    /// # Ok::<(), jsim::Error>(())
    /// ```
    #[track_caller]
    pub fn declare(&self, name: impl Into<Name>) -> ProcessId {
        let record = self.new_process::<true>(name.into());
        self.leave_idle(record);
        self.id_of(record)
    }

    /// Gives a [declared](Self::declare) process its body.
    ///
    /// # Panics
    /// If the process has a body already, or has ended.
    #[track_caller]
    pub fn define(&self, process: ProcessId, body: impl FnOnce(&mut Process) + 'static) {
        self.undefined(process).closure.set_process(infallible(body));
    }

    /// As [`define`](Self::define), for a struct with a `life` method.
    #[track_caller]
    pub fn define_life(&self, process: ProcessId, mut life: impl Life) {
        self.undefined(process).closure.set_process(move |p: &mut Process| life.life(p));
    }

    #[track_caller]
    fn undefined(&self, process: ProcessId) -> RecordRef {
        let record = or_fail(self.record_for("define", process, |_| true));
        if !record.closure.is_empty() || record.dispatch.get() != Dispatch::Start {
            fail(Error::misuse(format!("process {} has a body already", self.named(record))));
        }
        record
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn make_process(
        &self,
        name: Name,
        body: impl FnOnce(&mut Process) -> Result<()> + 'static,
        activate: bool,
    ) -> ProcessId {
        self.id_of(self.make_record::<true>(
            name,
            activate,
            #[inline(always)]
            |closure| closure.set_process(body),
        ))
    }

    /// With `INHERITS`, the process takes its identity and arrival time from the running one.
    #[inline(always)]
    #[track_caller]
    pub(super) fn make_record<const INHERITS: bool>(
        &self,
        name: Name,
        activate: bool,
        give_body: impl FnOnce(&super::table::InlineClosure),
    ) -> RecordRef {
        let record = self.new_process::<INHERITS>(name);
        give_body(&record.closure);
        if activate {
            self.schedule_now(record);
            if self.observed.get() {
                self.log_creation(record);
            }
        } else {
            self.leave_idle(record);
        }
        record
    }

    #[inline(always)]
    #[track_caller]
    fn new_process<const INHERITS: bool>(&self, name: Name) -> RecordRef {
        let record = self.new_record(Dispatch::Start);
        record.number.set(self.processes_made.replace(self.processes_made.get() + 1));
        record.set_name(Some(name));
        if INHERITS && self.has_entities.get() {
            std::hint::cold_path();
            self.inherit_entity(record);
        }
        record
    }

    #[cold]
    fn log_creation(&self, record: RecordRef) {
        self.log_event(Some(record), None, Happening::Created);
        self.log_state(record);
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn new_record(&self, dispatch: Dispatch) -> RecordRef {
        // A destructor cannot be refused during shutdown, since a panic there would abort. What it
        // makes is dropped without running.
        if self.state.get() == super::SimulationState::Terminated {
            self.refuse_unless_shutting_down();
        }
        let record = self.records.take();
        record.dispatch.set(dispatch);
        record.line.set(Location::caller());
        record
    }

    fn leave_idle(&self, record: RecordRef) {
        record.due.set(self.steps() as f64);
        record.state.set(ProcessState::New);
        if self.observed.get() {
            self.log_creation(record);
        }
    }

    /// How many processes have been made and have not ended.
    pub fn process_count(&self) -> u64 {
        self.processes_made.get() - self.processes_ended.get()
    }

    /// Whether a live process was made by [`spawn_background`](Self::spawn_background).
    #[track_caller]
    pub fn is_background(&self, process: ProcessId) -> bool {
        self.record_of(process).is_some_and(|record| record.background.get())
    }

    /// Whether a process has ended and its destructors have run.
    #[inline]
    #[track_caller]
    pub fn is_gone(&self, process: ProcessId) -> bool {
        self.record_of(process).is_none()
    }
}

//! The step loop: pop an entry, move the clock, run what it names.

#![allow(unsafe_code)]

use std::{
    cell::{Cell, RefCell},
    hint::cold_path,
    ptr::NonNull,
};

use super::background::BackgroundSteps;
use crate::kernel::{
    Error, ObjectId, ProcessState, Result, Spin, World,
    calendar::{Due, Entry},
    fiber::{Pause, Resume},
    table::{Dispatch, Phase, RecordRef},
};

/// The deepest chain of zero-delay causation that is allowed by default.
const SPIN_LIMIT: u64 = 1_000_000;
/// The last links of a chain that is too deep are named in the error.
const SPIN_WITNESSES: u64 = 16;

/// What the slow path of the step loop acts on.
pub(in crate::kernel) struct RunControl {
    pub(super) stop: Cell<bool>,
    pub(super) shuffle: Cell<Option<u64>>,
    pub(super) outer_panic: Cell<bool>,
    /// During a run call, the world from one of whose steps it was made.
    pub(super) outer_world: Cell<Option<NonNull<World>>>,
    pub(super) shutting_down: Cell<bool>,
    pub(super) panic_line: Cell<Option<String>>,
    pub(super) background: BackgroundSteps,
    /// The objects that look at their waiters again before the next step.
    polled_objects: RefCell<Vec<ObjectId>>,
    /// Killed processes are being unwound.
    is_killing: Cell<bool>,
    spin_limit: Cell<u64>,
    watch_from_depth: Cell<u64>,
    spinners: RefCell<Vec<String>>,
}

impl RunControl {
    pub(super) fn set_spin_limit(&self, limit: u64) {
        self.spin_limit.set(limit);
        self.watch_from_depth.set(limit.saturating_sub(SPIN_WITNESSES).min(u32::MAX.into()));
    }
}

impl Default for RunControl {
    fn default() -> Self {
        Self {
            stop: Cell::new(false),
            shuffle: Cell::new(None),
            outer_panic: Cell::new(false),
            outer_world: Cell::new(None),
            shutting_down: Cell::new(false),
            panic_line: Cell::new(None),
            background: BackgroundSteps::default(),
            polled_objects: RefCell::default(),
            is_killing: Cell::new(false),
            spin_limit: Cell::new(SPIN_LIMIT),
            watch_from_depth: Cell::new(SPIN_LIMIT - SPIN_WITNESSES),
            spinners: RefCell::default(),
        }
    }
}

/// Why a run call returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It reached the time or the number of steps that it was given.
    Reached,
    /// The model called [`World::stop`].
    Stopped,
    /// Nothing is left to run, and the simulation has terminated.
    Exhausted,
}

/// Where a run call ends.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    /// The key of the first time that is not run.
    pub limit: u64,
    pub last_step: u64,
}

impl Goal {
    pub const NO_LIMIT: u64 = u64::MAX;
}

/// Why the step loop leaves its fast path.
#[derive(PartialEq)]
enum Break {
    Attention,
    /// Nothing is left to run within the goal.
    Exhausted,
}

#[inline(always)]
fn is_usual(Entry { stamp, record, .. }: Entry) -> bool {
    record.stamp.get() == stamp
}

impl World {
    /// Ends the run call after the present step. The simulation can be continued.
    pub fn stop(&self) {
        self.control.stop.set(true);
        self.request_attention();
    }

    /// Lets `object` [look](crate::Primitive::look) once more before the next step: for a waiter
    /// whose turn depends on the state of other processes.
    pub fn look_after_step(&self, object: ObjectId) {
        let mut objects = self.control.polled_objects.borrow_mut();
        if let Err(index) = objects.binary_search(&object) {
            objects.insert(index, object);
        }
        self.request_attention();
    }

    /// Repeats the requested looks until they schedule nothing, so that doing so again changes nothing.
    #[cold]
    fn look_at_polled_objects(&self) {
        loop {
            let last_stamp = self.last_stamp.get();
            for object in self.control.polled_objects.take().into_iter().filter_map(|id| self.primitive(id)) {
                self.contain(None, || self.settle(object));
            }
            if self.last_stamp.get() == last_stamp {
                break;
            }
        }
    }

    fn has_polled_objects(&self) -> bool {
        !self.control.polled_objects.borrow().is_empty()
    }

    /// For [`owner_ended`](crate::Primitive::owner_ended): whether the owner was killed or has failed.
    /// No step begins while a failure is queued, so one that is queued arose in this step.
    pub fn is_ending_abnormally(&self) -> bool {
        self.control.is_killing.get() || !self.failures.borrow().is_empty()
    }

    /// Runs entries up to the goal. Only [`Simulation`](super::Simulation) calls this, while it
    /// is borrowed mutably: so no process is running and nothing else borrows the world.
    #[inline(never)]
    pub(super) fn run_entries(&self, goal: Goal) -> Result<Halt> {
        self.calendar.set_limit(goal.limit);
        loop {
            if let Some(halt) = self.run_slow_path(goal)? {
                return Ok(halt);
            }
            let end = if self.observed.get() {
                self.run_fast_path::<true>()
            } else {
                self.run_fast_path::<false>()
            };
            match end {
                Break::Attention => {}
                Break::Exhausted if goal.limit != Goal::NO_LIMIT => return Ok(Halt::Reached),
                Break::Exhausted => return Ok(Halt::Exhausted),
            }
        }
    }

    /// Takes at least one entry, and goes on until something needs attention.
    /// It is compiled twice, so that a run that is not `WATCHED` never asks for an observer.
    #[inline(never)]
    fn run_fast_path<const WATCHED: bool>(&self) -> Break {
        let mut world = self;
        loop {
            if let Some(entry) = world.calendar.pop_present() {
                if is_usual(entry) && entry.key <= world.control.watch_from_depth.get() {
                    world.depth.set(entry.key as u32);
                    entry.record.stamp.set(0);
                    world.dispatch::<WATCHED>(entry.record);
                } else if world.take_unusual(entry.key, entry.stamp, entry.record, Due::Now)
                    == Break::Exhausted
                {
                    return Break::Exhausted;
                }
            } else if let Some(entry) = world.calendar.try_pop_later() {
                if is_usual(entry) {
                    world.now.set(f64::from_bits(entry.key));
                    world.depth.set(0);
                    entry.record.stamp.set(0);
                    world.dispatch::<WATCHED>(entry.record);
                } else if world.take_unusual(entry.key, entry.stamp, entry.record, Due::Later)
                    == Break::Exhausted
                {
                    return Break::Exhausted;
                }
            } else if world.look_further() == Break::Exhausted {
                return Break::Exhausted;
            }
            // SAFETY: this is a run call, and the step is over.
            world = unsafe { world.reload_world() };
            if world.steps.get() >= world.pause_at.get() {
                return Break::Attention;
            }
        }
    }

    /// Goes on where the next entry is not at hand, is tied, or lies close to the limit or beyond it.
    #[cold]
    #[inline(never)]
    fn look_further(&self) -> Break {
        if self.calendar.refill(self.calendar.limit()) {
            return Break::Attention;
        }
        match self.calendar.pop_later() {
            Some(Entry { key, stamp, record }) => self.take_unusual(key, stamp, record, Due::Later),
            None => Break::Exhausted,
        }
    }

    /// Deals with a popped entry that is stale, tied, extra, in the background or part of a spin.
    #[cold]
    #[inline(never)]
    fn take_unusual(&self, key: u64, stamp: u64, record: RecordRef, due: Due) -> Break {
        let entry = Entry { key, stamp, record };
        if !entry.is_live() {
            self.stale_entries.set(self.stale_entries.get() - 1);
            return Break::Attention;
        }
        if let Some(end) = self.check_background(entry, due) {
            return end;
        }
        if due == Due::Later {
            self.calendar.put_back(entry, due);
            self.arrive(f64::from_bits(key));
            return Break::Attention;
        }
        if key > self.control.watch_from_depth.get()
            && let Err(spin) = self.watch_spin(entry)
        {
            self.failures.borrow_mut().push_back(spin);
            self.request_attention();
            return Break::Attention;
        }
        self.depth.set(key.try_into().unwrap_or(u32::MAX));
        if record.background.get() {
            self.control.background.latest_step.set(self.steps() + 1);
        }
        // A background process must come back here after each hold.
        self.request_attention();
        let runs = if entry.is_own() {
            self.release_entry(record);
            true
        } else {
            record.with_extra(|extra| extra.wakes.remove(&stamp));
            self.accept_extra_wake(record)
        };
        if runs {
            self.dispatch::<true>(record);
        }
        Break::Attention
    }

    #[inline(always)]
    fn dispatch<const WATCHED: bool>(&self, record: RecordRef) {
        self.steps.set(self.steps.get() + 1);
        // A process ends its work by itself, but an observer hears of the end before the process runs.
        let ends_work = WATCHED && record.phase.get() == Phase::Pending;
        if record.dispatch.get() != Dispatch::Resume || ends_work {
            cold_path();
            if record.dispatch.get() == Dispatch::Action {
                return self.run_action::<WATCHED>(record);
            } else if record.fiber.get().is_some() {
                self.expire(record);
                if record.kill_pending.get() {
                    return;
                }
            } else if !self.launch(record) {
                return;
            }
        }
        // SAFETY: a process that has been launched has a fiber until it is finished, which
        // withdraws its entries. No process runs between steps.
        unsafe { self.resume::<WATCHED>(record, Resume::Run(self.into())) };
    }

    /// Gives a process a fiber of its kind. If that fails, so does the process.
    #[inline(always)]
    fn launch(&self, record: RecordRef) -> bool {
        record.fiber.set(self.fibers.take_idle(record.closure.kind()));
        let launched = record.fiber.get().is_some() || self.launch_on_new_fiber(record);
        if launched {
            record.dispatch.set(Dispatch::Resume);
        }
        launched
    }

    #[cold]
    #[inline(never)]
    fn launch_on_new_fiber(&self, record: RecordRef) -> bool {
        let made = match record.closure.coroutine_maker() {
            // SAFETY: making a coroutine maps a stack, and does not run it.
            Some(coroutine) => unsafe {
                self.fibers.with(|fibers| fibers.make(record.closure.kind(), |stack| coroutine(self, stack)))
            }
            .map_err(Error::NoStack),
            None => Err(Error::misuse("it was declared but never defined")),
        };
        made.map(|fiber| record.fiber.set(Some(fiber)))
            .map_err(|error| self.fail_to_launch(record, error))
            .is_ok()
    }

    #[cold]
    fn fail_to_launch(&self, record: RecordRef, error: Error) {
        self.report_failure(Some(record), error, None);
        let _ = self.kill(self.id_of(record));
    }

    /// Runs a process until it suspends or ends, and says whether it ended.
    ///
    /// # Safety
    /// The record must have a fiber, and no process of this world may be running.
    #[inline(always)]
    pub(super) unsafe fn resume<const WATCHED: bool>(&self, record: RecordRef, signal: Resume) -> bool {
        let watched = WATCHED && self.observed.get();
        self.current.set(Some(record));
        record.state.set(ProcessState::Active);
        if watched {
            self.log_state(record);
        }
        // SAFETY: the caller's promise, and the record has just been made the current one.
        let pause = unsafe { record.fiber.get().unwrap_unchecked().resume(signal) };
        // SAFETY: processes are resumed only in a run scope.
        let world = unsafe { self.reload_world() };
        // SAFETY: nothing else changes it. Read back, it need not be kept across the switch.
        let record = unsafe { world.current.take().unwrap_unchecked() };
        if pause == Pause::Blocked {
            if world.is_unwinding() {
                cold_path();
                world.abort_on_blocked_destructor(record);
            }
            if watched {
                world.log_state(record);
            }
            return false;
        }
        if let Some(fiber) = record.fiber.take() {
            let bare = signal == Resume::Unwind && pause == Pause::Bare;
            // SAFETY: it has paused as each call asks, and has just been taken from its record. Neither call
            // runs any of its code.
            unsafe {
                world.fibers.with(|fibers| if bare { fibers.discard(fiber) } else { fibers.give_back(fiber) })
            };
        }
        world.finish::<WATCHED>(record);
        true
    }

    /// The blocking call has nothing that it could return, and a second panic would abort anyway.
    #[cold]
    fn abort_on_blocked_destructor(&self, record: RecordRef) -> ! {
        eprintln!("{}", self.blocked_while_unwinding(record));
        std::process::abort();
    }

    /// Moves the clock to `time`, which no entry precedes.
    pub(super) fn arrive(&self, time: f64) {
        self.calendar.arrive(time.to_bits());
        self.now.set(time);
    }

    /// The slow path: all that is done between steps only on request.
    #[inline(never)]
    pub(super) fn run_slow_path(&self, goal: Goal) -> Result<Option<Halt>> {
        loop {
            self.control.is_killing.set(true);
            self.end_killed_processes();
            self.control.is_killing.set(false);
            if self.has_polled_objects() {
                self.look_at_polled_objects();
            }
            if self.observed.get() {
                self.deliver_events();
            }
            // SAFETY: this runs between the steps of a run call.
            unsafe { self.sweep_objects() };
            if self.kill_pending.with(|kill_pending| kill_pending.is_empty()) {
                break;
            }
        }
        if let Some(error) = self.failures.borrow_mut().pop_front() {
            return Err(error);
        }
        if self.control.stop.get() {
            return Ok(Some(Halt::Stopped));
        }
        if self.steps.get() >= goal.last_step || self.now().to_bits() >= goal.limit {
            return Ok(Some(Halt::Reached));
        }
        let shuffle = self.control.shuffle.get();
        if let Some(seed) = shuffle {
            self.calendar.shuffle(seed);
        }
        let pauses_each_step = self.observed.get() || shuffle.is_some() || self.has_polled_objects();
        self.pause_at.set(if pauses_each_step { 0 } else { goal.last_step });
        Ok(None)
    }

    /// If only background entries are left, puts the popped one back and asks whether anyone needs them.
    fn check_background(&self, entry: Entry, due: Due) -> Option<Break> {
        let has_limit = self.calendar.limit() != Goal::NO_LIMIT;
        if has_limit || !self.needs_background_check(entry) {
            return None;
        }
        // The objects may do anything, so the entry goes back first and is popped afresh.
        self.calendar.put_back(entry, due);
        Some(if self.is_background_awaited(entry) { Break::Attention } else { Break::Exhausted })
    }

    #[cold]
    fn watch_spin(&self, entry: Entry) -> Result<()> {
        let (control, record) = (&self.control, entry.record);
        let mut spinners = control.spinners.borrow_mut();
        if u64::from(self.depth.get()) < control.watch_from_depth.get()
            && entry.key <= control.spin_limit.get()
        {
            spinners.clear();
        }
        let culprit = match record.is_process() {
            true => format!("process {}", self.named(record)),
            false => format!("the action scheduled at {}", record.line.get()),
        };
        if spinners.len() < SPIN_WITNESSES as usize && !spinners.contains(&culprit) {
            spinners.push(culprit);
        }
        if entry.key <= control.spin_limit.get() {
            return Ok(());
        }
        self.calendar.put_back(entry, Due::Now);
        let spin = Spin { time: self.now(), limit: control.spin_limit.get(), culprits: spinners.clone() };
        Err(Error::Spin(Box::new(spin)))
    }
}

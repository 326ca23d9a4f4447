//! The world: all state of a simulation, and the calls that concern none of its parts.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    fmt::Display,
    io::Write,
    mem::DropGuard,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use super::{
    Error, Happening, SimulationState, Window,
    arrival::Arrivals,
    calendar::Calendar,
    cell::CheckedCell,
    changes::ScheduledChanges,
    entity::EntityStates,
    fiber::Fibers,
    mode::ModeCell,
    resolution::RoundingErrors,
    running::RunControl,
    stack,
    table::{Attachments, FirstObjects, Objects, Pinned, RecordRef, Records},
    trace::Tracing,
    unchecked_cell::UncheckedCell,
};

/// Which of a simulation's two outputs a text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Standard output, by default.
    Message,
    /// Standard error, by default.
    Error,
}

pub(super) type Sink = Box<dyn FnMut(Channel, &str)>;

/// Everything in a simulation that does not block: the clock, processes, actions and objects.
///
/// You never own one. A [`Simulation`](super::Simulation) and a [`Process`](super::Process) both
/// dereference to it, so pass `&sim` or `p` wherever a `&World` is asked for.
///
/// It cannot be shared with another thread:
///
/// ```compile_fail,E0277
/// fn share(world: &jsim::World) {
///     std::thread::scope(|scope| drop(scope.spawn(|| world.now())));
/// }
/// ```
#[doc(alias = "Environment")]
pub struct World {
    pub(super) now: Cell<f64>,
    pub(super) steps: Cell<u64>,
    /// The step loop leaves its fast path when `steps` reaches this; 0 asks for attention.
    pub(super) pause_at: Cell<u64>,
    /// How many events in a row led to this one without delay.
    pub(super) depth: Cell<u32>,
    pub(super) last_stamp: Cell<u64>,
    /// The process that is running. Only `resume` writes it, and relies on that.
    pub(super) current: Cell<Option<RecordRef>>,
    /// The process whose sub-streams replace those of `current`, during `on_behalf_of`.
    pub(super) draw_owner: Cell<Option<RecordRef>>,
    pub(super) observed: ModeCell<bool>,
    /// Shutdown has begun: nobody is woken and nothing is measured.
    pub(super) closing: ModeCell<bool>,
    pub(super) labelled: ModeCell<bool>,
    pub(super) has_entities: Cell<bool>,
    pub(super) state: Cell<SimulationState>,
    pub(super) window: ModeCell<Window>,
    /// Until this time, the [fast context](super::FastContext) is known to apply.
    pub(super) fast_until: Cell<f64>,
    pub(super) calendar: UncheckedCell<Calendar>,
    pub(super) stale_entries: Cell<usize>,
    pub(super) background_entries: Cell<usize>,
    pub(super) objects: CheckedCell<Objects>,
    pub(super) first_objects: FirstObjects,
    pub(super) records: UncheckedCell<Records>,
    pub(super) attachments: CheckedCell<Vec<Attachments>>,
    pub(super) fibers: UncheckedCell<Fibers>,
    pub(super) stack_size: Cell<usize>,
    pub(super) processes_made: Cell<u64>,
    pub(super) processes_ended: Cell<u64>,
    pub(super) actions_made: Cell<u64>,
    pub(super) streams_made: Cell<u64>,
    pub(super) entities: UncheckedCell<EntityStates>,
    /// The objects whose queues must be looked at again.
    pub(super) worklist: UncheckedCell<VecDeque<Pinned>>,
    /// Processes that have blocked while holding something.
    pub(super) deadlock_candidates: CheckedCell<Vec<RecordRef>>,
    /// Killed processes, which the step loop has yet to unwind.
    pub(super) kill_pending: CheckedCell<VecDeque<RecordRef>>,
    pub(super) failures: RefCell<VecDeque<Error>>,
    pub(super) arrivals: Arrivals,
    pub(super) scheduled_changes: ScheduledChanges,
    pub(super) rounding_errors: RoundingErrors,
    pub(super) control: RunControl,
    pub(super) tracing: Tracing,
    pub(super) sink: Cell<Option<Sink>>,
    pub(super) id: u64,
    seed: u64,
    replication: u64,
}

impl World {
    pub(super) fn new(seed: u64, replication: u64) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self {
            now: Cell::new(0.0),
            steps: Cell::new(0),
            pause_at: Cell::new(0),
            depth: Cell::new(0),
            last_stamp: Cell::new(0),
            current: Cell::new(None),
            draw_owner: Cell::new(None),
            observed: ModeCell::default(),
            closing: ModeCell::default(),
            labelled: ModeCell::default(),
            has_entities: Cell::new(false),
            state: Cell::new(SimulationState::NotStarted),
            window: ModeCell::default(),
            fast_until: Cell::new(0.0),
            calendar: UncheckedCell::default(),
            stale_entries: Cell::new(0),
            background_entries: Cell::new(0),
            objects: CheckedCell::default(),
            first_objects: FirstObjects::default(),
            records: UncheckedCell::default(),
            attachments: CheckedCell::default(),
            fibers: UncheckedCell::default(),
            stack_size: Cell::new(stack::DEFAULT_SIZE),
            processes_made: Cell::new(0),
            processes_ended: Cell::new(0),
            actions_made: Cell::new(0),
            streams_made: Cell::new(0),
            entities: UncheckedCell::default(),
            worklist: UncheckedCell::default(),
            deadlock_candidates: CheckedCell::default(),
            kill_pending: CheckedCell::default(),
            failures: RefCell::default(),
            arrivals: Arrivals::default(),
            scheduled_changes: ScheduledChanges::default(),
            rounding_errors: RoundingErrors::default(),
            control: RunControl::default(),
            tracing: Tracing::default(),
            sink: Cell::new(None),
            id: NEXT_ID.fetch_add(1, Relaxed),
            seed,
            replication,
        }
    }

    /// The simulated time.
    #[inline(always)]
    #[doc(alias = "getCurrentTime")]
    pub fn now(&self) -> f64 {
        self.now.get()
    }

    /// How many steps have run a process or an action.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// The seed that all random streams derive from.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The replication number, which all random streams derive from too.
    pub fn replication_number(&self) -> u64 {
        self.replication
    }

    /// Whether the simulation has started or terminated.
    pub fn simulation_state(&self) -> SimulationState {
        self.state.get()
    }

    /// Writes a line to the simulation's [output](super::Simulation::set_output).
    pub fn message(&self, text: impl Display) {
        self.write(Channel::Message, format!("{text}\n"));
    }

    /// Writes to the simulation's output without ending the line.
    #[doc(alias = "messageNoNL")]
    pub fn message_no_newline(&self, text: impl Display) {
        self.write(Channel::Message, text.to_string());
    }

    /// Writes a line to the simulation's error output. The run goes on.
    pub fn error(&self, text: impl Display) {
        self.write(Channel::Error, format!("{text}\n"));
    }

    fn write(&self, channel: Channel, text: String) {
        match (self.sink.take(), channel) {
            (Some(sink), _) => {
                let mut lent = DropGuard::new(Some(sink), |sink| self.sink.set(sink));
                lent.iter_mut().for_each(|sink| sink(channel, &text));
            }
            // A closed pipe, as after `| head`, is no reason to fail the model.
            (None, Channel::Message) => drop(std::io::stdout().write_all(text.as_bytes())),
            (None, Channel::Error) => drop(std::io::stderr().write_all(text.as_bytes())),
        }
        if self.observed.get() {
            self.log_event(self.current.get(), None, Happening::Output { channel, text });
        }
    }

    /// Sends the step loop down its slow path before the next step.
    #[inline(always)]
    pub(super) fn request_attention(&self) {
        self.pause_at.set(0);
    }
}

//! Handles to processes, and the states of processes and simulations.

use std::{any::Any, fmt, sync::Arc};

use super::Name;

/// A handle to a process. It stays valid after the process has ended, and then answers
/// [`ProcessState::Terminated`]. Handles order by number, that is, as the processes were made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[doc(alias = "JSimProcess")]
pub struct ProcessId {
    pub(super) number: u64,
    pub(super) simulation: u64,
    pub(super) slot: u32,
}

impl ProcessId {
    /// Processes are numbered from 0 as they are made.
    #[doc(alias = "getProcessNumber")]
    pub fn number(self) -> u64 {
        self.number
    }
}

impl fmt::Display for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.number)
    }
}

impl fmt::Debug for ProcessId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {self}")
    }
}

/// A process with its name, as errors, traces and listings give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedProcess {
    /// The handle.
    pub id: ProcessId,
    /// The name that it was made with.
    pub name: Name,
}

impl fmt::Display for NamedProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.id)
    }
}

/// What a process is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "JSimProcessState")]
pub enum ProcessState {
    /// Made since the last step began, and not activated.
    New,
    /// Waiting to be activated.
    Passive,
    /// Has an entry in the calendar.
    Scheduled,
    /// Running now.
    Active,
    /// Waiting in a queue. It can be neither activated nor cancelled.
    Blocked(BlockedOn),
    /// Ended, for good.
    Terminated,
}

/// The kind of wait that a blocked process is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlockedOn {
    /// A unit of a semaphore.
    Semaphore,
    /// Someone to take its message.
    Send,
    /// A message.
    Receive,
    /// Units of a resource.
    Resource,
    /// The end of its work in `serve`, whether that is running or evicted.
    Service,
    /// Room in a store or container.
    Put,
    /// An item of a store, or an amount from a container.
    Get,
    /// The end of another process.
    Join,
    /// A signal.
    Signal,
    /// A condition on shared state.
    Condition,
    /// A primitive of the model's own.
    Other,
}

impl fmt::Display for ProcessState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Blocked(BlockedOn::Service) => "in service".into(),
            Self::Blocked(BlockedOn::Other) => "blocked".into(),
            Self::Blocked(kind) => format!("blocked on {kind:?}"),
            other => format!("{other:?}"),
        };
        f.pad(&text.to_lowercase())
    }
}

/// How far a simulation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SimulationState {
    /// No step or run call has been made.
    NotStarted,
    /// It can be stepped.
    InProgress,
    /// It ran out of entries or was shut down, for good.
    Terminated,
}

trait CauseValue: Any + fmt::Debug + Send + Sync {}
impl<T: Any + fmt::Debug + Send + Sync> CauseValue for T {}

/// Why a process was interrupted: the value given to [`World::interrupt`](super::World::interrupt).
#[derive(Clone)]
pub struct Cause {
    value: Arc<dyn CauseValue>,
    by: Option<ProcessId>,
}

impl Cause {
    pub(super) fn new(value: impl Any + fmt::Debug + Send + Sync, by: Option<ProcessId>) -> Self {
        Self { value: Arc::new(value), by }
    }

    /// The value, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        (&*self.value as &dyn Any).downcast_ref()
    }

    /// The process that interrupted, if it was one.
    pub fn by(&self) -> Option<ProcessId> {
        self.by
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value)
    }
}

impl fmt::Debug for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (*self.value).fmt(f)
    }
}

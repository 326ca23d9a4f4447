//! The model-level events that every trace and view reads.

use std::{collections::VecDeque, ops::Deref};

use crate::kernel::{
    BlockedOn, Event, Happening, Leave, Metadata, Name, ObjectInfo, ProcessState, SourceLine, Visibility,
};

/// An event in terms of the model. It dereferences to the kernel's event, for the time, process and payload.
#[derive(Clone, Copy)]
pub(crate) struct TraceEvent<'a> {
    pub source: &'a Event,
    pub kind: EventKind,
    /// The object's unique name, or the description of an implicit object.
    pub object_name: Option<&'a Name>,
    /// The object's values after the step. Empty unless `kind` is `Changed`.
    pub status: &'a [(&'static str, f64)],
}

/// What a [`TraceEvent`] means to the model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EventKind {
    Created,
    Arrived,
    /// The process entered a phase that follows from its other events, so trace files have no line for it.
    Entered(Phase),
    /// The running process suspends until this time.
    Holds(f64),
    /// Another process or an action has scheduled the process for this time.
    Scheduled(f64),
    Passive,
    Killed,
    Ended,
    Action(SourceLine),
    Queued,
    /// A wait succeeded without starting a service.
    Granted,
    Balked,
    Left(Leave),
    ServiceStarted(Units),
    ServiceEnded(Units),
    Preempted(Units),
    Put,
    Got,
    Changed,
    Custom,
    Message,
    Error,
}

/// The units that a service event concerns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Units {
    /// The server's index. It is unknown for a derived service that started before the stream did.
    pub server: Option<usize>,
    pub count: usize,
}

/// What a process is doing, in terms of the model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Running,
    Scheduled,
    /// It has timed work at an object. The work is preempted while the process holds no units.
    Working,
    Waiting(BlockedOn),
    Passive,
    Ended,
}

impl From<ProcessState> for Phase {
    #[inline]
    fn from(state: ProcessState) -> Self {
        match state {
            ProcessState::Active => Self::Running,
            ProcessState::Scheduled => Self::Scheduled,
            ProcessState::Blocked(BlockedOn::Service) => Self::Working,
            ProcessState::Blocked(reason) => Self::Waiting(reason),
            ProcessState::New | ProcessState::Passive => Self::Passive,
            ProcessState::Terminated => Self::Ended,
        }
    }
}

impl EventKind {
    /// The phase that the process enters with this event, if any.
    pub fn get_phase(self) -> Option<Phase> {
        match self {
            Self::Entered(phase) => Some(phase),
            Self::Holds(_) | Self::Scheduled(_) => Some(Phase::Scheduled),
            Self::Passive => Some(Phase::Passive),
            Self::Ended => Some(Phase::Ended),
            _ => None,
        }
    }
}

impl Deref for TraceEvent<'_> {
    type Target = Event;

    #[inline(always)]
    fn deref(&self) -> &Event {
        self.source
    }
}

impl<'a> TraceEvent<'a> {
    /// The event's object and its unique name, unless it is implicit or hidden.
    #[inline]
    pub fn get_listed_object(&self) -> Option<(&'a ObjectInfo, &'a Name)> {
        let object = self.source.object.as_ref()?;
        (self.metadata.visibility == Visibility::Listed).then_some((object, self.object_name?))
    }
}

/// An owned [`TraceEvent`].
pub(crate) struct StoredEvent {
    source: Event,
    kind: EventKind,
    object_name: Option<Name>,
    status: Box<[(&'static str, f64)]>,
}

impl StoredEvent {
    /// Appends a copy of `event` to `events`.
    #[inline(always)]
    pub fn append(events: &mut VecDeque<Self>, event: &TraceEvent<'_>) {
        let TraceEvent { source, kind, object_name, status } = *event;
        // Most events are changes of state. With their empty fields as constants, they are written in place.
        if let Event { process: Some(process), object: None, what: Happening::State(state), .. } = source {
            events.push_back(Self {
                source: Event {
                    time: source.time,
                    step: source.step,
                    process: Some(process.clone()),
                    object: None,
                    metadata: Metadata::default(),
                    what: Happening::State(*state),
                    payload: None,
                },
                kind,
                object_name: None,
                status: Box::default(),
            });
        } else {
            let (source, object_name) = (source.clone(), object_name.cloned());
            events.push_back(Self { source, kind, object_name, status: status.into() });
        }
    }

    #[inline]
    pub fn as_event(&self) -> TraceEvent<'_> {
        let Self { source, kind, object_name, status } = self;
        TraceEvent { source, kind: *kind, object_name: object_name.as_ref(), status }
    }
}

//! How an object describes itself to reports, experiments and views.

/// What the layers above need to know of an object: see [`Primitive::metadata`](super::Primitive::metadata).
///
/// The default suits a primitive that processes queue for and then hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// What the object is to the model.
    pub role: Role,
    /// Whether it is listed.
    pub visibility: Visibility,
    /// Whether the object itself [notes](super::World::note) `Acquired` and `Released`. Otherwise the kernel
    /// derives those events from [ownership](super::World::own).
    pub notes_service: bool,
}

impl Metadata {
    /// A listed object with this `role`.
    pub const fn new(role: Role) -> Self {
        Self { role, visibility: Visibility::Listed, notes_service: false }
    }

    /// Sets [`visibility`](Self::visibility).
    #[must_use]
    pub const fn with_visibility(self, visibility: Visibility) -> Self {
        Self { visibility, ..self }
    }

    /// Sets [`notes_service`](Self::notes_service).
    #[must_use]
    pub const fn with_service_events(self) -> Self {
        Self { notes_service: true, ..self }
    }
}

/// What an object is to the model. It decides how views draw the object, and what experiments check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Anything that processes visit.
    #[default]
    Station,
    /// A station that must serve everyone who queues: a replication that ends with a waiter there fails.
    Server,
    /// It keeps items or an amount, as a store or a container does. Each put and each get is a visit.
    Buffer,
    /// It passes on messages or members, as a mailbox or a queue does.
    Channel,
    /// It counts permits, as a semaphore does. Taking one is a visit, and giving one back is not.
    Lock,
    /// Processes wait for it to change, but do not visit it: a signal, or shared state.
    Condition,
    /// It creates processes.
    Source,
    /// A value over time that notes each of its changes.
    Level,
    /// A running total, which is 0 in a run that never creates it.
    Counter,
    /// Any other object that processes do not wait for: a tally, a series, a stream.
    Auxiliary,
}

/// Whether an object is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Visibility {
    /// It is listed, reported and drawn under its name.
    #[default]
    Listed,
    /// The model did not create or name it. Events and waits call it by this description.
    Implicit(&'static str),
    /// It is bookkeeping, and is never listed.
    Hidden,
}

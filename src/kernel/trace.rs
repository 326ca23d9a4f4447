//! The observer hook. Events are buffered during a step and delivered after it.

use std::{any::Any, cell::RefCell};

use slotmap::{DefaultKey, SlotMap};

use super::{
    Channel, Handle, Leave, Metadata, NamedProcess, ObjectInfo, ProcessId, ProcessState, Simulation,
    SourceLine, World, table::RecordRef,
};

/// Something that happened in a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// The simulated time.
    pub time: f64,
    /// How many steps had begun.
    pub step: u64,
    /// The process that it happened to.
    pub process: Option<NamedProcess>,
    /// The object that it happened at.
    pub object: Option<ObjectInfo>,
    /// How that object describes itself.
    pub metadata: Metadata,
    /// What happened.
    pub what: Happening,
    /// What a `Put` or `Got` moved, if the object says.
    pub payload: Option<Payload>,
}

/// What moves into or out of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Payload {
    /// An item or a message, by a number that its `Put` and its `Got` share, and no other item of the object has.
    Item(u64),
    /// An amount.
    Amount(f64),
}

/// The kinds of [`Event`].
#[doc(alias = "EventKind")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Happening {
    /// The process was made.
    Created,
    /// The process, which has just been created, arrived from the object, a source.
    Arrived,
    /// The process entered this state.
    State(ProcessState),
    /// The process was killed. It is terminated once its destructors have run.
    Killed,
    /// An action ran.
    Action {
        /// Where it was scheduled.
        line: SourceLine,
    },
    /// The process joined the object's queue.
    Queued,
    /// The process left the object's queue with what it asked for.
    Granted,
    /// The process left the object's queue without.
    Left(Leave),
    /// The process was not let into the object's queue.
    Balked,
    /// The process took units of a resource.
    #[doc(alias = "ServiceStarted")]
    Acquired {
        /// The number of the server, or the ticket if the event is derived from [ownership](World::own).
        server: usize,
        /// How many units.
        units: usize,
    },
    /// The process gave units back.
    #[doc(alias = "ServiceEnded")]
    Released {
        /// As in `Acquired`.
        server: usize,
        /// How many units.
        units: usize,
    },
    /// The process lost its units before its work was done.
    #[doc(alias = "Preempted")]
    Evicted {
        /// The number of the server.
        server: usize,
        /// How many units.
        units: usize,
    },
    /// An item, a message, a unit or an amount went in.
    Put,
    /// An item, a message, a unit or an amount came out.
    Got,
    /// The object changed in another way: its capacity or value, a breakdown, a firing.
    Changed,
    /// An event of a primitive's own.
    Custom {
        /// A verb that the object's name can follow, such as "reverses".
        verb: &'static str,
        /// Further text, which may be empty.
        detail: String,
    },
    /// The model wrote to its output.
    Output {
        /// Which output.
        channel: Channel,
        /// The text, with its newline if it has one.
        text: String,
    },
}

/// Watches a run. It is called between steps, and must not change the model.
pub trait Observer: Any {
    /// Called for each event, in order. `world` is as the event's step left it.
    fn event(&mut self, world: &World, event: &Event);
}

impl<F: FnMut(&World, &Event) + 'static> Observer for F {
    fn event(&mut self, world: &World, event: &Event) {
        self(world, event);
    }
}

/// Names an observer of type `T`, to [get it back](Simulation::unobserve).
#[derive(Debug)]
pub struct ObserverId<T> {
    simulation: u64,
    key: DefaultKey,
    marker: std::marker::PhantomData<fn() -> T>,
}

#[derive(Default)]
pub(super) struct Tracing {
    events: RefCell<Vec<Event>>,
    observers: RefCell<Observers>,
}

#[derive(Default)]
struct Observers {
    by_key: SlotMap<DefaultKey, Box<dyn Observer>>,
    /// The order of attachment, which the slotmap loses when it reuses a slot.
    order: Vec<DefaultKey>,
}

impl World {
    /// Tells observers what happened at an object. Without observers this costs one branch.
    #[inline(always)]
    pub fn note(
        &self,
        object: impl Handle,
        process: impl FnOnce() -> Option<ProcessId>,
        what: impl FnOnce() -> Happening,
    ) {
        if self.observed.get() {
            std::hint::cold_path();
            self.log_event(
                process().and_then(|process| self.record_of(process)),
                Some(object.id().slot),
                what(),
            );
        }
    }

    /// As [`note`](Self::note), for a `Put` or `Got` that moves `payload`.
    #[inline(always)]
    pub fn note_transfer(
        &self,
        object: impl Handle,
        process: impl FnOnce() -> Option<ProcessId>,
        what: impl FnOnce() -> (Happening, Payload),
    ) {
        if self.observed.get() {
            std::hint::cold_path();
            let (what, payload) = what();
            self.note(object, process, || what);
            self.tracing
                .events
                .borrow_mut()
                .last_mut()
                .into_iter()
                .for_each(|event| event.payload = Some(payload));
        }
    }

    /// Tells observers that the process of `record` has come to own, or has given up, `ticket` of the object in `slot`.
    #[cold]
    #[inline(never)]
    pub(super) fn log_ownership(&self, record: RecordRef, slot: u32, ticket: u32, is_gained: bool) {
        let mut is_derived = false;
        self.contain(Some(record), || {
            is_derived = self.get_metadata_in(slot).is_some_and(|it| !it.notes_service)
        });
        let (server, units) = (ticket as usize, 1);
        if is_derived {
            let what = if is_gained {
                Happening::Acquired { server, units }
            } else {
                Happening::Released { server, units }
            };
            self.log_event(Some(record), Some(slot), what);
        }
    }

    #[inline(always)]
    pub(super) fn note_state(&self, record: RecordRef, state: ProcessState) {
        record.state.set(state);
        if self.observed.get() {
            std::hint::cold_path();
            self.log_state(record);
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn log_state(&self, record: RecordRef) {
        self.log(Some(record), || None, Metadata::default(), Happening::State(record.state.get()));
    }

    #[cold]
    #[inline(never)]
    pub(super) fn log_event(&self, record: Option<RecordRef>, slot: Option<u32>, what: Happening) {
        let mut object = None;
        if let Some(slot) = slot {
            self.contain(record, || object = self.describe_object_in(slot));
        }
        match object {
            Some((object, metadata)) => self.log(record, || Some(object), metadata, what),
            None => self.log(record, || None, Metadata::default(), what),
        }
    }

    #[inline(always)]
    fn log(
        &self,
        record: Option<RecordRef>,
        object: impl FnOnce() -> Option<ObjectInfo>,
        metadata: Metadata,
        what: Happening,
    ) {
        // Unlike `push`, this makes room first and so builds the event in place.
        self.tracing.events.borrow_mut().extend(std::iter::once_with(|| Event {
            time: self.now(),
            step: self.steps(),
            process: record.map(|record| NamedProcess { id: self.id_of(record), name: record.name() }),
            object: object(),
            metadata,
            what,
            payload: None,
        }));
    }

    pub(super) fn deliver_events(&self) {
        let mut events = self.tracing.events.take();
        let mut observers = self.tracing.observers.borrow_mut();
        let Observers { by_key, order } = &mut *observers;
        // Every observer sees an event before any sees the next. A single one is looked up only once.
        let batch_size = if order.len() == 1 { usize::MAX } else { 1 };
        for batch in events.chunks(batch_size) {
            for &key in &*order {
                let observer = &mut by_key[key];
                for event in batch {
                    self.contain(None, || observer.event(self, event));
                }
            }
        }
        events.clear();
        // What an observer has caused waits for the next delivery.
        let mut caused = self.tracing.events.borrow_mut();
        if caused.is_empty() {
            *caused = events;
        }
    }
}

impl Simulation {
    /// Adds an observer, which sees all that happens from now on and never changes the results.
    pub fn observe<T: Observer>(&mut self, observer: T) -> ObserverId<T> {
        self.deliver_events();
        self.set_mode(&self.observed, true);
        let mut observers = self.tracing.observers.borrow_mut();
        let key = observers.by_key.insert(Box::new(observer));
        observers.order.push(key);
        ObserverId { simulation: self.id, key, marker: std::marker::PhantomData }
    }

    /// Takes an observer off and gives it back.
    ///
    /// # Panics
    /// If it observes another simulation.
    #[track_caller]
    pub fn unobserve<T: Observer>(&mut self, id: ObserverId<T>) -> T {
        if id.simulation != self.id {
            super::fail(super::Error::ForeignHandle("observer"));
        }
        self.deliver_events();
        let mut observers = self.tracing.observers.borrow_mut();
        let observer: Box<dyn Any> = observers.by_key.remove(id.key).expect("an id is used once");
        observers.order.retain(|&key| key != id.key);
        self.set_mode(&self.observed, !observers.order.is_empty());
        *observer.downcast().expect("an id has its observer's type")
    }
}

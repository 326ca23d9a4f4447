//! Translates the kernel's events into model-level ones.

use rustc_hash::FxHashSet;

use super::{
    event::{EventKind, Phase, TraceEvent, Units},
    names::ObjectNames,
    servers::ServerAllocator,
};
use crate::kernel::{Channel, Event, Happening, ObjectId, ProcessId, ProcessState, Role, World};

/// The state that the translation of one run needs. It must see every event, in order.
#[derive(Default)]
pub(crate) struct EventStream {
    pub names: ObjectNames,
    servers: ServerAllocator,
    /// The process whose step this is, until it suspends.
    running: Option<ProcessId>,
    /// The process that the previous event created or woke, which implies that it is scheduled.
    woken: Option<ProcessId>,
    /// The derived services that started in step `started_step`. Each replaces the grant that follows it.
    started: FxHashSet<(ObjectId, ProcessId)>,
    started_step: u64,
    status: Vec<(&'static str, f64)>,
}

impl EventStream {
    /// The model-level form of `source`, or `None` if an earlier event has covered it.
    #[inline(always)]
    pub fn translate<'a>(&'a mut self, world: &World, source: &'a Event) -> Option<TraceEvent<'a>> {
        if let (&Happening::State(state), Some(process)) = (&source.what, &source.process) {
            let kind = self.classify_state(world, process.id, state);
            return Some(TraceEvent { source, kind, object_name: None, status: &[] });
        }
        let kind = self.classify(world, source)?;
        let object_name =
            source.object.as_ref().map(|object| self.names.resolve(world, object, &source.metadata));
        let status = if matches!(kind, EventKind::Changed) { &self.status[..] } else { &[] };
        Some(TraceEvent { source, kind, object_name, status })
    }

    #[inline(always)]
    fn classify_state(&mut self, world: &World, process: ProcessId, state: ProcessState) -> EventKind {
        let was_woken = self.woken.take() == Some(process);
        let was_running = self.running.take_if(|running| *running == process).is_some();
        match Phase::from(state) {
            Phase::Running => {
                self.running = Some(process);
                EventKind::Entered(Phase::Running)
            }
            Phase::Scheduled if was_running || !was_woken => match world.schedule_time(process) {
                Some(time) if was_running => EventKind::Holds(time),
                Some(time) => EventKind::Scheduled(time),
                None => EventKind::Entered(Phase::Scheduled),
            },
            Phase::Passive if state == ProcessState::Passive => EventKind::Passive,
            Phase::Ended => EventKind::Ended,
            phase => EventKind::Entered(phase),
        }
    }

    #[inline(always)]
    fn classify(&mut self, world: &World, event: &Event) -> Option<EventKind> {
        self.woken = None;
        let mut mark_woken = |kind| {
            self.woken = event.process.as_ref().map(|process| process.id);
            kind
        };
        let is_derived = !event.metadata.notes_service;
        let noted = |server, count| Units { server: Some(server), count };
        Some(match event.what {
            Happening::State(_) => return None,
            Happening::Created => mark_woken(EventKind::Created),
            Happening::Arrived => mark_woken(EventKind::Arrived),
            Happening::Left(reason) => mark_woken(EventKind::Left(reason)),
            Happening::Granted => {
                let kind = mark_woken(EventKind::Granted);
                return (is_derived && !self.take_started_service(event)).then_some(kind);
            }
            Happening::Killed => EventKind::Killed,
            Happening::Action { line } => EventKind::Action(line),
            Happening::Queued => EventKind::Queued,
            Happening::Balked => EventKind::Balked,
            Happening::Acquired { server, units } if is_derived => {
                EventKind::ServiceStarted(self.start_derived_service(world, event, server, units))
            }
            Happening::Released { server, units } if is_derived => {
                EventKind::ServiceEnded(self.end_derived_service(event, server, units))
            }
            Happening::Acquired { server, units } => EventKind::ServiceStarted(noted(server, units)),
            Happening::Released { server, units } => EventKind::ServiceEnded(noted(server, units)),
            Happening::Evicted { server, units } => EventKind::Preempted(noted(server, units)),
            Happening::Put => EventKind::Put,
            Happening::Got => EventKind::Got,
            Happening::Changed => {
                // The status of a condition describes its waiters, not the value that changed.
                let object = event.object.as_ref().filter(|_| event.metadata.role != Role::Condition);
                let primitive = object.and_then(|object| world.primitive(object.id));
                self.status = primitive.map(|primitive| primitive.status()).unwrap_or_default();
                EventKind::Changed
            }
            Happening::Custom { .. } => EventKind::Custom,
            Happening::Output { channel: Channel::Message, .. } => EventKind::Message,
            Happening::Output { channel: Channel::Error, .. } => EventKind::Error,
        })
    }

    #[inline(never)]
    fn start_derived_service(&mut self, world: &World, event: &Event, ticket: usize, count: usize) -> Units {
        if std::mem::replace(&mut self.started_step, event.step) != event.step {
            self.started.clear();
        }
        let ids = get_ids(event);
        self.started.extend(ids);
        let server = ids.map(|(object, process)| self.servers.allocate(world, object, (process, ticket)));
        Units { server, count }
    }

    #[inline(never)]
    fn end_derived_service(&mut self, event: &Event, ticket: usize, count: usize) -> Units {
        let server =
            get_ids(event).and_then(|(object, process)| self.servers.release(object, (process, ticket)));
        Units { server, count }
    }

    #[inline]
    fn take_started_service(&mut self, grant: &Event) -> bool {
        self.started_step == grant.step && get_ids(grant).is_some_and(|ids| self.started.remove(&ids))
    }
}

fn get_ids(event: &Event) -> Option<(ObjectId, ProcessId)> {
    Some((event.object.as_ref()?.id, event.process.as_ref()?.id))
}

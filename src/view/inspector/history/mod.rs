//! What the inspector remembers of a run. Every part has a bound that no run exceeds.

mod bounded;
mod flow;
mod levels;
mod output;

use std::collections::VecDeque;

use self::{flow::Flow, levels::Levels, output::Output};
pub(super) use self::{
    flow::{Node, NodeRole},
    levels::{Line, Track},
    output::OutputLine,
};
use crate::{
    Event, Happening, World,
    kernel::mix,
    trace::{EventKind, Phase, StoredEvent, TraceEvent},
};

const MAX_EVENTS: usize = 8192;

#[derive(Default)]
pub(super) struct History {
    /// The latest events, oldest first.
    events: VecDeque<StoredEvent>,
    pub output: Output,
    pub levels: Levels,
    pub flow: Flow,
    pub fingerprints: Fingerprints,
}

impl History {
    /// Starts a chart for each object that is there already.
    pub(super) fn take_stock(&mut self, world: &World) {
        for object in world.objects() {
            if let Some(primitive) = world.primitive(object.id) {
                self.levels.sample(world, &object, primitive.metadata().role);
            }
        }
    }

    /// The latest events, oldest first.
    pub(super) fn iter_events(&self) -> impl DoubleEndedIterator<Item = TraceEvent<'_>> {
        self.events.iter().map(StoredEvent::as_event)
    }

    #[inline]
    pub(super) fn record(&mut self, world: &World, event: &TraceEvent<'_>) {
        if let Happening::Output { channel, text } = &event.what {
            return self.output.write(world, event.process.as_ref(), *channel, text);
        }
        match event.kind {
            EventKind::Entered(Phase::Running) | EventKind::Action(_) => self.fingerprints.add(event),
            EventKind::Entered(Phase::Waiting(_)) => self.record_wait(world, event),
            EventKind::Entered(_) => {}
            _ => self.flow.record(world, event),
        }
        if let Some((object, _)) = event.get_listed_object() {
            self.levels.sample(world, object, event.metadata.role);
        }
        if self.events.len() == MAX_EVENTS {
            // Dropping many in place is cheaper than moving one out each time.
            self.events.drain(..MAX_EVENTS / 32);
        }
        StoredEvent::append(&mut self.events, event);
    }

    /// A process that waits in exactly one queue is visiting that object, although it has got nothing yet.
    fn record_wait(&mut self, world: &World, waiting: &TraceEvent<'_>) {
        let is_queued =
            |event: &TraceEvent<'_>| event.kind == EventKind::Queued && event.process == waiting.process;
        let mut queues = self.events.iter().rev().map(StoredEvent::as_event).take_while(is_queued);
        if let (Some(queued), None) = (queues.next(), queues.next()) {
            self.flow.record_visit(world, &queued, flow::VisitState::Waiting);
        }
    }
}

/// Hashes of who ran when, up to steps 1, 2, 4 and so on, which tell whether a replay is faithful.
#[derive(Default)]
pub(super) struct Fingerprints {
    running: u64,
    marks: Vec<(u64, u64)>,
}

impl Fingerprints {
    #[inline]
    fn add(&mut self, event: &Event) {
        let who = event.process.as_ref().map_or(u64::MAX, |process| process.id.number());
        self.running = mix(self.running ^ event.time.to_bits()).wrapping_add(who);
        if event.step.is_power_of_two() && self.marks.last().is_none_or(|mark| mark.0 != event.step) {
            self.marks.push((event.step, self.running));
        }
    }

    /// Takes over the marks of a run that went further.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.marks.extend(other.marks.iter().skip(self.marks.len()));
    }

    pub(super) fn first_difference(&self, other: &Self) -> Option<u64> {
        self.marks.iter().zip(&other.marks).find(|(own, other)| own != other).map(|(own, _)| own.0)
    }
}

//! The course of queue lengths and levels: the latest changes exactly, and the whole run in outline.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::bounded::push_bounded;
use crate::{ObjectId, ObjectInfo, Role, World, trace::read_status};

const MAX_TRACKS: usize = 256;
const MAX_RECENT: usize = 200;
const MAX_SPANS: usize = 256;

/// A stretch of time, which lasts until the next one begins.
#[derive(Clone, Copy)]
pub(in crate::view::inspector) struct Span {
    pub start: f64,
    pub min: f64,
    pub max: f64,
    pub area: f64,
}

/// One value of one object.
pub(in crate::view::inspector) struct Line {
    pub name: &'static str,
    /// Times and the values from then on. Never empty.
    recent: VecDeque<(f64, f64)>,
    /// The last span lacks the area since the last change. Never empty.
    spans: Vec<Span>,
    /// A change within this time of a span's start belongs to that span.
    width: f64,
}

pub(in crate::view::inspector) struct Track {
    pub object: ObjectInfo,
    pub role: Role,
    pub lines: Vec<Line>,
    /// Observers see the world as a step left it, so one sample in each step is enough.
    sampled_at: Option<u64>,
}

#[derive(Default)]
pub(in crate::view::inspector) struct Levels {
    pub tracks: FxHashMap<ObjectId, Track>,
    turned_away: usize,
}

impl Levels {
    #[inline]
    pub(super) fn sample(&mut self, world: &World, object: &ObjectInfo, role: Role) {
        match self.tracks.get_mut(&object.id) {
            Some(track) => track.sample(world),
            // These change without an event, so a chart of them would be wrong.
            None if matches!(role, Role::Source | Role::Counter) => {}
            None => self.start_track(world, object, role),
        }
    }

    fn start_track(&mut self, world: &World, object: &ObjectInfo, role: Role) {
        if self.tracks.len() == MAX_TRACKS {
            self.turned_away += 1;
            if self.turned_away.is_multiple_of(MAX_TRACKS) {
                self.tracks.retain(|&id, _| world.primitive(id).is_some());
            }
            return;
        }
        if !read_status(world, object.id).is_empty() {
            let mut track = Track { object: object.clone(), role, lines: Vec::new(), sampled_at: None };
            track.sample(world);
            self.tracks.insert(object.id, track);
        }
    }
}

impl Track {
    #[inline]
    fn sample(&mut self, world: &World) {
        if self.sampled_at.replace(world.steps()) == Some(world.steps()) {
            return;
        }
        for (index, (name, value)) in read_status(world, self.object.id).into_iter().enumerate() {
            let is_in_place = self.lines.get(index).is_some_and(|line| std::ptr::eq(line.name, name));
            match if is_in_place { Some(index) } else { self.lines.iter().position(|line| line.name == name) }
            {
                Some(index) => self.lines[index].set(world.now(), value),
                None => self.lines.push(Line::new(name, world.now(), value)),
            }
        }
    }
}

impl Span {
    fn at(start: f64, value: f64) -> Self {
        Self { start, min: value, max: value, area: 0.0 }
    }

    /// Takes in a later span if that starts within `width`, and says whether it did.
    fn absorb(&mut self, later: Self, width: f64) -> bool {
        let is_near = later.start - self.start <= width;
        if is_near {
            (self.min, self.max) = (self.min.min(later.min), self.max.max(later.max));
            self.area += later.area;
        }
        is_near
    }
}

impl Line {
    fn new(name: &'static str, time: f64, value: f64) -> Self {
        Self { name, recent: [(time, value)].into(), spans: vec![Span::at(time, value)], width: 0.0 }
    }

    pub fn latest(&self) -> (f64, f64) {
        self.recent[self.recent.len() - 1]
    }

    #[inline]
    fn set(&mut self, time: f64, value: f64) {
        let (since, old) = self.latest();
        if value == old {
            return;
        }
        push_bounded(&mut self.recent, (time, value), MAX_RECENT);
        let last = self.spans.last_mut().expect("a line starts with a span");
        last.area += old * (time - since);
        if !last.absorb(Span::at(time, value), self.width) {
            self.spans.push(Span::at(time, value));
            if self.spans.len() > MAX_SPANS {
                self.width = (time - self.spans[0].start) / (MAX_SPANS / 2) as f64;
                self.spans.dedup_by(|later, earlier| earlier.absorb(*later, self.width));
            }
        }
    }

    /// The time from which every change is still known, unless all are.
    pub fn exact_since(&self) -> Option<f64> {
        (self.recent.len() == MAX_RECENT).then(|| self.recent[0].0)
    }

    /// The latest changes, as time and value.
    pub fn changes(&self) -> &VecDeque<(f64, f64)> {
        &self.recent
    }

    /// The whole run up to `now`, as the start, mean, minimum and maximum of each span.
    pub fn outline(&self, now: f64) -> Vec<[f64; 4]> {
        let (since, value) = self.latest();
        let describe = |(index, span): (usize, &Span)| {
            let (end, area) = match self.spans.get(index + 1) {
                Some(next) => (next.start, span.area),
                None => (now, span.area + value * (now - since)),
            };
            [span.start, if end > span.start { area / (end - span.start) } else { value }, span.min, span.max]
        };
        self.spans.iter().enumerate().map(describe).collect()
    }
}

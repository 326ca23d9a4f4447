//! Events as Chrome trace JSON.
//!
//! The format's "processes" serve as groups and its "threads" as rows. One group has the model's
//! processes, and each object has a group with its counters and a row per server. Viewers need the
//! slices of a row to nest, so a row has one occupant at a time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, hash_map::Entry};
use std::io;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{
    buffer::Buffer,
    event::{EventKind, Phase, TraceEvent, Units},
    formatter::{EventFormatter, get_custom_parts},
    status::read_status,
};
use crate::kernel::{Name, NamedProcess, ObjectId, ObjectInfo, ProcessId, World};

const PROCESSES: u64 = 1;
/// It names the group [`PROCESSES`].
pub(super) const HEADER: &str = "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"processes\"}}";

pub(super) struct Chrome {
    nanoseconds_per_unit: f64,
    /// The number of the latest group or row.
    last_number: u64,
    lanes: FxHashMap<ProcessId, Lane>,
    free_lanes: BinaryHeap<Reverse<Row>>,
    groups: BTreeMap<ObjectId, Group>,
    /// The number of groups at which those of removed objects are forgotten.
    prune_at: usize,
}

/// A group's number and a row's. Rows are numbered across all groups, as threads are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    group: u64,
    number: u64,
}

impl Row {
    /// The row for records that concern a whole group.
    fn for_group(group: u64) -> Self {
        Self { group, number: group }
    }
}

/// The row of a live process.
struct Lane {
    row: Row,
    /// What it has been doing, and since when.
    activity: Option<(Activity, u64)>,
}

enum Activity {
    Plain(&'static str),
    Waiting(Name),
}

struct Group {
    number: u64,
    counters: Vec<(&'static str, f64)>,
    /// Each server's row, and the units that its occupant holds.
    servers: BTreeMap<usize, (Row, usize)>,
}

impl Chrome {
    pub fn new(seconds_per_unit: f64) -> Self {
        Self {
            nanoseconds_per_unit: seconds_per_unit * 1e9,
            last_number: PROCESSES,
            lanes: FxHashMap::default(),
            free_lanes: BinaryHeap::new(),
            groups: BTreeMap::new(),
            prune_at: 64,
        }
    }

    pub fn write_event(
        &mut self,
        out: &mut Buffer,
        world: &World,
        event: &TraceEvent<'_>,
        formatter: &mut EventFormatter,
    ) -> io::Result<()> {
        // The slice of a process starts at its arrival, and a source's counters change without events.
        if matches!(event.kind, EventKind::Arrived) {
            return Ok(());
        }
        let file = &mut self.records_at(out, event.time)?;
        // Implicit objects get no group, since there may be one for each process.
        let group = event
            .get_listed_object()
            .map(|(object, name)| self.update_group(file, world, object, name, event));
        let row = match &event.process {
            Some(process) => self.update_lane(file, process, event),
            None => Row::for_group(group.unwrap_or(PROCESSES)),
        };
        let keyword = || EventFormatter::get_keyword(event.kind);
        let object_name = || event.object_name.map_or("", |name| name);
        match event.kind {
            EventKind::Left(_) => file.mark(row, formatter.format_detail(event), object_name()),
            EventKind::Balked | EventKind::Killed => file.mark(row, keyword(), object_name()),
            EventKind::Message | EventKind::Error => {
                file.mark(row, keyword(), formatter.format_detail(event))
            }
            EventKind::Put | EventKind::Got if event.payload.is_some() => {
                file.mark_at_object(row, keyword(), object_name(), formatter.format_detail(event));
            }
            EventKind::Custom => {
                let (verb, detail) = get_custom_parts(event);
                file.mark_at_object(row, verb, object_name(), detail);
            }
            _ => {}
        }
        Ok(())
    }

    /// Closes all that is still open.
    pub fn end(&mut self, out: &mut Buffer, time: f64) -> io::Result<()> {
        let file = &mut self.records_at(out, time)?;
        for mut lane in self.lanes.drain().collect::<BTreeMap<_, _>>().into_values() {
            lane.set_activity(None, file);
            file.close(lane.row);
        }
        let servers = self.groups.values().flat_map(|group| group.servers.values());
        servers.filter(|(_, held)| *held > 0).for_each(|(row, _)| file.close(*row));
        out.write_text("\n]}\n");
        Ok(())
    }

    #[inline]
    fn records_at<'a>(&self, out: &'a mut Buffer, time: f64) -> io::Result<Records<'a>> {
        let nanoseconds = (time * self.nanoseconds_per_unit).round();
        if nanoseconds >= i64::MAX as f64 {
            return Err(io::Error::other(format!(
                "time {time} is past the 292 years that a Chrome trace can hold; choose a shorter unit of time for it"
            )));
        }
        Ok(Records { out, now: nanoseconds as i64 as u64 })
    }

    /// Returns the row of `process`.
    #[inline]
    fn update_lane(&mut self, file: &mut Records<'_>, process: &NamedProcess, event: &TraceEvent<'_>) -> Row {
        let lanes = self.lanes.len();
        let lane = match self.lanes.entry(process.id) {
            Entry::Occupied(lane) => lane.into_mut(),
            Entry::Vacant(lane) => {
                let row = match self.free_lanes.pop() {
                    Some(Reverse(row)) => row,
                    None => file.new_row(&mut self.last_number, PROCESSES, &format!("lane {lanes}")),
                };
                file.open_for(row, process);
                lane.insert(Lane { row, activity: None })
            }
        };
        let row = lane.row;
        let activity = match event.kind {
            EventKind::Ended => {
                lane.set_activity(None, file);
                self.lanes.remove(&process.id);
                self.free_lanes.push(Reverse(row));
                file.close(row);
                return row;
            }
            EventKind::Holds(_) | EventKind::Passive | EventKind::Scheduled(_) => {
                Some(Activity::Plain(EventFormatter::get_keyword(event.kind)))
            }
            EventKind::Queued | EventKind::Preempted(_) => {
                Some(Activity::Waiting(event.object_name.map_or("".into(), Name::clone)))
            }
            EventKind::ServiceStarted(_) | EventKind::Entered(Phase::Working) => {
                Some(Activity::Plain("in service"))
            }
            EventKind::Entered(Phase::Running) => None,
            _ => return row,
        };
        lane.set_activity(activity, file);
        row
    }

    /// Writes the counters and server rows of `object`, and returns the number of its group.
    fn update_group(
        &mut self,
        file: &mut Records<'_>,
        world: &World,
        object: &ObjectInfo,
        name: &str,
        event: &TraceEvent<'_>,
    ) -> u64 {
        if !self.groups.contains_key(&object.id) {
            self.prune_removed(world);
            let number = file.new_group(&mut self.last_number, &format!("{name} ({})", object.kind));
            self.groups.insert(object.id, Group { number, counters: Vec::new(), servers: BTreeMap::new() });
        }
        let group = self.groups.get_mut(&object.id).expect("it has just been made");
        let status = read_status(world, object.id);
        for &(name, value) in status.iter().filter(|now| now.1.is_finite() && !group.counters.contains(now)) {
            file.count(group.number, name, value);
        }
        group.counters = status;

        match (event.kind, &event.process) {
            (EventKind::ServiceStarted(Units { server: Some(server), count }), Some(process)) => {
                let row = match group.servers.get(&server) {
                    Some(&(row, _)) => row,
                    None => file.new_row(&mut self.last_number, group.number, &format!("server {server}")),
                };
                group.servers.insert(server, (row, count));
                file.open_for(row, process);
            }
            // What was acquired before the trace began has no slice.
            (EventKind::ServiceEnded(units) | EventKind::Preempted(units), _)
                if let Some((row, held @ 1..)) =
                    units.server.and_then(|server| group.servers.get_mut(&server)) =>
            {
                *held = held.saturating_sub(units.count);
                if matches!(event.kind, EventKind::Preempted(_)) {
                    file.mark(*row, EventFormatter::get_keyword(event.kind), name);
                }
                if *held == 0 {
                    file.close(*row);
                }
            }
            _ => {}
        }
        group.number
    }

    fn prune_removed(&mut self, world: &World) {
        if self.groups.len() >= self.prune_at {
            let is_held = |group: &Group| group.servers.values().any(|(_, held)| *held > 0);
            self.groups.retain(|&id, group| world.primitive(id).is_some() || is_held(group));
            self.prune_at = self.prune_at.max(2 * self.groups.len());
        }
    }
}

impl Lane {
    /// An activity is written when it ends, and only if it took time.
    #[inline]
    fn set_activity(&mut self, next: Option<Activity>, file: &mut Records<'_>) {
        if let Some((activity, since)) = self.activity.as_ref().filter(|(_, since)| *since < file.now) {
            file.slice(self.row, *since, activity);
        }
        self.activity = next.map(|next| (next, file.now));
    }
}

/// Writes the records of the format.
struct Records<'a> {
    out: &'a mut Buffer,
    /// In nanoseconds.
    now: u64,
}

impl Records<'_> {
    fn new_group(&mut self, last_number: &mut u64, name: &str) -> u64 {
        *last_number += 1;
        self.start("M", Row::for_group(*last_number), 0, "process_name");
        self.finish_with("name", name);
        *last_number
    }

    fn new_row(&mut self, last_number: &mut u64, group: u64, name: &str) -> Row {
        *last_number += 1;
        let row = Row { group, number: *last_number };
        self.start("M", row, 0, "thread_name");
        self.finish_with("name", name);
        row
    }

    fn open_for(&mut self, row: Row, process: &NamedProcess) {
        self.start("B", row, self.now, &process.name);
        self.finish_with("process", process.id.number());
    }

    fn close(&mut self, row: Row) {
        self.write_prefix("E", row, self.now).write_text("}");
    }

    fn slice(&mut self, row: Row, since: u64, activity: &Activity) {
        self.write_prefix("B", row, since).write_text(",\"name\":");
        match activity {
            Activity::Plain(name) => self.json(name),
            Activity::Waiting(object) => self.json(format_args!("waits for {object}")),
        }
        self.out.write_text("}");
        self.close(row);
    }

    fn mark(&mut self, row: Row, name: &str, detail: &str) {
        self.start_instant(row, name);
        self.finish_with("detail", detail);
    }

    fn mark_at_object(&mut self, row: Row, name: &str, object_name: &str, detail: &str) {
        self.start_instant(row, name);
        self.out.write_text(r#","args":{"object":"#);
        self.json(object_name);
        self.out.write_text(r#","detail":"#);
        self.json(detail);
        self.out.write_text("}}");
    }

    /// Starts an instant event on a row, or on its whole group.
    fn start_instant(&mut self, row: Row, name: &str) {
        self.start("i", row, self.now, name);
        self.out.write_text(if row == Row::for_group(row.group) { r#","s":"p""# } else { r#","s":"t""# });
    }

    fn count(&mut self, group: u64, name: &str, value: f64) {
        self.start("C", Row::for_group(group), self.now, name);
        self.finish_with("value", value);
    }

    fn start(&mut self, phase: &str, row: Row, time: u64, name: &str) {
        self.write_prefix(phase, row, time).write_text(",\"name\":");
        self.json(name);
    }

    #[inline(always)]
    fn write_prefix(&mut self, phase: &str, Row { group, number }: Row, time: u64) -> &mut Buffer {
        self.out.write_text(",\n{\"ph\":\"").write_text(phase).write_text("\",\"pid\":").write_integer(group);
        self.out.write_text(",\"tid\":").write_integer(number).write_text(",\"ts\":").write_fixed::<3>(time)
    }

    #[inline]
    fn finish_with(&mut self, argument: &str, value: impl Serialize) {
        self.out.write_text(",\"args\":{\"").write_text(argument).write_text("\":");
        self.json(value);
        self.out.write_text("}}");
    }

    fn json(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut self.out.bytes, &value).expect("any text or number goes into a vector");
    }
}

//! Detects processes that arrive once and then cycle, for which counting by arrival would count nothing.
//!
//! What is left out at the start of a window is made up for by those who are followed past its end. That
//! holds only while arrivals go on, so a group whose arrivals have ended must not keep being left out.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::state::{Arrival, GroupId, Origin};
use crate::kernel::{Error, Name, NamedProcess, ProcessId, Result, SourceLine, World, table::RecordRef};

/// Exclusions of one arrival at this many times in the second half of the window are more than one long visit.
const MIN_REPEATED_EXCLUSIONS: usize = 8;

enum Creator {
    Source(Name),
    Line(SourceLine),
}

struct Group {
    creator: Creator,
    /// The last time at which it had or could have had an arrival. Infinite for a source that goes on.
    open_until: f64,
    /// It is a source that has reached its `limit`.
    is_at_limit: bool,
    /// The process that created the latest arrival, and where it had last blocked.
    generator: Option<(ProcessId, SourceLine)>,
    /// By the process that was measured, and the bits of its arrival time.
    exclusions: BTreeMap<(Option<ProcessId>, u64), Exclusions>,
}

/// Observations inside the window that did not count, because their arrival preceded it.
struct Exclusions {
    /// The latest distinct times, newest first.
    times: [f64; MIN_REPEATED_EXCLUSIONS],
    process: Option<NamedProcess>,
}

#[derive(Default)]
pub(super) struct Groups {
    list: Vec<Group>,
    by_line: FxHashMap<SourceLine, GroupId>,
}

fn add_group(list: &mut Vec<Group>, creator: Creator) -> GroupId {
    list.push(Group {
        creator,
        open_until: f64::INFINITY,
        is_at_limit: false,
        generator: None,
        exclusions: BTreeMap::new(),
    });
    GroupId(list.len() as u32 - 1)
}

impl World {
    pub(crate) fn add_source_group(&self, name: Name) -> GroupId {
        add_group(&mut self.arrivals.groups.borrow_mut().list, Creator::Source(name))
    }

    /// Notes that the source of `group` has no arrival after `time`.
    pub(crate) fn close_source_group(&self, group: GroupId, time: f64, is_at_limit: bool) {
        let group = &mut self.arrivals.groups.borrow_mut().list[group.0 as usize];
        (group.open_until, group.is_at_limit) =
            (time.min(group.open_until), is_at_limit || group.is_at_limit);
    }

    /// An arrival at the current time, in the group of `line`.
    pub(super) fn create_arrival(&self, line: SourceLine, origin: Origin) -> Arrival {
        let Groups { list, by_line } = &mut *self.arrivals.groups.borrow_mut();
        let group = *by_line.entry(line).or_insert_with(|| add_group(list, Creator::Line(line)));
        list[group.0 as usize].open_until = self.now();
        list[group.0 as usize].generator =
            self.current.get().map(|record| (self.id_of(record), record.line.get()));
        Arrival { time: self.now(), group, origin }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn record_exclusion(&self, arrival: Arrival, process: Option<RecordRef>) {
        let mut groups = self.arrivals.groups.borrow_mut();
        let Some(group) = groups.list.get_mut(arrival.group.0 as usize) else { return };
        let key = (process.map(|record| self.id_of(record)), arrival.time.to_bits());
        let create = || Exclusions {
            times: [f64::NEG_INFINITY; _],
            process: process.map(|record| self.named(record)),
        };
        let times = &mut group.exclusions.entry(key).or_insert_with(create).times;
        if times[0] != self.now() {
            times.rotate_right(1);
            times[0] = self.now();
        }
    }

    /// Refuses, once, statistics by arrival that leave out a cycling process. The window must have ended.
    pub(in crate::kernel) fn check_excluded_arrivals(&self) -> Result<()> {
        let (from, to) = (self.window().from(), self.window().to().min(self.now()));
        let middle = from.midpoint(to);
        for group in &mut self.arrivals.groups.borrow_mut().list {
            let exclusions = std::mem::take(&mut group.exclusions);
            let is_looping = |(process, line)| {
                self.record_of(process)
                    .is_some_and(|record| record.line.get() == line && record.stamp.get() != 0)
            };
            let has_ended = group.open_until < if group.is_at_limit { to } else { middle }
                && !group.generator.is_some_and(is_looping);
            let required_count = if group.open_until < from { 1 } else { MIN_REPEATED_EXCLUSIONS };
            let cycling = exclusions
                .into_iter()
                .find(|(_, exclusions)| has_ended && exclusions.times[required_count - 1] >= middle);
            let Some(((_, arrival), Exclusions { times, process })) = cycling else { continue };
            let creator = match &group.creator {
                Creator::Source(name) => format!("source \"{name}\""),
                Creator::Line(line) => format!("the processes or items that come from {line}"),
            };
            let process = process.map_or(String::new(), |process| format!(" ({process})"));
            return Err(Error::MisleadingRun(format!(
                "counting by arrival leaves out the work of {creator}: an arrival at time {}, before the window, \
                 was still being measured at time {}{process}, and arrivals ended at time {}. Start a process that \
                 cycles with `spawn` at time 0, or call `set_arrival_time` at the start of each cycle; give a store \
                 its circulating items with `items`; or do not drain",
                f64::from_bits(arrival),
                times[0],
                group.open_until
            )));
        }
        Ok(())
    }
}

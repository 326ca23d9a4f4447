//! The states of processes over the latest steps, worked out from the events that are remembered.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    encode::{clip, encode_process},
    paging::write_process,
};
use crate::{
    NamedProcess, ObjectId, ProcessId, ProcessInfo, ProcessState, World,
    trace::{EventKind, ObjectNames, Phase, TraceEvent},
    view::inspector::{history::History, protocol::Page},
};

/// The resources that a process has, with their names and a number of units above 0.
type Holdings<'a> = BTreeMap<ObjectId, (&'a str, i128)>;

/// One lane for each process that lives or has run within the last `steps` steps.
pub(super) fn lanes(world: &World, history: &History, names: &ObjectNames, page: &Page, steps: u64) -> Value {
    let events: Vec<_> = history.iter_events().collect();
    let first = events.partition_point(|event| event.step <= world.steps().saturating_sub(steps));
    let from = events.get(first).map_or(world.now(), |event| event.time);
    let mut events_of = BTreeMap::<ProcessId, Vec<&TraceEvent<'_>>>::new();
    for event in &events {
        event.process.iter().for_each(|process| events_of.entry(process.id).or_default().push(event));
    }
    let mut lanes = world.processes();
    lanes.extend(events[first..].iter().filter_map(|event| Some(event.process.as_ref()?.id)));
    lanes.sort();
    lanes.dedup();

    let named = |id: ProcessId| match events_of.get(&id) {
        Some(events) => events[0].process.clone(),
        None => world.name(id).map(|name| NamedProcess { id, name }),
    };
    page.filter(&mut lanes, |&id, text| write_process(text, named(id).as_ref()));
    let mut timeline = page.cut(&lanes, |shown| {
        let live = world.process_infos(shown);
        let lane = |&id: &ProcessId| {
            let events = events_of.get(&id).map_or(&[][..], Vec::as_slice);
            let phases = list_phases(names, live.iter().find(|info| info.process.id == id), events, from);
            json!({ "process": named(id).as_ref().map(encode_process), "phases": phases })
        };
        shown.iter().map(lane).collect()
    });
    (timeline["from"], timeline["to"]) = (from.into(), world.now().into());
    timeline
}

/// The units that an event gives to its process, or takes if negative.
fn get_unit_change<'a>(event: &TraceEvent<'a>) -> Option<(ObjectId, &'a str, i128)> {
    let units = match event.kind {
        EventKind::ServiceStarted(units) => units.count as i128,
        EventKind::ServiceEnded(units) | EventKind::Preempted(units) => -(units.count as i128),
        _ => return None,
    };
    Some((event.object.as_ref()?.id, event.object_name?, units))
}

/// What a process held before `events`: what it gave back in them without having got it, or still has.
fn find_initial_holdings<'a>(
    names: &'a ObjectNames,
    live: Option<&'a ProcessInfo>,
    events: &[&TraceEvent<'a>],
) -> Holdings<'a> {
    let (mut before, mut balances) = (Holdings::new(), BTreeMap::<ObjectId, i128>::new());
    for (id, name, units) in events.iter().filter_map(|event| get_unit_change(event)) {
        let balance = balances.entry(id).or_default();
        *balance += units;
        if *balance < 0 {
            before.entry(id).or_insert((name, 0)).1 -= std::mem::take(balance);
        }
    }
    for object in live.iter().flat_map(|info| &info.holds) {
        if balances.get(&object.id).is_none_or(|&balance| balance == 0) {
            before.entry(object.id).or_insert((names.get_name(object), 0)).1 += 1;
        }
    }
    before
}

/// The phases of a process from `from` on, each as its start, its colour, its state and its object.
fn list_phases(
    names: &ObjectNames,
    live: Option<&ProcessInfo>,
    events: &[&TraceEvent<'_>],
    from: f64,
) -> Value {
    let mut held = find_initial_holdings(names, live, events);
    let waiting = live.and_then(|info| info.waiting.as_ref());
    let mut queue =
        waiting.and_then(|waiting| waiting.wants.first()).map(|want| &**names.get_name(&want.object));
    let has_changed = events.iter().any(|event| event.kind.get_phase().is_some());
    let mut state = live.filter(|_| !has_changed).map(|info| Phase::from(info.state));
    let mut phases: Vec<_> =
        state.map(|state| (from, describe_phase(state, &held, queue))).into_iter().collect();
    for event in events {
        if let Some((id, name, units)) = get_unit_change(event) {
            held.entry(id).or_insert((name, 0)).1 += units;
            held.retain(|_, holding| holding.1 > 0);
        }
        state = event.kind.get_phase().or(state);
        if matches!(event.kind, EventKind::Queued | EventKind::ServiceStarted(_) | EventKind::Preempted(_)) {
            queue = event.object_name.map(|name| &**name);
        }
        let Some(state) = state else { continue };
        let (start, phase) = (event.time.max(from), describe_phase(state, &held, queue));
        phases.pop_if(|last| last.0 == start);
        if phases.last().is_none_or(|last| last.1 != phase) {
            phases.push((start, phase));
        }
    }
    phases.into_iter().map(|(start, (colour, state, object))| json!([start, colour, state, object])).collect()
}

fn describe_phase(phase: Phase, held: &Holdings, queue: Option<&str>) -> (&'static str, String, String) {
    let queue = clip(queue.unwrap_or_default());
    match phase {
        Phase::Scheduled | Phase::Running | Phase::Working if !held.is_empty() => {
            let names: Vec<_> = held.values().take(4).map(|holding| holding.0).collect();
            ("working", "using".into(), clip(&names.join(" + ")))
        }
        Phase::Working => ("blocked", "evicted from".into(), queue),
        Phase::Waiting(reason) => ("blocked", ProcessState::Blocked(reason).to_string(), queue),
        Phase::Scheduled | Phase::Running => ("scheduled", "scheduled".into(), String::new()),
        Phase::Passive => ("passive", "passive".into(), String::new()),
        Phase::Ended => ("ended", "ended".into(), String::new()),
    }
}

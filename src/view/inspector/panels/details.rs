//! The detail views of one process and of one object.

use serde_json::{Value, json};

use super::{
    encode::{clip, encode_fields, encode_key, encode_object, encode_process, encode_status},
    lists, pictures,
};
use crate::{
    NamedProcess, ProcessId, World,
    trace::{ObjectNames, TraceEvent},
    view::inspector::{fields::Subject, history::History, protocol::Page},
};

fn latest_events(history: &History, concerns: impl Fn(&TraceEvent<'_>) -> bool) -> Value {
    lists::events(history.iter_events().filter(concerns), &Page { limit: 8, ..Page::default() })
}

/// A process that has ended or is yet to be made has only its events.
pub(super) fn of_process(world: &World, history: &History, names: &ObjectNames, number: u64) -> Value {
    let live = world.processes().into_iter().find(|id| id.number() == number);
    let is_own = |event: &TraceEvent<'_>| event.process.as_ref().is_some_and(|own| own.id.number() == number);
    json!({
        "live": live.and_then(|id| world.process_info(id)).map(|info| lists::process_row(world, names, &info)),
        "fields": live.map_or(json!([]), |id| encode_fields(world, Subject::Process(id))),
        "events": latest_events(history, is_own),
    })
}

pub(super) fn of_object(
    world: &World,
    history: &History,
    names: &ObjectNames,
    (name, object_key): (&str, &str),
    page: &Page,
    whole: bool,
) -> Value {
    let objects = world.objects();
    let info = objects
        .iter()
        .filter(|info| clip(names.get_name(info)) == name)
        .min_by_key(|info| encode_key(info) != object_key);
    let Some((info, primitive)) = info.and_then(|info| Some((info, world.primitive(info.id)?))) else {
        return Value::Null;
    };
    let named =
        |id: ProcessId| encode_process(&NamedProcess { id, name: world.name(id).unwrap_or("ended".into()) });
    let waiters: Vec<_> = primitive.waiters().into_iter().map(|waiter| waiter.process()).collect();
    let statistics = world.statistics(info.id);
    let statistics = statistics.iter().flat_map(|section| section.measures()).map(|measure| {
        let name = measure.parts[1..].join(" ");
        json!({ "name": clip(name.trim()), "value": measure.value, "headline": measure.headline })
    });
    json!({
        "object": encode_object(names, info),
        "status": encode_status(world, info),
        "fields": encode_fields(world, Subject::Object(info.id)),
        "chart": history.levels.tracks.get(&info.id).map(|track| pictures::chart(world, names, track, whole)),
        "holders": page.rows(&primitive.holders(), |holder| {
            json!({ "process": named(holder.process), "units": holder.units, "server": holder.server })
        }),
        "waiters": page.cut(&waiters, |shown| world.process_infos(shown).iter().map(|info| lists::process_row(world, names, info)).collect()),
        "members": page.rows(&primitive.members(), |&(since, member)| {
            json!({ "since": since, "process": member.map(named) })
        }),
        "statistics": statistics.collect::<Value>(),
        "events": latest_events(history, |event| event.object.as_ref().is_some_and(|own| own.id == info.id)),
    })
}

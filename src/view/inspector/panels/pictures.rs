//! The data behind the charts and the flow picture.

use std::fmt::Write;

use serde_json::{Value, json};

use super::encode::{clip, encode_object, encode_status};
use crate::{
    Role, World,
    trace::ObjectNames,
    view::inspector::{
        history::{History, Line, Node, NodeRole, Track},
        protocol::Page,
    },
};

pub(super) fn charts(
    world: &World,
    history: &History,
    names: &ObjectNames,
    page: &Page,
    whole: bool,
) -> Value {
    let mut tracks: Vec<_> = history.levels.tracks.values().collect();
    tracks.retain(|track| world.primitive(track.object.id).is_some());
    tracks.sort_by_key(|track| (track.role == Role::Condition, track.object.id));
    page.filter(&mut tracks, |track, text| {
        write!(text, "{} {}", track.object.kind, names.get_name(&track.object))
    });
    page.rows(&tracks, |track| chart(world, names, track, whole))
}

pub(super) fn chart(world: &World, names: &ObjectNames, track: &Track, whole: bool) -> Value {
    let exact_since = track.lines.iter().filter_map(Line::exact_since).reduce(f64::max);
    let line = |line: &Line| {
        let points = if whole { json!(line.outline(world.now())) } else { json!(line.changes()) };
        json!({ "name": line.name, "value": line.latest().1, "points": points })
    };
    json!({
        "object": encode_object(names, &track.object),
        "from": exact_since.filter(|_| !whole),
        "to": world.now(),
        "lines": track.lines.iter().map(line).collect::<Value>(),
    })
}

pub(super) fn flow(world: &World, history: &History, names: &ObjectNames) -> Value {
    let flow = &history.flow;
    let encode_node = |node: &Node| {
        let role = match node.role {
            NodeRole::Start => "start".into(),
            NodeRole::End => "end".into(),
            NodeRole::Overflow => "objects".into(),
            NodeRole::Object(role) => format!("{role:?}").to_lowercase(),
        };
        json!({
            "name": clip(&node.name),
            "role": role,
            "kind": node.object.as_ref().map_or(&*role, |info| info.kind),
            "visits": node.visits,
            "object": node.object.as_ref().map(|info| encode_object(names, info)),
            "status": node.object.as_ref().map(|info| encode_status(world, info)),
        })
    };
    let mut moves: Vec<_> = flow.moves.iter().map(|(&(from, to), &count)| (from, to, count)).collect();
    moves.sort_unstable();
    json!({ "nodes": flow.nodes.iter().map(encode_node).collect::<Value>(), "moves": moves })
}

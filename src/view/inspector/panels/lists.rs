//! The paged, searchable lists.

use std::{collections::BTreeMap, fmt::Write};

use serde_json::{Value, json};

use super::{
    encode::{clip, encode_line, encode_named_object, encode_object, encode_process, encode_status},
    paging::write_process,
};
use crate::{
    CalendarEntry, Channel, EntryKind, ObjectInfo, ProcessInfo, Visibility, Wanted, World,
    trace::{EventFormatter, ObjectNames, TraceEvent},
    view::inspector::{
        history::{History, OutputLine},
        protocol::Page,
    },
};

/// How many holders are named beside each thing that a process waits for.
const HOLDERS_SHOWN: usize = 5;
/// How many things are listed that one process holds or waits for.
const THINGS_SHOWN: usize = 20;

pub(super) fn processes(world: &World, names: &ObjectNames, page: &Page) -> Value {
    let mut all = world.processes();
    page.filter(&mut all, |&id, text| {
        let (name, label) = (world.name(id), world.label(id));
        let [name, label] = [&name, &label].map(|name| name.as_deref().unwrap_or_default());
        write!(text, "{name} {id} {} {label}", world.state(id))
    });
    page.cut(&all, |shown| {
        world.process_infos(shown).iter().map(|info| process_row(world, names, info)).collect()
    })
}

pub(super) fn process_row(world: &World, names: &ObjectNames, info: &ProcessInfo) -> Value {
    let is_listed = |info: &ObjectInfo| {
        world
            .primitive(info.id)
            .is_some_and(|primitive| primitive.metadata().visibility == Visibility::Listed)
    };
    let want = |wanted: &Wanted| {
        json!({
            "want": wanted.want.to_string(),
            "object": is_listed(&wanted.object).then(|| encode_object(names, &wanted.object)),
            "branch": wanted.branch,
            "holders": wanted.holders.iter().take(HOLDERS_SHOWN).map(encode_process).collect::<Value>(),
            "more_holders": wanted.holders.len().saturating_sub(HOLDERS_SHOWN),
        })
    };
    let waiting = info.waiting.as_ref().map(|waiting| {
        json!({
            "since": waiting.since,
            "deadline": waiting.deadline,
            "wants": waiting.wants.iter().take(THINGS_SHOWN).map(want).collect::<Value>(),
            "more": waiting.wants.len().saturating_sub(THINGS_SHOWN),
        })
    });
    json!({
        "process": encode_process(&info.process),
        "state": info.state.to_string(),
        "due": info.schedule_time,
        "line": encode_line(info.line),
        "label": info.label.as_deref().map(clip),
        "background": info.background,
        "holds": info.holds.iter().take(THINGS_SHOWN).map(|held| encode_object(names, held)).collect::<Value>(),
        "more_holds": info.holds.len().saturating_sub(THINGS_SHOWN),
        "waiting": waiting,
    })
}

pub(super) fn objects(world: &World, names: &ObjectNames, page: &Page) -> Value {
    let mut all = world.objects();
    let mut kinds = BTreeMap::<_, usize>::new();
    all.iter().for_each(|info| *kinds.entry(info.kind).or_default() += 1);
    all.retain(|info| page.kind.is_empty() || info.kind == page.kind);
    page.filter(&mut all, |info, text| write!(text, "{} {}", info.kind, names.get_name(info)));
    let mut list = page.rows(
        &all,
        |info| json!({ "object": encode_object(names, info), "status": encode_status(world, info) }),
    );
    list["kinds"] = json!(kinds);
    list
}

pub(super) fn calendar(world: &World, page: &Page) -> Value {
    let kind = |entry: &CalendarEntry| match entry.kind {
        EntryKind::Start => "starts",
        EntryKind::Resume => "goes on",
        EntryKind::Timeout => "times out",
        EntryKind::WakeUp => "is woken",
        EntryKind::Action => "action",
    };
    let row = |entry: &CalendarEntry| {
        json!({
            "time": entry.time,
            "kind": kind(entry),
            "process": entry.process.as_ref().map(encode_process),
            "line": encode_line(entry.line),
            "background": entry.background,
        })
    };
    if page.search.is_empty() {
        // Only as much of the calendar is put in order as is shown.
        let mut list = page.rows(&world.calendar(page.range(world.calendar_len()).end), row);
        list["total"] = world.calendar_len().into();
        return list;
    }
    let mut all = world.calendar(world.calendar_len());
    page.filter(&mut all, |entry, text| {
        write_process(text, entry.process.as_ref())?;
        write!(text, "{} {}", kind(entry), entry.line)
    });
    page.rows(&all, row)
}

/// Lists events, the latest first.
pub(super) fn events<'a>(events: impl DoubleEndedIterator<Item = TraceEvent<'a>>, page: &Page) -> Value {
    let mut formatter = EventFormatter::default();
    let mut all: Vec<_> = events.rev().collect();
    page.filter(&mut all, |event, text| {
        let [predicate, suffix] = formatter.format_parts(event);
        write_process(text, event.process.as_ref())?;
        write!(text, "{predicate} {}{suffix}", event.object_name.map_or("", |name| name))
    });
    page.rows(&all, |event| {
        let [mut predicate, suffix] = formatter.format_parts(event);
        let link = event.get_listed_object().map(|(info, name)| encode_named_object(info, name));
        if let (None, Some(name)) = (&link, event.object_name) {
            predicate.extend([" ", name]);
        }
        json!({
            "time": event.time,
            "step": event.step,
            "process": event.process.as_ref().map(encode_process),
            "what": clip(&predicate),
            "object": link,
            "detail": clip(&suffix),
        })
    })
}

/// Lists the output, the latest line first.
pub(super) fn output(history: &History, page: &Page) -> Value {
    let channel = |line: &OutputLine| if line.channel == Channel::Error { "error" } else { "message" };
    let mut all: Vec<_> = history.output.lines.iter().rev().collect();
    page.filter(&mut all, |line, text| {
        write_process(text, line.process.as_ref())?;
        write!(text, "{} {}", channel(line), line.text)
    });
    page.rows(&all, |line| {
        json!({
            "time": line.time,
            "step": line.step,
            "process": line.process.as_ref().map(encode_process),
            "channel": channel(line),
            "text": line.text,
        })
    })
}

//! The wording of events, for every trace and view.

use std::fmt::Write;

use super::{
    buffer::{Buffer, format_float},
    event::{EventKind, Phase, TraceEvent, Units},
};
use crate::{
    format::escape_control_characters,
    kernel::{Happening, Leave, Payload, ProcessState},
};

/// Words an event as a sentence: its process, a predicate, its object, and a suffix.
#[derive(Default)]
pub(crate) struct EventFormatter {
    scratch: String,
}

impl EventFormatter {
    /// The word in the `event` column of the CSV trace, which is a data format.
    #[inline]
    pub(super) fn get_keyword(kind: EventKind) -> &'static str {
        match kind {
            EventKind::Created => "created",
            EventKind::Arrived => "arrived",
            EventKind::Entered(_) => "entered",
            EventKind::Holds(_) => "hold",
            EventKind::Scheduled(_) => "scheduled",
            EventKind::Passive => "passive",
            EventKind::Killed => "killed",
            EventKind::Ended => "ended",
            EventKind::Action(_) => "action",
            EventKind::Queued => "queued",
            EventKind::Granted => "granted",
            EventKind::Balked => "balked",
            EventKind::Left(_) => "left",
            EventKind::ServiceStarted(_) => "acquired",
            EventKind::ServiceEnded(_) => "released",
            EventKind::Preempted(_) => "evicted",
            EventKind::Put => "put",
            EventKind::Got => "got",
            EventKind::Changed => "changed",
            EventKind::Custom => "custom",
            EventKind::Message => "message",
            EventKind::Error => "error",
        }
    }

    /// The unescaped text that there is beyond the keyword, the process, the object, the units and a time.
    pub(super) fn format_detail<'a>(&'a mut self, event: &TraceEvent<'a>) -> &'a str {
        let scratch = &mut self.scratch;
        scratch.clear();
        match (&event.source.what, event.payload) {
            (Happening::Left(Leave::TimedOut), _) => return "timed out",
            (Happening::Left(Leave::Interrupted), _) => return "interrupted",
            (Happening::Left(Leave::Removed), _) => return "removed",
            (Happening::Left(Leave::Killed), _) => return "killed",
            (Happening::Left(_), _) => return "served elsewhere",
            (Happening::Output { text, .. }, _) => return text.strip_suffix('\n').unwrap_or(text),
            (Happening::Action { line }, _) => write!(scratch, "{line}").expect("a string accepts any text"),
            (Happening::Custom { verb, detail }, _) => {
                scratch.extend([*verb, if detail.is_empty() { "" } else { ": " }, detail]);
            }
            (_, Some(Payload::Item(id))) => {
                scratch.extend(["item ", id.format_into(&mut std::fmt::NumBuffer::new())]);
            }
            (_, Some(Payload::Amount(amount))) => {
                scratch.extend(["amount ", &format_float(amount, &mut zmij::Buffer::new())]);
            }
            (_, None) => {
                for (index, &(name, value)) in event.status.iter().enumerate() {
                    let separator = if index == 0 { "" } else { ", " };
                    scratch.extend([separator, name, " ", &format_float(value, &mut zmij::Buffer::new())]);
                }
            }
        }
        scratch
    }

    /// The predicate and the suffix as strings, for a view that shows the process and the object as links.
    pub fn format_parts(&mut self, event: &TraceEvent<'_>) -> [String; 2] {
        let [mut predicate, mut suffix] = [Buffer::default(), Buffer::default()];
        self.write_predicate(&mut predicate, event);
        self.write_suffix(&mut suffix, event);
        [predicate, suffix].map(|part| String::from_utf8_lossy(&part.bytes).into_owned())
    }

    /// Writes the words between the process and the object. They include the subject if there is no process.
    #[inline(always)]
    pub(super) fn write_predicate(&mut self, out: &mut Buffer, event: &TraceEvent<'_>) {
        if event.process.is_none() && !matches!(event.kind, EventKind::Action(_)) {
            out.write_text("the model ");
        }
        match event.kind {
            EventKind::Created => out.write_text("is created"),
            EventKind::Arrived => out.write_text("arrives from"),
            EventKind::Entered(Phase::Running) => out.write_text("runs"),
            EventKind::Entered(Phase::Scheduled) => out.write_text("is scheduled"),
            EventKind::Entered(Phase::Working) => out.write_text("is in service"),
            EventKind::Entered(Phase::Waiting(reason)) => {
                out.write_text("is ").write_text(&ProcessState::Blocked(reason).to_string())
            }
            EventKind::Holds(until) => out.write_text("holds until ").write_time(until, ""),
            EventKind::Scheduled(time) => out.write_text("is scheduled for ").write_time(time, ""),
            EventKind::Passive | EventKind::Entered(Phase::Passive) => out.write_text("is passive"),
            EventKind::Ended | EventKind::Entered(Phase::Ended) => out.write_text("ends"),
            EventKind::Killed => out.write_text("is killed"),
            EventKind::Action(_) => {
                out.write_text("an action runs (").write_text(self.format_detail(event)).write_text(")")
            }
            EventKind::Queued => out.write_text("queues for"),
            EventKind::Granted => out.write_text("ends its wait for"),
            EventKind::Balked => out.write_text("balks at"),
            EventKind::Left(_) => out.write_text("leaves"),
            EventKind::ServiceStarted(_) => out.write_text("acquires"),
            EventKind::ServiceEnded(_) => out.write_text("releases"),
            EventKind::Preempted(_) => out.write_text("is evicted from"),
            EventKind::Put => write_payload(out.write_text("puts "), event.payload).write_text("into"),
            EventKind::Got => write_payload(out.write_text("gets "), event.payload).write_text("from"),
            EventKind::Changed => out.write_text("changes"),
            EventKind::Custom => out.write_text(&escape_control_characters(get_custom_parts(event).0)),
            EventKind::Message => out.write_text("says"),
            EventKind::Error => out.write_text("warns"),
        };
    }

    /// Writes what follows the object, with its leading space or colon.
    #[inline(always)]
    pub(super) fn write_suffix(&mut self, out: &mut Buffer, event: &TraceEvent<'_>) {
        let detail = match event.kind {
            EventKind::ServiceStarted(units)
            | EventKind::ServiceEnded(units)
            | EventKind::Preempted(units) => {
                return write_units(out, units);
            }
            EventKind::Left(_) | EventKind::Message | EventKind::Error => self.format_detail(event),
            EventKind::Changed if !event.status.is_empty() => self.format_detail(event),
            EventKind::Custom
                if let (_, detail) = get_custom_parts(event)
                    && !detail.is_empty() =>
            {
                detail
            }
            _ => return,
        };
        out.write_text(": ").write_text(&escape_control_characters(detail));
    }
}

/// The verb and the detail of a primitive's own event.
pub(super) fn get_custom_parts<'a>(event: &TraceEvent<'a>) -> (&'static str, &'a str) {
    match &event.source.what {
        Happening::Custom { verb, detail } => (verb, detail),
        _ => ("", ""),
    }
}

fn write_payload(out: &mut Buffer, payload: Option<Payload>) -> &mut Buffer {
    match payload {
        Some(Payload::Item(id)) => out.write_text("item ").write_integer(id).write_text(" "),
        Some(Payload::Amount(amount)) => {
            out.write_text(&format_float(amount, &mut zmij::Buffer::new())).write_text(" ")
        }
        None => out,
    }
}

#[inline(always)]
fn write_units(out: &mut Buffer, Units { server, count }: Units) {
    let Some(server) = server else { return };
    out.write_text(" (server ").write_integer(server as u64);
    if count != 1 {
        out.write_text(", ").write_integer(count as u64).write_text(" units");
    }
    out.write_text(")");
}

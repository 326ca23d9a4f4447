//! Events as rows of CSV.

use super::{
    buffer::{Buffer, format_float},
    event::{EventKind, TraceEvent},
    formatter::EventFormatter,
};
use crate::format::escape_csv_formula;

pub(super) const HEADER: &str = "time,step,event,process,name,resource,kind,server,units,detail\n";

pub(super) fn write_row(out: &mut Buffer, event: &TraceEvent<'_>, formatter: &mut EventFormatter) {
    let digits = &mut zmij::Buffer::new();
    match digits.format(event.time) {
        time if event.time < 1e15 => out.write_text(time),
        time => out.write_text(&time.replace('+', "")),
    };
    out.write_text(",")
        .write_integer(event.step)
        .write_text(",")
        .write_text(EventFormatter::get_keyword(event.kind))
        .write_text(",");
    match &event.process {
        Some(process) => {
            write_cell(out.write_integer(process.id.number()).write_text(","), &process.name).write_text(",")
        }
        None => out.write_text(",,"),
    };
    match event.object.as_ref().zip(event.object_name) {
        Some((object, name)) => {
            write_cell(write_cell(out, name).write_text(","), object.kind).write_text(",")
        }
        None => out.write_text(",,"),
    };
    match event.kind {
        EventKind::ServiceStarted(units) | EventKind::ServiceEnded(units) | EventKind::Preempted(units) => {
            if let Some(server) = units.server {
                out.write_integer(server as u64);
            }
            out.write_text(",").write_integer(units.count as u64).write_text(",")
        }
        EventKind::Holds(time) | EventKind::Scheduled(time) => {
            out.write_text(",,").write_text(&format_float(time, digits))
        }
        EventKind::Created | EventKind::Arrived | EventKind::Queued | EventKind::Ended => {
            out.write_text(",,")
        }
        _ => write_cell(out.write_text(",,"), formatter.format_detail(event)),
    }
    .write_text("\n");
}

/// A `csv::Writer` would scan the numbers for commas too, and take longer than all the rest of a step.
fn write_cell<'a>(out: &'a mut Buffer, text: &str) -> &'a mut Buffer {
    let text = escape_csv_formula(text);
    if text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\r' | b'\n')) {
        out.write_text("\"").write_text(&text.replace('"', "\"\"")).write_text("\"")
    } else {
        out.write_text(&text)
    }
}

//! Events as lines of text.

use super::{buffer::Buffer, event::TraceEvent, formatter::EventFormatter};
use crate::format::escape_control_characters;

/// The width of the column of times, in spaces.
const MARGIN: &str = "            ";

pub(super) fn write_line(out: &mut Buffer, event: &TraceEvent<'_>, formatter: &mut EventFormatter) {
    out.write_time(event.time, MARGIN).write_text("  ");
    if let Some(process) = &event.process {
        out.write_text(&escape_control_characters(&process.name))
            .write_text(" #")
            .write_integer(process.id.number())
            .write_text(" ");
    }
    formatter.write_predicate(out, event);
    if let Some(name) = event.object_name {
        out.write_text(" ").write_text(&escape_control_characters(name));
    }
    formatter.write_suffix(out, event);
    out.write_text("\n");
}

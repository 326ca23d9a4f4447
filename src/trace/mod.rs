//! One run as a stream of model-level events, its wording, and the observers that write it to a file.

mod buffer;
mod chrome;
mod csv;
mod event;
mod formatter;
mod names;
mod servers;
mod status;
mod stream;
mod text;
mod writer;

pub(crate) use event::{EventKind, Phase, StoredEvent, TraceEvent};
pub(crate) use formatter::EventFormatter;
pub(crate) use names::ObjectNames;
pub(crate) use status::read_status;
pub(crate) use stream::EventStream;
pub use writer::Trace;

//! The JSON forms of processes, objects and text that all panels share.

use serde_json::{Value, json};

use crate::{
    NamedProcess, ObjectInfo, SourceLine, World,
    trace::{ObjectNames, read_status},
    view::inspector::fields::Subject,
};

/// The most bytes of one name, field or notice that the page gets.
const MAX_TEXT: usize = 2000;

pub(in crate::view::inspector) fn clip(text: &str) -> String {
    let fits = text.floor_char_boundary(MAX_TEXT);
    format!("{}{}", &text[..fits], if fits < text.len() { "…" } else { "" })
}

pub(super) fn encode_process(process: &NamedProcess) -> Value {
    json!({ "number": process.id.number(), "name": clip(&process.name) })
}

/// Identifies an object until the model is rebuilt.
pub(super) fn encode_key(object: &ObjectInfo) -> String {
    format!("{:?}", object.id)
}

pub(super) fn encode_object(names: &ObjectNames, object: &ObjectInfo) -> Value {
    encode_named_object(object, names.get_name(object))
}

pub(super) fn encode_named_object(object: &ObjectInfo, name: &str) -> Value {
    json!({ "name": clip(name), "kind": object.kind, "key": encode_key(object) })
}

pub(super) fn encode_status(world: &World, object: &ObjectInfo) -> Value {
    json!(read_status(world, object.id))
}

pub(super) fn encode_line(line: SourceLine) -> String {
    format!("{}:{}", line.file(), line.line())
}

pub(super) fn encode_fields(world: &World, subject: Subject) -> Value {
    subject.fields(world).iter().map(|(name, value)| json!([clip(name), clip(value)])).collect()
}

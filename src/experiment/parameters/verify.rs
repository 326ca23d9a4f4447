//! Checks that deserialization used all of a value and reset nothing.
//!
//! Serde drops unknown keys and fills in defaults without a report, and under `flatten`, `tag` and `untagged` no
//! deserializer sees that happen. So each check deserializes a modified input and compares the results.

use super::error::ValueError;
use super::number::{self, NumberError};
use super::path::find_name;
use super::value::Value;

/// One node of the input.
pub(super) struct Node<'a> {
    pub(super) input: &'a Value,
    /// The parameter at this position before the assignment and after it, if it exists.
    pub(super) before: Option<&'a Value>,
    pub(super) after: Option<&'a Value>,
    /// Deserializes with another input at this position. Returns whether the parameters are the same as with
    /// `input`, or `None` if that fails.
    pub(super) is_equivalent: &'a dyn Fn(Value) -> Option<bool>,
}

impl Node<'_> {
    /// Whether this input has no effect. A type that reads it cannot take both probes for the same value.
    pub(super) fn is_ignored(&self) -> bool {
        [true, false].into_iter().all(|probe| (self.is_equivalent)(Value::Bool(probe)) == Some(true))
    }

    pub(super) fn verify(&self) -> Result<(), ValueError> {
        match (self.input, self.after.map(Value::unwrap_inner)) {
            (Value::Some(input), _) => {
                let is_equivalent = &|probe| (self.is_equivalent)(Value::Some(Box::new(probe)));
                Node { input, is_equivalent, ..*self }.verify()
            }
            (Value::List(items), Some(Value::Map(fields))) if items.len() < fields.len() => {
                Err(ValueError::ResetField(fields[items.len()].0.to_string()))
            }
            (Value::List(items), _) => self.verify_items(items),
            (Value::Map(entries), _) => self.verify_entries(entries),
            // `#[serde(other)]` takes any name for its variant.
            (Value::Token(name) | Value::String(name), Some(Value::String(variant)))
                if find_name(&[variant], name).is_none()
                    && (self.is_equivalent)(Value::String("\0".to_owned())) == Some(true) =>
            {
                Err(ValueError::CatchAllVariant { name: name.clone(), variant: variant.clone() })
            }
            // An `f32` takes any number, and rounds one outside its range to 0 or infinity.
            (input, Some(&Value::F32(after))) if after == 0.0 || after.is_infinite() => {
                match number::parse_float(&input.to_string()) {
                    Ok(value) if value != f64::from(after) => Err(NumberError::Range("f32").into()),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn verify_items(&self, items: &[Value]) -> Result<(), ValueError> {
        items.iter().enumerate().try_for_each(|(index, input)| {
            let is_equivalent = &|probe| {
                let mut items = items.to_vec();
                items[index] = probe;
                (self.is_equivalent)(Value::List(items))
            };
            let (before, after) = (get_item(self.before, index), get_item(self.after, index));
            Node { input, before, after, is_equivalent }.verify().map_err(|cause| cause.nest(index))
        })
    }

    fn verify_entries(&self, entries: &[(Value, Value)]) -> Result<(), ValueError> {
        let (before, after) = (Fields::new(self.before), Fields::new(self.after));
        // Of two spellings of one key, the last wins.
        if entries.len() > after.names.len()
            && (self.is_equivalent)(Value::Map(entries.iter().rev().cloned().collect())) == Some(false)
        {
            return Err(ValueError::EquivalentKeys);
        }
        let mut omitted = after.names.clone();
        for (index, (key, input)) in entries.iter().enumerate() {
            let is_equivalent = &|probe| {
                let mut entries = entries.to_vec();
                entries[index].1 = probe;
                (self.is_equivalent)(Value::Map(entries))
            };
            let key = key.to_string();
            let field = after.find_name(&key);
            let name = field.unwrap_or(&key);
            let node = Node { input, before: before.get(name), after: after.get(name), is_equivalent };
            // An entry that arrived as it was written needs no probe.
            if node.after.is_none_or(|after| after.to_string() != input.to_string()) && node.is_ignored() {
                return Err(match field {
                    Some(_) => ValueError::Ignored.nest(key),
                    None => ValueError::UnknownField { name: key, fields: after.names.clone() },
                });
            }
            node.verify().map_err(|cause| cause.nest(name))?;
            omitted.retain(|other| other != name);
        }
        for name in omitted {
            // The probe fails if the field was given under an alias.
            if let Some(previous) = before.get(&name).filter(|&previous| Some(previous) != after.get(&name)) {
                let completed = [entries, &[(Value::String(name.clone()), previous.clone())]].concat();
                if (self.is_equivalent)(Value::Map(completed)) == Some(false) {
                    return Err(ValueError::ResetField(name));
                }
            }
        }
        Ok(())
    }
}

fn get_item(list: Option<&Value>, index: usize) -> Option<&Value> {
    if let Value::List(items) = list?.unwrap_inner() { items.get(index) } else { None }
}

/// The entries of a struct or a map by the text of their keys; none for any other value.
struct Fields<'a> {
    names: Vec<String>,
    entries: &'a [(Value, Value)],
}

impl<'a> Fields<'a> {
    fn new(value: Option<&'a Value>) -> Self {
        let entries =
            if let Some(Value::Map(entries)) = value.map(Value::unwrap_inner) { &entries[..] } else { &[] };
        Self { names: entries.iter().map(|(key, _)| key.to_string()).collect(), entries }
    }

    fn find_name(&self, key: &str) -> Option<&str> {
        find_name(&self.names.iter().map(String::as_str).collect::<Vec<_>>(), key)
    }

    fn get(&self, name: &str) -> Option<&'a Value> {
        self.names.iter().position(|other| other == name).map(|index| &self.entries[index].1)
    }
}

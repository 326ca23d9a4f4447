//! A parameter struct as a tree, and the text of its values. Shard headers store that text.

use std::cmp::Ordering;
use std::fmt;

use crate::experiment::Parameter;

/// The name of parameters that are one bare value and no struct.
pub(super) const ROOT_NAME: &str = "value";

/// A value of serde's data model. The order of the variants sorts the keys of a map.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) enum Value {
    Bool(bool),
    Integer(i128),
    /// An integer above `i128::MAX`.
    LargeInteger(u128),
    F32(f32),
    F64(f64),
    Char(char),
    /// Also a variant without data.
    String(String),
    Unit,
    None,
    Some(Box<Value>),
    Newtype(Box<Value>),
    List(Vec<Value>),
    /// Also a struct, or a variant with its data. The entries keep their order, which an `IndexMap` needs.
    Map(Vec<(Value, Value)>),
    /// A field that `skip_serializing_if` left out. It can be set, but has no text.
    Skipped,
    /// Unquoted input, whose meaning depends on the type that reads it.
    Token(String),
}

impl Value {
    /// Returns the value inside any `Some` and newtype.
    pub(super) fn unwrap_inner(&self) -> &Self {
        match self {
            Self::Some(inner) | Self::Newtype(inner) => inner.unwrap_inner(),
            _ => self,
        }
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Self::String(text) | Self::Token(text) = self { Some(text) } else { None }
    }

    pub(super) fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }

    /// Calls `visit` on this value and then on every value and key below it.
    pub(super) fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::Some(inner) | Self::Newtype(inner) => inner.visit_mut(visit),
            Self::List(items) => items.iter_mut().for_each(|item| item.visit_mut(visit)),
            Self::Map(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|node| node.visit_mut(visit));
            }
            _ => {}
        }
    }

    /// Lists the values of the tree under their dotted names, sorted by key. A list is one value.
    pub(super) fn list_leaves(&self) -> Vec<Parameter> {
        let mut leaves = Vec::new();
        self.collect_leaves(String::new(), &mut leaves);
        leaves
    }

    fn collect_leaves(&self, name: String, leaves: &mut Vec<Parameter>) {
        let node = self.unwrap_inner();
        let entries = if let Self::Map(entries) = node { sort_entries(entries) } else { Vec::new() };
        for (key, value) in &entries {
            value.collect_leaves(
                if name.is_empty() { key.to_string() } else { format!("{name}.{key}") },
                leaves,
            );
        }
        if entries.is_empty() && !(name.is_empty() && matches!(node, Self::Unit | Self::Map(_))) {
            let name = if name.is_empty() { ROOT_NAME.to_owned() } else { name };
            leaves.push(Parameter { name, value: node.to_string() });
        }
    }

    fn format_nested(&self) -> String {
        match self {
            Self::String(text) if text.is_empty() || text.contains([',', ':', '"']) => format!("{text:?}"),
            _ => self.to_string(),
        }
    }
}

fn sort_entries(entries: &[(Value, Value)]) -> Vec<&(Value, Value)> {
    let mut entries: Vec<_> = entries.iter().filter(|(_, value)| *value != Value::Skipped).collect();
    entries.sort_by(|(left, _), (right, _)| left.compare(right));
    entries
}

/// The canonical text. Different numbers never have the same one.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut write_float = |text: String| f.write_str(text.strip_suffix(".0").unwrap_or(&text));
        match self {
            Self::F32(value) => write_float(format!("{value:?}")),
            Self::F64(value) => write_float(format!("{value:?}")),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::LargeInteger(value) => value.fmt(f),
            Self::Char(value) => value.fmt(f),
            Self::String(text) | Self::Token(text) => text.fmt(f),
            Self::Unit | Self::None | Self::Skipped => f.write_str("none"),
            Self::Some(inner) | Self::Newtype(inner) => inner.fmt(f),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::format_nested).collect::<Vec<_>>().join(", "))
            }
            Self::Map(entries) => {
                let entries = sort_entries(entries)
                    .into_iter()
                    .map(|(key, value)| format!("{}: {}", key.format_nested(), value.format_nested()));
                write!(f, "{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

//! Finds a parameter by name: `costs.wage`, `Costs.per-minute`, `rates[2]`, `weights["a.b"]`.

use super::value::{ROOT_NAME, Value};
use crate::experiment::Error;

/// The position of a parameter in the tree: the text of each key or index on the way to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Path(Vec<String>);

/// The spelling under which `Queue-Limit` and `queue_limit` are the same.
fn normalize_name(name: &str) -> String {
    name.to_lowercase().replace(['-', ' '], "_")
}

/// Finds the field or variant that is `name`, or else the only one that differs just in case and separators.
pub(super) fn find_name<'a>(names: &[&'a str], name: &str) -> Option<&'a str> {
    let keep_letters = |name: &str| normalize_name(name).replace('_', "");
    names.iter().copied().find(|&candidate| candidate == name).or_else(|| {
        let mut similar =
            names.iter().copied().filter(|candidate| keep_letters(candidate) == keep_letters(name));
        similar.next().filter(|_| similar.next().is_none())
    })
}

impl Path {
    /// Finds the only parameter that `name` can mean. An exact spelling comes first: `s` and `S` can both exist.
    pub(super) fn resolve(tree: &Value, name: &str) -> Result<Self, Error> {
        let name = name.trim();
        let is_bare = !matches!(tree.unwrap_inner(), Value::Map(_) | Value::Unit);
        let suffix = match name.split_at_checked(ROOT_NAME.len()) {
            Some((root, rest)) if is_bare && root.eq_ignore_ascii_case(ROOT_NAME) => rest.to_owned(),
            _ => format!(".{name}"),
        };
        let mut paths = collect_matches(tree, &suffix, str::to_owned);
        if paths.is_empty() {
            paths = collect_matches(tree, &normalize_name(&suffix), normalize_name);
        }
        if paths.len() > 1 {
            let names: Vec<String> =
                paths.iter().map(|path| format!("[\"{}\"]", path.0.join("\"][\""))).collect();
            return Err(Error::Setting(format!(
                "the parameter name `{name}` is ambiguous: write {}",
                names.join(" or ")
            )));
        }
        paths.pop().ok_or_else(|| {
            Error::unknown("parameter", name, tree.list_leaves().iter().map(|leaf| leaf.name.as_str()))
        })
    }

    /// Splits the name of a parameter that is in no tree yet.
    pub(super) fn guess(name: &str) -> Self {
        Self(normalize_name(name.trim()).replace(']', "").split(['.', '[']).map(str::to_owned).collect())
    }

    /// Whether `other` is this parameter or a part of it.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }

    /// Returns the name as the model spells it.
    pub(crate) fn to_name(&self) -> String {
        if self.0.is_empty() { ROOT_NAME.to_owned() } else { self.0.join(".") }
    }

    pub(super) fn find_node<'a>(&self, tree: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(tree, |node, key| find_child(node, key))
    }
}

fn find_child<'a>(node: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    match node {
        Value::Some(inner) | Value::Newtype(inner) => find_child(inner, name),
        Value::List(items) => items.get_mut(name.parse::<usize>().ok()?),
        Value::Map(entries) => {
            entries.iter_mut().find(|(key, _)| key.to_string() == name).map(|(_, value)| value)
        }
        _ => None,
    }
}

/// Lists the paths below `node` that `suffix` spells. Keys are matched whole, so they can contain dots.
fn collect_matches(node: &Value, suffix: &str, normalize: fn(&str) -> String) -> Vec<Path> {
    if suffix.is_empty() {
        return vec![Path::default()];
    }
    let children: Vec<(String, &Value)> = match node.unwrap_inner() {
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.to_string(), value)).collect(),
        Value::List(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    let mut paths = Vec::new();
    for (key, child) in children {
        let spelling = normalize(&key);
        for (open, close) in
            [(".", ""), (".\"", "\""), ("[", "]"), ("[\"", "\"]"), ("['", "']"), (".[", "]"), (".[\"", "\"]")]
        {
            let rest = [open, &spelling, close].into_iter().try_fold(suffix, str::strip_prefix);
            for mut path in rest.map(|rest| collect_matches(child, rest, normalize)).unwrap_or_default() {
                path.0.insert(0, key.clone());
                paths.push(path);
            }
        }
    }
    paths
}

//! Conditions that pause a run. They go by names and numbers, which a rebuilt model has too.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::http::HttpError;
use crate::{
    NamedProcess, ObjectId, World,
    trace::{EventKind, ObjectNames, Phase, TraceEvent, read_status},
};

const MAX_BREAKPOINTS: usize = 32;

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Condition {
    /// A process runs: `customer`, `#12` or `customer #12`.
    Runs(String),
    /// A value of an object's status rises above a limit.
    Passes { object: String, value: String, limit: f64 },
}

struct Breakpoint {
    id: u64,
    condition: Condition,
    hits: u64,
    /// Whether the model had something of that name when the breakpoint was set.
    known: bool,
    /// The objects that are above the limit, and so must fall before they can pass it again.
    above: HashSet<ObjectId>,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    all: Vec<Breakpoint>,
    made: u64,
    /// The first one that was hit since this was last taken, and why.
    hit: Option<(u64, String)>,
}

fn is_called(name: &str, typed: &str) -> bool {
    name.trim().eq_ignore_ascii_case(typed.trim())
}

fn means(typed: &str, process: &NamedProcess) -> bool {
    let (name, number) = typed.rsplit_once('#').unwrap_or(("", typed));
    is_called(&process.name, typed)
        || number.trim().parse() == Ok(process.id.number())
            && (name.trim().is_empty() || is_called(&process.name, name))
}

fn read(world: &World, object: ObjectId, value: &str) -> Option<f64> {
    read_status(world, object).into_iter().find(|own| own.0 == value).map(|own| own.1)
}

impl Breakpoints {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn add(
        &mut self,
        world: &World,
        names: &ObjectNames,
        condition: Condition,
    ) -> Result<(), HttpError> {
        let refuse = |why| Err(HttpError::Impossible(why));
        if self.all.iter().any(|breakpoint| breakpoint.condition == condition) {
            return Ok(());
        }
        if self.all.len() == MAX_BREAKPOINTS {
            return refuse(format!("There can be at most {MAX_BREAKPOINTS} breakpoints."));
        }
        let (Condition::Runs(name) | Condition::Passes { object: name, .. }) = &condition;
        if name.trim().is_empty() {
            return refuse("A breakpoint needs a name or a number.".into());
        }
        let mut above = HashSet::new();
        let known = match &condition {
            Condition::Runs(typed) => {
                let named = |id| Some(NamedProcess { id, name: world.name(id)? });
                world.processes().into_iter().filter_map(named).any(|process| means(typed, &process))
            }
            Condition::Passes { object, value, limit } => {
                let mut objects = world.objects();
                objects
                    .retain(|info| is_called(&info.name, object) || is_called(names.get_name(info), object));
                let values: Vec<_> =
                    objects.iter().filter_map(|info| Some((info.id, read(world, info.id, value)?))).collect();
                if let (Some(object), []) = (objects.first(), &values[..]) {
                    return refuse(format!("The {object} has no value called \"{value}\"."));
                }
                above.extend(values.iter().filter(|own| own.1 > *limit).map(|own| own.0));
                !objects.is_empty()
            }
        };
        self.made += 1;
        self.all.push(Breakpoint { id: self.made, condition, hits: 0, known, above });
        Ok(())
    }

    pub(super) fn remove(&mut self, id: u64) {
        self.all.retain(|breakpoint| breakpoint.id != id);
    }

    /// Forgets the objects of a simulation that is being replaced.
    pub(super) fn rewind(&mut self) {
        self.all.iter_mut().for_each(|breakpoint| breakpoint.above.clear());
    }

    #[inline]
    pub(super) fn watch(&mut self, world: &World, event: &TraceEvent<'_>) {
        for Breakpoint { id, condition, known, above, .. } in &mut self.all {
            let why = match (&*condition, &event.process, event.get_listed_object()) {
                (Condition::Runs(typed), Some(process), _)
                    if event.kind == EventKind::Entered(Phase::Running) && means(typed, process) =>
                {
                    format!("{process} ran")
                }
                (Condition::Passes { object, value, limit }, _, Some((info, name)))
                    if is_called(&info.name, object) || is_called(name, object) =>
                {
                    let Some(now) = read(world, info.id, value).filter(|now| now > limit) else {
                        above.remove(&info.id);
                        continue;
                    };
                    if !above.insert(info.id) {
                        continue;
                    }
                    format!("the {value} of {} \"{name}\" passed {limit} and is {now}", info.kind)
                }
                _ => continue,
            };
            *known = true;
            self.hit.get_or_insert((*id, why));
        }
    }

    pub(super) fn ignore_hit(&mut self) {
        self.hit = None;
    }

    /// Why the run should pause, if it should.
    pub(super) fn take_hit(&mut self) -> Option<String> {
        let (id, why) = self.hit.take()?;
        self.all
            .iter_mut()
            .filter(|breakpoint| breakpoint.id == id)
            .for_each(|breakpoint| breakpoint.hits += 1);
        Some(why)
    }

    pub(super) fn to_json(&self) -> Value {
        let describe = |Breakpoint { id, condition, hits, known, .. }: &Breakpoint| {
            let text = match condition {
                Condition::Runs(typed) => format!("{typed} runs"),
                Condition::Passes { object, value, limit } => format!("{object}: {value} passes {limit}"),
            };
            json!({ "id": id, "text": text, "hits": hits, "known": known })
        };
        self.all.iter().map(describe).collect()
    }
}

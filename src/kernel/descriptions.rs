//! Plain descriptions of objects and waits, as errors and listings give them.

use std::{fmt, panic::Location, sync::Arc};

use super::{Name, NamedProcess, ObjectId, ProcessId, ProcessState, Want};

/// A place in the model's source code.
pub type SourceLine = &'static Location<'static>;

/// An object as listings, traces and reports name it.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectInfo {
    /// Its id.
    pub id: ObjectId,
    /// Its name.
    pub name: Name,
    /// Its [kind](super::Primitive::kind).
    pub kind: &'static str,
}

impl fmt::Display for ObjectInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} \"{}\"", self.kind, self.name)
    }
}

/// A process that stands in a queue.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Waiting {
    /// Who waits.
    pub process: NamedProcess,
    /// In what state.
    pub state: ProcessState,
    /// Since when.
    pub since: f64,
    /// When it will give up.
    pub deadline: Option<f64>,
    /// Where in the model it waits.
    pub line: SourceLine,
    /// What it waits for: more than one thing in a joint claim or a first-of-several.
    pub wants: Vec<Wanted>,
}

/// One thing that a process waits for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Wanted {
    /// The object whose queue it stands in.
    pub object: ObjectInfo,
    /// What it asks of that object.
    pub want: Want,
    /// Who holds the object.
    pub holders: Arc<[NamedProcess]>,
    /// Things with the same branch are claimed together; different branches are alternatives.
    pub branch: u32,
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 5;
        write!(f, "{} waits since time {} for ", self.process, self.since)?;
        for (index, Wanted { object, want, holders, branch }) in self.wants.iter().enumerate() {
            if let Some(previous) = index.checked_sub(1) {
                f.write_str(if self.wants[previous].branch == *branch { ", and " } else { ", or " })?;
            }
            if let Want::End(_) = want {
                write!(f, "{want}")?;
                continue;
            }
            write!(f, "{want} at {object}")?;
            for (index, holder) in holders.iter().take(SHOWN).enumerate() {
                write!(f, "{}{holder}", if index == 0 { ", held by " } else { ", " })?;
            }
            if holders.len() > SHOWN {
                write!(f, " and {} more", holders.len() - SHOWN)?;
            }
        }
        write!(f, " ({})", self.line)
    }
}

/// Processes that no timeout, outside holder or scheduled change of capacity can free.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Deadlock {
    /// When it was found.
    pub time: f64,
    /// Each waits for something that the next one holds, and the last for the first.
    pub cycle: Vec<Waiting>,
    /// Every holder that is stuck, in the cycle or behind it.
    pub stuck: Vec<ProcessId>,
}

impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "deadlock at time {}:", self.time)?;
        self.cycle.iter().try_for_each(|waiting| write!(f, "\n  {waiting}"))
    }
}

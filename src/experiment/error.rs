//! What can keep a study from running, or its shards from merging.

use std::io;
use std::path::{Path, PathBuf};

use crate::experiment::shard::version::VERSION;
use crate::format::{FileError, format_ranges};

/// Why a study could not be set up, run, stored or merged.
///
/// A replication that fails is not an error of the study: see
/// [`Results::failures`](super::Results::failures).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No parameter, scenario or measure has this name.
    #[error("there is no {kind} `{name}`; {hint}")]
    Unknown {
        /// "parameter", "scenario" or "measure".
        kind: &'static str,
        /// The name as it was given.
        name: String,
        /// The nearest name, or the names that exist.
        hint: String,
    },
    /// Two scenarios or measures share a name.
    #[error("there are two {kind}s called `{name}`")]
    Duplicate {
        /// "scenario" or "measure".
        kind: &'static str,
        /// The name.
        name: String,
    },
    /// A parameter cannot take a value.
    #[error("`{name}` cannot be `{value}`: {cause}")]
    Value {
        /// The parameter.
        name: String,
        /// The value as it was given.
        value: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The parameter struct does not go through serde unchanged.
    #[error("the parameters cannot be read or set by name: {0}")]
    Parameters(String),
    /// A setting is out of range, or contradicts another.
    #[error("{0}")]
    Setting(String),
    /// A file or folder could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A shard file cannot be used.
    #[error("{} {fault}", path.display())]
    Shard {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        fault: ShardFault,
    },
    /// A folder holds no shard file.
    #[error("{} holds no shard files", .0.display())]
    NoShards(PathBuf),
    /// Some shards have not been written.
    #[error("{} lacks {} of {count} shards: {}", folder.display(), missing.len(), format_ranges(missing))]
    MissingShards {
        /// The folder.
        folder: PathBuf,
        /// The indices of the missing shards, ascending.
        missing: Vec<u32>,
        /// How many shards the study has.
        count: u32,
    },
    /// The run was stopped before it had anything to keep.
    #[error("interrupted")]
    Interrupted,
    /// The system refused to start the worker threads.
    #[error("cannot start the worker threads: {0}")]
    Threads(String),
}

/// What is wrong with a shard file.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShardFault {
    /// The file ends before its closing line.
    #[error("is truncated; run its shard again")]
    Truncated,
    /// The file is not what was written.
    #[error("is damaged ({0}); run its shard again")]
    Damaged(String),
    /// The file has a format version that this library does not read.
    #[error("has format version {0}, but this program reads versions 1 to {version}", version = VERSION)]
    Version(u64),
    /// The file comes from another build of the model.
    #[error("comes from another build of the model than {0}")]
    Build(String),
    /// Replication 0 gave other results when the file was written, so an input of the model has changed.
    #[error(
        "has other results for replication 0 of `{scenario}` than {reference}: a file or another input \
         that the model reads has changed, or the model depends on more than its seed"
    )]
    Inputs {
        /// The first scenario that differs.
        scenario: String,
        /// What it was compared with: another file, or this run.
        reference: String,
    },
    /// The file belongs to another study.
    #[error("has {found}, but {reference} has {expected}")]
    Foreign {
        /// The setting in this file, such as "seed 2".
        found: String,
        /// What it was compared with: another file, or this run.
        reference: String,
        /// The setting there.
        expected: String,
    },
}

impl From<FileError> for Error {
    fn from(FileError { path, cause }: FileError) -> Self {
        Self::File { path, cause }
    }
}

impl Error {
    pub(crate) fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const MAX_HINT_NAMES: usize = 12;
        let known: Vec<&str> = known.into_iter().collect();
        let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
        let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let hint = match nearest {
            None => "there are none".to_owned(),
            Some(nearest) if likeness(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
            Some(_) if known.len() > MAX_HINT_NAMES => {
                format!(
                    "there are `{}` and {} more",
                    known[..MAX_HINT_NAMES].join("`, `"),
                    known.len() - MAX_HINT_NAMES
                )
            }
            Some(_) => format!("there are `{}`", known.join("`, `")),
        };
        Self::Unknown { kind, name: name.to_owned(), hint }
    }

    pub(crate) fn file(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}

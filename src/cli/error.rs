//! Errors and exit codes.

use std::io;

use super::stdio::print_diagnostic;
use crate::experiment;
use crate::format::FileError;

/// How the program ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Success = 0,
    /// A replication failed, or a file or a shard could not be used.
    Failure = 1,
    /// The command or the experiment is wrong.
    Usage = 2,
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Flags(#[from] clap::Error),
    #[error(transparent)]
    Study(#[from] experiment::Error),
    #[error("{0}")]
    Usage(String),
    #[error("{cause}\n{advice}")]
    Advised { cause: experiment::Error, advice: String },
    #[error("{0}")]
    Slurm(String),
    #[error(transparent)]
    Inspector(crate::Error),
    #[error("cannot {action}: {cause}")]
    System { action: &'static str, cause: io::Error },
}

impl Error {
    pub(super) fn system(action: &'static str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::System { action, cause }
    }

    pub(super) fn report(&self) -> Exit {
        use experiment::Error::{Duplicate, Interrupted, Parameters, Setting, Unknown, Value};
        if let Self::Flags(error) = self {
            // This is also how `--help` arrives, and its reader may have left.
            let _ = error.print();
            return if error.use_stderr() { Exit::Usage } else { Exit::Success };
        }
        print_diagnostic(format_args!("error: {self}"));
        match self {
            Self::Study(Interrupted) => Exit::Interrupted,
            Self::Usage(_)
            | Self::Study(Unknown { .. } | Duplicate { .. } | Value { .. } | Parameters(_) | Setting(_)) => {
                Exit::Usage
            }
            _ => Exit::Failure,
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        experiment::Error::from(error).into()
    }
}

//! Everything that can go wrong, as values.

use std::{fmt, io, panic::Location};

use super::{Deadlock, NamedProcess, ProcessId, ProcessState, Reason, SourceLine};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused call, or what ended a run.
///
/// `Debug` prints the same text as `Display`, so an error returned from `main` is readable.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A process or an action panicked, made a mistake or returned an error.
    #[error(transparent)]
    Failed(Box<Failure>),
    /// A run call ended with processes that wait for each other.
    #[error(transparent)]
    Deadlock(Box<Deadlock>),
    /// The model keeps causing events without letting time pass.
    #[error(transparent)]
    Spin(Box<Spin>),
    /// A run gave up on a wait that background entries might yet end: see
    /// [`set_background_step_limit`](super::World::set_background_step_limit).
    #[error(
        "the run gave up at time {time} after {step_count} background steps in a row that served nobody{}; \
         give the wait a timeout, use `run_until`, or raise `set_background_step_limit`",
        wait.as_ref().map(|wait| format!(": {wait}")).unwrap_or_default()
    )]
    BackgroundLimit {
        /// The simulated time.
        time: f64,
        /// How many steps served nobody.
        step_count: u64,
        /// The wait, if a foreground process is in it.
        wait: Option<Box<super::Waiting>>,
    },
    /// The run's statistics would not mean what they say, or its drain does not end. The text gives the cure.
    #[error("{0}")]
    MisleadingRun(String),
    /// The clock has grown so large that it rounds the model's delays by more than 0.1%.
    #[error(
        "at time {time} the clock moves in steps of {resolution:e}, which is too coarse for delays as short as \
         {delay:.3e}; start the model nearer to time 0, or use whole numbers of a smaller time unit"
    )]
    ClockResolution {
        /// The simulated time.
        time: f64,
        /// The distance from `time` to the next value that the clock can have.
        resolution: f64,
        /// The shortest of the delays that were rounded.
        delay: f64,
    },
    /// The call is not allowed in the state that the process is in.
    #[error("cannot {call} process {process}: it is {state}")]
    WrongState {
        /// What was tried.
        call: &'static str,
        /// The process that it was tried on.
        process: ProcessId,
        /// Its state.
        state: ProcessState,
        /// Where the call was made.
        line: SourceLine,
    },
    /// A number is out of range, such as a negative delay or a time in the past.
    #[error("{what} must be {expected}, but is {value}")]
    InvalidParameter {
        /// The parameter.
        what: &'static str,
        /// What it must be.
        expected: &'static str,
        /// What it was.
        value: f64,
        /// Where the call was made.
        line: SourceLine,
    },
    /// The action is not in the calendar.
    #[error("the action has already run or been cancelled")]
    ActionGone(SourceLine),
    /// A wait ended without what it asked for, and `?` passed that on.
    #[error("a wait {0}")]
    Missed(Reason, SourceLine),
    /// A plain call cannot report that its wait was missed.
    #[error("`{call}` {reason}; use `{general}` to handle that")]
    PlainCallMissed {
        /// The plain call.
        call: &'static str,
        /// Its general form, which returns the reason instead.
        general: &'static str,
        /// What happened.
        reason: Reason,
    },
    /// A process's own box is in use for messages of another type.
    #[error("the box of process {process} is in use for messages of type `{held}`, not `{asked}`")]
    MessageType {
        /// The owner of the box.
        process: ProcessId,
        /// The type that is stored or awaited.
        held: super::Name,
        /// The type of this call.
        asked: &'static str,
    },
    /// The process was killed or failed, so it has no result.
    #[error("process {0} ended without a result")]
    NoResult(ProcessId, SourceLine),
    /// A handle was used with a simulation other than its own.
    #[error("this {0} handle belongs to another simulation")]
    ForeignHandle(&'static str),
    /// A handle was used after its object was removed.
    #[error("the {0} behind this handle has been removed")]
    Removed(&'static str),
    /// Nothing can be started in a terminated simulation.
    #[error("the simulation has terminated")]
    Terminated,
    /// The system has no room for another stack.
    #[error("no stack could be made: {0}")]
    NoStack(#[source] io::Error),
    /// A killed process went on after catching its unwinding.
    #[error("it keeps catching the unwinding that ends it, so its stack stays allocated")]
    WillNotEnd,
    /// A call that no correct model makes, such as a release of what is not held.
    #[error("{0}")]
    Misuse(String, SourceLine),
    /// The message of a panic.
    #[error("panicked: {0}")]
    Panic(String),
    /// An error of the model's own: see [`Error::model`].
    #[error("{0}")]
    Model(#[source] Box<dyn std::error::Error + Send + Sync>, SourceLine),
}

impl Error {
    /// Wraps a message, or any other error, to return from a process, a module or a model.
    #[track_caller]
    pub fn model(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Model(error.into(), Location::caller())
    }

    /// An [`Error::Misuse`] at the caller's line.
    #[track_caller]
    pub fn misuse(message: impl Into<String>) -> Self {
        Self::Misuse(message.into(), Location::caller())
    }

    /// An [`Error::InvalidParameter`] at the caller's line.
    #[cold]
    #[track_caller]
    pub fn invalid(what: &'static str, expected: &'static str, value: f64) -> Self {
        Self::InvalidParameter { what, expected, value, line: Location::caller() }
    }

    /// Where in the model the error arose, if that is known.
    pub fn line(&self) -> Option<SourceLine> {
        match self {
            Self::Failed(failure) => failure.error.line(),
            Self::WrongState { line, .. }
            | Self::InvalidParameter { line, .. }
            | Self::ActionGone(line)
            | Self::Missed(_, line)
            | Self::NoResult(_, line)
            | Self::Misuse(_, line)
            | Self::Model(_, line) => Some(line),
            _ => None,
        }
    }
}

impl From<io::Error> for Error {
    #[track_caller]
    fn from(error: io::Error) -> Self {
        Self::model(error)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a process or an action went wrong. The simulation stays consistent and can go on.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} failed at time {time} (seed {seed}, replication {replication}), at {line}: {error}",
    process.as_ref().map_or("an action or a callback".into(), |process| format!("process {process}"))
)]
#[non_exhaustive]
pub struct Failure {
    /// The process, or `None` for an action.
    pub process: Option<NamedProcess>,
    /// The simulated time.
    pub time: f64,
    /// The simulation's seed.
    pub seed: u64,
    /// The simulation's replication number.
    pub replication: u64,
    /// The source line, as `file:line:column`.
    pub line: String,
    /// The panic, the mistake or the returned error.
    pub error: Error,
}

/// A chain of events without delay that has passed [the limit](super::Simulation::set_spin_limit).
#[derive(Debug, thiserror::Error)]
#[error(
    "the model spins at time {time}: more than {limit} events in a row each caused the next without delay, \
     lately by {}; if that is intended, raise Simulation::set_spin_limit",
    culprits.join(", ")
)]
#[non_exhaustive]
pub struct Spin {
    /// The instant that the model cannot leave.
    pub time: f64,
    /// The depth of zero-delay causation that was allowed.
    pub limit: u64,
    /// The processes and actions that ran last.
    pub culprits: Vec<String>,
}

/// Checks a delay, a duration or an amount, which the error calls `what`.
///
/// # Errors
/// If `value` is negative or not finite.
#[inline(always)]
#[track_caller]
pub fn non_negative(what: &'static str, value: f64) -> Result<f64> {
    // An open range to infinity compiles to a long test of the bits.
    if (0.0..=f64::MAX).contains(&value) {
        Ok(value)
    } else {
        Err(Error::invalid(what, "finite and not negative", value))
    }
}

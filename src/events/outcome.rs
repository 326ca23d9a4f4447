//! The result of dispatching an event.

/// What became of a [dispatched](super::Pipeline::dispatch) event. Each holds it as the modules left it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<E, R> {
    /// It left the last module with no blocking reason.
    Passed(E),
    /// It left the last module with this reason.
    Blocked(E, R),
    /// No module saw it: the maximum time has passed, or the pipeline has been stopped.
    Dropped(E),
}

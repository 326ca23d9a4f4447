//! Ways to see a simulation: traces, pacing, the HTML report and the inspector.
//!
//! | To | Use |
//! |---|---|
//! | Step through a run in a browser | [`Simulation::inspect`](crate::Simulation::inspect), [`Inspector`] |
//! | Read, analyse or draw the events of one run | [`Trace`] |
//! | Run in step with the wall clock | [`Pace`] |
//! | Send someone the results of a study | [`Results::write_html`](crate::experiment::Results::write_html) |

mod html;
mod inspector;
mod pace;

pub use inspector::Inspector;
pub use pace::Pace;

pub use crate::trace::Trace;

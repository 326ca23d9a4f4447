//! The calendar, the process table, stacks, the wait record and the step loop.
//!
//! All `unsafe` code of the crate is here, in the files that allow it by name. The kernel knows no concrete
//! primitive: they plug in through [`Primitive`], [`Request`] and [`extension`](crate::extension).

mod action;
mod arrival;
mod calendar;
mod cell;
mod changes;
mod context;
mod descriptions;
mod entity;
mod error;
mod fiber;
mod figures;
mod handle;
mod inspect;
mod memory;
mod metadata;
mod mode;
mod name;
mod ownership;
mod process;
mod resolution;
mod ring;
mod running;
mod scheduling;
#[cfg(all(unix, feature = "cli"))]
pub(crate) mod signals;
mod spawning;
mod stack;
mod state;
mod table;
mod termination;
mod trace;
mod unchecked_cell;
mod waiting;
mod window;
mod world;

pub use action::Action;
pub(crate) use arrival::{GroupId, ItemArrivals};
pub use cell::with_borrow_mut;
pub use context::{FastContext, StatisticsContext, out_of_line, with_context};
pub use descriptions::{Deadlock, ObjectInfo, SourceLine, Waiting, Wanted};
pub(crate) use entity::{Entity, StreamNumber};
pub use error::non_negative;
pub use error::{Error, Failure, Result, Spin};
pub use figures::{Figure, Figures, Reading};
pub use handle::handle;
pub use inspect::{CalendarEntry, EntryKind, ProcessInfo};
pub use metadata::{Metadata, Role, Visibility};
pub use name::Name;
pub use process::Process;
pub(crate) use ring::Ring;
pub(crate) use running::Panicked;
pub use running::{Halt, Simulation, fail, or_fail};
pub use spawning::Life;
pub use state::{BlockedOn, Cause, NamedProcess, ProcessId, ProcessState, SimulationState};
pub use table::{Handle, Key, ObjectId};
pub use trace::{Event, Happening, Observer, ObserverId, Payload};
pub use waiting::{
    Activation, AnyOf, Delay, DueCursor, Either, Enlist, Grant, Holder, Leave, Limits, Map, Missed, Or,
    Primitive, Reason, Registration, Request, Suppliers, Wait, WaitResult, Waited, Waiter, Want, activation,
    any_of, delay, delay_until, expect_met,
};
pub(crate) use waiting::{RecentProcesses, forward_options};
pub use window::Window;
pub use world::{Channel, World};

/// SplitMix64's finaliser: a bijection in which every input bit affects every output bit.
#[inline(always)]
pub(crate) fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

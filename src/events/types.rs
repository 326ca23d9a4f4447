//! The mutually recursive types: a pipeline owns its modules, and each module gets a scope with its handle.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    time::SystemTime,
};

use super::Context;
use crate::kernel::{Key, Result, World};

/// A `Copy` handle to an ordered list of [modules](Module) and their [`Context`]. Modules,
/// actions and processes can all enqueue events through it.
#[doc(alias = "SimCore")]
pub struct Pipeline<C: Context> {
    pub(super) key: Key<PipelineObject<C>>,
}

/// One stage of a [`Pipeline`].
///
/// An error from any of these methods reaches whoever started, ran, dispatched or stopped.
#[allow(unused_variables)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a module for the context `{C}`",
    note = "implement `Module<{C}>` for it, or pass a closure to `module_fn` instead of `module`"
)]
pub trait Module<C: Context>: 'static {
    /// Runs once, at the start. This is the place to enqueue the first events.
    fn set_up(&mut self, cx: &mut Scope<'_, C>) -> Result<()> {
        Ok(())
    }

    /// Handles an event, which the later modules see as this one leaves it. After an error, they
    /// do not see it.
    fn run(&mut self, cx: &mut Scope<'_, C>, event: &mut C::Event) -> Result<()>;

    /// Runs once, when the pipeline is stopped.
    fn shut_down(&mut self, cx: &mut Scope<'_, C>) -> Result<()> {
        Ok(())
    }
}

/// What a [`Module`] works with. It dereferences to the [`World`], so pass `cx` to draw from a
/// stream, record in a tally or spawn a process.
pub struct Scope<'a, C: Context> {
    /// The state that all modules share.
    pub context: &'a mut C,
    /// The read-only settings.
    pub options: &'a C::Options,
    /// The world, for use while [`context`](Self::context) is borrowed.
    pub world: &'a World,
    pub(super) pipeline: Pipeline<C>,
    pub(super) reason: Option<C::Reason>,
    pub(super) follow_ups: &'a mut FollowUps<C::Event>,
    /// How many dispatches in a row led to this event.
    pub(super) depth: u32,
}

pub(super) type Modules<C> = Vec<Box<dyn Module<C>>>;
/// The events that modules have dispatched, each with its depth in a chain of dispatches.
pub(super) type FollowUps<E> = VecDeque<(E, u32)>;

pub(super) struct PipelineObject<C: Context> {
    pub handle: Pipeline<C>,
    pub state: RefCell<State<C>>,
    pub options: C::Options,
    pub max_time: f64,
    pub started_at: SystemTime,
    pub stopped_at: Cell<Option<SystemTime>>,
    pub processed: Cell<u64>,
    pub dropped: Cell<u64>,
    /// Inside the window.
    pub counted: Cell<u64>,
    pub counted_blocked: Cell<u64>,
}

/// What is borrowed while a module runs.
pub(super) struct State<C: Context> {
    pub context: C,
    pub modules: Modules<C>,
    pub follow_ups: FollowUps<C::Event>,
}

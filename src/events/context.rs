//! The trait that names a model's types.

use super::Clock;

/// The mutable state that the modules of a [`Pipeline`](super::Pipeline) share. It also names the model's types.
#[doc(alias = "SimGlobals")]
pub trait Context: Sized + 'static {
    /// What passes through the modules. One of up to 64 bytes is enqueued without allocating.
    type Event: 'static;
    /// The settings that modules can only read.
    #[doc(alias = "SimParams")]
    type Options: 'static;
    /// Why a module [blocks](super::Scope::block) an event.
    type Reason: 'static;
    /// `f64`, or an integer type for an exact clock.
    type Time: Clock;
}

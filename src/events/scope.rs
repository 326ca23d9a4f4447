//! What a module can do while it handles an event.

use std::ops::Deref;

use super::{Clock, Context, Pipeline, Scope};
use crate::kernel::{Action, World};

impl<C: Context> Deref for Scope<'_, C> {
    type Target = World;

    #[inline(always)]
    fn deref(&self) -> &World {
        self.world
    }
}

impl<C: Context> Scope<'_, C> {
    /// The simulated time, on the model's [clock](Context::Time).
    #[inline]
    pub fn now(&self) -> C::Time {
        C::Time::reading(self.world.now())
    }

    /// The handle of this pipeline, to give to a process or an action.
    pub fn pipeline(&self) -> Pipeline<C> {
        self.pipeline
    }

    /// Marks the event as blocked, in place of any earlier reason. The later modules still run,
    /// and [see the reason](Self::blocked). The next event starts without one.
    #[inline]
    #[doc(alias = "setLastBlockingReason")]
    pub fn block(&mut self, reason: C::Reason) {
        self.reason = Some(reason);
    }

    /// Why the event is blocked, if it is.
    #[inline]
    #[doc(alias = "getLastBlockingReason")]
    pub fn blocked(&self) -> Option<&C::Reason> {
        self.reason.as_ref()
    }

    /// Takes the reason away, as a module does that has found another way.
    #[inline]
    pub fn unblock(&mut self) -> Option<C::Reason> {
        self.reason.take()
    }

    /// See [`Pipeline::enqueue`].
    #[inline]
    #[track_caller]
    pub fn enqueue(&self, time: C::Time, event: C::Event) -> Option<Action> {
        self.pipeline.enqueue(self.world, time, event)
    }

    /// See [`Pipeline::enqueue_in`].
    #[inline]
    #[track_caller]
    pub fn enqueue_in(&self, delay: C::Time, event: C::Event) -> Option<Action> {
        self.pipeline.enqueue_in(self.world, delay, event)
    }

    /// Passes `event` through all modules as soon as the present event has left the last one,
    /// ahead of everything in the calendar. From a set-up, it passes once all are set up.
    #[inline]
    pub fn dispatch(&mut self, event: C::Event) {
        self.follow_ups.push_back((event, self.depth + 1));
    }
}

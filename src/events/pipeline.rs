//! The handle to a list of modules: enqueueing, dispatching, advancing and stopping.

use std::{fmt, time::SystemTime};

use super::{Clock, Context, Outcome, Pipeline};
use crate::kernel::{Action, Halt, Handle, ObjectId, Result, Simulation, World, non_negative, or_fail};

/// Why [`Pipeline::advance_to`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advance {
    /// The clock is at the time that was asked for.
    Reached,
    /// That time lies beyond the maximum, up to which everything has run.
    #[doc(alias = "LimitReachedException")]
    MaxTime,
    /// The model called [`World::stop`], or the simulation has terminated.
    Stopped,
}

impl<C: Context> Pipeline<C> {
    /// Puts `event` in the calendar at `time`, behind what is due then already. Gives the action by
    /// which it can be cancelled or moved, or `None` if it is [dropped](Self::dropped).
    ///
    /// # Panics
    /// If the time is in the past or not finite, or the simulation has terminated.
    #[inline]
    #[track_caller]
    #[doc(alias = "enqueueEvent")]
    pub fn enqueue(self, world: &World, time: C::Time, event: C::Event) -> Option<Action> {
        or_fail(self.try_enqueue(world, time, event))
    }

    /// As [`enqueue`](Self::enqueue), but the refusal is returned as an error.
    #[inline]
    #[track_caller]
    pub fn try_enqueue(self, world: &World, time: C::Time, event: C::Event) -> Result<Option<Action>> {
        self.schedule(world, time.after(0.0)?, event)
    }

    /// [Enqueues](Self::enqueue) `event` after `delay`.
    ///
    /// # Panics
    /// If the delay is negative or not finite, or the simulation has terminated.
    #[inline]
    #[track_caller]
    pub fn enqueue_in(self, world: &World, delay: C::Time, event: C::Event) -> Option<Action> {
        or_fail(non_negative("a delay", or_fail(delay.after(0.0))));
        or_fail(self.schedule(world, or_fail(delay.after(world.now())), event))
    }

    #[inline(always)]
    #[track_caller]
    fn schedule(self, world: &World, time: f64, event: C::Event) -> Result<Option<Action>> {
        if !world.object(self.key).admits(world.future_time(time)?) {
            return Ok(None);
        }
        world.try_schedule_at(time, move |world| self.arrive(world, event)).map(Some)
    }

    #[inline]
    fn arrive(self, world: &World, event: C::Event) {
        // The events of a pipeline that was removed go with it.
        if world.primitive(self.id()).is_some()
            && let Err(error) = self.dispatch(world, event)
        {
            world.raise(error);
        }
    }

    /// Passes `event` through the modules at once, without the calendar.
    ///
    /// # Errors
    /// A module's error. A module itself cannot call this, and uses [`Scope::dispatch`](super::Scope::dispatch).
    #[inline]
    #[track_caller]
    #[doc(alias = "callProcessingModules")]
    pub fn dispatch(self, world: &World, event: C::Event) -> Result<Outcome<C::Event, C::Reason>> {
        world.object(self.key).dispatch(world, event)
    }

    /// Runs all that is due strictly before `time`, processes and actions too, and leaves the clock
    /// at `time`. If that is beyond the maximum, it runs through the maximum and stays there.
    ///
    /// # Errors
    /// If the time is in the past, or a module, a process or an action fails. The run can go on.
    #[track_caller]
    #[doc(alias = "advanceTime")]
    pub fn advance_to(self, sim: &mut Simulation, time: C::Time) -> Result<Advance> {
        let (time, max_time) = (time.after(0.0)?, sim.object(self.key).max_time);
        let (halt, arrival) = if time > max_time && time >= sim.now() {
            (self.drain(sim)?, Advance::MaxTime)
        } else {
            (sim.run_until(time)?, Advance::Reached)
        };
        Ok(if halt == Halt::Reached { arrival } else { Advance::Stopped })
    }

    #[track_caller]
    fn drain(self, sim: &mut Simulation) -> Result<Halt> {
        match sim.object(self.key).max_time {
            f64::INFINITY => sim.run(),
            max_time if max_time >= sim.now() => sim.run_through(max_time),
            _ => Ok(Halt::Reached),
        }
    }

    /// Runs through the maximum time, or without one until nothing is left, and then
    /// [shuts the modules down](Self::shut_down). [`World::stop`] cuts that run short.
    /// A further call runs nothing.
    ///
    /// # Errors
    /// If the run fails, nothing is shut down and the call can be repeated. Else as for `shut_down`.
    #[track_caller]
    pub fn stop(self, sim: &mut Simulation) -> Result<()> {
        if self.stopped_at(sim).is_none() {
            self.drain(sim)?;
        }
        self.shut_down(sim)
    }

    /// Reads the wall clock, and shuts each module down in order, once. Events that are still in
    /// the calendar are dropped as they fall due.
    ///
    /// # Errors
    /// The first error of a module. The others are shut down all the same.
    #[track_caller]
    #[doc(alias = "shutdownProcessingModules")]
    pub fn shut_down(self, world: &World) -> Result<()> {
        world.object(self.key).shut_down(world)
    }

    /// Reads or changes the context from outside the modules.
    ///
    /// # Panics
    /// If it is called from a module, or inside itself.
    #[track_caller]
    #[doc(alias = "ctx")]
    pub fn with<R>(self, world: &World, work: impl FnOnce(&mut C) -> R) -> R {
        work(&mut or_fail(world.object(self.key).state()).context)
    }

    /// The read-only settings.
    #[track_caller]
    #[doc(alias = "opt")]
    pub fn options(self, world: &World) -> &C::Options {
        &world.object(self.key).options
    }

    /// The simulated time, on the model's [clock](Context::Time).
    #[doc(alias = "getTime")]
    pub fn now(self, world: &World) -> C::Time {
        C::Time::reading(world.now())
    }

    /// How many events have passed through all modules, blocked or not.
    #[track_caller]
    pub fn processed(self, world: &World) -> u64 {
        world.object(self.key).processed.get()
    }

    /// How many events no module saw: those beyond the maximum time, those after the shutdown, and
    /// those that were dispatched by a module just before an error.
    #[track_caller]
    pub fn dropped(self, world: &World) -> u64 {
        world.object(self.key).dropped.get()
    }

    /// The wall-clock time of the start.
    #[track_caller]
    #[doc(alias = "getSimStartTime")]
    pub fn started_at(self, world: &World) -> SystemTime {
        world.object(self.key).started_at
    }

    /// The wall-clock time of the stop, once there has been one.
    #[track_caller]
    #[doc(alias = "getSimStopTime")]
    pub fn stopped_at(self, world: &World) -> Option<SystemTime> {
        world.object(self.key).stopped_at.get()
    }
}

impl<C: Context> Clone for Pipeline<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Context> Copy for Pipeline<C> {}

impl<C: Context> Handle for Pipeline<C> {
    #[inline(always)]
    fn id(&self) -> ObjectId {
        self.key.id()
    }
}

impl<C: Context> fmt::Debug for Pipeline<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({:?})", self.key)
    }
}

//! The trait through which the kernel knows an object.

use std::any::Any;

use super::{Holder, Leave, Suppliers, Waiter, Want};
use crate::kernel::{Error, Figures, Metadata, ProcessId, Visibility, World, fail};

/// An object that lives in a world, and that processes may wait for.
///
/// Every built-in resource, store and signal is one, and so can yours be: [add](World::add) it to
/// the world, and write a [`Request`](super::Request) that stands in its queue. A
/// [`WaitLine`](crate::WaitLine) is such a queue, with statistics. Timeouts, interrupts, kills and
/// first-of-several then work with no more code. The `custom_primitive` example builds one.
///
/// Two rules apply. After any change that might let a waiter be served, call [`World::settle`].
/// And hold no borrow of your own state across that call or [`World::grant`], which may call back.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a simulation object",
    note = "implement `jsim::Primitive` for it, or keep plain model state in `sim.shared(name, value)`"
)]
#[allow(unused_variables)]
pub trait Primitive: Any {
    /// What sort of object this is, in a word such as "tunnel". It is only displayed.
    fn kind(&self) -> &'static str;

    /// How reports, experiments and views treat the object. By default it is a listed
    /// [station](crate::Role::Station), or hidden if its kind is empty.
    fn metadata(&self) -> Metadata {
        let visibility = if self.kind().is_empty() { Visibility::Hidden } else { Visibility::Listed };
        Metadata::default().with_visibility(visibility)
    }

    /// Serves every waiter who can be served now: commits what each gets, takes it out of the
    /// queue, and calls [`World::grant`].
    fn look(&self, world: &World) {}

    /// Takes a waiter out of the queue, because its wait has ended otherwise. This grants
    /// nothing: [`look`](Self::look) follows. Every object that has a queue must implement it.
    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        fail(Error::misuse(format!("a {} has a queue, so it must implement `withdraw`", self.kind())));
    }

    /// Takes back what was granted with `receipt`, because the process was killed before it ran.
    fn give_back(&self, world: &World, receipt: u64) {}

    /// Takes back what an ended process still [owned](World::own).
    fn owner_ended(&self, world: &World, owner: ProcessId, ticket: u32) {}

    /// Applies the change that [`World::schedule_change`] asked for, and returns the time of the next. This grants
    /// nothing: [`look`](Self::look) follows.
    fn apply_change(&self, world: &World) -> Option<f64> {
        None
    }

    /// Everyone in the queues.
    fn waiters(&self) -> Vec<Waiter> {
        Vec::new()
    }

    /// When each item that the object keeps in line came, in order, and the process that it is, if it is one.
    fn members(&self) -> Vec<(f64, Option<ProcessId>)> {
        Vec::new()
    }

    /// What the waiter with this ticket asks for.
    fn want(&self, ticket: u32) -> Want {
        Want::Other(self.kind().into())
    }

    /// Who holds something of this object.
    fn holders(&self) -> Vec<Holder> {
        Vec::new()
    }

    /// The waiters who can never be served while the holders that `is_stuck` names stay blocked.
    fn stuck(&self, world: &World, is_stuck: &dyn Fn(ProcessId) -> bool) -> Vec<Waiter> {
        Vec::new()
    }

    /// Says that [`stuck`](Self::stuck) never names anyone, which spares each run call a look at the waiters.
    fn never_deadlocks(&self) -> bool {
        false
    }

    /// For an object without [`holders`](Self::holders): the processes that could give a waiter `want`.
    /// [`World::find_suspected_deadlock`] follows these.
    fn find_suppliers(&self, world: &World, want: &Want) -> Option<Suppliers> {
        None
    }

    /// Whether someone waits whom a background entry is going to free, so that `run` must go on.
    fn awaits_background(&self, world: &World) -> bool {
        false
    }

    /// Why the object cannot be [removed](World::remove) now, if it cannot.
    fn in_use(&self) -> Option<&'static str> {
        None
    }

    /// The present values that describe the object, such as its queue length, in O(1). An experiment tests
    /// the values named `queue` and `level` for growth.
    fn status(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Adds the object's statistics to a report.
    fn report(&self, world: &World, figures: &mut Figures) {}

    /// Drops the statistics, because a new [window](crate::Window) was set.
    fn restart_statistics(&self, world: &World) {}
}

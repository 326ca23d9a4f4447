//! The public handle of a semaphore.

use super::{object::SemaphoreObject, permit::Permit};
use crate::{
    kernel::{Happening, Name, Primitive, Process, World, handle},
    sync::EMPTY_RECEIPT,
};

handle! {
    /// A counter with a queue. It has no owner and no upper bound; for units that belong to a
    /// process, see [`Resource`](crate::Resource).
    #[doc(alias = "JSimSemaphore")]
    Semaphore => SemaphoreObject
}

impl World {
    /// Makes a [`Semaphore`] whose counter starts at `counter`.
    pub fn semaphore(&self, name: impl Into<Name>, counter: u64) -> Semaphore {
        Semaphore { key: self.add(name, |_| SemaphoreObject::new(self, counter)) }
    }
}

impl Semaphore {
    /// P: takes one from the counter, and first waits until it is positive.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "P")]
    pub fn wait(self, p: &mut Process) {
        p.wait_plainly(self.permit(), "wait", "permit().wait(p)");
    }

    /// The general form of [`wait`](Self::wait).
    #[inline]
    pub fn permit(self) -> Permit {
        Permit::new(self.key)
    }

    /// Takes one from the counter if it is positive, and says whether it was.
    #[inline]
    #[track_caller]
    pub fn try_wait(self, world: &World) -> bool {
        SemaphoreObject::try_acquire(world, self.key)
    }

    /// V: hands one to the first waiter, whom nobody can overtake, or else adds it to the counter.
    #[inline]
    #[track_caller]
    #[doc(alias = "V")]
    pub fn signal(self, world: &World) {
        let semaphore = world.object(self.key);
        semaphore.give_back(world, EMPTY_RECEIPT);
        semaphore.usage.borrow_mut().record_signal(world.current_process());
        world.note(self, || world.current_process(), || Happening::Put);
        world.settle(semaphore);
    }

    /// The counter.
    #[track_caller]
    pub fn counter(self, world: &World) -> u64 {
        world.object(self.key).counter.get()
    }

    /// How many processes wait.
    #[track_caller]
    pub fn queue_len(self, world: &World) -> usize {
        world.object(self.key).line.borrow().len()
    }
}

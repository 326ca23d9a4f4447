//! Model state behind a `Copy` handle, and conditions on it.

use std::cell::{OnceCell, RefCell};

use super::{Predicate, conditions::Conditions};
use crate::kernel::{
    BlockedOn, Enlist, Error, Grant, Handle, Happening, Leave, Metadata, Name, Primitive, Process, Request,
    Role, Waiter, Want, World, fail, handle,
};

handle! {
    /// Any state of the model, which processes can read, change and wait on.
    ///
    /// ```
    /// use jsim::prelude::*;
    ///
    /// let mut sim = Simulation::new(1);
    /// let tide = sim.shared("tide", 0.0);
    /// sim.spawn("ship", move |p| {
    ///     tide.wait_until(p, |&depth| depth >= 3.0);
    ///     assert_eq!(p.now(), 6.0);
    /// });
    /// sim.schedule_every(2.0, 2.0, move |world| tide.with(world, |depth| *depth += 1.0));
    /// sim.run_until(12.0)?;
    /// # Ok::<(), jsim::Error>(())
    /// ```
    Shared<T> => SharedObject<T>
}

struct SharedObject<T> {
    value: RefCell<T>,
    /// Most state is never waited on.
    conditions: OnceCell<Box<RefCell<Conditions<T>>>>,
}

impl World {
    /// Puts `value` behind a [`Shared`] handle.
    pub fn shared<T: 'static>(&self, name: impl Into<Name>, value: T) -> Shared<T> {
        Shared { key: self.add(name, |_| SharedObject { value: value.into(), conditions: OnceCell::new() }) }
    }
}

impl<T: 'static> Shared<T> {
    /// Changes the state, and then wakes those whose condition holds.
    ///
    /// # Panics
    /// If it is called inside another use of the same state.
    #[inline]
    #[track_caller]
    pub fn with<R>(self, world: &World, change: impl FnOnce(&mut T) -> R) -> R {
        let shared = world.object(self.key);
        let Ok(mut value) = shared.value.try_borrow_mut() else { self.fail_as_borrowed(world) };
        let result = change(&mut value);
        drop(value);
        world.note(self, || world.current_process(), || Happening::Changed);
        if let Some(conditions) = shared.conditions.get() {
            conditions.borrow_mut().test_all_again();
            world.settle(shared);
        }
        result
    }

    /// Reads the state.
    ///
    /// # Panics
    /// If it is called inside [`with`](Self::with) of the same state.
    #[inline]
    #[track_caller]
    pub fn read<R>(self, world: &World, read: impl FnOnce(&T) -> R) -> R {
        let Ok(value) = world.object(self.key).value.try_borrow() else { self.fail_as_borrowed(world) };
        read(&value)
    }

    #[cold]
    #[track_caller]
    fn fail_as_borrowed(self, world: &World) -> ! {
        let name = world.object_name(self.id());
        fail(Error::misuse(format!("the shared state \"{name}\" is used inside another use of it")))
    }

    /// A copy of the state.
    #[inline]
    #[track_caller]
    pub fn get(self, world: &World) -> T
    where
        T: Clone,
    {
        self.read(world, T::clone)
    }

    /// Replaces the state.
    #[inline]
    #[track_caller]
    pub fn set(self, world: &World, value: T) {
        self.with(world, |old| std::mem::replace(old, value));
    }

    /// Waits until `predicate` holds. It is tested after each change, never by polling, and it
    /// holds when the call returns: if another process has undone it meanwhile, the wait goes on.
    #[inline(always)]
    #[track_caller]
    pub fn wait_until(self, p: &mut Process, predicate: impl Fn(&T) -> bool + 'static) {
        if !self.read(p, &predicate) {
            p.wait_plainly(self.until(predicate), "wait_until", "until(..).wait(p)");
        }
    }

    /// The general form of [`wait_until`](Self::wait_until).
    pub fn until(self, predicate: impl Fn(&T) -> bool + 'static) -> Condition<T> {
        Condition { shared: self, predicate: Predicate::new(predicate) }
    }
}

/// A request for a predicate on [`Shared`] state to hold.
#[must_use = "a request does nothing until `wait` is called"]
pub struct Condition<T> {
    shared: Shared<T>,
    predicate: Predicate<T>,
}

impl<T: 'static> Request for Condition<T> {
    type Output = ();
    type Rest = ();

    #[inline]
    fn attempt(&mut self, p: &Process) -> Option<()> {
        self.shared.read(p, |value| self.predicate.holds(value)).then_some(())
    }

    #[inline]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        wait.join(self.shared.key, BlockedOn::Condition, |shared, waiter| {
            Some(shared.conditions.get_or_init(Box::default).borrow_mut().add(waiter, self.predicate.clone()))
        });
    }

    #[inline]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<()> {
        let shared = p.awaited(self.shared.key);
        if let Some(panicked) = shared.conditions.get()?.borrow_mut().take_panic(grant.receipt?) {
            panicked.resume();
        }
        let removed = p.primitive(self.shared.id()).is_none();
        (removed || self.predicate.holds(&shared.value.borrow())).then_some(())
    }

    fn into_rest(self) {}
}

impl<T> SharedObject<T> {
    fn next_grant(&self, world: &World) -> Option<(Waiter, u64)> {
        // Inside `with`, nothing can be tested; its end looks again.
        let value = self.value.try_borrow().ok()?;
        self.conditions.get()?.borrow_mut().next_met(world, &value)
    }
}

impl<T: 'static> Primitive for SharedObject<T> {
    fn kind(&self) -> &'static str {
        "shared state"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Condition)
    }

    fn never_deadlocks(&self) -> bool {
        true
    }

    fn look(&self, world: &World) {
        while let Some((waiter, receipt)) = self.next_grant(world) {
            world.track_signal(waiter.process());
            world.grant(waiter, receipt);
        }
    }

    fn withdraw(&self, _: &World, ticket: u32, _: Leave) {
        self.conditions.get().map(|conditions| conditions.borrow_mut().remove(ticket));
    }

    fn give_back(&self, _: &World, receipt: u64) {
        self.conditions.get().map(|conditions| conditions.borrow_mut().take_panic(receipt));
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.conditions.get().map(|conditions| conditions.borrow().waiters().collect()).unwrap_or_default()
    }

    fn want(&self, _: u32) -> Want {
        Want::Other("a condition".into())
    }

    fn in_use(&self) -> Option<&'static str> {
        self.value.try_borrow_mut().is_err().then_some("it is borrowed")
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("queue", self.conditions.get().map_or(0, |conditions| conditions.borrow().len()) as f64)]
    }
}

//! Broadcast signals, one-shot and repeating.

use std::cell::RefCell;

use super::{GrantTable, WaitLine, wait_line::forward_to_wait_line};
use crate::kernel::{
    BlockedOn, Enlist, Grant, Happening, Metadata, Name, Primitive, Process, Request, Role, Want, World,
    handle,
};

handle! {
    /// Wakes all who wait for it, and gives each a clone of a value.
    ///
    /// A [repeating](World::signal) signal wakes those who wait at that moment. A
    /// [one-shot](World::latch) signal stays fired, so whoever comes later passes at once.
    #[doc(alias = "Event")]
    Signal<T = ()> => SignalObject<T>
}

struct SignalObject<T> {
    one_shot: bool,
    fired: RefCell<Option<T>>,
    line: RefCell<WaitLine<()>>,
    /// The values of waiters who have been woken but have not run.
    granted: RefCell<GrantTable<T>>,
}

impl World {
    /// Makes a repeating [`Signal`].
    pub fn signal<T: Clone + 'static>(&self, name: impl Into<Name>) -> Signal<T> {
        self.add_signal(name.into(), false)
    }

    /// Makes a one-shot [`Signal`].
    pub fn latch<T: Clone + 'static>(&self, name: impl Into<Name>) -> Signal<T> {
        self.add_signal(name.into(), true)
    }

    fn add_signal<T: Clone + 'static>(&self, name: Name, one_shot: bool) -> Signal<T> {
        let line = WaitLine::new(self).into();
        Signal {
            key: self.add(name, |_| SignalObject {
                one_shot,
                fired: None.into(),
                line,
                granted: RefCell::default(),
            }),
        }
    }
}

impl<T: Clone + 'static> Signal<T> {
    /// Wakes all who wait, in order, and says how long the queue was. A one-shot signal that has
    /// fired keeps its first value.
    #[track_caller]
    #[doc(alias = "succeed")]
    pub fn fire(self, world: &World, value: T) -> usize {
        let signal = world.object(self.key);
        let waiting = signal.line.borrow().len();
        signal.fired.borrow_mut().get_or_insert(value);
        world.note(self, || world.current_process(), || Happening::Changed);
        world.settle(signal);
        if !signal.one_shot {
            signal.fired.take();
        }
        waiting
    }

    /// Waits until the signal fires, and gives its value.
    #[inline(always)]
    #[track_caller]
    pub fn wait(self, p: &mut Process) -> T {
        p.wait_plainly(self.firing(), "wait", "firing().wait(p)")
    }

    /// The general form of [`wait`](Self::wait).
    pub fn firing(self) -> Firing<T> {
        Firing(self)
    }

    /// Whether this is a one-shot signal that has fired.
    #[track_caller]
    pub fn has_fired(self, world: &World) -> bool {
        world.object(self.key).fired.borrow().is_some()
    }

    /// Lets a one-shot signal fire again, as a gate is shut again.
    #[track_caller]
    pub fn reset(self, world: &World) {
        world.object(self.key).fired.take();
    }

    /// How many processes wait.
    #[track_caller]
    pub fn queue_len(self, world: &World) -> usize {
        world.object(self.key).line.borrow().len()
    }
}

/// A request for the firing of a [`Signal`].
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Firing<T>(Signal<T>);

impl<T: Clone + 'static> Request for Firing<T> {
    type Output = T;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<T> {
        let signal = p.object(self.0.key);
        let value = signal.fired.borrow().clone()?;
        signal.line.borrow_mut().served_at_once(p);
        Some(value)
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.0.key, BlockedOn::Signal, |signal, waiter| {
            Some(signal.line.borrow_mut().join(world, waiter, 0.0, ()))
        });
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<T> {
        Some(p.awaited(self.0.key).granted.borrow_mut().remove(grant.receipt?))
    }

    fn into_rest(self) {}
}

impl<T: Clone + 'static> Primitive for SignalObject<T> {
    fn kind(&self) -> &'static str {
        "signal"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Condition)
    }

    forward_to_wait_line!(line, is_headline: false);

    fn look(&self, world: &World) {
        while !self.line.borrow().is_empty() {
            let Some(value) = self.fired.borrow().clone() else { return };
            let Some((waiter, ())) = self.line.borrow_mut().serve_first(world) else { return };
            let receipt = self.granted.borrow_mut().insert(value);
            world.track_signal(waiter.process());
            world.grant(waiter, receipt);
        }
    }

    fn give_back(&self, _: &World, receipt: u64) {
        let _unread = self.granted.borrow_mut().remove(receipt);
    }

    fn want(&self, _: u32) -> Want {
        Want::Other("a firing".into())
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("queue", self.line.borrow().len() as f64), ("fired", f64::from(self.fired.borrow().is_some()))]
    }
}

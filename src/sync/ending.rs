//! Waiting for one process, or all of several, to end.

use std::cell::{Cell, RefCell};

use super::object_pool::PooledObject;
use crate::{
    collections::List,
    kernel::{
        BlockedOn, Enlist, Grant, Handle, Holder, Key, Leave, Metadata, Primitive, Process, ProcessId,
        Request, Role, Visibility, Waiter, Want, World,
    },
};

impl ProcessId {
    /// The general form of [`Process::join`].
    #[inline]
    pub fn ended(self) -> Ended {
        Ended { last: Some(self), others: Vec::new() }
    }
}

/// The general form of [`Process::join_all`].
#[doc(alias = "AllOf")]
pub fn all_ended(processes: impl IntoIterator<Item = ProcessId>) -> Ended {
    let mut others: Vec<_> = processes.into_iter().collect();
    others.reverse();
    Ended { last: others.pop(), others }
}

/// A request for one process, or all of several, to end.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Ended {
    /// Kept apart, so that a plain join allocates nothing.
    last: Option<ProcessId>,
    others: Vec<ProcessId>,
}

impl Request for Ended {
    type Output = ();
    type Rest = ();

    #[inline]
    fn attempt(&mut self, p: &Process) -> Option<()> {
        while let Some(process) = self.last {
            if !p.is_gone(process) {
                return None;
            }
            self.last = self.others.pop();
        }
        Some(())
    }

    #[inline]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        match self.last {
            Some(last) if self.others.is_empty() => await_end(wait, last),
            Some(last) => await_all(wait, self.others.iter().copied().chain([last])),
            None => {}
        }
    }

    #[inline]
    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

pub(super) fn await_end(wait: &mut Enlist<'_>, process: ProcessId) {
    wait.join(Ending::of(wait.world(), process), BlockedOn::Join, |ending, waiter| {
        Some(ending.joiners.borrow_mut().push(Joiner::Process(waiter)))
    });
}

fn await_all(wait: &mut Enlist<'_>, processes: impl Iterator<Item = ProcessId>) {
    let world = wait.world();
    wait.join(PooledObject::acquire(world, Gathering::new), BlockedOn::Join, |gathering, waiter| {
        let mut alive = gathering.alive.borrow_mut();
        alive.clear();
        for process in processes.filter(|&process| !world.is_gone(process)) {
            // Each must count as a holder in the search for deadlocks.
            Ending::of(world, process);
            alive.push(process);
        }
        drop(alive);
        gathering.waiter.set(Some(waiter));
        gathering.follow_next(world, None);
        Some(0)
    });
}

#[derive(Clone, Copy)]
enum Joiner {
    Process(Waiter),
    Gathering(Key<Gathering>),
}

/// A queue that is almost always of one.
#[derive(Default)]
struct Joiners {
    /// It came before all the others.
    first: Option<Joiner>,
    others: List<Joiner>,
}

impl Joiners {
    /// No list gives out this ticket.
    const FIRST: u32 = u32::MAX;

    #[inline]
    fn push(&mut self, joiner: Joiner) -> u32 {
        if self.first.is_some() || self.others.len() > 0 {
            return self.others.push_back(joiner);
        }
        self.first = Some(joiner);
        Self::FIRST
    }

    fn remove(&mut self, ticket: u32) {
        if ticket == Self::FIRST { self.first = None } else { _ = self.others.remove(ticket) }
    }

    #[inline]
    fn pop(&mut self) -> Option<Joiner> {
        self.first.take().or_else(|| Some(self.others.remove(self.others.first()?)))
    }

    fn iter(&self) -> impl Iterator<Item = &Joiner> {
        self.first.iter().chain(self.others.iter().map(|(_, joiner)| joiner))
    }
}

/// Those who wait for one process to end. The process gets it when the first of them comes.
struct Ending {
    pooled: PooledObject<Self>,
    process: Cell<ProcessId>,
    joiners: RefCell<Joiners>,
}

impl Ending {
    #[inline]
    fn of(world: &World, process: ProcessId) -> Key<Self> {
        world.attached::<Self>(process).and_then(|id| world.key_of(id)).unwrap_or_else(|| {
            let key = PooledObject::acquire(world, |pooled| Self {
                pooled,
                process: process.into(),
                joiners: RefCell::default(),
            });
            world.object(key).process.set(process);
            world.attach::<Self>(process, key.id());
            key
        })
    }
}

fn as_holder(process: ProcessId) -> Holder {
    Holder { process, units: 1, server: None }
}

impl Primitive for Ending {
    fn kind(&self) -> &'static str {
        ""
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Condition).with_visibility(Visibility::Implicit("the end of a process"))
    }

    fn withdraw(&self, _: &World, ticket: u32, _: Leave) {
        self.joiners.borrow_mut().remove(ticket);
    }

    fn owner_ended(&self, world: &World, owner: ProcessId, _: u32) {
        loop {
            let Some(joiner) = self.joiners.borrow_mut().pop() else { break };
            match joiner {
                Joiner::Process(waiter) => world.grant(waiter, 0),
                Joiner::Gathering(key) => world.object(key).follow_next(world, Some(owner)),
            }
        }
        self.pooled.release(world);
    }

    fn waiters(&self) -> Vec<Waiter> {
        let direct = |joiner: &Joiner| {
            if let Joiner::Process(waiter) = *joiner { Some(waiter) } else { None }
        };
        self.joiners.borrow().iter().filter_map(direct).collect()
    }

    fn want(&self, _: u32) -> Want {
        Want::End(self.process.get())
    }

    fn holders(&self) -> Vec<Holder> {
        vec![as_holder(self.process.get())]
    }

    fn stuck(&self, _: &World, is_stuck: &dyn Fn(ProcessId) -> bool) -> Vec<Waiter> {
        if is_stuck(self.process.get()) { self.waiters() } else { Vec::new() }
    }
}

/// One wait for several processes. It follows them one at a time and is granted only after the
/// last, so the wait keeps its place in any other queue meanwhile.
struct Gathering {
    pooled: PooledObject<Self>,
    /// Those that are not known to have ended. The last is being followed.
    alive: RefCell<Vec<ProcessId>>,
    waiter: Cell<Option<Waiter>>,
    place: Cell<Option<(Key<Ending>, u32)>>,
}

impl Gathering {
    fn new(pooled: PooledObject<Self>) -> Self {
        Self { pooled, alive: RefCell::default(), waiter: Cell::new(None), place: Cell::new(None) }
    }

    fn follow_next(&self, world: &World, just_ended: Option<ProcessId>) {
        let mut alive = self.alive.borrow_mut();
        while alive.pop_if(|&mut process| Some(process) == just_ended || world.is_gone(process)).is_some() {}
        let next = alive.last().copied();
        drop(alive);
        self.place.set(next.map(|process| {
            let ending = Ending::of(world, process);
            (ending, world.object(ending).joiners.borrow_mut().push(Joiner::Gathering(self.pooled.key)))
        }));
        if next.is_none() {
            self.waiter.take().into_iter().for_each(|waiter| world.grant(waiter, 0));
            self.pooled.release(world);
            world.work_off();
        }
    }
}

impl Primitive for Gathering {
    fn kind(&self) -> &'static str {
        ""
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Condition).with_visibility(Visibility::Implicit("the end of a process"))
    }

    fn withdraw(&self, world: &World, _: u32, _: Leave) {
        self.waiter.set(None);
        if let Some((ending, ticket)) = self.place.take() {
            world.object(ending).joiners.borrow_mut().remove(ticket);
        }
        self.pooled.release(world);
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.waiter.get().into_iter().collect()
    }

    fn want(&self, _: u32) -> Want {
        self.alive.borrow().last().map_or(Want::Completion, |&process| Want::End(process))
    }

    fn holders(&self) -> Vec<Holder> {
        self.alive.borrow().iter().rev().copied().map(as_holder).collect()
    }

    fn stuck(&self, _: &World, is_stuck: &dyn Fn(ProcessId) -> bool) -> Vec<Waiter> {
        if self.alive.borrow().iter().copied().any(is_stuck) { self.waiters() } else { Vec::new() }
    }
}

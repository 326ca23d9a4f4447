//! A box as the kernel knows it, and how a process comes by its own.

use std::{
    any::type_name,
    cell::{Cell, RefCell},
};

use super::{
    contents::Contents,
    message::{Envelope, Message},
    own_box::{self, OwnBox},
    statistics::Statistics,
};
use crate::{
    kernel::{
        Error, Figures, Handle, Happening, Key, Leave, Metadata, Payload, Primitive, Process, ProcessId,
        Result, Role, Suppliers, Visibility, Waiter, Want, World,
    },
    measure::Outcome,
    sync::{EMPTY_RECEIPT, Offered, Side},
};

pub(super) struct MailboxObject<T> {
    key: Key<Self>,
    ownership: Cell<Ownership>,
    contents: RefCell<Contents<T>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ownership {
    Shared,
    Own,
    /// The owner has ended. The box stays only for senders that are blocked on it.
    Orphaned,
}

impl<T: 'static> MailboxObject<T> {
    pub fn shared(world: &World, key: Key<Self>) -> Self {
        let contents = Contents::new(world, Some(Box::new(Statistics::new(world))));
        Self { key, ownership: Ownership::Shared.into(), contents: contents.into() }
    }

    /// The own box of `process`, which is made on first use. An idle one takes a new type.
    #[inline(always)]
    #[track_caller]
    pub fn own(world: &World, process: ProcessId) -> Result<Key<Self>> {
        match world.attached::<OwnBox>(process).and_then(|id| world.key_of(id)) {
            Some(key) => Ok(key),
            None => Self::make_own(world, process),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn make_own(world: &World, process: ProcessId) -> Result<Key<Self>> {
        if let Some(id) = world.attached::<OwnBox>(process) {
            if world.primitive(id).is_some_and(|old| old.in_use().is_some()) {
                let held = world.object_name(id);
                return Err(Error::MessageType { process, held, asked: type_name::<T>() });
            }
            // The model may have removed it already.
            let _ = world.remove(id);
        }
        let ownership = if world.is_gone(process) { Ownership::Orphaned } else { Ownership::Own };
        let key = world.add(type_name::<T>(), |key| Self {
            key,
            ownership: ownership.into(),
            contents: Contents::new(world, None).into(),
        });
        own_box::register_type::<Self>(world, |world, id| {
            Some(world.object(world.key_of::<Self>(id)?).len())
        });
        world.attach::<OwnBox>(process, key.id());
        Ok(key)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.contents.borrow().counts()[0]
    }

    #[inline]
    pub fn has_receiver_for(&self, envelope: &Envelope) -> bool {
        self.contents.borrow_mut().has_receiver_for(envelope)
    }

    #[inline(never)]
    pub fn send(&self, world: &World, addressee: Option<ProcessId>, signed: bool, payload: T) {
        let served = self.contents.borrow_mut().send(world, Envelope::new(world, addressee, signed), payload);
        let get_payload = || Payload::Item(self.contents.borrow().get_last_sequence_number());
        world.note_transfer(self.key, || world.current_process(), || (Happening::Put, get_payload()));
        if let Some((receiver, receipt)) = served {
            world.grant(receiver, receipt);
            world.work_off();
        }
    }

    #[inline(always)]
    pub fn receive(&self, p: &Process, filter: Option<ProcessId>) -> Option<Message<T>> {
        let mut contents = self.contents.borrow_mut();
        let Some(ticket) = contents.find_message(p.id(), filter) else {
            contents.item_arrivals.track_miss(p, false);
            return None;
        };
        drop(contents);
        self.take(p, ticket)
    }

    #[inline]
    fn take(&self, p: &Process, ticket: u32) -> Option<Message<T>> {
        let (message, sender) = self.contents.borrow_mut().take(p, ticket);
        if let Some(message) = &message {
            let payload = Payload::Item(message.order as u64);
            // A blocking send takes effect when its message is taken, as a blocked put does.
            if let Some(sender) = sender {
                p.note_transfer(self.key, || Some(sender.process()), || (Happening::Put, payload));
            }
            p.note_transfer(self.key, || Some(p.id()), || (Happening::Got, payload));
        }
        if let Some(sender) = sender {
            release(p, sender);
        }
        Some(self.contents.borrow_mut().open(p, message?))
    }

    #[inline(always)]
    pub fn enlist_receiver(&self, world: &World, waiter: Waiter, filter: Option<ProcessId>) -> u32 {
        Side::Get(self.contents.borrow_mut().add_receiver(world, waiter, filter)).encode()
    }

    pub fn enlist_sender(
        &self,
        world: &World,
        waiter: Waiter,
        addressee: Option<ProcessId>,
        envelope: Envelope,
        payload: &mut Offered<T>,
    ) -> u32 {
        Side::Put(self.contents.borrow_mut().add_sender(world, waiter, addressee, envelope, payload)).encode()
    }

    #[inline(always)]
    pub fn collect(&self, p: &Process, receipt: u64) -> Message<T> {
        let mut contents = self.contents.borrow_mut();
        let message = contents.collect(receipt);
        p.note_transfer(self.key, || Some(p.id()), || (Happening::Got, Payload::Item(message.order as u64)));
        contents.open(p, message)
    }
}

/// Lets a blocked sender go on.
fn release(world: &World, sender: Waiter) {
    world.grant(sender, EMPTY_RECEIPT);
    world.work_off();
}

impl<T: 'static> Primitive for MailboxObject<T> {
    fn kind(&self) -> &'static str {
        if self.ownership.get() == Ownership::Shared { "mailbox" } else { "own box" }
    }

    fn metadata(&self) -> Metadata {
        let visibility = match self.ownership.get() {
            Ownership::Shared => Visibility::Listed,
            Ownership::Own | Ownership::Orphaned => Visibility::Implicit("a process's box"),
        };
        Metadata::new(Role::Channel).with_visibility(visibility)
    }

    fn never_deadlocks(&self) -> bool {
        true
    }

    fn look(&self, world: &World) {
        let redeliver = || self.contents.borrow_mut().redeliver(world);
        while let Some((receiver, receipt)) = redeliver() {
            world.grant(receiver, receipt);
        }
        if self.ownership.get() == Ownership::Orphaned && self.in_use().is_none() {
            // It may have been removed by an earlier look.
            let _ = world.remove(self.key);
        }
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        let mut contents = self.contents.borrow_mut();
        match Side::decode(ticket) {
            Side::Get(ticket) => _ = contents.remove_receiver(world, ticket, Outcome::Left(why)),
            Side::Put(ticket) => contents.withdraw_sender(world, ticket, Outcome::Left(why)),
        }
    }

    fn give_back(&self, _: &World, receipt: u64) {
        if receipt != EMPTY_RECEIPT {
            self.contents.borrow_mut().give_back(receipt);
        }
    }

    fn owner_ended(&self, world: &World, _: ProcessId, _: u32) {
        self.ownership.set(Ownership::Orphaned);
        if self.len() > 0 {
            let _unread = self.contents.borrow_mut().take_unread(world);
        }
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.contents.borrow().waiters()
    }

    fn want(&self, ticket: u32) -> Want {
        let contents = self.contents.borrow();
        match Side::decode(ticket) {
            Side::Get(ticket) => Want::Message { from: contents.filter_of(ticket) },
            Side::Put(ticket) => Want::Delivery { to: contents.addressee_of(ticket) },
        }
    }

    fn find_suppliers(&self, _: &World, want: &Want) -> Option<Suppliers> {
        match *want {
            Want::Message { from } => {
                Some(Suppliers { processes: Vec::from_iter(from), is_obstruction: false })
            }
            Want::Delivery { to } => Some(Suppliers { processes: Vec::from_iter(to), is_obstruction: true }),
            _ => None,
        }
    }

    fn in_use(&self) -> Option<&'static str> {
        (self.ownership.get() != Ownership::Shared && self.contents.borrow().counts() != [0; 3])
            .then_some("it holds or awaits messages")
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        let counts = self.contents.borrow().counts().map(|count| count as f64);
        ["level", "queue", "blocked senders"].into_iter().zip(counts).collect()
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        self.contents.borrow().report(world, figures);
    }

    fn restart_statistics(&self, world: &World) {
        self.contents.borrow_mut().statistics.iter_mut().for_each(|statistics| statistics.restart(world));
    }
}

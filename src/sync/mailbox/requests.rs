//! The general forms of send and receive.

use super::{
    message::{Envelope, Message},
    object::MailboxObject,
};
use crate::{
    kernel::{
        BlockedOn, Enlist, Grant, Handle, Key, Process, ProcessId, Request, Result, Waiter, World, or_fail,
    },
    sync::Offered,
};

pub(super) enum Destination<T> {
    Shared(Key<MailboxObject<T>>),
    Own(ProcessId),
}

/// A message that is ready to go. [`send`](Self::send) does not block; as a [`Request`], it waits
/// until the message is taken, and a miss takes the message back.
#[must_use = "a message goes nowhere until `send` or `wait` is called"]
pub struct Post<T> {
    destination: Destination<T>,
    addressee: Option<ProcessId>,
    signed: bool,
    payload: Offered<T>,
}

impl<T: 'static> Post<T> {
    #[inline]
    pub(super) fn new(destination: Destination<T>, addressee: Option<ProcessId>, payload: T) -> Self {
        Self { destination, addressee, signed: true, payload: Offered::new(payload) }
    }

    /// Lets only `addressee` receive it.
    pub fn to(mut self, addressee: ProcessId) -> Self {
        if let Destination::Own(owner) = &mut self.destination {
            *owner = addressee;
        }
        Self { addressee: Some(addressee), ..self }
    }

    /// Leaves out the sender, so that it passes every sender filter.
    pub fn unsigned(self) -> Self {
        Self { signed: false, ..self }
    }

    /// Sends without blocking.
    ///
    /// # Panics
    /// If it is for an own box that is in use for another type.
    #[inline(always)]
    #[track_caller]
    pub fn send(self, world: &World) {
        or_fail(self.try_send(world));
    }

    /// As [`send`](Self::send), but the refusal is returned as an error.
    #[inline(always)]
    #[track_caller]
    pub fn try_send(mut self, world: &World) -> Result<()> {
        if let Some(addressee) = self.addressee.map(Waiter::sole) {
            // It is likely to be woken, and its stack can be fetched while its box is looked up.
            world.prefetch_waiters(addressee, addressee);
        }
        if let Some(mailbox) = self.open_box(world)? {
            mailbox.send(world, self.addressee, self.signed, self.payload.take());
        }
        Ok(())
    }

    /// The box, unless its owner has ended.
    #[inline(always)]
    #[track_caller]
    fn open_box<'w>(&self, world: &'w World) -> Result<Option<&'w MailboxObject<T>>> {
        // Asking after the addressee also checks that it is of this simulation.
        let gone = matches!(self.addressee, Some(addressee) if world.is_gone(addressee));
        Ok(match self.destination {
            Destination::Own(_) if gone => None,
            _ => Some(world.object(self.key(world)?)),
        })
    }

    #[inline(always)]
    #[track_caller]
    fn key(&self, world: &World) -> Result<Key<MailboxObject<T>>> {
        match self.destination {
            Destination::Shared(key) => Ok(key),
            Destination::Own(owner) => MailboxObject::own(world, owner),
        }
    }

    #[inline]
    fn envelope(&self, world: &World) -> Envelope {
        Envelope::new(world, self.addressee, self.signed)
    }
}

crate::kernel::forward_options!(Post<T> { to(addressee: ProcessId); unsigned(); });

impl<T: 'static> Request for Post<T> {
    type Output = ();
    type Rest = T;

    #[inline]
    fn attempt(&mut self, p: &Process) -> Option<()> {
        let envelope = self.envelope(p);
        let mailbox = or_fail(self.open_box(p)).filter(|mailbox| mailbox.has_receiver_for(&envelope))?;
        mailbox.send(p, self.addressee, self.signed, self.payload.take());
        Some(())
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let (world, envelope) = (wait.world(), self.envelope(wait.world()));
        wait.join(or_fail(self.key(world)), BlockedOn::Send, |mailbox, waiter| {
            Some(mailbox.enlist_sender(world, waiter, self.addressee, envelope, &mut self.payload))
        });
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        self.payload.reclaim();
        Some(())
    }

    fn into_rest(mut self) -> T {
        self.payload.take()
    }

    fn retract(&mut self, _: &Process) {
        self.payload.reclaim();
    }
}

/// A request for a [`Message`]. Its [`attempt`](Request::attempt) is the non-blocking receive.
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Receive<T> {
    shared: Option<Key<MailboxObject<T>>>,
    /// The box that the wait stands in.
    awaited: Option<Key<MailboxObject<T>>>,
    filter: Option<ProcessId>,
}

impl<T: 'static> Receive<T> {
    #[inline]
    pub(super) fn new(shared: Option<Key<MailboxObject<T>>>) -> Self {
        Self { shared, awaited: None, filter: None }
    }

    /// Takes only messages that `sender` signed, and unsigned ones.
    pub fn from(self, sender: ProcessId) -> Self {
        Self { filter: Some(sender), ..self }
    }
}

crate::kernel::forward_options!(Receive<T> { from(sender: ProcessId); });

impl<T: 'static> Request for Receive<T> {
    type Output = Message<T>;
    type Rest = ();

    #[inline(always)]
    fn attempt(&mut self, p: &Process) -> Option<Message<T>> {
        if let Some(sender) = self.filter {
            // This checks that the filter is of this simulation.
            p.is_gone(sender);
        }
        let key = match self.shared {
            Some(key) => key,
            None => or_fail(MailboxObject::own(p, p.id())),
        };
        self.awaited = Some(key);
        p.object(key).receive(p, self.filter)
    }

    #[inline(always)]
    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        // Another branch of the same wait may have asked for another type since the attempt.
        if self.shared.is_none()
            && self.awaited.is_none_or(|key| world.primitive(key.id()).is_none())
            && let Some(owner) = world.current_process()
        {
            self.awaited = Some(or_fail(MailboxObject::own(world, owner)));
        }
        if let Some(key) = self.awaited {
            wait.join(
                key,
                BlockedOn::Receive,
                #[inline(always)]
                |mailbox, waiter| Some(mailbox.enlist_receiver(world, waiter, self.filter)),
            );
        }
    }

    #[inline(always)]
    fn collect(&mut self, p: &Process, grant: Grant) -> Option<Message<T>> {
        Some(p.awaited(self.awaited?).collect(p, grant.receipt?))
    }

    fn into_rest(self) {}
}

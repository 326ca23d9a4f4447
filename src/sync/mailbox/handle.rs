//! The public methods that send and receive messages.

use super::{
    object::MailboxObject,
    own_box,
    requests::{Destination, Post, Receive},
};
use crate::kernel::{Name, Process, ProcessId, Request, World, handle, or_fail};

handle! {
    /// A shared, unbounded box for messages of type `T`.
    ///
    /// A message *matches* a receiver unless it is addressed to another, or it is signed by another
    /// than the receiver filters on. A send hands it to the earliest matching receiver, or else
    /// stores it; a receive takes the earliest matching message. Delivery takes no time.
    ///
    /// Every process also has a box of its own: see [`World::send`].
    #[doc(alias = "JSimMessageBox")]
    Mailbox<T> => MailboxObject<T>
}

impl World {
    /// Makes a shared [`Mailbox`].
    pub fn mailbox<T: 'static>(&self, name: impl Into<Name>) -> Mailbox<T> {
        Mailbox { key: self.add(name, |key| MailboxObject::shared(self, key)) }
    }

    /// Sends to the own box of `addressee`, without blocking. The running process signs it.
    /// A process that has ended still accepts messages, and drops them.
    ///
    /// # Panics
    /// If that box holds, or its owner waits for, messages of another type.
    #[inline]
    #[track_caller]
    #[doc(alias = "sendMessageWithoutBlocking")]
    pub fn send<T: 'static>(&self, addressee: ProcessId, payload: T) {
        addressee.message(payload).send(self);
    }

    /// How many messages are stored in the own box of `process`.
    #[track_caller]
    pub fn message_count(&self, process: ProcessId) -> usize {
        own_box::count_messages(self, process)
    }
}

impl ProcessId {
    /// The general form of a send to this process's own box.
    pub fn message<T: 'static>(self, payload: T) -> Post<T> {
        Post::new(Destination::Own(self), Some(self), payload)
    }
}

impl Process {
    /// Sends to the own box of `addressee`, and waits until the message is taken.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "sendMessageWithBlocking")]
    pub fn send_blocking<T: 'static>(&mut self, addressee: ProcessId, payload: T) {
        self.wait_plainly(addressee.message(payload), "send_blocking", "message(..).wait(p)");
    }

    /// Takes the earliest message from this process's own box, and first waits for one.
    ///
    /// # Panics
    /// If the box holds messages of another type.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "receiveMessageWithBlocking")]
    pub fn receive<T: 'static>(&mut self) -> T {
        self.wait_plainly(self.next_message(), "receive", "next_message().wait(p)").payload
    }

    /// Takes the earliest message from this process's own box, if there is one.
    #[track_caller]
    #[doc(alias = "receiveMessageWithoutBlocking")]
    pub fn try_receive<T: 'static>(&self) -> Option<T> {
        Some(self.next_message().attempt(self)?.payload)
    }

    /// The general form of [`receive`](Self::receive).
    pub fn next_message<T: 'static>(&self) -> Receive<T> {
        Receive::new(None)
    }
}

impl<T: 'static> Mailbox<T> {
    /// Sends a message for anyone, without blocking. The running process signs it.
    #[inline]
    #[track_caller]
    pub fn send(self, world: &World, payload: T) {
        or_fail(self.message(payload).try_send(world));
    }

    /// Sends a message for anyone, and waits until it is taken.
    #[inline(always)]
    #[track_caller]
    pub fn send_blocking(self, p: &mut Process, payload: T) {
        p.wait_plainly(self.message(payload), "send_blocking", "message(..).wait(p)");
    }

    /// The general form of a send.
    pub fn message(self, payload: T) -> Post<T> {
        Post::new(Destination::Shared(self.key), None, payload)
    }

    /// Takes the earliest message that is for this process, and first waits for one.
    #[inline(always)]
    #[track_caller]
    pub fn receive(self, p: &mut Process) -> T {
        p.wait_plainly(self.next_message(), "receive", "next_message().wait(p)").payload
    }

    /// Takes the earliest message that is for this process, if there is one.
    #[track_caller]
    pub fn try_receive(self, p: &Process) -> Option<T> {
        Some(self.next_message().attempt(p)?.payload)
    }

    /// The general form of [`receive`](Self::receive).
    pub fn next_message(self) -> Receive<T> {
        Receive::new(Some(self.key))
    }

    /// How many messages are stored.
    #[track_caller]
    pub fn len(self, world: &World) -> usize {
        world.object(self.key).len()
    }

    /// Whether no message is stored.
    #[track_caller]
    pub fn is_empty(self, world: &World) -> bool {
        self.len(world) == 0
    }
}

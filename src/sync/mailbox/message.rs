//! A message as the model receives it, and as a box stores it.

use super::match_key::{MatchKey, Member};
use crate::kernel::{ProcessId, World};

/// A message with its envelope, as the [general form](crate::Receive) of a receive gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "JSimMessage")]
pub struct Message<T> {
    /// What was sent.
    pub payload: T,
    /// The sender that it names, unless it is unsigned.
    pub sender: Option<ProcessId>,
    /// The process that sent it, signed or not.
    pub actual_sender: Option<ProcessId>,
    /// The only process that can receive it, if there is one.
    pub addressee: Option<ProcessId>,
    /// When it was sent.
    pub sent_at: f64,
}

/// What a [`Message`] says besides its payload, in half the size.
#[derive(Clone, Copy)]
pub(super) struct Envelope {
    pub match_key: MatchKey,
    pub actual_sender: Option<ProcessId>,
    pub sent_at: f64,
}

impl Envelope {
    #[inline(always)]
    pub fn new(world: &World, addressee: Option<ProcessId>, signed: bool) -> Self {
        let actual_sender = world.current_process();
        let match_key = MatchKey::new(addressee, actual_sender.filter(|_| signed));
        Self { match_key, actual_sender, sent_at: world.now() }
    }
}

pub(super) struct StoredMessage<T> {
    pub order: i64,
    pub envelope: Envelope,
    pub payload: T,
}

impl<T> StoredMessage<T> {
    #[inline(always)]
    pub fn with<U>(self, payload: impl FnOnce(T) -> U) -> StoredMessage<U> {
        StoredMessage { order: self.order, envelope: self.envelope, payload: payload(self.payload) }
    }

    #[inline(always)]
    pub fn open(self, receiver: ProcessId) -> Message<T> {
        let Envelope { match_key, actual_sender, sent_at } = self.envelope;
        let sender = actual_sender.filter(|_| match_key.names_sender());
        let addressee = match_key.names_receiver().then_some(receiver);
        Message { payload: self.payload, sender, actual_sender, addressee, sent_at }
    }
}

impl<T> Member for StoredMessage<T> {
    #[inline(always)]
    fn get_match_key(&self) -> MatchKey {
        self.envelope.match_key
    }

    #[inline(always)]
    fn order(&self) -> i64 {
        self.order
    }
}

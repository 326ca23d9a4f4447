//! What is in a box: stored messages, blocked receivers, blocked senders, and messages on their way.

use super::{
    match_key::{MatchKey, Member},
    matching::Members,
    message::{Envelope, Message, StoredMessage},
    statistics::Statistics,
};
use crate::{
    collections::List,
    kernel::{Figures, ItemArrivals, Process, ProcessId, Waiter, World},
    measure::Outcome,
    sync::{
        GrantTable, Offered, PREFETCH_THRESHOLD, PendingItem, PendingItemPool, grant_table::INLINE_RECEIPT,
    },
};

enum Payload<T> {
    Sent(T),
    /// It is still with the blocked sender who has this ticket.
    Offered(u32),
}

struct Receiver {
    order: i64,
    waiter: Waiter,
    filter: Option<ProcessId>,
    since: f64,
}

impl Member for Receiver {
    #[inline(always)]
    fn get_match_key(&self) -> MatchKey {
        MatchKey::new(Some(self.waiter.process()), self.filter)
    }

    #[inline(always)]
    fn order(&self) -> i64 {
        self.order
    }
}

struct Sender<T> {
    waiter: Waiter,
    addressee: Option<ProcessId>,
    since: f64,
    pending_item: PendingItem<T>,
    /// The ticket of its message.
    message: u32,
}

/// A waiter who is to be granted, and the receipt.
pub(super) type Served = (Waiter, u64);

pub(super) struct Contents<T> {
    messages: Members<StoredMessage<Payload<T>>>,
    receivers: Members<Receiver>,
    /// A message whose receiver has not run yet. Its receipt is `INLINE_RECEIPT`.
    granted: Option<StoredMessage<T>>,
    arrivals: i64,
    cold_state: Option<Box<ColdState<T>>>,
    pub statistics: Option<Box<Statistics>>,
    pub item_arrivals: ItemArrivals,
}

/// The state that most boxes never allocate.
struct ColdState<T> {
    senders: List<Sender<T>>,
    pending_pool: PendingItemPool<T>,
    /// Further messages whose receivers have not run yet.
    granted: GrantTable<StoredMessage<T>>,
    /// Messages whose receivers were killed first.
    returned: Vec<StoredMessage<T>>,
}

impl<T> ColdState<T> {
    #[cold]
    fn boxed() -> Box<Self> {
        let (senders, pending_pool) = Default::default();
        Box::new(Self { senders, pending_pool, granted: GrantTable::default(), returned: Vec::new() })
    }
}

impl<T> Contents<T> {
    #[inline]
    pub fn new(world: &World, statistics: Option<Box<Statistics>>) -> Self {
        let (messages, receivers) = (Members::new(), Members::new());
        Self {
            messages,
            receivers,
            granted: None,
            arrivals: 0,
            cold_state: None,
            statistics,
            item_arrivals: ItemArrivals::new(world),
        }
    }

    #[inline(always)]
    fn get_cold_state(&mut self) -> &mut ColdState<T> {
        self.cold_state.get_or_insert_with(ColdState::boxed)
    }

    #[inline(always)]
    fn allocate_sequence_number(&mut self) -> i64 {
        self.arrivals += 1;
        self.arrivals
    }

    /// The sequence number of the latest message or receiver.
    pub fn get_last_sequence_number(&self) -> u64 {
        self.arrivals as u64
    }

    /// How many messages are stored, how many receivers are blocked, and how many senders.
    #[inline]
    pub fn counts(&self) -> [usize; 3] {
        [
            self.messages.len(),
            self.receivers.len(),
            self.cold_state.as_ref().map_or(0, |cold_state| cold_state.senders.len()),
        ]
    }

    #[inline(always)]
    fn store(&mut self, world: &World, message: StoredMessage<Payload<T>>) -> u32 {
        if let Some(statistics) = &mut self.statistics {
            statistics.stored.set(world, self.messages.len() + 1);
        }
        self.messages.insert(message)
    }

    #[inline(always)]
    fn unstore(&mut self, world: &World, ticket: u32) -> StoredMessage<Payload<T>> {
        if let Some(statistics) = &mut self.statistics {
            statistics.stored.set(world, self.messages.len() - 1);
        }
        self.messages.remove(ticket)
    }

    #[inline]
    pub fn has_receiver_for(&mut self, envelope: &Envelope) -> bool {
        self.receivers.find(envelope.match_key).is_some()
    }

    #[inline(always)]
    pub fn send(&mut self, world: &World, envelope: Envelope, payload: T) -> Option<Served> {
        if let Some(statistics) = &mut self.statistics {
            statistics.senders.record_immediate(world, Outcome::ServedAtOnce);
        }
        let order = self.allocate_sequence_number();
        self.item_arrivals.track_put(world, order as u64, || envelope.actual_sender);
        self.deliver(world, StoredMessage { order, envelope, payload })
    }

    /// Hands a message to its receiver, or else stores it.
    #[inline(always)]
    fn deliver(&mut self, world: &World, message: StoredMessage<T>) -> Option<Served> {
        let Some(ticket) = self.receivers.find(message.get_match_key()) else {
            self.store(world, message.with(Payload::Sent));
            return None;
        };
        let receiver = self.remove_receiver(world, ticket, Outcome::Served);
        if self.receivers.len() >= PREFETCH_THRESHOLD {
            self.prefetch_receivers(world);
        }
        if self.granted.is_some() {
            return Some((receiver, self.get_cold_state().granted.insert(message)));
        }
        self.granted = Some(message);
        Some((receiver, INLINE_RECEIPT))
    }

    #[inline(never)]
    fn prefetch_receivers(&self, world: &World) {
        if let Some([head, second]) = self.receivers.peek_queued_pair() {
            world.prefetch_waiters(head.waiter, second.waiter);
        }
    }

    #[inline(always)]
    pub fn collect(&mut self, receipt: u64) -> StoredMessage<T> {
        match self.granted.take_if(|_| receipt == INLINE_RECEIPT) {
            Some(message) => message,
            None => self.get_cold_state().granted.remove(receipt),
        }
    }

    /// Gives `message` to the running process.
    #[inline(always)]
    pub fn open(&mut self, p: &Process, message: StoredMessage<T>) -> Message<T> {
        if p.tracks_arrivals() {
            self.item_arrivals.track_take(p, message.order as u64, message.envelope.sent_at);
        }
        message.open(p.id())
    }

    pub fn give_back(&mut self, receipt: u64) {
        let message = self.collect(receipt);
        self.get_cold_state().returned.push(message);
    }

    /// Delivers the messages that were given back, until one finds a receiver.
    pub fn redeliver(&mut self, world: &World) -> Option<Served> {
        loop {
            let message = self.cold_state.as_mut()?.returned.pop()?;
            if let Some(served) = self.deliver(world, message) {
                return Some(served);
            }
        }
    }

    /// The ticket of the earliest message for a receiver.
    #[inline(always)]
    pub fn find_message(&mut self, receiver: ProcessId, filter: Option<ProcessId>) -> Option<u32> {
        self.messages.find(MatchKey::new(Some(receiver), filter))
    }

    /// Takes a stored message, and gives its sender too if that is blocked.
    #[inline(always)]
    pub fn take(&mut self, world: &World, ticket: u32) -> (Option<StoredMessage<T>>, Option<Waiter>) {
        if let Some(statistics) = &mut self.statistics {
            statistics.receivers.record_immediate(world, Outcome::ServedAtOnce);
        }
        let StoredMessage { order, envelope, payload } = self.unstore(world, ticket);
        let (payload, sender) = match payload {
            Payload::Sent(payload) => (Some(payload), None),
            Payload::Offered(ticket) => {
                let sender = self.remove_sender(world, ticket, Outcome::Served);
                // During shutdown, a blocked sender may have dropped its message.
                (self.get_cold_state().pending_pool.take(sender.pending_item), Some(sender.waiter))
            }
        };
        (payload.map(|payload| StoredMessage { order, envelope, payload }), sender)
    }

    /// Takes out, in order, the messages whose senders do not wait for them.
    pub fn take_unread(&mut self, world: &World) -> Vec<impl Sized + use<T>> {
        let sent = self.messages.iter().filter(|(_, message)| matches!(message.payload, Payload::Sent(_)));
        let mut tickets: Vec<_> = sent.map(|(ticket, message)| (message.order, ticket)).collect();
        tickets.sort_unstable();
        tickets.iter().for_each(|&(order, _)| self.item_arrivals.track_discard(world, order as u64));
        tickets.into_iter().map(|(_, ticket)| self.unstore(world, ticket)).collect()
    }

    #[inline(always)]
    pub fn add_receiver(&mut self, world: &World, waiter: Waiter, filter: Option<ProcessId>) -> u32 {
        if let Some(statistics) = &mut self.statistics {
            statistics.receivers.set_length(world, self.receivers.len() + 1);
        }
        self.item_arrivals.track_miss(world, true);
        let order = self.allocate_sequence_number();
        self.receivers.insert(Receiver { order, waiter, filter, since: world.now() })
    }

    #[inline(always)]
    pub fn remove_receiver(&mut self, world: &World, ticket: u32, outcome: Outcome) -> Waiter {
        let Receiver { waiter, since, .. } = self.receivers.remove(ticket);
        if let Some(statistics) = &mut self.statistics {
            statistics.receivers.set_length(world, self.receivers.len());
            statistics.receivers.record_wait(world, &waiter, since, outcome);
        }
        waiter
    }

    pub fn add_sender(
        &mut self,
        world: &World,
        waiter: Waiter,
        addressee: Option<ProcessId>,
        envelope: Envelope,
        payload: &mut Offered<T>,
    ) -> u32 {
        let (order, cold_state) = (self.allocate_sequence_number(), self.get_cold_state());
        let pending_item = payload.share(&mut cold_state.pending_pool);
        let ticket = cold_state.senders.push_back(Sender {
            waiter,
            addressee,
            since: world.now(),
            pending_item,
            message: 0,
        });
        let len = cold_state.senders.len();
        self.item_arrivals.track_put(world, order as u64, || Some(waiter.process()));
        if let Some(statistics) = &mut self.statistics {
            statistics.senders.set_length(world, len);
        }
        self.get_cold_state().senders[ticket].message =
            self.store(world, StoredMessage { order, envelope, payload: Payload::Offered(ticket) });
        ticket
    }

    fn remove_sender(&mut self, world: &World, ticket: u32, outcome: Outcome) -> Sender<T> {
        let senders = &mut self.get_cold_state().senders;
        let (sender, len) = (senders.remove(ticket), senders.len());
        if let Some(statistics) = &mut self.statistics {
            statistics.senders.set_length(world, len);
            statistics.senders.record_wait(world, &sender.waiter, sender.since, outcome);
        }
        sender
    }

    /// Takes out a blocked sender, who keeps its message.
    pub fn withdraw_sender(&mut self, world: &World, ticket: u32, outcome: Outcome) {
        let Sender { pending_item, message, .. } = self.remove_sender(world, ticket, outcome);
        let order = self.unstore(world, message).order;
        self.item_arrivals.track_discard(world, order as u64);
        self.get_cold_state().pending_pool.close(pending_item);
    }

    pub fn filter_of(&self, receiver: u32) -> Option<ProcessId> {
        self.receivers[receiver].filter
    }

    pub fn addressee_of(&self, sender: u32) -> Option<ProcessId> {
        self.cold_state.as_ref()?.senders[sender].addressee
    }

    fn senders(&self) -> impl Iterator<Item = &Sender<T>> {
        self.cold_state.iter().flat_map(|cold_state| cold_state.senders.iter()).map(|(_, sender)| sender)
    }

    pub fn waiters(&self) -> Vec<Waiter> {
        let receivers = self.receivers.iter().map(|(_, receiver)| receiver.waiter);
        receivers.chain(self.senders().map(|sender| sender.waiter)).collect()
    }

    pub fn report(&self, world: &World, figures: &mut Figures) {
        let Some(statistics) = &self.statistics else { return };
        statistics.stored.integrate(world).report(figures, "level".into(), true);
        let receivers =
            self.receivers.iter().map(|(_, receiver)| (receiver.waiter.process(), receiver.since));
        statistics.receivers.report(world, figures, "receive", true, receivers);
        let senders = self.senders().map(|sender| (sender.waiter.process(), sender.since));
        statistics.senders.report(world, figures, "send", false, senders);
    }
}

//! Who can be served by a semaphore, a store, a tank, a box, a signal or a condition.

use super::{
    Machine,
    waits::{Branch, Object, Place, Verdict},
};
use crate::{
    history::{Miss, Value},
    program::{Envelope, Priority, Transfer, Want, passes},
};

#[derive(Default)]
pub struct Store {
    pub capacity: usize,
    first_capacity: usize,
    /// In the order in which they come out.
    pub items: Vec<Item>,
}

#[derive(Clone, Copy)]
pub struct Item {
    pub number: u32,
    priority: Priority,
    order: i64,
}

#[derive(Clone, Copy)]
pub struct Letter {
    pub owner: Option<usize>,
    number: u32,
    to: Option<usize>,
    signed_by: Option<usize>,
    order: i64,
}

/// What a wait is granted, with all that is needed to give it back.
#[derive(Clone, Copy)]
pub enum Gift {
    Plain(Value),
    Permit,
    Item(usize, Item),
    Amount(u32),
    Letter(Letter),
}

const NOTHING: Gift = Gift::Plain(Value::Nothing);

impl Store {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, first_capacity: capacity, items: Vec::new() }
    }
}

impl Gift {
    pub fn value(self) -> Value {
        match self {
            Self::Plain(value) => value,
            Self::Permit => Value::Nothing,
            Self::Item(_, Item { number, .. }) | Self::Letter(Letter { number, .. }) => Value::Item(number),
            Self::Amount(amount) => Value::Number(amount),
        }
    }
}

impl Letter {
    fn new(number: u32, envelope: Envelope, sender: Option<usize>, order: i64) -> Self {
        let signed_by = sender.filter(|_| envelope.signed);
        Self { owner: envelope.owner(), number, to: envelope.to, signed_by, order }
    }

    fn matches(&self, receiver: usize, filter: Option<usize>) -> bool {
        self.to.is_none_or(|to| to == receiver)
            && (filter.is_none() || self.signed_by.is_none() || self.signed_by == filter)
    }
}

impl Place {
    fn accepts_item(&self, item: u32) -> bool {
        matches!(self.branch, Branch::Want(Want::Take { parity, .. }, _) if passes(item, parity))
    }

    fn accepts_letter(&self, letter: &Letter) -> bool {
        matches!(self.branch, Branch::Want(Want::Receive { from, .. }, _) if letter.matches(self.process, from))
    }

    fn transfer(&self) -> Option<Transfer> {
        if let Branch::Want(Want::Transfer(transfer), _) = self.branch { Some(transfer) } else { None }
    }
}

impl Machine<'_> {
    pub fn new_item(&mut self) -> u32 {
        self.items_made += 1;
        self.items_made - 1
    }

    /// Takes what is wanted, if it can be had now without overtaking anyone.
    pub fn attempt(&mut self, process: usize, branch: Branch) -> Option<Gift> {
        let (want, item) = match branch {
            Branch::Want(want, item) => (want, item),
            Branch::Start(claim) => return self.admit(process, claim, true).map(Gift::Plain),
            Branch::Outage(resource) => {
                let has_started = self.resources[resource].count_missing_units() == 0;
                return has_started.then_some(Gift::Plain(Value::Nothing));
            }
            Branch::Work(_) | Branch::Gone => return None,
        };
        match want {
            Want::Delay(_) | Want::Activation | Want::Firing { latch: false } => None,
            Want::Permit(_) => self.take_permit(),
            Want::Claim(claim) => self.admit(process, claim, false).map(Gift::Plain),
            Want::Joint(claims) => self.admit_jointly(process, claims).map(Gift::Plain),
            Want::Take { store, parity, .. } => self.get(store, parity),
            Want::Offer { store, priority } => self.put(store, item, priority).then_some(NOTHING),
            Want::Transfer(transfer) => self.transfer_at_once(transfer),
            Want::Receive { own_box, from } => self.receive(own_box.then_some(process), process, from),
            Want::Post(envelope) => {
                let letter = Letter::new(item, envelope, Some(process), 0);
                let awaited =
                    self.line(Object::Box(letter.owner)).iter().any(|place| place.accepts_letter(&letter));
                awaited.then(|| self.send(item, envelope)).map(|()| NOTHING)
            }
            Want::Firing { latch: true } => self.latch.map(|value| Gift::Plain(Value::Number(value))),
            Want::AtLeast(least) => (self.shared >= least).then_some(NOTHING),
            Want::Ended(one) => self.processes[one].ended.then_some(NOTHING),
            Want::BothEnded(one, other) => {
                (self.processes[one].ended && self.processes[other].ended).then_some(NOTHING)
            }
        }
    }

    /// Serves one waiter, if any can be served.
    pub fn serve_one(&mut self, object: Object) -> bool {
        let line = self.line(object);
        let served = match object {
            Object::Resource(resource) => return self.serve_resource(resource),
            Object::Store(store) => return self.serve_store(store),
            Object::Signal { .. } | Object::End(_) => None,
            Object::Semaphore => line.first().and_then(|&head| Some((head, self.take_permit()?))),
            Object::Tank => [false, true].into_iter().find_map(|fills| {
                let head = *line.iter().find(|place| place.transfer().is_some_and(|own| own.fills == fills))?;
                Some((head, self.transfer(head.transfer()?)?))
            }),
            Object::Box(owner) => (0..self.letters.len()).find_map(|index| {
                let letter = Some(self.letters[index]).filter(|letter| letter.owner == owner)?;
                let receiver = *line.iter().find(|place| place.accepts_letter(&letter))?;
                Some((receiver, Gift::Letter(self.letters.remove(index))))
            }),
            Object::Shared => line
                .into_iter()
                .find(|place| matches!(place.branch, Branch::Want(Want::AtLeast(least), _) if self.shared >= least))
                .map(|place| (place, NOTHING)),
        };
        served.map(|(place, gift)| self.grant(place, gift)).is_some()
    }

    pub fn give_back(&mut self, gift: Gift) {
        let object = match gift {
            Gift::Plain(_) => return,
            Gift::Permit => {
                self.permits += 1;
                Object::Semaphore
            }
            Gift::Item(store, item) => {
                self.shelve(store, item);
                Object::Store(store)
            }
            Gift::Amount(amount) => {
                self.tank += amount;
                Object::Tank
            }
            Gift::Letter(letter) => {
                self.letters.push(letter);
                self.letters.sort_by_key(|letter| letter.order);
                Object::Box(letter.owner)
            }
        };
        self.changed.push_back(object);
    }

    pub fn take_permit(&mut self) -> Option<Gift> {
        self.permits = self.permits.checked_sub(1)?;
        Some(Gift::Permit)
    }

    /// Those who wait are turned away. What was granted is still delivered, but has nowhere to go back to.
    pub fn renew(&mut self, index: usize) {
        let mut line = self.line(Object::Store(index));
        line.sort_by_key(|place| matches!(place.branch, Branch::Want(Want::Offer { .. }, _)));
        self.stores[index] = Store::new(self.stores[index].first_capacity);
        for place in line {
            if self.is_queued(place) {
                self.turn_away(place.process, Miss::Removed);
            }
        }
        self.look_again();
        for wait in self.processes.iter_mut().filter_map(|process| process.wait.as_mut()) {
            for branch in &mut wait.branches {
                if matches!(*branch, Branch::Want(Want::Take { store, .. } | Want::Offer { store, .. }, _) if store == index)
                {
                    *branch = Branch::Gone;
                }
            }
            if let Some(Verdict::Won(_, gift)) = &mut wait.verdict
                && matches!(*gift, Gift::Item(store, _) if store == index)
            {
                *gift = Gift::Plain(gift.value());
            }
        }
    }

    fn shelve(&mut self, store: usize, item: Item) {
        self.stores[store].items.push(item);
        self.stores[store].items.sort_by_key(|item| (-item.priority, item.order));
    }

    fn first_putter(&self, store: usize) -> Option<(Place, u32)> {
        self.line(Object::Store(store)).into_iter().find_map(|place| match place.branch {
            Branch::Want(Want::Offer { .. }, item) => Some((place, item)),
            _ => None,
        })
    }

    /// An item goes to the first getter who accepts it, room or not, or else on the shelf.
    fn place_item(&mut self, store: usize, number: u32, priority: Priority, putter: Option<Place>) -> bool {
        let is_other = |place: &Place| putter.is_none_or(|putter| putter.process != place.process);
        let getter = self
            .line(Object::Store(store))
            .into_iter()
            .find(|place| is_other(place) && place.accepts_item(number));
        if getter.is_none() && self.stores[store].items.len() >= self.stores[store].capacity {
            return false;
        }
        let item = Item { number, priority, order: self.arrival() };
        putter.into_iter().for_each(|putter| self.grant(putter, NOTHING));
        match getter {
            Some(getter) => self.grant(getter, Gift::Item(store, item)),
            None => self.shelve(store, item),
        }
        true
    }

    pub fn put(&mut self, store: usize, item: u32, priority: Priority) -> bool {
        let leads = self.first_putter(store).is_none_or(|(head, _)| head.priority < priority);
        let done = leads && self.place_item(store, item, priority, None);
        self.settle(Object::Store(store));
        done
    }

    /// Takes from the shelf, or else straight from the first putter.
    pub fn get(&mut self, store: usize, parity: Option<u32>) -> Option<Gift> {
        let item = match self.stores[store].items.iter().position(|item| passes(item.number, parity)) {
            Some(index) => self.stores[store].items.remove(index),
            None => {
                let (putter, number) = self.first_putter(store).filter(|&(_, item)| passes(item, parity))?;
                self.grant(putter, NOTHING);
                Item { number, priority: putter.priority, order: 0 }
            }
        };
        self.settle(Object::Store(store));
        Some(Gift::Item(store, item))
    }

    fn serve_store(&mut self, store: usize) -> bool {
        for getter in self.line(Object::Store(store)) {
            if let Some(index) =
                self.stores[store].items.iter().position(|item| getter.accepts_item(item.number))
            {
                let item = self.stores[store].items.remove(index);
                self.grant(getter, Gift::Item(store, item));
                return true;
            }
        }
        self.first_putter(store)
            .is_some_and(|(putter, item)| self.place_item(store, item, putter.priority, Some(putter)))
    }

    fn transfer(&mut self, Transfer { fills, amount, partial, .. }: Transfer) -> Option<Gift> {
        let available = if fills { self.tank_capacity.saturating_sub(self.tank) } else { self.tank };
        let moved = Some(amount.min(available)).filter(|&moved| moved == amount || (partial && moved > 0))?;
        self.tank = if fills { self.tank + moved } else { self.tank - moved };
        Some(if fills { Gift::Plain(Value::Number(moved)) } else { Gift::Amount(moved) })
    }

    pub fn transfer_at_once(&mut self, transfer: Transfer) -> Option<Gift> {
        let mut waiting = self.places.iter().filter_map(Place::transfer);
        if waiting.any(|other| other.fills == transfer.fills && other.priority >= transfer.priority) {
            return None;
        }
        let gift = self.transfer(transfer)?;
        self.settle(Object::Tank);
        Some(gift)
    }

    pub fn send(&mut self, item: u32, envelope: Envelope) {
        let letter = Letter::new(item, envelope, self.current, self.arrival());
        self.letters.push(letter);
        self.settle(Object::Box(letter.owner));
    }

    /// The letters in a box, oldest first, each with its sender if that is blocked on it.
    pub fn letters_in(&self, owner: Option<usize>) -> Vec<(Letter, Option<Place>)> {
        let offered = self.line(Object::Box(owner)).into_iter().filter_map(|place| match place.branch {
            Branch::Want(Want::Post(envelope), item) => {
                Some((Letter::new(item, envelope, Some(place.process), place.order), Some(place)))
            }
            _ => None,
        });
        let sent = self.letters.iter().filter(|letter| letter.owner == owner).map(|&letter| (letter, None));
        let mut letters: Vec<_> = sent.chain(offered).collect();
        letters.sort_by_key(|(letter, _)| letter.order);
        letters
    }

    fn receive(&mut self, owner: Option<usize>, receiver: usize, filter: Option<usize>) -> Option<Gift> {
        let (letter, sender) =
            self.letters_in(owner).into_iter().find(|(letter, _)| letter.matches(receiver, filter))?;
        self.letters.retain(|other| other.number != letter.number);
        sender.into_iter().for_each(|sender| self.grant(sender, NOTHING));
        self.settle(Object::Box(owner));
        Some(Gift::Letter(letter))
    }

    /// A wait for two processes follows one at a time, and is woken only by the last end.
    pub fn wake_joiners(&mut self, ended: usize) {
        while let Some(&place) = self.line(Object::End(ended)).first() {
            match place.branch {
                Branch::Want(Want::BothEnded(_, other), _) if !self.processes[other].ended => {
                    let order = self.arrival();
                    self.places.retain(|&own| own != place);
                    self.places.push(Place { object: Object::End(other), order, ..place });
                }
                Branch::Want(Want::BothEnded(..), _) => {
                    self.grant(place, NOTHING);
                    self.look_again();
                }
                _ => self.grant(place, NOTHING),
            }
        }
        self.look_again();
    }

    /// Says how many waited.
    pub fn fire(&mut self, latch: bool, value: u32) -> usize {
        let value = if latch { *self.latch.get_or_insert(value) } else { value };
        let waiting = self.line(Object::Signal { latch }).len();
        while let Some(&first) = self.line(Object::Signal { latch }).first() {
            self.grant(first, Gift::Plain(Value::Number(value)));
        }
        self.look_again();
        waiting
    }
}

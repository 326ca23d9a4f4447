//! The model's own books: what its processes have been told, whatever the library holds.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use crate::{
    history::Value,
    program::{Envelope, Want},
};

#[derive(Default)]
pub struct Ledger {
    pub items: Vec<Item>,
    /// The wait that each process is in, or was killed in.
    pub waits: BTreeMap<usize, Wait>,
    /// The units of each acquisition, by process and resource.
    pub held: BTreeMap<(usize, usize), Vec<usize>>,
    /// Signals less the permits taken, and amounts put less those taken.
    pub permits: i64,
    pub amount: i64,
    /// Whether a call has set the capacity of a resource.
    pub has_set_capacity: bool,
    /// How often each closure, and each guard on a stack, has been dropped.
    pub drops: Vec<u32>,
}

pub struct Wait {
    pub wants: Vec<Want>,
    pub serves: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Store(usize),
    /// Its store was removed.
    Gone,
    /// With the sender.
    Box(Envelope, Option<usize>),
}

#[derive(Debug)]
pub struct Item {
    pub home: Home,
    /// Its putter has been told that it is in.
    pub accepted: bool,
    pub received: bool,
    pub drops: u32,
}

/// An item or a message.
pub struct Token {
    pub number: u32,
    ledger: Rc<RefCell<Ledger>>,
}

/// Counts the runs of its destructor.
pub struct Keepsake {
    number: usize,
    ledger: Rc<RefCell<Ledger>>,
}

impl Token {
    pub fn new(ledger: &Rc<RefCell<Ledger>>, home: Home) -> Self {
        let items = &mut ledger.borrow_mut().items;
        items.push(Item { home, accepted: false, received: false, drops: 0 });
        Self { number: items.len() as u32 - 1, ledger: ledger.clone() }
    }

    pub fn receive(self) -> Value {
        self.ledger.borrow_mut().items[self.number as usize].received = true;
        Value::Item(self.number)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.ledger.borrow_mut().items[self.number as usize].drops += 1;
    }
}

impl Keepsake {
    pub fn new(ledger: &Rc<RefCell<Ledger>>) -> Self {
        let drops = &mut ledger.borrow_mut().drops;
        drops.push(0);
        Self { number: drops.len() - 1, ledger: ledger.clone() }
    }
}

impl Drop for Keepsake {
    fn drop(&mut self) {
        self.ledger.borrow_mut().drops[self.number] += 1;
    }
}

impl Ledger {
    /// Books a want that was met. `item` is the one that it carried, if any.
    pub fn book(&mut self, process: Option<usize>, want: Want, item: usize, value: Value) {
        match (want, value) {
            (Want::Offer { .. } | Want::Post(_), _) => self.items[item].accepted = true,
            (Want::Permit(_), _) => self.permits -= 1,
            (Want::Transfer(transfer), Value::Number(moved)) => {
                self.amount += i64::from(moved) * if transfer.fills { 1 } else { -1 };
            }
            _ => {}
        }
        for claim in want.claims() {
            let process = process.expect("only processes hold units");
            self.held.entry((process, claim.resource)).or_default().push(claim.units);
        }
    }
}

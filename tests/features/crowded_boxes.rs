//! A box with long lines on both sides, beside a plain search through lists.

use std::{cell::RefCell, rc::Rc};

use jsim::{
    Result,
    prelude::*,
    rand::{RngExt, SeedableRng, rngs::SmallRng},
};

const CAST: usize = 150;

#[derive(Clone, Copy)]
struct Letter {
    number: u64,
    to: Option<ProcessId>,
    from: Option<ProcessId>,
}

type Receiver = (ProcessId, Option<ProcessId>);

impl Letter {
    fn suits(self, (receiver, filter): Receiver) -> bool {
        self.to.is_none_or(|to| to == receiver) && self.from.zip(filter).is_none_or(|(a, b)| a == b)
    }
}

struct Reference {
    dice: SmallRng,
    cast: Vec<ProcessId>,
    sent: u64,
    stored: Vec<Letter>,
    waiting: Vec<Receiver>,
    handed: Vec<(ProcessId, Letter)>,
    most_stored: usize,
    most_waiting: usize,
    kills: usize,
}

impl Reference {
    /// One of the first `among` in the cast, or nobody.
    fn someone(&mut self, among: usize) -> Option<ProcessId> {
        self.dice.random_bool(0.8).then(|| self.cast[self.dice.random_range(0..among)])
    }

    fn deliver(&mut self, letter: Letter) {
        match self.waiting.iter().position(|&receiver| letter.suits(receiver)) {
            Some(place) => self.handed.push((self.waiting.remove(place).0, letter)),
            None => self.stored.insert(self.stored.partition_point(|it| it.number < letter.number), letter),
        }
        self.most_stored = self.most_stored.max(self.stored.len());
    }

    fn ask(&mut self, receiver: Receiver) {
        match self.stored.iter().position(|letter| letter.suits(receiver)) {
            Some(place) => self.handed.push((receiver.0, self.stored.remove(place))),
            None => self.waiting.push(receiver),
        }
        self.most_waiting = self.most_waiting.max(self.waiting.len());
    }

    fn collect(&mut self, receiver: ProcessId) -> Option<Letter> {
        self.waiting.retain(|it| it.0 != receiver);
        let place = self.handed.iter().position(|it| it.0 == receiver)?;
        Some(self.handed.remove(place).1)
    }
}

type Oracle = Rc<RefCell<Reference>>;

fn send_some(p: &World, mailbox: Mailbox<u64>, oracle: &Oracle) {
    let reference = &mut *oracle.borrow_mut();
    for _ in 0..reference.dice.random_range(1..8) {
        reference.sent += 1;
        let from = p.current_process().filter(|_| reference.dice.random_bool(0.9));
        let letter = Letter { number: reference.sent, to: reference.someone(CAST), from };
        let post = mailbox.message(letter.number);
        let post = if from.is_some() { post } else { post.unsigned() };
        letter.to.into_iter().fold(post, |post, to| post.to(to)).send(p);
        reference.deliver(letter);
    }
    // What a killed receiver was handed goes back among later messages.
    while !reference.handed.is_empty() && reference.dice.random_bool(0.1) {
        let (victim, letter) = reference.handed.remove(0);
        p.kill(victim).unwrap();
        reference.deliver(letter);
        reference.kills += 1;
        let place = reference.cast.iter().position(|&it| it == victim).unwrap();
        reference.cast[place] = actor(p, mailbox, oracle.clone());
    }
    assert_eq!(mailbox.len(p), reference.stored.len());
}

fn actor(world: &World, mailbox: Mailbox<u64>, oracle: Oracle) -> ProcessId {
    world.spawn("actor", move |p| {
        loop {
            let [pause, patience, choice] = [(); 3].map(|()| oracle.borrow_mut().dice.random::<f64>());
            p.hold(pause);
            // Gluts and droughts take turns.
            if choice < if p.now() % 20.0 < 5.0 { 0.5 } else { 0.05 } {
                send_some(p, mailbox, &oracle);
                continue;
            }
            let filter = oracle.borrow_mut().someone(10);
            oracle.borrow_mut().ask((p.id(), filter));
            let request = filter.into_iter().fold(mailbox.next_message(), |request, from| request.from(from));
            let got = request.timeout(2.0 * patience).wait(p).ok().map(|got| got.value);
            assert_eq!(
                got.map(|message| (message.payload, message.addressee, message.sender)),
                oracle.borrow_mut().collect(p.id()).map(|letter| (letter.number, letter.to, letter.from)),
            );
        }
    })
}

#[test]
fn the_earliest_match_wins_however_long_the_lines_are() -> Result<()> {
    let mut sim = Simulation::new(1);
    let mailbox = sim.mailbox("box");
    let oracle = Rc::new(RefCell::new(Reference {
        dice: SmallRng::seed_from_u64(1),
        cast: Vec::new(),
        sent: 0,
        stored: Vec::new(),
        waiting: Vec::new(),
        handed: Vec::new(),
        most_stored: 0,
        most_waiting: 0,
        kills: 0,
    }));
    oracle.borrow_mut().cast = (0..CAST).map(|_| actor(&sim, mailbox, oracle.clone())).collect();
    sim.run_until(200.0)?;
    let Reference { most_stored, most_waiting, kills, .. } = *oracle.borrow();
    assert!(most_stored > 500 && most_waiting > 50 && kills > 100, "{most_stored} {most_waiting} {kills}");
    Ok(())
}

#[test]
fn messages_of_killed_receivers_keep_their_order_behind_many_others() -> Result<()> {
    let mut sim = Simulation::new(1);
    let mailbox = sim.mailbox("box");
    sim.spawn("stranger", move |p| (0..100).for_each(|_| mailbox.send(p, 0)));
    let friend = sim.spawn_task("friend", move |p| {
        let request = move |friend| mailbox.next_message().from(friend);
        let friend = p.id();
        let victims = [(); 3].map(|()| p.spawn("victim", move |p| drop(request(friend).wait(p))));
        p.hold(1.0);
        (1..=5).for_each(|number| mailbox.send(p, number));
        victims.into_iter().try_for_each(|victim| p.kill(victim))?;
        Ok(std::iter::from_fn(|| Some(request(friend).attempt(p)?.payload)).collect())
    });
    sim.run()?;
    assert_eq!(friend.take_result(), Some(vec![1, 2, 3, 4, 5]));
    Ok(())
}

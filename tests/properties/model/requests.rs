//! Turns wants into the library's requests, all of one type.

use jsim::{Enlist, Grant, Post, prelude::*};

use super::{
    Model,
    ledger::{Home, Token},
    number, whole,
};
use crate::{
    history::Value,
    program::{Claim, Envelope, Transfer, Want, passes},
};

/// The part of [`Request`] that can stand behind a pointer.
trait Boxed {
    fn try_now(&mut self, p: &Process) -> Option<Value>;
    fn queue_up(&mut self, wait: &mut Enlist<'_>);
    fn pick_up(&mut self, p: &Process, grant: Grant) -> Option<Value>;
    fn take_back(&mut self, p: &Process);
}

impl<R: Request<Output = Value>> Boxed for R {
    fn try_now(&mut self, p: &Process) -> Option<Value> {
        self.attempt(p)
    }

    fn queue_up(&mut self, wait: &mut Enlist<'_>) {
        self.enlist(wait);
    }

    fn pick_up(&mut self, p: &Process, grant: Grant) -> Option<Value> {
        self.collect(p, grant)
    }

    fn take_back(&mut self, p: &Process) {
        self.retract(p);
    }
}

pub struct AnyRequest(Box<dyn Boxed>);

impl Request for AnyRequest {
    type Output = Value;
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<Value> {
        self.0.try_now(p)
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        self.0.queue_up(wait);
    }

    fn collect(&mut self, p: &Process, grant: Grant) -> Option<Value> {
        self.0.pick_up(p, grant)
    }

    fn retract(&mut self, p: &Process) {
        self.0.take_back(p);
    }

    fn into_rest(self) {}
}

fn boxed<R: Request + 'static>(request: R, value: fn(R::Output) -> Value) -> AnyRequest {
    AnyRequest(Box::new(request.map(value)))
}

pub fn nothing((): ()) -> Value {
    Value::Nothing
}

pub fn amount(amount: f64) -> Value {
    Value::Number(whole(amount))
}

pub fn server(server: usize) -> Value {
    Value::Number(server as u32)
}

impl Model {
    pub fn item(&self, store: usize) -> Token {
        Token::new(&self.ledger, Home::Store(store))
    }

    pub fn letter(&self, world: &World, envelope: Envelope) -> Token {
        Token::new(&self.ledger, Home::Box(envelope, world.current_process().map(number)))
    }

    pub fn post(&self, world: &World, envelope: Envelope) -> Post<Token> {
        let letter = self.letter(world, envelope);
        let post = match envelope.to.map(|to| self.process(to)) {
            Some(to) if envelope.direct => to.message(letter),
            Some(to) => self.mailbox.message(letter).to(to),
            None => self.mailbox.message(letter),
        };
        if envelope.signed { post } else { post.unsigned() }
    }

    pub fn transfer(&self, Transfer { fills, amount, partial, priority }: Transfer) -> jsim::Transfer {
        let transfer = if fills { self.tank.offer(amount.into()) } else { self.tank.take(amount.into()) };
        if partial { transfer.partial() } else { transfer }.priority(priority)
    }

    fn claim(&self, claim: Claim) -> jsim::Claim {
        self.resources[claim.resource].request().units(claim.units).priority(claim.priority)
    }

    pub fn request(&self, p: &Process, want: Want) -> AnyRequest {
        match want {
            Want::Delay(duration) => boxed(delay(duration.into()), nothing),
            Want::Activation => boxed(activation(), nothing),
            Want::Permit(priority) => boxed(self.semaphore.permit().priority(priority), nothing),
            Want::Claim(claim) => boxed(self.claim(claim), server),
            Want::Joint(claims) => boxed(claim_all(claims.map(|claim| self.claim(claim))), |servers| {
                Value::Servers(servers[0], servers[1])
            }),
            Want::Take { store, parity, priority } => {
                let take = self.store(store).take().priority(priority);
                let take = if parity.is_some() {
                    take.filter(move |item| passes(item.number, parity))
                } else {
                    take
                };
                boxed(take, Token::receive)
            }
            Want::Offer { store, priority } => {
                boxed(self.store(store).offer(self.item(store)).priority(priority), nothing)
            }
            Want::Transfer(transfer) => boxed(self.transfer(transfer), amount),
            Want::Receive { own_box, from } => {
                let receive = if own_box { p.next_message() } else { self.mailbox.next_message() };
                let receive = match from {
                    Some(sender) => receive.from(self.process(sender)),
                    None => receive,
                };
                boxed(receive, |message| message.payload.receive())
            }
            Want::Post(envelope) => boxed(self.post(p, envelope), nothing),
            Want::Firing { latch } => boxed(self.signals[usize::from(latch)].firing(), Value::Number),
            Want::AtLeast(least) => boxed(self.shared.until(move |&value| value >= least), nothing),
            Want::Ended(one) => boxed(self.process(one).ended(), nothing),
            Want::BothEnded(one, other) => {
                boxed(all_ended([self.process(one), self.process(other)]), nothing)
            }
        }
    }

    /// Makes the plain call for a want, or else the general one, which must not miss either.
    pub fn plain_call(&self, p: &mut Process, want: Want) -> Value {
        match want {
            Want::Delay(duration) if duration % 2 == 0 => p.hold(duration.into()),
            Want::Delay(duration) => p.hold_until(p.now() + f64::from(duration)),
            Want::Activation => p.passivate(),
            Want::Permit(0) => self.semaphore.wait(p),
            Want::Claim(Claim { resource, units: 1, priority: 0 }) => {
                return server(self.resources[resource].acquire(p));
            }
            Want::Take { store, parity: None, priority: 0 } => return self.store(store).get(p).receive(),
            Want::Take { store, parity, priority: 0 } => {
                return self.store(store).get_where(p, move |item| passes(item.number, parity)).receive();
            }
            Want::Offer { store, priority: 0 } => self.store(store).put(p, self.item(store)),
            Want::Transfer(Transfer { fills, amount: asked, partial, priority: 0 }) => {
                match (fills, partial) {
                    (true, true) => return amount(self.tank.put_up_to(p, asked.into())),
                    (false, true) => return amount(self.tank.get_up_to(p, asked.into())),
                    (true, false) => self.tank.put(p, asked.into()),
                    (false, false) => self.tank.get(p, asked.into()),
                }
                return Value::Number(asked);
            }
            Want::Receive { own_box: true, from: None } => return p.receive::<Token>().receive(),
            Want::Receive { own_box: false, from: None } => return self.mailbox.receive(p).receive(),
            Want::Post(envelope @ Envelope { to: None, signed: true, .. }) => {
                let letter = self.letter(p, envelope);
                self.mailbox.send_blocking(p, letter);
            }
            Want::Post(envelope @ Envelope { to: Some(to), direct: true, signed: true }) => {
                let letter = self.letter(p, envelope);
                p.send_blocking(self.process(to), letter);
            }
            Want::Firing { latch } => return Value::Number(self.signals[usize::from(latch)].wait(p)),
            Want::AtLeast(least) => self.shared.wait_until(p, move |&value| value >= least),
            Want::Ended(one) => p.join(self.process(one)),
            Want::BothEnded(one, other) => p.join_all([self.process(one), self.process(other)]),
            _ => {
                return self
                    .request(p, want)
                    .wait(p)
                    .unwrap_or_else(|missed| jsim::fail(missed.into()))
                    .value;
            }
        }
        Value::Nothing
    }
}

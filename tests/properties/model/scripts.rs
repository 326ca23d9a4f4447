//! The bodies of processes.

use std::rc::Rc;

use jsim::{Missed, WaitResult, prelude::*};

use super::{
    Model,
    ledger::{self, Keepsake},
    number, whole,
};
use crate::{
    history::{Miss, Outcome, Value},
    program::{Call, Claim, Limits, Op, Script, Start, Time, Want},
};

/// Lives on the stack of a process, and speaks its last words.
struct Frame<'a> {
    model: &'a Rc<Model>,
    script: &'a Script,
    p: &'a mut Process,
    _keepsake: Keepsake,
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.model.log(self.p, Outcome::Unwound);
        self.script.last_words.iter().for_each(|call| self.model.perform(self.p, call));
    }
}

/// Applies limits to a request or a job, which share no trait.
macro_rules! limited {
    ($request:expr, $limits:expr) => {{
        let time = |time: Option<Time>| time.map_or(f64::INFINITY, f64::from);
        let request = $request.timeout(time($limits.timeout)).deadline(time($limits.deadline));
        if $limits.interruptible { request.interruptible() } else { request }
    }};
}

impl Model {
    pub fn make(self: &Rc<Self>, world: &World, script: usize) {
        let (model, keepsake) = (self.clone(), Keepsake::new(&self.ledger));
        let body = move |p: &mut Process| {
            let (_captured, script) = (keepsake, &model.program.scripts[script]);
            let frame = Frame { model: &model, script, p, _keepsake: Keepsake::new(&model.ledger) };
            for op in &script.ops {
                let outcome = model.execute(frame.p, op);
                model.ledger.borrow_mut().waits.remove(&number(frame.p.id()));
                model.log(frame.p, outcome);
            }
        };
        let process = match self.program.scripts[script].start {
            Start::Now => world.spawn("script", body),
            Start::Idle => world.create("script", body),
            Start::Background => world.spawn_background("script", body),
        };
        self.processes.borrow_mut().push(process);
    }

    fn execute(self: &Rc<Self>, p: &mut Process, op: &Op) -> Outcome {
        let me = number(p.id());
        match *op {
            Op::Call(Call::Kill(victim)) => {
                Outcome::Call(p.kill(self.process(victim)).ok().map(|()| Value::Nothing))
            }
            Op::Call(ref call) => Outcome::Call(self.call(p, call)),
            Op::Wait(ref wait) => {
                let (wants, first_item) = self.begin(p, &wait.wants, false);
                let outcome = self.wait(p, &wants, wait.limits);
                if let Outcome::Got { branch, value, .. } = outcome {
                    let item = first_item + wants[..branch].iter().filter(|want| want.carries_item()).count();
                    self.ledger.borrow_mut().book(Some(me), wants[branch], item, value);
                }
                outcome
            }
            Op::Plain(want) => {
                let (since, (wants, item)) = (p.now(), self.begin(p, &[want], false));
                let value = self.plain_call(p, wants[0]);
                self.ledger.borrow_mut().book(Some(me), wants[0], item, value);
                Outcome::Got { branch: 0, value, waited: whole(p.now() - since) }
            }
            Op::Attempt(want) => {
                let (wants, item) = self.begin(p, &[want], false);
                let value = self.request(p, wants[0]).attempt(p);
                Outcome::Call(
                    value.inspect(|&value| self.ledger.borrow_mut().book(Some(me), wants[0], item, value)),
                )
            }
            Op::Serve { claim: claim @ Claim { resource, units, priority }, work, limits } => {
                self.begin(p, &[Want::Claim(claim)], true);
                let job = self.resources[resource].job(f64::from(work)).units(units).priority(priority);
                outcome(limited!(job, limits).wait(p), |served| {
                    (
                        0,
                        Value::Served {
                            server: served.server,
                            evictions: served.evictions,
                            preempted: whole(served.preempted),
                        },
                    )
                })
            }
            Op::Release(resource) => {
                let held = self.ledger.borrow_mut().held.entry((me, resource)).or_default().pop();
                Outcome::Call(held.map(|_| self.resources[resource].release(p)).map(|()| Value::Nothing))
            }
            Op::ReleaseUnits(resource, mut units) => {
                self.resources[resource].release_units(p, units);
                let mut ledger = self.ledger.borrow_mut();
                let held = ledger.held.entry((me, resource)).or_default();
                while let Some(latest) = held.pop() {
                    if latest > units {
                        held.push(latest - units);
                        break;
                    }
                    units -= latest;
                }
                Outcome::Call(Some(Value::Nothing))
            }
        }
    }

    /// Notes a wait in the ledger. Gives its wants, and the number of the first item that they will carry.
    fn begin(&self, p: &Process, wants: &[Want], serves: bool) -> (Vec<Want>, usize) {
        let wants: Vec<_> = wants.iter().map(|want| want.among(self.processes.borrow().len())).collect();
        let wait = ledger::Wait { wants: wants.clone(), serves };
        let mut ledger = self.ledger.borrow_mut();
        ledger.waits.insert(number(p.id()), wait);
        (wants, ledger.items.len())
    }

    fn wait(&self, p: &mut Process, wants: &[Want], limits: Limits) -> Outcome {
        match *wants {
            [only] => outcome(limited!(self.request(p, only), limits).wait(p), |value| (0, value)),
            [first, second] => {
                let either = self.request(p, first).or(self.request(p, second));
                outcome(limited!(either, limits).wait(p), |winner| match winner {
                    Either::First(value) => (0, value),
                    Either::Second(value) => (1, value),
                })
            }
            _ => {
                let any = any_of(wants.iter().map(|&want| self.request(p, want)));
                outcome(limited!(any, limits).wait(p), |winner| winner)
            }
        }
    }
}

fn outcome<T, Rest>(result: WaitResult<T, Rest>, winner: impl FnOnce(T) -> (usize, Value)) -> Outcome {
    match result {
        Ok(got) => {
            let (branch, value) = winner(got.value);
            Outcome::Got { branch, value, waited: whole(got.waited) }
        }
        Err(Missed { reason, waited, remaining, .. }) => {
            let why = match reason {
                Reason::TimedOut => Miss::TimedOut,
                Reason::Interrupted(cause) => Miss::InterruptedBy(cause.by().map(number)),
                Reason::Balked => Miss::Balked,
                Reason::Removed => Miss::Removed,
                Reason::Evicted => Miss::Evicted,
                other => unreachable!("no program misses a wait as {other:?}"),
            };
            Outcome::Missed { why, waited: whole(waited), remaining: remaining.map(whole) }
        }
    }
}

//! Semaphores, queues, messages, signals and conditions.

use jsim::prelude::*;

use crate::rig::{Case, Rig, Timed};

pub const CASES: &[Case] = &[
    Case::new("semaphore", "wait, hold, signal", semaphore),
    Case::new("queue with activation", "hold, pop, activate, wait", queue),
    Case::new("messages: own box", "hold, send, receive", own_box),
    Case::new("messages: short-lived receiver", "spawn, hold, send, receive", short_lived_receiver),
    Case::new("messages: shared box", "hold, send, receive", shared_box),
    Case::new("messages: addressed", "hold, send to one of n, receive", addressed),
    Case::new("messages: selective receive", "hold, send, receive", selective_receive).sized(10_000),
    Case::new("signal: all wake", "wait", signal),
    Case::new("condition: all wake", "wait", condition_for_all),
    Case::new("condition: one of n wakes", "hold, change, n tests, wait", condition_for_one),
];

fn semaphore(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, permits) = (rig.time, rig.sim.semaphore("permits", n as u64 / 10));
    rig.workers(n, move |p| {
        permits.wait(p);
        p.hold(time.sample(p));
        permits.signal(p);
    });
    rig.steady((n / 10) as f64)
}

/// As in J-Sim: processes passivate in a queue, and another activates them.
fn queue(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, queue) = (rig.time, rig.sim.queue("queue"));
    rig.workers(n, move |p| {
        if p.now() == 0.0 {
            // They line up in another order than their stacks lie in memory.
            p.hold(1e-9 * time.sample(p));
        }
        p.wait(queue);
    });
    rig.feeder(move |p| p.activate_now(queue.pop_front(p).unwrap()).unwrap());
    rig.steady(1.0)
}

fn own_box(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let done = rig.done;
    for pair in 0..n / 2 {
        let receiver = rig.sim.spawn("receiver", move |p| {
            loop {
                assert_eq!(p.receive::<usize>(), pair);
                done.add();
            }
        });
        rig.feeder(move |p| p.send(receiver, pair));
    }
    rig.steady((n / 2) as f64)
}

fn short_lived_receiver(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let time = rig.time;
    rig.workers(n / 2, move |p| {
        let receiver = p.spawn("receiver", |p| assert_eq!(p.receive::<f64>(), p.now()));
        p.hold(time.sample(p));
        p.send(receiver, p.now());
    });
    rig.steady((n / 2) as f64)
}

fn shared_box(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let mailbox = rig.sim.mailbox::<f64>("mailbox");
    rig.workers(n, move |p| assert_eq!(mailbox.receive(p), p.now()));
    rig.feeder(move |p| mailbox.send(p, p.now()));
    rig.steady(1.0)
}

/// Each message is for one of the `n` who wait at a shared box, and seldom for the first.
fn addressed(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let mailbox = rig.sim.mailbox::<ProcessId>("mailbox");
    rig.workers(n, move |p| assert_eq!(mailbox.receive(p), p.id()));
    let (receivers, time) = (rig.sim.processes(), rig.time);
    rig.feeder(move |p| {
        let receiver = receivers[(time.sample(p) * 1e9) as usize % n];
        mailbox.message(receiver).to(receiver).send(p);
    });
    rig.steady(1.0)
}

/// The wanted message lies behind `n` others, from a hundred senders.
fn selective_receive(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, mailbox) = (rig.time, rig.sim.mailbox::<bool>("mailbox"));
    for _ in 0..100 {
        rig.sim.spawn("other sender", move |p| (0..n / 100).for_each(|_| mailbox.send(p, false)));
    }
    rig.workers(1, move |p| {
        p.hold(time.sample(p));
        mailbox.send(p, true);
        assert!(mailbox.next_message().from(p.id()).wait(p).unwrap().value.payload);
    });
    let cost = rig.steady(1.0);
    assert_eq!(mailbox.len(&rig.sim), n);
    cost
}

/// Calls `tick` at every whole time.
fn each_unit_of_time(rig: &Rig, mut tick: impl FnMut(&World) + 'static) {
    rig.sim.schedule_repeating(1.0, move |world| {
        tick(world);
        Some(world.now() + 1.0)
    });
}

fn signal(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let bell = rig.sim.signal::<()>("bell");
    rig.workers(n, move |p| bell.wait(p));
    each_unit_of_time(&rig, move |world| assert_eq!(bell.fire(world, ()), n));
    rig.steady(n as f64)
}

fn condition_for_all(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let round = rig.sim.shared("round", 0_u64);
    rig.workers(n, move |p| {
        let seen = round.get(p);
        round.wait_until(p, move |&round| round > seen);
    });
    each_unit_of_time(&rig, move |world| round.with(world, |round| *round += 1));
    rig.steady(n as f64)
}

/// A change tests the predicate of every waiter, so the cost must grow with `n`.
fn condition_for_one(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    rig.operations = 500;
    let called = rig.sim.shared("called", 0_usize);
    for first in 1..=n {
        let mut number = first;
        rig.workers(1, move |p| {
            called.wait_until(p, move |&called| called >= number);
            number += n;
        });
    }
    rig.feeder(move |p| called.with(p, |called| *called += 1));
    rig.steady(1.0)
}

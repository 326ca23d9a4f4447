//! Primitives and requests of the model's own that panic, or do what they should not.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
};

use jsim::{BlockedOn, Enlist, Error, Grant, Key, Leave, Primitive, Waiter, prelude::*};

use crate::support::*;

/// The methods of [`Primitive`] and [`Request`] that a [`Trick`] can be played in.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Look,
    Withdraw,
    GiveBack,
    OwnerEnded,
    AwaitsBackground,
    Attempt,
    QueueUp,
    Enlist,
    Collect,
    Retract,
}

type Trick = Box<dyn FnOnce(&World)>;

/// A correct semaphore whose permits are owned, but for one trick that it plays once.
#[derive(Default)]
struct Gate {
    permits: Cell<u32>,
    line: RefCell<VecDeque<(u32, Waiter)>>,
    tickets: Cell<u32>,
    trick: Cell<Option<(Method, Trick)>>,
}

impl Gate {
    fn play(&self, world: &World, now_in: Method) {
        match self.trick.take() {
            Some((method, trick)) if method == now_in => trick(world),
            other => self.trick.set(other),
        }
    }

    fn add_permit(&self) {
        self.permits.set(self.permits.get() + 1);
    }
}

impl Primitive for Gate {
    fn kind(&self) -> &'static str {
        "gate"
    }

    fn look(&self, world: &World) {
        while self.permits.get() > 0 {
            let Some((_, waiter)) = self.line.borrow_mut().pop_front() else { break };
            self.permits.set(self.permits.get() - 1);
            world.grant(waiter, 0);
        }
        self.play(world, Method::Look);
    }

    fn withdraw(&self, world: &World, ticket: u32, _: Leave) {
        self.line.borrow_mut().retain(|&(own, _)| own != ticket);
        self.play(world, Method::Withdraw);
    }

    fn give_back(&self, world: &World, _: u64) {
        self.add_permit();
        self.play(world, Method::GiveBack);
    }

    fn owner_ended(&self, world: &World, _: ProcessId, _: u32) {
        self.add_permit();
        self.play(world, Method::OwnerEnded);
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.line.borrow().iter().map(|&(_, waiter)| waiter).collect()
    }

    fn awaits_background(&self, world: &World) -> bool {
        let waiting = !self.line.borrow().is_empty();
        self.play(world, Method::AwaitsBackground);
        waiting
    }
}

#[derive(Clone, Copy)]
struct Pass(Key<Gate>);

impl Pass {
    fn new(world: &World) -> Self {
        Self(world.add("gate", |_| Gate::default()))
    }

    fn rig(self, world: &World, method: Method, trick: impl FnOnce(&World) + 'static) {
        world.object(self.0).trick.set(Some((method, Box::new(trick))));
    }

    fn open(self, world: &World) {
        world.object(self.0).add_permit();
        world.settle(world.object(self.0));
    }
}

impl Request for Pass {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<()> {
        let gate = p.object(self.0);
        gate.play(p, Method::Attempt);
        gate.permits.set(gate.permits.get().checked_sub(1)?);
        p.own(p.id(), self.0, 0);
        Some(())
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.0, BlockedOn::Other, |gate, waiter| {
            gate.play(world, Method::QueueUp);
            let ticket = gate.tickets.replace(gate.tickets.get() + 1);
            gate.line.borrow_mut().push_back((ticket, waiter));
            Some(ticket)
        });
        world.awaited(self.0).play(world, Method::Enlist);
    }

    fn collect(&mut self, p: &Process, _: Grant) -> Option<()> {
        p.own(p.id(), self.0, 0);
        p.awaited(self.0).play(p, Method::Collect);
        Some(())
    }

    fn into_rest(self) {}

    fn retract(&mut self, p: &Process) {
        p.awaited(self.0).play(p, Method::Retract);
    }
}

/// Something that ends a wait at time 1.
type Ending = fn(&World, Pass, Semaphore, ProcessId);

const ENDINGS: [(&str, Ending); 8] = [
    ("timeout", |_, _, _, _| ()),
    ("grant", |world, gate, _, _| gate.open(world)),
    ("grant elsewhere", |world, _, other, _| other.signal(world)),
    ("activation", |world, _, _, waiter| _ = world.activate_now(waiter)),
    ("interrupt", |world, _, _, waiter| _ = world.interrupt(waiter, ())),
    ("removal", |world, gate, _, waiter| _ = world.remove_waiter(waiter, gate.0)),
    ("kill", |world, _, _, waiter| _ = world.kill(waiter)),
    ("kill after grant", |world, gate, _, waiter| {
        gate.open(world);
        _ = world.kill(waiter);
    }),
];

/// Plays `trick` on a waiter in every method, under every ending. Checks that the waiter's stack
/// is dropped once, that it stays in no queue and leaves no entry, and that it does not get past
/// another hold once it is killed. Gives the failures of each case in which the trick was played.
fn play_everywhere(trick: fn(&World, Pass, ProcessId)) -> Vec<(Method, Vec<String>)> {
    use Method::*;
    let mut played = Vec::new();
    for method in [Look, Withdraw, GiveBack, OwnerEnded, Attempt, QueueUp, Enlist, Collect, Retract] {
        for (name, ending) in ENDINGS {
            let case = format!("{method:?} under {name}");
            let (mut sim, log) = (Simulation::new(1), Log::default());
            let (gate, other, own) = (Pass::new(&sim), sim.semaphore("other", 0), log.clone());
            let waiter = sim.spawn("waiter", move |p| {
                let _local = own.on_drop("dropped");
                let _ = gate.or(other.permit()).or(activation()).timeout(1.0).interruptible().wait(p);
                p.hold(2.0);
                assert_eq!((p.now() >= 2.0, p.state(p.id())), (true, ProcessState::Active), "runs wrongly");
            });
            let was_played = sim.shared("played", false);
            gate.rig(&sim, method, move |world| {
                was_played.set(world, true);
                trick(world, gate, waiter);
            });
            sim.schedule_at(1.0, move |world| ending(world, gate, other, waiter));

            let results = (0..10).map_while(|_| sim.run_until(10.0).err());
            let failures: Vec<_> = results.map(|error| failure::<()>(Err(error)).error.to_string()).collect();
            assert!(!failures.iter().any(|failure| failure.contains("runs wrongly")), "{case}");
            assert_eq!(log.entries(), ["dropped"], "{case}");
            assert_eq!((sim.process_count(), sim.calendar_len(), other.queue_len(&sim)), (0, 0, 0), "{case}");
            let gate = sim.primitive(jsim::Handle::id(&gate.0));
            assert!(gate.is_none_or(|gate| gate.waiters().is_empty()), "{case}");
            assert_usable(&mut sim);
            if was_played.get(&sim) {
                played.push((method, failures));
            }
        }
        assert!(played.last().is_some_and(|last| last.0 == method), "{method:?} is never called");
    }
    played
}

#[track_caller]
fn assert_harmless(trick: fn(&World, Pass, ProcessId)) {
    for (method, failures) in play_everywhere(trick) {
        assert!(failures.is_empty(), "{method:?}: {failures:?}");
    }
}

#[test]
fn a_panic_in_any_method_is_reported_once() {
    for (method, failures) in play_everywhere(|_, _, _| panic!("trick")) {
        assert_eq!(failures, ["panicked: trick"], "{method:?}");
    }
}

#[test]
fn any_method_may_kill_the_waiter() {
    assert_harmless(|world, _, waiter| _ = world.kill(waiter));
}

#[test]
fn no_method_can_schedule_the_waiter_twice() {
    assert_harmless(|world, _, waiter| _ = world.activate(waiter, 8.0));
    assert_harmless(|world, _, waiter| _ = world.interrupt(waiter, ()));
}

#[test]
fn any_method_may_remove_its_own_object() {
    for (method, failures) in play_everywhere(|world, gate, _| _ = world.remove(gate.0)) {
        let is_clear = |failure: &String| failure.contains("has been removed");
        assert!(failures.iter().all(is_clear), "{method:?}: {failures:?}");
    }
}

#[test]
fn a_waiter_that_is_killed_as_it_times_out_does_not_run() {
    let mut sim = Simulation::new(1);
    let gate = Pass::new(&sim);
    let waiter = sim.spawn_task("waiter", move |p| Ok(gate.timeout(1.0).wait(p).is_ok()));
    let id = waiter.id();
    gate.rig(&sim, Method::Withdraw, move |world| world.kill(id).unwrap());
    sim.run().unwrap();
    assert_eq!((waiter.take_result(), sim.process_count()), (None, 0));
}

#[test]
fn a_slot_is_freed_once_when_its_object_is_removed_while_a_wait_joins_it() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let gate = Pass::new(&sim);
    gate.rig(&sim, Method::QueueUp, move |world| world.remove(gate.0).unwrap());
    sim.spawn("waiter", move |p| _ = gate.or(delay_until(-1.0)).wait(p));
    failure(sim.run());
    let first = sim.shared("first", log.on_drop("first"));
    first.read(&sim, |_| {
        sim.shared("second", 0);
        assert!(log.entries().is_empty(), "an object was dropped while it was borrowed");
    });
}

#[test]
fn an_entry_may_be_cancelled_while_the_run_asks_whether_it_is_awaited() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (gate, own) = (Pass::new(&sim), log.clone());
    let waiter = sim.spawn("waiter", move |p| _ = gate.wait(p));
    let repair = sim.schedule_at(1.0, move |_| own.add("ran")).in_background(&sim);
    sim.schedule_at(2.0, |world| world.stop()).in_background(&sim);
    gate.rig(&sim, Method::AwaitsBackground, move |world| repair.cancel(world).unwrap());
    assert_eq!((sim.run().unwrap(), sim.now(), sim.calendar_len()), (Halt::Stopped, 2.0, 0));
    assert_usable(&mut sim);
    assert_eq!((log.entries(), sim.processes()), (vec![], vec![waiter]));
}

#[test]
fn no_entry_is_lost_to_a_panic_while_the_run_asks_whether_it_is_awaited() {
    let mut sim = Simulation::new(1);
    let gate = Pass::new(&sim);
    let waiter = sim.spawn_task("waiter", move |p| Ok(gate.wait(p)?.waited));
    sim.schedule_at(1.0, move |world| gate.open(world)).in_background(&sim);
    gate.rig(&sim, Method::AwaitsBackground, |_| panic!("trick"));
    assert_says(failure(sim.run()), "trick");
    sim.run().unwrap();
    assert_eq!(waiter.take_result(), Some(1.0));
}

#[test]
fn a_grant_to_someone_who_no_longer_waits_is_refused() {
    let mut sim = Simulation::new(1);
    let gate = Pass::new(&sim);
    let sleeper = sim.spawn("sleeper", move |p| {
        gate.timeout(1.0).wait(p).unwrap_err();
        p.hold(5.0);
    });
    sim.run_until(0.5).unwrap();
    let stale = sim.object(gate.0).waiters()[0];
    sim.schedule_at(2.0, move |world| world.grant(stale, 0));
    assert_says(failure(sim.run()), "was granted something that it does not wait for");
    assert_eq!(sim.schedule_time(sleeper), Some(6.0));
}

#[test]
fn a_queue_without_withdraw_is_reported_when_it_is_first_needed() {
    struct Forgetful;
    impl Primitive for Forgetful {
        fn kind(&self) -> &'static str {
            "turnstile"
        }
    }
    struct Join(Key<Forgetful>);
    impl Request for Join {
        type Output = ();
        type Rest = ();
        fn attempt(&mut self, _: &Process) -> Option<()> {
            None
        }
        fn enlist(&mut self, wait: &mut Enlist<'_>) {
            wait.join(self.0, BlockedOn::Other, |_, _| Some(0));
        }
        fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
            Some(())
        }
        fn into_rest(self) {}
    }
    let mut sim = Simulation::new(1);
    let key = sim.add("forgetful", |_| Forgetful);
    sim.spawn("waiter", move |p| _ = Join(key).timeout(1.0).wait(p));
    let failure = failure(sim.run());
    assert!(matches!(failure.error, Error::Misuse(..)));
    assert_says(&failure, "must implement `withdraw`");
}

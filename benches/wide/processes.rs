//! Starting, stopping and stepping processes, and the events that need none.

use std::{collections::VecDeque, hint::black_box, mem::DropGuard};

use jsim::{
    events::{Context, Pipeline},
    prelude::*,
};

use crate::{
    calendar::holding,
    rig::{Case, Count, Rig, Timed},
};

pub const CASES: &[Case] = &[
    Case::new("interrupt", "hold, interrupt, wait again", interrupt),
    Case::new("kill", "hold, spawn, kill", |n| kill(n, false)),
    Case::new("kill: with a destructor", "hold, spawn, kill", |n| kill(n, true)),
    Case::new("join", "spawn, hold, join", join),
    Case::new("join: task", "spawn a task, hold, join", task),
    Case::new("source with sub-streams", "arrive, draw twice, hold, end", source),
    Case::new("actions", "schedule, run", actions),
    Case::new("modules", "enqueue, pass three modules", modules),
    Case::new("ten calls deep", "hold", ten_calls_deep),
    Case::new("step()", "hold", stepping),
    Case::new("shutdown", "end a process", |n| shutdown(n, false)).sized(100_000),
    Case::new("shutdown: with a destructor", "unwind a process", |n| shutdown(n, true)).sized(100_000),
];

/// Longer than any case runs.
const AGES: f64 = 1e12;

fn interrupt(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    rig.workers(n, |p| {
        let missed = delay(AGES).interruptible().wait(p).unwrap_err();
        assert!(matches!(missed.reason, Reason::Interrupted(_)));
    });
    let mut sleepers = rig.sim.processes().into_iter().cycle();
    rig.feeder(move |p| p.interrupt(sleepers.next().unwrap(), ()).unwrap());
    rig.steady(1.0)
}

/// Starts a process that sleeps. If it is given a count, it adds to that when its stack is unwound.
fn sleeper(world: &World, unwound: Option<Count>) -> ProcessId {
    let Some(unwound) = unwound else { return world.spawn("sleeper", |p| p.hold(AGES)) };
    world.spawn("sleeper", move |p| {
        let _local = DropGuard::new(unwound, Count::add);
        p.hold(AGES);
    })
}

fn kill(n: usize, with_destructor: bool) -> Timed {
    let mut rig = Rig::new(n);
    rig.operations = 20_000;
    let (done, unwound) = (rig.done, with_destructor.then_some(rig.done));
    let mut sleepers: VecDeque<_> = (0..n).map(|_| sleeper(&rig.sim, unwound)).collect();
    rig.feeder(move |p| {
        sleepers.push_back(sleeper(p, unwound));
        p.kill(sleepers.pop_front().unwrap()).unwrap();
        if !with_destructor {
            done.add();
        }
    });
    let cost = rig.steady(1.0);
    assert_eq!(rig.sim.process_count(), n as u64 + 1);
    cost
}

fn shutdown(n: usize, with_destructor: bool) -> Timed {
    let mut rig = Rig::new(n);
    let done = rig.done;
    for _ in 0..n {
        sleeper(&rig.sim, with_destructor.then_some(done));
    }
    rig.sim.run_until(1.0)?;
    let cost = rig.once(|sim| {
        sim.shutdown()?;
        if !with_destructor {
            done.replace(n as u64 - sim.process_count());
        }
        Ok(())
    });
    assert_eq!(done.get(), n as u64);
    cost
}

fn join(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let time = rig.time;
    rig.workers(n / 2, move |p| {
        let child = p.spawn("child", move |p| p.hold(time.sample(p)));
        p.join(child);
    });
    rig.steady((n / 2) as f64)
}

fn task(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let time = rig.time;
    rig.workers(n / 2, move |p| {
        let child = p.spawn_task("child", move |p| {
            p.hold(time.sample(p));
            Ok(p.now())
        });
        assert_eq!(child.join(p).unwrap(), p.now());
    });
    rig.steady((n / 2) as f64)
}

/// About `n` are present at a time.
fn source(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, done) = (rig.time, rig.done);
    let extra = rig.sim.stream("extra time", Exponential::mean(1.0));
    Source::gaps("visitor", Exponential::rate(n as f64)).start(&rig.sim, move |p| {
        p.hold(0.5 * (time.sample(p) + extra.sample(p)));
        done.add();
    });
    rig.steady(n as f64)
}

fn actions(n: usize) -> Timed {
    fn schedule(world: &World, time: Stream, done: Count) {
        world.schedule_in(time.sample(world), move |world| {
            done.add();
            schedule(world, time, done);
        });
    }
    let mut rig = Rig::new(n);
    (0..n).for_each(|_| schedule(&rig.sim, rig.time, rig.done));
    rig.steady(n as f64)
}

struct Relay;

impl Context for Relay {
    type Event = u32;
    type Options = ();
    type Reason = ();
    type Time = f64;
}

fn modules(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, done) = (rig.time, rig.done);
    let mut relay = Pipeline::builder("relay", Relay, ());
    for _ in 0..2 {
        relay = relay.module_fn(|_, passed| {
            *passed += 1;
            Ok(())
        });
    }
    let relay = relay.module_fn(move |cx, passed| {
        assert_eq!(*passed, 2);
        done.add();
        cx.enqueue_in(time.sample(cx), 0);
        Ok(())
    });
    let relay = relay.start(&rig.sim)?;
    for _ in 0..n {
        relay.enqueue_in(&rig.sim, time.sample(&rig.sim), 0);
    }
    rig.steady(n as f64)
}

fn ten_calls_deep(n: usize) -> Timed {
    #[inline(never)]
    fn descend(p: &mut Process, time: Stream, calls: u32) -> u32 {
        if calls == 1 {
            p.hold(time.sample(p));
            return 1;
        }
        // The optimiser would otherwise turn the recursion into a loop.
        black_box(descend(p, time, calls - 1)) + 1
    }
    let mut rig = Rig::new(n);
    let time = rig.time;
    rig.workers(n, move |p| assert_eq!(descend(p, time, black_box(10)), 10));
    rig.steady(n as f64)
}

fn stepping(n: usize) -> Timed {
    holding(n, |_, draw| draw).steady_by(n as f64, |sim, time| {
        while sim.now() < time && sim.step()? {}
        Ok(())
    })
}

//! A primitive of the model's own: a single-track tunnel that any number of trains may use at
//! once, as long as all go the same way. Trains enter in the order in which they came.
//!
//! The tunnel only says who may enter. Timeouts, interrupts, kills, statistics, traces, the inspector
//! and the list of who waits for what come from `Primitive`, `Request` and `WaitLine`.

use std::cell::RefCell;

use jsim::{
    BlockedOn, Enlist, Error, Figures, Grant, Holder, Key, Leave, Primitive, WaitLine, Waiter, Want,
    prelude::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Heading {
    East,
    West,
}

/// What the model holds: a `Copy` handle, like those of the built-in objects.
#[derive(Clone, Copy)]
struct Tunnel(Key<Track>);

struct Track {
    key: Key<Self>,
    inside: RefCell<Vec<(ProcessId, Heading)>>,
    line: RefCell<WaitLine<Heading>>,
}

impl Tunnel {
    fn new(world: &World, name: &'static str) -> Self {
        Self(world.add(name, |key| Track {
            key,
            inside: RefCell::default(),
            line: WaitLine::new(world).into(),
        }))
    }

    fn entry(self, heading: Heading) -> Entry {
        Entry { tunnel: self, heading }
    }

    fn leave(self, p: &Process) {
        if p.disown(self.0).is_none() {
            jsim::fail(Error::model("it leaves a tunnel that it is not in"));
        }
        let track = p.object(self.0);
        track.clear(p.id());
        p.settle(track);
    }
}

impl Track {
    fn is_open(&self, heading: Heading) -> bool {
        self.inside.borrow().first().is_none_or(|&(_, current)| current == heading)
    }

    /// The train owns its place from this moment, so the place is cleared even if the train is
    /// killed before it runs again.
    fn admit(&self, world: &World, train: ProcessId, heading: Heading) {
        self.inside.borrow_mut().push((train, heading));
        world.own(train, self.key, 0);
    }

    fn clear(&self, train: ProcessId) {
        self.inside.borrow_mut().retain(|&(other, _)| other != train);
    }

    fn admit_next(&self, world: &World) -> Option<Waiter> {
        let mut line = self.line.borrow_mut();
        let head = line.first().filter(|&head| self.is_open(line[head]))?;
        let (waiter, heading) = line.serve(world, head);
        self.admit(world, waiter.process(), heading);
        Some(waiter)
    }
}

impl Primitive for Track {
    fn kind(&self) -> &'static str {
        "tunnel"
    }

    fn look(&self, world: &World) {
        while let Some(waiter) = self.admit_next(world) {
            world.grant(waiter, 0);
        }
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        self.line.borrow_mut().leave(world, ticket, why);
    }

    fn owner_ended(&self, _: &World, train: ProcessId, _: u32) {
        self.clear(train);
    }

    fn waiters(&self) -> Vec<Waiter> {
        self.line.borrow().waiters().collect()
    }

    fn want(&self, ticket: u32) -> Want {
        Want::Other(format!("a way {:?}", self.line.borrow()[ticket]))
    }

    fn holders(&self) -> Vec<Holder> {
        self.inside.borrow().iter().map(|&(process, _)| Holder { process, units: 1, server: None }).collect()
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        self.line.borrow().report(world, figures, "");
    }

    fn restart_statistics(&self, world: &World) {
        self.line.borrow_mut().restart_statistics(world);
    }
}

/// A request to enter.
struct Entry {
    tunnel: Tunnel,
    heading: Heading,
}

impl Request for Entry {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, p: &Process) -> Option<()> {
        let track = p.object(self.tunnel.0);
        let mut line = track.line.borrow_mut();
        (line.is_empty() && track.is_open(self.heading)).then(|| {
            line.served_at_once(p);
            track.admit(p, p.id(), self.heading);
        })
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.tunnel.0, BlockedOn::Other, |track, waiter| {
            Some(track.line.borrow_mut().join(world, waiter, 0.0, self.heading))
        });
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

const CROSSING: f64 = 10.0;

/// Adds the tunnel and five trains, and returns the local and the special.
pub fn build_model(sim: &Simulation) -> (ProcessId, ProcessId) {
    let tunnel = Tunnel::new(sim, "summit");
    let train = |name: &'static str, arrival: f64, heading: Heading, max_wait: f64| {
        sim.spawn(name, move |p| {
            p.hold_until(arrival);
            if let Err(missed) = tunnel.entry(heading).timeout(max_wait).wait(p) {
                return p.message(format!("{:>2}  the {name} {} and goes round", p.now(), missed.reason));
            }
            p.message(format!("{:>2}  the {name} enters, heading {heading:?}", p.now()));
            p.hold(CROSSING);
            tunnel.leave(p);
        })
    };
    train("freight", 0.0, Heading::East, f64::INFINITY);
    train("express", 1.0, Heading::West, 3.0);
    let local = train("local", 2.0, Heading::East, f64::INFINITY);
    let special = train("special", 5.0, Heading::West, f64::INFINITY);
    train("sleeper", 6.0, Heading::West, f64::INFINITY);
    (local, special)
}

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let (local, special) = build_model(&sim);

    sim.run_until(8.0)?;
    sim.waiting().iter().for_each(|waiting| println!(" 8  {waiting}"));
    sim.kill(special)?;
    println!(" 8  the special is withdrawn from the queue");
    sim.run_until(12.0)?;
    sim.kill(local)?;
    println!("12  the local is withdrawn from inside the tunnel");
    sim.run()?;

    println!("\n{}", sim.report());
    assert_eq!(sim.now(), 12.0 + CROSSING, "the sleeper enters as soon as the local is gone");
    Ok(())
}

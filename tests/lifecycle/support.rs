//! A log that destructors write to, and checks on errors.

use std::{cell::RefCell, fmt::Debug, mem::DropGuard, path::Path, rc::Rc};

use jsim::{Error, Failure, prelude::*};

#[path = "../support/panics.rs"]
mod panics;
pub use panics::assert_panics;

/// What happened, in order.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<Vec<String>>>);

impl Log {
    pub fn add(&self, entry: impl Into<String>) {
        self.0.borrow_mut().push(entry.into());
    }

    /// A value that adds `entry` when it is dropped.
    pub fn on_drop(&self, entry: &'static str) -> Bomb {
        let log = self.clone();
        on_drop(move || log.add(entry))
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.borrow().clone()
    }

    /// Spawns a process that is passive for ever, with `name` to be logged by its stack.
    pub fn spawn_sleeper(&self, world: &World, name: &'static str) -> ProcessId {
        let log = self.clone();
        world.spawn(name, move |p| {
            let _local = log.on_drop(name);
            p.passivate();
            log.add("woken");
        })
    }
}

/// A value with any destructor.
pub struct Bomb(Option<Box<dyn FnOnce()>>);

impl Drop for Bomb {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|work| work());
    }
}

pub fn on_drop(work: impl FnOnce() + 'static) -> Bomb {
    Bomb(Some(Box::new(work)))
}

/// Passivates, with a local whose destructor does `work` with the process.
pub fn passivate_then(p: &mut Process, work: impl FnOnce(&mut Process)) {
    DropGuard::new(p, work).passivate();
}

#[track_caller]
pub fn failure<T: Debug>(result: jsim::Result<T>) -> Failure {
    match result {
        Err(Error::Failed(failure)) => *failure,
        other => panic!("expected a failure, got {other:?}"),
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "{text:?} lacks {expected:?}");
}

/// Checks that `place`, given as `file:line:column`, is a line of these tests with `code` on it.
#[track_caller]
pub fn assert_points_at(place: &str, code: &str) {
    let [_, line, file] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else {
        panic!("{place} is no place")
    };
    assert!(Path::new(file).starts_with("tests/lifecycle"), "{place} is not in the model");
    let source = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
    assert_says(source.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap(), code);
}

/// Checks that the simulation still runs new processes, each on a record and a stack of its own.
#[track_caller]
pub fn assert_usable(sim: &mut Simulation) {
    let start = sim.now();
    let sleep = |delay: u8| {
        sim.spawn_task("probe", move |p| {
            p.hold(delay.into());
            Ok(p.now())
        })
    };
    let probes: Vec<_> = (1..=4).map(sleep).collect();
    assert_eq!(sim.run_through(start + 4.0).unwrap(), Halt::Reached);
    let ends: Vec<_> = probes.iter().map(Task::take_result).collect();
    assert_eq!(ends, [1.0, 2.0, 3.0, 4.0].map(|delay| Some(start + delay)));
}

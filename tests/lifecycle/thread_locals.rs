//! Simulations that are kept in thread-locals, and processes that block while they borrow one.

use std::{cell::RefCell, sync::mpsc, thread};

use jsim::prelude::*;

use crate::support::*;

/// Runs its simulation once more when the thread ends, on more stacks than it had.
struct Kept(Simulation, mpsc::Sender<&'static str>);

impl Drop for Kept {
    fn drop(&mut self) {
        for _ in 0..100 {
            self.0.spawn("late", |p| p.hold(1.0));
        }
        assert_usable(&mut self.0);
        self.1.send("ran").unwrap();
    }
}

#[test]
fn a_simulation_in_a_thread_local_works_before_and_after_the_pool_is_gone() {
    thread_local!(static KEPT: RefCell<Option<Kept>> = const { RefCell::new(None) });
    // Thread-locals are dropped in an order that follows their first use.
    for used_before_the_pool in [true, false] {
        let (sender, events) = mpsc::channel();
        let owner = thread::spawn(move || {
            if used_before_the_pool {
                KEPT.set(None);
            }
            let mut sim = Simulation::new(1);
            sim.spawn("sleeper", |p| p.passivate());
            sim.run_until(1.0).unwrap();
            KEPT.set(Some(Kept(sim, sender)));
        });
        owner.join().unwrap();
        assert_eq!(events.iter().collect::<Vec<_>>(), ["ran"]);
    }
}

thread_local! {
    /// Holds a value until the thread ends. Thread-locals are destroyed in reverse order of first use.
    static OWNER: RefCell<Option<Bomb>> = const { RefCell::new(None) };
    static BORROWED: RefCell<Option<Bomb>> = const { RefCell::new(None) };
}

/// Runs `program` on a thread with a simulation whose process is blocked inside `BORROWED.with`, and
/// returns the order of the destructors. `prepare_thread` decides which thread-locals are used first.
fn record_destructors(prepare_thread: fn(), program: fn(Simulation)) -> Vec<&'static str> {
    let (sender, events) = mpsc::channel();
    let send_on_drop = move |event| {
        let sender = sender.clone();
        on_drop(move || sender.send(event).unwrap())
    };
    let worker = thread::spawn(move || {
        prepare_thread();
        let mut sim = Simulation::new(1);
        let captured = send_on_drop("unstarted process");
        sim.spawn("borrower", move |p| {
            BORROWED.set(Some(send_on_drop("thread-local")));
            BORROWED.with(|_| {
                let _local = send_on_drop("borrower");
                p.passivate();
            });
        });
        sim.create("unstarted", move |_| drop(captured));
        sim.run_until(1.0).unwrap();
        program(sim);
    });
    worker.join().unwrap();
    events.try_iter().collect()
}

fn drop_at_thread_exit(sim: Simulation) {
    OWNER.set(Some(on_drop(|| drop(sim))));
}

const NOT_UNWOUND: [&str; 2] = ["thread-local", "unstarted process"];

#[test]
fn no_process_is_unwound_after_the_pool_is_destroyed() {
    assert_eq!(record_destructors(|| OWNER.set(None), drop_at_thread_exit), NOT_UNWOUND);
}

#[test]
fn a_shutdown_before_the_thread_ends_unwinds_the_process() {
    let shut_down_first = |mut sim: Simulation| {
        sim.shutdown().unwrap();
        drop_at_thread_exit(sim);
    };
    let events = record_destructors(|| OWNER.set(None), shut_down_first);
    assert_eq!(events, ["borrower", "unstarted process", "thread-local"]);
}

/// Here all of jsim's thread-locals outlive `OWNER`, so only the stack shows that the thread is exiting.
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod before_the_pool_is_destroyed {
    use super::*;

    fn use_owner_after_a_simulation() {
        let mut sim = Simulation::new(2);
        sim.spawn("sleeper", |p| p.passivate());
        sim.run_until(1.0).unwrap();
        drop(sim);
        OWNER.set(None);
    }

    #[test]
    fn drop_unwinds_no_process() {
        assert_eq!(record_destructors(use_owner_after_a_simulation, drop_at_thread_exit), NOT_UNWOUND);
    }

    #[test]
    fn shutdown_unwinds_no_process() {
        let program = |mut sim: Simulation| OWNER.set(Some(on_drop(move || sim.shutdown().unwrap())));
        assert_eq!(record_destructors(use_owner_after_a_simulation, program), NOT_UNWOUND);
    }

    #[test]
    fn drop_on_a_foreign_stack_unwinds_no_process() {
        let program = |sim| OWNER.set(Some(on_drop(|| stacker::grow(1 << 20, || drop(sim)))));
        assert_eq!(record_destructors(use_owner_after_a_simulation, program), NOT_UNWOUND);
    }

    #[inline(never)]
    fn drop_at_depth(sim: Simulation, depth: usize) {
        if depth == 0 {
            drop(sim)
        } else {
            drop_at_depth(sim, depth - 1)
        }
        std::hint::black_box(depth);
    }

    #[test]
    fn cached_results_of_earlier_shutdowns_are_not_reused() {
        let program = |sim| {
            for depth in (0..100).chain(0..100) {
                let (mut earlier, log) = (Simulation::new(2), Log::default());
                log.spawn_sleeper(&earlier, "unwound");
                earlier.run_until(1.0).unwrap();
                drop_at_depth(earlier, depth);
                assert_eq!(log.entries(), ["unwound"]);
            }
            OWNER.set(Some(on_drop(|| drop_at_depth(sim, 50))));
        };
        assert_eq!(record_destructors(use_owner_after_a_simulation, program), NOT_UNWOUND);
    }
}

//! Memory stays flat. The heap is counted per thread, so other tests do not disturb it.

use std::{cell::Cell, rc::Rc};

use allocation_counter::measure;
use jsim::{Result, prelude::*};

#[test]
fn case_10_deadlines_that_never_come_cost_no_memory_and_no_time() -> Result<()> {
    const WAITS: u32 = 1_000_000;
    let mut sim = Simulation::new(1);
    let store = sim.store("store");
    sim.spawn("getter", move |p| {
        for item in 0..WAITS {
            assert_eq!(store.take().timeout(1e9).wait(p).unwrap().value, item);
        }
    });
    sim.spawn("putter", move |p| {
        for item in 0..WAITS {
            p.hold(1.0);
            store.put(p, item);
        }
    });
    sim.run_until(1_000.0)?;
    let heap = measure(|| assert_eq!(sim.run().unwrap(), Halt::Exhausted));
    assert!(heap.bytes_max < 16 * 1024, "{heap:?}");
    assert_eq!(sim.now(), f64::from(WAITS));
    Ok(())
}

const BLOCKED: usize = 8;

/// Counts its drops, and owns some of the heap.
struct Guard(Rc<[Cell<u32>; BLOCKED]>, Box<usize>);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0[*self.1].update(|drops| drops + 1);
    }
}

fn run_that_ends_with_blocked_processes() {
    let drops = Rc::<[Cell<u32>; BLOCKED]>::default();
    let mut sim = Simulation::new(1);
    let (desk, store) = (sim.resource("desk", 1), sim.store::<String>("store"));
    for index in 0..BLOCKED {
        let guard = Guard(drops.clone(), Box::new(index));
        sim.spawn("blocked", move |p| {
            let guard = guard;
            match index {
                0 => desk.serve(p, 100.0),
                1 => _ = desk.acquire(p),
                2 => drop(store.get(p)),
                3 => p.passivate(),
                4 => p.hold(100.0),
                5 => p.receive(),
                6 => p.mailbox("box").send_blocking(p, guard),
                _ => p.join(p.create("never started", move |_| drop(guard))),
            }
        });
    }
    sim.run_until(10.0).unwrap();
    assert!(drops.iter().all(|drops| drops.get() == 0));
    drop(sim);
    assert!(drops.iter().all(|drops| drops.get() == 1), "{drops:?}");
}

#[test]
fn case_30_runs_that_end_blocked_run_each_destructor_once_and_leak_no_heap() {
    run_that_ends_with_blocked_processes();
    let heap = measure(|| (0..1_000).for_each(|_| run_that_ends_with_blocked_processes()));
    assert!(heap.bytes_current <= 0, "{heap:?}");
}

/// Mappings belong to the whole program, so this test runs itself alone in a new one.
#[cfg(target_os = "linux")]
#[test]
fn case_30_runs_that_end_blocked_leak_no_stacks() {
    use std::{env, fs, process::Command, thread};

    if env::var_os("JSIM_TEST_ALONE").is_none() {
        for guards in ["default", "mprotect"] {
            let output = Command::new(env::current_exe().unwrap())
                .args(["--exact", thread::current().name().unwrap()])
                .envs([("JSIM_TEST_ALONE", "1"), ("JSIM_STACK_GUARDS", guards)])
                .output()
                .unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            assert!(printed.contains("ok. 1 passed"), "{guards}: {printed}");
        }
        return;
    }

    let after_runs = |runs: u32| {
        (0..runs).for_each(|_| run_that_ends_with_blocked_processes());
        let statm = fs::read_to_string("/proc/self/statm").unwrap();
        let resident_pages: u64 = statm.split(' ').nth(1).unwrap().parse().unwrap();
        (fs::read_to_string("/proc/self/maps").unwrap().lines().count(), resident_pages)
    };
    let (before, after) = (after_runs(10), after_runs(1_000));
    assert_eq!(after.0, before.0, "mappings");
    // One lost stack per run would be 1,000 pages or more.
    assert!(after.1 < before.1 + 250, "resident pages grew from {} to {}", before.1, after.1);
}

//! The limits of stacks: overflow, size, number, and the memory to map them in.

use std::{hint::black_box, panic::AssertUnwindSafe};

use jsim::prelude::*;

use super::{isolate, isolate_after};
use crate::support::*;

const WITHOUT_MARKERS: &str = "export JSIM_STACK_GUARDS=mprotect";
const OVERFLOWED: &str = "process diver #5000 overflowed its stack of 256 KiB at time 2.0; \
                          raise the size with Simulation::set_stack_size";

/// Uses at least `kibibytes` of stack.
pub fn dive(kibibytes: usize) -> u8 {
    let mut frame = [0_u8; 1024];
    black_box(&mut frame);
    if kibibytes > 1 { dive(kibibytes - 1) ^ black_box(&frame)[0] } else { 0 }
}

/// Runs `body` at time 2, on a stack that has live neighbours.
fn among_neighbours(body: fn()) {
    let mut sim = Simulation::new(1);
    (0..5000).for_each(|_| _ = sim.spawn("neighbour", |p| p.passivate()));
    sim.spawn("diver", move |p| {
        p.hold(2.0);
        body();
    });
    (0..5000).for_each(|_| _ = sim.spawn("neighbour", |p| p.passivate()));
    sim.run().unwrap();
}

#[test]
fn overflow_names_the_process_and_the_setting() {
    // Too little to reach any guard but the stack's own.
    isolate(|| among_neighbours(|| _ = dive(260))).assert_aborted(&[OVERFLOWED]);
}

#[test]
fn overflow_is_caught_without_guard_markers() {
    isolate_after(WITHOUT_MARKERS, || among_neighbours(|| _ = dive(260))).assert_aborted(&[OVERFLOWED]);
}

#[test]
fn one_huge_frame_cannot_jump_over_the_guard() {
    isolate(|| among_neighbours(|| _ = black_box(&mut [0_u8; 1 << 20]))).assert_aborted(&[OVERFLOWED]);
}

#[test]
fn a_stack_from_the_pool_still_has_its_guard() {
    let program = || {
        among_neighbours(|| ());
        among_neighbours(|| _ = dive(260));
    };
    isolate(program).assert_aborted(&[OVERFLOWED]);
}

#[test]
fn overflow_in_a_nested_simulations_action_names_the_process_around_it() {
    let nested = || {
        let mut inner = Simulation::new(2);
        inner.schedule_at(1.0, |_| _ = dive(260));
        inner.run().unwrap();
    };
    isolate(|| among_neighbours(nested)).assert_aborted(&[OVERFLOWED]);
}

#[test]
fn overflow_of_the_threads_own_stack_is_left_to_rust() {
    let ended = isolate(|| {
        let mut sim = Simulation::new(1);
        sim.spawn("bystander", |p| p.passivate());
        sim.schedule_at(1.0, |_| _ = dive(usize::MAX));
        sim.run().unwrap();
    });
    ended.assert_aborted(&["has overflowed its stack"]);
    assert!(!ended.stderr.contains("set_stack_size"));
}

#[test]
fn the_size_that_is_set_can_be_used() {
    let program = || {
        for (stack_size, used) in [(256 << 10, 180), (32 << 10, 16), (4 << 20, 3000), ((100 << 10) + 1, 70)] {
            let mut sim = Simulation::new(1);
            sim.set_stack_size(stack_size);
            (0..70).for_each(|_| {
                _ = sim.spawn("diver", move |p| {
                    p.hold(1.0);
                    dive(used);
                })
            });
            sim.run().unwrap();
        }
    };
    isolate(program).assert_finished();
}

#[test]
fn a_size_out_of_range_or_set_too_late_is_refused() {
    let mut sim = Simulation::new(1);
    for size in [0, (32 << 10) - 1, usize::MAX] {
        assert_panics("from 32 KiB to 1 GiB", AssertUnwindSafe(|| sim.set_stack_size(size)));
    }
    assert_usable(&mut sim);
    assert_panics("before any process runs", AssertUnwindSafe(|| sim.set_stack_size(1 << 20)));
}

#[test]
fn the_smallest_stack_has_room_for_a_panic_with_a_backtrace() {
    let ended = isolate_after("export RUST_BACKTRACE=full", || {
        let mut sim = Simulation::new(1);
        sim.set_stack_size(32 << 10);
        (0..64).for_each(|_| {
            _ = sim.spawn("cramped", |p| {
                p.hold(1.0);
                panic!("no room");
            })
        });
        (0..64).for_each(|_| assert_says(failure(sim.run()), "no room"));
    });
    ended.assert_finished();
    assert_says(ended.stderr, "stack backtrace");
}

/// Starts passive processes until one gets no stack. Checks that those before it are unharmed and
/// that their stacks can be used again, and gives their number and the error.
#[cfg(target_os = "linux")]
fn exhaust(mut sim: Simulation, at_most: usize) -> (usize, String) {
    let mut started = Vec::with_capacity(at_most);
    let error = loop {
        assert!(started.len() < at_most, "the stacks never ran out");
        let process = sim.spawn("sleeper", |p| p.passivate());
        match sim.step() {
            Ok(_) => started.push(process),
            refusal => break failure(refusal),
        }
    };
    assert!(matches!(error.error, jsim::Error::NoStack(_)), "{error}");
    assert_says(&error, &format!("process sleeper #{} failed", started.len()));
    started.iter().for_each(|&process| sim.activate_now(process).unwrap());
    assert_usable(&mut sim);
    assert_eq!(sim.process_count(), 0);
    (started.len(), error.to_string())
}

#[cfg(target_os = "linux")]
fn assert_limit_is_named(setup: &str, expected_limit: &str) {
    let program = || {
        let mut sim = Simulation::new(1);
        sim.set_stack_size(64 << 20);
        let error = exhaust(sim, 100).1;
        assert_says(&error, "no stack could be made: Cannot allocate memory");
        assert_says(&error, expected_limit);
        assert_says(&error, "lower the stack size of 65536 KiB with Simulation::set_stack_size");
    };
    isolate_after(setup, program).assert_finished();
}

#[test]
#[cfg(target_os = "linux")]
fn the_address_space_limit_fails_one_process_and_is_named() {
    assert_limit_is_named("ulimit -v 2000000; ulimit -d 3000000", "2000000 KiB; raise `ulimit -v`");
}

#[test]
#[cfg(target_os = "linux")]
fn the_data_size_limit_fails_one_process_and_is_named() {
    assert_limit_is_named("ulimit -v 3000000; ulimit -d 1500000", "1500000 KiB; raise `ulimit -d`");
}

#[test]
#[cfg(target_os = "linux")]
fn without_guard_markers_the_limit_on_mappings_is_named() {
    let limit: usize = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap().trim().parse().unwrap();
    if limit > 1 << 21 {
        return eprintln!("skipped: {limit} mappings take too much memory to use up");
    }
    let program = || {
        let (count, error) = exhaust(Simulation::new(1), limit);
        assert_says(&error, &format!("limited to {limit} memory mappings"));
        assert_says(&error, "raise vm.max_map_count");
        assert!(count > limit / 2 - 500, "only {count} stacks in {limit} mappings");
    };
    // A limit that is set but not reached must not be blamed.
    isolate_after(&format!("{WITHOUT_MARKERS}; ulimit -v 1000000000"), program).assert_finished();
}

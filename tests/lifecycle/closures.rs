//! Bodies of every size and alignment, whether stored in place or boxed.

use std::{hint::black_box, rc::Rc};

use jsim::prelude::*;

/// Runs, kills, cancels and leaves behind closures that each own a `cargo` and one `Rc`.
fn check<T: Copy + PartialEq + 'static>(cargo: T, stack_size: usize) {
    let arrivals = Rc::new(std::cell::Cell::new(0));
    let body = || {
        let arrivals = arrivals.clone();
        let copy = Box::new(cargo);
        move || {
            assert!(std::ptr::from_ref(black_box(&cargo)).is_aligned());
            arrivals.set(arrivals.get() + u32::from(cargo == *copy));
        }
    };
    let mut sim = Simulation::new(1);
    sim.set_stack_size(stack_size);
    let process = |delay| {
        let body = body();
        sim.spawn("carrier", move |p| {
            p.hold(delay);
            body();
        })
    };
    let action = |time| {
        let body = body();
        sim.schedule_at(time, move |_| body())
    };
    process(1.0);
    process(9.0);
    sim.kill(process(1.0)).unwrap();
    action(1.0);
    action(9.0);
    action(1.0).cancel(&sim).unwrap();
    let repeated = body();
    sim.schedule_repeating(1.0, move |world| {
        repeated();
        Some(world.now() + 1.0)
    });
    sim.run_until(3.5).unwrap();
    drop(sim);
    assert_eq!((arrivals.get(), Rc::strong_count(&arrivals)), (5, 1));
}

const DEFAULT_STACK: usize = 256 << 10;

#[test]
fn closures_around_the_size_that_is_stored_in_place() {
    check((), DEFAULT_STACK);
    check([1_u64; 6], DEFAULT_STACK);
    check([2_u64; 7], DEFAULT_STACK);
    check([3_u64; 8], DEFAULT_STACK);
    check([4_u8; 65], DEFAULT_STACK);
}

#[test]
fn closures_beyond_the_limit_of_a_coroutine() {
    check([5_u8; 1025], DEFAULT_STACK);
    check([6_u8; 16 << 10], DEFAULT_STACK);
}

#[test]
fn a_closure_larger_than_the_default_stack() {
    let program = || check([7_u8; 512 << 10], 16 << 20);
    std::thread::Builder::new().stack_size(64 << 20).spawn(program).unwrap().join().unwrap();
}

#[test]
fn closures_with_a_large_alignment() {
    #[derive(Clone, Copy, PartialEq)]
    #[repr(align(256))]
    struct Aligned(u8);
    check(8_u128, DEFAULT_STACK);
    check(Aligned(9), DEFAULT_STACK);
}

//! Whatever calls a process is blocked in, ending it runs each destructor and enters each catch once.

use std::{
    cell::Cell,
    hint::black_box,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use jsim::prelude::*;

thread_local! {
    /// How many destructors and catches are still to run.
    static OWED: Cell<i64> = const { Cell::new(0) };
}

struct Debt;

impl Debt {
    fn new() -> Self {
        OWED.set(OWED.get() + 1);
        Self
    }
}

impl Drop for Debt {
    fn drop(&mut self) {
        OWED.set(OWED.get() - 1);
    }
}

#[repr(align(256))]
struct Aligned([u8; 256]);

const LINKS: [fn(&mut Process, usize); 8] =
    [plain, owning, aligned, aligned_owning, catching, foreign, owning_earlier, owning_perhaps];
const LONGEST: u32 = 4;
const CHAINS: usize = LINKS.len().pow(LONGEST);

/// Calls the link that the last digit of `chain` names, or blocks if no digit is left.
#[inline(always)]
fn descend(p: &mut Process, chain: usize) {
    if chain == 0 {
        p.passivate()
    } else {
        black_box(LINKS)[chain % LINKS.len()](p, chain / LINKS.len())
    }
    // No tail call.
    black_box(());
}

fn plain(p: &mut Process, chain: usize) {
    descend(p, chain);
}

fn owning(p: &mut Process, chain: usize) {
    let _debt = Debt::new();
    descend(p, chain);
}

fn aligned(p: &mut Process, chain: usize) {
    let local = Aligned([0; _]);
    black_box(&local.0);
    descend(p, chain);
}

fn aligned_owning(p: &mut Process, chain: usize) {
    let local = (Aligned([0; _]), Debt::new());
    black_box(&local);
    descend(p, chain);
}

fn catching(p: &mut Process, chain: usize) {
    OWED.set(OWED.get() + 1);
    let payload = catch_unwind(AssertUnwindSafe(|| descend(p, chain))).unwrap_err();
    OWED.set(OWED.get() - 1);
    resume_unwind(payload);
}

fn foreign(p: &mut Process, chain: usize) {
    extern "C-unwind" fn callback(p: &mut &mut Process, chain: usize) {
        descend(p, chain);
    }
    black_box(callback as extern "C-unwind" fn(&mut &mut Process, usize))(&mut &mut *p, chain);
}

fn owning_earlier(p: &mut Process, chain: usize) {
    let debt = Debt::new();
    p.hold(0.5);
    drop(debt);
    descend(p, chain);
}

fn owning_perhaps(p: &mut Process, chain: usize) {
    let _debt = chain.is_multiple_of(2).then(Debt::new);
    descend(p, chain);
}

/// Ends a process in each chain. Each comes twice, with others between, so that verdicts are recalled.
fn end_every_chain() {
    let mut sim = Simulation::new(1);
    for first in (0..CHAINS).step_by(128) {
        let chains = (first..first + 128).chain(first..first + 128);
        let processes: Vec<_> = chains.map(|chain| sim.spawn("deep", move |p| descend(p, chain))).collect();
        sim.run_until(sim.now() + 10.0).unwrap();
        assert!(OWED.get() > 0);
        processes.into_iter().for_each(|process| sim.kill(process).unwrap());
        sim.run_until(sim.now() + 1.0).unwrap();
        assert_eq!((OWED.get(), sim.process_count()), (0, 0), "in the chains from {first}");
    }
}

#[test]
fn no_chain_of_calls_skips_a_destructor_or_a_catch() {
    end_every_chain();
}

#[test]
fn nor_in_a_simulation_that_a_process_runs() {
    let mut sim = Simulation::new(1);
    sim.spawn("outer", |p| {
        end_every_chain();
        p.hold(1.0);
    });
    sim.run().unwrap();
    assert_eq!(sim.now(), 1.0);
}

#[test]
fn nor_when_an_outer_panic_drops_the_simulation() {
    let mut sim = Simulation::new(1);
    for chain in 0..512 {
        sim.spawn("deep", move |p| descend(p, chain));
    }
    sim.run_until(10.0).unwrap();
    assert!(OWED.get() > 0);
    catch_unwind(AssertUnwindSafe(|| {
        let _sim = sim;
        resume_unwind(Box::new(()));
    }))
    .unwrap_err();
    assert_eq!(OWED.get(), 0);
}

//! Random programs against the reference, and against other runs of themselves.

use std::{cell::Cell, rc::Rc};

use jsim::{Event, World};
use proptest::{collection::vec, prelude::*};

use crate::{
    history::same,
    model::driver::{Cut, Run},
    program::generate::any_program,
    reference,
    runner::check,
};

#[test]
fn histories_equal_the_reference() {
    check(any_program(), |program| {
        Run::new(&program, None).stepped(|_, _| {}).must_equal(&reference::run(&program))
    });
}

fn cuts() -> impl Strategy<Value = Vec<Cut>> {
    let cut = prop_oneof![
        4 => Just(Cut::Step),
        4 => (0..6u64).prop_map(Cut::Steps),
        4 => (0..6u32).prop_map(Cut::Until),
        4 => (0..6u32).prop_map(Cut::Through),
        1 => Just(Cut::Inspect),
    ];
    vec(cut, 0..12)
}

/// Every figure of the report, to the bit.
fn figures(run: &Run) -> Vec<(String, Option<u64>)> {
    run.sim
        .report()
        .measures()
        .map(|measure| (measure.to_string(), measure.value.map(f64::to_bits)))
        .collect()
}

#[test]
fn any_cutting_gives_the_same_history_and_report() {
    let options = (any::<bool>(), prop::option::of(any::<u64>()));
    check((any_program(), cuts(), options), |(program, cuts, (observed, shuffle))| {
        let (mut whole, mut cut) = (Run::new(&program, shuffle), Run::new(&program, shuffle));
        let (latest, in_order) = (Cell::new((0.0, 0)), Rc::new(Cell::new(true)));
        if observed {
            let in_order = in_order.clone();
            cut.sim.observe(move |_: &World, event: &Event| {
                let (time, step) = latest.replace((event.time, event.step));
                in_order.set(in_order.get() && time <= event.time && step <= event.step);
            });
        }
        cut.cut(&cuts).must_equal(&whole.cut(&[]))?;
        prop_assert!(in_order.get(), "the observer saw events out of order");
        same("figure", &figures(&cut), &figures(&whole))
    });
}

//! Signals, and conditions on shared state.

use std::{cell::Cell, rc::Rc};

use jsim::{Result, prelude::*};

use crate::script::{at, failure_of, simulation};

#[test]
fn a_signal_wakes_those_who_wait_and_a_latch_also_those_who_come_later() -> Result<()> {
    for one_shot in [false, true] {
        let (mut sim, log) = simulation();
        let signal = if one_shot { sim.latch("go") } else { sim.signal("go") };
        for (name, time) in [("a", 0.0), ("b", 1.0), ("late", 3.0)] {
            at(&sim, time, move |p| {
                let value = signal.wait(p);
                log.note(p, format!("{name} {value}"));
            });
        }
        at(&sim, 2.0, move |p| assert_eq!(signal.fire(p, 1), 2));
        at(&sim, 4.0, move |p| assert_eq!(signal.fire(p, 2), usize::from(!one_shot)));
        sim.run()?;
        log.assert(
            &sim,
            &[(2.0, "a 1"), (2.0, "b 1"), if one_shot { (3.0, "late 1") } else { (4.0, "late 2") }],
        );
        assert_eq!(signal.has_fired(&sim), one_shot);
        signal.reset(&sim);
        assert!(!signal.has_fired(&sim));
    }
    Ok(())
}

#[test]
fn a_condition_is_tested_on_changes_and_never_polled() -> Result<()> {
    let (mut sim, log) = simulation();
    let tide = sim.shared("tide", 0);
    let tests = Rc::new(Cell::new(0));
    let counter = tests.clone();
    at(&sim, 0.0, move |p| {
        tide.wait_until(p, move |&depth| {
            counter.update(|count| count + 1);
            depth >= 2
        });
        log.note(p, "sails");
    });
    sim.run_until(1.0)?;
    let before = tests.get();
    sim.spawn("reader", move |p| (0..50).for_each(|_| p.hold(1.0 + f64::from(tide.get(p)))));
    sim.run_until(100.0)?;
    assert_eq!(tests.get(), before);
    tide.set(&sim, 1);
    assert_eq!(tests.get(), before + 1);
    sim.schedule_at(101.0, move |world| tide.with(world, |depth| *depth += 1));
    sim.run()?;
    log.assert(&sim, &[(101.0, "sails")]);
    Ok(())
}

#[test]
fn a_condition_holds_when_the_wait_returns() -> Result<()> {
    let (mut sim, log) = simulation();
    let stock = sim.shared("stock", 0_u32);
    for name in ["a", "b", "c"] {
        at(&sim, 0.0, move |p| match stock.until(|&stock| stock > 0).timeout(5.0).wait(p) {
            Ok(_) => {
                stock.with(p, |stock| *stock -= 1);
                log.note(p, name);
            }
            Err(missed) => log.note(p, missed.reason),
        });
    }
    for time in [1.0, 2.0] {
        at(&sim, time, move |p| stock.set(p, 1));
    }
    sim.run()?;
    log.assert(&sim, &[(1.0, "a"), (2.0, "b"), (5.0, "timed out")]);
    Ok(())
}

#[test]
fn nested_use_of_shared_state_is_a_clear_error() {
    let failure = failure_of(|p| {
        let stock = p.shared("stock", 0);
        stock.with(p, |_| stock.get(p));
    });
    assert!(failure.to_string().contains("\"stock\" is used inside another use"), "{failure}");
}

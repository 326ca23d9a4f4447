//! Objects that are made during a run can be removed.

use allocation_counter::measure;
use jsim::{Error, Result, prelude::*};

use crate::script::{at, failure_of, simulation};

#[test]
fn objects_per_customer_do_not_grow_memory() -> Result<()> {
    let mut sim = Simulation::new(1);
    Source::gaps("customer", Constant::new(1.0)).start_fallible(&sim, |p| {
        let (tray, ready, seat) =
            (p.store(format!("tray {}", p.id())), p.latch("ready"), p.resource("seat", 1));
        let customer = p.id();
        let cook = p.spawn("cook", move |p| {
            p.hold(3.0);
            tray.put(p, vec![0_u8; 100]);
            p.send(customer, "enjoy");
            ready.fire(p, ());
        });
        seat.with(p, |p| p.join(cook));
        ready.wait(p);
        p.remove(tray)?;
        p.remove(ready)?;
        p.remove(seat)
    });
    sim.run_until(100.0)?;
    let heap = measure(|| _ = sim.run_until(10_100.0).unwrap());
    assert!(heap.bytes_current < 5_000, "10,000 more customers: {heap:?}");
    Ok(())
}

#[test]
fn removal_turns_waiters_away_but_delivers_what_was_granted() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = sim.store("store");
    for _ in 0..2 {
        at(&sim, 0.0, move |p| match store.take().wait(p) {
            Ok(got) => log.note(p, got.value),
            Err(missed) => log.note(p, missed.reason),
        });
    }
    at(&sim, 1.0, move |p| {
        store.put(p, "item");
        p.remove(store).unwrap();
    });
    sim.run()?;
    log.assert(&sim, &[(1.0, "item"), (1.0, "was removed from its queue")]);
    Ok(())
}

#[test]
fn a_removed_handle_never_reaches_its_successor() {
    let failure = failure_of(|p| {
        let old = p.store::<u8>("old");
        p.remove(old).unwrap();
        assert!(matches!(p.remove(old), Err(Error::Removed(_))));
        p.hold(1.0);
        p.store::<u8>("new");
        old.put(p, 1);
    });
    assert!(matches!(failure.error, Error::Removed(_)) && failure.time == 1.0, "{failure}");
}

#[test]
fn what_is_in_use_cannot_be_removed() -> Result<()> {
    let (mut sim, log) = simulation();
    let (desk, state) = (sim.resource("desk", 1), sim.shared("state", 0));
    assert!(state.with(&sim, |_| sim.remove(state)).is_err());
    desk.add_breakdowns(&sim, Breakdowns::after(Constant::new(4.0)).repair(Constant::new(1.0)));
    desk.follow(&sim, Roster::periods(1.0, [1, 2]).repeating_every(2.0));
    log.job(&sim, "done", 0.0, desk.job(2.0));
    sim.run_until(1.0)?;
    assert!(sim.remove(desk).is_err());
    sim.run_until(3.0)?;
    sim.remove(desk)?;
    sim.run_until(20.0)?;
    assert_eq!((sim.process_count(), sim.calendar_len()), (0, 0), "its breakdowns and roster end too");
    Ok(())
}

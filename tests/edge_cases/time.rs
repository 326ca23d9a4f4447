//! The clock is exact, and bad times are refused.

use jsim::{Error, Result, prelude::*};

use crate::script::{at, failure_of, in_order, simulation};

#[test]
fn case_23_running_until_a_time_stops_just_before_it() -> Result<()> {
    for cut in [false, true] {
        let (mut sim, log) = simulation();
        for time in [10.0, 13.0] {
            at(&sim, 0.0, move |p| {
                p.hold(time);
                log.note(p, "runs");
            });
        }
        if cut {
            assert_eq!(sim.run_until(10.0)?, Halt::Reached);
            assert_eq!(sim.now(), 10.0);
            log.assert(&sim, &[]);
        }
        sim.run()?;
        log.assert(&sim, &[(10.0, "runs"), (13.0, "runs")]);
        assert_eq!((sim.now(), sim.steps()), (13.0, 4));
    }
    Ok(())
}

#[test]
fn case_24_bad_delays_fail_at_the_call() {
    let calls: [fn(&mut Process, f64); 6] = [
        |p, bad| p.hold(bad),
        |p, bad| p.hold_until(bad),
        |p, bad| drop(delay(bad).wait(p)),
        |p, bad| drop(delay_until(bad).wait(p)),
        |p, bad| _ = p.schedule_in(bad, |_| {}),
        |p, bad| p.resource("desk", 1).serve(p, bad),
    ];
    for bad in [f64::NAN, -1.0, f64::INFINITY, f64::NEG_INFINITY] {
        for call in calls {
            let failure = failure_of(move |p| {
                p.hold(2.0);
                assert!(matches!(p.try_hold(bad), Err(Error::InvalidParameter { .. })));
                call(p, bad);
            });
            assert!(matches!(failure.error, Error::InvalidParameter { .. }), "{failure}");
            assert!(failure.time == 2.0 && failure.line.starts_with(file!()), "{failure}");
        }
    }
    for bad in [f64::NAN, -1.0] {
        let failure = failure_of(move |p| drop(activation().timeout(bad).wait(p)));
        assert!(matches!(failure.error, Error::InvalidParameter { .. }), "{failure}");
    }
}

#[test]
fn case_24_an_infinite_timeout_means_none() -> Result<()> {
    let (mut sim, log) = simulation();
    let store = sim.store::<u8>("store");
    at(&sim, 1.0, move |p| {
        let _outcome = store.take().timeout(f64::INFINITY).wait(p);
        log.note(p, "woken");
    });
    sim.run()?;
    log.assert(&sim, &[]);
    assert_eq!((sim.now(), sim.waiting()[0].deadline), (1.0, None));
    Ok(())
}

#[test]
fn case_24_remaining_work_never_goes_below_zero() -> Result<()> {
    // In floating point, 0.1 + 0.2 - 0.1 is more than 0.2.
    let end = 0.1 + 0.2;
    for (swapped, serves) in [(false, false), (false, true), (true, false), (true, true)] {
        let (mut sim, log) = simulation();
        let machine = sim.resource("machine", 1);
        let worker = sim.create("worker", move |p| {
            let missed = match serves {
                true => machine.job(0.2).interruptible().wait(p).err(),
                false => delay(0.2).interruptible().wait(p).err(),
            };
            log.note(p, format!("{:?}", missed.map(|missed| missed.remaining)));
        });
        let boss = move |p: &mut Process| {
            p.hold_until(end);
            assert_eq!(p.interrupt(worker, ()).is_ok(), swapped);
        };
        in_order(swapped, || sim.activate(worker, 0.1).unwrap(), || _ = at(&sim, 0.1, boss));
        sim.run()?;
        log.assert(&sim, &[(end, if swapped { "Some(Some(0.0))" } else { "None" })]);
    }
    Ok(())
}

#[test]
fn case_24_work_that_is_evicted_often_still_ends_on_time() -> Result<()> {
    let mut sim = Simulation::new(1);
    let press = sim.resource("press", 1);
    press.add_breakdowns(&sim, Breakdowns::after(Constant::new(0.1)).repair(Constant::new(0.2)));
    sim.spawn("order", move |p| press.serve(p, 99.95));
    sim.run()?;
    assert!((sim.now() - (99.95 + 999.0 * 0.2)).abs() < 1e-9, "{}", sim.now());
    Ok(())
}

#[test]
fn case_25_holding_until_a_time_reaches_it_exactly() -> Result<()> {
    assert_ne!(0.2 + (0.9 - 0.2), 0.9, "these times show the rounding");
    let (mut sim, log) = simulation();
    at(&sim, 0.2, move |p| {
        p.hold_until(0.9);
        log.note(p, "hold");
    });
    at(&sim, 0.2, move |p| {
        delay_until(0.9).wait(p).unwrap();
        log.note(p, "delay");
    });
    at(&sim, 0.2, move |p| {
        activation().deadline(0.9).wait(p).unwrap_err();
        log.note(p, "deadline");
    });
    sim.run()?;
    log.assert(&sim, &[(0.9, "hold"), (0.9, "delay"), (0.9, "deadline")]);
    Ok(())
}

#[test]
fn case_25_ticks_are_computed_and_not_summed() -> Result<()> {
    let mut sim = Simulation::new(1);
    sim.schedule_every(0.0, 0.1, |_| {});
    for tick in 0..1_000 {
        sim.step()?;
        assert_eq!(sim.now(), f64::from(tick) * 0.1);
    }

    let mut sim = Simulation::new(1);
    let gate = Resource::builder("gate", 0)
        .roster(Roster::new([(0.0, 1), (0.05, 0)]).repeating_every(0.1))
        .build(&sim);
    for tick in 1..1_000 {
        let opening = f64::from(tick) * 0.1;
        sim.run_until(opening)?;
        assert_eq!(gate.capacity(&sim), 0);
        sim.run_through(opening)?;
        assert_eq!(gate.capacity(&sim), 1);
    }
    Ok(())
}

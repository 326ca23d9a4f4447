//! Containers of a continuous amount.

use jsim::{Error, Result, prelude::*};

use crate::script::{assert_figures, at, failure_of, simulation};

#[test]
fn gets_wait_for_enough_and_puts_for_room() -> Result<()> {
    let (mut sim, log) = simulation();
    let tank = sim.container("tank", 10.0, 8.0);
    at(&sim, 0.0, move |p| {
        tank.put(p, 5.0);
        log.note(p, "put");
    });
    at(&sim, 1.0, move |p| assert!(!tank.try_put(p, 1.0), "nobody overtakes"));
    at(&sim, 2.0, move |p| {
        tank.get(p, 4.0);
        tank.get(p, 10.0);
        log.note(p, "got");
    });
    at(&sim, 4.0, move |p| assert!(!tank.try_get(p, 1.0) && tank.try_put(p, 1.0)));
    sim.run_until(10.0)?;
    log.assert(&sim, &[(2.0, "put"), (4.0, "got")]);
    assert_figures(
        &sim,
        &[
            ("tank.level.mean", 3.4),
            ("tank.taken", 14.0),
            ("tank.added", 6.0),
            ("tank.get.wait.max", 2.0),
            ("tank.put.delayed", 1.0),
        ],
    );
    Ok(())
}

#[test]
fn partial_transfers_move_what_they_can() -> Result<()> {
    let (mut sim, log) = simulation();
    let tank = sim.container("tank", 10.0, 3.0);
    at(&sim, 0.0, move |p| {
        for _ in 0..2 {
            let amount = tank.get_up_to(p, 4.0);
            log.note(p, amount);
        }
    });
    at(&sim, 1.0, move |p| assert_eq!(tank.put_up_to(p, 25.0), 10.0));
    sim.run()?;
    log.assert(&sim, &[(0.0, "3"), (1.0, "4")]);
    assert_eq!(tank.level(&sim), 6.0);
    Ok(())
}

#[test]
fn rounding_strands_nobody_and_never_leaves_the_bounds() -> Result<()> {
    for (part, parts, whole) in [
        (0.1, 10, 1.0),
        (0.1, 3, 0.3),
        (0.7, 3, 2.1),
        (1.0 / 3.0, 3, 1.0),
        (0.001, 12_345, 12.345),
        (1e-20, 7, 7e-20),
    ] {
        let (mut sim, log) = simulation();
        let tank = sim.container("tank", whole, 0.0);
        let in_bounds =
            move |world: &World| assert!((0.0..=whole).contains(&tank.level(world)), "{part} {whole}");
        at(&sim, 0.0, move |p| {
            tank.get(p, whole);
            tank.put(p, whole);
            for _ in 0..parts {
                tank.get(p, part);
                in_bounds(p);
            }
            assert!(!tank.try_get(p, part));
            log.note(p, tank.level(p));
        });
        at(&sim, 1.0, move |p| {
            for _ in 0..parts {
                tank.put(p, part);
                in_bounds(p);
            }
        });
        sim.run()?;
        log.assert(&sim, &[(1.0, "0")]);
    }
    Ok(())
}

#[test]
fn a_real_shortfall_is_not_taken_for_rounding() {
    let sim = Simulation::new(1);
    assert!(!sim.container("tank", 1e15, 1e15 - 1.0).try_get(&sim, 1e15));
    assert!(!sim.container("tank", 1e9, 0.999_999_999).try_get(&sim, 1.0));
}

#[test]
fn an_amount_returns_if_its_getter_is_killed_before_running() -> Result<()> {
    let mut sim = Simulation::new(1);
    let tank = sim.container("tank", 10.0, 0.0);
    let doomed = sim.spawn("doomed", move |p| tank.get(p, 4.0));
    sim.run_until(1.0)?;
    assert!(tank.try_put(&sim, 10.0) && tank.try_put(&sim, 4.0));
    sim.kill(doomed)?;
    sim.run()?;
    assert_eq!(tank.level(&sim), 14.0);
    assert_figures(&sim, &[("tank.taken", 0.0)]);
    Ok(())
}

#[test]
fn bad_amounts_fail_at_the_call() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let failure = failure_of(move |p| p.container("tank", 1.0, 0.0).put(p, bad));
        assert!(
            matches!(failure.error, Error::InvalidParameter { .. }) && failure.line.starts_with(file!()),
            "{failure}"
        );
    }
}

//! Capacity changes precede all else at their instant, and simultaneous ones act as one.

use jsim::{Result, prelude::*};

use crate::script::{assert_figures, at, in_order, simulation};

#[test]
fn no_job_starts_at_closing_time_whatever_the_spelling_tie_order_or_cut() -> Result<()> {
    let rosters = [
        Roster::periods(2.0, [1, 1, 0, 1]),
        Roster::periods(1.0, [1, 1, 1, 1, 0, 0, 1]).repeating_every(50.0),
        Roster::new([(4.0, 0), (6.0, 1)]),
        Roster::new([(0.0, 1), (3.5, 1), (4.0, 0), (6.0, 1)]),
    ];
    let cuts: [fn(&mut Simulation) -> Result<Halt>; 3] =
        [|sim| sim.run_steps(0), |sim| sim.run_until(4.0), |sim| sim.run_through(4.0)];
    for (roster, cut) in rosters.iter().flat_map(|roster| cuts.map(|cut| (roster, cut))) {
        for shuffle_seed in (0..8).map(Some).chain([None]) {
            let (mut sim, log) = simulation();
            shuffle_seed.into_iter().for_each(|seed| sim.shuffle_ties(seed));
            let desk = Resource::builder("desk", 1).roster(roster.clone()).build(&sim);
            log.job(&sim, "first", 1.0, desk.job(3.0));
            log.job(&sim, "second", 1.5, desk.job(1.0));
            cut(&mut sim)?;
            sim.run()?;
            log.assert(&sim, &[(4.0, "first"), (7.0, "second")]);
        }
    }
    Ok(())
}

#[test]
fn a_roster_that_is_set_at_a_cut_keeps_the_others_first() -> Result<()> {
    let (mut sim, log) = simulation();
    let [desk, other] = ["desk", "other"].map(|name| sim.resource(name, 1));
    log.job(&sim, "done", 4.0, desk.job(1.0));
    desk.follow(&sim, Roster::new([(4.0, 0), (6.0, 1)]));
    other.follow(&sim, Roster::new([(4.0, 2)]));
    sim.run_until(4.0)?;
    other.follow(&sim, Roster::new([(5.0, 3)]));
    sim.run()?;
    log.assert(&sim, &[(7.0, "done")]);
    assert_eq!(other.capacity(&sim), 3);
    Ok(())
}

#[test]
fn a_repeated_capacity_does_not_undo_set_capacity() -> Result<()> {
    for roster in [Roster::periods(2.0, [1, 1, 1, 2]), Roster::new([(0.0, 1), (6.0, 2)])] {
        let mut sim = Simulation::new(1);
        let desk = Resource::builder("desk", 1).roster(roster).build(&sim);
        at(&sim, 1.0, move |p| desk.set_capacity(p, 5));
        sim.run_until(8.0)?;
        assert_figures(&sim, &[("desk.capacity", (1.0 + 5.0 * 5.0 + 2.0 * 2.0) / 8.0)]);
    }
    Ok(())
}

#[test]
fn a_joint_claim_does_not_start_between_two_simultaneous_changes() -> Result<()> {
    for is_swapped in [false, true] {
        let (mut sim, log) = simulation();
        let [closing, opening] = ["closing", "opening"].map(|name| sim.resource(name, 0));
        let (closing, opening) = if is_swapped { (opening, closing) } else { (closing, opening) };
        in_order(
            is_swapped,
            || closing.follow(&sim, Roster::new([(0.0, 1), (4.0, 0), (9.0, 1)])),
            || opening.follow(&sim, Roster::new([(4.0, 1)])),
        );
        at(&sim, 1.0, move |p| {
            claim_all([closing.request(), opening.request()]).wait(p).unwrap();
            log.note(p, "started");
        });
        sim.run()?;
        log.assert(&sim, &[(9.0, "started")]);
    }
    Ok(())
}

#[test]
fn work_that_ends_at_a_fall_makes_room_for_the_rest() -> Result<()> {
    let (mut sim, log) = simulation();
    let desks = Resource::builder("desks", 2)
        .evict_on_capacity_fall(Eviction::GiveUp)
        .roster(Roster::new([(4.0, 1)]))
        .build(&sim);
    log.job(&sim, "ends", 0.0, desks.job(4.0));
    log.job(&sim, "continues", 1.0, desks.job(6.0));
    sim.run()?;
    log.assert(&sim, &[(4.0, "ends"), (7.0, "continues")]);
    assert_figures(&sim, &[("desks.evictions", 0.0), ("desks.throughput", 2.0 / 7.0)]);
    Ok(())
}

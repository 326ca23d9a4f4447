//! Rules of resources that compare runs, or that need a model of their own. None relies on the reference.

use jsim::prelude::*;
use proptest::{collection::vec, prelude::*};

use crate::{
    model::driver::Run,
    program::generate::{Family::*, programs},
    runner::check,
};

#[test]
fn splitting_the_periods_of_a_roster_changes_nothing() {
    let programs = programs(&[&[Services, Outages, Meddling], &[Resources, JointClaims, Services, Outages]]);
    check((programs, prop::option::of(any::<u64>())), |(program, shuffle)| {
        let mut respelt = program.clone();
        for (period, capacities) in
            respelt.setup.resources.iter_mut().filter_map(|setup| setup.roster.as_mut())
        {
            let repeat = |&capacity| std::iter::repeat_n(capacity, *period as usize);
            *capacities = capacities.iter().flat_map(repeat).collect::<Vec<_>>().repeat(2);
            *period = 1;
        }
        Run::new(&respelt, shuffle).cut(&[]).must_equal(&Run::new(&program, shuffle).cut(&[]))
    });
}

/// The jobs fill the resource from time 0. At 2, a fall, an urgent request or a failure takes `lost_units`.
#[test]
fn every_eviction_is_needed() {
    let jobs = vec((1..6usize, 0..3i8, 1..5u32), 1..8);
    check((jobs, 1..12usize, 0..3, any::<u64>()), |(jobs, lost_units, cause, seed)| {
        let capacity: usize = jobs.iter().map(|&(units, ..)| units).sum();
        let lost_units = lost_units.min(capacity);
        let mut sim = Simulation::new(1);
        sim.shuffle_ties(seed);
        let builder = Resource::builder("crew", capacity).evict_by_priority(Eviction::GiveUp);
        let crew = builder.evict_on_capacity_fall(Eviction::GiveUp).build(&sim);
        let failure = Breakdowns::after(Constant::new(2.0)).repair(Constant::new(9.0)).units(lost_units);
        match cause {
            0 => crew.follow(&sim, Roster::new([(2.0, capacity - lost_units)])),
            1 => drop(crew.add_breakdowns(&sim, failure.eviction(Eviction::GiveUp))),
            _ => drop(sim.spawn("urgent", move |p| {
                p.hold(2.0);
                crew.job(9.0).units(lost_units).priority(9).serve(p);
            })),
        }
        let tasks = Vec::from_iter(jobs.iter().map(|&(units, priority, work)| {
            sim.spawn_task("job", move |p| {
                Ok(crew.job(f64::from(work)).units(units).priority(priority).wait(p).is_ok())
            })
        }));
        sim.run()?;
        let (evicted, completed): (Vec<_>, Vec<_>) =
            jobs.iter().zip(tasks).partition(|(_, task)| task.take_result() == Some(false));
        let remaining = completed.iter().filter(|((.., work), _)| *work > 2);
        let remaining_units: usize = remaining.map(|((units, ..), _)| units).sum();
        prop_assert!(remaining_units + lost_units <= capacity, "too few were evicted");
        for (&(units, _, work), _) in evicted {
            prop_assert!(work > 2, "work that had ended was evicted");
            prop_assert!(remaining_units + units + lost_units > capacity, "{units} units could have stayed");
        }
        Ok(())
    });
}

/// Routine jobs arrive at whole times, and the claim between them.
#[test]
fn an_urgent_joint_claim_waits_only_for_work_that_had_started() {
    let jobs = vec((0..2usize, 0..12u32, 1..3usize, 1..8u32), 0..30);
    check((jobs, [2..5usize, 2..5usize], [1..3usize, 1..3usize]), |(jobs, capacities, claimed_units)| {
        let mut sim = Simulation::new(1);
        let resources = capacities.map(|capacity| sim.resource("resource", capacity));
        let started = sim.shared("started", Vec::new());
        for (index, arrival, units, work) in jobs {
            sim.spawn("routine", move |p| {
                p.hold(arrival.into());
                let record_start = move |world: &World| {
                    started
                        .with(world, |started| started.push((index, units, world.now() + f64::from(work))));
                    f64::from(work)
                };
                resources[index].job(record_start).units(units).serve(p);
            });
        }
        sim.run_until(5.5)?;
        let started = started.get(&sim);
        let claim = sim.spawn_task("urgent", move |p| {
            claim_all([0, 1].map(|index| resources[index].request().units(claimed_units[index]).priority(1)))
                .wait(p)?;
            Ok(p.now())
        });
        sim.run()?;
        let fits_at = |time: f64, index: usize| {
            let running = started.iter().filter(|&&(own_index, _, end)| own_index == index && end > time);
            running.map(|&(_, units, _)| units).sum::<usize>() + claimed_units[index] <= capacities[index]
        };
        let latest_start = (6..).map(f64::from).find(|&time| fits_at(time, 0) && fits_at(time, 1));
        let start = claim.take_result();
        prop_assert!(start.is_some() && start <= latest_start, "{start:?} is after {latest_start:?}");
        Ok(())
    });
}

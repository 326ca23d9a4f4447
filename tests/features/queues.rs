//! Queues with links, and semaphores.

use jsim::{Result, prelude::*};

use crate::script::{at, simulation};

#[test]
fn items_can_be_inserted_anywhere_and_walked_both_ways() {
    let sim = Simulation::new(1);
    let queue = sim.queue("queue");
    let c = queue.push_back(&sim, 'c');
    queue.insert_before(&sim, c, 'b').unwrap();
    queue.push_front(&sim, 'a');
    queue.push_back(&sim, 'e');
    queue.insert_after(&sim, c, 'd').unwrap();

    let read = |link| queue.with(&sim, link, |item| *item).unwrap();
    let forwards = std::iter::successors(queue.first(&sim), |&link| queue.next(&sim, link));
    let backwards = std::iter::successors(queue.last(&sim), |&link| queue.previous(&sim, link));
    assert_eq!(forwards.map(read).collect::<String>(), "abcde");
    assert_eq!(backwards.map(read).collect::<String>(), "edcba");

    assert_eq!(queue.find(&sim, |&item| item > 'b'), Some(c));
    assert_eq!((queue.remove(&sim, c).unwrap(), queue.pop_back(&sim)), ('c', Some('e')));
    assert_eq!(queue.to_vec(&sim), ['a', 'b', 'd']);
}

#[test]
fn a_link_that_is_no_member_is_refused() {
    let sim = Simulation::new(1);
    let (queue, other) = (sim.queue("queue"), sim.queue("other"));
    let (stale, foreign) = (queue.push_back(&sim, 1), other.push_back(&sim, 2));
    queue.pop_front(&sim);
    queue.push_back(&sim, 3);
    for link in [stale, foreign] {
        assert!(!queue.contains(&sim, link) && queue.remove(&sim, link).is_err());
        assert_eq!((queue.insert_before(&sim, link, 4), queue.insert_after(&sim, link, 5)), (Err(4), Err(5)));
    }
    assert_eq!(queue.to_vec(&sim), [3]);
}

#[test]
fn queue_statistics_count_from_its_creation_and_include_clearing() -> Result<()> {
    let mut sim = Simulation::new(1);
    sim.run_until(10.0)?;
    let queue = sim.queue("queue");
    let statistics = |w: &World| [queue.mean_length(w), queue.mean_stay(w), queue.mean_stay_of_all(w)];
    assert_eq!(statistics(&sim), [None; 3]);
    queue.push_back(&sim, ());
    sim.run_until(12.0)?;
    let second = queue.push_back(&sim, ());
    assert_eq!(queue.entry_time(&sim, second), Some(12.0));
    sim.run_until(14.0)?;
    assert_eq!(statistics(&sim), [Some(1.5), None, Some(3.0)]);
    queue.clear(&sim);
    sim.run_until(18.0)?;
    assert_eq!(statistics(&sim), [Some(0.75), Some(3.0), Some(3.0)]);
    Ok(())
}

#[test]
fn a_semaphore_can_be_signalled_from_outside_a_process() -> Result<()> {
    let (mut sim, log) = simulation();
    let semaphore = sim.semaphore("semaphore", 0);
    for (name, priority) in [("plain", 0), ("urgent", 1)] {
        at(&sim, 0.0, move |p| {
            semaphore.permit().priority(priority).wait(p).unwrap();
            log.note(p, name);
        });
    }
    sim.run_until(2.0)?;
    semaphore.signal(&sim);
    assert!(!semaphore.try_wait(&sim), "the unit was handed over");
    sim.schedule_at(3.0, move |world| semaphore.signal(world));
    sim.run()?;
    log.assert(&sim, &[(2.0, "urgent"), (3.0, "plain")]);
    Ok(())
}

#[test]
fn a_permit_goes_back_if_its_waiter_is_killed_before_running() -> Result<()> {
    let mut sim = Simulation::new(1);
    let semaphore = sim.semaphore("semaphore", 0);
    let waiter = sim.spawn("waiter", move |p| semaphore.wait(p));
    sim.run_until(1.0)?;
    semaphore.signal(&sim);
    sim.kill(waiter)?;
    sim.run()?;
    assert_eq!(semaphore.counter(&sim), 1);
    Ok(())
}

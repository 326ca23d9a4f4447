//! What every wait can do: time out, be interrupted, and be one of several.

use jsim::{Error, Result, prelude::*};

use crate::script::{Log, at, failure_of, in_order, simulation};

#[derive(Clone, Copy, PartialEq)]
enum End {
    Timeout,
    Deadline,
    Interrupt,
}

fn miss<R: Request>(p: &mut Process, log: Log, end: End, request: R) {
    let (me, since) = (p.id(), p.now());
    let wait = match end {
        End::Timeout => request.timeout(2.0),
        End::Deadline => request.deadline(since + 2.0).timeout(3.0),
        End::Interrupt => {
            at(p, since + 2.0, move |p| p.interrupt(me, 7).unwrap());
            request.interruptible().timeout(3.0)
        }
    };
    let Err(missed) = wait.wait(p) else { panic!("nothing serves this wait") };
    assert_eq!((missed.waited, p.now(), p.waiting().len()), (2.0, since + 2.0, 0));
    log.note(p, missed.reason);
}

#[test]
fn any_wait_can_time_out_or_be_interrupted() -> Result<()> {
    for end in [End::Timeout, End::Deadline, End::Interrupt] {
        let (mut sim, log) = simulation();
        sim.spawn("waiter", move |p| {
            let idle = p.create_task("idle", |_| Ok(()));
            let (store, tank) = (Store::builder("store").capacity(0).build(p), p.container("tank", 1.0, 0.5));
            let [a, b] = ["a", "b"].map(|name| p.resource(name, 0));
            miss(p, log, end, delay(9.0));
            miss(p, log, end, activation());
            miss(p, log, end, p.semaphore("semaphore", 0).permit());
            miss(p, log, end, idle.id().message(()));
            miss(p, log, end, p.next_message::<()>());
            miss(p, log, end, a.request());
            miss(p, log, end, claim_all([a.request(), b.request()]));
            miss(p, log, end, store.offer(()));
            miss(p, log, end, store.take());
            miss(p, log, end, tank.offer(1.0));
            miss(p, log, end, tank.take(1.0));
            miss(p, log, end, idle.result());
            miss(p, log, end, p.signal::<()>("signal").firing());
            miss(p, log, end, p.shared("flag", false).until(|&set| set));
            miss(p, log, end, a.request().or(store.take()));
        });
        sim.run()?;
        let reason = if end == End::Interrupt { "was interrupted by 7" } else { "timed out" };
        log.assert(&sim, &Vec::from_iter((1..=15).map(|wait| (2.0 * f64::from(wait), reason))));
        assert_eq!(sim.now(), 30.0);
    }
    Ok(())
}

#[test]
fn an_interrupt_carries_its_cause_and_tells_the_time_left() -> Result<()> {
    #[derive(Debug, PartialEq)]
    struct Fire(u32);
    let mut sim = Simulation::new(1);
    let sleeper = sim.spawn_task("sleeper", |p| Ok(delay(10.0).interruptible().wait(p).unwrap_err()));
    let id = sleeper.id();
    let alarm = at(&sim, 4.0, move |p| p.interrupt(id, Fire(3)).unwrap());
    sim.run()?;
    let missed = sleeper.take_result().unwrap();
    let Reason::Interrupted(cause) = missed.reason else { panic!("{missed:?}") };
    assert_eq!((cause.get(), cause.get::<u32>(), cause.by()), (Some(&Fire(3)), None, Some(alarm)));
    assert_eq!((missed.waited, missed.remaining, sim.now()), (4.0, Some(6.0), 4.0));
    Ok(())
}

#[test]
fn a_refused_interrupt_is_not_kept_for_later() -> Result<()> {
    let mut sim = Simulation::new(1);
    let sleeper = sim.spawn("sleeper", |p| {
        p.hold(2.0);
        delay(2.0).interruptible().wait(p).unwrap();
    });
    sim.run_until(1.0)?;
    assert!(sim.interrupt(sleeper, ()).is_err());
    sim.run()?;
    assert_eq!(sim.now(), 4.0);
    Ok(())
}

#[test]
fn a_plain_call_that_is_missed_names_its_general_form() {
    let balked = failure_of(|p| _ = Resource::builder("desk", 0).queue_limit(0).build(p).acquire(p));
    assert!(balked.to_string().contains("request().wait(p)"), "{balked}");
    let given_up = failure_of(|p| {
        let desk = Resource::builder("desk", 1).evict_on_capacity_fall(Eviction::GiveUp).build(p);
        p.schedule_at(1.0, move |world| desk.set_capacity(world, 0));
        desk.serve(p, 2.0);
    });
    assert!(matches!(given_up.error, Error::PlainCallMissed { reason: Reason::Evicted, .. }), "{given_up}");
    assert!(balked.line.starts_with(file!()) && given_up.line.starts_with(file!()));
}

#[test]
fn a_message_or_a_resource_takes_exactly_one() -> Result<()> {
    for resource_first in [false, true] {
        let (mut sim, log) = simulation();
        let (desk, mailbox) = (sim.resource("desk", 0), sim.mailbox("box"));
        at(&sim, 0.0, move |p| {
            let winner = match mailbox.next_message().or(desk.request()).wait(p).unwrap().value {
                Either::First(message) => message.payload,
                Either::Second(_) => "desk",
            };
            log.note(
                p,
                format!(
                    "{winner}: {} stored, {} busy, {} queued",
                    mailbox.len(p),
                    desk.busy(p),
                    desk.queue_len(p)
                ),
            );
        });
        at(&sim, 1.0, move |p| {
            in_order(resource_first, || mailbox.send(p, "message"), || desk.set_capacity(p, 1))
        });
        sim.run()?;
        let expected = if resource_first {
            "desk: 1 stored, 1 busy, 0 queued"
        } else {
            "message: 0 stored, 0 busy, 0 queued"
        };
        log.assert(&sim, &[(1.0, expected)]);
    }
    Ok(())
}

#[test]
fn any_of_says_which_even_among_nested_choices() -> Result<()> {
    for winner in 0..6 {
        let mut sim = Simulation::new(1);
        let stores = [(); 6].map(|()| sim.store("store"));
        let getter = sim.spawn_task("getter", move |p| {
            Ok(any_of(stores.chunks(2).map(|pair| pair[0].take().or(pair[1].take()))).wait(p)?.value)
        });
        at(&sim, 1.0, move |p| {
            (0..6).map(|step| (winner + step) % 6).for_each(|index| stores[index].put(p, index))
        });
        sim.run()?;
        let side = if winner % 2 == 0 { Either::First(winner) } else { Either::Second(winner) };
        assert_eq!(getter.take_result(), Some((winner / 2, side)));
        assert_eq!(stores.iter().map(|store| store.len(&sim)).sum::<usize>(), 5);
    }
    Ok(())
}

#[test]
fn waiting_twice_at_one_object_takes_one() -> Result<()> {
    let mut sim = Simulation::new(1);
    let desks = sim.resource("desks", 0);
    sim.spawn("greedy", move |p| {
        desks.request().or(desks.request()).wait(p).unwrap();
        p.passivate();
    });
    at(&sim, 1.0, move |p| desks.set_capacity(p, 2));
    sim.run()?;
    assert_eq!((desks.busy(&sim), desks.queue_len(&sim)), (1, 0));
    Ok(())
}

#[test]
fn a_put_that_loses_keeps_its_item() -> Result<()> {
    let mut sim = Simulation::new(1);
    let store = Store::builder("store").capacity(0).build(&sim);
    let putter = sim.spawn_task("putter", move |p| {
        let mut offer = store.offer("parcel");
        Ok(((&mut offer).or(delay(3.0)).wait(p)?.value, offer.into_item()))
    });
    sim.run()?;
    assert_eq!(putter.take_result(), Some((Either::Second(()), Some("parcel"))));
    Ok(())
}

#[test]
fn a_repeating_signal_is_not_missed_while_waiting_for_all_of_several() -> Result<()> {
    let (mut sim, log) = simulation();
    let bell = sim.signal("bell");
    let quick = at(&sim, 1.0, |_| {});
    let slow = at(&sim, 9.0, |_| {});
    at(&sim, 0.0, move |p| {
        let winner = all_ended([quick, slow]).or(bell.firing()).wait(p).unwrap().value;
        log.note(p, format!("{winner:?}"));
    });
    at(&sim, 1.0, move |p| _ = bell.fire(p, ()));
    sim.run()?;
    log.assert(&sim, &[(1.0, "Second(())")]);
    Ok(())
}

#[test]
fn a_place_in_a_queue_is_kept_while_waiting_for_all_of_several() -> Result<()> {
    let (mut sim, log) = simulation();
    let desk = sim.resource("desk", 0);
    let helpers = [2.0, 9.0].map(|end| at(&sim, end, |_| {}));
    at(&sim, 0.0, move |p| {
        desk.request().or(all_ended(helpers)).wait(p).unwrap();
        log.note(p, "first");
    });
    log.user(&sim, "second", 1.0, desk.request(), 1.0);
    at(&sim, 3.0, move |p| desk.set_capacity(p, 1));
    sim.run()?;
    log.assert(&sim, &[(3.0, "first"), (3.0, "second")]);
    Ok(())
}

#[test]
fn options_may_follow_a_timeout() -> Result<()> {
    let mut sim = Simulation::new(1);
    let shelf = Store::builder("shelf").items([1, 2]).build(&sim);
    let tank = sim.container("tank", 10.0, 3.0);
    let task = sim.spawn_task("picker", move |p| {
        let item = shelf.take().timeout(1.0).filter(|&item| item > 1).priority(2).wait(p)?;
        Ok((item.value, tank.take(5.0).interruptible().partial().wait(p)?.value))
    });
    sim.run()?;
    assert_eq!(task.take_result(), Some((2, 3.0)));
    Ok(())
}

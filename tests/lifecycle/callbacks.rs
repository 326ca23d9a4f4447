//! Predicates, distributions, sinks and destructors of items that call back into the world.

use std::{
    cell::{Cell, RefCell},
    panic::AssertUnwindSafe,
    rc::{Rc, Weak},
};

use jsim::{prelude::*, rand::Rng, rand_distr::Distribution};

use crate::support::*;

/// The one way in which a stored closure reaches its world: between run calls, through an `Rc`.
struct Reachable(Rc<RefCell<Simulation>>);

#[derive(Clone)]
struct Backdoor(Weak<RefCell<Simulation>>);

impl Reachable {
    fn new() -> (Self, Backdoor) {
        let sim = Rc::new(RefCell::new(Simulation::new(1)));
        let backdoor = Backdoor(Rc::downgrade(&sim));
        (Self(sim), backdoor)
    }
}

impl Backdoor {
    fn enter<R>(&self, work: impl FnOnce(&World) -> R) -> R {
        work(&self.0.upgrade().unwrap().borrow())
    }
}

/// A distribution whose values come from a closure.
struct Calling<F>(F);

impl<F: Fn() -> f64> Distribution<f64> for Calling<F> {
    fn sample<R: Rng + ?Sized>(&self, _: &mut R) -> f64 {
        self.0()
    }
}

/// Makes every table of the world grow.
fn stir(world: &World) {
    for _ in 0..100 {
        world.spawn("extra", |_| ());
        world.schedule_in(0.5, |_| ());
        world.shared("extra", 0);
    }
}

/// Checks that a process which uses an object inside that object's own callback is told so, at
/// the line that has `inner_call`.
#[track_caller]
fn assert_refused_as_nested(inner_call: &str, misuse: impl FnOnce(&mut Process) + 'static) {
    let mut sim = Simulation::new(1);
    sim.spawn("meddler", misuse);
    let failure = failure(sim.run());
    assert_says(&failure, "used inside");
    assert_points_at(&failure.line, inner_call);
    assert_usable(&mut sim);
}

#[test]
fn a_filter_may_use_the_rest_of_the_world() {
    let mut sim = Simulation::new(1);
    let shelf = Store::builder("shelf").items([1, 2, 3]).build(&sim);
    let picker = sim.spawn_task("picker", move |p| {
        Ok(shelf.try_get_where(p, |&item| {
            stir(p);
            item == 2
        }))
    });
    sim.run().unwrap();
    assert_eq!((picker.take_result(), shelf.to_vec(&sim)), (Some(Some(2)), vec![1, 3]));
}

#[test]
fn shared_state_cannot_be_changed_inside_its_own_use() {
    assert_refused_as_nested("stock.set", |p| {
        let stock = p.shared("stock", 0);
        stock.read(p, |_| stock.set(p, 1));
    });
}

#[test]
fn a_store_cannot_be_changed_inside_its_own_filter() {
    assert_refused_as_nested("shelf.try_put", |p| {
        let shelf = Store::builder("shelf").items([1]).build(p);
        shelf.try_get_where(p, |_| shelf.try_put(p, 2).is_ok());
    });
}

#[test]
fn a_queue_cannot_be_changed_inside_its_own_search() {
    assert_refused_as_nested("line.pop_front", |p| {
        let line = p.queue("line");
        line.push_back(p, 1);
        line.find(p, |_| line.pop_front(p).is_some());
    });
}

#[test]
fn a_store_loses_nothing_when_its_getter_is_killed_during_an_inspection() {
    let mut sim = Simulation::new(1);
    let shelf = sim.store("shelf");
    let victim = sim.spawn("victim", move |p| _ = shelf.get(p));
    sim.spawn("inspector", move |p| shelf.inspect(p, |_| World::kill(p, victim).unwrap()));
    sim.run_until(1.0).unwrap();
    assert_eq!((sim.state(victim), shelf.getters(&sim)), (ProcessState::Terminated, 0));
    assert_eq!((shelf.try_put(&sim, 7), shelf.try_get(&sim)), (Ok(()), Some(7)));
}

#[test]
fn a_store_takes_back_the_item_of_a_getter_that_a_filter_kills() {
    let mut sim = Simulation::new(1);
    let shelf = sim.store("shelf");
    let victim = sim.spawn("victim", move |p| _ = shelf.get(p));
    sim.spawn("picker", move |p| {
        shelf.put(p, 1);
        shelf.put(p, 2);
        assert_eq!(shelf.try_get_where(p, |_| World::kill(p, victim).is_ok()), Some(2));
    });
    sim.run().unwrap();
    assert_eq!(shelf.to_vec(&sim), [1]);
}

#[test]
fn an_object_cannot_be_removed_from_under_its_borrower() {
    let mut sim = Simulation::new(1);
    let (text, shelf, line) =
        (sim.shared("text", String::from("a")), sim.store::<u8>("shelf"), sim.queue("line"));
    let link = line.push_back(&sim, String::from("a"));
    sim.spawn("vandal", move |p| {
        text.with(p, |_| assert_says(p.remove(text).unwrap_err(), "\"text\" cannot be removed"));
        shelf.inspect(p, |_| assert_says(p.remove(shelf).unwrap_err(), "\"shelf\" cannot be removed"));
        line.with(p, link, |item| {
            // Whether or not this is refused, the item must stay in place until it is let go.
            let _ = p.remove(line);
            stir(p);
            assert_eq!(item, "a");
        });
    });
    sim.run().unwrap();
}

#[test]
fn a_predicate_that_panics_fails_its_own_process_and_not_the_one_that_tested_it() {
    let mut sim = Simulation::new(1);
    let (shelf, tide) = (sim.store::<u8>("shelf"), sim.shared("tide", 0));
    let getter = sim.spawn("getter", move |p| _ = shelf.get_where(p, |_| panic!("bad filter")));
    let ship = sim.spawn("ship", move |p| tide.wait_until(p, |&depth| depth > 0 && panic!("bad condition")));
    let changer = sim.spawn_task("changer", move |p| {
        shelf.put(p, 7);
        tide.set(p, 1);
        Ok(())
    });
    for (culprit, message) in [(getter, "bad filter"), (ship, "bad condition")] {
        let failure = failure(sim.run());
        assert_says(&failure, message);
        assert_points_at(&failure.line, message);
        assert_eq!(failure.process.unwrap().id, culprit);
    }
    assert!(changer.take_result().is_some());
    assert_eq!(shelf.to_vec(&sim), [7]);
}

#[test]
fn a_waiting_predicate_may_spawn_and_make_objects() {
    let (Reachable(sim), backdoor) = Reachable::new();
    let tide = sim.borrow().shared("tide", 0);
    let first_time = Cell::new(true);
    let deep = move |&depth: &i32| {
        if depth > 0 && first_time.replace(false) {
            backdoor.enter(stir);
        }
        depth > 0
    };
    let ship = sim.borrow().spawn_task("ship", move |p| {
        tide.wait_until(p, deep);
        Ok(p.now())
    });
    sim.borrow_mut().run_until(1.0).unwrap();
    tide.set(&sim.borrow(), 1);
    assert_eq!(sim.borrow().process_count(), 101);
    sim.borrow_mut().run().unwrap();
    assert_eq!(ship.take_result(), Some(1.0));
}

#[test]
fn a_distribution_may_use_the_world_and_even_remove_its_own_stream() {
    let (Reachable(sim), backdoor) = Reachable::new();
    let own = Rc::new(Cell::new(None::<Stream>));
    let (other, handle, values) = (sim.borrow().stream("other", Constant::new(2.0)), own.clone(), vec![3.0]);
    let meddle = move |world: &World| {
        world.remove(handle.get().unwrap()).unwrap();
        stir(world);
        other.sample(world) + values[0]
    };
    own.set(Some(sim.borrow().stream("own", Calling(move || backdoor.enter(&meddle)))));
    assert_eq!(own.get().unwrap().sample(&sim.borrow()), 5.0);
    assert_usable(&mut sim.borrow_mut());
}

#[test]
fn a_generator_cannot_be_drawn_from_inside_its_own_draw() {
    assert_refused_as_nested("dice.draw", |p| {
        let dice = p.generator("dice");
        dice.draw(p, Calling(|| dice.draw(p, Exponential::mean(1.0))));
    });
}

#[test]
fn a_stream_survives_a_distribution_that_panics() {
    let sim = Simulation::new(1);
    let broken = Cell::new(true);
    let stream =
        sim.stream("flaky", Calling(move || if broken.replace(false) { panic!("flaked") } else { 1.0 }));
    assert_panics("flaked", AssertUnwindSafe(|| stream.sample(&sim)));
    assert_eq!(stream.sample(&sim), 1.0);
}

#[test]
fn the_destructor_of_an_item_may_use_the_object_that_dropped_it() {
    let ((Reachable(sim), backdoor), log) = (Reachable::new(), Log::default());
    let sim = sim.borrow();
    let bomb = |work: Box<dyn FnOnce(&World) -> String>| {
        let (backdoor, log) = (backdoor.clone(), log.clone());
        on_drop(move || log.add(backdoor.enter(work)))
    };

    let line = sim.queue("line");
    line.push_back(&sim, bomb(Box::new(move |world| format!("queue of {}", line.len(world)))));
    line.clear(&sim);

    let slot = sim.shared("slot", None);
    slot.set(&sim, Some(bomb(Box::new(move |world| format!("slot {}", slot.read(world, Option::is_some))))));
    slot.set(&sim, None);

    let latch = sim.latch("latch");
    latch.fire(&sim, Rc::new(bomb(Box::new(move |world| format!("latch {}", latch.has_fired(world))))));
    latch.reset(&sim);

    assert_eq!(log.entries(), ["queue of 0", "slot false", "latch false"]);
}

#[test]
fn the_destructor_of_a_cancelled_action_may_schedule_and_cancel() {
    let ((Reachable(sim), backdoor), log) = (Reachable::new(), Log::default());
    let (handle, own) = (Rc::new(Cell::new(None::<Action>)), log.clone());
    let action = handle.clone();
    let bomb = on_drop(move || {
        backdoor.enter(|world| {
            assert!(action.get().unwrap().cancel(world).is_err());
            stir(world);
            world.schedule_at(2.0, move |_| own.add("successor"));
        });
    });
    handle.set(Some(sim.borrow().schedule_at(1.0, move |_| drop(bomb))));
    handle.get().unwrap().cancel(&sim.borrow()).unwrap();
    assert_usable(&mut sim.borrow_mut());
    assert_eq!(log.entries(), ["successor"]);
}

#[test]
fn a_sink_that_panics_fails_the_writer_and_stays_in_place() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let own = log.clone();
    sim.set_output(move |_, text| if text == "bad\n" { panic!("sink broke") } else { own.add(text) });
    sim.spawn("writer", |p| p.message("bad"));
    assert_says(failure(sim.run()), "process writer #0");
    sim.message("good");
    assert_eq!(log.entries(), ["good\n"]);
}

#[test]
fn an_observer_that_panics_is_reported_and_deprives_no_other() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    let (own, mut first) = (log.clone(), true);
    sim.observe(move |_: &World, _: &jsim::Event| assert!(!std::mem::take(&mut first), "observer broke"));
    sim.observe(move |_: &World, event: &jsim::Event| own.add(format!("{:?}", event.what)));
    sim.spawn("watched", |_| ());
    assert_points_at(&failure(sim.run()).line, "observer broke");
    sim.run().unwrap();
    assert_eq!(log.entries(), ["Created", "State(Scheduled)", "State(Active)", "State(Terminated)"]);
}

#[test]
fn an_observer_that_panics_does_not_stop_the_shutdown() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    log.spawn_sleeper(&sim, "sleeper");
    sim.run_until(1.0).unwrap();
    sim.observe(|_: &World, _: &jsim::Event| panic!("observer broke"));
    sim.create("unseen", |_| ());
    assert_says(failure(sim.shutdown()), "observer broke");
    assert_eq!(log.entries(), ["sleeper"]);
}

#[test]
fn an_observer_that_kills_leaves_the_simulation_consistent() {
    let (mut sim, log) = (Simulation::new(1), Log::default());
    sim.observe(|world: &World, event: &jsim::Event| {
        if event.what == jsim::Happening::State(ProcessState::Passive) {
            world.kill(event.process.as_ref().unwrap().id).unwrap();
        }
    });
    log.spawn_sleeper(&sim, "sleeper");
    assert_usable(&mut sim);
    assert_eq!((log.entries(), sim.process_count()), (vec!["sleeper".into()], 0));
}

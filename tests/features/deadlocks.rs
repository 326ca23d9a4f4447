//! Stuck models explain themselves, and models that only look stuck are left alone.

use jsim::{Deadlock, Error, Result, Want, prelude::*};

use crate::script::{at, simulation};

/// Takes `first`, and at time 1 goes on with `then`.
fn holder(
    world: &World,
    name: &'static str,
    first: Resource,
    then: impl FnOnce(&mut Process) + 'static,
) -> ProcessId {
    world.spawn(name, move |p| {
        first.acquire(p);
        p.hold(1.0);
        then(p);
    })
}

fn crosswise(world: &World, a: Resource, b: Resource) -> [ProcessId; 2] {
    [holder(world, "x", a, move |p| _ = b.acquire(p)), holder(world, "y", b, move |p| _ = a.acquire(p))]
}

fn two_resources() -> (Simulation, Resource, Resource) {
    let sim = Simulation::new(1);
    let (a, b) = (sim.resource("a", 1), sim.resource("b", 1));
    (sim, a, b)
}

#[track_caller]
fn deadlock(outcome: Result<Halt>) -> Deadlock {
    match outcome {
        Err(Error::Deadlock(deadlock)) => *deadlock,
        other => panic!("expected a deadlock, but got {other:?}"),
    }
}

fn cycle(deadlock: &Deadlock) -> Vec<ProcessId> {
    deadlock.cycle.iter().map(|waiting| waiting.process.id).collect()
}

#[test]
fn one_call_lists_who_waits_for_what_since_when_and_who_holds_it() -> Result<()> {
    let (mut sim, _) = simulation();
    let (desk, store, tank) =
        (sim.resource("desk", 1), sim.store::<u8>("store"), sim.container("tank", 5.0, 0.0));
    let boss = holder(&sim, "boss", desk, |p| p.hold(99.0));
    at(&sim, 1.0, move |p| drop(desk.request().deadline(50.0).wait(p)));
    at(&sim, 2.0, move |p| drop(p.next_message::<u8>().from(boss).wait(p)));
    at(&sim, 3.0, move |p| drop(store.take().filter(|_| true).or(tank.take(2.0)).wait(p)));
    at(&sim, 4.0, move |p| p.join(boss));
    sim.run_until(10.0)?;

    let waiting = sim.waiting();
    let wants =
        |waiting: &jsim::Waiting| Vec::from_iter(waiting.wants.iter().map(|wanted| wanted.want.clone()));
    assert_eq!(
        Vec::from_iter(waiting.iter().map(|waiting| (waiting.since, wants(waiting)))),
        [
            (1.0, vec![Want::Units(1)]),
            (2.0, vec![Want::Message { from: Some(boss) }]),
            (3.0, vec![Want::Item { filtered: true }, Want::Amount(2.0)]),
            (4.0, vec![Want::End(boss)]),
        ]
    );
    assert_eq!((waiting[0].deadline, waiting[0].wants[0].holders[0].id), (Some(50.0), boss));
    assert!(waiting.iter().all(|waiting| waiting.line.file() == file!()));
    Ok(())
}

#[test]
fn a_deadlock_spells_out_its_cycle_and_the_run_can_go_on() -> Result<()> {
    let (mut sim, a, b) = two_resources();
    let [x, y] = crosswise(&sim, a, b);
    let behind = holder(&sim, "behind", sim.resource("c", 1), move |p| a.serve(p, 2.0));
    let found = deadlock(sim.run());
    assert_eq!((cycle(&found), &found.stuck[..], found.time), (vec![x, y], &[x, y, behind][..], 1.0));
    assert!(
        found.to_string().contains("x #0 waits since time 1 for 1 unit at resource \"b\", held by y #1"),
        "{found}"
    );
    assert_eq!(sim.waiting().len(), 3);
    sim.kill(y)?;
    assert_eq!((sim.run()?, sim.now(), sim.process_count()), (Halt::Exhausted, 3.0, 0));
    Ok(())
}

#[test]
fn a_deadlock_is_found_while_the_rest_of_the_model_runs() {
    let (mut sim, a, b) = two_resources();
    let both = crosswise(&sim, a, b);
    Source::gaps("passer-by", Constant::new(1.0)).start(&sim, |_| {});
    assert_eq!(cycle(&deadlock(sim.run_until(50.0))), both);
}

#[test]
fn a_process_can_deadlock_with_itself_or_through_a_join() {
    let (mut sim, a, _) = two_resources();
    let greedy = holder(&sim, "greedy", a, move |p| _ = a.acquire(p));
    assert_eq!(cycle(&deadlock(sim.run())), [greedy]);

    let (mut sim, a, _) = two_resources();
    holder(&sim, "parent", a, move |p| p.join(p.spawn("child", move |p| a.serve(p, 1.0))));
    assert_eq!(deadlock(sim.run()).cycle.len(), 2);
}

#[test]
fn a_head_that_blocks_a_holder_behind_it_is_a_deadlock() {
    let mut sim = Simulation::new(1);
    let crew = sim.resource("crew", 2);
    holder(&sim, "wants one more", crew, move |p| _ = crew.acquire(p));
    at(&sim, 0.5, move |p| drop(crew.request().units(2).wait(p)));
    assert!(!deadlock(sim.run()).cycle.is_empty());
}

#[test]
fn a_repair_that_needs_the_operator_who_waits_for_it_is_a_deadlock() {
    let (mut sim, operator, machine) = two_resources();
    machine.add_breakdowns(
        &sim,
        Breakdowns::after(Constant::new(3.0)).repair_with(move |p| operator.serve(p, 1.0)),
    );
    holder(&sim, "job", operator, move |p| machine.serve(p, 5.0));
    assert_eq!(deadlock(sim.run()).cycle.len(), 2);
}

#[test]
fn a_cycle_with_a_way_out_is_no_deadlock() -> Result<()> {
    let models: [fn(&World, Resource, Resource); 4] = [
        |world, a, b| {
            holder(world, "x", a, move |p| drop(b.request().deadline(10.0).wait(p)));
            holder(world, "y", b, move |p| _ = a.acquire(p));
        },
        |world, a, b| {
            a.set_capacity(world, 2);
            holder(world, "outsider", a, |p| p.hold_until(10.0));
            crosswise(world, a, b);
        },
        |world, a, b| {
            a.follow(world, Roster::new([(10.0, 2)]));
            crosswise(world, a, b);
        },
        |world, a, b| {
            let store = world.store("store");
            at(world, 10.0, move |p| store.put(p, ()));
            holder(world, "x", a, move |p| drop(b.request().or(store.take()).wait(p)));
            holder(world, "y", b, move |p| _ = a.acquire(p));
        },
    ];
    for model in models {
        let (mut sim, a, b) = two_resources();
        model(&sim, a, b);
        sim.run_until(5.0)?;
        assert_eq!(sim.waiting().len(), 2);
        sim.run()?;
        assert_eq!((sim.now(), sim.process_count()), (10.0, 0));
    }
    Ok(())
}

#[test]
fn an_idle_server_on_an_empty_store_is_no_deadlock() -> Result<()> {
    let (mut sim, a, _) = two_resources();
    let orders = sim.store::<()>("orders");
    holder(&sim, "server", a, move |p| orders.get(p));
    at(&sim, 2.0, move |p| _ = a.acquire(p));
    assert_eq!((sim.run()?, sim.waiting().len()), (Halt::Exhausted, 2));
    Ok(())
}

#[test]
fn a_head_whose_every_alternative_is_stuck_blocks_those_behind_it() {
    let mut sim = Simulation::new(1);
    let (crew, van) = (sim.resource("crew", 2), sim.resource("van", 1));
    sim.spawn("holder", move |p| {
        crew.acquire(p);
        van.acquire(p);
        p.hold(2.0);
        crew.acquire(p);
    });
    at(&sim, 1.0, move |p| drop(crew.request().units(2).or(van.request()).wait(p)));
    assert_eq!(deadlock(sim.run()).cycle[0].process.name, "holder");
}

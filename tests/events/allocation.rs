use jsim::{
    Result,
    events::{Context, Pipeline},
    prelude::*,
};

/// How often the heap is used in 10,000 time units, once the tables have grown to their size.
fn allocations_when_warm(mut sim: Simulation) -> Result<u64> {
    sim.run_until(10_000.0)?;
    let before = sim.steps();
    let count = allocation_counter::measure(|| assert!(sim.run_until(20_000.0).is_ok())).count_total;
    assert!(sim.steps() - before >= 10_000);
    Ok(count)
}

fn allocations_of_closures<const BYTES: usize>() -> Result<u64> {
    fn again<const BYTES: usize>(world: &World, load: [u8; BYTES]) {
        world.schedule_in(1.0, move |world| again(world, std::hint::black_box(load)));
    }
    let sim = Simulation::new(1);
    again(&sim, [0; BYTES]);
    allocations_when_warm(sim)
}

#[test]
fn only_large_closures_allocate() -> Result<()> {
    assert_eq!(allocations_of_closures::<80>()?, 0);
    assert_eq!(allocations_of_closures::<81>()?, 10_000);
    Ok(())
}

#[test]
fn periodic_actions_allocate_nothing() -> Result<()> {
    let sim = Simulation::new(1);
    let ticks = sim.counter("ticks");
    sim.schedule_every(0.0, 1.0, move |world| ticks.increment(world));
    assert_eq!(allocations_when_warm(sim)?, 0);
    Ok(())
}

#[test]
fn joins_allocate_nothing() -> Result<()> {
    let sim = Simulation::new(1);
    sim.spawn("parent", |p| {
        loop {
            let child = p.spawn("child", |p| p.hold(1.0));
            p.join(child);
        }
    });
    assert_eq!(allocations_when_warm(sim)?, 0);
    Ok(())
}

#[test]
fn messages_between_lasting_processes_allocate_nothing() -> Result<()> {
    let sim = Simulation::new(1);
    let receiver = sim.spawn("receiver", |p| {
        loop {
            // With no way out, it would be searched for a deadlock when the run call ends.
            p.next_message::<u32>().timeout(5.0).wait(p).unwrap();
        }
    });
    sim.spawn("sender", move |p| {
        loop {
            p.hold(1.0);
            (0..3_u32).for_each(|number| p.send(receiver, number));
            p.send_blocking(receiver, 3_u32);
        }
    });
    assert_eq!(allocations_when_warm(sim)?, 0);
    Ok(())
}

#[test]
fn small_events_allocate_nothing() -> Result<()> {
    struct Echo;
    impl Context for Echo {
        type Event = [u8; 64];
        type Options = ();
        type Reason = ();
        type Time = u64;
    }
    let sim = Simulation::new(1);
    let echo = Pipeline::builder("echo", Echo, ())
        .module_fn(|cx, event| {
            match event[0] {
                0 => cx.dispatch([1; 64]),
                _ => _ = cx.enqueue_in(1, [0; 64]),
            }
            Ok(())
        })
        .start(&sim)?;
    echo.enqueue(&sim, 0, [0; 64]);
    assert_eq!(allocations_when_warm(sim)?, 0);
    Ok(())
}

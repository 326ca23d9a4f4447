//! Runs the scenario that its argument names. It expects to be built with `panic = "abort"`.

use std::rc::Rc;

use jsim::{Error, prelude::*};

fn kill(mut sim: Simulation) {
    let desk = sim.resource("desk", 1);
    let (on_stack, in_closure) = (Rc::new(()), Rc::new(()));
    let customer = |local: Rc<()>| {
        sim.spawn_task("customer", move |p| {
            let _local = local;
            desk.acquire(p);
            p.hold(5.0);
            Ok(p.now())
        })
    };
    let [victim, heir, _suspended_at_the_end] = [(); 3].map(|()| customer(on_stack.clone()));
    let captured = in_closure.clone();
    sim.create("unstarted", move |_| drop(captured));
    sim.run_until(1.0).unwrap();
    sim.kill(victim.id()).unwrap();
    sim.run_until(7.0).unwrap();
    assert_eq!((victim.take_result(), heir.take_result()), (None, Some(6.0)));
    sim.shutdown().unwrap();
    // The two suspended stacks keep their locals. A closure that never ran needs no unwinding.
    assert_eq!((Rc::strong_count(&on_stack), Rc::strong_count(&in_closure)), (3, 1));
}

fn error(mut sim: Simulation) {
    sim.spawn_task("clerk", |_| Err::<(), _>(Error::model("no forms left")));
    let message = sim.run().unwrap_err().to_string();
    assert!(message.starts_with("process clerk #0 failed") && message.ends_with("no forms left"));
    assert_eq!(sim.run().unwrap(), Halt::Exhausted);
}

fn mistake(mut sim: Simulation) {
    sim.spawn("clerk", |p| p.hold(-1.0));
    let _ = sim.run();
}

fn main() {
    let scenario = match std::env::args().nth(1).as_deref() {
        Some("kill") => kill,
        Some("error") => error,
        Some("mistake") => mistake,
        other => panic!("no scenario {other:?}"),
    };
    scenario(Simulation::new(1));
    eprintln!("the program finished");
}

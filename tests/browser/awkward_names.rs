//! A model whose every name, message and field is markup, with 100,000 idle processes beside it.

use jsim::{prelude::*, view::Inspector};

const SCRIPT: &str = "<script>window.injected=1</script>";
const IMAGE: &str = "\"><img src=x onerror=window.injected=1>";

fn main() -> jsim::Result<()> {
    let mut sim = Simulation::new(1);
    let desk = sim.resource(SCRIPT, 1);
    sim.add_field(SCRIPT, |_| IMAGE);
    sim.add_field_to(desk, IMAGE, |_| SCRIPT);
    for _ in 0..3 {
        sim.spawn(IMAGE, move |p| {
            p.set_label(SCRIPT);
            p.set_field(SCRIPT, IMAGE);
            desk.acquire(p);
            p.message(SCRIPT);
            p.error(IMAGE);
            p.hold(1.0);
        });
    }
    for _ in 0..100_000 {
        sim.create("idler", |_| {});
    }
    Inspector::open(0)?.title(SCRIPT).inspect(&mut sim)?;
    println!("handed back at step {}", sim.steps());
    sim.run()?;
    println!("ended at time {}", sim.now());
    Ok(())
}

//! The public extension interface: `Resource` builds on it alone, and so can a primitive of one's own.

mod interface;
// The crate's own source, compiled as a user's code. The modules below stand in for its private paths.
#[allow(dead_code, unused_imports)]
#[path = "../../src/resources/resource/mod.rs"]
mod resource;

mod kernel {
    pub use jsim::{extension::*, *};
}

use jsim::{prelude::Exponential, *};
use kernel::{self as collections, self as measure, self as sync};

/// A model with priorities, preemption, a roster, breakdowns and joint claims, on the resources of `$module`.
macro_rules! run_workshop {
    ($module:ident) => {{
        use $module::{Breakdowns, Eviction, Resource, Roster, claim_all};
        let mut sim = Simulation::new(3);
        let lathes = Resource::builder("lathes", 2).evict_by_priority(Eviction::Resume).build(&sim);
        let crane = Resource::builder("crane", 1).build(&sim);
        lathes.follow(&sim, Roster::periods(20.0, [2, 3, 1]).repeating_every(60.0));
        lathes
            .add_breakdowns(&sim, Breakdowns::after(Exponential::mean(40.0)).repair(Exponential::mean(2.0)));
        let work = sim.stream("work", Exponential::mean(1.0));
        Source::gaps("job", Exponential::mean(1.0)).start(&sim, move |p| match p.ordinal().unwrap() % 5 {
            0 => lathes.job(work).priority(1).serve(p),
            1 => {
                claim_all([lathes.request(), crane.request()]).wait(p).unwrap();
                p.hold(0.3);
            }
            _ => lathes.serve(p, work),
        });
        sim.run_until(2000.0).unwrap();
        sim.report()
    }};
}

#[test]
fn resource_behaves_the_same_when_it_is_compiled_outside_the_crate() {
    let (outside, inside) = (run_workshop!(resource), run_workshop!(jsim));
    assert!(inside.value("lathes.evictions") > Some(100.0));
    assert_eq!(outside.to_string(), inside.to_string());
}

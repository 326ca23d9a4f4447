//! Inspecting never changes what the program gets.

use jsim::{Error, prelude::*};
use serde_json::json;

use crate::{client::*, models::*};

fn look_at_everything(page: &Client) {
    for list in ["processes", "objects", "calendar", "events", "output"] {
        page.panel(json!({ list: {} }));
    }
    page.panel(json!({ "charts": { "page": {}, "whole": true } }));
    page.panel(json!({ "timeline": { "page": {}, "steps": 100 } }));
    page.panel(json!({ "process": 0 }));
    page.object("tellers");
}

#[test]
fn any_use_of_the_page_gives_the_plain_results() {
    for shuffles in [false, true] {
        let model = |sim: &mut Simulation| {
            if shuffles {
                sim.shuffle_ties(3);
            }
            bank(sim)
        };
        let mut plain = built(model);
        plain.run_until(3000.0).unwrap();
        let mut sim = inspect(model, |page| {
            let commands = [
                json!({ "steps": 700 }),
                json!("back"),
                json!({ "until": 400.25 }),
                json!({ "jump": 123 }),
                json!({ "break": { "passes": { "object": "tellers", "value": "queue", "limit": 4 } } }),
                json!("run"),
                json!({ "play": { "time": 1e9 } }),
            ];
            for command in commands {
                page.run(command);
                look_at_everything(page);
            }
        });
        assert!(sim.steps() > 123);
        sim.run_until(3000.0).unwrap();
        assert_eq!(outcome(&sim), outcome(&plain));
    }
}

#[test]
fn running_dry_neither_terminates_nor_moves_the_clock() {
    for command in [json!("run"), json!({ "until": 1000 }), json!({ "play": { "time": 1e9 } })] {
        let mut sim = inspect(hotel, |page| assert_notice(&page.run(command), "Nothing is left"));
        assert_eq!(sim.now(), 40.0);
        sim.run_until(80.0).unwrap();
        assert_eq!(sim.report().value("desk.utilisation"), Some(0.5));
    }
}

#[test]
fn the_page_stays_within_the_end() {
    let mut sim = built(bank);
    let user = |page: &Client| {
        for command in
            [json!("run"), json!({ "steps": 1 }), json!({ "until": 99 }), json!({ "play": { "time": 1 } })]
        {
            assert_notice(&page.run(command), "reached its end");
        }
    };
    with_inspector(|inspector| inspector.end(50.0).inspect(&mut sim), user).unwrap();
    let mut plain = built(bank);
    plain.run_until(50.0).unwrap();
    assert_eq!(outcome(&sim), outcome(&plain));
}

#[test]
fn a_stop_still_ends_the_programs_run() {
    let model = |sim: &mut Simulation| {
        sim.schedule_at(5.0, World::stop);
        bank(sim)
    };
    let mut sim =
        inspect(model, |page| (0..2).for_each(|_| assert_notice(&page.run(json!("run")), "has stopped")));
    assert_eq!((sim.run_until(100.0).unwrap(), sim.now()), (Halt::Stopped, 5.0));
}

#[test]
fn a_failure_pauses_and_reaches_the_program() {
    let mut sim = built(hotel);
    sim.spawn("clumsy", |p| p.hold(-1.0));
    let user = |page: &Client| {
        assert_notice(&page.run(json!("run")), "process clumsy #4 failed");
        assert_eq!(page.run(json!("run"))["time"], 40.0);
    };
    let error = with_inspector(|inspector| inspector.inspect(&mut sim), user).unwrap_err();
    assert!(matches!(error, Error::Failed(_)), "{error}");
}

#[test]
fn a_deadlock_is_shown_and_reaches_the_program() {
    let model = |sim: &mut Simulation| {
        let (fork, knife) = (sim.resource("fork", 1), sim.resource("knife", 1));
        for (first, second) in [(fork, knife), (knife, fork)] {
            sim.spawn("diner", move |p| {
                first.acquire(p);
                p.hold(1.0);
                second.acquire(p);
            });
        }
        Ok(())
    };
    let mut sim = inspect(model, |page| assert_notice(&page.run(json!("run")), "deadlock at time 1"));
    assert!(matches!(sim.run(), Err(Error::Deadlock(_))));
}

//! Stepping, playing, going back and breakpoints.

use jsim::prelude::*;
use serde_json::{Value, json};

use crate::{client::*, models::*};

#[test]
fn steps_and_times_are_exact() {
    inspect(bank, |page| {
        assert_eq!(page.run(json!({ "steps": 1 }))["step"], 1);
        let mut plain = built(bank);
        plain.run_steps(5001).unwrap();
        let status = page.run(json!({ "steps": 5000 }));
        assert_eq!((&status["step"], &status["time"]), (&json!(5001), &json!(plain.now())));
        plain.run_until(2000.5).unwrap();
        let status = page.run(json!({ "until": 2000.5 }));
        assert_eq!((&status["step"], &status["time"]), (&json!(plain.steps()), &json!(2000.5)));
        assert_eq!(page.refusal(json!({ "until": 3 })), "Time 3 has passed: it is 2000.5.");
    });
}

#[test]
fn an_endless_run_can_be_paused() {
    for command in [json!("run"), json!({ "play": { "steps": 1e4 } }), json!({ "play": { "time": 1e4 } })] {
        inspect(bank, |page| {
            page.give(command);
            page.wait_for(|status| status["step"].as_u64() > Some(500) && status["activity"] != "paused");
            let paused = page.give(json!("pause"));
            assert_eq!(paused["activity"], "paused");
            assert_eq!(page.status(), paused);
        });
    }
}

#[test]
fn play_runs_nothing_before_it_is_due() {
    inspect(hotel, |page| {
        page.give(json!({ "play": { "steps": 1e-9 } }));
        assert_eq!(page.status()["step"], 1);
        page.give(json!({ "play": { "time": 1e-9 } }));
        let status = page.wait_for(|status| status["step"] == 5);
        assert_eq!((&status["time"], &page.status()["step"]), (&json!(0.0), &json!(5)));
        assert!(page.refusal(json!({ "play": { "time": 0 } })).contains("above 0"));
    });
}

#[test]
fn going_back_shows_what_was_there() {
    inspect(bank, |page| {
        let look = || {
            let list = page.panel(json!({ "processes": {} }));
            let calendar = page.panel(json!({ "calendar": {} }));
            (
                page.status()["time"].take(),
                column(&list, "/process"),
                calendar,
                page.panel(json!("flow"))["moves"].take(),
            )
        };
        page.run(json!({ "steps": 300 }));
        let before = look();
        page.run(json!({ "steps": 1 }));
        assert_ne!(look(), before);
        assert_eq!(page.run(json!("back"))["step"], 300);
        assert_eq!(look(), before);
        page.run(json!({ "jump": 4000 }));
        let status = page.run(json!({ "jump": 300 }));
        assert_eq!((&status["furthest"], &status["notices"]), (&json!(4000), &json!([])));
        assert_eq!(look(), before);
    });
}

#[test]
fn going_back_reaches_steps_of_background_processes() {
    let model = |sim: &mut Simulation| {
        sim.spawn_background("clock", |p| {
            loop {
                p.hold(1.0);
            }
        });
        Ok(())
    };
    inspect(model, |page| {
        assert_notice(&page.run(json!("run")), "Only background entries");
        assert_eq!(page.run(json!({ "until": 10 }))["step"], 10);
        assert_eq!(page.run(json!("back"))["step"], 9);
    });
}

#[test]
fn going_back_needs_a_function() {
    let mut sim = built(bank);
    let user = |page: &Client| {
        assert_eq!(page.run(json!({ "steps": 5 }))["can_go_back"], false);
        assert!(page.refusal(json!("back")).contains("as a function"));
    };
    with_inspector(|inspector| inspector.inspect(&mut sim), user).unwrap();
    assert_eq!(sim.steps(), 5);
}

#[test]
fn a_failed_rebuild_keeps_the_simulation() {
    let mut builds = 0;
    let model = |sim: &mut Simulation| {
        builds += 1;
        if builds > 1 { Err(jsim::Error::model("the input is gone")) } else { bank(sim) }
    };
    inspect(model, |page| {
        page.run(json!({ "steps": 9 }));
        assert_eq!(page.refusal(json!("back")), "Cannot go back: the input is gone.");
        assert_eq!(page.run(json!({ "steps": 1 }))["step"], 10);
    });
}

#[test]
fn a_replay_that_differs_is_reported() {
    let mut delay = 0.0;
    let model = |sim: &mut Simulation| {
        delay += 1.0;
        sim.spawn("drifter", move |p| (0..20).for_each(|_| p.hold(delay)));
        Ok(())
    };
    inspect(model, |page| {
        page.run(json!({ "steps": 10 }));
        assert_notice(&page.run(json!("back")), "By step 2 the replay differs");
    });
}

#[test]
fn a_process_breakpoint_takes_a_name_or_a_number() {
    for typed in ["2", "#2", " Guest #2 ", "guest#2"] {
        inspect(hotel, |page| {
            page.give(json!({ "break": { "runs": typed } }));
            for time in [0.0, 2.0, 20.0, 30.0] {
                let status = page.run(json!("run"));
                assert_notice(&status, "guest #2 ran");
                assert_eq!(status["time"], time);
            }
        });
    }
    inspect(hotel, |page| {
        page.give(json!({ "break": { "runs": "guest" } }));
        let status = page.give(json!({ "break": { "runs": "ghost" } }));
        assert_eq!(status["breakpoints"][1]["known"], false);
        assert_eq!(page.run(json!("run"))["step"], 1);
        assert_eq!(page.run(json!({ "jump": 6 }))["step"], 6, "a jump passes breakpoints");
        page.give(json!({ "unbreak": status["breakpoints"][0]["id"] }));
        assert_notice(&page.run(json!("run")), "Nothing is left");
    });
}

#[test]
fn a_queue_breakpoint_hits_on_passing_and_survives_a_rebuild() {
    let passes = |value: &str| -> Value {
        json!({ "break": { "passes": { "object": "desk", "value": value, "limit": 1 } } })
    };
    inspect(hotel, |page| {
        page.give(passes("queue"));
        for _ in 0..2 {
            let status = page.run(json!("run"));
            assert_notice(&status, "passed 1 and is 2");
            assert_eq!(status["time"], 2.0);
            assert_eq!(page.run(json!("run"))["time"], 40.0, "staying above is not passing");
            page.run(json!({ "jump": 0 }));
        }
        assert!(page.refusal(passes("level")).contains("has no value called \"level\""));
    });
}

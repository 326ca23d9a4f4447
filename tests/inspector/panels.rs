//! What the lists, details and pictures say.

use jsim::prelude::*;
use serde_json::json;

use crate::{client::*, models::*};

#[test]
fn a_blocked_process_shows_what_it_waits_for_who_holds_it_and_where() {
    inspect(hotel, |page| {
        page.run(json!({ "until": 5 }));
        let detail = page.panel(json!({ "process": 2 }));
        let (live, wanted) = (&detail["live"], &detail["live"]["waiting"]["wants"][0]);
        assert_eq!((&live["state"], &live["waiting"]["since"]), (&json!("blocked on resource"), &json!(2.0)));
        assert_eq!((&wanted["want"], &wanted["object"]["name"]), (&json!("1 unit"), &json!("desk")));
        assert_eq!(wanted["holders"], json!([{ "name": "guest", "number": 0 }]));
        let line =
            include_str!("models.rs").lines().position(|line| line.contains("desk.acquire")).unwrap() + 1;
        assert!(live["line"].as_str().unwrap().ends_with(&format!("models.rs:{line}")), "{live}");

        let desk = page.object("desk");
        assert_eq!(column(&desk["holders"], "/process/number"), json!([0]));
        assert_eq!(column(&desk["waiters"], "/process/number"), json!([1, 2, 3]));
        assert_eq!(column(&page.panel(json!({ "calendar": {} })), "/time"), json!([10.0]));

        assert_eq!(detail["fields"], json!([["room", "102"]]));
        assert_eq!(desk["fields"], json!([["floor", "ground"]]));
        assert_eq!(page.panel(json!("fields")), json!([["free desks", "0"]]));
    });
}

#[test]
fn every_kind_of_object_is_listed_with_its_state() {
    let model = |sim: &mut Simulation| {
        let line = sim.queue("line");
        sim.spawn("idler", move |p| p.wait(line));
        sim.semaphore("gate", 3);
        sim.mailbox("post").send(sim, 'a');
        sim.store("shelf").try_put(sim, 1).unwrap();
        sim.container("tank", 10.0, 10.0);
        Ok(())
    };
    inspect(model, |page| {
        page.run(json!({ "steps": 1 }));
        let kinds = column(&page.panel(json!({ "objects": {} })), "/object/kind");
        assert_eq!(kinds, json!(["queue", "semaphore", "mailbox", "store", "container"]));
        assert_eq!(page.panel(json!({ "objects": { "kind": "store" } }))["total"], 1);
        assert_eq!(column(&page.object("line")["members"], "/process/name"), json!(["idler"]));
        assert_eq!(page.object("gate")["status"][1], json!(["counter", 3.0]));
        for (name, level) in [("post", 1.0), ("shelf", 1.0), ("tank", 10.0)] {
            assert_eq!(page.object(name)["status"][0], json!(["level", level]));
        }
        assert!(page.object("nothing").is_null());
    });
}

#[test]
fn the_pictures_follow_the_run() {
    inspect(hotel, |page| {
        page.run(json!({ "until": 5 }));
        assert_eq!(page.panel(json!("flow"))["moves"], json!([[1, 0, 4]]), "those who wait have come");
        page.run(json!("run"));
        let queue = &page.object("desk")["chart"]["lines"][0]["points"];
        assert_eq!(*queue, json!([[0., 0.], [1., 1.], [2., 2.], [3., 3.], [10., 2.], [20., 1.], [30., 0.]]));

        let flow = page.panel(json!("flow"));
        let names: Vec<_> = flow["nodes"].as_array().unwrap().iter().map(|node| &node["name"]).collect();
        assert_eq!(names, ["desk", "guest", "done"]);
        assert_eq!(flow["moves"], json!([[0, 2, 4], [1, 0, 4]]));

        let timeline = page.panel(json!({ "timeline": { "page": { "search": "#2" }, "steps": 100 } }));
        let phases = json!([
            [0.0, "scheduled", "scheduled", ""],
            [2.0, "blocked", "blocked on resource", "desk"],
            [20.0, "working", "using", "desk"],
            [30.0, "ended", "ended", ""],
        ]);
        assert_eq!(column(&timeline, "/phases"), json!([phases]));
    });
}

#[test]
fn a_user_primitive_appears_in_the_flow_picture_charts_and_timeline() {
    let model = |sim: &mut Simulation| {
        sim.set_output(|_, _| {});
        crate::custom_primitive::build_model(sim);
        Ok(())
    };
    inspect(model, |page| {
        page.run(json!({ "until": 5.5 }));
        let tunnel = &page.panel(json!("flow"))["nodes"][0];
        assert_eq!([&tunnel["name"], &tunnel["kind"], &tunnel["role"]], ["summit", "tunnel", "station"]);
        assert_eq!(
            (&tunnel["status"], &tunnel["visits"]),
            (&json!([["queue", 1.0], ["busy", 2.0]]), &json!(4))
        );

        page.run(json!("run"));
        let flow = page.panel(json!("flow"));
        let count_visits = |name| {
            &flow["nodes"].as_array().unwrap().iter().find(|node| node["name"] == name).unwrap()["visits"]
        };
        assert_eq!(["summit", "done", "gave up"].map(count_visits), [5, 4, 1]);
        let busy = &page.object("summit")["chart"]["lines"][1]["points"];
        assert_eq!(
            busy.as_array().unwrap()[..4],
            [json!([0., 0.]), json!([0., 1.]), json!([4., 2.]), json!([10., 1.])]
        );
        let timeline = page.panel(json!({ "timeline": { "page": { "search": "local" }, "steps": 100 } }));
        assert_eq!(column(&timeline, "/phases/2"), json!([[4.0, "working", "using", "summit"]]));
    });
}

#[test]
fn events_are_worded_as_in_the_text_trace_and_same_names_are_numbered() {
    let model = |sim: &mut Simulation| {
        let [first, second] = [1, 2].map(|capacity| sim.resource("tellers", capacity));
        let tank = sim.container("tank", 10.0, 10.0);
        sim.spawn("customer", move |p| {
            second.serve(p, 1.0);
            first.serve(p, 1.0);
            tank.get(p, 2.5);
            p.note(
                tank,
                || Some(p.id()),
                || jsim::Happening::Custom { verb: "seals", detail: "tight".into() },
            );
        });
        Ok(())
    };
    let mut sim = Simulation::new(7);
    let trace = sim.observe(jsim::view::Trace::text(Vec::new()));
    model(&mut sim).unwrap();
    sim.run().unwrap();
    let text = String::from_utf8(sim.end_trace(trace).unwrap()).unwrap();
    inspect(model, |page| {
        page.run(json!("run"));
        let events = page.panel(json!({ "events": {} }));
        let at_objects =
            events["rows"].as_array().unwrap().iter().rev().filter(|row| !row["object"].is_null());
        let format_row = |row: &serde_json::Value| {
            let parts = [&row["what"], &row["object"]["name"], &row["detail"]];
            let [predicate, object, suffix] = parts.map(|part| part.as_str().unwrap());
            format!("{predicate} {object}{suffix}")
        };
        let sentences: Vec<_> = at_objects.map(format_row).collect();
        let expected: Vec<_> = text.lines().map(|line| line.split_once("#0 ").unwrap().1).collect();
        assert_eq!(sentences, expected[1..7]);
        assert_eq!([&sentences[0], &sentences[5]], ["acquires tellers#2 (server 0)", "seals tank: tight"]);

        let flow = page.panel(json!("flow"));
        assert_eq!([&flow["nodes"][0]["name"], &flow["nodes"][2]["name"]], ["tellers#2", "tellers"]);
        assert!(page.object("tellers#2")["status"].as_array().unwrap().contains(&json!(["capacity", 2.0])));
    });
}

#[test]
fn each_put_and_get_is_one_visit_whether_it_waits_or_not() {
    let model = |sim: &mut Simulation| {
        let belt = Store::builder("belt").capacity(1).build(sim);
        sim.spawn("taker", move |p| {
            for _ in 0..5 {
                belt.get(p);
                p.hold(1.0);
            }
        });
        sim.spawn("maker", move |p| (0..5).for_each(|_| belt.put(p, ())));
        Ok(())
    };
    inspect(model, |page| {
        page.run(json!("run"));
        assert_eq!(page.panel(json!("flow"))["nodes"][0]["visits"], 10);
    });
}

#[test]
fn the_timeline_knows_what_began_before_the_inspector() {
    let mut sim = Simulation::new(1);
    let oven = sim.resource("oven", 1);
    (0..2).for_each(|_| _ = sim.spawn("loaf", move |p| oven.serve(p, 10.0)));
    sim.run_until(1.0).unwrap();
    let user = |page: &Client| {
        let phases = column(&page.panel(json!({ "timeline": { "page": {}, "steps": 9 } })), "/phases/0");
        assert_eq!(
            phases,
            json!([[1.0, "working", "using", "oven"], [1.0, "blocked", "blocked on resource", "oven"]])
        );
    };
    with_inspector(|inspector| inspector.inspect(&mut sim), user).unwrap();
}

#[test]
fn history_is_bounded_and_the_outline_keeps_the_mean() {
    let mut mean = 0.0;
    let sim = inspect(bank, |page| {
        page.run(json!({ "until": 10_000 }));
        let events = page.panel(json!({ "events": {} }))["total"].as_u64().unwrap();
        assert!((7900..=8192).contains(&events), "{events}");
        let chart = page.panel(json!({ "charts": { "page": { "search": "tellers" }, "whole": true } }));
        let mut spans: Vec<[f64; 4]> =
            serde_json::from_value(chart["rows"][0]["lines"][0]["points"].clone()).unwrap();
        assert!((64..=256).contains(&spans.len()), "{}", spans.len());
        spans.push([10_000.0; 4]);
        mean = spans.windows(2).map(|pair| pair[0][1] * (pair[1][0] - pair[0][0])).sum::<f64>() / 10_000.0;
    });
    assert!((mean - sim.report().value("tellers.queue.mean").unwrap()).abs() < 1e-9);
}

#[test]
fn output_is_shown_in_bounded_lines() {
    let model = |sim: &mut Simulation| {
        sim.set_output(|_, _| {});
        (0..3000).for_each(|line| sim.message(line));
        sim.message("é".repeat(5000));
        sim.message_no_newline("<b>one ");
        sim.message("line");
        sim.error("bad");
        Ok(())
    };
    inspect(model, |page| {
        let output = page.panel(json!({ "output": { "limit": 4 } }));
        assert_eq!(output["total"], 2000);
        assert_eq!(column(&output, "/text"), json!(["bad", "<b>one line", "é".repeat(1000) + "…", "2999"]));
        assert_eq!(column(&output, "/channel"), json!(["error", "message", "message", "message"]));
    });
}

#[test]
fn a_hundred_thousand_processes_come_in_pages() {
    let model = |sim: &mut Simulation| {
        (0..100_000).for_each(|_| _ = sim.spawn("worker", |p| p.hold(1.0)));
        Ok(())
    };
    inspect(model, |page| {
        for list in ["processes", "calendar"] {
            let part = page.panel(json!({ list: { "offset": 99_998 } }));
            assert_eq!(
                (&part["total"], column(&part, "/process/number")),
                (&json!(100_000), json!([99_998, 99_999]))
            );
            let found = page.panel(json!({ list: { "search": "WORKER #77" } }));
            assert_eq!(column(&found, "/process/number"), json!([77]));
            assert_eq!(page.panel(json!({ list: { "offset": u64::MAX } }))["offset"], 99_950);
        }
    });
}

#[test]
fn fields_of_ended_processes_are_dropped() {
    let (mut sim, value) = (Simulation::new(1), std::rc::Rc::new(0));
    for _ in 0..10_000 {
        let value = value.clone();
        sim.spawn("brief", move |p| p.set_field("value", value));
    }
    sim.run().unwrap();
    assert!(std::rc::Rc::strong_count(&value) < 100);
}

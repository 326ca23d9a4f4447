//! Traces, pacing and the HTML report, from the library and from the command line.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use jsim::prelude::*;
use jsim::view::{Pace, Trace};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[expect(dead_code, reason = "the example's main is not called")]
#[path = "../examples/custom_primitive.rs"]
mod custom_primitive;

const HOSTILE: &str = "=1+1,\"<script>alert(1)</script>\n\u{1b}[2J";

fn traced(trace: Trace<Vec<u8>>, until: f64, model: impl FnOnce(&Simulation)) -> String {
    let mut sim = Simulation::new(1);
    let trace = sim.observe(trace);
    model(&sim);
    sim.run_until(until).unwrap();
    String::from_utf8(sim.end_trace(trace).unwrap()).unwrap()
}

/// Routine work from 0 is evicted from 4 to 7, and a third job gives up at 3.
fn workshop(sim: &Simulation) {
    let lathe = Resource::builder("lathe", 1).evict_by_priority(Eviction::Resume).build(sim);
    sim.spawn("routine", move |p| lathe.serve(p, 10.0));
    sim.spawn("rush", move |p| {
        p.hold(4.0);
        lathe.job(3.0).priority(1).wait(p).unwrap();
    });
    sim.spawn("impatient", move |p| {
        lathe.request().timeout(3.0).wait(p).unwrap_err();
        p.message("bye");
    });
}

fn hostile(sim: &Simulation) {
    let desk = sim.resource(HOSTILE, 1);
    sim.spawn(HOSTILE, move |p| {
        desk.serve(p, 1.0);
        p.message(HOSTILE);
    });
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Bank {
    tellers: usize,
    name: String,
    fails_at: f64,
}

fn bank(sim: &mut Simulation, bank: &Bank) -> jsim::Result<()> {
    let detail = Detail::new().histogram(0.0, 10.0, 20).quantiles();
    let tellers = Resource::builder(&bank.name, bank.tellers).wait_detail(detail).build(sim);
    let service = sim.stream("service", Exponential::mean(1.6));
    Source::gaps("customer", Exponential::mean(1.0)).start(sim, move |p| tellers.serve(p, service));
    let time = bank.fails_at;
    sim.spawn("fuse", move |p| {
        p.hold(time);
        p.hold(-1.0);
    });
    Ok(())
}

fn study(name: &str) -> Experiment<Bank> {
    Experiment::new(bank, Bank { tellers: 2, name: name.to_owned(), fails_at: 1e9 })
        .scenario(format!("more {name}"), |bank| bank.tellers = 3)
        .replications(5)
        .seed(77)
        .length(100.0)
}

fn rows(text: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

/// Each slice as (row, name, from, to) in seconds, after checking that the slices of a row nest.
fn slices(text: &str) -> Vec<(String, String, f64, f64)> {
    let trace: Value = serde_json::from_str(text).unwrap();
    let (mut names, mut slices) = (BTreeMap::new(), Vec::new());
    let mut rows = BTreeMap::<_, (f64, Vec<(String, f64)>)>::new();
    for record in trace["traceEvents"].as_array().unwrap() {
        let (row, name) = (record["tid"].as_u64(), record["name"].as_str().unwrap_or_default());
        let (phase, time) = (record["ph"].as_str().unwrap(), record["ts"].as_f64().unwrap_or(0.0) / 1e6);
        let (last, open) = rows.entry(row).or_default();
        match phase {
            "M" => drop(names.insert(row, record["args"]["name"].as_str().unwrap().to_owned())),
            "B" => open.push((name.to_owned(), time)),
            "E" => {
                let (name, from) = open.pop().expect("an end has a beginning");
                slices.push((names[&row].clone(), name, from, time));
            }
            _ => continue,
        }
        assert!(std::mem::replace(last, time) <= time, "time goes back at {record}");
    }
    assert!(rows.values().all(|(_, open)| open.is_empty()));
    slices
}

#[test]
fn the_text_trace_tells_the_story() {
    let text = traced(Trace::text(Vec::new()), 20.0, workshop);
    let expected = "\
        0.0000  routine #0 is created
        0.0000  rush #1 is created
        0.0000  impatient #2 is created
        0.0000  routine #0 acquires lathe (server 0)
        0.0000  rush #1 holds until 4.0000
        0.0000  impatient #2 queues for lathe
        3.0000  impatient #2 leaves lathe: timed out
        3.0000  impatient #2 says: bye
        3.0000  impatient #2 ends
        4.0000  routine #0 is evicted from lathe (server 0)
        4.0000  rush #1 acquires lathe (server 0)
        7.0000  rush #1 releases lathe (server 0)
        7.0000  routine #0 acquires lathe (server 0)
        7.0000  rush #1 ends
        13.0000  routine #0 releases lathe (server 0)
        13.0000  routine #0 ends";
    assert!(text.lines().map(str::trim).eq(expected.lines().map(str::trim)), "{text}");
}

#[test]
fn the_event_log_gives_the_waits_of_the_report_and_changes_nothing() {
    let study = study("tellers").length(500.0).study().unwrap();
    let mut trace = None;
    let mut sim =
        study.simulation_with(0, 0, |sim| trace = Some(sim.observe(Trace::csv(Vec::new())))).unwrap();
    let mut plain = study.simulation(0, 0).unwrap();
    for sim in [&mut sim, &mut plain] {
        study.design().plan.run(sim).unwrap();
    }
    assert_eq!((sim.report().to_string(), sim.steps()), (plain.report().to_string(), plain.steps()));

    let (mut queued, mut waits) = (BTreeMap::new(), jsim::stats::Summary::new());
    for row in rows(std::str::from_utf8(&sim.end_trace(trace.unwrap()).unwrap()).unwrap()) {
        let time: f64 = row["time"].parse().unwrap();
        if row["event"] == "queued" {
            assert_eq!(queued.insert(row["process"].clone(), time), None);
        } else if row["event"] == "acquired" {
            assert!(row["resource"] == "tellers" && ["0", "1"].contains(&&*row["server"]), "{row:?}");
            waits.record(time - queued.remove(&row["process"]).unwrap_or(time));
        }
    }
    let value = |name| sim.report().value(name).unwrap();
    assert_eq!(waits.count() as f64, value("tellers.wait.count"));
    assert!((waits.mean().unwrap() - value("tellers.wait.mean")).abs() < 1e-9);
    assert_eq!(queued.len() as f64, value("tellers.unfinished.count"));
}

#[test]
fn names_stay_text_in_every_trace() {
    let text = traced(Trace::text(Vec::new()), 2.0, hostile);
    assert!(text.lines().count() == 5 && !text.contains('\u{1b}'), "{text}");

    let rows = rows(&traced(Trace::csv(Vec::new()), 2.0, hostile));
    let inert = format!("'{HOSTILE}");
    assert_eq!([&rows[1]["name"], &rows[1]["resource"], &rows[3]["detail"]], [&inert; 3]);

    assert!(slices(&traced(Trace::chrome(Vec::new()), 2.0, hostile)).iter().any(|slice| slice.1 == HOSTILE));
}

#[test]
fn the_timeline_has_servers_waits_and_counters_in_simulated_time() {
    let text = traced(Trace::chrome_in(Vec::new(), 60.0), 10.0, workshop);
    let on = |row: &str| -> Vec<_> {
        let own = slices(&text).into_iter().filter(|slice| slice.0 == row);
        own.map(|(_, name, from, to)| format!("{name} {}-{}", from / 60.0, to / 60.0)).collect()
    };
    assert_eq!(on("server 0"), ["routine 0-4", "rush 4-7", "routine 7-10"]);
    assert_eq!(on("lane 0"), ["in service 0-4", "waits for lathe 4-7", "in service 7-10", "routine 0-10"]);
    assert_eq!(on("lane 2"), ["waits for lathe 0-3", "impatient 0-3"]);

    let trace: Value = serde_json::from_str(&text).unwrap();
    let queue = trace["traceEvents"].as_array().unwrap().iter().filter(|record| record["name"] == "queue");
    let point =
        |record: &Value| (record["ts"].as_f64().unwrap() / 6e7, record["args"]["value"].as_f64().unwrap());
    assert_eq!(queue.map(point).collect::<Vec<_>>(), [(0., 0.), (0., 1.), (3., 0.), (4., 1.), (7., 0.)]);
}

#[test]
fn the_timeline_reuses_lanes_and_survives_partial_releases_and_a_late_start() {
    let mut sim = Simulation::new(1);
    let berths = sim.resource("berths", 4);
    Source::gaps("ship", Constant::new(1.0)).start(&sim, move |p| {
        berths.request().units(2).wait(p).unwrap();
        p.hold(1.0);
        berths.release_units(p, 1);
        p.hold(0.5);
    });
    sim.run_until(10.25).unwrap();
    let trace = sim.observe(Trace::chrome(Vec::new()));
    sim.run_until(100.75).unwrap();
    let slices = slices(std::str::from_utf8(&sim.end_trace(trace).unwrap()).unwrap());
    assert!(slices.iter().all(|slice| slice.0.ends_with(" 0") || slice.0.ends_with(" 1")));
    let stays: Vec<_> =
        slices.iter().filter(|slice| slice.0.starts_with("server")).map(|it| it.3 - it.2).collect();
    assert_eq!(stays, [vec![1.5; 89], vec![0.75]].concat());
}

#[test]
fn joins_and_own_boxes_are_named_and_get_no_group_each() {
    let model = |sim: &Simulation| {
        let clerk = sim.spawn("clerk", |p| p.receive());
        sim.spawn("boss", move |p| {
            p.hold(1.0);
            p.send(clerk, ());
            p.join(clerk);
        });
    };
    let text = traced(Trace::text(Vec::new()), 2.0, model);
    assert!(text.contains("clerk #0 queues for a process's box"), "{text}");
    assert!(text.contains("boss #1 queues for the end of a process"), "{text}");
    assert_eq!(traced(Trace::chrome(Vec::new()), 2.0, model).matches("process_name").count(), 1);
}

/// The lines of a text trace that contain `part`, without their padding.
fn find_lines<'a>(text: &'a str, part: &str) -> Vec<&'a str> {
    text.lines().filter(|line| line.contains(part)).map(str::trim).collect()
}

/// The comma-joined `columns` of the CSV rows whose `filter_column` is `value`.
fn select_columns(text: &str, (filter_column, value): (&str, &str), columns: &[&str]) -> Vec<String> {
    let selected = rows(text).into_iter().filter(|row| row[filter_column] == value);
    selected.map(|row| columns.iter().map(|&column| &*row[column]).collect::<Vec<_>>().join(",")).collect()
}

/// The records of a Chrome trace that are called `name`.
fn find_records(text: &str, name: &str) -> Vec<Value> {
    let trace: Value = serde_json::from_str(text).unwrap();
    trace["traceEvents"].as_array().unwrap().iter().filter(|record| record["name"] == name).cloned().collect()
}

fn trace_all_formats(until: f64, model: impl Fn(&Simulation)) -> [String; 3] {
    [Trace::text, Trace::csv, Trace::chrome].map(|format| traced(format(Vec::new()), until, &model))
}

#[test]
fn a_user_primitive_appears_in_every_trace() {
    let [text, csv, chrome] = trace_all_formats(30.0, |sim| {
        let (local, _) = custom_primitive::build_model(sim);
        sim.spawn("controller", move |p| {
            p.hold(12.0);
            p.kill(local).unwrap();
        });
    });
    let expected = [
        "0.0000  freight #0 acquires summit (server 0)",
        "1.0000  express #1 queues for summit",
        "2.0000  local #2 queues for summit",
        "4.0000  express #1 leaves summit: timed out",
        "4.0000  local #2 acquires summit (server 1)",
        "5.0000  special #3 queues for summit",
        "6.0000  sleeper #4 queues for summit",
        "10.0000  freight #0 releases summit (server 0)",
        "12.0000  local #2 releases summit (server 1)",
        "12.0000  special #3 acquires summit (server 0)",
        "12.0000  sleeper #4 acquires summit (server 1)",
        "22.0000  special #3 releases summit (server 0)",
        "22.0000  sleeper #4 releases summit (server 1)",
    ];
    assert_eq!(find_lines(&text, "summit"), expected);

    let tunnel_rows =
        select_columns(&csv, ("kind", "tunnel"), &["event", "name", "resource", "server", "units"]);
    assert_eq!(tunnel_rows.len(), expected.len());
    assert_eq!(tunnel_rows[3..5], ["left,express,summit,,", "acquired,local,summit,1,1"]);

    let slices =
        slices(&chrome).into_iter().filter(|slice| slice.0.starts_with("server") || slice.0 == "lane 2");
    let mut slices: Vec<_> =
        slices.map(|(row, name, from, to)| format!("{row}: {name} {from}-{to}")).collect();
    slices.sort();
    let expected = [
        "lane 2: hold 0-2",
        "lane 2: hold 4-12",
        "lane 2: local 0-12",
        "lane 2: waits for summit 2-4",
        "server 0: freight 0-10",
        "server 0: special 12-22",
        "server 1: local 4-12",
        "server 1: sleeper 12-22",
    ];
    assert_eq!(slices, expected);
    let queue_lengths: Vec<_> =
        find_records(&chrome, "queue").iter().map(|it| it["args"]["value"].clone()).collect();
    assert_eq!(queue_lengths, [0.0, 1.0, 2.0, 0.0, 1.0, 2.0, 0.0]);
}

#[test]
fn a_user_primitive_appears_in_the_report() {
    let mut sim = Simulation::new(1);
    sim.set_output(|_, _| {});
    custom_primitive::build_model(&sim);
    sim.run().unwrap();
    let report = sim.report();
    assert_eq!((report.sections[0].role, report.sections[0].object.kind), (jsim::Role::Station, "tunnel"));
    assert_eq!(report.value("summit.wait.mean"), Some((0.0 + 2.0 + 9.0 + 8.0) / 4.0));
}

struct Turntable;

impl jsim::Primitive for Turntable {
    fn kind(&self) -> &'static str {
        "turntable"
    }
}

#[test]
fn custom_events_appear_in_every_trace_as_text() {
    let [text, csv, chrome] = trace_all_formats(2.0, |sim| {
        let table = sim.add("table", |_| Turntable);
        sim.note(table, || None, || jsim::Happening::Custom { verb: "=locks\n", detail: String::new() });
        sim.spawn("engine", move |p| {
            p.note(
                table,
                || Some(p.id()),
                || jsim::Happening::Custom { verb: "turns", detail: "90\n°".into() },
            );
        });
    });
    assert_eq!(
        find_lines(&text, "table"),
        [r"0.0000  the model =locks\n table", r"0.0000  engine #0 turns table: 90\n°"]
    );
    let custom_rows = select_columns(&csv, ("event", "custom"), &["name", "resource", "detail"]);
    assert_eq!(custom_rows, [",table,'=locks\n", "engine,table,turns: 90\n°"]);
    assert_eq!(
        find_records(&chrome, "turns")[0]["args"],
        serde_json::json!({ "object": "table", "detail": "90\n°" })
    );
    assert_eq!(find_records(&chrome, "=locks\n")[0]["s"], "p");
}

#[test]
fn traces_show_arrivals_item_identities_and_amounts() {
    let [text, csv, chrome] = trace_all_formats(1.5, |sim| {
        let (shelf, tank) = (sim.store("shelf"), sim.container("tank", 10.0, 10.0));
        Source::gaps("van", Constant::new(1.0)).start(sim, move |p| {
            (0..2).for_each(|_| shelf.put(p, ()));
            shelf.get(p);
            tank.get(p, 2.5);
        });
    });
    assert_eq!(find_lines(&text, "arrives"), ["1.0000  van #0 arrives from van"]);
    assert_eq!(select_columns(&csv, ("event", "arrived"), &["name", "kind"]), ["van,source"]);
    let items = select_columns(&csv, ("resource", "shelf"), &["detail"]);
    assert!(items.len() == 3 && items[0] != items[1] && items[0] == items[2], "{items:?}");
    assert_eq!(
        find_lines(&text, "gets"),
        [&format!("1.0000  van #0 gets {} from shelf", items[0]), "1.0000  van #0 gets 2.5 from tank"]
    );
    assert_eq!(select_columns(&csv, ("resource", "tank"), &["event", "detail"]), ["got,amount 2.5"]);
    assert_eq!(
        find_records(&chrome, "got")[1]["args"],
        serde_json::json!({ "object": "tank", "detail": "amount 2.5" })
    );
}

#[test]
fn objects_that_share_a_name_are_numbered_as_in_the_report() {
    let model = |sim: &Simulation| {
        sim.stream("tellers", Constant::new(1.0));
        let resources = ["tellers", "tellers", "tellers#2"].map(|name| sim.resource(name, 1));
        sim.spawn("customer", move |p| resources.iter().rev().for_each(|tellers| tellers.serve(p, 1.0)));
    };
    let [text, csv, chrome] = trace_all_formats(5.0, model);
    let sim = Simulation::new(1);
    model(&sim);
    let expected: Vec<_> =
        sim.report().sections.iter().rev().map(|section| section.name.to_string()).collect();
    assert_eq!(expected, ["tellers#2", "tellers#3", "tellers"]);
    assert_eq!(select_columns(&csv, ("event", "acquired"), &["resource"]), expected);
    assert!(
        text.contains("1.0000  customer #0 acquires tellers#3 ") && chrome.contains("tellers#3 (resource)")
    );
}

#[test]
fn thousands_of_objects_created_during_a_run_get_distinct_names() {
    let csv = traced(Trace::csv(Vec::new()), 1e4, |sim| {
        sim.spawn("shopper", |p| {
            for _ in 0..3000 {
                p.store("basket").put(p, ());
                p.hold(1.0);
            }
        });
    });
    let expected: Vec<_> = (2..=3000).map(|number| format!("basket#{number}")).collect();
    assert_eq!(select_columns(&csv, ("event", "put"), &["resource"])[1..], expected);
}

#[test]
fn observers_are_called_in_attachment_order_after_a_removal() {
    let (mut sim, calls) = (Simulation::new(1), std::rc::Rc::new(std::cell::RefCell::new(Vec::new())));
    let make_observer = |index: usize| {
        let calls = calls.clone();
        move |_: &World, _: &jsim::Event| calls.borrow_mut().push(index)
    };
    let [first, _] = [0, 1].map(|index| sim.observe(make_observer(index)));
    drop(sim.unobserve(first));
    sim.observe(make_observer(2));
    sim.spawn("idler", |_| {});
    sim.run().unwrap();
    assert_eq!(calls.borrow()[..4], [1, 2, 1, 2]);
}

#[test]
fn a_time_that_the_timeline_cannot_hold_is_an_error() {
    let mut sim = Simulation::new(1);
    let trace = sim.observe(Trace::chrome(io::sink()));
    sim.spawn("rock", |p| p.hold(1e10));
    sim.run().unwrap();
    assert!(sim.end_trace(trace).unwrap_err().to_string().contains("292 years"));
}

#[test]
fn a_dropped_trace_is_complete() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut sim = Simulation::new(1);
    sim.observe(Trace::chrome(file.reopen().unwrap()));
    workshop(&sim);
    sim.run_until(10.0).unwrap();
    drop(sim);
    assert!(slices(&fs::read_to_string(file).unwrap()).iter().any(|slice| slice.1 == "rush"));
}

/// Fails once, at its first write: what is lost then must not pass unnoticed.
#[derive(Debug, Default)]
struct Hiccup(bool);

impl Write for Hiccup {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if std::mem::replace(&mut self.0, true) {
            Ok(bytes.len())
        } else {
            Err(io::ErrorKind::StorageFull.into())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_failed_write_reaches_the_caller_whether_it_is_early_or_last() {
    for format in [Trace::text, Trace::csv, Trace::chrome] {
        for until in [1.0, 5_000.0] {
            let mut sim = Simulation::new(1);
            let trace = sim.observe(format(Hiccup::default()));
            sim.spawn("clock", |p| (0..5_000).for_each(|_| p.hold(1.0)));
            sim.run_until(until).unwrap();
            assert_eq!(sim.end_trace(trace).unwrap_err().kind(), io::ErrorKind::StorageFull);
        }
    }
}

#[test]
fn a_paced_run_is_never_early_and_has_the_same_history() {
    let mut sim = Simulation::new(1);
    let trace = sim.observe(Trace::text(Vec::new()));
    workshop(&sim);
    let started = Instant::now();
    sim.observe(move |_: &World, event: &jsim::Event| {
        assert!(started.elapsed() >= Duration::from_secs_f64(event.time / 500.0));
    });
    let mut pace = Pace::new(500.0);
    assert_eq!((pace.run_until(&mut sim, 4.0).unwrap(), sim.now()), (Halt::Reached, 4.0));
    assert!(pace.run_until(&mut sim, 3.0).is_err());
    assert_eq!((pace.run(&mut sim).unwrap(), sim.now()), (Halt::Exhausted, 13.0));
    assert_eq!(sim.end_trace(trace).unwrap(), traced(Trace::text(Vec::new()), 20.0, workshop).as_bytes());
}

fn page(experiment: Experiment<Bank>, title: &str) -> String {
    let mut page = Vec::new();
    experiment.run().unwrap().write_html(title, &mut page).unwrap();
    String::from_utf8(page).unwrap()
}

#[test]
fn the_page_has_the_figures_of_the_study() {
    let results = study("tellers").replications(20).run().unwrap();
    let page = page(study("tellers").replications(20), "A bank");
    let wait = results.estimate("more tellers", "tellers.wait.mean").unwrap();
    let change = results.difference("more tellers", "tellers.wait.mean").unwrap().estimate;
    for interval in [wait.interval.unwrap(), change.interval.unwrap()] {
        let text = jsim::stats::format_estimate(interval.mean, interval.half_width);
        assert!(page.contains(&text.replace(" ±", "</td><td class=\"spread\">±")), "{text}");
    }
    for part in ["<h1>A bank<", "seed 77", ">differs<", "<rect class=\"bar\"", "median", "<th>fails_at<"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn the_page_keeps_names_as_text_and_fetches_nothing() {
    let page = page(study(HOSTILE).set("fails_at", "1e9,50").sweep("name", [HOSTILE, "<b>"]), HOSTILE);
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("incomplete"));
    for part in ["<script", "src=", "href=", "url(", "NaN", "inf%", "<td class=\"\"><b>"] {
        assert!(!page.contains(part), "{part}");
    }
}

#[test]
fn the_page_copes_with_one_run_and_with_odd_values() {
    for replications in [1, 2] {
        let odd = [0.0, -3.0, 1e-300, 1e99, f64::NAN].into_iter().enumerate();
        let experiment =
            odd.fold(study("tellers"), |it, (at, value)| it.measure(format!("m{at}"), move |_, _| value));
        let page = page(experiment.replications(replications), "");
        assert!(page.contains("undefined") && !page.contains("NaN") && !page.contains("inf%"));
    }
}

#[test]
fn the_page_suggests_the_warm_up_of_a_known_curve() {
    let model = |sim: &mut Simulation, _: &Bank| {
        sim.sample_every("ramp", 2.0, |world| world.now().min(40.0));
        sim.sample_every("growth", 2.0, |world| world.now());
        Ok(())
    };
    let experiment = Experiment::new(model, Bank { tellers: 0, name: String::new(), fails_at: 0.0 });
    let page = page(experiment.warm_up(10.0).length(390.0).replications(2), "");
    let (growth, ramp) = page.split_once("<h3>ramp").unwrap();
    assert!(growth.contains("has not settled"));
    assert!(ramp.contains("suggested warm-up <b>40</b>, more than was used"));
}

fn command(folder: &Path, words: &str) -> ExitCode {
    let word = |word: &str| word.strip_prefix('@').map_or(word.into(), |name| folder.join(name));
    study("tellers").main_with(format!("bank --show customer {words}").split(' ').map(word))
}

#[test]
fn the_flags_write_the_page_and_the_traces_of_the_chosen_run() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let words = "--html @page --events @events --trace @trace --log @log --only-replication 3";
    assert_eq!(command(folder.path(), words), ExitCode::SUCCESS);

    let results = study("tellers").run().unwrap();
    let served = results.values("base", "tellers.wait.count").unwrap()[3].unwrap() as usize;
    assert_eq!(rows(&read("events")).iter().filter(|row| row["event"] == "acquired").count(), served);
    assert_eq!(slices(&read("trace")).iter().filter(|slice| slice.0.starts_with("server")).count(), served);
    assert_eq!(read("log").matches(" acquires ").count(), served);
    assert!(read("page").contains("<h1>bank<") && read("page").contains("tellers: waiting and busy"));
}

#[test]
fn a_run_that_fails_keeps_its_trace() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(command(folder.path(), "-n 1 --set fails_at=20 --trace @trace"), ExitCode::FAILURE);
    let slices = slices(&fs::read_to_string(folder.path().join("trace")).unwrap());
    assert_eq!(slices.iter().map(|slice| slice.3).reduce(f64::max), Some(20.0));
}

#[test]
fn the_flags_refuse_what_cannot_be_written() {
    let folder = tempfile::tempdir().unwrap();
    for (words, code) in [
        ("--events @missing/events", 1),
        ("--html @missing/page", 1),
        ("--trace @trace --trace-unit 1e9", 1),
        ("--events @same --csv @same", 2),
        ("--trace @trace --trace-unit 0", 2),
        ("--trace @trace --shard all/2 --out @shards", 2),
    ] {
        assert_eq!(command(folder.path(), words), ExitCode::from(code), "{words}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

/// Rising times of all magnitudes, with many that lie half way between two ways to write them.
fn awkward_times() -> Vec<f64> {
    use jsim::rand::{RngExt, SeedableRng};
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let mut times = vec![0.01, 0.03125, 0.99995, 9.99996, 1e-5, 1e-4, 1e11, 1e15, 1e16, 1e90];
    for _ in 0..10_000 {
        let any = 10_f64.powf(random.random_range(-8.0..18.0));
        let few_bits = f64::from_bits(any.to_bits() & u64::MAX << random.random_range(0..52));
        times.extend([any, few_bits, ((any * 1e4).floor() + 0.5) / 1e4]);
    }
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

#[test]
fn numbers_in_traces_are_written_as_the_libraries_write_them() {
    let times = awkward_times();
    let model = |sim: &Simulation| {
        let level = sim.level("x", 0.0);
        for &time in &times {
            sim.schedule_at(time, move |world| level.set(world, -time));
        }
    };
    let [text, csv] = [Trace::text, Trace::csv].map(|format| traced(format(Vec::new()), 1e91, model));
    let changes = |trace: &str| -> Vec<String> {
        trace.lines().filter(|line| line.contains("level -")).map(|line| format!("{line}\n")).collect()
    };
    let (text, csv) = (changes(&text), changes(&csv));
    assert_eq!((text.len(), csv.len()), (times.len(), times.len()));
    for (index, &time) in times.iter().enumerate() {
        let detail = format!("level {}", -time);
        let shown = if (0.01..1e15).contains(&time) { format!("{time:.4}") } else { format!("{time:.4e}") };
        assert_eq!(text[index], format!("{shown:>12}  the model changes x: {detail}\n"));
        let mut row = csv::Writer::from_writer(Vec::new());
        row.serialize((time, index + 1, "changed", "", "", "x", "level", "", "", detail)).unwrap();
        assert_eq!(csv[index].as_bytes(), row.into_inner().unwrap());
    }
}

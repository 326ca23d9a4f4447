//! Who is let in, and what is refused.

use std::io::Read;

use jsim::view::Inspector;
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{client::*, models::*};

#[test]
fn it_listens_on_loopback_with_a_fresh_token_and_frees_its_port() {
    let [first, second] = [0, 0].map(|port| Inspector::open(port).unwrap());
    let parts = |inspector: &Inspector| {
        let (port, token) =
            inspector.url().strip_prefix("http://127.0.0.1:").unwrap().split_once('/').unwrap();
        (port.parse::<u16>().unwrap(), token.to_owned())
    };
    let (port, token) = parts(&first);
    assert!(token.len() > 32 && token != parts(&second).1);
    let taken = Inspector::open(port).unwrap_err().to_string();
    assert!(taken.contains(&format!("cannot listen on port {port}")), "{taken}");
    drop(first);
    assert_eq!(parts(&Inspector::open(port).unwrap()).0, port);
}

#[test]
fn the_page_and_all_that_it_loads_are_embedded() {
    inspect(hotel, |page| {
        let get = |name: &str| page.send(format!("{}\r\n", page.start("GET", name)).as_bytes());
        assert!(get("").head.contains("Content-Security-Policy: default-src 'none'; script-src 'self';"));
        for file in
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/view/inspector/assets")).unwrap()
        {
            let file = file.unwrap();
            let served = get(&file.file_name().to_str().unwrap().replace("index.html", ""));
            assert_eq!(served.body, std::fs::read_to_string(file.path()).unwrap());
            assert!(!served.body.contains("innerHTML"));
        }
        assert_eq!(get("../../Cargo.toml").code, 404);
        assert_eq!(get("api").code, 405);
    });
}

#[test]
fn strangers_are_refused_and_run_nothing() {
    let sim = inspect(hotel, |page| {
        let (host, token) = (&page.host, &page.token);
        let good = page.request(r#"{"command":{"steps":1}}"#);
        let with = |header: &str| good.replace("Content-Length", &format!("{header}\r\nContent-Length"));
        let refused = [
            good.replace(&format!("/{token}"), ""),
            good.replace(token, ""),
            good.replace(token, &token[1..]),
            good.replace(token, &"0".repeat(32)),
            good.replace(&format!("Host: {host}\r\n"), ""),
            good.replace("127.0.0.1", "rebound.invalid"),
            good.replace("127.0.0.1", "127.0.0.1.rebound.invalid"),
            good.replace(host, &format!("{host}@rebound.invalid")),
            with("Origin: http://other.invalid"),
            with("Origin: http://127.0.0.1:1"),
            with("Origin: null"),
        ];
        for request in refused {
            let response = page.send(request.as_bytes());
            assert!(response.code == 403 && !response.body.contains(token), "{request}");
        }
        assert_eq!(page.send(with("Host: rebound.invalid").as_bytes()).code, 400);
        assert_eq!(page.send(with(&format!("Origin: http://{host}")).as_bytes()).code, 200);
        assert_eq!(page.send(good.replace("127.0.0.1", "localhost").as_bytes()).code, 200);
    });
    assert_eq!(sim.steps(), 2);
}

#[test]
fn oversized_and_malformed_requests_are_refused_before_they_end() {
    inspect(hotel, |page| {
        let start = page.start("POST", "api");
        let unfinished = [
            (format!("GET /{}", "a".repeat(40_000)), 431),
            (format!("{start}Cookie: {}", "a".repeat(40_000)), 431),
            (format!("{start}{}", "A: b\r\n".repeat(100)), 431),
            (format!("{start}Content-Length: 16385\r\n\r\n"), 413),
            (format!("{start}Content-Length: {}\r\n\r\n", "9".repeat(30)), 413),
            (format!("{start}Content-Length: -1\r\n\r\n"), 400),
            (format!("{start}Transfer-Encoding: chunked\r\n\r\n"), 411),
            ("\u{16}\u{3}\u{1}".into(), 400),
        ];
        for (request, code) in unfinished {
            assert_eq!(Response::read(&page.begin(request.as_bytes())).code, code, "{request:.80}");
        }
        let many_panels = json!({ "panels": vec!["flow"; 13] }).to_string();
        for body in [
            "",
            "{",
            r#"{"command":"fly"}"#,
            r#"{"command":{"steps":-1}}"#,
            &"[".repeat(16_000),
            &many_panels,
        ] {
            assert_eq!(page.post(body).code, 400, "{body:.80}");
        }
    });
}

#[test]
fn stalled_clients_are_cut_off_and_lock_nobody_out() {
    inspect(hotel, |page| {
        let stalled: Vec<_> = (0..100).map(|_| page.begin(b"GET /")).collect();
        assert_eq!(page.run(json!({ "steps": 1 }))["step"], 1);
        assert_eq!(Response::read(&stalled[99]).code, 408);
        let first = (&stalled[0]).read_to_end(&mut Vec::new());
        assert!(
            first.is_ok() || first.is_err_and(|error| error.kind() == std::io::ErrorKind::ConnectionReset)
        );
    });
}

fn messages() -> impl Strategy<Value = Value> {
    let whole = || prop_oneof![0..200u64, Just(u64::MAX)];
    let real = || prop_oneof![-1.0..60.0, select(vec![0.0, -0.0, 5e-324, f64::MAX, f64::MIN])];
    let text = || {
        let known = select(vec!["", "tellers", "slips", "queue", "level", "customer", "#3", "#", "store"]);
        prop_oneof![known.prop_map(String::from), vec(any::<char>(), 0..6).prop_map(String::from_iter)]
    };
    let command = prop_oneof![
        select(vec![json!(null), json!("run"), json!("pause"), json!("back"), json!({ "jump": 0 })]),
        (select(vec!["steps", "jump", "unbreak"]), whole()).prop_map(|(name, count)| json!({ name: count })),
        real().prop_map(|time| json!({ "until": time })),
        (select(vec!["steps", "time"]), real()).prop_map(|(unit, rate)| json!({ "play": { unit: rate } })),
        text().prop_map(|name| json!({ "break": { "runs": name } })),
        (text(), text(), real()).prop_map(|(object, value, limit)| {
            json!({ "break": { "passes": { "object": object, "value": value, "limit": limit } } })
        }),
    ];
    let panel = (text(), text(), whole(), any::<u8>(), any::<bool>(), any::<Index>());
    let panel = panel.prop_map(|(search, name, number, limit, whole, which)| {
        let page = json!({ "search": search, "kind": name, "offset": number, "limit": limit });
        let mut panels = vec![
            json!("flow"),
            json!("fields"),
            json!({ "process": number }),
            json!({ "charts": { "page": page, "whole": whole } }),
            json!({ "timeline": { "page": page, "steps": number } }),
            json!({ "object": { "name": name, "key": search, "page": page, "whole": whole } }),
        ];
        panels.extend(
            ["processes", "objects", "calendar", "events", "output"].map(|list| json!({ list: page })),
        );
        which.get(&panels).clone()
    });
    (command, vec(panel, 0..4)).prop_map(|(command, panels)| json!({ "command": command, "panels": panels }))
}

/// Whole and damaged requests: each gets an answer, and the results are those of a plain run.
#[test]
fn fuzzed_requests_are_answered_and_change_no_result() {
    let user = |page: &Client| {
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let damage = vec((any::<Index>(), 0..4usize, vec(any::<u8>(), 0..4)), 1..4);
        let cases = (messages(), damage, any::<Index>());
        let outcome = TestRunner::new(config).run(&cases, |(message, damage, cut)| {
            let mut bytes = page.request(&message.to_string()).into_bytes();
            let code = page.send(&bytes).code;
            prop_assert!(matches!(code, 200 | 409), "{code}");
            prop_assert_eq!(page.send(&bytes[..cut.index(bytes.len())]).code, 400);
            for (place, removed, added) in damage {
                let start = place.index(bytes.len());
                bytes.splice(start..bytes.len().min(start + removed), added);
            }
            let code = page.send(&bytes).code;
            prop_assert!(matches!(code, 200 | 400 | 403 | 404 | 405 | 409 | 411 | 413), "{code}");
            let has_token = bytes.windows(32).any(|part| part == page.token.as_bytes());
            prop_assert!(has_token || matches!(code, 400 | 403), "{code}");
            Ok(())
        });
        outcome.unwrap();
    };
    let mut sim = with_inspector(|inspector| inspector.end(50.0).inspect_model(7, bank), user).unwrap();
    let mut plain = built(bank);
    for sim in [&mut sim, &mut plain] {
        sim.run_until(50.0).unwrap();
    }
    assert_eq!(outcome(&sim), outcome(&plain));
}

//! What the page does, as plain HTTP.

use std::{
    io::{Read, Write},
    mem::DropGuard,
    net::{Shutdown, TcpStream},
    panic::resume_unwind,
    thread,
    time::Duration,
};

use jsim::{Simulation, view::Inspector};
use serde_json::{Value, json};

pub struct Client {
    pub host: String,
    pub token: String,
}

pub struct Response {
    pub code: u16,
    pub head: String,
    pub body: String,
}

/// Runs `host` with an inspector on this thread and `user` on another, and quits after `user`.
pub fn with_inspector<R>(host: impl FnOnce(Inspector) -> R, user: impl FnOnce(&Client) + Send) -> R {
    let inspector = Inspector::open(0).unwrap();
    let parts: Vec<_> = inspector.url().split('/').collect();
    let client = Client { host: parts[2].into(), token: parts[3].into() };
    thread::scope(|scope| {
        let user = scope
            .spawn(|| user(&DropGuard::new(client, |client| drop(client.post(r#"{"command":"quit"}"#)))));
        let result = host(inspector);
        user.join().unwrap_or_else(|panic| resume_unwind(panic));
        result
    })
}

/// Inspects a model that is given as a function, with seed 7.
pub fn inspect(
    model: impl FnMut(&mut Simulation) -> jsim::Result<()>,
    user: impl FnOnce(&Client) + Send,
) -> Simulation {
    with_inspector(|inspector| inspector.inspect_model(7, model), user).unwrap()
}

impl Response {
    pub fn read(mut stream: &TcpStream) -> Self {
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").expect("an HTTP response");
        Self { code: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }
}

impl Client {
    /// Sends bytes and keeps the connection open.
    pub fn begin(&self, bytes: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream.write_all(bytes).unwrap();
        stream
    }

    pub fn send(&self, bytes: &[u8]) -> Response {
        let stream = self.begin(bytes);
        let _ = stream.shutdown(Shutdown::Write);
        Response::read(&stream)
    }

    /// The request line and the `Host` of a request for one of the inspector's pages.
    pub fn start(&self, method: &str, page: &str) -> String {
        format!("{method} /{}/{page} HTTP/1.1\r\nHost: {}\r\n", self.token, self.host)
    }

    pub fn request(&self, body: &str) -> String {
        format!("{}Content-Length: {}\r\n\r\n{body}", self.start("POST", "api"), body.len())
    }

    pub fn post(&self, body: &str) -> Response {
        Response::read(&self.begin(self.request(body).as_bytes()))
    }

    fn ask(&self, message: Value) -> Value {
        let response = self.post(&message.to_string());
        assert_eq!(response.code, 200, "{message}: {}", response.body);
        serde_json::from_str(&response.body).unwrap()
    }

    pub fn status(&self) -> Value {
        self.ask(json!({}))["status"].take()
    }

    pub fn panel(&self, panel: Value) -> Value {
        self.ask(json!({ "panels": [panel] }))["panels"][0].take()
    }

    pub fn object(&self, name: &str) -> Value {
        self.panel(json!({ "object": { "name": name, "key": "", "page": {}, "whole": false } }))
    }

    pub fn give(&self, command: Value) -> Value {
        self.ask(json!({ "command": command }))["status"].take()
    }

    pub fn wait_for(&self, condition: impl Fn(&Value) -> bool) -> Value {
        for _ in 0..20_000 {
            let status = self.status();
            if condition(&status) {
                return status;
            }
            thread::sleep(Duration::from_millis(5));
        }
        panic!("the status stays {}", self.status());
    }

    /// Gives a command and waits for the pause after it.
    pub fn run(&self, command: Value) -> Value {
        self.give(command);
        self.wait_for(|status| status["activity"] == "paused")
    }

    /// Why a well-formed command is refused.
    pub fn refusal(&self, command: Value) -> String {
        let response = self.post(&json!({ "command": command }).to_string());
        assert_eq!(response.code, 409, "{}", response.body);
        response.body
    }
}

#[track_caller]
pub fn assert_notice(status: &Value, part: &str) {
    let notices = status["notices"].to_string();
    assert!(notices.contains(part), "no {part:?} in {notices}");
}

/// One field of each row of a list.
pub fn column(list: &Value, pointer: &str) -> Value {
    list["rows"].as_array().unwrap().iter().map(|row| row.pointer(pointer).unwrap().clone()).collect()
}

//! The baseline's model, while something watches it.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    sync::mpsc,
    thread,
};

use jsim::{
    Event,
    prelude::*,
    view::{Inspector, Trace},
};

use crate::{
    calendar::holding,
    rig::{Case, Count, Rig, Timed},
};

pub const CASES: &[Case] = &[
    Case::new("tracing: counting observer", "hold", observer),
    Case::new("tracing: text", "hold", |n| traced(n, Trace::text)),
    Case::new("tracing: CSV", "hold", |n| traced(n, Trace::csv)),
    Case::new("tracing: Chrome", "hold", |n| traced(n, Trace::chrome)),
    Case::new("inspector at full speed", "hold", inspector),
];

fn model(n: usize) -> Rig {
    holding(n, |_, draw| draw)
}

fn observer(n: usize) -> Timed {
    let (mut rig, events) = (model(n), Count::new());
    let observer = rig.sim.observe(move |_: &World, _: &Event| events.add());
    let cost = rig.steady(n as f64);
    let _ = rig.sim.unobserve(observer);
    assert!(events.get() >= rig.done.get());
    cost
}

/// Counts bytes and forgets them.
struct Sink(u64);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn traced(n: usize, format: fn(Sink) -> Trace<Sink>) -> Timed {
    let mut rig = model(n);
    let trace = rig.sim.observe(format(Sink(0)));
    let cost = rig.steady(n as f64);
    let Sink(bytes) = rig.sim.end_trace(trace)?;
    assert!(bytes >= 10 * rig.done.get(), "only {bytes} bytes were written");
    cost
}

/// Gives a command as the page at `url` would.
fn give(url: &str, command: &str) -> io::Result<()> {
    let parts: Vec<_> = url.split('/').collect();
    let (host, token, body) = (parts[2], parts[3], format!(r#"{{"command":"{command}"}}"#));
    let head = format!("POST /{token}/api HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}", body.len());
    let (mut stream, mut answer) = (TcpStream::connect(host)?, String::new());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    stream.read_to_string(&mut answer)?;
    if answer.starts_with("HTTP/1.1 200") { Ok(()) } else { Err(io::Error::other(answer)) }
}

fn inspector(n: usize) -> Timed {
    model(n).steady_by(n as f64, |sim, time| {
        let inspector = Inspector::open(0)?.end(time.next_up());
        let (url, (reached, on_reaching)) = (inspector.url().to_owned(), mpsc::channel());
        sim.schedule_at(time, move |_| reached.send(()).unwrap());
        let page = thread::spawn(move || {
            let ran = give(&url, "run").map(|()| on_reaching.recv().unwrap());
            give(&url, "quit").and(ran)
        });
        inspector.inspect(sim)?;
        Ok(page.join().unwrap()?)
    })
}

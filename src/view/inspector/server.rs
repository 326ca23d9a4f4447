//! The loopback listener: who may ask, what there is to ask for, and the hand-over to the simulation.

use std::{
    collections::VecDeque,
    io,
    net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc::{self, Receiver, Sender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use constant_time_eq::constant_time_eq;
use serde_json::Value;

use super::{
    http::{Content, Exchange, Head, HttpError},
    protocol::Message,
};

/// Beyond this, the oldest connection is cut: stalled clients cannot lock the page out.
const MAX_CONNECTIONS: usize = 64;

const SCRIPT: &str = "text/javascript";
const ASSETS: [(&str, &str, &str); 11] = [
    ("", "text/html", include_str!("assets/index.html")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("style.css", "text/css", include_str!("assets/style.css")),
    ("app.js", SCRIPT, include_str!("assets/app.js")),
    ("charts.js", SCRIPT, include_str!("assets/charts.js")),
    ("controls.js", SCRIPT, include_str!("assets/controls.js")),
    ("details.js", SCRIPT, include_str!("assets/details.js")),
    ("dom.js", SCRIPT, include_str!("assets/dom.js")),
    ("flow.js", SCRIPT, include_str!("assets/flow.js")),
    ("lists.js", SCRIPT, include_str!("assets/lists.js")),
    ("timeline.js", SCRIPT, include_str!("assets/timeline.js")),
];

/// A message from the page, and where its answer goes.
pub(super) struct Call {
    pub message: Message,
    pub reply: Sender<Result<Value, HttpError>>,
}

pub(super) struct Server {
    /// Dropped before the listener, so that no connection still waits for an answer when it is joined.
    pub calls: Receiver<Call>,
    _listener: Listener,
    url: String,
}

struct Listener {
    address: SocketAddr,
    closing: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Site {
    token: String,
    calls: Sender<Call>,
}

impl Server {
    pub(super) fn start(port: u16) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let address = socket.local_addr()?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(io::Error::other)?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let url = format!("http://{address}/{token}/");

        let (sender, calls) = mpsc::channel();
        let (site, closing) = (Site { token, calls: sender }, Arc::new(AtomicBool::new(false)));
        let flag = closing.clone();
        let thread =
            thread::Builder::new().name("inspector".into()).spawn(move || site.listen(&socket, &flag))?;
        Ok(Self { calls, _listener: Listener { address, closing, thread: Some(thread) }, url })
    }

    pub(super) fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Listener {
    /// Waits until the last answer is out, since the program may end right after.
    fn drop(&mut self) {
        self.closing.store(true, SeqCst);
        // Only a connection ends the wait in `accept`.
        if let (Ok(_), Some(thread)) = (TcpStream::connect(self.address), self.thread.take()) {
            let _ = thread.join();
        }
    }
}

impl Site {
    fn listen(&self, socket: &TcpListener, closing: &AtomicBool) {
        let cut = |stream: Weak<TcpStream>, how| drop(stream.upgrade().map(|stream| stream.shutdown(how)));
        thread::scope(|scope| {
            let mut open = VecDeque::<Weak<TcpStream>>::new();
            for stream in socket.incoming().take_while(|_| !closing.load(SeqCst)) {
                let Ok(stream) = stream.map(Arc::new) else {
                    // Most likely the program is out of file descriptors for now.
                    thread::sleep(Duration::from_millis(10));
                    continue;
                };
                open.retain(|stream| stream.strong_count() > 0);
                open.push_back(Arc::downgrade(&stream));
                let excess = open.len().saturating_sub(MAX_CONNECTIONS);
                open.drain(..excess).for_each(|oldest| cut(oldest, Shutdown::Both));
                // Without a thread or a reader, the connection just closes.
                let _ = thread::Builder::new().spawn_scoped(scope, move || {
                    let mut exchange = Exchange::new(&stream);
                    let answer = self.respond(&mut exchange);
                    exchange.answer(answer)
                });
            }
            open.into_iter().for_each(|stream| cut(stream, Shutdown::Read));
        });
    }

    fn respond(&self, exchange: &mut Exchange) -> Result<Content, HttpError> {
        let head = exchange.read_head()?;
        let page = self.admit(&head)?;
        let allow = |method| if head.method == method { Ok(()) } else { Err(HttpError::Method(method)) };
        if page != "api" {
            let &(_, media_type, text) =
                ASSETS.iter().find(|asset| asset.0 == page).ok_or(HttpError::NotFound)?;
            return allow("GET").map(|()| Content { media_type, text: text.into() });
        }
        allow("POST")?;
        let message = Message::parse(exchange.read_body(&head)?)?;
        let (reply, answer) = mpsc::channel();
        self.calls.send(Call { message, reply }).map_err(|_| HttpError::Gone)?;
        let answer = answer.recv().map_err(|_| HttpError::Gone)??;
        Ok(Content { media_type: "application/json", text: answer.to_string().into() })
    }

    /// Checks the host, the origin and the token, and returns the name of the page that is asked for.
    fn admit<'a>(&self, head: &'a Head) -> Result<&'a str, HttpError> {
        // Any port will do, so that a tunnel may use another one. A rebound DNS name does not.
        let is_local = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse::<u16>().is_ok()
        };
        let host = head.header("Host")?.filter(is_local);
        let host = host.ok_or(HttpError::Forbidden("the Host must be 127.0.0.1 or localhost"))?;
        if head.header("Origin")?.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err(HttpError::Forbidden("the request comes from another site"));
        }
        let path = head.target.split('?').next().and_then(|path| path.strip_prefix('/'));
        match path.and_then(|path| path.split_once('/')) {
            Some((token, page)) if constant_time_eq(token.as_bytes(), self.token.as_bytes()) => Ok(page),
            _ => Err(HttpError::Forbidden(
                "open the whole URL that the program printed, with its token and last /",
            )),
        }
    }
}

//! One HTTP exchange on one connection, with bounds on its size and its time.

use std::{
    borrow::Cow,
    io::{self, Read, Write},
    net::{Shutdown, TcpStream},
    time::{Duration, Instant},
};

const MAX_HEAD: usize = 32 * 1024;
const MAX_HEADERS: usize = 64;
const MAX_BODY: usize = 16 * 1024;
/// How long a client has to send its whole request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
/// Closing with unread input resets the connection, and the client may lose the answer.
const LINGER: Duration = Duration::from_millis(250);

const POLICY: &str = "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n\
    X-Content-Type-Options: nosniff\r\nReferrer-Policy: same-origin\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nCache-Control: no-store\r\nConnection: close\r\n";

/// Why a request gets no answer but an error.
#[derive(Debug, thiserror::Error)]
pub(super) enum HttpError {
    #[error("the request is malformed: {0}")]
    Malformed(String),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("there is no such page")]
    NotFound,
    #[error("this page takes only {0}")]
    Method(&'static str),
    #[error("the request did not arrive within {REQUEST_TIMEOUT:?}")]
    Stalled,
    #[error("{0}")]
    Impossible(String),
    #[error("the inspector has quit")]
    Gone,
    #[error("a body must have a Content-Length and no Transfer-Encoding")]
    NoLength,
    #[error("a body may have at most {MAX_BODY} bytes")]
    LargeBody,
    #[error("a request may have at most {MAX_HEADERS} headers in {MAX_HEAD} bytes")]
    LargeHead,
}

impl HttpError {
    pub(super) fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }

    fn status(&self) -> &'static str {
        match self {
            Self::Malformed(_) => "400 Bad Request",
            Self::Forbidden(_) => "403 Forbidden",
            Self::NotFound => "404 Not Found",
            Self::Method(_) => "405 Method Not Allowed",
            Self::Stalled => "408 Request Timeout",
            Self::Impossible(_) => "409 Conflict",
            Self::Gone => "410 Gone",
            Self::NoLength => "411 Length Required",
            Self::LargeBody => "413 Content Too Large",
            Self::LargeHead => "431 Request Header Fields Too Large",
        }
    }
}

pub(super) struct Head {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
}

impl Head {
    /// The value of a header that may be given once.
    pub(super) fn header(&self, name: &str) -> Result<Option<&str>, HttpError> {
        let mut given = self.headers.iter().filter(|header| header.0.eq_ignore_ascii_case(name));
        match (given.next(), given.next()) {
            (first, None) => Ok(first.map(|header| header.1.as_str())),
            _ => Err(HttpError::malformed(format!("it has two {name} headers"))),
        }
    }
}

pub(super) struct Content {
    pub media_type: &'static str,
    pub text: Cow<'static, str>,
}

pub(super) struct Exchange<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
    unread: Vec<u8>,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(stream: &'a TcpStream) -> Self {
        Self { stream, deadline: Instant::now() + REQUEST_TIMEOUT, unread: Vec::new() }
    }

    fn receive(&mut self) -> Result<(), HttpError> {
        let mut chunk = [0; 4096];
        // A timeout of zero is an error, as the passed deadline is.
        let left = self.deadline.saturating_duration_since(Instant::now());
        match self.stream.set_read_timeout(Some(left)).and_then(|()| self.stream.read(&mut chunk)) {
            Ok(0) => return Err(HttpError::malformed("it ends early")),
            Ok(count) => self.unread.extend_from_slice(&chunk[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return Err(HttpError::Stalled),
        }
        Ok(())
    }

    pub(super) fn read_head(&mut self) -> Result<Head, HttpError> {
        loop {
            self.receive()?;
            let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&self.unread[..self.unread.len().min(MAX_HEAD)]) {
                Ok(httparse::Status::Complete(length)) => {
                    let own = |header: &httparse::Header| {
                        (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned())
                    };
                    let head = Head {
                        method: request.method.unwrap_or_default().to_owned(),
                        target: request.path.unwrap_or_default().to_owned(),
                        headers: request.headers.iter().map(own).collect(),
                    };
                    self.unread.drain(..length);
                    return Ok(head);
                }
                Ok(httparse::Status::Partial) if self.unread.len() < MAX_HEAD => {}
                Ok(_) | Err(httparse::Error::TooManyHeaders) => return Err(HttpError::LargeHead),
                Err(cause) => return Err(HttpError::malformed(cause)),
            }
        }
    }

    pub(super) fn read_body(&mut self, head: &Head) -> Result<&[u8], HttpError> {
        let (Some(length), None) = (head.header("Content-Length")?, head.header("Transfer-Encoding")?) else {
            return Err(HttpError::NoLength);
        };
        if length.is_empty() || !length.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(HttpError::malformed("its Content-Length is not a number"));
        }
        let length = length.parse().ok().filter(|&length| length <= MAX_BODY).ok_or(HttpError::LargeBody)?;
        while self.unread.len() < length {
            self.receive()?;
        }
        Ok(&self.unread[..length])
    }

    pub(super) fn answer(mut self, answer: Result<Content, HttpError>) -> io::Result<()> {
        let allow = match answer {
            Err(HttpError::Method(method)) => format!("Allow: {method}\r\n"),
            // Browsers open connections ahead of need, and would take an answer for that of a later request.
            Err(HttpError::Stalled) if self.unread.is_empty() => return Ok(()),
            _ => String::new(),
        };
        let (status, Content { media_type, text }) = match answer {
            Ok(content) => ("200 OK", content),
            Err(refusal) => {
                (refusal.status(), Content { media_type: "text/plain", text: refusal.to_string().into() })
            }
        };
        let response = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {media_type}; charset=utf-8\r\nContent-Length: {}\r\n\
             {allow}{POLICY}\r\n{text}",
            text.len()
        );
        self.stream.set_write_timeout(Some(REQUEST_TIMEOUT))?;
        self.stream.write_all(response.as_bytes())?;
        self.stream.shutdown(Shutdown::Write)?;
        self.deadline = Instant::now() + LINGER;
        while self.receive().is_ok() {
            self.unread.clear();
        }
        Ok(())
    }
}

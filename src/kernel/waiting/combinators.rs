//! The requests that [`Request`](super::Request)'s own methods return. `combine` implements them.

/// A request for one of two things: see [`Request::or`](super::Request::or).
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct Or<A, B> {
    pub(super) first: A,
    pub(super) second: B,
    pub(super) first_branches: u32,
}

impl<A, B> Or<A, B> {
    pub(super) fn new(first: A, second: B) -> Self {
        Self { first, second, first_branches: 0 }
    }
}

/// A request whose value is converted: see [`Request::map`](super::Request::map).
#[must_use = "a request does nothing until `wait` is called"]
pub struct Map<R, F> {
    pub(super) request: R,
    pub(super) convert: F,
}

impl<R, F> Map<R, F> {
    pub(super) fn new(request: R, convert: F) -> Self {
        Self { request, convert }
    }
}

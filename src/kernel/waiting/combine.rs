//! Waiting for the first of several things.

use super::{Enlist, Grant, Map, Or, Request};
use crate::kernel::{Error, Process, fail};

/// Which of two requests was met: see [`Request::or`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Either<A, B> {
    /// The one that `or` was called on.
    First(A),
    /// The one that `or` was given.
    Second(B),
}

impl<A: Request, B: Request> Request for Or<A, B> {
    type Output = Either<A::Output, B::Output>;
    type Rest = (A::Rest, B::Rest);

    fn attempt(&mut self, p: &Process) -> Option<Self::Output> {
        match self.first.attempt(p) {
            Some(value) => Some(Either::First(value)),
            None => self.second.attempt(p).map(Either::Second),
        }
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let before = wait.branches();
        self.first.enlist(wait);
        self.first_branches = wait.branches() - before;
        self.second.enlist(wait);
    }

    fn collect(&mut self, p: &Process, grant: Grant) -> Option<Self::Output> {
        if let Some(branch) = grant.branch.checked_sub(self.first_branches) {
            self.first.retract(p);
            self.second.collect(p, Grant { branch, ..grant }).map(Either::Second)
        } else {
            self.second.retract(p);
            self.first.collect(p, grant).map(Either::First)
        }
    }

    fn into_rest(self) -> Self::Rest {
        (self.first.into_rest(), self.second.into_rest())
    }

    fn retract(&mut self, p: &Process) {
        self.first.retract(p);
        self.second.retract(p);
    }
}

/// Waits for the first of any number of requests of one type, and takes exactly one. The process
/// gets its index and its value. Of those that can be had at once, the earliest is taken.
///
/// # Panics
/// If there is no request.
#[track_caller]
#[doc(alias = "AnyOf")]
pub fn any_of<R: Request>(requests: impl IntoIterator<Item = R>) -> AnyOf<R> {
    let requests: Vec<_> = requests.into_iter().map(|request| (request, 0)).collect();
    if requests.is_empty() {
        fail(Error::misuse("`any_of` needs at least one request"));
    }
    AnyOf { requests }
}

/// A request for one of several things: see [`any_of`].
#[derive(Debug)]
#[must_use = "a request does nothing until `wait` is called"]
pub struct AnyOf<R> {
    /// Each with the first of its branches.
    requests: Vec<(R, u32)>,
}

impl<R: Request> Request for AnyOf<R> {
    type Output = (usize, R::Output);
    type Rest = Vec<R::Rest>;

    fn attempt(&mut self, p: &Process) -> Option<Self::Output> {
        for (index, (request, _)) in self.requests.iter_mut().enumerate() {
            if let Some(value) = request.attempt(p) {
                return Some((index, value));
            }
        }
        None
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let before = wait.branches();
        for (request, first_branch) in &mut self.requests {
            *first_branch = wait.branches() - before;
            request.enlist(wait);
        }
    }

    fn collect(&mut self, p: &Process, grant: Grant) -> Option<Self::Output> {
        let winner = self.requests.partition_point(|(_, first_branch)| *first_branch <= grant.branch) - 1;
        let losers = self.requests.iter_mut().enumerate().filter(|(index, _)| *index != winner);
        losers.for_each(|(_, (request, _))| request.retract(p));
        let (request, first_branch) = &mut self.requests[winner];
        Some((winner, request.collect(p, Grant { branch: grant.branch - *first_branch, ..grant })?))
    }

    fn into_rest(self) -> Self::Rest {
        self.requests.into_iter().map(|(request, _)| request.into_rest()).collect()
    }

    fn retract(&mut self, p: &Process) {
        self.requests.iter_mut().for_each(|(request, _)| request.retract(p));
    }
}

impl<T, R: Request, F: FnMut(R::Output) -> T> Request for Map<R, F> {
    type Output = T;
    type Rest = R::Rest;

    fn attempt(&mut self, p: &Process) -> Option<T> {
        self.request.attempt(p).map(&mut self.convert)
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        self.request.enlist(wait);
    }

    fn collect(&mut self, p: &Process, grant: Grant) -> Option<T> {
        self.request.collect(p, grant).map(&mut self.convert)
    }

    fn into_rest(self) -> R::Rest {
        self.request.into_rest()
    }

    fn retract(&mut self, p: &Process) {
        self.request.retract(p);
    }
}

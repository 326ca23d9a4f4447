//! What most models need: `use jsim::prelude::*;`.

#[cfg(feature = "experiment")]
pub use crate::experiment::{Experiment, Precision};
pub use crate::{
    Action, Breakdowns, Container, Counter, Detail, Either, Eviction, Generator, Halt, Level, Life, Mailbox,
    Order, Process, ProcessId, ProcessState, Queue, Reason, Report, Request, Resource, Roster, Semaphore,
    Shared, Signal, Simulation, Source, Store, Stream, Tally, Task, Window, World, activation, all_ended,
    any_of, claim_all, delay, delay_until,
    random::{
        Bernoulli, Choice, Constant, Empirical, Erlang, Exponential, Gamma, LogNormal, Normal, Pert, Poisson,
        RateTable, Triangular, TruncatedNormal, Uniform, Weibull,
    },
};

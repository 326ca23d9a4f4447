//! Fuzz-style property tests: see `docs/testing.md`.

mod calendar;
mod endings;
mod history;
mod invariants;
mod measures;
mod model;
mod program;
mod programs;
mod reference;
mod resource_rules;
mod runner;
mod ties;

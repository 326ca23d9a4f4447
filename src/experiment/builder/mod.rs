//! [`Experiment`], the builder that turns a model function into a study.

mod definition;
mod finish;
mod measures;
mod scenarios;
mod settings;

pub use definition::Experiment;

//! What a study runs: its seed, run plan and scenarios.

pub(crate) mod description;
pub(crate) mod scenarios;
pub(crate) mod validation;

//! Runs replications on a thread pool.

pub(crate) mod evaluation;
pub(crate) mod evaluator;
pub(crate) mod layout;
pub(crate) mod measures;
pub(crate) mod model;
pub(crate) mod monitor;
pub(crate) mod name_check;
pub(crate) mod pattern;
pub(crate) mod plan;
pub(crate) mod precision;
pub(crate) mod queue_samples;
pub(crate) mod replication;
pub(crate) mod replication_count;
pub(crate) mod runner;
pub(crate) mod scheduler;
pub(crate) mod shuffle;
pub(crate) mod study;
pub(crate) mod time_series;
pub(crate) mod watchdog;
pub(crate) mod worker_pool;

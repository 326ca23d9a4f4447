//! Stores replications, estimates measures from them, and renders the estimates.

pub(crate) mod cells;
pub(crate) mod estimate;
pub(crate) mod estimation;
pub(crate) mod estimator;
pub(crate) mod export;
pub(crate) mod growth;
pub(crate) mod interval;
pub(crate) mod notes;
pub(crate) mod order_check;
pub(crate) mod pooled;
pub(crate) mod quantile;
pub(crate) mod report_settings;
pub(crate) mod rows;
pub(crate) mod sample;
pub(crate) mod selection;
pub(crate) mod shortfall;
pub(crate) mod store;
pub(crate) mod summary;
pub(crate) mod text;
pub(crate) mod weighting;

//! How the replications of a measure are combined.

use std::fmt;

/// How the replications are combined into one estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Estimator {
    /// Every replication has the same weight.
    MeanOfReplications,
    /// Every observation, or unit of time, has the same weight: a [`ratio`](crate::experiment::Experiment::ratio), and
    /// after a warm-up the model's means and shares.
    RatioOfTotals,
    /// A quantile or the standard deviation of the observations of all replications together.
    Pooled,
}

impl fmt::Display for Estimator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MeanOfReplications => "mean of replications",
            Self::RatioOfTotals => "ratio of totals",
            Self::Pooled => "pooled",
        })
    }
}

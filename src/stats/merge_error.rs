//! The error of merging incompatible accumulators.

/// Two accumulators that divide their axis differently cannot be merged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MergeError {
    /// The histograms differ in range or in number of bins.
    #[error("cannot merge histograms with different (low, high, bins): {ours:?} and {theirs:?}")]
    DifferentBins {
        /// The low end, high end and number of bins of the histogram merged into.
        ours: (f64, f64, usize),
        /// Those of the other histogram.
        theirs: (f64, f64, usize),
    },
    /// The series were sampled at different times.
    #[error("cannot merge series with different (start, period): {ours:?} and {theirs:?}")]
    DifferentTicks {
        /// The start and period of the series merged into.
        ours: (f64, f64),
        /// Those of the other series.
        theirs: (f64, f64),
    },
}

//! Which estimator a measure gets, and how its replications are weighted.
//!
//! Both follow from the names of the measures, so they also apply to stored shards of any version.

use super::estimator::Estimator;
use super::pooled::{MAX_SECTIONS, Pooled};
use super::quantile::fit_quantile;
use super::rows::{Columns, Role, subtract};
use super::sample::{EMPTY, Fraction, Sample, Transform, linearize_bounded};
use super::store::{Measure, Results, Run};

/// The denominator of a statistic within one replication.
#[derive(Clone, Copy)]
enum Weight {
    Equal,
    /// The number of observations, in this column.
    Count(usize),
    /// The measured time.
    Duration,
    /// The measured time, multiplied by the mean capacity in this column.
    CapacityTime(usize),
}

#[derive(Clone, Copy)]
enum Method<'a> {
    Mean(Weight),
    StdDev { mean_column: usize, weight: Weight },
    Quantile { distribution: &'a str, probability: f64 },
}

fn select_method(columns: &Columns, index: usize, has_warm_up: bool) -> Option<Method<'_>> {
    let column = Some(&columns.list()[index]).filter(|column| column.role != Role::Own && !column.total)?;
    let (figure, statistic) = column.name.rsplit_once('.')?;
    let find_sibling = |name: &str| {
        let index = columns.find(&format!("{figure}.{name}"))?;
        (columns.list()[index].role != Role::Own).then_some(index)
    };
    if let Some(&(_, probability)) = crate::Measure::QUANTILES.iter().find(|(name, _)| *name == statistic) {
        return Some(Method::Quantile { distribution: figure, probability });
    }
    // A tally has a count. A level has none, but always a standard deviation.
    let find_figure_weight = || {
        find_sibling("count").map(Weight::Count).or_else(|| find_sibling("std_dev").map(|_| Weight::Duration))
    };
    let weight = match statistic {
        "std_dev" => {
            return Some(Method::StdDev {
                mean_column: find_sibling("mean")?,
                weight: find_figure_weight()?,
            });
        }
        _ if !has_warm_up => return None,
        "mean" | "share_within" => find_figure_weight()?,
        "share_delayed" | "share_served_within" | "share_ended_within" => {
            Weight::Count(find_sibling("any_wait.count")?)
        }
        "utilisation" => find_sibling("capacity").map_or(Weight::Duration, Weight::CapacityTime),
        "availability" | "throughput" | "capacity" => Weight::Duration,
        _ => return None,
    };
    Some(Method::Mean(weight))
}

impl Results {
    /// Collects what the estimator of `measure` needs from the replications of `scenario`.
    pub(super) fn collect_sample(&self, scenario: usize, measure: Measure) -> Sample {
        let values = self.rows(scenario).zip(self.values_of(scenario, measure));
        let mut sample = Sample {
            estimator: Estimator::RatioOfTotals,
            values: values.map(|(row, value)| row.map(|_| value)).collect(),
            fractions: Vec::new(),
            transform: Transform::Identity,
            no_steady_state: self.has_growing_queue(scenario),
        };
        let Measure::Column(column) = measure else {
            sample.fractions = self.fractions(scenario, measure).collect();
            return sample;
        };
        match select_method(&self.columns, column, self.design().plan.warm_up > 0.0) {
            Some(Method::Mean(weight)) => {
                sample.fractions = self.weigh_values(scenario, column, weight);
                return sample;
            }
            Some(Method::StdDev { mean_column, weight }) => {
                sample.fractions = self.weigh_variances(scenario, [mean_column, column], weight);
                (sample.estimator, sample.transform) = (Estimator::Pooled, Transform::SquareRoot);
                return sample;
            }
            Some(Method::Quantile { distribution, probability })
                if let Some((pool, sections)) = self.pools[scenario].find_sketches(distribution) =>
            {
                sample.estimator = Estimator::Pooled;
                let section_count = sample.values.len().min(MAX_SECTIONS);
                if let Some((fit, mut tails)) =
                    fit_quantile(pool, sections, probability, self.design().confidence)
                {
                    tails.resize(section_count, EMPTY);
                    sample.fractions = tails.into_iter().map(Some).collect();
                    sample.transform = Transform::Quantile(fit);
                }
                return sample;
            }
            _ => {}
        }
        sample.estimator = Estimator::MeanOfReplications;
        sample.fractions = self.weigh_values(scenario, column, Weight::Equal);
        sample
    }

    /// Whether `measure` is a quantile of observations, which is known only to the sketch's error.
    pub(crate) fn is_tally_quantile(&self, scenario: usize, measure: Measure) -> bool {
        let Measure::Column(column) = measure else { return false };
        matches!(
            select_method(&self.columns, column, false),
            Some(Method::Quantile { distribution, .. })
                if matches!(self.pools[scenario].find_sketches(distribution), Some((Pooled::Quantiles(_), _)))
        )
    }

    fn read_weight(&self, run: Run<'_>, weight: Weight) -> Option<f64> {
        match weight {
            Weight::Equal => Some(1.0),
            Weight::Count(column) => self.columns.read(run.row, column),
            Weight::Duration => Some(run.duration),
            Weight::CapacityTime(column) => Some(self.columns.read(run.row, column)? * run.duration),
        }
    }

    fn weigh_values(&self, scenario: usize, column: usize, weight: Weight) -> Vec<Option<Fraction>> {
        // Relative to the first weight, equal weights are exactly 1 and add no rounding error.
        let mut unit = None;
        let weigh = |run: Option<Run<'_>>| {
            let weight = self.read_weight(run?, weight)?;
            if weight == 0.0 {
                return Some(EMPTY);
            }
            let weight = weight / *unit.get_or_insert(weight);
            Some((self.columns.read(run?.row, column)? * weight, weight))
        };
        self.runs(scenario).map(weigh).collect()
    }

    /// Each replication's squared deviations from the mean of all observations, and its weight.
    fn weigh_variances(
        &self,
        scenario: usize,
        [mean_column, std_dev_column]: [usize; 2],
        weight: Weight,
    ) -> Vec<Option<Fraction>> {
        // The variance of a tally is divided by n − 1, and that of a level by its duration.
        let bessel = if matches!(weight, Weight::Count(_)) { 1.0 } else { 0.0 };
        let means = self.weigh_values(scenario, mean_column, weight).into_iter().flatten();
        let Some((grand_mean, _)) = linearize_bounded(&means.collect::<Vec<_>>()) else {
            return Vec::new();
        };
        let weigh = |run: Option<Run<'_>>| {
            let weight = self.read_weight(run?, weight)?;
            if weight == 0.0 {
                return Some(EMPTY);
            }
            let offset = subtract(self.columns.read(run?.row, mean_column)?, grand_mean);
            let std_dev = if weight == bessel { 0.0 } else { self.columns.read(run?.row, std_dev_column)? };
            Some(((weight - bessel) * std_dev * std_dev + weight * offset * offset, weight))
        };
        let mut fractions: Vec<_> = self.runs(scenario).map(weigh).collect();
        let total: f64 = fractions.iter().flatten().map(|fraction| fraction.1).sum();
        if total <= bessel {
            return Vec::new();
        }
        fractions.iter_mut().flatten().for_each(|fraction| fraction.0 *= total / (total - bessel));
        fractions
    }
}

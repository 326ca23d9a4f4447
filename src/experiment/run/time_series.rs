//! Time series for warm-up plots, for a model that samples nothing itself.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::monitor::Monitor;
use super::scheduler::run_in_order;
use super::study::Study;
use crate::experiment::{Error, Pooled, Results};
use crate::stats::Series;
use crate::{Halt, ObjectId, Role, World};

/// How many replications of each scenario are run again.
const MAX_RERUNS: usize = 20;
const MAX_SAMPLED_SCENARIOS: usize = 8;
const MAX_SAMPLED_OBJECTS: usize = 4;
const TICK_COUNT: usize = 500;

impl Study {
    /// Gives `results` of this study the series for warm-up plots. It runs up to 20 replications of the first 8
    /// scenarios again, and samples the content of the first 4 objects that have one.
    ///
    /// It does nothing if `results` already have a series, or the study has no length.
    ///
    /// # Errors
    /// If `results` have another design than this study.
    pub fn add_time_series(&self, results: &mut Results, monitor: &dyn Monitor) -> Result<(), Error> {
        let design = self.design();
        if results.design() != design {
            return Err(Error::Setting("`add_time_series` got the results of another study".to_owned()));
        }
        let has_series = (0..design.scenarios.len())
            .flat_map(|scenario| results.distributions_of(scenario))
            .any(|(_, pool)| matches!(pool, Pooled::Series(_)));
        let Some(end) = design.plan.end().filter(|_| !has_series) else { return Ok(()) };

        let (study, scenario_count) = (self.clone(), design.scenarios.len().min(MAX_SAMPLED_SCENARIOS));
        let work = move |_, (scenario, replication)| {
            // The study has already reported a replication that fails.
            let series = catch_unwind(AssertUnwindSafe(|| study.sample_contents(scenario, replication, end)));
            (scenario, series.ok().and_then(Result::ok).unwrap_or_default())
        };
        let jobs: Vec<_> = results
            .replications()
            .take(MAX_RERUNS)
            .flat_map(|replication| (0..scenario_count).map(move |scenario| (scenario, replication)))
            .collect();
        let job_count = jobs.len() as u64;
        let ended =
            run_in_order(&self.pool, jobs.into_iter(), job_count, monitor, work, |(scenario, samples)| {
                for (name, series) in samples {
                    results.pools[scenario].add(name, &Pooled::Series(series), 0);
                }
                Ok(ControlFlow::Continue(()))
            });
        ended.map(drop)
    }

    fn sample_contents(
        &self,
        scenario: usize,
        replication: u64,
        end: f64,
    ) -> crate::Result<Vec<(String, Series)>> {
        let mut sim = self.simulation_with(scenario, replication, |sim| sim.set_output(|_, _| {}))?;
        let (ids, names): (Vec<_>, Vec<_>) = sim
            .objects()
            .into_iter()
            .filter_map(|object| {
                Some((object.id, format!("{}: {}", object.name, read_content(&sim, object.id)?.0)))
            })
            .take(MAX_SAMPLED_OBJECTS)
            .unzip();
        let mut samples = vec![Series::new(0.0, end / TICK_COUNT as f64); ids.len()];
        for tick in 0..TICK_COUNT {
            let Some(time) = samples.first().map(|series| series.time(tick)) else { break };
            if time > sim.now() && sim.run_until(time)? != Halt::Reached {
                break;
            }
            for (&id, series) in ids.iter().zip(&mut samples) {
                read_content(&sim, id).into_iter().for_each(|(_, value)| series.record(tick, value));
            }
        }
        Ok(names.into_iter().zip(samples).collect())
    }
}

/// The label and the current value of an object's content, if it has one.
fn read_content(world: &World, id: ObjectId) -> Option<(&'static str, f64)> {
    let object = world.primitive(id)?;
    let status = object.status();
    let read = |key: &str| status.iter().find(|(name, _)| *name == key).map(|&(_, value)| value);
    let content = match object.metadata().role {
        Role::Server => {
            let total = read("queue").into_iter().chain(read("busy")).reduce(|a, b| a + b)?;
            return Some(("waiting and busy", total));
        }
        Role::Lock => read("queue"),
        Role::Channel => read("level").or_else(|| read("queue")),
        _ => read("level"),
    };
    Some(("content", content?))
}

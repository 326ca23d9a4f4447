//! Building, running and measuring one replication.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::layout::LatestLayout;
use super::measures::Measures;
use super::model::Model;
use super::queue_samples::QueueSampler;
use crate::experiment::results::growth::QueueSamples;
use crate::experiment::results::rows::{MAX_MEASURE, Measured, Outcome};
use crate::experiment::{Design, Pooled};
use crate::{Halt, Report, Simulation};

/// What becomes of the messages that a model prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Messages {
    Printed,
    Dropped,
}

/// One replication of one scenario.
#[derive(Clone, Copy)]
pub(crate) struct Replication<'a> {
    pub(crate) design: &'a Design,
    pub(crate) model: &'a dyn Model,
    pub(crate) layout: &'a LatestLayout,
    pub(crate) scenario: usize,
    pub(crate) number: u64,
}

impl Replication<'_> {
    pub(crate) fn build(self, prepare: impl FnOnce(&mut Simulation)) -> crate::Result<Simulation> {
        let mut seed = self.design.seed;
        if self.design.independent {
            // By name, so that a scenario draws the same whichever others run.
            seed ^= u64::from(crc32fast::hash(self.design.scenarios[self.scenario].name.as_bytes())) << 32;
        }
        let mut sim = Simulation::replication(seed, self.number);
        if self.design.shuffle_ties {
            sim.shuffle_ties(seed.rotate_left(32) ^ self.number);
        }
        self.design.plan.set_up(&sim)?;
        prepare(&mut sim);
        self.model.build(&mut sim)?;
        Ok(sim)
    }

    pub(crate) fn try_build(self) -> Result<(), String> {
        catch_panic(|| self.build(|sim| sim.set_output(|_, _| {})).map(drop).map_err(describe_error))
    }

    /// `abort_context` ends the message of an abort. A long run calls `publish` now and then.
    pub(crate) fn run(
        self,
        messages: Messages,
        abort_context: Arc<str>,
        publish: &mut dyn FnMut(&Simulation),
    ) -> Outcome {
        catch_panic(|| {
            let prepare = |sim: &mut Simulation| {
                sim.set_abort_context(abort_context);
                match messages {
                    // Standard output is for results.
                    Messages::Printed => sim.set_output(|_, text| eprint!("{text}")),
                    Messages::Dropped => sim.set_output(|_, _| {}),
                }
            };
            let mut sim = self.build(prepare).map_err(describe_error)?;
            let mut sampler = QueueSampler::default();
            let halt = sampler.run(self.design.plan, &mut sim, publish).map_err(describe_error)?;
            let report = sim.report();
            let queues = sampler.finish(&sim, &report);
            self.design.plan.check_end(&mut sim, halt)?;
            sim.shutdown().map_err(describe_error)?;
            self.measure(&report, halt, queues)
        })
    }

    fn measure(self, report: &Report, halt: Halt, queues: Option<QueueSamples>) -> Outcome {
        let layout = self
            .layout
            .get_or_create(report, || self.model.own_measures(), &self.design.ratios)
            .map_err(|error| error.to_string())?;
        let mut measures = Measures::new(report, self.design.plan, &layout);
        self.model.add_own_measures(&mut measures)?;
        let distributions =
            report.distributions().filter_map(|(name, figure)| Some((name, Pooled::of(figure)?)));
        let values = measures.finish()?;
        let plan = self.design.plan;
        let is_cut_short = plan.end().is_some_and(|end| report.time < end || plan.drain);
        Ok(Measured {
            columns: layout.columns.clone(),
            values,
            distributions: distributions.collect(),
            duration: (report.time.min(report.window.to()) - report.window.from()).clamp(0.0, MAX_MEASURE),
            stop_time: (halt == Halt::Stopped && is_cut_short).then_some(report.time),
            queues,
        })
    }
}

fn describe_error(error: crate::Error) -> String {
    match error.line() {
        Some(line) if !matches!(error, crate::Error::Failed(_)) => format!("at {line}: {error}"),
        _ => error.to_string(),
    }
}

/// The kernel contains the panics of a run; this contains those of building and measuring.
fn catch_panic<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let message = |panic: &(dyn Any + Send)| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or("the model panicked").to_owned()
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(message(&*panic)))
}

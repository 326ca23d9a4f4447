//! The statistics of a queue of waiting processes: its length and its waits.

use super::{
    CountGauge, Detail, nested,
    waits::{Outcome, WaitStatistics},
};
use crate::{
    kernel::{Figures, ProcessId, StatisticsContext, Waiter, World},
    stats::{Summary, TimeSummary},
};

pub(crate) struct QueueStatistics {
    length: CountGauge,
    waits: WaitStatistics,
}

impl QueueStatistics {
    pub fn new(world: &World, wait_detail: Detail, length_detail: Detail) -> Self {
        Self { length: CountGauge::new(world, length_detail), waits: WaitStatistics::new(wait_detail) }
    }

    #[inline(always)]
    pub fn set_length(&mut self, world: impl StatisticsContext, length: usize) {
        self.length.set(world, length);
    }

    /// Records a wait that began at `since` and ends now.
    #[inline(always)]
    pub fn record_wait(
        &mut self,
        world: impl StatisticsContext,
        waiter: &Waiter,
        since: f64,
        outcome: Outcome,
    ) {
        self.waits.record(world, || Some(waiter.process()), since, outcome);
    }

    /// Records a request of the running process that ends without joining the queue.
    #[inline(always)]
    pub fn record_immediate(&mut self, world: impl StatisticsContext, outcome: Outcome) {
        self.waits.record(world, || world.current_process(), world.now(), outcome);
    }

    pub fn summarize_waits(&self) -> Summary {
        self.waits.served()
    }

    pub fn summarize_lengths(&self, world: &World) -> TimeSummary {
        self.length.integrate(world).summary
    }

    /// `unfinished` yields the process and start time of each current wait.
    pub fn report(
        &self,
        world: &World,
        figures: &mut Figures,
        group: &str,
        is_headline: bool,
        unfinished: impl Iterator<Item = (ProcessId, f64)>,
    ) {
        self.waits.report(world, figures, group, is_headline, unfinished);
        self.length.integrate(world).report(figures, nested(group, "queue"), is_headline && group.is_empty());
    }

    pub fn restart(&mut self, world: &World) {
        self.length.restart(world);
        self.waits.restart();
    }
}

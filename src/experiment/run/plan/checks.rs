//! Refuses a run whose statistics would not mean what the study says.

use super::chunks::CHUNK_STEPS;
use crate::experiment::RunPlan;
use crate::{BlockedOn, Error, Halt, ProcessState, Role, Simulation, Waiting, Window};

impl RunPlan {
    /// Refuses a model that contradicts this plan.
    pub(super) fn check_settings(&self, sim: &Simulation) -> crate::Result<()> {
        let (expected, actual) = (self.get_window(), sim.window());
        if actual != expected {
            return Err(Error::MisleadingRun(format!(
                "the model changed the measuring window to {} with `set_window` or `reset_statistics`, but the \
                 experiment measures {}; remove that call, and use the experiment's `warm_up`, `length` and `drain`",
                describe_window(actual),
                describe_window(expected)
            )));
        }
        if let Some(time) = sim.get_sources_end().filter(|&time| self.drain && time > expected.to()) {
            return Err(Error::MisleadingRun(format!(
                "the model called `stop_sources_at({time})`, but the experiment drains from time {}",
                expected.to()
            )));
        }
        sim.check_rate_tables().map_err(Error::MisleadingRun)
    }

    /// Refuses a finished run that has waits which can never end: they are missing from every mean. This may
    /// run `sim` further, so take its report first.
    pub(in crate::experiment) fn check_end(&self, sim: &mut Simulation, halt: Halt) -> Result<(), String> {
        if let Some(deadlock) = sim.find_suspected_deadlock()
            && (halt == Halt::Exhausted || outlasts_extension(sim, &deadlock.cycle))
        {
            return Err(deadlock.to_string());
        }
        if halt != Halt::Exhausted {
            return Ok(());
        }
        let mut stranded = sim.waiting();
        stranded.retain(|waiting| is_stranded(sim, waiting));
        let Some(first) = stranded.first() else { return Ok(()) };
        let waits = if stranded.len() == 1 { "1 wait".into() } else { format!("{} waits", stranded.len()) };
        Err(format!(
            "the run ended at time {} with {waits} for a {} left over; {first}",
            sim.now(),
            first.wants[0].object.kind
        ))
    }
}

fn describe_window(window: Window) -> String {
    let counting = if window.counts_by_arrival() { " by arrival" } else { "" };
    format!("[{}, {}){counting}", window.from(), window.to())
}

/// Whether `waits` all go on when `sim` runs for as long again. A process that has not used their objects
/// before could still end them.
fn outlasts_extension(sim: &mut Simulation, waits: &[Waiting]) -> bool {
    sim.set_output(|_, _| {});
    // What the model does after the end of the study, a failure included, is no result.
    let _ = sim.run_part(sim.steps().saturating_mul(2) + CHUNK_STEPS, Some(2.0 * sim.now()));
    waits.iter().all(|before| {
        let after = sim.process_info(before.process.id).and_then(|info| info.waiting);
        after.is_some_and(|after| after.since == before.since)
    })
}

/// Workers and deliveries may be left at a buffer, but an arrival that a semaphore never admits has not been served.
fn is_stranded(sim: &Simulation, waiting: &Waiting) -> bool {
    let is_server = |id| sim.primitive(id).is_some_and(|object| object.metadata().role == Role::Server);
    let is_shut_out = waiting.state == ProcessState::Blocked(BlockedOn::Semaphore);
    waiting.wants.iter().any(|request| is_server(request.object.id))
        || is_shut_out && sim.arrival_of(waiting.process.id).is_some()
}

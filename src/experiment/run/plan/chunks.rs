//! Runs a simulation in chunks of steps, with a check after each.

use crate::{Halt, Simulation};

/// How many steps run between two checks of a long run.
pub(super) const CHUNK_STEPS: u64 = 1 << 14;

/// Runs all that is due `before` a time, or all there is, and calls `check` after each full chunk. It leaves the
/// simulation for a run call to conclude.
pub(super) fn run_in_chunks(
    sim: &mut Simulation,
    before: Option<f64>,
    mut check: impl FnMut(&Simulation) -> crate::Result<()>,
) -> crate::Result<()> {
    loop {
        let last_step = sim.steps() + CHUNK_STEPS;
        if sim.run_part(CHUNK_STEPS, before)? != Halt::Reached || sim.steps() < last_step {
            return Ok(());
        }
        check(sim)?;
    }
}

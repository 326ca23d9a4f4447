//! The phases of a run: warm-up, measuring window and drain.

use super::chunks::run_in_chunks;
use super::drain::DrainGuard;
use crate::experiment::RunPlan;
use crate::{Halt, Simulation, Window};

impl RunPlan {
    /// Runs a simulation from [`Study::simulation`](crate::experiment::Study::simulation) to the end of this plan, or
    /// until the model stops itself.
    ///
    /// # Errors
    /// As [`Simulation::run`], and if a drain does not end or the model has changed the plan's window.
    pub fn run(&self, sim: &mut Simulation) -> crate::Result<Halt> {
        self.run_sampled(sim, &[], &mut |_| {}, &mut |_| {})
    }

    /// As [`run`](Self::run), calling `sample` when the clock reaches each of `sample_times`, before the
    /// events at that time. The times must ascend and must not exceed [`end`](Self::end). A long run calls
    /// `publish` now and then.
    pub(in crate::experiment) fn run_sampled(
        &self,
        sim: &mut Simulation,
        sample_times: &[f64],
        sample: &mut dyn FnMut(&Simulation),
        publish: &mut dyn FnMut(&Simulation),
    ) -> crate::Result<Halt> {
        self.check_settings(sim)?;
        let halt = self.run_phases(sim, sample_times, sample, publish)?;
        self.check_settings(sim)?;
        Ok(halt)
    }

    fn run_phases(
        &self,
        sim: &mut Simulation,
        sample_times: &[f64],
        sample: &mut dyn FnMut(&Simulation),
        publish: &mut dyn FnMut(&Simulation),
    ) -> crate::Result<Halt> {
        let mut publish = |sim: &Simulation| {
            publish(sim);
            Ok(())
        };
        let Some(end) = self.end() else {
            run_in_chunks(sim, None, &mut publish)?;
            return sim.run();
        };
        for &time in sample_times {
            run_in_chunks(sim, Some(time), &mut publish)?;
            if sim.run_to_checkpoint(time)? != Halt::Reached {
                break;
            }
            sample(sim);
        }
        // Even a model that runs dry early is measured up to the end.
        run_in_chunks(sim, Some(end), &mut publish)?;
        let halt = if sim.now() <= end { sim.run_until(end)? } else { Halt::Reached };
        if !self.drain || halt != Halt::Reached {
            return Ok(halt);
        }
        sim.start_draining();
        let mut guard = DrainGuard::new(sim);
        run_in_chunks(sim, None, |sim| guard.check(sim).and_then(|()| publish(sim)))?;
        sim.run()
    }

    pub(super) fn get_window(&self) -> Window {
        let window = Window::new(self.warm_up, self.end().unwrap_or(f64::INFINITY));
        if self.drain { window.by_arrival() } else { window }
    }

    pub(in crate::experiment) fn set_up(&self, sim: &Simulation) -> crate::Result<()> {
        let window = self.get_window();
        if self.drain {
            sim.stop_sources_at(window.to());
        }
        if self.length.is_none() {
            sim.finish_background_work();
        }
        sim.set_window(window)
    }
}

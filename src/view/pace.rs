//! Running in step with the wall clock.

use std::time::{Duration, Instant};

use crate::{Error, Halt, Result, Simulation, fail};

/// Runs a simulation no faster than the wall clock allows. The history is that of a plain run.
///
/// The two clocks are tied together at the first call. A model that falls behind runs flat out
/// until it has caught up.
///
/// ```
/// let mut sim = jsim::Simulation::new(1);
/// sim.spawn("kettle", |p| p.hold(3.0));
/// jsim::view::Pace::new(100.0).run(&mut sim)?; // takes 30 ms
/// # Ok::<(), jsim::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "RealtimeEnvironment", alias = "real-time")]
pub struct Pace {
    speed: f64,
    /// A moment on both clocks.
    origin: Option<(Instant, f64)>,
    worst_lag: Duration,
}

impl Pace {
    /// A pace of `speed` units of simulated time per second.
    ///
    /// # Panics
    /// Unless `speed` is positive and finite.
    #[track_caller]
    pub fn new(speed: f64) -> Self {
        if !(speed > 0.0 && speed.is_finite()) {
            fail(Error::invalid("a pace", "positive and finite", speed));
        }
        Self { speed, origin: None, worst_lag: Duration::ZERO }
    }

    /// As [`Simulation::run`], at this pace.
    pub fn run(&mut self, sim: &mut Simulation) -> Result<Halt> {
        loop {
            self.wait_for(sim, next_time(sim).unwrap_or(sim.now()));
            match sim.run_steps(1)? {
                Halt::Reached => {}
                halt => return Ok(halt),
            }
        }
    }

    /// As [`Simulation::run_until`], at this pace.
    #[track_caller]
    pub fn run_until(&mut self, sim: &mut Simulation, time: f64) -> Result<Halt> {
        let time = sim.future_time(time)?;
        loop {
            self.wait_for(sim, next_time(sim).map_or(time, |next| next.min(time)));
            let before = sim.steps();
            let halt = sim.run_steps_until(1, time)?;
            if halt != Halt::Reached || sim.steps() == before {
                return Ok(halt);
            }
        }
    }

    /// The furthest that a step has been behind the wall clock.
    pub fn worst_lag(&self) -> Duration {
        self.worst_lag
    }

    fn wait_for(&mut self, sim: &Simulation, time: f64) {
        let (started, from) = *self.origin.get_or_insert_with(|| (Instant::now(), sim.now()));
        let due = Duration::try_from_secs_f64((time - from).max(0.0) / self.speed).unwrap_or(Duration::MAX);
        std::thread::sleep(due.saturating_sub(started.elapsed()));
        self.worst_lag = self.worst_lag.max(started.elapsed().saturating_sub(due));
    }
}

fn next_time(sim: &Simulation) -> Option<f64> {
    sim.calendar(1).first().map(|entry| entry.time)
}

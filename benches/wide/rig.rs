//! What the cases share: a simulation, a count of finished operations, and the stopwatch.

use std::cell::Cell;

use cpu_time::ThreadTime;
use jsim::prelude::*;

/// The fastest of so many rounds counts.
const ROUNDS: u32 = 3;
/// The operations in a round.
pub const OPERATIONS: u64 = 200_000;

/// Nanoseconds per operation.
pub type Timed = jsim::Result<f64>;

/// One row of the table.
pub struct Case {
    pub name: &'static str,
    pub operation: &'static str,
    /// The smaller of the two sizes.
    pub size: usize,
    pub time: fn(usize) -> Timed,
}

impl Case {
    pub const fn new(name: &'static str, operation: &'static str, time: fn(usize) -> Timed) -> Self {
        Self { name, operation, size: 1000, time }
    }

    pub const fn sized(self, size: usize) -> Self {
        Self { size, ..self }
    }
}

/// A count that is `Copy`, like a model's handles, and costs next to nothing.
#[derive(Clone, Copy)]
pub struct Count(&'static Cell<u64>);

impl Count {
    pub fn new() -> Self {
        Self(Box::leak(Box::default()))
    }

    pub fn add(self) {
        self.0.set(self.0.get() + 1);
    }

    pub fn replace(self, value: u64) -> u64 {
        self.0.replace(value)
    }

    pub fn get(self) -> u64 {
        self.0.get()
    }
}

pub struct Rig {
    pub sim: Simulation,
    /// The model adds one for each operation.
    pub done: Count,
    /// Exponential with mean 1.
    pub time: Stream,
    /// How many operations make a round.
    pub operations: u64,
    size: usize,
}

impl Rig {
    pub fn new(size: usize) -> Self {
        let sim = Simulation::new(1);
        let time = sim.stream("time", Exponential::mean(1.0));
        Self { sim, done: Count::new(), time, operations: OPERATIONS, size }
    }

    /// Starts `count` processes that repeat `operation`, each time adding to [`done`](Self::done).
    pub fn workers(&self, count: usize, operation: impl FnMut(&mut Process) + Clone + 'static) {
        for _ in 0..count {
            let (done, mut operation) = (self.done, operation.clone());
            self.sim.spawn("worker", move |p| {
                loop {
                    operation(p);
                    done.add();
                }
            });
        }
    }

    /// Starts a process that calls `feed` once per unit of time on average.
    pub fn feeder(&self, mut feed: impl FnMut(&mut Process) + 'static) {
        let time = self.time;
        self.sim.spawn("feeder", move |p| {
            loop {
                p.hold(time.sample(p));
                feed(p);
            }
        });
    }

    /// Times a model that, in theory, finishes `rate` operations per unit of time, and checks that it does.
    pub fn steady(&mut self, rate: f64) -> Timed {
        self.steady_by(rate, |sim, time| sim.run_until(time).map(drop))
    }

    /// As [`steady`](Self::steady), with another way to get to a time.
    pub fn steady_by(
        &mut self,
        rate: f64,
        mut run_until: impl FnMut(&mut Simulation, f64) -> jsim::Result<()>,
    ) -> Timed {
        // Every process gets its stack and leaves its starting position before the stopwatch starts.
        let warm_up = (self.size as u64).min(self.operations) as f64 * 3.0 / rate;
        self.sim.run_until(warm_up)?;
        let (before, span) = (self.done.get(), self.operations as f64 / rate);
        let cost = self.best(|sim| run_until(sim, sim.now() + span))?;
        let (done, expected) =
            ((self.done.get() - before) as f64, f64::from(ROUNDS) * self.operations as f64);
        // Six standard deviations of a Poisson count.
        assert!((done - expected).abs() < 6.0 * expected.sqrt(), "{done} operations instead of {expected}");
        Ok(cost)
    }

    /// Times a `round` that finishes exactly [`operations`](Self::operations), and checks that it does.
    pub fn exact(&mut self, round: impl FnMut(&mut Simulation) -> jsim::Result<()>) -> Timed {
        let before = self.done.get();
        let cost = self.best(round)?;
        assert_eq!(self.done.get() - before, u64::from(ROUNDS) * self.operations);
        Ok(cost)
    }

    fn best(&mut self, mut round: impl FnMut(&mut Simulation) -> jsim::Result<()>) -> Timed {
        (0..ROUNDS).try_fold(f64::INFINITY, |best, _| Ok(best.min(self.once(&mut round)?)))
    }

    /// Times `work` a single time.
    pub fn once(&mut self, work: impl FnOnce(&mut Simulation) -> jsim::Result<()>) -> Timed {
        let (before, start) = (self.done.get(), ThreadTime::now());
        work(&mut self.sim)?;
        Ok(start.elapsed().as_nanos() as f64 / (self.done.get() - before) as f64)
    }
}

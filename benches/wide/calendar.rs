//! The calendar, under patterns of times that trouble one kind of priority queue or another.

use crate::rig::{Case, Count, OPERATIONS, Rig, Timed};

pub const CASES: &[Case] = &[
    Case::new("calendar: all ties", "hold", all_ties),
    Case::new("calendar: integer times", "hold", integer_times),
    Case::new("calendar: bursts", "hold", bursts),
    Case::new("calendar: fast and slow processes", "hold", fast_and_slow),
    Case::new("calendar: short and long holds", "hold", short_and_long),
    Case::new("calendar: heavy tails", "hold", heavy_tails),
    Case::new("calendar: mass cancellation", "schedule, and cancel 9 in 10", mass_cancellation),
    Case::new("calendar: swelling and shrinking", "hold; each process does 10", swelling),
];

/// `n` processes that hold for what `duration` makes of the clock and an exponential draw.
pub fn holding(n: usize, duration: impl Fn(f64, f64) -> f64 + Copy + 'static) -> Rig {
    let rig = Rig::new(n);
    let time = rig.time;
    rig.workers(n, move |p| p.hold(duration(p.now(), time.sample(p))));
    rig
}

/// The baseline.
pub fn exponential(n: usize) -> Timed {
    holding(n, |_, draw| draw).steady(n as f64)
}

fn all_ties(n: usize) -> Timed {
    holding(n, |_, _| 1.0).steady(n as f64)
}

fn integer_times(n: usize) -> Timed {
    // Geometric: a process wakes at each whole time with this probability.
    let chance = 1.0 - (-0.1_f64).exp();
    holding(n, |_, draw| (10.0 * draw) as u32 as f64 + 1.0).steady(n as f64 * chance)
}

/// Everyone wakes within microseconds after each whole time.
fn bursts(n: usize) -> Timed {
    holding(n, |now, draw| (now + 1.5) as u32 as f64 - now + 1e-6 * draw).steady(n as f64)
}

fn fast_and_slow(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let time = rig.time;
    for scale in [1.0, 1e9] {
        rig.workers(n / 2, move |p| p.hold(scale * time.sample(p)));
    }
    rig.steady((n / 2) as f64)
}

fn short_and_long(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, mut scales) = (rig.time, [1e-6, 2.0].into_iter().cycle());
    rig.workers(n, move |p| p.hold(scales.next().unwrap() * time.sample(p)));
    rig.steady(n as f64)
}

/// Pareto with shape 1.1. Its rate settles too slowly to check, so each wake-up is checked instead.
fn heavy_tails(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, latest) = (rig.time, Count::new());
    rig.workers(n, move |p| {
        let due = p.now() + (time.sample(p) / 1.1).exp();
        p.hold_until(due);
        assert!(p.now() == due && due.to_bits() >= latest.replace(due.to_bits()));
    });
    rig.sim.run_steps(3 * n as u64)?;
    rig.exact(|sim| sim.run_steps(OPERATIONS).map(drop))
}

fn mass_cancellation(n: usize) -> Timed {
    let mut rig = Rig::new(n);
    let (time, done, mut actions) = (rig.time, rig.done, Vec::new());
    rig.exact(|sim| {
        for _ in 0..OPERATIONS / n as u64 {
            actions.extend((0..n).map(|_| sim.schedule_in(time.sample(sim), move |_| done.add())));
            for action in actions.drain(..).skip(n / 10) {
                action.cancel(sim)?;
                done.add();
            }
            sim.run_until(sim.now() + 100.0)?;
        }
        Ok(())
    })
}

/// The population goes from none to `n` and back, again and again.
fn swelling(n: usize) -> Timed {
    const HOLDS: u64 = 10;
    let mut rig = Rig::new(n);
    let (time, done) = (rig.time, rig.done);
    rig.exact(|sim| {
        for _ in 0..OPERATIONS / HOLDS / n as u64 {
            for _ in 0..n {
                sim.spawn("visitor", move |p| {
                    for _ in 0..HOLDS {
                        p.hold(time.sample(p));
                        done.add();
                    }
                });
            }
            sim.run_until(sim.now() + 100.0)?;
        }
        Ok(())
    })
}

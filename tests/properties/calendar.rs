//! The calendar, driven through actions and holds, against a sorted list.

use std::{cell::RefCell, rc::Rc};

use jsim::{
    Error,
    prelude::*,
    rand::{RngExt, SeedableRng},
};
use proptest::{collection::vec, prelude::*, test_runner::TestCaseResult};
use rand_xoshiro::SplitMix64;

use crate::{history::same, runner::check_share};

/// How times lie ahead of the clock.
#[derive(Clone, Copy, Debug)]
enum Spread {
    /// All at one instant.
    Burst(u8),
    Whole(u32),
    /// Uniform, up to this power of two.
    Even(i32),
    /// Neighbouring floats.
    Bits(u64),
    /// Over 120 powers of two.
    AllScales,
}

#[derive(Clone, Debug)]
enum Op {
    /// Actions or processes, each of which comes back `rounds` times.
    Add {
        count: usize,
        processes: bool,
        spread: Spread,
        rounds: u8,
    },
    /// Takes every `stride`-th entry from the `first` on out, and puts it back if there is a spread.
    Move {
        first: usize,
        stride: usize,
        to: Option<Spread>,
    },
    /// Runs to the time of an entry, or to just before it.
    RunTo {
        entry: usize,
        short: bool,
        through: bool,
    },
    Steps(u64),
    /// Runs dry, and in doing so looks ahead to a cancelled entry.
    Drain(Spread),
}

/// The times at which one action or process is due.
#[derive(Clone)]
struct Visitor {
    random: SplitMix64,
    spread: Spread,
    rounds: u8,
}

#[derive(Clone, Copy)]
enum Handle {
    Action(Action),
    Process(ProcessId),
}

impl Spread {
    fn draw(self, now: f64, random: &mut SplitMix64) -> f64 {
        match self {
            Self::Burst(delay) => now + f64::from(delay),
            Self::Whole(most) => now.ceil() + f64::from(random.random_range(0..=most)),
            Self::Even(power) => now + random.random::<f64>() * 2f64.powi(power),
            Self::Bits(most) => f64::from_bits(now.to_bits() + random.random_range(0..=most)),
            Self::AllScales => now + random.random::<f64>() * 2f64.powi(random.random_range(-60..60)),
        }
    }
}

impl Visitor {
    fn next(&mut self, now: f64) -> Option<f64> {
        self.rounds = self.rounds.checked_sub(1)?;
        Some(self.spread.draw(now, &mut self.random))
    }
}

#[derive(Default)]
struct SortedList {
    now: f64,
    entries: Vec<(f64, usize)>,
    visitors: Vec<Visitor>,
    visits: Vec<(f64, usize)>,
}

impl SortedList {
    fn insert(&mut self, time: f64, visitor: usize) {
        self.entries.insert(self.entries.partition_point(|&(due, _)| due <= time), (time, visitor));
    }

    fn run_while(&mut self, mut goes_on: impl FnMut(f64) -> bool) {
        while self.entries.first().is_some_and(|&(time, _)| goes_on(time)) {
            let (time, visitor) = self.entries.remove(0);
            self.now = time;
            self.visits.push((time, visitor));
            self.visitors[visitor].next(time).into_iter().for_each(|next| self.insert(next, visitor));
        }
    }
}

struct Pair {
    sim: Simulation,
    handles: Vec<Handle>,
    visits: Rc<RefCell<Vec<(f64, usize)>>>,
    list: SortedList,
    random: SplitMix64,
}

impl Pair {
    fn new(seed: u64) -> Self {
        // A deadlock keeps the simulation from terminating when its calendar runs dry.
        let mut sim = Simulation::new(seed);
        let lock = sim.resource("lock", 1);
        sim.spawn("stuck", move |p| (0..2).for_each(|_| _ = lock.acquire(p)));
        assert!(matches!(sim.run(), Err(Error::Deadlock(_))));
        let random = SplitMix64::seed_from_u64(seed);
        Self { sim, handles: Vec::new(), visits: Rc::default(), list: SortedList::default(), random }
    }

    fn add(&mut self, is_process: bool, spread: Spread, rounds: u8) -> jsim::Result<()> {
        let (number, first) = (self.handles.len(), spread.draw(self.list.now, &mut self.random));
        let mut visitor = Visitor { random: SplitMix64::from_rng(&mut self.random), spread, rounds };
        self.list.visitors.push(visitor.clone());
        self.list.insert(first, number);
        let visits = self.visits.clone();
        let mut visit = move |world: &World| {
            visits.borrow_mut().push((world.now(), number));
            visitor.next(world.now())
        };
        if !is_process {
            self.handles.push(Handle::Action(self.sim.schedule_repeating(first, visit)));
            return Ok(());
        }
        let process = self.sim.create("visitor", move |p| {
            while let Some(time) = visit(p) {
                p.hold_until(time);
            }
        });
        self.handles.push(Handle::Process(process));
        self.sim.activate(process, first)
    }

    fn shift(&mut self, visitor: usize, to: Option<Spread>) -> jsim::Result<()> {
        let time = to.map(|spread| spread.draw(self.list.now, &mut self.random));
        time.into_iter().for_each(|time| self.list.insert(time, visitor));
        match (self.handles[visitor], time) {
            (Handle::Action(action), Some(time)) => action.move_to(&self.sim, time),
            (Handle::Action(action), None) => action.cancel(&self.sim),
            (Handle::Process(process), time) => {
                self.sim.cancel(process)?;
                time.map_or(Ok(()), |time| self.sim.activate(process, time))
            }
        }
    }

    fn apply(&mut self, op: &Op) -> jsim::Result<()> {
        let result = match *op {
            Op::Add { count, processes, spread, rounds } => {
                return (0..count)
                    .try_for_each(|index| self.add(processes && index % 4 == 0, spread, rounds));
            }
            Op::Move { first, stride, to } => {
                let mut places = 0..;
                let chosen =
                    |_: &mut _| places.next().is_some_and(|place| place >= first && place % stride == 0);
                let taken: Vec<_> = self.list.entries.extract_if(.., chosen).collect();
                return taken.into_iter().rev().try_for_each(|(_, visitor)| self.shift(visitor, to));
            }
            Op::RunTo { entry, short, through } => {
                let due = self.list.entries.get(entry).map_or(self.list.now + 1.0, |&(time, _)| time);
                let end = if short { due.next_down().max(self.list.now) } else { due };
                self.list.run_while(|time| time < end || (through && time == end));
                self.list.now = end;
                if through { self.sim.run_through(end) } else { self.sim.run_until(end) }
            }
            Op::Drain(spread) => {
                let last = self.list.entries.last().map_or(self.list.now, |&(time, _)| time);
                self.sim.schedule_at(spread.draw(4.0 * last, &mut self.random), |_| {}).cancel(&self.sim)?;
                return self.apply(&Op::Steps(u64::MAX));
            }
            Op::Steps(count) => {
                let mut steps = 0..count;
                self.list.run_while(|_| steps.next().is_some());
                self.sim.run_steps(count)
            }
        };
        match result {
            Ok(_) | Err(Error::Deadlock(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Applies the operations, and then runs dry.
    fn follow(&mut self, ops: &[Op]) -> TestCaseResult {
        ops.iter().chain([&Op::Steps(u64::MAX)]).try_for_each(|op| {
            self.apply(op)?;
            self.agree()
        })
    }

    fn agree(&mut self) -> TestCaseResult {
        same("visit", &self.visits.take(), &std::mem::take(&mut self.list.visits))?;
        prop_assert_eq!((self.sim.now(), self.sim.calendar_len()), (self.list.now, self.list.entries.len()));
        let listed =
            self.sim.calendar(100).into_iter().map(|entry| (entry.time, entry.process.map(|named| named.id)));
        let expected =
            self.list.entries.iter().take(100).map(|&(time, visitor)| match self.handles[visitor] {
                Handle::Action(_) => (time, None),
                Handle::Process(process) => (time, Some(process)),
            });
        same("listed entry", &listed.collect::<Vec<_>>(), &expected.collect::<Vec<_>>())
    }
}

fn spread() -> impl Strategy<Value = Spread> {
    prop_oneof![
        (0..3u8).prop_map(Spread::Burst),
        prop_oneof![1..8u32, 8..2_000u32].prop_map(Spread::Whole),
        (-30..30).prop_map(Spread::Even),
        prop_oneof![1..70u64, 70..300_000u64].prop_map(Spread::Bits),
        Just(Spread::AllScales),
    ]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![4 => 0..4usize, 4 => 4..70usize, 3 => 70..400usize, 1 => 400..2_000usize]
}

fn op() -> impl Strategy<Value = Op> {
    prop_oneof![
            4 => (size(), any::<bool>(), spread(), 0..3u8)
                .prop_map(|(count, processes, spread, rounds)| Op::Add { count, processes, spread, rounds }),
            3 => (0..40usize, prop_oneof![1..4usize, 4..100usize], prop::option::of(spread()))
                .prop_map(|(first, stride, to)| Op::Move { first, stride, to }),
            3 => (size(), any::<bool>(), any::<bool>()).prop_map(|(entry, short, through)| Op::RunTo { entry, short, through }),
            2 => size().prop_map(|count| Op::Steps(count as u64)),
    1 => spread().prop_map(Op::Drain),
        ]
}

#[test]
fn the_calendar_equals_a_sorted_list() {
    check_share(10, (any::<u64>(), vec(op(), 1..24)), |(seed, ops)| Pair::new(seed).follow(&ops));
}

#[test]
fn entries_may_come_before_what_the_calendar_has_looked_ahead_to() -> TestCaseResult {
    let add = |spread| Op::Add { count: 320, processes: true, spread, rounds: 0 };
    Pair::new(1).follow(&[add(Spread::Burst(2)), Op::Drain(Spread::Burst(0)), add(Spread::Whole(20))])
}

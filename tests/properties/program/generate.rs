//! Random programs. Each keeps to a few families of objects, so that its processes meet.

use jsim::{Eviction, Order};
use proptest::{collection::vec, option::weighted, prelude::*, sample::select, strategy::Union};

use super::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// Holds, which every program has.
    Holds,
    /// Activation, cancellation and extra wake-ups.
    Scheduling,
    Actions,
    /// Interrupts, kills, panics and the calls that change the rules of a queue.
    Meddling,
    Resources,
    Services,
    /// More joint claims, and plain waits for them, which nothing else ends.
    JointClaims,
    /// Rosters and breakdowns.
    Outages,
    Stores,
    Tank,
    Semaphore,
    Messages,
    Signals,
    Joins,
}

use Family::*;

/// Programs over the whole API.
pub fn any_program() -> impl Strategy<Value = Program> {
    programs(&[
        &[Scheduling, Actions, Meddling],
        &[Resources, Meddling],
        &[Resources, Services, Meddling],
        &[Services, Outages, Meddling],
        &[Resources, JointClaims, Joins, Stores, Scheduling],
        &[Resources, JointClaims, Services, Outages, Meddling],
        &[Resources, Services, Outages, Scheduling, Joins, Meddling],
        &[Stores, Meddling],
        &[Tank, Semaphore, Meddling],
        &[Messages, Meddling],
        &[Signals, Joins, Scheduling, Meddling],
        &[Stores, Tank, Semaphore, Messages, Resources, Scheduling, Meddling],
        &[
            Scheduling, Actions, Meddling, Resources, Services, Outages, Stores, Tank, Semaphore, Messages,
            Signals, Joins,
        ],
    ])
}

pub fn programs(themes: &[&'static [Family]]) -> impl Strategy<Value = Program> + use<> {
    let themed: Vec<_> = themes.iter().map(|&families| Theme(families).program()).collect();
    Union::new(themed)
}

#[derive(Clone, Copy)]
struct Theme(&'static [Family]);

/// Chooses, by weight, among the lines whose families are all in the theme.
macro_rules! choose {
    ($theme:expr; $($($family:ident)+, $weight:literal => $strategy:expr;)+) => {{
        let mut options = Vec::new();
        $(if $($theme.has($family))&&+ {
            options.push(($weight, $strategy.boxed()));
        })+
        Union::new_weighted(options).boxed()
    }};
}

fn span() -> impl Strategy<Value = Time> {
    0..4u32
}

fn pick() -> impl Strategy<Value = Pick> {
    0..MOST_PROCESSES
}

fn priority() -> impl Strategy<Value = Priority> {
    select(&[0, 0, 0, 1, 2, -1][..])
}

/// One of the two resources or stores, and more often the first.
fn which() -> impl Strategy<Value = usize> {
    select(&[0, 0, 1][..])
}

fn units() -> impl Strategy<Value = usize> {
    select(&[1, 1, 1, 2, 3][..])
}

fn parity() -> impl Strategy<Value = Option<u32>> {
    weighted(0.3, 0..2u32)
}

fn claim() -> impl Strategy<Value = Claim> {
    (which(), units(), priority()).prop_map(|(resource, units, priority)| Claim { resource, units, priority })
}

fn joint_claim() -> impl Strategy<Value = Want> {
    (claim(), claim())
        .prop_map(|(one, other)| Want::Joint([one, Claim { resource: 1 - one.resource, ..other }]))
}

fn transfer() -> impl Strategy<Value = Transfer> {
    (any::<bool>(), 1..5u32, prop::bool::weighted(0.3), priority())
        .prop_map(|(fills, amount, partial, priority)| Transfer { fills, amount, partial, priority })
}

fn envelope() -> impl Strategy<Value = Envelope> {
    (weighted(0.5, pick()), any::<bool>(), prop::bool::weighted(0.7))
        .prop_map(|(to, direct, signed)| Envelope { to, direct, signed })
}

fn limits() -> impl Strategy<Value = Limits> {
    (weighted(0.5, 0..6u32), weighted(0.1, 0..12u32), any::<bool>())
        .prop_map(|(timeout, deadline, interruptible)| Limits { timeout, deadline, interruptible })
}

fn policy() -> impl Strategy<Value = Option<Eviction>> {
    weighted(0.7, select(&[Eviction::Resume, Eviction::Restart, Eviction::GiveUp][..]))
}

impl Theme {
    fn has(self, family: Family) -> bool {
        family == Holds || self.0.contains(&family)
    }

    fn program(self) -> BoxedStrategy<Program> {
        let start = select(if self.has(Scheduling) {
            &[Start::Now, Start::Now, Start::Now, Start::Now, Start::Idle, Start::Background][..]
        } else {
            &[Start::Now][..]
        });
        let script = (start, vec(self.op(), 0..10), weighted(0.2, self.safe_call()))
            .prop_map(|(start, ops, last_words)| Script { start, ops, last_words });
        (self.setup(), vec(script, 1..8), vec((0..12u32, self.safe_call()), 0..4), 12..30u32)
            .prop_map(|(setup, scripts, mut outside, horizon)| {
                outside.sort_by_key(|&(time, _)| time);
                Program { setup, scripts, outside, horizon }
            })
            .boxed()
    }

    fn setup(self) -> impl Strategy<Value = Setup> {
        let room = || select(&[usize::MAX, 0, 1, 1, 2][..]);
        ([self.resource(), self.resource()], [room(), room()], 0..4u32, 0..4u32, 0..2u32).prop_map(
            |(resources, store_capacities, tank_level, tank_room, permits)| Setup {
                resources,
                store_capacities,
                tank_capacity: tank_level + tank_room,
                tank_level,
                permits,
            },
        )
    }

    fn resource(self) -> BoxedStrategy<ResourceSetup> {
        if !self.has(Resources) && !self.has(Services) {
            return Just(ResourceSetup::default()).boxed();
        }
        let failures = (1..6u32, any::<bool>(), span(), select(&[usize::MAX, 1, 2][..]), policy()).prop_map(
            |(uptime, by_busy_time, repair, units, policy)| Failures {
                uptime,
                by_busy_time,
                repair,
                units,
                policy,
            },
        );
        let outages = match self.has(Outages) {
            true => (weighted(0.3, (1..5u32, vec(0..4usize, 1..4))), weighted(0.4, failures)).boxed(),
            false => Just((None, None)).boxed(),
        };
        let order = select(&[Order::Fifo, Order::Fifo, Order::Lifo, Order::FirstFit][..]);
        (1..5usize, order, weighted(0.2, 0..3usize), policy(), policy(), outages)
            .prop_map(|(capacity, order, queue_limit, by_priority, on_capacity_fall, (roster, failures))| {
                ResourceSetup {
                    capacity,
                    order,
                    queue_limit,
                    by_priority,
                    on_capacity_fall,
                    roster,
                    failures,
                }
            })
            .boxed()
    }

    fn op(self) -> BoxedStrategy<Op> {
        let wait = |wants| {
            (vec(self.want(), wants), limits()).prop_map(|(wants, limits)| Op::Wait(Wait { wants, limits }))
        };
        choose! { self;
            Holds, 6 => span().prop_map(|delay| Op::Plain(Want::Delay(delay)));
            Holds, 12 => self.call().prop_map(Op::Call);
            Holds, 8 => wait(1..2);
            Holds, 4 => wait(2..4);
            Holds, 3 => self.want().prop_map(Op::Plain);
            Holds, 1 => self.want().prop_map(Op::Attempt);
            JointClaims, 10 => joint_claim().prop_map(Op::Plain);
            JointClaims, 10 => claim().prop_map(|claim| Op::Plain(Want::Claim(Claim { units: 1, ..claim })));
            Resources, 4 => which().prop_map(Op::Release);
            Resources, 1 => (which(), 1..3usize).prop_map(|(resource, units)| Op::ReleaseUnits(resource, units));
            Services, 12 => (claim(), 0..6u32, limits()).prop_map(|(claim, work, limits)| Op::Serve { claim, work, limits });
        }
    }

    fn want(self) -> BoxedStrategy<Want> {
        choose! { self;
            Holds, 2 => (0..6u32).prop_map(Want::Delay);
            Scheduling, 2 => Just(Want::Activation);
            Semaphore, 5 => priority().prop_map(Want::Permit);
            Resources, 8 => claim().prop_map(Want::Claim);
            Resources, 3 => joint_claim();
            Stores, 6 => (which(), parity(), priority()).prop_map(|(store, parity, priority)| Want::Take { store, parity, priority });
            Stores, 5 => (which(), priority()).prop_map(|(store, priority)| Want::Offer { store, priority });
            Tank, 8 => transfer().prop_map(Want::Transfer);
            Messages, 7 => (prop::bool::weighted(0.3), weighted(0.3, pick())).prop_map(|(own_box, from)| Want::Receive { own_box, from });
            Messages, 4 => envelope().prop_map(Want::Post);
            Signals, 3 => any::<bool>().prop_map(|latch| Want::Firing { latch });
            Signals, 4 => (1..4u32).prop_map(Want::AtLeast);
            Joins, 2 => pick().prop_map(Want::Ended);
            Joins, 1 => (pick(), pick()).prop_map(|(one, other)| Want::BothEnded(one, other));
        }
    }

    fn call(self) -> BoxedStrategy<Call> {
        choose! { self;
            Holds, 60 => self.safe_call();
            Meddling, 2 => Just(Call::Panic);
            Meddling, 1 => select(&[Call::Stop, Call::Stop, Call::Quit][..]);
        }
    }

    /// A call that does not panic, as destructors and the caller of a run must not.
    fn safe_call(self) -> BoxedStrategy<Call> {
        let inner = choose! { self;
            Holds, 20 => self.direct_call();
            Actions Meddling, 1 => Just(Call::Panic);
        };
        let scheduled =
            (span(), span(), select(&[0, 0, 1, 3][..]), inner).prop_map(|(delay, period, repeats, call)| {
                Call::Schedule { delay, period, repeats, call: call.into() }
            });
        choose! { self;
            Holds, 8 => self.direct_call();
            Holds, 1 => scheduled.boxed();
        }
    }

    fn direct_call(self) -> BoxedStrategy<Call> {
        choose! { self;
            Holds, 1 => pick().prop_map(Call::Spawn);
            Scheduling, 4 => (pick(), span()).prop_map(|(process, delay)| Call::Activate(process, delay));
            Scheduling, 3 => pick().prop_map(Call::Cancel);
            Scheduling, 2 => (pick(), span()).prop_map(|(process, delay)| Call::AddWakeUp(process, delay));
            Meddling, 3 => pick().prop_map(Call::Interrupt);
            Meddling, 3 => pick().prop_map(Call::Kill);
            Actions, 2 => pick().prop_map(Call::CancelAction);
            Actions, 2 => (pick(), span()).prop_map(|(action, delay)| Call::MoveAction(action, delay));
            Meddling Resources, 1 => (which(), 0..5usize).prop_map(|(resource, capacity)| Call::SetCapacity(resource, capacity));
            Meddling Services, 2 => (which(), 0..5usize).prop_map(|(resource, capacity)| Call::SetCapacity(resource, capacity));
            Meddling Resources, 2 => (which(), pick(), priority()).prop_map(|(resource, process, priority)| Call::SetPriority(resource, process, priority));
            Meddling Resources, 1 => (which(), pick()).prop_map(|(resource, process)| Call::RemoveWaiter(resource, process));
            Semaphore, 4 => select(&[Call::Signal, Call::Signal, Call::Signal, Call::TryWait][..]);
            Stores, 4 => which().prop_map(Call::TryPut);
            Stores, 2 => (which(), parity()).prop_map(|(store, parity)| Call::TryGet(store, parity));
            Stores, 1 => (which(), 0..3usize).prop_map(|(store, room)| Call::SetRoom(store, room));
            Meddling Stores, 1 => which().prop_map(Call::Renew);
            Tank, 4 => transfer().prop_map(Call::TryTransfer);
            Messages, 6 => envelope().prop_map(Call::Send);
            Signals, 3 => (any::<bool>(), 0..9u32).prop_map(|(latch, value)| Call::Fire { latch, value });
            Signals, 1 => Just(Call::ResetLatch);
            Signals, 6 => (0..4u32).prop_map(Call::SetShared);
        }
    }
}

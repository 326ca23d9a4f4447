//! Every primitive against every way in which a wait can be cut short: before its grant, tied with it
//! in both orders, and after. Each case has its outcome stated here, and also runs against the reference
//! and the invariants.

use jsim::Eviction;

use crate::{
    history::{History, Miss, Outcome, Value},
    invariants::run_checked,
    program::*,
    reference,
};

/// When the wanted thing is supplied, or the work ends.
const DUE: Time = 5;
const VICTIM: usize = 0;
const HEIR: usize = 1;
const SUPPLIER: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum When {
    Before,
    TiedFirst,
    TiedSecond,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    Timeout,
    Interrupt,
    Kill,
    /// Of a bystander, which ends the run call.
    Panic,
    Shutdown,
}

impl When {
    const ALL: [Self; 4] = [Self::Before, Self::TiedFirst, Self::TiedSecond, Self::After];

    fn time(self) -> Time {
        match self {
            Self::Before => DUE - 1,
            Self::After => DUE + 1,
            _ => DUE,
        }
    }

    /// Holds that end at this time. A tie's last hold begins at 0 or at 4, so before or after any other's.
    fn approach(self) -> Vec<Op> {
        if self == Self::TiedSecond { vec![hold(DUE - 1), hold(1)] } else { vec![hold(self.time())] }
    }
}

impl Trouble {
    const ALL: [Self; 5] = [Self::Timeout, Self::Interrupt, Self::Kill, Self::Panic, Self::Shutdown];

    fn script(self, when: When) -> Script {
        let call = match self {
            Self::Timeout => return Script::default(),
            Self::Interrupt => Call::Interrupt(VICTIM),
            Self::Kill => Call::Kill(VICTIM),
            Self::Panic => Call::Panic,
            Self::Shutdown => Call::Quit,
        };
        script([when.approach(), vec![Op::Call(call)]].concat())
    }

    fn limits(self, when: When) -> Limits {
        Limits {
            timeout: None,
            deadline: (self == Self::Timeout).then_some(when.time()),
            interruptible: true,
        }
    }
}

fn hold(delay: Time) -> Op {
    Op::Plain(Want::Delay(delay))
}

fn script(ops: Vec<Op>) -> Script {
    Script { ops, ..Script::default() }
}

fn unit(resource: usize) -> Claim {
    Claim { resource, units: 1, priority: 0 }
}

/// Nothing is in stock, and there is one unit of each resource.
fn program(scripts: Vec<Script>) -> Program {
    let resources = [(); 2].map(|()| ResourceSetup { capacity: 1, ..ResourceSetup::default() });
    let setup = Setup { resources, store_capacities: [1, 0], tank_capacity: 2, tank_level: 1, permits: 0 };
    Program { setup, scripts, outside: Vec::new(), horizon: 30 }
}

fn run(program: &Program, case: &str) -> History {
    let checked = run_checked(program, None)
        .and_then(|history| history.must_equal(&reference::run(program)).map(|()| history));
    checked.unwrap_or_else(|why| panic!("{case}: {why}"))
}

/// When and how the last wait of a process ended, if it got as far as its `ops`-th operation.
fn fate(history: &History, process: usize, op: usize) -> Option<(Time, Result<Value, Miss>)> {
    let event = history.events.iter().filter(|event| event.process == Some(process)).nth(op)?;
    match event.outcome {
        Outcome::Got { value, .. } => Some((event.time, Ok(value))),
        Outcome::Missed { why, .. } => Some((event.time, Err(why))),
        _ => None,
    }
}

/// What becomes of a supply that the victim was granted, but is killed before picking up.
#[derive(Clone, Copy, PartialEq)]
enum Supply {
    GoesBack,
    IsSpent,
    /// All who wait get it.
    Broadcast,
}

/// Each want, with the call that meets it. Where there is none, the supplier's end does.
fn primitives() -> Vec<(Want, Option<Call>, Supply)> {
    use Supply::*;
    let transfer = |fills, amount| Transfer { fills, amount, partial: false, priority: 0 };
    let for_anyone = Envelope { to: None, direct: false, signed: true };
    vec![
        (Want::Permit(0), Some(Call::Signal), GoesBack),
        (Want::Claim(unit(0)), None, GoesBack),
        (Want::Joint([unit(0), unit(1)]), None, GoesBack),
        (Want::Take { store: 0, parity: None, priority: 0 }, Some(Call::TryPut(0)), GoesBack),
        (Want::Take { store: 1, parity: Some(0), priority: 0 }, Some(Call::TryPut(1)), GoesBack),
        (Want::Offer { store: 1, priority: 0 }, Some(Call::TryGet(1, None)), IsSpent),
        (Want::Offer { store: 1, priority: 0 }, Some(Call::SetRoom(1, 1)), IsSpent),
        (Want::Transfer(transfer(false, 2)), Some(Call::TryTransfer(transfer(true, 1))), GoesBack),
        (Want::Transfer(transfer(true, 2)), Some(Call::TryTransfer(transfer(false, 1))), IsSpent),
        (Want::Receive { own_box: false, from: Some(SUPPLIER) }, Some(Call::Send(for_anyone)), GoesBack),
        (Want::Post(for_anyone), None, IsSpent),
        (Want::Firing { latch: false }, Some(Call::Fire { latch: false, value: 7 }), Broadcast),
        (Want::Firing { latch: true }, Some(Call::Fire { latch: true, value: 7 }), Broadcast),
        (Want::AtLeast(1), Some(Call::SetShared(1)), Broadcast),
        (Want::Ended(SUPPLIER), None, Broadcast),
        (Want::BothEnded(SUPPLIER, SUPPLIER), None, Broadcast),
    ]
}

/// The victim waits from 1, and its heir from 2. The supply is enough for one.
#[test]
fn every_wait_has_one_winner_and_loses_nothing() {
    let styles = [(false, false), (true, false), (false, true), (true, true)];
    for ((want, call, supply), (among_others, supplier_panics)) in
        primitives().into_iter().flat_map(|primitive| styles.map(|style| (primitive.clone(), style)))
    {
        for (trouble, when) in
            Trouble::ALL.into_iter().flat_map(|trouble| When::ALL.map(|when| (trouble, when)))
        {
            let case =
                format!("{want:?} by {call:?}, {trouble:?} {when:?}, {among_others} {supplier_panics}");
            let never = Want::Receive { own_box: true, from: None };
            let wants = if among_others { vec![never, want] } else { vec![want] };
            let victim = vec![hold(1), Op::Wait(Wait { wants, limits: trouble.limits(when) }), hold(20)];
            let heir = vec![hold(2), Op::Plain(want), hold(20)];

            // A timeout's entry is made at 1, so the supply's is made at 0 to come first, and at 3 to come second.
            let mut supplier = vec![Op::Plain(Want::Claim(unit(0)))];
            supplier.extend(if when == When::TiedFirst {
                vec![hold(3), hold(DUE - 3)]
            } else {
                vec![hold(DUE)]
            });
            supplier.extend(
                matches!(want, Want::Post(_))
                    .then_some(Op::Attempt(Want::Receive { own_box: false, from: None })),
            );
            supplier.extend(supplier_panics.then_some(Op::Call(Call::Panic)));
            let supplier = Script { last_words: call.clone(), ..script(supplier) };
            let history =
                run(&program(vec![script(victim), script(heir), supplier, trouble.script(when)]), &case);

            let is_early = when <= When::TiedFirst;
            let is_cut_off = when <= When::TiedSecond;
            let (served, missed) = (Some((DUE, None)), |why| Some((when.time(), Some(why))));
            let (expected, passes_on) = match trouble {
                Trouble::Timeout if is_early => (missed(Miss::TimedOut), true),
                Trouble::Interrupt if is_early => (missed(Miss::InterruptedBy(Some(3))), true),
                Trouble::Kill if is_cut_off => (None, is_early || supply == Supply::GoesBack),
                Trouble::Shutdown if is_cut_off => (None, false),
                _ => (served, false),
            };
            let ending = |process| fate(&history, process, 1).map(|(time, result)| (time, result.err()));
            assert_eq!(ending(VICTIM), expected, "{case}");
            let is_shut = trouble == Trouble::Shutdown && is_cut_off;
            let inherits = !is_shut && (passes_on || supply == Supply::Broadcast);
            assert_eq!(ending(HEIR) == served, inherits, "{case}: the heir's wait ended {:?}", ending(HEIR));
        }
    }
}

/// A hold, a passivation and work in `serve`, each of which would end at `DUE`.
#[test]
fn time_that_is_cut_short_tells_what_was_left() {
    for (kind, trouble) in (0..3).flat_map(|kind| Trouble::ALL.map(|trouble| (kind, trouble))) {
        for when in When::ALL {
            let (case, limits) = (format!("kind {kind}, {trouble:?} {when:?}"), trouble.limits(when));
            let op = match kind {
                0 => Op::Wait(Wait { wants: vec![Want::Delay(DUE - 1)], limits }),
                1 => Op::Serve { claim: unit(0), work: DUE - 1, limits },
                _ => Op::Wait(Wait { wants: vec![Want::Activation], limits }),
            };
            let mut waker =
                if when == When::TiedFirst { vec![hold(3), hold(DUE - 3)] } else { vec![hold(DUE)] };
            waker.extend((kind == 2).then_some(Op::Call(Call::Activate(VICTIM, 0))));
            let scripts =
                vec![script(vec![hold(1), op]), Script::default(), script(waker), trouble.script(when)];
            let history = run(&program(scripts), &case);

            // An activated process runs behind all that is due, while a hold's own entry is there already.
            let is_cut_off = when <= if kind == 2 { When::TiedSecond } else { When::TiedFirst };
            let expected = match (trouble, kind) {
                // A hold that ends at its deadline is complete, and a timeout does not cover work.
                (Trouble::Timeout, 0) if when == When::Before => Some((when.time(), Some(Miss::TimedOut))),
                (Trouble::Timeout, 2) if when <= When::TiedFirst => Some((when.time(), Some(Miss::TimedOut))),
                (Trouble::Interrupt, _) if when <= When::TiedFirst => {
                    Some((when.time(), Some(Miss::InterruptedBy(Some(3)))))
                }
                (Trouble::Kill | Trouble::Shutdown, _) if is_cut_off => None,
                _ => Some((DUE, None)),
            };
            assert_eq!(
                fate(&history, VICTIM, 1).map(|(time, result)| (time, result.err())),
                expected,
                "{case}"
            );
            for event in &history.events {
                if let Outcome::Missed { remaining, .. } = event.outcome {
                    assert_eq!(remaining, (kind < 2).then_some(DUE - event.time), "{case}");
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Evictor {
    Priority,
    CapacityFall,
    Breakdown,
}

/// Work runs from 1 to `DUE`, unless its unit is taken away for 2.
fn eviction(evictor: Evictor, policy: Eviction, when: When) -> Program {
    let limits = Limits { interruptible: true, ..Limits::default() };
    let victim = script(vec![hold(1), Op::Serve { claim: unit(0), work: DUE - 1, limits }]);
    let (mut ops, mut setup) = (when.approach(), ResourceSetup { capacity: 1, ..ResourceSetup::default() });
    match evictor {
        Evictor::Priority => {
            setup.by_priority = Some(policy);
            ops.extend([Op::Plain(Want::Claim(Claim { priority: 1, ..unit(0) })), hold(2)]);
        }
        Evictor::CapacityFall => {
            setup.on_capacity_fall = Some(policy);
            ops.extend([Op::Call(Call::SetCapacity(0, 0)), hold(2), Op::Call(Call::SetCapacity(0, 1))]);
        }
        Evictor::Breakdown => {
            // Only a clock of busy time can be set after the end of the work is.
            let by_busy_time = when == When::TiedSecond;
            let uptime = when.time() - Time::from(by_busy_time);
            setup.failures =
                Some(Failures { uptime, by_busy_time, repair: 2, units: 1, policy: Some(policy) });
        }
    }
    let mut program = program(vec![victim, script(ops)]);
    program.setup.resources[0] = setup;
    program
}

fn evictions() -> impl Iterator<Item = (Evictor, Eviction)> {
    let policies = [Eviction::Resume, Eviction::Restart, Eviction::GiveUp];
    [Evictor::Priority, Evictor::CapacityFall, Evictor::Breakdown]
        .into_iter()
        .flat_map(move |evictor| policies.map(|policy| (evictor, policy)))
}

#[test]
fn only_work_that_is_left_can_be_evicted() {
    for ((evictor, policy), when) in evictions().flat_map(|eviction| When::ALL.map(|when| (eviction, when))) {
        let case = format!("{evictor:?} {policy:?} {when:?}");
        let served =
            |time, evictions| (time, Ok(Value::Served { server: 0, evictions, preempted: 2 * evictions }));
        let expected = match policy {
            _ if when != When::Before => served(DUE, 0),
            Eviction::Resume => served(DUE + 2, 1),
            Eviction::Restart => served(DUE + 1 + 4, 1),
            Eviction::GiveUp => (DUE - 1, Err(Miss::Evicted)),
        };
        assert_eq!(fate(&run(&eviction(evictor, policy, when), &case), VICTIM, 1), Some(expected), "{case}");
    }
}

/// The eviction is at 4 and ends at 6. The other trouble comes at each time around these, in both orders.
#[test]
fn evicted_work_can_be_interrupted_killed_and_shut_down() {
    for (evictor, policy) in evictions() {
        for (time, is_last) in (3..8).flat_map(|time| [(time, false), (time, true)]) {
            for call in [Call::Interrupt(VICTIM), Call::Kill(VICTIM), Call::Panic, Call::Quit] {
                let case = format!("{evictor:?} {policy:?}, {call:?} at {time}, {is_last}");
                let mut program = eviction(evictor, policy, When::Before);
                // Its entry comes from the start of the run, or from that very instant.
                let ops =
                    [hold(time)].into_iter().chain(is_last.then(|| hold(0))).chain([Op::Call(call.clone())]);
                program.scripts.insert(1, script(ops.collect()));
                let history = run(&program, &case);
                let has_ended = policy == Eviction::GiveUp && (time, is_last) > (4, false)
                    || policy == Eviction::Resume && (time, is_last) > (7, false);
                if !has_ended && matches!(call, Call::Interrupt(_)) {
                    assert_eq!(
                        fate(&history, VICTIM, 1),
                        Some((time, Err(Miss::InterruptedBy(Some(1))))),
                        "{case}"
                    );
                } else if !has_ended && !matches!(call, Call::Panic) {
                    assert_eq!(fate(&history, VICTIM, 1), None, "{case}");
                }
            }
        }
    }
}

#[test]
fn evicted_work_goes_before_its_equals_and_is_not_evicted_by_them() {
    for (evictor, policy) in evictions().filter(|&(_, policy)| policy == Eviction::Resume) {
        let mut program = eviction(evictor, policy, When::Before);
        program.scripts.push(script(vec![hold(2), Op::Plain(Want::Claim(unit(0)))]));
        let history = run(&program, &format!("{evictor:?}"));
        assert_eq!(fate(&history, 2, 1), Some((DUE + 2, Ok(Value::Number(0)))), "{evictor:?}");
    }
    for priority in [-1, 0, 1] {
        let claim = Claim { priority, ..unit(0) };
        let mut program = eviction(Evictor::Priority, Eviction::GiveUp, When::Before);
        program.scripts[VICTIM].ops[1] = Op::Serve { claim, work: DUE - 1, limits: Limits::default() };
        program.scripts[1].ops[1] = Op::Plain(Want::Claim(claim));
        assert_eq!(
            fate(&run(&program, "equals"), 1, 1),
            Some((DUE, Ok(Value::Number(0)))),
            "priority {priority}"
        );
    }
}

/// Three are sent at once, and the first receiver is killed before it runs.
#[test]
fn what_goes_back_keeps_its_place() {
    let letter = Call::Send(Envelope { to: None, direct: false, signed: true });
    for (want, call) in [
        (Want::Take { store: 0, parity: None, priority: 0 }, Call::TryPut(0)),
        (Want::Receive { own_box: false, from: None }, letter),
    ] {
        let supplier = [vec![Op::Call(call); 3], vec![Op::Call(Call::Kill(VICTIM))]].concat();
        let heir = vec![hold(1), Op::Plain(want)];
        let mut program = program(vec![script(vec![Op::Plain(want)]), script(heir), script(supplier)]);
        program.setup.store_capacities[0] = 2;
        assert_eq!(fate(&run(&program, "returned"), HEIR, 1), Some((1, Ok(Value::Item(0)))), "{want:?}");
    }
}

/// The victim asks for 2 where there is 1, and blocks its heir, who asks for 1.
#[test]
fn a_head_that_leaves_lets_the_next_through() {
    let claim = |units| Want::Claim(Claim { units: units as usize, ..unit(0) });
    let take = |amount| Want::Transfer(Transfer { fills: false, amount, partial: false, priority: 0 });
    let fill = |amount| Want::Transfer(Transfer { fills: true, amount, partial: false, priority: 0 });
    for want in [claim, take, fill] {
        for trouble in [Trouble::Timeout, Trouble::Interrupt, Trouble::Kill] {
            let (case, limits) = (format!("{:?}, {trouble:?}", want(2)), trouble.limits(When::Before));
            let victim = script(vec![Op::Wait(Wait { wants: vec![want(2)], limits }), hold(20)]);
            let heir = script(vec![hold(2), Op::Plain(want(1))]);
            let history = run(&program(vec![victim, heir, trouble.script(When::Before)]), &case);
            assert!(matches!(fate(&history, HEIR, 1), Some((time, Ok(_))) if time == DUE - 1), "{case}");
        }
    }
}

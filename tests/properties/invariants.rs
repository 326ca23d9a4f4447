//! What holds after every step, in any order of ties. Nothing here relies on the reference.

use jsim::{Figure, Section, prelude::*};
use proptest::{prelude::*, test_runner::TestCaseResult};

use crate::{
    history::{History, Outcome, View},
    model::{
        driver::Run,
        ledger::{Home, Item, Ledger},
    },
    program::{Envelope, Program, Transfer, Want, generate::any_program, passes},
    runner::check,
};

/// How many objects have queue statistics. They take turns in being checked after a step.
const OBJECTS: usize = 7;

#[test]
fn invariants_hold_after_every_step() {
    check((any_program(), prop::option::of(any::<u64>())), |(program, shuffle)| {
        run_checked(&program, shuffle).map(drop)
    });
}

/// Runs a program and shuts it down, with all checks.
pub fn run_checked(program: &Program, shuffle: Option<u64>) -> Result<History, TestCaseError> {
    let (mut run, mut verdict, mut latest) = (Run::new(program, shuffle), Ok(()), 0);
    let history = run.stepped(|run, view| {
        let before = std::mem::replace(&mut latest, view.time);
        if verdict.is_ok() {
            verdict = check_state(run, view, before)
                .map_err(|why| TestCaseError::fail(format!("{why}\nin {view:?}")));
        }
    });
    verdict?;
    prop_assert!(history.events.is_sorted_by_key(|event| (event.step, event.time)), "the clock went back");
    (0..OBJECTS).try_for_each(|object| littles_law(&run, object))?;
    check_shutdown(run)?;
    Ok(history)
}

fn check_state(run: &Run, view: &View, time_before: u32) -> TestCaseResult {
    prop_assert!(view.time >= time_before, "the clock went back");
    let ledger = run.model.ledger.borrow();
    let state = State::new(run, view, &ledger);
    state.units_are_conserved()?;
    state.items_are_conserved()?;
    state.amounts_are_conserved()?;
    state.rosters_change_first()?;
    state.failed_units_do_no_work()?;
    state.no_claim_could_be_met()?;
    state.no_other_wait_could_end()?;
    littles_law(run, view.step as usize % OBJECTS)
}

struct State<'a> {
    run: &'a Run,
    view: &'a View,
    ledger: &'a Ledger,
    /// The wants of waits that stand in a queue.
    queued: Vec<(usize, Want)>,
    /// The wants of waits that may have a winner which the process has not picked up.
    decided: Vec<(usize, Want)>,
    /// The wants of waits that their processes did not return from.
    abandoned: Vec<(usize, Want)>,
}

impl<'a> State<'a> {
    fn new(run: &'a Run, view: &'a View, ledger: &'a Ledger) -> Self {
        let mut state =
            Self { run, view, ledger, queued: Vec::new(), decided: Vec::new(), abandoned: Vec::new() };
        for (&process, wait) in &ledger.waits {
            let list = match run.sim.process_info(run.model.process(process)) {
                None => &mut state.abandoned,
                Some(info) if info.waiting.is_some() => &mut state.queued,
                Some(_) => &mut state.decided,
            };
            list.extend(wait.wants.iter().map(|&want| (process, want)));
        }
        state
    }

    fn has_ended(&self, process: usize) -> bool {
        self.view.processes[process].0 == ProcessState::Terminated
    }

    fn decided(&self, test: impl Fn(Want) -> bool) -> usize {
        self.decided.iter().filter(|&&(_, want)| test(want)).count()
    }

    fn units_are_conserved(&self) -> TestCaseResult {
        for (index, (resource, view)) in self.run.model.resources.iter().zip(&self.view.resources).enumerate()
        {
            let busy: usize = view.holders.iter().map(|&(_, _, units)| units).sum();
            prop_assert_eq!(resource.busy(&self.run.sim), busy);
            prop_assert!(view.free <= resource.capacity(&self.run.sim).saturating_sub(busy));
            prop_assert!(view.holders.is_sorted_by(|one, other| one.0 < other.0), "a server has two holders");
            for process in 0..self.view.processes.len() {
                let held: usize =
                    view.holders.iter().filter(|held| held.1 == process).map(|held| held.2).sum();
                let booked = self.ledger.held.get(&(process, index)).map_or(0, |held| held.iter().sum());
                let serves = self.ledger.waits.get(&process).is_some_and(|wait| wait.serves);
                let unread = self.decided.iter().chain(self.queued.iter().filter(|_| serves));
                let mut unread =
                    unread.filter(|&&(own, _)| own == process).flat_map(|&(_, want)| want.claims());
                let is_right = match self.has_ended(process) {
                    true => held == 0,
                    false => {
                        held == booked
                            || unread.any(|claim| claim.resource == index && held == booked + claim.units)
                    }
                };
                prop_assert!(is_right, "process {process} holds {held} units, and knows of {booked}");
            }
        }
        Ok(())
    }

    /// The items and messages that were accepted, and that nobody has received.
    fn owed(&self) -> impl Iterator<Item = (u32, &Item)> {
        let is_dead_letter = |item: &Item| matches!(item.home, Home::Box(to, _) if to.owner().is_some_and(|owner| self.has_ended(owner)));
        (0..).zip(&self.ledger.items).filter(move |(_, item)| {
            item.accepted && !item.received && item.home != Home::Gone && !is_dead_letter(item)
        })
    }

    fn items_are_conserved(&self) -> TestCaseResult {
        prop_assert!(self.owed().all(|(_, item)| item.drops == 0), "an item was dropped on its way");
        for (index, view) in self.view.stores.iter().enumerate() {
            let is_absent = |(number, item): &(u32, &Item)| {
                item.home == Home::Store(index) && !view.items.contains(number)
            };
            let takers = self.decided(|want| matches!(want, Want::Take { store, .. } if store == index));
            prop_assert!(self.owed().filter(is_absent).count() <= takers, "store {index} has lost an item");
        }
        let is_shared =
            |item: &Item| matches!(item.home, Home::Box(envelope, _) if envelope.owner().is_none());
        let owed = self.owed().filter(|(_, item)| is_shared(item)).count();
        let alive = self.ledger.items.iter().filter(|item| is_shared(item) && item.drops == 0).count();
        let receivers = self.decided(|want| matches!(want, Want::Receive { own_box: false, .. }));
        prop_assert!(
            (owed.saturating_sub(receivers)..=alive).contains(&self.view.letters),
            "letters do not add up"
        );
        Ok(())
    }

    fn amounts_are_conserved(&self) -> TestCaseResult {
        let setup = &self.run.model.program.setup;
        let unread = i64::from(setup.permits) + self.ledger.permits - i64::from(self.view.permits);
        prop_assert!(
            (0..=self.decided(|want| matches!(want, Want::Permit(_))) as i64).contains(&unread),
            "permits do not add up"
        );

        // A put is final, even if its process is killed before it hears of it.
        let total = |wants: &[(usize, Want)], fills| -> i64 {
            transfers(wants, fills).map(|transfer| i64::from(transfer.amount)).sum()
        };
        let range = -total(&self.decided, false)..=total(&self.decided, true) + total(&self.abandoned, true);
        let unread = i64::from(self.view.tank) - i64::from(setup.tank_level) - self.ledger.amount;
        prop_assert!(range.contains(&unread), "the tank's level is off by {unread}");
        Ok(())
    }

    /// At every step of an instant, the capacity is already that of the roster.
    fn rosters_change_first(&self) -> TestCaseResult {
        let model = &self.run.model;
        for (resource, setup) in model.resources.iter().zip(&model.program.setup.resources) {
            if let Some((period, capacities)) =
                setup.roster.as_ref().filter(|_| !self.ledger.has_set_capacity)
            {
                let expected = capacities[(self.view.time / period) as usize % capacities.len()];
                prop_assert_eq!(resource.capacity(&self.run.sim), expected);
            }
        }
        Ok(())
    }

    /// While a repair is under way, its units are held by nobody.
    fn failed_units_do_no_work(&self) -> TestCaseResult {
        let (model, sim) = (&self.run.model, &self.run.sim);
        let setups = model.resources.iter().zip(&model.program.setup.resources);
        let failing = setups.filter_map(|(resource, setup)| Some((resource, setup, setup.failures?)));
        for (process, (resource, setup, failures)) in (model.program.scripts.len()..).zip(failing) {
            let info = sim.process_info(model.process(process));
            let is_repairing = info.is_some_and(|info| !info.holds.is_empty() && info.waiting.is_none());
            let has_fixed_capacity = setup.roster.is_none() && !self.ledger.has_set_capacity;
            if is_repairing && (has_fixed_capacity || failures.units == usize::MAX) {
                prop_assert!(resource.busy(sim) <= setup.capacity.saturating_sub(failures.units));
            }
        }
        Ok(())
    }

    fn no_claim_could_be_met(&self) -> TestCaseResult {
        let (model, sim) = (&self.run.model, &self.run.sim);
        let may_be_joint = |process: ProcessId| {
            self.queued
                .iter()
                .any(|&(own, want)| model.process(own) == process && matches!(want, Want::Joint(_)))
        };
        let is_sole = |process: ProcessId| {
            self.queued.iter().filter(|&&(own, _)| model.process(own) == process).count() <= 1
        };
        let ready = [0, 1].map(|index| {
            let mut queue = model.resources[index].queue(sim);
            let blocks = |queued: &jsim::Queued| !may_be_joint(queued.process) || !is_sole(queued.process);
            if model.program.setup.resources[index].order != Order::FirstFit {
                queue.truncate(queue.iter().position(blocks).map_or(usize::MAX, |head| head + 1));
            }
            let reserves = model.program.setup.resources[index].order != Order::FirstFit;
            let count_reserved_units = |priority: f64| -> usize {
                let claims = queue.iter().filter(|other| reserves && other.priority > priority);
                claims.map(|claim| claim.units).sum()
            };
            let fits = |queued: &&jsim::Queued| {
                queued.units + count_reserved_units(queued.priority) <= self.view.resources[index].free
            };
            queue.iter().filter(fits).map(|queued| queued.process).collect::<Vec<_>>()
        });
        for &process in ready.iter().flatten() {
            let everywhere = is_sole(process) && ready.iter().all(|ready| ready.contains(&process));
            prop_assert!(may_be_joint(process) && !everywhere, "{process:?} waits for units that are free");
        }
        Ok(())
    }

    fn no_other_wait_could_end(&self) -> TestCaseResult {
        let (model, sim, view) = (&self.run.model, &self.run.sim, self.view);
        for &(process, want) in &self.queued {
            let could_end = match want {
                Want::Permit(_) => view.permits > 0,
                Want::Take { store, parity, .. } => {
                    view.stores[store].items.iter().any(|&item| passes(item, parity))
                }
                Want::Offer { store, .. } => {
                    model.store(store).capacity(sim).is_none_or(|room| view.stores[store].items.len() < room)
                }
                Want::Transfer(transfer) => self.could_transfer(transfer),
                Want::Receive { own_box, from } => self.could_receive(process, own_box, from),
                Want::Firing { latch } => latch && model.signals[1].has_fired(sim),
                Want::AtLeast(least) => model.shared.get(sim) >= least,
                Want::Ended(one) => self.has_ended(one),
                Want::BothEnded(one, other) => self.has_ended(one) && self.has_ended(other),
                Want::Delay(_) | Want::Activation | Want::Claim(_) | Want::Joint(_) | Want::Post(_) => false,
            };
            prop_assert!(!could_end, "process {process} waits for {want:?}, which it could have");
        }
        let is_late = |waiting: &jsim::Waiting| waiting.deadline.is_some_and(|deadline| deadline < sim.now());
        prop_assert!(!sim.waiting().iter().any(is_late), "a wait has outlived its deadline");
        Ok(())
    }

    /// Whether all fit that could be the head of this request's queue.
    fn could_transfer(&self, own: Transfer) -> bool {
        let room = self.run.model.program.setup.tank_capacity.saturating_sub(self.view.tank);
        let available = if own.fills { room } else { self.view.tank };
        transfers(&self.queued, own.fills)
            .filter(|other| other.priority >= own.priority)
            .all(|other| available >= if other.partial { 1 } else { other.amount })
    }

    fn could_receive(&self, process: usize, own_box: bool, from: Option<usize>) -> bool {
        let matches = |envelope: Envelope, sender: Option<usize>| {
            envelope.owner() == own_box.then_some(process)
                && envelope.to.is_none_or(|to| to == process)
                && (from.is_none() || !envelope.signed || sender.is_none() || sender == from)
        };
        let sent = self.owed().filter(
            |(_, item)| matches!(item.home, Home::Box(envelope, sender) if matches(envelope, sender)),
        );
        let is_offered = |&(sender, want): &(usize, Want)| {
            sender != process && matches!(want, Want::Post(envelope) if matches(envelope, Some(sender)))
        };
        sent.count() > self.decided(|want| matches!(want, Want::Receive { .. }))
            || self.queued.iter().any(is_offered)
    }
}

fn transfers(wants: &[(usize, Want)], fills: bool) -> impl Iterator<Item = Transfer> {
    wants.iter().filter_map(move |&(_, want)| match want {
        Want::Transfer(transfer) if transfer.fills == fills => Some(transfer),
        _ => None,
    })
}

/// The integral of a level, or the sum of a tally.
fn total(section: &Section, name: &str) -> f64 {
    match section.figure(name) {
        Some(Figure::Level(level)) => level.integral(),
        Some(Figure::Tally(tally)) => tally.sum(),
        Some(Figure::Count(count)) => *count as f64,
        other => panic!("{name} of {} is {other:?}", section.name),
    }
}

/// On a sample path, the area under a queue's length is the sum of all waits, finished or not.
fn littles_law(run: &Run, object: usize) -> TestCaseResult {
    let (model, sim) = (&run.model, &run.sim);
    let (section, queues): (_, &[&str]) = match object {
        0 | 1 => (sim.statistics(model.resources[object]), &[""]),
        2 | 3 => (sim.statistics(model.store(object - 2)), &["get.", "put."]),
        4 => (sim.statistics(model.tank), &["get.", "put."]),
        5 => (sim.statistics(model.semaphore), &[""]),
        _ => (sim.statistics(model.mailbox), &["receive.", "send."]),
    };
    let section = section.expect("each of these has statistics");
    for queue in queues {
        let [area, finished, unfinished] =
            ["queue", "any_wait", "unfinished"].map(|name| total(&section, &format!("{queue}{name}")));
        // Evicted work is in the queue again, and those waits are tallied apart.
        let preempted_tallies =
            ["preempted", "preempted.unfinished"].into_iter().filter(|name| section.figure(name).is_some());
        let preempted: f64 = preempted_tallies.map(|name| total(&section, name)).sum();
        prop_assert!(
            (area - finished - unfinished - preempted).abs() < 1e-9,
            "{} {queue}queue: an area of {area}, against waits of {finished} + {unfinished} + {preempted}",
            section.name
        );
    }
    Ok(())
}

/// Shutdown unwinds each suspended process once and runs nothing else.
fn check_shutdown(mut run: Run) -> TestCaseResult {
    let (now, steps) = (run.sim.now(), run.sim.steps());
    let last = run.shut_down();
    prop_assert_eq!((run.sim.now(), run.sim.steps(), run.sim.process_count()), (now, steps, 0));
    let is_last_words = |pair: &[crate::history::Event]| {
        pair[0].outcome == Outcome::Unwound && pair[0].process == pair[1].process
    };
    for (index, event) in last.events.iter().enumerate() {
        let is_destructor =
            event.outcome == Outcome::Unwound || (index > 0 && is_last_words(&last.events[index - 1..]));
        prop_assert!(is_destructor, "{event:?} during shutdown");
    }
    let ledger = run.model.ledger.clone();
    prop_assert!(
        ledger.borrow().drops.iter().all(|&drops| drops == 1),
        "destructors ran {:?} times",
        ledger.borrow().drops
    );
    drop(run);
    prop_assert!(ledger.borrow().items.iter().all(|item| item.drops == 1), "an item outlived its simulation");
    Ok(())
}

//! The rules of time and waiting as a plain interpreter: no coroutines, sorted lists and full scans.
//!
//! The rules leave open in which order one change wakes the waiters of several objects. Here, as in
//! the library, objects are looked at in the order in which they changed.

mod calls;
mod capacity;
mod objects;
mod reservations;
mod resources;
mod view;
mod waits;

use std::collections::VecDeque;

use crate::{
    history::{Event, History, Outcome, Value},
    program::{Call, Op, Program, Script, Start, Time, Want},
};
use objects::{Letter, Store};
use resources::{Holding, Job, Resource};
use waits::{Object, Place, Verdict, Waiting};

/// Runs a program one step at a time.
pub fn run(program: &Program) -> History {
    let mut machine = Machine::new(program);
    for (time, call) in &program.outside {
        if machine.run_until(*time) {
            machine.perform(call);
        }
    }
    machine.run_until(program.horizon);
    let view = machine.view();
    machine.history.views.push(view);
    machine.history
}

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Run(usize),
    /// A wait's own time has come: the end of its delay or work, or its deadline.
    Expiry(usize),
    WakeUp(usize),
    Action(usize),
    /// The changes of all rosters at one instant.
    Rosters,
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Script(&'a Script),
    Breakdowns(usize),
}

struct Process<'a> {
    role: Role<'a>,
    next_op: usize,
    made_in_step: u64,
    is_new: bool,
    started: bool,
    killed: bool,
    ended: bool,
    wait: Option<Waiting>,
    job: Option<Job>,
}

#[derive(Clone, Copy)]
struct Action<'a> {
    call: &'a Call,
    period: Time,
    repeats: u32,
    /// Whether it was scheduled as a repeating action, and has not ended.
    repeating: bool,
}

/// Why a process gives up control.
enum Break {
    Suspended,
    Ended,
    Failed,
}

#[derive(Default)]
struct Machine<'a> {
    scripts: &'a [Script],
    now: Time,
    steps: u64,
    calendar: Vec<(Time, Entry)>,
    processes: Vec<Process<'a>>,
    current: Option<usize>,
    /// The processes that are being woken or ended, and so are about to run or release.
    in_transition: Vec<usize>,
    killed: VecDeque<usize>,
    actions: Vec<Action<'a>>,
    /// Every place in every queue.
    places: Vec<Place>,
    changed: VecDeque<Object>,
    arrivals: i64,
    resources: [Resource; 2],
    /// In the order in which they were taken.
    holdings: Vec<Holding>,
    stores: [Store; 2],
    letters: Vec<Letter>,
    items_made: u32,
    tank: u32,
    tank_capacity: u32,
    permits: u32,
    latch: Option<u32>,
    shared: u32,
    quit: bool,
    history: History,
}

impl<'a> Machine<'a> {
    fn new(program: &'a Program) -> Self {
        let setup = &program.setup;
        let mut machine = Self {
            scripts: &program.scripts,
            resources: setup.resources.clone().map(Resource::new),
            stores: setup.store_capacities.map(Store::new),
            tank: setup.tank_level,
            tank_capacity: setup.tank_capacity,
            permits: setup.permits,
            ..Self::default()
        };
        machine.follow_rosters();
        program.scripts.iter().for_each(|script| machine.make(Role::Script(script)));
        for resource in (0..2).filter(|&resource| setup.resources[resource].failures.is_some()) {
            machine.make(Role::Breakdowns(resource));
        }
        machine
    }

    fn make(&mut self, role: Role<'a>) {
        let is_new = matches!(role, Role::Script(script) if script.start == Start::Idle);
        if !is_new {
            self.enter(self.now, Entry::Run(self.processes.len()));
        }
        self.processes.push(Process {
            role,
            next_op: 0,
            made_in_step: self.steps,
            is_new,
            started: false,
            killed: false,
            ended: false,
            wait: None,
            job: None,
        });
    }

    fn enter(&mut self, time: Time, entry: Entry) {
        let behind = self.calendar.iter().take_while(|&&(due, _)| due <= time).count();
        self.calendar.insert(behind, (time, entry));
    }

    fn withdraw(&mut self, entry: Entry) {
        self.calendar.retain(|&(_, other)| other != entry);
    }

    fn due(&self, entry: Entry) -> Option<Time> {
        self.calendar.iter().find(|&&(_, other)| other == entry).map(|&(time, _)| time)
    }

    fn arrival(&mut self) -> i64 {
        self.arrivals += 1;
        self.arrivals
    }

    fn log(&mut self, outcome: Outcome) {
        self.history.events.push(Event { time: self.now, step: self.steps, process: self.current, outcome });
    }

    /// Says whether the run goes on.
    fn run_until(&mut self, end: Time) -> bool {
        self.unwind_killed();
        self.settle_resources();
        while !self.quit && self.calendar.first().is_some_and(|&(time, _)| time < end) {
            let (time, entry) = self.calendar.remove(0);
            self.now = time;
            if matches!(entry, Entry::WakeUp(process) if !self.accept_wake_up(process)) {
                continue;
            }
            self.steps += 1;
            match entry {
                Entry::Run(process) | Entry::WakeUp(process) => self.resume(process),
                Entry::Expiry(process) => {
                    self.expire(process);
                    self.resume(process);
                }
                Entry::Rosters => self.follow_rosters(),
                Entry::Action(action) => self.run_action(action),
            }
            self.unwind_killed();
            self.settle_resources();
            let view = self.view();
            self.history.views.push(view);
        }
        if !self.quit {
            self.now = end;
        }
        !self.quit
    }

    fn run_action(&mut self, number: usize) {
        let Action { call, period, repeats, .. } = self.actions[number];
        let failed = matches!(call, Call::Panic);
        if failed {
            self.history.failures.push((self.now, None));
        } else {
            self.perform(call);
        }
        self.actions[number].repeating &= repeats > 0 && !failed;
        if self.actions[number].repeating {
            self.actions[number].repeats -= 1;
            self.enter(self.now + period, Entry::Action(number));
        }
    }

    fn resume(&mut self, process: usize) {
        self.current = Some(process);
        (self.processes[process].started, self.processes[process].is_new) = (true, false);
        let why = loop {
            let done = match self.processes[process].role {
                Role::Script(script) => match script.ops.get(self.processes[process].next_op) {
                    Some(op) => self.execute(process, op),
                    None => Err(Break::Ended),
                },
                Role::Breakdowns(resource) => self.break_down_or_repair(process, resource),
            };
            match done {
                Ok(()) => self.processes[process].next_op += 1,
                Err(why) => break why,
            }
        };
        match why {
            Break::Suspended => self.current = None,
            Break::Ended => self.end(process),
            Break::Failed => {
                self.history.failures.push((self.now, Some(process)));
                self.end(process);
            }
        }
    }

    /// Begins an operation, or goes on with the one that the process is suspended in.
    fn execute(&mut self, process: usize, op: &'a Op) -> Result<(), Break> {
        let outcome = match *op {
            Op::Call(Call::Panic) => return Err(Break::Failed),
            Op::Call(Call::Kill(victim)) if victim % self.processes.len() == process => {
                self.kill(process);
                return Err(Break::Suspended);
            }
            Op::Call(ref call) => Outcome::Call(self.call(call)),
            Op::Wait(ref wait) => self.wait_for(process, &wait.wants, wait.limits)?,
            Op::Plain(want) => match self.wait_for(process, &[want], Default::default())? {
                Outcome::Missed { .. } => return Err(Break::Failed),
                got => got,
            },
            Op::Attempt(want) => {
                let branch = self.branch(want);
                let verdict = self.attempt(process, branch);
                Outcome::Call(verdict.map(|gift| gift.value()))
            }
            Op::Serve { claim, work, limits } => self.serve(process, claim, work, limits)?,
            Op::Release(resource) => Outcome::Call(self.release(process, resource).then_some(Value::Nothing)),
            Op::ReleaseUnits(resource, units) if self.release_units(process, resource, units) => {
                Outcome::Call(Some(Value::Nothing))
            }
            Op::ReleaseUnits(..) => return Err(Break::Failed),
        };
        self.log(outcome);
        Ok(())
    }

    fn kill(&mut self, process: usize) {
        self.processes[process].killed = true;
        self.killed.push_back(process);
        for entry in [Entry::Run(process), Entry::WakeUp(process)] {
            self.withdraw(entry);
        }
        self.abandon_wait(process);
    }

    /// In the order in which they were killed.
    fn unwind_killed(&mut self) {
        while let Some(process) = self.killed.pop_front() {
            if !self.processes[process].ended {
                self.end(process);
            }
        }
    }

    /// Destructors run first, then units go back, and then those who join the process are woken.
    fn end(&mut self, process: usize) {
        if let Process { role: Role::Script(script), started: true, .. } = self.processes[process] {
            self.current = Some(process);
            self.log(Outcome::Unwound);
            script.last_words.iter().for_each(|call| self.perform(call));
        }
        self.current = None;
        self.withdraw(Entry::WakeUp(process));
        self.in_transition.push(process);
        self.give_up_units(process);
        self.in_transition.pop();
        (self.processes[process].ended, self.processes[process].job) = (true, None);
        self.wake_joiners(process);
    }

    /// Whether an extra wake-up finds its process in a hold or a passivation, or not started.
    fn accept_wake_up(&mut self, process: usize) -> bool {
        let wait = self.processes[process].wait.as_ref();
        if wait.is_some_and(|wait| wait.queued.is_some() || matches!(wait.verdict, Some(Verdict::Missed(_))))
        {
            return false;
        }
        // The entry of a hold that is cut short stays, as another extra wake-up.
        let holding = wait.filter(|wait| wait.verdict.is_none() && wait.activation.is_none());
        let (mut own, hidden_end) = (Entry::Run(process), holding.filter(|wait| wait.times_out_first()));
        match hidden_end.and_then(|wait| wait.alarm) {
            Some((end, _)) => self.enter(end, own),
            None if holding.is_some() => own = Entry::Expiry(process),
            None => {}
        }
        for (_, entry) in self.calendar.iter_mut().filter(|(_, entry)| *entry == own) {
            *entry = Entry::WakeUp(process);
        }
        self.decide_by_activation(process);
        true
    }

    fn hold(&mut self, process: usize, delay: Time) -> Result<Outcome, Break> {
        self.wait_for(process, &[Want::Delay(delay)], Default::default())
    }
}

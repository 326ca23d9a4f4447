//! Waits: beginning one, and the ways in which it gets its one winner.

use jsim::BlockedOn;

use super::{Break, Entry, Machine, objects::Gift};
use crate::{
    history::{Miss, Outcome, Value},
    program::{Claim, Limits, Priority, Time, Want},
};

/// A queue that a process can stand in, or two that are looked at together.
#[derive(Clone, Copy, PartialEq)]
pub enum Object {
    Semaphore,
    Resource(usize),
    Store(usize),
    Tank,
    /// The own box of a process, or the shared one.
    Box(Option<usize>),
    Signal {
        latch: bool,
    },
    Shared,
    End(usize),
}

/// One of the things that a wait is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Branch {
    /// With the item that it carries, if it is a put or a send.
    Want(Want, u32),
    Start(Claim),
    /// The end of work, or of the busy time until a failure, at this resource.
    Work(usize),
    /// The release of the units that a failure of this resource takes.
    Outage(usize),
    /// Its object has been removed, so that asking it again is a mistake.
    Gone,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub object: Object,
    pub process: usize,
    pub index: usize,
    pub branch: Branch,
    pub priority: Priority,
    pub order: i64,
    pub since: Time,
}

#[derive(Clone, Copy)]
pub enum Verdict {
    Won(usize, Gift),
    Missed(Miss),
}

#[derive(Default)]
pub struct Waiting {
    pub branches: Vec<Branch>,
    pub since: Time,
    pub deadline: Option<Time>,
    pub interruptible: bool,
    /// When which branch wins by the passing of time.
    pub alarm: Option<(Time, usize)>,
    /// The branch that an activation wins.
    pub activation: Option<usize>,
    /// The kind of its first queue, if it joined any.
    pub queued: Option<BlockedOn>,
    /// The objects that it waits at.
    pub objects: Vec<Object>,
    pub verdict: Option<Verdict>,
}

impl Waiting {
    pub fn times_out_first(&self) -> bool {
        self.deadline.is_some_and(|deadline| self.alarm.is_none_or(|(alarm, _)| deadline < alarm))
    }
}

impl Machine<'_> {
    pub fn branch(&mut self, want: Want) -> Branch {
        let item = if want.carries_item() { self.new_item() } else { 0 };
        Branch::Want(want.among(self.processes.len()), item)
    }

    pub fn wait_for(&mut self, process: usize, wants: &[Want], limits: Limits) -> Result<Outcome, Break> {
        let begins = self.processes[process].wait.is_none();
        let branches = wants.iter().filter(|_| begins).map(|&want| self.branch(want)).collect();
        self.wait_on(process, branches, limits)
    }

    /// Begins a wait or, if the process is in one, reads its verdict.
    pub fn wait_on(
        &mut self,
        process: usize,
        branches: Vec<Branch>,
        limits: Limits,
    ) -> Result<Outcome, Break> {
        let (now, interruptible) = (self.now, limits.interruptible);
        let fresh =
            Waiting { branches, since: now, deadline: limits.end(now), interruptible, ..Waiting::default() };
        let wait = self.processes[process].wait.take().unwrap_or(fresh);
        let waited = now - wait.since;
        match wait.verdict {
            Some(Verdict::Missed(why)) => {
                let remaining = wait.alarm.map(|(end, _)| end.saturating_sub(now));
                return Ok(Outcome::Missed { why, waited, remaining });
            }
            Some(Verdict::Won(branch, gift)) if self.still_holds(wait.branches[branch]) => {
                return Ok(Outcome::Got { branch, value: gift.value(), waited });
            }
            _ => {}
        }
        for (branch, &wanted) in wait.branches.iter().enumerate() {
            if wanted == Branch::Gone {
                return Err(Break::Failed);
            }
            if let Some(gift) = self.attempt(process, wanted) {
                return Ok(Outcome::Got { branch, value: gift.value(), waited });
            }
        }
        let (deadline, branches) = (wait.deadline.map(|deadline| deadline.max(now)), wait.branches);
        let mut wait = Waiting { deadline, since: wait.since, interruptible, ..Waiting::default() };
        for (index, &branch) in branches.iter().enumerate() {
            self.enlist(process, &mut wait, index, branch);
        }
        if wait.queued.is_none() && wait.alarm.is_none() && wait.activation.is_none() {
            return Ok(Outcome::Missed { why: Miss::Balked, waited, remaining: None });
        }
        self.processes[process].wait = Some(Waiting { branches, ..wait });
        self.arm(process);
        Err(Break::Suspended)
    }

    /// Another process may have undone a condition since it was granted.
    fn still_holds(&self, branch: Branch) -> bool {
        !matches!(branch, Branch::Want(Want::AtLeast(least), _) if self.shared < least)
    }

    fn enlist(&mut self, process: usize, wait: &mut Waiting, index: usize, branch: Branch) {
        let want = match branch {
            Branch::Want(want, _) => want,
            Branch::Start(claim) => Want::Claim(claim),
            Branch::Gone => unreachable!("its attempt has failed the process"),
            Branch::Outage(resource) => {
                wait.queued = Some(BlockedOn::Other);
                wait.objects.push(Object::Resource(resource));
                return;
            }
            Branch::Work(resource) => {
                wait.queued = Some(if self.processes[process].job.is_some() {
                    BlockedOn::Service
                } else {
                    BlockedOn::Other
                });
                wait.objects.push(Object::Resource(resource));
                wait.alarm = self.end_of_work(process, resource).map(|end| (end, 0));
                return;
            }
        };
        let at_resource = |claim: Claim| (Object::Resource(claim.resource), claim.priority);
        let (kind, queues) = match want {
            Want::Delay(delay) => {
                let alarm = ((wait.since + delay).max(self.now), index);
                wait.alarm = wait.alarm.into_iter().chain([alarm]).min();
                return;
            }
            Want::Activation => {
                wait.activation = Some(index);
                return;
            }
            Want::Claim(claim) if self.is_full(claim.resource) => return,
            Want::Joint(_) if self.is_full(0) || self.is_full(1) => return,
            Want::Claim(claim) => (BlockedOn::Resource, vec![at_resource(claim)]),
            Want::Joint(claims) => (BlockedOn::Resource, claims.map(at_resource).into()),
            Want::Permit(priority) => (BlockedOn::Semaphore, vec![(Object::Semaphore, priority)]),
            Want::Take { store, priority, .. } => (BlockedOn::Get, vec![(Object::Store(store), priority)]),
            Want::Offer { store, priority } => (BlockedOn::Put, vec![(Object::Store(store), priority)]),
            Want::Transfer(transfer) => (
                if transfer.fills { BlockedOn::Put } else { BlockedOn::Get },
                vec![(Object::Tank, transfer.priority)],
            ),
            Want::Receive { own_box, .. } => {
                (BlockedOn::Receive, vec![(Object::Box(own_box.then_some(process)), 0)])
            }
            Want::Post(envelope) => (BlockedOn::Send, vec![(Object::Box(envelope.owner()), 0)]),
            Want::Firing { latch } => (BlockedOn::Signal, vec![(Object::Signal { latch }, 0)]),
            Want::AtLeast(_) => (BlockedOn::Condition, vec![(Object::Shared, 0)]),
            Want::BothEnded(one, other) if self.processes[one].ended => {
                (BlockedOn::Join, vec![(Object::End(other), 0)])
            }
            Want::Ended(one) | Want::BothEnded(one, _) => (BlockedOn::Join, vec![(Object::End(one), 0)]),
        };
        wait.queued.get_or_insert(kind);
        for (object, priority) in queues {
            let order = self.order_of_newcomer(object);
            self.places.push(Place { object, process, index, branch, priority, order, since: self.now });
            wait.objects.push(object);
        }
    }

    /// The wait of a process, while it has no winner.
    pub fn pending(&mut self, process: usize) -> Option<&mut Waiting> {
        self.processes[process].wait.as_mut().filter(|wait| wait.verdict.is_none())
    }

    /// A pending wait has one entry, for whichever of its times comes first.
    pub fn arm(&mut self, process: usize) {
        self.withdraw(Entry::Expiry(process));
        let times = self.pending(process).map(|wait| [wait.deadline, wait.alarm.map(|(time, _)| time)]);
        if let Some(time) = times.into_iter().flatten().flatten().min() {
            self.enter(time, Entry::Expiry(process));
        }
    }

    /// Those who wait at an object, by priority and then by order.
    pub fn line(&self, object: Object) -> Vec<Place> {
        let mut line: Vec<_> = self.places.iter().filter(|place| place.object == object).copied().collect();
        line.sort_by_key(|place| (-place.priority, place.order));
        line
    }

    pub fn is_queued(&self, place: Place) -> bool {
        self.places.contains(&place)
    }

    /// Gives a pending wait its winner, and withdraws it from everywhere.
    fn decide(&mut self, process: usize, verdict: Verdict) {
        let Some(wait) = self.pending(process) else { return };
        wait.verdict = Some(verdict);
        let (objects, works) = (wait.objects.clone(), matches!(wait.branches[0], Branch::Work(_)));
        self.withdraw(Entry::Expiry(process));
        self.places.retain(|place| place.process != process);
        if works {
            self.stop_work(process);
        }
        self.changed.extend(objects);
    }

    pub fn grant(&mut self, place: Place, gift: Gift) {
        let before = self.changed.len();
        self.decide(place.process, Verdict::Won(place.index, gift));
        if self.changed.len() == before + 1 {
            // Its only queue is the one that is being served.
            self.changed.pop_back();
        }
        self.enter(self.now, Entry::Run(place.process));
    }

    pub fn turn_away(&mut self, process: usize, why: Miss) {
        self.decide(process, Verdict::Missed(why));
        self.enter(self.now, Entry::Run(process));
    }

    pub fn expire(&mut self, process: usize) {
        let wait = self.pending(process).expect("only a pending wait has an expiry");
        let verdict = match wait.alarm {
            Some((_, branch)) if !wait.times_out_first() => Verdict::Won(branch, Gift::Plain(Value::Nothing)),
            _ => Verdict::Missed(Miss::TimedOut),
        };
        self.wake(process, verdict);
    }

    /// Decides the wait of a process that the caller then runs or schedules.
    fn wake(&mut self, process: usize, verdict: Verdict) {
        self.decide(process, verdict);
        self.in_transition.push(process);
        self.look_again();
        self.in_transition.pop();
    }

    pub fn decide_by_activation(&mut self, process: usize) {
        if let Some(wait) = self.pending(process) {
            let branch = wait.activation.or(wait.alarm.map(|(_, branch)| branch)).expect("it sleeps");
            self.wake(process, Verdict::Won(branch, Gift::Plain(Value::Nothing)));
        }
    }

    /// What a killed process was granted but has not picked up goes back.
    pub fn abandon_wait(&mut self, process: usize) {
        self.decide(process, Verdict::Missed(Miss::Removed));
        if let Some(Waiting { verdict: Some(Verdict::Won(_, gift)), .. }) =
            self.processes[process].wait.take()
        {
            self.give_back(gift);
        }
        self.look_again();
    }

    /// Serves whoever can be served at `object`, and then at each object that this changes.
    pub fn settle(&mut self, object: Object) {
        self.changed.push_front(object);
        self.look_again();
    }

    pub fn look_again(&mut self) {
        while let Some(object) = self.changed.pop_front() {
            while self.serve_one(object) {}
        }
    }
}

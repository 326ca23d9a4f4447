//! Case 14: every operation, in every state of a process, is a transition or an immediate refusal.

use jsim::{
    BlockedOn, Error,
    ProcessState::{Active, Blocked, New, Passive, Scheduled, Terminated},
    Result,
    prelude::*,
};

const NOW: f64 = 1.0;
const LATER: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Activate,
    ActivateNow,
    ActivateInThePast,
    Cancel,
    Interrupt,
    Kill,
    AddWakeUp,
    SetPriority,
    RemoveWaiter,
    Send,
}
use Operation::*;

const OPERATIONS: [Operation; 10] = [
    Activate,
    ActivateNow,
    ActivateInThePast,
    Cancel,
    Interrupt,
    Kill,
    AddWakeUp,
    SetPriority,
    RemoveWaiter,
    Send,
];

/// Every situation that a process can be in. Each that is a wait also has an interruptible variant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Situation {
    Created,
    NeverActivated,
    NotStarted,
    Running,
    Ended,
    JustKilled,
    Passivated,
    PassivatedWithTimeout,
    Holding,
    JustGranted,
    JustGrantedService,
    JustInterrupted,
    AtSemaphore,
    Sending,
    Receiving,
    Acquiring,
    AcquiringWithTimeout,
    QueuedForService,
    InService,
    Evicted,
    Putting,
    Getting,
    Joining,
    AtSignal,
    AtCondition,
}
use Situation::*;

const SITUATIONS: [(Situation, ProcessState); 25] = [
    (Created, New),
    (NeverActivated, Passive),
    (NotStarted, Scheduled),
    (Running, Active),
    (Ended, Terminated),
    (JustKilled, Terminated),
    (Passivated, Passive),
    (PassivatedWithTimeout, Passive),
    (Holding, Scheduled),
    (JustGranted, Scheduled),
    (JustGrantedService, Scheduled),
    (JustInterrupted, Scheduled),
    (AtSemaphore, Blocked(BlockedOn::Semaphore)),
    (Sending, Blocked(BlockedOn::Send)),
    (Receiving, Blocked(BlockedOn::Receive)),
    (Acquiring, Blocked(BlockedOn::Resource)),
    (AcquiringWithTimeout, Blocked(BlockedOn::Resource)),
    (QueuedForService, Blocked(BlockedOn::Resource)),
    (InService, Blocked(BlockedOn::Service)),
    (Evicted, Blocked(BlockedOn::Service)),
    (Putting, Blocked(BlockedOn::Put)),
    (Getting, Blocked(BlockedOn::Get)),
    (Joining, Blocked(BlockedOn::Join)),
    (AtSignal, Blocked(BlockedOn::Signal)),
    (AtCondition, Blocked(BlockedOn::Condition)),
];

#[derive(Debug, PartialEq)]
enum Outcome {
    Becomes(ProcessState),
    WrongState,
    InvalidParameter,
}

#[derive(Clone, Copy, Debug)]
struct Cell {
    situation: Situation,
    state: ProcessState,
    interruptible: bool,
    operation: Operation,
}

impl Cell {
    fn expected(self) -> Outcome {
        let Self { situation, state, .. } = self;
        let idle = matches!(state, New | Passive);
        let queued = matches!(situation, Acquiring | AcquiringWithTimeout | QueuedForService | Evicted);
        let waits =
            matches!(state, Blocked(_)) || matches!(situation, Passivated | PassivatedWithTimeout | Holding);
        Outcome::Becomes(match self.operation {
            Activate | ActivateNow | AddWakeUp if idle => Scheduled,
            ActivateInThePast if idle => return Outcome::InvalidParameter,
            Cancel if state == Scheduled && situation != JustGrantedService => Passive,
            Interrupt if (waits || situation == JustGrantedService) && self.interruptible => Scheduled,
            Kill if state != Terminated => Terminated,
            AddWakeUp if state != Terminated => state,
            SetPriority if queued => state,
            RemoveWaiter if queued => Scheduled,
            Send if situation == Receiving => Scheduled,
            Send => state,
            _ => return Outcome::WrongState,
        })
    }

    fn check(self, world: &World, process: ProcessId, desk: Resource) {
        let snapshot = || {
            let waiting: Vec<_> = world.waiting().iter().map(ToString::to_string).collect();
            (world.state(process), world.schedule_time(process), world.calendar_len(), waiting)
        };
        let before = snapshot();
        assert_eq!((before.0, before.1.is_some()), (self.state, self.state == Scheduled), "{self:?}");
        let result = match self.operation {
            Activate => world.activate(process, LATER),
            ActivateNow => world.activate_now(process),
            ActivateInThePast => world.activate(process, NOW / 2.0),
            Cancel => world.cancel(process),
            Interrupt => world.interrupt(process, ()),
            Kill => world.kill(process),
            AddWakeUp => world.add_wake_up(process, LATER),
            SetPriority => desk.set_priority(world, process, 1),
            RemoveWaiter => desk.remove_waiter(world, process),
            Send => process.message(()).try_send(world),
        };
        let outcome = match result {
            Ok(()) => Outcome::Becomes(world.state(process)),
            Err(Error::WrongState { .. }) => Outcome::WrongState,
            Err(Error::InvalidParameter { .. }) => Outcome::InvalidParameter,
            Err(other) => panic!("{self:?}: {other}"),
        };
        assert_eq!(outcome, self.expected(), "{self:?}");
        match outcome {
            Outcome::Becomes(state) => {
                assert_eq!(world.schedule_time(process).is_some(), state == Scheduled, "{self:?}")
            }
            _ => assert_eq!(snapshot(), before, "a refusal changes nothing: {self:?}"),
        }
    }

    fn wait(self, p: &mut Process, request: impl Request, timeout: f64) {
        let wait = request.timeout(timeout);
        let _outcome = if self.interruptible { wait.interruptible().wait(p) } else { wait.wait(p) };
    }

    fn live(self, p: &mut Process, desk: Resource) {
        const NEVER: f64 = f64::INFINITY;
        match self.situation {
            Created | NeverActivated | NotStarted | Ended => {}
            Running => {
                p.hold(NOW);
                self.check(p, p.id(), desk);
            }
            Passivated if !self.interruptible => p.passivate(),
            Passivated => self.wait(p, activation(), NEVER),
            PassivatedWithTimeout => self.wait(p, activation(), 50.0),
            Holding if !self.interruptible => p.hold(50.0),
            Holding => self.wait(p, delay(50.0), NEVER),
            JustInterrupted => drop(delay(50.0).interruptible().wait(p)),
            Acquiring | JustGranted | JustKilled => self.wait(p, desk.request(), NEVER),
            AcquiringWithTimeout => self.wait(p, desk.request(), 50.0),
            QueuedForService | JustGrantedService | InService | Evicted => {
                let job = desk.job(50.0);
                let _outcome = if self.interruptible { job.interruptible().wait(p) } else { job.wait(p) };
            }
            AtSemaphore => self.wait(p, p.semaphore("semaphore", 0).permit(), NEVER),
            Sending => self.wait(p, p.mailbox("box").message(1), NEVER),
            Receiving => self.wait(p, p.next_message::<()>(), NEVER),
            Putting => self.wait(p, Store::builder("store").capacity(0).build(p).offer(1), NEVER),
            Getting => self.wait(p, p.store::<u8>("store").take(), NEVER),
            Joining => self.wait(p, p.create("idle", |_| {}).ended(), NEVER),
            AtSignal => self.wait(p, p.signal::<()>("signal").firing(), NEVER),
            AtCondition => self.wait(p, p.shared("flag", false).until(|&set| set), NEVER),
        }
    }

    fn run(self) -> Result<()> {
        let mut sim = Simulation::new(1);
        let open = matches!(self.situation, InService | Evicted);
        let desk =
            Resource::builder("desk", open.into()).evict_on_capacity_fall(Eviction::Resume).build(&sim);
        let mut process = sim.create("subject", move |p| self.live(p, desk));
        match self.situation {
            Created | NeverActivated => {}
            NotStarted => sim.activate(process, 50.0)?,
            _ => sim.activate_now(process)?,
        }
        sim.spawn("bystander", |_| {});
        sim.run_through(NOW)?;
        match self.situation {
            Created => process = sim.create("subject", |_| {}),
            JustKilled => sim.kill(process)?,
            JustGranted | JustGrantedService => desk.set_capacity(&sim, 1),
            JustInterrupted => sim.interrupt(process, ())?,
            Evicted => desk.set_capacity(&sim, 0),
            _ => {}
        }
        if self.situation != Running {
            self.check(&sim, process, desk);
        }

        // Whatever was done, the model goes on and can be cleared away.
        sim.run_until(100.0)?;
        sim.processes().into_iter().try_for_each(|process| sim.kill(process))?;
        sim.run()?;
        let left = (sim.process_count(), desk.busy(&sim), desk.queue_len(&sim), sim.now());
        assert_eq!(left, (0, 0, 0, 100.0), "{self:?}");
        Ok(())
    }
}

#[test]
fn case_14_every_operation_in_every_state_is_a_transition_or_a_refusal() {
    for (situation, state) in SITUATIONS {
        for interruptible in [false, true] {
            for operation in OPERATIONS {
                let cell = Cell { situation, state, interruptible, operation };
                cell.run().unwrap_or_else(|error| panic!("{cell:?}: {error}"));
            }
        }
    }
}

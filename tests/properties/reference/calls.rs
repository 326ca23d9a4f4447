//! The calls that do not block.

use jsim::ProcessState;

use super::{
    Action, Entry, Machine, Role,
    objects::Gift,
    waits::{Branch, Object, Verdict},
};
use crate::{
    history::{Miss, Outcome, Value},
    program::{Call, MOST_PROCESSES},
};

impl<'a> Machine<'a> {
    pub fn perform(&mut self, call: &'a Call) {
        let result = self.call(call);
        self.log(Outcome::Call(result));
    }

    /// A refused call gives `None`, and changes nothing.
    pub fn call(&mut self, call: &'a Call) -> Option<Value> {
        let (now, count) = (self.now, self.processes.len());
        match *call {
            Call::Activate(process, delay) => {
                let process = self
                    .in_state(process, |state| matches!(state, ProcessState::New | ProcessState::Passive))?;
                self.processes[process].is_new = false;
                self.decide_by_activation(process);
                self.enter(now + delay, Entry::Run(process));
            }
            Call::Cancel(process) => {
                self.cancel(self.in_state(process, |state| state == ProcessState::Scheduled)?)?
            }
            Call::AddWakeUp(process, delay) => self.enter(now + delay, Entry::WakeUp(self.alive(process)?)),
            Call::Interrupt(process) => self.interrupt(process % count)?,
            Call::Kill(process) => self.kill(self.alive(process)?),
            Call::Spawn(_) if count >= MOST_PROCESSES => return None,
            Call::Spawn(script) => self.make(Role::Script(&self.scripts[script % self.scripts.len()])),
            Call::Schedule { delay, period, repeats, ref call } => {
                self.enter(now + delay, Entry::Action(self.actions.len()));
                self.actions.push(Action { call, period, repeats, repeating: repeats > 0 });
            }
            Call::CancelAction(action) => {
                let action = action.checked_rem(self.actions.len())?;
                if !std::mem::take(&mut self.actions[action].repeating) {
                    self.due(Entry::Action(action))?;
                }
                self.withdraw(Entry::Action(action));
            }
            Call::MoveAction(action, delay) => {
                let entry = Entry::Action(action.checked_rem(self.actions.len())?);
                self.due(entry)?;
                self.withdraw(entry);
                self.enter(now + delay, entry);
            }
            Call::SetCapacity(resource, capacity) => self.set_capacity(resource, capacity),
            Call::SetPriority(resource, process, priority) => {
                let place = self.place_at(resource, process % count)?;
                self.places[place].priority = priority;
                self.settle(Object::Resource(resource));
            }
            Call::RemoveWaiter(resource, process) => {
                self.place_at(resource, process % count)?;
                self.turn_away(process % count, Miss::Removed);
                self.look_again();
            }
            Call::Signal => {
                self.permits += 1;
                self.settle(Object::Semaphore);
            }
            Call::TryWait => return self.take_permit().map(Gift::value),
            Call::TryPut(store) => {
                let item = self.new_item();
                self.put(store, item, 0).then_some(())?;
            }
            Call::TryGet(store, parity) => return self.get(store, parity).map(Gift::value),
            Call::SetRoom(store, capacity) => {
                self.stores[store].capacity = capacity;
                self.settle(Object::Store(store));
            }
            Call::Renew(store) => self.renew(store),
            Call::TryTransfer(transfer) => return self.transfer_at_once(transfer).map(Gift::value),
            Call::Send(envelope) => {
                let item = self.new_item();
                self.send(item, envelope.among(count));
            }
            Call::Fire { latch, value } => return Some(Value::Number(self.fire(latch, value) as u32)),
            Call::ResetLatch => self.latch = None,
            Call::SetShared(value) => {
                self.shared = value;
                self.settle(Object::Shared);
            }
            Call::Stop => {}
            Call::Quit => self.quit = true,
            Call::Panic => unreachable!("its process or action has failed"),
        }
        Some(Value::Nothing)
    }

    fn in_state(&self, pick: usize, allows: impl Fn(ProcessState) -> bool) -> Option<usize> {
        Some(pick % self.processes.len()).filter(|&process| allows(self.state(process).0))
    }

    fn alive(&self, pick: usize) -> Option<usize> {
        self.in_state(pick, |state| state != ProcessState::Terminated)
    }

    fn place_at(&mut self, resource: usize, process: usize) -> Option<usize> {
        self.pending(process)?;
        self.places
            .iter()
            .position(|place| (place.object, place.process) == (Object::Resource(resource), process))
    }

    /// A job that has been granted its start accepts one interrupt too, and hears of it when it runs.
    fn interrupt(&mut self, number: usize) -> Option<()> {
        let (why, process) = (Miss::InterruptedBy(self.current), &mut self.processes[number]);
        let wait = process.wait.as_ref().filter(|wait| wait.interruptible)?;
        match (wait.verdict, wait.branches[0]) {
            (None, _) => self.turn_away(number, why),
            (Some(Verdict::Won(..)), Branch::Start(_)) => {
                process.job.as_mut().filter(|job| job.interrupt.is_none())?.interrupt = Some(why)
            }
            _ => return None,
        }
        self.look_again();
        Some(())
    }

    /// A cancelled hold becomes a passivation. Its timeout still stands.
    fn cancel(&mut self, process: usize) -> Option<()> {
        let wait = self.processes[process].wait.as_ref();
        if wait.is_some_and(|wait| matches!(wait.branches[0], Branch::Start(_) | Branch::Work(_))) {
            return None;
        }
        self.processes[process].is_new = false;
        self.withdraw(Entry::Run(process));
        self.withdraw(Entry::WakeUp(process));
        if let Some(wait) = self.pending(process)
            && let Some((_, branch)) = wait.alarm.take()
        {
            wait.activation.get_or_insert(branch);
            self.arm(process);
        }
        Some(())
    }
}

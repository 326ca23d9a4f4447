//! The calls that do not block.

use std::{panic, rc::Rc};

use jsim::prelude::*;

use super::{
    Model,
    ledger::{Home, Keepsake, Token},
    requests::amount,
    store,
};
use crate::{
    history::{Outcome, Value},
    program::{Call, MOST_PROCESSES, Time, Want, passes},
};

/// The text of the panics that programs ask for.
pub const PLANNED: &str = "a planned panic";

impl Model {
    pub fn perform(self: &Rc<Self>, world: &World, call: &Call) {
        let result = self.call(world, call);
        self.log(world, Outcome::Call(result));
    }

    pub fn call(self: &Rc<Self>, world: &World, call: &Call) -> Option<Value> {
        let after = |delay: Time| world.now() + f64::from(delay);
        let (processes, item) = (self.processes.borrow().len(), self.ledger.borrow().items.len());
        let book = |want, value| self.ledger.borrow_mut().book(None, want, item, value);
        match *call {
            Call::Activate(process, delay) => world.activate(self.process(process), after(delay)).ok()?,
            Call::Cancel(process) => world.cancel(self.process(process)).ok()?,
            Call::AddWakeUp(process, delay) => world.add_wake_up(self.process(process), after(delay)).ok()?,
            Call::Interrupt(process) => world.interrupt(self.process(process), ()).ok()?,
            Call::Kill(process) => world.kill(self.process(process)).ok()?,
            Call::Spawn(_) if processes >= MOST_PROCESSES => return None,
            Call::Spawn(script) => self.make(world, script % self.program.scripts.len()),
            Call::Schedule { delay, period, repeats, ref call } => {
                self.schedule(world, after(delay), period, repeats, call)
            }
            Call::CancelAction(action) => self.action(action)?.cancel(world).ok()?,
            Call::MoveAction(action, delay) => self.action(action)?.move_to(world, after(delay)).ok()?,
            Call::SetCapacity(resource, capacity) => {
                self.ledger.borrow_mut().has_set_capacity = true;
                self.resources[resource].set_capacity(world, capacity);
            }
            Call::SetPriority(resource, process, priority) => {
                self.resources[resource].set_priority(world, self.process(process), priority).ok()?;
            }
            Call::RemoveWaiter(resource, process) => {
                self.resources[resource].remove_waiter(world, self.process(process)).ok()?;
            }
            Call::Signal => {
                self.ledger.borrow_mut().permits += 1;
                self.semaphore.signal(world);
            }
            Call::TryWait => self.semaphore.try_wait(world).then(|| book(Want::Permit(0), Value::Nothing))?,
            Call::TryPut(store) => {
                self.store(store).try_put(world, self.item(store)).ok()?;
                book(Want::Offer { store, priority: 0 }, Value::Nothing);
            }
            Call::TryGet(store, None) => return self.store(store).try_get(world).map(Token::receive),
            Call::TryGet(store, parity) => {
                return self
                    .store(store)
                    .try_get_where(world, |item| passes(item.number, parity))
                    .map(Token::receive);
            }
            Call::SetRoom(store, capacity) => self.store(store).set_capacity(world, capacity),
            Call::Renew(index) => {
                for item in
                    self.ledger.borrow_mut().items.iter_mut().filter(|item| item.home == Home::Store(index))
                {
                    item.home = Home::Gone;
                }
                world.remove(self.store(index)).ok()?;
                self.stores[index].set(store(world, self.program.setup.store_capacities[index]));
            }
            Call::TryTransfer(transfer) => {
                let moved = self.transfer(transfer).try_now(world).map(amount);
                return moved.inspect(|&moved| book(Want::Transfer(transfer), moved));
            }
            Call::Send(envelope) => {
                self.post(world, envelope.among(processes)).send(world);
                book(Want::Post(envelope), Value::Nothing);
            }
            Call::Fire { latch, value } => {
                return Some(Value::Number(self.signals[usize::from(latch)].fire(world, value) as u32));
            }
            Call::ResetLatch => self.signals[1].reset(world),
            Call::SetShared(value) => self.shared.set(world, value),
            Call::Stop => world.stop(),
            Call::Quit => {
                self.quit.set(true);
                world.stop();
            }
            // Unlike `panic!`, this prints nothing.
            Call::Panic => panic::resume_unwind(Box::new(PLANNED)),
        }
        Some(Value::Nothing)
    }

    fn action(&self, pick: usize) -> Option<Action> {
        let actions = self.actions.borrow();
        Some(actions[pick.checked_rem(actions.len())?])
    }

    fn schedule(self: &Rc<Self>, world: &World, time: f64, period: Time, mut repeats: u32, call: &Call) {
        let (model, call, keepsake) = (self.clone(), call.clone(), Keepsake::new(&self.ledger));
        let perform = move |world: &World| {
            let _captured = &keepsake;
            model.perform(world, &call);
        };
        let action = match repeats {
            0 => world.schedule_at(time, perform),
            _ => world.schedule_repeating(time, move |world| {
                perform(world);
                repeats = repeats.checked_sub(1)?;
                Some(world.now() + f64::from(period))
            }),
        };
        self.actions.borrow_mut().push(action);
    }
}

//! Runs a program on the library, through its public API.

mod calls;
pub mod driver;
pub mod ledger;
mod requests;
mod scripts;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use jsim::prelude::*;

use crate::{
    history::{Event, History, Outcome, ResourceView, StoreView, View},
    program::{Failures, Program, ResourceSetup, Time},
};
use ledger::{Ledger, Token};

/// The objects of a program, and what its processes have noted.
pub struct Model {
    pub program: Program,
    pub resources: [Resource; 2],
    stores: [Cell<Store<Token>>; 2],
    pub tank: Container,
    pub semaphore: Semaphore,
    pub mailbox: Mailbox<Token>,
    /// The repeating signal, and the latch.
    pub signals: [Signal<u32>; 2],
    pub shared: Shared<u32>,
    pub processes: RefCell<Vec<ProcessId>>,
    actions: RefCell<Vec<Action>>,
    pub ledger: Rc<RefCell<Ledger>>,
    history: RefCell<History>,
    quit: Cell<bool>,
}

/// Times and amounts are whole numbers throughout.
#[track_caller]
pub fn whole(number: f64) -> Time {
    assert_eq!(number, f64::from(number as Time));
    number as Time
}

pub fn number(process: ProcessId) -> usize {
    process.number() as usize
}

impl Model {
    fn new(world: &World, program: &Program) -> Rc<Self> {
        let setup = &program.setup;
        let model = Rc::new(Self {
            program: program.clone(),
            resources: setup.resources.each_ref().map(|setup| resource(world, setup)),
            stores: setup.store_capacities.map(|capacity| Cell::new(store(world, capacity))),
            tank: world.container("tank", setup.tank_capacity.into(), setup.tank_level.into()),
            semaphore: world.semaphore("semaphore", setup.permits.into()),
            mailbox: world.mailbox("mailbox"),
            signals: [world.signal("signal"), world.latch("latch")],
            shared: world.shared("shared", 0),
            processes: RefCell::default(),
            actions: RefCell::default(),
            ledger: Rc::default(),
            history: RefCell::default(),
            quit: Cell::new(false),
        });
        (0..program.scripts.len()).for_each(|script| model.make(world, script));
        for (resource, setup) in model.resources.iter().zip(&setup.resources) {
            let process = setup.failures.map(|failures| resource.add_breakdowns(world, breakdowns(failures)));
            model.processes.borrow_mut().extend(process);
        }
        model
    }

    pub fn process(&self, pick: usize) -> ProcessId {
        let processes = self.processes.borrow();
        processes[pick % processes.len()]
    }

    pub fn store(&self, index: usize) -> Store<Token> {
        self.stores[index].get()
    }

    fn log(&self, world: &World, outcome: Outcome) {
        let (time, process) = (whole(world.now()), world.current_process().map(number));
        self.history.borrow_mut().events.push(Event { time, step: world.steps(), process, outcome });
    }

    fn view(&self, world: &World) -> View {
        let state = |&process| (world.state(process), world.schedule_time(process).map(whole));
        View {
            time: whole(world.now()),
            step: world.steps(),
            processes: self.processes.borrow().iter().map(state).collect(),
            actions: self.actions.borrow().iter().map(|action| action.due(world).map(whole)).collect(),
            calendar: world.calendar_len(),
            resources: self.resources.map(|resource| view_resource(world, resource)),
            stores: [self.store(0), self.store(1)].map(|store| StoreView {
                items: store.inspect(world, |items| items.map(|item| item.number).collect()),
                getters: store.getters(world),
                putters: store.putters(world),
            }),
            tank: whole(self.tank.level(world)),
            permits: self.semaphore.counter(world) as u32,
            letters: self.mailbox.len(world),
        }
    }
}

fn view_resource(world: &World, resource: Resource) -> ResourceView {
    let holder =
        |held: jsim::Holder| (held.server.expect("servers are numbered"), number(held.process), held.units);
    let waiter = |queued: jsim::Queued| (number(queued.process), queued.priority as i8, whole(queued.since));
    ResourceView {
        free: resource.free(world),
        holders: resource.holders(world).into_iter().map(holder).collect(),
        queue: resource.queue(world).into_iter().map(waiter).collect(),
    }
}

fn resource(world: &World, setup: &ResourceSetup) -> Resource {
    let mut builder = Resource::builder("resource", setup.capacity).order(setup.order);
    if let Some(limit) = setup.queue_limit {
        builder = builder.queue_limit(limit);
    }
    if let Some(policy) = setup.by_priority {
        builder = builder.evict_by_priority(policy);
    }
    if let Some(policy) = setup.on_capacity_fall {
        builder = builder.evict_on_capacity_fall(policy);
    }
    if let Some((period, capacities)) = &setup.roster {
        let roster = Roster::periods(f64::from(*period), capacities.iter().copied());
        builder = builder.roster(roster.repeating_every(f64::from(*period) * capacities.len() as f64));
    }
    builder.build(world)
}

fn store(world: &World, capacity: usize) -> Store<Token> {
    Store::builder("store").capacity(capacity).build(world)
}

fn breakdowns(failures: Failures) -> Breakdowns {
    let uptime = Constant::new(failures.uptime.into());
    let breakdowns =
        if failures.by_busy_time { Breakdowns::after_busy_time(uptime) } else { Breakdowns::after(uptime) };
    let breakdowns = breakdowns.repair(Constant::new(failures.repair.into())).units(failures.units);
    match failures.policy {
        Some(policy) => breakdowns.eviction(policy),
        None => breakdowns.let_work_finish(),
    }
}

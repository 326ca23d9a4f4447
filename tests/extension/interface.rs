//! Timed work, scheduled changes and attachments, as a user's primitive uses them.

use std::cell::{Cell, RefCell};

use jsim::{BlockedOn, Enlist, Grant, Handle, Key, Leave, ObjectId, Primitive, WaitLine, Waiter, prelude::*};

const WORKING: u32 = u32::MAX;

/// One server whose service is one wait.
struct Server {
    line: RefCell<WaitLine<()>>,
    durations: Stream<f64>,
    is_busy: Cell<bool>,
}

impl Primitive for Server {
    fn kind(&self) -> &'static str {
        "server"
    }

    fn look(&self, world: &World) {
        let Some(head) = self.line.borrow().first().filter(|_| !self.is_busy.get()) else { return };
        let (waiter, ()) = self.line.borrow_mut().serve(world, head);
        self.is_busy.set(true);
        let duration = world.on_behalf_of(waiter.process(), |world| self.durations.sample(world));
        world.start_work(waiter, WORKING, world.now() + duration);
    }

    fn withdraw(&self, world: &World, ticket: u32, why: Leave) {
        if ticket == WORKING {
            self.is_busy.set(false)
        } else {
            self.line.borrow_mut().leave(world, ticket, why)
        }
    }
}

struct Service(Key<Server>);

impl Request for Service {
    type Output = ();
    type Rest = ();

    fn attempt(&mut self, _: &Process) -> Option<()> {
        None
    }

    fn enlist(&mut self, wait: &mut Enlist<'_>) {
        let world = wait.world();
        wait.join(self.0, BlockedOn::Other, |server, waiter| {
            Some(server.line.borrow_mut().join(world, waiter, 0.0, ()))
        });
        world.look_after_step(self.0.id());
    }

    fn collect(&mut self, _: &Process, _: Grant) -> Option<()> {
        Some(())
    }

    fn into_rest(self) {}
}

fn add_server(world: &World, durations: Stream<f64>) -> Key<Server> {
    world.add("server", |_| Server { line: WaitLine::new(world).into(), durations, is_busy: false.into() })
}

#[test]
fn a_service_in_one_wait_gives_the_stays_of_serve_in_fewer_steps() {
    let run = |is_one_wait: bool| {
        let mut sim = Simulation::new(1);
        let (durations, stay) = (sim.stream("service", Exponential::mean(0.9)), sim.tally("stay"));
        let (server, desk) = (add_server(&sim, durations), sim.resource("desk", 1));
        Source::gaps("customer", Exponential::mean(1.0)).limit(1000).start(&sim, move |p| {
            let is_served = match is_one_wait {
                true => Service(server).timeout(3.0).wait(p).is_ok(),
                false => desk.job(durations).timeout(3.0).wait(p).is_ok(),
            };
            is_served.then(|| stay.record_since(p, p.arrival_time().unwrap()));
        });
        sim.run().unwrap();
        (stay.summary(&sim).count(), stay.mean(&sim), sim.steps())
    };
    let ((count, mean, steps), (expected_count, expected_mean, serve_steps)) = (run(true), run(false));
    assert_eq!((count, mean), (expected_count, expected_mean));
    assert!(
        count < 950 && steps == 3000 && serve_steps > 3400,
        "{count} served, {steps} and {serve_steps} steps"
    );
}

#[test]
fn work_in_one_wait_can_be_interrupted_or_killed() {
    let mut sim = Simulation::new(1);
    let server = add_server(&sim, sim.stream("service", Constant::new(10.0)));
    let first = sim.spawn("first", move |p| {
        assert_eq!(Service(server).interruptible().wait(p).unwrap_err().remaining, Some(6.0))
    });
    let [second, _] = ["second", "third"].map(|name| sim.spawn(name, move |p| _ = Service(server).wait(p)));
    sim.run_until(4.0).unwrap();
    assert_eq!(sim.state(first), ProcessState::Blocked(BlockedOn::Service));
    sim.interrupt(first, ()).unwrap();
    sim.run_until(5.0).unwrap();
    sim.kill(second).unwrap();
    sim.run().unwrap();
    assert_eq!(sim.now(), 15.0);
}

#[test]
fn work_is_refused_in_the_past_or_within_a_first_of_several() {
    let mut sim = Simulation::new(1);
    let server = add_server(&sim, sim.stream("service", Constant::new(1.0)));
    sim.spawn("early", move |p| _ = p.perform_work(server, WORKING, f64::NAN, false));
    assert!(sim.run_until(1.0).unwrap_err().to_string().contains("the end of work must be now or later"));
    sim.spawn("undecided", move |p| _ = Service(server).or(delay(5.0)).wait(p));
    assert!(sim.run_until(2.0).unwrap_err().to_string().contains("must wait in exactly one queue"));
}

/// Counts its changes, which come every 10, and the ends of processes that it is attached to.
#[derive(Default)]
struct Probe(Cell<u32>);

impl Primitive for Probe {
    fn kind(&self) -> &'static str {
        "probe"
    }

    fn apply_change(&self, world: &World) -> Option<f64> {
        self.0.update(|count| count + 1);
        Some(world.now() + 10.0)
    }

    fn owner_ended(&self, _: &World, _: ProcessId, _: u32) {
        self.0.update(|count| count + 1);
    }
}

#[test]
fn a_scheduled_change_comes_first_at_its_instant_beside_a_roster() {
    let mut sim = Simulation::new(1);
    let (probe, desk) = (sim.add("probe", |_| Probe::default()), sim.resource("desk", 1));
    sim.spawn("witness", move |p| {
        p.hold(20.0);
        assert_eq!((p.object(probe).0.get(), desk.capacity(p)), (2, 3));
    });
    sim.step().unwrap();
    desk.follow(&sim, Roster::periods(20.0, [1, 3]));
    sim.schedule_change(probe, Some(5.0));
    sim.schedule_change(probe, Some(10.0));
    sim.run().unwrap();
    assert_eq!(sim.now(), 20.0);
}

#[test]
fn any_number_of_objects_can_be_attached_to_a_process() {
    let mut sim = Simulation::new(1);
    let probes = [(); 4].map(|()| sim.add("probe", |_| Probe::default()));
    sim.spawn("owner", move |p| {
        p.attach::<u8>(p.id(), probes[0].id());
        p.attach::<u16>(p.id(), probes[1].id());
        p.attach::<u32>(p.id(), probes[2].id());
        p.attach::<u32>(p.id(), probes[3].id());
        assert_eq!((p.attached::<u32>(p.id()), p.attached::<u64>(p.id())), (Some(probes[3].id()), None));
    });
    sim.run().unwrap();
    assert_eq!(probes.map(|probe| sim.object(probe).0.get()), [1, 1, 0, 1]);
}

#[test]
fn drawing_on_behalf_of_a_process_does_not_change_the_running_one() {
    let mut sim = Simulation::new(1);
    let other = sim.spawn("other", |p| p.hold(1.0));
    sim.spawn("drawer", move |p| assert_eq!(p.on_behalf_of(other, World::current_process), Some(p.id())));
    sim.run().unwrap();
}

#[test]
fn an_alarm_does_not_disturb_a_process_that_is_in_no_queue() {
    let mut sim = Simulation::new(1);
    let sleeper = sim.spawn("sleeper", |p| _ = delay(5.0).interruptible().wait(p));
    sim.run_until(1.0).unwrap();
    sim.set_alarm(Waiter::sole(sleeper), None);
    sim.run().unwrap();
    assert_eq!(sim.now(), 5.0);
}

/// Kills a process whenever it is asked for its id.
#[derive(Clone, Copy)]
struct KillingHandle<'a>(&'a World, ProcessId, Key<Server>);

impl Handle for KillingHandle<'_> {
    fn id(&self) -> ObjectId {
        _ = self.0.kill(self.1);
        self.2.id()
    }
}

#[test]
fn a_grant_is_refused_if_the_handle_kills_the_waiter() {
    use jsim::extension::{StatisticsContext, with_context};

    let mut sim = Simulation::new(1);
    let server = add_server(&sim, sim.stream("service", Constant::new(10.0)));
    let [_, queued] = ["served", "queued"].map(|name| sim.spawn(name, move |p| _ = Service(server).wait(p)));
    sim.spawn("granter", move |p| {
        let world: &World = p;
        let handle = KillingHandle(world, queued, server);
        with_context!(world => world.grant_ownership(Waiter::sole(queued), handle, 0, 0));
    });
    assert!(sim.run().unwrap_err().to_string().contains("something that it does not wait for"));
    sim.run().unwrap();
    assert_eq!((sim.now(), sim.object(server).is_busy.get()), (10.0, false));
}

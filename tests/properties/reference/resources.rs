//! Resources: units, joint claims, service and eviction.

use jsim::{Eviction, Order};

use super::{
    Break, Machine,
    capacity::Outage,
    objects::Gift,
    waits::{Branch, Object, Place},
};
use crate::{
    history::{Miss, Outcome, Value},
    program::{Claim, Limits, Priority, ResourceSetup, Time, Want},
};

#[derive(Default)]
pub struct Resource {
    pub setup: ResourceSetup,
    pub capacity: usize,
    /// When the roster next changes the capacity.
    pub next_change: Option<Time>,
    pub outage: Option<Outage>,
    /// The process that waits for the resource to have been busy, and its clock.
    pub wear: Option<(usize, Clock)>,
}

/// Time that runs down only while something goes on.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub left: Time,
    pub running_since: Option<Time>,
}

#[derive(Clone, Copy)]
pub struct Holding {
    pub resource: usize,
    pub process: usize,
    pub units: usize,
    pub server: usize,
    is_job: bool,
}

/// A call of `serve` that has had its first start.
#[derive(Clone, Copy)]
pub struct Job {
    pub claim: Claim,
    first_start: i64,
    /// Known once the process has run: its duration, its wait for the start, and the work left.
    work: Option<(Time, Time, Clock)>,
    server: usize,
    evictions: u32,
    preempted: Time,
    given_up: bool,
    /// An interrupt that came between its grant and its process's run.
    pub interrupt: Option<Miss>,
}

impl Clock {
    fn end(self) -> Option<Time> {
        self.running_since.map(|since| since + self.left)
    }

    fn run(&mut self, running: bool, now: Time) {
        self.left = self.end().map_or(self.left, |end| end - now);
        self.running_since = running.then_some(now);
    }
}

impl Resource {
    pub fn new(setup: ResourceSetup) -> Self {
        Self {
            capacity: setup.capacity,
            next_change: setup.roster.as_ref().map(|_| 0),
            setup,
            ..Self::default()
        }
    }
}

impl Place {
    pub fn joint(&self) -> Option<[Claim; 2]> {
        if let Branch::Want(Want::Joint(claims), _) = self.branch { Some(claims) } else { None }
    }
}

fn sum_units(victims: &[(Priority, Holding)]) -> usize {
    victims.iter().map(|(_, held)| held.units).sum()
}

impl Machine<'_> {
    pub fn busy(&self, resource: usize) -> usize {
        self.holdings.iter().filter(|held| held.resource == resource).map(|held| held.units).sum()
    }

    pub fn working(&self, resource: usize) -> usize {
        self.resources[resource].capacity.saturating_sub(self.resources[resource].count_down_units())
    }

    pub fn free(&self, resource: usize) -> usize {
        self.working(resource).saturating_sub(self.busy(resource))
    }

    pub fn is_full(&self, resource: usize) -> bool {
        let limit = self.resources[resource].setup.queue_limit;
        limit.is_some_and(|limit| self.line(Object::Resource(resource)).len() >= limit)
    }

    pub fn order_of_newcomer(&mut self, object: Object) -> i64 {
        let lifo = matches!(object, Object::Resource(resource) if self.resources[resource].setup.order == Order::Lifo);
        if lifo { -self.arrival() } else { self.arrival() }
    }

    /// What a place in the queue of a resource asks for.
    pub fn get_claim(&self, place: &Place) -> Claim {
        let claim = match place.branch {
            Branch::Want(Want::Joint(claims), _) => {
                claims[usize::from(place.object != Object::Resource(claims[0].resource))]
            }
            Branch::Want(Want::Claim(claim), _) | Branch::Start(claim) => claim,
            _ => self.processes[place.process].job.expect("it is evicted work").claim,
        };
        Claim { priority: place.priority, ..claim }
    }

    /// The claim with the reserved units added, if it is its turn.
    fn add_reserved_units(&self, process: usize, claim: Claim, order: i64) -> Option<Claim> {
        let reserved_units = self.count_reserved_units(claim.resource, process, claim.priority, order)?;
        Some(Claim { units: claim.units + reserved_units, ..claim })
    }

    fn fits_beside_reserved_units(&self, process: usize, claim: Claim, order: i64) -> bool {
        self.add_reserved_units(process, claim, order)
            .is_some_and(|claim| claim.units <= self.free(claim.resource))
    }

    pub fn admit(&mut self, process: usize, claim: Claim, is_job: bool) -> Option<Value> {
        let order = self.order_of_newcomer(Object::Resource(claim.resource));
        if !self.make_room(self.add_reserved_units(process, claim, order)?) {
            return None;
        }
        let server = self.seat(process, claim, is_job);
        self.settle(Object::Resource(claim.resource));
        Some(Value::Number(server as u32))
    }

    pub fn admit_jointly(&mut self, process: usize, claims: [Claim; 2]) -> Option<Value> {
        let ready = claims.iter().all(|&claim| {
            let order = self.order_of_newcomer(Object::Resource(claim.resource));
            self.fits_beside_reserved_units(process, claim, order)
        });
        ready.then(|| self.seat_jointly(process, claims))
    }

    fn seat_jointly(&mut self, process: usize, claims: [Claim; 2]) -> Value {
        let [one, other] = claims.map(|claim| self.seat(process, claim, false));
        Value::Servers(one, other)
    }

    pub fn serve_resource(&mut self, resource: usize) -> bool {
        for place in self.line(Object::Resource(resource)) {
            let (process, claim) = (place.process, self.get_claim(&place));
            if let Some(claims) = place.joint() {
                let mut parts =
                    self.places.iter().filter(|part| (part.process, part.index) == (process, place.index));
                if parts
                    .all(|part| self.fits_beside_reserved_units(process, self.get_claim(part), part.order))
                {
                    let servers = self.seat_jointly(process, claims);
                    self.grant(place, Gift::Plain(servers));
                    return true;
                }
            } else if self
                .add_reserved_units(process, claim, place.order)
                .is_some_and(|claim| self.make_room(claim))
            {
                let server = self.seat(process, claim, !matches!(place.branch, Branch::Want(..)));
                if let Branch::Work(_) = place.branch {
                    self.job(process).preempted += self.now - place.since;
                    self.places.retain(|&other| other != place);
                } else {
                    self.grant(place, Gift::Plain(Value::Number(server as u32)));
                }
                return true;
            }
        }
        false
    }

    fn job(&mut self, process: usize) -> &mut Job {
        self.processes[process].job.as_mut().expect("it is in `serve`")
    }

    /// Gives units to a process, on the lowest server that is not taken.
    fn seat(&mut self, process: usize, claim: Claim, is_job: bool) -> usize {
        let Claim { resource, units, .. } = claim;
        let is_taken =
            |server| self.holdings.iter().any(|held| (held.resource, held.server) == (resource, server));
        let server = (0..).find(|&server| !is_taken(server)).expect("there are few holders");
        self.holdings.push(Holding { resource, process, units, server, is_job });
        self.update_wear(resource);
        if is_job {
            let first = Job {
                claim,
                first_start: self.arrival(),
                work: None,
                server,
                evictions: 0,
                preempted: 0,
                given_up: false,
                interrupt: None,
            };
            let job = self.processes[process].job.get_or_insert(first);
            (job.claim, job.server) = (claim, server);
            self.run_work(process, true);
        }
        server
    }

    fn unseat(&mut self, index: usize) -> usize {
        let held = self.holdings.remove(index);
        self.give_to_outage(held, true);
        self.update_wear(held.resource);
        held.resource
    }

    fn run_work(&mut self, process: usize, running: bool) {
        let now = self.now;
        if let Some((_, _, clock)) = &mut self.job(process).work {
            clock.run(running, now);
            let end = clock.end();
            self.set_alarm(process, end);
        }
    }

    fn update_wear(&mut self, resource: usize) {
        let busy = self.busy(resource) > 0;
        if let Some((process, clock)) = &mut self.resources[resource].wear
            && clock.running_since.is_some() != busy
        {
            clock.run(busy, self.now);
            let (process, end) = (*process, clock.end());
            self.set_alarm(process, end);
        }
    }

    fn set_alarm(&mut self, process: usize, end: Option<Time>) {
        if let Some(wait) = self.pending(process) {
            wait.alarm = end.map(|end| (end, 0));
            self.arm(process);
        }
    }

    pub fn end_of_work(&mut self, process: usize, resource: usize) -> Option<Time> {
        match self.processes[process].job {
            Some(job) => job.work?.2.end(),
            None => self.resources[resource].wear?.1.end(),
        }
    }

    fn seat_of_job(&self, process: usize) -> Option<usize> {
        self.holdings.iter().position(|held| held.process == process && held.is_job)
    }

    /// Frees what a job holds, or stops the clock of a process that waits for wear.
    pub fn stop_work(&mut self, process: usize) {
        for resource in &mut self.resources {
            resource.wear.take_if(|(waiter, _)| *waiter == process);
        }
        if let Some(seat) = self.seat_of_job(process) {
            let now = self.now;
            self.job(process).work.iter_mut().for_each(|(_, _, clock)| clock.run(false, now));
            self.unseat(seat);
        }
    }

    /// The jobs that are running: the least urgent first, and among those the latest started.
    fn victims(&self, resource: usize) -> Vec<(Priority, Holding)> {
        let jobs = self.holdings.iter().rev().filter(|held| held.resource == resource && held.is_job);
        let mut victims: Vec<_> =
            jobs.filter_map(|&held| Some((self.processes[held.process].job?.claim.priority, held))).collect();
        victims.sort_by_key(|&(priority, _)| priority);
        victims
    }

    /// The jobs that `claim` may evict. One that a failure waits for is left to finish.
    fn list_less_urgent(&self, claim: Claim) -> Vec<(Priority, Holding)> {
        let (own, mut victims) = (&self.resources[claim.resource], self.victims(claim.resource));
        let evicts = own.setup.by_priority.is_some();
        victims
            .retain(|&(priority, held)| evicts && priority < claim.priority && !own.is_awaited(held.server));
        victims
    }

    pub fn can_fit(&self, claim: Claim) -> bool {
        self.busy(claim.resource) - sum_units(&self.list_less_urgent(claim)) + claim.units
            <= self.working(claim.resource)
    }

    /// Whether the claim fits, after evicting less urgent work if that is allowed and enough.
    fn make_room(&mut self, claim @ Claim { resource, units, .. }: Claim) -> bool {
        if let Some(policy) = self.resources[resource].setup.by_priority
            && units > self.free(resource)
            && self.can_fit(claim)
        {
            self.complete_due_work(resource);
            let excess = (self.busy(resource) + units).saturating_sub(self.working(resource));
            self.evict(self.list_less_urgent(claim), excess, policy);
        }
        units <= self.free(resource)
    }

    pub fn evict_excess(&mut self, resource: usize, policy: Eviction, count_excess: impl Fn(&Self) -> usize) {
        if count_excess(self) > 0 {
            self.complete_due_work(resource);
        }
        while count_excess(self) > 0 && !self.victims(resource).is_empty() {
            self.evict(self.victims(resource), count_excess(self), policy);
        }
    }

    fn complete_due_work(&mut self, resource: usize) {
        for (_, Holding { process, .. }) in self.victims(resource) {
            if self.end_of_work(process, resource) == Some(self.now) {
                self.stop_work(process);
            }
        }
    }

    /// From the last of `victims` to the first, spares each without whom the rest still free `units`.
    fn evict(&mut self, mut victims: Vec<(Priority, Holding)>, units: usize, policy: Eviction) {
        for index in (0..victims.len()).rev() {
            if sum_units(&victims) - victims[index].1.units >= units {
                victims.remove(index);
            }
        }
        for (priority, Holding { process, resource, .. }) in victims {
            self.stop_work(process);
            self.set_alarm(process, None);
            let (object, since, job) = (Object::Resource(resource), self.now, self.job(process));
            job.evictions += 1;
            let order = i64::MIN + job.first_start;
            let place =
                Place { object, process, index: 0, branch: Branch::Work(resource), priority, order, since };
            match (policy, &mut job.work) {
                (Eviction::GiveUp, work) => {
                    job.given_up = true;
                    if work.is_some() {
                        self.grant(place, Gift::Plain(Value::Nothing));
                    }
                    continue;
                }
                (Eviction::Restart, Some((duration, _, clock))) => clock.left = *duration,
                _ => {}
            }
            self.places.push(place);
        }
    }

    pub fn serve(
        &mut self,
        process: usize,
        claim: Claim,
        work: Time,
        limits: Limits,
    ) -> Result<Outcome, Break> {
        let has_begun = self.processes[process].job.is_some_and(|job| job.work.is_some());
        if !has_begun {
            let waited = match self.wait_on(process, vec![Branch::Start(claim)], limits)? {
                Outcome::Got { waited, .. } => waited,
                missed => return Ok(missed),
            };
            let clock = Clock { left: work, running_since: self.seat_of_job(process).map(|_| self.now) };
            self.job(process).work = Some((work, waited, clock));
        }
        let mut miss = self.job(process).interrupt;
        if miss.is_some() {
            self.drop_job(process);
        } else if has_begun || !self.job(process).given_up {
            let limits = Limits { interruptible: limits.interruptible, ..Limits::default() };
            if let Outcome::Missed { why, .. } =
                self.wait_on(process, vec![Branch::Work(claim.resource)], limits)?
            {
                miss = Some(why);
            }
        }
        let Some(Job { work: Some((_, waited, clock)), server, evictions, preempted, given_up, .. }) =
            self.processes[process].job.take()
        else {
            unreachable!("its work has begun")
        };
        Ok(match miss.or(given_up.then_some(Miss::Evicted)) {
            Some(why) => Outcome::Missed { why, waited, remaining: Some(clock.left) },
            None => Outcome::Got { branch: 0, value: Value::Served { server, evictions, preempted }, waited },
        })
    }

    fn latest_holding(&self, process: usize, resource: usize) -> Option<usize> {
        self.holdings.iter().rposition(|held| (held.process, held.resource) == (process, resource))
    }

    pub fn release(&mut self, process: usize, resource: usize) -> bool {
        let Some(latest) = self.latest_holding(process, resource) else { return false };
        self.unseat(latest);
        self.settle(Object::Resource(resource));
        true
    }

    /// An acquisition that this touches and keeps counts as the process's latest from then on.
    pub fn release_units(&mut self, process: usize, resource: usize, mut units: usize) -> bool {
        let is_own = |held: &Holding| (held.process, held.resource) == (process, resource);
        if self.holdings.iter().filter(|held| is_own(held)).map(|held| held.units).sum::<usize>() < units {
            self.holdings.sort_by_key(is_own);
            return false;
        }
        while let Some(latest) = self.latest_holding(process, resource).filter(|_| units > 0) {
            let held = self.holdings[latest];
            if held.units > units {
                self.holdings.remove(latest);
                self.holdings.push(Holding { units: held.units - units, ..held });
                self.give_to_outage(Holding { units, ..held }, false);
                break;
            }
            units -= held.units;
            self.unseat(latest);
        }
        self.settle(Object::Resource(resource));
        true
    }

    /// Takes the job of a process that is in no wait off its units, or out of the queue.
    fn drop_job(&mut self, process: usize) {
        self.places.retain(|place| place.process != process);
        if let Some(job) = self.processes[process].job {
            self.stop_work(process);
            self.settle(Object::Resource(job.claim.resource));
        }
    }

    /// All that an ended process has goes back, the latest first.
    pub fn give_up_units(&mut self, process: usize) {
        self.drop_job(process);
        while let Some(latest) = self.holdings.iter().rposition(|held| held.process == process) {
            let resource = self.unseat(latest);
            self.settle(Object::Resource(resource));
        }
        self.end_outage(process);
    }
}

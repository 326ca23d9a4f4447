//! The options of a resource.

use super::{
    handle::Resource,
    object::ResourceObject,
    policy::{Eviction, Order, PreemptionPolicies},
    pool::Pool,
    queue::UnitQueue,
    roster::Roster,
    units::Units,
};
use crate::{
    kernel::{Handle, Name, World},
    measure::Detail,
};

impl Resource {
    /// Starts a resource with options.
    pub fn builder(name: impl Into<Name>, capacity: usize) -> ResourceBuilder {
        ResourceBuilder::new(name.into(), capacity)
    }
}

/// The options of a [`Resource`].
#[derive(Clone, Debug)]
#[must_use = "there is no resource until `build` is called"]
pub struct ResourceBuilder {
    name: Name,
    capacity: usize,
    order: Order,
    queue_limit: usize,
    policies: PreemptionPolicies,
    wait_detail: Detail,
    queue_detail: Detail,
    busy_detail: Detail,
    roster: Option<Roster>,
}

impl ResourceBuilder {
    fn new(name: Name, capacity: usize) -> Self {
        Self {
            name,
            capacity,
            order: Order::Fifo,
            queue_limit: usize::MAX,
            policies: PreemptionPolicies::default(),
            wait_detail: Detail::new(),
            queue_detail: Detail::new(),
            busy_detail: Detail::new(),
            roster: None,
        }
    }

    /// Sets the order among waiters of equal priority.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Lets at most `waiters` queue; whoever comes then [balks](crate::Reason::Balked). Evicted
    /// work takes up a place, but is always let in.
    pub fn queue_limit(self, waiters: usize) -> Self {
        Self { queue_limit: waiters, ..self }
    }

    /// Lets a request evict work of a lower priority, if that is enough to satisfy it.
    pub fn evict_by_priority(self, policy: Eviction) -> Self {
        Self { policies: PreemptionPolicies { by_priority: Some(policy), ..self.policies }, ..self }
    }

    /// Evicts the work that is above the capacity when that falls, as at the end of a shift.
    pub fn evict_on_capacity_fall(self, policy: Eviction) -> Self {
        Self { policies: PreemptionPolicies { on_capacity_fall: Some(policy), ..self.policies }, ..self }
    }

    /// Lets the capacity [follow](Resource::follow) a roster.
    pub fn roster(self, roster: Roster) -> Self {
        Self { roster: Some(roster), ..self }
    }

    /// Keeps more detail of the waits, such as the share within a threshold.
    pub fn wait_detail(self, wait_detail: Detail) -> Self {
        Self { wait_detail, ..self }
    }

    /// Keeps more detail of the queue length.
    pub fn queue_detail(self, queue_detail: Detail) -> Self {
        Self { queue_detail, ..self }
    }

    /// Keeps more detail of the number of busy units.
    pub fn busy_detail(self, busy_detail: Detail) -> Self {
        Self { busy_detail, ..self }
    }

    /// Makes the resource.
    #[track_caller]
    pub fn build(self, world: &World) -> Resource {
        let resource = Resource::from_key(world.add(self.name, |key| {
            let units = Units::new(world, key.id(), self.capacity, self.busy_detail);
            let queue =
                UnitQueue::new(world, self.order, self.queue_limit, self.wait_detail, self.queue_detail);
            ResourceObject { pool: Pool::new(units, queue, self.policies).into() }
        }));
        if let Some(roster) = self.roster {
            resource.follow(world, roster);
        }
        resource
    }
}

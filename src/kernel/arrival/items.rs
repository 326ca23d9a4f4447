//! Carries arrival times through stores, queues and mailboxes, from the process that puts an item to the
//! resident that takes it.

use std::panic::Location;

use rustc_hash::FxHashMap;

use super::state::{Assignment, BufferId, Item, Origin, Role};
use crate::kernel::{ProcessId, World, table::RecordRef};

/// The arrival times of the items in one buffer, by their sequence numbers. It stays empty, and its methods
/// only test a flag, unless the world tracks arrivals.
pub(crate) struct ItemArrivals(Option<Box<Buffer>>);

struct Buffer {
    id: BufferId,
    items: FxHashMap<u64, Item>,
    has_background_consumer: bool,
}

impl ItemArrivals {
    #[inline]
    pub fn new(world: &World) -> Self {
        if !world.arrivals.background.has_buffers.replace(true) {
            world.review_background_tracking();
        }
        Self(None)
    }

    fn get_buffer(&mut self, world: &World) -> &mut Buffer {
        self.0.get_or_insert_with(|| {
            let id = BufferId(world.arrivals.buffer_count.replace(world.arrivals.buffer_count.get() + 1));
            Box::new(Buffer { id, items: FxHashMap::default(), has_background_consumer: false })
        })
    }

    /// Gives the item with `sequence_number` the arrival time of `producer`, which is `None` for an action.
    #[inline(always)]
    pub fn track_put(
        &mut self,
        world: &World,
        sequence_number: u64,
        producer: impl FnOnce() -> Option<ProcessId>,
    ) {
        if world.tracks_arrivals() {
            self.insert(world, sequence_number, producer());
        }
    }

    #[cold]
    #[inline(never)]
    fn insert(&mut self, world: &World, sequence_number: u64, producer: Option<ProcessId>) {
        let buffer = self.get_buffer(world);
        let Some(item) = buffer.create_item(world, producer.and_then(|process| world.record_of(process)))
        else {
            return;
        };
        buffer.items.insert(sequence_number, item);
        if buffer.has_background_consumer {
            world.add_pending_items(item.arrival, 1);
        }
    }

    /// As [`track_put`](Self::track_put), where the running process is itself the item. A resident that queues
    /// up is an idle worker, and no work.
    #[inline(always)]
    pub fn track_put_of_self(&mut self, world: &World, sequence_number: u64) {
        let has_arrived = |record| matches!(world.get_role(record), Role::Arrived(_));
        if world.tracks_arrivals() && world.current.get().is_some_and(has_arrived) {
            self.insert(world, sequence_number, world.current_process());
        }
    }

    /// Passes the item's arrival time to the running process, and says whether the stay of the item, which
    /// began at `since`, counts.
    #[inline(always)]
    pub fn track_take(&mut self, world: &World, sequence_number: u64, since: f64) -> bool {
        if world.tracks_arrivals() {
            self.take(world, sequence_number, since)
        } else {
            world.counts_for(|| None, since)
        }
    }

    #[cold]
    #[inline(never)]
    fn take(&mut self, world: &World, sequence_number: u64, since: f64) -> bool {
        let item = self.remove(world, sequence_number);
        if item.is_some_and(|item| !item.is_forwarded && item.arrival.time < world.window().to()) {
            world.arrivals.started_item_count.update(|count| count + 1);
        }
        if let Some(consumer) = world.current.get().filter(|record| !record.is_entity.get()) {
            self.get_buffer(world).assign(world, consumer, item);
        }
        world.counts_for(|| None, item.map_or(since, |item| item.arrival.time))
    }

    /// Forgets an item that leaves without a consumer.
    #[inline]
    pub fn track_discard(&mut self, world: &World, sequence_number: u64) {
        self.remove(world, sequence_number);
    }

    #[inline]
    fn remove(&mut self, world: &World, sequence_number: u64) -> Option<Item> {
        let buffer = self.0.as_mut()?;
        let item = buffer.items.remove(&sequence_number)?;
        if buffer.has_background_consumer {
            world.add_pending_items(item.arrival, -1);
        }
        Some(item)
    }

    /// Notes that the running process found no item, and whether it blocks for one.
    #[inline(always)]
    pub fn track_miss(&mut self, world: &World, blocks: bool) {
        if world.tracks_arrivals() {
            self.release_consumer(world, blocks);
        }
    }

    #[cold]
    #[inline(never)]
    fn release_consumer(&mut self, world: &World, blocks: bool) {
        let Some(consumer) = world.current.get().filter(|record| !record.is_entity.get()) else { return };
        let buffer = self.get_buffer(world);
        buffer.register_consumer(world, consumer);
        world.with_entry(consumer, |entry| {
            // A worker that tries for more at the instant of a take is filling a batch.
            if let Role::Serving(assignment) = entry.role
                && (blocks || assignment.taken_at < world.now())
                && (assignment.buffer.is_none() || entry.inputs.contains(&(buffer.id, true)))
            {
                entry.role = Role::Idle;
            }
        });
    }
}

impl Buffer {
    /// `None` for initial stock, and for a token that an idle resident returns.
    fn create_item(&self, world: &World, producer: Option<RecordRef>) -> Option<Item> {
        let Some(producer) = producer else {
            let arrival =
                (world.steps() > 0).then(|| world.create_arrival(Location::caller(), Origin::Producer))?;
            return Some(Item { arrival, is_forwarded: false });
        };
        match world.get_role(producer) {
            Role::Arrived(arrival) => Some(Item { arrival, is_forwarded: false }),
            Role::Serving(Assignment { item, buffer, .. }) => {
                Some(Item { is_forwarded: buffer.is_some(), ..item })
            }
            Role::Idle => world.with_entry(producer, |entry| {
                if entry.inputs.iter().any(|&(input, _)| input == self.id) {
                    return None;
                }
                let origin =
                    if producer.background.get() { Origin::BackgroundProducer } else { Origin::Producer };
                let arrival = world.create_arrival(producer.line.get(), origin);
                if !entry.created_groups.contains(&arrival.group) {
                    entry.created_groups.push(arrival.group);
                }
                Some(Item { arrival, is_forwarded: false })
            }),
        }
    }

    fn register_consumer(&mut self, world: &World, consumer: RecordRef) {
        if consumer.background.get() && !std::mem::replace(&mut self.has_background_consumer, true) {
            self.items.values().for_each(|item| world.add_pending_items(item.arrival, 1));
        }
    }

    fn assign(&mut self, world: &World, consumer: RecordRef, item: Option<Item>) {
        self.register_consumer(world, consumer);
        world.with_entry(consumer, |entry| {
            let current = match entry.role {
                Role::Arrived(_) => return,
                Role::Serving(assignment) if assignment.buffer != Some(self.id) => Some(assignment.item),
                _ => None,
            };
            // A card or pallet that comes back to the process that sent it off starts a new lap.
            let work = item.filter(|item| {
                !entry.created_groups.contains(&item.arrival.group)
                    && current.is_none_or(|current| item.supersedes(current))
            });
            entry.add_input(self.id, work.is_some());
            if let Some(item) = work {
                entry.role = Role::Serving(Assignment { item, buffer: Some(self.id), taken_at: world.now() });
            } else if current.is_none() {
                entry.role = Role::Idle;
            }
        });
        world.watch_background_process(consumer);
    }
}

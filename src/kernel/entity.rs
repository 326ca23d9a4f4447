//! Entities: processes that a source spawned, and their descendants. They keep their identity
//! across scenarios, and so draw the same random numbers in each.

use std::rc::Rc;

use super::{
    GroupId, Handle, Happening, Name, Process, ProcessId, Result, World, mix, process::Cloned,
    table::RecordRef,
};

/// The `ordinal`-th arrival at one source, or one of its descendants.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entity {
    /// A hash of the source's name, and of the line of descent.
    pub source: u64,
    pub ordinal: u64,
}

/// Numbers a stream within its world, for counting an entity's draws from it.
#[derive(Clone, Copy)]
pub(crate) struct StreamNumber(u64);

/// When an entity arrived, and the source that it is checked with.
pub(super) type EntityArrival = (f64, GroupId);

/// What an entity has done so far.
#[derive(Default)]
struct EntityState {
    entity: Entity,
    arrival: EntityArrival,
    /// How often it has drawn from each of the world's first streams, and from the others.
    draws: [u64; 16],
    other_draws: Vec<(u64, u64)>,
    /// How many processes of each name it has made, by a hash of the name.
    children: Vec<(u64, u64)>,
}

/// By the slots of the entities' records, with which they are recycled.
#[derive(Default)]
pub(super) struct EntityStates(Vec<EntityState>);

impl EntityStates {
    #[inline]
    pub fn start(&mut self, slot: u32, entity: Entity, arrival: EntityArrival) {
        let slot = slot as usize;
        if slot >= self.0.len() {
            self.0.resize_with(slot + 1, EntityState::default);
        }
        let state = &mut self.0[slot];
        (state.entity, state.arrival, state.draws) = (entity, arrival, [0; _]);
        state.other_draws.clear();
        state.children.clear();
    }

    pub fn get_entity(&self, slot: u32) -> Entity {
        self.0[slot as usize].entity
    }

    #[inline(always)]
    pub fn get_arrival(&self, slot: u32) -> EntityArrival {
        self.0[slot as usize].arrival
    }

    pub fn set_arrival(&mut self, slot: u32, arrival: EntityArrival) {
        self.0[slot as usize].arrival = arrival;
    }

    /// Counts a draw from `stream`. Returns the entity and the number of its earlier draws.
    #[inline(always)]
    pub fn count_draw(&mut self, slot: u32, stream: u64) -> (Entity, u64) {
        let state = &mut self.0[slot as usize];
        let earlier_count = match state.draws.get_mut(stream as usize) {
            Some(draws) => std::mem::replace(draws, *draws + 1),
            None => count(&mut state.other_draws, stream),
        };
        (state.entity, earlier_count)
    }

    /// Counts a child, and returns its index among its siblings of that name.
    pub fn count_child(&mut self, slot: u32, name_hash: u64) -> u64 {
        count(&mut self.0[slot as usize].children, name_hash)
    }
}

/// Counts one more use of `key`, and gives the number of uses before it.
#[inline(never)]
fn count(counts: &mut Vec<(u64, u64)>, key: u64) -> u64 {
    if let Some((_, count)) = counts.iter_mut().find(|(known, _)| *known == key) {
        *count += 1;
        return *count - 1;
    }
    counts.push((key, 1));
    0
}

impl World {
    /// Spawns a process as one that arrives now from a source.
    #[inline(always)]
    pub(crate) fn spawn_entity(
        &self,
        name: Name,
        entity: Entity,
        (source, group): (impl Handle, GroupId),
        body: Rc<impl FnOnce(&mut Process) -> Result<()> + Clone + 'static>,
    ) {
        let record = self.make_record::<false>(name, true, |closure| closure.set_small(Cloned(body)));
        self.has_entities.set(true);
        record.is_entity.set(true);
        self.entities.start(record.slot, entity, (self.now(), group));
        self.note(source, || Some(self.id_of(record)), || Happening::Arrived);
    }

    /// If the running process is an entity, makes the new `child` one too. Children are told apart
    /// by name, so that one more in some scenario disturbs no other.
    #[inline(never)]
    pub(super) fn inherit_entity(&self, child: RecordRef) {
        child.is_entity.set(false);
        let Some(parent) = self.current.get().filter(|parent| parent.is_entity.get()) else {
            if self.tracks_arrivals() {
                self.assign_arrival(child);
            }
            return;
        };
        let name = child.name().bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)));
        let (Entity { source, ordinal }, arrival) =
            (self.entities.get_entity(parent.slot), self.entities.get_arrival(parent.slot));
        let sibling_index = self.entities.count_child(parent.slot, name);
        child.is_entity.set(true);
        self.entities.start(
            child.slot,
            Entity { source: mix(mix(source ^ name) ^ !sibling_index), ordinal },
            arrival,
        );
    }

    pub(crate) fn number_stream(&self) -> StreamNumber {
        StreamNumber(self.streams_made.replace(self.streams_made.get() + 1))
    }

    /// Whether any process may be an entity.
    #[inline(always)]
    pub(crate) fn has_entities(&self) -> bool {
        self.has_entities.get()
    }

    /// If the running process is an entity: which, and how often it drew from the stream before.
    #[inline(always)]
    pub(crate) fn next_entity_draw(&self, StreamNumber(stream): StreamNumber) -> Option<(Entity, u64)> {
        let record = self.draw_owner.get().or(self.current.get()).filter(|record| record.is_entity.get())?;
        Some(self.entities.count_draw(record.slot, stream))
    }

    #[inline(always)]
    pub(super) fn get_entity_arrival(&self, record: RecordRef) -> Option<EntityArrival> {
        record.is_entity.get().then(|| self.entities.get_arrival(record.slot))
    }

    /// Replaces the arrival time of `record`, and says whether it is an entity.
    pub(super) fn set_entity_arrival(&self, record: RecordRef, time: f64) -> bool {
        record
            .is_entity
            .get()
            .then(|| self.entities.set_arrival(record.slot, (time, GroupId::NONE)))
            .is_some()
    }

    /// When a live process arrived, if it is an entity.
    pub(crate) fn arrival_of(&self, process: ProcessId) -> Option<f64> {
        Some(self.get_entity_arrival(self.record_of(process)?)?.0)
    }
}

impl Process {
    /// The ordinal of this process at the [source](crate::Source) that spawned it or its
    /// ancestor, from 0.
    pub fn ordinal(&self) -> Option<u64> {
        self.record().is_entity.get().then(|| self.entities.get_entity(self.record().slot).ordinal)
    }

    /// When this process arrived, if a [source](crate::Source) spawned it or its ancestor.
    pub fn arrival_time(&self) -> Option<f64> {
        self.arrival_of(self.id())
    }
}

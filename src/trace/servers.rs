//! Server indexes for services that are derived from ownership.
//!
//! Owners may share a ticket, but a server has one holder at a time. Each holding gets the lowest free index.

use std::{cmp::Reverse, collections::BinaryHeap};

use rustc_hash::FxHashMap;

use crate::kernel::{ObjectId, ProcessId, World};

/// An owner and its ticket.
type Holding = (ProcessId, usize);

#[derive(Default)]
pub(super) struct ServerAllocator {
    objects: FxHashMap<ObjectId, Servers>,
    /// The number of objects at which the removed ones are dropped.
    prune_threshold: usize,
}

#[derive(Default)]
struct Servers {
    /// A process may own one ticket several times.
    busy: FxHashMap<Holding, Vec<usize>>,
    free: BinaryHeap<Reverse<usize>>,
    count: usize,
}

impl ServerAllocator {
    pub fn allocate(&mut self, world: &World, object: ObjectId, holding: Holding) -> usize {
        if self.objects.len() >= self.prune_threshold {
            self.objects.retain(|&id, _| id == object || world.primitive(id).is_some());
            self.prune_threshold = 2 * self.objects.len() + 64;
        }
        let servers = self.objects.entry(object).or_default();
        let index = servers.free.pop().map_or(servers.count, |Reverse(index)| index);
        servers.count = servers.count.max(index + 1);
        servers.busy.entry(holding).or_default().push(index);
        index
    }

    /// Frees the index of `holding`, if it was allocated one.
    pub fn release(&mut self, object: ObjectId, holding: Holding) -> Option<usize> {
        let servers = self.objects.get_mut(&object)?;
        let indexes = servers.busy.get_mut(&holding)?;
        let index = indexes.pop()?;
        if indexes.is_empty() {
            servers.busy.remove(&holding);
        }
        servers.free.push(Reverse(index));
        Some(index)
    }
}

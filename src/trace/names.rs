//! Unique names for objects, numbered as the report numbers them: `tellers`, `tellers#2`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    kernel::{Metadata, Name, ObjectId, ObjectInfo, Role, Visibility, World},
    report::make_unique_name,
};

/// How many objects scans may visit before they depend on the budget that new objects add.
const INITIAL_SCAN_BUDGET: usize = 1 << 16;
/// The scan budget that each new object adds, which keeps naming at amortised constant time.
const SCAN_BUDGET_PER_OBJECT: usize = 4;

/// An object keeps its name for as long as it exists.
#[derive(Default)]
pub(crate) struct ObjectNames {
    /// The given name and the unique name of each listed object.
    assigned: FxHashMap<ObjectId, (Name, Name)>,
    /// The highest number used so far, by given name.
    counts: FxHashMap<Name, usize>,
    /// The given and unique names in `assigned`, which a numbered name must avoid.
    reserved: FxHashSet<Name>,
    /// The result of the latest look-up.
    cached: Option<(ObjectId, Name)>,
    scanned_count: usize,
    miss_count: usize,
    /// The size of `assigned` at which removed objects are dropped.
    prune_threshold: usize,
}

impl ObjectNames {
    /// The unique name of `object`, or its given name if it has not been assigned one.
    pub fn get_name<'a>(&'a self, object: &'a ObjectInfo) -> &'a Name {
        self.assigned.get(&object.id).map_or(&object.name, |(_, unique)| unique)
    }

    /// What events call `object`. A listed object is assigned a name on first use.
    #[inline(always)]
    pub(super) fn resolve(&mut self, world: &World, object: &ObjectInfo, metadata: &Metadata) -> &Name {
        if self.cached.as_ref().is_none_or(|(id, _)| *id != object.id) {
            self.fill_cache(world, object, metadata);
        }
        &self.cached.as_ref().expect("the cache has just been filled").1
    }

    #[inline(never)]
    fn fill_cache(&mut self, world: &World, object: &ObjectInfo, metadata: &Metadata) {
        let name = match metadata.visibility {
            Visibility::Implicit(description) => description.into(),
            Visibility::Hidden => object.name.clone(),
            Visibility::Listed => match self.assigned.get(&object.id) {
                Some((_, unique)) => unique.clone(),
                None => self.add_object(world, object),
            },
        };
        self.cached = Some((object.id, name));
    }

    /// Without budget for a scan, objects are numbered in the order of their first events.
    #[cold]
    fn add_object(&mut self, world: &World, object: &ObjectInfo) -> Name {
        self.miss_count += 1;
        if self.scanned_count < INITIAL_SCAN_BUDGET + SCAN_BUDGET_PER_OBJECT * self.miss_count {
            self.scan_objects(world);
        } else {
            self.prune_removed(world);
        }
        if !self.assigned.contains_key(&object.id) {
            self.assign_name(object);
        }
        self.get_name(object).clone()
    }

    /// Names every listed object that is new. Those in the report come first, so that they get its numbers.
    pub fn scan_objects(&mut self, world: &World) {
        self.prune_removed(world);
        let mut objects = world.objects();
        self.scanned_count += objects.len();
        objects.retain(|object| !self.assigned.contains_key(&object.id));
        self.reserved.extend(objects.iter().map(|object| object.name.clone()));
        let (reported, unreported): (Vec<_>, Vec<_>) =
            objects.iter().partition(|object| world.statistics(object.id).is_some());
        reported.into_iter().for_each(|object| self.assign_name(object));
        for object in unreported {
            // A random stream is often named after its resource, and must not take that name from it.
            if world.primitive(object.id).is_some_and(|it| it.metadata().role == Role::Auxiliary) {
                self.assigned.insert(object.id, (object.name.clone(), object.name.clone()));
            } else {
                self.assign_name(object);
            }
        }
    }

    fn assign_name(&mut self, object: &ObjectInfo) {
        let count = self.counts.entry(object.name.clone()).or_default();
        let unique = make_unique_name(&object.name, count, |name| self.reserved.contains(name));
        self.reserved.extend([object.name.clone(), unique.clone()]);
        self.assigned.insert(object.id, (object.name.clone(), unique));
    }

    fn prune_removed(&mut self, world: &World) {
        if self.assigned.len() >= self.prune_threshold {
            self.assigned.retain(|&id, _| world.primitive(id).is_some());
            self.reserved =
                self.assigned.values().flat_map(|(given, unique)| [given, unique]).cloned().collect();
            self.counts.retain(|name, _| self.reserved.contains(name));
            self.prune_threshold = 2 * self.assigned.len() + 1024;
        }
    }
}

//! The table of objects (resources, streams, tallies and so on) and the handles to them.

#![allow(unsafe_code)]

use std::{
    any::{Any, TypeId, type_name},
    cell::Cell,
    num::NonZeroU64,
    ops::Range,
    rc::Rc,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use super::{
    Handle, Key, ObjectId,
    pins::{Pinned, Pins},
};
use crate::kernel::{Error, Metadata, Name, ObjectInfo, Primitive, Result, Visibility, World, fail};

/// Set in the serial of a slot whose object was removed.
const REMOVED: u64 = 1 << 63;

struct Kept<T: ?Sized> {
    pins: Pins,
    object: T,
}

#[derive(Default)]
struct Slot {
    /// The serial of the object, or 0 if there is none.
    serial: u64,
    /// The address of the object, so that a typed look-up needs no vtable.
    address: *const (),
    object: Option<Rc<Kept<dyn Primitive>>>,
    name: Option<Name>,
}

/// The serials and addresses of the first slots again, inside the world itself. That is all the
/// objects of most models, and spares each use of a handle a bounds check and a load.
pub(in crate::kernel) struct FirstObjects {
    serials: [Cell<u64>; Self::COUNT],
    addresses: [Cell<*const ()>; Self::COUNT],
    /// For [`World::object_with_memo`].
    memos: [Cell<f64>; Self::COUNT],
}

impl FirstObjects {
    const COUNT: usize = 256;

    fn set(&self, slot: u32, serial: u64, address: *const ()) {
        if let slot @ ..Self::COUNT = slot as usize {
            self.serials[slot].set(serial);
            self.addresses[slot].set(address);
        }
    }
}

impl Default for FirstObjects {
    fn default() -> Self {
        Self {
            serials: [const { Cell::new(0) }; _],
            addresses: [const { Cell::new(std::ptr::null()) }; _],
            memos: [const { Cell::new(0.0) }; _],
        }
    }
}

/// Invariant: an object is dropped only by [`World::sweep_objects`], when no borrow of the world
/// is in use. So a reference to an object is good for as long as its world is borrowed.
#[derive(Default)]
pub(in crate::kernel) struct Objects {
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// Removed and no longer pinned.
    removed: Vec<u32>,
    serials: Range<u64>,
    singletons: Vec<(TypeId, ObjectId)>,
}

impl Objects {
    fn reserve(&mut self, simulation: u32) -> ObjectId {
        const BLOCK: u64 = 1024;
        static NEXT_BLOCK: AtomicU64 = AtomicU64::new(1);
        if self.serials.is_empty() {
            let first = NEXT_BLOCK.fetch_add(BLOCK, Relaxed);
            self.serials = first..first + BLOCK;
        }
        let serial = self.serials.next().and_then(NonZeroU64::new).expect("serials start at 1");
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot::default());
            u32::try_from(self.slots.len() - 1).expect("fewer than 2^32 objects")
        });
        ObjectId { serial, slot, simulation }
    }

    /// Frees the slot of a removed object. One that was pinned again may be listed early or twice.
    fn take_removed(&mut self) -> Option<Slot> {
        loop {
            let index = self.removed.pop()?;
            let slot = &mut self.slots[index as usize];
            if slot.object.as_ref().is_some_and(|kept| kept.pins.count.get() == 0) {
                self.free.push(index);
                return Some(std::mem::take(slot));
            }
        }
    }
}

impl World {
    /// Adds an object of your own. `make` gets the key that the object will have.
    pub fn add<T: Primitive>(&self, name: impl Into<Name>, make: impl FnOnce(Key<T>) -> T) -> Key<T> {
        let name = name.into();
        let id = self.objects.with(|objects| objects.reserve(self.id as u32));
        // SAFETY: the id is new, and the only object that it is ever given to is the `T` below.
        let key = unsafe { Key::new(id) };
        let pins = Pins { count: Cell::new(1), slot: id.slot };
        let object: Rc<Kept<dyn Primitive>> = Rc::new(Kept { pins, object: make(key) });
        let (serial, address) = (id.serial.get(), Rc::as_ptr(&object).cast());
        let slot = Slot { serial, address, object: Some(object), name: Some(name) };
        self.objects.with(|objects| objects.slots[id.slot as usize] = slot);
        self.first_objects.set(id.slot, serial, address);
        key
    }

    /// The object in a slot that `accept` agrees to.
    #[inline(always)]
    fn find(&self, slot: u32, accept: impl FnOnce(&Slot) -> bool) -> Option<&dyn Primitive> {
        Some(&self.find_kept(slot, accept)?.object)
    }

    #[inline(always)]
    fn find_kept(&self, slot: u32, accept: impl FnOnce(&Slot) -> bool) -> Option<&Kept<dyn Primitive>> {
        let object = self.objects.with(|objects| {
            let slot = objects.slots.get(slot as usize).filter(|slot| accept(slot))?;
            slot.object.as_ref().map(Rc::as_ptr)
        })?;
        // SAFETY: by the invariant of `Objects`, the object outlives this borrow of the world.
        Some(unsafe { &*object })
    }

    #[inline(always)]
    #[track_caller]
    fn typed<T: Primitive>(&self, key: Key<T>, ignored_bits: u64) -> &Kept<T> {
        let (first, ObjectId { serial, slot, simulation }) = (&self.first_objects, key.id());
        let mut address = first.addresses[slot as usize % FirstObjects::COUNT].get();
        if first.serials[slot as usize % FirstObjects::COUNT].get() != serial.get() {
            std::hint::cold_path();
            let found = self.address_of(slot, serial, ignored_bits);
            let Some(found) = found else { self.fail_on_handle(simulation, type_name::<T>()) };
            address = found;
        }
        // SAFETY: a serial belongs to one object, and its `Key<T>` is made only for a `T`. By the
        // invariant of `Objects`, that object outlives this borrow of the world.
        unsafe { &*address.cast::<Kept<T>>() }
    }

    #[inline(never)]
    fn address_of(&self, slot: u32, serial: NonZeroU64, ignored_bits: u64) -> Option<*const ()> {
        self.objects.with(|objects| {
            let slot = objects.slots.get(slot as usize)?;
            (slot.serial & !ignored_bits == serial.get()).then_some(slot.address)
        })
    }

    /// The object behind a key.
    ///
    /// A reference to an object cannot be kept across a blocking call, during which it might be dropped:
    ///
    /// ```compile_fail,E0502
    /// fn keep<T: jsim::Primitive>(p: &mut jsim::Process, key: jsim::Key<T>) {
    ///     let object = p.object(key);
    ///     p.hold(1.0);
    ///     object.kind();
    /// }
    /// ```
    ///
    /// # Panics
    /// If the object was removed or belongs to another simulation.
    #[inline(always)]
    #[track_caller]
    pub fn object<T: Primitive>(&self, key: Key<T>) -> &T {
        &self.typed(key, 0).object
    }

    /// As [`object`](Self::object), but `None` if it was removed or belongs to another simulation.
    #[inline(always)]
    pub fn try_object<T: Primitive>(&self, key: Key<T>) -> Option<&T> {
        let id = key.id();
        let is_among_first =
            self.first_objects.serials[id.slot as usize % FirstObjects::COUNT].get() == id.serial.get();
        (is_among_first || self.address_of(id.slot, id.serial, 0).is_some()).then(|| self.object(key))
    }

    /// One of the first objects, with a number of its own that can be loaded before the object is found.
    #[inline(always)]
    pub(crate) fn object_with_memo<T: Primitive>(&self, key: Key<T>) -> Option<(&T, &Cell<f64>)> {
        let (first, index) = (&self.first_objects, key.id().slot as usize % FirstObjects::COUNT);
        (first.serials[index].get() == key.id().serial.get()).then(|| (self.object(key), &first.memos[index]))
    }

    /// As [`object`](Self::object), with the means to pin it.
    #[inline(always)]
    #[track_caller]
    pub(in crate::kernel) fn object_to_pin<T: Primitive>(&self, key: Key<T>) -> (&T, Pinned) {
        let kept = self.typed(key, 0);
        (&kept.object, Pinned::new(&kept.pins))
    }

    /// The object that a wait has just ended at, even if it was removed meanwhile. This is for
    /// [`Request::collect`](crate::Request::collect) and [`Request::retract`](crate::Request::retract).
    #[inline(always)]
    #[track_caller]
    pub fn awaited<T: Primitive>(&self, key: Key<T>) -> &T {
        &self.typed(key, REMOVED).object
    }

    #[cold]
    #[track_caller]
    fn fail_on_handle(&self, simulation: u32, type_name: &'static str) -> ! {
        fail(self.handle_error(simulation, type_name))
    }

    fn handle_error(&self, simulation: u32, type_name: &'static str) -> Error {
        let path = type_name.split('<').next().unwrap_or(type_name);
        let what = path.rsplit("::").next().unwrap_or(path).trim_end_matches("Object");
        if simulation == self.id as u32 { Error::Removed(what) } else { Error::ForeignHandle(what) }
    }

    /// The typed key for an id, if it names a live object of type `T`.
    #[inline(always)]
    pub fn key_of<T: Primitive>(&self, id: ObjectId) -> Option<Key<T>> {
        let object: &dyn Any = self.primitive(id)?;
        // SAFETY: the type has just been checked.
        object.is::<T>().then(|| unsafe { Key::new(id) })
    }

    /// The object behind an id, unless it was removed.
    #[inline]
    pub fn primitive(&self, id: ObjectId) -> Option<&dyn Primitive> {
        self.primitive_in(id.slot, id.serial)
    }

    #[inline]
    pub(in crate::kernel) fn primitive_in(&self, slot: u32, serial: NonZeroU64) -> Option<&dyn Primitive> {
        self.find(slot, |slot| slot.serial == serial.get())
    }

    /// The one object of type `T` that this world keeps, made on first use.
    pub fn singleton<T: Primitive + Default>(&self) -> Key<T> {
        let known = self
            .objects
            .with(|objects| objects.singletons.iter().find(|own| own.0 == TypeId::of::<T>()).copied());
        known.and_then(|(_, id)| self.key_of(id)).unwrap_or_else(|| {
            let key = self.add("", |_| T::default());
            self.objects.with(|objects| objects.singletons.push((TypeId::of::<T>(), key.id())));
            key
        })
    }

    /// The id, name and kind of an object, unless it is gone.
    pub fn object_info(&self, object: impl Handle) -> Option<ObjectInfo> {
        self.info_in(object.id().slot).filter(|info| info.id == object.id())
    }

    /// The name of an object, or an empty one if it is gone.
    pub fn object_name(&self, object: impl Handle) -> Name {
        self.object_info(object).map_or("".into(), |info| info.name)
    }

    pub(in crate::kernel) fn info_in(&self, slot: u32) -> Option<ObjectInfo> {
        Some(self.find_with_info(slot)?.1)
    }

    #[inline(always)]
    pub(in crate::kernel) fn describe_object_in(&self, slot: u32) -> Option<(ObjectInfo, Metadata)> {
        self.find_with_info(slot).map(|(object, info)| (info, object.metadata()))
    }

    #[inline(always)]
    fn find_with_info(&self, slot: u32) -> Option<(&dyn Primitive, ObjectInfo)> {
        let mut identity = None;
        let object = self.find(slot, |entry| {
            identity = NonZeroU64::new(entry.serial & !REMOVED).zip(entry.name.clone());
            true
        })?;
        let (serial, name) = identity?;
        Some((
            object,
            ObjectInfo {
                id: ObjectId { serial, slot, simulation: self.id as u32 },
                name,
                kind: object.kind(),
            },
        ))
    }

    pub(in crate::kernel) fn get_metadata_in(&self, slot: u32) -> Option<Metadata> {
        Some(self.find(slot, |_| true)?.metadata())
    }

    /// Every [listed](Visibility::Listed) object, in the order in which they were made.
    pub fn objects(&self) -> Vec<ObjectInfo> {
        let mut all: Vec<_> = self
            .primitives()
            .filter(|(_, object)| object.metadata().visibility == Visibility::Listed)
            .filter_map(|(slot, _)| self.info_in(slot))
            .collect();
        all.sort_unstable_by_key(|info| info.id);
        all
    }

    pub(in crate::kernel) fn primitives(&self) -> impl Iterator<Item = (u32, &dyn Primitive)> {
        let slots = self.objects.with(|objects| objects.slots.len() as u32);
        (0..slots).filter_map(|slot| Some((slot, self.find(slot, |slot| slot.serial & REMOVED == 0)?)))
    }

    /// Removes an object, with its contents and its statistics, so that a store or a signal per
    /// customer does not grow memory.
    ///
    /// Those who still wait for it miss with [`Reason::Removed`](crate::Reason::Removed); what was
    /// granted before is still delivered. Any later use of the handle is an error.
    ///
    /// # Errors
    /// If the object is gone already, or is in use: a resource that is held, or borrowed state.
    #[track_caller]
    pub fn remove(&self, object: impl Handle) -> Result<()> {
        let id = object.id();
        let Kept { pins, object: primitive } = self
            .find_kept(id.slot, |slot| slot.serial == id.serial.get())
            .ok_or_else(|| self.handle_error(id.simulation, "object"))?;
        if let Some(why) = primitive.in_use() {
            let name = self.object_name(id);
            return Err(Error::misuse(format!("{} \"{name}\" cannot be removed: {why}", primitive.kind())));
        }
        self.turn_all_away(primitive);
        // The objects that were called meanwhile may have removed it too.
        if self.primitive(id).is_some() {
            self.objects.with(|objects| objects.slots[id.slot as usize].serial |= REMOVED);
            self.first_objects.set(id.slot, 0, std::ptr::null());
            // SAFETY: this is the pin that the object has until it is removed, which happens once.
            unsafe { self.unpin(Pinned::new(pins)) };
        }
        Ok(())
    }

    /// # Safety
    /// The caller must hold a pin on `object`, and must not use it afterwards.
    #[inline(always)]
    pub(in crate::kernel) unsafe fn unpin(&self, object: Pinned) {
        let Pins { count, slot } = object.pins();
        if count.replace(count.get() - 1) == 1 {
            self.leave_for_sweep(*slot);
        }
    }

    #[cold]
    #[inline(never)]
    fn leave_for_sweep(&self, slot: u32) {
        self.objects.with(|objects| objects.removed.push(slot));
        self.request_attention();
    }

    /// The object in a slot that a wait has pinned.
    #[inline]
    pub(in crate::kernel) fn pinned(&self, slot: u32) -> &dyn Primitive {
        self.find(slot, |_| true).expect("a pinned object is kept")
    }

    /// Drops the objects that were removed.
    ///
    /// # Safety
    /// No reference to an object may be in use. That is so between the steps of a run call, which
    /// holds the simulation mutably: a suspended process has lent its world to the blocking call.
    pub(in crate::kernel) unsafe fn sweep_objects(&self) {
        while let Some(slot) = self.objects.with(Objects::take_removed) {
            self.contain(None, || drop(slot));
        }
    }
}

//! A typed list with statistics: J-Sim's head and link.

use std::{
    any::{Any, TypeId},
    cell::RefCell,
    marker::PhantomData,
};

use super::PREFETCH_THRESHOLD;
use crate::{
    collections::{KeyedList, ListKey},
    kernel::{
        Error, Figure, Figures, Handle, Happening, Metadata, Name, ObjectId, Payload, Primitive, Process,
        ProcessId, Result, Role, Waiter, World, handle,
    },
    measure::{Detail, ItemStatistics, compute_ratio, summarize_ages},
    stats::Summary,
};

handle! {
    /// An unbounded list of `T` that keeps its mean length and stay. It never blocks or wakes
    /// anyone; for that, see [`Store`](crate::Store).
    #[doc(alias = "JSimHead")]
    Queue<T> => QueueObject<T>
}

/// Names one member of a [`Queue`], for as long as it is one.
#[doc(alias = "JSimLink")]
pub struct Link<T> {
    queue: ObjectId,
    key: ListKey,
    marker: PhantomData<fn() -> T>,
}

impl<T> Clone for Link<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Link<T> {}

impl<T> PartialEq for Link<T> {
    fn eq(&self, other: &Self) -> bool {
        (self.queue, self.key) == (other.queue, other.key)
    }
}

impl<T> Eq for Link<T> {}

impl<T> std::fmt::Debug for Link<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Link({:?})", slotmap::Key::data(&self.key))
    }
}

struct Member<T> {
    item: T,
    since: f64,
    sequence_number: u64,
}

struct QueueObject<T>(RefCell<State<T>>);

struct State<T> {
    members: KeyedList<Member<T>>,
    inserted: u64,
    statistics: ItemStatistics<Summary>,
}

impl World {
    /// Makes an empty [`Queue`].
    pub fn queue<T: 'static>(&self, name: impl Into<Name>) -> Queue<T> {
        let state = State {
            members: KeyedList::default(),
            inserted: 0,
            statistics: ItemStatistics::new(self, Detail::new(), Summary::new()),
        };
        Queue { key: self.add(name, |_| QueueObject(state.into())) }
    }
}

impl Process {
    /// Appends this process to `queue` and passivates it. Whoever wakes it removes it.
    #[inline(always)]
    #[track_caller]
    pub fn wait(&mut self, queue: Queue<ProcessId>) {
        queue.push_back(self, self.id());
        self.passivate();
    }
}

impl<T: 'static> Queue<T> {
    #[inline(always)]
    #[track_caller]
    fn state(self, world: &World) -> &RefCell<State<T>> {
        &world.object(self.key).0
    }

    #[inline(always)]
    #[track_caller]
    fn insert(
        self,
        world: &World,
        item: T,
        find_neighbours: impl FnOnce(&KeyedList<Member<T>>) -> [Option<ListKey>; 2],
    ) -> Link<T> {
        let state = &mut *self.state(world).borrow_mut();
        state.inserted += 1;
        let member = Member { item, since: world.now(), sequence_number: state.inserted };
        if world.tracks_arrivals()
            && member.process().is_some()
            && member.process() == world.current_process()
        {
            state.statistics.arrivals.track_put_of_self(world, state.inserted);
        } else {
            state.statistics.arrivals.track_put(world, state.inserted, || world.current_process());
        }
        let [previous, next] = find_neighbours(&state.members);
        let key = state.members.insert_between(previous, next, member);
        state.statistics.level.set(world, state.members.len());
        world.note_transfer(
            self,
            || world.current_process(),
            || (Happening::Put, Payload::Item(state.inserted)),
        );
        Link { queue: self.id(), key, marker: PhantomData }
    }

    #[inline(always)]
    #[track_caller]
    fn take(self, world: &World, choose: impl FnOnce(&KeyedList<Member<T>>) -> Option<ListKey>) -> Option<T> {
        let state = &mut *self.state(world).borrow_mut();
        let Some(key) = choose(&state.members) else {
            state.statistics.arrivals.track_miss(world, false);
            return None;
        };
        let Member { item, since, sequence_number } = state.members.remove(key)?;
        state.statistics.level.set(world, state.members.len());
        state.statistics.record_stay(world, sequence_number, since);
        world.note_transfer(
            self,
            || world.current_process(),
            || (Happening::Got, Payload::Item(sequence_number)),
        );
        if state.members.len() >= PREFETCH_THRESHOLD && TypeId::of::<T>() == TypeId::of::<ProcessId>() {
            state.prefetch_head(world);
        }
        Some(item)
    }

    #[track_caller]
    fn link(
        self,
        world: &World,
        choose: impl FnOnce(&KeyedList<Member<T>>) -> Option<ListKey>,
    ) -> Option<Link<T>> {
        let members = &self.state(world).borrow().members;
        let key = choose(members)?;
        Some(Link { queue: self.id(), key, marker: PhantomData })
    }

    /// Returns the key of `link` if it is a member.
    #[track_caller]
    fn resolve_link(self, world: &World, link: Link<T>) -> Option<ListKey> {
        let is_member = self.state(world).borrow().members.contains_key(link.key);
        (is_member && link.queue == self.id()).then_some(link.key)
    }

    /// Appends an item.
    #[inline]
    #[track_caller]
    #[doc(alias = "into")]
    pub fn push_back(self, world: &World, item: T) -> Link<T> {
        self.insert(world, item, |members| [members.last(), None])
    }

    /// Puts an item at the front.
    #[track_caller]
    pub fn push_front(self, world: &World, item: T) -> Link<T> {
        self.insert(world, item, |members| [None, members.first()])
    }

    /// Inserts an item before a member.
    ///
    /// # Errors
    /// If `link` is no member, the item comes back.
    #[track_caller]
    #[doc(alias = "precede")]
    pub fn insert_before(self, world: &World, link: Link<T>, item: T) -> Result<Link<T>, T> {
        let Some(key) = self.resolve_link(world, link) else { return Err(item) };
        Ok(self.insert(world, item, |members| [members.previous(key), Some(key)]))
    }

    /// Inserts an item after a member.
    ///
    /// # Errors
    /// If `link` is no member, the item comes back.
    #[track_caller]
    #[doc(alias = "follow")]
    pub fn insert_after(self, world: &World, link: Link<T>, item: T) -> Result<Link<T>, T> {
        let Some(key) = self.resolve_link(world, link) else { return Err(item) };
        Ok(self.insert(world, item, |members| [Some(key), members.next(key)]))
    }

    /// Removes a member from any position, in O(1).
    ///
    /// # Errors
    /// If `link` is no member.
    #[track_caller]
    #[doc(alias = "out")]
    pub fn remove(self, world: &World, link: Link<T>) -> Result<T> {
        let key = self.resolve_link(world, link);
        match self.take(world, |_| key) {
            Some(item) => Ok(item),
            None => Err(Error::misuse("the link is not a member of this queue")),
        }
    }

    /// Removes the first item.
    #[inline]
    #[track_caller]
    pub fn pop_front(self, world: &World) -> Option<T> {
        self.take(world, KeyedList::first)
    }

    /// Removes the last item.
    #[track_caller]
    pub fn pop_back(self, world: &World) -> Option<T> {
        self.take(world, KeyedList::last)
    }

    /// Removes every item. Each stay is recorded.
    #[track_caller]
    pub fn clear(self, world: &World) {
        while self.pop_front(world).is_some() {}
    }

    /// The first member.
    #[track_caller]
    pub fn first(self, world: &World) -> Option<Link<T>> {
        self.link(world, KeyedList::first)
    }

    /// The last member.
    #[track_caller]
    pub fn last(self, world: &World) -> Option<Link<T>> {
        self.link(world, KeyedList::last)
    }

    /// The member behind `link`, if that is a member.
    #[track_caller]
    pub fn next(self, world: &World, link: Link<T>) -> Option<Link<T>> {
        let key = self.resolve_link(world, link)?;
        self.link(world, |members| members.next(key))
    }

    /// The member in front of `link`, if that is a member.
    #[track_caller]
    pub fn previous(self, world: &World, link: Link<T>) -> Option<Link<T>> {
        let key = self.resolve_link(world, link)?;
        self.link(world, |members| members.previous(key))
    }

    /// The first member whose item passes `test`.
    #[track_caller]
    pub fn find(self, world: &World, mut test: impl FnMut(&T) -> bool) -> Option<Link<T>> {
        self.link(world, |members| members.iter().find(|(_, member)| test(&member.item)).map(|(key, _)| key))
    }

    /// Whether `link` is a member.
    #[track_caller]
    pub fn contains(self, world: &World, link: Link<T>) -> bool {
        self.resolve_link(world, link).is_some()
    }

    /// Reads or changes the item of a member.
    #[track_caller]
    #[doc(alias = "getData")]
    pub fn with<R>(self, world: &World, link: Link<T>, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let key = self.resolve_link(world, link)?;
        Some(work(&mut self.state(world).borrow_mut().members[key].item))
    }

    /// When a member was inserted.
    #[track_caller]
    #[doc(alias = "getEnterTime")]
    pub fn entry_time(self, world: &World, link: Link<T>) -> Option<f64> {
        let key = self.resolve_link(world, link)?;
        Some(self.state(world).borrow().members[key].since)
    }

    /// Copies of all items, in order.
    #[track_caller]
    pub fn to_vec(self, world: &World) -> Vec<T>
    where
        T: Clone,
    {
        self.state(world).borrow().members.iter().map(|(_, member)| member.item.clone()).collect()
    }

    /// The number of members.
    #[inline]
    #[track_caller]
    #[doc(alias = "cardinal")]
    pub fn len(self, world: &World) -> usize {
        self.state(world).borrow().members.len()
    }

    /// Whether there is no member.
    #[inline]
    #[track_caller]
    pub fn is_empty(self, world: &World) -> bool {
        self.len(world) == 0
    }

    /// Lw: the mean length since the queue was made. Undefined until time has passed.
    #[track_caller]
    #[doc(alias = "getLw")]
    pub fn mean_length(self, world: &World) -> Option<f64> {
        self.state(world).borrow().statistics.level.integrate(world).summary.mean()
    }

    /// Tw: the mean stay of the items that were removed. Undefined until one was.
    #[track_caller]
    #[doc(alias = "getTw")]
    pub fn mean_stay(self, world: &World) -> Option<f64> {
        self.state(world).borrow().statistics.stays.mean()
    }

    /// TwForAllLinks: the mean stay, with the present members' stays so far.
    #[track_caller]
    #[doc(alias = "getTwForAllLinks")]
    pub fn mean_stay_of_all(self, world: &World) -> Option<f64> {
        let state = self.state(world).borrow();
        let ages = state.summarize_ages(world);
        compute_ratio(
            state.statistics.stays.sum() + ages.sum(),
            (state.statistics.stays.count() + ages.count()) as f64,
        )
    }
}

impl<T: 'static> Member<T> {
    fn process(&self) -> Option<ProcessId> {
        (&self.item as &dyn Any).downcast_ref().copied()
    }
}

impl<T: 'static> State<T> {
    /// The first processes in a queue are likely to be activated next.
    #[inline(never)]
    fn prefetch_head(&self, world: &World) {
        let mut processes = self.members.iter().map_while(|(_, member)| member.process().map(Waiter::sole));
        if let (Some(head), Some(second)) = (processes.next(), processes.next()) {
            world.prefetch_waiters(head, second);
        }
    }

    fn summarize_ages(&self, world: &World) -> Summary {
        summarize_ages(world, self.members.iter().map(|(_, member)| member.since))
    }
}

impl<T: 'static> Primitive for QueueObject<T> {
    fn kind(&self) -> &'static str {
        "queue"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new(Role::Channel)
    }

    fn members(&self) -> Vec<(f64, Option<ProcessId>)> {
        self.0.borrow().members.iter().map(|(_, member)| (member.since, member.process())).collect()
    }

    fn status(&self) -> Vec<(&'static str, f64)> {
        vec![("queue", self.0.borrow().members.len() as f64)]
    }

    fn report(&self, world: &World, figures: &mut Figures) {
        let state = self.0.borrow();
        figures.headline("stay", Figure::Tally(state.statistics.stays.clone()));
        figures.add("unfinished", Figure::Tally(state.summarize_ages(world)));
        state.statistics.level.integrate(world).report(figures, "length".into(), true);
    }

    fn restart_statistics(&self, world: &World) {
        self.0.borrow_mut().statistics.restart(world);
    }
}

//! A doubly linked list in a slotmap, so that the key of a removed entry is detected as stale.

use slotmap::{Key, SlotMap};

slotmap::new_key_type! {
    /// Identifies an entry of a [`KeyedList`].
    pub(crate) struct ListKey;
}

/// A missing neighbour is the null key.
struct Node<T> {
    previous: ListKey,
    next: ListKey,
    value: T,
}

pub(crate) struct KeyedList<T> {
    nodes: SlotMap<ListKey, Node<T>>,
    first: ListKey,
    last: ListKey,
}

impl<T> Default for KeyedList<T> {
    fn default() -> Self {
        Self { nodes: SlotMap::with_key(), first: ListKey::null(), last: ListKey::null() }
    }
}

#[inline(always)]
fn filter_null(key: ListKey) -> Option<ListKey> {
    (!key.is_null()).then_some(key)
}

impl<T> KeyedList<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn first(&self) -> Option<ListKey> {
        filter_null(self.first)
    }

    #[inline(always)]
    pub fn last(&self) -> Option<ListKey> {
        filter_null(self.last)
    }

    pub fn next(&self, key: ListKey) -> Option<ListKey> {
        filter_null(self.nodes[key].next)
    }

    pub fn previous(&self, key: ListKey) -> Option<ListKey> {
        filter_null(self.nodes[key].previous)
    }

    pub fn contains_key(&self, key: ListKey) -> bool {
        self.nodes.contains_key(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (ListKey, &T)> {
        std::iter::successors(self.first(), |&key| self.next(key)).map(|key| (key, &self[key]))
    }

    /// Inserts `value` between `previous` and `next`, which must be adjacent. `None` is an end of the list.
    #[inline(always)]
    pub fn insert_between(&mut self, previous: Option<ListKey>, next: Option<ListKey>, value: T) -> ListKey {
        let (previous, next) = (previous.unwrap_or_default(), next.unwrap_or_default());
        let key = self.nodes.insert(Node { previous, next, value });
        self.set_next(previous, key);
        self.set_previous(next, key);
        key
    }

    #[inline(always)]
    pub fn remove(&mut self, key: ListKey) -> Option<T> {
        let Node { previous, next, value } = self.nodes.remove(key)?;
        self.set_next(previous, next);
        self.set_previous(next, previous);
        Some(value)
    }

    #[inline(always)]
    fn set_next(&mut self, key: ListKey, next: ListKey) {
        *self.nodes.get_mut(key).map_or(&mut self.first, |node| &mut node.next) = next;
    }

    #[inline(always)]
    fn set_previous(&mut self, key: ListKey, previous: ListKey) {
        *self.nodes.get_mut(key).map_or(&mut self.last, |node| &mut node.previous) = previous;
    }
}

impl<T> std::ops::Index<ListKey> for KeyedList<T> {
    type Output = T;

    fn index(&self, key: ListKey) -> &T {
        &self.nodes[key].value
    }
}

impl<T> std::ops::IndexMut<ListKey> for KeyedList<T> {
    fn index_mut(&mut self, key: ListKey) -> &mut T {
        &mut self.nodes[key].value
    }
}

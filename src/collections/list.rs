//! A doubly linked list whose members are named by index, so that any can be removed in O(1).

/// The list is a ring through this node, which holds no value. So linking never branches.
const ENDS: u32 = 0;
const NO_VACANCY: u32 = u32::MAX;

struct Node<T> {
    previous: u32,
    /// For a vacant node, the next vacant one.
    next: u32,
    value: Option<T>,
}

pub(crate) struct List<T> {
    /// Empty until the first insertion.
    nodes: Vec<Node<T>>,
    len: usize,
    vacant: u32,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { nodes: Vec::new(), len: 0, vacant: NO_VACANCY }
    }
}

#[inline(always)]
fn member(index: u32) -> Option<u32> {
    (index != ENDS).then_some(index)
}

impl<T> List<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn first(&self) -> Option<u32> {
        member(self.nodes.first()?.next)
    }

    #[inline(always)]
    pub fn last(&self) -> Option<u32> {
        member(self.nodes.first()?.previous)
    }

    #[inline(always)]
    pub fn next(&self, index: u32) -> Option<u32> {
        member(self.nodes[index as usize].next)
    }

    #[inline(always)]
    pub fn previous(&self, index: u32) -> Option<u32> {
        member(self.nodes[index as usize].previous)
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.nodes.get(index as usize)?.value.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        std::iter::successors(self.first(), |&index| self.next(index)).map(|index| (index, &self[index]))
    }

    /// The index that was freed last is used first.
    #[inline(always)]
    pub fn push_back(&mut self, value: T) -> u32 {
        while self.vacant as usize >= self.nodes.len() {
            self.grow();
        }
        let (index, nodes) = (self.vacant, self.nodes.as_mut_slice());
        let previous = std::mem::replace(&mut nodes[ENDS as usize].previous, index);
        let node = &mut nodes[index as usize];
        self.vacant = node.next;
        self.len += 1;
        // A vacant node has nothing to drop.
        std::mem::forget(std::mem::replace(node, Node { previous, next: ENDS, value: Some(value) }));
        nodes[previous as usize].next = index;
        index
    }

    /// Takes a member out of the order, until it is removed or linked again.
    #[inline(always)]
    pub fn unlink(&mut self, index: u32) {
        let nodes = self.nodes.as_mut_slice();
        let Node { previous, next, .. } = nodes[index as usize];
        nodes[previous as usize].next = next;
        nodes[next as usize].previous = previous;
    }

    /// Puts an unlinked member after `previous`, or at the front.
    pub fn link_after(&mut self, previous: Option<u32>, index: u32) {
        let previous = previous.unwrap_or(ENDS);
        let next = std::mem::replace(&mut self.nodes[previous as usize].next, index);
        self.nodes[next as usize].previous = index;
        let node = &mut self.nodes[index as usize];
        (node.previous, node.next) = (previous, next);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        if self.nodes.is_empty() {
            self.nodes.push(Node { previous: ENDS, next: ENDS, value: None });
        }
        self.nodes.push(Node { previous: ENDS, next: NO_VACANCY, value: None });
        self.vacant = u32::try_from(self.nodes.len() - 1)
            .ok()
            .filter(|&index| index < 1 << 30)
            .expect("fewer than 2^30 members");
    }

    #[inline(always)]
    pub fn remove(&mut self, index: u32) -> T {
        self.unlink(index);
        let node = &mut self.nodes[index as usize];
        node.next = std::mem::replace(&mut self.vacant, index);
        self.len -= 1;
        node.value.take().expect("the index of a member")
    }
}

impl<T> std::ops::Index<u32> for List<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: u32) -> &T {
        self.get(index).expect("the index of a member")
    }
}

impl<T> std::ops::IndexMut<u32> for List<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: u32) -> &mut T {
        self.nodes[index as usize].value.as_mut().expect("the index of a member")
    }
}

//! How many processes went from each object to the next.

use rustc_hash::FxHashMap;

use crate::{
    Leave, NamedProcess, ObjectId, ObjectInfo, Role, World,
    trace::{EventKind, TraceEvent},
};

/// Beyond this, all further starts share one node, as do all further objects.
const MAX_NODES: usize = 48;
/// The most nodes for objects with one given name, so that an object per process leaves room for the rest.
const MAX_NODES_PER_NAME: usize = 16;
const OVERFLOW_NAME: &str = "others";

/// A node of the picture.
pub(in crate::view::inspector) struct Node {
    pub name: String,
    pub role: NodeRole,
    pub object: Option<ObjectInfo>,
    pub visits: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::view::inspector) enum NodeRole {
    Start,
    End,
    Object(Role),
    /// The objects that have no node of their own.
    Overflow,
}

/// How far the latest visit of a process has got.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum VisitState {
    /// It has queued or was preempted, so its service is no new visit.
    Waiting,
    /// Its wait has succeeded, so a service that it starts on resuming is no new visit.
    Granted,
    Served,
}

#[derive(Default)]
pub(in crate::view::inspector) struct Flow {
    pub nodes: Vec<Node>,
    /// The count of moves from one node to another.
    pub moves: FxHashMap<(usize, usize), u64>,
    /// The latest node of each live process, by its number.
    positions: FxHashMap<u64, (usize, VisitState)>,
    last_object: Option<(ObjectId, usize)>,
}

impl Flow {
    #[inline]
    pub(super) fn record(&mut self, world: &World, event: &TraceEvent<'_>) {
        let Some(process) = &event.process else { return };
        match (event.kind, event.metadata.role) {
            (EventKind::Ended, _) => {
                if let Some((node, _)) = self.positions.remove(&process.id.number())
                    && self.nodes[node].role != NodeRole::End
                {
                    let end = self.find_or_add_node("done", NodeRole::End);
                    self.count_move(node, end);
                }
            }
            (EventKind::Put, Role::Lock) | (EventKind::Granted, Role::Buffer) => {}
            (EventKind::ServiceStarted(_) | EventKind::Got | EventKind::Put, _) => {
                self.record_visit(world, event, VisitState::Served);
            }
            (EventKind::Granted, _) => _ = self.record_visit(world, event, VisitState::Granted),
            (EventKind::Balked | EventKind::Left(Leave::TimedOut | Leave::Removed), _)
                if self.record_visit(world, event, VisitState::Served) =>
            {
                let end = self.find_or_add_node("gave up", NodeRole::End);
                self.move_process(process, end, VisitState::Served, |_| false);
            }
            (EventKind::Preempted(_), _) => {
                self.positions
                    .entry(process.id.number())
                    .and_modify(|(_, state)| *state = VisitState::Waiting);
            }
            _ => {}
        }
    }

    /// Moves the event's process to the event's object. Returns false if that is not one that processes visit.
    pub(super) fn record_visit(&mut self, world: &World, event: &TraceEvent<'_>, state: VisitState) -> bool {
        let role = event.metadata.role;
        let listed = event.get_listed_object().filter(|_| role != Role::Condition);
        let (Some(process), Some((object, name))) = (&event.process, listed) else { return false };
        let node = match self.last_object {
            Some((id, node)) if id == object.id => node,
            _ => self.find_or_add_object(world, object, name, role),
        };
        self.last_object = Some((object.id, node));
        let is_new_visit = |previous| match previous {
            // A grant may follow the `Got` or `Put` of its own visit.
            _ if role == Role::Channel || state == VisitState::Granted => false,
            VisitState::Waiting => false,
            VisitState::Granted => !matches!(event.kind, EventKind::ServiceStarted(_)),
            VisitState::Served => true,
        };
        self.move_process(process, node, state, is_new_visit);
        true
    }

    /// `is_new_visit` decides, from its previous state, whether a process that is at `node` already visits again.
    fn move_process(
        &mut self,
        process: &NamedProcess,
        node: usize,
        state: VisitState,
        is_new_visit: impl FnOnce(VisitState) -> bool,
    ) {
        match self.positions.insert(process.id.number(), (node, state)) {
            Some((previous, previous_state)) => {
                if previous != node || is_new_visit(previous_state) {
                    self.count_move(previous, node);
                }
            }
            None => {
                // "customer 1" and "customer 2" start at one node.
                let stem = process.name.trim_end_matches(|c: char| c.is_ascii_digit() || " #-_".contains(c));
                let start =
                    self.find_or_add_node(if stem.is_empty() { "process" } else { stem }, NodeRole::Start);
                self.nodes[start].visits += 1;
                self.count_move(start, node);
            }
        }
    }

    fn count_move(&mut self, from: usize, to: usize) {
        self.nodes[to].visits += 1;
        *self.moves.entry((from, to)).or_default() += 1;
    }

    fn find_or_add_object(&mut self, world: &World, object: &ObjectInfo, name: &str, role: Role) -> usize {
        let is_own = |node: &Node| node.object.as_ref().is_some_and(|own| own.id == object.id);
        if let Some(index) = self.nodes.iter().position(is_own) {
            return index;
        }
        let (role, mut same_name_count) = (NodeRole::Object(role), 0);
        for (index, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.role == role) {
            let Some(own) = node.object.as_mut().filter(|own| own.name == object.name) else { continue };
            // Short-lived objects of one name share a node, one after another.
            if world.primitive(own.id).is_none() {
                (*own, node.name) = (object.clone(), object.name.to_string());
                return index;
            }
            same_name_count += 1;
        }
        if self.nodes.len() >= MAX_NODES || same_name_count >= MAX_NODES_PER_NAME {
            return self.find_or_add_node(OVERFLOW_NAME, NodeRole::Overflow);
        }
        self.nodes.push(Node { name: name.into(), role, object: Some(object.clone()), visits: 0 });
        self.nodes.len() - 1
    }

    fn find_or_add_node(&mut self, name: &str, role: NodeRole) -> usize {
        if let Some(index) = self.nodes.iter().position(|node| node.role == role && node.name == name) {
            return index;
        }
        if self.nodes.len() >= MAX_NODES && role == NodeRole::Start && name != OVERFLOW_NAME {
            return self.find_or_add_node(OVERFLOW_NAME, role);
        }
        self.nodes.push(Node { name: name.into(), role, object: None, visits: 0 });
        self.nodes.len() - 1
    }
}

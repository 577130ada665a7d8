//! What a search has found.

use std::collections::BTreeMap;

use super::store::{ABSENT, StateId, Store};
use crate::ir::ErrorId;

/// States are numbered breadth-first. The first `expanded` ones have their labels and their edges.
pub struct Graph {
    pub store: Store,
    pub initial: usize,
    pub expanded: usize,
    /// `ABSENT` for an initial state.
    pub(super) parents: Vec<StateId>,
    /// For each state, a bit for each atom.
    pub(super) labels: Vec<u8>,
    pub(super) label_bytes: usize,
    pub(super) edges: Option<Edges>,
    /// For each error, the first state with a step into it; `ABSENT` if the start has one.
    pub errors: BTreeMap<ErrorId, StateId>,
}

pub struct Edges {
    /// Where the targets of each state begin, and where those of the last one end.
    pub starts: Vec<usize>,
    pub targets: Vec<StateId>,
}

impl Graph {
    #[inline]
    pub fn holds(&self, atom: usize, state: StateId) -> bool {
        self.labels[state as usize * self.label_bytes + atom / 8] >> (atom % 8) & 1 != 0
    }

    pub fn states(&self) -> std::ops::Range<StateId> {
        0..self.expanded as StateId
    }

    pub fn initial_states(&self) -> std::ops::Range<StateId> {
        0..self.initial.min(self.expanded) as StateId
    }

    /// Among the expanded states, if edges were kept. A state with no step has its repeat here.
    #[inline]
    pub fn successors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let targets = self.edges.as_ref().map_or(&[][..], |Edges { starts, targets }| {
            &targets[starts[state as usize]..starts[state as usize + 1]]
        });
        targets.iter().copied().filter(|&target| (target as usize) < self.expanded)
    }

    /// A shortest run from an initial state.
    pub fn path_to(&self, state: StateId) -> Vec<StateId> {
        path_along(&self.parents, state)
    }
}

/// The path from a root to a node, in a forest whose roots have the parent `ABSENT`.
pub fn path_along(parents: &[u32], mut node: u32) -> Vec<u32> {
    let mut path = Vec::new();
    while node != ABSENT {
        path.push(node);
        node = parents[node as usize];
    }
    path.reverse();
    path
}

//! The tableau of Couvreur, "On-the-fly verification of linear temporal logic" (1999).
//!
//! A state is a set of formulas that must hold. Each unfolds into what must hold now and what must
//! hold next: `a U b` is `b`, or else `a` now and `a U b` next. The second choice *postpones* it,
//! and a run is accepted if it postpones nothing forever.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;

use super::automaton::{Edge, Effort, Literal, MAX_STATES, TooLarge, conjoin, is_subset, union};
use super::normal::{Node, NodeId, Nodes};

pub(super) struct Transition {
    pub edge: Edge,
    pub postponed: Vec<NodeId>,
}

pub(super) struct Tableau {
    pub transitions: Vec<Vec<Transition>>,
    /// The state with nothing left to show, if it can be reached.
    pub done: Option<usize>,
}

/// One way to satisfy a formula. All three are sorted sets.
#[derive(Clone, Default)]
struct Way {
    now: Vec<Literal>,
    next: Vec<NodeId>,
    postponed: Vec<NodeId>,
}

impl Way {
    fn asks_no_more_than(&self, other: &Way) -> bool {
        is_subset(&self.now, &other.now)
            && is_subset(&self.next, &other.next)
            && is_subset(&self.postponed, &other.postponed)
    }

    fn size(&self) -> usize {
        self.now.len() + self.next.len() + self.postponed.len()
    }
}

pub(super) fn tableau(nodes: &Nodes, obligations: Vec<NodeId>) -> Result<Tableau, TooLarge> {
    let mut unfolder = Unfolder { nodes, known: HashMap::new(), effort: Effort::new() };
    let mut states = IndexSet::from([unfolder.essential(obligations)]);
    let mut transitions = Vec::new();
    while let Some(state) = states.get_index(transitions.len()).cloned() {
        if states.len() > MAX_STATES {
            return Err(TooLarge);
        }
        let ways = unfolder.all(&state)?.into_iter().map(|way| Transition {
            edge: Edge { target: states.insert_full(unfolder.essential(way.next)).0, guard: way.now },
            postponed: way.postponed,
        });
        transitions.push(ways.collect());
    }
    Ok(Tableau { transitions, done: states.get_index_of(&Vec::new()) })
}

struct Unfolder<'a> {
    nodes: &'a Nodes,
    known: HashMap<NodeId, Rc<[Way]>>,
    effort: Effort,
}

impl Unfolder<'_> {
    /// Leaves out what another member unfolds in any case, such as `F p` beside `G F p`.
    fn essential(&self, mut state: Vec<NodeId>) -> Vec<NodeId> {
        let mut unfolded = HashSet::new();
        let mut pending = state.clone();
        while let Some(member) = pending.pop() {
            if let Node::Release(_, right) = *self.nodes.node(member) {
                pending
                    .extend(self.nodes.parts(true, right).into_iter().filter(|&part| unfolded.insert(part)));
            }
        }
        state.retain(|member| !unfolded.contains(member));
        state
    }

    fn ways(&mut self, id: NodeId) -> Result<Rc<[Way]>, TooLarge> {
        if let Some(ways) = self.known.get(&id) {
            return Ok(ways.clone());
        }
        let nodes = self.nodes;
        let ways = match *nodes.node(id) {
            Node::Literal(literal) => vec![Way { now: vec![literal], ..Way::default() }],
            Node::Next(inner) => vec![Way { next: nodes.parts(true, inner), ..Way::default() }],
            Node::And(ref parts) => self.all(parts)?,
            Node::Or(ref parts) => {
                let mut ways = Vec::new();
                for &part in parts {
                    ways.extend_from_slice(&self.ways(part)?);
                }
                self.least(ways)?
            }
            Node::Until(left, right) => {
                let (left, right) = (self.ways(left)?, self.ways(right)?);
                let later =
                    self.both(&left, &[Way { now: Vec::new(), next: vec![id], postponed: vec![id] }])?;
                self.least([&right[..], &later].concat())?
            }
            Node::Release(left, right) => {
                let (left, right) = (self.ways(left)?, self.ways(right)?);
                self.both(&right, &[&left[..], &[Way { next: vec![id], ..Way::default() }]].concat())?
            }
        };
        Ok(self.known.entry(id).or_insert(ways.into()).clone())
    }

    fn all(&mut self, parts: &[NodeId]) -> Result<Vec<Way>, TooLarge> {
        parts.iter().try_fold(vec![Way::default()], |so_far, &part| {
            let ways = self.ways(part)?;
            self.both(&so_far, &ways)
        })
    }

    fn both(&mut self, left: &[Way], right: &[Way]) -> Result<Vec<Way>, TooLarge> {
        let mut ways = Vec::new();
        for (left, right) in left.iter().flat_map(|left| right.iter().map(move |right| (left, right))) {
            self.effort.spend(100 + 4 * (left.size() + right.size()))?;
            ways.extend(conjoin(&left.now, &right.now).map(|now| Way {
                now,
                next: union(&left.next, &right.next),
                postponed: union(&left.postponed, &right.postponed),
            }));
        }
        self.least(ways)
    }

    /// Drops each way that asks for more than another.
    fn least(&mut self, mut ways: Vec<Way>) -> Result<Vec<Way>, TooLarge> {
        ways.sort_by_key(Way::size);
        let mut kept: Vec<Way> = Vec::new();
        for way in ways {
            self.effort.spend(2 * kept.len())?;
            if !kept.iter().any(|other| other.asks_no_more_than(&way)) {
                kept.push(way);
            }
        }
        Ok(kept)
    }
}

//! Formulas in negation normal form, shared and simplified as they are built.

use std::hash::Hash;

use indexmap::{IndexMap, IndexSet};

use super::Literal;
use crate::ir::Formula;

pub(super) type NodeId = usize;

pub(super) const TRUE: NodeId = 0;
pub(super) const FALSE: NodeId = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Literal(Literal),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Next(NodeId),
    Until(NodeId, NodeId),
    /// The right side holds up to and including the first position where the left side does.
    Release(NodeId, NodeId),
}

/// The classes of Etessami and Holzmann, "Optimizing Büchi automata" (2000), and two fragments.
#[derive(Clone, Copy)]
pub(super) struct Class {
    /// It equals `F` of itself.
    eventual: bool,
    /// It equals `G` of itself.
    universal: bool,
    /// It has no `Release`, so a finite prefix shows that it holds.
    pub finite: bool,
}

pub(super) struct Nodes(IndexMap<Node, Class>);

impl Nodes {
    pub fn new() -> Nodes {
        let mut nodes = Nodes(IndexMap::new());
        nodes.intern(Node::And(Vec::new()));
        nodes.intern(Node::Or(Vec::new()));
        nodes
    }

    pub fn node(&self, id: NodeId) -> &Node {
        self.0.get_index(id).map_or_else(|| unreachable!("ids come from `intern`"), |(node, _)| node)
    }

    pub fn class(&self, id: NodeId) -> Class {
        self.0[id]
    }

    /// The formula if `positive`, else its negation. New atoms are added to `atoms`.
    pub fn add<A: Clone + Eq + Hash>(
        &mut self,
        formula: &Formula<A>,
        positive: bool,
        atoms: &mut IndexSet<A>,
    ) -> NodeId {
        let mut add = |part: &Formula<A>| self.add(part, positive, atoms);
        match formula {
            Formula::Atom(atom) => {
                let atom = atoms.insert_full(atom.clone()).0;
                self.intern(Node::Literal(Literal { atom, positive }))
            }
            Formula::Not(inner) => self.add(inner, !positive, atoms),
            Formula::Quantified(_, inner) => add(inner),
            Formula::And(parts) | Formula::Or(parts) => {
                let parts = parts.iter().map(add).collect();
                self.junction(matches!(formula, Formula::And(_)) == positive, parts)
            }
            Formula::Next(inner) => {
                let inner = add(inner);
                self.next(inner)
            }
            Formula::Always(inner) | Formula::Eventually(inner) => {
                let inner = add(inner);
                if matches!(formula, Formula::Always(_)) == positive {
                    self.release(FALSE, inner)
                } else {
                    self.until(TRUE, inner)
                }
            }
            Formula::Until(left, right) => {
                let (left, right) = (add(left), add(right));
                if positive { self.until(left, right) } else { self.release(left, right) }
            }
            Formula::WeakUntil(left, right) => {
                let (left, right) = (add(left), add(right));
                let either = self.junction(!positive, vec![left, right]);
                if positive { self.release(right, either) } else { self.until(right, either) }
            }
        }
    }

    /// The operands of a conjunction or of a disjunction, or else the node itself.
    pub fn parts(&self, conjunction: bool, id: NodeId) -> Vec<NodeId> {
        match (self.node(id), conjunction) {
            (Node::And(parts), true) | (Node::Or(parts), false) => parts.clone(),
            _ => vec![id],
        }
    }

    /// `p`, if the node is `F p`.
    pub fn eventually_of(&self, id: NodeId) -> Option<NodeId> {
        if let Node::Until(TRUE, inner) = *self.node(id) { Some(inner) } else { None }
    }

    /// `p`, if the node is `G p`.
    pub fn always_of(&self, id: NodeId) -> Option<NodeId> {
        if let Node::Release(FALSE, inner) = *self.node(id) { Some(inner) } else { None }
    }

    fn junction(&mut self, conjunction: bool, parts: Vec<NodeId>) -> NodeId {
        let mut parts: Vec<_> = parts.into_iter().flat_map(|part| self.parts(conjunction, part)).collect();
        if conjunction {
            // F G a & F G b = F G (a & b)
            let inner = |nodes: &Nodes, id| nodes.always_of(nodes.eventually_of(id)?);
            self.gather(conjunction, &mut parts, inner, |nodes, id| {
                let always = nodes.release(FALSE, id);
                nodes.until(TRUE, always)
            });
        } else {
            // G F a | G F b = G F (a | b), and likewise for F and X.
            let inner = |nodes: &Nodes, id| nodes.eventually_of(nodes.always_of(id)?);
            self.gather(conjunction, &mut parts, inner, |nodes, id| {
                let eventually = nodes.until(TRUE, id);
                nodes.release(FALSE, eventually)
            });
            self.gather(conjunction, &mut parts, Nodes::eventually_of, |nodes, id| nodes.until(TRUE, id));
            let inner =
                |nodes: &Nodes, id| if let Node::Next(inner) = *nodes.node(id) { Some(inner) } else { None };
            self.gather(conjunction, &mut parts, inner, Nodes::next);
        }
        parts.sort_unstable();
        parts.dedup();
        let decisive = if conjunction { FALSE } else { TRUE };
        let has_opposite = |&part: &NodeId| match self.node(part) {
            Node::Literal(literal) => (self.0.get_index_of(&Node::Literal(literal.negated())))
                .is_some_and(|opposite| parts.binary_search(&opposite).is_ok()),
            _ => false,
        };
        match parts[..] {
            _ if parts.contains(&decisive) || parts.iter().any(has_opposite) => decisive,
            [only] => only,
            _ => self.intern(if conjunction { Node::And(parts) } else { Node::Or(parts) }),
        }
    }

    /// Joins the parts that `inner` can open, under the one operator that `wrap` puts back.
    fn gather(
        &mut self,
        conjunction: bool,
        parts: &mut Vec<NodeId>,
        inner: impl Fn(&Nodes, NodeId) -> Option<NodeId>,
        wrap: impl Fn(&mut Nodes, NodeId) -> NodeId,
    ) {
        let operands: Vec<_> = parts.iter().filter_map(|&part| inner(self, part)).collect();
        if operands.len() > 1 {
            parts.retain(|&part| inner(self, part).is_none());
            let joined = self.junction(conjunction, operands);
            let wrapped = wrap(self, joined);
            parts.extend(self.parts(conjunction, wrapped));
        }
    }

    fn next(&mut self, inner: NodeId) -> NodeId {
        let class = self.class(inner);
        if class.eventual && class.universal { inner } else { self.intern(Node::Next(inner)) }
    }

    fn until(&mut self, left: NodeId, right: NodeId) -> NodeId {
        match *self.node(right) {
            _ if left == FALSE || left == right || self.class(right).eventual => right,
            Node::Until(inner, _) if inner == left => right,
            Node::Until(_, goal) if left == TRUE => self.until(TRUE, goal),
            _ => self.intern(Node::Until(left, right)),
        }
    }

    fn release(&mut self, left: NodeId, right: NodeId) -> NodeId {
        match *self.node(right) {
            _ if left == TRUE || left == right || self.class(right).universal => right,
            Node::Release(inner, _) if inner == left => right,
            Node::Release(_, kept) if left == FALSE => self.release(FALSE, kept),
            _ => self.intern(Node::Release(left, right)),
        }
    }

    fn intern(&mut self, node: Node) -> NodeId {
        let class = match node {
            Node::Literal(_) => Class { eventual: false, universal: false, finite: true },
            Node::And(ref parts) | Node::Or(ref parts) => Class {
                eventual: parts.iter().all(|&part| self.class(part).eventual),
                universal: parts.iter().all(|&part| self.class(part).universal),
                finite: parts.iter().all(|&part| self.class(part).finite),
            },
            Node::Next(inner) => self.class(inner),
            Node::Until(left, right) => Class {
                eventual: left == TRUE,
                universal: left == TRUE && self.class(right).universal,
                finite: self.class(left).finite && self.class(right).finite,
            },
            Node::Release(left, right) => Class {
                eventual: left == FALSE && self.class(right).eventual,
                universal: left == FALSE,
                finite: false,
            },
        };
        self.0.insert_full(node, class).0
    }
}

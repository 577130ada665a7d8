//! Automata over words, with conjunctions of literals on their edges.

use std::fmt;

/// The most states that a construction may make.
pub(super) const MAX_STATES: usize = 20_000;

/// State 0 is the initial one, and always exists. A run takes one edge for each position of the
/// word, the first position included, as a never claim does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton<A> {
    /// Distinct; literals index them.
    pub atoms: Vec<A>,
    pub states: Vec<State>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub accepting: bool,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    pub target: usize,
    /// A conjunction, sorted, with each atom at most once. Empty, it is true.
    pub guard: Vec<Literal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Literal {
    pub atom: usize,
    pub positive: bool,
}

/// The formula's automaton would take too long to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the formula's automaton is too large; split the formula, or lower its step bounds")
    }
}

impl std::error::Error for TooLarge {}

impl Literal {
    pub fn negated(self) -> Literal {
        Literal { positive: !self.positive, ..self }
    }
}

impl Edge {
    /// Whether the guard holds, given the truth of each atom by its index.
    pub fn enabled(&self, mut holds: impl FnMut(usize) -> bool) -> bool {
        self.guard.iter().all(|literal| holds(literal.atom) == literal.positive)
    }
}

impl State {
    pub(super) fn targets(&self) -> Vec<usize> {
        self.edges.iter().map(|edge| edge.target).collect()
    }
}

impl<A> Automaton<A> {
    /// Whether it accepts nothing.
    pub fn is_empty(&self) -> bool {
        !self.states.iter().any(|state| state.accepting)
    }

    /// Whether the state accepts whatever follows: it is accepting, and its one edge is a true loop.
    pub fn is_final(&self, state: usize) -> bool {
        let State { accepting, edges } = &self.states[state];
        *accepting && matches!(&edges[..], [edge] if edge.target == state && edge.guard.is_empty())
    }
}

/// Counts the work of a construction, so that one that explodes stops within about a second.
pub(super) struct Effort(usize);

impl Effort {
    pub fn new() -> Effort {
        Effort(100_000_000)
    }

    pub fn spend(&mut self, amount: usize) -> Result<(), TooLarge> {
        self.0 = self.0.checked_sub(amount).ok_or(TooLarge)?;
        Ok(())
    }
}

/// For sorted sets.
pub(super) fn is_subset<T: Ord>(small: &[T], large: &[T]) -> bool {
    let mut rest = large.iter();
    small.len() <= large.len() && small.iter().all(|item| rest.find(|other| *other >= item) == Some(item))
}

/// For sorted sets.
pub(super) fn union<T: Ord + Copy>(left: &[T], right: &[T]) -> Vec<T> {
    let mut all = [left, right].concat();
    all.sort_unstable();
    all.dedup();
    all
}

/// The conjunction of two guards, unless they contradict each other.
pub(super) fn conjoin(left: &[Literal], right: &[Literal]) -> Option<Vec<Literal>> {
    let all = union(left, right);
    all.windows(2).all(|pair| pair[0].atom != pair[1].atom).then_some(all)
}

/// The nodes in an order in which each component comes after all those that it leads to.
pub(super) fn last_first(component: &[usize]) -> Vec<usize> {
    let mut nodes: Vec<_> = (0..component.len()).collect();
    nodes.sort_by_key(|&node| std::cmp::Reverse(component[node]));
    nodes
}

/// The strongly connected component of each node. No edge leads to a component with a lower number.
pub(super) fn components(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|&target| predecessors[target].push(node));
    }
    let mut seen = vec![false; successors.len()];
    let mut finished = Vec::new();
    let mut stack: Vec<_> = (0..successors.len()).map(|node| (node, false)).collect();
    while let Some((node, leaving)) = stack.pop() {
        if leaving {
            finished.push(node);
        } else if !std::mem::replace(&mut seen[node], true) {
            stack.push((node, true));
            stack.extend(successors[node].iter().map(|&target| (target, false)));
        }
    }
    let mut component = vec![usize::MAX; successors.len()];
    for (number, &root) in finished.iter().rev().enumerate() {
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if component[node] == usize::MAX {
                component[node] = number;
                pending.extend(&predecessors[node]);
            }
        }
    }
    component
}

//! Paths, components and fair cycles, in the graph of states or in its product with an automaton.

use crate::engine::Undecided;
use crate::engine::builtin::search::{ABSENT, Graph, path_along};
use crate::engine::builtin::watch::Watch;

pub type Node = u32;

pub trait Digraph {
    fn size(&self) -> usize;

    fn each_successor(&self, node: Node, visit: impl FnMut(Node));
}

impl Digraph for Graph {
    fn size(&self) -> usize {
        self.expanded
    }

    fn each_successor(&self, node: Node, visit: impl FnMut(Node)) {
        self.successors(node).for_each(visit);
    }
}

/// A finite path, or a lasso.
#[derive(Clone, Debug)]
pub struct Trail {
    pub nodes: Vec<Node>,
    pub loop_from: Option<usize>,
}

impl Trail {
    pub fn finite(nodes: Vec<Node>) -> Trail {
        Trail { nodes, loop_from: None }
    }

    /// `stem` and then this, which starts at the stem's last node.
    pub fn after(self, mut stem: Vec<Node>) -> Trail {
        stem.pop();
        let loop_from = self.loop_from.map(|from| from + stem.len());
        stem.extend(self.nodes);
        Trail { nodes: stem, loop_from }
    }

    /// The shortest way to write the same infinite path.
    pub fn tightened(self) -> Trail {
        let Trail { mut nodes, loop_from: Some(mut from) } = self else { return self };
        let (cycle, length) = (&nodes[from..], nodes.len() - from);
        let repeats = |&period: &usize| length % period == 0 && cycle[period..] == cycle[..length - period];
        nodes.truncate(from + (1..length).find(repeats).unwrap_or(length));
        while from > 0 && nodes.last() == Some(&nodes[from - 1]) {
            nodes.pop();
            from -= 1;
        }
        Trail { nodes, loop_from: Some(from) }
    }
}

/// A shortest path from one of `sources` to a goal, whose earlier nodes are all `within`.
pub fn shortest_path(
    graph: &impl Digraph,
    sources: &[Node],
    within: impl Fn(Node) -> bool,
    is_goal: impl Fn(Node) -> bool,
    watch: &Watch<'_>,
) -> Result<Vec<Node>, Undecided> {
    watch.afford(graph.size() * 16)?;
    // Each node that was seen, and the position of its parent.
    let (mut queue, mut parents) = (sources.to_vec(), vec![ABSENT; sources.len()]);
    let mut seen = vec![false; graph.size()];
    sources.iter().for_each(|&source| seen[source as usize] = true);
    let mut next = 0;
    while let Some(&node) = queue.get(next) {
        watch.tick(next)?;
        if is_goal(node) {
            return Ok(path_along(&parents, next as u32).into_iter().map(|at| queue[at as usize]).collect());
        }
        if within(node) {
            graph.each_successor(node, |successor| {
                if !std::mem::replace(&mut seen[successor as usize], true) {
                    queue.push(successor);
                    parents.push(next as u32);
                }
            });
        }
        next += 1;
    }
    Err(Undecided("the built-in engine lost a path that it had found; please report this".into()))
}

/// Gives `found` each strongly connected component among the nodes `within`, and whether it has a
/// cycle. A component comes after all those that it leads to. This is Tarjan's algorithm.
pub fn components(
    graph: &impl Digraph,
    within: impl Fn(Node) -> bool,
    watch: &Watch<'_>,
    mut found: impl FnMut(&[Node], bool),
) -> Result<(), Undecided> {
    const NEW: u32 = 0;
    const DONE: u32 = u32::MAX;
    /// A node whose successors are being visited.
    struct Visit {
        rank: u32,
        lowest: u32,
        /// How many of the waiting nodes are its own.
        waiting: u32,
        cyclic: bool,
    }
    watch.afford(graph.size() * 4)?;
    let mut roots = 0..graph.size() as Node;
    // A node's rank is its position among the open nodes, counted from 1.
    let mut ranks: Vec<u32> = roots.clone().map(|node| if within(node) { NEW } else { DONE }).collect();
    let (mut open, mut visits, mut waiting) = (Vec::new(), Vec::<Visit>::new(), Vec::new());
    let mut entered = 0;
    loop {
        let node = match visits.last_mut() {
            None => roots.next(),
            Some(visit) if visit.waiting > 0 => {
                visit.waiting -= 1;
                waiting.pop()
            }
            Some(&mut Visit { rank, lowest, cyclic, .. }) => {
                visits.pop();
                if lowest == rank {
                    let members: &[Node] = &open[rank as usize - 1..];
                    found(members, cyclic || members.len() > 1);
                    open.drain(rank as usize - 1..).for_each(|member| ranks[member as usize] = DONE);
                } else if let Some(parent) = visits.last_mut() {
                    parent.lowest = parent.lowest.min(lowest);
                }
                continue;
            }
        };
        let Some(node) = node else { return Ok(()) };
        // A node that was entered while it waited has a higher rank than the one that it waited for.
        if ranks[node as usize] != NEW {
            continue;
        }
        entered += 1;
        watch.tick(entered)?;
        watch.push(&mut open, node)?;
        watch.reserve(&mut waiting, 256)?;
        let rank = open.len() as u32;
        ranks[node as usize] = rank;
        let mut visit = Visit { rank, lowest: rank, waiting: 0, cyclic: false };
        graph.each_successor(node, |successor| match ranks[successor as usize] {
            NEW => {
                waiting.push(successor);
                visit.waiting += 1;
            }
            other => {
                visit.lowest = visit.lowest.min(other);
                visit.cyclic |= other == rank;
            }
        });
        watch.push(&mut visits, visit)?;
    }
}

/// Things that must each hold again and again. The function takes the number of one, and a node.
pub struct Recurring<F> {
    pub count: usize,
    pub holds: F,
}

impl<F: Fn(usize, Node) -> bool> Recurring<F> {
    pub fn are_met_in(&self, members: &[Node]) -> bool {
        (0..self.count).all(|condition| members.iter().any(|&node| (self.holds)(condition, node)))
    }

    /// For each node `within` that lies on a cycle there that meets every condition, a number that
    /// names its component; for any other, `ABSENT`.
    pub fn cycles(
        &self,
        graph: &impl Digraph,
        within: impl Fn(Node) -> bool,
        watch: &Watch<'_>,
    ) -> Result<Vec<u32>, Undecided> {
        let mut names = watch.filled(ABSENT, graph.size())?;
        components(graph, within, watch, |members, cyclic| {
            if cyclic && self.are_met_in(members) {
                members.iter().for_each(|&node| names[node as usize] = members[0]);
            }
        })?;
        Ok(names)
    }

    /// A short cycle from `start` that meets every condition, in its component of `cycles`.
    pub fn cycle_from(
        &self,
        graph: &impl Digraph,
        cycles: &[u32],
        start: Node,
        watch: &Watch<'_>,
    ) -> Result<Trail, Undecided> {
        let inside = |node: Node| cycles[node as usize] == cycles[start as usize];
        let mut nodes = vec![start];
        let go_on = |nodes: &mut Vec<Node>, is_goal: &dyn Fn(Node) -> bool| {
            let mut sources = Vec::new();
            graph.each_successor(nodes[nodes.len() - 1], |successor| sources.push(successor));
            let path = shortest_path(graph, &sources, inside, |node| inside(node) && is_goal(node), watch);
            path.map(|path| nodes.extend(path))
        };
        for condition in 0..self.count {
            if !nodes.iter().any(|&node| (self.holds)(condition, node)) {
                go_on(&mut nodes, &|node| (self.holds)(condition, node))?;
            }
        }
        go_on(&mut nodes, &|node| node == start)?;
        nodes.pop();
        Ok(Trail { nodes, loop_from: Some(0) })
    }
}

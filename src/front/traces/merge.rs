//! Merges runs into a graph.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::input::Remark;
use super::options::Merge;
use super::scan::Follower;
use super::values::too_many;

/// More edges than this take gigabytes, and no checker would get through them.
const MAX_EDGES: usize = 12_000_000;

/// The node that stands before the first step of every run.
const START: u32 = 0;

#[derive(Clone, Copy, Default)]
struct Node {
    valuation: u32,
    /// What the merge remembers here, for the next step.
    past: u32,
    ends_a_run: bool,
    /// A bit for each of the first valuations that it has an edge for, so that few rows wait for `edges`.
    leads_to: u64,
}

/// Zero for a valuation that has no bit.
fn bit(valuation: u32) -> u64 {
    1u64.unbounded_shl(valuation)
}

pub struct Merger {
    merge: Merge,
    nodes: Vec<Node>,
    /// The node for what the merge remembers of the past, and a valuation.
    merged: HashMap<(u32, u32), u32>,
    edges: HashSet<(u32, u32)>,
    /// The valuations that a window remembers.
    windows: IndexSet<Box<[u32]>, RandomState>,
    runs: u64,
}

impl Merger {
    pub fn new(merge: Merge) -> Self {
        let (merged, edges) = Default::default();
        let windows = IndexSet::from_iter([Box::default()]);
        Merger { merge, nodes: vec![Node::default()], merged, edges, windows, runs: 0 }
    }

    fn add_edge(&mut self, from: u32, valuation: u32) -> u32 {
        let (before, new) = (self.nodes[from as usize].past, self.nodes.len() as u32);
        let to = *self.merged.entry((before, valuation)).or_insert(new);
        if to == new {
            let past = match self.merge {
                Merge::Time => before + 1,
                Merge::State => 0,
                Merge::Prefix => new,
                Merge::Window(width) => {
                    let seen = [&self.windows[before as usize][..], &[valuation]].concat();
                    self.windows.insert_full(seen[seen.len().saturating_sub(width - 1)..].into()).0 as u32
                }
            };
            self.nodes.push(Node { valuation, past, ..Node::default() });
        }
        self.edges.insert((from, to));
        self.nodes[from as usize].leads_to |= bit(valuation);
        to
    }

    /// Numbers the nodes breadth first, and siblings by the rank of their valuations, so that the
    /// graph does not depend on the order of the runs.
    pub fn into_graph(self, rank: &[u32]) -> Graph {
        drop(self.merged);
        let ranked = |(from, to): (u32, u32)| (from, rank[self.nodes[to as usize].valuation as usize], to);
        let mut edges: Vec<_> = self.edges.into_iter().map(ranked).collect();
        edges.sort_unstable();
        let mut offsets = vec![0; self.nodes.len() + 1];
        edges.iter().for_each(|&(from, _, _)| offsets[from as usize + 1] += 1);
        (1..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);

        let mut graph = Graph { runs: self.runs, ..Graph::default() };
        let mut numbers = vec![u32::MAX; self.nodes.len()];
        let mut queue = vec![START as usize];
        let mut next = 0;
        while let Some(&node) = queue.get(next) {
            next += 1;
            let successors = edges[offsets[node]..offsets[node + 1]].iter().map(|&(_, _, to)| {
                if numbers[to as usize] == u32::MAX {
                    numbers[to as usize] = queue.len() as u32 - 1;
                    queue.push(to as usize);
                }
                numbers[to as usize]
            });
            if node == START as usize {
                graph.initial = successors.count() as u32;
                continue;
            }
            graph.first.push(graph.successors.len() as u32);
            graph.successors.extend(successors);
            let Node { valuation, ends_a_run, .. } = self.nodes[node];
            if ends_a_run {
                graph.successors.push((self.nodes.len() - 1 + graph.ends.len()) as u32);
                graph.ends.push(graph.valuations.len() as u32);
            }
            graph.valuations.push(valuation);
        }
        graph.first.push(graph.successors.len() as u32);
        graph
    }
}

impl Follower for Merger {
    /// The node that it has come to, which is [`START`] by default.
    type Run = u32;

    #[inline]
    fn step(&mut self, node: &mut u32, valuation: u32, line: u64) -> Result<(), Box<Remark>> {
        let Node { past, leads_to, .. } = self.nodes[*node as usize];
        *node = match self.merged.get(&(past, valuation)) {
            Some(&next) if leads_to & bit(valuation) != 0 || self.edges.contains(&(*node, next)) => next,
            _ if self.edges.len() < MAX_EDGES => self.add_edge(*node, valuation),
            _ => {
                let error = too_many(format!("the merged model has more than {MAX_EDGES} edges"));
                return Err(Remark::at(line, error.hint("or merge more, with `--merge state`")));
            }
        };
        Ok(())
    }

    fn finish(&mut self, node: u32, _file: usize, _name: &[u8]) {
        self.nodes[node as usize].ends_a_run = true;
        self.runs += u64::from(node != START);
    }
}

/// The merged runs. Its *states* are the nodes, followed by an end state for each last node of a run.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub runs: u64,
    /// The nodes below this one are initial.
    pub initial: u32,
    /// Of each node.
    pub valuations: Vec<u32>,
    /// The node that leads to each end state.
    pub ends: Vec<u32>,
    /// Where each node's successors start, and then where the last one's stop.
    pub first: Vec<u32>,
    pub successors: Vec<u32>,
}

impl Graph {
    pub fn nodes(&self) -> u32 {
        self.valuations.len() as u32
    }

    pub fn states(&self) -> u32 {
        self.nodes() + self.ends.len() as u32
    }

    /// The node whose values a state has.
    pub fn node_of(&self, state: u32) -> u32 {
        state.checked_sub(self.nodes()).map_or(state, |end| self.ends[end as usize])
    }

    /// An end state, if it has one, comes last.
    pub fn successors(&self, state: u32) -> &[u32] {
        match self.first.get(state as usize..) {
            Some(&[start, stop, ..]) => &self.successors[start as usize..stop as usize],
            _ => &[],
        }
    }
}

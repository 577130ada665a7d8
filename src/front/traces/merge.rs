//! Merges runs into a graph.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::input::Remark;
use super::options::Merge;
use super::scan::Follower;
use crate::diagnostic::Diagnostic;

/// More nodes than this take gigabytes, and no checker would get through them.
const MAX_NODES: usize = 20_000_000;

/// Edges are added so many at a time, so that the processor can wait for several at once.
const BATCH: usize = 256;

/// Where a run has come to. By default, before its first step.
#[derive(Clone, Copy, Default)]
pub struct Position {
    node: u32,
    /// What the merge remembers there, for the next step.
    past: u32,
}

/// The node that stands before the first step of every run.
const START: u32 = 0;

pub struct Merger {
    merge: Merge,
    /// A node is what the merge remembers of the past, and a valuation.
    nodes: HashMap<(u32, u32), Position>,
    /// For each node, its valuation, and whether some run ends in it.
    facts: Vec<(u32, bool)>,
    /// The valuations that a window remembers.
    windows: IndexSet<Box<[u32]>, RandomState>,
    edges: HashSet<(u32, u32)>,
    new_edges: Vec<(u32, u32)>,
    runs: u64,
}

impl Merger {
    pub fn new(merge: Merge) -> Self {
        let (nodes, edges, new_edges) = Default::default();
        let windows = IndexSet::from_iter([Box::default()]);
        Merger { merge, nodes, facts: vec![(0, false)], windows, edges, new_edges, runs: 0 }
    }

    fn add_node(&mut self, before: u32, valuation: u32) -> Position {
        let node = self.facts.len() as u32;
        let past = match self.merge {
            Merge::Time => before + 1,
            Merge::State => 0,
            Merge::Prefix => node,
            Merge::Window(width) => {
                let seen = [&self.windows[before as usize][..], &[valuation]].concat();
                self.windows.insert_full(seen[seen.len().saturating_sub(width - 1)..].into()).0 as u32
            }
        };
        self.facts.push((valuation, false));
        *self.nodes.entry((before, valuation)).or_insert(Position { node, past })
    }

    fn add_edges(&mut self) {
        for edge in self.new_edges.drain(..) {
            self.edges.insert(edge);
        }
    }

    /// Numbers the nodes breadth first, and siblings by the rank of their valuations, so that the
    /// graph does not depend on the order of the runs.
    pub fn into_graph(mut self, rank: &[u32]) -> Graph {
        self.add_edges();
        let mut edges: Vec<_> = self
            .edges
            .into_iter()
            .map(|(from, to)| (from, rank[self.facts[to as usize].0 as usize], to))
            .collect();
        edges.sort_unstable();
        let mut offsets = vec![0; self.facts.len() + 1];
        edges.iter().for_each(|&(from, _, _)| offsets[from as usize + 1] += 1);
        (1..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);

        let mut graph = Graph { runs: self.runs, ..Graph::default() };
        let mut numbers = vec![u32::MAX; self.facts.len()];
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
            let (valuation, is_last) = self.facts[node];
            if is_last {
                graph.successors.push((self.facts.len() - 1 + graph.ends.len()) as u32);
                graph.ends.push(graph.valuations.len() as u32);
            }
            graph.valuations.push(valuation);
        }
        graph.first.push(graph.successors.len() as u32);
        graph
    }
}

impl Follower for Merger {
    type Run = Position;

    #[inline]
    fn step(&mut self, run: &mut Position, valuation: u32, line: u64) -> Result<(), Box<Remark>> {
        let next = match self.nodes.get(&(run.past, valuation)) {
            Some(&next) => next,
            None if self.nodes.len() < MAX_NODES => self.add_node(run.past, valuation),
            None => {
                let message = format!("the merged model has more than {MAX_NODES} nodes");
                let error = Diagnostic::error(crate::front::codes::TOO_LARGE, message).hint(
                    "take fewer `--vars`, turn readings into bands with `--derive`, or `--merge state`",
                );
                return Err(Remark::at(line, error));
            }
        };
        self.new_edges.push((run.node, next.node));
        if self.new_edges.len() == BATCH {
            self.add_edges();
        }
        *run = next;
        Ok(())
    }

    fn finish(&mut self, run: Position, _file: usize, _name: &[u8]) {
        self.facts[run.node as usize].1 = true;
        self.runs += u64::from(run.node != START);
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

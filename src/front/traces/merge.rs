//! Merges runs into a graph.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::input::Remark;
use super::options::Merge;
use super::scan::Follower;
use crate::diagnostic::Diagnostic;

/// More nodes than this take gigabytes, and no checker would get through them.
const MAX_NODES: usize = 20_000_000;

/// Stands before the first step of every run.
const START: u32 = 0;

pub struct Merger {
    merge: Merge,
    /// After [`START`], each node is what its merge remembers of the past, and a valuation.
    nodes: IndexSet<(u32, u32), RandomState>,
    /// The valuations that a window remembers.
    pasts: IndexSet<Box<[u32]>, RandomState>,
    /// From a node and the next valuation to the next node.
    edges: HashMap<(u32, u32), u32>,
    /// Whether some run ends in each node.
    last: Vec<bool>,
    runs: u64,
}

impl Merger {
    pub fn new(merge: Merge) -> Self {
        let nodes = IndexSet::from_iter([(u32::MAX, u32::MAX)]);
        Merger {
            merge,
            nodes,
            pasts: IndexSet::default(),
            edges: HashMap::default(),
            last: vec![false],
            runs: 0,
        }
    }

    fn add_edge(&mut self, from: u32, valuation: u32) -> u32 {
        let (past, previous) = self.nodes[from as usize];
        let past = match self.merge {
            Merge::Time => past.wrapping_add(1),
            Merge::State => 0,
            Merge::Prefix => from,
            Merge::Window(width) => {
                let seen = self
                    .pasts
                    .get_index(past as usize)
                    .map_or(Vec::new(), |past| [past, &[previous][..]].concat());
                self.pasts.insert_full(seen[seen.len().saturating_sub(width - 1)..].into()).0 as u32
            }
        };
        let to = self.nodes.insert_full((past, valuation)).0 as u32;
        self.last.resize(self.nodes.len(), false);
        self.edges.insert((from, valuation), to);
        to
    }

    /// Numbers the nodes breadth first, and siblings by the rank of their valuations, so that the
    /// graph does not depend on the order of the runs.
    pub fn into_graph(self, rank: &[u32]) -> Graph {
        let mut edges: Vec<_> =
            self.edges.into_iter().map(|((from, next), to)| (from, rank[next as usize], to)).collect();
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
            if self.last[node] {
                graph.successors.push((self.nodes.len() - 1 + graph.ends.len()) as u32);
                graph.ends.push(graph.valuations.len() as u32);
            }
            graph.valuations.push(self.nodes[node].1);
        }
        graph.first.push(graph.successors.len() as u32);
        graph
    }
}

impl Follower for Merger {
    /// The node that it has come to.
    type Run = u32;

    #[inline]
    fn step(&mut self, node: &mut u32, valuation: u32, line: u64) -> Result<(), Box<Remark>> {
        *node = match self.edges.get(&(*node, valuation)) {
            Some(&to) => to,
            None if self.nodes.len() <= MAX_NODES => self.add_edge(*node, valuation),
            None => {
                let message = format!("the merged model has more than {MAX_NODES} nodes");
                let error = Diagnostic::error(crate::front::codes::TOO_LARGE, message).hint(
                    "take fewer `--vars`, turn readings into bands with `--derive`, or `--merge state`",
                );
                return Err(Remark::at(line, error));
            }
        };
        Ok(())
    }

    fn finish(&mut self, node: u32, _file: usize, _name: &[u8]) {
        self.last[node as usize] = true;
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

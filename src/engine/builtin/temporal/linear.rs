//! Looks for a run that an automaton accepts, in the product of the two.

use super::fairness::System;
use super::paths::{Digraph, Node, Recurring, Trail};
use crate::engine::Undecided;
use crate::engine::builtin::search::{ABSENT, CAPACITY, Graph, StateId, path_along};
use crate::engine::builtin::watch::{Watch, out_of_memory};
use crate::logic::Automaton;

/// How many consecutive states share a page of numbers, for one state of the automaton.
const PAGE: usize = 256;

/// A node is a state and a *claim*: the automaton's state before reading it. Edges are not stored.
struct Product<'a> {
    graph: &'a Graph,
    automaton: &'a Automaton<usize>,
    /// In breadth-first order.
    nodes: Vec<(StateId, u32)>,
    parents: Vec<Node>,
    /// Which page of `numbers` serves each range of states, for each claim in turn. Page 0 stays
    /// empty, and serves all the ranges that were never met.
    pages: Vec<u32>,
    pages_per_claim: usize,
    numbers: Vec<Node>,
}

impl<'a> Product<'a> {
    fn new(graph: &'a Graph, automaton: &'a Automaton<usize>, watch: &Watch<'_>) -> Result<Self, Undecided> {
        let pages_per_claim = graph.expanded.div_ceil(PAGE);
        let pages = watch.filled(0, pages_per_claim * automaton.states.len())?;
        let (nodes, parents, numbers) = (Vec::new(), Vec::new(), vec![ABSENT; PAGE]);
        Ok(Product { graph, automaton, nodes, parents, pages, pages_per_claim, numbers })
    }

    #[inline]
    fn page(&self, state: StateId, claim: usize) -> usize {
        claim * self.pages_per_claim + state as usize / PAGE
    }

    #[inline]
    fn cell(&self, state: StateId, claim: usize) -> usize {
        self.pages[self.page(state, claim)] as usize * PAGE + state as usize % PAGE
    }

    #[inline]
    fn meet(
        &mut self,
        state: StateId,
        claim: usize,
        parent: Node,
        watch: &Watch<'_>,
    ) -> Result<(), Undecided> {
        if self.numbers[self.cell(state, claim)] != ABSENT {
            return Ok(());
        }
        if self.nodes.len() >= CAPACITY {
            return Err(out_of_memory());
        }
        let page = self.page(state, claim);
        if self.pages[page] == 0 {
            self.pages[page] = (self.numbers.len() / PAGE) as u32;
            watch.reserve(&mut self.numbers, PAGE)?;
            self.numbers.extend([ABSENT; PAGE]);
        }
        let cell = self.cell(state, claim);
        self.numbers[cell] = self.nodes.len() as Node;
        watch.push(&mut self.nodes, (state, claim as u32))?;
        watch.push(&mut self.parents, parent)
    }

    /// The automaton's states after it has read the node's state.
    #[inline]
    fn moves(&self, node: Node) -> impl Iterator<Item = usize> + use<'a> {
        let (graph, automaton, (state, claim)) = (self.graph, self.automaton, self.nodes[node as usize]);
        let edges = automaton.states[claim as usize].edges.iter();
        let enabled =
            edges.filter(move |edge| edge.enabled(|atom| graph.holds(automaton.atoms[atom], state)));
        enabled.map(|edge| edge.target)
    }

    fn state(&self, node: Node) -> StateId {
        self.nodes[node as usize].0
    }

    fn project(&self, mut trail: Trail) -> Trail {
        trail.nodes.iter_mut().for_each(|node| *node = self.state(*node));
        trail
    }
}

impl Digraph for Product<'_> {
    fn size(&self) -> usize {
        self.nodes.len()
    }

    fn each_successor(&self, node: Node, mut visit: impl FnMut(Node)) {
        for claim in self.moves(node).filter(|&claim| !self.automaton.is_final(claim)) {
            self.graph
                .successors(self.state(node))
                .for_each(|next| visit(self.numbers[self.cell(next, claim)]));
        }
    }
}

/// A shortest run after which the automaton accepts any fair continuation, or else a fair lasso.
pub fn accepted_run(system: &System<'_>, automaton: &Automaton<usize>) -> Result<Option<Trail>, Undecided> {
    let System { graph, watch, fairness, .. } = *system;
    if automaton.is_empty() {
        return Ok(None);
    }
    let mut product = Product::new(graph, automaton, watch)?;
    for state in graph.initial_states() {
        product.meet(state, 0, ABSENT, watch)?;
    }
    let mut node = 0;
    while (node as usize) < product.size() {
        watch.tick(node as usize)?;
        let state = product.state(node);
        for claim in product.moves(node) {
            if !automaton.is_final(claim) {
                graph.successors(state).try_for_each(|next| product.meet(next, claim, node, watch))?;
            } else if system.fair()?(state) {
                return Ok(Some(product.project(Trail::finite(path_along(&product.parents, node)))));
            }
        }
        node += 1;
    }

    let promising = promising(automaton, watch)?;
    if !promising.contains(&true) {
        return Ok(None);
    }
    let claim = |node: Node| product.nodes[node as usize].1 as usize;
    let holds = |condition: usize, node| match fairness.get(condition) {
        Some(&atom) => graph.holds(atom, product.state(node)),
        None => automaton.states[claim(node)].accepting,
    };
    let conditions = Recurring { count: fairness.len() + 1, holds };
    let cycles = conditions.cycles(&product, |node| promising[claim(node)], watch)?;
    let Some(nearest) = cycles.iter().position(|&name| name != ABSENT) else { return Ok(None) };
    let cycle = conditions.cycle_from(&product, &cycles, nearest as Node, watch)?;
    Ok(Some(product.project(cycle.after(path_along(&product.parents, nearest as Node)))))
}

impl Digraph for Automaton<usize> {
    fn size(&self) -> usize {
        self.states.len()
    }

    fn each_successor(&self, node: Node, mut visit: impl FnMut(Node)) {
        self.states[node as usize].edges.iter().for_each(|edge| visit(edge.target as Node));
    }
}

/// The automaton's states that lie on an accepting cycle, final ones apart.
fn promising(automaton: &Automaton<usize>, watch: &Watch<'_>) -> Result<Vec<bool>, Undecided> {
    let accepting =
        Recurring { count: 1, holds: |_, claim: Node| automaton.states[claim as usize].accepting };
    let cycles = accepting.cycles(automaton, |claim| !automaton.is_final(claim as usize), watch)?;
    Ok(cycles.into_iter().map(|name| name != ABSENT).collect())
}

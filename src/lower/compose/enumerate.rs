//! Lists the states and moves of a sequential process.

use std::rc::Rc;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::Composer;
use crate::ir::interpret::process::{Move, Space, TermId};

/// The work, in moves and units of memory, after which a process on its own counts as large.
const SMALL: usize = 200_000;

/// The work after which a process counts as endless.
const LARGE: usize = 3_000_000;

/// What is kept of an endless process: enough to find a short counterexample.
const SAMPLE: usize = 500;

/// The states in the order found. A move may lead to an error or, if it is cut short, to no state here.
pub(super) struct Graph {
    pub starts: Vec<Move>,
    pub states: IndexSet<TermId, foldhash::fast::RandomState>,
    pub moves: Vec<Vec<Move>>,
    pub is_cut_short: bool,
}

impl Composer<'_> {
    pub(super) fn enumerate(&mut self, term: TermId) -> Graph {
        let alone = search(&mut self.space, term, SMALL, |_| true);
        if !alone.is_cut_short {
            return alone;
        }
        // Its partners may keep it to a few of its states.
        if let Some(reached) = self.reached() {
            return search(&mut self.space, term, usize::MAX, |next| reached.contains(&next));
        }
        let whole = (term != self.root).then(|| search(&mut self.space, term, LARGE, |_| true));
        whole
            .filter(|graph| !graph.is_cut_short)
            .unwrap_or_else(|| search(&mut self.space, term, SAMPLE, |_| true))
    }

    fn reached(&mut self) -> Option<Rc<HashSet<TermId>>> {
        let (space, root) = (&mut self.space, self.root);
        let reached = self.reached.get_or_insert_with(|| {
            let system = search(space, root, LARGE, |_| true);
            let mut pending: Vec<TermId> =
                (!system.is_cut_short).then_some(system.states)?.into_iter().collect();
            let mut terms = HashSet::default();
            while let Some(term) = pending.pop() {
                if terms.insert(term) {
                    pending.extend(space[term].operands());
                }
            }
            Some(Rc::new(terms))
        });
        reached.clone()
    }
}

/// Breadth first, leaving out the moves to states that are not `wanted`.
fn search(space: &mut Space<'_>, term: TermId, budget: usize, wanted: impl Fn(TermId) -> bool) -> Graph {
    let starts = space.starts(term);
    let states = starts.iter().map(|start| start.next).filter(|&next| !space.is_error(next)).collect();
    let mut graph = Graph { starts, states, moves: Vec::new(), is_cut_short: false };
    let (before, mut count) = (space.load(), 0);
    while let Some(&state) = graph.states.get_index(graph.moves.len()) {
        let mut moves = space.moves(state).to_vec();
        moves.retain(|taken| space.is_error(taken.next) || wanted(taken.next));
        count += moves.len();
        let is_spent = count + (space.load() - before) > budget;
        for taken in moves.iter().filter(|taken| !space.is_error(taken.next)) {
            if is_spent {
                graph.is_cut_short |= !graph.states.contains(&taken.next);
            } else {
                graph.states.insert(taken.next);
            }
        }
        graph.moves.push(moves);
        if graph.is_cut_short {
            graph.states.truncate(graph.moves.len().max(graph.starts.len()));
        }
    }
    graph
}

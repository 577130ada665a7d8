//! Shortens the suite of a small model by a breadth-first search over states and what has been
//! covered on the way there. It finds the shortest suite if no level outgrows the beam.

use foldhash::HashSet;

use super::graph::{Graph, MoveId, NodeId, Walk};

/// The width of the beam times the suite's cost times the words in a set of goals.
const EFFORT: usize = 100_000;

/// A narrower beam does no better than the greedy plan.
const MIN_WIDTH: usize = 20;

/// A set of goals, as bits.
type Covered = Vec<u64>;

struct Partial {
    node: NodeId,
    covered: Covered,
    tests: usize,
    /// Its last move, as a position in the search's history.
    last: usize,
}

struct Beam<'g, 'a> {
    graph: &'g Graph<'a>,
    wanted: &'g [bool],
    /// Each move taken, and the position of the one before it.
    history: Vec<(MoveId, Option<usize>)>,
    seen: HashSet<(NodeId, Covered)>,
}

fn count(covered: &Covered) -> usize {
    covered.iter().map(|word| word.count_ones() as usize).sum()
}

/// A suite of fewer than `cost` steps that covers all that is wanted, in a graph that is fully explored.
pub fn shorter(graph: &Graph<'_>, wanted: &[bool], cost: usize) -> Option<Vec<Walk>> {
    let (words, total) = (wanted.len().div_ceil(64), wanted.iter().filter(|&&it| it).count());
    let width = Some(EFFORT.checked_div(cost * words)?).filter(|&width| width >= MIN_WIDTH)?;
    let mut beam = Beam { graph, wanted, history: Vec::new(), seen: HashSet::default() };
    let mut level: Vec<_> = graph.starts.clone().filter_map(|start| beam.take(None, start)).collect();
    for _ in 0..cost {
        // Starting afresh costs no step.
        let restarts = level.iter().flat_map(|from| graph.starts.clone().map(move |start| (from, start)));
        let restarts: Vec<_> =
            restarts.take(width).filter_map(|(from, start)| beam.take(Some(from), start)).collect();
        level.extend(restarts);
        level.sort_by_key(|partial| (total - count(&partial.covered), partial.tests));
        level.truncate(width);
        if count(&level.first()?.covered) == total {
            return Some(beam.walks(&level[0]));
        }
        let onward = level.iter().flat_map(|from| graph.moves_from(from.node).map(move |step| (from, step)));
        level = onward.take(8 * width).filter_map(|(from, step)| beam.take(Some(from), step)).collect();
        level.sort_by_key(|partial| (total - count(&partial.covered), partial.tests));
    }
    None
}

impl Beam<'_, '_> {
    /// `None` if the search has been there before.
    fn take(&mut self, from: Option<&Partial>, id: MoveId) -> Option<Partial> {
        let step = &self.graph.moves[id];
        let mut covered = from.map_or(vec![0; self.wanted.len().div_ceil(64)], |from| from.covered.clone());
        step.covers
            .iter()
            .filter(|&&goal| self.wanted[goal])
            .for_each(|goal| covered[goal / 64] |= 1 << (goal % 64));
        self.seen.insert((step.target, covered.clone())).then(|| {
            self.history.push((id, from.map(|from| from.last)));
            let tests = from.map_or(0, |from| from.tests) + usize::from(step.origin.is_none());
            Partial { node: step.target, covered, tests, last: self.history.len() - 1 }
        })
    }

    fn walks(&self, partial: &Partial) -> Vec<Walk> {
        let back = std::iter::successors(Some(partial.last), |&at| self.history[at].1);
        let mut moves: Vec<_> = back.map(|at| self.history[at].0).collect();
        moves.reverse();
        moves.chunk_by(|_, &next| self.graph.moves[next].origin.is_some()).map(<[_]>::to_vec).collect()
    }
}

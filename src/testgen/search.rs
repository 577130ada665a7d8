//! Breadth-first search for the nearest move that covers something new.

use fastrand::Rng;
use foldhash::HashSet;

use super::cone::Cone;
use super::goals::GoalId;
use super::graph::{Graph, MoveId, NodeId, Walk};
use crate::ir::Value;

/// A narrow search looks at no more nodes than this.
const MAX_NARROW_NODES: usize = 20_000;

/// A glance ends when it has looked at this many nodes, or met this many.
const GLANCED_NODES: usize = 24;
const GLANCED_SUCCESSORS: usize = 64;

/// Which nodes a search goes on from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// The first few that a narrow search would.
    Glance,
    /// Those that give some variable a value that it has not had yet, as in Lipovetzky and Geffner,
    /// "Width and serialization of classical planning problems" (2012). They are few even in a
    /// product of many regions, and usually enough.
    Narrow,
    /// All that differ within the cone.
    Full,
}

pub enum Found {
    Path(Walk),
    /// Every node within the search's breadth and depth has been seen.
    Nothing,
    OutOfBudget,
}

#[derive(Clone, Copy)]
pub struct Search<'s> {
    pub cone: &'s Cone,
    pub breadth: Breadth,
    pub is_sought: &'s dyn Fn(GoalId) -> bool,
    /// Moves that need arranging may be taken.
    pub may_arrange: bool,
}

struct Reached {
    node: NodeId,
    /// The move here, and the position of the node that it came from.
    by: Option<MoveId>,
    parent: Option<usize>,
    depth: usize,
}

#[derive(Default)]
struct Seen {
    nodes: HashSet<NodeId>,
    projections: HashSet<(Vec<Value>, Vec<GoalId>)>,
    values: HashSet<(usize, Value)>,
    fired: HashSet<GoalId>,
}

impl Search<'_> {
    /// A shortest path of at most `depth` steps, from a node or else from the start. With `ties`,
    /// which of the shortest is left to chance.
    pub fn run(
        &self,
        graph: &mut Graph<'_>,
        from: Option<NodeId>,
        depth: usize,
        mut ties: Option<&mut Rng>,
    ) -> Found {
        let mut seen = Seen::default();
        let mut queue: Vec<_> =
            from.map(|node| Reached { node, by: None, parent: None, depth: 0 }).into_iter().collect();
        for start in graph.starts.clone().filter(|&start| from.is_none() && self.may_take(graph, start)) {
            if self.gains(graph, start) {
                return Found::Path(vec![start]);
            }
            queue.push(Reached { node: graph.moves[start].target, by: Some(start), parent: None, depth: 0 });
        }
        queue.retain(|reached| self.is_new(graph, reached.node, &mut seen));
        let mut position = 0;
        while let Some(here) = queue.get(position).filter(|here| here.depth < depth) {
            let (node, depth) = (here.node, here.depth + 1);
            let is_too_wide = match self.breadth {
                Breadth::Glance => position > GLANCED_NODES,
                Breadth::Narrow => position > MAX_NARROW_NODES,
                Breadth::Full => false,
            };
            if is_too_wide || (graph.enabled(node).is_none() && graph.is_exhausted()) {
                return Found::OutOfBudget;
            }
            for rule in self.rules(graph, here, ties.as_deref_mut()) {
                if self.breadth == Breadth::Glance && seen.nodes.len() > GLANCED_SUCCESSORS {
                    return Found::OutOfBudget;
                }
                let steps = graph.follow(node, rule);
                for step in steps.filter(|&step| self.may_take(graph, step)) {
                    if self.gains(graph, step) {
                        let back =
                            std::iter::successors(Some(&queue[position]), |it| Some(&queue[it.parent?]));
                        let mut path: Walk = [step].into_iter().chain(back.filter_map(|it| it.by)).collect();
                        path.reverse();
                        return Found::Path(path);
                    }
                    let node = graph.moves[step].target;
                    if self.is_new(graph, node, &mut seen) {
                        queue.push(Reached { node, by: Some(step), parent: Some(position), depth });
                    }
                }
            }
            if self.cone.rules.len() == graph.rules().len() {
                graph.expand(node);
            }
            position += 1;
        }
        Found::Nothing
    }

    fn rules(&self, graph: &Graph<'_>, here: &Reached, ties: Option<&mut Rng>) -> Vec<usize> {
        let in_cone = |rule: &usize| self.cone.rules.binary_search(rule).is_ok();
        let mut rules = match graph.enabled(here.node) {
            Some(enabled) => enabled.iter().copied().filter(in_cone).collect(),
            None => self.cone.rules.clone(),
        };
        match ties {
            Some(rng) => rng.shuffle(&mut rules),
            // The rules before the last one taken have likely had their turn.
            None => {
                let last = graph.found_by[here.node];
                let split = rules.partition_point(|&rule| rule < last);
                rules.rotate_left(split);
            }
        }
        rules
    }

    fn may_take(&self, graph: &Graph<'_>, step: MoveId) -> bool {
        self.may_arrange || !graph.moves[step].needs_arranging
    }

    fn gains(&self, graph: &Graph<'_>, step: MoveId) -> bool {
        graph.moves[step].covers.iter().any(|&goal| (self.is_sought)(goal))
    }

    fn is_new(&self, graph: &Graph<'_>, id: NodeId, seen: &mut Seen) -> bool {
        let node = &graph.nodes[id];
        let values = self.cone.variables.iter().map(|&variable| (variable, node.state[variable].clone()));
        seen.nodes.insert(id)
            && match self.breadth {
                Breadth::Full if self.cone.variables.len() == node.state.len() => true,
                Breadth::Full => {
                    seen.projections.insert((values.map(|(_, value)| value).collect(), node.fired.clone()))
                }
                Breadth::Glance | Breadth::Narrow => {
                    let before = seen.values.len() + seen.fired.len();
                    seen.values.extend(values);
                    seen.fired.extend(&node.fired);
                    seen.values.len() + seen.fired.len() > before || seen.nodes.len() == 1
                }
            }
    }
}

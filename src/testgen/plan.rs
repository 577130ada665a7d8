//! Plans a short suite: go on to the nearest thing not yet covered, or start afresh if that is nearer.
//!
//! The shortest suite is NP-hard to find. A small model is explored whole and planned many times,
//! with ties broken at random, and `beam` then tries to do better. A large one is planned once, a
//! cone at a time, with a glance after each find for whatever else is near.

use fastrand::Rng;

use super::beam::shorter;
use super::cone::{Cone, cones, relaxed};
use super::goals::{GoalId, Goals};
use super::graph::{Graph, Walk};
use super::search::{Breadth, Found, Search};
use crate::ir::Model;
use crate::ir::interpret::Interpreter;

/// A model is small if its graph weighs no more than this.
const SMALL: usize = 1 << 20;

const MAX_ATTEMPTS: usize = 100;

/// Attempts times goals times moves stays under this.
const EFFORT: usize = 2_000_000;

pub struct Planner<'g, 'a> {
    pub graph: &'g mut Graph<'a>,
    is_small: bool,
    /// The last group has every goal, in the whole model.
    groups: Vec<(Cone, Vec<GoalId>)>,
    /// The goals that are known to be out of reach.
    pub impossible: Vec<bool>,
    /// The model whose cones those are. A small one needs none.
    relaxed: Option<Model>,
    rng: Rng,
}

/// A suite in the making.
struct Draft {
    open: Vec<bool>,
    walks: Vec<Walk>,
    /// The last walk is not to be extended.
    is_closed: bool,
    max_length: usize,
}

impl Draft {
    fn seeks(&self, goals: &Goals, goal: GoalId) -> bool {
        self.open[goal] && goals.list[goal].serves.is_none_or(|served| self.open[served])
    }
}

pub fn cost(walks: &[Walk]) -> usize {
    walks.iter().map(|walk| walk.len() - 1).sum()
}

impl<'g, 'a> Planner<'g, 'a> {
    pub fn new(graph: &'g mut Graph<'a>, seed: u64) -> Self {
        let mut explored = 0;
        while explored < graph.nodes.len() && graph.weight() <= SMALL && !graph.is_exhausted() {
            graph.expand(explored);
            explored += 1;
        }
        let is_small = explored == graph.nodes.len();
        let (model, machine) = (graph.model(), graph.machine.machine());
        let relaxed = (!is_small).then(|| relaxed(model));
        let mut groups = relaxed.as_ref().map_or(Vec::new(), |relaxed| cones(relaxed, graph.goals));
        groups.push((Cone::whole(model, machine), (0..graph.goals.list.len()).collect()));
        let impossible =
            graph.reached().iter().map(|&reached| is_small && !reached && !graph.has_met_limit()).collect();
        Planner { graph, is_small, groups, impossible, relaxed, rng: Rng::with_seed(seed) }
    }

    pub fn cover(&mut self, wanted: &[bool], max_length: Option<usize>) -> Vec<Walk> {
        let work = wanted.len() * self.graph.moves.len();
        let attempts = if self.is_small { (EFFORT / work.max(1)).clamp(1, MAX_ATTEMPTS) } else { 1 };
        let goals = &self.graph.goals.list;
        let is_possible =
            |goal: GoalId| if self.is_small { self.graph.reached()[goal] } else { !self.impossible[goal] };
        let is_wanted = |goal: GoalId| wanted[goal] && is_possible(goal) && goals[goal].serves.is_none();
        let wanted: Vec<_> = (0..goals.len()).map(is_wanted).collect();
        // A full search needs no leading.
        let is_open = |goal: GoalId| wanted[goal] || (!self.is_small && goals[goal].serves.is_some());
        let open: Vec<_> = (0..goals.len()).map(is_open).collect();
        let attempt = |attempt| {
            let max_length = max_length.unwrap_or(usize::MAX);
            let mut draft = Draft { open: open.clone(), walks: Vec::new(), is_closed: true, max_length };
            self.fill(&mut draft, attempt > 0);
            self.trimmed(draft.walks, &wanted)
        };
        let best =
            (0..attempts).map(attempt).min_by_key(|walks| (cost(walks), walks.len())).unwrap_or_default();
        let is_free = max_length.is_none() && !self.graph.moves.iter().any(|step| step.needs_arranging);
        (self.is_small && is_free)
            .then(|| shorter(self.graph, &wanted, cost(&best)))
            .flatten()
            .unwrap_or(best)
    }

    /// What needs nothing arranged comes first, in tests of its own.
    fn fill(&mut self, draft: &mut Draft, at_random: bool) {
        let whole = self.groups.len() - 1;
        for may_arrange in [false, true] {
            draft.is_closed = true;
            let mut extend = |group, breadth| {
                matches!(self.extend(draft, group, breadth, may_arrange, at_random), Found::Path(_))
            };
            if whole == 0 {
                while extend(whole, Breadth::Full) {}
            }
            for group in 0..whole {
                while extend(group, Breadth::Narrow) {
                    while extend(whole, Breadth::Glance) {}
                }
            }
        }
        if whole > 0 {
            (0..whole).rev().chain([whole]).for_each(|group| self.finish(draft, group));
        }
    }

    /// Covers what a narrow search has left of a group, or shows that it cannot be covered.
    fn finish(&mut self, draft: &mut Draft, group: usize) {
        let found = loop {
            match self.extend(draft, group, Breadth::Full, true, false) {
                Found::Path(_) => {
                    while let Found::Path(_) = self.extend(draft, group, Breadth::Narrow, true, false) {}
                }
                other => break other,
            }
        };
        let (cone, goals) = &self.groups[group];
        let left: Vec<_> =
            goals.iter().copied().filter(|&goal| draft.open[goal] && !self.graph.reached()[goal]).collect();
        if left.is_empty() || !matches!(found, Found::Nothing) || draft.max_length != usize::MAX {
            return;
        }
        let is_whole = group + 1 == self.groups.len();
        for goal in if is_whole && !self.graph.has_met_limit() { left } else { self.out_of_reach(cone, left) }
        {
            (self.impossible[goal], draft.open[goal]) = (true, false);
        }
    }

    /// Those of the goals that cannot be covered even in the relaxed model, where their cone is exact.
    fn out_of_reach(&self, cone: &Cone, mut goals: Vec<GoalId>) -> Vec<GoalId> {
        let Some((model, machine)) = self.relaxed.as_ref().zip(self.graph.model().sole_machine()) else {
            return Vec::new();
        };
        let interpreter = Interpreter::new(model);
        let mut graph = Graph::new(interpreter.instance(machine, &[]), self.graph.goals, self.graph.budget);
        let search = Search { cone, breadth: Breadth::Full, is_sought: &|_| false, may_arrange: true };
        // An error may come from outside the cone, and hide a step that another state would have.
        let is_complete = matches!(search.run(&mut graph, None, usize::MAX, None), Found::Nothing)
            && graph.errors.is_empty();
        goals.retain(|&goal| is_complete && !graph.reached()[goal]);
        goals
    }

    /// Adds the nearest move that covers something open in the group.
    fn extend(
        &mut self,
        draft: &mut Draft,
        group: usize,
        breadth: Breadth,
        may_arrange: bool,
        at_random: bool,
    ) -> Found {
        let (cone, goals) = &self.groups[group];
        let all = self.graph.goals;
        if !goals.iter().any(|&goal| draft.seeks(all, goal)) {
            return Found::Nothing;
        }
        let is_sought = |goal: GoalId| draft.seeks(all, goal) && goals.binary_search(&goal).is_ok();
        let search = Search { cone, breadth, is_sought: &is_sought, may_arrange };
        let mut run = |graph: &mut Graph<'_>, from, depth| {
            search.run(graph, from, depth, at_random.then_some(&mut self.rng))
        };
        let current = draft.walks.last().filter(|_| !draft.is_closed);
        let end = current.and_then(|walk| Some((self.graph.moves[*walk.last()?].target, walk.len() - 1)));
        let onward = end.map(|(node, length)| run(self.graph, Some(node), draft.max_length - length));
        let depth = if let Some(Found::Path(path)) = &onward { path.len() - 1 } else { draft.max_length };
        let path = match (run(self.graph, None, depth), onward, draft.walks.last_mut()) {
            (Found::Path(path), ..) => {
                draft.walks.push(path.clone());
                path
            }
            (_, Some(Found::Path(path)), Some(walk)) => {
                walk.extend(&path);
                path
            }
            (nothing, ..) => return nothing,
        };
        draft.is_closed = false;
        path.iter()
            .flat_map(|&step| &self.graph.moves[step].covers)
            .for_each(|&goal| draft.open[goal] = false);
        Found::Path(path)
    }

    /// Cuts from the end of each walk what the others cover too.
    fn trimmed(&self, mut walks: Vec<Walk>, wanted: &[bool]) -> Vec<Walk> {
        let covers = |step: usize| self.graph.moves[step].covers.iter().copied().filter(|&goal| wanted[goal]);
        let mut times = vec![0_usize; wanted.len()];
        walks.iter().flatten().flat_map(|&step| covers(step)).for_each(|goal| times[goal] += 1);
        for walk in &mut walks {
            while let Some(step) = walk.pop_if(|step| covers(*step).all(|goal| times[goal] > 1)) {
                covers(step).for_each(|goal| times[goal] -= 1);
            }
        }
        walks.retain(|walk| !walk.is_empty());
        walks
    }
}

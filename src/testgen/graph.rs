//! A model's moves, found on demand and remembered. A *move* is one step of a test: a step of the
//! model, and those that follow from the events that it sends itself.

use std::ops::Range;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::goals::{GoalId, Goals};
use crate::engine::Budget;
use crate::ir::interpret::{Instance, Step, System, Trail, Valuation};
use crate::ir::{ErrorKind, ErrorSite, LocationId, MarkKind, Model, Role, Rule};

/// How many values the remembered states may hold, unless `--max-states` says otherwise.
const MAX_VALUES: usize = 16 << 20;

/// What remembering a state costs beside its values, in values.
const STATE_OVERHEAD: usize = 48;

/// A move ends after this many of the model's own events, even if more are waiting.
const MAX_DRAINED: usize = 1000;

pub type NodeId = usize;
pub type MoveId = usize;

/// The moves of one test, from a start.
pub type Walk = Vec<MoveId>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Node {
    pub state: Valuation,
    /// The transitions that led here, if pairs are being covered.
    pub fired: Vec<GoalId>,
}

pub struct Move {
    /// The node and the rule that it begins with, unless it is a start.
    pub origin: Option<(NodeId, usize)>,
    pub target: NodeId,
    pub trail: Trail,
    pub covers: Vec<GoalId>,
    /// A tester must do more than send the event.
    pub needs_arranging: bool,
}

/// An error that moves end in.
pub struct Mishap {
    pub site: ErrorSite,

    /// What those moves would have covered.
    pub covers: HashSet<GoalId>,
}

pub struct Graph<'a> {
    pub machine: Instance<'a>,
    pub goals: &'a Goals,
    pub budget: Budget<'a>,
    pub nodes: IndexSet<Node, foldhash::fast::RandomState>,
    pub moves: Vec<Move>,
    pub starts: Range<MoveId>,
    /// By their messages.
    pub errors: IndexMap<String, Mishap>,
    tried: HashMap<(NodeId, usize), Range<MoveId>>,
    /// The rules that have moves, for the nodes where all have been tried.
    enabled: HashMap<NodeId, Vec<usize>>,

    /// For each node, the rule of the move that found it.
    pub found_by: Vec<usize>,
    queued: Vec<&'a Rule>,
    reached: Vec<bool>,
}

impl<'a> Graph<'a> {
    pub fn new(machine: Instance<'a>, goals: &'a Goals, budget: Budget<'a>) -> Self {
        let model = machine.interpreter().model;
        let is_queued = |rule: &&Rule| {
            rule.event.as_ref().is_some_and(|it| model.channels[it.channel].role == Role::Queued)
        };
        let mut graph = Graph {
            queued: machine.machine().rules.iter().filter(is_queued).collect(),
            machine,
            goals,
            budget,
            nodes: IndexSet::default(),
            moves: Vec::new(),
            starts: 0..0,
            found_by: Vec::new(),
            errors: IndexMap::new(),
            tried: HashMap::default(),
            enabled: HashMap::default(),
            reached: vec![false; goals.list.len()],
        };
        graph.starts = graph.record(None, graph.machine.initial());
        graph
    }

    pub fn model(&self) -> &'a Model {
        self.machine.interpreter().model
    }

    pub fn rules(&self) -> &'a [Rule] {
        &self.machine.machine().rules
    }

    /// For each goal, whether some move found so far covers it.
    pub fn reached(&self) -> &[bool] {
        &self.reached
    }

    /// The memory that the nodes take, in values.
    pub fn weight(&self) -> usize {
        self.nodes.len() * (self.model().variables.len() + STATE_OVERHEAD)
            + self.moves.len() * STATE_OVERHEAD / 4
    }

    pub fn is_exhausted(&self) -> bool {
        self.budget.max_states.map_or(self.weight() > MAX_VALUES, |most| self.nodes.len() as u64 > most)
            || self.budget.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    /// Whether a move has left a range or a capacity of ours, behind which anything may lie.
    pub fn has_met_limit(&self) -> bool {
        self.errors.values().any(|error| error.site.kind == ErrorKind::Limit)
    }

    pub fn enabled(&self, node: NodeId) -> Option<&[usize]> {
        self.enabled.get(&node).map(Vec::as_slice)
    }

    /// For a node that has been expanded.
    pub fn moves_from(&self, node: NodeId) -> impl Iterator<Item = MoveId> {
        self.enabled(node).into_iter().flatten().flat_map(move |&rule| self.tried[&(node, rule)].clone())
    }

    /// Tries every rule at the node.
    pub fn expand(&mut self, node: NodeId) {
        if self.enabled.contains_key(&node) {
            return;
        }
        let mut enabled = Vec::new();
        for rule in 0..self.rules().len() {
            if self.follow(node, rule).is_empty() {
                self.tried.remove(&(node, rule));
            } else {
                enabled.push(rule);
            }
        }
        self.enabled.insert(node, enabled);
    }

    /// The moves that begin with a rule.
    pub fn follow(&mut self, node: NodeId, rule: usize) -> Range<MoveId> {
        match self.tried.get(&(node, rule)) {
            Some(moves) => return moves.clone(),
            None if self.enabled.contains_key(&node) => return 0..0,
            None => {}
        }
        let steps = self.machine.take(&self.rules()[rule], &self.nodes[node].state);
        let moves = self.record(Some((node, rule)), steps);
        self.tried.insert((node, rule), moves.clone());
        moves
    }

    /// The moves from the node whose event is on the same channel as the trail's.
    pub fn moves_like(&mut self, node: NodeId, trail: &Trail) -> Vec<MoveId> {
        let channel = trail.event.as_ref().map(|event| event.channel);
        let rules = self.rules().iter().enumerate();
        let rules = rules.filter(|(_, rule)| rule.event.as_ref().map(|event| event.channel) == channel);
        let mut moves: Vec<_> = rules.flat_map(|(rule, _)| self.follow(node, rule)).collect();
        moves.retain(|&it| self.moves[it].trail.event == trail.event);
        moves
    }

    fn record(&mut self, origin: Option<(NodeId, usize)>, steps: Vec<Step<Valuation>>) -> Range<MoveId> {
        let first = self.moves.len();
        let model = self.model();
        for Step { trail, next } in self.drained(steps) {
            let before = origin.map_or(&[][..], |(node, _)| &self.nodes[node].fired);
            let (mut covers, fired) = self.goals.covered_by(&trail, before);
            let is_guess = trail.guesses(model).next().is_some();
            match next {
                Ok(state) => {
                    covers.extend(
                        origin
                            .into_iter()
                            .flat_map(|(node, _)| self.recorded(&self.nodes[node].state, &state)),
                    );
                    covers.iter().for_each(|&goal| self.reached[goal] = true);
                    let is_timer =
                        trail.event.as_ref().is_some_and(|it| model.channels[it.channel].role == Role::Timer);
                    let is_arranged =
                        trail.marks.iter().any(|&it| model.marks[it].kind == MarkKind::Arrangement);
                    let (target, is_new) = self.nodes.insert_full(Node { state, fired });
                    self.found_by.extend(is_new.then_some(origin.map_or(0, |(_, rule)| rule)));
                    if let Some(progress) = self.budget.progress.filter(|_| is_new && target % 1024 == 0) {
                        progress(target as u64);
                    }
                    let needs_arranging = is_guess || is_timer || is_arranged;
                    self.moves.push(Move { origin, target, trail, covers, needs_arranging });
                }
                Err(site) => {
                    let entry = self.errors.entry(site.message.clone());
                    let new = || Mishap { site, covers: HashSet::default() };
                    entry.or_insert_with(new).covers.extend(covers);
                }
            }
        }
        first..self.moves.len()
    }

    /// The recordings that are made between two states.
    fn recorded(&self, before: &Valuation, after: &Valuation) -> Vec<GoalId> {
        let is_active = |location: LocationId, state: &Valuation| {
            self.machine
                .interpreter()
                .test(self.model().locations[location].active, &mut self.machine.environment(state))
                == Ok(true)
        };
        let left = self
            .goals
            .recordings
            .iter()
            .filter(|&(&parent, _)| is_active(parent, before) && !is_active(parent, after));
        left.flat_map(|(_, children)| children)
            .filter(|&&(child, _)| is_active(child, before))
            .map(|&(_, goal)| goal)
            .collect()
    }

    /// Takes each step on for as long as the model has an event of its own waiting.
    fn drained(&self, steps: Vec<Step<Valuation>>) -> Vec<Step<Valuation>> {
        if self.queued.is_empty() {
            return steps;
        }
        let (mut done, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<_> = steps.into_iter().rev().collect();
        while let Some(step) = pending.pop() {
            let followers: Vec<_> = match &step.next {
                Ok(state)
                    if seen.len() < MAX_DRAINED && seen.insert((state.clone(), step.trail.marks.clone())) =>
                {
                    self.queued.iter().flat_map(|rule| self.machine.take(rule, state)).collect()
                }
                _ => Vec::new(),
            };
            for Step { trail: later, next } in followers.iter().rev() {
                let mut trail = step.trail.clone();
                trail.outputs.extend(later.outputs.iter().cloned());
                trail.marks.extend(later.marks.iter().filter(|mark| !step.trail.marks.contains(mark)));
                pending.push(Step { trail, next: next.clone() });
            }
            if followers.is_empty() {
                done.push(step);
            }
        }
        done
    }
}

//! What a suite can cover, and which of it a step does.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Criterion, codes};
use crate::diagnostic::Diagnostic;
use crate::ir::interpret::Trail;
use crate::ir::{ChannelId, LocationId, LocationKind, MachineId, MarkId, MarkKind, Model, index_of};
use crate::source::Span;

const MAX_PAIRS: usize = 100_000;

pub type GoalId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    State,
    /// A transition, an operation or a rule; in a process with none of these, a channel.
    Transition,
    Restoration,
    Pair,
    /// A history records a child. It is never reported, and only leads a search towards the restoration.
    Recording,
}

impl Kind {
    pub const REPORTED: [Kind; 4] = [Kind::Transition, Kind::Restoration, Kind::State, Kind::Pair];

    pub fn plural(self) -> &'static str {
        match self {
            Kind::State => "states",
            Kind::Transition => "transitions",
            Kind::Restoration => "restorations",
            Kind::Pair => "pairs",
            Kind::Recording => "recordings",
        }
    }

    pub fn is_asked_by(self, criterion: Criterion) -> bool {
        self == Kind::State || criterion != Criterion::States
    }
}

pub struct Goal {
    pub kind: Kind,
    pub name: String,
    pub span: Span,
    /// The goals that are met on the way to this one, such as the source of a transition.
    pub needs: Vec<GoalId>,
    /// The goal that a recording leads to.
    pub serves: Option<GoalId>,
}

#[derive(Default)]
pub struct Goals {
    pub list: Vec<Goal>,
    /// What passing each mark covers.
    pub by_mark: Vec<Vec<GoalId>>,
    pub by_channel: HashMap<ChannelId, GoalId>,
    by_pair: HashMap<(GoalId, GoalId), GoalId>,
    /// By the history's parent: the children that it may record.
    pub recordings: BTreeMap<LocationId, Vec<(LocationId, GoalId)>>,
}

fn is_history(model: &Model, location: LocationId) -> bool {
    matches!(model.locations[location].kind, LocationKind::History { .. })
}

fn ancestry(model: &Model, location: LocationId) -> impl Iterator<Item = LocationId> {
    std::iter::successors(Some(location), |&inner| model.locations[inner].parent)
}

impl Goals {
    pub fn of(model: &Model, machine: MachineId, criterion: Criterion) -> Result<Goals, Diagnostic> {
        if criterion == Criterion::States && model.locations.is_empty() {
            let diagnostic =
                Diagnostic::error(codes::NOTHING_TO_COVER, "only a statechart has states to cover");
            return Err(diagnostic.hint("use `--cover transitions` for operations and rules"));
        }
        let mut goals = Goals::default();
        let mut states: HashMap<LocationId, GoalId> = HashMap::new();
        for (id, location) in model.locations.iter().filter(|&(id, _)| !is_history(model, id)) {
            let needs = location.parent.and_then(|parent| states.get(&parent).copied());
            states.insert(
                id,
                goals.add(Kind::State, location.name.clone(), location.span, Vec::from_iter(needs)),
            );
        }
        let state = |location: LocationId| states.get(&location).copied();
        // Several marks may stand for one piece of the source, as for each object of an entity.
        let (mut actions, mut restorations) = (HashMap::new(), BTreeMap::new());
        for mark in model.marks.values() {
            let mut action = |needs| {
                let add = || goals.add(Kind::Transition, mark.label.clone(), mark.span, needs);
                vec![*actions.entry(mark.span).or_insert_with(add)]
            };
            let covered = match mark.kind {
                MarkKind::Entry(location) => ancestry(model, location).filter_map(state).collect(),
                MarkKind::Restoration { history, child } => {
                    let (history_name, child_name) =
                        (&model.locations[history].name, &model.locations[child].name);
                    let (name, span) =
                        (format!("{history_name} restores {child_name}"), model.locations[history].span);
                    let add = || goals.add(Kind::Restoration, name, span, Vec::from_iter(state(child)));
                    vec![*restorations.entry((history, child)).or_insert_with(add)]
                }
                _ if mark.span.is_none() => Vec::new(),
                MarkKind::Transition { from, .. } if !is_history(model, from) => {
                    action(Vec::from_iter(state(from)))
                }
                MarkKind::Operation => action(Vec::new()),
                _ => Vec::new(),
            };
            goals.by_mark.push(covered);
        }
        for ((history, child), restoration) in restorations {
            let recording = goals.add(Kind::Recording, String::new(), Span::NONE, Vec::new());
            goals.list[recording].serves = Some(restoration);
            let parent = model.locations[history].parent.unwrap_or(history);
            goals.recordings.entry(parent).or_default().push((child, recording));
        }
        if actions.is_empty() && model.locations.is_empty() {
            let events = model.machines[machine].rules.iter().filter_map(|rule| rule.event.as_ref());
            for id in events.map(|event| event.channel).collect::<BTreeSet<_>>() {
                let goal = goals.add(
                    Kind::Transition,
                    model.channels[id].name.clone(),
                    model.channels[id].span,
                    Vec::new(),
                );
                goals.by_channel.insert(id, goal);
            }
        }
        if criterion == Criterion::Pairs {
            goals.add_pairs(model)?;
        }
        Ok(goals)
    }

    fn add(&mut self, kind: Kind, name: String, span: Span, needs: Vec<GoalId>) -> GoalId {
        self.list.push(Goal { kind, name, span, needs, serves: None });
        self.list.len() - 1
    }

    /// In a chart, the second of a pair leaves a state that the first may lead into. Elsewhere any
    /// two make a pair.
    fn add_pairs(&mut self, model: &Model) -> Result<(), Diagnostic> {
        let mut leaving: Vec<Vec<GoalId>> = vec![Vec::new(); model.locations.len()];
        let mut targets: HashMap<GoalId, &[LocationId]> = HashMap::new();
        for (mark, goals) in model.marks.values().zip(&self.by_mark) {
            if let (MarkKind::Transition { from, to, .. }, &[goal]) = (&mark.kind, &goals[..]) {
                leaving[index_of(*from)].push(goal);
                targets.insert(goal, if to.is_empty() { std::slice::from_ref(from) } else { to });
            }
        }
        let mut children = vec![Vec::new(); model.locations.len()];
        for (id, location) in model.locations.iter() {
            location.parent.into_iter().for_each(|parent| children[index_of(parent)].push(id));
        }
        let transitions: BTreeSet<_> = self.of_kind(Kind::Transition).collect();
        for &first in &transitions {
            let entered =
                targets.get(&first).map(|to| to.iter().flat_map(|&it| entered_with(model, &children, it)));
            let followers =
                entered.map(|entered| entered.flat_map(|it| &leaving[index_of(it)]).copied().collect());
            for second in followers.unwrap_or_else(|| transitions.clone()) {
                let name = format!("{}, then {}", self.list[first].name, self.list[second].name);
                let pair = self.add(Kind::Pair, name, self.list[second].span, vec![first, second]);
                self.by_pair.insert((first, second), pair);
            }
            if self.by_pair.len() > MAX_PAIRS {
                let message = format!("the model has more than {MAX_PAIRS} pairs of transitions");
                return Err(Diagnostic::error(codes::TOO_MANY, message).hint("use `--cover transitions`"));
            }
        }
        Ok(())
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = GoalId> {
        (0..self.list.len()).filter(move |&goal| self.list[goal].kind == kind)
    }

    /// What a step covers, after one that fired `before`; and what it leaves for the next to pair with.
    pub fn covered_by(&self, trail: &Trail, before: &[GoalId]) -> (Vec<GoalId>, Vec<GoalId>) {
        let by_mark = |&mark: &MarkId| self.by_mark[index_of(mark)].iter().copied();
        let by_channel = trail.event.as_ref().and_then(|event| self.by_channel.get(&event.channel).copied());
        let mut covered: Vec<_> = trail.marks.iter().flat_map(by_mark).chain(by_channel).collect();
        let is_paired = |goal: &GoalId| !self.by_pair.is_empty() && self.list[*goal].kind == Kind::Transition;
        let fired: Vec<_> = covered.iter().copied().filter(is_paired).collect();
        for (position, &second) in fired.iter().enumerate() {
            let firsts = before.iter().chain(&fired[..position]);
            covered.extend(firsts.filter_map(|&first| self.by_pair.get(&(first, second))));
        }
        covered.sort_unstable();
        covered.dedup();
        (covered, fired)
    }
}

/// The states that may be active after a transition to `target`, in the target's own line.
fn entered_with(model: &Model, children: &[Vec<LocationId>], target: LocationId) -> Vec<LocationId> {
    let mut entered: Vec<_> = ancestry(model, target).collect();
    let kind = |location: LocationId| model.locations[location].kind;
    let parent = model.locations[target].parent.filter(|_| is_history(model, target));
    let mut pending = parent.map_or(vec![target], |parent| children[index_of(parent)].clone());
    while let Some(location) = pending.pop() {
        entered.push(location);
        let inner = &children[index_of(location)];
        let resumes = inner.iter().any(|&child| is_history(model, child) && model.locations[child].initial);
        let takes_any = resumes
            || kind(location) == LocationKind::Parallel
            || kind(target) == LocationKind::History { deep: true };
        pending.extend(inner.iter().filter(|&&child| takes_any || model.locations[child].initial));
    }
    entered
}

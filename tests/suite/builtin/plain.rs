//! What a core means, written as plainly as can be, as the engine's oracle.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use spectrans::engine::Run;
use spectrans::ir::core::{Core, ParameterId, Rule, Stmt, Term, TermId, Valuation};
use spectrans::ir::{ChannelId, ErrorId, Lifetime, MarkId, index_of};

type Outcome = Result<Valuation, ErrorId>;
type Event = (Option<ChannelId>, Vec<i64>);

struct Meaning<'a> {
    core: &'a Core,
    bound: Vec<(ParameterId, i64)>,
    stuck: bool,
    passed: BTreeSet<MarkId>,
}

impl<'a> Meaning<'a> {
    fn new(core: &'a Core, stuck: bool) -> Self {
        Meaning { core, bound: Vec::new(), stuck, passed: BTreeSet::new() }
    }

    fn value(&self, id: TermId, state: &[i64]) -> i64 {
        let of = |id: &TermId| self.value(*id, state);
        match &self.core.terms[id] {
            Term::Constant(_, value) => *value,
            Term::Slot(slot) => state[index_of(*slot)],
            Term::Parameter(id) => self.bound.iter().find(|(other, _)| other == id).unwrap().1,
            Term::Lookup(array, index) => {
                let entries = &self.core.arrays[*array].entries;
                *entries.get(of(index) as usize).unwrap_or(&entries[0])
            }
            Term::Not(operand) => 1 - of(operand),
            Term::All(parts) => parts.iter().all(|part| of(part) == 1).into(),
            Term::Any(parts) => parts.iter().any(|part| of(part) == 1).into(),
            Term::Compare(op, left, right) => op.apply(of(left), of(right)).into(),
            Term::Arithmetic(op, left, right) => op.apply(of(left), of(right)),
            Term::Cases { arms, otherwise } => {
                of(arms.iter().find(|arm| of(&arm.0) == 1).map_or(otherwise, |arm| &arm.1))
            }
            Term::Stuck => self.stuck.into(),
        }
    }

    fn run(&mut self, block: &[Stmt], mut state: Valuation) -> Vec<Outcome> {
        let Some((first, rest)) = block.split_first() else { return vec![Ok(state)] };
        let core = self.core;
        let outcomes = match first {
            Stmt::Assign(slot, value) => {
                state[index_of(*slot)] = self.value(*value, &state);
                vec![Ok(state)]
            }
            Stmt::Branch { arms, otherwise } => {
                let arm = arms.iter().find(|arm| self.value(arm.0, &state) == 1);
                self.run(arm.map_or(otherwise, |arm| &arm.1), state)
            }
            Stmt::Choose(slot) => {
                let choose = |value| {
                    state[index_of(*slot)] = value;
                    Ok(state.clone())
                };
                core.slots[*slot].domain.range.values().map(choose).collect()
            }
            Stmt::Fail(error) => vec![Err(*error)],
            Stmt::Call(procedure) => self.run(&core.procedures[*procedure].body, state),
            Stmt::Mark(mark) => {
                self.passed.insert(*mark);
                vec![Ok(state)]
            }
            Stmt::Output(_) => vec![Ok(state)],
        };
        let go_on =
            |outcome: Outcome| outcome.map_or_else(|error| vec![Err(error)], |state| self.run(rest, state));
        outcomes.into_iter().flat_map(go_on).collect()
    }

    fn expire(&self, mut state: Valuation, lifetime: Lifetime) -> Valuation {
        for (value, slot) in state.iter_mut().zip(self.core.slots.values()) {
            if slot.lifetime <= lifetime {
                *value = slot.initial;
            }
        }
        state
    }

    fn apply(&mut self, rule: &Rule, state: &Valuation) -> Vec<(Event, Outcome)> {
        if let Some(&parameter) = rule.parameters.get(self.bound.len()) {
            let values = self.core.parameters[parameter].domain.range.values();
            let with = |value| {
                self.bound.push((parameter, value));
                let steps = self.apply(rule, state);
                self.bound.pop();
                steps
            };
            return values.flat_map(with).collect();
        }
        if self.value(rule.guard, state) == 0 {
            return Vec::new();
        }
        let event =
            (rule.channel, rule.fields.iter().map(|&field| self.value(field, state)).collect::<Vec<_>>());
        let outcomes = self.run(&rule.body, state.clone()).into_iter();
        outcomes
            .map(|outcome| (event.clone(), outcome.map(|state| self.expire(state, Lifetime::Rule))))
            .collect()
    }

    fn settle(&mut self, outcome: Outcome) -> BTreeSet<Outcome> {
        let (core, mut settled, mut layer) = (self.core, BTreeSet::new(), BTreeSet::from([outcome]));
        for applied in 0.. {
            if layer.is_empty() {
                break;
            }
            for outcome in std::mem::take(&mut layer) {
                let rules = core.settle_rules().iter();
                let next: Vec<_> = outcome
                    .iter()
                    .flat_map(|s| rules.clone().map(move |r| (r, s)))
                    .flat_map(|(r, s)| self.apply(r, s))
                    .collect();
                match &core.settling {
                    Some(settling) if !next.is_empty() && applied == settling.limit => {
                        settled.insert(Err(settling.error));
                    }
                    _ if next.is_empty() => {
                        settled.insert(outcome.map(|state| self.expire(state, Lifetime::Step)));
                    }
                    _ => layer.extend(next.into_iter().map(|(_, outcome)| outcome)),
                }
            }
        }
        settled
    }

    fn steps(&mut self, rules: &[Rule], state: &Valuation) -> BTreeSet<(Event, Outcome)> {
        let mut steps = BTreeSet::new();
        for rule in rules {
            for (event, outcome) in self.apply(rule, state) {
                steps.extend(self.settle(outcome).into_iter().map(|outcome| (event.clone(), outcome)));
            }
        }
        steps
    }
}

#[derive(Default)]
pub struct Node {
    pub depth: usize,
    pub stuck: bool,
    pub successors: BTreeSet<usize>,
    pub errors: BTreeSet<ErrorId>,
}

/// Every reachable state, in breadth-first order.
pub struct Graph<'a> {
    pub core: &'a Core,
    pub nodes: IndexMap<Valuation, Node>,
    pub initial: usize,
    pub start_errors: BTreeSet<ErrorId>,
    pub transitions: u64,
    pub passed: BTreeSet<MarkId>,
}

impl<'a> Graph<'a> {
    pub fn of(core: &'a Core) -> Self {
        let mut meaning = Meaning::new(core, false);
        let first: Valuation = core.slots.values().map(|slot| slot.initial).collect();
        let starts: Vec<Outcome> = match &core.start {
            Some(start) => {
                meaning.steps(std::slice::from_ref(start), &first).into_iter().map(|step| step.1).collect()
            }
            None => vec![Ok(first)],
        };
        let start_errors = starts.iter().filter_map(|outcome| outcome.clone().err()).collect();
        let mut nodes: IndexMap<_, _> =
            starts.into_iter().flatten().map(|state| (state, Node::default())).collect();
        let (initial, mut transitions, mut next) = (nodes.len(), 0, 0);
        while let Some((state, depth)) =
            nodes.get_index(next).map(|(state, node)| (state.clone(), node.depth))
        {
            let mut outcomes: Vec<_> =
                meaning.steps(&core.rules, &state).into_iter().map(|step| step.1).collect();
            transitions += outcomes.iter().flatten().count() as u64;
            if outcomes.is_empty() {
                nodes[next].stuck = true;
                outcomes = meaning.run(&core.repeat, state);
            }
            for outcome in outcomes {
                match outcome {
                    Err(error) => nodes[next].errors.insert(error),
                    Ok(state) => {
                        let entry = nodes.entry(state);
                        let index = entry.index();
                        entry.or_insert(Node { depth: depth + 1, ..Node::default() });
                        nodes[next].successors.insert(index)
                    }
                };
            }
            next += 1;
        }
        Graph { core, nodes, initial, start_errors, transitions, passed: meaning.passed }
    }

    pub fn holds(&self, atom: TermId, node: usize) -> bool {
        let (state, node) = self.nodes.get_index(node).unwrap();
        Meaning::new(self.core, node.stuck).value(atom, state) == 1
    }

    pub fn errors(&self) -> BTreeSet<ErrorId> {
        self.nodes.values().flat_map(|node| &node.errors).chain(&self.start_errors).copied().collect()
    }

    /// The nodes of a run, which must be one.
    #[track_caller]
    pub fn follow(&self, run: &Run) -> Vec<usize> {
        let path: Vec<usize> =
            run.states.iter().map(|state| self.nodes.get_index_of(state).unwrap()).collect();
        assert!(path[0] < self.initial, "the run should start in an initial state");
        let closed: Vec<usize> = path.iter().copied().chain(run.loop_from.map(|from| path[from])).collect();
        assert!(closed.windows(2).all(|pair| self.nodes[pair[0]].successors.contains(&pair[1])), "{run:?}");
        path
    }
}

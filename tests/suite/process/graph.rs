//! Explicit transition systems, and plain definitions of the relations between them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use indexmap::IndexSet;
use spectrans::ir::interpret::process::Processes;
use spectrans::ir::interpret::{Interpreter, Step, System};
use spectrans::ir::{Event, Model, ProcessId, Role, Semantics};

const MAX_STATES: usize = 1_500;

pub const TICK: &str = "✓";
pub const ERROR: &str = "error";

/// State 0 is the initial one. `None` labels an internal step.
pub struct Graph {
    edges: Vec<Vec<(Option<String>, usize)>>,
}

type Unfolded<State> = (Option<State>, Vec<Step<usize>>);

type States = BTreeSet<usize>;

/// Every state with its steps, if they are few. The first entry, with no state, holds the initial steps.
pub fn unfold<S: System>(system: &S) -> Option<Vec<Unfolded<S::State>>> {
    let (mut seen, mut found) = (IndexSet::from([None]), Vec::new());
    let mut work = 0;
    while let Some(state) = seen.get_index(found.len()).cloned() {
        let steps = state.as_ref().map_or_else(|| system.initial(), |state| system.steps(state));
        work += steps.len();
        let steps = steps.into_iter().map(|step| step.map(|next| seen.insert_full(Some(next)).0)).collect();
        found.push((state, steps));
        if seen.len() > MAX_STATES || work > 6 * MAX_STATES {
            return None;
        }
    }
    Some(found)
}

impl Graph {
    /// A step's outputs follow its event, and an error is an event that goes on forever. An event
    /// with no `name` is an error too.
    pub fn of(model: &Model, process: ProcessId, name: impl Fn(&Event) -> Option<String>) -> Option<Graph> {
        let interpreter = Interpreter::new(model);
        let system = Processes::new(&interpreter, process);
        let states = unfold(&system)?;
        let (failed, ended) = (states.len(), states.len() + 1);
        let mut edges = vec![Vec::new(); states.len() + 2];
        edges[failed].push((Some(ERROR.to_owned()), failed));
        for (index, (state, steps)) in states.into_iter().enumerate() {
            if steps.is_empty() && state.is_some_and(|state| system.finished(&state)) {
                edges[index].push((Some(TICK.to_owned()), ended));
            }
            for Step { trail, next } in steps {
                let seen =
                    |event: &&Event| next.is_ok() && model.channels[event.channel].role != Role::Message;
                let label = |event| Some(name(event).unwrap_or(ERROR.into()));
                let mut labels: Vec<_> =
                    trail.event.iter().map(|event| label(event).filter(|_| !trail.hidden)).collect();
                labels.extend((index == 0).then_some(None));
                labels.extend(trail.outputs.iter().filter(seen).map(label));
                let (last, mut from) = (labels.pop().flatten(), index);
                for label in labels {
                    let between = edges.len();
                    edges.push(Vec::new());
                    edges[std::mem::replace(&mut from, between)].push((label, between));
                }
                edges[from].push((last, next.unwrap_or(failed)));
            }
        }
        Some(Graph { edges }).filter(Graph::is_tame)
    }

    /// Whether its traces lead to few sets of states, so that the plain definitions are quick.
    fn is_tame(&self) -> bool {
        let mut sets = IndexSet::from([self.close(vec![0])]);
        let (mut next, mut work) = (0, 0);
        while let Some(states) = sets.get_index(next).filter(|_| work < 4 * MAX_STATES) {
            (next, work) = (next + 1, work + states.len());
            sets.extend(self.afters(states).into_values());
        }
        next == sets.len()
    }

    /// With events under their own names.
    pub fn plain(model: &Model, process: ProcessId) -> Option<Graph> {
        Graph::of(model, process, |event| Some(model.show_event(event)))
    }

    pub fn size(&self) -> usize {
        self.edges.len() - 3
    }

    pub fn has_error(&self) -> bool {
        self.edges.iter().enumerate().any(|(from, edges)| {
            edges.iter().any(|(label, to)| {
                let is_error = |(label, _): &(Option<String>, usize)| label.as_deref() == Some(ERROR);
                (from != *to || label.as_deref() != Some(ERROR)) && self.edges[*to].iter().any(is_error)
            })
        })
    }

    fn internal(&self, state: usize) -> impl Iterator<Item = usize> {
        self.edges[state].iter().filter(|(label, _)| label.is_none()).map(|&(_, next)| next)
    }

    fn close(&self, mut pending: Vec<usize>) -> States {
        let mut closed = States::new();
        while let Some(state) = pending.pop() {
            if closed.insert(state) {
                pending.extend(self.internal(state));
            }
        }
        closed
    }

    fn afters(&self, states: &States) -> BTreeMap<&str, States> {
        let mut targets = BTreeMap::<&str, Vec<usize>>::new();
        for (label, next) in states.iter().flat_map(|&state| &self.edges[state]) {
            label.iter().for_each(|label| targets.entry(label).or_default().push(*next));
        }
        targets.into_iter().map(|(label, targets)| (label, self.close(targets))).collect()
    }

    fn diverges(&self, states: &States) -> bool {
        let mut left = states.clone();
        loop {
            let kept: States = left
                .iter()
                .copied()
                .filter(|&state| self.internal(state).any(|next| left.contains(&next)))
                .collect();
            if kept == left {
                return !left.is_empty();
            }
            left = kept;
        }
    }

    fn acceptances(&self, states: &States) -> BTreeSet<BTreeSet<&str>> {
        states
            .iter()
            .filter_map(|&state| self.edges[state].iter().map(|(label, _)| label.as_deref()).collect())
            .collect()
    }

    /// A shortest trace after which `judge` finds something wrong with all that this graph, and the
    /// other one, may then be in. `None` from the judge means that nothing after it matters.
    fn search(&self, other: &Graph, judge: impl Fn(&States, &States) -> Option<bool>) -> Option<Vec<String>> {
        let start = (self.close(vec![0]), other.close(vec![0]));
        let (mut seen, mut queue) = (BTreeSet::from([start.clone()]), VecDeque::from([(start, Vec::new())]));
        while let Some(((own, others), trace)) = queue.pop_front() {
            match judge(&own, &others) {
                None => continue,
                Some(true) => return Some(trace),
                Some(false) => {}
            }
            let mut matches = other.afters(&others);
            for (label, next) in self.afters(&own) {
                let pair = (next, matches.remove(label).unwrap_or_default());
                if label != TICK && seen.insert(pair.clone()) {
                    queue.push_back((pair, [&trace[..], &[label.to_owned()]].concat()));
                }
            }
        }
        None
    }

    /// A shortest trace that shows that this graph does not refine the specification.
    pub fn departs_from(&self, specification: &Graph, semantics: Semantics) -> Option<Vec<String>> {
        let strict = semantics == Semantics::FailuresDivergences;
        self.search(specification, |own, allowed| {
            if strict && specification.diverges(allowed) {
                return None;
            }
            let least = specification.acceptances(allowed);
            let refuses = || {
                self.acceptances(own)
                    .iter()
                    .any(|accepted| !least.iter().any(|least| least.is_subset(accepted)))
            };
            Some(
                allowed.is_empty()
                    || (self.afters(own).contains_key(TICK)
                        && !specification.afters(allowed).contains_key(TICK))
                    || (strict && self.diverges(own))
                    || (semantics != Semantics::Traces && refuses()),
            )
        })
    }

    /// A shortest trace to a divergence if `diverging`, or to acceptances that `is_bad`, given all that may happen.
    pub fn finds(
        &self,
        diverging: bool,
        is_bad: impl Fn(&BTreeSet<&str>, usize) -> bool,
    ) -> Option<Vec<String>> {
        self.search(self, |states, _| {
            let initials = self.afters(states).len();
            Some(
                (diverging && self.diverges(states))
                    || self.acceptances(states).iter().any(|accepted| is_bad(accepted, initials)),
            )
        })
    }

    /// A trace that tells the two apart, in the stable failures or the failures-divergences model.
    pub fn differs_from(&self, other: &Graph) -> Option<Vec<String>> {
        let both_ways =
            |semantics| self.departs_from(other, semantics).or_else(|| other.departs_from(self, semantics));
        both_ways(Semantics::FailuresDivergences).or_else(|| both_ways(Semantics::Failures))
    }
}

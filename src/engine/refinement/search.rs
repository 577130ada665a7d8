//! The search, in layers: a layer holds what is first reached after so many visible events.

use std::time::Instant;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::normal::{self, Normal};
use super::{Counterexample, Flaw, Outcome, cycles};
use crate::engine::builtin::memory::headroom;
use crate::engine::{Budget, Undecided};
use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::{Move, Space, TermId};
use crate::ir::{
    Assertion, ErrorKind, ErrorSite, Lifetime, Model, ProcessId, Semantics, Test, Value, index_of,
};

/// The bytes to allow for each unit of [`Space::load`]: a table that grows is there twice for a moment.
const UNIT: u64 = 200;

/// The memory taken to be free where the system does not tell.
const USUAL_HEADROOM: u64 = 8 << 30;

/// Holds a search to its budget.
pub(super) struct Meter<'b> {
    budget: &'b Budget<'b>,
    /// The pairs found so far.
    states: usize,
    /// The entries of the normal form.
    kept: usize,
    /// In units of load.
    room: usize,
    ticks: u32,
}

impl Meter<'_> {
    /// Before each state; `more` states than those counted are being looked at.
    pub fn spend(&mut self, space: &Space<'_>, more: usize) -> Result<(), Undecided> {
        let states = (self.states + more) as u64;
        if let Some(most) = self.budget.max_states.filter(|&most| states > most) {
            return Err(Undecided(format!("there are more than {most} states; raise `--max-states`")));
        }
        if space.load() + self.states / 2 + self.kept / 4 > self.room {
            return Err(Undecided(format!(
                "{states} states fill the memory allowed; bound the process's parameters"
            )));
        }
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(64) {
            self.budget.progress.inspect(|progress| progress(states));
            if self.budget.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(Undecided(format!("time ran out after {states} states; raise `--timeout`")));
            }
        }
        Ok(())
    }

    pub fn keep(&mut self, entries: usize) {
        self.kept += entries;
    }
}

/// A state of the process, with a node of the normal form if there is one.
type Pair = (TermId, u32);

/// The position of the pair before, and the move from it.
type Arrival = (Option<u32>, Move);

struct Search<'a> {
    model: &'a Model,
    space: Space<'a>,
    meter: Meter<'a>,
    test: Test,
    semantics: Semantics,
    normal: Normal,
    pairs: IndexMap<Pair, Arrival, RandomState>,
    /// The first fault met, or else the first limit.
    error: Option<(Arrival, ErrorSite)>,
}

/// What the states of one layer lead to.
#[derive(Default)]
struct Layer {
    start: usize,
    /// Between its states, counted from `start`.
    internal: Vec<(usize, usize)>,
    internal_moves: Vec<Move>,
    following: Vec<(Pair, Arrival)>,
    /// The first event that the specification cannot do.
    forbidden: Option<Arrival>,
}

pub(super) fn run<'a>(
    interpreter: &'a Interpreter<'a>,
    assertion: &Assertion,
    budget: &'a Budget<'a>,
) -> Outcome {
    let semantics = match assertion.test {
        Test::DivergenceFree => Semantics::FailuresDivergences,
        Test::DeadlockFree(semantics) | Test::Deterministic(semantics) | Test::Refines { semantics, .. } => {
            semantics
        }
    };
    let mut search = Search {
        model: interpreter.model,
        space: Space::new(interpreter),
        meter: Meter {
            budget,
            states: 0,
            kept: 0,
            room: (headroom().unwrap_or(USUAL_HEADROOM) / UNIT) as usize,
            ticks: 0,
        },
        test: assertion.test,
        semantics,
        normal: Normal::default(),
        pairs: IndexMap::default(),
        error: None,
    };
    match (search.explore(assertion.process), search.error.take()) {
        (Ok(Some(counterexample)), _) => Outcome::Fails(Some(counterexample)),
        (_, Some((arrival, error))) => Outcome::Error { steps: search.steps(search.path(arrival)), error },
        (Ok(None), None) => Outcome::Holds,
        (Err(undecided), None) => Outcome::Unknown(undecided),
    }
}

impl Search<'_> {
    fn explore(&mut self, process: ProcessId) -> Result<Option<Counterexample>, Undecided> {
        let starts = self.starts(process)?;
        let compared = match self.test {
            Test::Refines { specification, .. } => Some(self.starts(specification)?),
            Test::Deterministic(_) => Some(starts.clone()),
            Test::DeadlockFree(_) | Test::DivergenceFree => None,
        };
        let mut node = 0;
        if let Some(starts) = compared {
            node = self.normal.node(
                &mut self.space,
                &mut self.meter,
                starts.iter().map(|start| start.next).collect(),
            )?;
        }
        let mut following: Vec<_> =
            starts.into_iter().map(|start| ((start.next, node), (None, start))).collect();
        while !following.is_empty() {
            let mut layer = Layer { start: self.pairs.len(), ..Layer::default() };
            for (pair, arrival) in following {
                self.pairs.entry(pair).or_insert(arrival);
            }
            let mut position = layer.start;
            while position < self.pairs.len() {
                self.meter.states = self.pairs.len();
                self.meter.spend(&self.space, 0)?;
                if let Some(flaw) = self.visit(position, &mut layer)? {
                    return Ok(Some(self.counterexample(self.path(self.pairs[position]), flaw)));
                }
                position += 1;
            }
            if let Some(cycle) = cycles::find(self.pairs.len() - layer.start, &layer.internal) {
                let mut path = self.path(self.pairs[layer.start + layer.internal[cycle[0]].0]);
                let loop_from = path.len() - 1;
                path.extend(cycle.iter().map(|&edge| layer.internal_moves[edge]));
                return Ok(Some(self.counterexample(path, Flaw::Divergence { loop_from })));
            }
            if let Some(arrival) = layer.forbidden {
                return Ok(Some(self.counterexample(self.path(arrival), Flaw::Trace)));
            }
            following = layer.following;
        }
        Ok(None)
    }

    fn starts(&mut self, process: ProcessId) -> Result<Vec<Move>, Undecided> {
        let root = self.space.root(process);
        let starts = self.space.starts(root);
        if starts.is_empty() {
            return Err(Undecided("a process has no initial state: nothing satisfies its `Init`".into()));
        }
        Ok(starts)
    }

    fn visit(&mut self, position: usize, layer: &mut Layer) -> Result<Option<Flaw>, Undecided> {
        let Some((&(state, node), &arrival)) = self.pairs.get_index(position) else { return Ok(None) };
        let compared = self.normal.nodes.get(node as usize);
        let sees_divergence = self.semantics == Semantics::FailuresDivergences;
        // The process's own errors are met by the search, with the steps that lead to them.
        let is_refinement = matches!(self.test, Test::Refines { .. });
        let inherited = compared.and_then(|node| node.error).filter(|_| is_refinement);
        if let Some(error) = self.space.is_error(state).then_some(state).or(inherited) {
            self.note(arrival, error);
            return Ok(None);
        }
        if is_refinement && sees_divergence && compared.is_some_and(|node| node.diverges) {
            return Ok(None);
        }
        let moves = self.space.moves(state);
        if let Some(flaw) = self.judge(state, node, &moves) {
            return Ok(Some(flaw));
        }
        for &taken in moves.iter() {
            let arrival = (Some(position as u32), taken);
            let Some(event) = taken.label.visible() else {
                let entry = self.pairs.entry((taken.next, node));
                let next = entry.index();
                entry.or_insert(arrival);
                if sees_divergence && next >= layer.start {
                    layer.internal.push((position - layer.start, next - layer.start));
                    layer.internal_moves.push(taken);
                }
                continue;
            };
            let after = match self.normal.nodes.is_empty() {
                true => Some(node),
                false => self.normal.after(&mut self.space, &mut self.meter, node, event)?,
            };
            match after {
                Some(after) if self.pairs.contains_key(&(taken.next, after)) => {}
                Some(after) => layer.following.push(((taken.next, after), arrival)),
                None => layer.forbidden = layer.forbidden.or(Some(arrival)),
            }
        }
        Ok(None)
    }

    /// What is wrong with a state itself.
    fn judge(&self, state: TermId, node: u32, moves: &[Move]) -> Option<Flaw> {
        let (space, finished) = (&self.space, self.space.finished(state));
        match self.test {
            Test::DivergenceFree => None,
            Test::DeadlockFree(_) => (moves.is_empty() && !finished).then_some(Flaw::Deadlock),
            Test::Deterministic(_) => {
                let accepted = normal::acceptance(space, state, moves)?;
                let refused = self.normal.nodes[node as usize]
                    .initials()
                    .find(|event| accepted.binary_search(event).is_err())?;
                Some(Flaw::Nondeterminism(refused.map(|event| space.events[event].clone())))
            }
            Test::Refines { .. } if finished && !self.normal.nodes[node as usize].finishes => {
                Some(Flaw::Termination)
            }
            Test::Refines { semantics: Semantics::Traces, .. } => None,
            Test::Refines { .. } => {
                let accepted = normal::acceptance(space, state, moves)?;
                let allowed = &self.normal.nodes[node as usize].acceptances;
                (!allowed.iter().any(|least| normal::is_within(least, &accepted))).then(|| {
                    let mut accepted: Vec<_> =
                        accepted.iter().flatten().map(|&event| space.events[event].clone()).collect();
                    accepted.sort();
                    Flaw::Refusal { accepted }
                })
            }
        }
    }

    fn note(&mut self, arrival: Arrival, error: TermId) {
        let Some(site) = self.space.error(error) else { return };
        if self
            .error
            .as_ref()
            .is_none_or(|(_, known)| known.kind == ErrorKind::Limit && site.kind == ErrorKind::Fault)
        {
            self.error = Some((arrival, site));
        }
    }

    fn path(&self, last: Arrival) -> Vec<Move> {
        let arrivals = std::iter::successors(Some(last), |&(before, _)| Some(self.pairs[before? as usize]));
        let mut path: Vec<Move> = arrivals.map(|(_, taken)| taken).collect();
        path.reverse();
        path
    }

    fn counterexample(&self, path: Vec<Move>, flaw: Flaw) -> Counterexample {
        Counterexample { steps: self.steps(path), flaw }
    }

    fn steps(&self, path: Vec<Move>) -> Vec<super::Move> {
        let tell = |taken: Move| {
            let trail = self.space.step(taken).trail;
            super::Move {
                event: trail.event,
                hidden: trail.hidden,
                span: trail.span,
                state: self.variables(taken.next),
            }
        };
        path.into_iter().map(tell).collect()
    }

    /// Each with its machine's name, where the state has several alike.
    fn variables(&self, state: TermId) -> Vec<(String, Value)> {
        let (mut found, mut copies, mut counts) =
            (Vec::new(), HashMap::default(), HashMap::<&str, u32>::default());
        for running in self.space.running(state) {
            let machine = &self.model.machines[running.machine];
            let owner = self.model.show_call(&machine.name, &running.arguments);
            let copy = *copies.entry(owner.clone()).and_modify(|count| *count += 1).or_insert(1);
            let owner = if copy == 1 { owner } else { format!("{owner}#{copy}") };
            for &id in &machine.variables {
                let variable = &self.model.variables[id];
                if variable.lifetime == Lifetime::State {
                    *counts.entry(&variable.name).or_default() += 1;
                    found.push((owner.clone(), &variable.name[..], running.variables[index_of(id)].clone()));
                }
            }
        }
        let shown =
            |owner, name: &str| if counts[name] == 1 { name.to_owned() } else { format!("{owner}.{name}") };
        found.into_iter().map(|(owner, name, value)| (shown(owner, name), value)).collect()
    }
}

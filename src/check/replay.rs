//! Replays an engine's run on the reference interpreter, and judges the property on what it replayed.

use super::Visit;
use crate::engine::Run;
use crate::ir::core;
use crate::ir::interpret::{Environment, Instance, Moment, Step, System, Trail, Valuation};
use crate::ir::{Clause, ExprId, Lifetime, MarkId, Property, Temporal, Value, VariableId, index_of};
use crate::logic;
use crate::lower::Lowered;

/// A run of the model. In a lasso, the last state steps to `visits[loop_from]` just as that was reached.
#[derive(Clone, Debug)]
pub struct Replayed {
    pub visits: Vec<Visit>,
    pub loop_from: Option<usize>,
}

/// Follows runs of a core through the model that it was sliced and lowered from.
pub struct Replayer<'a> {
    pub machine: &'a Instance<'a>,
    pub lowered: &'a Lowered,
}

impl Replayer<'_> {
    /// `None` if the model has no such run.
    pub fn replay(&self, run: &Run) -> Option<Replayed> {
        let mut visits: Vec<Visit> = Vec::new();
        for valuation in &run.states {
            visits.push(self.follow(visits.last(), valuation)?);
        }
        let Some(target) = run.loop_from else { return Some(Replayed { visits, loop_from: None }) };
        let closing = self.follow(visits.last(), run.states.get(target)?)?;
        // A state's event is that of the step into it, so a loop that comes back by another event
        // than the one that first led there is told one step later.
        let event =
            |visit: &Visit| visit.trail.as_ref().map(|trail| (trail.event.clone(), trail.marks.clone()));
        let is_at_rest =
            closing.trail.is_none() && event(&visits[target]).is_none_or(|(event, _)| event.is_none());
        if (target > 0 && event(&closing) == event(&visits[target]))
            || (is_at_rest && self.lowered.flags.is_empty())
        {
            return Some(Replayed { visits, loop_from: Some(target) });
        }
        visits.push(closing);
        Some(Replayed { visits, loop_from: Some(target + 1) })
    }

    /// The step from `from`, or from the start, to the state that a valuation stands for.
    fn follow(&self, from: Option<&Visit>, valuation: &core::Valuation) -> Option<Visit> {
        let model = self.machine.interpreter().model;
        let read =
            |variable: VariableId| self.lowered.layouts.read(&self.lowered.core.terms, variable, valuation);
        let stored = self
            .machine
            .machine()
            .variables
            .iter()
            .filter(|&&id| model.variables[id].lifetime == Lifetime::State);
        let wanted: Vec<(usize, Value)> = stored.filter_map(|&id| Some((index_of(id), read(id)?))).collect();
        let matches = |visit: &Visit| {
            let moment = Moment { trail: from.and(visit.trail.as_ref()), ..Moment::default() };
            let answer = |probe| {
                self.machine.interpreter().evaluate(probe, &mut Environment::at(&visit.state, moment)).ok()
            };
            wanted.iter().all(|(index, value)| visit.state[*index] == *value)
                && self.lowered.flags.iter().all(|&(probe, flag)| answer(probe) == read(flag))
        };
        let steps = from.map_or_else(|| self.machine.initial(), |from| self.machine.steps(&from.state));
        let repeat =
            from.filter(|_| steps.is_empty()).map(|from| Visit { trail: None, state: from.state.clone() });
        let visit =
            |Step { trail, next }: Step<Valuation>| Some(Visit { trail: Some(trail), state: next.ok()? });
        let guesses = |visit: &Visit| visit.trail.as_ref().map(|trail| trail.guesses(model).count());
        steps.into_iter().filter_map(visit).chain(repeat).filter(matches).min_by_key(guesses)
    }
}

/// Whether no rule is enabled. It runs no rule's body, which may have very many outcomes.
pub fn is_stuck(machine: &Instance<'_>, state: &Valuation) -> bool {
    !machine.machine().rules.iter().any(|rule| is_satisfiable(machine, &rule.clauses, state))
}

/// Clauses that raise an error count as satisfied, since the error is a step.
pub fn is_satisfiable(machine: &Instance<'_>, clauses: &[Clause], state: &Valuation) -> bool {
    let mut is_satisfied = false;
    machine.interpreter().solve(clauses, &mut machine.environment(state), &mut |_| is_satisfied = true);
    is_satisfied
}

/// Whether a run of a composed machine is also one of the processes that it was composed from.
pub fn is_run_of(processes: &impl System, run: &Replayed) -> bool {
    let mut states: Option<foldhash::HashSet<_>> = None;
    for visit in &run.visits {
        let is_alike = |step: &Step<_>| {
            visit
                .trail
                .as_ref()
                .is_some_and(|trail| (&trail.event, trail.hidden) == (&step.trail.event, step.trail.hidden))
        };
        let steps: Vec<Step<_>> = match (&mut states, &visit.trail) {
            (None, _) => processes.initial(),
            (Some(states), Some(_)) => states.iter().flat_map(|state| processes.steps(state)).collect(),
            (Some(states), None) => {
                states.retain(|state| processes.steps(state).is_empty());
                continue;
            }
        };
        states = Some(steps.into_iter().filter(is_alike).filter_map(|step| step.next.ok()).collect());
    }
    states.is_none_or(|states| !states.is_empty())
}

/// The truth of atoms along a replayed run.
pub struct Judge<'a> {
    machine: &'a Instance<'a>,
    visits: Vec<&'a Visit>,
    loop_from: Option<usize>,
    stuck: Vec<std::cell::OnceCell<bool>>,
}

impl<'a> Judge<'a> {
    pub fn new(machine: &'a Instance<'a>, run: &'a Replayed) -> Self {
        // One more turn of the loop gives each of its states the predecessor that it has from then on.
        let turn = run.loop_from.map_or(&[][..], |target| &run.visits[target..]);
        let visits: Vec<&Visit> = run.visits.iter().chain(turn).collect();
        let stuck = vec![std::cell::OnceCell::new(); visits.len()];
        Judge { machine, visits, loop_from: run.loop_from.map(|_| run.visits.len()), stuck }
    }

    pub fn holds(&self, atom: ExprId, position: usize) -> bool {
        let Visit { trail, state } = self.visits[position];
        let previous = position.checked_sub(1).map(|before| self.visits[before].state.as_slice());
        let ask = |stuck| {
            let moment = Moment {
                trail: previous.and(trail.as_ref()),
                previous,
                stuck,
                finished: self.machine.finished(state),
            };
            self.machine.interpreter().test(atom, &mut Environment::at(state, moment)) == Ok(true)
        };
        match (ask(false), ask(true)) {
            (moving, stuck) if moving == stuck => moving,
            _ => ask(*self.stuck[position].get_or_init(|| is_stuck(self.machine, state))),
        }
    }

    /// Whether the run shows that the claim is false. `None` for CTL that one run cannot refute.
    pub fn refutes(&self, claim: &Temporal<ExprId>, fairness: &[ExprId]) -> Option<bool> {
        let length = self.visits.len();
        let holds = &mut |&atom: &ExprId, position| self.holds(atom, position);
        if let Temporal::Invariant(atom) = claim {
            return Some((0..length).rev().any(|position| !holds(atom, position)));
        }
        let formula = logic::as_ltl(claim)?;
        Some(match self.loop_from {
            Some(target) => {
                fairness.iter().all(|condition| (target..length).any(|position| holds(condition, position)))
                    && !logic::holds_on_lasso(&formula, length, target, holds)
            }
            None => logic::violated_after(&formula, length, holds).is_some(),
        })
    }

    /// The first guess that the run leans on, in its steps or in what the property reads.
    pub fn guess(&self, property: Option<&Property>) -> Option<MarkId> {
        let model = self.machine.interpreter().model;
        let mut trails = self.visits.iter().filter_map(|visit| visit.trail.as_ref());
        trails.find_map(|trail: &Trail| trail.guesses(model).next()).or_else(|| {
            let property = property?;
            let doubt_at = |position| property.doubts.iter().find(|&&(doubt, _)| self.holds(doubt, position));
            let mut positions = 0..self.visits.len();
            let doubt = match property.temporal()? {
                // An invariant needs only one state where it is known to be false.
                &Temporal::Invariant(atom) if !property.doubts.is_empty() => {
                    let doubts = positions.filter(|&position| !self.holds(atom, position)).map(doubt_at);
                    doubts.collect::<Option<Vec<_>>>()?.pop()
                }
                _ => positions.find_map(doubt_at),
            };
            doubt.map(|&(_, mark)| mark)
        })
    }
}

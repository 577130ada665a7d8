//! Fair CTL, by labelling every state with the subformulas that hold in it.

use std::rc::Rc;

use super::fairness::{StateSet, System};
use super::paths::{Trail, shortest_path};
use crate::engine::Undecided;
use crate::engine::builtin::search::{ABSENT, StateId};
use crate::ir::{Formula, Paths};

/// A formula in existential operators, with the states where it and each of its parts hold.
struct Labelled {
    shape: Shape,
    states: StateSet,
    temporal: bool,
}

type Part = Rc<Labelled>;

enum Shape {
    Atom(usize),
    Not(Part),
    Or(Vec<Part>),
    Next(Part),
    Until(Part, Part),
    Always(Part),
}

impl Labelled {
    fn at(&self, state: StateId) -> bool {
        self.states[state as usize]
    }
}

/// The graph must be whole, and have no errors. An initial state with no fair run does not count.
pub fn counterexample(system: &System<'_>, formula: &Formula<usize>) -> Result<Option<Trail>, Undecided> {
    let (formula, fair) = (system.label(formula)?, system.fair()?);
    let failing: Vec<_> = system.graph.initial_states().filter(|&s| fair(s) && !formula.at(s)).collect();
    if failing.is_empty() { Ok(None) } else { system.explain(&formula, &failing).map(Some) }
}

impl System<'_> {
    fn label(&self, formula: &Formula<usize>) -> Result<Part, Undecided> {
        let not = |part| self.build(Shape::Not(part));
        let or = |parts| self.build(Shape::Or(parts));
        let until = |left, right| self.build(Shape::Until(left, right));
        let always = |part| self.build(Shape::Always(part));
        let eventually = |part| until(not(or(Vec::new())?)?, part);
        let (paths, formula) = match formula {
            Formula::Quantified(paths, inner) => (*paths, &**inner),
            other => (Paths::All, other),
        };
        match (paths, formula) {
            (_, Formula::Quantified(..)) => self.label(formula),
            (_, &Formula::Atom(atom)) => self.build(Shape::Atom(atom)),
            (_, Formula::Not(inner)) => not(self.label(inner)?),
            (_, Formula::Or(parts)) => {
                or(parts.iter().map(|part| self.label(part)).collect::<Result<_, _>>()?)
            }
            (_, Formula::And(parts)) => {
                not(or(parts.iter().map(|part| not(self.label(part)?)).collect::<Result<_, _>>()?)?)
            }
            (Paths::Some, Formula::Next(inner)) => self.build(Shape::Next(self.label(inner)?)),
            (Paths::Some, Formula::Always(inner)) => always(self.label(inner)?),
            (Paths::Some, Formula::Eventually(inner)) => eventually(self.label(inner)?),
            (Paths::Some, Formula::Until(left, right)) => until(self.label(left)?, self.label(right)?),
            (Paths::Some, Formula::WeakUntil(left, right)) => {
                let left = self.label(left)?;
                or(vec![until(left.clone(), self.label(right)?)?, always(left)?])
            }
            (Paths::All, Formula::Next(inner)) => not(self.build(Shape::Next(not(self.label(inner)?)?))?),
            (Paths::All, Formula::Always(inner)) => not(eventually(not(self.label(inner)?)?)?),
            (Paths::All, Formula::Eventually(inner)) => not(always(not(self.label(inner)?)?)?),
            (Paths::All, Formula::Until(left, right) | Formula::WeakUntil(left, right)) => {
                let (left, right) = (self.label(left)?, self.label(right)?);
                let waiting = not(right.clone())?;
                let broken = until(waiting.clone(), not(or(vec![left, right])?)?)?;
                let strong = matches!(formula, Formula::Until(..));
                not(if strong { or(vec![broken, always(waiting)?])? } else { broken })
            }
        }
    }

    fn build(&self, shape: Shape) -> Result<Part, Undecided> {
        self.watch.in_time()?;
        let fair = self.fair()?;
        let states = match &shape {
            &Shape::Atom(atom) => self.set_of(|state| self.graph.holds(atom, state))?,
            Shape::Not(part) => self.set_of(|state| !part.at(state))?,
            Shape::Or(parts) => self.set_of(|state| parts.iter().any(|part| part.at(state)))?,
            Shape::Next(part) => {
                self.set_of(|state| self.graph.successors(state).any(|next| part.at(next) && fair(next)))?
            }
            Shape::Until(left, right) => {
                let goals = self.set_of(|state| right.at(state) && fair(state))?;
                self.lasting(|state| left.at(state), goals, false)?
            }
            Shape::Always(part) => self.lasting(|state| part.at(state), self.nowhere()?, true)?,
        };
        let temporal = match &shape {
            Shape::Atom(_) => false,
            Shape::Not(part) => part.temporal,
            Shape::Or(parts) => parts.iter().any(|part| part.temporal),
            Shape::Next(_) | Shape::Until(..) | Shape::Always(_) => true,
        };
        Ok(Rc::new(Labelled { shape, states, temporal }))
    }

    fn set_of(&self, holds: impl Fn(StateId) -> bool) -> Result<StateSet, Undecided> {
        self.watch.afford(self.graph.expanded)?;
        Ok(self.graph.states().map(holds).collect())
    }

    /// A run from one of `sources`, in all of which the formula has one value, that shows why it does.
    fn explain(&self, formula: &Labelled, sources: &[StateId]) -> Result<Trail, Undecided> {
        let (graph, fair, first) = (self.graph, self.fair()?, sources[0]);
        match (&formula.shape, formula.at(first)) {
            (Shape::Not(part), _) => self.explain(part, sources),
            (Shape::Or(parts), value) => {
                // One true part is reason enough, and best is one that the state itself shows.
                let mut reasons = parts.iter().filter(|part| value && !part.temporal);
                if let Some(source) = reasons.find_map(|part| sources.iter().find(|&&state| part.at(state))) {
                    return Ok(Trail::finite(vec![*source]));
                }
                for part in parts.iter().filter(|part| part.temporal) {
                    let sources: Vec<_> = sources.iter().copied().filter(|&s| part.at(s) == value).collect();
                    if !sources.is_empty()
                        && let trail = self.explain(part, &sources)?
                        && (trail.nodes.len() > 1 || trail.loop_from.is_some())
                    {
                        return Ok(trail);
                    }
                }
                Ok(Trail::finite(vec![first]))
            }
            (Shape::Next(part), true) => {
                let next: Vec<_> =
                    graph.successors(first).filter(|&next| part.at(next) && fair(next)).collect();
                let rest = self.explain(part, &next)?;
                let stem = vec![first, rest.nodes[0]];
                Ok(rest.after(stem))
            }
            (Shape::Until(left, right), true) => {
                let is_goal = |state| right.at(state) && fair(state);
                let stem = shortest_path(graph, sources, |state| left.at(state), is_goal, self.watch)?;
                Ok(self.explain(right, &stem[stem.len() - 1..])?.after(stem))
            }
            (Shape::Always(_), true) => {
                let (conditions, within) = (self.conditions(), |state| formula.at(state));
                let cycles = conditions.cycles(graph, within, self.watch)?;
                let on_cycle = |state: StateId| cycles[state as usize] != ABSENT;
                let stem = shortest_path(graph, sources, within, on_cycle, self.watch)?;
                Ok(conditions.cycle_from(graph, &cycles, stem[stem.len() - 1], self.watch)?.after(stem))
            }
            _ => Ok(Trail::finite(vec![first])),
        }
    }
}

//! Decides properties on a graph of states.

mod branching;
mod fairness;
mod linear;
mod paths;

pub use self::fairness::System;
pub use self::paths::Trail;
use crate::engine::Undecided;
use crate::ir::{Formula, Temporal};
use crate::logic::{self, Automaton};

/// How a property is decided. Atoms are the numbers of the graph's labels.
pub enum Plan {
    /// Each atom has the given value in every state.
    Invariant(Vec<(usize, bool)>),
    /// The automaton accepts no run.
    Never(Automaton<usize>),
    Branching(Formula<usize>),
    Impossible(Undecided),
}

impl Plan {
    pub fn new(claim: &Temporal<usize>, has_fairness: bool) -> Plan {
        if let Some(literals) = logic::as_invariant(claim, has_fairness) {
            return Plan::Invariant(literals);
        }
        let linear = match claim {
            Temporal::Invariant(atom) => return Plan::Invariant(vec![(*atom, true)]),
            Temporal::Ltl(formula) => formula.clone(),
            Temporal::Ctl(formula) => match logic::ctl_to_ltl(formula) {
                Some(linear) => linear,
                None => return Plan::Branching(formula.clone()),
            },
        };
        let automaton = logic::bad_prefixes(&linear)
            .and_then(|finite| finite.map_or_else(|| logic::violations(&linear, &[]), Ok));
        match (automaton, claim) {
            (Ok(automaton), _) => Plan::Never(automaton),
            (Err(_), Temporal::Ctl(formula)) => Plan::Branching(formula.clone()),
            (Err(too_large), _) => Plan::Impossible(Undecided(too_large.to_string())),
        }
    }

    pub fn needs_edges(&self) -> bool {
        matches!(self, Plan::Never(_) | Plan::Branching(_))
    }

    /// Whether a search that has paused has a counterexample, and could not find a shorter finite one.
    pub fn is_refuted_for_good(&self, system: &System<'_>, missing: &Undecided) -> bool {
        let horizon = system.graph.path_to(system.graph.states().end).len();
        let trail = self.counterexample(system, Some(missing)).ok().flatten();
        trail.is_some_and(|trail| trail.loop_from.is_some() || trail.nodes.len() <= horizon)
    }

    /// What it finds in a part of the graph is a counterexample in the whole. `missing` tells why the
    /// graph is only a part, if it is.
    pub fn counterexample(
        &self,
        system: &System<'_>,
        missing: Option<&Undecided>,
    ) -> Result<Option<Trail>, Undecided> {
        let graph = system.graph;
        let trail = match (self, missing) {
            (Plan::Invariant(literals), _) => {
                let is_bad =
                    |&state: &_| literals.iter().any(|&(atom, value)| graph.holds(atom, state) != value);
                graph.states().find(is_bad).map(|state| Trail::finite(graph.path_to(state)))
            }
            (Plan::Never(automaton), _) => linear::accepted_run(system, automaton)?,
            (Plan::Impossible(reason), _) | (Plan::Branching(_), Some(reason)) => return Err(reason.clone()),
            (Plan::Branching(_), None) if !graph.errors.is_empty() => {
                return Err(Undecided("a step can end in an error, so not every run is known".into()));
            }
            (Plan::Branching(formula), None) => branching::counterexample(system, formula)?,
        };
        Ok(trail.map(Trail::tightened))
    }
}

//! Properties as never claims. They come from our own automata, since SPIN is often built without `X`.

use std::fmt::{self, Write};

use super::expression::Expressions;
use crate::back::scalar::Legaliser;
use crate::ir::core::{Core, Omission, TermId};
use crate::logic;

pub struct Claim {
    /// Its position among the core's properties.
    pub property: usize,
    pub kind: Kind,
}

pub enum Kind {
    Invariant(TermId),
    /// Accepts the runs that violate the property. State 0 is the initial one.
    Automaton(Vec<State>),
}

pub struct State {
    accepting: bool,
    /// An edge with no target shows a violation by itself.
    edges: Vec<(TermId, Option<usize>)>,
}

impl Claim {
    pub fn terms(&self) -> Vec<TermId> {
        match &self.kind {
            Kind::Invariant(condition) => vec![*condition],
            Kind::Automaton(states) => {
                states.iter().flat_map(|state| &state.edges).map(|&(guard, _)| guard).collect()
            }
        }
    }
}

/// A claim for each property that can have one. The others are added to the core's omissions.
pub fn claims(core: &mut Core, legaliser: &mut Legaliser) -> Vec<Claim> {
    let mut claims = Vec::new();
    for property in 0..core.properties.len() {
        match kind(core, property, legaliser) {
            Ok(kind) => claims.push(Claim { property, kind }),
            Err(reason) => {
                core.omitted.push(Omission { name: core.properties[property].name.clone(), reason })
            }
        }
    }
    claims
}

fn kind(core: &mut Core, property: usize, legaliser: &mut Legaliser) -> Result<Kind, String> {
    let mut conjunction = |core: &mut Core, literals: Vec<(TermId, bool)>| {
        let literals =
            literals.into_iter().map(|(atom, positive)| if positive { atom } else { core.terms.not(atom) });
        let literals: Vec<_> = literals.collect();
        let all = core.terms.all(literals);
        legaliser.term(core, all)
    };
    let claim = &core.properties[property].claim;
    let ltl =
        logic::as_ltl(claim).ok_or("SPIN checks LTL, and this CTL formula has no known equivalent there")?;
    if let Some(literals) = logic::as_invariant(claim, !core.fairness.is_empty()) {
        return Ok(Kind::Invariant(conjunction(core, literals)));
    }
    let automaton = logic::violations(&ltl, &core.fairness).map_err(|error| error.to_string())?;
    let mut states = Vec::new();
    for state in &automaton.states {
        let mut edges = Vec::new();
        for edge in &state.edges {
            let literals = edge.guard.iter().map(|literal| (automaton.atoms[literal.atom], literal.positive));
            let guard = conjunction(core, literals.collect());
            if core.terms.as_bool(guard) != Some(false) {
                edges.push((guard, (!automaton.is_final(edge.target)).then_some(edge.target)));
            }
        }
        states.push(State { accepting: state.accepting, edges });
    }
    Ok(Kind::Automaton(states))
}

/// What every claim of a file has in common.
pub struct Setting<'a> {
    pub expressions: &'a Expressions<'a>,
    /// Whether the process takes a step before it is in an initial state.
    pub sets_up: bool,
    /// Whether the process has assertions, which SPIN checks only as far as a claim follows it.
    pub asserts: bool,
}

impl Setting<'_> {
    /// The body of a never claim. Its labels are reserved as keywords are.
    pub fn write(&self, text: &mut String, kind: &Kind) -> fmt::Result {
        if self.sets_up {
            writeln!(text, "  true; /* the step that sets up an initial state */")?;
        }
        let states = match kind {
            Kind::Invariant(condition) => {
                return writeln!(text, "  do\n  :: assert({})\n  od", self.expressions.text(*condition));
            }
            Kind::Automaton(states) => states,
        };
        let label =
            |state: usize| format!("{}{state}", if states[state].accepting { "accept_at" } else { "at" });
        let terms = &self.expressions.core.terms;
        let waits = |&(guard, target): &(TermId, Option<usize>)| {
            target == Some(0) && terms.as_bool(guard) == Some(true)
        };
        let needs_watch = self.asserts && !states[0].edges.iter().any(waits);
        let mut is_target = vec![false; states.len()];
        states
            .iter()
            .flat_map(|state| &state.edges)
            .filter_map(|edge| edge.1)
            .for_each(|target| is_target[target] = true);
        for (index, state) in states.iter().enumerate().filter(|&(index, _)| index == 0 || is_target[index]) {
            writeln!(text, "{}:\n  if", label(index))?;
            for &(guard, target) in &state.edges {
                let guard = self.expressions.text(guard);
                match target {
                    Some(target) => writeln!(text, "  :: {guard} -> goto {}", label(target))?,
                    None => writeln!(text, "  :: atomic {{ {guard} -> assert(false) }}")?,
                }
            }
            if index == 0 && needs_watch {
                writeln!(text, "  :: true -> goto watch_errors")?;
            } else if state.edges.is_empty() {
                writeln!(text, "  :: false")?;
            }
            writeln!(text, "  fi;")?;
        }
        if needs_watch {
            writeln!(text, "watch_errors: /* follows every run, so that all assertions are checked */")?;
            writeln!(text, "  do\n  :: assert(true)\n  od")?;
        }
        Ok(())
    }
}

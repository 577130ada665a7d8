//! Why a deadlocked state has no step: for each operation on offer, the conjunct that blocks it.

use indexmap::IndexSet;

use super::replay::is_satisfiable;
use crate::ir::interpret::{Instance, Valuation};
use crate::ir::{Clause, Rule};
use crate::source::{Sources, Span};

/// A sentence for each blocked operation.
pub fn explain(machine: &Instance<'_>, state: &Valuation, sources: &Sources) -> Vec<String> {
    let model = machine.interpreter().model;
    let mut sentences = IndexSet::new();
    for rule in &machine.machine().rules {
        let Some(span) = blocking_conjunct(machine, rule, state) else { continue };
        let name = rule.event.as_ref().map_or(&rule.name, |action| &model.channels[action.channel].name);
        let conjunct = sources.snippet(span).split_whitespace().collect::<Vec<_>>().join(" ");
        let place = sources.place(span).map_or(String::new(), |place| format!(" ({place})"));
        sentences.insert(format!("`{name}` is blocked by `{conjunct}`{place}."));
    }
    sentences.into_iter().collect()
}

/// The first condition of the source that no choice gets past, if all else would let the rule fire.
fn blocking_conjunct(machine: &Instance<'_>, rule: &Rule, state: &Valuation) -> Option<Span> {
    let source_of = |clause: &Clause| match *clause {
        Clause::Require { span, .. } if !span.is_none() => Some(span),
        _ => None,
    };
    // Keeps the source's conditions up to an index, and every other clause.
    let is_solvable = |kept: usize| {
        let clauses = rule
            .clauses
            .iter()
            .enumerate()
            .filter(|(index, clause)| *index < kept || source_of(clause).is_none());
        let clauses: Vec<Clause> = clauses.map(|(_, &clause)| clause).collect();
        is_satisfiable(machine, &clauses, state)
    };
    let mut conditions = rule
        .clauses
        .iter()
        .enumerate()
        .filter_map(|(index, clause)| Some((index, source_of(clause)?)))
        .peekable();
    conditions.peek()?;
    is_solvable(0).then(|| conditions.find(|&(index, _)| !is_solvable(index + 1)).map(|(_, span)| span))?
}

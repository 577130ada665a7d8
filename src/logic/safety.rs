//! Safety formulas, whose every violation shows in a finite prefix.

use std::hash::Hash;

use indexmap::IndexSet;

use super::automaton::{Automaton, State, TooLarge};
use super::normal::Nodes;
use super::reduce::reduce;
use super::tableau::tableau;
use crate::ir::Formula;

/// Whether the formula, simplified and with its negations pushed inwards, has no `U` and no `F`.
pub fn is_safety<A: Clone + Eq + Hash>(formula: &Formula<A>) -> bool {
    let mut nodes = Nodes::new();
    let negation = nodes.add(formula, false, &mut IndexSet::new());
    nodes.class(negation).finite
}

/// For a [safety](is_safety) formula, an automaton that can reach its accepting state on a word if
/// and only if the word violates the formula. That state [is final](Automaton::is_final), so the
/// automaton serves as a never claim too. `None` for any other formula.
pub fn bad_prefixes<A: Clone + Eq + Hash>(formula: &Formula<A>) -> Result<Option<Automaton<A>>, TooLarge> {
    let (mut nodes, mut atoms) = (Nodes::new(), IndexSet::new());
    let negation = nodes.add(formula, false, &mut atoms);
    if !nodes.class(negation).finite {
        return Ok(None);
    }
    let tableau = tableau(&nodes, nodes.parts(true, negation))?;
    let states = tableau.transitions.into_iter().enumerate().map(|(index, transitions)| State {
        accepting: tableau.done == Some(index),
        edges: transitions.into_iter().map(|transition| transition.edge).collect(),
    });
    Ok(Some(Automaton { atoms: atoms.into_iter().collect(), states: reduce(states.collect()) }))
}

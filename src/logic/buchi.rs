//! LTL to Büchi automata, which accept a word if a run on it meets accepting states forever.

use std::collections::BTreeMap;
use std::hash::Hash;

use indexmap::IndexSet;

use super::automaton::{Automaton, Edge, Literal, MAX_STATES, State, TooLarge, components, conjoin};
use super::normal::{Node, NodeId, Nodes};
use super::reduce::reduce;
use super::tableau::{Tableau, Transition, tableau};
use crate::ir::Formula;

/// Accepts the words that satisfy the formula. Every state can reach an accepting cycle, unless
/// the automaton [is empty](Automaton::is_empty).
pub fn buchi<A: Clone + Eq + Hash>(formula: &Formula<A>) -> Result<Automaton<A>, TooLarge> {
    translate(formula, true, &[])
}

/// Accepts the words that violate the formula and in which each `fairness` atom holds again and
/// again: this is the never claim.
pub fn violations<A: Clone + Eq + Hash>(
    formula: &Formula<A>,
    fairness: &[A],
) -> Result<Automaton<A>, TooLarge> {
    translate(formula, false, fairness)
}

fn translate<A: Clone + Eq + Hash>(
    formula: &Formula<A>,
    positive: bool,
    fairness: &[A],
) -> Result<Automaton<A>, TooLarge> {
    let (mut nodes, mut atoms) = (Nodes::new(), IndexSet::new());
    let root = nodes.add(formula, positive, &mut atoms);
    let mut recurring: IndexSet<_> = fairness
        .iter()
        .map(|atom| Literal { atom: atoms.insert_full(atom.clone()).0, positive: true })
        .collect();
    // In the tableau each `G F p` would double the edges; as a fairness condition it adds a level.
    let mut obligations = Vec::new();
    for part in nodes.parts(true, root) {
        match nodes.always_of(part).and_then(|inner| nodes.eventually_of(inner)).map(|id| nodes.node(id)) {
            Some(&Node::Literal(literal)) => _ = recurring.insert(literal),
            _ => obligations.push(part),
        }
    }
    let states = degeneralize(&tableau(&nodes, obligations)?, &Vec::from_iter(recurring))?;
    Ok(Automaton { atoms: atoms.into_iter().collect(), states: reduce(states) })
}

/// For each component in which a run may be accepted, the formulas that it must not postpone forever.
fn duties(tableau: &Tableau, component: &[usize]) -> BTreeMap<usize, Vec<NodeId>> {
    let mut inner: BTreeMap<usize, Vec<&Transition>> = BTreeMap::new();
    for (state, transitions) in tableau.transitions.iter().enumerate() {
        for transition in transitions.iter().filter(|it| component[it.edge.target] == component[state]) {
            inner.entry(component[state]).or_default().push(transition);
        }
    }
    let duties = inner.into_iter().filter_map(|(component, transitions)| {
        let mut postponements: BTreeMap<NodeId, usize> = BTreeMap::new();
        for &formula in transitions.iter().flat_map(|transition| &transition.postponed) {
            *postponements.entry(formula).or_default() += 1;
        }
        let can_accept = postponements.values().all(|&count| count < transitions.len());
        can_accept.then(|| (component, postponements.into_keys().collect()))
    });
    duties.collect()
}

/// Pairs each state with a level, which counts the duties of its component and then the recurring
/// literals as they are met in turn. The top level is accepting.
fn degeneralize(tableau: &Tableau, recurring: &[Literal]) -> Result<Vec<State>, TooLarge> {
    let targets = |transitions: &Vec<Transition>| transitions.iter().map(|it| it.edge.target).collect();
    let component = components(&tableau.transitions.iter().map(targets).collect::<Vec<_>>());
    let duties = duties(tableau, &component);
    let top = |state: usize| duties.get(&component[state]).map(|duties| duties.len() + recurring.len());

    let mut pairs = IndexSet::from([(0, top(0).unwrap_or(0))]);
    let mut states = Vec::new();
    while let Some(&(state, level)) = pairs.get_index(states.len()) {
        if pairs.len() > MAX_STATES {
            return Err(TooLarge);
        }
        let accepting = top(state) == Some(level);
        let mut edges = Vec::new();
        for Transition { edge, postponed } in &tableau.transitions[state] {
            let mut add = |guard: Option<Vec<Literal>>, level: usize| {
                edges.extend(
                    guard.map(|guard| Edge { target: pairs.insert_full((edge.target, level)).0, guard }),
                );
            };
            let stays = component[edge.target] == component[state];
            let Some(duties) = duties.get(&component[state]).filter(|_| stays) else {
                add(Some(edge.guard.clone()), top(edge.target).unwrap_or(0));
                continue;
            };
            let mut level = if accepting { 0 } else { level };
            while duties.get(level).is_some_and(|duty| !postponed.contains(duty)) {
                level += 1;
            }
            match level.checked_sub(duties.len()).and_then(|index| recurring.get(index)) {
                Some(&awaited) => {
                    add(conjoin(&edge.guard, &[awaited]), level + 1);
                    add(conjoin(&edge.guard, &[awaited.negated()]), level);
                }
                None => add(Some(edge.guard.clone()), level),
            }
        }
        states.push(State { accepting, edges });
    }
    Ok(states)
}

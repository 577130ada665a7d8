//! Safety formulas, whose every violation shows in a finite prefix.

use std::hash::Hash;

use indexmap::IndexSet;

use super::automaton::{
    Automaton, Edge, Effort, Literal, MAX_STATES, State, TooLarge, components, last_first, union,
};
use super::normal::Nodes;
use super::reduce::{merge_alike, reduce};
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

impl<A: Clone> Automaton<A> {
    /// For an automaton of [bad prefixes](bad_prefixes): the same with exactly one edge enabled in
    /// every state, whatever holds. It accepts as soon as a violation has become certain.
    pub fn deterministic(&self) -> Result<Automaton<A>, TooLarge> {
        let mut effort = Effort::new();
        let mut subsets = IndexSet::from([vec![0]]);
        let mut states = Vec::new();
        while let Some(subset) = subsets.get_index(states.len()) {
            if subsets.len() > MAX_STATES {
                return Err(TooLarge);
            }
            let accepting = subset.iter().any(|&state| self.states[state].accepting);
            let edges: Vec<_> = subset.iter().flat_map(|&state| &self.states[state].edges).collect();
            let mut cases = Vec::new();
            self.split(Vec::new(), &edges, &mut cases, &mut effort)?;
            let edges =
                cases.into_iter().map(|(guard, set)| Edge { target: subsets.insert_full(set).0, guard });
            states.push(State { accepting, edges: edges.collect() });
        }
        accept_when_certain(&mut states);
        Ok(Automaton { atoms: self.atoms.clone(), states: merge_alike(states) })
    }

    /// Splits `guard` on one atom after another, until it is settled where `edges` lead.
    fn split(
        &self,
        guard: Vec<Literal>,
        edges: &[&Edge],
        cases: &mut Vec<(Vec<Literal>, Vec<usize>)>,
        effort: &mut Effort,
    ) -> Result<(), TooLarge> {
        effort.spend(100 + 10 * edges.len())?;
        let open = |edge: &Edge| edge.guard.iter().find(|literal| !guard.contains(literal)).copied();
        let targets: Vec<_> =
            edges.iter().filter(|edge| open(edge).is_none()).map(|edge| edge.target).collect();
        let targets = union(&targets, &[]);
        if let Some(&violated) = targets.iter().find(|&&target| self.states[target].accepting) {
            cases.push((guard, vec![violated]));
            return Ok(());
        }
        let undecided = edges.iter().filter(|edge| targets.binary_search(&edge.target).is_err());
        let Some(literal) = undecided.filter_map(|edge| open(edge)).min() else {
            cases.push((guard, targets));
            return Ok(());
        };
        for side in [literal, literal.negated()] {
            let left: Vec<_> =
                edges.iter().copied().filter(|edge| !edge.guard.contains(&side.negated())).collect();
            self.split(union(&guard, &[side]), &left, cases, effort)?;
        }
        Ok(())
    }
}

/// Makes final each state from which every path leads to an accepting one.
fn accept_when_certain(states: &mut [State]) {
    let successors: Vec<_> = states.iter().map(State::targets).collect();
    for state in last_first(&components(&successors)) {
        if states[state].accepting || successors[state].iter().all(|&target| states[target].accepting) {
            states[state] = State { accepting: true, edges: vec![Edge { target: state, guard: Vec::new() }] };
        }
    }
}

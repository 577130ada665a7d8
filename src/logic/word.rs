//! LTL formulas evaluated directly on words. `holds(atom, position)` gives the word.

use std::hash::Hash;

use super::automaton::{Automaton, union};
use super::buchi;
use crate::ir::Formula;

/// Whether the formula holds of the `length` positions followed by those from `loop_from` on, again
/// and again. `loop_from` is less than `length`.
pub fn holds_on_lasso<A>(
    formula: &Formula<A>,
    length: usize,
    loop_from: usize,
    holds: &mut impl FnMut(&A, usize) -> bool,
) -> bool {
    truth(formula, length, Beyond::Loop(loop_from), holds).first() == Some(&true)
}

/// The least number of positions, up to `length`, after which the word violates the formula however
/// it goes on. If the formula is too large for an automaton, the violation may be seen late.
pub fn violated_after<A: Clone + Eq + Hash>(
    formula: &Formula<A>,
    length: usize,
    holds: &mut impl FnMut(&A, usize) -> bool,
) -> Option<usize> {
    if let Ok(automaton) = buchi(formula) {
        return stuck_after(&automaton, length, holds);
    }
    let lengths: Vec<_> = (1..=length).collect();
    let may_hold = |&length: &usize| truth(formula, length, Beyond::Assumed(true), holds)[0];
    lengths.get(lengths.partition_point(may_hold)).copied()
}

fn stuck_after<A>(
    automaton: &Automaton<A>,
    length: usize,
    holds: &mut impl FnMut(&A, usize) -> bool,
) -> Option<usize> {
    let mut current = vec![0];
    (0..length).find_map(|position| {
        let letter: Vec<_> = automaton.atoms.iter().map(|atom| holds(atom, position)).collect();
        let edges = current.iter().flat_map(|&state| &automaton.states[state].edges);
        let targets: Vec<_> =
            edges.filter(|edge| edge.enabled(|atom| letter[atom])).map(|it| it.target).collect();
        current = union(&targets, &[]);
        current.is_empty().then_some(position + 1)
    })
}

/// What follows the last position.
#[derive(Clone, Copy)]
enum Beyond {
    Loop(usize),
    /// The formula at hand is taken to have this value there.
    Assumed(bool),
}

/// The formula's value at each position.
fn truth<A>(
    formula: &Formula<A>,
    length: usize,
    beyond: Beyond,
    holds: &mut impl FnMut(&A, usize) -> bool,
) -> Vec<bool> {
    let mut of = |part: &Formula<A>| truth(part, length, beyond, holds);
    match formula {
        Formula::Atom(atom) => (0..length).map(|position| holds(atom, position)).collect(),
        Formula::Not(inner) => {
            let beyond = if let Beyond::Assumed(value) = beyond { Beyond::Assumed(!value) } else { beyond };
            truth(inner, length, beyond, holds).into_iter().map(|value| !value).collect()
        }
        Formula::And(parts) => parts.iter().fold(vec![true; length], |all, part| {
            all.into_iter().zip(of(part)).map(|(left, right)| left && right).collect()
        }),
        Formula::Or(parts) => parts.iter().fold(vec![false; length], |any, part| {
            any.into_iter().zip(of(part)).map(|(left, right)| left || right).collect()
        }),
        Formula::Quantified(_, inner) => of(inner),
        Formula::Next(inner) => {
            let values = of(inner);
            values.iter().copied().chain([beyond.value(&values)]).skip(1).collect()
        }
        Formula::Always(inner) => until(&of(inner), &vec![false; length], true, beyond),
        Formula::Eventually(inner) => until(&vec![true; length], &of(inner), false, beyond),
        Formula::Until(left, right) => until(&of(left), &of(right), false, beyond),
        Formula::WeakUntil(left, right) => until(&of(left), &of(right), true, beyond),
    }
}

impl Beyond {
    fn value(self, values: &[bool]) -> bool {
        match self {
            Beyond::Loop(start) => values.get(start) == Some(&true),
            Beyond::Assumed(value) => value,
        }
    }
}

/// Works backwards, twice: the first pass settles the loop's first position, the second the rest.
fn until(left: &[bool], right: &[bool], weak: bool, beyond: Beyond) -> Vec<bool> {
    let mut values = vec![weak; left.len()];
    for _ in 0..2 {
        let mut after = beyond.value(&values);
        for position in (0..left.len()).rev() {
            after = right[position] || (left[position] && after);
            values[position] = after;
        }
    }
    values
}

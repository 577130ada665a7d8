//! Short ways to write formulas.

use crate::ir::{Formula, Paths};

pub fn constant<A>(value: bool) -> Formula<A> {
    if value { Formula::And(Vec::new()) } else { Formula::Or(Vec::new()) }
}

pub fn not<A>(formula: Formula<A>) -> Formula<A> {
    match formula {
        Formula::Not(inner) => *inner,
        other => Formula::Not(Box::new(other)),
    }
}

pub fn and<A>(left: Formula<A>, right: Formula<A>) -> Formula<A> {
    Formula::And(vec![left, right])
}

pub fn or<A>(left: Formula<A>, right: Formula<A>) -> Formula<A> {
    Formula::Or(vec![left, right])
}

pub fn implies<A>(left: Formula<A>, right: Formula<A>) -> Formula<A> {
    or(not(left), right)
}

pub fn next<A>(formula: Formula<A>) -> Formula<A> {
    Formula::Next(Box::new(formula))
}

pub fn always<A>(formula: Formula<A>) -> Formula<A> {
    Formula::Always(Box::new(formula))
}

pub fn eventually<A>(formula: Formula<A>) -> Formula<A> {
    Formula::Eventually(Box::new(formula))
}

pub fn until<A>(left: Formula<A>, right: Formula<A>) -> Formula<A> {
    Formula::Until(Box::new(left), Box::new(right))
}

pub fn weak_until<A>(left: Formula<A>, right: Formula<A>) -> Formula<A> {
    Formula::WeakUntil(Box::new(left), Box::new(right))
}

pub fn on_all_paths<A>(formula: Formula<A>) -> Formula<A> {
    Formula::Quantified(Paths::All, Box::new(formula))
}

pub fn on_some_path<A>(formula: Formula<A>) -> Formula<A> {
    Formula::Quantified(Paths::Some, Box::new(formula))
}

/// The negation, pushed inwards as far as the nearest `U` or `W`.
pub fn negation<A: Clone>(formula: &Formula<A>) -> Formula<A> {
    match formula {
        Formula::And(parts) => Formula::Or(parts.iter().map(negation).collect()),
        Formula::Or(parts) => Formula::And(parts.iter().map(negation).collect()),
        Formula::Next(inner) => next(negation(inner)),
        Formula::Always(inner) => eventually(negation(inner)),
        Formula::Eventually(inner) => always(negation(inner)),
        Formula::Quantified(paths, inner)
            if !matches!(**inner, Formula::Until(..) | Formula::WeakUntil(..)) =>
        {
            if *paths == Paths::All {
                on_some_path(negation(inner))
            } else {
                on_all_paths(negation(inner))
            }
        }
        _ => not(formula.clone()),
    }
}

/// Puts a formula in the place of each atom.
pub fn substitute<A, B>(formula: &Formula<A>, replace: &impl Fn(&A) -> Formula<B>) -> Formula<B> {
    rebuild(formula, replace, |operand| substitute(operand, replace))
}

/// The same operator, over what `change` makes of each operand.
pub fn with_operands<A: Clone>(
    formula: &Formula<A>,
    change: impl FnMut(&Formula<A>) -> Formula<A>,
) -> Formula<A> {
    rebuild(formula, |atom| Formula::Atom(atom.clone()), change)
}

/// What `leaf` makes of an atom, or the same operator over what `change` makes of each operand.
pub fn rebuild<A, B>(
    formula: &Formula<A>,
    leaf: impl FnOnce(&A) -> Formula<B>,
    mut change: impl FnMut(&Formula<A>) -> Formula<B>,
) -> Formula<B> {
    match formula {
        Formula::Atom(atom) => leaf(atom),
        Formula::Not(inner) => not(change(inner)),
        Formula::And(parts) => Formula::And(parts.iter().map(change).collect()),
        Formula::Or(parts) => Formula::Or(parts.iter().map(change).collect()),
        Formula::Next(inner) => next(change(inner)),
        Formula::Always(inner) => always(change(inner)),
        Formula::Eventually(inner) => eventually(change(inner)),
        Formula::Until(left, right) => until(change(left), change(right)),
        Formula::WeakUntil(left, right) => weak_until(change(left), change(right)),
        Formula::Quantified(paths, inner) => Formula::Quantified(*paths, Box::new(change(inner))),
    }
}

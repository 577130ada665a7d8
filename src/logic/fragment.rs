//! Fragments of CTL and LTL that simpler means can check.
//!
//! Under fairness, a formula speaks only of the states from which a fair run starts; an initial
//! state with none satisfies every formula. The equivalences here hold in that sense too.

use std::hash::Hash;

use super::buchi;
use super::build::{always, and, constant, not, with_operands};
use crate::ir::{Formula, Paths, Temporal};

/// Whether it has no temporal operator.
pub fn is_propositional<A>(formula: &Formula<A>) -> bool {
    matches!(formula, Formula::Atom(_) | Formula::Not(_) | Formula::And(_) | Formula::Or(_))
        && formula.children().into_iter().all(is_propositional)
}

/// Whether it speaks only of all paths, once its negations are pushed inwards. Such a formula
/// still holds when steps are taken away from a model.
pub fn is_universal<A>(formula: &Formula<A>) -> bool {
    fn universal<A>(formula: &Formula<A>, positive: bool) -> bool {
        match formula {
            Formula::Not(inner) => universal(inner, !positive),
            Formula::Quantified(paths, _) if (*paths == Paths::All) != positive => false,
            _ => formula.children().into_iter().all(|child| universal(child, positive)),
        }
    }
    universal(formula, true)
}

/// An LTL formula that holds of the same models as the claim. An invariant ignores fairness, while
/// the `G p` that it becomes does not.
pub fn as_ltl<A: Clone + Eq + Hash>(claim: &Temporal<A>) -> Option<Formula<A>> {
    match claim {
        Temporal::Invariant(atom) => Some(always(Formula::Atom(atom.clone()))),
        Temporal::Ltl(formula) => Some(formula.clone()),
        Temporal::Ctl(formula) => ctl_to_ltl(formula),
    }
}

/// If the claim only says that in every state each of some atoms has a certain truth value
/// (`G p`, `AG p`, `!EF p`, `G p & G !q`), those atoms and values. `fair` tells whether the model has
/// fairness conditions, under which no formula is an invariant.
pub fn as_invariant<A: Clone + Eq + Hash>(claim: &Temporal<A>, fair: bool) -> Option<Vec<(A, bool)>> {
    fn collect<A: Clone>(
        formula: &Formula<A>,
        positive: bool,
        inside: bool,
        all: &mut Vec<(A, bool)>,
    ) -> bool {
        match (formula, positive) {
            (Formula::Atom(atom), _) => {
                all.push((atom.clone(), positive));
                inside
            }
            (Formula::Not(inner), _) => collect(inner, !positive, inside, all),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                parts.iter().all(|part| collect(part, positive, inside, all))
            }
            (Formula::Always(inner), true) | (Formula::Eventually(inner), false) => {
                collect(inner, positive, true, all)
            }
            _ => false,
        }
    }
    let mut literals = Vec::new();
    let applies = !fair || matches!(claim, Temporal::Invariant(_));
    (applies && collect(&as_ltl(claim)?, true, false, &mut literals)).then_some(literals)
}

/// The CTL formula without its quantifiers, if that is sure to hold of the same models.
///
/// It is when the formula is universal and the present state settles each choice that it offers,
/// after Maidl, "The common fragment of CTL and LTL" (2000). `AG (p -> AX q)` qualifies, since `p`
/// tells whether `AX q` is needed; `AX p | AX q` and `AF AG p` do not.
pub fn ctl_to_ltl<A: Clone + Eq + Hash>(formula: &Formula<A>) -> Option<Formula<A>> {
    (is_universal(formula) && is_linear(formula, true)).then(|| unquantified(formula))
}

fn unquantified<A: Clone>(formula: &Formula<A>) -> Formula<A> {
    match formula {
        Formula::Quantified(_, inner) => unquantified(inner),
        _ => with_operands(formula, unquantified),
    }
}

fn is_linear<A: Clone + Eq + Hash>(formula: &Formula<A>, positive: bool) -> bool {
    let exclusive = |left: &Formula<A>, right: &Formula<A>| {
        buchi(&and(present(left, positive), present(right, positive))).is_ok_and(|both| both.is_empty())
    };
    let choice_is_settled = match (formula, positive) {
        (Formula::Not(inner), _) => return is_linear(inner, !positive),
        (Formula::Or(parts), true) | (Formula::And(parts), false) => {
            let temporal: Vec<_> = parts.iter().filter(|part| !is_propositional(part)).collect();
            (0..temporal.len()).all(|i| temporal[..i].iter().all(|other| exclusive(temporal[i], other)))
        }
        (Formula::Eventually(goal), true) | (Formula::Always(goal), false) => is_propositional(goal),
        (Formula::Until(left, right) | Formula::WeakUntil(left, right), true) => {
            is_propositional(right) || exclusive(left, right)
        }
        // The negated right side must hold until the left side is false.
        (Formula::Until(left, _) | Formula::WeakUntil(left, _), false) => is_propositional(left),
        _ => true,
    };
    choice_is_settled && formula.children().into_iter().all(|child| is_linear(child, positive))
}

/// Something that the formula, or else its negation, asks of the present state.
fn present<A: Clone>(formula: &Formula<A>, positive: bool) -> Formula<A> {
    let each = || formula.children().into_iter().map(|child| present(child, positive)).collect();
    match (formula, positive) {
        (Formula::Atom(_), true) => formula.clone(),
        (Formula::Atom(_), false) => not(formula.clone()),
        (Formula::Not(inner), _) => present(inner, !positive),
        (Formula::And(_) | Formula::Always(_), true)
        | (Formula::Or(_) | Formula::Eventually(_), false)
        | (Formula::Quantified(..), _) => Formula::And(each()),
        (Formula::Or(_) | Formula::Until(..) | Formula::WeakUntil(..), true) | (Formula::And(_), false) => {
            Formula::Or(each())
        }
        (Formula::Until(_, right) | Formula::WeakUntil(_, right), false) => present(right, false),
        (Formula::Next(_), _) | (Formula::Eventually(_), true) | (Formula::Always(_), false) => {
            constant(true)
        }
    }
}

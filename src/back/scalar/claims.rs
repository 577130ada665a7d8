//! Formulas over terms.

use crate::ir::core::{TermId, Terms};
use crate::ir::{Formula, Temporal};
use crate::logic::build::{and, not, or, with_operands};

/// Makes everything that a claim asks for true from where `failed` holds, which it then does forever.
/// So a run into an error state violates the claim only if it did so before it got there.
pub fn excuse_errors(terms: &mut Terms, claim: &Temporal<TermId>, failed: TermId) -> Temporal<TermId> {
    fn excuse(formula: &Formula<TermId>, positive: bool, failed: TermId) -> Formula<TermId> {
        match formula {
            Formula::Not(inner) => not(excuse(inner, !positive, failed)),
            _ if !crate::logic::is_propositional(formula) => {
                with_operands(formula, |operand| excuse(operand, positive, failed))
            }
            _ if positive => or(formula.clone(), Formula::Atom(failed)),
            _ => and(formula.clone(), not(Formula::Atom(failed))),
        }
    }
    match claim {
        _ if terms.as_bool(failed) == Some(false) => claim.clone(),
        Temporal::Invariant(atom) => Temporal::Invariant(terms.or(*atom, failed)),
        Temporal::Ltl(formula) => Temporal::Ltl(excuse(formula, true, failed)),
        Temporal::Ctl(formula) => Temporal::Ctl(excuse(formula, true, failed)),
    }
}

/// Makes one atom of each part that has no temporal operator.
pub fn collapse(terms: &mut Terms, formula: &Formula<TermId>) -> Formula<TermId> {
    let collapsed = with_operands(formula, |operand| collapse(terms, operand));
    let atoms: Option<Vec<TermId>> = (collapsed.children().into_iter())
        .map(|operand| if let Formula::Atom(atom) = operand { Some(*atom) } else { None })
        .collect();
    match (&collapsed, atoms) {
        (Formula::Not(_), Some(atoms)) => Formula::Atom(terms.not(atoms[0])),
        (Formula::And(_), Some(atoms)) => Formula::Atom(terms.all(atoms)),
        (Formula::Or(_), Some(atoms)) => Formula::Atom(terms.any(atoms)),
        _ => collapsed,
    }
}

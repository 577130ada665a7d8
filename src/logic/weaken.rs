//! Formulas for runs that were cut off rather than finished.

use super::build::{and, not, or, with_operands};
use crate::ir::{Formula, Paths};

/// Weakens a formula so that an obligation still open when a run reaches `end` is not a failure:
/// the weak view of Eisner and others, "Reasoning with temporal logic on truncated paths" (2003).
///
/// `end` must hold forever once it holds. From there on each atom counts as whatever suits the
/// formula, but for those that `is_exact` picks, such as those that speak of `end` themselves.
/// A claim that some path exists is no obligation, and is left as it is.
pub fn open_ended<A: Clone>(formula: &Formula<A>, end: &A, is_exact: &impl Fn(&A) -> bool) -> Formula<A> {
    fn weaken<A: Clone>(
        formula: &Formula<A>,
        positive: bool,
        end: &A,
        is_exact: &impl Fn(&A) -> bool,
    ) -> Formula<A> {
        let ended = || Formula::Atom(end.clone());
        match formula {
            Formula::Atom(atom) if is_exact(atom) => formula.clone(),
            Formula::Atom(_) if positive => or(formula.clone(), ended()),
            Formula::Atom(_) => and(formula.clone(), not(ended())),
            Formula::Not(inner) => not(weaken(inner, !positive, end, is_exact)),
            Formula::Quantified(paths, _) if (*paths == Paths::Some) == positive => formula.clone(),
            _ => with_operands(formula, |operand| weaken(operand, positive, end, is_exact)),
        }
    }
    weaken(formula, true, end, is_exact)
}

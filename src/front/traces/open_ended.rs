//! `--open-ended`: properties of runs that were cut off.

use crate::ir::{Claim, Expr, ExprId, Exprs, Model, Probe, Temporal};
use crate::logic;

/// Weakens a model's properties so that nothing is asked of a run once it has ended.
pub(super) fn weaken(model: &mut Model) {
    let end = model.exprs.add(Expr::Probe(Probe::End));
    let exprs = &mut model.exprs;
    for property in &mut model.properties {
        let Claim::Temporal(claim) = &mut property.claim else { continue };
        match claim {
            Temporal::Ltl(formula) | Temporal::Ctl(formula) => {
                *formula = logic::open_ended(formula, &end, &|&atom| speaks_of_end(exprs, atom));
            }
            // An end state repeats the last row, so only a look at the step to it can tell them apart.
            Temporal::Invariant(atom) if !speaks_of_end(exprs, *atom) && probes(exprs, *atom, |_| true) => {
                *atom = exprs.or(end, *atom);
            }
            Temporal::Invariant(_) => {}
        }
    }
    // A run that was cut off might have gone on fairly.
    for condition in &mut model.fairness {
        *condition = exprs.or(end, *condition);
    }
}

/// Such an atom is meant for the end of a run, and is left as it is.
pub fn speaks_of_end(exprs: &Exprs, atom: ExprId) -> bool {
    probes(exprs, atom, |probe| *probe == Probe::End)
}

fn probes(exprs: &Exprs, atom: ExprId, wanted: impl Fn(&Probe) -> bool) -> bool {
    exprs.reachable([atom]).into_iter().any(|id| matches!(&exprs[id], Expr::Probe(probe) if wanted(probe)))
}

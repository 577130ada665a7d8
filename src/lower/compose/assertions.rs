//! Assertions that are claims about the system's runs, as temporal properties.

use crate::ir::interpret::Interpreter;
use crate::ir::interpret::process::Space;
use crate::ir::{
    Claim, Expr, ExprId, Formula, Mark, MarkKind, Model, Probe, Semantics, Stmt, Temporal, Test,
};
use crate::source::Span;

/// Restates deadlock and divergence freedom of the system, so that any checker can decide them.
/// `composed` is what [`compose`](super::compose) made of `source`.
pub fn as_temporal(source: &Model, composed: &mut Model) {
    let interpreter = Interpreter::new(source);
    let mut space = Space::new(&interpreter);
    let mut internal = None;
    for (index, property) in source.properties.iter().enumerate() {
        let Claim::Assertion(assertion) = &property.claim else { continue };
        let (no_deadlock, no_divergence) = match assertion.test {
            Test::DeadlockFree(semantics) => (true, semantics == Semantics::FailuresDivergences),
            Test::DivergenceFree => (false, true),
            Test::Deterministic(_) | Test::Refines { .. } => continue,
        };
        let may_diverge = no_divergence && has_internal_steps(composed);
        // Fairness would hide a divergence, and an assertion knows none.
        if assertion.negated
            || (may_diverge && !source.fairness.is_empty())
            || space.root(assertion.process) != space.root(source.system)
        {
            continue;
        }
        let exprs = &mut composed.exprs;
        let deadlock = if no_deadlock { exprs.add(Expr::Probe(Probe::Deadlock)) } else { exprs.bool(false) };
        let alive = exprs.not(deadlock);
        let mut claim = Temporal::Invariant(alive);
        if may_diverge {
            let internal = *internal.get_or_insert_with(|| mark_internal_steps(composed));
            let settles = Formula::Eventually(Box::new(Formula::Atom(composed.exprs.not(internal))));
            let always =
                if no_deadlock { Formula::And(vec![Formula::Atom(alive), settles]) } else { settles };
            claim = Temporal::Ltl(Formula::Always(Box::new(always)));
        }
        composed.properties[index].claim = Claim::Temporal(claim);
    }
}

fn has_internal_steps(model: &Model) -> bool {
    let mut rules = model.sole_machine().into_iter().flat_map(|machine| &model.machines[machine].rules);
    rules.any(|rule| rule.hidden || rule.event.is_none())
}

/// The condition that the step that led here was internal.
fn mark_internal_steps(model: &mut Model) -> ExprId {
    let label = "an internal step".to_owned();
    let mark =
        model.marks.alloc(Mark { label, span: Span::NONE, scope: Model::ROOT, kind: MarkKind::Silent });
    if let Some(machine) = model.sole_machine() {
        let rules = model.machines[machine].rules.iter_mut();
        rules
            .filter(|rule| rule.hidden || rule.event.is_none())
            .for_each(|rule| rule.body.push(Stmt::Mark(mark)));
    }
    model.exprs.add(Expr::Probe(Probe::Passed(mark)))
}

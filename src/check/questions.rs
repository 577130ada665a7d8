//! What `check` asks an engine on its own account, after the user's properties.

use crate::ir::{Claim, Expr, ExprId, Formula, Model, Probe, Property, Temporal};
use crate::source::Span;

pub fn deadlock_freedom(model: &mut Model) -> Property {
    let deadlock = model.exprs.add(Expr::Probe(Probe::Deadlock));
    let claim = Claim::Temporal(Temporal::Invariant(model.exprs.not(deadlock)));
    Property::new("deadlock_free", Span::NONE, "!deadlock", claim)
}

/// Where each question stands among the model's properties.
pub struct Questions {
    /// The user's properties come first.
    pub asked: usize,
    /// `None` if the user asks it.
    pub deadlock: Option<usize>,
    pub no_fair_run: Option<usize>,
    /// For each of the user's properties, for each of its triggers: that it never occurs.
    pub never: Vec<Vec<usize>>,
    /// For each of the user's properties that is an invariant on values that may be unknown: that it
    /// holds wherever they are known.
    pub where_known: Vec<Option<usize>>,
}

impl Questions {
    /// Also drops the assertions, which are no question for these engines.
    pub fn add_to(model: &mut Model) -> Questions {
        model.properties.retain(|property| property.temporal().is_some());
        let own = model.properties.clone();
        let has_runs = |property: &Property| !matches!(property.temporal(), Some(Temporal::Invariant(_)));
        let uses_fairness = !model.fairness.is_empty() && own.iter().any(has_runs);
        let deadlock_free = deadlock_freedom(model);
        let deadlock = deadlock_free.temporal().map(|claim| ask(model, claim));
        let no_fair_run = uses_fairness.then(|| ask(model, &Temporal::Ltl(Formula::Or(Vec::new()))));
        let never = |property: &Property| {
            property.triggers.iter().map(|trigger| ask(model, &trigger.never)).collect()
        };
        let never = own.iter().map(never).collect();
        let where_known = |property: &Property| {
            let &Temporal::Invariant(atom) = property.temporal()? else { return None };
            let doubts = property.doubts.iter().map(|&(doubt, _)| doubt);
            let excused = model.exprs.any(doubts.chain([atom]));
            (excused != atom).then(|| ask(model, &Temporal::Invariant(excused)))
        };
        let where_known = own.iter().map(where_known).collect();
        let deadlock = deadlock.filter(|&index| index >= own.len());
        Questions { asked: own.len(), deadlock, no_fair_run, never, where_known }
    }
}

fn ask(model: &mut Model, claim: &Temporal<ExprId>) -> usize {
    let known = model.properties.iter().position(|property| property.temporal() == Some(claim));
    known.unwrap_or_else(|| {
        let name = format!("question_{}", model.properties.len());
        model.properties.push(Property::new(name, Span::NONE, "", Claim::Temporal(claim.clone())));
        model.properties.len() - 1
    })
}

//! The way from a design to a core, which printing, counting and checking share.

use crate::design::validate;
use crate::diagnostic::{Diagnostics, Reported};
use crate::ir::{Model, Temporal, Valid};
use crate::lower::compose;
use crate::lower::{self, Lowered, slice};
use crate::{logic, sizing};

/// The model as one machine. Assertions that are temporal claims on the system become such claims.
pub fn one_machine(model: &Model, diagnostics: &mut Diagnostics) -> Result<Model, Reported> {
    let mut composed = compose::compose(model, diagnostics)?;
    compose::as_temporal(model, &mut composed);
    composed.debug_validate("compose");
    slice::drop_unread_temporaries(&mut composed);
    Ok(composed)
}

pub fn sized(mut model: Model, diagnostics: &mut Diagnostics) -> Result<Valid, Reported> {
    // Fairness can cost states, and means nothing to an invariant.
    let is_invariant = |claim: &Temporal<_>| matches!(claim, Temporal::Invariant(_));
    if model.properties.iter().filter_map(|property| property.temporal()).all(is_invariant) {
        model.fairness.clear();
    }
    sizing::size(&mut model);
    validate(model, diagnostics)
}

pub fn lowered(model: &Valid, diagnostics: &mut Diagnostics) -> Result<Lowered, Reported> {
    lower::lower(model).map_err(|diagnostic| diagnostics.fail(diagnostic))
}

/// Whether the formula claims that some run exists, which an abstracted model may have only by guessing.
pub fn is_existential<A: Clone + Eq + std::hash::Hash>(claim: &Temporal<A>) -> bool {
    matches!(claim, Temporal::Ctl(formula) if !logic::is_universal(formula))
}

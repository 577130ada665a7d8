//! The way from a design to a core, which printing, counting and checking share.

use std::time::{Duration, Instant};

use crate::design::validate;
use crate::diagnostic::{Diagnostics, Reported};
use crate::ir::core::Core;
use crate::ir::{Model, Outlook, Temporal, Valid};
use crate::logic;
use crate::lower::compose;
use crate::lower::{self, Lowered, slice};
use crate::sizing::{self, Effort};

/// Sizing does not look at the clock, so a long look is not begun with less time than this.
const TIME_TO_BE_THOROUGH: Duration = Duration::from_secs(10);

/// The model as one machine. Assertions that are temporal claims on the system become such claims.
pub fn one_machine(model: &Model, diagnostics: &mut Diagnostics) -> Result<Model, Reported> {
    let mut composed = compose::compose(model, diagnostics)?;
    compose::as_temporal(model, &mut composed);
    composed.debug_validate("compose");
    slice::drop_unread_temporaries(&mut composed);
    Ok(composed)
}

pub fn sized(model: Model, diagnostics: &mut Diagnostics) -> Result<Valid, Reported> {
    sized_with(model, Effort::Usual, diagnostics)
}

fn sized_with(mut model: Model, effort: Effort, diagnostics: &mut Diagnostics) -> Result<Valid, Reported> {
    // Fairness can cost states, and means nothing to an invariant.
    let is_invariant = |claim: &Temporal<_>| matches!(claim, Temporal::Invariant(_));
    if model.properties.iter().filter_map(|property| property.temporal()).all(is_invariant) {
        model.fairness.clear();
    }
    sizing::size(&mut model, effort);
    validate(model, diagnostics)
}

pub fn lowered(model: Valid, diagnostics: &mut Diagnostics) -> Result<Lowered, Reported> {
    lower::lower(model).map_err(|diagnostic| diagnostics.fail(diagnostic))
}

/// Sizes and lowers a model that is one machine, and searches it. If the rooms were a guess and the search
/// `is_cramped`, it does so once more, with rooms from a far longer look at the model.
pub fn searched<T>(
    model: impl Fn() -> Model,
    deadline: Option<Instant>,
    search: impl Fn(&Core) -> T,
    is_cramped: impl Fn(&Core, &T) -> bool,
    diagnostics: &mut Diagnostics,
) -> Result<(Valid, Lowered, T), Reported> {
    let mut sized = sized(model(), diagnostics)?;
    let mut lowered = lowered(sized.clone(), diagnostics)?;
    let mut found = search(&lowered.core);
    if sized.about.outlook == Outlook::Unknown
        && is_cramped(&lowered.core, &found)
        && deadline.is_none_or(|deadline| Instant::now() + TIME_TO_BE_THOROUGH < deadline)
        && let Ok(roomier) = sized_with(model(), Effort::Thorough, &mut Diagnostics::default())
        && !matches!(roomier.about.outlook, Outlook::Endless(_))
        && roomier.about.bounds != sized.about.bounds
        && let Ok(again) = lower::lower(roomier.clone())
    {
        found = search(&again.core);
        (sized, lowered) = (roomier, again);
    }
    Ok((sized, lowered, found))
}

/// Whether the formula claims that some run exists, which an abstracted model may have only by guessing.
pub fn is_existential<A: Clone + Eq + std::hash::Hash>(claim: &Temporal<A>) -> bool {
    matches!(claim, Temporal::Ctl(formula) if !logic::is_universal(formula))
}

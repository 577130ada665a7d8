//! Gives an engine the part of a machine that its properties need.

use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::{Answers, Budget, Engine, Verdict};
use crate::ir::core::Core;
use crate::ir::{Model, Valid};
use crate::lower::{Lowered, slice};
use crate::prepare;

pub struct Search {
    /// What was lowered. Its ids are those of the whole model, and it has the limits.
    pub sliced: Valid,
    pub lowered: Lowered,
    /// An engine that could not run at all has `Unknown` for every property.
    pub answers: Answers,
}

pub fn search(
    model: &Model,
    engine: &dyn Engine,
    budget: &Budget<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Search, Reported> {
    let slice = || {
        let mut sliced = model.clone();
        sliced.machines.values_mut().for_each(|machine| machine.observables.clear());
        slice::keep_what_properties_need(&mut sliced);
        sliced
    };
    let check = |core: &Core| {
        engine.check(core, budget).unwrap_or_else(|reason| Answers {
            verdicts: vec![Verdict::Unknown(reason.clone()); model.properties.len()],
            errors: Vec::new(),
            unfinished: Some(reason),
            passed: None,
        })
    };
    let is_cramped =
        |core: &Core, answers: &Answers| answers.errors.iter().any(|run| core.is_limit(run.error));
    let (sliced, lowered, mut answers) =
        prepare::searched(slice, budget.deadline, check, is_cramped, diagnostics)?;
    // Each run is replayed, and one is enough to show that a room is too small.
    let (core, mut shown) = (&lowered.core, foldhash::HashSet::default());
    answers.errors.retain(|run| !core.is_limit(run.error) || shown.insert(&core.errors[run.error].message));
    Ok(Search { sliced, lowered, answers })
}

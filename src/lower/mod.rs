//! The passes from the full IR to the core.
//!
//! [`compose`] makes one machine of a system of processes. [`lower`] then runs the rest in order:
//! `start`, `monitors`, `checks`, `scalarize` and `refine`. [`slice`] is for callers that only want verdicts.

mod checks;
pub mod compose;
mod monitors;
mod refine;
mod scalarize;
pub mod slice;
mod start;

pub use self::checks::checks;
pub use self::monitors::{Monitors, monitors};
pub use self::scalarize::Layouts;
use crate::diagnostic::Diagnostic;
use crate::ir::core::Core;
use crate::ir::{ExprId, Valid, VariableId};

pub mod codes {
    crate::codes! {
        TOO_WIDE = "M001", "The model is too wide to keep in scalars, or its arithmetic may pass 64 bits";
    }
}

/// A core, and the way back from its valuations to the model's states.
pub struct Lowered {
    pub core: Core,
    pub layouts: Layouts,
    /// Each probe of the last step, with the variable that remembers its answer.
    pub flags: Vec<(ExprId, VariableId)>,
}

/// Past this many terms, a model is refused.
const MAX_TERMS: usize = 4_000_000;

/// Lowers a model whose system is one machine, and whose variables are all sized.
pub fn lower(model: Valid) -> Result<Lowered, Diagnostic> {
    lower_within(model, MAX_TERMS)
}

/// The same, for a caller that gives up sooner.
pub fn lower_within(model: Valid, most_terms: usize) -> Result<Lowered, Diagnostic> {
    let Some(machine) = model.sole_machine() else {
        return Err(Diagnostic::error(codes::TOO_WIDE, "internal error: the system is not composed"));
    };
    let mut model = model.into_model();
    let starts_settled = start::fold(&mut model, machine);
    model.debug_validate("start");
    let Monitors { repeat, flags } = monitors(&mut model);
    model.debug_validate("monitors");
    checks(&mut model);
    model.debug_validate("checks");
    let (mut core, layouts) =
        scalarize::scalarize(&model, machine, &repeat, starts_settled, most_terms.min(MAX_TERMS))?;
    core.marks = std::mem::take(&mut model.marks);
    drop(model);
    refine::refine(&mut core)?;
    Ok(Lowered { core, layouts, flags })
}

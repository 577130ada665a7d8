//! Prints the core as a Promela model, in which SPIN stores our states and one more at most.

mod claim;
mod declaration;
mod expression;
mod keywords;
mod probe;
mod process;
mod program;
mod statement;
mod writer;

use foldhash::HashMap;

use self::expression::Expressions;
pub use self::probe::CHECKS;
pub use self::process::{STATE_ENDS, VALUES};
use self::program::Program;
use self::statement::Statements;
use super::Printed;
use super::scalar::{Names, Sharing, Spelling, too_large, too_wide, viewed};
use crate::diagnostic::Diagnostic;
use crate::ir::ErrorId;
use crate::ir::core::{Core, SlotId, Sort, Term};

const SPELLING: Spelling = Spelling {
    is_reserved: keywords::is_reserved,
    is_reserved_for_variables: keywords::is_reserved_for_variables,
    variants_are_numbers: true,
};

/// The most statements that a model may come to, since SPIN spells out every call.
const MOST_STATEMENTS: u64 = 5_000_000;

pub fn print(core: &Core) -> Result<Printed, Diagnostic> {
    let program = Program::new(core, false)?;
    Ok(Printed { text: write(core, &program)?.0, omitted: program.core.omitted })
}

/// A file for a driver. Errors are states of their own, and a trail shows every state.
pub struct Probed {
    pub text: String,
    /// For each property, and then for each of [`CHECKS`], its claim's name or why it has none.
    pub claims: Vec<Result<String, String>>,
    /// The slots whose values follow the error's in a trail.
    pub shown: Vec<SlotId>,
    /// What the error's values stand for, from 1 on.
    pub errors: Vec<ErrorId>,
    /// For the C compiler, if a state needs more room than usual.
    pub vector_option: Option<String>,
}

pub fn probed(core: &Core) -> Result<Probed, Diagnostic> {
    let program = Program::new(core, true)?;
    let (text, names) = write(core, &program)?;
    let mut reasons =
        program.core.omitted[core.omitted.len()..].iter().map(|omission| omission.reason.clone());
    let mut claimed = program.claims.iter().map(|claim| claim.property).peekable();
    let claim = |(property, name)| {
        claimed.next_if_eq(&property).map(|_| name).ok_or_else(|| reasons.next().unwrap_or_default())
    };
    let claims = names.into_iter().enumerate().map(claim).collect();
    let vector_option = writer::vector_option(&program);
    let (shown, errors) =
        program.probe.map(|probe| (probe.shown[1..].to_vec(), probe.errors)).unwrap_or_default();
    Ok(Probed { text, claims, shown, errors, vector_option })
}

/// The text, and the name of each property in it.
fn write(source: &Core, program: &Program) -> Result<(String, Vec<String>), Diagnostic> {
    let core = &program.core;
    let (viewed, roots) =
        (viewed(core), program.roots().into_iter().chain(core.views.iter().map(|view| view.value)));
    let sharing = Sharing::new(roots, |id| core.terms[id].children(), |id| viewed.contains(&id));
    if let Some(&id) = sharing.used.iter().find(|&&id| !declaration::INT.covers(core.terms.domain(id).range))
    {
        return Err(too_wide(core, id, "SPIN", 32));
    }
    if let Some(slot) = core.slots.values().find(|slot| !declaration::INT.covers(slot.domain.range)) {
        return Err(super::scalar::does_not_fit(&format!("`{}`", slot.name), "SPIN", 32));
    }

    let mut names = Names::new(core, source, &sharing.used, &SPELLING);
    let mut arrays = HashMap::default();
    for &id in &sharing.used {
        if let Term::Lookup(array, _) = core.terms[id] {
            // A hidden variable is a global one in C, where the verifier has many.
            arrays
                .entry(array)
                .or_insert_with(|| names.namer.fresh(&format!("table_{}", core.arrays[array].name)));
        }
    }
    let guards: HashMap<_, _> =
        program.actions().map(|action| (action.guard, format!("can_{}", action.name))).collect();
    let hint = |id| match guards.get(&id) {
        Some(guard) => guard,
        None if core.terms.domain(id).sort == Sort::Bool => "condition",
        None => "value",
    };
    let mut macros = names.of_viewed(core);
    for &id in &sharing.shared {
        macros.entry(id).or_insert_with(|| names.namer.fresh(hint(id)));
    }
    let procedures =
        program.procedures.iter().map(|&id| (id, names.namer.fresh(&core.procedures[id].name))).collect();
    let labels = ["settle", "stable"].map(|label| names.namer.fresh(label));
    let expressions = Expressions { core, names, arrays, macros };

    let mut statements =
        Statements { expressions: &expressions, weights: HashMap::default(), inlines: HashMap::default() };
    for &id in &program.procedures {
        statements.weights.insert(id, statements.weight(&core.procedures[id].body));
    }
    if program.blocks().fold(0u64, |sum, block| sum.saturating_add(statements.weight(block).statements))
        > MOST_STATEMENTS
    {
        return Err(too_large("the model, with every call spelled out,"));
    }
    let mut text = String::new();
    let file = writer::File { program, expressions: &expressions, sharing: &sharing, procedures, labels };
    file.write(&mut text, &mut statements).expect("a string takes any text");
    Ok((text, expressions.names.properties))
}

//! Prints a model for any target.

use std::path::Path;

use crate::back::{Printed, cspm, nusmv, promela};
use crate::design::Notation;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported};
use crate::ir::core::{Core, Omission};
use crate::ir::{Model, Valid};

use crate::prepare;
use crate::source::Span;

pub mod codes {
    crate::codes! {
        OMITTED = "M003", "The target cannot express a property, so the printed file leaves it out";
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Nusmv,
    Cspm,
    Promela,
    /// The intermediate representation, for people to read
    Ir,
}

const EXTENSIONS: [(Target, &[&str]); 4] = [
    (Target::Nusmv, &["smv"]),
    (Target::Cspm, &["csp", "cspm"]),
    (Target::Promela, &["pml", "prom", "promela"]),
    (Target::Ir, &["ir"]),
];

impl Target {
    pub fn of(path: &Path) -> Option<Target> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        EXTENSIONS.iter().find(|(_, known)| known.contains(&extension.as_str())).map(|&(target, _)| target)
    }

    pub fn home_of(notation: Notation) -> Target {
        match notation {
            Notation::CspZ => Target::Cspm,
            Notation::Scxml | Notation::Traces => Target::Nusmv,
            Notation::Obgg => Target::Promela,
        }
    }
}

/// The text for a target. Each property that it leaves out gets a warning.
pub fn translate(
    source: &Valid,
    target: Target,
    options: &cspm::Options,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let printed = match target {
        Target::Nusmv => through_core(source, nusmv::print, diagnostics)?,
        Target::Promela => through_core(source, promela::print, diagnostics)?,
        Target::Cspm => {
            let sized = prepare::sized(source.to_model(), diagnostics)?;
            cspm::print(&sized, options, diagnostics)?
        }
        Target::Ir => return Ok(source.to_text()),
    };
    for Omission { name, reason } in printed.omitted {
        let span =
            source.properties.iter().find(|property| property.name == name).map_or(Span::NONE, |p| p.span);
        let warning = Diagnostic::warning(codes::OMITTED, format!("`{name}` is left out: {reason}"));
        diagnostics
            .push(warning.label(span, "not in the printed file").hint("`spectrans check` can take it"));
    }
    Ok(printed.text)
}

fn through_core(
    source: &Model,
    print: fn(&Core) -> Result<Printed, Diagnostic>,
    diagnostics: &mut Diagnostics,
) -> Result<Printed, Reported> {
    let mut model = prepare::one_machine(source, diagnostics)?;
    let omitted = omit_what_guesses_could_satisfy(&mut model);
    let model = prepare::sized(model, diagnostics)?;
    let mut core = prepare::lowered(model, diagnostics)?.core;
    core.omitted.extend(omitted);
    print(&core).map_err(|diagnostic| diagnostics.fail(diagnostic))
}

fn omit_what_guesses_could_satisfy(model: &mut Model) -> Vec<Omission> {
    if !model.is_abstracted() {
        return Vec::new();
    }
    let reason = "it asks whether some run exists, and the model has runs that may not be real";
    let existential =
        model.properties.extract_if(.., |property| property.temporal().is_some_and(prepare::is_existential));
    existential.map(|property| Omission { name: property.name, reason: reason.into() }).collect()
}

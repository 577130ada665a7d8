//! Prints the core as a NuSMV model.

mod execute;
mod expression;
mod formula;
mod interleaving;
mod keywords;
mod system;
mod table;
mod words;
mod writer;

use std::collections::BTreeMap;

use foldhash::HashMap;

use self::expression::Expressions;
use self::system::System;
pub use self::words::Encoding;
use super::Printed;
use super::scalar::{self, Names, Sharing, Spelling, kind_name};
use crate::diagnostic::Diagnostic;
use crate::ir::core::{Core, SlotId, Sort, Term};
use crate::ir::{ErrorId, ErrorKind};

const SPELLING: Spelling = Spelling {
    is_reserved: keywords::is_reserved,
    is_reserved_for_variables: keywords::is_reserved,
    variants_are_numbers: false,
};

pub fn print(core: &Core) -> Result<Printed, Diagnostic> {
    Ok(Printed { text: translate(core, Encoding::Readable)?.text, omitted: core.omitted.clone() })
}

/// A file, and what it takes to read NuSMV's answers about it.
pub struct Translation {
    pub text: String,
    /// The name of each property's specification.
    pub properties: Vec<String>,
    /// The name of the invariant that rules out each kind of error.
    pub checks: Vec<(ErrorKind, String)>,
    /// The inputs and variables as they are declared, if that is a better order than NuSMV would find.
    pub order: Option<Vec<String>>,
    pub variables: BTreeMap<String, Variable>,
    /// What the values of [`Meaning::Error`] stand for, from 1 on.
    pub errors: Vec<ErrorId>,
}

pub struct Variable {
    pub meaning: Meaning,
    /// The names of its values, if they are not numbers.
    pub symbols: HashMap<String, i64>,
    /// Its width, if it is a word.
    pub width: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Slot(SlotId),
    /// It is 0 in a stable state.
    Phase,
    /// It is 0 until a step fails.
    Error,
    /// Ours, and the same in all stable states.
    Other,
}

pub fn translate(source: &Core, encoding: Encoding) -> Result<Translation, Diagnostic> {
    let system = System::new(source)?;
    let (core, tables) = (&system.core, table::find(&system)?);
    let notions: HashMap<_, _> =
        system.notions.iter().copied().filter(|&(id, _)| !core.terms[id].children().is_empty()).collect();
    let viewed = scalar::viewed(core);
    let sharing = Sharing::new(
        system.roots(),
        |id| tables.get(&id).map_or_else(|| core.terms[id].children(), |table| table.selectors.clone()),
        |id| tables.contains_key(&id) || notions.contains_key(&id) || viewed.contains(&id),
    );
    let words = words::choose(&system, &tables, &sharing.used, encoding)?;

    let mut names = Names::new(core, source, &sharing.used, &SPELLING);
    let checks =
        system.checks.iter().map(|&(kind, _)| (kind, names.namer.fresh(&format!("no_{}", kind_name(kind)))));
    let checks: Vec<_> = checks.collect();
    let mut parameters = HashMap::default();
    for &id in &sharing.used {
        if let Term::Parameter(parameter) = core.terms[id] {
            parameters.insert(parameter, names.namer.fresh(&core.parameters[parameter].name));
        }
    }
    let guards: HashMap<_, _> =
        system.moves.iter().rev().map(|step| (step.guard, format!("can_{}", step.name))).collect();
    let mut definitions = names.of_viewed(core);
    for &id in &sharing.shared {
        let hint = match core.terms[id] {
            Term::Lookup(array, _) => &core.arrays[array].name,
            _ if let Some(&notion) = notions.get(&id) => notion,
            _ if let Some(guard) = guards.get(&id) => guard,
            _ if core.terms.domain(id).sort == Sort::Bool => "condition",
            _ => "value",
        };
        definitions.entry(id).or_insert_with(|| names.namer.fresh(hint));
    }

    let moves: Vec<_> = system
        .moves
        .iter()
        .map(|step| step.picked.is_none().then(|| names.namer.fresh(&step.name)))
        .collect();
    let expressions = Expressions { core, names, parameters, definitions, words };
    let file = writer::File {
        system: &system,
        expressions: &expressions,
        sharing: &sharing,
        tables: &tables,
        checks: &checks,
        moves: &moves,
    };
    Ok(Translation {
        text: file.to_string(),
        order: file.order(),
        variables: variables(source, &system, &expressions),
        properties: expressions.names.properties,
        checks,
        errors: system.errors.clone(),
    })
}

fn variables(source: &Core, system: &System, expressions: &Expressions<'_>) -> BTreeMap<String, Variable> {
    let describe = |variable: &system::Variable| {
        let meaning = match variable.slot {
            slot if slot == system.phase => Meaning::Phase,
            slot if slot == system.error => Meaning::Error,
            slot if crate::ir::index_of(slot) < source.slots.len() => Meaning::Slot(slot),
            _ => Meaning::Other,
        };
        let (domain, word) =
            (system.core.slots[variable.slot].domain, expressions.declared_word(variable.term));
        let mut symbols = HashMap::default();
        if domain.sort != Sort::Int && word.is_none() {
            symbols.extend(
                domain.range.values().map(|value| (expressions.constant(domain.sort, value, None), value)),
            );
        }
        let name = expressions.names.slots[variable.slot].clone();
        (name, Variable { meaning, symbols, width: word.map(|word| word.width) })
    };
    system.variables.iter().map(describe).collect()
}

//! Counts a model's states.

use std::ops::ControlFlow;

use super::{Checker, EngineName, ErrorState, Status};
use crate::diagnostic::{Diagnostics, Reported};
use crate::engine::{Budget, Counts, Undecided};
use crate::ir::core::Core;
use crate::ir::interpret::process::Processes;
use crate::ir::interpret::{Interpreter, System, explore};
use crate::ir::{About, ErrorSite, Model};
use crate::prepare;

pub struct Statistics {
    pub about: About,
    pub counts: Result<Counts, Undecided>,
    pub errors: Vec<ErrorState>,
}

impl Statistics {
    pub fn status(&self) -> Status {
        if self.counts.is_ok() { Status::of_errors(&self.errors) } else { Status::Undecided }
    }
}

pub fn count(
    source: &Model,
    checker: &Checker<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<Statistics, Reported> {
    let mut model = source.clone();
    model.properties.clear();
    model.machines.values_mut().for_each(|machine| machine.observables.clear());
    let core = match checker.options.engine {
        EngineName::Reference => None,
        // Processes that have no core can still be counted, slowly.
        EngineName::Builtin if model.sole_machine().is_none() => {
            diagnostics.attempt(|attempt| on_core(&model, checker, attempt))
        }
        _ => Some(on_core(&model, checker, diagnostics)?),
    };
    let (about, counted) = if let Some((core, counted)) = core {
        let sites = |counts: &Counts| counts.errors.iter().map(|&error| core.errors[error].clone()).collect();
        (core.about.clone(), counted.map(|counts| (sites(&counts), counts)))
    } else {
        let model = prepare::sized(model, diagnostics)?;
        let interpreter = Interpreter::new(&model);
        let counted = match model.sole_machine() {
            Some(machine) => by_reference(&interpreter.instance(machine, &[]), &checker.budget),
            None => by_reference(&Processes::new(&interpreter, model.system), &checker.budget),
        };
        (model.about.clone(), counted)
    };
    let sites = counted.as_ref().map_or(&[][..], |(sites, _)| sites);
    let is_certain = !source.is_abstracted();
    let error =
        |ErrorSite { kind, message, span }| ErrorState { kind, message, span, is_certain, trace: None };
    let errors = sites.iter().cloned().map(error).collect();
    Ok(Statistics { about, errors, counts: counted.map(|(_, counts)| counts) })
}

fn on_core(
    model: &Model,
    checker: &Checker<'_>,
    diagnostics: &mut Diagnostics,
) -> Result<(Core, Result<Counts, Undecided>), Reported> {
    let (machine, budget) = (prepare::one_machine(model, diagnostics)?, &checker.budget);
    let count = |core: &Core| checker.engine().count(core, budget);
    // A search that gives up does not tell what errors it has met.
    let is_cramped = |core: &Core, counted: &Result<Counts, _>| {
        counted
            .as_ref()
            .map_or(!budget.has_limit(), |counts| counts.errors.iter().any(|&error| core.is_limit(error)))
    };
    let (_, lowered, counted) =
        prepare::searched(|| machine.clone(), budget.deadline, count, is_cramped, diagnostics)?;
    Ok((lowered.core, counted))
}

fn by_reference(system: &impl System, budget: &Budget<'_>) -> Result<(Vec<ErrorSite>, Counts), Undecided> {
    let mut visited = 0;
    let census = explore(system, |_, _| {
        visited += 1;
        if budget.is_spent(visited) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if !census.complete {
        return Err(Budget::spent(census.states));
    }
    let counts = Counts {
        states: census.states.into(),
        transitions: Some(census.transitions),
        initial: Some(census.initial),
        deadlocks: Some(census.deadlocks),
        errors: Vec::new(),
    };
    Ok((census.errors, counts))
}

//! Explores a machine on the built-in engine. That needs rooms, so it tries ample ones, and tries again
//! with more whenever a step outgrows one. The interpreter tells what such a step needed.

use std::sync::Arc;

use super::chooser::{Chooser, Evidence};
use super::growth::Survey;
use super::room::{Hole, fill};
use crate::engine::builtin;
use crate::ir::core::Valuation;
use crate::ir::interpret::{MAX_MICROSTEPS, System};
use crate::ir::{Interval, Lifetime, MachineId, Model, Valid, Variable, index_of};
use crate::lower::{Lowered, lower_within};

/// How many of the engine's instructions take as long as a unit of the interpreter's fuel.
const WORK_PER_FUEL: u64 = 4;

/// The fuel that lowering and compiling are taken to cost, for each term.
const FUEL_PER_TERM: u64 = 30;

/// So many are allowed however little is left of the budget.
const FEW_TERMS: u64 = 100_000;

/// The most fuel for the steps of one state. A start that lowering works out takes no more.
const FUEL_PER_STATE: u64 = 2_000_000;

/// Each possible member of a set takes a slot, so sets of more numbers are left to the interpreter.
const MOST_MEMBERS: u128 = 32;

impl Survey {
    /// `None` if the engine cannot take the model.
    pub fn compile(
        &mut self,
        model: &Model,
        machine: MachineId,
        thresholds: Interval,
        budget: &mut u64,
    ) -> Option<()> {
        while !self.is_over() && *budget > 0 {
            let most_terms = (*budget / FUEL_PER_TERM).max(FEW_TERMS);
            let lowered =
                lower_within(self.with_rooms(model, machine, thresholds)?, most_terms as usize).ok()?;
            *budget = budget.saturating_sub(lowered.core.terms.count() as u64 * FUEL_PER_TERM);
            Trial { model, machine, lowered: &lowered, budget }.run(self);
            if !self.is_over() && !self.is_outgrown {
                *budget = 0;
            }
        }
        Some(())
    }

    /// Gives each variable a room to try.
    fn with_rooms(&mut self, model: &Model, machine: MachineId, thresholds: Interval) -> Option<Valid> {
        let is_wide = |hole: &Hole| {
            matches!(hole, Hole::Range { seen: Some(seen), in_collection: true, .. }
                if seen.hull(Interval::point(0)).size() > MOST_MEMBERS)
        };
        if self.variables.values().flat_map(|growth| &growth.holes).any(is_wide) {
            return None;
        }
        let mut trial = model.clone();
        (trial.properties, trial.fairness, trial.microsteps) = (Vec::new(), Vec::new(), Some(MAX_MICROSTEPS));
        trial.machines[machine].observables.clear();
        for (&id, growth) in &mut self.variables {
            let chooser = &mut Chooser { evidence: Evidence::Trial, thresholds };
            growth.trial = Some(fill(model.variables[id].storage(), &growth.holes, chooser));
            trial.variables[id].room.clone_from(&growth.trial);
        }
        trial.validate().ok()
    }
}

struct Trial<'a> {
    /// Without the rooms that are tried.
    model: &'a Model,
    machine: MachineId,
    lowered: &'a Lowered,
    budget: &'a mut u64,
}

impl Trial<'_> {
    fn run(mut self, survey: &mut Survey) {
        let Lowered { core, layouts, .. } = self.lowered;
        let slots: Vec<_> = survey.variables.keys().map(|&id| (id, layouts.slots(&core.terms, id))).collect();
        let mut watched = vec![false; core.slots.len()];
        slots.iter().flat_map(|(_, slots)| slots).for_each(|&slot| watched[index_of(slot)] = true);

        (survey.is_cut, survey.is_outgrown) = (false, false);
        // The engine does not see what a start that lowering has worked out assigns.
        let mut is_understood = core.start.is_some() || self.follow(survey, None);
        let allowance = self.budget.saturating_mul(WORK_PER_FUEL);
        let found = builtin::survey(core, &watched, allowance, &mut |error, state| {
            if core.is_limit(error) {
                is_understood &= self.follow(survey, state.as_ref());
                let is_settling = core.settling.as_ref().is_some_and(|settling| settling.error == error);
                survey.is_cut |= !(is_settling && survey.endless.is_some());
            }
            survey.is_outgrown
        });
        *self.budget = self.budget.saturating_sub(found.work / WORK_PER_FUEL);

        for (id, slots) in slots {
            let times = slots.iter().map(|&slot| found.extents[index_of(slot)].growths).max().unwrap_or(0);
            let extremes = layouts.extremes(&core.terms, id, |slot| found.extents[index_of(slot)].range);
            extremes.iter().flatten().for_each(|value| survey.note(self.model, id, value, times));
        }
        if found.microsteps > MAX_MICROSTEPS {
            survey.is_cut = true;
        } else {
            survey.microsteps = survey.microsteps.max(found.microsteps);
        }
        survey.is_complete = found.is_complete && is_understood && !survey.is_outgrown;
    }

    /// Takes the steps of a state, or the start, on the interpreter. Tells whether the fuel was enough.
    fn follow(&mut self, survey: &mut Survey, state: Option<&Valuation>) -> bool {
        let Lowered { core, layouts, .. } = self.lowered;
        let state = state.map(|state| {
            let value = |(id, variable): (_, &Variable)| {
                let stored =
                    layouts.read(&core.terms, id, state).filter(|_| variable.lifetime == Lifetime::State);
                stored.unwrap_or_else(|| variable.initial.clone())
            };
            Arc::new(self.model.variables.iter().map(value).collect())
        });
        survey.watch(self.model, FUEL_PER_STATE, self.budget, |interpreter, survey| {
            let machine = interpreter.instance(self.machine, &[]);
            let steps = state.as_ref().map_or_else(|| machine.initial(), |state| machine.steps(state));
            survey.borrow_mut().note_settling(&steps);
            interpreter.fuel() > 0
        })
    }
}

//! Works out a machine's start at compile time when it has one outcome, so that targets begin in
//! the initial state and need no step to set it up.

use crate::ir::interpret::{Interpreter, Step, System};
use crate::ir::{MachineId, Model, index_of};

/// A start that takes more work than this is left to the target.
const FUEL: u64 = 2_000_000;

/// Returns whether the variables' initial values are now the one initial state.
pub(super) fn fold(model: &mut Model, machine: MachineId) -> bool {
    let interpreter = Interpreter::new(model).fuelled(FUEL);
    let steps = interpreter.instance(machine, &[]).initial();
    let is_like = |step: &Step<_>, first: &Step<_>| {
        step.next == first.next && step.trail.guesses(model).next().is_none()
    };
    let state = match steps.first() {
        Some(first @ Step { next: Ok(state), .. }) if steps.iter().all(|step| is_like(step, first)) => {
            state.clone()
        }
        _ => return false,
    };
    for (id, variable) in model.variables.iter_mut() {
        variable.initial = state[index_of(id)].clone();
    }
    let start = &mut model.machines[machine].start;
    start.clauses.clear();
    start.body.clear();
    true
}

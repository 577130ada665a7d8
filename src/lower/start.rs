//! Works out a machine's start at compile time when it has one outcome, so that targets begin in
//! the initial state and need no step to set it up.

use crate::ir::interpret::{Interpreter, Step, System};
use crate::ir::{Clause, MachineId, Model, index_of};

/// Returns whether the variables' initial values are now the one initial state.
pub(super) fn fold(model: &mut Model, machine: MachineId) -> bool {
    let interpreter = Interpreter::new(model);
    if has_many_solutions(&interpreter, &model.machines[machine].start.clauses) {
        return false;
    }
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

/// Spares listing a product of free choices only to learn that it has more than one member.
fn has_many_solutions(interpreter: &Interpreter<'_>, clauses: &[Clause]) -> bool {
    const FEW: usize = 4096;
    let choices = |clause: &Clause| match *clause {
        Clause::Draw { from, .. } => {
            interpreter.draws(from, &mut Default::default()).map_or(8, |values| values.len())
        }
        Clause::Let { .. } | Clause::Require { .. } => 1,
    };
    clauses
        .iter()
        .try_fold(1usize, |count, clause| count.checked_mul(choices(clause)).filter(|&n| n <= FEW))
        .is_none()
}

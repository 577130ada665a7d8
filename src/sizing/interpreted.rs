//! Explores a model on the reference interpreter, which needs no room to be chosen first.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::growth::Survey;
use crate::ir::interpret::process::Processes;
use crate::ir::interpret::{Interpreter, System, explore};
use crate::ir::{ErrorKind, Model, Value, VariableId};

/// The least fuel that a state is taken to cost, since processes take steps without the interpreter.
const VISIT_COST: u64 = 200;

impl Survey {
    /// Runs a job on an interpreter that notes what is assigned. It burns at most `fuel` of the budget.
    pub fn watch<T>(
        &mut self,
        model: &Model,
        fuel: u64,
        budget: &mut u64,
        job: impl FnOnce(&Interpreter<'_>, &RefCell<&mut Survey>) -> T,
    ) -> T {
        let (this, fuel) = (RefCell::new(self), fuel.min(*budget));
        let watcher = |id: VariableId, value: &Value| this.borrow_mut().note(model, id, value, 1);
        let interpreter = Interpreter::new(model).watched_by(&watcher).fuelled(fuel);
        let result = job(&interpreter, &this);
        *budget -= fuel - interpreter.fuel();
        result
    }

    pub fn interpret(&mut self, model: &Model, fuel: u64, budget: &mut u64) {
        self.is_cut = false;
        self.is_complete = self.watch(model, fuel, budget, |interpreter, survey| {
            let mut walker = Walker { interpreter, survey, visits_left: interpreter.fuel() / VISIT_COST };
            match model.sole_machine() {
                Some(machine) => walker.walk(&interpreter.instance(machine, &[])),
                None => model
                    .root_processes()
                    .into_iter()
                    .all(|process| walker.walk(&Processes::new(interpreter, process))),
            }
        });
    }
}

struct Walker<'a, 's> {
    interpreter: &'a Interpreter<'a>,
    survey: &'a RefCell<&'s mut Survey>,
    visits_left: u64,
}

impl Walker<'_, '_> {
    /// Tells whether it saw every state.
    fn walk(&mut self, system: &impl System) -> bool {
        let must_stop = || self.interpreter.fuel() == 0 || self.survey.borrow().is_over();
        let census = explore(system, |_, steps| {
            self.visits_left = self.visits_left.saturating_sub(1);
            self.survey.borrow_mut().note_settling(steps);
            if self.visits_left == 0 || must_stop() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        self.survey.borrow_mut().is_cut |= census.errors.iter().any(|error| error.kind == ErrorKind::Limit);
        census.complete && !must_stop()
    }
}

//! Explores a model, within a fixed budget, to see how far its variables go.

use std::cell::RefCell;
use std::ops::ControlFlow;

use indexmap::IndexMap;

use super::room::{Hole, holes, widen};
use crate::ir::interpret::process::Processes;
use crate::ir::interpret::{Interpreter, NEVER_SETTLES, System, explore};
use crate::ir::{Claim, ErrorKind, ErrorSite, Model, ProcessId, Test, Value, VariableId};

/// A sequence that outgrows this is taken to grow for ever.
const LONGEST: u32 = 48;

/// The least fuel that a state is taken to cost.
const VISIT_COST: u64 = 200;

/// What has been seen of one variable.
pub struct Growth {
    pub holes: Vec<Hole>,
    times: u64,
    /// It seems to grow for ever.
    pub runs_away: bool,
}

pub struct Survey {
    pub variables: IndexMap<VariableId, Growth>,
    pub microsteps: u32,
    /// The fault of a step that settles for ever.
    pub endless: Option<ErrorSite>,
    /// Every state was seen, and no limit cut a run short.
    pub is_exact: bool,
}

/// Stops early once a variable has grown more than `patience` times.
pub fn survey(model: &Model, variables: &[VariableId], patience: u64, fuel: &mut u64) -> Survey {
    let growth = |&id: &VariableId| {
        let variable = &model.variables[id];
        let mut holes = holes(variable.storage());
        widen(variable.storage(), &variable.initial, &mut holes);
        (id, Growth { holes, times: 0, runs_away: false })
    };
    let seen = RefCell::new((variables.iter().map(growth).collect::<IndexMap<_, _>>(), false));
    let watcher = |id: VariableId, value: &Value| {
        let (variables, any_runs_away) = &mut *seen.borrow_mut();
        if let Some(growth) = variables.get_mut(&id)
            && widen(model.variables[id].storage(), value, &mut growth.holes)
        {
            growth.times += 1;
            growth.runs_away = growth.times > patience || growth.holes.iter().any(is_huge);
            *any_runs_away |= growth.runs_away;
        }
    };
    let interpreter = Interpreter::new(model).watched_by(&watcher).fuelled(*fuel);
    let must_stop = || interpreter.fuel() == 0 || seen.borrow().1;
    let mut walker = Walker {
        visits_left: *fuel / VISIT_COST,
        microsteps: 0,
        endless: None,
        is_exact: true,
        must_stop: &must_stop,
    };
    match model.sole_machine() {
        Some(machine) => walker.walk(&interpreter.instance(machine, &[])),
        None => processes(model)
            .into_iter()
            .for_each(|process| walker.walk(&Processes::new(&interpreter, process))),
    }
    let Walker { microsteps, endless, is_exact, .. } = walker;
    *fuel = interpreter.fuel();
    Survey { variables: seen.take().0, microsteps, endless, is_exact }
}

fn is_huge(hole: &Hole) -> bool {
    match *hole {
        Hole::Range { seen, .. } => {
            seen.is_some_and(|seen| i32::try_from(seen.low).and(i32::try_from(seen.high)).is_err())
        }
        Hole::Capacity { seen, takes_slots } => takes_slots && seen > LONGEST,
    }
}

/// The system, and each process that an assertion names.
fn processes(model: &Model) -> Vec<ProcessId> {
    let mut processes = vec![model.system];
    for property in &model.properties {
        if let Claim::Assertion(assertion) = &property.claim {
            processes.push(assertion.process);
            if let Test::Refines { specification, .. } = assertion.test {
                processes.push(specification);
            }
        }
    }
    processes
}

struct Walker<'a> {
    /// Processes take steps without the interpreter's fuel.
    visits_left: u64,
    microsteps: u32,
    endless: Option<ErrorSite>,
    is_exact: bool,
    must_stop: &'a dyn Fn() -> bool,
}

impl Walker<'_> {
    fn walk(&mut self, system: &impl System) {
        let census = explore(system, |_, steps| {
            self.visits_left = self.visits_left.saturating_sub(1);
            let ends = |error: &ErrorSite| error.message != NEVER_SETTLES && error.kind == ErrorKind::Fault;
            let settled = steps
                .iter()
                .filter(|step| step.next.as_ref().err().is_none_or(ends))
                .map(|step| step.trail.microsteps);
            self.microsteps = settled.fold(self.microsteps, u32::max);
            if self.visits_left == 0 || (self.must_stop)() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        self.endless = self.endless.take().or(census
            .errors
            .iter()
            .find(|error| error.message == NEVER_SETTLES)
            .cloned());
        let is_cut = census.errors.iter().any(|error| error.kind == ErrorKind::Limit);
        self.is_exact &= census.complete && !is_cut && !(self.must_stop)();
    }
}

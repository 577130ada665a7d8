//! The two conditions that make a Z part deterministic and free of deadlock: in each reachable state,
//! no two preconditions hold, and some precondition does.

use std::ops::ControlFlow;

use indexmap::{IndexMap, IndexSet};

use super::{Finding, FindingKind, Narrator, Visit};
use crate::engine::{Budget, Undecided};
use crate::ir::interpret::process::{Processes, Running};
use crate::ir::interpret::{Interpreter, System, explore};
use crate::ir::{MarkKind, Model, Stmt, walk};
use crate::source::Sources;

/// One finding for each machine and each set of operations that are enabled together.
pub fn findings(model: &Model, budget: &Budget<'_>, sources: &Sources) -> Result<Vec<Finding>, Undecided> {
    let interpreter = Interpreter::new(model);
    let system = Processes::new(&interpreter, model.system);
    let mut states = IndexSet::new();
    let mut visited = 0;
    let census = explore(&system, |state, _| {
        let running = state.into_iter().flat_map(|&state| system.running(state));
        states
            .extend(running.map(|Running { machine, arguments, variables }| (machine, arguments, variables)));
        visited += 1;
        if budget.is_spent(visited) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    if !census.complete {
        return Err(Budget::spent(census.states));
    }
    let mut cases = IndexMap::new();
    for (machine, arguments, state) in states {
        let instance = interpreter.instance(machine, &arguments);
        let steps = instance.steps(&state);
        let marks = steps.iter().flat_map(|step| &step.trail.marks).map(|&mark| &model.marks[mark]);
        let enabled: IndexSet<&str> =
            marks.filter(|mark| mark.kind == MarkKind::Operation).map(|mark| &*mark.label).collect();
        if enabled.len() != 1 && has_operations(model, instance.machine()) {
            let shown = || {
                Narrator::new(&interpreter, instance.machine(), sources)
                    .step(&Visit { trail: None, state })
                    .state
            };
            cases.entry((machine, Vec::from_iter(enabled))).or_insert_with(|| (shown(), 0)).1 += 1;
        }
    }
    let mut findings = Vec::new();
    for ((machine, enabled), (example, count)) in cases {
        let machine = &model.machines[machine];
        let example: Vec<String> =
            example.iter().map(|(name, value)| format!("{name} = {}", value.text)).collect();
        let states =
            if count == 1 { "in 1 state:".to_owned() } else { format!("in {count} states, such as") };
        let (kind, what) = match enabled.is_empty() {
            true => (FindingKind::Blocked, format!("no precondition of `{}` holds", machine.name)),
            false => (
                FindingKind::Overlap,
                format!("the preconditions of `{}` hold together", enabled.join("` and `")),
            ),
        };
        findings.push(Finding::new(
            kind,
            &machine.name,
            format!("{what} {states} {}", example.join(", ")),
            machine.span,
        ));
    }
    Ok(findings)
}

fn has_operations(model: &Model, machine: &crate::ir::Machine) -> bool {
    let mut found = false;
    for rule in &machine.rules {
        walk(&rule.body, &mut |stmt| {
            found |= matches!(stmt, Stmt::Mark(mark) if model.marks[*mark].kind == MarkKind::Operation)
        });
    }
    found
}

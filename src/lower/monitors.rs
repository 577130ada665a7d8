//! Gives a variable to each thing that properties ask about the last step, so that atoms become
//! functions of the state. A model whose properties ask nothing gets no more states.

use indexmap::IndexMap;

use crate::ir::{
    Action, Block, Expr, ExprId, Exprs, Lifetime, MachineId, Model, Probe, Procedure, Stmt, Type,
};
use crate::ir::{Value, Variable, VariableId, expand};
use crate::source::Span;

#[derive(Default)]
pub struct Monitors {
    /// What a state with no step must do in order to repeat.
    pub repeat: Block,
    /// Each `Occurred` or `Passed` probe, with the variable that replaced it.
    pub flags: Vec<(ExprId, VariableId)>,
}

/// Replaces every probe but `end` and `deadlock`. It does nothing unless the system is one machine.
pub fn monitors(model: &mut Model) -> Monitors {
    let Some(machine) = model.sole_machine() else { return Monitors::default() };
    let mut flags = Vec::new();
    let mut earlier = Vec::new();
    for expr in model.exprs.reachable(model.atoms()) {
        match model.exprs[expr].clone() {
            Expr::Probe(Probe::Occurred { channel, fields }) => {
                let name = format!("event_{}", model.show(&Value::event(channel, fields)));
                flags.push((expr, declare_flag(model, machine, name, Lifetime::State)));
            }
            Expr::Probe(Probe::Passed(mark)) => {
                let name = format!("passed_{}", model.marks[mark].label);
                flags.push((expr, declare_flag(model, machine, name, Lifetime::State)));
            }
            Expr::Probe(Probe::Previous(inner)) => earlier.push((expr, inner)),
            _ => {}
        }
    }
    let mut replacements: foldhash::HashMap<ExprId, ExprId> =
        flags.iter().map(|&(probe, flag)| (probe, model.exprs.variable(flag))).collect();
    let mut updates: Vec<_> = flags.iter().map(|&(_, flag)| (flag, model.exprs.bool(false))).collect();
    updates.extend(remember(model, machine, &earlier, &mut replacements));
    if updates.is_empty() {
        return Monitors::default();
    }
    let repeat = vec![Stmt::Assign { updates, span: Span::NONE }];
    raise_flags(model, machine, &flags, &repeat);
    model.map_atoms(|exprs, atom| exprs.rewrite_shared(atom, &mut replacements, &mut |_, _| None));
    Monitors { repeat, flags }
}

fn declare_flag(model: &mut Model, machine: MachineId, name: String, lifetime: Lifetime) -> VariableId {
    let scope = model.machines[machine].scope;
    model.declare(
        machine,
        Variable::new(name, Span::NONE, scope, Type::Bool, Value::Bool(false)).lasting(lifetime),
    )
}

/// Copies each variable under a `prev`, and returns the updates that keep the copies a step behind.
fn remember(
    model: &mut Model,
    machine: MachineId,
    earlier: &[(ExprId, ExprId)],
    replacements: &mut foldhash::HashMap<ExprId, ExprId>,
) -> Vec<(VariableId, ExprId)> {
    let mut copies = IndexMap::new();
    for expr in model.exprs.reachable(earlier.iter().map(|&(_, inner)| inner)) {
        if let Expr::Variable(id) = model.exprs[expr] {
            let original = model.variables[id].clone();
            let copy = Variable { name: format!("prev_{}", original.name), ..original };
            copies.insert(expr, model.declare(machine, copy));
        }
    }
    let mut updates: Vec<_> = copies.iter().map(|(&original, &copy)| (copy, original)).collect();
    // The copies start as the originals do, which is enough unless the start changes those.
    let start = &model.machines[machine].start;
    let starts_as_declared =
        start.body.is_empty() && start.clauses.is_empty() && model.machines[machine].settle.is_empty();
    let mut has_moved = model.exprs.bool(true);
    if !starts_as_declared && !copies.is_empty() {
        let moved = declare_flag(model, machine, "has_moved".into(), Lifetime::State);
        updates.push((moved, has_moved));
        has_moved = model.exprs.variable(moved);
    }
    for &(probe, inner) in earlier {
        let before = model
            .exprs
            .rewrite(inner, &mut |exprs, expr| copies.get(&expr).map(|&copy| exprs.variable(copy)));
        replacements.insert(probe, model.exprs.if_else(has_moved, before, inner));
    }
    updates
}

/// Makes each rule forget the step before, and each event, output and mark raise its flags.
fn raise_flags(model: &mut Model, machine: MachineId, flags: &[(ExprId, VariableId)], forget: &Block) {
    let mut raised_inside = false;
    let mut raise_after = |exprs: &mut Exprs, stmt: Stmt, block: &mut Block| {
        let raises = raises(exprs, flags, &stmt);
        raised_inside |= !raises.is_empty();
        block.push(stmt);
        block.extend(raises);
    };
    let Model { exprs, machines, procedures, .. } = model;
    let bodies = machines[machine].all_rules_mut().map(|rule| &mut rule.body);
    for body in bodies.chain(procedures.values_mut().map(|procedure| &mut procedure.body)) {
        *body = expand(std::mem::take(body), &mut |stmt, block| raise_after(exprs, stmt, block));
    }
    let (name, scope) = ("begin_step".to_owned(), machines[machine].scope);
    let begin = procedures.alloc(Procedure { name, span: Span::NONE, scope, body: forget.clone() });
    for rule in &mut machines[machine].rules {
        let event = rule.event.clone().map(|action| raises(exprs, flags, &Stmt::Output(action)));
        rule.body.splice(0..0, std::iter::once(Stmt::Call(begin)).chain(event.into_iter().flatten()));
    }
    if raised_inside {
        silence_start(model, machine, flags);
    }
}

/// Nothing has occurred in an initial state, so flags stay down while the start is under way.
fn silence_start(model: &mut Model, machine: MachineId, flags: &[(ExprId, VariableId)]) {
    let start = &model.machines[machine].start;
    if start.body.is_empty() && model.machines[machine].settle.is_empty() {
        return;
    }
    let starting = declare_flag(model, machine, "starting".into(), Lifetime::Step);
    let Model { exprs, machines, procedures, .. } = model;
    let (yes, is_starting) = (exprs.bool(true), exprs.variable(starting));
    let has_started = exprs.not(is_starting);
    let machine = &mut machines[machine];
    let bodies = std::iter::once(&mut machine.start).chain(&mut machine.settle).map(|rule| &mut rule.body);
    for body in bodies.chain(procedures.values_mut().map(|procedure| &mut procedure.body)) {
        *body = expand(std::mem::take(body), &mut |mut stmt, block| {
            if let Stmt::Assign { updates, .. } = &mut stmt {
                let raised =
                    updates.iter_mut().filter(|(variable, _)| flags.iter().any(|(_, flag)| flag == variable));
                raised.for_each(|(_, value)| *value = exprs.and(has_started, *value));
            }
            block.push(stmt);
        });
    }
    machine.start.body.insert(0, Stmt::assign(starting, yes, Span::NONE));
}

/// The assignments that raise the flags for an output or a mark.
fn raises(exprs: &mut Exprs, flags: &[(ExprId, VariableId)], stmt: &Stmt) -> Block {
    let mut block = Vec::new();
    for &(probe, flag) in flags {
        let matches = match (&exprs[probe], stmt) {
            (Expr::Probe(Probe::Passed(wanted)), Stmt::Mark(mark)) if wanted == mark => exprs.bool(true),
            (Expr::Probe(Probe::Occurred { channel, fields }), Stmt::Output(action))
                if *channel == action.channel =>
            {
                has_fields(exprs, action, fields.clone())
            }
            _ => continue,
        };
        let already = exprs.variable(flag);
        block.push(Stmt::assign(flag, exprs.or(matches, already), Span::NONE));
    }
    block
}

fn has_fields(exprs: &mut Exprs, action: &Action, wanted: Vec<Value>) -> ExprId {
    let mut equal = |(&field, value)| {
        let value = exprs.literal(value);
        exprs.equal(field, value)
    };
    let parts: Vec<ExprId> = action.fields.iter().zip(wanted).map(&mut equal).collect();
    exprs.all(parts)
}

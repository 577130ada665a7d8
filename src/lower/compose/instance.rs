//! Copies of machines, and the properties and observables that read them.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::enumerate::Graph;
use super::network::Part;
use super::transition::{Fields, Transition};
use super::{Composed, Composer, codes};
use crate::diagnostic::{Diagnostic, Reported};
use crate::ir::interpret::process::{EventId, InstanceId};
use crate::ir::{
    Block, ChannelId, Claim, Clause, Expr, ExprId, Exprs, Fold, LocalId, MachineId, Observable, Probe,
};
use crate::ir::{Procedure, ProcedureId, Reading, Rule, ScopeId, Stmt, Type, Value, Variable, VariableId};
use crate::ir::{expand, index_of};
use crate::source::Span;

/// A machine of the system, and what stands for its parameters and variables in the composed one.
pub(super) struct Copied {
    name: String,
    machine: MachineId,
    arguments: Vec<Value>,
    substitution: Substitution,
    /// Its own variables; none if it was enumerated.
    variables: IndexMap<VariableId, VariableId>,
}

#[derive(Default)]
struct Substitution {
    /// What each expression becomes. At first, it holds the parameters and the variables.
    exprs: HashMap<ExprId, ExprId>,
    locals: HashMap<LocalId, LocalId>,
    scopes: HashMap<ScopeId, ScopeId>,
    procedures: HashMap<ProcedureId, ProcedureId>,
}

impl Substitution {
    fn apply(&mut self, exprs: &mut Exprs, expr: ExprId) -> ExprId {
        if let Some(&done) = self.exprs.get(&expr) {
            return done;
        }
        let mut copy = exprs[expr].clone().map(|child| self.apply(exprs, child));
        match &mut copy {
            Expr::Local(local) | Expr::Let { local, .. } => self.rename(local),
            Expr::Fold { clauses, .. } => clauses.iter_mut().for_each(|clause| self.rebind(clause)),
            _ => {}
        }
        *self.exprs.entry(expr).or_insert(exprs.add(copy))
    }

    fn rename(&self, local: &mut LocalId) {
        *local = *self.locals.get(local).unwrap_or(local);
    }

    fn rebind(&self, clause: &mut Clause) {
        if let Clause::Draw { local, .. } | Clause::Let { local, .. } = clause {
            self.rename(local);
        }
    }
}

impl Composer<'_> {
    pub(super) fn instance(&mut self, instance: InstanceId, parent: ScopeId) -> Composed<Part> {
        let (id, arguments) = self.space.instance(instance);
        let machine = &self.interpreter.model.machines[id];
        let own = self.model.show_call(&machine.name, arguments);
        let mut copy = self.new_copy(id, arguments.to_vec());
        let scope = self.level(&own, machine.span, parent);
        copy.substitution.scopes.insert(machine.scope, scope);
        for &old in &machine.variables {
            let variable = self.model.variables[old].clone();
            let scope = self.copy_scope(variable.scope, &mut copy);
            let new = self.model.declare(self.machine, Variable { scope, ..variable });
            copy.variables.insert(old, new);
            copy.substitution.exprs.insert(self.model.exprs.variable(old), self.model.exprs.variable(new));
        }
        // Two copies may come to share a rule, so each needs locals of its own.
        for old in machine.all_rules().flat_map(|rule| &rule.clauses).filter_map(|clause| clause.local()) {
            let new = self.model.locals.alloc(self.model.locals[old].clone());
            copy.substitution.locals.insert(old, new);
        }
        let start = self.copy_rule(&machine.start, &mut copy);
        let settle: Vec<Rule> = machine.settle.iter().map(|rule| self.copy_rule(rule, &mut copy)).collect();
        let whole = &mut self.model.machines[self.machine];
        whole.start.clauses.extend(start.clauses);
        whole.start.body.extend(start.body);
        whole.settle.extend(settle);
        let mut transitions = Vec::new();
        let mut finished = copy.substitution.apply(&mut self.model.exprs, machine.finished);
        for rule in &machine.rules {
            let mut rule = Rule { name: copy.name.clone(), ..self.copy_rule(rule, &mut copy) };
            let exprs = &mut self.model.exprs;
            let always = exprs.bool(true);
            let enabled = exprs.fold(Fold::Exists, rule.clauses.clone(), always);
            let idle = exprs.not(enabled);
            finished = exprs.and(finished, idle);
            transitions.extend(self.raising(&rule));
            let (events, fields) = match rule.event.take() {
                None => (Rc::default(), Fields::Free),
                Some(action) => {
                    let events = self.alphabet(action.channel)?;
                    if events.is_empty() {
                        continue;
                    }
                    (events, Fields::Bound { values: action.fields, exact: true })
                }
            };
            transitions.push(Transition { rule, events, fields });
        }
        self.copies.push(copy);
        Ok(Part { transitions, finished })
    }

    /// An error that is raised before a rule's event is known needs no partner.
    fn raising(&mut self, rule: &Rule) -> Option<Transition> {
        let fields = &rule.event.as_ref()?.fields;
        let mut exprs = rule.clauses.iter().map(|clause| clause.expr()).chain(fields.iter().copied());
        if !exprs.any(|expr| self.model.may_raise(expr)) {
            return None;
        }
        let mut clauses = rule.clauses.clone();
        for &value in fields {
            clauses.push(Clause::Let { local: self.model.local("field", Span::NONE, Type::Any), value });
        }
        clauses.push(Clause::require(self.model.exprs.bool(false)));
        let rule = Rule { clauses, ..Rule::new(&rule.name, rule.span, rule.scope) };
        Some(Transition { rule, events: Rc::default(), fields: Fields::Free })
    }

    fn alphabet(&mut self, channel: ChannelId) -> Composed<Rc<[EventId]>> {
        if let Some(events) = self.alphabets.get(&channel) {
            return Ok(events.clone());
        }
        let events = self.interpreter.events(channel, &[]).map_err(|error| {
            let channel = &self.model.channels[channel];
            Diagnostic::error(codes::TOO_WIDE, format!("the events of `{}` cannot be listed", channel.name))
                .label(channel.span, "declared here")
                .hint(error.message)
        })?;
        let mut events: Vec<EventId> =
            events.into_iter().map(|event| self.space.events.event(event)).collect();
        events.sort_unstable();
        Ok(self.alphabets.entry(channel).or_insert(events.into()).clone())
    }

    fn new_copy(&mut self, machine: MachineId, arguments: Vec<Value>) -> Copied {
        let source = &self.interpreter.model.machines[machine];
        let name = self.unique(self.model.show_call(&source.name, &arguments));
        let mut substitution = Substitution::default();
        for (&parameter, argument) in source.parameters.iter().zip(&arguments) {
            substitution
                .exprs
                .insert(self.model.exprs.local(parameter), self.model.exprs.literal(argument.clone()));
        }
        Copied { name, machine, arguments, substitution, variables: IndexMap::new() }
    }

    fn copy_scope(&mut self, old: ScopeId, copy: &mut Copied) -> ScopeId {
        if let Some(&new) = copy.substitution.scopes.get(&old) {
            return new;
        }
        let scope = self.model.scopes[old].clone();
        let Some(parent) = scope.parent else { return old };
        let parent = self.copy_scope(parent, copy);
        *copy.substitution.scopes.entry(old).or_insert(self.model.scope(scope.name, scope.span, parent))
    }

    fn copy_rule(&mut self, rule: &Rule, copy: &mut Copied) -> Rule {
        let mut rule = rule.clone();
        for clause in &mut rule.clauses {
            *clause = clause.with_expr(copy.substitution.apply(&mut self.model.exprs, clause.expr()));
            copy.substitution.rebind(clause);
        }
        for field in rule.event.iter_mut().flat_map(|action| &mut action.fields) {
            *field = copy.substitution.apply(&mut self.model.exprs, *field);
        }
        Rule { scope: self.copy_scope(rule.scope, copy), body: self.copy_block(rule.body, copy), ..rule }
    }

    fn copy_block(&mut self, block: Block, copy: &mut Copied) -> Block {
        expand(block, &mut |mut stmt, block| {
            for expr in stmt.exprs_mut() {
                *expr = copy.substitution.apply(&mut self.model.exprs, *expr);
            }
            match &mut stmt {
                Stmt::Assign { updates, .. } => {
                    updates.iter_mut().for_each(|(id, _)| *id = copy.variables[&*id])
                }
                Stmt::Choose(id) => *id = copy.variables[&*id],
                Stmt::Call(id) => *id = self.copy_procedure(*id, copy),
                Stmt::Branch { .. } | Stmt::Output(_) | Stmt::Fail(_) | Stmt::Mark(_) => {}
            }
            block.push(stmt);
        })
    }

    fn copy_procedure(&mut self, old: ProcedureId, copy: &mut Copied) -> ProcedureId {
        if let Some(&new) = copy.substitution.procedures.get(&old) {
            return new;
        }
        let procedure = self.model.procedures[old].clone();
        let (scope, body) = (self.copy_scope(procedure.scope, copy), self.copy_block(procedure.body, copy));
        let new = self.model.procedures.alloc(Procedure { scope, body, ..procedure });
        *copy.substitution.procedures.entry(old).or_insert(new)
    }

    /// The variables of the machines within an enumerated process are functions of its state. While
    /// a machine does not run, they have their initial values.
    pub(super) fn copy_enumerated(&mut self, graph: &Graph, state: ExprId) {
        let mut machines = IndexMap::<_, HashMap<usize, _>>::new();
        for (index, &term) in graph.states.iter().enumerate() {
            let mut counts = HashMap::<_, usize>::default();
            for running in self.space.running(term) {
                let instance = (running.machine, running.arguments);
                let twin = *counts.entry(instance.clone()).and_modify(|count| *count += 1).or_default();
                machines.entry((instance, twin)).or_default().insert(index, running.variables);
            }
        }
        let source = self.interpreter.model;
        for (((machine, arguments), _), valuations) in machines {
            let mut copy = self.new_copy(machine, arguments);
            for &id in &source.machines[machine].variables {
                let variable = &source.variables[id];
                let value =
                    |index| valuations.get(&index).map_or(&variable.initial, |values| &values[index_of(id)]);
                let cases = (0..graph.states.len()).map(|index| (index, value(index).clone())).collect();
                let value = self.select(&variable.name, state, graph.states.len(), cases);
                copy.substitution.exprs.insert(self.model.exprs.variable(id), value);
            }
            self.copies.push(copy);
        }
    }

    /// Names each copy's variables and observables, with the copy's name where several have one alike.
    pub(super) fn show_copies(&mut self) {
        let source = self.interpreter.model;
        let mut owners = HashMap::<&str, foldhash::HashSet<usize>>::default();
        for (index, copy) in self.copies.iter().enumerate() {
            let machine = &source.machines[copy.machine];
            let variables = machine.variables.iter().map(|&id| &source.variables[id].name);
            for name in variables.chain(machine.observables.iter().map(|observable| &observable.name)) {
                owners.entry(name).or_default().insert(index);
            }
        }
        for copy in &mut self.copies {
            let shown = |name: &str| {
                if owners[name].len() == 1 { name.to_owned() } else { format!("{}.{name}", copy.name) }
            };
            for (&old, &new) in &copy.variables {
                self.model.variables[new].name = shown(&source.variables[old].name);
            }
            for observable in &source.machines[copy.machine].observables {
                let mut observable = Observable { name: shown(&observable.name), ..observable.clone() };
                for (condition, reading) in &mut observable.cases {
                    *condition = copy.substitution.apply(&mut self.model.exprs, *condition);
                    if let Reading::Value { expr, .. } | Reading::Decimal { units: expr, .. } = reading {
                        *expr = copy.substitution.apply(&mut self.model.exprs, *expr);
                    }
                }
                self.model.machines[self.machine].observables.push(observable);
            }
        }
    }

    /// Replaces every [`Probe::Instance`] by the expression over the first such copy.
    pub(super) fn resolve_probes(&mut self) -> Result<(), Reported> {
        let mut properties = std::mem::take(&mut self.model.properties);
        for property in &mut properties {
            let span = property.span;
            let mut resolve = |atom: &ExprId| self.resolve(*atom, span);
            if let Claim::Temporal(temporal) = &mut property.claim {
                *temporal = temporal.map(&mut resolve);
            }
            property.triggers.iter_mut().for_each(|trigger| trigger.never = trigger.never.map(&mut resolve));
            property.doubts.iter_mut().for_each(|(doubt, _)| *doubt = resolve(doubt));
        }
        self.model.properties = properties;
        let fairness = std::mem::take(&mut self.model.fairness);
        self.model.fairness =
            fairness.into_iter().map(|condition| self.resolve(condition, Span::NONE)).collect();
        self.diagnostics.finish()
    }

    fn resolve(&mut self, atom: ExprId, span: Span) -> ExprId {
        let mut missing = Vec::new();
        let resolved = self.model.exprs.rewrite(atom, &mut |exprs, id| {
            let Expr::Probe(Probe::Instance { machine, arguments, expr }) = exprs[id].clone() else {
                return None;
            };
            let copy =
                self.copies.iter_mut().find(|copy| copy.machine == machine && copy.arguments == arguments);
            let resolved = copy.map(|copy| copy.substitution.apply(exprs, expr));
            missing.extend(resolved.is_none().then_some((machine, arguments)));
            resolved
        });
        for (machine, arguments) in missing {
            let name = self.model.show_call(&self.model.machines[machine].name, &arguments);
            let error = Diagnostic::error(codes::NOT_RUNNING, format!("`{name}` is no part of the system"))
                .label(span, "named here")
                .suggest(&name, self.copies.iter().map(|copy| &copy.name))
                .hint("`--main` chooses the system");
            self.diagnostics.push(error);
        }
        resolved
    }
}

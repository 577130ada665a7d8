//! Makes errors explicit: wherever a machine could raise one, it now tests for it and fails.

use std::rc::Rc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::ir::interpret::{Interpreter, System};
use crate::ir::{
    Binary, Block, Clause, ErrorId, ErrorSite, Expr, ExprId, Fold, Function, FunctionId, MachineId, Model,
};
use crate::ir::{Probe, Rule, Stmt, Type, expand};
use crate::source::Span;

/// The conditions under which an expression raises each error. Each may be evaluated, and is right,
/// only where those before it are false.
type Hazards = Rc<[(ExprId, ErrorId)]>;

struct Checker<'m> {
    model: &'m mut Model,
    hazards: HashMap<ExprId, Hazards>,
    /// Shared by all that have none.
    none: Hazards,
    stripped: HashMap<ExprId, ExprId>,
    restricting: HashMap<Type, bool>,
    /// For each function that may raise an error: a function that tells whether it does, and the error.
    companions: HashMap<FunctionId, Option<(FunctionId, ErrorId)>>,
}

/// Afterwards, no rule or procedure raises an error except through [`Stmt::Fail`]. Functions and
/// constants keep their checks, but machines no longer reach one that fails.
pub fn checks(model: &mut Model) {
    let (hazards, none, stripped, restricting, companions) = Default::default();
    let mut checker = Checker { model, hazards, none, stripped, restricting, companions };
    for id in Vec::from_iter(checker.model.procedures.iter().map(|(id, _)| id)) {
        let body = std::mem::take(&mut checker.model.procedures[id].body);
        checker.model.procedures[id].body = checker.block(body);
    }
    for id in Vec::from_iter(checker.model.machines.iter().map(|(id, _)| id)) {
        checker.start(id);
        let rules = std::mem::take(&mut checker.model.machines[id].rules);
        checker.model.machines[id].rules = rules.into_iter().flat_map(|rule| checker.rule(rule)).collect();
        let settle = std::mem::take(&mut checker.model.machines[id].settle);
        checker.model.machines[id].settle = settle.into_iter().flat_map(|rule| checker.rule(rule)).collect();
    }
    checker.atoms();
}

fn failures(hazards: &[(ExprId, ErrorId)]) -> Vec<(ExprId, Block)> {
    hazards.iter().map(|&(condition, error)| (condition, vec![Stmt::Fail(error)])).collect()
}

fn fail_first(hazards: &[(ExprId, ErrorId)]) -> Option<Stmt> {
    (!hazards.is_empty()).then(|| Stmt::Branch { arms: failures(hazards), otherwise: Vec::new() })
}

impl Checker<'_> {
    /// A start has no second rule to take its errors, so one that raises an error does nothing else.
    fn start(&mut self, id: MachineId) {
        let start = self.model.machines[id].start.clone();
        let mut rules = self.rule(start);
        if rules.len() > 1 && self.model.machines[id].parameters.is_empty() {
            let interpreter = Interpreter::new(self.model);
            let error = interpreter.instance(id, &[]).initial().into_iter().find_map(|step| step.next.err());
            if let Some(error) = error {
                rules[0].clauses.clear();
                rules[0].body = vec![Stmt::Fail(self.model.errors.alloc(error))];
            }
        } else if rules.len() > 1 {
            rules[0].clauses = self.model.machines[id].start.clauses.clone();
        }
        self.model.machines[id].start = rules.swap_remove(0);
    }

    /// The rule, followed by a rule for each clause that may raise an error.
    fn rule(&mut self, mut rule: Rule) -> Vec<Rule> {
        let mut failing = Vec::new();
        for clause in std::mem::take(&mut rule.clauses) {
            let hazards = self.hazards(clause.expr());
            if !hazards.is_empty() {
                let (fails, mut other) = self.failing_rule(&rule.name, &hazards, rule.span, rule.scope);
                other.clauses.splice(0..0, rule.clauses.iter().copied());
                failing.push(other);
                rule.clauses.push(Clause::require(self.model.exprs.not(fails)));
            }
            rule.clauses.push(clause.with_expr(self.strip(clause.expr())));
        }
        let fields = rule.event.iter_mut().flat_map(|action| &mut action.fields);
        let hazards = self.strip_all(fields.collect());
        let body = self.block(std::mem::take(&mut rule.body));
        rule.body = fail_first(&hazards).into_iter().chain(body).collect();
        std::iter::once(rule).chain(failing).collect()
    }

    fn failing_rule(
        &mut self,
        name: &str,
        hazards: &[(ExprId, ErrorId)],
        span: Span,
        scope: crate::ir::ScopeId,
    ) -> (ExprId, Rule) {
        let fails = self.model.exprs.any(hazards.iter().map(|&(condition, _)| condition));
        let mut arms = failures(hazards);
        let otherwise = arms.pop().map(|(_, fail)| fail).unwrap_or_default();
        let body = if arms.is_empty() { otherwise } else { vec![Stmt::Branch { arms, otherwise }] };
        (
            fails,
            Rule {
                clauses: vec![Clause::require(fails)],
                body,
                ..Rule::new(format!("{name}_fails"), span, scope)
            },
        )
    }

    /// A state in which a property cannot be evaluated has a step to the error.
    fn atoms(&mut self) {
        let Some(machine) = self.model.sole_machine() else { return };
        let mut hazards = IndexSet::new();
        for atom in self.model.atoms() {
            for &(condition, error) in self.hazards(atom).iter() {
                // A guard cannot ask whether there is a step, so it assumes each answer in turn.
                for (end, deadlock) in [(false, false), (true, false), (false, true)] {
                    let assumed = self.model.exprs.rewrite(condition, &mut |exprs, expr| match exprs[expr] {
                        Expr::Probe(Probe::End) => Some(exprs.bool(end)),
                        Expr::Probe(Probe::Deadlock) => Some(exprs.bool(deadlock)),
                        _ => None,
                    });
                    hazards.insert((assumed, error));
                }
            }
        }
        let asks_the_step = |condition| {
            self.model
                .exprs
                .reachable([condition])
                .into_iter()
                .any(|e| matches!(self.model.exprs[e], Expr::Probe(_)))
        };
        hazards.retain(|&(condition, _)| !asks_the_step(condition));
        if !hazards.is_empty() {
            let scope = self.model.machines[machine].scope;
            let (_, rule) = self.failing_rule("property", &Vec::from_iter(hazards), Span::NONE, scope);
            self.model.machines[machine].rules.push(rule);
        }
    }

    fn block(&mut self, block: Block) -> Block {
        expand(block, &mut |mut stmt, checked| {
            if let Stmt::Branch { arms, .. } = &mut stmt {
                for (condition, arm) in std::mem::take(arms) {
                    arms.extend(failures(&self.hazards(condition)));
                    arms.push((self.strip(condition), arm));
                }
                return checked.push(stmt);
            }
            let mut hazards = self.strip_all(stmt.exprs_mut());
            if let Stmt::Assign { updates, span } = &stmt {
                for &(id, value) in updates {
                    let ty = self.model.variables[id].ty.clone();
                    hazards.extend(self.misfit(value, ty, |model| model.out_of_type(id, *span)));
                }
                for &(id, value) in updates {
                    let Some(room) = self.model.variables[id].room.clone() else { continue };
                    hazards.extend(self.misfit(value, room, |model| model.out_of_room(id, *span)));
                }
            }
            checked.extend(fail_first(&hazards));
            checked.push(stmt);
        })
    }

    /// The hazard that a value is not of a type, unless it surely is.
    fn misfit(
        &mut self,
        value: ExprId,
        ty: Type,
        error: impl FnOnce(&Model) -> ErrorSite,
    ) -> Option<(ExprId, ErrorId)> {
        if self.surely_fits(value, &ty) {
            return None;
        }
        let error = error(self.model);
        let values = self.model.exprs.add(Expr::Values(ty));
        let fits = self.model.exprs.binary(Binary::Member, value, values);
        Some((self.model.exprs.not(fits), self.model.errors.alloc(error)))
    }

    fn surely_fits(&mut self, value: ExprId, ty: &Type) -> bool {
        let model = &*self.model;
        !*self.restricting.entry(ty.clone()).or_insert_with(|| model.restricts(ty))
            || match &model.exprs[value] {
                Expr::Literal(value) => model.admits(ty, value),
                Expr::Variable(source) => model.variables[*source].storage() == ty,
                Expr::Lookup(table, _) => {
                    model.tables[*table].entries.iter().all(|entry| model.admits(ty, entry))
                }
                _ => false,
            }
    }

    fn strip_all(&mut self, exprs: Vec<&mut ExprId>) -> Vec<(ExprId, ErrorId)> {
        let mut hazards = IndexSet::new();
        for expr in exprs {
            hazards.extend(self.hazards(*expr).iter().copied());
            *expr = self.strip(*expr);
        }
        hazards.into_iter().collect()
    }

    /// The expression without its checks.
    fn strip(&mut self, expr: ExprId) -> ExprId {
        if self.hazards(expr).is_empty() {
            return expr;
        }
        if let Some(&stripped) = self.stripped.get(&expr) {
            return stripped;
        }
        let stripped = match self.model.exprs[expr].clone() {
            Expr::Checked { value, .. } => self.strip(value),
            other => {
                let rebuilt = other.map(|child| self.strip(child));
                self.model.exprs.add(rebuilt)
            }
        };
        self.stripped.insert(expr, stripped);
        stripped
    }

    fn hazards(&mut self, expr: ExprId) -> Hazards {
        if self.model.exprs[expr].is_plain() {
            return self.none.clone();
        }
        if let Some(known) = self.hazards.get(&expr) {
            return known.clone();
        }
        let mut found = Vec::new();
        match self.model.exprs[expr].clone() {
            Expr::Checked { condition, error, value } => {
                found.extend(self.hazards(condition).iter());
                let condition = self.strip(condition);
                found.push((self.model.exprs.not(condition), error));
                found.extend(self.hazards(value).iter());
            }
            Expr::All(parts) => self.in_turn(parts.iter().map(|&part| (part, None)), true, &mut found),
            Expr::Any(parts) => self.in_turn(parts.iter().map(|&part| (part, None)), false, &mut found),
            Expr::Cases { arms, otherwise } => {
                let last = (self.model.exprs.bool(true), otherwise);
                self.in_turn(
                    arms.into_iter().chain([last]).map(|(when, value)| (when, Some(value))),
                    false,
                    &mut found,
                );
            }
            Expr::Let { local, value, body } => {
                found.extend(self.hazards(value).iter());
                for &(body, error) in self.hazards(body).iter() {
                    let value = self.strip(value);
                    found.push((self.model.exprs.add(Expr::Let { local, value, body }), error));
                }
            }
            Expr::Fold { clauses, body, .. } => self.under_clauses(&clauses, body, &mut found),
            Expr::Constant(constant) => {
                found.extend(self.hazards(self.model.constants[constant].value).iter())
            }
            other => {
                other.children().into_iter().for_each(|child| found.extend(self.hazards(child).iter()));
                if let Expr::Call(function, arguments) = other
                    && let Some((companion, error)) = self.companion(function)
                {
                    let arguments = arguments.into_iter().map(|argument| self.strip(argument)).collect();
                    found.push((self.model.exprs.add(Expr::Call(companion, arguments)), error));
                }
            }
        }
        found.retain(|&(condition, _)| self.model.exprs.as_bool(condition) != Some(false));
        let found: Hazards = match found.is_empty() {
            true => self.none.clone(),
            false => IndexSet::<_>::from_iter(found).into_iter().collect(),
        };
        self.hazards.insert(expr, found.clone());
        found
    }

    /// Each test is reached only while those before it come out as `goes_on`, and its value only
    /// where it holds.
    fn in_turn(
        &mut self,
        parts: impl Iterator<Item = (ExprId, Option<ExprId>)>,
        goes_on: bool,
        found: &mut Vec<(ExprId, ErrorId)>,
    ) {
        let mut earlier: Vec<ExprId> = Vec::new();
        for (test, value) in parts {
            let stripped = self.strip(test);
            for (part, premise) in [(Some(test), None), (value, Some(stripped))] {
                for &(condition, error) in part.map(|part| self.hazards(part)).unwrap_or_default().iter() {
                    let exprs = &mut self.model.exprs;
                    let path: Vec<ExprId> =
                        earlier.iter().map(|&e| if goes_on { e } else { exprs.not(e) }).collect();
                    found.push((exprs.all(path.into_iter().chain(premise).chain([condition])), error));
                }
            }
            earlier.push(stripped);
        }
    }

    fn under_clauses(&mut self, clauses: &[Clause], body: ExprId, found: &mut Vec<(ExprId, ErrorId)>) {
        let stripped: Vec<Clause> =
            clauses.iter().map(|clause| clause.with_expr(self.strip(clause.expr()))).collect();
        for (index, part) in clauses.iter().map(|clause| clause.expr()).chain([body]).enumerate() {
            for &(condition, error) in self.hazards(part).iter() {
                let somewhere = match index {
                    0 => condition,
                    _ => self.model.exprs.fold(Fold::Exists, stripped[..index].to_vec(), condition),
                };
                found.push((somewhere, error));
            }
        }
    }

    fn companion(&mut self, id: FunctionId) -> Option<(FunctionId, ErrorId)> {
        if let Some(&known) = self.companions.get(&id) {
            return known;
        }
        let function = self.model.functions[id].clone();
        let found = self.first_error(function.body).map(|error| {
            let name = format!("{}_fails", function.name);
            (
                self.model.functions.alloc(Function { name, result: Type::Bool, toolkit: false, ..function }),
                error,
            )
        });
        self.companions.insert(id, found);
        if let Some((companion, _)) = found {
            let hazards = self.hazards(function.body);
            self.model.functions[companion].body =
                self.model.exprs.any(hazards.iter().map(|&(condition, _)| condition));
        }
        found
    }

    fn first_error(&self, body: ExprId) -> Option<ErrorId> {
        self.model.expressions_under([body]).into_iter().find_map(|expr| match self.model.exprs[expr] {
            Expr::Checked { error, .. } => Some(error),
            _ => None,
        })
    }
}

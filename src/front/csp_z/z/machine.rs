//! The machine of a Z part: a variable for each component of the state, and rules for each operation.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashSet;
use indexmap::IndexSet;

use super::emit::narrow::Forms;
use super::emit::solve::{Problem, Setting};
use super::roles::{Declared, is_field};
use super::schema::Schema;
use super::tables::{Doubt, Meaning, Scope, Solution, Val};
use super::term::{At, Name, Op, Term, Variable};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::script::Place;
use crate::ir::{
    self, Action, Binary, Block, ChannelId, Clause, MachineId, Mark, MarkKind, Rule, Shape, Stmt, VariableId,
};
use crate::source::Span;

/// Room for a longer sequence than this is costly, so sizing finds out how much of it is needed.
const LONGEST_KEPT: u32 = 32;

/// A machine whose state is declared, and whose rules are being added.
pub struct Built {
    pub machine: MachineId,
    state: Schema,
    /// The components of the state, by their primed names.
    variables: Vec<(Variable, VariableId, Form)>,
    scope: Scope,
    invariant: HashSet<Term>,
}

/// One way for an operation to happen, but for its event.
pub struct Branch {
    pub solution: Solution,
    updates: Vec<(VariableId, ir::ExprId)>,
}

impl<'a> Compiler<'a> {
    fn opened_all<'t>(&mut self, conjuncts: impl IntoIterator<Item = &'t Term>) -> Outcome<Vec<Term>> {
        let opened = conjuncts
            .into_iter()
            .map(|conjunct| self.opened(conjunct))
            .collect::<Outcome<IndexSet<Term>>>()?;
        Ok(opened.into_iter().collect())
    }

    /// The loose constants that some schemas need, and the axioms that are about them or about parameters.
    fn loose_part<'s>(
        &mut self,
        schemas: impl Iterator<Item = &'s Schema>,
        place: Place,
    ) -> Outcome<(Vec<Variable>, Vec<Term>)> {
        let mut needed = BTreeSet::new();
        for conjunct in schemas.flat_map(|schema| &schema.conjuncts) {
            needed.extend(self.open_constants(conjunct)?);
        }
        let mut open = Vec::new();
        for (_, axiom) in self.z.axioms.clone().into_iter().filter(|(at, _)| at.is_none() || *at == place) {
            let constants = self.open_constants(&axiom)?;
            if !constants.is_empty() && !self.z.defining.contains(&axiom) {
                open.push((axiom, constants));
            }
        }
        let is_parameter = |this: &mut Self, index| matches!(this.meaning(index), Ok(Meaning::Parameter));
        needed.extend(
            open.iter().flat_map(|(_, constants)| constants).filter(|&&index| is_parameter(self, index)),
        );
        while let Some((_, more)) = open
            .iter()
            .find(|(_, constants)| !constants.is_disjoint(&needed) && !constants.is_subset(&needed))
        {
            needed.extend(more);
        }
        let axioms = self.opened_all(
            open.iter().filter(|(_, constants)| constants.is_subset(&needed)).map(|(axiom, _)| axiom),
        )?;
        needed.retain(|&index| !is_parameter(self, index));
        let mut variables = Vec::new();
        for index in needed {
            let constant = &self.z.constants[index];
            // Each machine would choose a value of its own.
            if constant.place != place
                && (self.script.specs.len() > 1
                    || self.script.specs.iter().any(|spec| !spec.parameters.is_empty()))
            {
                return Err(self.loose(index, Span::NONE).hint("several specs share it"));
            }
            variables.push(Variable {
                name: Name::Global(index),
                span: constant.span,
                ty: Some(constant.ty.clone()),
            });
        }
        Ok((variables, axioms))
    }

    /// Declares the state and solves the initial schema. `scope` has the parameters.
    pub fn start_machine(
        &mut self,
        machine: MachineId,
        place: Place,
        mut scope: Scope,
        state: Option<&Declared>,
        init: Option<&Declared>,
        operations: &[Declared],
    ) -> Outcome<Built> {
        let schemas = state.into_iter().chain(init).chain(operations).map(|declared| &declared.schema);
        let (loose, axioms) = self.loose_part(schemas, place)?;
        let (state, span) =
            state.map_or((Schema::default(), Span::NONE), |state| (state.schema.clone(), state.span));
        let (invariant, primed) = (self.opened_all(&state.conjuncts)?, state.decorated("'"));
        let mut declarations = self.z.axioms.clone();
        declarations.retain(|(_, axiom)| {
            axiom.operands(&Op::In).is_some() && self.open_constants(axiom).is_ok_and(|open| open.is_empty())
        });
        self.assume(declarations.iter().map(|(_, axiom)| axiom), &mut scope);
        let mut forms = self.type_forms(&[loose.clone(), state.variables()].concat());
        self.narrow(&mut forms, &[axioms.clone(), invariant.clone()].concat(), &scope, true);
        let mut initial =
            init.map_or_else(Schema::default, |init| as_after_state(&init.schema, &state, init.span));
        self.merge(&mut initial, primed.clone(), span)?;
        let next = [loose.clone(), primed.variables()].concat();
        let fixed = next.iter().map(|variable| variable.name.clone()).zip(forms.values().cloned()).collect();
        let conjuncts = [axioms.clone(), self.opened_all(&initial.conjuncts)?].concat();
        let setting = Setting { explains: true, ..Setting::default() };
        let starts = self.solve_all(
            &[loose.clone(), initial.variables()].concat(),
            fixed,
            conjuncts,
            &scope,
            setting,
        )?;
        // A loose constant keeps the value that it starts with, and that may bound the state.
        for constant in &loose {
            let taken = starts
                .iter()
                .fold(Form::Nothing, |all, start| all.join(&start.scope.values[&constant.name].0.form));
            forms[&constant.name] = forms[&constant.name].narrowed(&taken);
        }
        self.narrow(&mut forms, &invariant, &scope, true);
        let mut variables = Vec::new();
        for (next, (name, form)) in next.into_iter().zip(forms) {
            let id = self.declare_variable(machine, &name, next.span, &form);
            scope.values.insert(name, (Val::new(self.model.exprs.variable(id), form.clone()), Vec::new()));
            variables.push((next, id, form));
        }
        let (name, span) = init.map_or(("Init".into(), span), |init| (init.name.to_string(), init.span));
        let rule = Rule::new(name, span, self.model.machines[machine].scope);
        self.model.machines[machine].start = self.start_rule(rule, branches(starts, &variables));
        self.assume(axioms.iter().chain(&invariant), &mut scope);
        Ok(Built {
            machine,
            state,
            variables: variables.split_off(loose.len()),
            scope,
            invariant: invariant.into_iter().collect(),
        })
    }

    /// Takes as facts some predicates that hold, so that what follows from them need not be checked.
    fn assume<'t>(&mut self, predicates: impl Iterator<Item = &'t Term>, scope: &mut Scope) {
        for predicate in predicates {
            if let Some(truth) =
                self.speculate(|this| this.truth(predicate, scope)).filter(|truth| truth.doubts.is_empty())
            {
                self.know(truth.holds, scope);
            }
        }
    }

    fn declare_variable(&mut self, machine: MachineId, name: &Name, span: Span, form: &Form) -> VariableId {
        let (is_constant, name) = (matches!(name, Name::Global(_)), self.name_text(name));
        // Sizing applies an option only to a variable whose type leaves room for it.
        let (range, size) =
            if is_constant && form.is_finite() { (None, None) } else { self.given(&name, form) };
        let ty = unbounded(form, range.is_some(), size.is_some()).export();
        let initial = self.model.simplest(&ty).unwrap_or(ir::Value::Bool(false));
        let id = self
            .model
            .declare(machine, ir::Variable::new(name, span, self.model.machines[machine].scope, ty, initial));
        self.model.observe(machine, id);
        id
    }

    /// `fixed` has the forms that the caller has chosen for some of the unknowns.
    fn solve_all(
        &mut self,
        unknowns: &[Variable],
        fixed: Forms,
        conjuncts: Vec<Term>,
        scope: &Scope,
        setting: Setting,
    ) -> Outcome<Vec<Solution>> {
        let mut problem =
            Problem::new(unknowns, self.type_forms(unknowns), conjuncts, scope, Rc::new(setting));
        self.narrow(&mut problem.forms, &problem.pending, scope, false);
        problem.forms.extend(fixed);
        self.solve(problem)
    }

    /// The state's invariant holds after it. What it does not declare of the next state stays as it is.
    pub fn operation(
        &mut self,
        built: &Built,
        operation: &Declared,
        mut forms: Forms,
        mut setting: Setting,
    ) -> Outcome<Vec<Branch>> {
        let (mut schema, at) = (operation.schema.clone(), At(operation.span));
        let term = |name: &str| Term::name(Name::of(name), at.0);
        let kept: Vec<&Rc<str>> = built
            .state
            .components
            .keys()
            .filter(|name| !schema.components.contains_key(&*format!("{name}'")))
            .collect();
        schema.conjuncts.extend(kept.iter().map(|name| at.equal(&term(&format!("{name}'")), &term(name))));
        self.merge(&mut schema, built.state.clone(), at.0)?;
        self.merge(&mut schema, built.state.decorated("'"), at.0)?;
        let mut unknowns = schema.variables();
        unknowns.retain(|variable| !built.state.components.contains_key(variable.name.text()));
        let is_next =
            |variable: &Variable| built.variables.iter().any(|(next, ..)| next.name == variable.name);
        if let Some(stray) =
            unknowns.iter().find(|variable| !is_field(variable.name.text()) && !is_next(variable))
        {
            let message = format!(
                "`{}` is not a part of the state, an input or an output of `{}`",
                stray.name.text(),
                operation.name
            );
            return Err(Diagnostic::error(codes::OPERATION, message)
                .label(stray.span, "declared here")
                .hint("an input ends in `?`, and an output in `!`"));
        }
        (setting.given, setting.explains) = (built.invariant.clone(), true);
        let conjuncts = self.opened_all(&schema.conjuncts)?;
        forms.extend(built.variables.iter().map(|(variable, _, form)| (variable.name.clone(), form.clone())));
        Ok(branches(self.solve_all(&unknowns, forms, conjuncts, &built.scope, setting)?, &built.variables))
    }

    /// The forms that an operation's own conjuncts give to its inputs and outputs.
    pub fn field_forms(&mut self, built: &Built, operation: &Declared, fully: bool) -> Outcome<Forms> {
        let mut unknowns = operation.schema.variables();
        unknowns.retain(|variable| !built.state.components.contains_key(variable.name.text()));
        let (mut forms, conjuncts) =
            (self.type_forms(&unknowns), self.opened_all(&operation.schema.conjuncts)?);
        self.narrow(&mut forms, &conjuncts, &built.scope, fully);
        forms.retain(|name, _| is_field(name.text()));
        Ok(forms)
    }

    /// Fails on a doubt, and otherwise takes the step. A cut comes first, since a fault beyond it may
    /// not be real.
    fn body(&mut self, branch: &Branch, span: Span) -> Block {
        let Solution { doubts, scope, .. } = &branch.solution;
        let is_cut = |doubt: &&Doubt| {
            self.is_limit(doubt) && scope.values.values().any(|(_, own)| own.first() == Some(doubt))
        };
        let ordered: IndexSet<_> =
            doubts.iter().filter(is_cut).chain(doubts).map(|doubt| (doubt.when, doubt.error)).collect();
        let arms: Vec<_> = ordered.into_iter().map(|(when, error)| (when, vec![Stmt::Fail(error)])).collect();
        let changes =
            |&(id, value): &(VariableId, ir::ExprId)| self.model.exprs[value] != ir::Expr::Variable(id);
        let updates: Vec<_> = branch.updates.iter().copied().filter(changes).collect();
        let step = Vec::from_iter((!updates.is_empty()).then_some(Stmt::Assign { updates, span }));
        if arms.is_empty() { step } else { vec![Stmt::Branch { arms, otherwise: step }] }
    }

    /// `events` has the fields for each branch.
    pub fn add_rules(
        &mut self,
        built: &Built,
        operation: &Declared,
        channel: ChannelId,
        branches: Vec<(Branch, Vec<ir::ExprId>)>,
    ) {
        let (name, span, scope) =
            (operation.name.to_string(), operation.span, self.model.machines[built.machine].scope);
        let mark =
            self.model.marks.alloc(Mark { label: name.clone(), span, scope, kind: MarkKind::Operation });
        for (branch, fields) in branches {
            let body = [vec![Stmt::Mark(mark)], self.body(&branch, span)].concat();
            let rule = Rule {
                clauses: branch.solution.clauses,
                event: Some(Action { channel, fields }),
                body,
                ..Rule::new(&name, span, scope)
            };
            self.model.machines[built.machine].rules.push(rule);
        }
    }

    /// A machine has one start rule, so it chooses a branch, and the clauses of the others stand idle.
    fn start_rule(&mut self, mut rule: Rule, mut branches: Vec<Branch>) -> Rule {
        if branches.len() == 1
            && let Some(only) = branches.pop()
        {
            return Rule { body: self.body(&only, rule.span), clauses: only.solution.clauses, ..rule };
        }
        let (first, last) = (self.model.exprs.int(1), self.model.exprs.int(branches.len() as i64));
        let numbers = self.binary(Binary::Range, first, last);
        let form = Form::of_export(&ir::Type::range(1, branches.len() as i64));
        let (case, mut arms) = (self.draw_z("case", numbers, &form, &mut rule.clauses).expr, Vec::new());
        let shared = (0..)
            .take_while(|&at| {
                branches.iter().all(|branch| {
                    branch
                        .solution
                        .clauses
                        .get(at)
                        .is_some_and(|clause| Some(clause) == branches[0].solution.clauses.get(at))
                })
            })
            .count();
        rule.clauses
            .extend(branches.first().into_iter().flat_map(|branch| &branch.solution.clauses[..shared]));
        let mut renamed = foldhash::HashMap::default();
        for (number, branch) in (1..).zip(&branches) {
            let number = self.model.exprs.int(number);
            let chosen = self.model.exprs.equal(case, number);
            // Branches that split late have bound the same locals, so each gets its own.
            renamed.clear();
            for &clause in &branch.solution.clauses[shared..] {
                let expr =
                    self.model.exprs.rewrite(clause.expr(), &mut |_, expr| renamed.get(&expr).copied());
                let Some(old) = clause.local() else {
                    rule.clauses.push(clause.with_expr(self.model.exprs.implies(chosen, expr)));
                    continue;
                };
                let (local, form) = (
                    self.model.locals.alloc(self.model.locals[old].clone()),
                    Form::of_export(&self.model.locals[old].ty),
                );
                let idle = self.stand_in(&form, &Form::Nothing).expr;
                renamed.insert(self.model.exprs.local(old), self.model.exprs.local(local));
                rule.clauses.push(match clause {
                    Clause::Draw { .. } => {
                        let idle = self.model.exprs.build(Shape::Set, [idle]);
                        Clause::Draw { local, from: self.model.exprs.if_else(chosen, expr, idle) }
                    }
                    _ => Clause::Let { local, value: self.model.exprs.if_else(chosen, expr, idle) },
                });
            }
            let body = ir::expand(self.body(branch, rule.span), &mut |mut stmt, block| {
                for expr in stmt.exprs_mut() {
                    *expr = self.model.exprs.rewrite(*expr, &mut |_, expr| renamed.get(&expr).copied());
                }
                block.push(stmt);
            });
            arms.push((chosen, body));
        }
        Rule { body: vec![Stmt::Branch { arms, otherwise: Vec::new() }], ..rule }
    }
}

fn branches(solutions: Vec<Solution>, state: &[(Variable, VariableId, Form)]) -> Vec<Branch> {
    let branch = |solution: Solution| {
        let updates =
            state.iter().map(|(variable, id, _)| (*id, solution.scope.values[&variable.name].0.expr));
        Branch { updates: updates.collect(), solution }
    };
    solutions.into_iter().map(branch).collect()
}

/// An initial schema in terms of the primed state, however it is written.
fn as_after_state(init: &Schema, state: &Schema, span: Span) -> Schema {
    if !init.components.keys().any(|name| name.ends_with('\'')) {
        return init.decorated("'");
    }
    let mut after = init.clone();
    // With `\Delta`, the state before is only there by habit, unless something reads it.
    if !init.reads(state) {
        after.conjuncts.retain(|conjunct| !state.conjuncts.contains(conjunct));
    }
    after.hiding(|name| state.components.contains_key(name), span)
}

fn unbounded(form: &Form, integers: bool, lengths: bool) -> Form {
    match form.map(|_, part| unbounded(part, integers, lengths)) {
        Form::Int(_) if integers => Form::INT,
        Form::Seq(element, Some(longest)) if lengths || longest > LONGEST_KEPT => element.seq(None),
        other => other,
    }
}

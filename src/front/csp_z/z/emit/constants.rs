//! Finds definitions among the axioms, and evaluates constants.

use std::collections::BTreeSet;

use super::cases::{Case, Piecewise, cases_of};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::{Outcome, infinite};
use crate::front::csp_z::form::Form;
use crate::front::csp_z::z::tables::{Doubt, Eval, Meaning, Recursion, Scope, Val};
use crate::front::csp_z::z::term::{Arrow, At, Binder, Kind, Name, Op, Substitution, Term};
use crate::ir::{Bound, Constant, Expr, ExprId, Extent, Function, MAX_LISTED, Tag, Type, Value};
use crate::source::Span;

impl Compiler<'_> {
    pub fn meaning(&mut self, index: usize) -> Outcome<Meaning> {
        let constant = &self.z.constants[index];
        let (name, span, lazy) = (constant.name.clone(), constant.span, constant.meaning.clone());
        lazy.force(&name, span, || {
            let definition = self.nested(span, |this| this.find_definition(index))?;
            Ok(definition.map_or(Meaning::Loose, Meaning::Defined))
        })
    }

    fn find_definition(&mut self, index: usize) -> Outcome<Option<Term>> {
        let (constant, name) = (self.z.constants[index].clone(), Name::Global(index));
        let mut equations: Vec<(&Term, &Term)> = (constant.axioms.iter())
            .filter_map(|axiom| match axiom.operands(&Op::Equal)? {
                [own, value] | [value, own] if own.as_name() == Some(&name) => Some((axiom, value)),
                _ => None,
            })
            .collect();
        equations.sort_by_key(|(_, value)| value.free.len());
        for (axiom, value) in equations {
            if matches!(value.kind, Kind::Bind(Binder::Lambda, ..)) || self.reached(value).is_ok() {
                self.z.defining.insert(axiom.clone());
                return Ok(Some(value.clone()));
            }
        }
        if let Some(definition) = self.by_cases(index)? {
            return Ok(Some(definition));
        }
        let at = At(constant.span);
        if Form::of_type(&constant.ty, &self.types) == Form::INT
            && let Some(range) =
                self.bounds.ranges.get(&constant.name).filter(|range| range.low == range.high)
        {
            self.z.chosen.push(Bound { name: constant.name.to_string(), extent: Extent::Range(range) });
            return Ok(Some(at.int(range.low)));
        }
        // Nothing tells the members of a given set apart, so one constant may as well be the first.
        if let Some((&Op::Sum(enumeration), _)) = constant.declared.as_ref().and_then(Term::as_op)
            && constant.place.is_none()
            && self.is_given_set(enumeration)
            && self.z.pinned.insert(enumeration)
        {
            return Ok(Some(at.op(Op::Construct(Tag { enumeration, index: 0 }), [])));
        }
        Ok(None)
    }

    fn by_cases(&mut self, index: usize) -> Outcome<Option<Term>> {
        let (constant, name) = (self.z.constants[index].clone(), Name::Global(index));
        let defining: Vec<(&Term, Vec<Case>)> = constant
            .axioms
            .iter()
            .filter_map(|axiom| Some((axiom, cases_of(axiom, &name, &[], &[])?)))
            .collect();
        let (at, cases) =
            (At(constant.span), defining.iter().flat_map(|(_, cases)| cases).collect::<Vec<_>>());
        let declared = constant.declared.as_ref().map(|set| self.unfolded(set)).transpose()?;
        let Some(first) = cases.first() else { return Ok(None) };
        if cases.iter().any(|case| case.is_relation) {
            let condition = at.all(first.condition.iter().chain([&first.result]).cloned());
            let set =
                Term::bind(Binder::Set, first.variables.clone(), condition, first.pattern.clone(), at.0);
            return Ok((cases.len() == 1 && self.reached(&set).is_ok()).then_some(set));
        }
        let Some((Op::Functions(_), [domain, range])) = declared.as_ref().and_then(Term::as_op) else {
            return Ok(None);
        };
        let Piecewise { function, total } = self.piecewise(&cases, domain, at);
        let space = at.op(Op::Functions(Arrow::default()), [domain, range]);
        let count = self.element_form(&space, &Scope::default()).and_then(|form| form.count(&self.model));
        let few = count.is_some_and(|count| count <= MAX_LISTED as u64);
        if few && !total.free.contains(&name) && self.closed_truth(&total) == Some(false) {
            return Ok(None);
        }
        Ok(Some(function))
    }

    /// The constants that a term needs, itself or through definitions. It fails if the meaning of one of
    /// them is still being sought.
    pub fn reached(&mut self, term: &Term) -> Outcome<BTreeSet<usize>> {
        let (mut found, mut waiting): (BTreeSet<usize>, Vec<usize>) =
            (BTreeSet::new(), term.globals().collect());
        while let Some(index) = waiting.pop() {
            if found.insert(index)
                && let Meaning::Defined(definition) = self.meaning(index)?
            {
                waiting.extend(definition.globals());
            }
        }
        self.spend(term.span, found.len() / 16).map(|()| found)
    }

    /// The loose constants and the parameters that a term needs.
    pub fn open_constants(&mut self, term: &Term) -> Outcome<BTreeSet<usize>> {
        let mut found = self.reached(term)?;
        found.retain(|&index| !matches!(self.meaning(index), Ok(Meaning::Defined(_))));
        Ok(found)
    }

    /// A constant's definition, unless it is recursive.
    pub fn plain_definition(&mut self, index: usize) -> Outcome<Option<Term>> {
        let Meaning::Defined(definition) = self.meaning(index)? else { return Ok(None) };
        let recursive = matches!(definition.kind, Kind::Bind(Binder::Lambda, ..))
            && self.reached(&definition)?.contains(&index);
        Ok((!recursive).then_some(definition))
    }

    /// The term, with each definition written out that depends on a loose constant or a parameter.
    pub fn opened(&mut self, term: &Term) -> Outcome<Term> {
        let mut definitions = Substitution::default();
        for index in term.globals() {
            if let Some(definition) = self.plain_definition(index)?
                && !self.open_constants(&definition)?.is_empty()
            {
                self.spend(term.span, definition.size)?;
                definitions
                    .insert(Name::Global(index), self.nested(term.span, |this| this.opened(&definition))?);
            }
        }
        Ok(term.substitute(&definitions))
    }

    /// Whether a predicate holds, if that can be told before the model runs.
    pub fn closed_truth(&mut self, predicate: &Term) -> Option<bool> {
        self.speculate(|this| {
            let truth = this.truth(predicate, &Scope::default())?;
            let (holds, may) =
                (this.evaluate(truth.holds, predicate.span)?, this.evaluate(truth.may, predicate.span)?);
            Ok(holds.as_bool().filter(|_| holds == may))
        })?
    }

    /// Reports each axiom that the definitions make false.
    pub fn check_axioms(&mut self) {
        for (_, axiom) in self.z.axioms.clone() {
            let closed = self.open_constants(&axiom).is_ok_and(|open| open.is_empty());
            if closed && !self.z.defining.contains(&axiom) && self.closed_truth(&axiom) == Some(false) {
                let error =
                    Diagnostic::error(codes::AXIOM, "this axiom is false, so the specification has no model");
                self.diagnostics.push(error.label(axiom.span, "the constants do not satisfy this"));
            }
        }
    }

    pub fn loose(&self, index: usize, span: Span) -> Diagnostic {
        let constant = &self.z.constants[index];
        let error = Diagnostic::error(codes::LOOSE, format!("`{}` has no single value", constant.name));
        let error = error.label(span, "one is needed here").label(constant.span, "declared here");
        match Form::of_type(&constant.ty, &self.types) {
            Form::Int(_) => error.hint(format!(
                "give it an equation, or choose its value with `--bound {}=N..N`",
                constant.name
            )),
            _ => error.hint("give it an equation"),
        }
    }

    /// Fails if a doubt about a closed term holds.
    pub fn settle_doubts(&self, doubts: &[Doubt], span: Span) -> Outcome<()> {
        for doubt in doubts {
            if self.evaluate(doubt.when, span)? == Value::Bool(true) {
                let problem = &self.model.errors[doubt.error];
                let undefined =
                    Diagnostic::error(codes::CONSTANT, format!("this has no value: {}", problem.message));
                return Err(if self.is_limit(doubt) {
                    infinite(span).hint(&problem.message)
                } else {
                    undefined.label(span, "here")
                });
            }
        }
        Ok(())
    }

    pub fn constant(&mut self, index: usize, span: Span) -> Outcome<Val> {
        let Meaning::Defined(definition) = self.meaning(index)? else { return Err(self.loose(index, span)) };
        let constant = self.z.constants[index].clone();
        constant.value.force(&constant.name, span, || {
            let scope = Scope::default();
            let mut eval = Eval::new(&scope);
            let mut value = self.nested(span, |this| this.val(&definition, &mut eval))?;
            self.settle_doubts(&eval.doubts, definition.span)?;
            if let Some(form) = constant.declared.as_ref().and_then(|set| self.element_form(set, &scope)) {
                let (fits, held) = self.convert(&value, &form);
                value = if self.evaluate(fits, span)? == Value::Bool(true) { held } else { value };
            }
            if matches!(value.form, Form::Int(_)) || !value.form.is_finite() {
                value.form =
                    value.form.narrowed(&Form::of_value(&self.evaluate(value.expr, definition.span)?));
            }
            let (name, ty, scope) =
                (constant.name.to_string(), value.form.export(), self.namespace(constant.place).scope);
            let id = self.model.constants.alloc(Constant {
                name,
                span: constant.span,
                scope,
                ty,
                value: value.expr,
            });
            Ok(Val::new(self.model.exprs.add(Expr::Constant(id)), value.form))
        })
    }

    /// Lowering may try a function on values that never occur, so it must end outside its domain too.
    fn recursive_body(&mut self, applied: &Term, result: &Form, eval: &mut Eval) -> Outcome<ExprId> {
        let value = self.held(applied, result, eval)?.expr;
        let Kind::Bind(_, variables, condition, _) = &applied.kind else { return Ok(value) };
        let (inside, otherwise) =
            (self.exists(variables, condition, eval.scope)?.holds, self.stand_in(result, &Form::INT));
        Ok(self.model.exprs.if_else(inside, value, otherwise.expr))
    }

    /// The functions of the IR that stand for a constant, if it is a recursive function.
    pub fn recursion(&mut self, index: usize) -> Outcome<Option<Recursion>> {
        let constant = self.z.constants[index].clone();
        let (Meaning::Defined(definition), None) = (self.meaning(index)?, self.plain_definition(index)?)
        else {
            return Ok(None);
        };
        if constant.recursion.is_some() {
            return Ok(constant.recursion);
        }
        let declared = constant.declared.as_ref().and_then(|set| self.element_form(set, &Scope::default()));
        let pair = Form::of_type(&constant.ty, &self.types)
            .meet(&declared.unwrap_or(Form::Nothing))
            .element()
            .widened();
        let (parameter, result, span) = (pair.field(0), pair.field(1), constant.span);
        let local = self.model.local("x", span, parameter.export());
        let (scope, body) = (self.namespace(constant.place).scope, self.stand_in(&result, &Form::INT).expr);
        let function = Function {
            name: constant.name.to_string(),
            span,
            scope,
            parameters: vec![local],
            result: result.export(),
            body,
            toolkit: false,
        };
        let test = Function {
            name: format!("{}_defined", constant.name),
            result: Type::Bool,
            body: self.model.exprs.bool(false),
            ..function.clone()
        };
        let (value, defined) = (self.model.functions.alloc(function), self.model.functions.alloc(test));
        let mut recursion =
            Recursion { value, defined, parameter: parameter.clone(), result: result.clone(), limit: None };
        self.z.constants[index].recursion = Some(recursion.clone());
        let (argument, mut scope) = (self.z.variable("x", span), Scope::default());
        scope
            .values
            .insert(argument.name.clone(), (Val::new(self.model.exprs.local(local), parameter), Vec::new()));
        let (applied, mut eval) = (self.applied(&definition, &argument.term(), At(span)), Eval::new(&scope));
        let body = self.recursive_body(&applied, &result, &mut eval);
        let body =
            body.inspect_err(|_| self.z.constants.iter_mut().for_each(|each| each.recursion = None))?;
        let doubt = self.any_doubt(&eval.doubts);
        (self.model.functions[value].body, self.model.functions[defined].body) =
            (body, self.model.exprs.not(doubt));
        recursion.limit = eval.doubts.iter().find(|doubt| self.is_limit(doubt)).map(|doubt| doubt.error);
        self.z.constants[index].recursion = Some(recursion.clone());
        Ok(Some(recursion))
    }
}

//! Quantifiers and comprehensions. Their variables are solved for, as an operation's are.

use super::predicate::Truth;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder};
use crate::front::csp_z::z::tables::{Doubt, Eval, Scope, Solution, Val, add_doubts};
use crate::front::csp_z::z::term::{At, Binder, Op, Term, Variable};
use crate::ir::{Binary, Clause, ExprId, Fold, Unary};
use crate::source::Span;

fn draws(clauses: &[Clause]) -> bool {
    clauses.iter().any(|clause| matches!(clause, Clause::Draw { .. }))
}

impl Compiler<'_> {
    /// Whether the condition holds for some way to satisfy the clauses.
    pub fn some(&mut self, clauses: &[Clause], condition: ExprId) -> ExprId {
        self.quantify(Fold::Exists, clauses, condition)
    }

    pub fn every(&mut self, clauses: &[Clause], condition: ExprId) -> ExprId {
        self.quantify(Fold::Forall, clauses, condition)
    }

    fn quantify(&mut self, fold: Fold, clauses: &[Clause], mut body: ExprId) -> ExprId {
        let (all, mut clauses) = (fold == Fold::Forall, clauses);
        while let Some((&last, earlier)) = clauses.split_last() {
            body = match last {
                _ if self.model.exprs.as_bool(body) == Some(all) => return body,
                Clause::Draw { .. } => return self.model.exprs.fold(fold, clauses.to_vec(), body),
                Clause::Require { condition, .. } if all => self.model.exprs.implies(condition, body),
                Clause::Require { condition, .. } => self.model.exprs.and(condition, body),
                Clause::Let { .. } if self.model.exprs.as_literal(body).is_some() => body,
                Clause::Let { .. } => self.under_lets(&[last], body),
            };
            clauses = earlier;
        }
        body
    }

    /// Doubts inside some clauses, as they are seen from outside.
    fn lifted(&mut self, clauses: &[Clause], doubts: &[Doubt]) -> Vec<Doubt> {
        doubts.iter().map(|doubt| Doubt { when: self.some(clauses, doubt.when), ..*doubt }).collect()
    }

    pub fn exists(&mut self, variables: &[Variable], condition: &Term, scope: &Scope) -> Outcome<Truth> {
        let mut truths = Vec::new();
        for Solution { clauses, doubts, .. } in self.solutions(variables, condition, scope)? {
            let (always, doubt) = (self.model.exprs.bool(true), self.any_doubt(&doubts));
            let sure = self.model.exprs.not(doubt);
            let (holds, may) = (self.some(&clauses, sure), self.some(&clauses, always));
            truths.push(Truth { holds, may, doubts: self.lifted(&clauses, &doubts), exact: false });
        }
        Ok(self.connect(truths, false))
    }

    pub fn forall(
        &mut self,
        variables: &[Variable],
        condition: &Term,
        body: &Term,
        scope: &Scope,
    ) -> Outcome<Truth> {
        if let Some([premise, conclusion]) = body.operands(&Op::Implies) {
            return self.forall(
                variables,
                &At(condition.span).all([condition.clone(), premise.clone()]),
                conclusion,
                scope,
            );
        }
        let mut truths = Vec::new();
        for Solution { clauses, mut doubts, scope } in self.solutions(variables, condition, scope)? {
            let (truth, doubt) = (self.truth(body, &scope)?, self.any_doubt(&doubts));
            let may = self.model.exprs.or(doubt, truth.may);
            add_doubts(&mut doubts, truth.doubts);
            let (holds, may) = (self.every(&clauses, truth.holds), self.every(&clauses, may));
            truths.push(Truth { holds, may, doubts: self.lifted(&clauses, &doubts), exact: false });
        }
        Ok(self.connect(truths, true))
    }

    /// A comprehension, a lambda or a definite description.
    pub fn collect(
        &mut self,
        binder: Binder,
        variables: &[Variable],
        condition: &Term,
        body: &Term,
        span: Span,
        eval: &mut Eval,
    ) -> Outcome<Val> {
        let (mut headers, mut bodies) = (Vec::new(), Vec::new());
        for Solution { clauses, doubts, scope } in self.solutions(variables, condition, eval.scope)? {
            let mut inner = Eval { scope: &scope, doubts };
            bodies.push(self.val(body, &mut inner)?);
            add_doubts(&mut eval.doubts, self.lifted(&clauses, &inner.doubts));
            headers.push(clauses);
        }
        let (bodies, form) = self.alike(&bodies);
        if binder == Binder::Mu
            && let ([clauses], &[body]) = (&headers[..], &bodies[..])
            && !draws(clauses)
        {
            let always = self.model.exprs.bool(true);
            let defined = self.some(clauses, always);
            self.need(defined, "has no value", span, eval);
            return Ok(Val::new(self.under_lets(clauses, body), form));
        }
        let sets: Vec<ExprId> =
            headers.into_iter().zip(bodies).map(|(clauses, body)| self.set_of(clauses, body)).collect();
        let set = if sets.is_empty() {
            self.empty(&Form::Nothing).expr
        } else {
            self.combine(Binary::Union, &sets)
        };
        Ok(match binder {
            Binder::Mu => {
                let unique = self.has_size(Unary::Card, set, 1);
                self.need(unique, "does not have exactly one value", span, eval);
                Val::new(self.unary(Unary::Only, set), form)
            }
            Binder::Lambda => Val::new(set, Form::function(Holder::Pairs, form.field(0), form.field(1))),
            _ => Val::new(set, form.set()),
        })
    }
}

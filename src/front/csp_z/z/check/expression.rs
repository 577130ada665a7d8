//! The types of Z's predicates and expressions.

use super::schema::{is_renaming, logic};
use super::{Context, Named, type_error};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::csp::item::Head;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::latex::ast::{self, Bracket, Expr, Ident, Kind, SchemaText};
use crate::front::csp_z::types::{Sort, Ty};
use crate::front::csp_z::z::schema::Schema;
use crate::front::csp_z::z::term::{At, Binder, Name, Op, Term};
use crate::source::Span;

/// How many parts a type may have.
const MAX_TYPE: usize = 100_000;

impl<'a> Compiler<'a> {
    pub(super) fn predicate(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<Term> {
        let span = expr.span;
        match &expr.kind {
            Kind::Not(inner) => Ok(At(span).not(&self.predicate(inner, cx)?)),
            Kind::Logic(connective, parts) => Ok(Term::op(
                logic(*connective),
                self.each(parts, |this, part| this.predicate(part, cx))?,
                span,
            )),
            Kind::If(parts) => {
                Ok(Term::op(Op::If, self.each(&**parts, |this, part| this.predicate(part, cx))?, span))
            }
            Kind::Relation(op, operands) => self
                .operator_z(
                    op,
                    &operands.iter().map(|operand| &**operand).collect::<Vec<_>>(),
                    true,
                    span,
                    cx,
                )
                .map(|(term, _)| term),
            Kind::Bind(
                binder @ (ast::Binder::Forall | ast::Binder::Exists | ast::Binder::Unique | ast::Binder::Let),
                text,
                Some(body),
            ) => {
                let bound = self.bound(text, span, cx)?;
                let body = self.predicate(body, &bound.inside)?;
                Ok(self.quantified(*binder, &bound, body, span))
            }
            _ if self.is_schema(expr, cx)? => {
                let schema = self.schema(expr, cx)?;
                Ok(schema.predicate(span).substitute(&self.in_scope(&schema, "", span, cx)?))
            }
            _ => {
                let (term, ty) = self.expression(expr, cx)?;
                if self.types.unify(&ty, &Ty::bool()) {
                    return Ok(term);
                }
                Err(type_error(
                    format!("expected a predicate, found `{}`", self.types.show_z(&ty, &self.model)),
                    span,
                ))
            }
        }
    }

    pub(super) fn typed_z(&mut self, expr: &'a Expr, ty: &Ty, cx: &Context) -> Outcome<Term> {
        let (term, found) = self.expression(expr, cx)?;
        self.expect_z(&found, ty, expr.span).map(|()| term)
    }

    /// A set, and the type of its members.
    pub(super) fn set(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<(Term, Ty)> {
        let member = self.types.fresh();
        Ok((self.typed_z(expr, &member.clone().set(), cx)?, member))
    }

    /// A name, with its generic parameters if it is given any.
    pub(super) fn reference(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<Named> {
        let (name, actuals) = match &expr.kind {
            Kind::Bracketed(inner, items) => {
                (inner.ident(), Some(self.each(items, |this, item| this.set(item, cx))?))
            }
            _ => (expr.ident(), None),
        };
        let name = name.ok_or_else(|| type_error("only a name can take sets in brackets", expr.span))?;
        if let Some(named) = self.named(&name, actuals.clone(), cx)? {
            return Ok(named);
        }
        let (term, ty) = self.toolkit_value(&name).ok_or_else(|| self.unknown_z_name(&name, cx))?;
        if let (Some([(_, member)]), r"\emptyset") = (actuals.as_deref(), &*name.text) {
            self.expect_z(&ty, &member.clone().set(), expr.span)?;
        }
        Ok(Named::Value(term, ty))
    }

    pub(super) fn expression(&mut self, expr: &'a Expr, cx: &Context) -> Outcome<(Term, Ty)> {
        let span = expr.span;
        self.spend(span, 1)?;
        Ok(match &expr.kind {
            Kind::Number(value) => (Term::int(*value, span), Ty::int()),
            Kind::Bracketed(_, items) if is_renaming(items) => bindings(&self.schema(expr, cx)?, span),
            Kind::Name(_) | Kind::Bracketed(..) => match self.reference(expr, cx)? {
                Named::Value(_, ty) if self.types.outgrows(&ty, MAX_TYPE) => {
                    return Err(type_error("the type of this is too large", span));
                }
                Named::Value(term, ty) => (term, ty),
                Named::Schema(schema) => bindings(&schema, span),
            },
            Kind::Schema(_) | Kind::Decorate(..) | Kind::Pre(_) | Kind::Calculus(..) => {
                bindings(&self.schema(expr, cx)?, span)
            }
            Kind::Tuple(parts) => {
                let (terms, types): (Vec<_>, Vec<_>) =
                    self.each(parts, |this, part| this.expression(part, cx))?.into_iter().unzip();
                (Term::op(Op::Tuple, terms, span), Ty::of(Sort::Tuple, types))
            }
            Kind::Product(parts) => {
                let (terms, types): (Vec<_>, Vec<_>) =
                    self.each(parts, |this, part| this.set(part, cx))?.into_iter().unzip();
                (Term::op(Op::Product, terms, span), Ty::of(Sort::Tuple, types).set())
            }
            Kind::Display(Bracket::Set, items) if items.len() == 1 && self.is_schema(&items[0], cx)? => {
                bindings(&self.schema(&items[0], cx)?, span)
            }
            Kind::Display(bracket, items) => {
                let ty = self.types.fresh();
                let items = self.each(items, |this, item| this.typed_z(item, &ty, cx))?;
                match bracket {
                    Bracket::Set => (Term::op(Op::Set, items, span), ty.set()),
                    Bracket::Seq => (Term::op(Op::Seq, items, span), Ty::int().relation(ty)),
                    Bracket::Bag => (self.bag_of(&Term::op(Op::Seq, items, span)), ty.relation(Ty::int())),
                }
            }
            Kind::Binding(fields) => {
                let (mut schema, mut terms) = (Schema::default(), foldhash::HashMap::default());
                for (name, value) in fields {
                    let (term, ty) = self.expression(value, cx)?;
                    schema.components.insert(name.text.clone(), (ty, name.span));
                    terms.insert(name.text.clone(), term);
                }
                schema.binding(|name| terms[name].clone(), span)
            }
            Kind::Apply(function, argument) => self.application(function, argument, span, cx)?,
            Kind::Operator(op, operands) => {
                self.operator_z(op, &operands.iter().collect::<Vec<_>>(), false, span, cx)?
            }
            Kind::If(parts) => {
                let (condition, (then, ty)) =
                    (self.predicate(&parts[0], cx)?, self.expression(&parts[1], cx)?);
                (Term::op(Op::If, [condition, then, self.typed_z(&parts[2], &ty, cx)?], span), ty)
            }
            Kind::Select(whole, field) => self.selection(whole, field, span, cx)?,
            Kind::Theta(operand) => self.theta(operand, span, cx)?,
            Kind::Bind(
                binder @ (ast::Binder::Set | ast::Binder::Lambda | ast::Binder::Mu | ast::Binder::Let),
                text,
                body,
            ) => self.comprehension(*binder, text, body.as_deref(), span, cx)?,
            Kind::Not(_) | Kind::Logic(..) | Kind::Bind(..) if self.is_schema(expr, cx)? => {
                bindings(&self.schema(expr, cx)?, span)
            }
            Kind::Relation(..) | Kind::Not(_) | Kind::Logic(..) | Kind::Bind(..) => {
                (self.predicate(expr, cx)?, Ty::bool())
            }
        })
    }

    fn comprehension(
        &mut self,
        binder: ast::Binder,
        text: &'a SchemaText,
        body: Option<&'a Expr>,
        span: Span,
        cx: &Context,
    ) -> Outcome<(Term, Ty)> {
        let bound = self.bound(text, span, cx)?;
        let (tuple, tuple_ty) = bound.tuple.clone();
        let (body, ty) = body.map_or(Ok(bound.tuple.clone()), |body| self.expression(body, &bound.inside))?;
        Ok(match binder {
            ast::Binder::Set => (bound.close(Binder::Set, body, span), ty.set()),
            ast::Binder::Lambda => (
                bound.close(Binder::Lambda, At(span).op(Op::Tuple, [&tuple, &body]), span),
                tuple_ty.relation(ty),
            ),
            _ => (bound.close(Binder::Mu, body, span), ty),
        })
    }

    fn selection(&mut self, whole: &'a Expr, field: &Ident, span: Span, cx: &Context) -> Outcome<(Term, Ty)> {
        let (term, ty) = self.expression(whole, cx)?;
        let missing = type_error(
            format!("`{}` has no component `{}`", self.types.show_z(&ty, &self.model), field.text),
            field.span,
        );
        let (index, types) = match self.types.head(&ty) {
            Ty::Is(Sort::Binding(names), types) => (
                names
                    .iter()
                    .position(|name| *name == field.text)
                    .ok_or_else(|| missing.suggest(&field.text, names.iter()))?,
                types,
            ),
            Ty::Is(Sort::Tuple, types) => (
                field
                    .text
                    .parse::<usize>()
                    .ok()
                    .filter(|at| (1..=types.len()).contains(at))
                    .ok_or(missing)?
                    - 1,
                types,
            ),
            _ => return Err(missing),
        };
        Ok((At(span).op(Op::Field { index, of: types.len() }, [&term]), types[index].clone()))
    }

    fn application(
        &mut self,
        function: &'a Expr,
        argument: &'a Expr,
        span: Span,
        cx: &Context,
    ) -> Outcome<(Term, Ty)> {
        if let Some(name) = function.ident().filter(|name| cx.find(&name.text).is_none()) {
            if !self.is_known(&name.text, cx) && self.is_toolkit_function(&name.text) {
                return self.operator_z(&name, &[argument], false, span, cx);
            }
            if let Some(closure) = self.foreign_function(&name.text, cx.place) {
                let argument = self.expression(argument, cx)?;
                return self.foreign_call(closure, argument, span);
            }
        }
        let ((term, ty), from, to) = (self.expression(function, cx)?, self.types.fresh(), self.types.fresh());
        if !self.types.unify(&ty, &from.clone().relation(to.clone())) {
            let error = type_error(
                format!("expected a function, found `{}`", self.types.show_z(&ty, &self.model)),
                function.span,
            );
            let lines = self
                .sources
                .snippet(Span { start: function.span.end, end: argument.span.start, ..span })
                .contains('\n');
            return Err(if lines {
                error.hint("if the next line is a new phrase, end this one with `\\\\`")
            } else {
                error
            });
        }
        let argument = self.typed_z(argument, &from, cx)?;
        let constructor =
            function.ident().filter(|name| cx.find(&name.text).is_none() && term.as_name().is_none());
        let op = match constructor.and_then(|name| self.head_named(&name.text, cx.place)) {
            Some(Head::Constructor(tag)) => At(span).op(Op::Construct(tag), [&argument]),
            _ => At(span).op(Op::Apply, [&term, &argument]),
        };
        Ok((op, to))
    }
}

/// A schema as the set of its bindings.
fn bindings(schema: &Schema, span: Span) -> (Term, Ty) {
    let (binding, ty) = schema.binding(|name| Term::name(Name::of(name), span), span);
    (Term::bind(Binder::Set, schema.variables(), schema.predicate(span), binding, span), ty.set())
}

//! Changes how a value is held.

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::form::{Form, Holder};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::z::tables::Val;
use crate::ir::{Binary, Clause, Expr, ExprId, Fold, Shape, Unary};
use crate::source::Span;

impl Compiler<'_> {
    pub fn draw_z(&mut self, name: &str, from: ExprId, form: &Form, clauses: &mut Vec<Clause>) -> Val {
        let local = self.model.local(name, Span::NONE, form.export());
        clauses.push(Clause::Draw { local, from });
        Val::new(self.model.exprs.local(local), form.clone())
    }

    /// A collection as a set, which is of pairs if it is a sequence or a function.
    pub fn as_set(&mut self, value: &Val) -> Val {
        let expr = match (&value.form, self.model.exprs[value.expr].clone()) {
            (Form::Seq(..) | Form::Function(Holder::Map, ..), _) if value.form.is_empty() => {
                self.model.exprs.build(Shape::Set, [])
            }
            (Form::Function(Holder::Map, ..), Expr::Build(Shape::Map, pairs)) if pairs.len() == 1 => {
                self.model.exprs.build(Shape::Set, pairs)
            }
            (Form::Seq(..), _) => self.tool(Tool::Graph, &[value.expr]),
            (Form::Function(Holder::Map, ..), _) => {
                let mut clauses = Vec::new();
                let (key, result) = self.draw_entry(value, &mut clauses);
                let pair = self.record(&[key.expr, result.expr]);
                self.model.exprs.fold(Fold::Set, clauses, pair)
            }
            _ => value.expr,
        };
        Val::new(expr, if value.form.is_empty() { Form::Nothing.set() } else { value.form.element().set() })
    }

    /// A key of a map, and its value.
    pub fn draw_entry(&mut self, map: &Val, clauses: &mut Vec<Clause>) -> (Val, Val) {
        let (keys, pair) = (self.unary(Unary::Keys, map.expr), map.form.element());
        let key = self.draw_z("k", keys, &pair.field(0), clauses);
        let value = Val::new(self.binary(Binary::Get, map.expr, key.expr), pair.field(1));
        (key, value)
    }

    /// The value held as `to` is, and what must be true for that. The bounds of `to` play no part.
    pub fn convert(&mut self, value: &Val, to: &Form) -> (ExprId, Val) {
        let always = self.model.exprs.bool(true);
        match (&value.form, to) {
            (Form::Nothing, _) => (always, Val::new(value.expr, to.clone())),
            (from, _)
                if *to == Form::Nothing || from.parts().is_empty() || from.widened() == to.widened() =>
            {
                (always, value.clone())
            }
            (Form::Tuple(fields), _) => {
                let (mut conditions, mut parts, mut changed) = (Vec::new(), Vec::new(), false);
                for (index, form) in fields.iter().enumerate() {
                    let part = Val::new(self.field(value.expr, index, fields.len()), form.clone());
                    let (condition, converted) = self.convert(&part, &to.field(index));
                    changed |= converted.expr != part.expr;
                    conditions.push(condition);
                    parts.push(converted);
                }
                let tuple = self.tuple(parts);
                (
                    self.model.exprs.all(conditions),
                    if changed { tuple } else { Val { expr: value.expr, ..tuple } },
                )
            }
            (from, _) if from.is_empty() => (always, self.empty(to)),
            (Form::Seq(element, longest), Form::Seq(wanted, _)) => {
                let (condition, expr, element) = self.convert_each(value.expr, element, wanted, Fold::Seq);
                (condition, Val::new(expr, element.seq(*longest)))
            }
            (Form::Function(Holder::Map, ..), Form::Function(Holder::Map, ..))
                if self.is_held_as(&value.form.element(), &to.element()) =>
            {
                (always, value.clone())
            }
            _ => self.convert_pairs(value, to),
        }
    }

    fn is_held_as(&mut self, form: &Form, to: &Form) -> bool {
        let local = self.model.local("x", Span::NONE, form.export());
        let probe = Val::new(self.model.exprs.local(local), form.clone());
        let (condition, converted) = self.convert(&probe, to);
        converted.expr == probe.expr && self.model.exprs.as_bool(condition) == Some(true)
    }

    fn convert_pairs(&mut self, value: &Val, to: &Form) -> (ExprId, Val) {
        let set = self.as_set(value);
        let (each, expr, element) =
            self.convert_each(set.expr, &set.form.element(), &to.element(), Fold::Set);
        let (key, result) = (element.field(0), element.field(1));
        let (whole, converted) = match to {
            Form::Seq(..) => {
                let longest = u32::try_from(key.range().high.max(0)).ok();
                (
                    self.tool(Tool::IsSeq, &[expr]),
                    Val::new(self.tool(Tool::Squash, &[expr]), result.seq(longest)),
                )
            }
            Form::Function(holder, ..) => {
                let whole = if value.form.is_function() {
                    self.model.exprs.bool(true)
                } else {
                    self.tool(Tool::IsFunction, &[expr])
                };
                let held = match (holder, self.model.exprs[expr].clone()) {
                    (Holder::Pairs, _) => expr,
                    (Holder::Map, Expr::Build(Shape::Set, pairs)) => {
                        self.model.exprs.build(Shape::Map, pairs)
                    }
                    (Holder::Map, Expr::Fold { clauses, body, .. }) => {
                        self.model.exprs.fold(Fold::Map, clauses, body)
                    }
                    (Holder::Map, _) => {
                        let mut clauses = Vec::new();
                        let pair = self.draw_z("p", expr, &element, &mut clauses);
                        self.model.exprs.fold(Fold::Map, clauses, pair.expr)
                    }
                };
                (whole, Val::new(held, Form::function(*holder, key, result)))
            }
            _ => (self.model.exprs.bool(true), Val::new(expr, element.set())),
        };
        (self.model.exprs.and(each, whole), converted)
    }

    fn convert_each(
        &mut self,
        collection: ExprId,
        element: &Form,
        to: &Form,
        fold: Fold,
    ) -> (ExprId, ExprId, Form) {
        let mut clauses = Vec::new();
        let member = self.draw_z("x", collection, element, &mut clauses);
        let (condition, converted) = self.convert(&member, to);
        let expr = if converted.expr == member.expr {
            collection
        } else {
            self.model.exprs.fold(fold, clauses.clone(), converted.expr)
        };
        (self.every(&clauses, condition), expr, converted.form)
    }

    /// An empty collection, held as `like` is.
    pub fn empty(&mut self, like: &Form) -> Val {
        let (shape, form) = match like {
            Form::Seq(..) => (Shape::Seq, Form::Nothing.seq(Some(0))),
            Form::Function(holder, ..) => {
                (if *holder == Holder::Map { Shape::Map } else { Shape::Set }, like.map(|_, _| Form::Nothing))
            }
            _ => (Shape::Set, Form::Nothing.set()),
        };
        Val::new(self.model.exprs.build(shape, []), form)
    }

    pub fn tuple(&mut self, parts: Vec<Val>) -> Val {
        let (exprs, forms): (Vec<_>, Vec<_>) = parts.into_iter().map(|part| (part.expr, part.form)).unzip();
        Val::new(self.record(&exprs), Form::record(forms))
    }

    /// The values, all held in one way, and a form that has them all.
    pub fn alike(&mut self, values: &[Val]) -> (Vec<ExprId>, Form) {
        let form = values.iter().fold(Form::Nothing, |form, value| form.join(&value.form));
        (values.iter().map(|value| self.convert(value, &form).1.expr).collect(), form)
    }

    /// An element and a set, with the element held as the set's members are.
    pub fn alike_members(&mut self, element: &Val, set: &Val) -> (Val, Val) {
        let set = self.as_set(set);
        let form = element.form.join(&set.form.element());
        (self.convert(element, &form).1, self.convert(&set, &form.set()).1)
    }
}

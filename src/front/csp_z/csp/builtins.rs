//! The built-in functions of CSP_M.

use super::calls::wrong_arity;
use super::dots::Completion;
use super::item::{Builtin, Env, Item, Typed};
use super::value::{process_as_value, unsupported};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder};
use crate::front::csp_z::script::ast::{Expr, Kind};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{self, Binary, ErrorId, ExprId, Fold, Shape, Type, Unary};
use crate::source::Span;

impl<'a> Compiler<'a> {
    pub fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &'a [Expr],
        span: Span,
        env: &Env<'a>,
    ) -> Outcome<Item<'a>> {
        let (name, arity) = builtin.signature();
        if builtin.is_process() {
            return Err(process_as_value(span));
        }
        if arguments.len() != arity {
            return Err(wrong_arity(name, arity, arguments.len(), span));
        }
        if let (Builtin::Error, [message]) = (builtin, arguments) {
            let (never, error) = (self.model.exprs.bool(false), self.raised(message, span));
            let empty = self.model.exprs.build(Shape::Seq, []);
            let anything = self.unary(Unary::Head, empty);
            return Ok(Item::Value(Typed {
                expr: self.model.exprs.checked(never, error, anything),
                ty: self.types.fresh(),
            }));
        }
        let items = arguments.iter().map(|argument| self.item(argument, env)).collect::<Outcome<Vec<_>>>()?;
        if let Some(item) = self.on_items(builtin, &items, span)? {
            return Ok(item);
        }
        let (parameters, ty) = self.builtin_type(builtin);
        let mut values = Vec::new();
        for ((item, argument), parameter) in items.into_iter().zip(arguments).zip(parameters) {
            let value = self.as_value(item, argument.span)?;
            self.expect(&value.ty, &parameter, argument.span)?;
            values.push(value.expr);
        }
        Ok(Item::Value(Typed { expr: self.on_values(builtin, &values, span), ty }))
    }

    pub fn raised(&mut self, message: &Expr, span: Span) -> ErrorId {
        match &message.kind {
            Kind::Text(text) => self.fault(text[1..text.len() - 1].replace("\\\"", "\""), span),
            _ => self.fault(format!("`{}` is reached", self.quote(span)), span),
        }
    }

    /// The built-ins that take or give more than plain values.
    fn on_items(&mut self, builtin: Builtin, items: &[Item<'a>], span: Span) -> Outcome<Option<Item<'a>>> {
        Ok(Some(match (builtin, items) {
            (Builtin::Int, _) => Item::Unbounded(Form::INT),
            (Builtin::Sets, [Item::Unbounded(form)]) => Item::Unbounded(form.clone().set()),
            (Builtin::Seqs, [set]) => Item::Unbounded(self.whole_form(set, span)?.seq(None)),
            (Builtin::Maps, [keys, values]) => {
                let form =
                    Form::function(Holder::Map, self.whole_form(keys, span)?, self.whole_form(values, span)?);
                self.all_of(form)
            }
            (Builtin::Member, [element, Item::Unbounded(form)]) => {
                let (element, ty) = (self.as_value(element.clone(), span)?, form.ty(&mut self.types));
                self.expect(&element.ty, &ty, span)?;
                let expr = match form {
                    Form::Int(range) if range.has_low() => {
                        let low = self.model.exprs.int(range.low);
                        self.binary(Binary::AtMost, low, element.expr)
                    }
                    _ if Form::of_export(&form.export()) != *form => {
                        return Err(unsupported("a test on this infinite set is", span));
                    }
                    _ => {
                        let set = self.values(form);
                        self.binary(Binary::Member, element.expr, set)
                    }
                };
                Item::Value(Typed { expr, ty: Ty::bool() })
            }
            (Builtin::Productions, [start]) => Item::Value(self.productions(start.clone(), span)?),
            (Builtin::Extensions, [start]) => {
                let Completion { clauses, supplied, .. } = self.completion(start.clone(), span)?;
                if supplied.is_empty() {
                    return Err(unsupported("the extensions of a whole value are", span));
                }
                let Typed { expr, ty } = self.joined(Sort::Dotted, &supplied);
                Item::Value(Typed { expr: self.set_of(clauses, expr), ty: ty.set() })
            }
            _ => return Ok(None),
        }))
    }

    /// The types of its parameters, and of its result.
    fn builtin_type(&mut self, builtin: Builtin) -> (Vec<Ty>, Ty) {
        use Builtin::*;
        let (key, value) = (self.types.fresh(), self.types.fresh());
        let (set, seq) = (key.clone().set(), key.clone().seq());
        let (map, list) =
            (Ty::of(Sort::Map, [key.clone(), value.clone()]), key.clone().pair(value.clone()).seq());
        match builtin {
            Bool => (vec![], Ty::bool().set()),
            Events => (vec![], Ty::event().set()),
            Union | Inter | Diff => (vec![set.clone(), set.clone()], set),
            UnionAll | InterAll => (vec![set.clone().set()], set),
            Member => (vec![key, set], Ty::bool()),
            Card => (vec![set], Ty::int()),
            Empty => (vec![set], Ty::bool()),
            ToSet => (vec![seq], set),
            ToSeq => (vec![set], seq),
            Sets => (vec![set.clone()], set.set()),
            Length => (vec![seq], Ty::int()),
            Null => (vec![seq], Ty::bool()),
            Head => (vec![seq], key),
            Tail => (vec![seq.clone()], seq),
            Concat => (vec![seq.clone().seq()], seq),
            Elem => (vec![key, seq], Ty::bool()),
            EmptyMap => (vec![], map),
            MapFromList => (vec![list], map),
            MapToList => (vec![map], list),
            MapLookup => (vec![map, key], value),
            MapMember => (vec![map, key], Ty::bool()),
            MapUpdate => (vec![map.clone(), key, value], map),
            MapUpdateMultiple => (vec![map.clone(), list], map),
            MapDelete => (vec![map.clone(), key], map),
            _ => (vec![], Ty::bool()),
        }
    }

    fn on_values(&mut self, builtin: Builtin, values: &[ExprId], span: Span) -> ExprId {
        match (builtin, values) {
            (Builtin::Bool, _) => self.values(&Form::Bool),
            (Builtin::Events, _) => self.model.exprs.add(ir::Expr::Values(Type::Event)),
            (Builtin::EmptyMap, _) => self.model.exprs.build(Shape::Map, []),
            (Builtin::Union, &[left, right]) => self.binary(Binary::Union, left, right),
            (Builtin::Inter, &[left, right]) => self.binary(Binary::Intersection, left, right),
            (Builtin::Diff, &[left, right]) => self.binary(Binary::Difference, left, right),
            (Builtin::Member, &[element, set]) => self.binary(Binary::Member, element, set),
            (Builtin::UnionAll, &[sets]) => self.unary(Unary::Flatten, sets),
            (Builtin::Card, &[set]) => self.unary(Unary::Card, set),
            (Builtin::Empty, &[set]) => self.has_size(Unary::Card, set, 0),
            (Builtin::ToSet, &[seq]) => self.unary(Unary::Elements, seq),
            (Builtin::ToSeq, &[set]) => self.unary(Unary::Sorted, set),
            (Builtin::Sets, &[set]) => self.unary(Unary::Subsets, set),
            (Builtin::Length, &[seq]) => self.unary(Unary::Length, seq),
            (Builtin::Null, &[seq]) => self.has_size(Unary::Length, seq, 0),
            (Builtin::Concat, &[seqs]) => self.tool(Tool::Join, &[seqs]),
            (Builtin::InterAll, &[sets]) => {
                let (defined, value) =
                    (self.is_not_empty(Unary::Card, sets), self.tool(Tool::Intersect, &[sets]));
                self.partial(defined, value, "is the intersection of no sets", span)
            }
            (Builtin::Head | Builtin::Tail, &[seq]) => {
                let defined = self.is_not_empty(Unary::Length, seq);
                let value = self.unary(if builtin == Builtin::Head { Unary::Head } else { Unary::Tail }, seq);
                self.partial(defined, value, "is taken of an empty sequence", span)
            }
            (Builtin::Elem, &[element, seq]) => {
                let elements = self.unary(Unary::Elements, seq);
                self.binary(Binary::Member, element, elements)
            }
            (Builtin::MapFromList, &[list]) => self.map_of(list),
            (Builtin::MapToList, &[map]) => {
                let (keys, ty, mut clauses) = (self.unary(Unary::Keys, map), self.types.fresh(), Vec::new());
                let keys = self.unary(Unary::Sorted, keys);
                let key = self.draw("k", span, keys, &ty, &mut clauses).expr;
                let value = self.binary(Binary::Get, map, key);
                let entry = self.record(&[key, value]);
                self.model.exprs.fold(Fold::Seq, clauses, entry)
            }
            (Builtin::MapMember, &[map, key]) => {
                let keys = self.unary(Unary::Keys, map);
                self.binary(Binary::Member, key, keys)
            }
            (Builtin::MapLookup, &[map, key]) => {
                let (defined, value) =
                    (self.on_values(Builtin::MapMember, values, span), self.binary(Binary::Get, map, key));
                self.partial(defined, value, "looks up a key that the map does not have", span)
            }
            (Builtin::MapUpdate, &[map, key, value]) => {
                let entry = self.record(&[key, value]);
                let change = self.model.exprs.build(Shape::Map, [entry]);
                self.binary(Binary::Override, map, change)
            }
            (Builtin::MapUpdateMultiple, &[map, list]) => {
                let changes = self.map_of(list);
                self.binary(Binary::Override, map, changes)
            }
            (Builtin::MapDelete, &[map, key]) => self.binary(Binary::Remove, map, key),
            _ => self.model.exprs.bool(builtin == Builtin::True),
        }
    }

    fn map_of(&mut self, list: ExprId) -> ExprId {
        match self.model.exprs[list].clone() {
            ir::Expr::Build(Shape::Seq, entries) => self.model.exprs.build(Shape::Map, entries),
            _ => self.tool(Tool::MapOfList, &[list]),
        }
    }

    fn partial(&mut self, defined: ExprId, value: ExprId, problem: &str, span: Span) -> ExprId {
        let error = self.fault(format!("`{}` {problem}", self.quote(span)), span);
        self.model.exprs.checked(defined, error, value)
    }
}

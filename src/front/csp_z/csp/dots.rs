//! The dot, which gives a channel or a constructor its fields one at a time.

use std::rc::Rc;

use super::item::{Env, Head, Item, Part, Typed};
use super::value::unsupported;
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::{Extent, Field};
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::script::ast::{Chain, Expr, Links};
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{self, Binary, Clause, ErrorSite, ExprId, Fold, Shape, Tag, Type, Unary, Value};
use crate::source::Span;

/// Something that lacks fields, with every way to supply them.
pub struct Completion {
    pub clauses: Vec<Clause>,
    pub supplied: Vec<Typed>,
    pub whole: Typed,
}

impl<'a> Compiler<'a> {
    pub fn head_fields(&mut self, head: Head) -> Outcome<Rc<[Field]>> {
        match head {
            Head::Channel(channel) => self.channel_fields(channel),
            Head::Constructor(tag) => Ok(self.members(tag.enumeration)?.fields[tag.index as usize].clone()),
        }
    }

    pub fn head_item(&mut self, head: Head, span: Span) -> Outcome<Item<'a>> {
        let mut parts = Vec::new();
        self.push(&mut parts, Part::Head(head), span)?;
        Ok(finished(parts))
    }

    pub fn dotted(&mut self, expr: &'a Expr, env: &Env<'a>) -> Outcome<Item<'a>> {
        let mut parts = Vec::new();
        self.extend_with(&mut parts, expr, env)?;
        Ok(finished(parts))
    }

    pub fn extend_with(&mut self, parts: &mut Vec<Part>, expr: &'a Expr, env: &Env<'a>) -> Outcome<()> {
        expr.operands(Chain::Dot).into_iter().try_for_each(|operand| {
            let item = self.item(operand, env)?;
            self.extend(parts, item, operand.span)
        })
    }

    pub fn extend(&mut self, parts: &mut Vec<Part>, item: Item<'a>, span: Span) -> Outcome<()> {
        if let Item::Dotted(more) = item {
            return more.into_iter().try_for_each(|part| self.push(parts, part, span));
        }
        let value = self.as_value(item, span)?;
        self.copies.guessed |= parts.is_empty() && self.types.is_unknown(&value.ty);
        self.split(value).into_iter().try_for_each(|value| {
            let partial = self.types.parts(&value.ty, &Sort::Partial).is_some();
            self.push(parts, if partial { Part::Partial(value) } else { Part::Value(value) }, span)
        })
    }

    /// The values that are joined by dots in this one.
    pub fn split(&mut self, value: Typed) -> Vec<Typed> {
        let Some(types) = self.types.parts(&value.ty, &Sort::Dotted) else { return vec![value] };
        let part = |(index, ty): (usize, &Ty)| Typed {
            expr: self.field(value.expr, index, types.len()),
            ty: ty.clone(),
        };
        types.iter().enumerate().map(part).collect()
    }

    /// Where the innermost head that still lacks fields is, and all its fields.
    fn open_head(&mut self, parts: &[Part]) -> Outcome<Option<(usize, Rc<[Field]>)>> {
        for (at, part) in parts.iter().enumerate().rev() {
            match part {
                Part::Value(_) => {}
                Part::Head(head) => return Ok(Some((at, self.head_fields(*head)?))),
                Part::Partial(map) => return Ok(Some((at, self.partial_fields(map)))),
            }
        }
        Ok(None)
    }

    fn partial_fields(&mut self, map: &Typed) -> Rc<[Field]> {
        let types = self.types.parts(&map.ty, &Sort::Partial).unwrap_or_default();
        let types = types.split_last().map_or(&[][..], |(_, missing)| missing);
        let keys = self.unary(Unary::Keys, map.expr);
        self.columns(keys, types).into()
    }

    /// The sets of each part of the dotted values in a set.
    pub fn columns(&mut self, set: ExprId, types: &[Ty]) -> Vec<Field> {
        let column = |(index, ty): (usize, &Ty)| {
            let mut clauses = Vec::new();
            let row = self.draw("x", Span::NONE, set, &Ty::of(Sort::Dotted, types.to_vec()), &mut clauses);
            let part = self.field(row.expr, index, types.len());
            Field {
                ty: ty.clone(),
                set: self.model.exprs.fold(Fold::Set, clauses, part),
                extent: Extent::Finite,
            }
        };
        match types {
            [only] => vec![Field { ty: only.clone(), set, extent: Extent::Finite }],
            _ => types.iter().enumerate().map(column).collect(),
        }
    }

    /// The field that the next value would fill.
    pub fn wanted(&mut self, parts: &[Part]) -> Outcome<Option<Field>> {
        Ok(self.open_head(parts)?.and_then(|(at, fields)| fields.get(parts.len() - at - 1).cloned()))
    }

    pub fn push(&mut self, parts: &mut Vec<Part>, part: Part, span: Span) -> Outcome<()> {
        if let (Part::Value(value), Some(field)) = (&part, self.wanted(parts)?) {
            self.expect(&value.ty, &field.ty, span)?;
        }
        parts.push(part);
        let Some((at, _)) =
            self.open_head(parts)?.filter(|(at, fields)| at + fields.len() + 1 == parts.len())
        else {
            return Ok(());
        };
        let values: Vec<ExprId> =
            values_of(&parts.split_off(at + 1)).iter().map(|value| value.expr).collect();
        let whole = match parts.pop() {
            Some(Part::Head(Head::Channel(channel))) => {
                Typed { expr: self.model.exprs.build(Shape::Event(channel), values), ty: Ty::event() }
            }
            Some(Part::Head(Head::Constructor(tag))) => self.construct(tag, values, span)?,
            Some(Part::Partial(map) | Part::Value(map)) => {
                let (key, keys) = (self.record(&values), self.unary(Unary::Keys, map.expr));
                let (known, whole) =
                    (self.binary(Binary::Member, key, keys), self.binary(Binary::Get, map.expr, key));
                let error =
                    self.fault(format!("`{}` is outside the set of its field", self.quote(span)), span);
                let ty = self.types.parts(&map.ty, &Sort::Partial).and_then(|types| types.last().cloned());
                Typed { expr: self.model.exprs.checked(known, error, whole), ty: ty.unwrap_or(map.ty) }
            }
            None => return Ok(()),
        };
        self.push(parts, Part::Value(whole), span)
    }

    fn construct(&mut self, tag: Tag, mut values: Vec<ExprId>, span: Span) -> Outcome<Typed> {
        for (value, field) in values.iter_mut().zip(&*self.head_fields(Head::Constructor(tag))?) {
            let message = || format!("a field of `{}` is outside its set", self.model.variant(tag).name);
            let site = match &field.extent {
                Extent::Cut(limit) => ErrorSite { span, ..limit.clone() },
                _ => ErrorSite::fault(message(), span),
            };
            *value = self.kept_within(*value, field.set, site);
        }
        Ok(Typed {
            expr: self.model.exprs.build(Shape::Variant(tag), values),
            ty: Ty::enumeration(tag.enumeration),
        })
    }

    /// The value, or the error if it is outside a closed set.
    pub fn kept_within(&mut self, value: ExprId, set: ExprId, error: ErrorSite) -> ExprId {
        let member = self.binary(Binary::Member, value, set);
        let certain = match (&self.model.exprs[value], &self.model.exprs[set]) {
            (_, ir::Expr::Values(Type::Bool | Type::Enum(_))) => true,
            (ir::Expr::Local(local), _) => self.copies.sources.get(local) == Some(&set),
            (ir::Expr::Literal(_), _) => self.evaluate(member, error.span) == Ok(Value::Bool(true)),
            _ => false,
        };
        if certain {
            return value;
        }
        let error = self.error(error);
        self.model.exprs.checked(member, error, value)
    }

    /// Draws a value for the field freely.
    pub fn open(&mut self, field: &Field) -> ExprId {
        if let Extent::Window(window) = field.extent {
            self.windows[window].opened = true;
        }
        field.set
    }

    pub fn complete(&mut self, mut parts: Vec<Part>, span: Span) -> Outcome<Completion> {
        let (mut clauses, mut supplied) = (Vec::new(), Vec::new());
        while let Some(field) = self.wanted(&parts)? {
            let from = self.open(&field);
            let value = self.draw("x", span, from, &field.ty, &mut clauses);
            supplied.push(value.clone());
            self.push(&mut parts, Part::Value(value), span)?;
        }
        let whole = self.joined(Sort::Dotted, &values_of(&parts));
        self.keep_fitting(whole.expr, &mut clauses)?;
        Ok(Completion { clauses, supplied, whole })
    }

    /// In `c.A?x`, the field of `c` may hold only some values of `A`. Requires the draws to fit it, and
    /// tells whether the value has a field that is drawn.
    pub fn keep_fitting(&mut self, value: ExprId, clauses: &mut Vec<Clause>) -> Outcome<bool> {
        let (head, parts) = match self.model.exprs[value].clone() {
            ir::Expr::Checked { value, .. } => return self.keep_fitting(value, clauses),
            ir::Expr::Build(Shape::Event(channel), parts) => (Head::Channel(channel), parts),
            ir::Expr::Build(Shape::Variant(tag), parts) => (Head::Constructor(tag), parts),
            _ => return Ok(false),
        };
        let mut drawn = false;
        for (mut part, field) in parts.into_iter().zip(&*self.head_fields(head)?) {
            if let ir::Expr::Checked { value, .. } = self.model.exprs[part] {
                part = value;
            }
            let nested = self.keep_fitting(part, clauses)?;
            if nested && !matches!(self.model.exprs[field.set], ir::Expr::Values(_)) {
                clauses.push(Clause::require(self.binary(Binary::Member, part, field.set)));
            }
            let local = if let ir::Expr::Local(local) = self.model.exprs[part] { Some(local) } else { None };
            drawn |= nested
                || local.is_some_and(|local| clauses.contains(&Clause::Draw { local, from: field.set }));
        }
        Ok(drawn)
    }

    pub fn completion(&mut self, item: Item<'a>, span: Span) -> Outcome<Completion> {
        let mut parts = Vec::new();
        self.extend(&mut parts, item, span)?;
        self.complete(parts, span)
    }

    pub fn dotted_value(&mut self, parts: Vec<Part>, span: Span) -> Outcome<Typed> {
        let starts_open = !matches!(parts.first(), Some(Part::Value(_)));
        let Completion { clauses, supplied, whole } = self.complete(parts, span)?;
        if supplied.is_empty() {
            return Ok(whole);
        }
        if !starts_open {
            return Err(unsupported("a value followed by a constructor that lacks fields is", span));
        }
        let key = self.joined(Sort::Dotted, &supplied).expr;
        let entry = self.record(&[key, whole.expr]);
        let types = supplied.into_iter().chain([whole]).map(|value| value.ty);
        Ok(Typed { expr: self.model.exprs.fold(Fold::Map, clauses, entry), ty: Ty::of(Sort::Partial, types) })
    }

    /// `{| item |}`
    pub fn productions(&mut self, item: Item<'a>, span: Span) -> Outcome<Typed> {
        if let Item::Dotted(parts) = &item
            && let [Part::Head(Head::Channel(channel)), rest @ ..] = &parts[..]
            && values_of(rest).len() == rest.len()
        {
            let prefix = values_of(rest).iter().map(|value| value.expr).collect();
            return Ok(Typed {
                expr: self.model.exprs.add(ir::Expr::Events(*channel, prefix)),
                ty: Ty::event().set(),
            });
        }
        let Completion { clauses, whole, .. } = self.completion(item, span)?;
        Ok(Typed { expr: self.set_of(clauses, whole.expr), ty: whole.ty.set() })
    }

    pub fn set_of(&mut self, clauses: Vec<Clause>, member: ExprId) -> ExprId {
        if clauses.is_empty() {
            self.model.exprs.build(Shape::Set, [member])
        } else {
            self.model.exprs.fold(Fold::Set, clauses, member)
        }
    }

    /// The pairs of events that a renaming or a linked parallel stands for.
    pub fn links(&mut self, links: &'a Links, env: &Env<'a>) -> Outcome<ExprId> {
        let (outer, env) = self.statements(&links.statements, Sort::Set, env)?;
        let (mut sets, mut plain) = (Vec::new(), Vec::new());
        for (left, right) in &links.pairs {
            let start = self.item(left, &env)?;
            let Completion { clauses, supplied, whole } = self.completion(start, left.span)?;
            self.expect(&whole.ty, &Ty::event(), left.span)?;
            let mut parts = Vec::new();
            self.extend_with(&mut parts, right, &env)?;
            supplied
                .into_iter()
                .try_for_each(|value| self.push(&mut parts, Part::Value(value), right.span))?;
            let other = self
                .event(parts, right.span)
                .map_err(|error| error.label(left.span, "it takes the fields that this lacks"))?;
            let pair = self.record(&[whole.expr, other]);
            match [outer.clone(), clauses].concat() {
                clauses if clauses.is_empty() => plain.push(pair),
                clauses => sets.push(self.model.exprs.fold(Fold::Set, clauses, pair)),
            }
        }
        if !plain.is_empty() {
            sets.push(self.model.exprs.build(Shape::Set, plain));
        }
        Ok(self.combine(Binary::Union, &sets))
    }

    /// The parts as one whole event.
    pub fn event(&mut self, parts: Vec<Part>, span: Span) -> Outcome<ExprId> {
        let misfit = |problem: &str| {
            Diagnostic::error(codes::ARITY, format!("this event has too {problem} fields"))
                .label(span, "here")
        };
        if let Some(field) = self.wanted(&parts)? {
            return Err(misfit("few")
                .hint(format!("the next field is of type `{}`", self.types.show(&field.ty, &self.model))));
        }
        let values = values_of(&parts);
        let first = values.first().ok_or_else(|| misfit("few"))?;
        self.expect(&first.ty, &Ty::event(), span)?;
        if values.len() > 1 { Err(misfit("many")) } else { Ok(first.expr) }
    }
}

fn values_of(parts: &[Part]) -> Vec<Typed> {
    parts
        .iter()
        .filter_map(|part| if let Part::Value(value) = part { Some(value.clone()) } else { None })
        .collect()
}

pub fn finished<'a>(parts: Vec<Part>) -> Item<'a> {
    match &parts[..] {
        [Part::Value(value) | Part::Partial(value)] => Item::Value(value.clone()),
        _ => Item::Dotted(parts),
    }
}

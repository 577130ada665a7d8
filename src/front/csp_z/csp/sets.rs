//! Sets as types: where a dot separates fields, and a tuple of sets is their product.

use std::rc::Rc;

use super::item::{Env, Item, Part, Typed};
use super::value::{misplaced, unsupported};
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::{Extent, Field, Global};
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::script::ast::{Chain, Expr, Kind};
use crate::front::csp_z::types::Sort;
use crate::ir::{self, Binary, Constant, Fold};
use crate::source::Span;

impl<'a> Compiler<'a> {
    /// The fields that a type stands for.
    pub fn type_fields(&mut self, ty: &'a Expr, env: &Env<'a>) -> Outcome<Vec<Field>> {
        let mut fields = Vec::new();
        for operand in ty.operands(Chain::Dot) {
            let named = operand.name().and_then(|name| Some((name, self.global(name, env.place)?.clone())));
            if let Some((name, named @ Global::Nametype(..))) = named {
                fields.extend_from_slice(&self.named_fields(&named, name, operand.span)?);
                continue;
            }
            let item = match &operand.kind {
                Kind::Tuple(parts) => {
                    let mut columns = Vec::new();
                    for part in parts {
                        let inner = self.type_fields(part, env)?;
                        let item = self.product(&inner, Sort::Dotted, part.span)?;
                        columns.push(self.single_field(item, part.span)?);
                    }
                    self.product(&columns, Sort::Tuple, operand.span)?
                }
                _ => self.item(operand, env)?,
            };
            fields.extend(self.item_fields(item, operand.span)?);
        }
        Ok(fields)
    }

    fn item_fields(&mut self, item: Item<'a>, span: Span) -> Outcome<Vec<Field>> {
        let sets = match item {
            Item::Unbounded(_) => return Ok(vec![self.single_field(item, span)?]),
            Item::Dotted(parts) if parts.iter().any(|part| !matches!(part, Part::Value(_))) => {
                return Err(misplaced("a channel or a constructor", "a set", span));
            }
            _ => self.as_value(item, span).map(|value| self.split(value))?,
        };
        let mut fields = Vec::new();
        for set in sets {
            let field = self.single_field(Item::Value(set), span)?;
            let Some(types) = self.types.parts(&field.ty, &Sort::Dotted) else {
                fields.push(field);
                continue;
            };
            let columns = self.columns(field.set, &types);
            let product = self.product(&columns, Sort::Dotted, span)?;
            let product = self.as_value(product, span)?.expr;
            if self.evaluate(product, span)? != self.evaluate(field.set, span)? {
                return Err(unsupported("a set of dotted values that is not a full product is", span)
                    .hint("use a set of tuples"));
            }
            fields.extend(columns);
        }
        Ok(fields)
    }

    pub fn single_field(&mut self, item: Item<'a>, span: Span) -> Outcome<Field> {
        if let Item::Unbounded(form) = item {
            return Ok(Field {
                ty: form.ty(&mut self.types),
                set: self.values(&form),
                extent: Extent::Infinite(form),
            });
        }
        let (set, ty) = (self.as_value(item, span)?, self.types.fresh());
        if let Some(parts) = self.types.parts(&set.ty, &Sort::Tuple) {
            let mut columns = Vec::new();
            for (index, ty) in parts.iter().enumerate() {
                let expr = self.field(set.expr, index, parts.len());
                columns.push(self.single_field(Item::Value(Typed { expr, ty: ty.clone() }), span)?);
            }
            let product = self.product(&columns, Sort::Tuple, span)?;
            return self.single_field(product, span);
        }
        self.expect(&set.ty, &ty.clone().set(), span)?;
        Ok(Field { ty, set: set.expr, extent: Extent::Finite })
    }

    /// The set of all ways to fill the fields, as tuples or as dotted values.
    pub fn product(&mut self, fields: &[Field], sort: Sort, span: Span) -> Outcome<Item<'a>> {
        let item = |field: &Field| match &field.extent {
            Extent::Infinite(form) => Item::Unbounded(form.clone()),
            _ => Item::Value(Typed { expr: field.set, ty: field.ty.clone().set() }),
        };
        if let [only] = fields {
            return Ok(item(only));
        }
        if fields.iter().any(|field| matches!(field.extent, Extent::Infinite(_))) {
            let forms = fields.iter().map(|field| self.whole_form(&item(field), span));
            return Ok(Item::Unbounded(Form::Tuple(forms.collect::<Outcome<_>>()?)));
        }
        let mut clauses = Vec::new();
        let parts: Vec<Typed> =
            fields.iter().map(|field| self.draw("x", span, field.set, &field.ty, &mut clauses)).collect();
        let Typed { expr, ty } = self.joined(sort, &parts);
        Ok(Item::Value(Typed { expr: self.model.exprs.fold(Fold::Set, clauses, expr), ty: ty.set() }))
    }

    /// The form whose values are exactly the members of a set.
    pub fn whole_form(&mut self, set: &Item<'a>, span: Span) -> Outcome<Form> {
        let field = self.single_field(set.clone(), span)?;
        match (field.extent, self.member_form(field.set, span)?) {
            (Extent::Infinite(form), _) | (_, (form, true)) => Ok(form),
            _ => Err(unsupported("a set with gaps in it, as a part of this type, is", span)
                .hint("use a range or a datatype")),
        }
    }

    pub fn all_of(&mut self, form: Form) -> Item<'a> {
        if !form.is_finite() {
            return Item::Unbounded(form);
        }
        Item::Value(Typed { expr: self.values(&form), ty: form.ty(&mut self.types).set() })
    }

    /// The fields of a `nametype`, or the one field that a `subtype` is.
    pub fn named_fields(&mut self, named: &Global<'a>, name: &str, span: Span) -> Outcome<Rc<[Field]>> {
        let (Global::Nametype(_, place, lazy) | Global::Subtype(_, place, lazy)) = named else {
            return Ok(Rc::default());
        };
        let env = self.namespace(*place).frame.clone();
        lazy.force(name, span, || {
            let mut fields = match named {
                Global::Subtype(variants, ..) => vec![self.subtype(variants, &env)?],
                Global::Nametype(ty, ..) => self.type_fields(ty, &env)?,
                _ => Vec::new(),
            };
            if let [Field { ty, set, extent: Extent::Finite }] = &mut fields[..] {
                let (span, scope) = (
                    self.namespace(*place).names.get(name).map_or(span, |(_, span)| *span),
                    self.namespace(*place).scope,
                );
                let constant = Constant {
                    name: name.into(),
                    span,
                    scope,
                    ty: ir::Type::set(self.types.export(ty)),
                    value: *set,
                };
                *set = self.model.exprs.add(ir::Expr::Constant(self.model.constants.alloc(constant)));
            }
            Ok(fields.into())
        })
    }

    fn subtype(&mut self, variants: &'a [Expr], env: &Env<'a>) -> Outcome<Field> {
        let (ty, mut sets) = (self.types.fresh(), Vec::new());
        for variant in variants {
            let (mut parts, mut clauses) = (Vec::new(), Vec::new());
            for (index, operand) in variant.operands(Chain::Dot).into_iter().enumerate() {
                if index == 0 {
                    self.extend_with(&mut parts, operand, env)?;
                    continue;
                }
                for field in self.type_fields(operand, env)? {
                    let set = self.product(std::slice::from_ref(&field), Sort::Dotted, operand.span)?;
                    let set = self.as_value(set, operand.span)?.expr;
                    let value = self.draw("x", operand.span, set, &field.ty, &mut clauses);
                    self.push(&mut parts, Part::Value(value), operand.span)?;
                }
            }
            let rest = self.complete(parts, variant.span)?;
            self.expect(&rest.whole.ty, &ty, variant.span)?;
            sets.push(self.set_of([clauses, rest.clauses].concat(), rest.whole.expr));
        }
        Ok(Field { ty, set: self.combine(Binary::Union, &sets), extent: Extent::Finite })
    }
}

//! The fields of channels and constructors, and what is done about those that are infinite.

use std::rc::Rc;

use super::codes;
use super::compiler::{Compiler, Cut, options_for};
use super::declared::{Extent, Field, Members, Variants, Window};
use super::errors::{Outcome, syntax};
use super::form::Form;
use super::latex::ast::Ident;
use super::script::Place;
use super::script::ast::{Chain, ChannelType};
use super::z::tables::RecordField;
use crate::diagnostic::Diagnostic;
use crate::ir::{Binary, ChannelId, Constant, EnumId, ErrorSite, Expr, ExprId, Model, Shape, Tag, Type};
use crate::source::Span;

fn names_in(declared: &ChannelType) -> Vec<Ident> {
    match declared {
        ChannelType::Record(fields) => fields.iter().flat_map(|(names, _)| names.clone()).collect(),
        ChannelType::Dotted(_) => Vec::new(),
    }
}

impl<'a> Compiler<'a> {
    /// Empty unless the channel is declared with a record.
    pub fn field_names(&self, channel: ChannelId) -> Vec<Ident> {
        names_in(self.channels[&channel].declared)
    }

    fn declared_fields(
        &mut self,
        declared: &'a ChannelType,
        place: Place,
    ) -> Outcome<(Vec<Field>, Vec<RecordField>)> {
        let record = match declared {
            ChannelType::Dotted(None) => return Ok(Default::default()),
            ChannelType::Dotted(Some(ty)) => {
                return Ok((self.type_fields(ty, &self.namespace(place).frame.clone())?, Vec::new()));
            }
            ChannelType::Record(record) => record,
        };
        let mut fields = Vec::new();
        for (names, set) in record {
            let set = set.as_ref().ok_or_else(|| syntax("this field needs `:` and a set", names[0].span))?;
            fields.extend(std::iter::repeat_n(self.z_field(set, place)?, names.len()));
        }
        Ok(fields.into_iter().unzip())
    }

    pub fn channel_fields(&mut self, id: ChannelId) -> Outcome<Rc<[Field]>> {
        let (channel, name, span) =
            (self.channels[&id].clone(), self.model.channels[id].name.clone(), self.model.channels[id].span);
        channel.fields.force(&name, span, || {
            let ((mut fields, records), names) =
                (self.declared_fields(channel.declared, channel.place)?, self.field_names(id));
            for (index, field) in fields.iter_mut().enumerate() {
                if let Extent::Infinite(whole) = field.extent.clone() {
                    let option = names.get(index).map_or(name.clone(), |field| field.text.to_string());
                    let [inner, outer] = ["tried", "values"].map(|part| {
                        let ty = Type::set(whole.export());
                        self.model.constants.alloc(Constant {
                            name: format!("{option}_{part}"),
                            span,
                            scope: Model::ROOT,
                            ty,
                            value: field.set,
                        })
                    });
                    (field.set, field.extent) =
                        (self.model.exprs.add(Expr::Constant(outer)), Extent::Window(self.windows.len()));
                    self.windows.push(Window {
                        name: option,
                        whole,
                        needed: Form::Nothing,
                        opened: false,
                        inner,
                        outer,
                    });
                }
            }
            self.z.records.extend((!records.is_empty()).then_some((id, records)));
            self.model.channels[id].fields = fields.iter().map(|field| field.set).collect();
            Ok(fields.into())
        })
    }

    /// Checks that a second declaration of a channel says the same as the first.
    pub fn compare_channel(
        &mut self,
        id: ChannelId,
        again: &'a ChannelType,
        place: Place,
        span: Span,
    ) -> Outcome<()> {
        let (first, (second, _)) = (self.channel_fields(id)?, self.declared_fields(again, place)?);
        let names = [self.field_names(id), names_in(again)]
            .map(|names| names.into_iter().map(|name| name.text).collect::<Vec<_>>());
        let mut alike = first.len() == second.len() && (names[0] == names[1] || names[1].is_empty());
        for (first, second) in first.iter().zip(&second) {
            alike = alike
                && self.types.unify(&first.ty, &second.ty)
                && match (&first.extent, &second.extent) {
                    (Extent::Window(window), Extent::Infinite(form)) => self.windows[*window].whole == *form,
                    (Extent::Finite, Extent::Finite) => {
                        first.set == second.set
                            || self.evaluate(first.set, span)? == self.evaluate(second.set, span)?
                    }
                    _ => false,
                };
        }
        let channel = &self.model.channels[id];
        let error = Diagnostic::error(
            codes::CHANNEL_CLASH,
            format!("the channel `{}` is declared in two ways", channel.name),
        );
        let error = error
            .label(span, "here")
            .label(channel.span, "and here")
            .hint("specs share a channel, so give it the same fields in each, or rename one");
        if alike { Ok(()) } else { Err(error) }
    }

    /// The values of a window that are tried, and the limit that it is to leave them.
    pub fn window_limit(&mut self, window: usize, span: Span) -> (ExprId, ErrorSite) {
        let Window { name, whole, inner, .. } = &self.windows[window];
        let message = format!(
            "`{name}` may carry infinitely many values, and only some are tried; choose them with {}",
            options_for(name, whole)
        );
        (self.model.exprs.add(Expr::Constant(*inner)), ErrorSite::limit(message, span))
    }

    /// Makes finite each field that something chooses freely, or that the user has bounded.
    pub fn close_windows(&mut self) {
        for Window { name, whole, needed, opened, inner, outer } in self.windows.clone() {
            if opened || self.given(&name, &whole) != (None, None) {
                let cut = self.cut(&name, &whole, &needed);
                for (constant, form) in [(inner, cut.inner), (outer, cut.outer)] {
                    (self.model.constants[constant].ty, self.model.constants[constant].value) =
                        (Type::set(form.export()), self.values(&form));
                }
            }
        }
    }

    pub fn members(&mut self, id: EnumId) -> Outcome<Rc<Members>> {
        let (sum, name, span) = (
            self.sums[&id].clone(),
            self.model.enumerations[id].name.clone(),
            self.model.enumerations[id].span,
        );
        let recursive = |error: Diagnostic| match error.code == codes::CIRCULAR.id
            && error.labels.first().is_some_and(|label| label.span == span)
        {
            true => Diagnostic::error(
                codes::UNSUPPORTED,
                format!("`{name}` is recursive, and recursive types are not supported"),
            )
            .label(span, "here")
            .hint("such a type has infinitely many values; use a sequence of bounded length"),
            false => error,
        };
        let members = sum.members.force(&name, span, || {
            let (mut all, mut exact) = (Vec::new(), true);
            for index in 0..self.model.enumerations[id].variants.len() {
                let tag = Tag { enumeration: id, index: index as u32 };
                let mut fields = self.variant_fields(tag, sum.declared, sum.place)?;
                for field in &mut fields {
                    let (form, whole) = self.close_field(field, tag, span)?;
                    exact &= whole;
                    self.model.enumerations[id].variants[index].fields.push(form.export());
                }
                all.push(Rc::<[Field]>::from(fields));
            }
            let set = if exact { self.values(&Form::Enum(id)) } else { self.listed_members(id, &all) };
            Ok(Rc::new(Members { fields: all, set, exact }))
        });
        members.map_err(recursive)
    }

    fn variant_fields(&mut self, tag: Tag, declared: Variants<'a>, place: Place) -> Outcome<Vec<Field>> {
        match declared {
            Variants::Given | Variants::Plain => Ok(Vec::new()),
            Variants::Free(_) => self
                .payload(tag)?
                .into_iter()
                .map(|(set, ty)| self.term_field(set, ty).map(|(field, _)| field))
                .collect(),
            Variants::Datatype(variants) => {
                let (env, types) =
                    (self.namespace(place).frame.clone(), variants[tag.index as usize].operands(Chain::Dot));
                Ok(types[1..]
                    .iter()
                    .map(|ty| self.type_fields(ty, &env))
                    .collect::<Outcome<Vec<_>>>()?
                    .concat())
            }
        }
    }

    /// The finite form of a constructor's field, and whether the field has all its values.
    fn close_field(&mut self, field: &mut Field, tag: Tag, span: Span) -> Outcome<(Form, bool)> {
        let Extent::Infinite(whole) = field.extent.clone() else {
            let (form, exact) = self.member_form(field.set, span)?;
            let form = Form::of_type(&field.ty, &self.types).narrowed(&form).cut(None, None);
            let is_whole = |id| self.sums[&id].members.get().is_some_and(|members| members.exact);
            let gaps = |part: &Form| matches!(*part, Form::Enum(id) if !is_whole(id));
            return Ok((form.clone(), exact && !form.any_part(&gaps)));
        };
        let name = self.model.variant(tag).name.clone();
        let Cut { inner, outer } = self.cut(&name, &whole, &Form::Nothing);
        if inner != outer {
            return Err(Diagnostic::error(codes::INFINITE, format!("`{name}` takes infinitely many values"))
                .label(span, "in this type")
                .hint(format!("choose some with {}", options_for(&name, &whole))));
        }
        let limit = ErrorSite::limit(
            format!("`{name}` is given a value that was cut off; raise {}", options_for(&name, &whole)),
            span,
        );
        (field.set, field.extent) = (self.values(&inner), Extent::Cut(limit));
        Ok((inner, true))
    }

    fn listed_members(&mut self, enumeration: EnumId, variants: &[Rc<[Field]>]) -> ExprId {
        let mut sets = Vec::new();
        for (index, fields) in (0..).zip(variants) {
            let mut clauses = Vec::new();
            let values: Vec<ExprId> = fields
                .iter()
                .map(|field| self.draw("x", Span::NONE, field.set, &field.ty, &mut clauses).expr)
                .collect();
            let member = self.model.exprs.build(Shape::Variant(Tag { enumeration, index }), values);
            sets.push(self.set_of(clauses, member));
        }
        self.combine(Binary::Union, &sets)
    }
}

//! Prefixes, with their inputs and outputs.

use super::dots::finished;
use super::item::{Env, Head, Item, Part, Typed};
use super::value::unsupported;
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::{self, Extent};
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::script::ast::{Chain, Expr, Field, Kind};
use crate::front::csp_z::types::Ty;
use crate::ir::{self, Binary, ChannelId, Clause, ExprId, Offer, Process, ProcessId, Replicator, Shape};
use crate::source::Span;

/// An event, as far as it has been read.
struct Communication<'a> {
    parts: Vec<Part>,
    env: Env<'a>,
    clauses: Vec<Clause>,
    /// What must hold of the inputs once they have been made.
    checks: Vec<ExprId>,
}

impl<'a> Compiler<'a> {
    pub fn prefix(&mut self, event: &'a Expr, then: &'a Expr, env: &Env<'a>) -> Outcome<ProcessId> {
        let (head, fields) = match &event.kind {
            Kind::Communication(head, fields) => (&**head, &fields[..]),
            _ => (event, &[][..]),
        };
        let mut read =
            Communication { parts: Vec::new(), env: env.clone(), clauses: Vec::new(), checks: Vec::new() };
        self.extend_with(&mut read.parts, head, env)?;
        let (mut chosen, span) = (Vec::new(), event.span);
        for (index, field) in fields.iter().enumerate() {
            match field {
                Field::Output(value) => self.output(value, &mut read)?,
                Field::Input { pattern, internal: true, .. } if !read.clauses.is_empty() => {
                    return Err(unsupported("`$` after `?` is", pattern.span));
                }
                Field::Input { pattern, from, internal } => {
                    self.input(pattern, from.as_ref(), index + 1 == fields.len(), &mut read)?;
                    if *internal {
                        chosen.append(&mut read.clauses);
                    }
                }
            }
        }
        let event = self.event(read.parts, span)?;
        self.keep_fitting(event, if read.clauses.is_empty() { &mut chosen } else { &mut read.clauses })?;
        let mut then = self.process(then, &read.env)?;
        if !read.checks.is_empty() {
            let condition = self.model.exprs.all(read.checks);
            then = self.model.processes.alloc(Process::Guard { condition, then });
        }
        let offer = match self.model.exprs[event].clone() {
            ir::Expr::Build(Shape::Event(channel), values) => {
                self.offer(channel, values, &mut read.clauses, span)?
            }
            _ => Offer::Event(event),
        };
        let mut body = self.model.processes.alloc(Process::Prefix { offer, then, span });
        for (operator, clauses) in
            [(Replicator::ExternalChoice, read.clauses), (Replicator::InternalChoice, chosen)]
        {
            if !clauses.is_empty() {
                body = self.model.processes.alloc(Process::Replicated { operator, clauses, body, span });
            }
        }
        Ok(body)
    }

    /// In a spec, `c!x` where `x` is only the name of a field leaves the value to the Z part.
    fn output(&mut self, value: &'a Expr, read: &mut Communication<'a>) -> Outcome<()> {
        for operand in value.operands(Chain::Dot) {
            let names_field = |name: &str| match read.parts.first() {
                Some(Part::Head(Head::Channel(channel))) => {
                    self.field_names(*channel).iter().any(|field| *field.text == *name)
                }
                _ => false,
            };
            if read.env.place.is_some()
                && operand.name().is_some_and(|name| names_field(name) && !self.is_declared(name, &read.env))
            {
                self.input(operand, None, false, read)?;
            } else {
                self.extend_with(&mut read.parts, operand, &read.env)?;
            }
        }
        Ok(())
    }

    fn input(
        &mut self,
        pattern: &'a Expr,
        from: Option<&'a Expr>,
        is_last: bool,
        read: &mut Communication<'a>,
    ) -> Outcome<()> {
        if let Some(from) = from {
            let (set, element) = (self.item(from, &read.env)?, self.types.fresh());
            if !matches!(set, Item::Unbounded(Form::INT)) {
                let set = self.as_value(set, from.span)?;
                self.expect(&set.ty, &element.clone().set(), from.span)?;
                let value =
                    self.draw_pattern(pattern, set.expr, &element, &mut read.clauses, &mut read.env)?;
                return self.extend(&mut read.parts, Item::Value(value), from.span);
            }
        }
        let atoms = pattern.operands(Chain::Dot);
        for (index, &atom) in atoms.iter().enumerate() {
            if let Some(head) = atom.name().and_then(|name| self.head_named(name, read.env.place)) {
                self.push(&mut read.parts, Part::Head(head), atom.span)?;
                continue;
            }
            let Some(field) = self.wanted(&read.parts)? else {
                return Err(self.no_field(&read.parts, atom.span));
            };
            let (from, outer) = (self.open(&field), read.env.clone());
            let mut values =
                vec![self.draw_pattern(atom, from, &field.ty, &mut read.clauses, &mut read.env)?];
            self.take_input(&field, &values, atom.span, read)?;
            // The last variable takes all the fields that are left.
            let name = self.variable_in(atom, outer.place);
            let greedy = is_last
                && index + 1 == atoms.len()
                && (name.is_some() || matches!(atom.kind, Kind::Wildcard));
            while greedy && let Some(field) = self.wanted(&read.parts)? {
                let from = self.open(&field);
                values.push(self.draw(name.unwrap_or("x"), atom.span, from, &field.ty, &mut read.clauses));
                self.take_input(&field, &values, atom.span, read)?;
                read.env = outer.with_items(
                    name.map(|name| (name, finished(values.iter().cloned().map(Part::Value).collect()))),
                );
            }
        }
        Ok(())
    }

    /// Gives the field the last of the values.
    fn take_input(
        &mut self,
        field: &declared::Field,
        values: &[Typed],
        span: Span,
        read: &mut Communication<'a>,
    ) -> Outcome<()> {
        let Some(value) = values.last() else { return Ok(()) };
        if let Extent::Window(window) = field.extent {
            let (inner, limit) = self.window_limit(window, span);
            let (inside, limit) = (self.binary(Binary::Member, value.expr, inner), self.error(limit));
            read.checks.push(self.insisting(inside, limit));
        }
        self.push(&mut read.parts, Part::Value(value.clone()), span)
    }

    fn no_field(&mut self, parts: &[Part], span: Span) -> Diagnostic {
        match parts.first() {
            Some(Part::Value(value)) if self.types.is_unknown(&value.ty) => {
                Diagnostic::error(codes::UNKNOWN_USE, "the channel of this input is not known")
                    .label(span, "here")
            }
            Some(Part::Value(value)) if !self.types.unify(&value.ty, &Ty::event()) => {
                self.not_callable(&Item::Value(value.clone()), "a channel before this input", span)
            }
            _ => Diagnostic::error(codes::ARITY, "this event has too many fields")
                .label(span, "no field is left for this input"),
        }
    }

    /// If the clauses only draw whole fields, they become the offer's own inputs.
    fn offer(
        &mut self,
        channel: ChannelId,
        mut values: Vec<ExprId>,
        clauses: &mut Vec<Clause>,
        span: Span,
    ) -> Outcome<Offer> {
        let declared = self.channel_fields(channel)?;
        for (value, field) in values.iter_mut().zip(&*declared) {
            let Extent::Window(window) = field.extent else { continue };
            match &self.model.exprs[*value] {
                ir::Expr::Local(local) if self.copies.sources.get(local) == Some(&field.set) => continue,
                ir::Expr::Literal(literal) => {
                    self.windows[window].needed = self.windows[window].needed.join(&Form::of_value(literal))
                }
                _ => {}
            }
            let (inner, limit) = self.window_limit(window, span);
            let (inside, limit) = (self.binary(Binary::Member, *value, inner), self.error(limit));
            *value = self.model.exprs.checked(inside, limit, *value);
        }
        let mut draws = clauses.iter().peekable();
        let field = |(&value, field): (&ExprId, &declared::Field)| match draws.next_if(|draw| {
            draw.local().is_some_and(|local| self.model.exprs[value] == ir::Expr::Local(local))
        }) {
            Some(&Clause::Draw { local, from }) => {
                ir::Field::Input { local, from: (from != field.set).then_some(from) }
            }
            _ => ir::Field::Output(value),
        };
        let fields: Vec<ir::Field> = values.iter().zip(&*declared).map(field).collect();
        if fields.iter().filter(|field| matches!(field, ir::Field::Input { .. })).count() != clauses.len() {
            return Ok(Offer::Channel {
                channel,
                fields: values.into_iter().map(ir::Field::Output).collect(),
            });
        }
        clauses.clear();
        Ok(Offer::Channel { channel, fields })
    }
}

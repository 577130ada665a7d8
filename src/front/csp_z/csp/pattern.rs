//! Patterns, as tests on a value and names for its parts.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::item::{Env, Head, Item, Part, Typed};
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::declared::Global;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::script::Place;
use crate::front::csp_z::script::ast::{self, Bracket, Chain, Expr, Items, Kind};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::types::{Sort, Ty};
use crate::ir::{Binary, Clause, ExprId, Unary};
use crate::source::Span;

#[derive(Default)]
pub struct Match<'a> {
    /// Each may be evaluated only if those before it hold.
    pub conditions: Vec<ExprId>,
    /// To be evaluated if all the conditions hold.
    pub lets: Vec<Clause>,
    pub bound: IndexMap<&'a str, Item<'a>>,
}

fn not_a_pattern(span: Span) -> Diagnostic {
    Diagnostic::error(codes::PATTERN, "this is not a pattern").label(span, "here")
}

fn listed(expr: &Expr, of: Bracket) -> Option<&[Expr]> {
    match &expr.kind {
        Kind::Collection(bracket, Items::Listed(items), statements)
            if *bracket == of && statements.is_empty() =>
        {
            Some(items)
        }
        _ => None,
    }
}

impl<'a> Compiler<'a> {
    /// The channel or the constructor that has this name. In a pattern, such a name is no variable.
    pub fn head_named(&self, name: &str, place: Place) -> Option<Head> {
        if let Some(Global::Head(head)) = self.global(name, place) { Some(*head) } else { None }
    }

    pub fn variable_in(&self, pattern: &'a Expr, place: Place) -> Option<&'a str> {
        pattern
            .name()
            .filter(|&name| self.head_named(name, place).is_none() && !matches!(name, "True" | "False"))
    }

    /// Draws each member of a collection that matches, and brings the pattern's names into `env`.
    pub fn draw_pattern(
        &mut self,
        pattern: &'a Expr,
        from: ExprId,
        ty: &Ty,
        clauses: &mut Vec<Clause>,
        env: &mut Env<'a>,
    ) -> Outcome<Typed> {
        let value =
            self.draw(self.variable_in(pattern, env.place).unwrap_or("x"), pattern.span, from, ty, clauses);
        let mut found = Match::default();
        self.match_item(pattern, Item::Value(value.clone()), env.place, &mut found)?;
        if !found.conditions.is_empty() {
            clauses.push(Clause::require(self.model.exprs.all(found.conditions)));
        }
        clauses.extend(found.lets);
        *env = env.with_items(found.bound);
        Ok(value)
    }

    pub fn match_item(
        &mut self,
        pattern: &'a Expr,
        item: Item<'a>,
        place: Place,
        found: &mut Match<'a>,
    ) -> Outcome<()> {
        let span = pattern.span;
        if let Some(name) = self.variable_in(pattern, place) {
            let item = match item {
                Item::Value(value) => Item::Value(self.aliased(name, span, value, &mut found.lets)),
                other => other,
            };
            let twice = || {
                Diagnostic::error(codes::DUPLICATE, format!("`{name}` is bound twice in one pattern"))
                    .label(span, "again here")
            };
            return found.bound.insert(name, item).map_or(Ok(()), |_| Err(twice()));
        }
        match &pattern.kind {
            Kind::Wildcard => return Ok(()),
            Kind::Binary(ast::Binary::Both, left, right) => {
                return self
                    .match_item(left, item.clone(), place, found)
                    .and_then(|()| self.match_item(right, item, place, found));
            }
            _ => {}
        }
        let value = self.as_value(item, span)?;
        match &pattern.kind {
            Kind::Chain(Chain::Dot, _) if self.types.parts(&value.ty, &Sort::Partial).is_none() => {
                self.match_dotted(pattern, value, place, found)
            }
            Kind::Unary(ast::Unary::Negate, operand) if !matches!(operand.kind, Kind::Int(_)) => {
                Err(not_a_pattern(span))
            }
            Kind::Name(_)
            | Kind::Int(_)
            | Kind::Bool(_)
            | Kind::Unary(ast::Unary::Negate, _)
            | Kind::Chain(Chain::Dot, _) => {
                let constant = self.typed(pattern, &value.ty, &self.namespace(place).frame.clone())?;
                found.conditions.push(self.model.exprs.equal(value.expr, constant));
                Ok(())
            }
            Kind::Tuple(patterns) => {
                let types: Vec<Ty> = patterns.iter().map(|_| self.types.fresh()).collect();
                self.expect(&Ty::of(Sort::Tuple, types.clone()), &value.ty, span)?;
                patterns.iter().zip(types).enumerate().try_for_each(|(index, (pattern, ty))| {
                    let expr = self.field(value.expr, index, patterns.len());
                    self.match_item(pattern, Item::Value(Typed { expr, ty }), place, found)
                })
            }
            Kind::Chain(Chain::Concat, _) | Kind::Collection(Bracket::Seq, ..) => {
                self.match_sequence(pattern, value, place, found)
            }
            _ => {
                let members = listed(pattern, Bracket::Set)
                    .filter(|members| members.len() <= 1)
                    .ok_or_else(|| not_a_pattern(span))?;
                let ty = self.types.fresh();
                self.expect(&ty.clone().set(), &value.ty, span)?;
                found.conditions.push(self.has_size(Unary::Card, value.expr, members.len()));
                let expr = self.unary(Unary::Only, value.expr);
                members.first().map_or(Ok(()), |member| {
                    self.match_item(member, Item::Value(Typed { expr, ty }), place, found)
                })
            }
        }
    }

    /// Some listed items, at most one part of any length, and some more listed items.
    fn match_sequence(
        &mut self,
        pattern: &'a Expr,
        value: Typed,
        place: Place,
        found: &mut Match<'a>,
    ) -> Outcome<()> {
        let (mut front, mut middle, mut back) = (Vec::new(), None, Vec::new());
        for part in pattern.operands(Chain::Concat) {
            match (listed(part, Bracket::Seq), middle) {
                (Some(items), None) => front.extend(items),
                (Some(items), Some(_)) => back.extend(items),
                (None, None) if !matches!(part.kind, Kind::Collection(..)) => middle = Some(part),
                (None, _) => {
                    return Err(not_a_pattern(part.span)
                        .hint("only one part of a sequence pattern may have any length"));
                }
            }
        }
        let ty = self.types.fresh();
        self.expect(&ty.clone().seq(), &value.ty, pattern.span)?;
        let (count, length) =
            (self.model.exprs.int((front.len() + back.len()) as i64), self.unary(Unary::Length, value.expr));
        found.conditions.push(match middle {
            Some(_) => self.binary(Binary::AtMost, count, length),
            None => self.binary(Binary::Equal, length, count),
        });
        let mut rest = value.expr;
        for item in front {
            let expr = self.unary(Unary::Head, rest);
            self.match_item(item, Item::Value(Typed { expr, ty: ty.clone() }), place, found)?;
            rest = self.unary(Unary::Tail, rest);
        }
        for item in back.into_iter().rev() {
            let expr = self.tool(Tool::Last, &[rest]);
            self.match_item(item, Item::Value(Typed { expr, ty: ty.clone() }), place, found)?;
            rest = self.tool(Tool::Front, &[rest]);
        }
        middle.map_or(Ok(()), |middle| {
            self.match_item(middle, Item::Value(Typed { expr: rest, ..value }), place, found)
        })
    }

    /// A channel or a constructor opens the next value into its fields. The last variable takes all
    /// that are left.
    fn match_dotted(
        &mut self,
        pattern: &'a Expr,
        value: Typed,
        place: Place,
        found: &mut Match<'a>,
    ) -> Outcome<()> {
        let atoms = pattern.operands(Chain::Dot);
        let mut values = VecDeque::from(self.split(value));
        let misfit = |span| {
            Diagnostic::error(codes::ARITY, "this pattern does not have the parts that its value has")
                .label(span, "here")
        };
        for (index, atom) in atoms.iter().enumerate() {
            let head = atom.name().and_then(|name| self.head_named(name, place));
            if head.is_none() && index + 1 == atoms.len() && values.len() > 1 {
                return self.match_item(
                    atom,
                    Item::Dotted(values.into_iter().map(Part::Value).collect()),
                    place,
                    found,
                );
            }
            let value = values.pop_front().ok_or_else(|| misfit(atom.span))?;
            let Some(head) = head else {
                self.copies.guessed |= self.types.is_unknown(&value.ty);
                self.match_item(atom, Item::Value(value), place, found)?;
                continue;
            };
            let (test, ty) = match head {
                Head::Channel(channel) => (Unary::IsOn(channel), Ty::event()),
                Head::Constructor(tag) => (Unary::Is(tag), Ty::enumeration(tag.enumeration)),
            };
            self.expect(&ty, &value.ty, atom.span)?;
            found.conditions.push(self.unary(test, value.expr));
            for (index, field) in self.head_fields(head)?.iter().enumerate().rev() {
                let part = match head {
                    Head::Channel(channel) => Unary::EventField(channel, index as u32),
                    Head::Constructor(tag) => Unary::Payload(tag, index as u32),
                };
                values.push_front(Typed { expr: self.unary(part, value.expr), ty: field.ty.clone() });
            }
        }
        if values.is_empty() { Ok(()) } else { Err(misfit(pattern.span)) }
    }
}

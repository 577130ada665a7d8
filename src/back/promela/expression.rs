//! Terms as Promela expressions.

use foldhash::HashMap;
use pretty::{Arena, DocAllocator};

use crate::back::header::WIDTH;
use crate::back::scalar::{Doc, Names, chain, render};
use crate::ir::core::{Arithmetic, ArrayId, Comparison, Core, Sort, Term, TermId};

/// What is left of a line after the usual indentation.
const ROOM: usize = WIDTH - 20;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Loosest,
    Junction,
    Comparison,
    Sum,
    Product,
    Operand,
}

pub struct Expressions<'a> {
    pub core: &'a Core,
    pub names: Names,
    pub arrays: HashMap<ArrayId, String>,
    /// The terms that have a `#define`.
    pub macros: HashMap<TermId, String>,
}

impl Expressions<'_> {
    pub fn constant(&self, sort: Sort, value: i64) -> String {
        match sort {
            Sort::Bool => (value != 0).to_string(),
            Sort::Int => value.to_string(),
            Sort::Enum(enumeration) => self.names.variant(enumeration, value).to_owned(),
        }
    }

    /// It may take several lines.
    pub fn text(&self, id: TermId) -> String {
        self.operand(id, Binding::Loosest)
    }

    pub fn operand(&self, id: TermId, needed: Binding) -> String {
        render(ROOM, |arena| self.value(arena, id, needed).nest(4))
    }

    pub fn negation(&self, id: TermId) -> String {
        render(ROOM, |arena| self.negate(arena, id).0.nest(4))
    }

    /// What a macro stands for.
    pub fn definition(&self, id: TermId) -> String {
        let text = render(ROOM, |arena| match self.spell(arena, id) {
            // SPIN reads `!!` as one operator.
            (doc, Binding::Operand) if !matches!(self.core.terms[id], Term::Not(_)) => doc.nest(4),
            (doc, _) => doc.parens().nest(4),
        });
        text.replace('\n', " \\\n")
    }

    fn value<'a>(&self, arena: &'a Arena<'a>, id: TermId, needed: Binding) -> Doc<'a> {
        let (doc, binding) = match self.macros.get(&id) {
            Some(name) => (arena.text(name.clone()), Binding::Operand),
            None => self.spell(arena, id),
        };
        if binding < needed { doc.parens() } else { doc }
    }

    fn spell<'a>(&self, arena: &'a Arena<'a>, id: TermId) -> (Doc<'a>, Binding) {
        let junction = |parts: &[TermId], operator| {
            let parts = parts.iter().map(|&part| self.value(arena, part, Binding::Comparison)).collect();
            (chain(arena, parts, operator), Binding::Junction)
        };
        match &self.core.terms[id] {
            &Term::Constant(sort, value) => (
                arena.text(self.constant(sort, value)),
                if value < 0 { Binding::Sum } else { Binding::Operand },
            ),
            Term::Slot(slot) => (arena.text(self.names.slots[*slot].clone()), Binding::Operand),
            Term::Lookup(array, index) => {
                let index = self.value(arena, *index, Binding::Loosest).brackets();
                (arena.text(self.arrays[array].clone()).append(index), Binding::Operand)
            }
            &Term::Not(operand) => self.negate(arena, operand),
            Term::All(parts) => junction(parts, " &&"),
            Term::Any(parts) => junction(parts, " ||"),
            &Term::Compare(op, left, right) => self.compare(arena, op, true, left, right),
            &Term::Arithmetic(op, left, right) => {
                let (operator, binding, on_right) = match op {
                    Arithmetic::Add => (" +", Binding::Sum, Binding::Product),
                    Arithmetic::Subtract => (" -", Binding::Sum, Binding::Product),
                    Arithmetic::Multiply => (" *", Binding::Product, Binding::Operand),
                    Arithmetic::Divide => (" /", Binding::Product, Binding::Operand),
                    Arithmetic::Modulo => (" %", Binding::Product, Binding::Operand),
                };
                let operands = vec![self.value(arena, left, binding), self.value(arena, right, on_right)];
                (chain(arena, operands, operator), binding)
            }
            Term::Cases { arms, otherwise } => {
                let part = |id| self.value(arena, id, Binding::Loosest);
                let choice = |rest: Doc<'a>, &(test, then): &(TermId, TermId)| {
                    chain(arena, vec![chain(arena, vec![part(test), part(then)], " ->"), rest], " :").parens()
                };
                (arms.iter().rev().fold(part(*otherwise), choice), Binding::Operand)
            }
            Term::Parameter(_) | Term::Stuck => {
                unreachable!("parameters are slots, and `Stuck` is spelled out")
            }
        }
    }

    fn negate<'a>(&self, arena: &'a Arena<'a>, id: TermId) -> (Doc<'a>, Binding) {
        let negated = || (arena.text("!").append(self.value(arena, id, Binding::Operand)), Binding::Operand);
        match self.core.terms[id] {
            _ if self.macros.contains_key(&id) => negated(),
            Term::Compare(op, left, right) => self.compare(arena, op, false, left, right),
            Term::Not(operand) => (self.value(arena, operand, Binding::Loosest), Binding::Loosest),
            _ => negated(),
        }
    }

    fn compare<'a>(
        &self,
        arena: &'a Arena<'a>,
        op: Comparison,
        holds: bool,
        left: TermId,
        right: TermId,
    ) -> (Doc<'a>, Binding) {
        let mirrored = self.core.terms.as_constant(left).is_some();
        let operators = match (op, holds) {
            (Comparison::Equal, true) => [" == ", " == "],
            (Comparison::Equal, false) => [" != ", " != "],
            (Comparison::Less, true) => [" < ", " > "],
            (Comparison::Less, false) => [" >= ", " <= "],
            (Comparison::AtMost, true) => [" <= ", " >= "],
            (Comparison::AtMost, false) => [" > ", " < "],
        };
        let [left, right] = if mirrored { [right, left] } else { [left, right] }
            .map(|side| self.value(arena, side, Binding::Sum));
        (left.append(operators[usize::from(mirrored)]).append(right), Binding::Comparison)
    }
}

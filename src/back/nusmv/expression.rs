//! Terms as NuSMV expressions.

use foldhash::HashMap;
use pretty::{Arena, DocAllocator};

use super::words::{INTEGERS, Word};
use crate::back::scalar::{Doc, Names, chain};
use crate::ir::Interval;
use crate::ir::core::{Arithmetic, Comparison, Core, ParameterId, Sort, Term, TermId};

/// NuSMV's stack overflows on a much longer set.
const LARGEST_SET: usize = 200;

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
    pub parameters: HashMap<ParameterId, String>,
    /// The terms that have a `DEFINE`.
    pub definitions: HashMap<TermId, String>,
    pub words: HashMap<TermId, Word>,
}

impl Expressions<'_> {
    pub fn word(&self, id: TermId) -> Option<Word> {
        self.words.get(&id).copied()
    }

    /// The type of a slot or a parameter, if it is a word.
    pub fn declared_word(&self, id: TermId) -> Option<Word> {
        Some(self.word(id)?.narrowed(self.core.terms.domain(id).range))
    }

    pub fn constant(&self, sort: Sort, value: i64, word: Option<Word>) -> String {
        match (sort, word) {
            (Sort::Bool, _) => if value == 0 { "FALSE" } else { "TRUE" }.to_owned(),
            (_, Some(word)) => word.literal(value),
            (Sort::Int, None) if INTEGERS.contains(value) => value.to_string(),
            (Sort::Int, None) => Word::holding(Interval::point(value), value < 0).literal(value),
            (Sort::Enum(enumeration), None) => self.names.variant(enumeration, value).to_owned(),
        }
    }

    pub fn condition<'a>(&self, arena: &'a Arena<'a>, id: TermId, needed: Binding) -> Doc<'a> {
        self.value(arena, id, None, needed)
    }

    /// `word` is the type that the place wants, which matters if the term is a constant.
    pub fn value<'a>(
        &self,
        arena: &'a Arena<'a>,
        id: TermId,
        word: Option<Word>,
        needed: Binding,
    ) -> Doc<'a> {
        let (doc, binding) = match self.definitions.get(&id) {
            Some(name) => (arena.text(name.clone()), Binding::Operand),
            None => self.spell(arena, id, word),
        };
        if binding < needed { doc.parens() } else { doc }
    }

    /// The term itself, even if it has a name.
    pub fn spell<'a>(&self, arena: &'a Arena<'a>, id: TermId, word: Option<Word>) -> (Doc<'a>, Binding) {
        let word = self.word(id).or(word);
        match &self.core.terms[id] {
            &Term::Constant(sort, value) => {
                let binding = if value < 0 { Binding::Comparison } else { Binding::Operand };
                (arena.text(self.constant(sort, value, word)), binding)
            }
            Term::Slot(slot) => (self.variable(arena, id, &self.names.slots[*slot]), Binding::Operand),
            Term::Parameter(parameter) => {
                (self.variable(arena, id, &self.parameters[parameter]), Binding::Operand)
            }
            &Term::Not(operand) => match self.core.terms[operand] {
                Term::Compare(Comparison::Equal, left, right) if !self.definitions.contains_key(&operand) => {
                    self.compare(arena, " != ", left, right)
                }
                _ => (
                    arena.text("!").append(self.condition(arena, operand, Binding::Operand)),
                    Binding::Operand,
                ),
            },
            Term::All(parts) => self.junction(arena, parts, " &"),
            Term::Any(parts) => {
                self.membership(arena, parts).unwrap_or_else(|| self.junction(arena, parts, " |"))
            }
            &Term::Compare(op, left, right) => match (op, self.core.terms.as_constant(left)) {
                (Comparison::Equal, _) => self.compare(arena, " = ", left, right),
                (Comparison::Less, None) => self.compare(arena, " < ", left, right),
                (Comparison::AtMost, None) => self.compare(arena, " <= ", left, right),
                (Comparison::Less, Some(_)) => self.compare(arena, " > ", right, left),
                (Comparison::AtMost, Some(_)) => self.compare(arena, " >= ", right, left),
            },
            &Term::Arithmetic(op, left, right) => self.arithmetic(arena, op, left, right, word),
            Term::Cases { arms, otherwise } => (self.cases(arena, arms, *otherwise, word), Binding::Operand),
            Term::Lookup(..) | Term::Stuck => unreachable!("lookups have names, and `Stuck` is spelled out"),
        }
    }

    fn variable<'a>(&self, arena: &'a Arena<'a>, id: TermId, name: &str) -> Doc<'a> {
        match self.word(id).zip(self.declared_word(id)) {
            Some((used, declared)) if used != declared => {
                arena.text(format!("extend({name}, {})", used.width - declared.width))
            }
            _ => arena.text(name.to_owned()),
        }
    }

    fn junction<'a>(
        &self,
        arena: &'a Arena<'a>,
        parts: &[TermId],
        operator: &'static str,
    ) -> (Doc<'a>, Binding) {
        let parts = parts.iter().map(|&part| self.condition(arena, part, Binding::Comparison)).collect();
        (chain(arena, parts, operator).nest(2), Binding::Junction)
    }

    /// `x in {a, b}`, if that is what the disjunction says.
    fn membership<'a>(&self, arena: &'a Arena<'a>, parts: &[TermId]) -> Option<(Doc<'a>, Binding)> {
        let terms = &self.core.terms;
        let equation = |&part: &TermId| match terms[part] {
            _ if self.definitions.contains_key(&part) => None,
            Term::Compare(Comparison::Equal, subject, value) => {
                terms.as_constant(value).map(|_| (subject, value))
            }
            _ => None,
        };
        let (subjects, values): (Vec<_>, Vec<_>) = parts.iter().map(equation).collect::<Option<_>>()?;
        let subject = *subjects.first().filter(|&&first| subjects.iter().all(|&other| other == first))?;
        if self.word(subject).is_some() {
            return None;
        }
        let set = |values: &[TermId]| {
            let values = values.iter().map(|&value| self.condition(arena, value, Binding::Loosest)).collect();
            let set = chain(arena, values, ",").nest(2).braces();
            self.condition(arena, subject, Binding::Operand).append(" in ").append(set)
        };
        let binding = if values.len() > LARGEST_SET { Binding::Junction } else { Binding::Comparison };
        Some((chain(arena, values.chunks(LARGEST_SET).map(set).collect(), " |"), binding))
    }

    fn compare<'a>(
        &self,
        arena: &'a Arena<'a>,
        operator: &'static str,
        left: TermId,
        right: TermId,
    ) -> (Doc<'a>, Binding) {
        let word = self.word(left).or(self.word(right));
        let side = |id| {
            let is_constant = self.core.terms.as_constant(id).is_some();
            self.value(arena, id, word, if is_constant { Binding::Loosest } else { Binding::Sum })
        };
        (side(left).append(operator).append(side(right)), Binding::Comparison)
    }

    fn arithmetic<'a>(
        &self,
        arena: &'a Arena<'a>,
        op: Arithmetic,
        left: TermId,
        right: TermId,
        word: Option<Word>,
    ) -> (Doc<'a>, Binding) {
        let (operator, binding, on_right) = match op {
            Arithmetic::Add => (" +", Binding::Sum, Binding::Product),
            Arithmetic::Subtract => (" -", Binding::Sum, Binding::Product),
            Arithmetic::Multiply => (" *", Binding::Product, Binding::Operand),
            Arithmetic::Divide => (" /", Binding::Product, Binding::Operand),
            Arithmetic::Modulo => (" mod", Binding::Product, Binding::Operand),
        };
        let mut second = self.value(arena, right, word, on_right);
        // A word's bits can be all zero even if its range leaves that out.
        if let (Arithmetic::Divide | Arithmetic::Modulo, Some(word)) = (op, self.word(right)) {
            let unless_zero = format!(" = {} ? {} : ", word.literal(0), word.literal(1));
            second = second.clone().append(unless_zero).append(second).parens();
        }
        (chain(arena, vec![self.value(arena, left, word, binding), second], operator), binding)
    }

    fn cases<'a>(
        &self,
        arena: &'a Arena<'a>,
        arms: &[(TermId, TermId)],
        otherwise: TermId,
        word: Option<Word>,
    ) -> Doc<'a> {
        let value = |id| self.value(arena, id, word, Binding::Loosest);
        let gap = || if arms.len() > 1 { arena.hardline() } else { arena.line() };
        let arm = |test: Doc<'a>, id| gap().append(test).append(" : ").append(value(id)).append(";");
        let tested = arms.iter().map(|&(test, id)| arm(self.condition(arena, test, Binding::Loosest), id));
        let arms = arena.concat(tested).append(arm(arena.text("TRUE"), otherwise));
        arena.text("case").append(arms.nest(2)).append(gap()).append("esac").group()
    }
}

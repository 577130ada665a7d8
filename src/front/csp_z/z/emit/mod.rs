//! From terms to expressions of the IR.
//!
//! In Z a false conjunct wins over an undefined one, whatever their order, while the IR stops at the
//! first error. So nothing here raises an error: each value comes with its *doubts*, the conditions
//! under which it has none, and a rule fails at the end if a doubt holds and no conjunct is false.

mod binders;
mod cases;
mod choose;
mod collections;
mod constants;
mod convert;
mod inequality;
mod invert;
mod members;
pub mod narrow;
mod predicate;
pub mod solve;
mod value;

use super::tables::{Doubt, Eval, Scope, add_doubts};
use crate::diagnostic::Diagnostic;
use crate::front::codes::TOO_LARGE;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::Form;
use crate::ir::{Binary, ErrorKind, Expr, ExprId};
use crate::source::Span;

/// How many terms may be worked on in all. Definitions that each use the last one twice reach it.
const MAX_WORK: usize = 3_000_000;

impl Compiler<'_> {
    pub fn spend(&mut self, span: Span, work: usize) -> Outcome<()> {
        self.z.work = self.z.work.saturating_add(work);
        if self.z.work <= MAX_WORK {
            return Ok(());
        }
        let span = *self.z.exhausted_at.get_or_insert(span);
        Err(Diagnostic::error(TOO_LARGE, "the Z part is too large once its definitions are written out")
            .label(span, "while working on this"))
    }

    /// Tries something whose result may not be used.
    pub fn speculate<T>(&mut self, attempt: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        let bounds = self.model.about.bounds.clone();
        let outcome = attempt(self);
        self.model.about.bounds = bounds;
        outcome.ok()
    }

    pub fn any_doubt(&mut self, doubts: &[Doubt]) -> ExprId {
        self.model.exprs.any(doubts.iter().map(|doubt| doubt.when))
    }

    pub fn is_limit(&self, doubt: &Doubt) -> bool {
        self.model.errors[doubt.error].kind == ErrorKind::Limit
    }

    /// The doubts, where `guard` holds.
    fn guarded(&mut self, guard: ExprId, doubts: Vec<Doubt>) -> Vec<Doubt> {
        let guarded: Vec<Doubt> = doubts
            .into_iter()
            .map(|doubt| Doubt { when: self.model.exprs.and(guard, doubt.when), ..doubt })
            .collect();
        guarded.into_iter().filter(|doubt| self.model.exprs.as_bool(doubt.when) != Some(false)).collect()
    }

    /// The phrase at `span` has this problem unless the condition holds.
    fn need(&mut self, condition: ExprId, problem: &str, span: Span, eval: &mut Eval) {
        let condition = self.decide(condition, eval.scope);
        if self.model.exprs.as_bool(condition) != Some(true) {
            let error = self.fault(format!("`{}` {problem}", self.quote(span)), span);
            add_doubts(&mut eval.doubts, [Doubt { when: self.model.exprs.not(condition), error }]);
        }
    }

    /// Adds a condition that is known to hold.
    pub fn know(&mut self, fact: ExprId, scope: &mut Scope) {
        if !scope.facts.insert(fact) {
            return;
        }
        let implied = match self.model.exprs[fact].clone() {
            Expr::All(parts) => parts,
            Expr::Binary(Binary::Less, left, right) => {
                let opposite = self.binary(Binary::AtMost, right, left);
                vec![
                    self.model.exprs.not(opposite),
                    self.model.exprs.unequal(left, right),
                    self.model.exprs.unequal(right, left),
                ]
            }
            Expr::Binary(Binary::AtMost, left, right) => {
                let opposite = self.binary(Binary::Less, right, left);
                vec![self.model.exprs.not(opposite)]
            }
            Expr::Binary(op @ (Binary::Equal | Binary::Subset), left, right) => {
                scope.subsets.entry(right).or_default().push(left);
                if op == Binary::Equal {
                    scope.subsets.entry(left).or_default().push(right);
                    scope.literals.extend(self.model.exprs.as_literal(right).map(|_| (left, right)));
                }
                Vec::new()
            }
            Expr::Binary(Binary::Member, element, set) => match self.model.exprs[set] {
                Expr::Binary(Binary::Range, low, _)
                    if self.model.exprs.as_int(low).is_some_and(|low| low > 0) =>
                {
                    let zero = self.model.exprs.int(0);
                    vec![self.model.exprs.unequal(element, zero)]
                }
                _ => Vec::new(),
            },
            Expr::Not(inner) => match self.model.exprs[inner].clone() {
                Expr::Any(parts) => parts.into_iter().map(|part| self.model.exprs.not(part)).collect(),
                Expr::Binary(Binary::Less, left, right) => vec![self.binary(Binary::AtMost, right, left)],
                Expr::Binary(Binary::AtMost, left, right) => vec![self.binary(Binary::Less, right, left)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        implied.into_iter().for_each(|fact| self.know(fact, scope));
    }

    /// The condition, or its value if the facts tell it.
    fn decide(&mut self, condition: ExprId, scope: &Scope) -> ExprId {
        let negation = self.model.exprs.not(condition);
        if scope.facts.contains(&condition) || scope.facts.contains(&negation) {
            return self.model.exprs.bool(scope.facts.contains(&condition));
        }
        match self.model.exprs[condition] {
            Expr::Binary(Binary::Equal, left, right) if self.model.exprs.as_literal(right).is_some() => {
                scope.literals.get(&left).map_or(condition, |&literal| self.model.exprs.equal(literal, right))
            }
            Expr::Binary(Binary::Equal, left, right) if left == right => self.model.exprs.bool(true),
            _ => condition,
        }
    }

    /// `element \in set`, which is `true` if the element is known to be in a part of the set.
    fn is_member(&mut self, element: ExprId, form: &Form, set: ExprId, scope: &Scope) -> ExprId {
        for &part in scope.subsets.get(&set).into_iter().flatten().chain([&set]) {
            let member = self.binary(Binary::Member, element, part);
            let whole = match self.model.exprs[part] {
                Expr::Constant(constant) => self.model.constants[constant].value,
                _ => part,
            };
            let covers = match self.model.exprs[whole] {
                Expr::Values(ref ty) => form.is_within(&Form::of_export(ty)),
                Expr::Binary(Binary::Range, low, high) => {
                    let ends = self.model.exprs.as_int(low).zip(self.model.exprs.as_int(high));
                    ends.is_some_and(|(low, high)| low <= form.range().low && form.range().high <= high)
                }
                _ => false,
            };
            if covers || scope.facts.contains(&member) {
                return self.model.exprs.bool(true);
            }
        }
        self.binary(Binary::Member, element, set)
    }
}

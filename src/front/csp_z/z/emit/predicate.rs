//! Predicates, which are true, false or undefined.

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder};
use crate::front::csp_z::toolkit::Tool;
use crate::front::csp_z::z::tables::{Doubt, Eval, Scope, Val, add_doubts};
use crate::front::csp_z::z::term::{At, Binder, Kind, Op, Term};
use crate::ir::{Binary, Expr, ExprId, Unary};

/// Both conditions can always be evaluated.
#[derive(Clone, Debug)]
pub struct Truth {
    pub holds: ExprId,
    /// It holds, or it is undefined.
    pub may: ExprId,
    /// Where it is undefined, one of these holds.
    pub doubts: Vec<Doubt>,
    /// And nowhere else does one hold.
    pub exact: bool,
}

impl Compiler<'_> {
    pub fn truth(&mut self, term: &Term, scope: &Scope) -> Outcome<Truth> {
        self.spend(term.span, 1)?;
        let at = At(term.span);
        match &term.kind {
            Kind::Bind(Binder::Exists, variables, condition, _) => {
                return self.exists(variables, condition, scope);
            }
            Kind::Bind(Binder::Forall, variables, condition, body) => {
                return self.forall(variables, condition, body, scope);
            }
            _ => {}
        }
        match term.as_op() {
            Some((op @ (Op::And | Op::Or), parts)) => self.junction(parts, *op == Op::And, scope),
            Some((Op::Not, [inner])) => self.truth(inner, scope).map(|truth| self.negation(truth)),
            Some((Op::Implies, [premise, conclusion])) => {
                self.junction(&[at.not(premise), conclusion.clone()], false, scope)
            }
            Some((Op::If, [condition, then, otherwise])) => self.junction(
                &[at.all([condition.clone(), then.clone()]), at.all([at.not(condition), otherwise.clone()])],
                false,
                scope,
            ),
            Some((Op::Iff, [left, right])) => {
                let (left, right) = (self.truth(left, scope)?, self.truth(right, scope)?);
                let mut doubts = self.exact_doubts(&left);
                add_doubts(&mut doubts, self.exact_doubts(&right));
                let same = self.model.exprs.equal(left.holds, right.holds);
                Ok(self.atom(same, Eval { scope, doubts }))
            }
            Some((op @ (Op::In | Op::Subset), [part, set])) if self.is_symbolic(set)? => {
                self.nested(term.span, |this| this.within(op, part, set, at, scope))
            }
            _ => {
                let mut eval = Eval::new(scope);
                let condition = self.relation(term, &mut eval)?;
                Ok(self.atom(condition, eval))
            }
        }
    }

    pub fn atom(&mut self, condition: ExprId, eval: Eval) -> Truth {
        let (condition, doubt) = (self.decide(condition, eval.scope), self.any_doubt(&eval.doubts));
        let defined = self.model.exprs.not(doubt);
        let may = if self.model.exprs.as_bool(condition) == Some(true) {
            condition
        } else {
            self.model.exprs.or(doubt, condition)
        };
        Truth { holds: self.model.exprs.and(defined, condition), may, doubts: eval.doubts, exact: true }
    }

    fn negation(&mut self, truth: Truth) -> Truth {
        Truth { holds: self.model.exprs.not(truth.may), may: self.model.exprs.not(truth.holds), ..truth }
    }

    /// Doubts of which one holds exactly where the predicate is undefined.
    pub fn exact_doubts(&mut self, truth: &Truth) -> Vec<Doubt> {
        if truth.exact || truth.doubts.is_empty() {
            return truth.doubts.clone();
        }
        let fails = self.model.exprs.not(truth.holds);
        let undefined = self.model.exprs.and(truth.may, fails);
        self.guarded(undefined, truth.doubts.clone())
    }

    /// A part that is always defined is a fact, or its negation is, for the parts after it.
    fn junction(&mut self, parts: &[Term], all: bool, scope: &Scope) -> Outcome<Truth> {
        let (mut inner, mut guards, mut truths) = (scope.clone(), Vec::new(), Vec::new());
        for part in parts {
            let mut truth = self.truth(part, &inner)?;
            let decided = self.model.exprs.as_bool(if all { truth.may } else { truth.holds }) == Some(!all);
            if truth.doubts.is_empty() {
                let fact = if all { truth.holds } else { self.model.exprs.not(truth.holds) };
                self.know(fact, &mut inner);
                guards.push(fact);
            } else {
                let guard = self.model.exprs.all(guards.iter().copied());
                truth.doubts = self.guarded(guard, truth.doubts);
            }
            if decided {
                let constant = self.model.exprs.bool(!all);
                return Ok(self.atom(constant, Eval::new(scope)));
            }
            truths.push(truth);
        }
        Ok(self.connect(truths, all))
    }

    pub fn connect(&mut self, mut truths: Vec<Truth>, all: bool) -> Truth {
        truths
            .retain(|truth| self.model.exprs.as_bool(if all { truth.holds } else { truth.may }) != Some(all));
        let mut join = |pick: fn(&Truth) -> ExprId| {
            if all {
                self.model.exprs.all(truths.iter().map(pick))
            } else {
                self.model.exprs.any(truths.iter().map(pick))
            }
        };
        let (holds, may, exact) =
            (join(|truth| truth.holds), join(|truth| truth.may), truths.len() == 1 && truths[0].exact);
        let mut doubts = Vec::new();
        truths.into_iter().for_each(|truth| add_doubts(&mut doubts, truth.doubts));
        Truth { holds, may, doubts, exact }
    }

    fn relation(&mut self, term: &Term, eval: &mut Eval) -> Outcome<ExprId> {
        Ok(match term.as_op() {
            Some((Op::Equal, [left, right])) => {
                let (left, right) = (self.val(left, eval)?, self.val(right, eval)?);
                self.equality(left, right)
            }
            Some((op @ (Op::Less | Op::AtMost), [left, right])) => {
                let (left, right) = (self.val(left, eval)?, self.val(right, eval)?);
                self.comparison(&left, &right, *op == Op::Less)
            }
            Some((Op::In, [element, set])) => {
                let (element, whole) = (self.val(element, eval)?, self.exact_form(set)?);
                if whole.is_some_and(|whole| element.form.is_within(&whole)) {
                    return Ok(self.model.exprs.bool(true));
                }
                let set = self.val(set, eval)?;
                let (element, set) = self.alike_members(&element, &set);
                self.is_member(element.expr, &element.form, set.expr, eval.scope)
            }
            Some((Op::Subset, [part, set])) => {
                let (part, whole) = (self.val(part, eval)?, self.exact_form(set)?);
                if part.form.is_empty() || whole.is_some_and(|whole| part.form.element().is_within(&whole)) {
                    return Ok(self.model.exprs.bool(true));
                }
                let set = self.val(set, eval)?;
                let sets = [self.as_set(&part), self.as_set(&set)];
                let (sets, _) = self.alike(&sets);
                self.binary(Binary::Subset, sets[0], sets[1])
            }
            Some((op @ (Op::Prefix | Op::Suffix | Op::Infix), [part, whole])) => {
                let sequences = [self.sequence(part, eval)?, self.sequence(whole, eval)?];
                let (sequences, _) = self.alike(&sequences);
                self.tool(
                    if *op == Op::Prefix {
                        Tool::IsPrefix
                    } else if *op == Op::Suffix {
                        Tool::IsSuffix
                    } else {
                        Tool::IsInfix
                    },
                    &sequences,
                )
            }
            Some((op @ (Op::IsFunction | Op::IsSeq), [operand])) => {
                let wanted = if *op == Op::IsSeq {
                    Form::Nothing.seq(None)
                } else {
                    Form::function(Holder::Pairs, Form::Nothing, Form::Nothing)
                };
                let value = self.val(operand, eval)?;
                self.convert(&value, &wanted).0
            }
            Some((Op::Is(tag), [operand])) => {
                let value = self.val(operand, eval)?;
                self.unary(Unary::Is(*tag), value.expr)
            }
            _ => self.val(term, eval)?.expr,
        })
    }

    /// Emptiness has one spelling, so that a guard is known for one whichever way it is written.
    fn equality(&mut self, left: Val, right: Val) -> ExprId {
        if left.form.is_empty() || right.form.is_empty() {
            let size = self.size(if left.form.is_empty() { &right } else { &left });
            let zero = self.model.exprs.int(0);
            return self.model.exprs.equal(size.expr, zero);
        }
        let (sides, _) = self.alike(&[left, right]);
        self.model.exprs.equal(sides[0], sides[1])
    }

    fn comparison(&mut self, left: &Val, right: &Val, strict: bool) -> ExprId {
        let gap = right.form.range().plus(left.form.range().negated());
        if gap.low >= i64::from(strict) || gap.high < i64::from(strict) {
            return self.model.exprs.bool(gap.low >= i64::from(strict));
        }
        let is_size = matches!(self.model.exprs[right.expr], Expr::Unary(Unary::Card | Unary::Length, _));
        if is_size && self.model.exprs.as_int(left.expr) == Some(i64::from(!strict)) {
            let zero = self.model.exprs.int(0);
            return self.model.exprs.unequal(right.expr, zero);
        }
        self.binary(if strict { Binary::Less } else { Binary::AtMost }, left.expr, right.expr)
    }
}

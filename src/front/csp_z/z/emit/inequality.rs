//! The bounds that linear inequalities put on integers and lengths.

use super::narrow::Forms;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::z::tables::{Eval, Scope, Val};
use crate::front::csp_z::z::term::{At, Name, Op, Term};

/// A sum that is at most zero.
struct Inequality {
    terms: Vec<(i64, Term)>,
    constant: i64,
}

impl Inequality {
    /// Those that a predicate implies.
    fn all_of(predicate: &Term) -> Vec<Inequality> {
        let at_most = |left: &Term, right: &Term, constant: i64| {
            let mut sum = Inequality { terms: Vec::new(), constant };
            sum.add(left, 1).and_then(|()| sum.add(right, -1)).map(|()| sum)
        };
        let sums = match predicate.as_op() {
            Some((Op::Less, [left, right])) => vec![at_most(left, right, 1)],
            Some((Op::AtMost, [left, right])) => vec![at_most(left, right, 0)],
            Some((Op::Equal, [left, right])) => vec![at_most(left, right, 0), at_most(right, left, 0)],
            Some((Op::In, [element, set])) => match set.operands(&Op::Range) {
                Some([low, high]) => vec![at_most(low, element, 0), at_most(element, high, 0)],
                _ => Vec::new(),
            },
            Some((Op::Not, [inner])) => match inner.as_op() {
                Some((Op::Less, [left, right])) => vec![at_most(right, left, 0)],
                Some((Op::AtMost, [left, right])) => vec![at_most(right, left, 1)],
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        sums.into_iter().flatten().collect()
    }

    fn add(&mut self, term: &Term, factor: i64) -> Option<()> {
        let literal =
            |term: &Term| if let Some((Op::Int(value), _)) = term.as_op() { Some(*value) } else { None };
        match term.as_op() {
            Some((Op::Int(value), _)) => {
                self.constant = self.constant.checked_add(value.checked_mul(factor)?)?
            }
            Some((Op::Add, [left, right])) => {
                self.add(left, factor).and_then(|()| self.add(right, factor))?
            }
            Some((Op::Subtract, [left, right])) => {
                self.add(left, factor).and_then(|()| self.add(right, factor.checked_neg()?))?
            }
            Some((Op::Negate, [inner])) => self.add(inner, factor.checked_neg()?)?,
            Some((Op::Multiply, [scale, inner] | [inner, scale])) if literal(scale).is_some() => {
                self.add(inner, factor.checked_mul(literal(scale)?)?)?
            }
            _ => self.terms.push((factor, term.clone())),
        }
        Some(())
    }
}

impl Compiler<'_> {
    pub fn learn_bounds(&mut self, predicate: &Term, forms: &mut Forms, scope: &Scope) {
        Inequality::all_of(predicate).iter().for_each(|sum| self.learn_from_sum(sum, forms, scope));
    }

    fn learn_from_sum(&mut self, sum: &Inequality, forms: &mut Forms, scope: &Scope) {
        for (at, (factor, target)) in sum.terms.iter().enumerate().filter(|(_, (factor, _))| *factor != 0) {
            let (name, is_size) = match target.operands(&Op::Card) {
                Some([set]) => (set.as_name(), true),
                _ => (target.as_name(), false),
            };
            let measurable = |form: &&mut Form| {
                if is_size { matches!(form, Form::Seq(..)) } else { matches!(form, Form::Int(_)) }
            };
            let Some(form) = name.and_then(|name| forms.get_mut(name)).filter(measurable) else { continue };
            let others = sum.terms.iter().enumerate().filter(|(other, _)| *other != at);
            let rest = others.fold(Range::point(sum.constant), |rest, (_, (factor, term))| {
                rest.plus(self.range_of(*factor, term, scope))
            });
            if rest.has_low() {
                let most = (-rest.low).div_euclid(factor.saturating_abs());
                let range = if *factor > 0 { Range::new(Range::ALL.low, most) } else { Range::from(-most) };
                let longest = Form::Nothing.seq(u32::try_from(range.high.max(0)).ok());
                *form = form.narrowed(&if is_size { longest } else { Form::Int(range) });
            }
        }
    }

    fn range_of(&mut self, factor: i64, term: &Term, scope: &Scope) -> Range {
        let range = self.form_of(term, scope).map_or(Range::ALL, |form| form.range());
        range.times(Range::point(factor))
    }

    /// A bound on an unknown integer in terms of what is known: from above if `upper`, else from below.
    pub fn bound_on(
        &mut self,
        name: &Name,
        upper: bool,
        forms: &Forms,
        conjuncts: &[Term],
        scope: &Scope,
    ) -> Option<Val> {
        let (sign, inside) = (if upper { 1 } else { -1 }, self.supposing(forms, scope));
        conjuncts
            .iter()
            .filter(|conjunct| conjunct.free.contains(name))
            .flat_map(Inequality::all_of)
            .find_map(|sum| {
                let position = sum
                    .terms
                    .iter()
                    .position(|(factor, term)| *factor == sign && term.as_name() == Some(name))?;
                let at = At(sum.terms[position].1.span);
                let (mut constant, mut known) = (Range::point(sum.constant), Vec::new());
                for (_, (factor, term)) in
                    sum.terms.iter().enumerate().filter(|(other, _)| *other != position)
                {
                    if term.free.iter().any(|name| forms.contains_key(name)) {
                        constant = constant.plus(self.range_of(*factor, term, &inside));
                    } else {
                        known.push(if factor.saturating_mul(sign) == -1 {
                            term.clone()
                        } else {
                            at.op(Op::Multiply, [&at.int(factor.saturating_mul(-sign)), term])
                        });
                    }
                }
                known.extend(
                    constant
                        .has_low()
                        .then_some(-constant.low * sign)
                        .map(|offset| (offset != 0).then(|| at.int(offset)))?,
                );
                let bound = known.into_iter().reduce(|sum, term| at.op(Op::Add, [&sum, &term]))?;
                let mut eval = Eval::new(scope);
                self.speculate(|this| this.val(&bound, &mut eval)).filter(|_| eval.doubts.is_empty())
            })
    }
}

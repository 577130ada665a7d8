//! What some conjuncts tell of their unknowns before any of them is solved.

use indexmap::IndexMap;

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::z::tables::{Eval, Scope, Val};
use crate::front::csp_z::z::term::{At, Binder, Kind, Name, Op, Term, Variable};
use crate::source::Span;

/// The form of each unknown. It is `Nothing` as long as not even its type is known.
pub type Forms = IndexMap<Name, Form>;

/// How often bounds are passed from one unknown to the next.
const ROUNDS: usize = 4;

/// A sum that is at most zero.
pub struct Inequality {
    terms: Vec<(i64, Term)>,
    constant: i64,
}

impl Inequality {
    /// Those that a predicate implies.
    pub fn all_of(predicate: &Term) -> Vec<Inequality> {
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
    /// The form of a term's value, unless that rests on a cut.
    pub fn form_of(&mut self, term: &Term, scope: &Scope) -> Option<Form> {
        self.speculate(|this| {
            let mut eval = Eval::new(scope);
            let form = this.val(term, &mut eval)?.form;
            Ok((!eval.doubts.iter().any(|doubt| this.is_limit(doubt))).then_some(form))
        })?
    }

    pub fn type_forms(&self, variables: &[Variable]) -> Forms {
        let form = |variable: &Variable| {
            variable.ty.as_ref().map_or(Form::Nothing, |ty| Form::of_type(ty, &self.types))
        };
        variables.iter().map(|variable| (variable.name.clone(), form(variable))).collect()
    }

    /// The scope, with a stand-in for each unknown whose type is known.
    fn supposing(&mut self, forms: &Forms, scope: &Scope) -> Scope {
        let mut scope = scope.clone();
        for (name, form) in forms {
            scope.values.remove(name);
            if *form != Form::Nothing {
                let local = self.model.local("", Span::NONE, form.export());
                scope.values.insert(
                    name.clone(),
                    (Val::new(self.model.exprs.local(local), form.clone()), Vec::new()),
                );
            }
        }
        scope
    }

    pub fn body_form(
        &mut self,
        variables: &[Variable],
        condition: &Term,
        body: &Term,
        scope: &Scope,
    ) -> Option<Form> {
        let mut forms = self.type_forms(variables);
        self.narrow(&mut forms, &condition.conjuncts(), scope, true);
        let inside = self.supposing(&forms, scope);
        self.form_of(body, &inside)
    }

    /// Narrows by memberships first, since declarations say how a value is best held; and then, if
    /// `fully`, by all else.
    pub fn narrow(&mut self, forms: &mut Forms, conjuncts: &[Term], scope: &Scope, fully: bool) {
        for round in 0..=if fully { ROUNDS } else { 0 } {
            let (before, inside) = (forms.clone(), self.supposing(forms, scope));
            conjuncts.iter().for_each(|conjunct| self.learn(conjunct, forms, &inside, round > 0));
            if round > 0 && *forms == before {
                break;
            }
        }
    }

    fn learn(&mut self, predicate: &Term, forms: &mut Forms, scope: &Scope, fully: bool) {
        if !predicate.free.iter().any(|name| forms.contains_key(name)) {
            return;
        }
        if let Kind::Bind(Binder::Exists, variables, condition, _) = &predicate.kind {
            let outer =
                |conjunct: &Term| variables.iter().all(|variable| !conjunct.free.contains(&variable.name));
            return condition
                .conjuncts()
                .iter()
                .filter(|conjunct| outer(conjunct))
                .for_each(|conjunct| self.learn(conjunct, forms, scope, fully));
        }
        match predicate.as_op() {
            Some((Op::And, parts)) => parts.iter().for_each(|part| self.learn(part, forms, scope, fully)),
            Some((Op::Or, branches)) => {
                let mut outcomes = Vec::new();
                for branch in branches {
                    outcomes.push(forms.clone());
                    outcomes.last_mut().into_iter().for_each(|forms| self.learn(branch, forms, scope, fully));
                }
                for (name, form) in forms
                    .iter_mut()
                    .filter(|(name, _)| outcomes.iter().all(|forms| forms[*name] != Form::Nothing))
                {
                    *form =
                        form.meet(&outcomes.iter().fold(Form::Nothing, |all, forms| all.join(&forms[name])));
                }
            }
            Some((Op::In, [element, set])) if is_target(element, forms) => {
                self.element_form(set, scope)
                    .into_iter()
                    .for_each(|form| restrict(element, &form, forms, !fully));
            }
            Some((Op::Subset, [part, set])) if fully && is_target(part, forms) => {
                self.element_form(set, scope)
                    .into_iter()
                    .for_each(|form| restrict(part, &form.set(), forms, false));
            }
            Some((Op::Equal, [left, right])) if fully => {
                for (target, other) in [(left, right), (right, left)] {
                    if is_target(target, forms)
                        && let Some(form) = self.form_of(other, scope)
                    {
                        restrict(target, &form, forms, false);
                    }
                }
            }
            _ => {}
        }
        if fully {
            Inequality::all_of(predicate).iter().for_each(|sum| self.learn_bounds(sum, forms, scope));
        }
    }

    fn learn_bounds(&mut self, sum: &Inequality, forms: &mut Forms, scope: &Scope) {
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

/// Whether the form of this term would say something of an unknown.
fn is_target(term: &Term, forms: &Forms) -> bool {
    match term.as_op() {
        Some((Op::Tuple | Op::Dom | Op::Ran | Op::Concat | Op::Seq, parts)) => {
            parts.iter().any(|part| is_target(part, forms))
        }
        _ => term.as_name().is_some_and(|name| forms.contains_key(name)),
    }
}

/// Only a declaration may change how an unknown is held.
fn restrict(term: &Term, by: &Form, forms: &mut Forms, declares: bool) {
    match term.as_op() {
        Some((Op::Tuple, parts)) => parts
            .iter()
            .enumerate()
            .for_each(|(index, part)| restrict(part, &by.field(index), forms, declares)),
        Some((Op::Dom | Op::Ran, [relation]))
            if relation
                .as_name()
                .and_then(|name| forms.get(name))
                .is_none_or(|form| *form == Form::Nothing) => {}
        Some((Op::Concat, parts)) if matches!(by, Form::Seq(..)) => {
            parts.iter().for_each(|part| restrict(part, by, forms, false))
        }
        Some((Op::Seq, items)) => {
            items.iter().for_each(|item| restrict(item, &by.element().field(1), forms, false))
        }
        Some((Op::Dom, [relation])) => {
            restrict(relation, &by.element().pair(Form::Nothing).set(), forms, false)
        }
        Some((Op::Ran, [relation])) => {
            restrict(relation, &Form::Nothing.pair(by.element()).set(), forms, false)
        }
        _ => {
            if let Some(form) = term.as_name().and_then(|name| forms.get_mut(name)) {
                *form = if declares { form.meet(by) } else { form.narrowed(by) };
            }
        }
    }
}

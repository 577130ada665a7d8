//! What some conjuncts tell of their unknowns before any of them is solved.

use indexmap::IndexMap;

use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::z::tables::{Eval, Scope, Val};
use crate::front::csp_z::z::term::{At, Binder, Kind, Name, Op, Substitution, Term, Variable};
use crate::source::Span;

/// The form of each unknown. It is `Nothing` as long as not even its type is known.
pub type Forms = IndexMap<Name, Form>;

/// How often bounds are passed from one unknown to the next.
const ROUNDS: usize = 4;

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
    pub fn supposing(&mut self, forms: &Forms, scope: &Scope) -> Scope {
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
        let restated = if fully { over_domains(conjuncts) } else { Vec::new() };
        for round in 0..=if fully { ROUNDS } else { 0 } {
            let (before, inside) = (forms.clone(), self.supposing(forms, scope));
            conjuncts
                .iter()
                .chain(&restated)
                .for_each(|conjunct| self.learn(conjunct, forms, &inside, round > 0));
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
        if let Kind::Bind(Binder::Forall, variables, condition, body) = &predicate.kind
            && let ([each], Some([member, set]), true) = (&variables[..], condition.operands(&Op::In), fully)
            && member.as_name() == Some(&each.name)
            && !set.free.contains(&each.name)
        {
            return self.learn_of_all(each, set, body, forms, scope);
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
                    .for_each(|form| self.restrict(element, &form, forms, scope, !fully));
            }
            Some((Op::Subset, [part, set])) if fully && is_target(part, forms) => {
                self.element_form(set, scope)
                    .into_iter()
                    .for_each(|form| self.restrict(part, &form.set(), forms, scope, false));
            }
            Some((Op::Equal, [left, right])) if fully => {
                for (target, other) in [(left, right), (right, left)] {
                    if is_target(target, forms)
                        && let Some(form) = self.form_of(other, scope)
                    {
                        self.restrict(target, &form, forms, scope, false);
                    }
                }
            }
            _ => {}
        }
        if fully {
            self.learn_bounds(predicate, forms, scope);
        }
    }

    /// `\forall x : s @ P` bounds the members of `s`, and the values of each function that `P` applies to all its keys.
    fn learn_of_all(&mut self, each: &Variable, set: &Term, body: &Term, forms: &mut Forms, scope: &Scope) {
        let is_domain_of =
            |name: &Name| set.operands(&Op::Dom).is_some_and(|of| of[0].as_name() == Some(name));
        let (whole, mut body) = (self.exact_form(set).ok().flatten(), body.clone());
        let mut inner = self.type_forms(std::slice::from_ref(each));
        let mut targets = vec![(set.clone(), each.name.clone())];
        for (name, form) in forms.iter().filter(|(name, form)| form.is_function() && **name != each.name) {
            let covers = whole.as_ref().is_some_and(|whole| form.element().field(0).is_within(whole));
            if body.free.contains(name) && (covers || is_domain_of(name)) {
                let value = self.z.variable("y", body.span);
                body = with_value(&body, [name, &each.name], &value.term());
                inner.insert(value.name.clone(), form.element().field(1));
                targets.push((At(set.span).op(Op::Ran, [&Term::name(name.clone(), set.span)]), value.name));
            }
        }
        targets.retain(|(target, _)| is_target(target, forms));
        if !targets.is_empty() {
            self.narrow(&mut inner, &body.conjuncts(), scope, true);
        }
        for (target, name) in targets.iter().filter(|(_, name)| inner[name] != Form::Nothing) {
            self.restrict(target, &inner[name].clone().set(), forms, scope, false);
        }
    }

    /// Learns from a term having a value of the form `by`. Only a declaration may change how an unknown is held.
    fn restrict(&mut self, term: &Term, by: &Form, forms: &mut Forms, scope: &Scope, declares: bool) {
        let is_typed = |relation: &Term| {
            relation.as_name().and_then(|name| forms.get(name)).is_some_and(|form| *form != Form::Nothing)
        };
        let each =
            |parts: &[Term], form: Form| parts.iter().map(|part| (part.clone(), form.clone())).collect();
        let parts: Vec<(Term, Form)> = match (term.as_op(), by) {
            (_, Form::Nothing) => return,
            (Some((Op::Tuple, parts)), _) => {
                let restrict = |(index, part)| self.restrict(part, &by.field(index), forms, scope, declares);
                return parts.iter().enumerate().for_each(restrict);
            }
            (Some((Op::Concat, parts)), Form::Seq(..)) => each(parts, by.clone()),
            (Some((Op::Union, parts) | (Op::Override, [_, parts @ ..])), _) => {
                each(parts, by.element().set())
            }
            (Some((Op::Set, items)), _) => each(items, by.element()),
            (Some((Op::Seq, items)), _) => each(items, by.element().field(1)),
            (Some((Op::Dom, of)), _) if is_typed(&of[0]) => each(of, by.element().pair(Form::Nothing).set()),
            (Some((Op::Ran, of)), _) if is_typed(&of[0]) => each(of, Form::Nothing.pair(by.element()).set()),
            (Some(_), Form::Int(range)) => {
                let at = At(term.span);
                let low = range.has_low().then(|| at.op(Op::AtMost, [&at.int(range.low), term]));
                let high = range.has_high().then(|| at.op(Op::AtMost, [term, &at.int(range.high)]));
                return low.iter().chain(&high).for_each(|bound| self.learn_bounds(bound, forms, scope));
            }
            _ => {
                if let Some(form) = term.as_name().and_then(|name| forms.get_mut(name)) {
                    *form = if declares { form.meet(by) } else { form.narrowed(by) };
                }
                return;
            }
        };
        parts.iter().for_each(|(part, form)| self.restrict(part, form, forms, scope, false));
    }
}

/// Whether the form of this term would say something of an unknown.
fn is_target(term: &Term, forms: &Forms) -> bool {
    use Op::{Add, Concat, Dom, Multiply, Override, Ran, Seq, Set, Subtract, Tuple, Union};
    match term.as_op() {
        Some((Tuple | Dom | Ran | Concat | Seq | Set | Union | Add | Subtract | Multiply, parts))
        | Some((Override, [_, parts @ ..])) => parts.iter().any(|part| is_target(part, forms)),
        _ => term.as_name().is_some_and(|name| forms.contains_key(name)),
    }
}

/// The term with `value` in place of one function's application to one name, except under binders.
fn with_value(term: &Term, application: [&Name; 2], value: &Term) -> Term {
    match term.as_op() {
        Some((Op::Apply, parts)) if parts.iter().map(Term::as_name).eq(application.map(Some)) => {
            value.clone()
        }
        Some((op, parts)) if term.free.contains(application[0]) => {
            Term::op(op.clone(), parts.iter().map(|part| with_value(part, application, value)), term.span)
        }
        _ => term.clone(),
    }
}

/// The universal conjuncts again, with each set that an equation makes a domain written as that domain.
fn over_domains(conjuncts: &[Term]) -> Vec<Term> {
    let domain = |conjunct: &Term| match conjunct.operands(&Op::Equal)? {
        [name, domain] | [domain, name] if domain.operands(&Op::Dom).is_some() => {
            Some((name.as_name()?.clone(), domain.clone()))
        }
        _ => None,
    };
    let domains: Substitution = conjuncts.iter().filter_map(domain).collect();
    let universal =
        conjuncts.iter().filter(|conjunct| matches!(conjunct.kind, Kind::Bind(Binder::Forall, ..)));
    let mentioning = universal.filter(|conjunct| conjunct.free.iter().any(|name| domains.contains_key(name)));
    mentioning.map(|conjunct| conjunct.substitute(&domains)).collect()
}

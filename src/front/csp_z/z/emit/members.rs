//! Sets that are tested without being listed: power sets, function spaces, the numbers and the like.

use super::predicate::Truth;
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::{Outcome, infinite};
use crate::front::csp_z::form::{Form, Holder, Range};
use crate::front::csp_z::z::tables::{Eval, Scope, Val};
use crate::front::csp_z::z::term::{Arrow, At, Binder, Kind, Name, Op, Substitution, Term, Variable};

impl Compiler<'_> {
    /// The term, or what it is defined as if it names a constant that is not recursive.
    pub fn unfolded(&mut self, term: &Term) -> Outcome<Term> {
        let mut term = term.clone();
        while let Some(&Name::Global(index)) = term.as_name()
            && let Some(definition) = self.plain_definition(index)?
        {
            term = definition;
        }
        Ok(term)
    }

    pub fn is_symbolic(&mut self, set: &Term) -> Outcome<bool> {
        let set = self.unfolded(set)?;
        self.spend(set.span, 1)?;
        Ok(match &set.kind {
            Kind::Bind(binder, ..) => matches!(binder, Binder::Set | Binder::Lambda),
            Kind::Op(
                Op::All(_) | Op::Carrier(_) | Op::Power | Op::Product | Op::Functions(_) | Op::Seqs,
                _,
            ) => true,
            Kind::Op(
                Op::Union | Op::Intersection | Op::Difference | Op::Inverse | Op::Identity | Op::If,
                operands,
            ) => {
                let sets = &operands[usize::from(operands.len() == 3)..];
                sets.iter().try_fold(false, |found, set| Ok(found || self.is_symbolic(set)?))?
            }
            _ => false,
        })
    }

    /// `part \in set` or `part \subseteq set`, for a symbolic set.
    pub fn within(&mut self, op: &Op, part: &Term, set: &Term, at: At, scope: &Scope) -> Outcome<Truth> {
        if let Some(whole) = self.exact_form(set)?
            && !self.is_symbolic(part)?
        {
            let mut eval = Eval::new(scope);
            let form = self.val(part, &mut eval)?.form;
            if if *op == Op::In {
                form.is_within(&whole)
            } else {
                form.is_empty() || form.element().is_within(&whole)
            } {
                let always = self.model.exprs.bool(true);
                return Ok(self.atom(always, eval));
            }
        }
        if *op == Op::In {
            let test = self.membership(part, set, at)?;
            return self.truth(&test, scope);
        }
        let each = self.z.variable("x", at.0);
        self.truth(
            &at.bind(Binder::Forall, &each, at.member(&each.term(), part), at.member(&each.term(), set)),
            scope,
        )
    }

    /// What it means to be a member of a symbolic set.
    pub fn membership(&mut self, x: &Term, set: &Term, at: At) -> Outcome<Term> {
        let set = self.unfolded(set)?;
        let (dom, ran) = (|| at.op(Op::Dom, [x]), || at.op(Op::Ran, [x]));
        let subset = |part: &Term, whole: &Term| at.op(Op::Subset, [part, whole]);
        let (op, operands) = match &set.kind {
            Kind::Bind(_, variables, condition, body) => {
                if let ([only], Some(name)) = (&variables[..], body.as_name())
                    && only.name == *name
                {
                    return Ok(condition.substitute(&Substitution::from_iter([(name.clone(), x.clone())])));
                }
                let (variables, fresh) = self.refreshed(variables);
                return Ok(Term::exists(
                    variables,
                    at.all([condition.substitute(&fresh), at.equal(&body.substitute(&fresh), x)]),
                    at.0,
                ));
            }
            Kind::Op(op, operands) => (op, &operands[..]),
            Kind::Name(_) => return Ok(at.member(x, &set)),
        };
        Ok(match (op, operands) {
            (Op::All(form), _) => form_test(x, form, at),
            (Op::Power, [base]) => subset(x, base),
            (Op::Product, sets) => at.all(
                sets.iter().enumerate().map(|(index, set)| at.member(&part(x, index, sets.len(), at), set)),
            ),
            (Op::Seqs, [items]) => at.all([at.op(Op::IsSeq, [x]), subset(&ran(), items)]),
            (Op::Functions(Arrow { total: true, .. }), [from, _])
                if self.exact_form(from)?.is_some_and(|form| !form.is_finite()) =>
            {
                let message = "a total function on an infinite set is too large to be part of a state";
                let error = Diagnostic::error(codes::INFINITE, message).label(set.span, "here");
                return Err(error.hint(r"give it a finite domain, such as `1 \upto 5`, or make it partial"));
            }
            (Op::Functions(Arrow { total, injective, surjective }), [from, to]) => {
                let more = [
                    total.then(|| subset(from, &dom())),
                    injective.then(|| at.equal(&at.op(Op::Card, [&ran()]), &at.op(Op::Card, [x]))),
                    surjective.then(|| subset(to, &ran())),
                ];
                at.all(
                    [at.op(Op::IsFunction, [x]), subset(&dom(), from), subset(&ran(), to)]
                        .into_iter()
                        .chain(more.into_iter().flatten()),
                )
            }
            (Op::Union, sets) => at.any(sets.iter().map(|set| at.member(x, set))),
            (Op::Intersection, sets) => at.all(sets.iter().map(|set| at.member(x, set))),
            (Op::Difference, [kept, dropped]) => at.all([at.member(x, kept), at.not(&at.member(x, dropped))]),
            (Op::Inverse, [relation]) => {
                at.member(&at.op(Op::Tuple, [&part(x, 1, 2, at), &part(x, 0, 2, at)]), relation)
            }
            (Op::Identity, [base]) => at
                .all([at.equal(&part(x, 0, 2, at), &part(x, 1, 2, at)), at.member(&part(x, 0, 2, at), base)]),
            (Op::If, [condition, then, otherwise]) => {
                at.op(Op::If, [condition, &at.member(x, then), &at.member(x, otherwise)])
            }
            _ => at.all([]),
        })
    }

    /// New variables in place of these, and the substitution that puts them there.
    pub fn refreshed(&mut self, variables: &[Variable]) -> (Vec<Variable>, Substitution) {
        let fresh =
            |old: &Variable| Variable { ty: old.ty.clone(), ..self.z.variable(old.name.text(), old.span) };
        let fresh: Vec<Variable> = variables.iter().map(fresh).collect();
        let substitution =
            variables.iter().zip(&fresh).map(|(old, new)| (old.name.clone(), new.term())).collect();
        (fresh, substitution)
    }

    /// The form whose values are exactly the members of the set, if there is one.
    pub fn exact_form(&mut self, set: &Term) -> Outcome<Option<Form>> {
        let set = self.unfolded(set)?;
        self.spend(set.span, 1)?;
        let exact = match set.as_op() {
            Some((Op::All(_) | Op::Carrier(_), _)) => true,
            Some((Op::Foreign { exact, .. }, _)) => *exact,
            Some((Op::Sum(id), _)) => self.members(*id)?.exact,
            Some((Op::Range, ends)) => {
                let ends: Vec<Option<Range>> = ends
                    .iter()
                    .map(|end| self.form_of(end, &Scope::default()).map(|form| form.range()))
                    .collect();
                let point = |end: Option<Range>| end.filter(|end| end.low == end.high).map(|end| end.low);
                point(ends[0]).zip(point(ends[1])).is_some_and(|(low, high)| low <= high)
            }
            Some((
                Op::Power
                | Op::Product
                | Op::Seqs
                | Op::Functions(Arrow { total: false, injective: false, surjective: false }),
                sets,
            )) => sets.iter().try_fold(true, |exact, set| Ok(exact && self.exact_form(set)?.is_some()))?,
            _ => false,
        };
        Ok(if exact { self.element_form(&set, &Scope::default()) } else { None })
    }

    /// A form that has all the members of a set, which may be infinite.
    pub fn element_form(&mut self, set: &Term, scope: &Scope) -> Option<Form> {
        if !self.is_symbolic(set).ok()? {
            return self
                .form_of(set, scope)
                .map(|form| if form.is_empty() { Form::Nothing } else { form.element() });
        }
        let set = self.unfolded(set).ok()?;
        let (op, operands) = match &set.kind {
            Kind::Op(op, operands) => (op, operands),
            Kind::Bind(_, variables, condition, body) => {
                return self.body_form(variables, condition, body, scope);
            }
            Kind::Name(_) => return None,
        };
        let sets = &operands[usize::from(*op == Op::If)..];
        let forms: Vec<Option<Form>> = sets.iter().map(|set| self.element_form(set, scope)).collect();
        match op {
            Op::Intersection => return forms.into_iter().flatten().reduce(|left, right| left.meet(&right)),
            Op::Difference => return forms.into_iter().next()?,
            _ => {}
        }
        let forms: Vec<Form> = forms.into_iter().collect::<Option<_>>()?;
        Some(match (op, &forms[..]) {
            (Op::All(form), _) => form.clone(),
            (Op::Carrier(ty), _) => Form::of_type(ty, &self.types),
            (Op::Power, [member]) => member.clone().set(),
            (Op::Product, _) => Form::Tuple(forms),
            (Op::Seqs, [item]) => item.clone().seq(None),
            (Op::Functions(_), [key, value]) => {
                Form::function(self.holder_for(value), key.clone(), value.clone())
            }
            (Op::Inverse, [pair]) => pair.field(1).pair(pair.field(0)),
            (Op::Identity, [member]) => member.clone().pair(member.clone()),
            _ => forms.iter().fold(Form::Nothing, |all, form| all.join(form)),
        })
    }

    /// A function to a few names reads best as its pairs. Any other needs far less room as a map.
    fn holder_for(&self, value: &Form) -> Holder {
        const FEW: u64 = 8;
        let few = matches!(value, Form::Enum(_) | Form::Bool)
            && value.count(&self.model).is_some_and(|count| count <= FEW);
        if few { Holder::Pairs } else { Holder::Map }
    }

    /// The set of all the values of a finite form.
    pub fn universe(&mut self, form: &Form) -> Val {
        let form = form.held_as(Holder::Map);
        Val::new(self.values(&form), form.set())
    }

    /// A symbolic set that is not a comprehension, listed after all.
    pub fn listed(&mut self, set: &Term, eval: &mut Eval) -> Outcome<Val> {
        let form =
            self.element_form(set, eval.scope).filter(Form::is_finite).ok_or_else(|| infinite(set.span))?;
        let (at, all) = (At(set.span), self.universe(&form));
        if self.exact_form(set)?.is_some() {
            return Ok(all);
        }
        let (each, all) = (
            self.z.variable("x", set.span),
            at.op(Op::Foreign { expr: all.expr, form: all.form, exact: true }, []),
        );
        let test = self.membership(&each.term(), set, at)?;
        self.val(&at.filter(&each, &all, test), eval)
    }
}

/// A field of a tuple. Where the tuple is written out, an unknown in it stays in sight.
fn part(tuple: &Term, index: usize, of: usize, at: At) -> Term {
    tuple
        .operands(&Op::Tuple)
        .and_then(|parts| parts.get(index).cloned())
        .unwrap_or_else(|| at.op(Op::Field { index, of }, [tuple]))
}

fn form_test(x: &Term, form: &Form, at: At) -> Term {
    let all = |form: &Form| at.op(Op::All(form.clone()), []);
    match form {
        Form::Int(range) => {
            let low = range.has_low().then(|| at.op(Op::AtMost, [&at.int(range.low), x]));
            at.all(
                low.into_iter().chain(range.has_high().then(|| at.op(Op::AtMost, [x, &at.int(range.high)]))),
            )
        }
        Form::Tuple(fields) => at.member(x, &Term::op(Op::Product, fields.iter().map(all), at.0)),
        Form::Set(element) => at.op(Op::Subset, [x, &all(element)]),
        Form::Seq(element, longest) => {
            let short =
                longest.map(|longest| at.op(Op::AtMost, [&at.op(Op::Card, [x]), &at.int(longest.into())]));
            at.all([at.member(x, &at.op(Op::Seqs, [&all(element)]))].into_iter().chain(short))
        }
        Form::Function(_, key, value) => {
            at.member(x, &at.op(Op::Functions(Arrow::default()), [&all(key), &all(value)]))
        }
        _ => at.all([]),
    }
}

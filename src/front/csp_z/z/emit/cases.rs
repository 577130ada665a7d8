//! Functions that are given point by point, as in `\forall x : X @ f(x) = 0`.

use super::solve::Problem;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::Form;
use crate::front::csp_z::z::tables::{Doubt, Eval, Scope};
use crate::front::csp_z::z::term::{At, Binder, Kind, Name, Op, Term, Variable};
use crate::ir::{ErrorSite, MAX_LISTED};

/// If there are no more functions than this, trying each is better, since it cannot leave a gap.
const FEW_FUNCTIONS: u64 = 64;
/// How many values of the inputs are tried, to show that some cases leave no gap.
const FEW_SETTINGS: u64 = 1000;

pub struct Piecewise {
    /// A lambda over the points that some case covers.
    pub function: Term,
    /// The cases cover the whole domain.
    pub total: Term,
}

/// `\forall variables | condition @ f(pattern) = result`, or `… @ pattern \in f \iff result`.
pub struct Case {
    pub variables: Vec<Variable>,
    pub condition: Vec<Term>,
    pub pattern: Term,
    pub result: Term,
    pub is_relation: bool,
}

/// The cases that an axiom gives for a constant, if it says nothing else.
pub fn cases_of(
    axiom: &Term,
    constant: &Name,
    variables: &[Variable],
    condition: &[Term],
) -> Option<Vec<Case>> {
    let case = |pattern: &Term, result: &Term, is_relation| {
        let circular = pattern.free.contains(constant) || (is_relation && result.free.contains(constant));
        let (variables, condition) = (variables.to_vec(), condition.to_vec());
        (!circular).then(|| {
            vec![Case { variables, condition, pattern: pattern.clone(), result: result.clone(), is_relation }]
        })
    };
    let is_constant = |term: &Term| term.as_name() == Some(constant);
    let applies_constant = |term: &Term| {
        let function = term.operands(&Op::Apply).and_then(|parts| parts[0].as_name());
        matches!((function, constant), (Some(Name::Global(_)), Name::Global(_)))
    };
    match (&axiom.kind, axiom.as_op()) {
        (Kind::Bind(Binder::Forall, more, range, body), _) => {
            let fresh = more.iter().all(|new| variables.iter().all(|old| old.name != new.name));
            fresh.then(|| {
                cases_of(
                    body,
                    constant,
                    &[variables, more].concat(),
                    &[condition, &range.conjuncts()].concat(),
                )
            })?
        }
        (Kind::Bind(Binder::Exists, more, inside, _), _) => {
            let (about, witness): (Vec<Term>, Vec<Term>) =
                inside.conjuncts().into_iter().partition(|part| part.free.contains(constant));
            let fresh = more.iter().all(|new| variables.iter().all(|old| old.name != new.name));
            let ([only], true) = (&about[..], fresh && !variables.is_empty()) else { return None };
            cases_of(only, constant, &[variables, more].concat(), &[condition, &witness].concat())
        }
        (_, Some((Op::And, parts))) => {
            let about = parts.iter().filter(|part| part.free.contains(constant));
            about
                .map(|part| cases_of(part, constant, variables, condition))
                .collect::<Option<Vec<_>>>()
                .map(|cases| cases.into_iter().flatten().collect())
        }
        (_, Some((Op::Implies, [premise, conclusion]))) if conclusion.free.contains(constant) => {
            cases_of(conclusion, constant, variables, &[condition, &premise.conjuncts()].concat())
        }
        (_, Some((Op::Equal, [left, right]))) => {
            [(left, right), (right, left)].into_iter().find_map(|(call, result)| {
                match call.operands(&Op::Apply)? {
                    // `f(x) = g(x)` defines `f`, or else the two would define each other.
                    [_, _] if call == right && applies_constant(left) => None,
                    [function, pattern] if is_constant(function) => case(pattern, result, false),
                    _ => None,
                }
            })
        }
        (_, Some((Op::Iff, [left, right]))) => {
            [(left, right), (right, left)].into_iter().find_map(|(test, result)| {
                match test.operands(&Op::In)? {
                    [pattern, set] if is_constant(set) => case(pattern, result, true),
                    _ => None,
                }
            })
        }
        _ => None,
    }
}

impl Compiler<'_> {
    pub fn piecewise(&mut self, cases: &[&Case], domain: &Term, at: At) -> Piecewise {
        let parameter = self.z.variable("x", at.0);
        let x = &parameter.term();
        let matches = |case: &Case| {
            at.all([at.equal(&case.pattern, x)].into_iter().chain(case.condition.iter().cloned()))
        };
        let applies = |case: &Case| Term::exists(case.variables.clone(), matches(case), at.0);
        let body = cases.iter().rev().fold(None, |later, case| {
            let result =
                Term::bind(Binder::Mu, case.variables.clone(), matches(case), case.result.clone(), at.0);
            Some(later.map_or(result.clone(), |later| at.op(Op::If, [&applies(case), &result, &later])))
        });
        let (inside, covered) = (at.member(x, domain), at.any(cases.iter().map(|case| applies(case))));
        let pair = at.op(Op::Tuple, [x, body.as_ref().unwrap_or(x)]);
        Piecewise {
            function: at.bind(Binder::Lambda, &parameter, at.all([inside.clone(), covered.clone()]), pair),
            total: at.bind(Binder::Forall, &parameter, inside, covered),
        }
    }

    /// Solves an unknown function whose domain is known and whose values are given by cases.
    pub fn use_cases(&mut self, problem: &mut Problem) -> Outcome<bool> {
        let many = problem.forms.iter().filter(|(_, form)| {
            form.is_function() && form.count(&self.model).is_none_or(|count| count > FEW_FUNCTIONS)
        });
        for name in many.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let about = problem.pending.iter().filter(|conjunct| {
                conjunct.free.iter().all(|other| *other == name || !problem.forms.contains_key(other))
            });
            let mut cases: Vec<Case> =
                about.filter_map(|conjunct| cases_of(conjunct, &name, &[], &[])).flatten().collect();
            let is_circular = |case: &Case| {
                case.condition.iter().chain([&case.result]).any(|term| term.free.contains(&name))
            };
            cases.retain(|case| !case.is_relation && !is_circular(case));
            let Some(domain) = self.known_domain(&name, problem)?.filter(|_| !cases.is_empty()) else {
                continue;
            };
            let at = At(cases[0].pattern.span.to(cases[0].result.span));
            let Piecewise { function, total } =
                self.piecewise(&cases.iter().collect::<Vec<_>>(), &domain, at);
            // Cases for single points say nothing of the others, whose values had better be tried.
            let countable =
                problem.forms[&name].count(&self.model).is_some_and(|count| count <= MAX_LISTED as u64);
            let total = match self.always_holds(&total, &problem.solved.scope) {
                true => self.model.exprs.bool(true),
                false => self.truth(&total, &problem.solved.scope)?.may,
            };
            if countable && self.model.exprs.as_bool(total) != Some(true) {
                continue;
            }
            let mut eval = Eval::new(&problem.solved.scope);
            let (fits, value) = self.val_as(&function, &problem.forms[&name], &mut eval)?;
            let mut doubts = eval.doubts;
            if self.model.exprs.as_bool(total) != Some(true) {
                let message = format!(
                    "`{}` is left free at some point, and has too many values to try; give it a value at each",
                    self.name_text(&name)
                );
                doubts.insert(
                    0,
                    Doubt {
                        when: self.model.exprs.not(total),
                        error: self.error(ErrorSite::limit(message, at.0)),
                    },
                );
            }
            self.assign(&name, value, fits, doubts, at.0, problem);
            return Ok(true);
        }
        Ok(false)
    }

    /// Whether a predicate holds whatever its variables are, if they have few enough values to try.
    fn always_holds(&mut self, predicate: &Term, scope: &Scope) -> bool {
        let at = At(predicate.span);
        let known =
            predicate.free.iter().filter_map(|name| Some((name, scope.values.get(name)?.0.form.clone())));
        let (names, forms): (Vec<&Name>, Vec<Form>) = known.unzip();
        if Form::Tuple(forms.clone())
            .count(&self.model)
            .is_none_or(|count| count == 0 || count > FEW_SETTINGS)
        {
            return false;
        }
        let variables = Vec::from_iter(names.into_iter().map(|name| Variable {
            name: name.clone(),
            span: at.0,
            ty: None,
        }));
        let within = |(each, form): (&Variable, Form)| at.member(&each.term(), &at.op(Op::All(form), []));
        let condition = at.all(variables.iter().zip(forms).map(within));
        self.closed_truth(&Term::bind(Binder::Forall, variables, condition, predicate.clone(), at.0))
            == Some(true)
    }

    /// The domain of an unknown function, from `\dom f = D` or from its being total.
    fn known_domain(&mut self, name: &Name, problem: &Problem) -> Outcome<Option<Term>> {
        let is_domain = |term: &Term| term.operands(&Op::Dom).is_some_and(|of| of[0].as_name() == Some(name));
        for conjunct in &problem.pending {
            let domain = match conjunct.as_op() {
                Some((Op::Equal, [own, domain] | [domain, own])) if is_domain(own) => domain.clone(),
                Some((Op::In, [function, space])) if function.as_name() == Some(name) => {
                    match self.unfolded(space)?.as_op() {
                        Some((Op::Functions(arrow), [domain, _])) if arrow.total => domain.clone(),
                        _ => continue,
                    }
                }
                _ => continue,
            };
            if problem.is_known(&domain) {
                return Ok(Some(domain));
            }
        }
        Ok(None)
    }
}

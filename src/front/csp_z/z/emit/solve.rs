//! Turns conjuncts into clauses that find every way to satisfy them.
//!
//! A conjunct is tested as soon as its variables are known, and an equation gives its unknown a value.
//! Only when neither is possible is a disjunction split, or an unknown drawn from a set.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::narrow::Forms;
use crate::front::csp_z::compiler::Compiler;
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Range};
use crate::front::csp_z::z::tables::{Doubt, Eval, Scope, Solution, Val, add_doubts};
use crate::front::csp_z::z::term::{At, Binder, Kind, Name, Op, Substitution, Term, Variable};
use crate::ir::{Clause, ExprId};
use crate::source::Span;

/// How many ways one predicate may be split into.
const MAX_BRANCHES: usize = 256;
/// A disjunction is not split to save trying this few values.
const FEW: u64 = 8;

/// What the caller knows beyond the conjuncts.
#[derive(Debug, Default)]
pub struct Setting {
    /// Conjuncts that are known to hold.
    pub given: HashSet<Term>,
    /// Unknowns that are infinite fields of a channel, with their windows.
    pub windows: HashMap<Name, usize>,
    /// The clauses are a rule's, so a user is shown the one that fails.
    pub explains: bool,
}

#[derive(Clone)]
pub struct Problem {
    pub forms: Forms,
    pub spans: HashMap<Name, Span>,
    pub pending: Vec<Term>,
    pub solved: Solution,
    /// Unknowns that have turned out to be other variables.
    aliases: Substitution,
    /// Some conjunct is false whatever the values.
    hopeless: bool,
    pub setting: Rc<Setting>,
}

impl Problem {
    pub fn new(
        variables: &[Variable],
        forms: Forms,
        conjuncts: impl IntoIterator<Item = Term>,
        scope: &Scope,
        setting: Rc<Setting>,
    ) -> Problem {
        let spans = variables.iter().map(|variable| (variable.name.clone(), variable.span)).collect();
        let solved = Solution { scope: scope.clone(), ..Solution::default() };
        let mut problem = Problem {
            forms,
            spans,
            pending: Vec::new(),
            solved,
            aliases: Substitution::default(),
            hopeless: false,
            setting,
        };
        problem.pending.extend(conjuncts.into_iter().flat_map(|conjunct| flattened(&conjunct)));
        problem
    }

    pub fn is_known(&self, term: &Term) -> bool {
        !term.free.iter().any(|name| self.forms.contains_key(name))
    }

    pub fn unknown<'t>(&self, term: &'t Term) -> Option<&'t Name> {
        term.as_name().filter(|name| self.forms.contains_key(*name))
    }

    /// The unknown and the known side of an equation.
    fn equation(&self, conjunct: &Term) -> Option<(Name, Term)> {
        let [left, right] = conjunct.operands(&Op::Equal)? else { return None };
        let mut sides = [(left, right), (right, left)].into_iter().filter(|(_, value)| self.is_known(value));
        sides.find_map(|(target, value)| Some((self.unknown(target)?.clone(), value.clone())))
    }

    pub fn replace(&mut self, at: usize, by: &Term) {
        self.pending.splice(at..=at, flattened(by));
    }

    pub fn add(&mut self, variable: &Variable, form: Form) {
        self.forms.insert(variable.name.clone(), form);
        self.spans.insert(variable.name.clone(), variable.span);
    }

    /// The unknowns that an equation between this and a known value would solve.
    pub fn solvable(&self, pattern: &Term) -> Vec<Name> {
        match pattern.as_op() {
            Some((
                Op::Tuple | Op::Construct(_) | Op::Seq | Op::Concat | Op::Add | Op::Subtract | Op::Negate,
                parts,
            ))
            | Some((Op::Set, parts @ [_])) => parts.iter().flat_map(|part| self.solvable(part)).collect(),
            _ => self.unknown(pattern).into_iter().cloned().collect(),
        }
    }

    /// The unknowns for which a predicate has an equation or a set, in some case or other.
    fn helped_by(&self, predicate: &Term) -> Vec<Name> {
        match (&predicate.kind, predicate.as_op()) {
            (Kind::Bind(Binder::Exists, variables, condition, _), _) => {
                let mut names = self.helped_by(condition);
                names.retain(|name| variables.iter().all(|variable| variable.name != *name));
                names
            }
            (_, Some((Op::And | Op::Or | Op::Iff, parts) | (Op::Implies | Op::If, [_, parts @ ..]))) => {
                parts.iter().flat_map(|part| self.helped_by(part)).collect()
            }
            (_, Some((Op::Equal, sides))) => sides.iter().flat_map(|side| self.solvable(side)).collect(),
            (_, Some((Op::In | Op::Subset, [element, _]))) => self.solvable(element),
            (_, Some((Op::Less | Op::AtMost, sides))) => sides
                .iter()
                .filter_map(|side| self.unknown(side))
                .filter(|name| !self.forms[*name].is_finite())
                .cloned()
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// The conjuncts of a predicate, with an equation between tuples as one for each field.
fn flattened(predicate: &Term) -> Vec<Term> {
    let at = At(predicate.span);
    match predicate.as_op() {
        Some((Op::And, parts)) => parts.iter().flat_map(flattened).collect(),
        Some((Op::Equal, [left, right])) => match left.operands(&Op::Tuple).zip(right.operands(&Op::Tuple)) {
            Some((left, right)) => {
                left.iter().zip(right).flat_map(|(left, right)| flattened(&at.equal(left, right))).collect()
            }
            None => vec![predicate.clone()],
        },
        Some((Op::Not, [inner])) => match inner.as_op() {
            Some((Op::Not, [same])) => flattened(same),
            Some((Op::Or, parts)) => {
                parts.iter().flat_map(|part| flattened(&At(part.span).not(part))).collect()
            }
            _ => vec![predicate.clone()],
        },
        _ => vec![predicate.clone()],
    }
}

/// The cases of a predicate, of which at least one holds exactly when it does.
fn cases(predicate: &Term) -> Option<Vec<Term>> {
    let at = At(predicate.span);
    let not = |term: &Term| At(term.span).not(term);
    Some(match predicate.as_op()? {
        (Op::Or, branches) => branches.to_vec(),
        (Op::Implies, [premise, conclusion]) => {
            vec![at.all([premise.clone(), conclusion.clone()]), not(premise)]
        }
        (Op::If, [condition, then, otherwise]) => {
            vec![at.all([condition.clone(), then.clone()]), at.all([not(condition), otherwise.clone()])]
        }
        (Op::Iff, [left, right]) => {
            vec![at.all([left.clone(), right.clone()]), at.all([not(left), not(right)])]
        }
        _ => return None,
    })
}

impl Compiler<'_> {
    pub fn solutions(
        &mut self,
        variables: &[Variable],
        condition: &Term,
        scope: &Scope,
    ) -> Outcome<Vec<Solution>> {
        let mut problem =
            Problem::new(variables, self.type_forms(variables), [condition.clone()], scope, Rc::default());
        self.narrow(&mut problem.forms, &problem.pending, scope, false);
        self.nested(condition.span, |this| this.solve(problem))
    }

    /// Always gives a solution, though its clauses may never pass.
    pub fn solve(&mut self, problem: Problem) -> Outcome<Vec<Solution>> {
        let (mut waiting, mut solutions, mut fallback, mut branches) = (vec![problem], Vec::new(), None, 1);
        while let Some(mut problem) = waiting.pop() {
            self.test_known(&mut problem)?;
            if problem.hopeless && (fallback.is_some() || !solutions.is_empty() || !waiting.is_empty()) {
                continue;
            }
            if problem.forms.is_empty() {
                if problem.hopeless {
                    fallback = Some(problem.solved)
                } else {
                    solutions.push(problem.solved)
                }
                continue;
            }
            if self.use_equation(&mut problem)?
                || self.simplify(&mut problem)?
                || self.use_cases(&mut problem)?
            {
                waiting.push(problem);
                continue;
            }
            self.narrow(&mut problem.forms, &problem.pending, &problem.solved.scope, true);
            match self.worth_splitting(&problem).filter(|(_, cases)| branches + cases.len() <= MAX_BRANCHES) {
                Some((at, cases)) => {
                    branches += cases.len() - 1;
                    waiting.extend(cases.iter().rev().map(|case| {
                        let mut branch = problem.clone();
                        branch.replace(at, case);
                        branch
                    }));
                }
                None => {
                    self.choose(&mut problem)?;
                    waiting.push(problem);
                }
            }
        }
        solutions.extend(fallback);
        Ok(solutions)
    }

    fn test_known(&mut self, problem: &mut Problem) -> Outcome<()> {
        self.spend(Span::NONE, problem.pending.len() / 16)?;
        let (known, pending): (Vec<Term>, _) =
            std::mem::take(&mut problem.pending).into_iter().partition(|term| problem.is_known(term));
        problem.pending = pending;
        for conjunct in known {
            if !problem.setting.given.is_empty()
                && problem.setting.given.contains(&conjunct.substitute(&problem.aliases))
            {
                continue;
            }
            let mut truth = self.truth(&conjunct, &problem.solved.scope)?;
            truth.doubts.retain(|doubt| !problem.solved.doubts.contains(doubt));
            self.require(truth.may, conjunct.span, problem);
            let fails =
                if truth.exact { self.model.exprs.bool(true) } else { self.model.exprs.not(truth.holds) };
            add_doubts(&mut problem.solved.doubts, self.guarded(fails, truth.doubts));
        }
        Ok(())
    }

    pub fn require(&mut self, condition: ExprId, span: Span, problem: &mut Problem) {
        let condition = self.decide(condition, &problem.solved.scope);
        problem.hopeless |= self.model.exprs.as_bool(condition) == Some(false);
        if self.model.exprs.as_bool(condition) != Some(true) {
            problem.solved.clauses.push(Clause::Require { condition, span });
            self.know(condition, &mut problem.solved.scope);
        }
    }

    /// Gives an unknown the value that an equation has for it. Those that only copy a variable, as most
    /// do, are all taken at once, since no test could bear on them.
    fn use_equation(&mut self, problem: &mut Problem) -> Outcome<bool> {
        let (conjuncts, mut used) = (std::mem::take(&mut problem.pending), false);
        for conjunct in conjuncts {
            let equation = problem.equation(&conjunct).filter(|(_, term)| !used || term.as_name().is_some());
            let Some((name, term)) = equation else {
                problem.pending.push(conjunct);
                continue;
            };
            let mut eval = Eval::new(&problem.solved.scope);
            let (fits, value) = self.val_as(&term, &problem.forms[&name], &mut eval)?;
            let doubts = eval.doubts;
            if term.as_name().is_some() {
                problem.aliases.insert(name.clone(), term.substitute(&problem.aliases));
            }
            self.assign(&name, value, fits, doubts, conjunct.span, problem);
            used = true;
        }
        Ok(used)
    }

    /// Solves an unknown. `value` is held as the unknown is, provided that `fits` holds.
    pub fn assign(
        &mut self,
        name: &Name,
        mut value: Val,
        fits: ExprId,
        doubts: Vec<Doubt>,
        span: Span,
        problem: &mut Problem,
    ) {
        let (form, doubt) =
            (problem.forms.shift_remove(name).unwrap_or(Form::Nothing), self.any_doubt(&doubts));
        if self.model.exprs.as_bool(fits) != Some(true) {
            let may_fit = self.model.exprs.or(doubt, fits);
            self.require(may_fit, span, problem);
        }
        if !doubts.is_empty() && !self.is_atom(value.expr) {
            let stand_in = self.stand_in(&form, &value.form);
            value = Val::new(
                self.model.exprs.if_else(doubt, stand_in.expr, value.expr),
                value.form.join(&stand_in.form),
            );
        }
        if !self.is_atom(value.expr) {
            let local = self.model.local(self.name_text(name), problem.spans[name], value.form.export());
            problem.solved.clauses.push(Clause::Let { local, value: value.expr });
            value.expr = self.model.exprs.local(local);
        }
        add_doubts(&mut problem.solved.doubts, doubts.iter().copied());
        problem.solved.scope.values.insert(name.clone(), (value, doubts));
    }

    /// Some value of a form, or of `otherwise` if nothing is known of the first.
    pub fn stand_in(&mut self, form: &Form, otherwise: &Form) -> Val {
        match (form, otherwise) {
            (Form::Nothing, Form::Nothing) => self.stand_in(&Form::INT, otherwise),
            (Form::Nothing, _) => self.stand_in(otherwise, form),
            (Form::Int(range), _) => {
                let value = range.low.max(range.high.min(0));
                Val::new(self.model.exprs.int(value), Form::Int(Range::point(value)))
            }
            (Form::Tuple(fields), _) => {
                let parts = fields
                    .iter()
                    .enumerate()
                    .map(|(index, field)| self.stand_in(field, &otherwise.field(index)))
                    .collect();
                self.tuple(parts)
            }
            _ => match self.model.simplest(&form.export()).filter(|_| form.parts().is_empty()) {
                Some(value) => Val::new(self.model.exprs.literal(value), form.clone()),
                None => self.empty(form),
            },
        }
    }

    /// Rewrites one conjunct into ones that are nearer to giving an unknown a value.
    fn simplify(&mut self, problem: &mut Problem) -> Outcome<bool> {
        for at in 0..problem.pending.len() {
            let conjunct = problem.pending[at].clone();
            let simpler = match conjunct.as_op() {
                Some((Op::Equal, [left, right])) if problem.is_known(right) => {
                    self.invert(left, right, At(conjunct.span), problem)
                }
                Some((Op::Equal, [left, right])) if problem.is_known(left) => {
                    self.invert(right, left, At(conjunct.span), problem)
                }
                Some((Op::Subset | Op::AtMost, [part, whole])) if problem.is_known(whole) => {
                    self.emptied(part, whole, At(conjunct.span), problem)
                }
                Some((Op::In, [element, set])) if self.unfolds(element, set, problem)? => {
                    Some(self.membership(element, set, At(conjunct.span))?)
                }
                _ => None,
            };
            if let Some(simpler) = simpler {
                problem.replace(at, &simpler);
                return Ok(true);
            }
        }
        let helps = |conjunct: &Term| {
            matches!(conjunct.kind, Kind::Bind(Binder::Exists, ..)) && !problem.helped_by(conjunct).is_empty()
        };
        let Some(at) = problem.pending.iter().position(helps) else { return Ok(false) };
        if let Kind::Bind(_, variables, condition, _) = &problem.pending[at].clone().kind {
            let (variables, fresh) = self.refreshed(variables);
            let (mut forms, condition) = (self.type_forms(&variables), condition.substitute(&fresh));
            self.narrow(&mut forms, &condition.conjuncts(), &problem.solved.scope, false);
            variables.iter().zip(forms).for_each(|(variable, (_, form))| problem.add(variable, form));
            problem.replace(at, &condition);
        }
        Ok(true)
    }

    fn unfolds(&mut self, element: &Term, set: &Term, problem: &Problem) -> Outcome<bool> {
        if problem.solvable(element).is_empty() && problem.is_known(set) || !self.is_symbolic(set)? {
            return Ok(false);
        }
        Ok(match self.unfolded(set)?.as_op() {
            Some((Op::Product, _)) => element.operands(&Op::Tuple).is_some(),
            Some((Op::All(_) | Op::Carrier(_) | Op::Functions(_) | Op::Seqs, _)) => false,
            _ => true,
        })
    }

    /// A conjunct whose cases have equations that spare many values from being tried, and those cases.
    fn worth_splitting(&self, problem: &Problem) -> Option<(usize, Vec<Term>)> {
        let equations = problem.pending.iter().filter_map(|conjunct| conjunct.operands(&Op::Equal));
        let settled: HashSet<&Name> = equations.flatten().filter_map(|side| problem.unknown(side)).collect();
        problem.pending.iter().enumerate().find_map(|(at, conjunct)| {
            let cases = cases(conjunct).filter(|cases| !cases.is_empty())?;
            let helped: HashSet<Name> =
                problem.helped_by(conjunct).into_iter().filter(|name| !settled.contains(name)).collect();
            let counts = helped.iter().map(|name| {
                problem.forms[name].count(&self.model).filter(|&count| count > 0).unwrap_or(u64::MAX)
            });
            (counts.fold(1, u64::saturating_mul) > FEW).then_some((at, cases))
        })
    }
}

//! Picks an unknown that nothing fixes, and the smallest set that it can be drawn from.

use foldhash::HashSet;

use super::solve::Problem;
use crate::diagnostic::Diagnostic;
use crate::front::csp_z::codes;
use crate::front::csp_z::compiler::{Compiler, Cut, options_for};
use crate::front::csp_z::errors::Outcome;
use crate::front::csp_z::form::{Form, Holder, Range};
use crate::front::csp_z::z::tables::{Doubt, Eval, Val};
use crate::front::csp_z::z::term::{At, Name, Op};
use crate::ir::{Binary, Clause, ErrorId, ErrorSite, Expr, ExprId, MAX_LISTED, Shape, Unary};

/// The size supposed of a set that is finite, but of no known bound.
const SOME: u64 = 64;
/// A range larger than this is worth bounding by the state.
const WIDE: u64 = 1024;

enum Source {
    /// The set in the conjunct at this position, which says that a pattern is a member or a subset.
    Conjunct(usize),
    Between(Val, Val),
    /// All the values of its form, cut if need be.
    Form,
}

struct Candidate {
    name: Name,
    source: Source,
    /// The least is taken: whether an equation may yet solve it, whether it needs a cut, and its size.
    rank: (bool, bool, u64),
}

impl Compiler<'_> {
    pub fn choose(&mut self, problem: &mut Problem) -> Outcome<()> {
        let sides = problem.pending.iter().filter_map(|conjunct| conjunct.operands(&Op::Equal)).flatten();
        let awaited: HashSet<Name> = sides.flat_map(|side| problem.solvable(side)).collect();
        let mut candidates = Vec::new();
        for at in 0..problem.pending.len() {
            candidates.extend(self.conjunct_source(at, &awaited, problem)?);
        }
        for (name, form) in problem.forms.iter().filter(|(_, form)| **form != Form::Nothing) {
            let (count, awaited) = (form.count(&self.model), awaited.contains(name));
            // An option cuts what the environment offers, even if that is finite.
            if name.text().ends_with('?') && self.given(name.text(), form) != (None, None) {
                candidates.retain(|candidate| candidate.name != *name);
                candidates.push(Candidate {
                    name: name.clone(),
                    source: Source::Form,
                    rank: (awaited, false, SOME),
                });
                continue;
            }
            if matches!(form, Form::Int(_)) && count.is_none_or(|count| count > WIDE) {
                candidates.extend(self.between(name, problem).map(|source| Candidate {
                    name: name.clone(),
                    source,
                    rank: (awaited, false, WIDE),
                }));
            }
            candidates.push(Candidate {
                name: name.clone(),
                source: Source::Form,
                rank: self.rank(form, awaited),
            });
        }
        let Some(Candidate { name, source, .. }) =
            candidates.into_iter().min_by_key(|candidate| candidate.rank)
        else {
            let span = problem.forms.keys().next().map(|name| problem.spans[name]).unwrap_or_default();
            return Err(Diagnostic::error(
                codes::Z_UNSUPPORTED,
                "the values that this may take cannot be worked out",
            )
            .label(span, "here"));
        };
        match source {
            Source::Conjunct(at) => self.draw_from_conjunct(at, problem),
            Source::Between(low, high) => {
                let range =
                    Range::new(low.form.range().low, high.form.range().high.max(low.form.range().low));
                let set = Val::new(self.binary(Binary::Range, low.expr, high.expr), Form::Int(range).set());
                self.draw_unknown(&name, &set, problem, |_, _| Vec::new());
                Ok(())
            }
            Source::Form => self.draw_from_form(&name, problem),
        }
    }

    /// A cut counts by what it would try. So does a large form that an equation may yet spare.
    fn rank(&self, form: &Form, awaited: bool) -> (bool, bool, u64) {
        let tried = form.beyond(&form.cut(None, None), None, None).count(&self.model).unwrap_or(u64::MAX);
        (awaited, !form.is_finite() || (awaited && tried > WIDE && !matches!(form, Form::Int(_))), tried)
    }

    fn conjunct_source(
        &mut self,
        at: usize,
        awaited: &HashSet<Name>,
        problem: &Problem,
    ) -> Outcome<Option<Candidate>> {
        let Some((op @ (Op::In | Op::Subset), [pattern, set])) = problem.pending[at].as_op() else {
            return Ok(None);
        };
        let names = if *op == Op::In {
            problem.solvable(pattern)
        } else {
            problem.unknown(pattern).into_iter().cloned().collect()
        };
        let Some(name) = names.first().filter(|_| problem.is_known(set)) else { return Ok(None) };
        if self.is_symbolic(set)? && self.unfolded(set)?.operands(&Op::Product).is_none() {
            return Ok(None);
        }
        let mut eval = Eval::new(&problem.solved.scope);
        let Some(value) = self.speculate(|this| this.val(set, &mut eval)) else { return Ok(None) };
        let varies = set.free.iter().any(|name| problem.solved.scope.values.contains_key(name));
        let most = self.size(&value).form.range();
        let mut count = set
            .operands(&Op::Set)
            .map_or(if most.has_high() { most.high as u64 } else { SOME }, |items| items.len() as u64);
        if *op == Op::Subset {
            count = 2u64.saturating_pow(count.min(64) as u32);
        }
        let small = varies && *op == Op::In;
        let rank = (
            !small && names.iter().all(|name| awaited.contains(name)),
            false,
            if small { count.div_ceil(2).min(WIDE) } else { count },
        );
        Ok((varies || count <= MAX_LISTED as u64).then(|| Candidate {
            name: name.clone(),
            source: Source::Conjunct(at),
            rank,
        }))
    }

    fn between(&mut self, name: &Name, problem: &Problem) -> Option<Source> {
        let range = problem.forms[name].range();
        let [low, high] = [false, true]
            .map(|upper| self.bound_on(name, upper, &problem.forms, &problem.pending, &problem.solved.scope));
        let varies = |end: &Val| end.form.range().low != end.form.range().high;
        let (low, high) = (low.filter(varies), high.filter(varies));
        low.as_ref().or(high.as_ref())?;
        let mut fixed = |end: i64| Val::new(self.model.exprs.int(end), Form::Int(Range::point(end)));
        let low = low.or_else(|| range.has_low().then(|| fixed(range.low)))?;
        Some(Source::Between(low, high.or_else(|| range.has_high().then(|| fixed(range.high)))?))
    }

    fn draw_from_conjunct(&mut self, at: usize, problem: &mut Problem) -> Outcome<()> {
        let conjunct = problem.pending[at].clone();
        let Some((op, [pattern, set])) = conjunct.as_op() else { return Ok(()) };
        let name = match problem.unknown(pattern) {
            Some(name) => name.clone(),
            None => {
                let whole = self.z.variable("x", pattern.span);
                problem.add(&whole, Form::Nothing);
                problem.pending.push(At(conjunct.span).equal(pattern, &whole.term()));
                whole.name
            }
        };
        problem.pending.remove(at);
        let mut eval = Eval::new(&problem.solved.scope);
        let set = self.val(set, &mut eval)?;
        let (mut set, doubts) = (self.as_set(&set), eval.doubts);
        if *op == Op::Subset {
            set = Val::new(self.unary(Unary::Subsets, set.expr), set.form.set());
        }
        if !doubts.is_empty() {
            let (doubt, stand_in) =
                (self.any_doubt(&doubts), self.stand_in(&set.form.element(), &problem.forms[&name]));
            let some = self.model.exprs.build(Shape::Set, [stand_in.expr]);
            set = Val::new(
                self.model.exprs.if_else(doubt, some, set.expr),
                set.form.element().join(&stand_in.form).set(),
            );
        }
        self.draw_unknown(&name, &set, problem, |_, _| doubts);
        // The draw has no span, so a set that is empty would block the rule and not say why.
        if let Some(position) =
            problem.solved.clauses.iter().rposition(|clause| matches!(clause, Clause::Draw { .. }))
            && problem.setting.explains
            && conjunct.free.iter().any(|other| *other != name && matches!(other, Name::Local(..)))
            && *op == Op::In
        {
            let condition = self.is_not_empty(Unary::Card, set.expr);
            problem.solved.clauses.insert(position, Clause::Require { condition, span: conjunct.span });
        }
        Ok(())
    }

    fn draw_from_form(&mut self, name: &Name, problem: &mut Problem) -> Outcome<()> {
        let (whole, span) = (problem.forms[name].clone(), problem.spans[name]);
        let chosen =
            name.text().ends_with(['?', '!', '\'']) && self.given(name.text(), &whole) != (None, None);
        if let Some(&window) = problem.setting.windows.get(name).filter(|_| chosen || !whole.is_finite()) {
            let (inner, limit) = self.window_limit(window, span);
            let (outer, error) =
                (self.model.exprs.add(Expr::Constant(self.windows[window].outer)), self.error(limit));
            let set = Val::new(outer, self.windows[window].whole.clone().set());
            self.draw_unknown(name, &set, problem, |this, value| vec![this.outside(value, inner, error)]);
            return Ok(());
        }
        let text = self.name_text(name);
        let Cut { inner, outer } = match whole.is_finite() && !chosen && matches!(name, Name::Local(..)) {
            true => Cut { inner: whole.clone(), outer: whole.clone() },
            false => self.cut(&text, &whole, &Form::Nothing),
        };
        if outer.count(&self.model).is_none_or(|count| count > MAX_LISTED as u64) {
            return Err(self
                .too_many(&text, &whole)
                .label(span, "nothing fixes this, so each of its values would be tried"));
        }
        let set = self.universe(&outer);
        self.draw_unknown(name, &set, problem, |this, value| {
            if inner == outer {
                return Vec::new();
            }
            let message = format!(
                "`{text}` may take infinitely many values, and only some are tried; choose them with {}",
                options_for(&text, &whole)
            );
            let (when, error) = (
                this.exceeds(value, &inner.held_as(Holder::Map)),
                this.error(ErrorSite::limit(message, span)),
            );
            vec![Doubt { when, error }]
        });
        Ok(())
    }

    /// Whether a value is outside a form that is held as it is.
    fn exceeds(&mut self, value: &Val, form: &Form) -> ExprId {
        let (measure, limits) = match (&value.form, form) {
            (Form::Int(_), Form::Int(range)) => (value.expr, *range),
            (Form::Seq(items, _), Form::Seq(allowed, Some(longest))) if items.is_within(allowed) => {
                (self.unary(Unary::Length, value.expr), Range::new(0, (*longest).into()))
            }
            _ => {
                let set = self.values(form);
                let inside = self.binary(Binary::Member, value.expr, set);
                return self.model.exprs.not(inside);
            }
        };
        let (low, high) = (self.model.exprs.int(limits.low), self.model.exprs.int(limits.high));
        let below = matches!(value.form, Form::Int(range) if range.low < limits.low);
        if below { self.binary(Binary::Less, measure, low) } else { self.binary(Binary::Less, high, measure) }
    }

    pub fn outside(&mut self, value: &Val, set: ExprId, error: ErrorId) -> Doubt {
        let inside = self.binary(Binary::Member, value.expr, set);
        Doubt { when: self.model.exprs.not(inside), error }
    }

    fn too_many(&self, name: &str, form: &Form) -> Diagnostic {
        let error = Diagnostic::error(
            codes::TOO_MANY,
            format!("`{name}` has more than {MAX_LISTED} values to choose from"),
        );
        let name = name.trim_end_matches(['?', '!', '\'']);
        let mut options = Vec::new();
        if form.any_part(&|part| matches!(part, Form::Int(_))) {
            options.push(format!("`--bound {name}=LO..HI`"));
        }
        if form.any_part(&|part| matches!(part, Form::Seq(..))) {
            options.push(format!("`--size {name}=N`"));
        }
        for (id, sum) in self.model.enumerations.iter().filter(|(id, _)| self.is_given_set(*id)) {
            options.extend(
                form.any_part(&|part| *part == Form::Enum(id)).then(|| format!("`--size {}=N`", sum.name)),
            );
        }
        let error = error.hint("fix it with an equation");
        if options.is_empty() {
            error
        } else {
            error.hint(format!("or try fewer values, with {}", options.join(" or ")))
        }
    }

    /// `doubts` is given the member as it was drawn.
    fn draw_unknown(
        &mut self,
        name: &Name,
        set: &Val,
        problem: &mut Problem,
        doubts: impl FnOnce(&mut Self, &Val) -> Vec<Doubt>,
    ) {
        let (span, text) = (problem.spans[name], self.name_text(name));
        let form = if set.form.element() == Form::Nothing {
            problem.forms[name].clone()
        } else {
            set.form.element()
        };
        if set.form.is_empty() {
            let never = self.model.exprs.bool(false);
            self.require(never, span, problem);
        }
        let local = self.model.local(text, span, form.export());
        problem.solved.clauses.push(Clause::Draw { local, from: set.expr });
        let drawn = Val::new(self.model.exprs.local(local), form);
        let member = self.binary(Binary::Member, drawn.expr, set.expr);
        self.know(member, &mut problem.solved.scope);
        let (doubts, (fits, value)) = (doubts(self, &drawn), self.convert(&drawn, &problem.forms[name]));
        self.assign(name, value, fits, doubts, span, problem);
    }

    pub fn name_text(&self, name: &Name) -> String {
        match name {
            Name::Global(index) => self.z.constants[*index].name.to_string(),
            Name::Local(text, _) => text.trim_end_matches('·').to_owned(),
        }
    }
}

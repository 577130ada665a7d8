//! Connectives and temporal operators. Parts with no temporal operator become single atoms.

use super::codes;
use super::names::hint_for_state;
use super::resolver::{Resolved, Resolver, all};
use super::script::Logic;
use super::term::{Expectation, Truth};
use super::tree::{Infix, Kind, Modality, Node, Prefix, Steps};
use crate::ir::{Formula, Paths, Type};
use crate::logic::build::{self, always, eventually, next, until, weak_until, with_operands};
use crate::source::Span;

/// The furthest that a step bound may look.
const MAX_STEPS: u32 = 1000;

/// Each trigger costs a check of its own, so a property has at most this many.
const MAX_TRIGGERS: usize = 32;

/// Where a formula stands, which decides the operators that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Property(Logic),
    Fairness,
    /// Inside an expression.
    Operand,
    /// In a definition that no property uses.
    Unused,
}

pub struct Part {
    pub formula: Formula<Truth>,
    pub triggers: Vec<Trigger>,
}

/// A part without which a formula asks for nothing.
#[derive(Clone)]
pub struct Trigger {
    pub span: Span,
    /// Says that it never occurs where it would matter.
    pub never: Formula<Truth>,
    pub is_assumption: bool,
}

impl From<Formula<Truth>> for Part {
    fn from(formula: Formula<Truth>) -> Part {
        Part { formula, triggers: Vec::new() }
    }
}

impl Part {
    /// For an operator that passes on an obligation unchanged, such as `G`.
    fn under(self, mut wrap: impl FnMut(Formula<Truth>) -> Resolved<Formula<Truth>>) -> Resolved<Part> {
        let triggers = self.triggers.into_iter().map(|it| Ok(Trigger { never: wrap(it.never)?, ..it }));
        Ok(Part { triggers: triggers.collect::<Resolved<_>>()?, formula: wrap(self.formula)? })
    }
}

pub fn size(formula: &Formula<Truth>) -> usize {
    1 + formula.children().into_iter().map(size).sum::<usize>()
}

fn quantified(paths: Option<Paths>, formula: Formula<Truth>) -> Formula<Truth> {
    match paths {
        Some(paths) => Formula::Quantified(paths, Box::new(formula)),
        None => formula,
    }
}

fn is_temporal(node: &Node) -> bool {
    matches!(
        node.kind,
        Kind::Prefix(Prefix::Temporal(..)) | Kind::Infix(Infix::Until(_) | Infix::WeakUntil | Infix::Release)
    )
}

impl<'a> Resolver<'a> {
    /// Whether its outermost operator is a logical one.
    pub fn is_formula(&self, node: &Node) -> bool {
        is_temporal(node)
            || matches!(node.kind, Kind::Prefix(_) | Kind::Scoped(_))
            || matches!(
                node.kind,
                Kind::Infix(
                    Infix::And | Infix::Or | Infix::Xor | Infix::Implies | Infix::Guarantee | Infix::Iff
                )
            )
            || node.as_call().is_some_and(|(name, _)| name == "rise" || super::pattern::is_pattern(name))
    }

    /// A formula about one state. The setting must allow no other.
    pub fn condition(&mut self, node: &'a Node) -> Resolved<Truth> {
        match self.formula(node)?.formula {
            Formula::Atom(truth) => Ok(truth),
            _ => {
                self.fail(self.error(codes::WRONG_LOGIC, node.span, "this must be a condition on one state"))
            }
        }
    }

    pub fn formula(&mut self, node: &'a Node) -> Resolved<Part> {
        let mut part = self.enter(node, &Self::operator)?;
        part.triggers.truncate(MAX_TRIGGERS);
        Ok(part)
    }

    fn operands(&mut self, node: &'a Node) -> Resolved<Vec<Part>> {
        all(node.operands.iter().map(|operand| self.formula(operand)).collect())
    }

    fn pair(&mut self, node: &'a Node) -> Resolved<(Formula<Truth>, Part)> {
        let (left, right) = (self.formula(&node.operands[0]), self.formula(&node.operands[1]));
        Ok((left?.formula, right?))
    }

    fn operator(&mut self, node: &'a Node) -> Resolved<Part> {
        match node.kind {
            _ if !self.is_formula(node) => Ok(Formula::Atom(self.atom(node)?).into()),
            Kind::Prefix(Prefix::Not) => {
                let operand = self.formula(&node.operands[0])?.formula;
                Ok(self.not(operand).into())
            }
            Kind::Infix(operator @ (Infix::And | Infix::Or)) => {
                let (formulas, triggers): (_, Vec<_>) =
                    self.operands(node)?.into_iter().map(|part| (part.formula, part.triggers)).unzip();
                let triggers = if operator == Infix::And { triggers.concat() } else { Vec::new() };
                Ok(Part { formula: self.join(operator == Infix::And, formulas), triggers })
            }
            Kind::Infix(operator @ (Infix::Implies | Infix::Guarantee)) => {
                let (premise, conclusion) = self.pair(node)?;
                self.grow((size(&premise) - 1) * conclusion.triggers.len())?;
                let unless = self.not(premise);
                let mut part =
                    conclusion.under(|formula| Ok(self.join(false, vec![unless.clone(), formula])))?;
                let (span, is_assumption) = (node.operands[0].span, operator == Infix::Guarantee);
                part.triggers.insert(0, Trigger { span, never: unless, is_assumption });
                Ok(part)
            }
            Kind::Infix(operator @ (Infix::Iff | Infix::Xor)) => {
                let (left, right) = self.pair(node)?;
                let same = self.equivalence(left, right.formula)?;
                Ok(if operator == Infix::Iff { same } else { self.not(same) }.into())
            }
            Kind::Prefix(Prefix::Quantifier(paths)) => {
                self.allow(node, Some(Logic::Ctl), "a path quantifier")?;
                self.enter(&node.operands[0], &|this, path| {
                    if is_temporal(path) {
                        return this.temporal(path, Some(paths));
                    }
                    let message = "`A` and `E` must stand directly before a temporal operator";
                    let diagnostic = this.error(codes::WRONG_LOGIC, node.span, message);
                    this.fail(diagnostic.hint("write `AG p`, `EF p`, `AX p`, `A[p U q]` and so on"))
                })
            }
            _ if is_temporal(node) => {
                self.allow(node, Some(Logic::Ltl), "a temporal operator with no `A` or `E`")?;
                self.temporal(node, None)
            }
            _ => match node.as_call() {
                Some(("rise", arguments)) => self.rise(node, arguments),
                _ => self.pattern(node),
            },
        }
    }

    /// Fails unless the setting is temporal and, if `logic` is given, has that logic.
    pub fn allow(&mut self, node: &Node, logic: Option<Logic>, what: &str) -> Resolved<()> {
        let (message, hint) = match self.setting {
            Setting::Unused => return Ok(()),
            Setting::Property(Logic::Invariant) => (
                "an invariant speaks of one state at a time".into(),
                "it is checked in every state as it stands; for more, write an `ltl` or a `ctl` property",
            ),
            Setting::Property(ours) if logic.is_none_or(|logic| logic == ours) => return Ok(()),
            Setting::Property(Logic::Ctl) if node.as_call().is_some() => {
                (format!("CTL does not have {what}"), "`p & !prev(p)` holds just after `p` has risen")
            }
            Setting::Property(Logic::Ctl) => (
                format!("CTL does not have {what}"),
                "write `AG`, `EF`, `A[p U q]` and so on, or make this an `ltl` property",
            ),
            Setting::Property(Logic::Ltl) => {
                (format!("LTL does not have {what}"), "leave out the `A`, or make this a `ctl` property")
            }
            Setting::Fairness => (
                "a fairness condition speaks of one state at a time".into(),
                "`fairness p` already means `G F p`; for more, write `assume … guarantee …` in an `ltl` property",
            ),
            Setting::Operand => {
                ("a temporal formula is not a value".into(), "to compare two formulas, write `<->`")
            }
        };
        self.fail(self.error(codes::WRONG_LOGIC, node.span, message).hint(hint))
    }

    fn atom(&mut self, node: &'a Node) -> Resolved<Truth> {
        if let Some(truth) = self.run_word(node)? {
            return Ok(truth);
        }
        let term = self.term(node, &Expectation::default())?;
        let exprs = &mut self.model.exprs;
        let cases = term.values.iter().filter(|(_, value)| value.ty == Type::Bool);
        let cases: Vec<_> = cases.map(|(case, value)| exprs.and(*case, value.expr)).collect();
        if cases.is_empty() && !self.may_be_unknown(&term) {
            let diagnostic = self.mismatch(node, &term, "a condition");
            let state = node.spelling().filter(|name| self.names.locations.contains_key(name));
            let hint = state.map_or("compare it with something".into(), |name| hint_for_state(&name));
            return self.fail(diagnostic.hint(hint));
        }
        let holds = self.model.exprs.any(cases);
        Ok(Truth::unless_missing(&mut self.model.exprs, holds, term.missing))
    }

    fn rise(&mut self, node: &'a Node, arguments: &'a [Node]) -> Resolved<Part> {
        self.allow(node, Some(Logic::Ltl), "`rise`")?;
        let [operand] = self.arguments(node, arguments)?;
        let operand = self.formula(operand)?.formula;
        self.grow(size(&operand))?;
        Ok(build::and(self.not(operand.clone()), next(operand)).into())
    }

    fn temporal(&mut self, node: &'a Node, paths: Option<Paths>) -> Resolved<Part> {
        let Kind::Prefix(Prefix::Temporal(modality, steps)) = node.kind else {
            let (left, Part { formula: right, .. }) = self.pair(node)?;
            return Ok(Part::from(match node.kind {
                Kind::Infix(Infix::Until(Some(steps))) => {
                    self.unroll(node, steps, paths, Some(left), false, right)?
                }
                Kind::Infix(Infix::Until(None)) => quantified(paths, until(left, right)),
                Kind::Infix(Infix::WeakUntil) => quantified(paths, weak_until(left, right)),
                _ => {
                    self.grow(size(&right))?;
                    quantified(paths, weak_until(right.clone(), self.join(true, vec![left, right])))
                }
            }));
        };
        let mut operand = self.formula(&node.operands[0])?;
        if modality == Modality::Eventually || paths == Some(Paths::Some) {
            operand.triggers.clear();
        }
        operand.under(|operand| match (modality, steps) {
            (Modality::Next, None) => Ok(quantified(paths, next(operand))),
            (Modality::Always, None) => Ok(quantified(paths, always(operand))),
            (Modality::Eventually, None) => Ok(quantified(paths, eventually(operand))),
            (_, Some(steps)) => self.unroll(node, steps, paths, None, modality == Modality::Always, operand),
        })
    }

    /// Writes a bounded operator out with `X`: `goal` holds at `every` step in the bound, or at
    /// some, and `meanwhile` until then.
    fn unroll(
        &mut self,
        node: &Node,
        steps: Steps,
        paths: Option<Paths>,
        meanwhile: Option<Formula<Truth>>,
        every: bool,
        goal: Formula<Truth>,
    ) -> Resolved<Formula<Truth>> {
        if matches!(node.kind, Kind::Prefix(Prefix::Temporal(Modality::Next, _))) == steps.first.is_some() {
            let diagnostic = self.error(codes::NUMBER, node.span, "this step bound could be read two ways");
            let hint =
                "write `F[0,3] p` for within 3 steps, `G[0,3] p` for throughout, and `X[3] p` for just then";
            return self.fail(diagnostic.hint(hint));
        }
        let first = steps.first.unwrap_or(steps.last);
        if first > steps.last || steps.last > MAX_STEPS {
            let message =
                format!("a step bound must be whole numbers `[low,high]` with low <= high <= {MAX_STEPS}");
            return self.fail(self.error(codes::NUMBER, node.span, message));
        }
        self.grow(steps.last as usize * (size(&goal) + meanwhile.as_ref().map_or(0, size) + 2))?;
        Ok((0..steps.last).rev().fold(goal.clone(), |later, step| {
            let later = meanwhile.iter().cloned().chain([quantified(paths, next(later))]).collect();
            let later = self.join(true, later);
            if step < first { later } else { self.join(every, vec![goal.clone(), later]) }
        }))
    }

    fn equivalence(&mut self, left: Formula<Truth>, right: Formula<Truth>) -> Resolved<Formula<Truth>> {
        if let (Formula::Atom(left), Formula::Atom(right)) = (&left, &right) {
            let exprs = &mut self.model.exprs;
            let undecided = [left.undecided(exprs), right.undecided(exprs)];
            let (same, missing) = (exprs.equal(left.surely, right.surely), exprs.any(undecided));
            return Ok(Formula::Atom(Truth::unless_missing(exprs, same, missing)));
        }
        self.grow(size(&left) + size(&right))?;
        let forwards = vec![self.not(left.clone()), right.clone()];
        let backwards = vec![left, self.not(right)];
        Ok(Formula::And(vec![self.join(false, forwards), self.join(false, backwards)]))
    }

    pub fn not(&mut self, formula: Formula<Truth>) -> Formula<Truth> {
        match formula {
            Formula::Atom(truth) => Formula::Atom(truth.not(&mut self.model.exprs)),
            _ => build::not(formula),
        }
    }

    /// A conjunction, or else a disjunction, with its atoms joined into one.
    fn join(&mut self, conjunction: bool, parts: Vec<Formula<Truth>>) -> Formula<Truth> {
        let (mut atoms, mut rest) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Formula::Atom(truth) => atoms.push(truth),
                temporal => rest.push(temporal),
            }
        }
        if !atoms.is_empty() {
            rest.insert(0, Formula::Atom(Truth::join(&mut self.model.exprs, conjunction, &atoms)));
        }
        match <[_; 1]>::try_from(rest) {
            Ok([only]) => only,
            Err(parts) if conjunction => Formula::And(parts),
            Err(parts) => Formula::Or(parts),
        }
    }

    /// Joins the atoms of a formula that was built elsewhere.
    pub fn collapse(&mut self, formula: &Formula<Truth>) -> Formula<Truth> {
        match with_operands(formula, |operand| self.collapse(operand)) {
            Formula::Not(inner) => self.not(*inner),
            Formula::And(parts) => self.join(true, parts),
            Formula::Or(parts) => self.join(false, parts),
            other => other,
        }
    }
}

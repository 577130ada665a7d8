//! Temporal formulas: their meaning over microsteps, and their text.

use pretty::{Arena, DocAllocator};

use super::expression::{Binding, Expressions};
use crate::back::scalar::{Doc, chain, collapse};
use crate::ir::core::{Term, TermId, Terms};
use crate::ir::{Formula, Paths};
use crate::logic::build::{
    always, and, eventually, implies, next, not, or, until, weak_until, with_operands,
};

type Claim = Formula<TermId>;

/// The formula as seen by an observer of only those states where `observed` holds. Every run meets
/// such states again and again.
pub fn observe_stable(terms: &mut Terms, formula: &Claim, observed: TermId, branching: bool) -> Claim {
    fn quantify(paths: Option<Paths>, formula: Claim) -> Claim {
        match paths {
            Some(paths) => Formula::Quantified(paths, Box::new(formula)),
            None => formula,
        }
    }
    fn first_seen(formula: Claim, seen: &Claim, paths: Option<Paths>) -> Claim {
        quantify(paths, until(not(seen.clone()), and(seen.clone(), formula)))
    }
    fn observe(formula: &Claim, seen: &Claim, paths: Option<Paths>) -> Claim {
        let inner = |operand: &Claim| observe(operand, seen, None);
        let whenever = |operand: &Claim| implies(seen.clone(), inner(operand));
        let once = |operand: &Claim| and(seen.clone(), inner(operand));
        match formula {
            Formula::Quantified(paths, path) => quantify(Some(*paths), observe(path, seen, Some(*paths))),
            Formula::Next(operand) => next(first_seen(inner(operand), seen, paths)),
            Formula::Always(operand) => always(whenever(operand)),
            Formula::Eventually(operand) => eventually(once(operand)),
            Formula::Until(left, right) => until(whenever(left), once(right)),
            Formula::WeakUntil(left, right) => weak_until(whenever(left), once(right)),
            _ => with_operands(formula, inner),
        }
    }
    if terms.as_bool(observed) == Some(true) {
        return collapse(terms, &without_weak_until(formula));
    }
    let seen = Formula::Atom(observed);
    let restated = observe(formula, &seen, None);
    // `G` and `F` skip the unobserved states before the first observed one by themselves.
    let path = if let Formula::Quantified(Paths::All, path) = formula { path } else { formula };
    let skips = matches!(path, Formula::Always(_) | Formula::Eventually(_));
    let restated =
        if skips { restated } else { first_seen(restated, &seen, branching.then_some(Paths::All)) };
    collapse(terms, &without_weak_until(&restated))
}

/// NuSMV has no `W`. Each way to spell it names one side twice, so LTL picks the shorter side.
fn without_weak_until(formula: &Claim) -> Claim {
    let (paths, path) = match formula {
        Formula::Quantified(paths, path) => (Some(*paths), &**path),
        _ => (None, formula),
    };
    let Formula::WeakUntil(left, right) = path else { return with_operands(formula, without_weak_until) };
    let (left, right) = (without_weak_until(left), without_weak_until(right));
    let broken = || until(not(right.clone()), and(not(left.clone()), not(right.clone())));
    let some = |path| Formula::Quantified(Paths::Some, Box::new(path));
    match paths {
        Some(Paths::All) => not(some(broken())),
        Some(Paths::Some) => or(some(until(left.clone(), right)), some(always(left))),
        None if left.atoms().len() > right.atoms().len() => not(broken()),
        None => or(until(left.clone(), right), always(left)),
    }
}

impl Expressions<'_> {
    /// The formula has no weak until.
    pub fn formula<'a>(&self, arena: &'a Arena<'a>, formula: &Claim) -> Doc<'a> {
        let operand = |formula: &Claim| match formula {
            Formula::Atom(atom) => self.condition(arena, *atom, Binding::Operand),
            _ => self.formula(arena, formula).nest(2).parens(),
        };
        let all = |parts: &[Claim]| parts.iter().map(operand).collect();
        let (quantifier, path) = match formula {
            Formula::Quantified(Paths::All, path) => ("A", &**path),
            Formula::Quantified(Paths::Some, path) => ("E", &**path),
            _ => ("", formula),
        };
        let prefix =
            |letter: &str, inner| arena.text(format!("{quantifier}{letter} ")).append(operand(inner));
        match path {
            Formula::Atom(atom) => self.condition(arena, *atom, Binding::Loosest),
            Formula::Not(inner) => arena.text("!").append(operand(inner)),
            Formula::And(parts) => chain(arena, all(parts), " &"),
            Formula::Or(parts) => match &parts[..] {
                [Formula::Atom(atom), then]
                    if !self.definitions.contains_key(atom)
                        && let Term::Not(premise) = self.core.terms[*atom] =>
                {
                    chain(arena, vec![operand(&Formula::Atom(premise)), operand(then)], " ->")
                }
                [Formula::Not(premise), then] => chain(arena, vec![operand(premise), operand(then)], " ->"),
                _ => chain(arena, all(parts), " |"),
            },
            Formula::Next(inner) => prefix("X", inner),
            Formula::Always(inner) => prefix("G", inner),
            Formula::Eventually(inner) => prefix("F", inner),
            Formula::Until(left, right) => {
                let both = chain(arena, vec![operand(left), operand(right)], " U");
                if quantifier.is_empty() {
                    both
                } else {
                    arena.text(quantifier).append(" ").append(both.brackets())
                }
            }
            Formula::WeakUntil(..) | Formula::Quantified(..) => unreachable!("the formula was restated"),
        }
    }
}

//! What is claimed of a model. Formulas are generic in their atoms, so that the core shares them.
//!
//! Runs are infinite: a state with no step repeats forever. A formula holds of a model if it holds
//! in every initial state. Fairness restricts the runs of LTL and CTL formulas; invariants ignore it.

use super::{Assertion, ExprId, MarkId};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula<A> {
    Atom(A),
    Not(Box<Formula<A>>),
    /// Of no parts, it is true.
    And(Vec<Formula<A>>),
    /// Of no parts, it is false.
    Or(Vec<Formula<A>>),
    Next(Box<Formula<A>>),
    Always(Box<Formula<A>>),
    Eventually(Box<Formula<A>>),
    Until(Box<Formula<A>>, Box<Formula<A>>),
    /// Until, or else the left side forever.
    WeakUntil(Box<Formula<A>>, Box<Formula<A>>),
    /// CTL only, where each temporal operator stands directly under one of these.
    Quantified(Paths, Box<Formula<A>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Paths {
    All,
    Some,
}

impl<A> Formula<A> {
    pub fn children(&self) -> Vec<&Formula<A>> {
        match self {
            Formula::Atom(_) => Vec::new(),
            Formula::And(parts) | Formula::Or(parts) => parts.iter().collect(),
            Formula::Until(left, right) | Formula::WeakUntil(left, right) => vec![left, right],
            Formula::Not(inner)
            | Formula::Next(inner)
            | Formula::Always(inner)
            | Formula::Eventually(inner)
            | Formula::Quantified(_, inner) => vec![inner],
        }
    }

    /// From left to right, with repeats.
    pub fn atoms(&self) -> Vec<&A> {
        match self {
            Formula::Atom(atom) => vec![atom],
            _ => self.children().into_iter().flat_map(Formula::atoms).collect(),
        }
    }

    pub fn map<B>(&self, f: &mut impl FnMut(&A) -> B) -> Formula<B> {
        let mut boxed = |inner: &Formula<A>| Box::new(inner.map(f));
        match self {
            Formula::Not(inner) => Formula::Not(boxed(inner)),
            Formula::Next(inner) => Formula::Next(boxed(inner)),
            Formula::Always(inner) => Formula::Always(boxed(inner)),
            Formula::Eventually(inner) => Formula::Eventually(boxed(inner)),
            Formula::Until(left, right) => Formula::Until(boxed(left), boxed(right)),
            Formula::WeakUntil(left, right) => Formula::WeakUntil(boxed(left), boxed(right)),
            Formula::Quantified(paths, inner) => Formula::Quantified(*paths, boxed(inner)),
            Formula::And(parts) => Formula::And(parts.iter().map(|part| part.map(f)).collect()),
            Formula::Or(parts) => Formula::Or(parts.iter().map(|part| part.map(f)).collect()),
            Formula::Atom(atom) => Formula::Atom(f(atom)),
        }
    }
}

/// A claim about the system's runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Temporal<A> {
    Invariant(A),
    Ltl(Formula<A>),
    Ctl(Formula<A>),
}

impl<A> Temporal<A> {
    pub fn atoms(&self) -> Vec<&A> {
        match self {
            Temporal::Invariant(atom) => vec![atom],
            Temporal::Ltl(formula) | Temporal::Ctl(formula) => formula.atoms(),
        }
    }

    pub fn map<B>(&self, f: &mut impl FnMut(&A) -> B) -> Temporal<B> {
        match self {
            Temporal::Invariant(atom) => Temporal::Invariant(f(atom)),
            Temporal::Ltl(formula) => Temporal::Ltl(formula.map(f)),
            Temporal::Ctl(formula) => Temporal::Ctl(formula.map(f)),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Claim {
    Temporal(Temporal<ExprId>),
    Assertion(Assertion),
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub span: Span,
    /// As the user wrote it, for comments and reports.
    pub text: String,
    pub claim: Claim,
    pub triggers: Vec<Trigger>,
    /// Where one of these conditions holds, an atom reads an unknown value and takes the truth value
    /// that is worst for the property. A counterexample through such a state may not be real.
    pub doubts: Vec<(ExprId, MarkId)>,
}

impl Property {
    pub fn new(name: impl Into<String>, span: Span, text: impl Into<String>, claim: Claim) -> Self {
        Property {
            name: name.into(),
            span,
            text: text.into(),
            claim,
            triggers: Vec::new(),
            doubts: Vec::new(),
        }
    }

    pub fn temporal(&self) -> Option<&Temporal<ExprId>> {
        if let Claim::Temporal(temporal) = &self.claim { Some(temporal) } else { None }
    }
}

/// A part of a property without which it holds for no good reason.
#[derive(Clone, Debug)]
pub struct Trigger {
    pub span: Span,
    pub text: String,
    /// Holds if the part never occurs.
    pub never: Temporal<ExprId>,
    /// An assumption that no run satisfies leaves the property undecided, not merely vacuous.
    pub is_assumption: bool,
}

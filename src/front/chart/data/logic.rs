//! Conjunctions and disjunctions that notice contradictions, so that impossible cases drop out early.

use crate::ir::{Binary, Expr, ExprId, Exprs};

/// Longer conjunctions are not searched for contradictions.
const MAX_SEARCHED: usize = 32;

pub trait Logic {
    fn is_true(&self, condition: ExprId) -> bool;
    fn is_false(&self, condition: ExprId) -> bool;
    fn both(&mut self, left: ExprId, right: ExprId) -> ExprId;
    fn either(&mut self, left: ExprId, right: ExprId) -> ExprId;
    fn unless(&mut self, holds: ExprId, exception: ExprId) -> ExprId;
    /// Whether the premise visibly contains the conclusion.
    fn entails(&self, premise: ExprId, conclusion: ExprId) -> bool;
}

fn conjuncts<'a>(exprs: &'a Exprs, id: &'a ExprId) -> &'a [ExprId] {
    if let Expr::All(parts) = &exprs[*id] { parts } else { std::slice::from_ref(id) }
}

/// Whether `part` is false wherever all the `facts` hold.
fn refuted(exprs: &Exprs, part: ExprId, facts: &[ExprId]) -> bool {
    let differs = |fact: ExprId| match (&exprs[part], &exprs[fact]) {
        (_, Expr::Not(inner)) => *inner == part,
        (Expr::Binary(Binary::Equal, a, x), Expr::Binary(Binary::Equal, b, y)) => {
            a == b && x != y && exprs.as_literal(*x).is_some() && exprs.as_literal(*y).is_some()
        }
        _ => false,
    };
    facts.iter().any(|&fact| differs(fact))
        || match &exprs[part] {
            Expr::Not(inner) if let Expr::Any(options) = &exprs[*inner] => {
                facts.iter().any(|it| it == inner || options.contains(it))
            }
            Expr::Not(inner) => conjuncts(exprs, inner).iter().all(|part| facts.contains(part)),
            _ => false,
        }
}

/// Whether `part` is true wherever all the `facts` hold.
fn follows(exprs: &Exprs, part: ExprId, facts: &[ExprId]) -> bool {
    let is_given = |option: &ExprId| conjuncts(exprs, option).iter().all(|part| facts.contains(part));
    match &exprs[part] {
        Expr::Any(options) => options.iter().any(is_given),
        // A test of an integer stays, since it may guard the head of a sequence.
        Expr::Not(inner) if let Expr::Binary(Binary::Equal, _, value) = exprs[*inner] => {
            exprs.as_int(value).is_none() && refuted(exprs, *inner, facts)
        }
        _ => false,
    }
}

impl Logic for Exprs {
    fn is_true(&self, condition: ExprId) -> bool {
        self.as_bool(condition) == Some(true)
    }

    fn is_false(&self, condition: ExprId) -> bool {
        self.as_bool(condition) == Some(false)
    }

    fn both(&mut self, left: ExprId, right: ExprId) -> ExprId {
        if self.is_false(left) || self.is_true(right) {
            return left;
        }
        if self.is_false(right) || self.is_true(left) {
            return right;
        }
        let joined = self.and(left, right);
        let facts = conjuncts(self, &joined);
        let absurd = |part: &ExprId| match &self[*part] {
            Expr::Any(options) if options.iter().all(|&option| refuted(self, option, facts)) => true,
            _ => refuted(self, *part, facts),
        };
        if facts.len() > MAX_SEARCHED {
            return joined;
        }
        if facts.iter().any(absurd) {
            return self.bool(false);
        }
        let mut kept = facts.to_vec();
        for index in (0..kept.len()).rev() {
            let part = kept.remove(index);
            if !follows(self, part, &kept) {
                kept.insert(index, part);
            }
        }
        self.all(kept)
    }

    fn either(&mut self, left: ExprId, right: ExprId) -> ExprId {
        if self.is_true(left) || self.is_false(right) {
            return left;
        }
        if self.is_true(right) || self.is_false(left) {
            return right;
        }
        if self[left] == Expr::Not(right) || self[right] == Expr::Not(left) {
            return self.bool(true);
        }
        self.or(left, right)
    }

    fn unless(&mut self, holds: ExprId, exception: ExprId) -> ExprId {
        let otherwise = self.not(exception);
        self.both(holds, otherwise)
    }

    fn entails(&self, premise: ExprId, conclusion: ExprId) -> bool {
        let facts = conjuncts(self, &premise);
        self.is_true(conclusion) || conjuncts(self, &conclusion).iter().all(|part| facts.contains(part))
    }
}

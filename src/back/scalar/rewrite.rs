//! Rewrites of terms.

use foldhash::HashMap;

use crate::ir::Interval;
use crate::ir::core::{Arithmetic, Comparison, Core, Sort, Term, TermId, Terms};

/// What one rewrite has made of each term so far.
pub type Memo = HashMap<TermId, TermId>;

/// The same operator, simplified, over what `change` makes of each operand.
pub fn rebuild(core: &mut Core, id: TermId, mut change: impl FnMut(&mut Core, TermId) -> TermId) -> TermId {
    let term = core.terms[id].clone().map(|operand| change(core, operand));
    let terms = &mut core.terms;
    match term {
        Term::Lookup(array, index) => {
            let data = &core.arrays[array];
            match terms.as_constant(index) {
                Some(index) => terms.constant(data.domain.sort, super::evaluate::entry(data, index)),
                None => terms.lookup(array, data.domain, index),
            }
        }
        _ if term == terms[id] => id,
        Term::Not(operand) => terms.not(operand),
        Term::All(parts) => terms.all(parts),
        Term::Any(parts) => terms.any(parts),
        Term::Compare(op, left, right) => terms.compare(op, left, right),
        Term::Arithmetic(op, left, right) => terms.arithmetic(op, left, right),
        Term::Cases { arms, otherwise } => terms.cases(arms, otherwise),
        Term::Constant(..) | Term::Slot(_) | Term::Parameter(_) | Term::Stuck => id,
    }
}

/// Replaces each outermost subterm for which `replace` has an answer, and folds constant lookups.
pub fn substitute(
    core: &mut Core,
    root: TermId,
    memo: &mut Memo,
    replace: &mut impl FnMut(&mut Core, TermId) -> Option<TermId>,
) -> TermId {
    if let Some(&result) = memo.get(&root) {
        return result;
    }
    let result = replace(core, root)
        .unwrap_or_else(|| rebuild(core, root, |core, operand| substitute(core, operand, memo, replace)));
    memo.insert(root, result);
    result
}

/// The condition that a term's value is in the range.
pub fn within(terms: &mut Terms, term: TermId, range: Interval) -> TermId {
    let own = terms.domain(term);
    if range.covers(own.range) {
        return terms.bool(true);
    }
    if own.sort != Sort::Int {
        let values: Vec<_> = range.values().map(|value| terms.is(term, value)).collect();
        return terms.any(values);
    }
    let (low, high) = (terms.int(range.low), terms.int(range.high));
    let bounds =
        [terms.compare(Comparison::AtMost, low, term), terms.compare(Comparison::AtMost, term, high)];
    terms.all(bounds)
}

/// What a target cannot take.
pub struct Restrictions {
    /// A longer list of cases becomes a tree.
    pub most_arms: usize,
    /// Whether an index must be kept inside its array.
    pub guards_lookups: bool,
    /// Whether a divisor must not be zero for any combination of its cases, be that possible or not.
    pub combines_cases: bool,
}

/// The most values of a divisor that are listed, for a target that combines cases.
const LISTED_DIVISORS: u128 = 1024;

/// Rewrites terms so that they mean the same in a target whose division truncates, as C's does.
pub struct Legaliser {
    restrictions: Restrictions,
    /// What [`Term::Stuck`] stands for.
    stuck: TermId,
    memo: Memo,
}

impl Legaliser {
    pub fn new(restrictions: Restrictions, stuck: TermId) -> Self {
        Legaliser { restrictions, stuck, memo: Memo::default() }
    }

    pub fn term(&mut self, core: &mut Core, id: TermId) -> TermId {
        if let Some(&result) = self.memo.get(&id) {
            return result;
        }
        let result = match core.terms[id] {
            Term::Stuck => self.term(core, self.stuck),
            Term::Arithmetic(op @ (Arithmetic::Divide | Arithmetic::Modulo), left, right) => {
                let (left, right) = (self.term(core, left), self.term(core, right));
                let positive = self.positive(&mut core.terms, right);
                divide(&mut core.terms, op, left, right, positive)
            }
            Term::Lookup(array, _) if self.restrictions.guards_lookups => rebuild(core, id, |core, index| {
                let index = self.term(core, index);
                let last = core.arrays[array].entries.len() as i64 - 1;
                let inside = within(&mut core.terms, index, Interval::new(0, last));
                let first = core.terms.constant(core.terms.domain(index).sort, 0);
                core.terms.if_else(inside, index, first)
            }),
            _ => {
                let rebuilt = rebuild(core, id, |core, operand| self.term(core, operand));
                self.shorten(&mut core.terms, rebuilt)
            }
        };
        self.memo.insert(id, result);
        result
    }

    /// Makes a tree of the term, if it is too long a list of cases.
    pub fn shorten(&self, terms: &mut Terms, id: TermId) -> TermId {
        match terms[id] {
            Term::Cases { ref arms, otherwise } if arms.len() > self.restrictions.most_arms => {
                let arms = arms.clone();
                self.split(terms, &arms, otherwise)
            }
            _ => id,
        }
    }

    /// The divisor's magnitude, or 1 where it is zero.
    fn positive(&self, terms: &mut Terms, divisor: TermId) -> TermId {
        let ([zero, one], range) = ([0, 1].map(|value| terms.int(value)), terms.domain(divisor).range);
        let is_choice = |id| matches!(terms[id], Term::Cases { .. } | Term::Lookup(..));
        if self.restrictions.combines_cases
            && range.size() <= LISTED_DIVISORS
            && terms.reachable([divisor]).into_iter().any(is_choice)
        {
            let arms = range
                .values()
                .filter(|value| value.abs() > 1)
                .map(|value| (terms.is(divisor, value), terms.int(value.abs())));
            let arms: Vec<_> = arms.collect();
            return terms.cases(arms, one);
        }
        let (is_zero, magnitude) = (terms.equal(divisor, zero), flip(terms, divisor, divisor));
        terms.if_else(is_zero, one, magnitude)
    }

    fn split(&self, terms: &mut Terms, arms: &[(TermId, TermId)], otherwise: TermId) -> TermId {
        if arms.len() <= self.restrictions.most_arms {
            return terms.cases(arms.iter().copied(), otherwise);
        }
        let (earlier, later) = arms.split_at(arms.len() / 2);
        let any_earlier = terms.any(earlier.iter().map(|&(condition, _)| condition));
        let last = earlier.len() - 1;
        let earlier = self.split(terms, &earlier[..last], earlier[last].1);
        let later = self.split(terms, later, otherwise);
        terms.if_else(any_earlier, earlier, later)
    }
}

/// The value, negated where `sign` is negative.
fn flip(terms: &mut Terms, value: TermId, sign: TermId) -> TermId {
    let zero = terms.int(0);
    let (flipped, negated) =
        (terms.compare(Comparison::Less, sign, zero), terms.arithmetic(Arithmetic::Subtract, zero, value));
    terms.if_else(flipped, negated, value)
}

/// A quotient or remainder that only ever divides by a positive number, and only uses the result
/// if the dividend is not negative. There, truncating is rounding down.
fn divide(terms: &mut Terms, op: Arithmetic, dividend: TermId, divisor: TermId, positive: TermId) -> TermId {
    let [minus_one, zero, one] = [-1, 0, 1].map(|value| terms.int(value));
    let dividend = flip(terms, dividend, divisor);
    let is_negative = terms.compare(Comparison::Less, dividend, zero);
    let direct = terms.arithmetic(op, dividend, positive);
    let mirrored = terms.arithmetic(Arithmetic::Subtract, minus_one, dividend);
    let mirrored = terms.arithmetic(op, mirrored, positive);
    let is_quotient = op == Arithmetic::Divide;
    let top = if is_quotient { minus_one } else { terms.arithmetic(Arithmetic::Subtract, positive, one) };
    let mirrored = terms.arithmetic(Arithmetic::Subtract, top, mirrored);
    let result = terms.if_else(is_negative, mirrored, direct);
    let result = if is_quotient { result } else { flip(terms, result, divisor) };
    let is_zero = terms.equal(divisor, zero);
    terms.if_else(is_zero, zero, result)
}

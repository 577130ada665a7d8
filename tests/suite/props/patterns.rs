//! Every pattern in every scope, against a direct definition on lasso words.

use std::ops::Range;

use fastrand::Rng;
use spectrans::logic::patterns::{Pattern, Scope};
use spectrans::logic::{ctl_to_ltl, is_safety};

use super::random::{Lasso, atom};

const SCOPES: [Scope; 5] = [Scope::Globally, Scope::Before, Scope::After, Scope::Between, Scope::AfterUntil];

const PATTERNS: [Pattern; 13] = [
    Pattern::Absence,
    Pattern::Existence,
    Pattern::BoundedExistence(0),
    Pattern::BoundedExistence(1),
    Pattern::BoundedExistence(2),
    Pattern::Universality,
    Pattern::Precedence,
    Pattern::Response,
    Pattern::PrecedenceChain,
    Pattern::ChainPrecedence,
    Pattern::ResponseChain,
    Pattern::ChainResponse,
    Pattern::ConstrainedChain,
];

/// The atoms that open and close a scope.
const Q: u8 = 4;
const R: u8 = 5;

/// Words have at most 9 letters, so by `NEAR` each has shown all that it will start, and by `FAR`
/// all that can follow from that.
const NEAR: usize = 27;
const FAR: usize = 60;

fn stretches(scope: Scope, word: &Lasso) -> Vec<Range<usize>> {
    let next = |atom, from| (from..FAR).find(|&at| word.holds(atom, at));
    let openings = (0..word.letters.len()).filter(|&at| word.holds(Q, at) && !word.holds(R, at));
    match scope {
        Scope::Globally => std::iter::once(0..FAR).collect(),
        Scope::Before => next(R, 0).map(|end| 0..end).into_iter().collect(),
        Scope::After => next(Q, 0).map(|start| start..FAR).into_iter().collect(),
        Scope::Between => openings.filter_map(|start| Some(start..next(R, start)?)).collect(),
        Scope::AfterUntil => openings.map(|start| start..next(R, start).unwrap_or(FAR)).collect(),
    }
}

fn holds_in(pattern: Pattern, word: &Lasso, Range { start, end }: Range<usize>) -> bool {
    let at = |atom, range: Range<usize>| range.filter(move |&at| word.holds(atom, at));
    let occurs = |atom, range| at(atom, range).next().is_some();
    let each = |atom| at(atom, start..end.min(NEAR));
    match pattern {
        Pattern::Absence => !occurs(0, start..end),
        Pattern::Existence => occurs(0, start..end),
        Pattern::Universality => at(0, start..end).count() == end - start,
        Pattern::BoundedExistence(most) => {
            at(0, start..end).filter(|&p| p == start || !word.holds(0, p - 1)).count() <= most as usize
        }
        Pattern::Precedence => each(1).all(|p| occurs(0, start..p + 1)),
        Pattern::Response => each(0).all(|p| occurs(1, p..end)),
        Pattern::PrecedenceChain => each(1).all(|s| !occurs(2, s + 1..end) || occurs(0, start..s + 1)),
        Pattern::ChainPrecedence => each(2).all(|p| at(0, start..p).any(|s| occurs(1, s + 1..p + 1))),
        Pattern::ResponseChain => each(0).all(|p| at(1, p..end).any(|s| occurs(2, s + 1..end))),
        Pattern::ChainResponse => each(0).all(|s| at(1, s + 1..end).next().is_none_or(|t| occurs(2, t..end))),
        Pattern::ConstrainedChain => {
            each(0).all(|p| at(1, p..end).any(|s| at(2, s + 1..end).any(|t| !occurs(3, s..t))))
        }
    }
}

fn arguments(pattern: Pattern, scope: Scope) -> Vec<spectrans::ir::Formula<u8>> {
    let bounds = if scope == Scope::Before { &[R][..] } else { &[Q, R] };
    (0..pattern.arity() as u8).chain(bounds.iter().copied()).map(atom).collect()
}

#[test]
fn each_formula_means_what_its_pattern_says() {
    let rng = &mut Rng::with_seed(6);
    for (pattern, scope) in PATTERNS.into_iter().flat_map(|pattern| SCOPES.map(|scope| (pattern, scope))) {
        let formula = pattern.ltl(scope, &arguments(pattern, scope));
        let mut outcomes = [0, 0];
        for _ in 0..2000 {
            let mut word = Lasso::random(rng, 9);
            // Scopes that close at once would test little.
            word.letters.iter_mut().for_each(|letter| *letter &= !(u8::from(rng.u8(..3) > 0) << R));
            let expected = stretches(scope, &word).into_iter().all(|it| holds_in(pattern, &word, it));
            assert_eq!(word.satisfies(&formula), expected, "{pattern:?} {scope:?} {word:?}");
            outcomes[usize::from(expected)] += 1;
        }
        assert!(!outcomes.contains(&0), "{pattern:?} {scope:?}");
    }
}

/// `fragments` tests that a CTL formula and its LTL form hold of the same graphs.
#[test]
fn each_ctl_form_is_the_ltl_formula_in_the_common_fragment() {
    let rng = &mut Rng::with_seed(7);
    for (pattern, scope) in PATTERNS.into_iter().flat_map(|pattern| SCOPES.map(|scope| (pattern, scope))) {
        let arguments = arguments(pattern, scope);
        let ctl = pattern.ctl(scope, &arguments);
        assert_eq!(ctl.is_none(), pattern == Pattern::ConstrainedChain, "{pattern:?} {scope:?}");
        let Some(linear) = ctl.map(|ctl| ctl_to_ltl(&ctl).unwrap()) else { continue };
        for word in (0..100).map(|_| Lasso::random(rng, 7)) {
            assert_eq!(word.satisfies(&linear), word.satisfies(&pattern.ltl(scope, &arguments)));
        }
    }
}

#[test]
fn a_pattern_that_a_prefix_refutes_is_a_safety_formula() {
    for pattern in
        [Pattern::Absence, Pattern::BoundedExistence(2), Pattern::Precedence, Pattern::ChainPrecedence]
    {
        assert!(SCOPES.into_iter().all(|scope| is_safety(&pattern.ltl(scope, &arguments(pattern, scope)))));
    }
    let response = |scope| is_safety(&Pattern::Response.ltl(scope, &arguments(Pattern::Response, scope)));
    assert_eq!(SCOPES.map(response), [false, true, false, true, false]);
}

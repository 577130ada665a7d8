//! Automata against direct evaluation on lassos, and that against the textbook definition.

use std::collections::BTreeSet;

use fastrand::Rng;
use spectrans::ir::Formula;
use spectrans::logic::build::*;
use spectrans::logic::{self, Automaton, TooLarge};

use super::random::{ATOMS, Lasso, atom, formula};

/// A lasso repeats itself, so looking its own length ahead is as good as looking forever.
fn by_definition(formula: &Formula<u8>, word: &Lasso, at: usize) -> bool {
    let ahead = || at..=at + word.letters.len();
    let of = |formula, at| by_definition(formula, word, at);
    let until =
        |left, right| ahead().any(|goal| of(right, goal) && (at..goal).all(|before| of(left, before)));
    match formula {
        Formula::Atom(atom) => word.holds(*atom, at),
        Formula::Not(inner) => !of(inner, at),
        Formula::And(parts) => parts.iter().all(|part| of(part, at)),
        Formula::Or(parts) => parts.iter().any(|part| of(part, at)),
        Formula::Next(inner) => of(inner, at + 1),
        Formula::Always(inner) => ahead().all(|later| of(inner, later)),
        Formula::Eventually(inner) => ahead().any(|later| of(inner, later)),
        Formula::Until(left, right) => until(left, right),
        Formula::WeakUntil(left, right) => until(left, right) || ahead().all(|later| of(left, later)),
        Formula::Quantified(..) => unreachable!(),
    }
}

fn accepts(automaton: &Automaton<u8>, word: &Lasso) -> bool {
    let beyond = |from: (usize, usize)| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some((state, at)) = pending.pop() {
            let edges = automaton.states[state].edges.iter();
            let enabled = edges.filter(|edge| edge.enabled(|atom| word.holds(automaton.atoms[atom], at)));
            pending
                .extend(enabled.map(|edge| (edge.target, word.after(at))).filter(|&pair| seen.insert(pair)));
        }
        seen
    };
    beyond((0, 0)).into_iter().any(|pair| automaton.states[pair.0].accepting && beyond(pair).contains(&pair))
}

#[test]
fn evaluation_follows_the_definition() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..3000 {
        let (formula, word) = (formula(rng, 3, false), Lasso::random(rng, 5));
        assert_eq!(word.satisfies(&formula), by_definition(&formula, &word, 0), "{formula:?} {word:?}");
    }
}

#[test]
fn never_claims_accept_the_fair_violations() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..1500 {
        let formula = formula(rng, 4, false);
        let fairness: Vec<_> = (0..rng.usize(..5).saturating_sub(2)).map(|_| rng.u8(..=ATOMS)).collect();
        let automaton = logic::violations(&formula, &fairness).unwrap();
        for _ in 0..20 {
            let word = Lasso::random(rng, 5);
            let fair = fairness.iter().all(|&it| word.satisfies(&always(eventually(atom(it)))));
            let expected = fair && !word.satisfies(&formula);
            assert_eq!(accepts(&automaton, &word), expected, "{formula:?} {fairness:?} {word:?}");
        }
    }
}

#[test]
fn every_violation_of_a_safety_formula_has_a_bad_prefix() {
    let rng = &mut Rng::with_seed(3);
    let mut safe = 0;
    for _ in 0..1200 {
        let formula = formula(rng, 4, false);
        let Some(automaton) = logic::bad_prefixes(&formula).unwrap() else { continue };
        safe += 1;
        assert!(
            (0..automaton.states.len())
                .all(|state| automaton.states[state].accepting == automaton.is_final(state))
        );
        for _ in 0..5 {
            let word = Lasso::random(rng, 5);
            assert_eq!(accepts(&automaton, &word), !word.satisfies(&formula), "{formula:?} {word:?}");
            let length = logic::violated_after(&formula, 40, &mut |&atom, at| word.holds(atom, at));
            assert_eq!(length.is_none(), word.satisfies(&formula), "{formula:?} {word:?}");
            let prefix = (0..length.unwrap_or(0))
                .map(|at| (0..ATOMS).map(|atom| u8::from(word.holds(atom, at)) << atom).sum());
            let other = Lasso::random(rng, 3);
            let continued = Lasso {
                loop_from: prefix.len() + other.loop_from,
                letters: prefix.chain(other.letters).collect(),
            };
            assert!(length.is_none() || !continued.satisfies(&formula), "{formula:?} {continued:?}");
        }
    }
    assert!(safe > 400, "{safe}");
}

#[test]
fn common_formulas_get_the_least_automata() {
    let (p, q, r) = (|| atom(0), || atom(1), || atom(2));
    let recurs = |it| always(eventually(it));
    for (formula, states) in [
        (always(p()), 2),
        (eventually(p()), 1),
        (recurs(p()), 2),
        (always(implies(p(), eventually(q()))), 2),
        (always(implies(p(), next(q()))), 3),
        (weak_until(p(), q()), 2),
        (always(implies(p(), until(q(), r()))), 3),
        (implies(recurs(p()), recurs(q())), 3),
    ] {
        assert_eq!(logic::violations(&formula, &[]).unwrap().states.len(), states, "{formula:?}");
    }
    assert!(logic::buchi(&and(always(p()), eventually(not(p())))).unwrap().is_empty());
}

#[test]
fn fairness_adds_a_state_for_each_condition() {
    let assumed = Formula::And((1..=30).map(|index| always(eventually(atom(index)))).collect());
    assert!(logic::violations(&implies(assumed, eventually(atom(0))), &[40, 41]).unwrap().states.len() <= 33);
}

#[test]
fn a_formula_that_explodes_is_refused_and_still_judges_prefixes() {
    let each_occurs = Formula::And((0..40).map(|index| eventually(atom(index))).collect());
    let formula = and(each_occurs, always(not(atom(40))));
    assert_eq!(logic::buchi(&formula), Err(TooLarge));
    assert_eq!(logic::violated_after(&formula, 9, &mut |&atom, at| atom == 40 && at == 4), Some(5));
}

//! The fragments, against a small CTL checker on seeded graphs.

use fastrand::Rng;
use spectrans::ir::{Formula, Paths, Temporal};
use spectrans::logic::build::*;
use spectrans::logic::{self, Automaton};

use super::random::{ATOMS, Lasso, atom, formula};

#[derive(Debug)]
struct Graph {
    letters: Vec<u8>,
    successors: Vec<Vec<usize>>,
    fair: Vec<bool>,
}

type States = Vec<bool>;

fn both(left: &[bool], right: &[bool]) -> States {
    left.iter().zip(right).map(|(a, b)| a & b).collect()
}

fn either(left: &[bool], right: &[bool]) -> States {
    left.iter().zip(right).map(|(a, b)| a | b).collect()
}

fn fixpoint(mut set: States, step: impl Fn(&States) -> States) -> States {
    loop {
        let next = step(&set);
        if next == set {
            return set;
        }
        set = next;
    }
}

impl Graph {
    fn random(rng: &mut Rng) -> Graph {
        let size = rng.usize(2..6);
        let all_fair = rng.bool();
        Graph {
            letters: (0..size).map(|_| rng.u8(..)).collect(),
            successors: (0..size).map(|_| (0..rng.u8(1..3)).map(|_| rng.usize(..size)).collect()).collect(),
            fair: (0..size).map(|_| all_fair || rng.bool()).collect(),
        }
    }

    fn before(&self, set: &[bool]) -> States {
        self.successors.iter().map(|targets| targets.iter().any(|&target| set[target])).collect()
    }

    fn reaching(&self, through: &[bool], goal: &[bool]) -> States {
        fixpoint(goal.to_vec(), |set| either(set, &both(through, &self.before(set))))
    }

    /// The states with a fair path that stays in the set.
    fn staying(&self, within: &[bool]) -> States {
        fixpoint(within.to_vec(), |set| both(set, &self.before(&self.reaching(set, &both(set, &self.fair)))))
    }

    fn everywhere(&self) -> States {
        vec![true; self.letters.len()]
    }

    fn ctl(&self, formula: &Formula<u8>) -> States {
        let live = |formula: &Formula<u8>| both(&self.ctl(formula), &self.staying(&self.everywhere()));
        match formula {
            Formula::Atom(atom) => self.letters.iter().map(|letter| letter >> atom & 1 == 1).collect(),
            Formula::Not(inner) => self.ctl(inner).iter().map(|it| !it).collect(),
            Formula::And(parts) => parts.iter().fold(self.everywhere(), |all, it| both(&all, &self.ctl(it))),
            Formula::Or(parts) => self.ctl(&not(Formula::And(parts.iter().cloned().map(not).collect()))),
            Formula::Quantified(Paths::Some, path) => match &**path {
                Formula::Next(inner) => self.before(&live(inner)),
                Formula::Always(inner) => self.staying(&self.ctl(inner)),
                Formula::Eventually(inner) => self.reaching(&self.everywhere(), &live(inner)),
                Formula::Until(left, right) => self.reaching(&self.ctl(left), &live(right)),
                Formula::WeakUntil(left, right) => {
                    either(&self.reaching(&self.ctl(left), &live(right)), &self.staying(&self.ctl(left)))
                }
                _ => unreachable!(),
            },
            Formula::Quantified(Paths::All, path) => self.ctl(&not(on_some_path(match (**path).clone() {
                Formula::Next(inner) => next(not(*inner)),
                Formula::Always(inner) => eventually(not(*inner)),
                Formula::Eventually(inner) => always(not(*inner)),
                Formula::Until(left, right) => weak_until(not(*right.clone()), not(or(*left, *right))),
                Formula::WeakUntil(left, right) => until(not(*right.clone()), not(or(*left, *right))),
                _ => unreachable!(),
            }))),
            _ => unreachable!(),
        }
    }

    /// Whether the automaton accepts some path from state 0. Atom `ATOMS` is the fairness condition.
    fn has_accepted_path(&self, automaton: &Automaton<u8>) -> bool {
        let size = self.letters.len();
        let pairs =
            || (0..automaton.states.len()).flat_map(|claim| (0..size).map(move |state| (claim, state)));
        let successors = pairs().map(|(claim, state)| {
            let holds = |index: usize| match automaton.atoms[index] {
                ATOMS => self.fair[state],
                atom => self.letters[state] >> atom & 1 == 1,
            };
            let edges = automaton.states[claim].edges.iter().filter(|edge| edge.enabled(holds));
            edges
                .flat_map(|edge| self.successors[state].iter().map(|next| edge.target * size + next))
                .collect()
        });
        let product = Graph {
            letters: pairs().map(|_| 0).collect(),
            successors: successors.collect(),
            fair: pairs().map(|(claim, _)| automaton.states[claim].accepting).collect(),
        };
        product.staying(&product.everywhere())[0]
    }
}

#[test]
fn the_ltl_form_of_a_ctl_formula_gets_the_same_verdicts() {
    let rng = &mut Rng::with_seed(4);
    let mut translated = 0;
    for _ in 0..4000 {
        let ctl = formula(rng, 3, true);
        let Some(ltl) = logic::ctl_to_ltl(&ctl).filter(|ltl| !logic::is_propositional(ltl)) else { continue };
        translated += 1;
        let never = logic::violations(&ltl, &[ATOMS]).unwrap();
        for _ in 0..10 {
            let graph = Graph::random(rng);
            let holds = graph.ctl(&ctl)[0] || !graph.staying(&graph.everywhere())[0];
            assert_eq!(holds, !graph.has_accepted_path(&never), "{ctl:?} {graph:?}");
        }
    }
    assert!(translated > 300, "{translated}");
}

#[test]
fn the_common_fragment_has_the_usual_requirements_and_not_the_known_exceptions() {
    let (p, q, r) = (|| atom(0), || atom(1), || atom(2));
    let (all, some) = (on_all_paths, on_some_path);
    for ctl in [
        all(always(implies(p(), all(next(q()))))),
        all(always(implies(p(), all(eventually(q()))))),
        all(always(all(eventually(q())))),
        all(weak_until(not(p()), and(p(), all(always(q()))))),
        or(and(p(), all(next(q()))), and(not(p()), all(next(r())))),
        not(some(eventually(and(p(), some(always(q())))))),
        not(some(until(p(), and(q(), some(next(r())))))),
    ] {
        assert!(logic::ctl_to_ltl(&ctl).is_some(), "{ctl:?}");
    }
    for (ctl, universal) in [
        (all(eventually(all(always(p())))), true),
        (all(eventually(and(p(), all(next(p()))))), true),
        (or(all(next(p())), all(next(q()))), true),
        (all(always(some(eventually(p())))), false),
        (implies(all(next(p())), q()), false),
    ] {
        assert_eq!((logic::ctl_to_ltl(&ctl), logic::is_universal(&ctl)), (None, universal), "{ctl:?}");
    }
}

#[test]
fn invariants_are_recognised_unless_fairness_applies() {
    let unreachable = Temporal::Ctl(not(on_some_path(eventually(atom(0)))));
    assert_eq!(logic::as_invariant(&unreachable, false), Some(vec![(0, false)]));
    assert_eq!(logic::as_invariant(&unreachable, true), None);
    assert_eq!(logic::as_invariant(&Temporal::Invariant(0), true), Some(vec![(0, true)]));
    assert_eq!(logic::as_invariant(&Temporal::Ltl(and(always(atom(0)), atom(1))), false), None);
}

#[test]
fn an_open_ended_formula_fails_only_if_the_run_so_far_violates_it() {
    let rng = &mut Rng::with_seed(5);
    for _ in 0..1000 {
        let formula = formula(rng, 3, false);
        let mut letters: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.u8(..1 << ATOMS)).collect();
        let recorded = letters.len();
        letters.push(letters[recorded - 1] | 1 << ATOMS);
        let word = Lasso { letters, loop_from: recorded };
        if !word.satisfies(&logic::open_ended(&formula, &ATOMS, &|_| false)) {
            let violated = logic::violated_after(&formula, recorded, &mut |&atom, at| word.holds(atom, at));
            assert!(violated.is_some(), "{formula:?} {word:?}");
        }
    }
    let cut_short = Lasso { letters: vec![0b0001, 0b0000, 0b1000], loop_from: 2 };
    let satisfied = |formula| cut_short.satisfies(&logic::open_ended(&formula, &ATOMS, &|_| false));
    assert!(satisfied(always(implies(atom(0), eventually(atom(1))))));
    assert!(!satisfied(always(implies(atom(0), next(atom(1))))));
}

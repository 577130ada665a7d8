//! Verdicts on small random graphs, against fixpoints for CTL and against every short lasso for LTL.

use fastrand::Rng;
use spectrans::engine::builtin::Builtin;
use spectrans::engine::{Budget, Engine, Run, Verdict};
use spectrans::ir::core::{Core, Stmt, TermId};
use spectrans::ir::{Formula, Paths, Temporal};
use spectrans::logic::build::{always, eventually, implies, next, on_all_paths, on_some_path};
use spectrans::logic::{ctl_to_ltl, holds_on_lasso, is_safety, violated_after};

use super::cores::{claim, counter, empty, fault, rule};
use super::plain::Graph;
use super::steps::seeds;

/// A core with these edges between the values of one slot; `None` leads to an error.
fn with_edges(high: i64, edges: &[(i64, Option<i64>)]) -> (Core, TermId) {
    let mut core = empty();
    let ((slot, value), error) = (counter(&mut core, high), fault(&mut core));
    for &(from, to) in edges {
        let effect = to.map_or(Stmt::Fail(error), |to| Stmt::Assign(slot, core.terms.int(to)));
        core.rules.push(rule(core.terms.is(value, from), vec![effect]));
    }
    (core, value)
}

fn random_core(random: &mut Rng, faulty: bool) -> (Core, Vec<TermId>) {
    let high = random.i64(1..5);
    let mut edges: Vec<_> = (0..random.i64(high..2 * high + 2))
        .map(|_| (random.i64(0..=high), Some(random.i64(0..=high))))
        .collect();
    edges.extend([(0, Some(1))].into_iter().chain(faulty.then(|| (random.i64(0..=high), None))));
    let (mut core, value) = with_edges(high, &edges);
    if random.u8(..3) == 0 {
        let slot = core.slots.iter().next().unwrap().0;
        core.start = Some(rule(core.terms.bool(true), vec![Stmt::Choose(slot)]));
    }
    let mut atoms = vec![core.terms.stuck()];
    for _ in 0..4 {
        let values: Vec<_> =
            (0..=high).filter(|_| random.bool()).map(|at| core.terms.is(value, at)).collect();
        atoms.push(core.terms.any(values));
    }
    core.fairness = atoms[3..].iter().copied().filter(|_| random.u8(..4) == 0).collect();
    (core, atoms)
}

fn random_formula(random: &mut Rng, atoms: &[TermId], depth: u8, branching: bool) -> Formula<TermId> {
    if depth == 0 || random.u8(..8) == 0 {
        return Formula::Atom(*random.choice(atoms).unwrap());
    }
    let [left, right] = [(); 2].map(|()| Box::new(random_formula(random, atoms, depth - 1, branching)));
    let temporal = match random.u8(..9) {
        0 | 1 => return Formula::Not(left),
        2 => return Formula::And(vec![*left, *right]),
        3 => return Formula::Or(vec![*left, *right]),
        4 => Formula::Next(left),
        5 => Formula::Always(left),
        6 => Formula::Eventually(left),
        7 => Formula::Until(left, right),
        _ => Formula::WeakUntil(left, right),
    };
    let paths = if random.bool() { Paths::All } else { Paths::Some };
    if branching { Formula::Quantified(paths, Box::new(temporal)) } else { temporal }
}

/// A set of nodes.
type Set = u32;

/// Fair CTL by the fixpoints of Emerson and Lei.
impl Graph<'_> {
    fn set(&self, member: impl Fn(usize) -> bool) -> Set {
        (0..self.nodes.len()).filter(|&node| member(node)).map(|node| 1 << node).sum()
    }

    fn before(&self, goal: Set) -> Set {
        self.set(|node| self.nodes[node].successors.iter().any(|next| goal >> next & 1 == 1))
    }

    fn until(&self, left: Set, right: Set) -> Set {
        (0..self.nodes.len()).fold(right, |set, _| set | left & self.before(set))
    }

    fn always(&self, inner: Set) -> Set {
        let conditions = self.core.fairness.iter().map(|&atom| self.set(|node| self.holds(atom, node)));
        let conditions: Vec<Set> = conditions.chain([!0]).collect();
        let shrink =
            |set| conditions.iter().fold(inner, |kept, met| kept & self.before(self.until(inner, set & met)));
        (0..=self.nodes.len()).fold(inner, |set, _| shrink(set))
    }

    fn satisfying(&self, formula: &Formula<TermId>) -> Set {
        let (of, fair) = (|part: &Formula<TermId>| self.satisfying(part), self.always(!0));
        let until = |left, right: Set| self.until(left, right & fair);
        let Formula::Quantified(paths, inner) = formula else {
            return match formula {
                Formula::Atom(atom) => self.set(|node| self.holds(*atom, node)),
                Formula::Not(inner) => !of(inner),
                Formula::And(parts) => parts.iter().fold(!0, |set, part| set & of(part)),
                _ => formula.children().into_iter().fold(0, |set, part| set | of(part)),
            };
        };
        let sets: Vec<Set> = inner.children().into_iter().map(of).collect();
        let (p, q) = (sets[0], sets[sets.len() - 1]);
        match (paths, &**inner) {
            (Paths::Some, Formula::Next(_)) => self.before(p & fair),
            (Paths::All, Formula::Next(_)) => !self.before(!p & fair),
            (Paths::Some, Formula::Always(_)) => self.always(p),
            (Paths::All, Formula::Always(_)) => !until(!0, !p),
            (Paths::Some, Formula::Eventually(_)) => until(!0, p),
            (Paths::All, Formula::Eventually(_)) => !self.always(!p),
            (Paths::Some, Formula::Until(..)) => until(p, q),
            (Paths::All, Formula::Until(..)) => !(until(!q, !p & !q) | self.always(!q)),
            (Paths::Some, _) => until(p, q) | self.always(p),
            (Paths::All, _) => !until(!q, !p & !q),
        }
    }

    fn is_fair(&self, cycle: &[usize]) -> bool {
        self.core.fairness.iter().all(|&atom| cycle.iter().any(|&node| self.holds(atom, node)))
    }

    /// Every path from an initial state with at most so many nodes.
    fn paths(&self, length: usize) -> Vec<Vec<usize>> {
        let mut paths: Vec<Vec<usize>> = (0..self.initial).map(|node| vec![node]).collect();
        let mut next = 0;
        while let Some(path) = paths.get(next).filter(|path| path.len() < length).cloned() {
            paths.extend(
                self.nodes[path[path.len() - 1]].successors.iter().map(|&node| [&path[..], &[node]].concat()),
            );
            next += 1;
        }
        paths
    }

    fn violates(&self, formula: &Formula<TermId>, path: &[usize], loop_from: Option<usize>) -> bool {
        let holds = &mut |&atom: &TermId, position: usize| self.holds(atom, path[position]);
        match loop_from {
            Some(from) => self.is_fair(&path[from..]) && !holds_on_lasso(formula, path.len(), from, holds),
            None => {
                let can_go_on =
                    self.core.fairness.is_empty() || self.always(!0) >> path[path.len() - 1] & 1 == 1;
                can_go_on && violated_after(formula, path.len(), holds).is_some()
            }
        }
    }
}

fn verdict(core: &Core) -> Verdict {
    Builtin.check(core, &Budget::default()).unwrap().verdicts.remove(0)
}

#[test]
fn ctl_agrees_with_fixpoints() {
    let mut failures = 0;
    for seed in seeds(1500) {
        let mut random = Rng::with_seed(seed);
        let (mut core, atoms) = random_core(&mut random, false);
        let formula = random_formula(&mut random, &atoms, 3, true);
        claim(&mut core, Temporal::Ctl(formula.clone()));
        let graph = Graph::of(&core);
        let failing = graph.set(|node| node < graph.initial) & graph.always(!0) & !graph.satisfying(&formula);
        match verdict(&core) {
            Verdict::Holds => assert_eq!(failing, 0, "seed {seed}"),
            Verdict::Fails(run) => {
                let path = graph.follow(&run);
                assert_eq!(failing >> path[0] & 1, 1, "seed {seed}");
                assert!(run.loop_from.is_none_or(|from| graph.is_fair(&path[from..])), "seed {seed}");
                let linear = ctl_to_ltl(&formula);
                assert!(
                    linear.is_none_or(|linear| graph.violates(&linear, &path, run.loop_from)),
                    "seed {seed}"
                );
                failures += 1;
            }
            Verdict::Unknown(reason) => panic!("seed {seed}: {reason:?}"),
        }
    }
    assert!(failures > 400, "{failures}");
}

#[test]
fn ltl_agrees_with_every_short_lasso() {
    let (mut holding, mut lassos) = (0, 0);
    for seed in seeds(1000) {
        let mut random = Rng::with_seed(seed);
        let (mut core, atoms) = random_core(&mut random, seed % 4 == 0);
        let formula = random_formula(&mut random, &atoms, 3, false);
        claim(&mut core, Temporal::Ltl(formula.clone()));
        let graph = Graph::of(&core);
        match verdict(&core) {
            Verdict::Holds => {
                for path in graph.paths(5) {
                    let closes =
                        |&from: &usize| graph.nodes[path[path.len() - 1]].successors.contains(&path[from]);
                    let mut loops = (0..path.len()).filter(closes);
                    assert!(!loops.any(|from| graph.violates(&formula, &path, Some(from))), "seed {seed}");
                }
                holding += 1;
            }
            Verdict::Fails(run) => {
                assert!(graph.violates(&formula, &graph.follow(&run), run.loop_from), "seed {seed}");
                assert!(run.loop_from.is_none() || !is_safety(&formula), "seed {seed}");
                lassos += usize::from(run.loop_from.is_some());
            }
            Verdict::Unknown(reason) => panic!("seed {seed}: {reason:?}"),
        }
    }
    assert!(holding > 200 && lassos > 100, "{holding} hold, {lassos} lassos");
}

fn fails(values: &[i64], loop_from: Option<usize>) -> Verdict {
    Verdict::Fails(Run { states: values.iter().map(|&value| vec![value]).collect(), loop_from })
}

/// The verdict on a claim about the atoms "the value is 0", "the value is 1" and so on.
fn verdict_on(edges: &[(i64, Option<i64>)], fairness: &[i64], temporal: Temporal<i64>) -> Verdict {
    let (mut core, value) = with_edges(9, edges);
    core.fairness = fairness.iter().map(|&at| core.terms.is(value, at)).collect();
    let temporal = temporal.map(&mut |&at| core.terms.is(value, at));
    claim(&mut core, temporal);
    verdict(&core)
}

const AT: fn(i64) -> Formula<i64> = Formula::Atom;

#[test]
fn a_safety_counterexample_is_the_shortest_that_can_go_on_fairly() {
    let edges =
        [(0, 1), (1, 2), (2, 3), (3, 5), (0, 3), (3, 4), (5, 6), (6, 6)].map(|(from, to)| (from, Some(to)));
    let claim = Temporal::Ltl(always(implies(AT(3), next(AT(6)))));
    assert_eq!(verdict_on(&edges, &[], claim.clone()), fails(&[0, 3, 5], None));
    assert_eq!(verdict_on(&edges, &[4], claim.clone()), fails(&[0, 3, 4], None));
    assert_eq!(verdict_on(&edges, &[2], claim), Verdict::Holds);
    assert_eq!(verdict_on(&edges, &[2], Temporal::Invariant(0)), fails(&[0, 1], None));
}

#[test]
fn a_run_into_an_error_refutes_only_what_it_has_already_broken() {
    let edges = [(0, Some(1)), (1, None)];
    assert_eq!(verdict_on(&edges, &[], Temporal::Ltl(next(AT(2)))), fails(&[0, 1], None));
    assert_eq!(verdict_on(&edges, &[], Temporal::Ltl(eventually(AT(2)))), Verdict::Holds);
    let reachable = Temporal::Ctl(on_some_path(eventually(AT(2))));
    assert!(matches!(verdict_on(&edges, &[], reachable), Verdict::Unknown(_)));
}

#[test]
fn a_ctl_counterexample_goes_as_far_as_one_run_can() {
    let edges = [(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 3)].map(|(from, to)| (from, Some(to)));
    let home = || on_some_path(eventually(AT(0)));
    let explained = |formula| verdict_on(&edges, &[], Temporal::Ctl(on_all_paths(always(formula))));
    assert_eq!(explained(home()), fails(&[0, 1, 2], None));
    assert_eq!(explained(implies(AT(2), on_all_paths(next(home())))), fails(&[0, 1, 2, 3], None));
    assert_eq!(explained(on_all_paths(eventually(home()))), fails(&[0, 1, 2, 3, 4], Some(3)));
}

//! The engine finds the states, steps, errors and marks that the plain meaning has.

use spectrans::engine::builtin::Builtin;
use spectrans::engine::{Budget, Counts, Engine, Run, Verdict};
use spectrans::ir::core::{Arithmetic, Comparison, Core, Domain, Parameter, Rule, Settling, Slot, Stmt};
use spectrans::ir::{Formula, Interval, Lifetime, Temporal};
use spectrans::logic::build::{always, eventually, implies, next};

use super::cores::{Generator, advance, claim, counter, empty, fault, grid, rule};
use super::plain::Graph;

/// `SPECTRANS_SEEDS` asks for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("SPECTRANS_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// The core, with the claim of some states that they have no successors but those in the graph.
fn with_steps_claimed(graph: &Graph<'_>) -> Core {
    let mut core = graph.core.clone();
    for node in (0..graph.nodes.len()).step_by(graph.nodes.len() / 10 + 1) {
        let mut at = |node: usize| {
            let slots = graph.core.slots.iter().zip(graph.nodes.get_index(node).unwrap().0);
            let equation = |((id, slot), &value): ((_, &Slot), &i64)| {
                let slot = core.terms.slot(id, slot.domain);
                core.terms.is(slot, value)
            };
            let equations: Vec<_> = slots.map(equation).collect();
            core.terms.all(equations)
        };
        let (here, successors) =
            (at(node), graph.nodes[node].successors.iter().map(|&next| at(next)).collect::<Vec<_>>());
        let there = Formula::Atom(core.terms.any(successors));
        claim(&mut core, Temporal::Ltl(always(implies(Formula::Atom(here), next(there)))));
    }
    core
}

#[test]
fn random_cores_have_their_plain_meaning() {
    let (mut states, mut faulty) = (0, 0);
    for seed in seeds(200) {
        let core = Generator::core(seed);
        let graph = Graph::of(&core);
        let deadlocked = |&node: &usize| graph.nodes[node].stuck && !graph.holds(core.finished, node);
        let expected = Counts {
            states: graph.nodes.len() as u128,
            transitions: Some(graph.transitions),
            initial: Some(graph.initial as u64),
            deadlocks: Some((0..graph.nodes.len()).filter(deadlocked).count() as u64),
            errors: graph.errors().into_iter().collect(),
        };
        assert_eq!(Builtin.count(&core, &Budget::default()).unwrap(), expected, "seed {seed}");

        let answers = Builtin.check(&with_steps_claimed(&graph), &Budget::default()).unwrap();
        assert!(answers.verdicts.iter().all(|verdict| *verdict == Verdict::Holds), "seed {seed}");
        assert_eq!(answers.passed.as_ref(), Some(&graph.passed), "seed {seed}");
        assert_eq!(answers.errors.len(), expected.errors.len(), "seed {seed}");
        for run in answers.errors {
            if graph.start_errors.contains(&run.error) {
                assert!(run.states.is_empty(), "seed {seed}");
                continue;
            }
            let path = graph.follow(&Run { states: run.states, loop_from: None });
            let nearest = graph.nodes.values().find(|node| node.errors.contains(&run.error)).unwrap();
            assert!(graph.nodes[path[path.len() - 1]].errors.contains(&run.error), "seed {seed}");
            assert_eq!(path.len(), nearest.depth + 1, "seed {seed}");
        }
        states += expected.states;
        faulty += usize::from(!expected.errors.is_empty());
    }
    assert!(states > 2000 && faulty > 20, "the cores are too dull: {states} states, {faulty} with errors");
}

#[test]
fn a_wide_search_counts_a_grid_and_gives_the_same_run_each_time() {
    let (mut core, counters) = grid(7, 3);
    let counts = Builtin.count(&core, &Budget::default()).unwrap();
    assert_eq!((counts.states, counts.transitions), (4u128.pow(7), Some(7 * 4u64.pow(7))));

    let corner: Vec<_> = counters.iter().map(|&value| core.terms.is(value, 3)).collect();
    let corner = core.terms.all(corner);
    let elsewhere = core.terms.not(corner);
    claim(&mut core, Temporal::Invariant(elsewhere));
    // One thread takes the rules in order, and so fills the counters one after the other.
    let filled = |steps: i64| (0..7).map(|index| (steps - 3 * index).clamp(0, 3)).collect();
    let expected = Verdict::Fails(Run { states: (0..=21).map(filled).collect(), loop_from: None });
    assert_eq!(Builtin.check(&core, &Budget::default()).unwrap().verdicts, [expected]);
}

#[test]
fn states_with_more_successors_than_a_thread_holds_are_all_expanded() {
    let mut core = empty();
    let ((first, first_value), (second, second_value)) = (counter(&mut core, 2999), counter(&mut core, 199));
    let (at_first, at_second) = (core.terms.is(first_value, 0), core.terms.is(second_value, 0));
    let starting = core.terms.and(at_first, at_second);
    let limit = core.terms.int(1000);
    let late = core.terms.compare(Comparison::AtMost, limit, first_value);
    core.rules = vec![
        rule(starting, vec![Stmt::Choose(first)]),
        rule(core.terms.and(late, at_second), vec![Stmt::Choose(second)]),
    ];
    assert_eq!(Builtin.count(&core, &Budget::default()).unwrap().states, 1000 + 2000 * 200);
}

#[test]
fn a_long_cycle_needs_no_deep_stack() {
    let (mut core, counters) = grid(1, 99_999);
    let never = core.terms.bool(false);
    let last = core.terms.is(counters[0], 99_999);
    claim(&mut core, Temporal::Ltl(always(eventually(Formula::Atom(last)))));
    claim(&mut core, Temporal::Ltl(eventually(Formula::Atom(never))));
    let verdicts = Builtin.check(&core, &Budget::default()).unwrap().verdicts;
    let lasso = Run { states: (0..100_000).map(|value| vec![value]).collect(), loop_from: Some(0) };
    assert!(verdicts == [Verdict::Holds, Verdict::Fails(lasso)]);
}

#[test]
fn an_equation_fixes_a_parameter_without_trying_its_range() {
    let mut core = empty();
    let (slot, value) = counter(&mut core, 1 << 39);
    let domain = Domain::int(Interval::new(0, 1 << 39));
    let id = core.parameters.alloc(Parameter { name: "next".into(), domain });
    let (next, step) = (core.terms.parameter(id, domain), core.terms.int(1 << 36));
    let difference = core.terms.arithmetic(Arithmetic::Subtract, next, value);
    let guard = core.terms.equal(difference, step);
    core.rules.push(Rule { parameters: vec![id], ..rule(guard, vec![Stmt::Assign(slot, next)]) });
    assert_eq!(Builtin.count(&core, &Budget::default()).unwrap().states, 9);
}

#[test]
fn a_term_that_would_be_huge_as_a_tree_is_computed_once_for_each_parameter() {
    let mut core = empty();
    let (slot, domain) = (counter(&mut core, 6).0, Domain::int(Interval::new(0, 6)));
    let parameter = core.parameters.alloc(Parameter { name: "seed".into(), domain });
    let mut value = core.terms.parameter(parameter, domain);
    let (one, three, seven) = (core.terms.int(1), core.terms.int(3), core.terms.int(7));
    for _ in 0..57 {
        let small = core.terms.compare(Comparison::Less, value, three);
        let [left, right] =
            [(value, one), (one, value)].map(|(a, b)| core.terms.arithmetic(Arithmetic::Add, a, b));
        let sum = core.terms.if_else(small, left, right);
        value = core.terms.arithmetic(Arithmetic::Modulo, sum, seven);
    }
    // The value is the parameter plus 57, so the steps lead to 0, 1 and 2.
    let guard = core.terms.compare(Comparison::Less, value, three);
    core.rules.push(Rule { parameters: vec![parameter], ..rule(guard, vec![Stmt::Assign(slot, value)]) });
    let counts = Builtin.count(&core, &Budget::default()).unwrap();
    assert_eq!((counts.states, counts.transitions), (3, Some(9)));
}

#[test]
fn endless_settling_is_seen_long_before_a_distant_limit() {
    let mut core = empty();
    let (spinner, always) = (counter(&mut core, 11), core.terms.bool(true));
    let (rules, error) = (vec![rule(always, vec![advance(&mut core, spinner)])], fault(&mut core));
    core.settling = Some(Settling { rules, limit: u32::MAX, error });
    core.rules.push(rule(always, Vec::new()));
    let counts = Builtin.count(&core, &Budget::default()).unwrap();
    assert_eq!((counts.states, counts.deadlocks, counts.errors), (1, Some(0), vec![error]));
}

#[test]
fn choices_in_a_row_that_change_little_take_little_work() {
    let mut core = empty();
    let (count, always) = (counter(&mut core, 60), core.terms.bool(true));
    let coin = Slot { lifetime: Lifetime::Rule, domain: Domain::BOOL, ..core.slots[count.0].clone() };
    let coin = core.slots.alloc(coin);
    let heads = core.terms.slot(coin, Domain::BOOL);
    let add = Stmt::Branch { arms: vec![(heads, vec![advance(&mut core, count)])], otherwise: Vec::new() };
    let tosses = std::iter::repeat_n([Stmt::Choose(coin), add], 60).flatten().collect();
    core.start = Some(rule(always, tosses));
    // Sixty tosses come to any number of heads.
    assert_eq!(Builtin.count(&core, &Budget::default()).unwrap().initial, Some(61));
}

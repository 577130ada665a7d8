//! The firing rules, against the algebraic laws of CSP and against independent counts.

use std::ops::ControlFlow;

use spectrans::ir::interpret::process::Processes;
use spectrans::ir::interpret::{Census, Interpreter, explore};
use spectrans::ir::{Claim, ErrorKind, Test};

use super::generate::Generator;
use super::graph::Graph;
use super::{read, seeds};
use crate::support::{Sandbox, example};

/// From Roscoe, "Understanding Concurrent Systems", or by an operator's definition in terms of others.
const LAWS: &[(&str, &str)] = &[
    ("P [] STOP", "P"),
    ("P [] (Q |~| R)", "(P [] Q) |~| (P [] R)"),
    ("P [] SKIP", "P [> SKIP"),
    ("P [> Q", "(P [] Q) |~| Q"),
    ("SKIP ; P", "P"),
    ("P ; SKIP", "P"),
    ("(P ; Q) ; R", "P ; (Q ; R)"),
    ("; i : <0, 1, 2> @ d.i -> Q", "(d.0 -> Q) ; (d.1 -> Q) ; (d.2 -> Q)"),
    ("P ||| SKIP", "P"),
    ("P [| X |] Q", "Q [| X |] P"),
    ("(P |~| R) [| X |] Q", "(P [| X |] Q) |~| (R [| X |] Q)"),
    ("P [ X || Y ] Q", "(P [| diff(Events, X) |] SKIP) [| inter(X, Y) |] (Q [| diff(Events, Y) |] SKIP)"),
    ("|| i : {0, 1} @ [if i == 0 then X else Y] (if i == 0 then P else Q)", "P [ X || Y ] Q"),
    ("P [ d <-> e ] Q", "(P [[ d <- z ]] [| {| z |} |] Q [[ e <- z ]]) \\ {| z |}"),
    ("(P \\ X) \\ Y", "((P \\ X) ||| SKIP) \\ Y"),
    ("(P ; Q) \\ X", "(P \\ X) ; (Q \\ X)"),
    ("(a -> P [] b -> Q) \\ {a}", "(b -> (Q \\ {a})) [> (P \\ {a})"),
    ("P [[ a <- b, a <- c ]] [[ b <- a, d <- e ]]", "(P [[ a <- b, a <- c ]] ||| SKIP) [[ b <- a, d <- e ]]"),
    ("(a -> P) [[ a <- b, a <- c ]]", "b -> P [[ a <- b, a <- c ]] [] c -> P [[ a <- b, a <- c ]]"),
    ("STOP /\\ P", "P"),
    ("(a -> P) /\\ (b -> Q)", "a -> (P /\\ (b -> Q)) [] b -> Q"),
    ("CHAOS({a})", "RUN({a}) /\\ (z.0 -> STOP) \\ {z.0}"),
];

#[test]
fn the_laws_of_csp_hold_of_random_processes() {
    let (mut compared, mut told_apart) = (0, 0);
    for seed in seeds(12) {
        let mut generator = Generator::new(seed, false);
        let mut text = generator.definitions() + "channel z : V\n";
        for name in ["P", "Q", "R"] {
            text += &format!("{name} = {}\n", generator.network(0));
        }
        text += &format!("X = {}\nY = {}\nassert P [T= Q\n", generator.events(), generator.events());
        text.extend(LAWS.iter().map(|(left, right)| format!("assert ({left}) [T= ({right})\n")));
        // A `z` in the operands would spoil the law for linking.
        let model = read(
            &text
                .replace("= Events", "= {a}")
                .replace("(Events)", "({a})")
                .replace("diff(Events, {b", "diff({| d |}, {b"),
        );
        for (index, property) in model.properties.iter().enumerate() {
            let Claim::Assertion(assertion) = &property.claim else { unreachable!() };
            let Test::Refines { specification, .. } = assertion.test else { unreachable!() };
            let graphs = Graph::plain(&model, specification).zip(Graph::plain(&model, assertion.process));
            let Some(difference) = graphs.map(|(left, right)| left.differs_from(&right)) else { continue };
            if index == 0 {
                told_apart += usize::from(difference.is_some());
            } else {
                assert_eq!(difference, None, "seed {seed}: {}\n{text}", property.text);
                compared += 1;
            }
        }
    }
    assert!(compared >= 10 * LAWS.len() && told_apart >= 8, "{compared} laws, {told_apart} told apart");
}

fn census(text: &str) -> Census {
    let model = read(text);
    let interpreter = Interpreter::new(&model);
    explore(&Processes::new(&interpreter, model.system), |_, _| ControlFlow::Continue(()))
}

fn counts(text: &str) -> (u64, u64, u64) {
    let census = census(text);
    assert_eq!(census.errors, []);
    (census.states, census.transitions, census.deadlocks)
}

#[test]
fn the_cases_have_their_known_counts() {
    let case = |name| counts(&std::fs::read_to_string(example(name)).unwrap());
    assert_eq!(case("cuckoo.cspz"), (61, 61, 0));
    assert_eq!(case("queue.cspz"), (15, 28, 0));
    assert_eq!(case("philosophers.cspz"), (35, 66, 1));
}

#[test]
fn states_are_canonical_and_only_some_operators_cost_a_step() {
    for (system, expected) in [
        ("d?x -> a -> System", (2, 4, 0)),
        ("d?x -> d!x -> System", (4, 6, 0)),
        ("a -> SKIP", (2, 1, 0)),
        ("a -> SKIP ; b -> STOP", (4, 3, 1)),
        ("a -> SKIP ||| b -> SKIP", (4, 4, 0)),
        ("a -> System |~| b -> System", (3, 4, 0)),
        ("(a -> System) \\ {a}", (1, 1, 0)),
        ("(a -> System) [[ a <- b, b <- a ]]", (2, 2, 0)),
        ("SKIP ; System", (1, 1, 0)),
    ] {
        assert_eq!(
            counts(&format!("channel a, b\nchannel d : {{0..2}}\nSystem = {system}")),
            expected,
            "{system}"
        );
    }
}

#[test]
fn a_whole_channel_need_not_be_finite() {
    assert_eq!(
        counts("channel n : Int\nSystem = (n!1 -> STOP [| {| n |} |] n!1 -> STOP) \\ {| n |}"),
        (2, 1, 1)
    );
}

#[test]
fn wrong_recursion_and_wrong_values_are_errors() {
    for (system, kind, words) in [
        ("System", ErrorKind::Fault, "calls itself before any event"),
        ("System [] a -> System", ErrorKind::Fault, "calls itself before any event"),
        ("a -> (System ||| System)", ErrorKind::Limit, "grows without end"),
        ("(a -> System [] b -> SKIP) ; b -> SKIP", ErrorKind::Limit, "grows without end"),
        ("a -> d!3 -> STOP", ErrorKind::Fault, "`d.3` is not an event"),
        ("|~| x : {y | y <- {1}, y < 0} @ d!x -> STOP", ErrorKind::Fault, "nothing to choose"),
    ] {
        let errors = census(&format!("channel a, b\nchannel d : {{0..2}}\nSystem = {system}")).errors;
        assert!(
            matches!(&errors[..], [only] if only.kind == kind && only.message.contains(words)),
            "{system}: {errors:?}"
        );
    }
}

#[test]
fn recursion_with_parameters_ends_in_a_limit_or_is_fine() {
    for (definition, code) in [
        ("P(n) = P(n + 1)", 3),
        ("P(n) = n >= 0 & (P(n + 1) ; SKIP)", 3),
        ("P(n) = if n < 1500 then P(n + 1) ; a -> SKIP else SKIP", 3),
        ("P(n) = if n < 60 then P(n + 1) ||| P(n + 1) else a -> SKIP", 3),
        ("P(n) = if n < 3 then a -> (P(n + 1) ||| P(n + 1)) else SKIP", 0),
        ("P(n) = if n < 5000 then P(n + 1) else a -> SKIP", 0),
    ] {
        let text = format!("channel a\n{definition}\nSystem = P(0)\nassert System :[deterministic]");
        Sandbox::with("p.csp", text).run(&["check", "p.csp"]).exits(code);
    }
}

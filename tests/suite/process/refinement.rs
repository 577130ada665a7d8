//! The refinement engine, against known answers and against the plain definitions.

use spectrans::engine::Budget;
use spectrans::engine::refinement::{Counterexample, Flaw, Outcome, check};
use spectrans::ir::{Assertion, Claim, Model, Semantics, Test};

use super::generate::Generator;
use super::graph::Graph;
use super::{read, seeds};
use crate::support::Sandbox;

fn assertions(model: &Model) -> impl Iterator<Item = &Assertion> {
    model.properties.iter().map(|property| match &property.claim {
        Claim::Assertion(assertion) => assertion,
        Claim::Temporal(_) => unreachable!(),
    })
}

fn trace(model: &Model, found: &Counterexample) -> Vec<String> {
    let visible = found.steps.iter().filter(|step| !step.hidden).filter_map(|step| step.event.as_ref());
    visible.map(|event| model.show_event(event)).collect()
}

fn answer(assertion: &str, budget: &Budget<'_>) -> String {
    let model = read(&format!(
        "channel a, b\nchannel d : {{0..2}}\nA = a -> A\nUp(n) = a -> Up(n + 1)\nassert {assertion}"
    ));
    match check(&model, assertions(&model).next().unwrap(), budget) {
        Outcome::Holds => "holds".into(),
        Outcome::Fails(None) => "fails".into(),
        Outcome::Fails(Some(found)) => {
            format!("<{}> {}", trace(&model, &found).join(", "), found.flaw.describe(&model))
        }
        Outcome::Error { error, .. } => format!("error: {}", error.message),
        Outcome::Unknown(reason) => format!("unknown: {}", reason.0),
    }
}

#[test]
fn textbook_assertions_get_their_answers() {
    for (assertion, start) in [
        ("(a -> STOP |~| b -> STOP) [FD= (a -> STOP [] b -> STOP)", "holds"),
        ("(a -> STOP [] b -> STOP) [T= (a -> STOP |~| b -> STOP)", "holds"),
        ("(a -> STOP [] b -> STOP) [F= (a -> STOP |~| b -> STOP)", "<> the process accepts only `a`"),
        ("A [T= a -> b -> STOP", "<a, b> the specification cannot do"),
        ("A [F= a -> STOP", "<a> the process refuses every event"),
        ("A [F= a -> DIV", "holds"),
        ("A [FD= a -> DIV", "<a> the process diverges"),
        ("a -> DIV [FD= a -> b -> STOP", "holds"),
        ("a -> DIV [F= a -> STOP", "<a> the process refuses"),
        ("STOP [T= SKIP", "<> the process finishes"),
        ("SKIP [F= STOP", "<> the process refuses"),
        ("(SKIP [] a -> STOP) [FD= SKIP", "holds"),
        ("a -> SKIP :[deadlock free]", "holds"),
        ("(a -> SKIP ||| STOP) :[deadlock free]", "<a> the process deadlocks"),
        ("A \\ {a} :[deadlock free [F]]", "holds"),
        ("A \\ {a} :[deadlock free [FD]]", "<> the process diverges"),
        ("b -> A \\ {a} :[divergence free]", "<b> the process diverges"),
        ("(A |~| a -> A) :[deterministic]", "holds"),
        ("(a -> b -> STOP [] a -> STOP) :[deterministic]", "<a> the process may do `b`"),
        ("(SKIP |~| STOP) :[deterministic]", "<> the process may finish"),
        ("not A [T= b -> STOP", "holds"),
        ("not A [T= A", "fails"),
        ("a -> d!3 -> STOP :[deadlock free]", "error: `d.3`"),
        ("not a -> d!3 -> STOP :[deadlock free]", "error: `d.3`"),
        ("a -> d!3 -> STOP [T= a -> b -> STOP", "error: `d.3`"),
        ("(a -> d!3 -> STOP [] b -> STOP) :[deadlock free]", "<b> the process deadlocks"),
        ("Up(0) [FD= a -> a -> STOP", "<a, a> the process refuses"),
    ] {
        let answer = answer(assertion, &Budget::default());
        assert!(answer.starts_with(start), "{assertion}: {answer}");
    }
}

#[test]
fn a_spent_budget_is_never_a_pass() {
    let states = Budget { max_states: Some(100), ..Budget::default() };
    let time = Budget { deadline: Some(std::time::Instant::now()), ..Budget::default() };
    for assertion in
        ["A [FD= Up(0)", "not A [FD= Up(0)", "Up(0) \\ {a} [T= STOP", "Up(0) \\ {a} :[divergence free]"]
    {
        assert!(answer(assertion, &states).ends_with("raise `--max-states`"), "{assertion}");
        assert!(answer(assertion, &time).ends_with("raise `--timeout`"), "{assertion}");
    }
}

fn expected(model: &Model, assertion: &Assertion) -> Option<Option<Vec<String>>> {
    let graph = Graph::plain(model, assertion.process)?;
    let strict = |semantics| semantics == Semantics::FailuresDivergences;
    Some(match assertion.test {
        Test::DeadlockFree(semantics) => graph.finds(strict(semantics), |accepted, _| accepted.is_empty()),
        Test::DivergenceFree => graph.finds(true, |_, _| false),
        Test::Deterministic(semantics) => {
            graph.finds(strict(semantics), |accepted, possible| accepted.len() < possible)
        }
        Test::Refines { specification, semantics } => {
            graph.departs_from(&Graph::plain(model, specification)?, semantics)
        }
    })
}

#[test]
fn random_assertions_get_the_plain_verdict_and_a_shortest_trace() {
    let (mut held, mut flaws) = (0, std::collections::HashSet::new());
    for seed in seeds(50) {
        let mut generator = Generator::new(seed, false);
        let mut text = generator.definitions();
        text += &format!("P = {}\nQ = {}\n", generator.network(1), generator.network(0));
        for check in [
            "deadlock free [F]",
            "deadlock free [FD]",
            "divergence free",
            "deterministic [F]",
            "deterministic [FD]",
        ] {
            text += &format!("assert P :[{check}]\n");
        }
        for model in ["T", "F", "FD"] {
            text += &format!(
                "assert P [{model}= Q\nassert P |~| Q [{model}= P [] Q\nassert P [{model}= P [| {{| b, f |}} |] CHAOS({{b}})\n"
            );
        }
        let model = read(&text);
        for (assertion, property) in assertions(&model).zip(&model.properties) {
            let Some(expected) = expected(&model, assertion) else { continue };
            let found = match check(&model, assertion, &Budget::default()) {
                Outcome::Holds => None,
                Outcome::Fails(Some(found)) => Some(found),
                other => panic!("{other:?}\n{text}"),
            };
            let length = found.as_ref().map(|found| trace(&model, found).len());
            assert_eq!(
                length,
                expected.as_ref().map(Vec::len),
                "seed {seed}: {}: {expected:?}\n{text}",
                property.text
            );
            held += usize::from(found.is_none());
            flaws.extend(found.map(|found| std::mem::discriminant::<Flaw>(&found.flaw)));
        }
    }
    assert!(held >= 100 && flaws.len() >= 5, "{held} held, {} kinds of flaw", flaws.len());
}

#[test]
fn the_cases_get_their_known_verdicts() {
    let sandbox = Sandbox::examples(&["cuckoo.cspz", "queue.cspz", "philosophers.cspz"]);
    assert_eq!(sandbox.run(&["check", "cuckoo.cspz", "--json"]).exits(0).verdicts(), ["holds"; 2]);
    let steps = |outcome: &crate::support::Outcome, index: usize| {
        outcome.json()["properties"][index]["trace"]["steps"].as_array().unwrap().len() - 1
    };
    let queue = sandbox.run(&["check", "queue.cspz", "--json"]).exits(1);
    assert_eq!(queue.verdicts(), ["holds", "holds", "holds", "fails"]);
    assert_eq!(steps(&queue, 3), 1);
    assert_eq!(steps(&sandbox.run(&["check", "philosophers.cspz", "--json"]).exits(1), 0), 3);
}

/// Of the system, these go through the composed machine and the engine for temporal formulas.
#[test]
fn assertions_on_the_system_agree_with_their_temporal_forms() {
    for seed in seeds(12) {
        let mut generator = Generator::new(seed, false);
        let checks = ["deadlock free [F]", "deadlock free [FD]", "divergence free"]
            .map(|check| format!("assert System :[{check}]\n"));
        let text = format!(
            "{}System = {} \\ {}\n{}",
            generator.definitions(),
            generator.network(1),
            generator.events(),
            checks.concat()
        );
        let model = read(&text);
        let verdict = |assertion| {
            if check(&model, assertion, &Budget::default()) == Outcome::Holds { "holds" } else { "fails" }
        };
        let verdicts: Vec<&str> = assertions(&model).map(verdict).collect();
        assert_eq!(
            Sandbox::with("m.cspz", &text).run(&["check", "m.cspz", "--json"]).verdicts(),
            verdicts,
            "{text}"
        );
    }
}

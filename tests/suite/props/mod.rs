//! Temporal logic and the property language.

mod automata;
mod diagnostics;
mod fragments;
mod language;
mod patterns;
mod random;
mod values;

use crate::support::{Outcome, Sandbox, example};

/// Checks each formula, given with its logic as in `ltl G p`, against a design.
fn check(name: &str, design: &str, options: &[&str], preamble: &str, formulas: &[&str]) -> Outcome {
    let statement = |(index, formula): (usize, &&str)| {
        let (logic, formula) = formula.split_once(' ').unwrap();
        format!("{logic} n{index} := {formula}\n")
    };
    let props: String = formulas.iter().enumerate().map(statement).collect();
    let sandbox = Sandbox::with(name, design).file("a.props", format!("{preamble}\n{props}"));
    sandbox.run(&[&["check", name, "--props", "a.props", "--json"], options].concat())
}

/// Each formula must get the verdict beside it.
#[track_caller]
fn expect(name: &str, design: &str, preamble: &str, cases: &[(&str, &str)]) {
    let formulas: Vec<_> = cases.iter().map(|(_, formula)| *formula).collect();
    let verdicts = check(name, design, &[], preamble, &formulas).verdicts();
    // The file's own assertions come first.
    let verdicts = &verdicts[verdicts.len() - cases.len()..];
    let wrong: Vec<_> =
        cases.iter().zip(verdicts).filter(|((expected, _), found)| expected != found).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn example_text(name: &str) -> String {
    std::fs::read_to_string(example(name)).unwrap()
}

//! The driver for FDR, on a mock `refines` that prints JSON of the documented shape.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use spectrans::diagnostic::Diagnostics;
use spectrans::engine::fdr::{Answers, Fdr, Verdict};
use spectrans::engine::{Budget, Undecided};

use super::read;
use crate::support::Sandbox;

const TWO: &str = "channel a, b\nP = a -> b -> STOP\nassert P :[divergence free]\nassert P :[deadlock free]";

fn result(passed: bool) -> Value {
    let behaviour = json!({"type": "min_acceptance", "acceptance": [], "trace": [3, 1, 4]});
    let counterexamples =
        Vec::from_iter((!passed).then(|| json!({"type": "deadlock", "implementation_behaviour": behaviour})));
    json!({"assertion_string": "P", "result": u8::from(passed), "is_negated": 0, "errors": [], "counterexamples": counterexamples})
}

fn report(results: &[Value]) -> String {
    json!({"errors": [], "warnings": [], "event_map": {"1": "τ", "3": "a", "4": "b"}, "results": results})
        .to_string()
}

/// The answers, and the file that `refines` was given.
fn drive(text: &str, output: &str, then: &str) -> (Result<Answers, Undecided>, String) {
    let script = format!(
        "#!/bin/sh\nhere=$(dirname \"$0\")\nfor last; do :; done\ncp \"$last\" \"$here/given\"\ncat \"$here/output\"\n{then}\n"
    );
    let sandbox = Sandbox::with("refines", script).file("output", output);
    std::fs::set_permissions(sandbox.path("refines"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let fdr = Fdr { path: Some(sandbox.path("refines")) };
    let run = || fdr.check(&read(text), &Default::default(), &Budget::default(), &mut Diagnostics::default());
    // Another test's child may hold the script open for a moment.
    let answers = std::iter::repeat_with(run)
        .find(|answers| !matches!(answers, Err(reason) if reason.0.contains("busy")));
    (answers.unwrap(), sandbox.read("given"))
}

#[test]
fn verdicts_and_traces_are_read() {
    let (answers, given) = drive(TWO, &report(&[result(true), result(false)]), "");
    assert_eq!(answers.unwrap().verdicts, [Verdict::Holds, Verdict::Fails(vec!["a".into(), "b".into()])]);
    assert!(given.contains("assert P :[divergence free]"), "{given}");
}

#[test]
fn a_negated_assertion_is_asked_plainly() {
    let (answers, given) =
        drive(&TWO.replace("assert", "assert not"), &report(&[result(true), result(false)]), "");
    assert_eq!(answers.unwrap().verdicts, [Verdict::Fails(Vec::new()), Verdict::Holds]);
    assert!(!given.contains("assert not"), "{given}");
}

#[test]
fn a_failed_assertion_on_an_error_event_is_an_error() {
    let text = "V == 0 \\upto 2\nspec S\nchannel a: []\nmain = a -> main\n\\begin{schema}{State} n : V \\end{schema}\n\
        \\begin{schema}{Init} State' \\where n' = 0 \\end{schema}\n\
        \\begin{schema}{com\\_a} \\Delta State \\where n' = 2 \\div n \\end{schema}\nend_spec\nassert S :[deadlock free]";
    let answers = drive(text, &report(&[result(true), result(false)]), "").0.unwrap();
    assert_eq!((answers.verdicts.len(), answers.errors.len()), (1, 1));
}

#[test]
fn no_trouble_is_taken_for_a_pass() {
    let passes = report(&[result(true), result(true)]);
    for (output, then) in [
        (&passes[..passes.len() - 1], ""),
        ("", ""),
        ("{}", ""),
        (&report(&[result(true)]), ""),
        (&passes.replacen("\"errors\":[]", "\"errors\":[\"no licence\"]", 1), ""),
        (&passes, "exit 1"),
        (&passes, "kill -KILL $$"),
    ] {
        assert!(drive(TWO, output, then).0.is_err(), "{output} {then}");
    }
    let mut spoilt = [result(true), result(true)];
    spoilt[0]["errors"] = json!(["an evaluation error"]);
    spoilt[1]["result"] = json!(2);
    let verdicts = drive(TWO, &report(&spoilt), "").0.unwrap().verdicts;
    assert!(matches!(verdicts[..], [Verdict::Unknown(_), Verdict::Unknown(_)]), "{verdicts:?}");
}

#[test]
fn a_missing_program_is_named() {
    let fdr = Fdr { path: Some(Sandbox::default().path("refines")) };
    let reason = fdr
        .check(&read(TWO), &Default::default(), &Budget::default(), &mut Diagnostics::default())
        .unwrap_err();
    assert!(reason.0.contains("refines is not at") && reason.0.contains("get FDR"), "{}", reason.0);
}

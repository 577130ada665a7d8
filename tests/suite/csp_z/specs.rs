//! Specs: the two parts together.

use super::{counts, run, schema};
use crate::support::{Sandbox, example};

fn spec(csp: &str, z: &[String]) -> String {
    format!("spec S\n{csp}\n{}end_spec\n", z.concat())
}

/// A spec whose state `n` starts at 0.
fn counter(set: &str, csp: &str, operations: &[String]) -> String {
    spec(
        csp,
        &[&[schema("State", &format!("n : {set}"), "true"), schema("Init", "State'", "n' = 0")], operations]
            .concat(),
    )
}

fn verdicts(text: &str, options: &[&str]) -> Vec<String> {
    run("a.cspz", text, "check", &[options, &["--json"]].concat()).verdicts()
}

#[test]
fn the_examples_have_their_known_answers() {
    let cases = [
        ("cuckoo.cspz", (61, 61), &["holds", "holds"][..]),
        ("queue.cspz", (15, 28), &["holds", "holds", "holds", "fails"]),
        ("philosophers.cspz", (35, 66), &["fails"]),
    ];
    for (name, expected, answers) in cases {
        let text = std::fs::read_to_string(example(name)).unwrap();
        assert_eq!(counts(name, &text, &[]), expected, "{name}");
        assert_eq!(verdicts(&text, &[]), answers, "{name}");
    }
}

#[test]
fn a_spec_is_solved_into_rules() {
    Sandbox::examples(&["queue.cspz"])
        .run(&["csp_z", "queue.cspz", "--to", "ir"])
        .exits(0)
        .snapshot("csp_z", "queue");
}

/// Every name here is also something else, in the source or in a target.
fn clashes() -> String {
    let state = r"on : MODE; head : -4 \upto 1; union : -1 \upto 1";
    "MODE ::= on | off\n".to_owned()
        + &spec(
            "chan c : [x : -7 \\upto -6]\nchan idle : []\nmain = c?x -> main [] idle -> main",
            &[
                schema("State", state, "true"),
                schema("Init", "State'", r"on' = on \\ head' = 0 \\ union' = 0"),
                schema(
                    r"com\_c",
                    r"\Delta State; x? : \num",
                    r"on' = off \\ head' = x? \div 2 \\ union' = x? \mod 2",
                ),
            ],
        )
}

const ROUNDS_DOWN: &str = "(head = 0 & union = 0) | (head = -4 & union = 1) | (head = -3 & union = 0)";

#[test]
fn names_may_clash_and_division_rounds_down() {
    assert_eq!(counts("a.cspz", &clashes(), &[]), (3, 9));
    assert_eq!(
        verdicts(&clashes(), &["--invariant", ROUNDS_DOWN, "--invariant", "head != -4"]),
        ["holds", "fails"]
    );
    let printed =
        run("a.cspz", &clashes(), "csp_z", &["--invariant", ROUNDS_DOWN, "--invariant", "head != -4"])
            .exits(0)
            .stdout;
    assert_eq!(verdicts(&printed, &[]), ["holds", "fails"]);
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn clashes_and_division_mean_the_same_to_the_outside_checkers() {
    for engine in ["nusmv", "spin"] {
        let options = ["--engine", engine, "--invariant", ROUNDS_DOWN, "--invariant", "head != -4"];
        assert_eq!(verdicts(&clashes(), &options), ["holds", "fails"], "{engine}");
        assert_eq!(
            run("a.cspz", &clashes(), "stats", &["--engine", engine, "--json"]).exits(0).json()["states"],
            3
        );
    }
}

#[test]
fn local_channels_are_hidden_and_others_are_shared() {
    let text = "spec A\nchannel go : []\nlchan work : []\nmain = work -> go -> main\nend_spec A
                spec B(k : 1 \\upto 2)\nchannel go : []\nchannel done : [n : 1 \\upto 2]\nmain = go -> done!k -> main\nend_spec
                System = A [| {go} |] B(2)\nExpected = go -> done.2 -> Expected
                assert System [FD= Expected\nassert Expected [FD= System";
    assert_eq!(verdicts(text, &[]), ["holds", "holds"]);
}

#[test]
fn each_part_may_use_the_definitions_of_the_other() {
    let step = schema(r"com\_step", r"\Delta State; to! : Cell", r"n' = next(n) \\ to! = At(n')");
    let text = "N = 3\nnext(i) = (i + 1) % N\ndatatype Cell = At.RING\nRING == 0 \\upto N - 1\n".to_owned()
        + &counter("RING", "channel step : [to : Cell]\nmain = step!to -> main", &[step])
        + "Ring = step.At.1 -> step.At.2 -> step.At.0 -> Ring\nassert Ring [FD= S";
    assert_eq!(verdicts(&text, &[]), ["holds"]);
}

#[test]
fn an_undefined_operation_is_a_fault_only_where_main_offers_it() {
    let operations = [
        schema(r"com\_up", r"\Delta State", "n' = 1"),
        schema(r"com\_ask", r"\Xi State; q! : 0 \upto 9", r"q! = 6 \div n"),
    ];
    let with = |main: &str| {
        counter(
            r"0 \upto 1",
            &format!("chan up : []\nchan ask : [q : 0 \\upto 9]\nmain = {main}"),
            &operations,
        )
    };
    run("a.cspz", &with("up -> ask!q -> main"), "check", &[]).exits(0);
    assert!(
        run("a.cspz", &with("ask.6 -> main [] up -> main"), "check", &[])
            .exits(1)
            .stdout
            .contains("divides by zero")
    );
}

#[test]
fn an_infinite_field_is_as_wide_as_the_schemas_need() {
    let set = |predicate| [schema(r"com\_set", r"\Delta State; v? : \nat", predicate)];
    let with = |predicate| counter(r"\nat", "chan set : [v : \\nat]\nmain = set?v -> main", &set(predicate));
    assert_eq!(counts("a.cspz", &with(r"18 \leq v? \leq 20 \\ n' = v?"), &[]), (4, 12));
    assert_eq!(verdicts(&with(r"n' = v? \div 100"), &["--invariant", "n = 0"]), ["unknown"]);
    assert_eq!(
        verdicts(&with(r"n' = v? \div 100"), &["--invariant", "n = 0", "--bound", "v=99..100"]),
        ["fails"]
    );
}

#[test]
fn specs_may_stand_in_a_latex_document() {
    let body = counter(
        r"0 \upto 2",
        "chan up : []\nmain = up -> main",
        &[schema(r"com\_up", r"\Delta State", "n' = n + 1")],
    );
    let text = format!(
        "\\documentclass{{article}}\n\\begin{{document}}\nA counter.\n{body}It stops:\nassert S :[deadlock free]\n\\end{{document}}"
    );
    assert_eq!(run("a.tex", &text, "check", &["--json"]).verdicts(), ["fails"]);
}

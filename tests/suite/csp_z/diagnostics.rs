//! Each diagnostic, and input that is past a limit.

use super::{run, schema, zed};
use crate::support::Sandbox;

#[track_caller]
fn refused(name: &str, file: &str, text: &str) {
    run(file, text, "csp_z", &["--to", "ir"]).exits(2).snapshot("csp_z", name);
}

#[test]
fn of_cspm() {
    refused("cspm_syntax", "a.csp", "P = (a -> \nQ = a -> -> Q\nmodule M\nR = {-1..1}");
    refused(
        "cspm_names",
        "a.csp",
        "channel tick\nchannel tick\nP = tikc -> P\nunused(x) = chase(y)\nf(0) = 1\ng = 2\nf(x) = 3",
    );
    refused(
        "cspm_types",
        "a.csp",
        "channel c : Bool\nP = c!1 -> STOP\nQ = c -> STOP\nR = c?x?y -> STOP\nS = P \\ {c}\nunused(x) = x + true\nf(x + 1) = x\nn = f(1)",
    );
    refused(
        "cspm_infinite",
        "a.csp",
        "datatype Tree = Leaf | Node.Tree\ndatatype Box = Put.Int\nP = [] x : Int @ STOP\nn = n + 1\nm = {1 / 0..}",
    );
    refused("cspm_links", "a.csp", "channel c, d : {0..1}\nP = [c.i <-> d.i] i : <0, 1> @ STOP");
    refused("cspm_no_system", "a.csp", "P(n) = STOP");
}

#[test]
fn of_specs() {
    refused("spec_ends", "a.cspz", "spec A\nmain = STOP\nend_spec B\nspec C\nmain = STOP");
    refused(
        "spec_parts",
        "a.cspz",
        "spec A\nchan c : [x : 0 \\upto 1]\nend_spec\nspec B\nchan c : [x : 0 \\upto 2]\nmain = STOP\nend_spec",
    );
    let z = [
        zed(r"State \defs [n : \nat] \\ com\_putt \defs \Xi State \\ com\_put \defs [\Xi State; y? : \nat]"),
        zed(r"com\_get \defs [State | n > 0]"),
    ];
    refused(
        "spec_operations",
        "a.cspz",
        &format!("spec A\nchan put : [x : 0 \\upto 1]\nchan get : []\nmain = STOP\n{}end_spec", z.concat()),
    );
}

#[test]
fn of_z() {
    refused(
        "z_syntax",
        "a.tex",
        &(zed(r"A == (1 + ") + &zed(r"B == 1 + \land 2") + r"\begin{schema}{S} n : \nat"),
    );
    let operation =
        schema("Op", r"S; x? : \nat", "n' = n \\\\\nx? \\subseteq n \\\\\nn = cuont \\\\\nn = 1\nn = 2");
    refused(
        "z_types",
        "a.tex",
        &(schema("S", r"n, count : \nat", "true") + &operation + &zed(r"T \defs S \land [n : \power \nat]")),
    );
    refused(
        "z_states",
        "a.tex",
        &zed("A \\defs [a : \\nat] \\\\ OpA \\defs \\Xi A \\\\\nB \\defs [b : \\nat] \\\\ OpB \\defs \\Xi B"),
    );
    refused(
        "z_inits",
        "a.tex",
        &zed(
            "A \\defs [a : \\nat] \\\\ Op \\defs \\Xi A \\\\\nLow \\defs [A' | a' = 0] \\\\ High \\defs [A' | a' = 9]",
        ),
    );
    refused(
        "z_constants",
        "a.cspz",
        "\\begin{axdef}\nsize, top : \\nat_1\n\\where\ntop = 0\n\\end{axdef}\nchannel c : {0..size}\nP = STOP",
    );
    refused(
        "z_too_many",
        "a.tex",
        &zed(
            "[A] \\\\ S \\defs [r : \\power (\\power (A \\cross A))] \\\\\nInit \\defs [S | r = \\emptyset] \\\\ Op \\defs \\Delta S",
        ),
    );
}

#[test]
fn no_operation_is_left_out_in_silence() {
    let text = zed(r"A \defs [a : 0 \upto 1] \\ S \defs [A; b : 0 \upto 1] \\ Init \defs [S | a = b = 0] \\
        Look \defs \Xi S \\ Set \defs [\Delta A | a' = 1] \\ Jump \defs [S' | b' = 1]");
    run("a.tex", &text, "stats", &[]).exits(0).snapshot("csp_z", "z_stray_operation");
    let state = zed(r"State \defs [n : 0 \upto 1] \\ Init \defs [State | n = 0]");
    refused(
        "spec_unused_operations",
        "a.cspz",
        &format!(
            "{}spec A\nchan put, get : []\nmain = STOP\n{state}{}end_spec",
            zed(r"com\_get \defs [k! : \nat]"),
            zed(r"Put \defs [\Delta State | n' = 1] \\ Spare \defs \Xi State"),
        ),
    );
    refused("z_unread", "a.tex", &(state.clone() + r"\begin{op}{Up} \Delta State \where n' = 1 \end{op}"));
    refused("cspm_unread", "a.cspz", &format!("P = STOP\n\\begin{{center}}\n{state}\\end{{center}}"));
}

#[test]
fn a_cycle_of_includes_is_named() {
    let sandbox = Sandbox::with("a.csp", "include \"b.csp\"\nP = STOP").file("b.csp", "include \"a.csp\"");
    sandbox.run(&["csp_z", "a.csp"]).exits(2).snapshot("csp_z", "cspm_include_cycle");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling = (1..40).map(|n| format!(r"S{n} \defs S{0} \iff S{0} \\", n - 1)).collect::<String>();
    let cases = [
        ("a.csp", format!("n = {}1{}", "(".repeat(100_000), ")".repeat(100_000))),
        ("a.csp", format!("channel a\nP = {}STOP", "a -> ".repeat(100_000))),
        ("a.csp", "channel a\nP(Q) = a -> P(a -> Q)\nSystem = P(STOP)".to_owned()),
        ("a.csp", "f(x) = f((x, x))\nn = f(1)\nP = STOP".to_owned()),
        ("a.tex", zed(&format!("n == {}1", r"\lnot ".repeat(100_000)))),
        ("a.tex", zed(&format!("n == {}1{}", "(".repeat(100_000), ")".repeat(100_000)))),
        ("a.csp", format!("f(x) = x\nn = f{}", "(1)".repeat(100_000))),
        ("a.csp", format!("n = {}true{}", "if ".repeat(100_000), " then true else true".repeat(100_000))),
        ("a.tex", zed(&format!("n == m{}", "'".repeat(100_000)))),
        (
            "a.tex",
            r"\def\twice#1{#1 + #1}".to_owned()
                + &zed(&format!("n == {}1{}", r"\twice{".repeat(40), "}".repeat(40))),
        ),
        ("a.tex", r"\def\loop{\loop}".to_owned() + &zed(r"n == \loop")),
        ("a.tex", zed(&format!(r"S0 \defs [n : \nat] \\ {doubling}"))),
    ];
    for (file, text) in cases {
        let outcome = run(file, &text, "csp_z", &["--to", "ir"]);
        assert!(
            outcome.code == 2 && (outcome.stderr.contains("[F002]") || outcome.stderr.contains("[C006]")),
            "{}",
            &text[..30]
        );
    }
}

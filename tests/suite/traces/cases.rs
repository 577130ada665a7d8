//! The examples and the public logs, against answers that were worked out elsewhere.

use std::fmt::Write as _;

use super::{merged, model};
use crate::support::{Sandbox, example, suite};

#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../../examples/wiper.rs"]
mod wiper;

const CASES: [(&str, [u64; 4], u64); 3] = [
    ("xy.log", [3, 6, 6, 2], 9),
    ("wiper-fixed.log", [5, 17, 19, 3], 20),
    ("wiper-faulty.csv", [5, 23, 23, 4], 27),
];

fn has_the_dissertations_answers(engine: &str) {
    for (name, counts, states) in CASES {
        let sandbox = Sandbox::examples(&[name, "wiper.props"]);
        assert_eq!(merged(&sandbox, &[name]), counts, "{name}");
        assert_eq!(
            sandbox.run(&["stats", name, "--json", "--engine", engine]).json()["states"],
            states,
            "{name}"
        );
        if name.starts_with("wiper") {
            let check = sandbox.run(&["check", name, "--props", "wiper.props", "--json", "--engine", engine]);
            assert_eq!(check.verdicts(), [if name.contains("fixed") { "holds" } else { "fails" }, "holds"]);
        }
    }
}

#[test]
fn the_dissertations_logs() {
    has_the_dissertations_answers("builtin");
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn the_dissertations_logs_in_outside_checkers() {
    has_the_dissertations_answers("nusmv");
    has_the_dissertations_answers("spin");
}

#[test]
fn a_log_becomes_a_machine_over_tables() {
    Sandbox::examples(&["xy.log"]).run(&["traces", "xy.log", "--to", "ir"]).snapshot("traces", "xy");
}

#[test]
fn the_controllers_fault_is_found_and_its_fix_holds() {
    for (name, is_faulty, verdict) in
        [("wiper-before.csv", true, "fails"), ("wiper-after.csv", false, "holds")]
    {
        let mut log = Vec::new();
        wiper::record(is_faulty, 8, 8, &mut log).unwrap();
        assert_eq!(log, std::fs::read(example(name)).unwrap(), "{name} should be what the program writes");
        let sandbox = Sandbox::examples(&[name, "wiper-controller.props"]);
        let check = sandbox.run(&["check", name, "--props", "wiper-controller.props", "--json"]);
        assert_eq!(check.verdicts(), ["holds", "holds", verdict, "holds"]);
    }
}

#[test]
#[ignore = "needs NuSMV and SPIN"]
fn twenty_thousand_nodes_run_in_outside_checkers() {
    // The runs never meet, and `phase` goes round 0, 1, 2.
    let mut log = "run,lane,phase\n".to_owned();
    (0..20_000).for_each(|row| writeln!(log, "{0},l{0},{1}", row / 200, row % 200 % 3).unwrap());
    let sandbox = Sandbox::with("big.csv", log);
    assert_eq!(merged(&sandbox, &["big.csv"]), [100, 20_000, 19_900, 100]);
    for engine in ["nusmv", "spin"] {
        let claims = ["--ctl", "AG (phase = 2 -> AX phase = 0)", "--invariant", "lane = l7 -> phase < 2"];
        let check = sandbox.run(&[&["check", "big.csv", "--json", "--engine", engine], &claims[..]].concat());
        assert_eq!(check.verdicts(), ["holds", "fails"], "{engine}");
    }
}

fn public(folder: &str, name: &str) -> String {
    suite(&format!("logs/{folder}/{name}")).display().to_string()
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_event_logs() {
    let log = |name| public("process-intelligence-solutions+pm4py", name);
    let (sandbox, receipt) = (Sandbox::default(), log("receipt.csv"));
    assert_eq!(merged(&sandbox, &[&receipt, "--vars", "concept:name"])[..3], [1434, 202, 329]);
    assert_eq!(
        merged(&sandbox, &[&receipt, "--vars", "concept:name", "--merge", "state"])[..3],
        [1434, 27, 99]
    );
    assert_eq!(
        model(&sandbox, &[&log("running-example.csv")]),
        model(&sandbox, &[&log("running-example.xes")])
    );
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_text_logs() {
    let log = |name| public("ModelInference+synoptic", name);
    let sandbox = Sandbox::default();
    let commit = [
        &log("2pc_3nodes_100tx.log"),
        "--regex",
        r"^\w+, \w+, (?<type>\w+), (?<run>\d+)$",
        "--merge",
        "state",
    ];
    assert_eq!(merged(&sandbox, &commit)[..2], [100, 5]);
    let pin = [&log("VerifyPin-trace.txt"), "--regex", "FINE: (?<event>.*)", "--separator", "FINE: --"];
    let separators = std::fs::read_to_string(pin[0]).unwrap().matches("FINE: --").count();
    assert_eq!(merged(&sandbox, &pin)[0], separators as u64);
}

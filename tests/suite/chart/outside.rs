//! Other people's charts, with other people's answers.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::names;
use crate::support::{Outcome, Sandbox, suite};

fn on(sandbox: &Sandbox, command: &str, chart: &Path, arguments: &[&str]) -> Outcome {
    sandbox.run(&[&[command, chart.to_str().unwrap()], arguments].concat())
}

fn index(folder: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(suite(folder).join("INDEX.tsv")).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

/// The manual gives the reason for each.
const UNDECIDED: [&str; 3] = ["test329.scxml", "test216.scxml", "test530.scxml"];

fn w3c_tests_pass(engine: &str) {
    let tests: Vec<_> = index("w3c").into_iter().filter(|row| row[1] == "mandatory").collect();
    assert_eq!(tests.len(), 161);
    let arguments = ["--closed", "--ltl", "F In(pass)", "--json", "--engine", engine];
    let is_wrong = |file: &&String| {
        let verdicts = on(&Sandbox::default(), "check", &suite("w3c").join(file), &arguments).verdicts();
        verdicts != [if UNDECIDED.contains(&file.as_str()) { "unknown" } else { "holds" }]
    };
    assert_eq!(tests.iter().map(|row| &row[0]).filter(is_wrong).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_w3c_tests_pass() {
    w3c_tests_pass("builtin");
}

#[test]
#[ignore = "needs the outside suites and NuSMV"]
fn outside_w3c_tests_pass_in_nusmv() {
    w3c_tests_pass("nusmv");
}

#[test]
#[ignore = "needs the outside suites and SPIN"]
fn outside_w3c_tests_pass_in_spin() {
    w3c_tests_pass("spin");
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_scion_cases_give_their_configurations() {
    let mut charts: Vec<_> = files_in(&suite("scion")).iter().flat_map(|folder| files_in(folder)).collect();
    charts.retain(|path| path.extension().is_some_and(|extension| extension == "scxml"));
    assert_eq!(charts.len(), 123);
    for chart in charts {
        let script: Value =
            serde_json::from_slice(&std::fs::read(chart.with_extension("json")).unwrap()).unwrap();
        let follows_w3c = ["more-parallel/test10.scxml", "more-parallel/test10b.scxml"]
            .iter()
            .any(|name| chart.ends_with(name));
        let script = if follows_w3c { &script["legacySemantics"] } else { &script };
        let (mut words, mut expected) =
            (vec!["--json".to_owned()], vec![(0, names(&script["initialConfiguration"]))]);
        for step in script["events"].as_array().unwrap() {
            words.extend(step.get("after").map(|time| format!("+{time}ms")));
            words.push(step["event"]["name"].as_str().unwrap().to_owned());
            expected.push((words.len() - 1, names(&step["nextConfiguration"])));
        }
        let outcome = on(
            &Sandbox::default(),
            "simulate",
            &chart,
            &words.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        if chart.ends_with("error/error.scxml") {
            // It reads the fields that one interpreter puts in its error events.
            assert!(outcome.stderr.contains("warning[S012]"));
            continue;
        }
        let steps = &outcome.json()["steps"];
        let found: Vec<_> = expected.iter().map(|&(step, _)| (step, names(&steps[step]["active"]))).collect();
        assert_eq!(found, expected, "{}", chart.display());
    }
}

/// Each with what is wrong with it.
const FAULTY: [(&str, &str); 3] = [
    ("w3c+scxml/blackjack.scxml", "no element `<onenter>`"),
    ("w3c+scxml/Main.scxml", "Test2Sub1.xml"),
    ("ScalABLE40+scxml_interpreter/parallel.scxml", "two states are called `succeeded`"),
];

#[test]
#[ignore = "needs the outside suites, NuSMV and SPIN"]
fn outside_charts_translate_and_load() {
    for row in index("charts") {
        let (sandbox, chart) = (Sandbox::default(), suite("charts").join(&row[0]));
        if let Some((_, fault)) = FAULTY.iter().find(|(file, _)| *file == row[0]) {
            assert!(on(&sandbox, "scxml", &chart, &[]).exits(2).stderr.contains(fault));
            continue;
        }
        for file in ["out.csp", "out.smv", "out.pml"] {
            on(&sandbox, "scxml", &chart, &["-o", file]).exits(0);
        }
        let sandbox = sandbox.file(
            "load",
            "set on_failure_script_quits 1\nread_model\nflatten_hierarchy\necho loaded\nquit\n",
        );
        let nusmv = sandbox.command("NuSMV").args(["-source", "load", "out.smv"]).output().unwrap();
        assert!(String::from_utf8_lossy(&nusmv.stdout).contains("loaded"), "{}: {nusmv:?}", row[0]);
        let spin = sandbox.command("spin").args(["-a", "out.pml"]).output().unwrap();
        assert!(spin.status.success() && sandbox.path("pan.c").exists(), "{}: {spin:?}", row[0]);
    }
}

#[test]
#[ignore = "needs the outside suites"]
fn outside_charts_get_verdicts() {
    let sandbox = Sandbox::with("host.props", "host \"isValidMedia()\" := any bool\n");
    let cases: [(&str, &[&str], &str, &str); 4] = [
        (
            "qt+qtscxml/trafficlight-common/statemachine.scxml",
            &["--input-gap", "1s"],
            "G (In(red) -> X !In(green))",
            "G F In(green)",
        ),
        (
            "qt+qtscxml/mediaplayer/mediaplayer.scxml",
            &["--props", "host.props"],
            "G (event(playbackStarted) -> In(playing))",
            "G In(stopped)",
        ),
        ("w3c+scxml/microwave-01.scxml", &[], "G (In(cooking) -> door_closed)", "G timer < cook_time"),
        ("w3c+scxml/microwave-02.scxml", &[], "G !(In(cooking) & In(open))", "G (In(cooking) -> F In(off))"),
    ];
    for (file, options, true_one, false_one) in cases {
        let arguments = [options, &["--json", "--ltl", true_one, "--ltl", false_one]].concat();
        assert_eq!(
            on(&sandbox, "check", &suite("charts").join(file), &arguments).verdicts(),
            ["holds", "fails"],
            "{file}"
        );
    }
}

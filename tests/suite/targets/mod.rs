//! The NuSMV and Promela back ends, and the drivers of the two checkers.

mod cases;
mod drivers;
mod hostile;
mod large;
mod printed;

use crate::support::Sandbox;

fn output(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    let output = sandbox.command(program).args(arguments).output().unwrap();
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

/// Whether NuSMV finds every specification of the file true.
#[track_caller]
pub fn nusmv_says(file: &str) -> bool {
    let report = output(&Sandbox::with("f.smv", file), "NuSMV", &["f.smv"]);
    assert!(report.contains(" is true") || report.contains(" is false"), "{report}\n{file}");
    !report.contains(" is false")
}

/// Whether SPIN's search of the file ends with no error, and what it prints.
#[track_caller]
pub fn spin_says(file: &str) -> (bool, String) {
    spin_with(file, &[])
}

#[track_caller]
fn spin_with(file: &str, options: &[&str]) -> (bool, String) {
    let arguments = [&["-run", "-O0", "-a", "-b", "-m1000000", "-w18"], options, &["f.pml"]].concat();
    let report = output(&Sandbox::with("f.pml", file), "spin", &arguments);
    assert!(report.contains(", errors: ") && !report.contains("too small"), "{report}\n{file}");
    (report.contains(", errors: 0"), report)
}

/// The count that NuSMV prints for the file.
#[track_caller]
fn nusmv_reaches(file: &str) -> u64 {
    let report = output(&Sandbox::with("f.smv", file), "NuSMV", &["-r", "f.smv"]);
    let count =
        report.split_once("reachable states: ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
    count.unwrap_or_else(|| panic!("{report}\n{file}"))
}

/// How many states SPIN stores for the file, deadlocks and assertions notwithstanding.
#[track_caller]
fn spin_stores(file: &str) -> u64 {
    let (is_clean, report) = spin_with(file, &["-E", "-A"]);
    assert!(is_clean, "{report}");
    report.lines().find_map(|line| line.split_once(" states, stored")?.0.trim().parse().ok()).unwrap()
}

/// The text that a translating command prints for a target.
#[track_caller]
fn translate(sandbox: &Sandbox, command: &[&str], target: &str) -> String {
    sandbox.run(&[command, &["--to", target]].concat()).exits(0).stdout
}

/// Checks the count on both printed files and through both drivers. `command` is a notation and its arguments.
#[track_caller]
fn assert_states(sandbox: &Sandbox, command: &[&str], states: u64) {
    let smv = translate(sandbox, command, "nusmv");
    if !smv.contains("come_to_rest") {
        assert_eq!(nusmv_reaches(&smv), states, "{command:?}");
    }
    let stored = spin_stores(&translate(sandbox, command, "promela"));
    assert!((states..=states + 1).contains(&stored), "{command:?}: SPIN stores {stored}");
    for engine in ["nusmv", "spin"] {
        let stats = sandbox.run(&[&["stats", "--json", "--engine", engine], &command[1..]].concat());
        assert_eq!(stats.exits(0).json()["states"], states, "{command:?} in {engine}");
    }
}

/// Checks the one property in `command` on both printed files and through both drivers.
#[track_caller]
fn assert_verdict(sandbox: &Sandbox, command: &[&str], holds: bool) {
    assert_eq!(nusmv_says(&translate(sandbox, command, "nusmv")), holds, "{command:?}");
    assert_eq!(spin_says(&translate(sandbox, command, "promela")).0, holds, "{command:?}");
    for engine in ["nusmv", "spin"] {
        let check = sandbox.run(&[&["check", "--json", "--engine", engine], &command[1..]].concat());
        assert_eq!(
            check.exits((!holds).into()).verdicts().last().unwrap(),
            if holds { "holds" } else { "fails" }
        );
    }
}

fn chart(body: &str) -> Sandbox {
    let opening = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" datamodel="ecmascript">"#;
    Sandbox::with("c.scxml", format!("{opening}\n{body}\n</scxml>\n"))
}

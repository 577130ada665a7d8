//! What a driver does when the checker does not give a full answer. The checkers here are scripts.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Sandbox;

const CHECK: [&str; 6] = ["check", "database.scxml", "--json", "--engine-path", "./mock", "--engine"];

fn with_mock(script: &str) -> Sandbox {
    let sandbox = Sandbox::examples(&["database.scxml"]).file("mock", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(sandbox.path("mock"), std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox
}

/// A SPIN whose verifier runs these C statements.
fn with_verifier(statements: &str) -> Sandbox {
    with_mock(&format!(
        "cat > pan.c <<'END'\n#include <signal.h>\n#include <stdio.h>\nint main(void) {{ {statements} }}\nEND"
    ))
}

#[track_caller]
fn assert_unknown(sandbox: &Sandbox, arguments: &[&str], reason: &str) {
    let property = &sandbox.run(&[&CHECK[..], arguments].concat()).exits(3).json()["properties"][0];
    assert_eq!(property["verdict"], "unknown");
    assert!(property["reason"].as_str().unwrap().contains(reason), "{property}");
}

#[test]
fn a_missing_checker_gets_one_line_on_how_to_install_it() {
    let sandbox = Sandbox::examples(&["database.scxml"]);
    assert_unknown(&sandbox, &["nusmv"], "NuSMV is not at `./mock`: download it");
    let output = sandbox
        .spectrans()
        .env("PATH", "")
        .args(["check", "database.scxml", "--engine", "spin"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert!(
        String::from_utf8(output.stdout).unwrap().contains("spin is not installed: run `apt install spin`")
    );
}

#[test]
fn a_checker_that_is_killed_fails_or_talks_nonsense_decides_nothing() {
    for engine in ["nusmv", "spin"] {
        let reassuring = "echo '-- invariant p is true'; echo 'errors: 0'";
        assert_unknown(&with_mock(&format!("{reassuring}; kill -9 $$")), &[engine], "crashed or was killed");
        assert_unknown(&with_mock(&format!("{reassuring}; exit 1")), &[engine], "exited with code 1");
        assert_unknown(&with_mock(reassuring), &[engine], "no answer that can be read");
    }
}

#[test]
fn a_search_that_is_cut_short_is_no_pass() {
    let summary = r#"puts("depth reached 9, errors: 0\n 8 states, stored");"#;
    for (statements, reason) in [
        (format!(r#"puts("error: max search depth too small"); {summary}"#), "depth limit"),
        (format!(r#"puts("pan: out of memory"); {summary}"#), "out of memory"),
        (format!(r#"puts("Warning: Search not completed"); {summary}"#), "no answer that can be read"),
        (format!("{summary} fflush(stdout); raise(SIGKILL);"), "crashed or was killed"),
    ] {
        assert_unknown(&with_verifier(&statements), &["spin"], reason);
    }
    assert_eq!(with_verifier(summary).run(&[&CHECK[..], &["spin"]].concat()).exits(0).verdicts(), ["holds"]);
}

#[test]
#[ignore = "needs SPIN"]
fn the_real_verifier_at_its_depth_limit_is_no_pass() {
    let sandbox =
        with_mock(r#"spin "$@" && sed -i 's/maxdepth = atoi(&argv\[1\]\[2\])/maxdepth = 4/' pan.c"#);
    assert_unknown(&sandbox, &["spin"], "depth limit");
    assert_unknown(&with_mock(r#"exec spin "$@""#), &["spin", "--max-states", "3"], "--max-states");
}

/// A checker that never ends, and leaves a child too. It tells where it runs, and the child's id.
fn hanging() -> Sandbox {
    with_mock(r#"sleep 600 & echo "$PWD $!" > "$0.part"; mv "$0.part" "$0.started"; wait"#)
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn assert_nothing_is_left(sandbox: &Sandbox) {
    let started = sandbox.read("mock.started");
    let (folder, child) = started.trim_end().rsplit_once(' ').unwrap();
    assert!(!std::path::Path::new(folder).exists());
    // An orphan that nobody reaps stays in the table as a zombie.
    let status = || std::fs::read_to_string(format!("/proc/{child}/stat"));
    wait_until("the child is gone", || status().map_or(true, |status| status.contains(") Z")));
}

#[test]
fn a_time_out_leaves_nothing_behind() {
    let sandbox = hanging();
    assert_unknown(&sandbox, &["nusmv", "--timeout", "2"], "--timeout");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn an_interrupt_leaves_nothing_behind() {
    let sandbox = hanging();
    let mut child = sandbox.spectrans().args(CHECK).arg("nusmv").spawn().unwrap();
    wait_until("the checker runs", || sandbox.path("mock.started").exists());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    assert_nothing_is_left(&sandbox);
}

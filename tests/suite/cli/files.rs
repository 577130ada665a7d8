//! Where input comes from and output goes.

use std::io::Write;
use std::process::Stdio;

use crate::support::Sandbox;

const LOG: &str = "run,x\n1,0\n1,1\n";

#[test]
fn the_target_follows_the_option_then_the_extension_then_the_notation() {
    let sandbox = Sandbox::with("a.csv", LOG);
    assert!(sandbox.run(&["traces", "a.csv"]).exits(0).stdout.contains("MODULE main"));
    sandbox.run(&["traces", "a.csv", "-o", "a.pml"]).exits(0);
    assert!(sandbox.read("a.pml").contains("proctype"));
    sandbox.run(&["traces", "a.csv", "-o", "a.pml", "--to", "nusmv"]).exits(0);
    assert!(sandbox.read("a.pml").contains("MODULE main"));
}

#[test]
fn output_does_not_depend_on_where_the_files_are() {
    let sandbox = Sandbox::with("a.csv", LOG).file("deep/er/a.csv", LOG);
    for target in ["nusmv", "cspm", "promela", "ir"] {
        let here = sandbox.run(&["traces", "a.csv", "--to", target]).exits(0).stdout;
        let absolute = sandbox.path("deep/er/a.csv");
        sandbox.run(&["traces", absolute.to_str().unwrap(), "--to", target, "-o", "other"]).exits(0);
        assert_eq!(here, sandbox.read("other"));
    }
}

#[test]
fn bad_input_leaves_the_output_as_it_was() {
    let sandbox = Sandbox::with("a.scxml", "<scxml><state").file("a.smv", "precious");
    sandbox.run(&["scxml", "a.scxml", "-o", "a.smv"]).exits(2);
    assert_eq!(sandbox.read("a.smv"), "precious");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn no_input_is_written_over_under_any_name() {
    let sandbox = Sandbox::with("a.csv", LOG).file("a.props", "invariant low := x < 2\n");
    std::fs::hard_link(sandbox.path("a.csv"), sandbox.path("twin.smv")).unwrap();
    sandbox.run(&["traces", "a.csv", "-o", "a.csv"]).snapshot("cli", "output_is_input");
    for output in ["./a.csv", "twin.smv", "a.props"] {
        sandbox.run(&["traces", "a.csv", "--props", "a.props", "-o", output]).exits(2);
    }
    assert_eq!((sandbox.read("a.csv").as_str(), sandbox.read("a.props").len()), (LOG, 23));
}

#[cfg(unix)]
#[test]
fn output_keeps_its_link_and_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::with("a.csv", LOG).file("real.smv", "old");
    std::fs::set_permissions(sandbox.path("real.smv"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real.smv", sandbox.path("link.smv")).unwrap();
    sandbox.run(&["traces", "a.csv", "-o", "link.smv"]).exits(0);
    assert!(sandbox.path("link.smv").is_symlink() && sandbox.read("real.smv").contains("MODULE"));
    assert_eq!(sandbox.path("real.smv").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn check_mode_shows_the_difference_and_writes_nothing() {
    let sandbox = Sandbox::with("a.csv", LOG);
    let arguments = ["traces", "a.csv", "-o", "a.smv", "--check"];
    sandbox.run(&arguments).exits(1);
    assert!(!sandbox.path("a.smv").exists());
    sandbox.run(&arguments[..4]).exits(0);
    assert_eq!(sandbox.run(&arguments).exits(0).stdout, "");
    let edited = sandbox.read("a.smv") + "-- my note\n";
    let sandbox = sandbox.file("a.smv", &edited);
    assert!(sandbox.run(&arguments).exits(1).stdout.contains("\n--- my note\n"));
    assert_eq!(sandbox.read("a.smv"), edited);
}

#[test]
fn a_dash_is_standard_input() {
    let mut command = Sandbox::default().spectrans();
    command
        .current_dir(".")
        .args(["stats", "-", "--from", "traces", "--json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(LOG.as_bytes()).unwrap();
    let counts: serde_json::Value =
        serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(counts["states"], 3, "two rows, and the end");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let rows: String = (0..20_000).map(|row| format!("1,{}\n", row % 7)).collect();
    let sandbox = Sandbox::with("a.csv", format!("run,x\n{rows}"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.spectrans().args(["traces", "a.csv", "--to", "ir"]).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn misuse_is_named() {
    let sandbox = Sandbox::with("a.csv", LOG);
    sandbox.run(&["check", "a.csv", "--closed"]).snapshot("cli", "option_of_another_notation");
    sandbox.run(&["check", "a.csv", "--bound", "y=0..3"]).snapshot("cli", "bound_on_nothing");
    sandbox.run(&["check", "a.data"]).snapshot("cli", "unknown_extension");
    sandbox.run(&["check", "missing.scxml"]).snapshot("cli", "missing_file");
    sandbox.run(&["traces", "a.csv", "-o", "no/such/folder.smv"]).exits(2);
}

#[test]
fn diagnostics_come_as_json_on_request() {
    let outcome =
        Sandbox::with("a.csv", LOG).run(&["check", "a.csv", "--invariant", "1 < y", "--diagnostics", "json"]);
    let diagnostic: serde_json::Value = serde_json::from_str(&outcome.exits(2).stderr).unwrap();
    assert_eq!(diagnostic["severity"], "error");
    assert_eq!(diagnostic["labels"][0]["start"], serde_json::json!({ "line": 1, "column": 5 }));
}

#[test]
fn excerpts_are_short_and_hold_no_control_characters() {
    let padding = "true & ".repeat(200);
    let sandbox =
        Sandbox::with("a.csv", LOG).file("a.props", format!("invariant p := {padding} y = 1 -- \u{1b}[2J\n"));
    let complaint = sandbox.run(&["check", "a.csv", "a.props"]).exits(2).stderr;
    assert!(
        complaint.len() < 600 && complaint.contains("y = 1") && !complaint.contains('\u{1b}'),
        "{complaint}"
    );
}

#[test]
fn completions_and_the_man_page_know_the_verbs() {
    for arguments in [&["completions", "bash"][..], &["completions", "zsh"], &["man"]] {
        assert!(Sandbox::default().run(arguments).exits(0).stdout.contains("simulate"));
    }
    assert!(Sandbox::default().run(&["man", "check"]).exits(0).stdout.contains("deny"));
}

#[test]
fn every_kind_of_line_end_gives_the_same_model() {
    for name in ["queue.cspz", "ordering.obgg"] {
        let text = std::fs::read_to_string(crate::support::example(name)).unwrap();
        let verb = if name.ends_with("cspz") { "csp_z" } else { "obgg" };
        let model = |end| {
            Sandbox::with(name, text.replace('\n', end)).run(&[verb, name, "--to", "ir"]).exits(0).stdout
        };
        assert!(model("\n") == model("\r\n") && model("\n") == model("\r"), "{name}");
    }
}

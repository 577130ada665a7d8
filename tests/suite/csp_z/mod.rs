//! CSP_Z, plain CSP_M, and Z documents.

mod cspm;
mod diagnostics;
mod documents;
mod random;
mod specs;
mod toolkit;

use crate::support::{Outcome, Sandbox};

/// Runs a command on one file, whose name follows the command's.
fn run(file: &str, text: &str, command: &str, options: &[&str]) -> Outcome {
    Sandbox::with(file, text).run(&[&[command, file], options].concat())
}

/// The states and the transitions.
#[track_caller]
fn counts(file: &str, text: &str, options: &[&str]) -> (u64, u64) {
    let stats = run(file, text, "stats", &[options, &["--json"]].concat()).exits(0).json();
    (stats["states"].as_u64().unwrap(), stats["transitions"].as_u64().unwrap())
}

fn schema(name: &str, declarations: &str, predicate: &str) -> String {
    format!("\\begin{{schema}}{{{name}}}\n{declarations}\n\\where\n{predicate}\n\\end{{schema}}\n")
}

fn zed(paragraphs: &str) -> String {
    format!("\\begin{{zed}}\n{paragraphs}\n\\end{{zed}}\n")
}

//! Logs: reading them, merging them, and tying verdicts to their lines.

mod cases;
mod columns;
mod diagnostics;
mod formats;
mod merging;
mod recorded;

use crate::support::Sandbox;

/// Runs, nodes, edges and initial nodes.
#[track_caller]
fn merged(sandbox: &Sandbox, arguments: &[&str]) -> [u64; 4] {
    let json = sandbox.run(&[&["stats", "--json"], arguments].concat()).exits(0).json();
    ["runs", "nodes", "edges", "initial"].map(|count| json["merged"][count].as_u64().unwrap())
}

/// The verdict on each invariant.
#[track_caller]
fn invariants(sandbox: &Sandbox, arguments: &[&str], invariants: &[&str]) -> Vec<String> {
    let asked: Vec<&str> = invariants.iter().flat_map(|invariant| ["--invariant", invariant]).collect();
    sandbox.run(&[&["check", "--json"], arguments, &asked].concat()).verdicts()
}

/// The whole model, as text.
#[track_caller]
fn model(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.run(&[&["traces", "--to", "ir"], arguments].concat()).exits(0).stdout
}

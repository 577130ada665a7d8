//! Statecharts, from the file to the verdict.

mod abstraction;
mod algorithm;
mod data;
mod diagnostics;
mod files;
mod outside;
mod random;
mod sessions;
mod structure;
mod timers;

use crate::support::{Outcome, Sandbox};

fn document(body: &str) -> String {
    format!(
        "<scxml xmlns=\"http://www.w3.org/2005/07/scxml\" version=\"1.0\" datamodel=\"ecmascript\">\n{}\n</scxml>\n",
        body.trim()
    )
}

/// A sandbox with `chart.scxml`, made from what stands inside its `<scxml>`.
fn chart(body: &str) -> Sandbox {
    Sandbox::with("chart.scxml", document(body))
}

fn run(sandbox: &Sandbox, command: &str, arguments: &[&str]) -> Outcome {
    sandbox.run(&[&[command, "chart.scxml"], arguments].concat())
}

/// The verdict for each LTL formula.
#[track_caller]
fn verdicts(sandbox: &Sandbox, options: &[&str], formulas: &[&str]) -> Vec<String> {
    let properties = formulas.iter().flat_map(|formula| ["--ltl", formula]);
    run(
        sandbox,
        "check",
        &["--json"].into_iter().chain(options.iter().copied()).chain(properties).collect::<Vec<_>>(),
    )
    .verdicts()
}

#[track_caller]
fn states(sandbox: &Sandbox, options: &[&str]) -> u64 {
    run(sandbox, "stats", &[&["--json"], options].concat()).exits(0).json()["states"].as_u64().unwrap()
}

#[track_caller]
fn steps(sandbox: &Sandbox, events: &[&str]) -> Vec<serde_json::Value> {
    run(sandbox, "simulate", &[&["--json"], events].concat()).exits(0).json()["steps"]
        .as_array()
        .unwrap()
        .clone()
}

/// A list of names, sorted and joined by spaces.
fn names(list: &serde_json::Value) -> String {
    let mut names: Vec<&str> = list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect();
    names.sort_unstable();
    names.join(" ")
}

/// The active atomic states at the start and after each event.
#[track_caller]
fn configurations(sandbox: &Sandbox, events: &[&str]) -> Vec<String> {
    steps(sandbox, events).iter().map(|step| names(&step["active"])).collect()
}

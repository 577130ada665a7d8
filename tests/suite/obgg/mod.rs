//! Object-based graph grammars, and closing an entity.

mod cases;
mod close;
mod diagnostics;
mod meaning;
mod random;

use crate::support::Sandbox;

/// States and deadlocks.
#[track_caller]
fn counts(sandbox: &Sandbox, arguments: &[&str]) -> [u64; 2] {
    let json = sandbox.run(&[&["stats", "--json"], arguments].concat()).exits(0).json();
    ["states", "deadlocks"].map(|count| json[count].as_u64().unwrap())
}

/// The verdict on each claim, which is an option and its formula.
#[track_caller]
fn verdicts(sandbox: &Sandbox, arguments: &[&str], claims: &[[&str; 2]]) -> Vec<String> {
    sandbox.run(&[&["check", "--json"], arguments, claims.as_flattened()].concat()).verdicts()
}

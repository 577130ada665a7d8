//! The examples. Their counts come from enumerations that were written apart from the compiler.

use super::{counts, verdicts};
use crate::support::{Sandbox, example};

fn has_the_papers_answers(engine: &str) {
    let sandbox = Sandbox::examples(&["ordering.obgg", "ordering.props"]);
    let states = |main| {
        sandbox.run(&["stats", "ordering.obgg", "--json", "--engine", engine, "--main", main]).json()["states"].clone()
    };
    assert_eq!([states("initial"), states("Reordering")], [11_558, 114]);
    let partial = ["ordering.obgg", "--main", "Reordering", "--props", "ordering.props", "--engine", engine];
    assert_eq!(verdicts(&sandbox, &partial, &[]), ["fails", "fails", "holds"]);
}

#[test]
fn message_ordering() {
    has_the_papers_answers("builtin");
    let narrow =
        std::fs::read_to_string(example("ordering.obgg")).unwrap().replace("WINDOW = 2", "WINDOW = 1");
    assert_eq!(counts(&Sandbox::with("narrow.obgg", narrow), &["narrow.obgg"]), [417, 0]);
}

#[test]
#[ignore = "needs SPIN"]
fn message_ordering_in_spin() {
    has_the_papers_answers("spin");
}

#[test]
#[ignore = "needs NuSMV"]
fn message_ordering_in_nusmv() {
    has_the_papers_answers("nusmv");
}

#[test]
fn philosophers() {
    let sandbox = Sandbox::examples(&["philosophers.obgg"]);
    assert_eq!(counts(&sandbox, &["philosophers.obgg"]), [288, 1]);
    assert_eq!(counts(&sandbox, &["philosophers.obgg", "--main", "Ordered"]), [264, 0]);
}

#[test]
fn readers_and_writers() {
    let sandbox = Sandbox::examples(&["readers-writers.obgg", "readers-writers.props"]);
    assert_eq!(counts(&sandbox, &["readers-writers.obgg"]), [297, 0]);
    let answers = verdicts(&sandbox, &["readers-writers.obgg", "--props", "readers-writers.props"], &[]);
    assert_eq!(answers, ["holds", "holds", "holds", "fails"]);
}

#[test]
fn workers() {
    let sandbox = Sandbox::examples(&["workers.obgg"]);
    assert_eq!(counts(&sandbox, &["workers.obgg"]), [151, 0]);
    let claims =
        [["--ltl", "F (end & boss.total >= 3 & Worker.made = 3)"], ["--invariant", "boss.total < 6"]];
    assert_eq!(verdicts(&sandbox, &["workers.obgg"], &claims), ["holds", "fails"]);
}

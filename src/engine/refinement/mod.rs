//! Decides assertions about processes, on the reference semantics itself.
//!
//! One breadth-first search serves them all. It pairs each state of the process with a node of a
//! normal form: the specification's for refinement, and the process's own for determinism.

mod cycles;
mod normal;
mod search;

use super::{Budget, Undecided};
use crate::ir::interpret::Interpreter;
use crate::ir::{Assertion, ErrorSite, Event, Model, Value};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Holds,
    /// A negated assertion fails with no counterexample.
    Fails(Option<Counterexample>),
    /// No counterexample was found, but the last step, or the specification's match for it, is an error.
    Error {
        steps: Vec<Move>,
        error: ErrorSite,
    },
    Unknown(Undecided),
}

/// None has fewer visible events.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// The first leads into an initial state.
    pub steps: Vec<Move>,
    pub flaw: Flaw,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub event: Option<Event>,
    pub hidden: bool,
    pub span: Span,
    /// The variables of the machines that run afterwards.
    pub state: Vec<(String, Value)>,
}

/// What is wrong after the last step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Deadlock,
    /// The steps after step `loop_from` are internal, and the last leads back to the state after it.
    Divergence {
        loop_from: usize,
    },
    /// The specification cannot do the last step's event.
    Trace,
    /// The process has finished, and the specification cannot.
    Termination,
    /// The process accepts only these events, and the specification always accepts another.
    Refusal {
        accepted: Vec<Event>,
    },
    /// The process refuses this event, which it may also do; `None` is termination.
    Nondeterminism(Option<Event>),
}

impl Flaw {
    pub fn describe(&self, model: &Model) -> String {
        let show = |event: &Event| format!("`{}`", model.show_event(event));
        match self {
            Flaw::Deadlock => "the process deadlocks".into(),
            Flaw::Divergence { .. } => "the process diverges: it can take internal steps forever".into(),
            Flaw::Trace => "the specification cannot do the last event".into(),
            Flaw::Termination => "the process finishes, and the specification cannot".into(),
            Flaw::Refusal { accepted } if accepted.is_empty() => {
                "the process refuses every event, and the specification cannot".into()
            }
            Flaw::Refusal { accepted } => format!(
                "the process accepts only {}, and the specification cannot refuse all the rest",
                accepted.iter().map(show).collect::<Vec<_>>().join(", ")
            ),
            Flaw::Nondeterminism(Some(event)) => {
                format!("the process may do {}, and may refuse it", show(event))
            }
            Flaw::Nondeterminism(None) => "the process may finish, and may refuse to".into(),
        }
    }
}

pub fn check(model: &Model, assertion: &Assertion, budget: &Budget<'_>) -> Outcome {
    let interpreter = Interpreter::new(model);
    match (search::run(&interpreter, assertion, budget), assertion.negated) {
        (Outcome::Holds, true) => Outcome::Fails(None),
        (Outcome::Fails(_), true) => Outcome::Holds,
        (outcome, _) => outcome,
    }
}

//! Checks assertions about processes.

use super::{Answer, ErrorState, Shown, Trace, TraceStep, Verdict};
use crate::engine::refinement::{self, Counterexample, Flaw, Move, Outcome};
use crate::engine::{Budget, Undecided};
use crate::ir::{Assertion, Model, Property};
use crate::source::Sources;

pub fn check(
    model: &Model,
    property: &Property,
    assertion: &Assertion,
    budget: &Budget<'_>,
    sources: &Sources,
    errors: &mut Vec<ErrorState>,
) -> Answer {
    let (verdict, trace) = match refinement::check(model, assertion, budget) {
        Outcome::Holds => (Verdict::Holds, None),
        Outcome::Fails(counterexample) => {
            (Verdict::Fails, counterexample.map(|found| tell(model, &found, sources)))
        }
        Outcome::Unknown(Undecided(reason)) => (Verdict::unknown(reason), None),
        Outcome::Error { steps, error } => {
            if !errors.iter().any(|known| (&known.message, known.span) == (&error.message, error.span)) {
                let (message, trace) = (error.message.clone(), Some(trace(model, &steps, sources)));
                errors.push(ErrorState {
                    kind: error.kind,
                    message,
                    span: error.span,
                    is_certain: true,
                    trace,
                });
            }
            (Verdict::Unknown { reason: error.message, span: error.span }, None)
        }
    };
    Answer::new(property, verdict, trace)
}

fn tell(model: &Model, Counterexample { steps, flaw }: &Counterexample, sources: &Sources) -> Trace {
    // The steps end with the one that closes the loop.
    let loop_from = if let Flaw::Divergence { loop_from } = flaw { Some(loop_from + 1) } else { None };
    Trace { loop_from, notes: vec![flaw.describe(model)], ..trace(model, steps, sources) }
}

fn trace(model: &Model, moves: &[Move], sources: &Sources) -> Trace {
    let step = |next: &Move| TraceStep {
        event: next.event.as_ref().map(|event| model.show_event(event)),
        is_hidden: next.hidden,
        state: next.state.iter().map(|(name, value)| (name.clone(), Shown::value(model, value))).collect(),
        source: sources.place(next.span),
        ..TraceStep::default()
    };
    Trace { steps: moves.iter().map(step).collect(), ..Trace::default() }
}
